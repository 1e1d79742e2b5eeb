"""A kernel on the CPU: a function that claims blocks and runs each to its end.

`hipc.simt` cuts the kernel into regions. Here each is put in a loop over the block's threads, which LLVM can
vectorise. Where all threads go the same way, one loop leads straight to the next. Elsewhere each thread records the
state that it waits in, and the scheduler in `support.ll` picks which of them run.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hipc import ir
from hipc.abi.cpu import DEADLOCK, DONE, GATE, KINDS, MAX_WARPS, OFFSETS, POSITION, UNALIGNED, argument_offsets
from hipc.analysis.flow import instructions
from hipc.isel.writer import TYPES
from hipc.simt.instructions import has_body, is_primitive
from hipc.simt.machine import THREAD, WARPS
from hipc.simt.program import Kernel, Stage
from hipc.simt.regions import Region
from hipc.targets import MAX_BLOCK_THREADS

if TYPE_CHECKING:
    from hipc.isel.cpu.emitter import CpuEmitter

MAX_CLEARED_SIZE = 256  # a larger slot is cleared once, rather than for each thread
RECIPROCAL_BITS = 20  # enough to divide exactly any two numbers up to the size of a block
IDLE_TURNS = 16  # for each warp and idle state. Two are enough for every thread that can run to have had a turn
COUNT = f"i64 range(i64 1, {MAX_BLOCK_THREADS + 1})"

# Hints for loops. Each transformation that they forbid would cost more time to compile than it could save.
PLAIN_LOOP = '!{!"llvm.loop.disable_nonforced"}'
VECTORIZING = '!{!"llvm.loop.unroll.disable"}, !{!"llvm.loop.interleave.count", i32 1}'


class KernelWriter:
    """Writes one kernel into an emitter's module, and leaves the threads' own code to that emitter."""

    region: Region  # the one being written
    threads: str  # in a block, as an i64
    rows: str
    warps: str
    reciprocals: list[str]  # of the block's width and height
    idle_turns: str  # the address of the count of the scheduler's last choices that were idle loops
    following: str  # the address of the state that all threads go on in

    def __init__(self, emitter: CpuEmitter, kernel: Kernel) -> None:
        self.out = emitter
        self.kernel = kernel
        self.function = kernel.function
        self.plan = kernel.plan
        self.entrances = {region.state: emitter.label() for region in self.plan.regions} | {DONE: "finished"}
        self.shared_values: dict[str, str] = {}  # the type of each

    def write_kernel(self) -> None:
        out = self.out
        out.lines.append(f"\ndefine void {out.values[self.function]}(ptr %worker, ptr %launch) nounwind {{")
        self.begin_launch()
        with self.each_block():
            self.begin_block()
            out.write(f"br label %{self.entrances[self.plan.regions[0].state]}")
            for stage in self.kernel.stages:
                self.emit_stage(stage)
            if self.is_scheduled():
                self.emit_scheduler()
            out.start("finished")
            self.emit_once(self.kernel.on_block_end)
        out.end_function("void")

    def emit_once(self, code: list[ir.Instruction]) -> None:
        """Straight-line code that runs for a whole block or launch, outside the loops over threads."""
        self.out.address_shared_memory(code)
        with self.out.without_lines():
            for instruction in code:
                self.out.emit_instruction(instruction)

    def is_scheduled(self) -> bool:
        return not all(map(self.agrees, self.plan.regions))

    def agrees(self, region: Region) -> bool:
        """Whether all of the block's threads leave a region for the same one."""
        return region.together and self.plan.together.issuperset(region.successors)

    # The launch and its blocks

    def begin_launch(self) -> None:
        out = self.out
        out.allocate_slots(self.plan.slots)
        for slot in self.plan.slots:
            out.clear(slot)
            self.share(f"ptr noalias dereferenceable({slot.size})", out.value(slot))
        if self.kernel.facts["idle"]:
            self.idle_turns = out.allocate(8, 8)
            out.write(f"store i64 0, ptr {self.idle_turns}")
        out.context = {"stack": "0"}
        out.values[THREAD] = "0"
        for axis in range(3):
            for row, name, limit in (("grid_size", "grid", 2**31), ("block_size", "shape", MAX_BLOCK_THREADS + 1)):
                size = out.assign(f"load i32, ptr {out.at('%launch', OFFSETS[name] + 4 * axis)}")
                out.context[f"{row}.{axis}"] = self.share(f"i32 range(i32 1, {limit})", size)
        width, height, depth = (self.wide(f"block_size.{axis}") for axis in range(3))
        self.rows = self.share(COUNT, out.assign(f"mul i64 {height}, {depth}"))
        self.threads = self.share(COUNT, out.assign(f"mul i64 {self.rows}, {width}"))
        warp_size = out.configuration.warp_size
        self.warps = out.values[WARPS] = self.share(COUNT, self.rounded_up_quotient(self.threads, str(warp_size)))
        self.reciprocals = [
            self.share("i64", self.rounded_up_quotient(str(2**RECIPROCAL_BITS), size)) for size in (width, height)
        ]
        assert self.function.kernel
        for parameter, offset in zip(self.function.parameters, argument_offsets(self.function.kernel), strict=True):
            value = self.receive(parameter, out.at("%launch", offset))
            own = f" noalias dereferenceable({parameter.by_value[0]})" if parameter.by_value else ""
            out.values[parameter] = self.share(TYPES[parameter.type] + own, value)
        if any(region.collective for region in self.plan.regions):
            out.fill(out.field("present"), 0, str(MAX_BLOCK_THREADS))
            out.fill(out.field("present"), 1, self.threads)
        if self.is_scheduled():
            out.fill(out.field("state"), DONE % 256, str(4 * MAX_BLOCK_THREADS))
        self.emit_once(self.kernel.on_launch)
        for shared in self.kernel.launch_values:
            self.share(TYPES[shared.type], out.value(shared))

    def share(self, type: str, value: str) -> str:
        """Let the functions of the kernel's stages use one of its values, under the same name."""
        self.shared_values[value] = type
        return value

    def rounded_up_quotient(self, dividend: str, divisor: str) -> str:
        out = self.out
        quotient = out.assign(f"udiv i64 {out.assign(f'sub i64 {dividend}, 1')}, {divisor}")
        return out.assign(f"add i64 {quotient}, 1")

    def receive(self, parameter: ir.Parameter, address: str) -> str:
        out = self.out
        if parameter.by_value:
            return address
        if parameter.type == "i1":
            return out.assign(f"trunc i8 {out.assign(f'load i8, ptr {address}')} to i1")
        return out.assign(f"load {TYPES[parameter.type]}, ptr {address}, align 1")

    def wide(self, name: str) -> str:
        return self.out.assign(f"zext i32 {self.out.context[name]} to i64")

    @contextmanager
    def each_block(self) -> Iterator[None]:
        out = self.out
        chunk = out.get("i64", "chunk", "%launch")
        out.write("br label %claim")
        out.start("claim")
        self.hand_over_to_successor()
        first = out.assign(f"atomicrmw add ptr {out.field('next', '%launch')}, i64 {chunk} monotonic")
        with self.counting(first, out.assign(f"add i64 {first}, {chunk}")) as block:
            limit = out.assign(f"load atomic i64, ptr {out.field('limit', '%launch')} monotonic, align 8")
            out.halt_unless(out.assign(f"icmp ult i64 {block}, {limit}"))
            out.put("i64", "block", block)
            for axis in range(3):
                size = self.wide(f"grid_size.{axis}")
                out.context[f"block_index.{axis}"] = self.share(
                    "i32", self.narrow(out.assign(f"urem i64 {block}, {size}"))
                )
                block = out.assign(f"udiv i64 {block}, {size}")
            yield
        out.write("br label %claim")

    def hand_over_to_successor(self) -> None:
        """Once an optimised copy of the kernel exists, that runs the remaining blocks."""
        out = self.out
        successor = out.get("ptr", "successor", "%launch")
        exists = out.assign(f"icmp ne ptr {successor}, null")
        is_another = out.assign(f"icmp ne ptr {successor}, {out.value(self.function)}")
        with out.only_if(out.assign(f"and i1 {exists}, {is_another}")):
            out.write(f"call void {successor}(ptr %worker, ptr %launch)")
            out.halt()

    def begin_block(self) -> None:
        out = self.out
        if self.is_scheduled():  # a block's schedule must not depend on which came before it
            out.put("i64", "turn", str(MAX_WARPS))
            out.fill(out.field("relieved"), 0, str(4 * MAX_WARPS))
        self.emit_once(self.kernel.on_block_start)

    def emit_scheduler(self) -> None:
        out = self.out
        out.start("schedule")
        state = out.call("i32", "schedule", "ptr %worker", f"i64 {self.warps}")
        if idle := list(self.kernel.facts["idle"]):
            self.count_idle_turns(state, idle)
        labels = self.entrances | {DEADLOCK: "deadlock"}
        del labels[self.plan.regions[0].state]  # the first region is never entered again
        unaligned = [state for state in self.entrances if state != DONE and state % KINDS == UNALIGNED]
        self.go_to(state, labels | {state - GATE: labels[state] for state in unaligned})
        out.start("deadlock")
        if unaligned:
            stuck = out.label()
            out.write(f"br i1 {out.call('i1', 'open_unaligned', 'ptr %worker')}, label %schedule, label %{stuck}")
            out.start(stuck)
        out.fail(out.program.site("barrier", "", self.function.where))
        out.write("unreachable")

    def count_idle_turns(self, state: str, idle: list[str]) -> None:
        """The scheduler is fair. Once it has long chosen only idle loops, nothing else can run and none will end."""
        out = self.out
        is_idle = "false"
        for each in idle:
            is_idle = out.assign(f"or i1 {is_idle}, {out.assign(f'icmp eq i32 {state}, {each}')}")
        longer = out.assign(f"add i64 {out.assign(f'load i64, ptr {self.idle_turns}')}, 1")
        turns = out.assign(f"select i1 {is_idle}, i64 {longer}, i64 0")
        out.write(f"store i64 {turns}, ptr {self.idle_turns}")
        limit = out.assign(f"mul i64 {self.warps}, {IDLE_TURNS * len(idle)}")
        out.require(out.assign(f"icmp ult i64 {turns}, {limit}"), out.program.site("stuck", "", self.function.where))

    def go_to(self, state: str, labels: dict[int, str]) -> None:
        cases = " ".join(f"i32 {case}, label %{label}" for case, label in labels.items())
        self.out.write(f"switch i32 {state}, label %halt [{cases}]")

    # Regions

    def emit_stage(self, stage: Stage) -> None:
        out = self.out
        region = stage.region
        out.start(self.entrances[region.state])
        out.use_fuel(str(stage.fuel) if region.alone else out.assign(f"mul i64 {self.threads}, {stage.fuel}"))
        state = out.assign(f"call i32 {self.define_stage(stage)}")
        for current, following in region.commits:
            out.emit_copy(ir.Copy("void", [current, following], self.function.where, current.size, 1))
        if self.agrees(region):
            self.go_to(state, {successor: self.entrances[successor] for successor in region.successors})
        else:
            self.go_to(state, {DONE: "schedule"})

    def define_stage(self, stage: Stage) -> str:
        """Write a stage as a function, and return the text of a call to it.

        In one function, LLVM's time would grow with the square of the number of stages. The function's result is
        the state that its threads agree on, DONE if they need not, or 0 if one has halted.
        """
        out = self.out
        region = stage.region
        kernel_lines, out.lines = out.lines, []
        subprogram = out.line_tables.enter_piece(self.function) if out.line_tables else ""
        out.allocate_slots(region.slots)
        self.following = out.allocate(4, 4)
        out.write(f"store i32 {DONE}, ptr {self.following}")
        for slot in region.slots:
            if slot.size > MAX_CLEARED_SIZE:
                out.clear(slot)
        self.emit_once(stage.before)
        out.address_shared_memory(instructions(region.blocks))
        if stage.fast_path:
            self.emit_once(stage.fast_path.code)
            fast, slow = out.label(), out.label()
            out.write(f"br {out.typed(stage.fast_path.condition)}, label %{fast}, label %{slow}")
            out.start(fast)
            self.run_region(stage.fast_path.region, vectorize=True)
            self.return_state()
            out.start(slow)
        self.run_region(region, stage.vectorize)
        self.return_state()
        out.end_function("i32")

        body, out.lines = "\n".join(out.lines), kernel_lines
        used = self.values_used_by(stage)
        parameters = ["ptr %worker", *(f"{type} {name}" for name, type in self.shared_values.items() if name in used)]
        call = f"@region.{out.label()}({', '.join(parameters)})"
        inlining = "alwaysinline" if region.alone and not subprogram else "noinline"
        out.declare(f"define internal i32 {call} nounwind {inlining}{subprogram} {{\n{body}")
        return call

    def values_used_by(self, stage: Stage) -> set[str]:
        """A superset of the kernel's values that a stage's function must be given."""
        out = self.out
        code = [*stage.before, *instructions(stage.region.blocks)]
        if stage.fast_path:
            code += stage.fast_path.code
        operands = {operand for instruction in code for operand in instruction.operands}
        used = {out.values[operand] for operand in operands & out.values.keys()}
        used.update([self.threads, self.rows, *self.reciprocals])
        positions = {"block_size.0", "block_size.1"}  # for the loop over threads
        for instruction in code:
            if isinstance(instruction, ir.Call) and has_body(instruction):
                positions.update(POSITION)
            elif is_primitive(instruction, "block_index", "block_size", "grid_size"):
                positions.add(f"{instruction.row.name}.{out.immediate(instruction, 'axis')}")
        return used | {out.context[position] for position in positions}

    def return_state(self) -> None:
        state = self.out.assign(f"load i32, ptr {self.following}")
        self.out.write(f"ret i32 {state}")

    def run_region(self, region: Region, vectorize: bool) -> None:
        out = self.out
        self.region = region
        with self.each_thread(region, vectorize):
            out.labels = {block: out.label() for block in region.blocks}
            for slot in region.slots:
                if slot.size <= MAX_CLEARED_SIZE:
                    out.clear(slot)
            for slot in region.housed:
                out.values[slot] = out.emit_private(self.plan.homes[slot])
            out.write(f"br label %{out.labels[region.blocks[0]]}")
            with out.without_lines():
                out.emit_block(region.blocks[0])
            for block in region.blocks[1:]:
                out.emit_block(block)
            if out.line_tables:
                out.line_tables.move_to_no_line()
        out.values[THREAD] = "0"

    @contextmanager
    def each_thread(self, region: Region, vectorize: bool) -> Iterator[None]:
        out = self.out
        if region.alone and self.agrees(region):
            out.context.update({f"thread_index.{axis}": "0" for axis in range(3)})
            yield
        elif vectorize:
            group = out.node("distinct !{}")
            out.independence = f", !llvm.access.group {group}"
            hints = f'{VECTORIZING}, !{{!"llvm.loop.parallel_accesses", {group}}}'
            has_rows = any(is_primitive(i, "thread_index") for i in instructions(region.blocks))
            with self.row_by_row(hints) if has_rows else self.one_by_one("0", self.threads, hints):
                yield
            out.independence = ""
        elif region.together:
            with self.one_by_one("0", self.threads, PLAIN_LOOP):
                yield
        else:
            start, end = out.get("i64", "running_from"), out.get("i64", "running_to")
            with self.one_by_one(start, end, PLAIN_LOOP), out.only_if(out.is_running(out.value(THREAD))):
                yield

    @contextmanager
    def row_by_row(self, hints: str) -> Iterator[None]:
        """In the inner loop x counts up and y and z stand still, as the vectoriser needs."""
        with self.counting("0", self.rows) as row:
            z, y = self.divide(row, 1)
            width = self.wide("block_size.0")
            first = self.out.assign(f"mul nuw nsw i64 {row}, {width}")
            with self.counting("0", width, hints) as x:
                self.place_thread(self.out.assign(f"add nuw nsw i64 {first}, {x}"), x, y, z)
                yield

    @contextmanager
    def one_by_one(self, start: str, end: str, hints: str) -> Iterator[None]:
        with self.counting(start, end, hints) as thread:
            row, x = self.divide(thread, 0)
            z, y = self.divide(row, 1)
            self.place_thread(thread, x, y, z)
            if not self.out.independence:
                # This stops LLVM from unswitching: it would copy the loop for each check that all threads share.
                self.out.write("call void @llvm.sideeffect() convergent")
            yield

    def place_thread(self, thread: str, *indices: str) -> None:
        self.out.values[THREAD] = thread
        self.out.context.update({f"thread_index.{axis}": self.narrow(index) for axis, index in enumerate(indices)})

    def divide(self, number: str, axis: int) -> tuple[str, str]:
        """The quotient and remainder of a thread's or row's number over the block's size along an axis."""
        out = self.out
        product = out.assign(f"mul nuw nsw i64 {number}, {self.reciprocals[axis]}")
        quotient = out.assign(f"lshr i64 {product}, {RECIPROCAL_BITS}")
        whole = out.assign(f"mul nuw nsw i64 {quotient}, {self.wide(f'block_size.{axis}')}")
        return quotient, out.assign(f"sub nuw nsw i64 {number}, {whole}")

    @contextmanager
    def counting(self, start: str, end: str, hints: str = PLAIN_LOOP) -> Iterator[str]:
        """A loop over a range of i64 values, which is not empty."""
        out = self.out
        before, head, latch, after = (out.label() for _ in range(4))
        out.write(f"br label %{before}")
        out.start(before)
        out.write(f"br label %{head}")
        out.start(head)
        index = out.assign(f"phi i64 [{start}, %{before}], [%{latch}.index, %{latch}]")
        yield index
        out.write(f"br label %{latch}")
        out.start(latch)
        out.write(f"%{latch}.index = add nuw nsw i64 {index}, 1")
        more = out.assign(f"icmp ult i64 %{latch}.index, {end}")
        loop = out.node(f"distinct !{{!{len(out.nodes)}, {hints}}}")
        out.write(f"br i1 {more}, label %{head}, label %{after}, !llvm.loop {loop}")
        out.start(after)

    def narrow(self, index: str) -> str:
        return self.out.assign(f"trunc nuw nsw i64 {index} to i32")

    def leave_region(self, state: str) -> None:
        """Record the typed state that the current thread goes on in."""
        out = self.out
        if self.agrees(self.region):
            out.write(f"store {state}, ptr {self.following}")
        else:
            out.write(f"store {state}, ptr {out.element(OFFSETS['state'], 4)}{out.independence}")
