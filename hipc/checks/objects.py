"""The objects that accesses are checked against: where each lies, and the number by which a fault names it."""

from __future__ import annotations

from typing import NamedTuple

from hipc import ir
from hipc.abi.cpu import WHOLE_HEAP, Object, PointerArgument, Use, argument_offsets
from hipc.checks.builder import Builder, constant
from hipc.checks.instrument import is_constant, static_size
from hipc.irbuild.statics import HEAP
from hipc.simt.machine import LAUNCH
from hipc.simt.program import Kernel, Program

SPACES = {"global": "__device__ variable", "constant": "__constant__ variable", "shared": "__shared__ variable"}


class Bounds(NamedTuple):
    """Where an object starts, and how many of its bytes can be read and written."""

    start: ir.Value
    readable: ir.Value
    writable: ir.Value

    def limit(self, use: Use) -> ir.Value:
        return self.writable if Use.WRITE in use else self.readable


class Objects:
    """Adds to each kernel's launch the code that fetches the bounds which only a launch knows."""

    def __init__(self, program: Program) -> None:
        self.table = program.tables["objects"]
        self.table.append(Object("", "", 0))  # an array that the kernel has only the address of
        self.numbers: dict[ir.Value, int] = {}
        self.arguments: dict[ir.Value, Bounds] = {}
        self.element_sizes: dict[ir.Value, int] = {}
        for kernel in program.kernels.values():
            self._receive_bounds(kernel)

    def _receive_bounds(self, kernel: Kernel) -> None:
        function, signature = kernel.function, kernel.function.kernel
        assert signature
        code = Builder(kernel.on_launch, function.where)
        code.store(code.field("dynamic_shared"), code.get("i64", "shared_mem", LAUNCH))
        offsets = argument_offsets(signature)
        for parameter, declared, offset in zip(function.parameters, signature.parameters, offsets, strict=True):
            element = declared.layout.element
            self.element_sizes[parameter] = element.size if element else 0
            if is_array(parameter):
                self.arguments[parameter] = Bounds(
                    code.load("ptr", code.offset(LAUNCH, offset + PointerArgument.start.offset)),
                    code.load("i64", code.offset(LAUNCH, offset + PointerArgument.readable.offset)),
                    code.load("i64", code.offset(LAUNCH, offset + PointerArgument.writable.offset)),
                )
                kernel.launch_values += self.arguments[parameter]

    def number(self, origin: ir.Value) -> int:
        if origin not in self.numbers:
            self.numbers[origin] = len(self.table)
            self.table.append(self._describe(origin))
        return self.numbers[origin]

    def unnamed(self, kind: str) -> int:
        """The number that stands for every object of a kind that has no variable."""
        entry = Object(kind, "", 0)
        if entry not in self.table:
            self.table.append(entry)
        return self.table.index(entry)

    def _describe(self, origin: ir.Value) -> Object:
        if isinstance(origin, ir.Parameter):
            return Object("parameter", origin.name, self.element_sizes[origin])
        if isinstance(origin, ir.Global) and origin.name == HEAP:
            return Object(WHOLE_HEAP, "", 0)
        if isinstance(origin, ir.Global):
            return Object("constant" if origin.read_only else SPACES[origin.space], origin.name, 0)
        assert isinstance(origin, ir.Slot)
        return Object("local variable", origin.name, 0)

    def bounds(self, code: Builder, origin: ir.Value) -> Bounds:
        """Only an array argument can start elsewhere than at its origin: a program may pass `buffer + 1`."""
        if origin in self.arguments:
            return self.arguments[origin]
        known = static_size(origin)
        size = code.get("i64", "dynamic_shared") if known is None else constant("i64", known)
        if isinstance(origin, ir.Global) and is_constant(origin):
            return Bounds(origin, size, constant("i64", 0))
        return Bounds(origin, size, size)


def is_array(origin: ir.Value) -> bool:
    """Whether an origin is an array argument. Only those can start misaligned: GPU compilers align variables well."""
    return isinstance(origin, ir.Parameter) and origin.type == "ptr" and not origin.by_value
