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

from hipc.abi.signatures import Layout
from hipc.base.diagnostics import counted
from hipc.runtime.addresses import Known, Packed
from hipc.runtime.device import Argument, Array
from hipc.runtime.device_arrays import DLPACK_FORMATS, DeviceArray, device_array
from hipc.runtime.errors import Mismatch
from hipc.runtime.layouts import (
    Dtype,
    describe,
    dtype_of,
    fits,
    float_format,
    is_accessor,
    is_const,
    is_number,
    is_small_float,
    misplaced_field,
    narrowed_integers,
    pointer_offsets,
)
from hipc.runtime.tensors import extent, is_tensor, tensor_memory

FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
NULL = bytes(8)
VOID = Layout("void", "void", 0, 1)

Memory = tuple[int, int] | None  # the device's, as in `hipc.runtime.device`


def converter(layout: Layout, memory: Memory) -> Callable[[Any], Argument]:
    if layout.kind == "pointer":
        return _array_converter(layout, memory)
    if layout.kind in SCALARS:
        return partial(SCALARS[layout.kind], layout)
    return partial(pack, layout, memory=memory)


@cache
def _array_converter(layout: Layout, memory: Memory) -> Callable[[Any], Argument]:
    element = layout.element or VOID
    accepts = cache(partial(fits, layout=element))
    const = is_const(element)
    reads_bools = const and element.kind == "bool"  # an array that is only written may start with anything

    def convert(value: Any) -> Argument:
        if value is None:
            return NULL
        array = tensor_memory(value) if is_tensor(value) else _exported_memory(value)
        if array is None:
            raise Mismatch(f"needs an array or None, not {_kind(value)}")
        if isinstance(array, np.ndarray):
            contiguous = array.flags.c_contiguous
            writeable = array.flags.writeable
        elif memory and array.memory in (None, memory):
            contiguous = array.contiguous
            writeable = array.writeable
        else:
            raise Mismatch("was given an array that is on another device than the kernel")
        if not accepts(array.dtype):
            wanted = "numbers" if element.kind == "void" else describe(element)
            raise Mismatch(
                f"needs an array of {wanted}, not of {_dtype_name(array.dtype)}{_hint(array.dtype, element)}"
            )
        if not contiguous:
            raise Mismatch("needs a C-contiguous array; numpy.ascontiguousarray makes a copy that is")
        if not writeable and not const:
            raise Mismatch("is not a pointer to const, so it needs a writable array, not a read-only one")
        if (
            reads_bools
            and isinstance(array, np.ndarray)
            and array.dtype != bool
            and (np.frombuffer(array, np.uint8) > 1).any()
        ):
            raise Mismatch(f"needs an array of bool, and this one of {array.dtype} holds more than 0 and 1")
        return array

    return convert


def _exported_memory(value: Any) -> Array | DeviceArray | None:
    """A view of anything that exports memory. Never a copy: the kernel's results would be lost in one."""
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, np.generic):
        return None
    try:
        if on_device := device_array(value):
            return on_device
        if hasattr(value, "__dlpack__"):
            return np.from_dlpack(value)
    except (BufferError, RuntimeError) as error:
        raise Mismatch(f"was given an array that cannot be shared: {error}") from None
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        return None


def pack(layout: Layout, value: Any, memory: Memory) -> bytes:
    """The bytes of an object of that type, which are `Packed` if they hold the address of an array."""
    if layout.kind in SCALARS:
        return SCALARS[layout.kind](layout, value)
    if layout.kind == "pointer":
        return _pointer(layout, value, memory)
    if is_accessor(layout) and (is_tensor(value) or (isinstance(value, np.ndarray) and not value.dtype.names)):
        return _accessor(layout, value, memory)
    if is_tensor(value):
        value = _tensor_value(value)
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if is_number(layout) and isinstance(value, numbers.Real):
        return _bfloat16(value) if float_format(layout) == "bfloat16" else _float(layout, value)
    if isinstance(value, np.integer) and is_small_float(layout):
        raise Mismatch(f"needs a tuple, not the number {value}, which could be taken for its bits")
    if isinstance(value, np.ndarray | np.generic):
        return _numpy_value(layout, value)
    if isinstance(value, complex):
        value = (value.real, value.imag)
    return _members(layout, value, memory)


def _accessor(layout: Layout, value: Any, memory: Memory) -> bytes:
    """PyTorch's `PackedTensorAccessor`: a pointer, and then the sizes and strides in elements."""
    data, sizes, _ = (field.layout for field in layout.fields)
    _array_converter(data, memory)(value if is_tensor(value) else np.empty(0, value.dtype))
    (dimensions,) = dtype_of(sizes).shape
    if value.ndim != dimensions:
        raise Mismatch(f"needs {counted(dimensions, 'dimension')}, not {value.ndim}")
    assert data.element and sizes.element
    if value.itemsize != data.element.size:
        raise Mismatch(f"needs elements of {data.element.size} bytes, not of {value.itemsize}")
    shape = tuple(value.shape)
    if is_tensor(value):
        strides = value.stride()
    elif any(stride < 0 or stride % value.itemsize for stride in value.strides):
        raise Mismatch("needs an array whose strides are whole elements, and not negative")
    else:
        strides = tuple(stride // value.itemsize for stride in value.strides)
        value = np.lib.stride_tricks.as_strided(value, (extent(shape, strides),), (value.itemsize,))
    if extent(shape, strides) > np.iinfo(dtype_of(sizes.element)).max:
        raise Mismatch(f"cannot index {extent(shape, strides)} elements with {sizes.element.spelling}")
    return _members(layout, (value, shape, strides), memory)


def _tensor_value(tensor: Any) -> Any:
    """A copy of a tensor that is passed by value: a number, or a contiguous NumPy array."""
    tensor_memory(tensor)  # refuses one that has no plain values
    return tensor_memory(tensor.cpu().contiguous()) if tensor.ndim else tensor.item()


def _integer(layout: Layout, value: Any) -> bytes:
    try:
        number = value if type(value) is int else operator.index(bool(value) if isinstance(value, np.bool_) else value)
    except TypeError:
        raise Mismatch(f"needs an integer, not {_kind(value)}") from None
    try:
        if layout.kind != "bool" or number in (0, 1):
            return number.to_bytes(layout.size, "little", signed=layout.kind == "int")
    except OverflowError:
        pass
    raise Mismatch(f"cannot hold {number}")


def _pointer(layout: Layout, value: Any, memory: Memory) -> bytes:
    """A pointer inside a record or a variable may also be given as an address."""
    if isinstance(value, int | np.integer):
        return _integer(layout, value)
    array = _array_converter(layout, memory)(value)
    if isinstance(array, bytes):
        return array
    if isinstance(array, np.ndarray):
        return Packed(_integer(layout, array.ctypes.data), {"": Known.of(array, layout.element)}, [])
    return Packed(_integer(layout, array.address), {}, [array])


def _float(layout: Layout, value: Any) -> bytes:
    if not isinstance(value, float):
        if is_tensor(value) and not value.ndim:
            value = _tensor_value(value)
        if not isinstance(value, numbers.Real):
            raise Mismatch(f"needs a number, not {_kind(value)}")
    try:
        return struct.pack(FLOAT_FORMATS[layout.size], float(value))
    except OverflowError:
        raise Mismatch(f"cannot hold {value}") from None


def _bfloat16(number: numbers.Real) -> bytes:
    """Rounded once. Going through float32 would round twice."""
    (value,) = struct.unpack("<d", _float(Layout("double", "float", 8, 8), number))
    if math.isfinite(value):
        unit = math.ldexp(1, max(math.frexp(value)[1], -125) - 8)  # of the last of bfloat16's 8 significant bits
        value = math.copysign(round(value / unit) * unit, value)
    return _float(Layout("float", "float", 4, 4), value)[2:]


def _numpy_value(layout: Layout, value: Array | np.generic) -> bytes:
    if value.nbytes != layout.size or not fits(value.dtype, layout):
        wanted = f"{layout.size} bytes of {describe(layout)}"
        raise Mismatch(f"needs {wanted}, not {value.nbytes} of {value.dtype}{_hint(value.dtype, layout)}")
    if layout.kind == "array" and value.ndim > 1:
        shape = dtype_of(layout).shape
        if value.ndim == len(shape) and value.shape != shape:
            raise Mismatch(f"needs an array of the shape {shape}, not {value.shape}")
    if layout.kind == "record" and not value.dtype.names and pointer_offsets(layout):
        raise Mismatch("holds a pointer, so it needs a tuple or a NumPy record")
    data = value.tobytes()
    for name, offset, dtype, member in narrowed_integers(value.dtype, layout):
        try:
            _integer(member, np.frombuffer(data, dtype, 1, offset)[0])
        except Mismatch as mismatch:
            place = f".{name}" if name else f"byte {offset}"
            raise Mismatch(f"at {place} {mismatch}") from None
    return data


def _members(layout: Layout, value: Any, memory: Memory) -> bytes:
    if not isinstance(value, tuple | list):
        raise Mismatch(f"needs a tuple, or a NumPy value of {describe(layout)}, not {_kind(value)}")
    if layout.element:
        members = [(f"[{i}]", i * layout.element.size, layout.element) for i in range(dtype_of(layout).shape[0])]
    else:
        members = [(f".{name}", offset, member) for name, offset, member in layout.fields]
    if len(members) == 1 and len(value) > 1 and members[0][2].kind in ("array", "record"):
        value = (value,)  # a wrapper, such as `std::array` or `std::span`, takes the values of what it wraps
    names = [name for name, _, _ in members]
    for index, field in enumerate(getattr(value, "_fields", ())):  # a named tuple's
        if f".{field}" in names and names.index(f".{field}") != index:
            raise Mismatch(f"needs its members in order, and the field '{field}' is out of place")
    if len(value) != len(members):
        raise Mismatch(f"needs {counted(len(members), 'value')}, not {len(value)}")
    data = bytearray(layout.size)
    end = 0
    arrays: dict[str, Known] = {}
    owners = []
    for (name, offset, member), item in zip(members, value, strict=True):
        if offset < end:
            raise Mismatch("holds a union, so it needs a NumPy value")
        end = offset + member.size
        try:
            data[offset:end] = packed = pack(member, item, memory)
        except Mismatch as mismatch:
            raise Mismatch(f"at {name} {mismatch}") from None
        if isinstance(packed, Packed):
            arrays |= {name + path: array for path, array in packed.arrays.items()}
            owners += packed.owners
    return Packed(data, arrays, owners) if arrays or owners else bytes(data)


def _hint(dtype: Dtype, layout: Layout) -> str:
    name = misplaced_field(dtype, layout)
    return f": its field '{name}' is not where the member of that name is" if name else ""


def _dtype_name(dtype: Dtype) -> str:
    is_format = dtype.names and len(dtype.names) == 1 and dtype.names[0] in DLPACK_FORMATS.values()
    return dtype.names[0] if dtype.names and is_format else str(dtype)


def _kind(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return "an array"
    return "None" if value is None else type(value).__name__


SCALARS: dict[str, Callable[[Layout, Any], bytes]] = {
    "bool": _integer, "int": _integer, "uint": _integer, "float": _float,
}  # fmt: skip
