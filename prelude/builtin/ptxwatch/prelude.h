// What nvcc or hipcc gives every file, as far as compiling its kernels needs it.
// Host functions are only declared: nothing here is ever linked or run.
#pragma clang system_header
#pragma once

#include "attributes.h"

// clang's device overloads must be declared before the standard library's.
#include <__clang_cuda_math_forward_declares.h>

#include <climits>
#include <cmath>
#include <cstdlib>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "vectors.h"
#include "runtime.h"
#ifdef __HIP__
#include "amd.h"
#include "extrema.h"
#include "amd_atomics.h"
#else
#include "nvidia.h"
#include "libdevice.h"
#include "overloads.h"
#include "extrema.h"
#include "atomics.h"
#include "scoped_atomics.h"
#include "textures.h"
#endif
