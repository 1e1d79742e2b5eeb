// clang's `__fp16` and `__bf16`, whose vectors AMD's built-ins take. Both only store: they compute as floats.
#pragma once

#define STORED_FLOAT_UPDATE(Name, op) \
    template <class T> Name& operator op##=(T other) { return *this = float(*this) op other; }
#define STORED_FLOAT(Name, Native)                                                       \
    struct Name {                                                                        \
        unsigned short bits;                                                             \
                                                                                         \
        Name() = default;                                                                \
        template <class T, class = std::enable_if_t<std::is_convertible_v<T, float>>>    \
        Name(T value) : bits(__builtin_bit_cast(unsigned short, Native(value))) {}       \
        operator float() const { return float(__builtin_bit_cast(Native, bits)); }       \
        STORED_FLOAT_UPDATE(Name, +)                                                     \
        STORED_FLOAT_UPDATE(Name, -)                                                     \
        STORED_FLOAT_UPDATE(Name, *)                                                     \
        STORED_FLOAT_UPDATE(Name, /)                                                     \
    };

STORED_FLOAT(__fp16, _Float16)
STORED_FLOAT(__bf16, __nv_bfloat16)
