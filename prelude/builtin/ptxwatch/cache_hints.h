// Loads and stores with a cache hint, for any type that one instruction can move. Where clang has
// a sound overload of its own for a type, that one wins. A toolkit's headers get these too, since clang
// hides NVIDIA's.
#pragma once

#define PTXWATCH_HINT_INLINE __device__ __inline__ __attribute__((always_inline))

namespace ptxwatch {
template <class T> struct Same { using Type = T; };
template <class To, class From> PTXWATCH_HINT_INLINE To bits_as(const From& from) {
    To to;
    __builtin_memcpy((void*)&to, (const void*)&from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}
struct Words { unsigned x, y, z, w; };
}

#define PTXWATCH_HINTED_LOAD(name, hint)                                                           \
    template <class T> PTXWATCH_HINT_INLINE T name(const T* p) {                                   \
        static_assert(sizeof(T) <= 16 && sizeof(T) == alignof(T), #name " needs a built-in type"); \
        ptxwatch::Words v{};                                                                       \
        if constexpr (sizeof(T) == 1) asm volatile("ld.global." hint ".u8 %0, [%1];" : "=r"(v.x) : "l"(p));  \
        if constexpr (sizeof(T) == 2) asm volatile("ld.global." hint ".u16 %0, [%1];" : "=r"(v.x) : "l"(p)); \
        if constexpr (sizeof(T) == 4) asm volatile("ld.global." hint ".b32 %0, [%1];" : "=r"(v.x) : "l"(p)); \
        if constexpr (sizeof(T) == 8)                                                              \
            asm volatile("ld.global." hint ".v2.b32 {%0, %1}, [%2];" : "=r"(v.x), "=r"(v.y) : "l"(p));       \
        if constexpr (sizeof(T) == 16)                                                             \
            asm volatile("ld.global." hint ".v4.b32 {%0, %1, %2, %3}, [%4];"                       \
                         : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(p));                   \
        return ptxwatch::bits_as<T>(v);                                                            \
    }

#define PTXWATCH_HINTED_STORE(name, hint)                                                          \
    template <class T> PTXWATCH_HINT_INLINE void name(T* p, typename ptxwatch::Same<T>::Type value) {        \
        static_assert(sizeof(T) <= 16 && sizeof(T) == alignof(T), #name " needs a built-in type"); \
        ptxwatch::Words v{};                                                                       \
        __builtin_memcpy(&v, (const void*)&value, sizeof(T));                                      \
        if constexpr (sizeof(T) == 1) asm volatile("st.global." hint ".u8 [%0], %1;" ::"l"(p), "r"(v.x) : "memory");  \
        if constexpr (sizeof(T) == 2) asm volatile("st.global." hint ".u16 [%0], %1;" ::"l"(p), "r"(v.x) : "memory"); \
        if constexpr (sizeof(T) == 4) asm volatile("st.global." hint ".b32 [%0], %1;" ::"l"(p), "r"(v.x) : "memory"); \
        if constexpr (sizeof(T) == 8)                                                              \
            asm volatile("st.global." hint ".v2.b32 [%0], {%1, %2};" ::"l"(p), "r"(v.x), "r"(v.y) : "memory");        \
        if constexpr (sizeof(T) == 16)                                                             \
            asm volatile("st.global." hint ".v4.b32 [%0], {%1, %2, %3, %4};"                       \
                         ::"l"(p), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w) : "memory");             \
    }

PTXWATCH_HINTED_LOAD(__ldg, "nc")
PTXWATCH_HINTED_LOAD(__ldca, "ca")
PTXWATCH_HINTED_LOAD(__ldcg, "cg")
PTXWATCH_HINTED_LOAD(__ldcs, "cs")
PTXWATCH_HINTED_LOAD(__ldlu, "lu")
PTXWATCH_HINTED_LOAD(__ldcv, "cv")
PTXWATCH_HINTED_STORE(__stwb, "wb")
PTXWATCH_HINTED_STORE(__stcg, "cg")
PTXWATCH_HINTED_STORE(__stcs, "cs")
PTXWATCH_HINTED_STORE(__stwt, "wt")
