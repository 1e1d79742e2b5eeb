"""Arrays that are already on a GPU, found through `__cuda_array_interface__` or DLPack."""

from __future__ import annotations

import ctypes
import math
import sys
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p, py_object
from typing import Any, NamedTuple

import numpy as np

# DLPack's numbers for kinds of memory.
CUDA = 2
ROCM = 10
CUDA_MANAGED = 13
# NumPy's letter for each of DLPack's kinds of number. The rest, such as bfloat16, are opaque to NumPy,
# and become a record whose one field has the name of the format.
DLPACK_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
DLPACK_FORMATS = {
    4: "bfloat16", 7: "float8_e3m4", 8: "float8_e4m3", 9: "float8_e4m3b11fnuz", 10: "float8_e4m3fn",
    11: "float8_e4m3fnuz", 12: "float8_e5m2", 13: "float8_e5m2fnuz", 14: "float8_e8m0fnu",
}  # fmt: skip


class DeviceArray(NamedTuple):
    address: int
    dtype: np.dtype[Any]
    contiguous: bool
    writeable: bool
    memory: tuple[int, int] | None  # DLPack's type and number for the device, where known
    owner: object  # keeps the memory alive


class _Tensor(ctypes.Structure):
    """DLPack's `DLTensor`, with which its `DLManagedTensor` begins."""

    _fields_ = (
        ("data", c_void_p), ("device_type", c_int32), ("device_id", c_int32), ("ndim", c_int32),
        ("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16),
        ("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)), ("byte_offset", c_uint64),
    )  # fmt: skip


_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def device_array(value: Any) -> DeviceArray | None:
    """None if the value is no array on a GPU."""
    if type(value) is getattr(sys.modules.get("cupy"), "ndarray", None) and value.size:
        return _cupy_array(value)
    place = None
    if hasattr(value, "__dlpack_device__"):
        kind, number = map(int, value.__dlpack_device__())
        if kind not in (CUDA, ROCM, CUDA_MANAGED):
            return None
        place = (ROCM if kind == ROCM else CUDA, number)
    if interface := getattr(value, "__cuda_array_interface__", None):
        dtype = np.dtype(interface["typestr"])
        if dtype.kind == "V" and any(name for name, *_ in interface.get("descr", ())):
            dtype = np.lib.format.descr_to_dtype(interface["descr"])
        address, read_only = interface["data"]
        dense = _is_dense(interface["shape"], interface.get("strides"), dtype.itemsize) and not interface.get("mask")
        return DeviceArray(address, dtype, dense, not read_only, place, value)
    if not place:
        return None
    capsule = value.__dlpack__()  # left unconsumed, so that dropping it releases the tensor
    tensor = _Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))
    dtype = np.dtype(f"{DLPACK_KINDS.get(tensor.code, 'V')}{tensor.bits // 8}")
    if tensor.code in DLPACK_FORMATS:
        dtype = opaque_format(DLPACK_FORMATS[tensor.code], dtype.itemsize)
    strides = tensor.strides[: tensor.ndim] if tensor.strides else None
    dense = _is_dense(tensor.shape[: tensor.ndim], strides, 1)
    return DeviceArray((tensor.data or 0) + tensor.byte_offset, dtype, dense, True, place, capsule)


def opaque_format(name: str, size: int) -> np.dtype[Any]:
    return np.dtype([(name, f"V{size}")])


def _cupy_array(array: Any) -> DeviceArray:
    """Its exports would cost more than the rest of a launch."""
    pointer = array.data
    kind = ROCM if sys.modules["cupy"].cuda.runtime.is_hip else CUDA
    return DeviceArray(pointer.ptr, array.dtype, array.flags.c_contiguous, True, (kind, pointer.device_id), array)


def _is_dense(shape: Sequence[int], strides: Sequence[int] | None, unit: int) -> bool:
    if strides is None or 0 in shape:
        return True
    return all(size == 1 or strides[axis] == unit * math.prod(shape[axis + 1 :]) for axis, size in enumerate(shape))
