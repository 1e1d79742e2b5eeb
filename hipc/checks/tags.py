"""Lowers `Tag` and `Untag`, and finds at run time the object behind a pointer whose origin is lost.

An *extent* is a row of a table in the worker's memory, which says where an object lies and how large it is. A tag is
the number of an extent. Variables, kernels' parameters and kernels' slots have fixed tags. A device function's slots
take the next free ones for the length of a call, so each such function gets one more parameter: the first free tag.
"""

from __future__ import annotations

from functools import partial

from hipc import ir
from hipc.abi.cpu import FIRST_TAG, HINTS, OFFSETS, TAGS, Use
from hipc.analysis.flow import instructions
from hipc.base.diagnostics import unsupported
from hipc.checks import heap
from hipc.checks.builder import Builder, constant, rewrite
from hipc.checks.instrument import Check, Tag, Untag, is_shareable
from hipc.checks.objects import Bounds, Objects
from hipc.simt.instructions import has_body
from hipc.simt.machine import THREAD, WORKER
from hipc.simt.program import Kernel, Program


def lower(program: Program, objects: Objects, always_describe: bool) -> None:
    """With `always_describe`, the extents are filled in even if no code reads them, since the host will."""
    tagged_slots: dict[ir.Function, dict[ir.Value, None]] = {function: {} for function in program.module.functions}
    reads_extents = False
    for function, blocks in program.bodies():
        for instruction in instructions(blocks):
            if instruction.type == "ptr" and isinstance(instruction, (Tag, Untag, Check)):
                reads_extents = True
                if isinstance(instruction, Tag) and isinstance(instruction.operands[1], ir.Slot):
                    tagged_slots[function][instruction.operands[1]] = None
    if not reads_extents and not always_describe:
        return

    lowering = _Lowering(program, objects, {function: list(slots) for function, slots in tagged_slots.items()})
    for kernel in program.kernels.values():
        lowering.enter_kernel(kernel)
    if reads_extents:
        for function in program.frames:
            lowering.enter_function(function)
        for function, blocks in program.bodies():
            rewrite(blocks, (Tag, Untag, Check, ir.Call), partial(lowering.lower, function))


class _Lowering:
    def __init__(self, program: Program, objects: Objects, tagged_slots: dict[ir.Function, list[ir.Value]]) -> None:
        self.program = program
        self.objects = objects
        self.tagged_slots = tagged_slots
        self.lost_accesses = 0
        fixed: list[ir.Value] = [*program.module.globals]
        for kernel in program.kernels:
            fixed += [*_pointer_parameters(kernel), *tagged_slots[kernel]]
        self.heap = heap.find(program.module)
        first = FIRST_TAG + heap.COLOURS if self.heap else FIRST_TAG
        self.tags: dict[ir.Value, ir.Value] = {each: constant("i64", tag) for tag, each in enumerate(fixed, first)}
        count = program.tables["tags"] = first + len(fixed)
        if count > TAGS // 2:
            raise unsupported(program.module.where, f"checks on more than {TAGS // 2} arrays and variables in one file")
        # The first tag that is free while each function runs.
        self.free_tags: dict[ir.Function, ir.Value] = dict.fromkeys(program.kernels, constant("i64", count))

    def enter_kernel(self, kernel: Kernel) -> None:
        function = kernel.function
        code = Builder(kernel.on_launch, function.where)
        code.call("void", "reset_extents", WORKER, self.free_tags[function])
        for origin in [*self.program.module.globals, *_pointer_parameters(function)]:
            self.describe(code, origin, self.objects.bounds(code, origin))
        if self.heap:
            code.call("void", "copy_extent", WORKER, self.tags[self.heap], FIRST_TAG, heap.COLOURS)
        for slot in self.tagged_slots[function]:
            home = kernel.plan.homes[slot]
            first_thread = self.objects.bounds(code, slot)._replace(start=code.offset(WORKER, home.start))
            self.describe(code, slot, first_thread, home.stride)

    def enter_function(self, function: ir.Function) -> None:
        first = self.free_tags[function] = ir.Parameter("i64", "free_tag")
        function.parameters = [*function.parameters, first]
        slots = self.tagged_slots[function]
        if not slots:
            return
        code = Builder([], function.where)
        self.free_tags[function] = code.binary("add", first, len(slots))
        site = self.program.site("trap", "stack overflow", function.where)
        code.require(code.compare("ule", self.free_tags[function], TAGS), site)
        for index, slot in enumerate(slots):
            self.tags[slot] = code.binary("add", first, index)
            self.describe(code, slot, self.objects.bounds(code, slot))
        function.blocks[0].instructions[:0] = code.code

    def describe(self, code: Builder, origin: ir.Value, bounds: Bounds, stride: int = 0) -> None:
        """Fill in an object's extent."""
        number = constant("i16", self.objects.number(origin))
        shareable = constant("i8", int(is_shareable(origin)))
        code.call("void", "describe", WORKER, self.tags[origin], *bounds, constant("i32", stride), number, shareable)

    def lower(self, function: ir.Function, code: Builder, instruction: ir.Instruction) -> ir.Value | None:
        if isinstance(instruction, Tag):
            pointer, origin = instruction.operands
            tag = self.tags[origin]
            if self.heap and origin is self.heap and instruction.where.site.source.in_library:
                tag = heap.tag_of(code, self.heap, pointer, tag)
            return code.call("ptr", "tag", WORKER, pointer, tag)
        if isinstance(instruction, Untag):
            return _untag(code, instruction)
        if isinstance(instruction, Check) and instruction.lost:
            return self.resolve(code, instruction, self.free_tags[function])
        if isinstance(instruction, ir.Call) and has_body(instruction):
            instruction.operands = [*instruction.operands, self.free_tags[function]]
        code.add(instruction)
        return None

    def resolve(self, code: Builder, check: Check, free_tag: ir.Value) -> ir.Value:
        """Leave a check of the untagged address against an extent, and return that address."""
        root = code.integer(check.origin)
        address = code.binary("sub", code.integer(check.address), code.call("i64", "excess", root))
        limit = OFFSETS["writable" if Use.WRITE in check.use else "readable"]
        hint = code.offset(WORKER, OFFSETS["hints"] + 8 * (self.lost_accesses % HINTS))
        self.lost_accesses += 1
        extent = code.call("ptr", "resolve", WORKER, THREAD, root, address, check.size, limit, free_tag, hint)
        pointer = code.convert("inttoptr", address, "ptr")
        check.type, check.operands = "void", [pointer, extent, *check.operands[2:]]
        code.add(check)
        return pointer


def _untag(code: Builder, untag: Untag) -> ir.Value:
    pointer, root = map(code.integer, untag.operands)
    excess = code.call("i64", "true_excess", WORKER, root)
    address = code.binary("sub", pointer, excess)
    if untag.kept:
        code.call("void", "note_stray", WORKER, THREAD, root, excess, address)
    return code.convert("inttoptr", address, "ptr")


def _pointer_parameters(kernel: ir.Function) -> list[ir.Value]:
    return [parameter for parameter in kernel.parameters if parameter.type == "ptr"]
