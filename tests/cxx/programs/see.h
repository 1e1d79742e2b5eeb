// How a test program reports a value: it appends the line and the value to `out`.
#pragma once

#define SEE(...) (out[1] = (long long)(__VA_ARGS__), out[0] = __LINE__, out += 2)

// Every bit of a floating-point value.
#define SEE_REAL(...) SEE(__builtin_bit_cast(long long, (double)(__VA_ARGS__)))

// Whether an expression has the type named after it.
#define SEE_TYPE(expression, ...) SEE(__is_same(decltype(expression), __VA_ARGS__))
