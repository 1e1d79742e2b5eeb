"""The faults of LLVM 22.1.0 that hipc steers round, one row each. `hipc.isel.amdgpu.workarounds` has AMD's own.

tests/isel/test_llvm_faults.py has a kernel for each row, and checks that it goes wrong once the row is taken out.
"""

from __future__ import annotations

from typing import NamedTuple

from hipc.targets import Family


class Workaround(NamedTuple):
    families: tuple[Family, ...]
    # Instructions that copy `{half}` to `{copy}`. The emitter writes them after each conversion to half.
    half_copy: tuple[str, ...] = ()
    # Whether LLVM starts again without making vectors, if it has made one for `uitofp`.
    scalar_uitofp: bool = False


WORKAROUNDS = {
    # In gathering like operations into vectors, the operand of `uitofp` is narrowed as if it were signed.
    "packed_unsigned_conversion": Workaround(("amdgpu", "cpu"), scalar_uitofp=True),
    # An integer with few significant bits is taken to fit in a half, however large it is. This copy still lets
    # constants fold and loops be vectorised.
    "overflowing_half": Workaround(
        ("amdgpu", "cpu"), half_copy=("{copy} = call half @llvm.canonicalize(half {half})",)
    ),
    # The same fault. In PTX, `llvm.canonicalize` would be a product.
    "overflowing_half_in_ptx": Workaround(
        ("nvptx",), half_copy=("{copy} = call half @llvm.arithmetic.fence(half {half})",)
    ),
    # Intel's driver has the fault too. It does not know that the high bits of `%x`, the block's width, are zero.
    "overflowing_half_in_spirv": Workaround(
        ("spirv",),
        half_copy=(
            "{copy}.high = lshr i32 %x, 16",
            "{copy}.zero = trunc i32 {copy}.high to i16",
            "{copy}.bits = bitcast half {half} to i16",
            "{copy}.same = xor i16 {copy}.bits, {copy}.zero",
            "{copy} = bitcast i16 {copy}.same to half",
        ),
    ),
}


def needed_for(family: Family) -> list[Workaround]:
    return [workaround for workaround in WORKAROUNDS.values() if family in workaround.families]
