"""Narrows the bounds of an access to the device heap to the block that `malloc` gave.

The heap is one variable, so the other checks see only its ends. The layout here is that of `include/core/heap.h`.

An index may be so large that it lands in another block, and a freed block may be given out again. To find those, the
heap has many tags, and `malloc` gives its pointer the one for its block's *colour*, which changes when it is reused.
"""

from __future__ import annotations

from hipc import ir
from hipc.abi.cpu import EXTENT_SIZE, FIRST_TAG, OTHER_HEAP_BLOCK
from hipc.checks.builder import Builder, Operand, constant
from hipc.checks.objects import Bounds, Objects
from hipc.irbuild.statics import HEAP
from hipc.simt.machine import WORKER

COLOURS = 251  # a prime, since blocks lie powers of two apart. Their tags are the first ones
_GRANULE = 16
_GRANULES = 1 << 21
_BYTES = _GRANULE * _GRANULES
_SIZES = _BYTES  # the offsets of three tables, with a 32-bit entry for each granule
_BLOCKS = _SIZES + 4 * _GRANULES
_SERIALS = _BLOCKS + 4 * _GRANULES


def find(module: ir.Module) -> ir.Global | None:
    return next((each for each in module.globals if each.name == HEAP), None)


def _entry(code: Builder, heap: ir.Global, table: int, index: ir.Value) -> ir.Value:
    return code.load("i32", code.offset(code.offset(heap, table), index, 4))


def _block_at(code: Builder, heap: ir.Global, address: ir.Value) -> tuple[ir.Value, ir.Value]:
    """Whether an address is among the heap's blocks, and the number of its own, or else 0."""
    offset = code.binary("sub", address, code.integer(heap))
    is_inside = code.compare("ult", offset, _BYTES)
    granule = code.select(is_inside, code.binary("udiv", offset, _GRANULE), 0)
    return is_inside, code.convert("zext", _entry(code, heap, _BLOCKS, granule), "i64")


def _colour(code: Builder, heap: ir.Global, block: ir.Value) -> ir.Value:
    return code.convert("zext", code.binary("urem", _entry(code, heap, _SERIALS, block), COLOURS), "i64")


def tag_of(code: Builder, heap: ir.Global, pointer: ir.Value, plain_tag: ir.Value) -> ir.Value:
    """The tag of a pointer that the allocator hands on."""
    _, block = _block_at(code, heap, code.integer(pointer))
    coloured = code.binary("add", _colour(code, heap, block), FIRST_TAG)
    return code.select(code.compare("eq", block, 0), plain_tag, coloured)


def narrow(
    code: Builder,
    heap: ir.Global,
    objects: Objects,
    address: ir.Value,
    extent: ir.Value | None,
    bounds: Bounds,
    number: Operand,
) -> tuple[Bounds, Operand]:
    """The bounds and number of the block at an address, or else those given.

    A block has no bytes if it is freed, or if the pointer's `extent` is that of another colour.
    """
    is_inside, block = _block_at(code, heap, address)
    entry = _entry(code, heap, _SIZES, block)
    is_freed = is_barred = code.compare("slt", entry, 0)
    kind = code.select(is_freed, constant("i64", objects.unnamed("freed heap block")), objects.unnamed("heap block"))
    if extent:
        first = code.call("ptr", "extent", WORKER, FIRST_TAG)
        colour = code.binary("udiv", code.binary("sub", code.integer(extent), code.integer(first)), EXTENT_SIZE)
        differs = code.compare("ne", colour, _colour(code, heap, block))
        is_foreign = code.binary("and", code.compare("ult", colour, COLOURS), differs)
        is_barred = code.binary("or", is_freed, is_foreign)
        kind = code.select(is_foreign, constant("i64", objects.unnamed(OTHER_HEAP_BLOCK)), kind)
    size = code.select(is_barred, constant("i64", 0), code.convert("zext", entry, "i64"))
    own = Bounds(code.offset(heap, block, _GRANULE), size, size)
    bounds = Bounds(*(code.select(is_inside, mine, other) for mine, other in zip(own, bounds, strict=True)))
    return bounds, code.select(is_inside, kind, number)
