"""A loaded binary as its user sees it: kernels and variables by name, with every launch checked."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from hipc.abi.signatures import Field, Kernel, Layout, Named, named
from hipc.base.diagnostics import counted
from hipc.binary import Binary
from hipc.runtime.addresses import Known, Packed, address
from hipc.runtime.arguments import converter, pack
from hipc.runtime.device import Argument, Device
from hipc.runtime.errors import Index, LaunchError, Mismatch, UnknownName
from hipc.runtime.layouts import Dtype, dtype_of, float_format, is_const, is_number
from hipc.runtime.streams import stream_handle
from hipc.runtime.textures import Image
from hipc.targets import MAX_BLOCK_THREADS

Shape = int | Sequence[int]

# NVIDIA's limits, so that a launch that works on one device works on all.
MAX_GRID = (2**31 - 1, 65535, 65535)
MAX_BLOCK = (1024, 1024, 64)


class Module:
    """`module["name"]` is a kernel. `read` and `write` reach `__device__` and `__constant__` variables."""

    def __init__(self, binary: Binary, device: Device) -> None:
        self.binary = binary
        self.device = device
        self._launchers: dict[str, Launcher] = {}

    def __getitem__(self, name: str) -> Launcher:
        if name not in self._launchers:
            kernel = _find(name, self.binary.kernels, "kernel")
            self.device.look_up(kernel.symbol)
            self._launchers[name] = Launcher(kernel, self.device)
        return self._launchers[name]

    def __iter__(self) -> Iterator[str]:
        return (kernel.name for kernel in self.binary.kernels)

    def __repr__(self) -> str:
        return f"<hipc.Module for {self.binary.arch}: {', '.join(self)}>"

    def read(self, name: str) -> Any:
        """A copy of a variable: a NumPy scalar, record or array."""
        _, symbol, layout = _find(name, self.binary.variables, "variable")
        data = bytearray(self.device.read(symbol, layout.size))
        if is_number(layout):  # its value and not its bits, which `write` would take for a number
            if float_format(layout) == "float16":
                return np.frombuffer(data, np.float16)[0]
            return np.frombuffer(bytes(2) + data, np.float32)[0]  # a bfloat16 is the upper half of a float
        return np.frombuffer(data, dtype_of(layout))[0]

    def write(self, name: str, value: Any) -> None:
        """Replace a whole variable. The value is converted as an argument of that type would be."""
        _, symbol, layout = _find(name, self.binary.variables, "variable")
        if is_const(layout):
            raise LaunchError(f"variable '{name}' is const")
        try:
            data = pack(layout, value, self.device.memory)
        except Mismatch as mismatch:
            raise LaunchError(f"variable '{name}' ({layout.spelling}) {mismatch}") from None
        self.device.write(symbol, data)


class Launcher:
    """One kernel. Calling it runs it to its end, or puts it on a stream."""

    def __init__(self, kernel: Kernel, device: Device) -> None:
        self.kernel = kernel
        self.device = device
        self._converters = [converter(parameter.layout, device.memory) for parameter in kernel.parameters]
        self._max_threads = min(kernel.max_threads or MAX_BLOCK_THREADS, MAX_BLOCK_THREADS)

    def __repr__(self) -> str:
        return f"<hipc kernel {_signature(self.kernel)}>"

    def dtype(self, parameter: str) -> Dtype:
        """The dtype of a parameter, or of what it points to. For a struct, that has the C++ offsets and padding."""
        layouts = {name: layout for name, _, layout in self.kernel.parameters}
        if parameter not in layouts:
            raise UnknownName(f"{_signature(self.kernel)} has no parameter {parameter!r}")
        return dtype_of(layouts[parameter].element or layouts[parameter])

    def __call__(
        self,
        grid: Shape,
        block: Shape,
        args: Sequence[Any] = (),
        shared_mem: int = 0,
        stream: Any = None,
        *,
        cooperative: bool = False,
    ) -> None:
        kernel = self.kernel
        grid = self._extents("grid", grid, MAX_GRID)
        block = self._extents("block", block, MAX_BLOCK)
        threads = math.prod(block)
        limit = self._max_threads
        if threads > limit:
            source = "its __launch_bounds__ allow" if limit < MAX_BLOCK_THREADS else "the limit is"
            raise self._error(f"the block {block} has {threads} threads, and {source} {limit}")
        if not isinstance(shared_mem, (int, np.integer)) or shared_mem < 0:
            raise self._error(f"shared_mem must be a number of bytes, not {shared_mem!r}")
        if int(shared_mem) + kernel.static_shared > self.device.shared_limit:
            raise self._error(
                f"shared_mem={shared_mem} and {kernel.static_shared} static bytes are more than the "
                f"{self.device.shared_limit} bytes of shared memory that a block can have"
            )
        if stream is None:
            launch = self.device.launch_cooperatively if cooperative else self.device.launch
            with ExitStack() as objects:
                launch(kernel.symbol, grid, block, self.convert(args, objects), int(shared_mem))
            return
        if cooperative:
            raise self._error("a cooperative launch cannot take a stream")
        arguments = self.convert(args)
        try:
            handle = stream_handle(stream)
        except Mismatch as mismatch:
            raise self._error(f"stream {mismatch}") from None
        self.device.enqueue(kernel.symbol, grid, block, arguments, int(shared_mem), handle)

    def convert(self, args: Sequence[Any], objects: ExitStack | None = None) -> list[Argument]:
        """Texture and surface objects last until `objects` ends."""
        kernel = self.kernel
        if not isinstance(args, (tuple, list)):
            raise self._error(f"args must be a tuple, not {type(args).__name__}")
        if len(args) != len(self._converters):
            count = counted(len(self._converters), "argument")
            raise LaunchError(f"{_signature(kernel)} takes {count}, not {len(args)}")
        arguments: list[Argument] = []
        for convert, value in zip(self._converters, args, strict=True):
            try:
                if isinstance(value, Image):
                    arguments.append(self._object(value, kernel.parameters[len(arguments)].layout, objects))
                else:
                    arguments.append(convert(value))
            except Mismatch as mismatch:
                name, _, layout = kernel.parameters[len(arguments)]
                label = f"'{name}'" if name else len(arguments) + 1
                raise self._error(f"parameter {label} ({layout.spelling}) {mismatch}") from None
        return arguments

    def _object(self, image: Image, layout: Layout, objects: ExitStack | None) -> Argument:
        noun = type(image).__name__
        if not image.fits(layout):
            raise Mismatch(f"cannot take a {noun}")
        if objects is None:
            raise Mismatch(f"takes a {noun} only in a plain launch, without a stream")
        made = self.device.create_object(image, objects)
        if isinstance(made, int):
            return made.to_bytes(8, "little")
        if layout.kind == "pointer":
            address(image.array)
            return made
        held = {"descriptor": Known.of(made, None), "texels": Known.of(image.array, None)}
        return Packed(made.ctypes.data.to_bytes(8, "little"), held, [])

    def _extents(self, what: str, shape: Shape, limits: Index) -> Index:
        plain = shape[0] if type(shape) is tuple and len(shape) == 1 else shape
        if type(plain) is int and 0 < plain <= limits[0]:  # the usual case, which a launch on a stream needs quickly
            return plain, 1, 1
        try:
            sizes = [*map(operator.index, shape if isinstance(shape, (tuple, list)) else (shape,))]
        except TypeError:
            sizes = []
        if not 1 <= len(sizes) <= 3:
            raise self._error(f"the {what} must be one, two or three integers, not {shape!r}")
        x, y, z = (*sizes, 1, 1)[:3]
        if not (0 < x <= limits[0] and 0 < y <= limits[1] and 0 < z <= limits[2]):
            raise self._error(f"the {what} {(x, y, z)} must be at least (1, 1, 1) and at most {limits}")
        return x, y, z

    def _error(self, message: str) -> LaunchError:
        return LaunchError(f"{self.kernel.name}: {message}")


def _signature(kernel: Kernel) -> str:
    def declaration(parameter: Field) -> str:
        spelling = parameter.layout.spelling
        separator = "" if spelling.endswith(("*", "&")) else " "
        return f"{spelling}{separator}{parameter.name}".strip()

    return f"{kernel.name}({', '.join(map(declaration, kernel.parameters))})"


def _find(name: str, entities: Sequence[Named], noun: str) -> Named:
    found = named(str(name), entities)
    if len(found) == 1:
        return found[0]
    if found:
        overloaded = len({entity.name for entity in found}) < len(found)
        names = [_signature(e) + f" as {e.symbol}" if overloaded and isinstance(e, Kernel) else e.name for e in found]
        raise UnknownName(f"{name!r} could be any of these {noun}s: {', '.join(names)}")
    listing = f"the {noun}s are {', '.join(entity.name for entity in entities)}" if entities else "the module has none"
    raise UnknownName(f"there is no {noun} {name!r}; {listing}")
