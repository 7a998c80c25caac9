#pragma once

#include "cuda_fp16.h"

#define __ONE __nv_bfloat16
#define __TWO __nv_bfloat162
#define __NATIVE __bf16
#define __NATIVE_ATOMICS (__CUDA_ARCH__ >= 900)
#define __PTX_TYPE "bf16"
#define __NAME(before, after) before##bfloat16##after
#include "ptxwatch/small_float.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
PTXWATCH_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return __halves2bfloat162(a, a); }
// Unlike those of half, these read only the part that they need.
PTXWATCH_BOTH float __low2float(__nv_bfloat162 a) { return a.x; }
PTXWATCH_BOTH float __high2float(__nv_bfloat162 a) { return a.y; }
