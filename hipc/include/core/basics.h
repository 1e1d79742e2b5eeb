// The types of <stddef.h>, <stdint.h> and <sys/types.h>. They are those of 64-bit Linux on every target, because a
// kernel's mangled name spells them out.
#pragma once

#define STANDARD_TYPE(name, type) \
    typedef type name;            \
    namespace std {               \
    using ::name;                 \
    }

#define SIGNED_AND_UNSIGNED(name, type) STANDARD_TYPE(name, signed type) STANDARD_TYPE(u##name, unsigned type)

#define INTEGERS_OF_WIDTH(bits, exact, fast)        \
    SIGNED_AND_UNSIGNED(int##bits##_t, exact)       \
    SIGNED_AND_UNSIGNED(int_least##bits##_t, exact) \
    SIGNED_AND_UNSIGNED(int_fast##bits##_t, fast)

INTEGERS_OF_WIDTH(8, char, char)
INTEGERS_OF_WIDTH(16, short, long)
INTEGERS_OF_WIDTH(32, int, long)
INTEGERS_OF_WIDTH(64, long, long)
SIGNED_AND_UNSIGNED(intptr_t, long)
SIGNED_AND_UNSIGNED(intmax_t, long)
STANDARD_TYPE(size_t, unsigned long)
STANDARD_TYPE(ptrdiff_t, long)
STANDARD_TYPE(clock_t, long)
STANDARD_TYPE(time_t, long)
STANDARD_TYPE(nullptr_t, decltype(nullptr))

typedef long ssize_t;
typedef long off_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned char u_char;
typedef unsigned short u_short;
typedef unsigned int u_int;
typedef unsigned long u_long;
typedef unsigned char u_int8_t;
typedef unsigned short u_int16_t;
typedef unsigned int u_int32_t;
typedef unsigned long u_int64_t;
typedef __int128 __int128_t;
typedef unsigned __int128 __uint128_t;
#ifdef __HIP__
typedef unsigned char uchar;
typedef unsigned long long ullong;
#endif

namespace std {
enum class byte : unsigned char {};
}

// libcu++ spells the standard library this way.
namespace cuda {
namespace std {
using namespace ::std;
}
}  // namespace cuda
