// NVIDIA's own headers, through clang's wrapper, and what that wrapper leaves out.
#pragma clang system_header
#pragma once

#include <__clang_cuda_runtime_wrapper.h>

#include "cache_hints.h"

// nvcc has these on the host too.
inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
