// The rest of libdevice, where there is none to link. Functions with an exact result, or with a
// pointer, have bodies. The others stay calls, whose results are unknown.
#pragma once

// A call that might touch memory would keep the loads and stores around it apart.
#define PTXWATCH_PURE_ONE(name) extern "C" __device__ __attribute__((const)) decltype(__nv_##name) __nv_##name;
#define PTXWATCH_PURE(name) PTXWATCH_PURE_ONE(name) PTXWATCH_PURE_ONE(name##f)
PTXWATCH_PURE(exp) PTXWATCH_PURE(exp2) PTXWATCH_PURE(exp10) PTXWATCH_PURE(expm1)
PTXWATCH_PURE(log) PTXWATCH_PURE(log2) PTXWATCH_PURE(log10) PTXWATCH_PURE(log1p)
PTXWATCH_PURE(sin) PTXWATCH_PURE(cos) PTXWATCH_PURE(tan) PTXWATCH_PURE(sinpi) PTXWATCH_PURE(cospi)
PTXWATCH_PURE(asin) PTXWATCH_PURE(acos) PTXWATCH_PURE(atan) PTXWATCH_PURE(atan2)
PTXWATCH_PURE(sinh) PTXWATCH_PURE(cosh) PTXWATCH_PURE(tanh) PTXWATCH_PURE(asinh) PTXWATCH_PURE(acosh) PTXWATCH_PURE(atanh)
PTXWATCH_PURE(pow) PTXWATCH_PURE(powi) PTXWATCH_PURE(cbrt) PTXWATCH_PURE(rcbrt) PTXWATCH_PURE(hypot) PTXWATCH_PURE(rhypot)
PTXWATCH_PURE(norm3d) PTXWATCH_PURE(norm4d) PTXWATCH_PURE(rnorm3d) PTXWATCH_PURE(rnorm4d)
PTXWATCH_PURE(erf) PTXWATCH_PURE(erfc) PTXWATCH_PURE(erfcx) PTXWATCH_PURE(erfinv) PTXWATCH_PURE(erfcinv)
PTXWATCH_PURE(normcdf) PTXWATCH_PURE(normcdfinv) PTXWATCH_PURE(lgamma) PTXWATCH_PURE(tgamma)
PTXWATCH_PURE(j0) PTXWATCH_PURE(j1) PTXWATCH_PURE(jn) PTXWATCH_PURE(y0) PTXWATCH_PURE(y1) PTXWATCH_PURE(yn)
PTXWATCH_PURE(cyl_bessel_i0) PTXWATCH_PURE(cyl_bessel_i1)
PTXWATCH_PURE(fmod) PTXWATCH_PURE(remainder) PTXWATCH_PURE(nextafter)
PTXWATCH_PURE_ONE(rsqrt) PTXWATCH_PURE_ONE(frsqrt_rn) PTXWATCH_PURE_ONE(fast_exp10f) PTXWATCH_PURE_ONE(fast_log2f)
PTXWATCH_PURE_ONE(fast_log10f) PTXWATCH_PURE_ONE(fast_powf) PTXWATCH_PURE_ONE(fast_tanf)

namespace ptxwatch {
// In three steps, since one power of two cannot span the range of a double.
PTXWATCH_DEVICE double scaled(double a, int exponent) {
    auto power = [](int n) { return __builtin_bit_cast(double, (1023ull + n) << 52); };
    exponent = __nv_min(__nv_max(exponent, -2200), 2200);
    return a * power(exponent / 3) * power(exponent / 3) * power(exponent - exponent / 3 * 2);
}
// Of a finite number that is not 0.
PTXWATCH_DEVICE int exponent_of(double a) {
    long long size = __builtin_bit_cast(long long, __builtin_fabs(a));
    return size >> 52 ? (size >> 52) - 1023 : -1011 - __nv_clzll(size);
}
template <class T> PTXWATCH_DEVICE T sum_of_squares(int count, const T* p) {
    T sum = 0;
    for (int i = 0; i < count; i++) sum += p[i] * p[i];
    return sum;
}
}

#define PTXWATCH_LIBRARY(T, f)                                                                     \
    PTXWATCH_DEFINE(T, fdim##f, (T a, T b), a <= b ? 0 : a - b)                                    \
    PTXWATCH_DEFINE(long long, llrint##f, (T a), __nv_##T##2ll_rn(a))                              \
    PTXWATCH_DEFINE(long long, llround##f, (T a), __nv_##T##2ll_rz(__builtin_round##f(a)))         \
    PTXWATCH_DEFINE(T, ldexp##f, (T a, int exponent), ptxwatch::scaled(a, exponent))               \
    PTXWATCH_DEFINE(T, scalbn##f, (T a, int exponent), ptxwatch::scaled(a, exponent))              \
    PTXWATCH_DEFINE(int, ilogb##f, (T a),                                                          \
                    __builtin_isinf(a) ? INT_MAX : a == 0 || a != a ? INT_MIN : ptxwatch::exponent_of(a)) \
    PTXWATCH_DEFINE(T, logb##f, (T a),                                                             \
                    a == 0 ? -__builtin_inf##f() : __builtin_isfinite(a) ? ptxwatch::exponent_of(a) : a * a) \
    PTXWATCH_DEFINE(T, frexp##f, (T a, int* exponent),                                             \
                    ptxwatch::scaled(a, -(*exponent = a != 0 && __builtin_isfinite(a) ? ptxwatch::exponent_of(a) + 1 : 0))) \
    PTXWATCH_DEFINE(T, modf##f, (T a, T* whole),                                                   \
                    (*whole = __builtin_trunc##f(a), __builtin_copysign##f(__builtin_isinf(a) ? 0 : a - *whole, a))) \
    PTXWATCH_DEFINE(T, remquo##f, (T a, T b, int* quotient),                                       \
                    (*quotient = __nv_llrint##f((a - __nv_remainder##f(a, b)) / b) % 8, __nv_remainder##f(a, b))) \
    PTXWATCH_DEFINE(T, norm##f, (int count, const T* p), __nv_pow##f(ptxwatch::sum_of_squares(count, p), 0.5)) \
    PTXWATCH_DEFINE(T, rnorm##f, (int count, const T* p), __nv_pow##f(ptxwatch::sum_of_squares(count, p), -0.5)) \
    PTXWATCH_DEFINE(void, sincos##f, (T a, T* s, T* c), void((*s = __nv_sin##f(a), *c = __nv_cos##f(a)))) \
    PTXWATCH_DEFINE(void, sincospi##f, (T a, T* s, T* c), void((*s = __nv_sinpi##f(a), *c = __nv_cospi##f(a))))
PTXWATCH_LIBRARY(float, f)
PTXWATCH_LIBRARY(double, )
PTXWATCH_DEFINE(void, fast_sincosf, (float a, float* s, float* c), void((*s = __nv_fast_sinf(a), *c = __nv_fast_cosf(a))))
