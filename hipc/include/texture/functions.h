// The vendors' functions on texture and surface objects.
#pragma once

namespace __hipc::image {

template <class T, bool = std::is_arithmetic_v<T>> struct channel_of { using type = T; };
template <class T> struct channel_of<T, false> { using type = decltype(T::x); };

// What a fetch may return: a scalar of at most 32 bits, or a vector of 1, 2 or 4.
template <class T> struct Texel {
    using Channel = typename channel_of<T>::type;
    static constexpr int channels = sizeof(T) / sizeof(Channel);
    static constexpr bool is_float = __is_same(Channel, float);
    static_assert((is_float || std::is_integral_v<Channel>) && sizeof(Channel) <= 4 && channels <= 4 && channels != 3,
                  "a texture is fetched as a float or an integer of at most 32 bits, or a vector of 1, 2 or 4 of them");

    static T from(Words words) {
        T texel;
        Channel* members = reinterpret_cast<Channel*>(&texel);
        for (int i = 0; i < channels; ++i) {
            if constexpr (is_float) members[i] = __uint_as_float(words.at[i]);
            else members[i] = Channel(words.at[i]);
        }
        return texel;
    }
};

template <class T> T fetch(unsigned long long object, int x) {
    using Traits = Texel<T>;
    if constexpr (__hipc_spirv) __hipc_unsupported("textures on SPIR-V");
    if constexpr (__hipc_nvidia) return Traits::from(nvidia::fetch<typename Traits::Channel>(object, x));
    else return Traits::from(software::fetch<Traits::channels>(object, x));
}

template <class T, int dimensions, bool is_layered> T sample(unsigned long long object, Point<float> point, int layer) {
    using Traits = Texel<T>;
    if constexpr (__hipc_spirv) __hipc_unsupported("textures on SPIR-V");
    if constexpr (__hipc_nvidia) {
        return Traits::from(nvidia::sample<dimensions, is_layered, typename Traits::Channel>(object, point, layer));
    } else {
        return Traits::from(
            software::sample<dimensions, is_layered, Traits::channels, Traits::is_float>(object, point, layer));
    }
}

template <class T, bool is_layered> T sample_cubemap(unsigned long long object, Point<float> point, int layer) {
    using Traits = Texel<T>;
    if constexpr (__hipc_spirv) __hipc_unsupported("textures on SPIR-V");
    if constexpr (__hipc_nvidia) {
        return Traits::from(nvidia::sample_cubemap<is_layered, typename Traits::Channel>(object, point, layer));
    } else {
        return Traits::from(software::sample_cubemap<Traits::channels, Traits::is_float>(object, point, layer));
    }
}

template <class T> void require_surface_element() {
    static_assert(sizeof(T) <= 16 && !(sizeof(T) & (sizeof(T) - 1)), "a surface's element has 1, 2, 4, 8 or 16 bytes");
    if constexpr (__hipc_spirv) __hipc_unsupported("surfaces on SPIR-V");
}

template <class T, int dimensions, bool is_layered>
T load(unsigned long long object, Point<int> point, int layer, cudaSurfaceBoundaryMode mode) {
    require_surface_element<T>();
    T value = {};
    if constexpr (__hipc_nvidia) {
        Words words = nvidia::load<dimensions, is_layered, sizeof(T)>(object, point, layer, mode);
        memcpy(&value, &words, sizeof(T));
    } else {
        T* element = software::element<T>(object, point.at[0], point.at[1], is_layered ? layer : point.at[2], mode);
        if (element) value = *element;
    }
    return value;
}

template <class T, int dimensions, bool is_layered>
void store(T value, unsigned long long object, Point<int> point, int layer, cudaSurfaceBoundaryMode mode) {
    require_surface_element<T>();
    if constexpr (__hipc_nvidia) {
        Words words = {};
        memcpy(&words, &value, sizeof(T));
        nvidia::store<dimensions, is_layered, sizeof(T)>(words, object, point, layer, mode);
    } else {
        T* element = software::element<T>(object, point.at[0], point.at[1], is_layered ? layer : point.at[2], mode);
        if (element) *element = value;
    }
}

#ifdef __HIP__
typedef hipTextureObject_t TextureObject;
typedef hipSurfaceObject_t SurfaceObject;
constexpr cudaSurfaceBoundaryMode boundary(int mode) {
    if (mode == hipBoundaryModeZero) return cudaBoundaryModeZero;
    return mode == hipBoundaryModeClamp ? cudaBoundaryModeClamp : cudaBoundaryModeTrap;
}
#define SURFACE_MODE int mode = hipBoundaryModeZero
#else
typedef cudaTextureObject_t TextureObject;
typedef cudaSurfaceObject_t SurfaceObject;
constexpr cudaSurfaceBoundaryMode boundary(cudaSurfaceBoundaryMode mode) { return mode; }
#define SURFACE_MODE cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#endif

}  // namespace __hipc::image

template <class T> T tex1Dfetch(__hipc::image::TextureObject object, int x) {
    return __hipc::image::fetch<T>((unsigned long long)object, x);
}
template <class T> void tex1Dfetch(T* result, __hipc::image::TextureObject object, int x) {
    *result = __hipc::image::fetch<T>((unsigned long long)object, x);
}

// The last arguments of these macros are the function's parameters for its coordinates.
#define TEXTURE_FUNCTIONS(name, dimensions, is_layered, x, y, z, layer, ...)                                       \
    template <class T> T name(__hipc::image::TextureObject object, __VA_ARGS__) {                                  \
        return __hipc::image::sample<T, dimensions, is_layered>((unsigned long long)object, {{x, y, z}}, layer);   \
    }                                                                                                              \
    template <class T> void name(T* result, __hipc::image::TextureObject object, __VA_ARGS__) {                    \
        *result = __hipc::image::sample<T, dimensions, is_layered>((unsigned long long)object, {{x, y, z}}, layer); \
    }
TEXTURE_FUNCTIONS(tex1D, 1, false, x, 0, 0, 0, float x)
TEXTURE_FUNCTIONS(tex2D, 2, false, x, y, 0, 0, float x, float y)
TEXTURE_FUNCTIONS(tex3D, 3, false, x, y, z, 0, float x, float y, float z)
TEXTURE_FUNCTIONS(tex1DLayered, 1, true, x, 0, 0, layer, float x, int layer)
TEXTURE_FUNCTIONS(tex2DLayered, 2, true, x, y, 0, layer, float x, float y, int layer)

#define CUBEMAP_FUNCTIONS(name, is_layered, layer, ...)                                                         \
    template <class T> T name(__hipc::image::TextureObject object, __VA_ARGS__) {                               \
        return __hipc::image::sample_cubemap<T, is_layered>((unsigned long long)object, {{x, y, z}}, layer);    \
    }                                                                                                           \
    template <class T> void name(T* result, __hipc::image::TextureObject object, __VA_ARGS__) {                 \
        *result = __hipc::image::sample_cubemap<T, is_layered>((unsigned long long)object, {{x, y, z}}, layer); \
    }
CUBEMAP_FUNCTIONS(texCubemap, false, 0, float x, float y, float z)
CUBEMAP_FUNCTIONS(texCubemapLayered, true, layer, float x, float y, float z, int layer)

#define SURFACE_ARGUMENTS(x, y, z, layer) (unsigned long long)object, {{x, y, z}}, layer, __hipc::image::boundary(mode)
#define SURFACE_FUNCTIONS(name, dimensions, is_layered, x, y, z, layer, ...)                                        \
    template <class T> T name##read(__hipc::image::SurfaceObject object, __VA_ARGS__, SURFACE_MODE) {               \
        return __hipc::image::load<T, dimensions, is_layered>(SURFACE_ARGUMENTS(x, y, z, layer));                   \
    }                                                                                                               \
    template <class T> void name##read(T* result, __hipc::image::SurfaceObject object, __VA_ARGS__, SURFACE_MODE) { \
        *result = __hipc::image::load<T, dimensions, is_layered>(SURFACE_ARGUMENTS(x, y, z, layer));                \
    }                                                                                                               \
    template <class T> void name##write(T value, __hipc::image::SurfaceObject object, __VA_ARGS__, SURFACE_MODE) {  \
        __hipc::image::store<T, dimensions, is_layered>(value, SURFACE_ARGUMENTS(x, y, z, layer));                  \
    }
SURFACE_FUNCTIONS(surf1D, 1, false, x, 0, 0, 0, int x)
SURFACE_FUNCTIONS(surf2D, 2, false, x, y, 0, 0, int x, int y)
SURFACE_FUNCTIONS(surf3D, 3, false, x, y, z, 0, int x, int y, int z)
SURFACE_FUNCTIONS(surf1DLayered, 1, true, x, 0, 0, layer, int x, int layer)
SURFACE_FUNCTIONS(surf2DLayered, 2, true, x, y, 0, layer, int x, int y, int layer)

#ifdef __HIP__
#define HIP_TEXTURE_VALUE(name) constexpr auto hip##name = cuda##name;
typedef cudaChannelFormatKind hipChannelFormatKind;
typedef cudaChannelFormatDesc hipChannelFormatDesc;
typedef cudaTextureAddressMode hipTextureAddressMode;
typedef cudaTextureFilterMode hipTextureFilterMode;
typedef cudaTextureReadMode hipTextureReadMode;
HIP_TEXTURE_VALUE(ReadModeElementType)
HIP_TEXTURE_VALUE(ReadModeNormalizedFloat)
HIP_TEXTURE_VALUE(FilterModePoint)
HIP_TEXTURE_VALUE(FilterModeLinear)
HIP_TEXTURE_VALUE(AddressModeWrap)
HIP_TEXTURE_VALUE(AddressModeClamp)
HIP_TEXTURE_VALUE(AddressModeMirror)
HIP_TEXTURE_VALUE(AddressModeBorder)
#endif
