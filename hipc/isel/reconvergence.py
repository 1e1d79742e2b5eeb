"""Loops for targets whose lanes run in step, and meet again wherever LLVM's idea of the control flow says."""

from __future__ import annotations

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.loops import find_loops
from hipc.isel.emitter import Emitter
from hipc.targets import Configuration


def _sees_other_lanes(instruction: ir.Instruction) -> bool:
    return type(instruction) is ir.Primitive and instruction.row.convergent and instruction.row.result != "void"


class Reconverging(Emitter):
    unswitches = False  # whether a loop with convergent calls may be copied for each outcome of a uniform test

    def __init__(self, module: ir.Module, configuration: Configuration) -> None:
        super().__init__(module, configuration)
        self.cross_lane = flow.Reaching(module, _sees_other_lanes)
        self.markers: dict[ir.Instruction, str] = {}  # the label before a loop's last jump
        self.detours: dict[ir.Instruction, str] = {}  # the marker that a terminator pretends it may go to

    def never(self) -> str:
        """An i1 that is false, though no optimiser can know it."""
        raise NotImplementedError

    def mark(self) -> None:
        """Write a convergent call that does no harm."""
        raise NotImplementedError

    def primitive_marker(self, primitive: ir.Primitive) -> None:
        self.mark()

    def prologue(self, function: ir.Function) -> None:
        super().prologue(function)
        if function in self.cross_lane.functions:
            self.plan_reconvergence(function)

    def plan_reconvergence(self, function: ir.Function) -> None:
        """Keep the lanes of a loop in step, iteration by iteration, where a cross-lane operation would show it.

        Given several edges back to a loop's start, LLVM lets some lanes go round while others wait. So those edges are
        gathered at a marker that it can neither drop nor copy. And to LLVM the ballot in `{ ballot(); break; }` comes
        after the loop, where all lanes meet. So such a block gets an edge to the marker, which is never taken.
        """
        predecessors = flow.predecessors(flow.successors(function))
        for loop in find_loops(function):
            header, latch, blocks = loop.header, loop.latch, loop.blocks
            repeating = flow.reachable(predecessors, [latch], avoiding=[header]) | {header}
            exits = [block for block in blocks if not set(block.successors).issubset(blocks)]
            if self.unswitches and len(exits) > 1:
                repeating = {header, latch}  # in one copy of the loop, any other block may lead only to an exit
            leaving = [block for block in blocks if block not in repeating and self.cross_lane.is_in([block])]
            if leaving or (len(latch.instructions) == 1 and self.cross_lane.is_in(blocks)):
                self.markers[latch.instructions[-1]] = marker = self.label()
                for block in leaving:
                    self.detours.setdefault(block.instructions[-1], marker)

    def emit_instruction(self, instruction: ir.Instruction) -> None:
        if instruction in self.detours:
            never, onward = self.never(), self.label()
            self.write(f"br i1 {never}, label %{self.detours[instruction]}, label %{onward}")
            self.start(onward)
        if instruction in self.markers:
            self.write(f"br label %{self.markers[instruction]}")
            self.start(self.markers[instruction])
            self.mark()
        super().emit_instruction(instruction)
