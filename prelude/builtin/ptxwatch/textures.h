// Texture and surface objects: the common fetches, and the host's side of making them.
#pragma once

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;
typedef struct cudaArray* cudaArray_t;
typedef struct cudaMipmappedArray* cudaMipmappedArray_t;

enum cudaChannelFormatKind { cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat };
enum cudaResourceType { cudaResourceTypeArray, cudaResourceTypeMipmappedArray, cudaResourceTypeLinear, cudaResourceTypePitch2D };
enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
constexpr unsigned cudaArrayDefault = 0, cudaArrayLayered = 1, cudaArraySurfaceLoadStore = 2, cudaArrayCubemap = 4;

struct cudaChannelFormatDesc { int x, y, z, w; cudaChannelFormatKind f; };
struct cudaExtent { size_t width, height, depth; };
struct cudaPos { size_t x, y, z; };
struct cudaPitchedPtr { void* ptr; size_t pitch, xsize, ysize; };
struct cudaMemcpy3DParms {
    cudaArray_t srcArray, dstArray;
    cudaPos srcPos, dstPos;
    cudaPitchedPtr srcPtr, dstPtr;
    cudaExtent extent;
    cudaMemcpyKind kind;
};
struct cudaResourceDesc {
    cudaResourceType resType;
    union {
        struct { cudaArray_t array; } array;
        struct { cudaMipmappedArray_t mipmap; } mipmap;
        struct { void* devPtr; cudaChannelFormatDesc desc; size_t sizeInBytes; } linear;
        struct { void* devPtr; cudaChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
    } res;
};
struct cudaTextureDesc {
    cudaTextureAddressMode addressMode[3];
    cudaTextureFilterMode filterMode, mipmapFilterMode;
    cudaTextureReadMode readMode;
    int normalizedCoords, sRGB;
    float borderColor[4], minMipmapLevelClamp, maxMipmapLevelClamp;
};

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() { return {}; }
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind);
cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth);
cudaPos make_cudaPos(size_t x, size_t y, size_t z);
cudaPitchedPtr make_cudaPitchedPtr(void* p, size_t pitch, size_t width, size_t height);
constexpr ptxwatch_call
    cudaMallocArray, cudaMalloc3D, cudaMalloc3DArray, cudaFreeArray, cudaMemcpy3D, cudaMemcpyToArray,
    cudaMemcpy2DToArray, cudaMemcpy2DFromArray, cudaCreateTextureObject, cudaDestroyTextureObject,
    cudaCreateSurfaceObject, cudaDestroySurfaceObject;

// A fetch gives four words, one for each channel, however narrow the texel's channels are.
namespace ptxwatch {
template <class T> __device__ auto channel_of(const T& texel, int) -> decltype(texel.x);
template <class T> __device__ T channel_of(const T& texel, long);
template <class T> PTXWATCH_DEVICE T texel(const unsigned (&words)[4]) {
    using Channel = decltype(channel_of(T(), 0));
    Channel channels[4];
    for (int i = 0; i < 4; i++) channels[i] = bits_as<Channel>(words[i]);
    return bits_as<T>(channels);
}
}

#define PTXWATCH_FETCH(name, parameters, form, coordinates, ...)                                   \
    template <class T> PTXWATCH_DEVICE T name parameters {                                         \
        unsigned w[4];                                                                             \
        asm("tex." form " {%0, %1, %2, %3}, [%4, {" coordinates "}];"                              \
            : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3]) : "l"(t), __VA_ARGS__);               \
        return ptxwatch::texel<T>(w);                                                              \
    }
PTXWATCH_FETCH(tex1Dfetch, (cudaTextureObject_t t, int x), "1d.v4.u32.s32", "%5", "r"(x))
PTXWATCH_FETCH(tex1D, (cudaTextureObject_t t, float x), "1d.v4.u32.f32", "%5", "f"(x))
PTXWATCH_FETCH(tex2D, (cudaTextureObject_t t, float x, float y), "2d.v4.u32.f32", "%5, %6", "f"(x), "f"(y))
PTXWATCH_FETCH(tex3D, (cudaTextureObject_t t, float x, float y, float z), "3d.v4.u32.f32", "%5, %6, %7, %7",
               "f"(x), "f"(y), "f"(z))
PTXWATCH_FETCH(texCubemap, (cudaTextureObject_t t, float x, float y, float z), "cube.v4.u32.f32", "%5, %6, %7, %7",
               "f"(x), "f"(y), "f"(z))
PTXWATCH_FETCH(tex2DLayered, (cudaTextureObject_t t, float x, float y, int layer), "a2d.v4.u32.f32", "%5, %6, %7, %7",
               "r"(layer), "f"(x), "f"(y))

// The references that CUDA 12 removed. In device code, clang makes one a handle.
template <class T, int Dimensions = 1, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture {
    int normalized;
    cudaTextureFilterMode filterMode;
    cudaTextureAddressMode addressMode[3];
    cudaChannelFormatDesc channelDesc;
};
constexpr int cudaTextureType1D = 1, cudaTextureType2D = 2, cudaTextureType3D = 3;
constexpr ptxwatch_call cudaBindTexture, cudaBindTexture2D, cudaBindTextureToArray, cudaUnbindTexture;

#if __cplusplus >= 201703L
namespace ptxwatch {
template <bool IsPlain, class T> __device__ auto texel_of(T texel) {
    constexpr int channels = sizeof(T) / sizeof(channel_of(texel, 0));
    if constexpr (IsPlain) return texel;
    else if constexpr (channels == 1) return float();
    else if constexpr (channels == 2) return float2();
    else return float4();
}
}

#define PTXWATCH_BY_REFERENCE(name)                                                                \
    template <class T, int Dimensions, cudaTextureReadMode Mode, class... Place>                   \
    PTXWATCH_DEVICE auto name(texture<T, Dimensions, Mode> t, Place... at) {                       \
        using Texel = decltype(ptxwatch::texel_of<Mode == cudaReadModeElementType>(T()));          \
        return name<Texel>(*(cudaTextureObject_t*)&t, at...);                                      \
    }
PTXWATCH_BY_REFERENCE(tex1Dfetch)
PTXWATCH_BY_REFERENCE(tex1D)
PTXWATCH_BY_REFERENCE(tex2D)
PTXWATCH_BY_REFERENCE(tex3D)
#endif
