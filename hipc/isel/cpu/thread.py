"""One GPU thread's code on the CPU: its arithmetic, memory and calls, and how it prints and fails.

Every function takes the worker and the thread's position as hidden parameters. There is no unwinding: a thread that
must stop sets `halted` in the worker and returns, and each caller tests for that.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import cache, partial
from string import Template
from typing import Any

from hipc import ir
from hipc.abi import cpu as cpu_abi
from hipc.abi.cpu import ASK, MAX_STACK, OFFSETS, POSITION, PREFIX, PRINT, TABLES, Arena, Site, Tables
from hipc.analysis.flow import instructions
from hipc.analysis.loops import find_loops
from hipc.analysis.storage import Storage, addresses
from hipc.base.diagnostics import diagnose, unsupported
from hipc.base.source import Token
from hipc.isel.emitter import Emitter
from hipc.isel.portable import INTRINSICS
from hipc.isel.writer import TYPES, constant, quote
from hipc.simt.contraction import contract
from hipc.simt.flatten import flatten, function_addresses
from hipc.simt.instructions import DIVISIONS, Burn, Fail, duplicate, has_body, length, make_interruptible, root_of
from hipc.targets import Configuration

FLUSHING = frozenset({"fma", "sqrt", "minimum", "maximum", "floor", "ceil"})
PLAIN_ATOMICS = {"atomic_add": "add", "atomic_and": "and", "atomic_or": "or", "atomic_xor": "xor"}
CALL_COST = 16
MAX_INLINED_FRAME = 1024  # LLVM would add a larger one to its callers' frames, even on paths that never call it
MAX_QUOTED = 400  # characters of a source line: each site keeps its own, and generated code can be one long line


@cache
def support(path: str, warp_size: int) -> str:
    """The text of a file of LLVM IR beside this one."""
    constants = {name: value for name, value in vars(cpu_abi).items() if isinstance(value, int)}
    with open(os.path.join(os.path.dirname(__file__), path), encoding="utf-8") as file:
        return Template(file.read()).substitute(constants | OFFSETS, WARP=warp_size)


class ThreadEmitter(Emitter):
    offset_flags = ""  # a check must be able to look at an address that is out of bounds
    intrinsics = INTRINSICS | {f"native_{name}": f"llvm.{name}" for name in ("exp2", "log2", "sqrt", "sin", "cos")}

    def __init__(self, module: ir.Module, configuration: Configuration) -> None:
        super().__init__(flatten(module), configuration._replace(line_tables=False))
        self.contraction = ""
        for function in self.module.functions:
            if not function.kernel and local_bytes(function) > MAX_STACK:
                _replace_by_overflow(function)
        for function in self.module.functions if configuration.contract else ():
            contract(function)
        self.values.update({function: self.value(number) for function, number in function_addresses(module).items()})
        self.handlers.update({Fail: self.emit_fail, Burn: self.emit_burn})
        for kind in (ir.Load, ir.Store, ir.Copy, ir.Zero):
            self.handlers[kind] = partial(self.emit_access, self.handlers[kind])
        self.context_types = {"thread": "i64", "stack": "i64", **dict.fromkeys(POSITION, "i32")}
        self.context: dict[str, str] = {}  # the values of the hidden parameters, but for the worker
        self.homes: dict[ir.Value, Any] = {}  # the slots that are not on the stack
        self.independence = ""  # the metadata that tells LLVM that no other thread of this loop touches an address
        self.tables = Tables(worker_size=0, shared_end=0, tags=0, sites=[], objects=[], formats=[], kernels={})
        self.site_numbers: dict[tuple[object, ...], int] = {}
        self.site("", "", module.where)  # so that site 0 means no fault

        self.arena = Arena()
        alignment = max((variable.alignment for variable in module.globals), default=1)
        dynamic = self.arena.reserve(cpu_abi.MAX_SHARED, alignment)
        self.shared: dict[ir.Value, int] = {
            variable: dynamic if variable.dynamic else self.arena.reserve(variable.size, variable.alignment)
            for variable in module.globals
            if variable.space == "shared"
        }

    # The module

    def symbol(self, entity: ir.Function | ir.Global) -> str:
        is_intrinsic = isinstance(entity, ir.Function) and not entity.blocks
        return "@" + quote(entity.symbol if is_intrinsic else PREFIX + entity.symbol)

    def define_global(self, variable: ir.Global) -> None:
        if variable.space != "shared":
            variable = duplicate(variable)
            variable.alignment = max(variable.alignment, 16)
            if variable.exported:  # the host writes it with plain stores
                variable.space, variable.read_only = "global", False
            super().define_global(variable)

    def variable_linkage(self, variable: ir.Global) -> str:
        """Never internal, because an optimised copy of a kernel is linked to the variables of the first."""
        return ""

    def finish(self) -> None:
        self.lines.append(support("support.ll", self.configuration.warp_size))
        self.tables["worker_size"] = max(self.tables["worker_size"], self.arena.end)
        self.tables["shared_end"] = self.arena.end
        text = json.dumps(self.tables, separators=(",", ":")) + "\0"
        self.declare(f"@{TABLES} = constant [{len(text)} x i8] c{quote(text)}")

    # Functions

    def define_function(self, function: ir.Function) -> None:
        storage = Storage(function)
        for loop in find_loops(function):
            if not loop.counter(storage):
                make_interruptible(loop)
        # Recursion can take for ever too.
        if any(isinstance(instruction, ir.Call) for instruction in instructions(function.blocks)):
            function.blocks[0].instructions.insert(0, Burn("void", [], function.where, CALL_COST))
        self.context = {name: f"%{name}" for name in self.context_types}
        self.homes = {}
        super().define_function(function)
        self.lines.pop()
        self.end_function(function.result)

    def end_function(self, result: ir.Type) -> None:
        self.start("halt")
        self.write("ret void" if result == "void" else f"ret {TYPES[result]} zeroinitializer")
        self.lines.append("}")

    def attributes(self, function: ir.Function) -> list[str]:
        if function.inline == "never" or local_bytes(function) > MAX_INLINED_FRAME:
            return ["nounwind", "noinline"]
        return ["nounwind"]

    def parameter_type(self, parameter: ir.Parameter) -> str:
        return TYPES[parameter.type]

    def parameters(self, function: ir.Function) -> list[str]:
        hidden = [f"{type} %{name}" for name, type in self.context_types.items()]
        return ["ptr %worker", *hidden, *super().parameters(function)]

    def arguments(self, call: ir.Call) -> list[str]:
        hidden = ["ptr %worker", *(f"{type} {self.context[name]}" for name, type in self.context_types.items())]
        return hidden * has_body(call) + super().arguments(call)

    def prologue(self, function: ir.Function) -> None:
        self.allocate_slots(function.slots)
        self.address_shared_memory(function.blocks)
        self.enter_function(function)
        for slot in function.slots:
            self.clear(slot)

    def enter_function(self, function: ir.Function) -> None:
        """The slots have addresses, but nothing has touched them.

        The stack is counted, so that a fault does not depend on what LLVM inlines. It is measured as well, since the
        count is only an estimate.
        """
        frame = local_bytes(function) + 8 * length(function.blocks) + 256
        self.context["stack"] = self.assign(f"add i64 %stack, {frame}")
        counted = self.assign(f"icmp ule i64 {self.context['stack']}, {MAX_STACK}")
        measured = self.assign(f"icmp ugt ptr {self.call('ptr', 'llvm.stacksave')}, {self.get('ptr', 'stack_floor')}")
        self.require(self.assign(f"and i1 {counted}, {measured}"), self.site("trap", "stack overflow", function.where))

    def allocate_slots(self, slots: list[ir.Slot]) -> None:
        for slot in slots:
            self.values[slot] = self.allocate(slot.size, slot.alignment)

    def clear(self, slot: ir.Slot) -> None:
        """LLVM must never see a read of an uninitialised slot."""
        self.fill(self.value(slot), 0, str(slot.size))

    def fill(self, address: str, byte: int, size: str) -> None:
        self.call("void", "llvm.memset", f"ptr {address}", f"i8 {byte}", f"i64 {size}", "i1 false")

    def address_shared_memory(self, blocks: list[ir.Block]) -> None:
        used = dict.fromkeys(value for user in instructions(blocks) for value in user.operands if value in self.shared)
        self.values.update({variable: self.at("%worker", self.shared[variable]) for variable in used})

    def emit_call(self, call: ir.Call) -> str | None:
        result = super().emit_call(call)
        if has_body(call):
            with self.only_if(self.assign(f"icmp ne i32 {self.get('i32', 'halted')}, 0")):
                if not call.where.site.source.in_library and call.operands[0].where.site.source.in_library:  # type: ignore[attr-defined]
                    self.put("i32", "caller", str(self.site("", "", call.where)))
                self.halt()
        return result

    # The worker

    def at(self, base: str, offset: int | str) -> str:
        return self.assign(f"getelementptr i8, ptr {base}, i64 {offset}")

    def field(self, name: str, base: str = "%worker") -> str:
        return self.at(base, OFFSETS[name])

    def get(self, type: str, name: str, base: str = "%worker") -> str:
        return self.assign(f"load {type}, ptr {self.field(name, base)}")

    def put(self, type: str, name: str, value: str, base: str = "%worker") -> None:
        self.write(f"store {type} {value}, ptr {self.field(name, base)}")

    def site(self, fault: str, text: str, where: Token, *access: int) -> int:
        key = fault, text, where.site, *access
        if key not in self.site_numbers:
            self.site_numbers[key] = len(self.site_numbers)
            _, _, file, line, column, source_line, length, _ = diagnose("error", where.site, text)
            source_line = source_line[:MAX_QUOTED] if column < MAX_QUOTED else ""
            in_library = where.site.source.in_library
            self.tables["sites"].append(Site(fault, text, file, line, column, source_line, length, in_library, *access))
        return self.site_numbers[key]

    def halt(self) -> None:
        self.write("br label %halt")
        self.start(self.label())

    def halt_unless(self, condition: str) -> None:
        after = self.label()
        self.write(f"br i1 {condition}, label %{after}, label %halt")
        self.start(after)

    def fail(self, site: int, *details: str) -> None:
        """The details are up to four i64 values."""
        values = [f"i64 {value}" for value in (self.context["thread"], *details, "0", "0", "0", "0")[:5]]
        self.call("void", "fault", "ptr %worker", f"i32 {site}", *values)
        self.halt()

    def require(self, condition: str, site: int, *details: str) -> None:
        with self.only_if(self.assign(f"xor i1 {condition}, true")):
            self.fail(site, *details)

    def burn(self, amount: str) -> None:
        self.halt_unless(self.call("i1", "burn", "ptr %worker", f"i64 {amount}"))

    def emit_burn(self, burn: Burn) -> None:
        self.burn(str(burn.amount))

    def emit_fail(self, fail: Fail) -> None:
        self.fail(self.site("trap", fail.message, fail.where))

    def primitive_trap(self, primitive: ir.Primitive) -> None:
        self.fail(self.site("trap", "the kernel called __trap", primitive.where))

    def primitive_unreachable(self, primitive: ir.Primitive) -> None:
        self.fail(self.site("trap", "code that was declared unreachable was reached", primitive.where))

    def primitive_assert_fail(self, primitive: ir.Primitive) -> None:
        condition = self.assign(f"ptrtoint {self.typed(primitive.operand('condition'))} to i64")
        self.fail(self.site("assert", "", primitive.where), condition)

    def emit_print(self, call: ir.Print) -> str:
        """The host formats the text. The result is the number of arguments, as in CUDA."""
        if len(call.operands) + 2 > cpu_abi.MAX_VALUES:
            raise unsupported(call.where, f"printf with more than {cpu_abi.MAX_VALUES - 2} arguments on the CPU")
        self.tables["formats"].append(call.format.decode("latin-1"))
        heading = [ir.Constant("i64", len(self.tables["formats"]) - 1), ir.Constant("i64", len(call.operands))]
        for index, value in enumerate([*heading, *call.operands]):
            word = (
                f"i64 {self.assign(f'sext {self.typed(value)} to i64')}" if value.type == "i32" else self.typed(value)
            )
            self.write(f"store {word}, ptr {self.at('%worker', OFFSETS['values'] + 8 * index)}")
        self.halt_unless(self.call("i1", ASK, "ptr %worker", f"i32 {PRINT}"))
        return str(len(call.operands))

    # Memory

    def emit_access(self, emit: Callable[[ir.Access], str | None], access: ir.Access) -> str | None:
        # A promise of alignment gains nothing, and if it is false LLVM's choice of instruction may crash.
        unaligned = duplicate(access)
        unaligned.alignment = 1
        result = emit(unaligned)
        # The threads of a loop take turns with one stack slot, so accesses to it do depend on each other.
        roots = [root_of(access.operands[index]) for index, _ in addresses(access)]
        if not access.volatile and any(root in self.homes or not isinstance(root, ir.Slot) for root in roots):
            self.lines[-1] += self.independence
        return result

    def read_modify_write(self, primitive: ir.Primitive) -> str:
        """A block never leaves its core, so on shared memory the commonest atomics need no lock."""
        address, value = primitive.operands[:2]
        if root_of(address) not in self.shared or primitive.row.name not in PLAIN_ATOMICS:
            return super().read_modify_write(primitive)
        type, operator = TYPES[value.type], "f" * (value.type[0] == "f") + PLAIN_ATOMICS[primitive.row.name]
        old = self.assign(f"load {type}, {self.typed(address)}")
        self.write(
            f"store {type} {self.assign(f'{operator} {type} {old}, {self.value(value)}')}, {self.typed(address)}"
        )
        return old

    def primitive_copy_bytes(self, primitive: ir.Primitive) -> None:
        self.primitive_move_bytes(primitive)

    # Arithmetic

    def emit_instruction(self, instruction: ir.Instruction) -> None:
        """Under fast math, GPUs flush denormal floats. The CPU's own switch for that would flush doubles as well."""
        if not self.configuration.fast_math or not _flushes(instruction):
            return super().emit_instruction(instruction)
        flushed = duplicate(instruction)
        flushed.operands = [value if _flushes(value) else self.flush(value) for value in instruction.operands]
        super().emit_instruction(flushed)
        self.values[instruction] = self.value(self.flush(flushed))
        return None

    def flush(self, value: ir.Value) -> ir.Value:
        if value.type != "f32":
            return value
        size = self.call("float", "llvm.fabs", self.typed(value))
        tiny = self.assign(f"fcmp olt float {size}, {constant('f32', 2.0**-126)}")
        zero = self.call("float", "llvm.copysign", "float 0.0", self.typed(value))
        flushed = duplicate(value) if isinstance(value, ir.Instruction) else ir.Parameter("f32", "")
        self.values[flushed] = self.assign(f"select i1 {tiny}, float {zero}, {self.typed(value)}")
        return flushed

    def emit_binary(self, binary: ir.Binary) -> str:
        if binary.operator not in DIVISIONS:
            return super().emit_binary(binary)
        # A CPU traps where a GPU gives some value: on a zero, and on the lowest integer over -1.
        type, (left, right) = binary.type, map(self.value, binary.operands)
        traps = self.assign(f"icmp eq {type} {right}, 0")
        if binary.operator[0] == "s":
            lowest = self.assign(f"icmp eq {type} {left}, {-(2 ** (8 * ir.SIZES[type] - 1))}")
            overflows = self.assign(f"and i1 {self.assign(f'icmp eq {type} {right}, -1')}, {lowest}")
            traps = self.assign(f"or i1 {traps}, {overflows}")
        divisor = self.assign(f"select i1 {traps}, {type} 1, {type} {right}")
        return self.assign(f"{binary.operator} {type} {left}, {divisor}")

    def emit_convert(self, convert: ir.Convert) -> str:
        if (convert.operands[0].type, convert.type) == ("f64", "f16"):
            return self.assign_half(f"call half @double_to_half({self.typed(convert.operands[0])})")
        return super().emit_convert(convert)

    def primitive_fma(self, primitive: ir.Primitive) -> str:
        if primitive.type != "f16":
            return self.intrinsic(primitive, "llvm.fma")
        # Whenever a double cannot hold the exact result, what it drops is too small to decide the rounding.
        wide = [f"double {self.assign(f'fpext {self.typed(value)} to double')}" for value in primitive.operands]
        return self.call("half", "double_to_half", f"double {self.call('double', 'llvm.fmuladd', *wide)}")

    def primitive_native_reciprocal(self, primitive: ir.Primitive) -> str:
        return self.assign(f"fdiv float 1.0, {self.operand(primitive, 'value')}")

    def primitive_native_rsqrt(self, primitive: ir.Primitive) -> str:
        return self.assign(f"fdiv float 1.0, {self.intrinsic(primitive, 'llvm.sqrt')}")

    def approximation(self, type: ir.Type) -> str:
        """Exact is within what fast math allows, and the same on every CPU."""
        return ""

    # Where a thread is

    def primitive_thread_index(self, primitive: ir.Primitive) -> str:
        axis = self.choice(primitive, "axis", ("0", "1", "2"))
        return self.context[f"{primitive.row.name}.{axis}"]

    primitive_block_index = primitive_block_size = primitive_grid_size = primitive_thread_index

    def lane(self) -> str:
        lane = self.assign(f"and i64 {self.context['thread']}, {self.configuration.warp_size - 1}")
        return self.assign(f"trunc i64 {lane} to i32")

    def primitive_sleep(self, primitive: ir.Primitive) -> None:
        """A loop that waits yields by itself."""


def local_bytes(function: ir.Function) -> int:
    """With the padding that a slot may need if it is aligned beyond the stack itself."""
    return sum(slot.size + max(slot.alignment - 16, 0) for slot in function.slots)


def _replace_by_overflow(function: ir.Function) -> None:
    """A frame is allocated before any code can check it, so one that can never fit must not be there at all."""
    message = f"stack overflow: '{function.name}' alone needs {local_bytes(function)} bytes of local memory"
    results: list[ir.Value] = [] if function.result == "void" else [ir.Constant(function.result, 0)]
    body = [Fail("void", [], function.where, message), ir.Return("void", results, function.where, [])]
    function.slots, function.blocks = [], [ir.Block(body)]


def _flushes(value: ir.Value) -> bool:
    if isinstance(value, ir.Primitive):
        return value.type == "f32" and (value.row.name in FLUSHING or value.row.name.startswith("native_"))
    return isinstance(value, ir.Binary | ir.Compare) and value.operands[0].type == "f32"
