#pragma once

#define __ONE __half
#define __TWO __half2
#define __NATIVE _Float16
#define __NATIVE_ATOMICS (!__HIP__)
#define __PTX_TYPE "f16"
#define __NAME(before, after) before##half##after
#include "ptxwatch/small_float.h"

typedef __half half;
typedef __half2 half2;
PTXWATCH_BOTH __half2 __half2half2(__half a) { return __halves2half2(a, a); }
PTXWATCH_BOTH float __low2float(__half2 a) { return __low2half(a); }
PTXWATCH_BOTH float __high2float(__half2 a) { return __high2half(a); }
