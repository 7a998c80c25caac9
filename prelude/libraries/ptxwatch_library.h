// These headers stand in for libraries that only host code calls, where the real ones are missing.
// A call takes any arguments, and enumerators' values mean nothing.
#pragma once
#include <cuda_runtime.h>

template <class Result> struct ptxwatch_library_call {
    template <class... Arguments> Result operator()(Arguments&&...) const { return Result(); }
};
#define PTXWATCH_CALLS(Result) constexpr ptxwatch_library_call<Result>
