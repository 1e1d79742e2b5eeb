"""Keeps subnormal halves under fast math, as nvcc does.

Told to flush subnormal floats, LLVM puts `.ftz` on the instructions for halves as well. That would lose every value
below 0.00006.
"""

import re

# Inline assembly is matched too, so that it is passed over.
_FLUSHING = re.compile(rb"(// begin inline asm.*?// end inline asm)|\.ftz(?=(?:\.\w+)*\.f16(?:x2)?\s)", re.DOTALL)


def keep(ptx: bytes) -> bytes:
    return _FLUSHING.sub(rb"\1", ptx)
