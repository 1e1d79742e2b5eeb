// The instructions behind textures and surfaces on NVIDIA.
//
// Each statement has all the operands that any shape needs. Its text names only those of its own shape, and is put
// together from constants by the constraint "C".
#pragma once

namespace __hipc::image::nvidia {

#define IMAGE_WORDS(constraint) \
    constraint(words.at[0]), constraint(words.at[1]), constraint(words.at[2]), constraint(words.at[3])
#define IMAGE_GEOMETRY \
    "C"(is_layered ? (dimensions == 1 ? "a1d" : "a2d") : dimensions == 1 ? "1d" : dimensions == 2 ? "2d" : "3d")
// Operand 5 is the layer, and 6 to 8 are x, y and z. A list of three is padded to four.
#define IMAGE_COORDINATES                                                        \
    "C"(is_layered        ? (dimensions == 1 ? "{%5, %6}" : "{%5, %6, %7, %7}") \
        : dimensions == 1 ? "{%6}"                                               \
        : dimensions == 2 ? "{%6, %7}"                                           \
                          : "{%6, %7, %8, %8}")
#define IMAGE_RESULT(Channel) "C"(__is_same(Channel, float) ? "f32" : Channel(-1) < 0 ? "s32" : "u32")

template <class Channel> Words fetch(unsigned long long object, int x) {
    Words words;
    asm("tex.1d.v4.%6.s32 {%0, %1, %2, %3}, [%4, {%5}];" : IMAGE_WORDS("=r") : "l"(object), "r"(x), IMAGE_RESULT(Channel));
    return words;
}

template <int dimensions, bool is_layered, class Channel>
Words sample(unsigned long long object, Point<float> point, int layer) {
    Words words;
    asm("tex.%9.v4.%10.f32 {%0, %1, %2, %3}, [%4, %11];"
        : IMAGE_WORDS("=r")
        : "l"(object), "r"(layer), "f"(point.at[0]), "f"(point.at[1]), "f"(point.at[2]), IMAGE_GEOMETRY,
          IMAGE_RESULT(Channel), IMAGE_COORDINATES);
    return words;
}

template <bool is_layered, class Channel> Words sample_cubemap(unsigned long long object, Point<float> point, int layer) {
    Words words;
    asm("tex.%9.v4.%10.f32 {%0, %1, %2, %3}, [%4, %11];"
        : IMAGE_WORDS("=r")
        : "l"(object), "r"(layer), "f"(point.at[0]), "f"(point.at[1]), "f"(point.at[2]),
          "C"(is_layered ? "acube" : "cube"), IMAGE_RESULT(Channel),
          "C"(is_layered ? "{%5, %6, %7, %8}" : "{%6, %7, %8, %8}"));
    return words;
}

// A surface's instructions move bytes, so only the element's size matters.
#define SURFACE_OPERANDS(mode)                                                                          \
    "l"(object), "r"(layer), "r"(point.at[0]), "r"(point.at[1]), "r"(point.at[2]), IMAGE_GEOMETRY,      \
    "C"(size == 1 ? "b8" : size == 2 ? "b16" : size == 4 ? "b32" : size == 8 ? "v2.b32" : "v4.b32"),    \
    "C"(mode), "C"(size <= 4 ? "{%0}" : size == 8 ? "{%0, %1}" : "{%0, %1, %2, %3}"), IMAGE_COORDINATES
#define SURFACE_LOAD(mode) \
    asm volatile("suld.b.%9.%10.%11 %12, [%4, %13];" : IMAGE_WORDS("=r") : SURFACE_OPERANDS(mode) : "memory")
#define SURFACE_STORE(mode) \
    asm volatile("sust.b.%9.%10.%11 [%4, %13], %12;" : : IMAGE_WORDS("r"), SURFACE_OPERANDS(mode) : "memory")
#define SURFACE_FOR_MODE(statement)                                \
    if (mode == cudaBoundaryModeZero) statement("zero");           \
    else if (mode == cudaBoundaryModeClamp) statement("clamp");    \
    else statement("trap")

template <int dimensions, bool is_layered, int size>
Words load(unsigned long long object, Point<int> point, int layer, cudaSurfaceBoundaryMode mode) {
    Words words;
    SURFACE_FOR_MODE(SURFACE_LOAD);
    return words;
}

template <int dimensions, bool is_layered, int size>
void store(Words words, unsigned long long object, Point<int> point, int layer, cudaSurfaceBoundaryMode mode) {
    SURFACE_FOR_MODE(SURFACE_STORE);
}

}  // namespace __hipc::image::nvidia
