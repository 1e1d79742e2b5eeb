"""C++ types beside NumPy's: the dtype of a layout, and whether an array's dtype can stand for one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from hipc.signatures import Layout

Dtype = np.dtype[Any]
Leaf = tuple[int, int, str]  # a scalar's offset and size, and what it can be exchanged for

LETTERS = {"bool": "b", "int": "i", "uint": "u", "float": "f", "pointer": "u"}
# The library's own floats, which hosts often hold as raw bits or in a dtype from another package.
SMALL_FLOATS = re.compile(r"__half|c10::(Half|BFloat16)|(__nv|__hip|hip)_(bfloat16|fp8)")


def dtype_of(layout: Layout) -> Dtype:
    if layout.kind == "array" and layout.element:
        element, shape = layout, []
        while element.kind == "array" and element.element:
            shape.append(element.size // max(element.element.size, 1))
            element = element.element
        return np.dtype((dtype_of(element), tuple(shape)))
    if is_small_float(layout) and len(layout.fields) == 1:
        return dtype_of(layout.fields[0].layout)
    if layout.kind == "record":
        names: list[str] = []
        for field in layout.fields:  # a member may be anonymous, or hide one of a base
            names.append(field.name if field.name and field.name not in names else f"{field.name}_{len(names)}")
        formats, offsets = [dtype_of(f.layout) for f in layout.fields], [f.offset for f in layout.fields]
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": layout.size})
    return np.dtype(f"{LETTERS[layout.kind] if layout.size <= 8 else 'V'}{layout.size}")


def is_const(layout: Layout) -> bool:
    return layout.const or (layout.kind == "array" and layout.element is not None and is_const(layout.element))


def holds_pointer(layout: Layout) -> bool:
    parts = [layout.element] if layout.element else [field.layout for field in layout.fields]
    return layout.kind == "pointer" or any(map(holds_pointer, parts))


def is_small_float(layout: Layout) -> bool:
    return layout.kind == "record" and bool(SMALL_FLOATS.match(layout.spelling.removeprefix("const ")))


def describe(layout: Layout) -> str:
    """The dtype that a message asks for."""
    dtype = dtype_of(layout).base
    return f"the dtype {dtype}" if dtype.names else str(dtype)


def fits(dtype: Dtype, layout: Layout) -> bool:
    """Whether memory that holds this dtype can be read as objects of that type.

    Both are flattened to scalars, and the dtype is repeated to fill the object: float32 fits `float4`, and complex64
    fits `float2`. A record that is several objects long fits too.
    """
    if dtype.hasobject or not dtype.itemsize:
        return False
    if layout.kind == "void":
        return True
    size = max(layout.size, dtype.itemsize)
    if not layout.size or size % layout.size or size % dtype.itemsize:
        return False
    given = {leaf for start in range(0, size, dtype.itemsize) for leaf in _dtype_leaves(dtype, start)}
    wanted = {leaf for start in range(0, size, layout.size) for leaf in _layout_leaves(layout, start)}
    # Of a union's members one is enough. Padding and bit-fields have no leaves, so anything may lie there.
    return _bytes(wanted) == _bytes(wanted & given)


def _bytes(leaves: set[Leaf]) -> set[int]:
    return {position for offset, size, _ in leaves for position in range(offset, offset + size)}


def _layout_leaves(layout: Layout, offset: int) -> Iterator[Leaf]:
    if layout.kind == "array" and layout.element:
        for start in range(offset, offset + layout.size, max(layout.element.size, 1)):
            yield from _layout_leaves(layout.element, start)
    elif layout.kind == "record":
        if is_small_float(layout):
            width = 1 if "fp8" in layout.spelling else 2
            for start in range(offset, offset + layout.size, width):
                yield from ((start, width, "integer"), (start, width, "opaque"))
            yield from [(offset, 2, "float")] * layout.spelling.endswith("c10::Half")  # whose one member is its bits
        for field in layout.fields:
            yield from _layout_leaves(field.layout, offset + field.offset)
    elif layout.size > 8:
        yield from ((offset, 16, "opaque"), (offset, 8, "integer"), (offset + 8, 8, "integer"))
    else:
        yield offset, layout.size, "float" if layout.kind == "float" else "integer"


def _dtype_leaves(dtype: Dtype, offset: int) -> Iterator[Leaf]:
    if dtype.fields:
        for member, start, *_ in dtype.fields.values():
            yield from _dtype_leaves(member, offset + start)
    elif dtype.subdtype or dtype.kind in "cS":
        part = dtype.base if dtype.subdtype else np.empty(0, dtype).real.dtype if dtype.kind == "c" else np.dtype("u1")
        for start in range(offset, offset + dtype.itemsize, part.itemsize):
            yield from _dtype_leaves(part, start)
    elif dtype.isnative and dtype.kind in "biufV":
        standard = issubclass(dtype.type, np.floating)
        yield offset, dtype.itemsize, "integer" if dtype.kind in "biu" else "float" if standard else "opaque"
