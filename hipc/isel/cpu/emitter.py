"""The CPU target: a kernel becomes a function that claims blocks and runs each to its end.

`hipc.simt` cuts the kernel into regions. Here each is put in a loop over the block's threads, which LLVM can
vectorise. Where all threads go the same way, one loop leads straight to the next. Elsewhere each thread records the
state that it waits in, and the scheduler in `cpu_support.ll` picks which of them run.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from hipc import ir
from hipc.abi.cpu import DEADLOCK, DONE, MAX_WARPS, OFFSETS, Arena, KernelFacts, argument_offsets
from hipc.analysis.flow import instructions
from hipc.base.diagnostics import SourceError
from hipc.isel.cpu.thread import ThreadEmitter, local_bytes
from hipc.isel.writer import TYPES
from hipc.simt.cutting import has_explicit_mask
from hipc.simt.instructions import Private, Yield, is_collective, is_primitive, length
from hipc.simt.regions import Plan, Region
from hipc.targets import KIB, MAX_BLOCK_THREADS, Configuration

MAX_LOCAL_MEMORY = 512 * KIB  # a thread's, as on NVIDIA
MAX_CLEARED_SIZE = 256  # a larger slot is cleared once, rather than for each thread
RECIPROCAL_BITS = 20  # enough to divide exactly any two numbers up to the size of a block
COUNT = f"i64 range(i64 1, {MAX_BLOCK_THREADS + 1})"

# Hints for loops. Each transformation that they forbid would cost more time to compile than it could save.
PLAIN_LOOP = '!{!"llvm.loop.disable_nonforced"}'
VECTORIZING = '!{!"llvm.loop.unroll.disable"}, !{!"llvm.loop.interleave.count", i32 1}'


class CpuEmitter(ThreadEmitter):
    # Of the kernel that is being written.
    plan: Plan
    region: Region
    entrances: dict[int, str]  # the label of each state
    threads: str  # in a block, as an i64
    rows: str
    warps: str
    shared_values: dict[str, str]  # with their types
    reciprocals: list[str]  # of the block's width and height
    may_miss: bool  # whether a vote or a shuffle may name lanes that are in another branch
    following: str  # the address of the state that all threads go on in

    def __init__(self, module: ir.Module, configuration: Configuration) -> None:
        super().__init__(module, configuration)
        self.handlers.update({Private: self.emit_private, Yield: self.emit_yield})

    def define_function(self, function: ir.Function) -> None:
        if not function.kernel:
            return super().define_function(function)
        if (size := local_bytes(function)) > MAX_LOCAL_MEMORY:
            limit = f"a thread can have {MAX_LOCAL_MEMORY}"
            raise SourceError(function.where, f"'{function.name}' needs {size} bytes of local memory, and {limit}")
        self.function = function
        self.plan = plan = Plan(function, Arena(self.arena.end))
        self.homes, self.shared_values = plan.homes, {}
        self.may_miss = any(_exchanges(region) and not region.together for region in plan.regions)
        self.entrances = {region.state: self.label() for region in plan.regions} | {DONE: "finished"}
        barriers = {
            str(region.state): self.site("", "", region.collective.where)
            for region in plan.regions
            if region.collective and region.follows_barrier
        }
        self.tables["kernels"][function.kernel.symbol] = KernelFacts(polls=plan.cuts.polls, barriers=barriers)
        self.tables["worker_size"] = max(self.tables["worker_size"], plan.arena.end)

        self.lines.append(f"\ndefine void {self.values[function]}(ptr %worker, ptr %launch) nounwind {{")
        self.begin_launch()
        with self.each_block():
            self.begin_block()
            self.write(f"br label %{self.entrances[plan.regions[0].state]}")
            for region in plan.regions:
                self.emit_region(region)
            if self.is_scheduled():
                self.emit_scheduler()
            self.start("finished")
            self.end_block()
        self.end_function("void")
        return None

    def is_scheduled(self) -> bool:
        return not all(map(self.agrees, self.plan.regions))

    def agrees(self, region: Region) -> bool:
        """Whether all of the block's threads leave a region for the same one."""
        return region.together and self.plan.together.issuperset(region.successors)

    # The launch and its blocks

    def begin_launch(self) -> None:
        self.allocate_slots(self.plan.slots)
        for slot in self.plan.slots:
            self.clear(slot)
            self.share(f"ptr noalias dereferenceable({slot.size})", self.value(slot))
        self.context = {"thread": "0", "stack": "0"}
        for axis in range(3):
            for row, name, limit in (("grid_size", "grid", 2**31), ("block_size", "shape", MAX_BLOCK_THREADS + 1)):
                size = self.assign(f"load i32, ptr {self.at('%launch', OFFSETS[name] + 4 * axis)}")
                self.context[f"{row}.{axis}"] = self.share(f"i32 range(i32 1, {limit})", size)
        width, height, depth = (self.wide(f"block_size.{axis}") for axis in range(3))
        self.rows = self.share(COUNT, self.assign(f"mul i64 {height}, {depth}"))
        self.threads = self.share(COUNT, self.assign(f"mul i64 {self.rows}, {width}"))
        warp_size = self.configuration.warp_size
        self.warps = self.share(COUNT, self.rounded_up_quotient(self.threads, str(warp_size)))
        self.reciprocals = [
            self.share("i64", self.rounded_up_quotient(str(2**RECIPROCAL_BITS), size)) for size in (width, height)
        ]
        assert self.function.kernel
        for parameter, offset in zip(self.function.parameters, argument_offsets(self.function.kernel), strict=True):
            value = self.receive(parameter, self.at("%launch", offset))
            own = f" noalias dereferenceable({parameter.by_value[0]})" if parameter.by_value else ""
            self.values[parameter] = self.share(TYPES[parameter.type] + own, value)
        if any(region.collective for region in self.plan.regions):
            self.fill(self.field("present"), 0, str(MAX_BLOCK_THREADS))
            self.fill(self.field("present"), 1, self.threads)
        if self.is_scheduled():
            self.fill(self.field("state"), DONE % 256, str(4 * MAX_BLOCK_THREADS))

    def share(self, type: str, value: str) -> str:
        """Let the functions of the kernel's regions use one of its values, under the same name."""
        self.shared_values[value] = type
        return value

    def rounded_up_quotient(self, dividend: str, divisor: str) -> str:
        quotient = self.assign(f"udiv i64 {self.assign(f'sub i64 {dividend}, 1')}, {divisor}")
        return self.assign(f"add i64 {quotient}, 1")

    def receive(self, parameter: ir.Parameter, address: str) -> str:
        if parameter.by_value:
            return address
        if parameter.type == "i1":
            return self.assign(f"trunc i8 {self.assign(f'load i8, ptr {address}')} to i1")
        return self.assign(f"load {TYPES[parameter.type]}, ptr {address}, align 1")

    def wide(self, name: str) -> str:
        return self.assign(f"zext i32 {self.context[name]} to i64")

    @contextmanager
    def each_block(self) -> Iterator[None]:
        chunk = self.get("i64", "chunk", "%launch")
        self.write("br label %claim")
        self.start("claim")
        successor = self.get("ptr", "successor", "%launch")
        differs = (self.assign(f"icmp ne ptr {successor}, {other}") for other in ("null", self.value(self.function)))
        with self.only_if(self.assign(f"and i1 {', '.join(differs)}")):
            self.write(f"call void {successor}(ptr %worker, ptr %launch)")
            self.halt()
        first = self.assign(f"atomicrmw add ptr {self.field('next', '%launch')}, i64 {chunk} monotonic")
        with self.counting(first, self.assign(f"add i64 {first}, {chunk}")) as block:
            limit = self.assign(f"load atomic i64, ptr {self.field('limit', '%launch')} monotonic, align 8")
            self.halt_unless(self.assign(f"icmp ult i64 {block}, {limit}"))
            self.put("i64", "block", block)
            for axis in range(3):
                size = self.wide(f"grid_size.{axis}")
                self.context[f"block_index.{axis}"] = self.share(
                    "i32", self.narrow(self.assign(f"urem i64 {block}, {size}"))
                )
                block = self.assign(f"udiv i64 {block}, {size}")
            yield
        self.write("br label %claim")

    def begin_block(self) -> None:
        if self.is_scheduled():  # a block's schedule must not depend on which came before it
            self.put("i64", "turn", str(MAX_WARPS))
            self.fill(self.field("relieved"), 0, str(4 * MAX_WARPS))
        self.forget_missed_lanes()

    def forget_missed_lanes(self) -> None:
        for name in ("missed", "ahead") if self.may_miss else ():
            self.fill(self.field(name), 0, str(8 * MAX_WARPS))

    def end_block(self) -> None:
        """For checks."""

    def emit_scheduler(self) -> None:
        self.start("schedule")
        state = self.call("i32", "schedule", "ptr %worker", f"i64 {self.warps}")
        # The first region is never entered again.
        self.go_to(state, dict([*self.entrances.items(), (DEADLOCK, "deadlock")][1:]))
        self.start("deadlock")
        self.fail(self.site("barrier", "", self.function.where))
        self.write("unreachable")

    def go_to(self, state: str, labels: dict[int, str]) -> None:
        cases = " ".join(f"i32 {case}, label %{label}" for case, label in labels.items())
        self.write(f"switch i32 {state}, label %halt [{cases}]")

    # Regions

    def emit_region(self, region: Region) -> None:
        self.start(self.entrances[region.state])
        cost = 1 + length(region.blocks) // 32
        self.burn(str(cost) if region.alone else self.assign(f"mul i64 {self.threads}, {cost}"))
        state = self.assign(f"call i32 {self.define_region(region)}")
        for current, following in region.commits:
            self.emit_copy(ir.Copy("void", [current, following], self.function.where, current.size, 1))
        self.go_to(
            state, {s: self.entrances[s] for s in region.successors} if self.agrees(region) else {DONE: "schedule"}
        )

    def define_region(self, region: Region) -> str:
        """Each is a function, or LLVM's time would grow with the square of their number. Returns the text of a call.

        Its result is the state that its threads agree on, DONE if they need not, or 0 if one has halted.
        """
        self.region = region
        kernel_lines, self.lines = self.lines, []
        self.allocate_slots(region.slots)
        self.following = self.allocate(4, 4)
        self.write(f"store i32 {DONE}, ptr {self.following}")
        for slot in region.slots:
            if slot.size > MAX_CLEARED_SIZE:
                self.clear(slot)
        self.address_shared_memory(region.blocks)
        if region.collective and (region.together or region.follows_barrier):
            self.forget_missed_lanes()
        self.run_region(region)
        self.write(f"ret i32 {self.assign(f'load i32, ptr {self.following}')}")
        self.end_function("i32")
        self.context["thread"] = "0"

        body, self.lines = "\n".join(self.lines), kernel_lines
        used = set(re.findall(r"%v\d+", body))
        parameters = ["ptr %worker", *(f"{type} {name}" for name, type in self.shared_values.items() if name in used)]
        call = f"@region.{self.label()}({', '.join(parameters)})"
        self.declare(f"define internal i32 {call} nounwind {'alwaysinline' if region.alone else 'noinline'} {{\n{body}")
        return call

    def run_region(self, region: Region) -> None:
        with self.each_thread(region):
            self.labels = {block: self.label() for block in region.blocks}
            for slot in region.slots:
                if slot.size <= MAX_CLEARED_SIZE:
                    self.clear(slot)
            for slot in region.housed:
                self.values[slot] = self.emit_private(self.homes[slot])
            self.write(f"br label %{self.labels[region.blocks[0]]}")
            for block in region.blocks:
                self.emit_block(block)

    def is_vectorizable(self, region: Region) -> bool:
        """Whether it is worth LLVM's time to try."""
        return region.together and region.is_straight()

    @contextmanager
    def each_thread(self, region: Region) -> Iterator[None]:
        if region.alone and self.agrees(region):
            self.context.update({f"thread_index.{axis}": "0" for axis in range(3)})
            yield
        elif self.is_vectorizable(region):
            group = self.node("distinct !{}")
            self.independence = f", !llvm.access.group {group}"
            hints = f'{VECTORIZING}, !{{!"llvm.loop.parallel_accesses", {group}}}'
            has_rows = any(is_primitive(i, "thread_index") for i in instructions(region.blocks))
            with self.row_by_row(hints) if has_rows else self.one_by_one("0", self.threads, hints):
                yield
            self.independence = ""
        elif region.together:
            with self.one_by_one("0", self.threads, PLAIN_LOOP):
                yield
        else:
            start, end = self.get("i64", "running_from"), self.get("i64", "running_to")
            with self.one_by_one(start, end, PLAIN_LOOP), self.only_if(self.is_running(self.context["thread"])):
                yield

    @contextmanager
    def row_by_row(self, hints: str) -> Iterator[None]:
        """In the inner loop x counts up and y and z stand still, as the vectoriser needs."""
        with self.counting("0", self.rows) as row:
            z, y = self.divide(row, 1)
            width = self.wide("block_size.0")
            first = self.assign(f"mul nuw nsw i64 {row}, {width}")
            with self.counting("0", width, hints) as x:
                self.place_thread(self.assign(f"add nuw nsw i64 {first}, {x}"), x, y, z)
                yield

    @contextmanager
    def one_by_one(self, start: str, end: str, hints: str) -> Iterator[None]:
        with self.counting(start, end, hints) as thread:
            row, x = self.divide(thread, 0)
            z, y = self.divide(row, 1)
            self.place_thread(thread, x, y, z)
            if not self.independence:
                # Or LLVM copies the loop for each check that is the same for all threads, and those around it too.
                self.write("call void @llvm.sideeffect() convergent")
            yield

    def place_thread(self, thread: str, *indices: str) -> None:
        self.context["thread"] = thread
        self.context.update({f"thread_index.{axis}": self.narrow(index) for axis, index in enumerate(indices)})

    def divide(self, number: str, axis: int) -> tuple[str, str]:
        """The quotient and remainder of a thread's or row's number over the block's size along an axis."""
        product = self.assign(f"mul nuw nsw i64 {number}, {self.reciprocals[axis]}")
        quotient = self.assign(f"lshr i64 {product}, {RECIPROCAL_BITS}")
        whole = self.assign(f"mul nuw nsw i64 {quotient}, {self.wide(f'block_size.{axis}')}")
        return quotient, self.assign(f"sub nuw nsw i64 {number}, {whole}")

    @contextmanager
    def counting(self, start: str, end: str, hints: str = PLAIN_LOOP) -> Iterator[str]:
        """A loop over a range of i64 values, which is not empty."""
        before, head, latch, after = (self.label() for _ in range(4))
        self.write(f"br label %{before}")
        self.start(before)
        self.write(f"br label %{head}")
        self.start(head)
        index = self.assign(f"phi i64 [{start}, %{before}], [%{latch}.index, %{latch}]")
        yield index
        self.write(f"br label %{latch}")
        self.start(latch)
        self.write(f"%{latch}.index = add nuw nsw i64 {index}, 1")
        more = self.assign(f"icmp ult i64 %{latch}.index, {end}")
        loop = self.node(f"distinct !{{!{len(self.nodes)}, {hints}}}")
        self.write(f"br i1 {more}, label %{head}, label %{after}, !llvm.loop {loop}")
        self.start(after)

    def narrow(self, index: str) -> str:
        return self.assign(f"trunc nuw nsw i64 {index} to i32")

    def element(self, start: int, stride: int, thread: str | None = None) -> str:
        array, thread = self.at("%worker", start), thread or self.context["thread"]
        return self.assign(f"getelementptr inbounds [{stride} x i8], ptr {array}, i64 {thread}")

    def emit_private(self, private: Private) -> str:
        return self.element(private.start, private.stride)

    def emit_yield(self, instruction: Yield) -> None:
        state = self.typed(instruction.operands[0])
        if self.agrees(self.region):
            self.write(f"store {state}, ptr {self.following}")
        else:
            self.write(f"store {state}, ptr {self.element(OFFSETS['state'], 4)}{self.independence}")

    def emit_jump(self, jump: ir.Jump) -> None:
        """LLVM vectorises only innermost loops, so a short one inside a loop over threads had better go."""
        if self.independence and jump in self.plan.cuts.unrollable:
            jump = ir.Jump("void", [], jump.where, jump.targets, unroll=0)
        super().emit_jump(jump)

    # Warps. The operation begins the region, and its lanes published their operands in the one before.

    def primitive(self, primitive: ir.Primitive) -> str | None:
        begins_region = is_collective(primitive) and primitive is self.region.collective
        if begins_region and _exchanges(self.region) and not self.region.together:
            self.require_meeting(primitive)
        return super().primitive(primitive)

    def require_meeting(self, primitive: ir.Primitive) -> None:
        """On NVIDIA, two calls whose masks name each other are one. Here they cannot be, so that is a fault."""
        named = self.assign(f"and i64 {self.operand(primitive, 'mask')}, {self.lanes(OFFSETS['present'])}")
        site = self.site("unmet", "", primitive.where)
        words = (f"i64 {value}" for value in (self.context["thread"], named, self.active(), site))
        partners = self.call("i64", "missed_partners", "ptr %worker", *words)
        self.require(self.assign(f"icmp eq i64 {partners}, 0"), site, partners)

    def lanes(self, start: int) -> str:
        return self.call("i64", "lanes", f"ptr {self.at('%worker', start)}", f"i64 {self.context['thread']}")

    def active(self) -> str:
        return self.lanes(OFFSETS["present" if self.region.together else "running"])

    def is_running(self, thread: str) -> str:
        flag = self.assign(f"load i8, ptr {self.element(OFFSETS['running'], 1, thread)}")
        return self.assign(f"icmp ne i8 {flag}, 0")

    def neighbour(self, lane: str) -> str:
        """The thread of this warp that an i32 names."""
        first = self.assign(f"and i64 {self.context['thread']}, {-self.configuration.warp_size}")
        return self.assign(f"or i64 {first}, {self.assign(f'zext i32 {lane} to i64')}")

    def published(self, name: str, type: str, lane: str) -> str:
        """An operand, as another lane has it."""
        array, thread = self.region.published[name], self.neighbour(lane)
        return self.assign(f"load {type}, ptr {self.element(array.start, array.stride, thread)}{self.independence}")

    def read_lane(self, shuffle: ir.Primitive, lane: str) -> str:
        """A lane that is not there gives zero, as on AMD, rather than what an earlier block left behind."""
        if self.region.together:
            is_there = self.assign(f"icmp ult i64 {self.neighbour(lane)}, {self.threads}")
        else:
            is_there = self.is_running(self.neighbour(lane))
        return self.assign(f"select i1 {is_there}, i32 {self.published('value', 'i32', lane)}, i32 0")

    def among(self, vote: ir.Primitive, lanes: str) -> str:
        return self.assign(f"and i64 {self.assign(f'and i64 {lanes}, {self.active()}')}, {self.operand(vote, 'mask')}")

    def primitive_ballot(self, primitive: ir.Primitive) -> str:
        return self.among(primitive, self.lanes(self.region.published["predicate"].start))

    def primitive_all(self, primitive: ir.Primitive) -> str:
        return self.assign(f"icmp eq i64 {self.primitive_ballot(primitive)}, {self.among(primitive, '-1')}")

    def primitive_active_mask(self, primitive: ir.Primitive) -> str:
        return self.active()

    def primitive_implicit_mask(self, primitive: ir.Primitive) -> str:
        return self.active() if primitive is self.region.collective else super().primitive_implicit_mask(primitive)

    def primitive_block_vote(self, primitive: ir.Primitive) -> str:
        self.declare("declare ptr @memchr(ptr, i32, i64)")
        votes = self.at("%worker", self.region.published["predicate"].start)
        dissent = self.call("ptr", "memchr", f"ptr {votes}", "i32 0", f"i64 {self.threads}")
        return self.assign(f"icmp eq ptr {dissent}, null")

    def primitive_block_barrier(self, primitive: ir.Primitive) -> None:
        """Ending the region was all that it took."""

    primitive_warp_barrier = primitive_block_barrier


def _exchanges(region: Region) -> bool:
    """Whether it begins with a vote or a shuffle among lanes that the program names."""
    collective = region.collective
    return collective is not None and collective.type != "void" and has_explicit_mask(collective)
