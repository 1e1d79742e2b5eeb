"""What differs for OpenCL's SPIR-V. `hipc.isel.spirv_late` finishes the text, and docs/spirv.md has the convention.

A block is a flat work-group, because OpenCL does not say how one of several dimensions is dealt into subgroups. Each
kernel therefore takes the block's shape, among the `HIDDEN` parameters that follow its own, and hands them on.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from copy import copy as duplicate

from hipc import ir
from hipc.diagnostics import SourceError
from hipc.isel import flow, spirv_integers, spirv_limits
from hipc.isel.portable import INTRINSICS
from hipc.isel.reconvergence import Reconverging
from hipc.isel.spirv_builtins import SCOPES, Builtins
from hipc.isel.spirv_log import LOG, Log
from hipc.isel.writer import TYPES, pointer, quote
from hipc.targets import Configuration

DYNAMIC_SHARED, SHAPE = "ptr addrspace(3) %shared", ("%x", "%y", "%z")
HIDDEN = [LOG, DYNAMIC_SHARED, *(f"i32 {size}" for size in SHAPE)]
INITIALIZER, ACCESSOR = "__hipc_initialize", "__hipc_copy_"  # kernels for the host. A variable's symbol ends the second
MAX_RUN = 1 << 15  # bytes of a variable's first value. An instruction has at most 65,535 words

_STRING_OR_POINTER = re.compile(r'"[^"]*"|(?<![\w.%])ptr\b(?! addrspace\()')


class SpirvEmitter(Builtins, Reconverging):
    triple = "spirv64-unknown-unknown"
    spaces: Mapping[ir.Space, int] = {"global": 1, "constant": 1, "shared": 3}  # no generic pointer reaches space 2
    kernel_convention = "spir_kernel "
    unswitches = True  # Intel's driver does
    intrinsics: Mapping[str, str] = INTRINSICS | {
        # OpenCL's own native functions promise no accuracy at all.
        "native_exp2": "llvm.exp2",
        "native_log2": "llvm.log2",
        "native_sqrt": "llvm.sqrt",
        "native_sin": "llvm.sin",
        "native_cos": "llvm.cos",
    }

    def __init__(self, module: ir.Module, configuration: Configuration) -> None:
        super().__init__(module, configuration._replace(contract=False, line_tables=False))
        self.fuses, self.log, self.numbers = configuration.contract, Log(self), dict[str, int]()

    # The module

    def emit(self) -> str:
        """Space 0 is a thread's own here, so each plain `ptr` becomes a pointer into the generic space."""
        spirv_limits.check(self.module)
        try:
            text = super().emit()
        except SourceError as error:
            spirv_limits.trace(error, self.function, self.module)
            raise
        return _STRING_OR_POINTER.sub(lambda match: pointer(4) if match[0] == "ptr" else match[0], text)

    def symbol(self, entity: ir.Function | ir.Global) -> str:
        if isinstance(entity, ir.Function) and (entity.kernel or not entity.blocks):
            return super().symbol(entity)
        # A driver takes some names for its own, and `hipc.isel.spirv_late` reads only plain ones.
        plain = re.sub(r"\W", "_", entity.name, flags=re.ASCII)
        return f"@hipc.{self.numbers.setdefault(entity.symbol, len(self.numbers))}.{plain}"

    # Variables

    def define_global(self, variable: ir.Global) -> None:
        if not variable.dynamic:
            plain = duplicate(variable)
            plain.exported, plain.pointers, plain.read_only = None, {}, variable.read_only and not variable.pointers
            plain.space = "shared" if variable.space == "shared" else "global"
            super().define_global(plain)

    def initializer(self, variable: ir.Global) -> Iterator[tuple[str, str]]:
        run = duplicate(variable)
        for start in range(0, len(variable.data) or 1, MAX_RUN):
            run.data = variable.data[start : start + MAX_RUN]
            run.size = min(MAX_RUN, variable.size - start) if variable.data else variable.size
            yield from super().initializer(run)
        if rest := max(variable.size - start - run.size, 0):
            yield f"[{rest} x i8]", "zeroinitializer"

    def finish(self) -> None:
        """OpenCL has no call that reaches a variable, and LLVM cannot write an address as one's first value."""
        if holders := [variable for variable in self.module.globals if variable.pointers]:
            self.lines.append(f"\ndefine spir_kernel void @{INITIALIZER}() {{")
            for variable in holders:
                for offset, (target, addend) in variable.pointers.items():
                    place = self.assign(f"getelementptr i8, ptr {self.global_address(variable)}, i64 {offset}")
                    assert isinstance(target, ir.Global)
                    address = self.assign(f"getelementptr i8, ptr {self.global_address(target)}, i64 {addend}")
                    self.write(f"store ptr {address}, ptr {place}, align 1")
            self.lines += ["  ret void", "}"]
        for variable in self.module.globals:
            if variable.exported:
                self.define_accessor(variable)

    def define_accessor(self, variable: ir.Global) -> None:
        """It has a work-item for each byte."""
        name = quote(ACCESSOR + variable.symbol)
        self.lines.append(f"\ndefine spir_kernel void @{name}(ptr addrspace(1) %bytes, i32 %writes) {{")
        index = self.builtin("i64", "BuiltInGlobalInvocationId", "i32 0")
        inside, outside = (
            "ptr addrspace(1) " + self.assign(f"getelementptr i8, ptr addrspace(1) {start}, i64 {index}")
            for start in (self.symbol(variable), "%bytes")
        )
        for test, source, destination in [("eq", inside, outside), ("ne", outside, inside)][: 2 - variable.read_only]:
            with self.only_if(self.assign(f"icmp {test} i32 %writes, 0")):
                self.write(f"store i8 {self.assign(f'load i8, {source}')}, {destination}")
        self.lines += ["  ret void", "}"]

    # Functions

    def signature(self, function: ir.Function) -> str:
        size = f" !intel_reqd_sub_group_size !{{i32 {self.configuration.warp_size}}}"
        return super().signature(function) + size * bool(function.kernel)

    def attributes(self, function: ir.Function) -> list[str]:
        return ["convergent", "nounwind", '"no-builtins"', *["alwaysinline"] * (not function.kernel)]

    def parameters(self, function: ir.Function) -> list[str]:
        return super().parameters(function) + HIDDEN

    def arguments(self, call: ir.Call) -> list[str]:
        callee = flow.direct_callee(call)
        return super().arguments(call) + HIDDEN * bool(callee and callee.blocks)

    def parameter_type(self, parameter: ir.Parameter) -> str:
        if not self.function.kernel:
            return TYPES[parameter.type]
        if parameter.by_value or parameter.type == "i128":
            size, alignment = parameter.by_value or (16, 16)
            return f"ptr addrspace(0) byval({{[{size} x i8]}}) align {alignment}"
        if parameter.type == "ptr":
            return "ptr addrspace(1) noalias" if parameter.restrict else "ptr addrspace(1)"
        return "i8" if parameter.type == "i1" else TYPES[parameter.type]

    def prologue(self, function: ir.Function) -> None:
        super().prologue(function)
        for parameter in function.parameters if function.kernel else ():
            argument = self.values[parameter]
            if parameter.by_value:
                size, alignment = parameter.by_value
                self.values[parameter] = copy = self.allocate(size, alignment)
                addresses = f"ptr align {alignment} {copy}", f"ptr addrspace(0) {argument}"
                self.call("void", "llvm.memcpy", *addresses, f"i64 {size}", "i1 false")
            elif parameter.type == "i128":
                self.values[parameter] = self.assign(f"load i128, ptr addrspace(0) {argument}, align 1")
            elif parameter.type == "ptr":
                self.values[parameter] = self.assign(f"addrspacecast ptr addrspace(1) {argument} to ptr")
            elif parameter.type == "i1":
                self.values[parameter] = self.assign(f"icmp ne i8 {argument}, 0")
        used = (operand for instruction in flow.instructions(function.blocks) for operand in instruction.operands)
        for variable in dict.fromkeys(operand for operand in used if isinstance(operand, ir.Global)):
            # For now this is a call, so that LLVM folds no arithmetic on it into constant expressions.
            type = pointer(self.spaces[variable.space])
            self.declare(
                f"declare ptr @hipc.generic.{self.spaces[variable.space]}({type}) nounwind willreturn memory(none)"
            )
            address = DYNAMIC_SHARED if variable.dynamic else f"{type} {self.symbol(variable)}"
            self.values[variable] = self.call("ptr", f"hipc.generic.{self.spaces[variable.space]}", address)

    def allocate(self, size: int, alignment: int) -> str:
        return self.assign(f"addrspacecast ptr addrspace(0) {super().allocate(size, alignment)} to ptr")

    def emit_copy(self, copy: ir.Copy) -> None:
        """Never as a vector, which LLVM would cut into vectors of sizes that SPIR-V lacks."""
        destination, source = (f"ptr align {copy.alignment} {self.value(address)}" for address in copy.operands)
        self.call("void", "llvm.memcpy", destination, source, f"i64 {copy.size}", f"i1 {int(copy.volatile)}")

    def each_byte(self, size: str, body: Callable[[str], None]) -> None:
        """A loop, whose body gets the count so far."""
        start, test, inside, done = (self.label() for _ in range(4))
        self.write(f"br label %{start}")
        self.start(start)
        self.write(f"br label %{test}")
        self.start(test)
        count = self.assign(f"phi i64 [0, %{start}], [%{inside}.next, %{inside}]")
        self.write(f"br i1 {self.assign(f'icmp eq i64 {count}, {size}')}, label %{done}, label %{inside}")
        self.start(inside)
        body(count)
        self.write(f"%{inside}.next = add i64 {count}, 1")
        self.write(f"br label %{test}")
        self.start(done)

    def byte(self, start: str, index: str) -> str:
        return "ptr " + self.assign(f"getelementptr i8, ptr {start}, i64 {index}")

    def primitive_move_bytes(self, primitive: ir.Primitive) -> None:
        """The back end takes `llvm.memmove` for a plain copy."""
        destination, source, size = map(self.value, primitive.operands)
        forwards = self.assign(f"icmp ult i64 {self.bits('ptr', destination)}, {self.bits('ptr', source)}")
        last = self.assign(f"sub i64 {size}, 1")

        def move(count: str) -> None:
            index = self.assign(f"select i1 {forwards}, i64 {count}, i64 {self.assign(f'sub i64 {last}, {count}')}")
            value = self.assign(f"load i8, {self.byte(source, index)}")
            self.write(f"store i8 {value}, {self.byte(destination, index)}")

        self.each_byte(size, move)

    def primitive_fill_bytes(self, primitive: ir.Primitive) -> None:
        """The back end would copy from a constant, which can be too large for an instruction."""
        destination, word, size = map(self.value, primitive.operands)
        value = self.assign(f"trunc i32 {word} to i8")
        self.each_byte(size, lambda count: self.write(f"store i8 {value}, {self.byte(destination, count)}"))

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

    def primitive_warp_barrier(self, primitive: ir.Primitive) -> None:
        self.barrier("warp")

    # Arithmetic

    def approximation(self, type: ir.Type) -> str:
        return ""

    def wide(self, result: str, name: str, *arguments: str) -> str:
        self.declare(spirv_integers.HELPERS)
        return self.call(result, f"hipc.{name}", *arguments)

    def magnitude(self, value: ir.Value, signed: bool) -> tuple[str, str]:
        """Whether an i128 is negative, and its absolute value."""
        negative = self.assign(f"icmp slt {self.typed(value)}, 0") if signed else "false"
        return negative, self.wide("i128", "negate_if", f"i1 {negative}", self.typed(value))

    def emit_binary(self, binary: ir.Binary) -> str:
        if binary.type == "i128" and binary.operator[1:] in ("div", "rem"):
            return self.divide_wide(binary)
        # A driver may fuse everything in a kernel or nothing, and `__fmul_rn` must not be. So the fusing is done here.
        if self.fuses and binary.operator in ("fadd", "fsub") and binary.type != "f16":
            for side, product in enumerate(binary.operands):
                if type(product) is ir.Binary and product.operator == "fmul":
                    terms = [*map(self.typed, product.operands), self.typed(binary.operands[1 - side])]
                    if binary.operator == "fsub":
                        negated = 0 if side else 2
                        terms[negated] = f"{TYPES[binary.type]} {self.assign(f'fneg {terms[negated]}')}"
                    return self.call(TYPES[binary.type], "llvm.fma", *terms)
        return super().emit_binary(binary)

    def divide_wide(self, binary: ir.Binary) -> str:
        (negative, a), (flips, b) = (self.magnitude(each, binary.operator[0] == "s") for each in binary.operands)
        result = self.wide("i128", "udiv", f"i128 {a}", f"i128 {b}")
        if binary.operator[1:] == "div":
            negative = self.assign(f"xor i1 {negative}, {flips}")
        else:
            result = self.assign(f"sub i128 {a}, {self.assign(f'mul i128 {result}, {b}')}")
        return self.wide("i128", "negate_if", f"i1 {negative}", f"i128 {result}")

    def emit_convert(self, convert: ir.Convert) -> str:
        source = convert.operands[0].type
        if convert.kind in ("fptosi", "fptoui"):  # Intel's driver cannot link the saturating instruction
            return self.saturate(convert, "f64" if source == "f64" or convert.type == "i128" else "f32")
        if source != "i128" or convert.kind not in ("sitofp", "uitofp"):
            return super().emit_convert(convert)
        negative, size = self.magnitude(convert.operands[0], convert.kind == "sitofp")
        real = self.wide("double", "uitofp", f"i128 {size}", f"i64 {64 if convert.type == 'f64' else 53}")
        real = self.assign(f"select i1 {negative}, double {self.assign(f'fneg double {real}')}, double {real}")
        return real if convert.type == "f64" else self.assign(f"fptrunc double {real} to {TYPES[convert.type]}")

    def convert_in_range(self, convert: ir.Convert, operand: str) -> str:
        if convert.type != "i128":
            return super().convert_in_range(convert, operand)
        size = self.wide("i128", "fptoui", f"double {self.call('double', 'llvm.fabs', operand)}")
        return self.wide("i128", "negate_if", f"i1 {self.assign(f'fcmp olt {operand}, 0.0')}", f"i128 {size}")

    def primitive_multiply_high(self, primitive: ir.Primitive) -> str:
        if primitive.type != "i64":
            return super().primitive_multiply_high(primitive)
        return self.builtin("i64", f"ocl_{'us'[primitive.signed]}_mul_hi", *map(self.typed, primitive.operands))

    def primitive_reverse_bits(self, primitive: ir.Primitive) -> str:
        """The instruction needs an extension. So neighbouring bits change places, then pairs, and so on."""
        type, value, width = primitive.type, self.operand(primitive, "value"), 8 * ir.SIZES[primitive.type]
        for run in (1 << power for power in range(width.bit_length() - 1)):
            mask = (2**width - 1) // (2**run + 1)
            down = self.assign(f"and {type} {self.assign(f'lshr {type} {value}, {run}')}, {mask}")
            up = self.assign(f"shl {type} {self.assign(f'and {type} {value}, {mask}')}, {run}")
            value = self.assign(f"or {type} {up}, {down}")
        return value

    def primitive_native_reciprocal(self, primitive: ir.Primitive) -> str:
        return self.assign(f"fdiv float 1.0, {self.operand(primitive, 'value')}")

    def primitive_native_rsqrt(self, primitive: ir.Primitive) -> str:
        return self.assign(f"fdiv float 1.0, {self.intrinsic(primitive, 'llvm.sqrt')}")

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
        self.declare("declare void @hipc.exit() noreturn nounwind")
        self.call("void", "hipc.exit")

    def primitive_trap(self, primitive: ir.Primitive) -> None:
        self.stop(self.log.text(b""), self.log.text(b""), ir.Constant("i32", 0))

    def primitive_assert_fail(self, primitive: ir.Primitive) -> None:
        self.stop(*map(primitive.operand, ("condition", "file", "line")))
