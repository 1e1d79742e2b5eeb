// The types of <cstddef>, <cstdint> and <sys/types.h>. Which built-in type each is decides a kernel's symbol.
#include "see.h"

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <sys/types.h>

template <class T, class... Choices> __device__ int position() {
    int index = 0, found = 0;
    ((found += ++index * __is_same(T, Choices)), ...);
    return found;
}
#define GLOBAL(T)                                                                                                    \
    SEE(position<T, signed char, unsigned char, short, unsigned short, int, unsigned, long, unsigned long, __int128, \
                 unsigned __int128, decltype(nullptr)>())
#define BOTH(T) GLOBAL(T), GLOBAL(std::T)

__global__ void test(long long *out, int one) {
    BOTH(int8_t); BOTH(int16_t); BOTH(int32_t); BOTH(int64_t);
    BOTH(uint8_t); BOTH(uint16_t); BOTH(uint32_t); BOTH(uint64_t);
    BOTH(int_least8_t); BOTH(int_least16_t); BOTH(int_least32_t); BOTH(int_least64_t);
    BOTH(uint_least8_t); BOTH(uint_least16_t); BOTH(uint_least32_t); BOTH(uint_least64_t);
    BOTH(int_fast8_t); BOTH(int_fast16_t); BOTH(int_fast32_t); BOTH(int_fast64_t);
    BOTH(uint_fast8_t); BOTH(uint_fast16_t); BOTH(uint_fast32_t); BOTH(uint_fast64_t);
    BOTH(intptr_t); BOTH(uintptr_t); BOTH(intmax_t); BOTH(uintmax_t); BOTH(size_t); BOTH(ptrdiff_t); BOTH(clock_t);
    GLOBAL(std::nullptr_t); GLOBAL(ssize_t); GLOBAL(ushort); GLOBAL(uint); GLOBAL(ulong);
    GLOBAL(u_char); GLOBAL(u_short); GLOBAL(u_int); GLOBAL(u_long);
    GLOBAL(u_int8_t); GLOBAL(u_int16_t); GLOBAL(u_int32_t); GLOBAL(u_int64_t); GLOBAL(__int128_t); GLOBAL(__uint128_t);
    BOTH(time_t); GLOBAL(off_t); SEE(std::byte{200}); SEE(sizeof(std::byte));
    using namespace std;
    GLOBAL(size_t);
}
