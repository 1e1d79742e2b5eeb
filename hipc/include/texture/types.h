// The types that describe a texture. Host code shares this text, so it is also C.
#pragma once

typedef enum cudaChannelFormatKind {
    cudaChannelFormatKindSigned,
    cudaChannelFormatKindUnsigned,
    cudaChannelFormatKindFloat,
    cudaChannelFormatKindNone
} cudaChannelFormatKind;

typedef struct cudaChannelFormatDesc {
    int x, y, z, w;  // the bits of each channel
    cudaChannelFormatKind f;
} cudaChannelFormatDesc;

typedef enum cudaTextureAddressMode {
    cudaAddressModeWrap,
    cudaAddressModeClamp,
    cudaAddressModeMirror,
    cudaAddressModeBorder
} cudaTextureAddressMode;

typedef enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear } cudaTextureFilterMode;
typedef enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat } cudaTextureReadMode;

// The vendors number these differently.
typedef enum cudaSurfaceBoundaryMode {
    cudaBoundaryModeZero,
    cudaBoundaryModeClamp,
    cudaBoundaryModeTrap
} cudaSurfaceBoundaryMode;
typedef enum hipSurfaceBoundaryMode {
    hipBoundaryModeZero,
    hipBoundaryModeTrap,
    hipBoundaryModeClamp
} hipSurfaceBoundaryMode;

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;
typedef struct __hip_texture* hipTextureObject_t;
typedef struct __hip_surface* hipSurfaceObject_t;

// On the CPU and AMD, a texture or surface object is the address of one of these. `hipc.runtime.textures` has a copy.
typedef struct __hipc_image {
    char* texels;
    size_t row_pitch, slice_pitch;
    int size[3];  // in texels, and 1 along an axis that it lacks. Layers are along the last
    int channels, channel_size;
    cudaChannelFormatKind kind;
    int is_linear_memory, is_layered;
    int is_cubemap;  // then each face is a layer
    cudaTextureAddressMode address_modes[3];
    int is_filtered, has_normalized_coordinates, has_normalized_reads;
    unsigned border[4];  // as a fetch returns it
} __hipc_image;
