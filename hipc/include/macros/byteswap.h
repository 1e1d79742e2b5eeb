// The macros of <byteswap.h>.
#pragma once

#define bswap_16(bits) __builtin_bswap16(bits)
#define bswap_32(bits) __builtin_bswap32(bits)
#define bswap_64(bits) __builtin_bswap64(bits)
