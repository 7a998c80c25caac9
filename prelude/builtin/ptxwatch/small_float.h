// A 16-bit float and its pair. Included once for half and once for bfloat16, with __ONE and __TWO naming
// the types, __NATIVE the compiler's own type, __PTX_TYPE its name in PTX, and __NAME(before, after)
// building the names of the conversions.

namespace ptxwatch {
typedef unsigned __attribute__((may_alias)) Word;
}

struct __align__(2) __ONE {
    unsigned short __x;

    __ONE() = default;
    PTXWATCH_BOTH __ONE(float value) : __x(__builtin_bit_cast(unsigned short, __NATIVE(value))) {}
    PTXWATCH_BOTH operator float() const { return __builtin_bit_cast(__NATIVE, __x); }
    PTXWATCH_BOTH operator float() const volatile { return __builtin_bit_cast(__NATIVE, (unsigned short)__x); }
};

struct __align__(4) __TWO {
    __ONE x, y;

    __TWO() = default;
    PTXWATCH_BOTH __TWO(__ONE x, __ONE y) : x(x), y(y) {}
#ifndef __HIP__
    // NVIDIA's pair is not trivially copyable, so a struct of pairs is copied a word at a time.
    PTXWATCH_BOTH __TWO(const __TWO& other) { *this = other; }
    PTXWATCH_BOTH __TWO& operator=(const __TWO& other) {
        *(ptxwatch::Word*)this = *(const ptxwatch::Word*)&other;
        return *this;
    }
#endif
};

namespace ptxwatch {
PTXWATCH_BOTH unsigned word_of(const __TWO& pair) { return *(const Word*)&pair; }
PTXWATCH_BOTH __TWO __NAME(word_as_, 2)(unsigned word) {
    __TWO pair;
    *(Word*)&pair = word;
    return pair;
}
// A function of pairs reads and writes whole words, even where half of one would do.
PTXWATCH_BOTH __TWO whole(const __TWO& pair) {
    unsigned word = word_of(pair);
#ifdef __CUDA_ARCH__
    asm("mov.b32 %0, %0;" : "+r"(word));
#endif
    return __NAME(word_as_, 2)(word);
}
}

PTXWATCH_BOTH __ONE __NAME(__float2, )(float a) { return a; }
PTXWATCH_BOTH __ONE __NAME(__float2, _rn)(float a) { return a; }
PTXWATCH_BOTH __ONE __NAME(__double2, )(double a) { return a; }
PTXWATCH_BOTH __ONE __NAME(__int2, _rn)(int a) { return a; }
PTXWATCH_BOTH __ONE __NAME(__uint2, _rn)(unsigned a) { return a; }
PTXWATCH_BOTH float __NAME(__, 2float)(__ONE a) { return a; }
PTXWATCH_BOTH int __NAME(__, 2int_rn)(__ONE a) { return rintf(a); }
PTXWATCH_BOTH int __NAME(__, 2int_rz)(__ONE a) { return float(a); }
PTXWATCH_BOTH short __NAME(__, _as_short)(__ONE a) { return a.__x; }
PTXWATCH_BOTH unsigned short __NAME(__, _as_ushort)(__ONE a) { return a.__x; }
PTXWATCH_BOTH __ONE __NAME(__short_as_, )(short a) { return __builtin_bit_cast(__ONE, a); }
PTXWATCH_BOTH __ONE __NAME(__ushort_as_, )(unsigned short a) { return __builtin_bit_cast(__ONE, a); }

PTXWATCH_BOTH __TWO __NAME(make_, 2)(__ONE x, __ONE y) { return {x, y}; }
PTXWATCH_BOTH __TWO __NAME(__halves2, 2)(__ONE x, __ONE y) { return ptxwatch::whole(__TWO(x, y)); }
PTXWATCH_BOTH __TWO __NAME(__float2, 2_rn)(float a) { return ptxwatch::whole(__TWO(a, a)); }
PTXWATCH_BOTH __TWO __NAME(__floats2, 2_rn)(float x, float y) { return ptxwatch::whole(__TWO(x, y)); }
PTXWATCH_BOTH __TWO __NAME(__float22, 2_rn)(float2 a) { return ptxwatch::whole(__TWO(a.x, a.y)); }
PTXWATCH_BOTH float2 __NAME(__, 22float2)(__TWO a) { a = ptxwatch::whole(a); return {a.x, a.y}; }
PTXWATCH_BOTH __ONE __NAME(__low2, )(__TWO a) { return ptxwatch::whole(a).x; }
PTXWATCH_BOTH __ONE __NAME(__high2, )(__TWO a) { return ptxwatch::whole(a).y; }

#define PTXWATCH_UNARY_16(name, pair_name, body)                                                   \
    PTXWATCH_BOTH __ONE name(__ONE value) { float a = value; return body; }                            \
    PTXWATCH_BOTH __TWO pair_name(__TWO a) {                                                       \
        a = ptxwatch::whole(a);                                                                    \
        return ptxwatch::whole(__TWO(name(a.x), name(a.y)));                                       \
    }
#define PTXWATCH_BINARY_16(name, pair_name, body)                                                  \
    PTXWATCH_BOTH __ONE name(__ONE left, __ONE right) { float a = left, b = right; return body; }        \
    PTXWATCH_BOTH __TWO pair_name(__TWO a, __TWO b) {                                              \
        a = ptxwatch::whole(a), b = ptxwatch::whole(b);                                            \
        return ptxwatch::whole(__TWO(name(a.x, b.x), name(a.y, b.y)));                             \
    }
#define PTXWATCH_OPERATOR_16(symbol, name, pair_name)                                              \
    PTXWATCH_BINARY_16(name, pair_name, a symbol b)                                                \
    PTXWATCH_BOTH __ONE operator symbol(const __ONE& a, const __ONE& b) { return name(a, b); }           \
    PTXWATCH_BOTH __TWO operator symbol(const __TWO& a, const __TWO& b) { return pair_name(a, b); }      \
    PTXWATCH_BOTH __ONE& operator symbol##=(__ONE& a, const __ONE& b) { return a = name(a, b); }         \
    PTXWATCH_BOTH __TWO& operator symbol##=(__TWO& a, const __TWO& b) { return a = pair_name(a, b); }
#define PTXWATCH_COMPARISON_16(symbol, name)                                                       \
    PTXWATCH_BOTH bool name(__ONE a, __ONE b) { return float(a) symbol float(b); }
#define PTXWATCH_SHUFFLE_16(name, Lane)                                                            \
    PTXWATCH_DEVICE __ONE name(ptxwatch::Lanes mask, __ONE a, Lane lane, int width = warpSize) { \
        return __builtin_bit_cast(__ONE, (unsigned short)name(mask, int(a.__x), lane, width));       \
    }                                                                                              \
    PTXWATCH_DEVICE __TWO name(ptxwatch::Lanes mask, __TWO a, Lane lane, int width = warpSize) { \
        return ptxwatch::__NAME(word_as_, 2)(name(mask, ptxwatch::word_of(a), lane, width));       \
    }

PTXWATCH_OPERATOR_16(+, __hadd, __hadd2)
PTXWATCH_OPERATOR_16(-, __hsub, __hsub2)
PTXWATCH_OPERATOR_16(*, __hmul, __hmul2)
PTXWATCH_OPERATOR_16(/, __hdiv, __h2div)
PTXWATCH_BINARY_16(__hmin, __hmin2, fminf(a, b))
PTXWATCH_BINARY_16(__hmax, __hmax2, fmaxf(a, b))
PTXWATCH_UNARY_16(__hneg, __hneg2, -a)
PTXWATCH_UNARY_16(__habs, __habs2, fabsf(a))
PTXWATCH_UNARY_16(hsqrt, h2sqrt, sqrtf(a))
PTXWATCH_UNARY_16(hrsqrt, h2rsqrt, rsqrtf(a))
PTXWATCH_UNARY_16(hrcp, h2rcp, 1 / a)
PTXWATCH_UNARY_16(hexp, h2exp, expf(a))
PTXWATCH_UNARY_16(hlog, h2log, logf(a))
PTXWATCH_COMPARISON_16(==, __heq)
PTXWATCH_COMPARISON_16(!=, __hne)
PTXWATCH_COMPARISON_16(<, __hlt)
PTXWATCH_COMPARISON_16(<=, __hle)
PTXWATCH_COMPARISON_16(>, __hgt)
PTXWATCH_COMPARISON_16(>=, __hge)
PTXWATCH_SHUFFLE_16(__shfl_sync, int)
PTXWATCH_SHUFFLE_16(__shfl_up_sync, unsigned)
PTXWATCH_SHUFFLE_16(__shfl_down_sync, unsigned)
PTXWATCH_SHUFFLE_16(__shfl_xor_sync, int)

PTXWATCH_BOTH __ONE operator-(const __ONE& a) { return __hneg(a); }
PTXWATCH_BOTH bool __hisnan(__ONE a) { return __builtin_isnan(float(a)); }
PTXWATCH_BOTH __ONE __hfma(__ONE a, __ONE b, __ONE c) { return fmaf(a, b, c); }
PTXWATCH_BOTH __TWO __hfma2(__TWO a, __TWO b, __TWO c) {
    a = ptxwatch::whole(a), b = ptxwatch::whole(b), c = ptxwatch::whole(c);
    return ptxwatch::whole(__TWO(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)));
}

#ifndef __HIP__
// Unlike those of other types, these loads may be merged, moved or dropped.
#define PTXWATCH_HINTED_LOAD_16(name, hint)                                                        \
    PTXWATCH_DEVICE __ONE name(const __ONE* p) {                                                   \
        __ONE one;                                                                                 \
        asm("ld.global." hint ".b16 %0, [%1];" : "=h"(one.__x) : "l"(p));                          \
        return one;                                                                                \
    }                                                                                              \
    PTXWATCH_DEVICE __TWO name(const __TWO* p) {                                                   \
        unsigned word;                                                                             \
        asm("ld.global." hint ".b32 %0, [%1];" : "=r"(word) : "l"(p));                             \
        return ptxwatch::__NAME(word_as_, 2)(word);                                                \
    }
PTXWATCH_HINTED_LOAD_16(__ldg, "nc")
PTXWATCH_HINTED_LOAD_16(__ldca, "ca")
PTXWATCH_HINTED_LOAD_16(__ldcg, "cg")
PTXWATCH_HINTED_LOAD_16(__ldcs, "cs")
#endif

#if __NATIVE_ATOMICS
PTXWATCH_DEVICE __ONE atomicAdd(__ONE* p, __ONE value) {
    asm volatile("atom.add.noftz." __PTX_TYPE " %0, [%1], %0;" : "+h"(value.__x) : "l"(p) : "memory");
    return value;
}
PTXWATCH_DEVICE __TWO atomicAdd(__TWO* p, __TWO value) {
    unsigned bits = ptxwatch::word_of(value);
    asm volatile("atom.add.noftz." __PTX_TYPE "x2 %0, [%1], %0;" : "+r"(bits) : "l"(p) : "memory");
    return ptxwatch::__NAME(word_as_, 2)(bits);
}
#elif defined(__HIP__)
PTXWATCH_DEVICE __ONE atomicAdd(__ONE* p, __ONE value) {
    auto added = __builtin_bit_cast(__NATIVE, value);
    return __builtin_bit_cast(__ONE, __hip_atomic_fetch_add((__NATIVE*)p, added, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT));
}
PTXWATCH_DEVICE __TWO atomicAdd(__TWO* p, __TWO value) { return {atomicAdd(&p->x, value.x), atomicAdd(&p->y, value.y)}; }
#else
#define PTXWATCH_ADD_BY_SWAPPING(T, Bits)                                                          \
    PTXWATCH_DEVICE T atomicAdd(T* p, T value) {                                                   \
        Bits expected, seen = *(Bits*)p;                                                           \
        do {                                                                                       \
            expected = seen;                                                                       \
            seen = atomicCAS((Bits*)p, expected, ptxwatch::bits_as<Bits>(ptxwatch::bits_as<T>(seen) + value)); \
        } while (seen != expected);                                                                \
        return ptxwatch::bits_as<T>(seen);                                                         \
    }
PTXWATCH_ADD_BY_SWAPPING(__ONE, unsigned short)
PTXWATCH_ADD_BY_SWAPPING(__TWO, unsigned)
#endif

#undef __ONE
#undef __TWO
#undef __NATIVE
#undef __NATIVE_ATOMICS
#undef __PTX_TYPE
#undef __NAME
