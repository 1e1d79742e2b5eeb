"""One GPU thread's code on the CPU: its arithmetic, memory, calls and warp operations, and how it prints and fails.

`kernels` writes the loops and the scheduler around that code. Checks arrive as IR, so nothing here knows of them.

Every function takes the worker and the thread's position as hidden parameters. There is no unwinding: a thread that
must stop sets `halted` in the worker and returns, and each caller tests for that.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from string import Template

from hipc import ir
from hipc.abi import cpu as cpu_abi
from hipc.abi.cpu import ASK, MAX_STACK, OFFSETS, POSITION, PREFIX, PRINT, STACK_SIZE, TABLES, TAG_SHIFT
from hipc.analysis.flow import instructions
from hipc.analysis.storage import addresses, root_of
from hipc.base.diagnostics import unsupported
from hipc.isel.cpu.kernels import KernelWriter
from hipc.isel.emitter import Emitter
from hipc.isel.portable import INTRINSICS
from hipc.isel.writer import TYPES, constant, quote
from hipc.simt.instructions import DIVISIONS, Fail, LineMarker, PreemptionPoint, Private, Yield, duplicate, has_body
from hipc.simt.machine import LAUNCH, THREAD, WORKER, Require, SourceLane, StopIfHalted, SupportCall
from hipc.simt.program import Program, active_flags, local_bytes
from hipc.targets import Configuration

SUPPORT = os.path.join(os.path.dirname(__file__), "support.ll")
FLUSHING = frozenset({"fma", "sqrt", "minimum", "maximum", "floor", "ceil"})
PLAIN_ATOMICS = {"atomic_add": "add", "atomic_and": "and", "atomic_or": "or", "atomic_xor": "xor"}
MAX_INLINED_FRAME = 1024  # LLVM would add a larger one to its callers' frames, even on paths that never call it
LINE_MARKER = "load volatile i8, ptr %worker"
HIDDEN = {"stack": "i64", **dict.fromkeys(POSITION, "i32")}  # the hidden parameters after the worker and the thread


@cache
def library_text(path: str, warp_size: int) -> str:
    """A file of LLVM IR, with the ABI's constants filled in."""
    constants = {name: value for name, value in vars(cpu_abi).items() if isinstance(value, int)}
    with open(path, encoding="utf-8") as file:
        return Template(file.read()).substitute(constants | OFFSETS, WARP=warp_size)


class CpuEmitter(Emitter):
    offset_flags = ""  # a check must be able to look at an address that is out of bounds
    debug_kind = "FullDebug"  # without which gdb is not told the names of functions
    intrinsics = INTRINSICS | {f"native_{name}": f"llvm.{name}" for name in ("exp2", "log2", "sqrt", "sin", "cos")}

    kernel: KernelWriter  # of the kernel that is being written. Only kernels have warp operations

    def __init__(self, program: Program, numbers: dict[ir.Value, ir.Constant], configuration: Configuration) -> None:
        """`numbers` stand for the addresses of functions."""
        super().__init__(program.module, configuration)
        self.program = program
        self.contraction = ""
        self.values.update({WORKER: "%worker", LAUNCH: "%launch"})
        self.values.update({function: self.value(number) for function, number in numbers.items()})
        self.handlers.update(
            {
                Fail: self.emit_fail,
                PreemptionPoint: self.emit_preemption_point,
                LineMarker: self.emit_line_marker,
                Private: self.emit_private,
                Yield: self.emit_yield,
                SupportCall: self.emit_support_call,
                Require: self.emit_require,
                StopIfHalted: self.emit_stop_if_halted,
                SourceLane: self.emit_source_lane,
            }
        )
        for kind in (ir.Load, ir.Store, ir.Copy, ir.Zero):
            self.handlers[kind] = partial(self.emit_access, self.handlers[kind])
        self.context: dict[str, str] = {}  # the values of the `HIDDEN` parameters
        self.independence = ""  # the metadata that tells LLVM that no other thread of this loop touches an address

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
        for path in (SUPPORT, *self.program.libraries):
            self.lines.append(library_text(path, self.configuration.warp_size))
        text = json.dumps(self.program.tables, separators=(",", ":")) + "\0"
        self.declare(f"@{TABLES} = constant [{len(text)} x i8] c{quote(text)}")

    # Functions

    def define_function(self, function: ir.Function) -> None:
        if function.kernel:
            self.function = function
            self.kernel = KernelWriter(self, self.program.kernels[function])
            self.kernel.write_kernel()
            return
        self.values[THREAD] = "%thread"
        self.context = {name: f"%{name}" for name in HIDDEN}
        super().define_function(function)
        self.lines.pop()
        self.end_function(function.result)

    def end_function(self, result: ir.Type) -> None:
        if self.line_tables:
            self.line_tables.move_to_no_line()
        self.start("halt")
        self.write("ret void" if result == "void" else f"ret {TYPES[result]} zeroinitializer")
        self.lines.append("}")
        if self.line_tables:
            self.line_tables.leave()

    @contextmanager
    def without_lines(self) -> Iterator[None]:
        """Around code of the compiler's own, which only borrows places in the source."""
        line_tables, self.line_tables = self.line_tables, None
        yield
        self.line_tables = line_tables

    def attributes(self, function: ir.Function) -> list[str]:
        if function.inline == "never" or local_bytes(function) > MAX_INLINED_FRAME:
            return ["nounwind", "noinline"]
        return ["nounwind"]

    def parameter_type(self, parameter: ir.Parameter) -> str:
        return TYPES[parameter.type]

    def parameters(self, function: ir.Function) -> list[str]:
        hidden = [f"{type} %{name}" for name, type in HIDDEN.items()]
        return ["ptr %worker", "i64 %thread", *hidden, *super().parameters(function)]

    def arguments(self, call: ir.Call) -> list[str]:
        if not has_body(call):
            return super().arguments(call)
        hidden = [f"{type} {self.context[name]}" for name, type in HIDDEN.items()]
        return ["ptr %worker", self.typed(THREAD), *hidden, *super().arguments(call)]

    def prologue(self, function: ir.Function) -> None:
        self.allocate_slots(function.slots)
        self.address_shared_memory(instructions(function.blocks))
        self.check_stack(function)
        for slot in function.slots:
            self.clear(slot)

    def check_stack(self, function: ir.Function) -> None:
        """The slots have addresses, but nothing has touched them.

        The stack is counted, so that a fault does not depend on what LLVM inlines. It is measured as well, since the
        count is only an estimate.
        """
        self.context["stack"] = self.assign(f"add i64 %stack, {self.program.frames[function]}")
        counted = self.assign(f"icmp ule i64 {self.context['stack']}, {MAX_STACK}")
        measured = self.assign(f"icmp ugt ptr {self.call('ptr', 'llvm.stacksave')}, {self.get('ptr', 'stack_floor')}")
        site = self.program.site("trap", "stack overflow", function.where)
        self.require(self.assign(f"and i1 {counted}, {measured}"), site)

    def allocate_slots(self, slots: list[ir.Slot]) -> None:
        for slot in slots:
            self.values[slot] = self.allocate(slot.size, slot.alignment)

    def clear(self, slot: ir.Slot) -> None:
        """LLVM must never see a read of an uninitialised slot."""
        self.fill(self.value(slot), 0, str(slot.size))

    def fill(self, address: str, byte: int, size: str) -> None:
        self.call("void", "llvm.memset", f"ptr {address}", f"i8 {byte}", f"i64 {size}", "i1 false")

    def address_shared_memory(self, code: Iterable[ir.Instruction]) -> None:
        """Name the shared variables that some code uses."""
        shared = self.program.shared
        if shared:
            used = dict.fromkeys(value for user in code for value in user.operands if value in shared)
            self.values.update({variable: self.at("%worker", shared[variable]) for variable in used})

    def emit_call(self, call: ir.Call) -> str | None:
        result = super().emit_call(call)
        if has_body(call):
            with self.only_if(self.assign(f"icmp ne i32 {self.get('i32', 'halted')}, 0")):
                site = self.program.call_site(call)
                self.call("void", "note_call", f"ptr {self.field('calls')}", f"i32 {site}")
                self.halt()
        return result

    def emit_support_call(self, call: SupportCall) -> str:
        return self.call(TYPES[call.type], call.name, *map(self.typed, call.operands))

    def emit_jump(self, jump: ir.Jump) -> None:
        """LLVM vectorises only innermost loops, so a short one inside a loop over threads had better be unrolled."""
        if self.independence and jump in self.kernel.plan.cuts.unrollable:
            jump = ir.Jump("void", [], jump.where, jump.targets, unroll=0)
        super().emit_jump(jump)

    def emit_line_marker(self, marker: LineMarker) -> None:
        self.write(LINE_MARKER)

    def emit_yield(self, instruction: Yield) -> None:
        self.kernel.leave_region(self.typed(instruction.operands[0]))

    # The worker

    def at(self, base: str, offset: int | str) -> str:
        return self.assign(f"getelementptr i8, ptr {base}, i64 {offset}")

    def field(self, name: str, base: str = "%worker") -> str:
        return self.at(base, OFFSETS[name])

    def get(self, type: str, name: str, base: str = "%worker") -> str:
        return self.assign(f"load {type}, ptr {self.field(name, base)}")

    def put(self, type: str, name: str, value: str, base: str = "%worker") -> None:
        self.write(f"store {type} {value}, ptr {self.field(name, base)}")

    def element(self, start: int, stride: int, thread: str | None = None) -> str:
        """The address of a thread's element of an array in the worker's memory. By default, of the current thread's."""
        array, thread = self.at("%worker", start), thread or self.value(THREAD)
        return self.assign(f"getelementptr inbounds [{stride} x i8], ptr {array}, i64 {thread}")

    def emit_private(self, private: Private) -> str:
        return self.element(private.start, private.stride)

    def halt(self) -> None:
        self.write("br label %halt")
        self.start(self.label())

    def halt_unless(self, condition: str) -> None:
        after = self.label()
        self.write(f"br i1 {condition}, label %{after}, label %halt")
        self.start(after)

    def record_fault(self, site: int, *details: str) -> None:
        """The details are up to four i64 values."""
        values = [f"i64 {value}" for value in (self.value(THREAD), *details, "0", "0", "0", "0")[:5]]
        self.call("void", "fault", "ptr %worker", f"i32 {site}", *values)

    def fail(self, site: int, *details: str) -> None:
        self.record_fault(site, *details)
        self.halt()

    def require(self, condition: str, site: int, *details: str) -> None:
        failed, after = self.label(), self.label()
        self.write(f"br i1 {condition}, label %{after}, label %{failed}")
        self.start(failed)
        self.record_fault(site, *details)
        self.write("br label %halt")
        self.start(after)

    def emit_require(self, require: Require) -> None:
        condition, *details = map(self.value, require.operands)
        self.require(condition, require.site, *details)

    def emit_stop_if_halted(self, instruction: StopIfHalted) -> None:
        self.halt_unless(self.assign(f"icmp eq i32 {self.get('i32', 'halted')}, 0"))

    def use_fuel(self, amount: str) -> None:
        self.halt_unless(self.call("i1", "use_fuel", "ptr %worker", f"i64 {amount}"))

    def emit_preemption_point(self, point: PreemptionPoint) -> None:
        self.use_fuel(str(point.fuel))

    def emit_fail(self, fail: Fail) -> None:
        self.fail(self.program.site("trap", fail.message, fail.where))

    def primitive_trap(self, primitive: ir.Primitive) -> None:
        self.fail(self.program.site("trap", "the kernel called __trap", primitive.where))

    def primitive_unreachable(self, primitive: ir.Primitive) -> None:
        self.fail(self.program.site("trap", "code that was declared unreachable was reached", primitive.where))

    def primitive_assert_fail(self, primitive: ir.Primitive) -> None:
        condition = self.assign(f"ptrtoint {self.typed(primitive.operand('condition'))} to i64")
        self.fail(self.program.site("assert", "", primitive.where), condition)

    def emit_print(self, call: ir.Print) -> str:
        """The host formats the text. The result is the number of arguments, as in CUDA."""
        if len(call.operands) + 2 > cpu_abi.MAX_VALUES:
            raise unsupported(call.where, f"printf with more than {cpu_abi.MAX_VALUES - 2} arguments on the CPU")
        self.program.tables["formats"].append(call.format.decode("latin-1"))
        heading = [ir.Constant("i64", len(self.program.tables["formats"]) - 1), ir.Constant("i64", len(call.operands))]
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
        if access.alignment != 1:
            access = duplicate(access)
            access.alignment = 1
        result = emit(access)
        if not self.independence or access.volatile:
            return result
        # The threads of a loop take turns with one stack slot, so accesses to it do depend on each other.
        roots = [root_of(access.operands[index]) for index, _ in addresses(access)]
        if any(root in self.kernel.plan.homes or not isinstance(root, ir.Slot) for root in roots):
            self.lines[-1] += self.independence
        return result

    def read_modify_write(self, primitive: ir.Primitive) -> str:
        """A block never leaves its core, so on shared memory the commonest atomics need no lock."""
        address, value = primitive.operands[:2]
        if root_of(address) not in self.program.shared or primitive.row.name not in PLAIN_ATOMICS:
            return super().read_modify_write(primitive)
        type, operator = TYPES[value.type], PLAIN_ATOMICS[primitive.row.name]
        if value.type[0] == "f":
            operator = f"f{operator}"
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

    def primitive_cooperative_launch(self, primitive: ir.Primitive) -> str:
        return self.get("i64", "cooperative_launch")

    def lies_within(self, primitive: ir.Primitive, start: str, size: int) -> str:
        address = self.assign(f"and {self.typed(primitive.operands[0])}, {(1 << TAG_SHIFT) - 1}")
        return self.assign(f"icmp ult i64 {self.assign(f'sub i64 {address}, {start}')}, {size}")

    def primitive_is_shared(self, primitive: ir.Primitive) -> str:
        worker = self.assign("ptrtoint ptr %worker to i64")
        return self.lies_within(primitive, worker, self.program.tables["shared_end"])

    def primitive_is_private(self, primitive: ir.Primitive) -> str:
        """A thread's variable is on the worker's stack, or in its memory if it has to outlast a barrier."""
        shared_end, worker_size = self.program.tables["shared_end"], self.program.tables["worker_size"]
        arrays = self.assign(f"ptrtoint ptr {self.at('%worker', shared_end)} to i64")
        stack = self.assign(f"sub i64 {self.get('i64', 'stack_floor')}, {STACK_SIZE // 2}")
        in_arrays = self.lies_within(primitive, arrays, worker_size - shared_end)
        return self.assign(f"or i1 {in_arrays}, {self.lies_within(primitive, stack, STACK_SIZE)}")

    def lane(self) -> str:
        lane = self.assign(f"and i64 {self.value(THREAD)}, {self.configuration.warp_size - 1}")
        return self.assign(f"trunc i64 {lane} to i32")

    def primitive_note_copy(self, primitive: ir.Primitive) -> None:
        """Only the race detector listens."""

    def primitive_sleep(self, primitive: ir.Primitive) -> None:
        """A loop that waits yields by itself."""

    # Warps. The operation begins the region, and its lanes published their operands in the one before.

    def lanes(self, start: int) -> str:
        return self.call("i64", "lanes", f"ptr {self.at('%worker', start)}", f"i64 {self.value(THREAD)}")

    def active(self) -> str:
        return self.lanes(OFFSETS[active_flags(self.kernel.region)])

    def is_running(self, thread: str) -> str:
        flag = self.assign(f"load i8, ptr {self.element(OFFSETS['running'], 1, thread)}")
        return self.assign(f"icmp ne i8 {flag}, 0")

    def neighbour(self, lane: str) -> str:
        """The thread of this warp that an i32 names."""
        first = self.assign(f"and i64 {self.value(THREAD)}, {-self.configuration.warp_size}")
        return self.assign(f"or i64 {first}, {self.assign(f'zext i32 {lane} to i64')}")

    def published(self, name: str, type: str, lane: str) -> str:
        """An operand, as another lane has it."""
        array, thread = self.kernel.region.published[name], self.neighbour(lane)
        return self.assign(f"load {type}, ptr {self.element(array.start, array.stride, thread)}{self.independence}")

    def emit_source_lane(self, source: SourceLane) -> str:
        return self.source_lane(source.form, self.lane(), *map(self.value, source.operands))

    def read_lane(self, shuffle: ir.Primitive, lane: str) -> str:
        """A lane that is not there gives zero, as on AMD, rather than what an earlier block left behind."""
        if self.kernel.region.together:
            is_there = self.assign(f"icmp ult i64 {self.neighbour(lane)}, {self.kernel.threads}")
        else:
            is_there = self.is_running(self.neighbour(lane))
        return self.assign(f"select i1 {is_there}, i32 {self.published('value', 'i32', lane)}, i32 0")

    def among(self, vote: ir.Primitive, lanes: str) -> str:
        return self.assign(f"and i64 {self.assign(f'and i64 {lanes}, {self.active()}')}, {self.operand(vote, 'mask')}")

    def primitive_ballot(self, primitive: ir.Primitive) -> str:
        return self.among(primitive, self.lanes(self.kernel.region.published["predicate"].start))

    def primitive_all(self, primitive: ir.Primitive) -> str:
        return self.assign(f"icmp eq i64 {self.primitive_ballot(primitive)}, {self.among(primitive, '-1')}")

    def primitive_active_mask(self, primitive: ir.Primitive) -> str:
        return self.active()

    def primitive_implicit_mask(self, primitive: ir.Primitive) -> str:
        if primitive is self.kernel.region.collective:
            return self.active()
        return super().primitive_implicit_mask(primitive)

    def primitive_publish(self, primitive: ir.Primitive) -> str:
        array = self.kernel.region.published["object"]
        return self.assign(f"ptrtoint ptr {self.element(array.start, array.stride, self.neighbour('0'))} to i64")

    def primitive_published(self, primitive: ir.Primitive) -> str:
        type = TYPES[primitive.type]
        table = self.assign(f"inttoptr {self.typed(primitive.operand('table'))} to ptr")
        address = self.assign(f"getelementptr {type}, ptr {table}, {self.typed(primitive.operand('index'))}")
        return self.assign(f"load {type}, ptr {address}, align 1")

    def primitive_check_matrix_row(self, primitive: ir.Primitive) -> None:
        """The checker has replaced it, unless checks are off."""

    def primitive_block_vote(self, primitive: ir.Primitive) -> str:
        self.declare("declare ptr @memchr(ptr, i32, i64)")
        votes = self.at("%worker", self.kernel.region.published["predicate"].start)
        dissent = self.call("ptr", "memchr", f"ptr {votes}", "i32 0", f"i64 {self.kernel.threads}")
        return self.assign(f"icmp eq ptr {dissent}, null")

    def primitive_block_barrier(self, primitive: ir.Primitive) -> None:
        """Ending the region was all that it took."""

    primitive_warp_barrier = primitive_block_barrier


def _flushes(value: ir.Value) -> bool:
    if isinstance(value, ir.Primitive):
        return value.type == "f32" and (value.row.name in FLUSHING or value.row.name.startswith("native_"))
    return isinstance(value, ir.Binary | ir.Compare) and value.operands[0].type == "f32"
