// dim3 and the vector types for C, which cannot read the text that device code sees. They have CUDA's layouts.
#pragma once

#define HIPC_VECTOR(name, T, alignment, ...) \
    typedef struct __attribute__((aligned(alignment))) name { T __VA_ARGS__; } name;
#define HIPC_MAKER(name, parameters, ...)                  \
    static __inline__ name make_##name parameters {        \
        name vector = {__VA_ARGS__};                       \
        return vector;                                     \
    }
#define HIPC_VECTORS(name, T)                                               \
    HIPC_VECTOR(name##1, T, sizeof(T), x)                                   \
    HIPC_VECTOR(name##2, T, 2 * sizeof(T), x, y)                            \
    HIPC_VECTOR(name##3, T, sizeof(T), x, y, z)                             \
    HIPC_VECTOR(name##4, T, sizeof(T) < 8 ? 4 * sizeof(T) : 16, x, y, z, w) \
    HIPC_MAKER(name##1, (T x), x)                                           \
    HIPC_MAKER(name##2, (T x, T y), x, y)                                   \
    HIPC_MAKER(name##3, (T x, T y, T z), x, y, z)                           \
    HIPC_MAKER(name##4, (T x, T y, T z, T w), x, y, z, w)

HIPC_VECTORS(char, signed char)
HIPC_VECTORS(uchar, unsigned char)
HIPC_VECTORS(short, short)
HIPC_VECTORS(ushort, unsigned short)
HIPC_VECTORS(int, int)
HIPC_VECTORS(uint, unsigned)
HIPC_VECTORS(long, long)
HIPC_VECTORS(ulong, unsigned long)
HIPC_VECTORS(longlong, long long)
HIPC_VECTORS(ulonglong, unsigned long long)
HIPC_VECTORS(float, float)
HIPC_VECTORS(double, double)

HIPC_VECTOR(dim3, unsigned, sizeof(unsigned), x, y, z)
