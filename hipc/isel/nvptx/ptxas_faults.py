"""Steers round a fault of NVIDIA's assembler in CUDA 13.0, which nvcc's own output meets too.

It moves a sign extension from the result of `neg.s16` or `abs.s16` to the operand, so that -32768 gives +32768. It
leaves a product with -1 alone.
"""

import re

_NEGATION = re.compile(rb"\bneg\.s16\s+(%\w+), (%\w+);")
_MAGNITUDE = re.compile(rb"\babs\.s16\s+(%\w+), (%\w+);")


def avoid(ptx: bytes) -> bytes:
    ptx = _NEGATION.sub(rb"mul.lo.s16 \1, \2, -1;", ptx)
    return _MAGNITUDE.sub(rb"{ .reg .b16 %negated; mul.lo.s16 %negated, \2, -1; max.s16 \1, \2, %negated; }", ptx)
