// The value and type of every kind of literal.
#include "see.h"

__device__ int length(const char *text) { int n = 0; while (text[n]) ++n; return n; }

__global__ void test(long long *out, int one) {
    SEE(0); SEE(0777); SEE(0xFFff); SEE(0b1011); SEE(1'000'000); SEE(0xe + 1); SEE(18446744073709551615ull);
    SEE_TYPE(2147483647, int); SEE_TYPE(2147483648, long); SEE_TYPE(0x80000000, unsigned); SEE_TYPE(0x100000000, long);
    SEE_TYPE(0x8000000000000000, unsigned long); SEE_TYPE(4294967296u, unsigned long); SEE_TYPE(1lu, unsigned long);
    SEE_TYPE(1ll, long long); SEE_TYPE(0xffffffffffffffffLL, unsigned long long); SEE_TYPE(020000000000, unsigned);
    SEE(-2147483648 < 0); SEE(-0x80000000 < 0);

    SEE_REAL(1.); SEE_REAL(.5); SEE_REAL(1e3); SEE_REAL(1.5E-3); SEE_REAL(0.1f); SEE_REAL(1.F); SEE_REAL(09.5);
    SEE_REAL(0x1.8p1); SEE_REAL(0x.1p-2f); SEE_REAL(1'0.2'5); SEE_REAL(4.9e-324); SEE_REAL(1e-45f);
    SEE_REAL(3.4028234663852886e38f); SEE_REAL(1.7976931348623157e308);
    SEE_REAL(1.00000005960464477539062500001f);  // rounding through double would give 1
    SEE_TYPE(1.0f, float); SEE_TYPE(1e0, double); SEE_TYPE(0x1p0f, float);

    SEE('a'); SEE('\n'); SEE('\0'); SEE('\\'); SEE('\''); SEE('"'); SEE('\x41'); SEE('\101'); SEE('\xff'); SEE('\377');
    SEE('\a' + '\b' + '\f' + '\r' + '\t' + '\v' + '\?'); SEE('ab'); SEE(u'\u00e9'); SEE(U'\U0001F600'); SEE(L'x');
    SEE_TYPE('a', char); SEE_TYPE('ab', int); SEE_TYPE(u'a', char16_t); SEE_TYPE(U'a', char32_t); SEE(sizeof(L'x'));
    SEE(true); SEE(false); SEE(sizeof(nullptr)); SEE(nullptr == (int *)0);

    SEE(sizeof "abc"); SEE(sizeof("ab" "cd")); SEE(sizeof("")); SEE("hello"[one]); SEE(one["hello"]); SEE(*"z");
    SEE(length("a\0b")); SEE(sizeof("a\0b")); SEE(sizeof("\x4" "1")); SEE("\1234"[1]); SEE(sizeof("é")); SEE("é"[one]);
    SEE(sizeof("\u20ac")); SEE(length(R"(a\n")")); SEE(length(R"x()")x")); SEE(length(u8"four")); SEE(length("/* */"));
    SEE_TYPE("ab", const char (&)[3]); SEE(length(__func__));
    SEE(not one); SEE(one and 2); SEE(6 bitand 3 xor compl one); SEE(one not_eq 1 or 0);
}
