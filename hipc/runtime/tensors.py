"""PyTorch's tensors, read through their own attributes. PyTorch is never imported: whoever has a tensor has done that.

Its exports would not do. They refuse a tensor that requires a gradient, and NumPy lacks several of its dtypes.
"""

from __future__ import annotations

import sys
from functools import cache
from typing import Any

import numpy as np

from hipc.runtime.device import Array
from hipc.runtime.device_arrays import CUDA, DLPACK_FORMATS, ROCM, DeviceArray, opaque_format
from hipc.runtime.errors import Mismatch

NUMPY_NAMES = frozenset(
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128".split()  # noqa: SIM905
)


class _HostMemory:
    """Lends a tensor's memory to NumPy, and keeps it alive."""

    def __init__(self, storage: object, address: int, size: int) -> None:
        self.storage = storage
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,), "data": (address, False)}


def is_tensor(value: object) -> bool:
    return _is_tensor_class(type(value))  # type: ignore[arg-type]


@cache
def _is_tensor_class(kind: type) -> bool:
    return issubclass(kind, getattr(sys.modules.get("torch"), "Tensor", ()))


def tensor_memory(tensor: Any) -> Array | DeviceArray:
    """Never a copy. A view that is not contiguous gives its extent: all from its first element to its last."""
    dtype = _dtype(tensor.dtype)
    if tensor.is_conj() or tensor.is_neg():
        raise Mismatch("was given a tensor whose conjugation or negation is pending; call resolve_conj or resolve_neg")
    try:
        address = tensor.data_ptr()
    except RuntimeError:
        raise Mismatch("needs a tensor with dense memory of its own, and not a sparse or a wrapped one") from None
    if tensor.is_nested:
        raise Mismatch("cannot take a nested tensor")
    if not address and tensor.numel():
        raise Mismatch("was given a tensor that has no memory")
    if tensor.is_cuda:
        return DeviceArray(address, dtype, True, True, _memory(tensor.get_device()), tensor)
    if not tensor.is_cpu:
        raise Mismatch(f"was given a tensor on the device '{tensor.device}', which hipc cannot use")
    if not tensor.numel():
        return np.empty(tensor.shape, dtype)
    storage, size = tensor.untyped_storage(), extent(tensor.shape, tensor.stride()) * dtype.itemsize
    if address + size > storage.data_ptr() + storage.nbytes():
        raise Mismatch("was given a tensor whose storage has been freed or shrunk")
    flat = np.asarray(_HostMemory(storage, address, size)).view(dtype)
    return flat.reshape(tensor.shape) if tensor.is_contiguous() else flat


def extent(shape: tuple[int, ...], strides: tuple[int, ...]) -> int:
    """How many elements lie from a view's first to its last. The strides count elements, and none is negative."""
    if 0 in shape:
        return 0
    return 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


@cache
def _memory(device: int) -> tuple[int, int]:
    """PyTorch's build for ROCm calls its GPUs "cuda" too."""
    return ROCM if sys.modules["torch"].version.hip else CUDA, device


@cache
def _dtype(theirs: Any) -> np.dtype[Any]:
    name = str(theirs).removeprefix("torch.")
    if name in NUMPY_NAMES:
        return np.dtype(name)
    if name in DLPACK_FORMATS.values():
        return opaque_format(name, theirs.itemsize)
    if name == "complex32":
        return np.dtype([("real", np.float16), ("imag", np.float16)])
    raise Mismatch(f"cannot take a tensor of {theirs}; pass a view of its bits as integers")
