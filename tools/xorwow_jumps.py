"""Writes hipc/include/random/xorwow_jumps.h: python tools/xorwow_jumps.py

XORWOW's five words change by a linear map over GF(2). If P is the map's characteristic polynomial, then taking n steps
is applying x^n mod P to the map. A polynomial is an integer here, with the coefficient of x^k in bit k.
"""

from pathlib import Path

DEGREE = 160
WORD = 2**32 - 1
POWERS = 67 + 64  # a subsequence is 2^67 steps long, and its number has 64 bits
HEADER = Path(__file__).parents[1] / "hipc/include/random/xorwow_jumps.h"


def low_bits(count: int) -> list[int]:
    words, bits = [1, 2, 3, 4, 5], []
    for _ in range(count):
        t = words[0] ^ words[0] >> 2
        words = [*words[1:], (words[4] ^ words[4] << 4 ^ t ^ t << 1) & WORD]
        bits.append(words[4] & 1)
    return bits


def characteristic_polynomial() -> int:
    """By the Berlekamp-Massey algorithm, which finds it with its coefficients reversed."""
    current, previous, length, gap, history = 1, 1, 0, 1, 0
    for index, bit in enumerate(low_bits(2 * DEGREE)):
        history = history << 1 | bit
        if (history & current).bit_count() % 2:
            corrected = current ^ previous << gap
            if 2 * length <= index:
                previous, length, gap = current, index + 1 - length, 0
            current = corrected
        gap += 1
    assert length == DEGREE
    return int(f"{current:0{DEGREE + 1}b}"[::-1], 2)


def square(polynomial: int, modulus: int) -> int:
    result = int("0".join(f"{polynomial:b}"), 2)
    while result.bit_length() > DEGREE:
        result ^= modulus << (result.bit_length() - 1 - DEGREE)
    return result


def text() -> str:
    modulus, power, rows = characteristic_polynomial(), 0b10, []
    for _ in range(POWERS):
        rows.append("{" + ", ".join(f"{power >> shift & WORD:#010x}" for shift in range(0, DEGREE, 32)) + "},")
        power = square(power, modulus)
    table = "\n    ".join(rows)
    return f"""\
// Row k is the polynomial that takes XORWOW 2^k steps on. Written by tools/xorwow_jumps.py: do not edit.
#pragma once

namespace __hipc::random {{

constexpr unsigned xorwow_jumps[{POWERS}][5] = {{
    {table}
}};

}}  // namespace __hipc::random
"""


if __name__ == "__main__":
    HEADER.write_text(text())
