"""C++ types beside NumPy's: the dtype of a layout, and whether an array's dtype can stand for one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from hipc.abi.signatures import Layout
from hipc.runtime.device_arrays import DLPACK_FORMATS

Dtype = np.dtype[Any]
Leaf = tuple[int, int, str]  # a scalar's offset and size, and what it can be exchanged for

LETTERS = {"bool": "b", "int": "i", "uint": "u", "float": "f", "pointer": "u"}
# The library's own floats, which hosts often hold as raw bits or in a dtype from another package.
SMALL_FLOATS = re.compile(r"__half|c10::(Half|BFloat16)|(__nv|__hip|hip)_(bfloat16|fp8)")


def dtype_of(layout: Layout) -> Dtype:
    if layout.kind == "array" and layout.element:
        element = layout
        shape = []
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
        formats = [dtype_of(f.layout) for f in layout.fields]
        offsets = [f.offset for f in layout.fields]
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": layout.size})
    letter = LETTERS[layout.kind] if layout.size <= 8 else "V"
    return np.dtype(f"{letter}{layout.size}")


def is_const(layout: Layout) -> bool:
    return layout.const or (layout.kind == "array" and layout.element is not None and is_const(layout.element))


def holds_pointer(layout: Layout) -> bool:
    parts = [layout.element] if layout.element else [field.layout for field in layout.fields]
    return layout.kind == "pointer" or any(map(holds_pointer, parts))


@cache
def pointer_offsets(layout: Layout) -> tuple[int, ...]:
    if not holds_pointer(layout):
        return ()
    return tuple(offset for _, offset, part in _layout_parts(layout, 0) if part.kind == "pointer")


@cache
def address_offsets(dtype: Dtype) -> tuple[int, ...]:
    """Where a dtype has a `uint64`, as `dtype_of` has for a pointer."""
    return tuple(offset for _, offset, part in _dtype_parts(dtype, 0) if part == np.uint64)


def is_small_float(layout: Layout) -> bool:
    return layout.kind == "record" and bool(SMALL_FLOATS.match(layout.spelling.removeprefix("const ")))


def is_accessor(layout: Layout) -> bool:
    """Whether it is PyTorch's `PackedTensorAccessor`, under any of its names."""
    members = [(field.name, field.layout.kind) for field in layout.fields]
    return members == [("data_", "pointer"), ("sizes_", "array"), ("strides_", "array")]


def is_number(layout: Layout) -> bool:
    """Whether it is one half or bfloat16, which Python gives and takes by its value."""
    return is_small_float(layout) and layout.size == 2 and "fp8" not in layout.spelling


def float_format(layout: Layout) -> str:
    """What DLPack and the packages that add dtypes to NumPy call a small float."""
    if found := re.search(r"fp8.*_(e\dm\d)(_fnuz)?", layout.spelling):
        suffix = "fnuz" if found[2] else {"e4m3": "fn", "e8m0": "fnu"}.get(found[1], "")
        return f"float8_{found[1]}{suffix}"
    return "bfloat16" if "bfloat16" in layout.spelling.lower() else "float16"


def describe(layout: Layout) -> str:
    """The dtype that a message asks for."""
    dtype = dtype_of(layout).base
    if is_small_float(layout):
        return f"{float_format(layout)}, or its bits as unsigned integers"
    return f"the dtype {dtype}" if dtype.names else str(dtype)


@cache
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
    return _bytes(wanted) == _bytes(wanted & given) and not misplaced_field(dtype, layout)


def misplaced_field(dtype: Dtype, layout: Layout) -> str | None:
    """A field that has the name of a member, but lies where no member of that name does."""
    if not dtype.names or not layout.size:
        return None
    members: dict[str, set[int]] = {}
    for name, offset, _ in _layout_parts(layout, 0):
        members.setdefault(name, set()).add(offset)
    for name, offset, _ in _dtype_parts(dtype, 0):
        if name and name in members and offset % layout.size not in members[name]:
            return name
    return None


@cache
def narrowed_integers(dtype: Dtype, layout: Layout) -> list[tuple[str, int, Dtype, Layout]]:
    """The integers of `layout` where a dtype that fits has another integer type, whose value may be out of range.

    Each comes as its name, its offset, the dtype's type and its own. Characters are left out: they often mean bytes.
    """
    parts = [each for start in range(0, layout.size, dtype.itemsize) for each in _dtype_parts(dtype, start)]
    given = {(offset, part.itemsize): part for _, offset, part in parts if part.kind in "iu"}
    integers = [each for each in _layout_parts(layout, 0) if each[2].kind in ("bool", "int", "uint")]
    exact = {(offset, dtype_of(part)) for _, offset, part in integers}  # a union may have both
    return [
        (name, offset, theirs, part)
        for name, offset, part in integers
        if (theirs := given.get((offset, part.size))) is not None
        and (offset, theirs) not in exact
        and part.spelling != "char"
    ]


def _bytes(leaves: set[Leaf]) -> set[int]:
    return {position for offset, size, _ in leaves for position in range(offset, offset + size)}


def _layout_parts(layout: Layout, offset: int, name: str = "") -> Iterator[tuple[str, int, Layout]]:
    """An object and all that it is made of, with the names of members. A small float is not taken apart."""
    yield name, offset, layout
    if layout.kind == "array" and layout.element:
        for start in range(offset, offset + layout.size, max(layout.element.size, 1)):
            yield from _layout_parts(layout.element, start)
    elif not is_small_float(layout) or len(layout.fields) > 1:
        for field in layout.fields:
            yield from _layout_parts(field.layout, offset + field.offset, field.name)


def _dtype_parts(dtype: Dtype, offset: int, name: str = "") -> Iterator[tuple[str, int, Dtype]]:
    yield name, offset, dtype
    if dtype.fields:
        for field, (member, start, *_) in dtype.fields.items():
            yield from _dtype_parts(member, offset + start, str(field))
    elif dtype.subdtype or dtype.kind in "cS":
        if dtype.subdtype:
            part = dtype.base
        elif dtype.kind == "c":  # a complex number is two floats
            part = np.empty(0, dtype).real.dtype
        else:  # a string is bytes
            part = np.dtype("u1")
        for start in range(offset, offset + dtype.itemsize, part.itemsize):
            yield from _dtype_parts(part, start)


def _layout_leaves(layout: Layout, start: int) -> Iterator[Leaf]:
    """The scalars of an object. One that several kinds of dtype can stand for comes once for each kind."""
    for _, offset, part in _layout_parts(layout, start):
        if is_small_float(part):
            name = float_format(part)
            width = 1 if name.startswith("float8") else 2
            kinds = ["unsigned", "float"] if name == "float16" else ["unsigned", "opaque", name]
            yield from ((at, width, kind) for at in range(offset, offset + part.size, width) for kind in kinds)
            if width == 1:
                yield offset, part.size, "unsigned"  # its one member holds all its values
        elif part.kind in ("array", "record"):
            continue
        elif part.size > 8:
            yield from ((offset, 16, "opaque"), (offset, 8, "integer"), (offset + 8, 8, "integer"))
        else:
            yield offset, part.size, "float" if part.kind == "float" else "integer"


def _dtype_leaves(dtype: Dtype, start: int) -> Iterator[Leaf]:
    for name, offset, part in _dtype_parts(dtype, start):
        if part.fields or part.subdtype or not part.isnative or part.kind not in "biufV":
            continue
        if part.kind in "biu":
            yield offset, part.itemsize, "integer"
        if part.kind == "u":
            yield offset, part.itemsize, "unsigned"
        elif issubclass(part.type, np.floating):
            yield offset, part.itemsize, "float"
        elif part.type is np.void:
            yield offset, part.itemsize, name if name in DLPACK_FORMATS.values() else "opaque"
        elif part.kind in "fV":  # from another package
            yield offset, part.itemsize, part.name
