"""Finds the bare warp calls that only some lanes of a warp may reach.

NVIDIA's warp instructions wait for every named lane that has not exited. So a bare call can name all lanes where
control flow is uniform, and must name only the active ones under a branch that depends on the lane.

A value varies if it comes from the thread's index, an atomic, or another varying value. A block is divergent if it
lies between a branch on a varying value and the place where all paths from that branch meet. A slot varies as a whole,
once a varying value or a divergent block writes it or its address escapes. Doubt is always resolved as varying, which
narrows a mask and so cannot hang.
"""

from __future__ import annotations

from collections.abc import Callable

from hipc import ir
from hipc.analysis import flow

VARYING_PRIMITIVES = ("thread_index", "lane_id", "active_mask", "clock", "shuffle_", "atomic_")  # by prefix
UNIFORM_GIVEN_MASK = ("ballot", "any", "all", "broadcast")


def _is_implicit_mask(instruction: ir.Instruction) -> bool:
    return type(instruction) is ir.Primitive and instruction.row.name == "implicit_mask"


def _may_wait(instruction: ir.Instruction) -> bool:
    return type(instruction) is ir.Assembly or (type(instruction) is ir.Primitive and instruction.row.convergent)


class Divergence:
    """`narrowed` holds the implicit masks, and the calls that lead to one, in divergent blocks of their own function.

    A function in `inheriting` has such a mask and must be told by each caller whether all lanes came along.
    """

    def __init__(self, module: ir.Module, is_sought: Callable[[ir.Instruction], bool] = _is_implicit_mask) -> None:
        self.masks = flow.Reaching(module, is_sought)
        self.branches: set[ir.Value] = set()  # those that may part a warp's lanes
        self.narrowed: set[ir.Instruction] = set()
        self.inheriting: set[ir.Function] = set()
        if not self.masks.functions:
            return
        self.waits = flow.Reaching(module, _may_wait)
        self.results: dict[tuple[ir.Function, frozenset[ir.Value]], bool] = {}
        address_taken = flow.address_taken(module)
        for function in self.masks.functions:
            if function.kernel:
                self.result_varies(function, frozenset())
            elif function in address_taken:
                # Its callers are unknown.
                self.result_varies(function, frozenset(function.parameters))
                self.narrowed.update(filter(self.masks.__contains__, flow.instructions(function.blocks)))
            else:
                self.inheriting.add(function)

    def result_varies(self, function: ir.Function, varying_parameters: frozenset[ir.Value]) -> bool:
        key = function, varying_parameters
        if key not in self.results:
            self.results[key] = True  # the answer for a recursive call
            analysis = _Analysis(self, function, varying_parameters)
            divergent = flow.instructions(analysis.divergent)
            self.narrowed.update(instruction for instruction in divergent if instruction in self.masks)
            self.branches.update(each for each in analysis.varying if isinstance(each, ir.Terminator))
            self.results[key] = any(
                block.instructions[-1] in analysis.varying for block in function.blocks if not block.successors
            )
        return self.results[key]


class _Analysis:
    """Which values vary and which blocks diverge in one function, given the parameters that vary."""

    def __init__(self, module: Divergence, function: ir.Function, varying_parameters: frozenset[ir.Value]) -> None:
        self.module = module
        self.varying: set[ir.Value] = set(varying_parameters)  # a slot is in it if its contents vary
        self.divergent: set[ir.Block] = set()
        self.edges = flow.successors(function)
        if function.kernel:
            self.drop_early_returns(function)
        self.meeting_points = flow.meeting_points(self.edges)
        self.slots = self.find_slots(function)
        known = -1
        while known < len(self.varying):
            known = len(self.varying)
            for block in function.blocks:
                self.visit(block)

    def drop_early_returns(self, kernel: ir.Function) -> None:
        """Lanes that go off by themselves to leave the kernel hold nobody up."""
        predecessors = flow.predecessors(self.edges)
        ordinary = flow.reachable(predecessors, kernel.blocks[-1:])
        for block in kernel.blocks:
            for side in self.edges[block]:
                if len(self.edges[block]) > 1 and predecessors[side] == [block] and side not in ordinary:
                    path = flow.reachable(self.edges, [side])
                    private = all(source in path for member in path - {side} for source in predecessors[member])
                    if private and block not in path and not self.module.waits.is_in(path):
                        self.edges[block] = [target for target in self.edges[block] if target is not side]

    def find_slots(self, function: ir.Function) -> dict[ir.Value, ir.Value]:
        """The slot that each address is known to point into."""
        slots: dict[ir.Value, ir.Value] = {slot: slot for slot in function.slots}
        slots.update((parameter, parameter) for parameter in function.parameters if parameter.by_value)
        for instruction in flow.instructions(function.blocks):
            operands = instruction.operands
            if type(instruction) is ir.Offset and operands[0] in slots:
                slots[instruction] = slots[operands[0]]
            elif type(instruction) is ir.Store or not isinstance(instruction, ir.Access):
                escaping = operands[type(instruction) is ir.Store :]
                self.varying.update(slots[operand] for operand in escaping if operand in slots)
        return slots

    def visit(self, block: ir.Block) -> None:
        varying, divergent = self.varying, block in self.divergent
        for instruction in block.instructions:
            if self.varies(instruction) or divergent:
                if instruction is block.instructions[-1] and instruction not in varying and len(self.edges[block]) > 1:
                    meeting = [self.meeting_points[block]]
                    self.divergent |= flow.reachable(self.edges, self.edges[block], avoiding=meeting)
                varying.add(instruction)
                if type(instruction) in (ir.Store, ir.Copy, ir.Zero) and instruction.operands[0] in self.slots:
                    varying.add(self.slots[instruction.operands[0]])

    def varies(self, instruction: ir.Instruction) -> bool:
        """Whether its result varies, or what it writes."""
        operands = instruction.operands
        if type(instruction) is ir.Call:
            return self.call_varies(instruction)
        if type(instruction) is ir.Primitive:
            if instruction.row.name.startswith(VARYING_PRIMITIVES):
                return True
            if instruction.row.name in UNIFORM_GIVEN_MASK:
                operands = operands[:1]
        elif type(instruction) is ir.Print or (isinstance(instruction, ir.Access) and instruction.volatile):
            return True
        return not self.varying.isdisjoint(operands)

    def call_varies(self, call: ir.Call) -> bool:
        callee = flow.direct_callee(call)
        if not callee or not callee.blocks:
            return True
        pairs = zip(callee.parameters, call.operands[1:], strict=True)
        varying = frozenset(parameter for parameter, argument in pairs if argument in self.varying)
        if varying and callee not in self.module.waits.functions:
            return True
        return self.module.result_varies(callee, varying)
