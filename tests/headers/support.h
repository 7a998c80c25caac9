// What the kernels that compare the two sets of headers are made of.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define KERNEL(name) extern "C" __global__ void name(char* out, char* a, char* b, char* c, char* d)
#define HELPER __device__ __forceinline__

// This thread's T in a buffer. For a pointer it is the address of this thread's element.
template <class T> struct Own { HELPER static T& in(char* p) { return ((T*)p)[threadIdx.x]; } };
template <class T> struct Own<T&> : Own<T> {};
template <class T> struct Own<T*> { HELPER static T* in(char* p) { return (T*)p + threadIdx.x; } };
template <> struct Own<void*> : Own<int4*> {};
template <> struct Own<const void*> : Own<int4*> {};

template <class T> HELPER void keep(char* out, const T& value) { ((T*)out)[threadIdx.x] = value; }

// A number that differs by thread, and for each `nth`. It has a fraction and a sign where T can.
template <class T> HELPER T number(int nth) {
    int whole = (blockIdx.x * 32 + threadIdx.x) * (7 + 4 * nth) % 251 + 1;
    return T(0.5) == 0 ? T(T(-1) < 0 ? whole - 90 : whole) : T(whole - 90.5) / T(7);
}

// A store whose cost depends on every bit of `value`.
template <class T> HELPER void index_by(char* out, T value) {
    unsigned long long bits = 0;
    if (value == value) __builtin_memcpy(&bits, &value, sizeof(T));
    out[((bits ^ bits >> 29) * 0x9e3779b97f4a7c15 >> 59) * 32] = 0;
}

// The stride shows the size, and the place of the second field the alignment.
template <class T> HELPER void copy_alone_and_in_structs(char* out, char* a, char* b, char* c, char* d) {
    struct Padded { char first; T second; };
    struct alignas(16) alignas(T) Four { T items[4]; };
    Own<T>::in(out) = Own<T>::in(a);
    __syncthreads();
    Own<Padded>::in(b) = Own<Padded>::in(a);
    __syncthreads();
    Own<Four>::in(c) = Own<Four>::in(a);
    __syncthreads();
    Four held = Own<Four>::in(b);
    __syncthreads();
    Own<Four>::in(d) = held;
    if (threadIdx.x < alignof(T)) out[32 * threadIdx.x] = 0;
    if (threadIdx.x < sizeof(T)) b[32 * threadIdx.x] = 0;
}
