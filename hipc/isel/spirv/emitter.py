"""What differs for OpenCL's SPIR-V. `hipc.isel.spirv.late` finishes the text, and docs/spirv.md has the convention.

A block is a flat work-group, because OpenCL does not say how one of several dimensions is dealt into subgroups. Each
kernel therefore takes the block's shape, among the `HIDDEN` parameters that follow its own, and hands them on.
"""

from __future__ import annotations

import re

from hipc import ir
from hipc.analysis import flow
from hipc.base.diagnostics import SourceError
from hipc.isel.reconvergence import Reconverging
from hipc.isel.spirv import limits
from hipc.isel.spirv.arithmetic import Arithmetic
from hipc.isel.spirv.builtins import SCOPES
from hipc.isel.spirv.log import LOG, Log
from hipc.isel.spirv.memory import DYNAMIC_SHARED, Memory
from hipc.targets import Configuration

SHAPE = ("%x", "%y", "%z")
HIDDEN = [LOG, DYNAMIC_SHARED, *(f"i32 {size}" for size in SHAPE)]


class SpirvEmitter(Arithmetic, Memory, Reconverging):
    triple = "spirv64-unknown-unknown"
    kernel_convention = "spir_kernel "
    unswitches = True  # Intel's driver does

    def __init__(self, module: ir.Module, configuration: Configuration) -> None:
        super().__init__(module, configuration._replace(line_tables=False))
        self.contraction = ""  # see `Arithmetic.emit_binary`
        self.log = Log(self)
        self.numbers: dict[str, int] = {}  # of the private symbols

    # The module

    def emit(self) -> str:
        try:
            return super().emit()
        except SourceError as error:
            limits.trace(error, self.function, self.module)
            raise

    def symbol(self, entity: ir.Function | ir.Global) -> str:
        if isinstance(entity, ir.Function) and (entity.kernel or not entity.blocks):
            return super().symbol(entity)
        # A driver takes some names for its own.
        plain = re.sub(r"\W", "_", entity.name, flags=re.ASCII)
        return f"@hipc.{self.numbers.setdefault(entity.symbol, len(self.numbers))}.{plain}"

    # Functions

    def signature(self, function: ir.Function) -> str:
        signature = super().signature(function)
        if function.kernel:
            signature += f" !intel_reqd_sub_group_size !{{i32 {self.configuration.warp_size}}}"
        return signature

    def attributes(self, function: ir.Function) -> list[str]:
        attributes = ["convergent", "nounwind", '"no-builtins"']
        if not function.kernel:
            attributes.append("alwaysinline")
        return attributes

    def parameters(self, function: ir.Function) -> list[str]:
        return super().parameters(function) + HIDDEN

    def arguments(self, call: ir.Call) -> list[str]:
        callee = flow.direct_callee(call)
        if callee and callee.blocks:
            return super().arguments(call) + HIDDEN
        return super().arguments(call)

    def parameter_type(self, parameter: ir.Parameter) -> str:
        if not self.function.kernel:
            return self.types[parameter.type]
        if parameter.by_value or parameter.type == "i128":
            size, alignment = parameter.by_value or (16, 16)
            return f"ptr addrspace(0) byval({{[{size} x i8]}}) align {alignment}"
        if parameter.type == "ptr":
            return "ptr addrspace(1) noalias" if parameter.restrict else "ptr addrspace(1)"
        return "i8" if parameter.type == "i1" else self.types[parameter.type]

    def prologue(self, function: ir.Function) -> None:
        super().prologue(function)
        if function.kernel:
            for parameter in function.parameters:
                self.receive(parameter)
        self.find_variables(function)

    def receive(self, parameter: ir.Parameter) -> None:
        """Turn a kernel's argument from the type of `parameter_type` into its own."""
        argument = self.values[parameter]
        if parameter.type == "i128":
            self.values[parameter] = self.assign(f"load i128, ptr addrspace(0) {argument}, align 1")
        elif parameter.type == "i1":
            self.values[parameter] = self.assign(f"icmp ne i8 {argument}, 0")
        else:
            self.adopt_argument(parameter, "ptr addrspace(0)")

    def allocate(self, size: int, alignment: int) -> str:
        return self.assign(f"addrspacecast ptr addrspace(0) {super().allocate(size, alignment)} to {self.ptr}")

    # Threads and warps

    def position(self, name: str, axis: int) -> str:
        return self.assign(f"trunc i64 {self.builtin('i64', f'BuiltIn{name}', f'i32 {axis}')} to i32")

    def axis(self, primitive: ir.Primitive) -> int:
        return int(self.choice(primitive, "axis", ("0", "1", "2")))

    def thread_index(self, axis: int) -> str:
        index = self.position("LocalInvocationId", 0)
        for size in SHAPE[:axis]:
            index = self.assign(f"udiv i32 {index}, {size}")
        return self.assign(f"urem i32 {index}, {SHAPE[axis]}") if axis < 2 else index

    def primitive_thread_index(self, primitive: ir.Primitive) -> str:
        return self.thread_index(self.axis(primitive))

    def primitive_block_size(self, primitive: ir.Primitive) -> str:
        return SHAPE[self.axis(primitive)]

    def primitive_block_index(self, primitive: ir.Primitive) -> str:
        return self.position("WorkgroupId", self.axis(primitive))

    def primitive_grid_size(self, primitive: ir.Primitive) -> str:
        return self.position("NumWorkgroups", self.axis(primitive))

    def lane(self) -> str:
        return self.assign(f"and i32 {self.position('LocalInvocationId', 0)}, {self.configuration.warp_size - 1}")

    def read_lane(self, shuffle: ir.Primitive, lane: str) -> str:
        value = self.typed(shuffle.operand("value"))
        return self.builtin("i32", "GroupNonUniformShuffle", SCOPES["warp"], value, f"i32 {lane}")

    def lanes_where(self, predicate: str) -> str:
        words = self.builtin("<4 x i32>", "GroupNonUniformBallot", SCOPES["warp"], f"i1 {predicate}")
        lanes = "0"
        for index in range(self.configuration.warp_size // 32):
            word = self.assign(f"zext i32 {self.assign(f'extractelement <4 x i32> {words}, i32 {index}')} to i64")
            lanes = self.assign(f"or i64 {lanes}, {self.assign(f'shl i64 {word}, {32 * index}')}")
        return lanes

    def ballot(self, vote: ir.Primitive, mask: str, predicate: str) -> str:
        return self.assign(f"and i64 {self.lanes_where(predicate)}, {mask}")

    def never(self) -> str:
        return self.assign(f"icmp ne i64 {self.lanes_where('false')}, 0")

    def mark(self) -> None:
        self.fence("warp", "acq_rel")

    def primitive_block_barrier(self, primitive: ir.Primitive) -> None:
        self.barrier("block")

    def primitive_block_any(self, primitive: ir.Primitive) -> str:
        return self.builtin("i1", "GroupAny", SCOPES["block"], self.typed(primitive.operands[0]))

    def primitive_opaque(self, primitive: ir.Primitive) -> str:
        """A driver does not know that the high bits of the block's width are zero."""
        return self.assign(f"add {self.typed(primitive.operands[0])}, {self.assign(f'ashr i32 {SHAPE[0]}, 16')}")

    def primitive_warp_barrier(self, primitive: ir.Primitive) -> None:
        self.barrier("warp")

    # Everything else

    def primitive_clock(self, primitive: ir.Primitive) -> str:
        return self.builtin("i64", "ReadClockKHR", SCOPES["warp"])

    def primitive_sleep(self, primitive: ir.Primitive) -> None:
        """CUDA allows any time from none to twice the request."""

    def emit_print(self, call: ir.Print) -> str:
        return self.log.write(call.format, call.operands)

    def stop(self, message: ir.Value, file: ir.Value, line: ir.Value) -> None:
        """The thread returns from the kernel, and the others run on."""
        position = [*(self.position("WorkgroupId", axis) for axis in range(3)), *map(self.thread_index, range(3))]
        self.log.trap(message, file, line, position)
        if not self.function.returns_after_stops:
            self.declare("declare void @hipc.exit() noreturn nounwind")
            self.call("void", "hipc.exit")

    def primitive_trap(self, primitive: ir.Primitive) -> None:
        self.stop(self.log.text(b""), self.log.text(b""), ir.Constant("i32", 0))

    def primitive_assert_fail(self, primitive: ir.Primitive) -> None:
        self.stop(*map(primitive.operand, ("condition", "file", "line")))
