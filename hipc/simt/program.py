"""A module as the CPU runs it: each kernel cut into stages, and everything given its place in a worker's memory.

A kernel runs like this, where the names are fields of `Kernel` and `Stage`:

    on_launch
    for each block that the worker claims:
        on_block_start
        for each stage that the block's threads come to:
            before
            for each thread: region        (or the region of the `fast_path`, if its condition holds)
        on_block_end

All but the regions start empty. The passes of `hipc.checks` fill them with straight-line code.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field
from typing import NamedTuple

from hipc import ir
from hipc.abi.cpu import CACHE_LINE, MAX_SHARED, MAX_STACK, Arena, KernelFacts, Site, Tables
from hipc.analysis.flow import instructions
from hipc.analysis.loops import find_loops
from hipc.analysis.storage import Storage
from hipc.base.diagnostics import SourceError, diagnose
from hipc.base.records import record
from hipc.base.source import Token
from hipc.ir import verifier
from hipc.simt.inlined import inlined_call
from hipc.simt.instructions import Fail, PreemptionPoint, duplicate, length, make_interruptible
from hipc.simt.machine import LAUNCH, THREAD, WARPS, WORKER
from hipc.simt.regions import Plan, Region
from hipc.targets import KIB

MAX_LOCAL_MEMORY = 512 * KIB  # a thread's, as on NVIDIA
CALL_FUEL = 16
MAX_QUOTED = 400  # characters of a source line: each site keeps its own, and generated code can be one long line


class FastPath(NamedTuple):
    """A copy of a region that LLVM can vectorise. It runs if `condition` holds, which `code` computes."""

    code: list[ir.Instruction]
    condition: ir.Value
    region: Region


@record
class Stage:
    """A region, and what runs once for the whole block when threads enter it."""

    region: Region
    fuel: int  # that each thread uses
    vectorize: bool  # whether it is worth LLVM's time to try
    before: list[ir.Instruction] = field(default_factory=list)
    fast_path: FastPath | None = None

    def regions(self) -> list[Region]:
        return [self.region, self.fast_path.region] if self.fast_path else [self.region]


@record
class Kernel:
    """`launch_values` are the results of `on_launch` that the stages use."""

    function: ir.Function  # the plan has taken its blocks
    plan: Plan
    stages: list[Stage]
    facts: KernelFacts
    on_launch: list[ir.Instruction] = field(default_factory=list)
    launch_values: list[ir.Value] = field(default_factory=list)
    on_block_start: list[ir.Instruction] = field(default_factory=list)
    on_block_end: list[ir.Instruction] = field(default_factory=list)

    def regions(self) -> list[Region]:
        return [region for stage in self.stages for region in stage.regions()]


class Program:
    """Takes over a flattened module. Costs are estimated here, so the code that checks add later does not count."""

    def __init__(self, module: ir.Module, warp_size: int, has_shadows: bool = False) -> None:
        self.module = module
        self.warp_size = warp_size
        self.libraries: list[str] = []  # the paths of the files of LLVM IR that passes have added calls to
        self._site_numbers: dict[tuple[object, ...], int] = {}

        self.shared, end = _lay_out_shared(module)  # the offset of each shared variable in the worker's memory
        self._arrays_start = end + 2 * shadow_distance(module) if has_shadows else end
        self.tables = Tables(
            worker_size=self._arrays_start, shared_end=end, tags=0, sites=[], objects=[], formats=[], kernels={}
        )
        self.site("", "", module.where)  # so that site 0 means no fault

        self.kernels: dict[ir.Function, Kernel] = {}
        self.frames: dict[ir.Function, int] = {}  # the stack that each other function is charged for
        for function in module.functions:
            if function.kernel:
                self.kernels[function] = self._plan(function)
                self.tables["kernels"][function.kernel.symbol] = self.kernels[function].facts
            elif function.blocks:
                _add_fuel_use(function)
                self.frames[function] = local_bytes(function) + 8 * length(function.blocks) + 256

    def _plan(self, function: ir.Function) -> Kernel:
        if (size := local_bytes(function)) > MAX_LOCAL_MEMORY:
            limit = f"a thread can have {MAX_LOCAL_MEMORY}"
            raise SourceError(function.where, f"'{function.name}' needs {size} bytes of local memory, and {limit}")
        plan = Plan(function, Arena(self._arrays_start))
        self.tables["worker_size"] = max(self.tables["worker_size"], plan.arena.end)
        barriers = {
            str(region.state): self.site("", "", region.collective.where)
            for region in plan.regions
            if region.collective and region.follows_barrier
        }
        idle = {str(state): self.site("", "", where) for state, where in plan.cuts.idle_states().items()}
        stages = [
            Stage(region, fuel=1 + length(region.blocks) // 32, vectorize=region.together and region.is_straight())
            for region in plan.regions
        ]
        return Kernel(function, plan, stages, KernelFacts(polls=plan.cuts.polls, barriers=barriers, idle=idle))

    def bodies(self) -> Iterator[tuple[ir.Function, list[ir.Block]]]:
        """All the code that threads run: the blocks of each device function, and of each region of each kernel."""
        for function in self.module.functions:
            if function in self.kernels:
                for region in self.kernels[function].regions():
                    yield function, region.blocks
            elif function.blocks:
                yield function, function.blocks

    def gather_blocks(self) -> None:
        """List each kernel's blocks as passes have left them, so that a walk over the module sees all its code."""
        for function, kernel in self.kernels.items():
            function.blocks = [block for region in kernel.regions() for block in region.blocks]

    def verify_after(self, step: str) -> None:
        """Show the verifier each piece of code, as a function that is given all that the emitter would give it."""
        if not verifier.enabled:
            return
        for function in self.frames:
            verifier.after(step, function, given=[WORKER, THREAD])
        for kernel in self.kernels.values():
            common = [WORKER, THREAD, WARPS, *kernel.plan.slots]
            ending = ir.Block([ir.Return("void", [], kernel.function.where, [])])
            code = [*kernel.on_launch, *kernel.on_block_start, *kernel.on_block_end]
            verifier.after(step, _as_function(kernel, code, [ending]), given=[*common, LAUNCH])
            for stage in kernel.stages:
                given = [*common, *kernel.launch_values, *stage.region.slots, *stage.region.housed]
                verifier.after(step, _as_function(kernel, stage.before, stage.region.blocks), given=given)
                if fast := stage.fast_path:
                    verifier.after(step, _as_function(kernel, fast.code, fast.region.blocks), given=given)

    def site(self, fault: str, text: str, where: Token, *access: int) -> int:
        """The number of a `Site`, which is added to the tables if it is new."""
        call = inlined_call(where)
        caller = self.site("", call.callee.name, call.where) if call else 0
        key = fault, text, where.site.source, where.site.offset, caller, *access
        if key not in self._site_numbers:
            self._site_numbers[key] = len(self._site_numbers)
            _, _, file, line, column, source_line, length, _ = diagnose("error", where.site, text)
            source_line = source_line[:MAX_QUOTED] if column < MAX_QUOTED else ""
            in_library = where.site.source.in_library
            place = file, line, column, source_line, length, in_library
            self.tables["sites"].append(Site(fault, text, *place, caller, *access))
        return self._site_numbers[key]

    def call_site(self, call: ir.Call) -> int:
        callee = call.operands[0]
        assert isinstance(callee, ir.Function)
        return self.site("", callee.name, call.where)


def _lay_out_shared(module: ir.Module) -> tuple[dict[ir.Value, int], int]:
    """The offset of each variable, and their end."""
    arena = Arena()
    variables = [variable for variable in module.globals if variable.space == "shared"]
    dynamic = arena.reserve(MAX_SHARED, max((variable.alignment for variable in variables), default=1))
    offsets: dict[ir.Value, int] = {
        variable: dynamic if variable.dynamic else arena.reserve(variable.size, variable.alignment)
        for variable in variables
    }
    return offsets, arena.end


def shadow_distance(module: ir.Module) -> int:
    """How far after shared memory the checker keeps its first plane of shadow, and the second after that."""
    return -(-(_lay_out_shared(module)[1] - Arena().end) // CACHE_LINE) * CACHE_LINE


def _as_function(kernel: Kernel, code: list[ir.Instruction], blocks: list[ir.Block]) -> ir.Function:
    function = duplicate(kernel.function)
    entry = ir.Block([*code, ir.Jump("void", [], function.where, [blocks[0]])])
    function.slots, function.blocks = [], [entry, *blocks]
    return function


def active_flags(region: Region) -> str:
    """The worker's array that has a flag set for each thread that is passing through a region."""
    return "present" if region.together else "running"


def local_bytes(function: ir.Function) -> int:
    """With the padding that a slot may need if it is aligned beyond the stack itself."""
    return sum(slot.size - slot.shadow_size + max(slot.alignment - 16, 0) for slot in function.slots)


def replace_oversized_frames(module: ir.Module) -> None:
    """A frame is allocated before any code can check it, so a function whose frame can never fit only faults."""
    for function in module.functions:
        if not function.kernel and local_bytes(function) > MAX_STACK:
            message = f"stack overflow: '{function.name}' alone needs {local_bytes(function)} bytes of local memory"
            results: list[ir.Value] = [] if function.result == "void" else [ir.Constant(function.result, 0)]
            body = [Fail("void", [], function.where, message), ir.Return("void", results, function.where, [])]
            function.slots, function.blocks = [], [ir.Block(body)]


def _add_fuel_use(function: ir.Function) -> None:
    """Long loops and recursion use fuel, so that the host can stop them."""
    storage = Storage(function)
    for loop in find_loops(function):
        if not loop.counter(storage):
            make_interruptible(loop)
    if any(isinstance(instruction, ir.Call) for instruction in instructions(function.blocks)):
        function.blocks[0].instructions.insert(0, PreemptionPoint("void", [], function.where, CALL_FUEL))
