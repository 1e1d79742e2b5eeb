"""Python values as a kernel's arguments. A converter is made once for a type, and raises `Mismatch` at a bad value."""

from __future__ import annotations

import math
import numbers
import operator
import struct
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from hipc.runtime.device import Argument, Array
from hipc.runtime.device_arrays import device_array
from hipc.runtime.layouts import describe, dtype_of, fits, is_const, is_small_float
from hipc.signatures import Layout

FLOAT_FORMATS = {2: "e", 4: "f", 8: "d"}
NULL = bytes(8)
VOID = Layout("void", "void", 0, 1)


class Mismatch(Exception):
    """Its text completes a sentence that begins with the parameter's name."""


def converter(layout: Layout, memory: tuple[int, int] | None) -> Callable[[Any], Argument]:
    """`memory` is the device's, as in `hipc.runtime.device`."""
    if layout.kind != "pointer":
        return partial(PACKERS[layout.kind], layout)
    element = layout.element or VOID
    accepts = cache(partial(fits, layout=element))
    const = is_const(element)

    def convert(value: Any) -> Argument:
        if value is None:
            return NULL
        array = value if isinstance(value, np.ndarray) else device_array(value) or host_array(value)
        if array is None:
            raise Mismatch(f"needs an array or None, not {_kind(value)}")
        if isinstance(array, np.ndarray):
            contiguous, writeable = array.flags.c_contiguous, array.flags.writeable
        elif memory and array.memory in (None, memory):
            contiguous, writeable = array.contiguous, array.writeable
        else:
            raise Mismatch("was given an array that is on another device than the kernel")
        if not accepts(array.dtype):
            wanted = "numbers" if element.kind == "void" else describe(element)
            raise Mismatch(f"needs an array of {wanted}, not of {array.dtype}")
        if not contiguous:
            raise Mismatch("needs a C-contiguous array; numpy.ascontiguousarray makes a copy that is")
        if not writeable and not const:
            raise Mismatch("is not a pointer to const, so it needs a writable array, not a read-only one")
        return array

    return convert


def host_array(value: Any) -> Array | None:
    """A view of anything that exports memory. Never a copy: the kernel's results would be lost in one."""
    if isinstance(value, np.ndarray | np.generic):
        return value if isinstance(value, np.ndarray) else None
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        return None


def pack(layout: Layout, value: Any) -> bytes:
    """The bytes of an object of that type."""
    return PACKERS[layout.kind](layout, value)


def _integer(layout: Layout, value: Any) -> bytes:
    try:
        number = operator.index(bool(value) if isinstance(value, np.bool_) else value)
    except TypeError:
        raise Mismatch(f"needs an integer, not {_kind(value)}") from None
    try:
        if layout.kind != "bool" or number in (0, 1):
            return number.to_bytes(layout.size, "little", signed=layout.kind == "int")
    except OverflowError:
        pass
    raise Mismatch(f"cannot hold {number}")


def _pointer(layout: Layout, value: Any) -> bytes:
    """A pointer inside a record or a variable is a plain address."""
    if isinstance(value, np.ndarray):
        raise Mismatch("needs an address, not an array: only a pointer parameter can take one")
    return NULL if value is None else _integer(layout, value)


def _float(layout: Layout, value: Any) -> bytes:
    if not isinstance(value, float | numbers.Real):
        raise Mismatch(f"needs a number, not {_kind(value)}")
    try:
        return struct.pack("<" + FLOAT_FORMATS[layout.size], float(value))
    except OverflowError:
        raise Mismatch(f"cannot hold {value}") from None


def _bfloat16(value: float) -> bytes:
    """Rounded once. Going through float32 would round twice."""
    if math.isfinite(value):
        unit = math.ldexp(1, max(math.frexp(value)[1], -125) - 8)
        value = math.copysign(round(value / unit) * unit, value)
    return _float(Layout("float", "float", 4, 4), value)[2:]


def _aggregate(layout: Layout, value: Any) -> bytes:
    if isinstance(value, np.ndarray | np.generic) and value.nbytes == layout.size and fits(value.dtype, layout):
        return value.tobytes()
    if is_small_float(layout) and layout.size == 2 and "fp8" not in layout.spelling and isinstance(value, numbers.Real):
        return _bfloat16(float(value)) if "bfloat16" in layout.spelling.lower() else _float(layout, value)
    if isinstance(value, np.ndarray | np.void):
        raise Mismatch(f"needs {layout.size} bytes of {describe(layout)}, not {value.nbytes} of {value.dtype}")
    if isinstance(value, complex):
        value = (value.real, value.imag)
    if not isinstance(value, tuple | list):
        raise Mismatch(f"needs a tuple, or a NumPy value of {describe(layout)}, not {_kind(value)}")
    if layout.element:
        members = [(f"[{i}]", i * layout.element.size, layout.element) for i in range(dtype_of(layout).shape[0])]
    else:
        members = [(f".{name}", offset, member) for name, offset, member in layout.fields]
    if len(value) != len(members):
        raise Mismatch(f"needs {len(members)} values, not {len(value)}")
    data, end = bytearray(layout.size), 0
    for (name, offset, member), item in zip(members, value, strict=True):
        if offset < end:
            raise Mismatch("holds a union, so it needs a NumPy value")
        end = offset + member.size
        try:
            data[offset:end] = pack(member, item)
        except Mismatch as mismatch:
            raise Mismatch(f"at {name} {mismatch}") from None
    return bytes(data)


def _kind(value: Any) -> str:
    return "an array" if isinstance(value, np.ndarray) else "None" if value is None else type(value).__name__


PACKERS: dict[str, Callable[[Layout, Any], bytes]] = {
    "bool": _integer, "int": _integer, "uint": _integer, "pointer": _pointer, "float": _float,
    "array": _aggregate, "record": _aggregate,
}  # fmt: skip
