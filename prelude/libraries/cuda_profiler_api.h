#pragma once
#include "ptxwatch_library.h"

PTXWATCH_CALLS(cudaError_t) cudaProfilerStart, cudaProfilerStop;
