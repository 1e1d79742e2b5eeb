"""Narrows the bounds of an access to the device heap to the block that `malloc` gave.

The heap is one variable, so the other checks see only its ends. The layout here is that of `include/core/heap.h`.
"""

from __future__ import annotations

from hipc import ir
from hipc.checks.builder import Builder, Operand, constant
from hipc.checks.objects import Bounds, Objects

_NAME = "__hipc_heap"
_GRANULE = 16
_GRANULES = 1 << 21
_BYTES = _GRANULE * _GRANULES
_SIZES = _BYTES  # the offsets of two tables, with a 32-bit entry for each granule
_BLOCKS = _SIZES + 4 * _GRANULES


def find(module: ir.Module) -> ir.Global | None:
    return next((each for each in module.globals if each.name == _NAME), None)


def narrow(
    code: Builder, heap: ir.Global, objects: Objects, address: ir.Value, bounds: Bounds, number: Operand
) -> tuple[Bounds, Operand]:
    """The bounds and number of the block at an address, or else those given. A freed block has no bytes."""
    offset = code.binary("sub", address, code.integer(heap))
    is_inside = code.compare("ult", offset, _BYTES)
    granule = code.select(is_inside, code.binary("udiv", offset, _GRANULE), 0)
    block = code.convert("zext", code.load("i32", code.offset(code.offset(heap, _BLOCKS), granule, 4)), "i64")
    entry = code.load("i32", code.offset(code.offset(heap, _SIZES), block, 4))
    is_freed = code.compare("slt", entry, 0)
    size = code.select(is_freed, constant("i64", 0), code.convert("zext", entry, "i64"))
    own = Bounds(code.offset(heap, block, _GRANULE), size, size)
    bounds = Bounds(*(code.select(is_inside, mine, other) for mine, other in zip(own, bounds, strict=True)))
    kind = code.select(is_freed, constant("i64", objects.unnamed("freed heap block")), objects.unnamed("heap block"))
    return bounds, code.select(is_inside, kind, number)
