#pragma once
#include "../ptxwatch_library.h"

PTXWATCH_CALLS(int) nvtxRangePush, nvtxRangePushA, nvtxRangePop, nvtxMark, nvtxMarkA;
