// Textures and surfaces in software, by the appendix "Texture Fetching" of CUDA's programming guide.
#pragma once

namespace __hipc::image {

// A texel's channels as a fetch returns them, or the bytes of a surface's element.
struct Words { unsigned at[4]; };

// Coordinates along x, y and z. A layer's number is apart from them.
template <class T> struct Point { T at[3]; };

namespace software {

#define IMAGE_REQUIRE(condition, text) \
    if (!(condition)) __hipc_assert_fail(text, "hipc/include/texture/sampler.h", __LINE__, "a texture or surface access")

const __hipc_image& descriptor(unsigned long long object) { return *reinterpret_cast<const __hipc_image*>(object); }

char* row(const __hipc_image& image, int y, int z) { return image.texels + z * image.slice_pitch + y * image.row_pitch; }

int clamped(int index, int last) { return max(min(index, last), 0); }

template <class Signed, class Unsigned> unsigned narrow_integer(const __hipc_image& image, const char* address) {
    Unsigned bits = *reinterpret_cast<const Unsigned*>(address);
    bool is_signed = image.kind == cudaChannelFormatKindSigned;
    int value = is_signed ? int(Signed(bits)) : int(bits);
    if (!image.has_normalized_reads) return value;
    int largest = is_signed ? Unsigned(-1) / 2 : Unsigned(-1);
    return __float_as_uint(float(max(value, -largest)) / float(largest));
}

unsigned channel(const __hipc_image& image, const char* address) {
    if (image.channel_size == 4) return *reinterpret_cast<const unsigned*>(address);
    if (image.channel_size == 1) return narrow_integer<signed char, unsigned char>(image, address);
    if (image.kind != cudaChannelFormatKindFloat) return narrow_integer<short, unsigned short>(image, address);
    return __float_as_uint(__half2float(*reinterpret_cast<const __half*>(address)));
}

template <int channels> Words texel(const __hipc_image& image, int x, int y, int z) {
    const char* address = row(image, y, z) + size_t(x) * image.channels * image.channel_size;
    Words words = {};
    for (int i = 0; i < channels; ++i) words.at[i] = channel(image, address + i * image.channel_size);
    return words;
}

// The index that an address mode puts in place of another. That of the border is negative.
int addressed(int index, int size, cudaTextureAddressMode mode) {
    if (index >= 0 && index < size) return index;
    if (mode == cudaAddressModeClamp) return clamped(index, size - 1);
    if (mode == cudaAddressModeBorder) return -1;
    int period = mode == cudaAddressModeWrap ? size : 2 * size;
    int phase = (index + 4 * size) % period;  // `in_texels` keeps an index above -4 * size
    return phase < size ? phase : period - 1 - phase;
}

// A coordinate in texels, brought near enough to the image to fit an `int`. A NaN counts as 0.
float in_texels(const __hipc_image& image, int axis, float x) {
    float size = image.size[axis];
    cudaTextureAddressMode mode = image.address_modes[axis];
    if (mode == cudaAddressModeWrap || mode == cudaAddressModeMirror) x -= 2 * truncf(x / 2);
    if (image.has_normalized_coordinates) x = __fmul_rn(x, size);
    if ((__float_as_uint(x) & 0x7FFFFFFF) > 0x7F800000) return 0;
    return fminf(fmaxf(x, -2 * size), 2 * size);
}

template <int channels> void require_channels(const __hipc_image& image) {
    IMAGE_REQUIRE(channels <= image.channels, "the texture has as many channels as the type that is fetched");
}

template <int channels> Words fetch(unsigned long long object, int x) {
    const __hipc_image& image = descriptor(object);
    IMAGE_REQUIRE(image.is_linear_memory, "tex1Dfetch is given a texture of linear memory");
    require_channels<channels>(image);
    if (x < 0 || x >= image.size[0]) return {};
    return texel<channels>(image, x, 0, 0);
}

// Kernels often have dozens of fetches, and a copy of this for each makes AMD's code four times as large.
template <int dimensions, bool is_layered, int channels, bool is_float>
__noinline__ Words sample(unsigned long long object, Point<float> point, int layer) {
    const __hipc_image& image = descriptor(object);
    IMAGE_REQUIRE(!image.is_linear_memory, "a texture of linear memory is read only by tex1Dfetch");
    IMAGE_REQUIRE(bool(image.is_layered) == is_layered, "the texture and the fetch are both layered, or neither is");
    IMAGE_REQUIRE(is_float || !image.is_filtered, "a texture with linear filtering is fetched as floats");
    require_channels<channels>(image);
    bool is_filtered = is_float && image.is_filtered;

    // Along each axis, the first of two texels and the weight of the second, which has 8 fractional bits.
    int first[dimensions];
    float weights[dimensions];
    for (int axis = 0; axis < dimensions; ++axis) {
        float x = in_texels(image, axis, point.at[axis]);
        if (is_filtered) x -= 0.5f;
        first[axis] = int(floorf(x));
        weights[axis] = is_filtered ? floorf((x - floorf(x)) * 256 + 0.5f) / 256 : 0;
    }

    float sums[channels] = {};
#pragma unroll 1
    for (int corner = 0; corner < 1 << dimensions; ++corner) {
        int index[3] = {0, 0, is_layered ? int(min(unsigned(layer), unsigned(image.size[2] - 1))) : 0};
        float weight = 1;
        for (int axis = 0; axis < dimensions; ++axis) {
            int step = corner >> axis & 1;
            index[axis] = addressed(first[axis] + step, image.size[axis], image.address_modes[axis]);
            weight *= step ? weights[axis] : 1 - weights[axis];
        }
        if (weight == 0) continue;  // or an infinite neighbour would make a NaN of it
        Words words = {};
        if (index[0] < 0 || index[1] < 0 || index[2] < 0) {
            for (int i = 0; i < channels; ++i) words.at[i] = image.border[i];
        } else {
            words = texel<channels>(image, index[0], index[1], index[2]);
        }
        if (!is_filtered) return words;
        for (int i = 0; i < channels; ++i) sums[i] = fmaf(weight, __uint_as_float(words.at[i]), sums[i]);
    }
    Words words = {};
    for (int i = 0; i < channels; ++i) words.at[i] = __float_as_uint(sums[i]);
    return words;
}

// The axis of the largest coordinate chooses the face, and the other two the place on it.
template <int channels, bool is_float> Words sample_cubemap(unsigned long long object, Point<float> point, int layer) {
    const __hipc_image& image = descriptor(object);
    IMAGE_REQUIRE(image.is_cubemap, "a cubemap fetch is given a cubemap");
    float x = point.at[0], y = point.at[1], z = point.at[2], major, s, t;
    int axis;
    if (fabsf(x) > fabsf(y) && fabsf(x) > fabsf(z)) axis = 0, major = x, s = x < 0 ? z : -z, t = -y;
    else if (fabsf(y) > fabsf(z)) axis = 1, major = y, s = x, t = y < 0 ? -z : z;
    else axis = 2, major = z, s = z < 0 ? -x : x, t = -y;
    int face = major < 0 ? 2 * axis + 1 : 2 * axis, cube = min(unsigned(layer), unsigned(image.size[2] / 6 - 1));
    Point<float> on_face = {{(s / fabsf(major) + 1) / 2, (t / fabsf(major) + 1) / 2}};
    return sample<2, true, channels, is_float>(object, on_face, 6 * cube + face);
}

// Where a surface's element is, or null if the access is to be dropped. `x` counts bytes, and `z` may be a layer.
template <class T> T* element(unsigned long long object, int x, int y, int z, cudaSurfaceBoundaryMode mode) {
    const __hipc_image& image = descriptor(object);
    int elements = image.size[0] * image.channels * image.channel_size / int(sizeof(T));
    IMAGE_REQUIRE(x % int(sizeof(T)) == 0, "a surface's x, which counts bytes, is a multiple of the element's size");
    int column = x / int(sizeof(T));
    if (mode == cudaBoundaryModeClamp) {
        column = clamped(column, elements - 1);
        y = clamped(y, image.size[1] - 1);
        z = clamped(z, image.size[2] - 1);
    }
    if (column >= 0 && column < elements && y >= 0 && y < image.size[1] && z >= 0 && z < image.size[2])
        return reinterpret_cast<T*>(row(image, y, z)) + column;
    IMAGE_REQUIRE(mode != cudaBoundaryModeTrap, "the coordinates are within the surface");
    return nullptr;
}

}  // namespace software
}  // namespace __hipc::image
