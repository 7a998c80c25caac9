// Not among the libraries, since CUB would take this for the real one.
#pragma once
#include <ptxwatch_library.h>

PTXWATCH_CALLS(int) nvtxRangePush, nvtxRangePushA, nvtxRangePop, nvtxMark, nvtxMarkA;
