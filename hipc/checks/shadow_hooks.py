"""Completes the tracking of undefined values once kernels are cut: lowers the instructions of `shadow_memory`, marks
shared memory as unwritten for each block, and stops a kernel that has misused a value.

A value from shared or global memory may be unwritten only because a barrier is missing. So its report waits for the
next barrier or the end of the block, in case a write that is still to come shows the race.
"""

from __future__ import annotations

from functools import partial

from hipc import ir
from hipc.analysis.flow import direct_callee, instructions
from hipc.analysis.graphs import postorder
from hipc.checks.builder import Builder, constant, rewrite
from hipc.checks.instrument import Check
from hipc.checks.shadow_memory import Causes, Lookup, Misuse, Offer, Receive
from hipc.simt.instructions import Private, duplicate, has_body, is_shuffle
from hipc.simt.machine import LAUNCH, THREAD, WORKER, SourceLane
from hipc.simt.program import Kernel, Program
from hipc.simt.regions import Region


def lower(program: Program, causes: Causes) -> None:
    """This follows `hipc.checks.tags`, which gives each lost pointer its extent."""
    code_of: dict[ir.Function, list[ir.Instruction]] = {function: [] for function in program.module.functions}
    for function, blocks in program.bodies():
        code_of[function] += instructions(blocks)
    callees = {
        function: [callee for call in code if isinstance(call, ir.Call) and (callee := direct_callee(call))]
        for function, code in code_of.items()
    }
    for function, kernel in program.kernels.items():
        reached = postorder([function], lambda each: callees.get(each, ()))
        used = {operand for each in reached for user in code_of.get(each, ()) for operand in user.operands}
        _unset_shared(program, kernel, causes, [each for each in program.module.globals if each in used])
        own = dict.fromkeys(cause for each in reached for cause in causes.by_function[each])
        kernel.facts["causes"] = [(cause.number, program.site("", cause.text, cause.where)) for cause in own]
        _report_waiting_misuse(program, kernel)
        exchanges = _Exchanges(program, kernel)
        for region in kernel.regions():
            rewrite(region.blocks, (Offer, Receive), partial(exchanges.lower, region))
    for _, blocks in program.bodies():
        extents = {each.address: each.origin for each in instructions(blocks) if isinstance(each, Check) and each.lost}
        rewrite(blocks, (Lookup, Misuse, ir.Call), partial(_lower, program, causes, extents))


def _unset_shared(program: Program, kernel: Kernel, causes: Causes, variables: list[ir.Global]) -> None:
    shared = {program.shared[each]: each for each in reversed(variables) if each.space == "shared"}
    code = Builder(kernel.on_block_start, kernel.function.where)
    for variable in shared.values():
        size = code.get("i64", "shared_mem", LAUNCH) if variable.dynamic else constant("i64", variable.size)
        masks = code.offset(variable, causes.shared_distance)
        code.call("void", "llvm.memset", masks, constant("i8", 0xFF), size, constant("i1", 0))
        cause = causes.of_shared(kernel.function, variable)
        causes.fill(code, code.offset(masks, causes.shared_distance), size, cause, variable.padding)


def _report_waiting_misuse(program: Program, kernel: Kernel) -> None:
    site = program.site("undefined", "", kernel.function.where)
    for place in [kernel.on_block_end, *(stage.before for stage in kernel.stages if stage.region.follows_barrier)]:
        code = Builder(place, kernel.function.where)
        code.require(code.compare("eq", code.get("i32", "misuse_site"), 0), site)


def _lower(
    program: Program, causes: Causes, extents: dict[ir.Value, ir.Value], code: Builder, instruction: ir.Instruction
) -> ir.Value | None:
    if isinstance(instruction, Lookup):
        return _look_up(program, causes, extents, code, instruction)
    if isinstance(instruction, Misuse):
        is_misuse, cause = instruction.operands
        site = program.site("undefined", instruction.use, code.where)
        with code.only_if(is_misuse):
            code.require(code.call("i1", "note_misuse", WORKER, THREAD, constant("i32", site), cause), site)
    elif isinstance(instruction, ir.Call) and has_body(instruction):
        before = code.get("i32", "misuse_site")
        code.add(instruction)
        with code.only_if(code.compare("ne", code.get("i32", "misuse_site"), before)):
            code.call("void", "note_call", code.field("misuse_calls"), constant("i32", program.call_site(instruction)))
    else:
        code.add(instruction)
    return None


def _look_up(
    program: Program, causes: Causes, extents: dict[ir.Value, ir.Value], code: Builder, lookup: Lookup
) -> ir.Value:
    if not lookup.operands:
        return code.field(lookup.question)
    pointer = lookup.operands[0]
    address, size = code.integer(pointer), code.get("i64", "device_size")
    is_allocated = code.compare("ult", code.binary("sub", address, code.get("i64", "device_start")), size)
    global_distance = code.select(is_allocated, size, 0)
    if pointer not in extents:
        return global_distance
    extent = extents[pointer]
    is_shareable = code.compare("ne", code.get("i8", "shareable", extent), 0)
    is_shared = code.compare("ult", code.binary("sub", address, code.integer(WORKER)), program.tables["shared_end"])
    if lookup.question == "is_global":
        return code.select(is_shared, constant("i1", 0), is_shareable)
    # What threads cannot share is a slot, whose masks follow it, or a constant, of which no byte is writable.
    others = code.select(is_shareable, global_distance, code.get("i64", "writable", extent))
    return code.select(is_shared, constant("i64", causes.shared_distance), others)


class _Exchanges:
    """Shadows cross between lanes as values do: through arrays that have an element for each thread."""

    def __init__(self, program: Program, kernel: Kernel) -> None:
        self.program = program
        self.plan = kernel.plan
        self.arrays: dict[object, tuple[Private, Private]] = {}  # of masks and of causes, by channel

    def channel(self, key: object) -> tuple[Private, Private]:
        if key not in self.arrays:
            self.arrays[key] = self.plan.array(4, 4), self.plan.array(1, 1)
            self.program.tables["worker_size"] = max(self.program.tables["worker_size"], self.plan.arena.end)
        return self.arrays[key]

    def lower(self, region: Region, code: Builder, instruction: Offer | Receive) -> ir.Value | None:
        if isinstance(instruction, Offer):
            for array, value in zip(self.channel(instruction.channel), instruction.operands, strict=True):
                code.store(code.add(duplicate(array)), value)
            return None
        operation = region.collective
        assert operation
        members = code.binary("and", code.active_lanes(region), operation.operand("mask"))
        if not is_shuffle(operation):
            causes = code.offset(WORKER, self.channel(instruction.channel)[1].start)
            undefined = code.binary("and", code.call("i64", "lanes", causes, THREAD), members)
            if instruction.part == "mask":
                return undefined
            return self.offered(code, instruction, code.lowest_lane(undefined))
        lane = self.source_lane(code, operation)
        offered = self.offered(code, instruction, lane) if instruction.channel else constant("i32", 0)
        return code.select(
            code.has_lane(members, lane), offered, -1 if instruction.part == "mask" else instruction.idle_cause
        )

    def source_lane(self, code: Builder, shuffle: ir.Primitive) -> ir.Value:
        if shuffle.row.name == "broadcast":
            operands, form = [shuffle.operand("lane"), constant("i32", self.program.warp_size)], "index"
        else:
            operands = [shuffle.operand("operand"), shuffle.operand("width")]
            form = shuffle.row.name.removeprefix("shuffle_")
        return code.convert("zext", code.add(SourceLane("i32", operands, code.where, form)), "i64")

    def offered(self, code: Builder, receive: Receive, lane: ir.Value) -> ir.Value:
        warp_size = self.program.warp_size
        thread = code.binary("or", code.binary("and", THREAD, -warp_size), code.binary("and", lane, warp_size - 1))
        masks, causes = self.channel(receive.channel)
        if receive.part == "mask":
            return code.load("i32", code.offset(code.offset(WORKER, masks.start), thread, masks.stride))
        return code.convert("zext", code.load("i8", code.offset(code.offset(WORKER, causes.start), thread)), "i32")
