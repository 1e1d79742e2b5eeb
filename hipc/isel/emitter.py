"""The walk over an `ir.Module` that every target shares.

A target subclasses `Emitter`, sets the facts at the top of the class, and overrides what differs: how a kernel takes
its parameters, and the primitives that `hipc.isel.portable` leaves open. Each kind of instruction has a method
`emit_<kind>`, which returns the result's name if there is one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.storage import Storage
from hipc.base.diagnostics import unsupported
from hipc.isel import workarounds
from hipc.isel.line_tables import LineTables
from hipc.isel.portable import Portable
from hipc.isel.writer import constant, pointer, quote
from hipc.targets import Configuration

DYNAMIC_SHARED = "@__hipc_dynamic_shared"
UNASKED = "hipc.unasked"  # the metadata of a `memset` that stands for no initialiser in the source
INLINING = {"always": "alwaysinline", "never": "noinline", "default": "inlinehint"}


def is_private(entity: ir.Function | ir.Global) -> bool:
    """Whether the module defines it for its own use alone."""
    if isinstance(entity, ir.Function):
        return bool(entity.blocks) and not entity.kernel
    return not entity.exported


class Emitter(Portable):
    triple = ""  # the back end supplies the data layout that goes with it
    spaces: Mapping[ir.Space, int] = {"global": 0, "constant": 0, "shared": 0}
    slot_space = 0
    kernel_convention = ""
    exported_linkage = ""
    offset_flags = "inbounds "
    debug_kind = "LineTablesOnly"
    inlining: Mapping[str, str] = INLINING
    notes_unasked = False  # whether `hipc.isel.local_arrays` is told which clearing it may drop

    function: ir.Function  # the one being written

    def __init__(self, module: ir.Module, configuration: Configuration) -> None:
        super().__init__(configuration)
        self.module = module
        self.labels: dict[ir.Block, str] = {}
        self.forwarded: dict[ir.Value, ir.Value] = {}  # the slots whose entry in `values` is what they hold
        self.attribute_groups: dict[str, int] = {}
        self.line_tables = LineTables(self, module, self.debug_kind) if configuration.line_tables else None
        self.contraction = "contract " if configuration.contract else ""
        self.handlers: dict[type[ir.Instruction], Callable[[Any], str | None]] = {
            ir.Binary: self.emit_binary,
            ir.Negate: self.emit_negate,
            ir.Compare: self.emit_compare,
            ir.Convert: self.emit_convert,
            ir.Select: self.emit_select,
            ir.Offset: self.emit_offset,
            ir.Load: self.emit_load,
            ir.Store: self.emit_store,
            ir.Copy: self.emit_copy,
            ir.Zero: self.emit_zero,
            ir.Call: self.emit_call,
            ir.Primitive: self.primitive,
            ir.Print: self.emit_print,
            ir.Assembly: self.emit_assembly,
            ir.Jump: self.emit_jump,
            ir.Branch: self.emit_branch,
            ir.Switch: self.emit_switch,
            ir.Return: self.emit_return,
        }

    def inline_everything(self) -> None:
        """Have every call inlined before LLVM optimises, except those of `__noinline__` functions."""
        self.inlining = INLINING | {"default": "alwaysinline"}
        self.notes_unasked = True

    # The module

    def emit(self) -> str:
        for function in self.module.functions:
            self.values[function] = self.symbol(function)
        for variable in self.module.globals:
            self.values[variable] = self.global_address(variable)
        for variable in self.module.globals:
            self.define_global(variable)
        for function in self.module.functions:
            if function.blocks:
                self.define_function(function)
        self.finish()
        flags = ", ".join(self.node(f"!{{{flag}}}") for flag in self.module_flags)
        return "\n".join(
            [
                f'target triple = "{self.triple}"',
                *self.declarations,
                *self.lines,
                *(f"attributes #{number} = {{ {text} }}" for text, number in self.attribute_groups.items()),
                f"!llvm.module.flags = !{{{flags}}}",
                *(f"!{number} = {text}" for number, text in enumerate(self.nodes)),
                "",
            ]
        )

    def finish(self) -> None:
        """Write whatever the target adds after the last function."""

    def symbol(self, entity: ir.Function | ir.Global) -> str:
        if self.module.number is not None and is_private(entity):
            return "@" + quote(f"{entity.symbol}.{self.module.number}")
        return "@" + quote(entity.symbol)

    def variable_linkage(self, variable: ir.Global) -> str:
        """With the space that follows it, if it is not empty."""
        if not variable.exported:
            return "internal "
        if variable in self.module.imported:
            return "available_externally " + self.exported_linkage
        return self.exported_linkage

    def global_address(self, variable: ir.Global) -> str:
        """A constant expression for the variable's generic address."""
        # LLVM takes two variables to be disjoint, so all arrays of dynamic shared memory have to be one.
        return self.generic(DYNAMIC_SHARED if variable.dynamic else self.symbol(variable), self.spaces[variable.space])

    def generic(self, symbol: str, space: int) -> str:
        return f"addrspacecast ({pointer(space)} {symbol} to {self.ptr})" if space else symbol

    def define_global(self, variable: ir.Global) -> None:
        space = f"addrspace({self.spaces[variable.space]})"
        if variable.dynamic:
            # Code commonly declares such an array of bytes or floats, and then reads it as float4.
            alignment = max(16, *(other.alignment for other in self.module.globals if other.dynamic))
            self.declare(f"{DYNAMIC_SHARED} = external {space} global [0 x i8], align {alignment}")
            return
        alignment = variable.alignment
        if variable.space == "shared":
            if variable.size % 16 == 0:
                alignment = max(alignment, 16)  # so that neighbouring elements can be read in one access
            definition = f"internal {space} global [{max(variable.size, 1)} x i8] undef"
        else:
            # The host may write a variable that it can find, so its first value must not be folded into the code.
            written = "externally_initialized " if variable.exported and not variable.read_only else ""
            kind = "constant" if variable.read_only or variable.space == "constant" else "global"
            linkage = self.variable_linkage(variable)
            types, values = zip(*self.initializer(variable), strict=True)
            fields = ", ".join(map(" ".join, zip(types, values, strict=True)))
            contents = fields if len(types) == 1 else f"<{{{', '.join(types)}}}> <{{{fields}}}>"
            definition = f"{linkage}{space} {written}{kind} {contents}"
        self.declare(f"{self.symbol(variable)} = {definition}, align {alignment}")

    def initializer(self, variable: ir.Global) -> Iterator[tuple[str, str]]:
        """The type and value of each run of bytes and each pointer in a variable."""

        def run(start: int, end: int) -> tuple[str, str]:
            data = variable.data[start:end]
            text = "c" + quote(data.ljust(end - start, b"\0")) if any(data) else "zeroinitializer"
            return f"[{end - start} x i8]", text

        position = 0
        for offset, (target, addend) in sorted(variable.pointers.items()):
            if position < offset:
                yield run(position, offset)
            address = self.values[target]
            yield self.ptr, f"getelementptr (i8, {self.ptr} {address}, i64 {addend})" if addend else address
            position = offset + ir.SIZES["ptr"]
        if position < variable.size or not position:
            yield run(position, max(variable.size, 1))

    # Functions

    def define_function(self, function: ir.Function) -> None:
        self.function = function
        self.labels = {block: self.label() for block in function.blocks}
        subprogram = self.line_tables.enter(function) if self.line_tables else ""
        self.lines.append(f"\n{self.signature(function)}{subprogram} {{")
        self.prologue(function)
        self.write(f"br label %{self.labels[function.blocks[0]]}")
        for block in function.blocks:
            self.emit_block(block)
        self.lines.append("}")
        self.location = ""

    def signature(self, function: ir.Function) -> str:
        linkage = self.exported_linkage + self.kernel_convention if function.kernel else "internal "
        parameters = ", ".join(self.parameters(function))
        group = self.attribute_groups.setdefault(" ".join(self.attributes(function)), len(self.attribute_groups))
        return f"define {linkage}{self.types[function.result]} {self.values[function]}({parameters}) #{group}"

    def parameters(self, function: ir.Function) -> list[str]:
        self.values.update((parameter, f"%p{index}") for index, parameter in enumerate(function.parameters))
        return [f"{self.parameter_type(parameter)} {self.values[parameter]}" for parameter in function.parameters]

    def parameter_type(self, parameter: ir.Parameter) -> str:
        """Never `noundef`: a value that only some lanes have set may be passed to a shuffle."""
        return f"{self.ptr} noalias" if parameter.restrict else self.types[parameter.type]

    def attributes(self, function: ir.Function) -> list[str]:
        # LLVM drops `convergent` from each function that it finds reaches no convergent call.
        attributes = ["convergent", "nounwind", '"no-builtins"']
        if not function.kernel:
            attributes.append(self.inlining[function.inline])
        if self.configuration.fast_math:
            attributes.append('"denormal-fp-math-f32"="preserve-sign,preserve-sign"')
        return attributes

    def prologue(self, function: ir.Function) -> None:
        """Write the entry block, which nothing jumps to."""
        self.forwarded = Storage(function).stored_once()
        for slot in function.slots:
            if slot not in self.forwarded:
                self.values[slot] = self.allocate(slot.size, slot.alignment)

    def allocate(self, size: int, alignment: int) -> str:
        """The generic address of a new slot. Only the prologue may make one."""
        # An array that is indexed at run time stays in AMD's registers only if its elements have the right size.
        element = alignment if alignment <= 8 else 4
        type = f"i{8 * size}" if size == element else f"[{-(-size // element)} x i{8 * element}]"
        if not self.slot_space:
            return self.assign(f"alloca {type}, align {alignment}")
        slot = self.assign(f"alloca {type}, align {alignment}, addrspace({self.slot_space})")
        return self.assign(f"addrspacecast {pointer(self.slot_space)} {slot} to {self.ptr}")

    def adopt_argument(self, parameter: ir.Parameter, struct_pointer: str) -> None:
        """Make a kernel's global pointer generic, or copy a struct that it was given a `struct_pointer` to."""
        argument = self.values[parameter]
        if parameter.by_value:
            size, alignment = parameter.by_value
            self.values[parameter] = copy = self.allocate(size, alignment)
            addresses = f"{self.ptr} align {alignment} {copy}", f"{struct_pointer} align {alignment} {argument}"
            self.call("void", "llvm.memcpy", *addresses, f"i64 {size}", "i1 false")
        elif parameter.type == "ptr":
            self.values[parameter] = self.assign(
                f"addrspacecast {pointer(self.spaces['global'])} {argument} to {self.ptr}"
            )

    def emit_block(self, block: ir.Block) -> None:
        self.start(self.labels[block])
        for instruction in block.instructions:
            self.emit_instruction(instruction)

    def emit_instruction(self, instruction: ir.Instruction) -> None:
        if self.line_tables:
            self.line_tables.move_to(instruction.where)
        if result := self.handlers[type(instruction)](instruction):
            self.values[instruction] = result

    # Arithmetic

    def emit_binary(self, binary: ir.Binary) -> str:
        if binary.operator == "fdiv":
            flags = self.approximation(binary.type)
        elif binary.type[0] == "f":
            flags = self.contraction
        else:
            flags = "nsw " if binary.no_overflow and binary.operator in ("add", "sub", "mul", "shl") else ""
        left, right = binary.operands
        return self.assign(f"{binary.operator} {flags}{self.typed(left)}, {self.value(right)}")

    def emit_negate(self, negate: ir.Negate) -> str:
        return self.assign(f"fneg {self.contraction}{self.typed(negate.operands[0])}")

    def emit_compare(self, compare: ir.Compare) -> str:
        left, right = compare.operands
        opcode = "fcmp" if left.type[0] == "f" else "icmp"
        return self.assign(f"{opcode} {compare.predicate} {self.typed(left)}, {self.value(right)}")

    def emit_convert(self, convert: ir.Convert) -> str:
        operand = self.typed(convert.operands[0])
        if convert.kind in ("fptrunc", "sitofp", "uitofp") and convert.type == "f16":
            return self.assign_half(f"{convert.kind} {operand} to half")
        if convert.kind not in ("fptosi", "fptoui"):
            return self.assign(f"{convert.kind} {operand} to {self.types[convert.type]}")
        if convert.type == "i128":  # for which the intrinsic becomes a call into a library that GPUs lack
            return self.saturate(convert, "f64")
        return self.call(convert.type, f"llvm.{convert.kind}.sat", operand)

    def assign_half(self, conversion: str) -> str:
        """Write a conversion to half, and the copy by which a workaround keeps LLVM from looking through it."""
        if not self.half_copy:
            return self.assign(conversion)
        copy = self.name()
        self.write(f"{copy}.half = {conversion}")
        for instruction in self.half_copy:
            self.write(instruction.format(copy=copy, half=f"{copy}.half"))
        return copy

    @cached_property
    def half_copy(self) -> list[str]:
        """Empty unless the module makes a float of an integer that could overflow a half."""
        for function in self.module.functions:
            for instruction in flow.instructions(function.blocks):
                if type(instruction) is ir.Convert and instruction.kind in ("sitofp", "uitofp"):
                    integer = instruction.operands[0]
                    if type(integer) is not ir.Constant and ir.SIZES[integer.type] >= 4:
                        return [line for each in workarounds.needed_for(self.target.family) for line in each.half_copy]
        return []

    def saturate(self, convert: ir.Convert, through: ir.Type) -> str:
        """Convert to an integer by way of a type of float that can hold its limits."""
        operand, type, bits = self.typed(convert.operands[0]), convert.type, 8 * ir.SIZES[convert.type]
        if convert.operands[0].type != through:
            operand = f"{self.types[through]} " + self.assign(f"fpext {operand} to {self.types[through]}")
        low, limit = (-(2 ** (bits - 1)), 2 ** (bits - 1)) if convert.kind == "fptosi" else (0, 2**bits)
        result = self.convert_in_range(convert, operand)
        for predicate, bound, value in (("olt", low, low), ("oge", limit, limit - 1), ("uno", 0, 0)):
            outside = self.assign(f"fcmp {predicate} {operand}, {constant('f64', bound)}")
            result = self.assign(f"select i1 {outside}, {type} {value}, {type} {result}")
        return result

    def convert_in_range(self, convert: ir.Convert, operand: str) -> str:
        return self.assign(f"{convert.kind} {operand} to {convert.type}")

    def emit_select(self, select: ir.Select) -> str:
        return self.assign(f"select {', '.join(map(self.typed, select.operands))}")

    # Memory

    def emit_offset(self, offset: ir.Offset) -> str:
        base, index = map(self.value, offset.operands)
        element = "i8" if offset.stride == 1 else f"[{offset.stride} x i8]"
        return self.assign(f"getelementptr {self.offset_flags}{element}, {self.ptr} {base}, i64 {index}")

    def emit_load(self, load: ir.Load) -> str:
        if load.operands[0] in self.forwarded:
            return self.values[load.operands[0]]
        opcode = "load volatile" if load.volatile else "load"
        return self.assign(
            f"{opcode} {self.types[load.type]}, {self.ptr} {self.value(load.operands[0])}, align {load.alignment}"
        )

    def emit_store(self, store: ir.Store) -> None:
        address, value = store.operands
        if address in self.forwarded:
            self.values[address] = self.value(value)
            return
        opcode = "store volatile" if store.volatile else "store"
        self.write(f"{opcode} {self.typed(value)}, {self.ptr} {self.value(address)}, align {store.alignment}")

    def emit_copy(self, copy: ir.Copy) -> None:
        if copy.size == copy.alignment == 16:
            # A float4 or its like. As a vector it stays one access, which as bytes it often does not.
            volatile = "volatile " if copy.volatile else ""
            destination, source = map(self.value, copy.operands)
            vector = self.assign(f"load {volatile}<4 x i32>, {self.ptr} {source}, align 16")
            self.write(f"store {volatile}<4 x i32> {vector}, {self.ptr} {destination}, align 16")
            return
        destination, source = (f"{self.ptr} align {copy.alignment} {self.value(address)}" for address in copy.operands)
        self.call("void", "llvm.memcpy", destination, source, f"i64 {copy.size}", f"i1 {int(copy.volatile)}")

    def emit_zero(self, zero: ir.Zero) -> None:
        destination = f"{self.ptr} align {zero.alignment} {self.value(zero.operands[0])}"
        note = f", !{UNASKED} !{{}}" if zero.is_unasked and self.notes_unasked else ""
        self.write(f"call void @llvm.memset({destination}, i8 0, i64 {zero.size}, i1 {int(zero.volatile)}){note}")

    def primitive_shared_address(self, primitive: ir.Primitive) -> str:
        shared = pointer(self.spaces["shared"])
        address = self.assign(f"addrspacecast {self.typed(primitive.operands[0])} to {shared}")
        return self.assign(f"ptrtoint {shared} {address} to i32")

    def primitive_shared_pointer(self, primitive: ir.Primitive) -> str:
        shared = pointer(self.spaces["shared"])
        address = self.assign(f"inttoptr {self.typed(primitive.operands[0])} to {shared}")
        return self.assign(f"addrspacecast {shared} {address} to {self.ptr}")

    # Calls

    def emit_call(self, call: ir.Call) -> str | None:
        callee = call.operands[0]
        name = self.symbol(callee) if isinstance(callee, ir.Function) and not callee.blocks else self.value(callee)
        text = f"call {self.types[call.type]} {name}({', '.join(self.arguments(call))})"
        if not isinstance(callee, ir.Function):
            text += " convergent"
        if call.type != "void":
            return self.assign(text)
        self.write(text)
        return None

    def arguments(self, call: ir.Call) -> list[str]:
        return [self.typed(argument) for argument in call.operands[1:]]

    def emit_print(self, call: ir.Print) -> str:
        raise unsupported(call.where, f"printf on {self.target.name}")

    def emit_assembly(self, assembly: ir.Assembly) -> None:
        raise unsupported(assembly.where, f"inline assembly on {self.target.name}")

    # Control flow

    def emit_jump(self, jump: ir.Jump) -> None:
        text = f"br label %{self.labels[jump.targets[0]]}"
        if jump.unroll is not None:
            hint = {0: 'enable"', 1: 'disable"'}.get(jump.unroll, f'count", i32 {jump.unroll}')
            hints = f'!{{!"llvm.loop.unroll.{hint}}}'
            if jump.is_counted:
                # Without a follow-up, LLVM would forbid ptxas to unroll the loop further.
                ends = '!{!"llvm.loop.mustprogress"}'
                hints += f', {ends}, !{{!"llvm.loop.unroll.followup_unrolled", {ends}}}'
            text += ", !llvm.loop " + self.node(f"distinct !{{!{len(self.nodes)}, {hints}}}")
        self.write(text)

    def emit_branch(self, branch: ir.Branch) -> None:
        if_true, if_false = branch.targets
        condition = self.value(branch.operands[0])
        self.write(f"br i1 {condition}, label %{self.labels[if_true]}, label %{self.labels[if_false]}")

    def emit_switch(self, switch: ir.Switch) -> None:
        pairs = zip(switch.operands, switch.targets, strict=True)
        default, *cases = (f"{self.typed(value)}, label %{self.labels[target]}" for value, target in pairs)
        self.write(f"switch {default} [{' '.join(cases)}]")

    def emit_return(self, instruction: ir.Return) -> None:
        self.write(f"ret {self.typed(instruction.operands[0])}" if instruction.operands else "ret void")
