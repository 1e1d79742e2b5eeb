"""NumPy arrays as texture and surface objects. An object lasts for one launch, as an array's copy on a GPU does."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from hipc.abi.signatures import Layout

# Each is in the order of CUDA's enum.
ADDRESS_MODES = ("wrap", "clamp", "mirror", "border")
FILTERS = ("point", "linear")
CHANNEL_KINDS = "iuf"

# NVIDIA's limits on the width, height and depth, so that a texture that works on one device works on all.
MAX_SIZES = {
    ("linear", 1): (1 << 27, 1, 1),
    ("array", 1): (131072, 1, 1),
    ("array", 2): (131072, 65536, 1),
    ("array", 3): (16384, 16384, 16384),
    ("layered", 2): (32768, 1, 2048),
    ("layered", 3): (32768, 32768, 2048),
}
DESCRIPTOR = struct.Struct("<3Q3i6i3i3i16s4x")  # `__hipc_image` of include/texture/types.h


class Image:
    """What textures and surfaces share. The defaults are those of a surface."""

    hip_type: str  # what HIP's handle points to
    is_written = False
    address_modes: tuple[int, ...] = (ADDRESS_MODES.index("clamp"),) * 3
    is_filtered = False
    normalized_coordinates = False
    normalized_reads = False
    border = bytes(16)

    def __init__(self, array: np.ndarray[Any, Any], channels: int, kind: str) -> None:
        if not isinstance(array, np.ndarray):
            raise TypeError(f"{type(self).__name__} takes a NumPy array, not {type(array).__name__}")
        if array.dtype.kind not in CHANNEL_KINDS or array.itemsize > 4 or not array.dtype.isnative:
            raise ValueError(f"a channel is float32, float16 or an integer of at most 32 bits, not {array.dtype}")
        if not array.flags.c_contiguous or not array.flags.aligned:
            raise ValueError("the array must be C-contiguous and aligned; its copy() is")
        _choice("channels", channels, (1, 2, 4))
        shape = array.shape
        if channels > 1:
            if shape[-1:] != (channels,):
                raise ValueError(f"the last axis must hold the {channels} channels, but the shape is {shape}")
            shape = shape[:-1]
        if (kind, len(shape)) not in MAX_SIZES:
            raise ValueError(f"kind={kind!r} cannot have the shape {shape}")
        self.array = array.view()  # which keeps its shape and dtype, whatever is done to the caller's
        self.channels = channels
        self.kind = kind
        self.dimensions = len(shape)  # with the layers
        self.size = (*reversed(shape), 1, 1)[:3]
        if kind == "layered" and len(shape) == 2:
            self.size = (shape[1], 1, shape[0])
        limits = MAX_SIZES[kind, len(shape)]
        if not all(0 < size <= limit for size, limit in zip(self.size, limits, strict=True)):
            raise ValueError(f"the width, height and depth {self.size} must be at least 1 and at most {limits}")
        self.row_pitch = self.size[0] * channels * array.itemsize

    def fits(self, parameter: Layout) -> bool:
        if parameter.kind == "pointer":
            return bool(parameter.element and parameter.element.spelling == self.hip_type)
        return parameter.kind == "uint" and parameter.size == 8

    def descriptor(self, texels: int) -> bytes:
        """What the software sampler reads, for texels at that address."""
        return DESCRIPTOR.pack(
            *(texels, self.row_pitch, self.row_pitch * self.size[1], *self.size),
            *(self.channels, self.array.itemsize, CHANNEL_KINDS.index(self.array.dtype.kind)),
            *(self.kind == "linear", self.kind == "layered", False, *self.address_modes),  # no cubemap
            *(self.is_filtered, self.normalized_coordinates, self.normalized_reads, self.border),
        )


class Texture(Image):
    """An argument for a `cudaTextureObject_t` or `hipTextureObject_t`. The array's last axis but the channels is x."""

    hip_type = "__hip_texture"

    def __init__(
        self,
        array: np.ndarray[Any, Any],
        *,
        channels: int = 1,
        kind: str = "array",
        filter: str = "point",
        address: str | Sequence[str] = "clamp",
        border: float | Sequence[float] = 0,
        normalized_coordinates: bool = False,
        normalized_reads: bool = False,
    ) -> None:
        _choice("kind", kind, ("array", "layered", "linear"))
        super().__init__(array, channels, kind)
        self.is_filtered = FILTERS[_choice("filter", filter, FILTERS)] == "linear"
        self.normalized_coordinates = bool(normalized_coordinates)
        self.normalized_reads = bool(normalized_reads)

        axes = self.dimensions - 1 if kind == "layered" else self.dimensions
        modes = [address] * axes if isinstance(address, str) else list(address)
        if len(modes) != axes:
            raise ValueError(f"address takes one mode, or one for each of the {axes} coordinates")
        self.address_modes = tuple(_choice("address", mode, ADDRESS_MODES) for mode in [*modes, "clamp", "clamp"][:3])
        if not normalized_coordinates and {"wrap", "mirror"} & set(modes):
            raise ValueError("the address modes 'wrap' and 'mirror' need normalized_coordinates=True")
        if kind == "linear" and (self.is_filtered or normalized_coordinates or modes != ["clamp"]):
            raise ValueError("kind='linear' has no filter, address mode or normalized coordinates")

        is_integer = array.dtype.kind != "f"
        if normalized_reads and (not is_integer or array.itemsize > 2):
            raise ValueError(f"normalized_reads is for integers of 8 or 16 bits, not {array.dtype}")
        self.gives_integers = is_integer and not normalized_reads
        if self.is_filtered and self.gives_integers:
            raise ValueError("filter='linear' needs floats, or normalized_reads=True")
        colour = np.zeros(4, f"{array.dtype.kind}4" if self.gives_integers else "f4")
        colour[:channels] = border
        self.border = colour.tobytes()


class Surface(Image):
    """An argument for a `cudaSurfaceObject_t` or `hipSurfaceObject_t`. The array is updated in place."""

    hip_type = "__hip_surface"
    is_written = True

    def __init__(self, array: np.ndarray[Any, Any], *, channels: int = 1, kind: str = "array") -> None:
        _choice("kind", kind, ("array", "layered"))
        super().__init__(array, channels, kind)
        if not array.flags.writeable:
            raise ValueError("a surface needs a writable array")
        if array.ctypes.data % (channels * array.itemsize):
            raise ValueError("a surface's array must be aligned to a whole texel; its copy() is")


def _choice(option: str, value: object, choices: Sequence[object]) -> int:
    if value not in choices:
        raise ValueError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)
