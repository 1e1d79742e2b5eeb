"""Finds the kernels that are plain enough to need only a few of LLVM's passes.

ptxas optimises again, so for most kernels it is enough to inline everything, promote slots, combine and unroll. What
that would miss is work on memory in loops: an access that could move out of one, and a local array that turns into
registers only when a nest is unrolled from the outside in. A kernel that may have either is not plain.
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.loops import find_loops
from hipc.analysis.storage import Storage, base_of

THOROUGH = '"hipc-thorough"'  # the attribute that tells the back end of a function that is not plain
MAX_INLINED_SIZE = 5_000  # instructions. Past this, LLVM's inliner should choose
_MEMORY_USERS = {ir.Load, ir.Store, ir.Copy, ir.Zero, ir.Call}


class Effort:
    def __init__(self, module: ir.Module) -> None:
        self.sizes: dict[ir.Function, int] = {}
        self.contents = {
            slot: value for each in module.functions for slot, value in Storage(each).stored_once().items()
        }
        self.barriers = flow.Reaching(module, lambda each: type(each) is ir.Primitive and each.row.effect == "barrier")
        self.accesses = flow.Reaching(module, lambda each: type(each) is not ir.Call and self._is_beyond(each, ir.Slot))
        self.far_accesses = flow.Reaching(module, lambda each: self._is_beyond(each, ir.Slot, ir.Parameter))

    def mark(self, function: ir.Function) -> str:
        """What ends the function's signature."""
        return f" {THOROUGH}" * (self._size(function) > MAX_INLINED_SIZE)

    def _size(self, function: ir.Function) -> int:
        """With all calls inlined. It is past the limit for any function that is not plain."""
        if function not in self.sizes:
            self.sizes[function] = MAX_INLINED_SIZE + 1  # the answer for a recursive call
            callees = [flow.direct_callee(each) for each in flow.instructions(function.blocks) if type(each) is ir.Call]
            if all(callees) and (function.where.source.in_library or not self._has_work(function)):
                own = sum(len(block.instructions) for block in function.blocks)
                self.sizes[function] = own + sum(map(self._size, filter(None, callees)))
        return self.sizes[function]

    def _has_work(self, function: ir.Function) -> bool:
        loops = [loop.blocks for loop in find_loops(function)]
        is_nested = sum(map(len, loops)) > len({block for loop in loops for block in loop})
        for loop in loops:
            inside = list(flow.instructions(loop))
            can_move = not self.barriers.is_in(loop)
            written = (self._base(each.operands[0]) for each in inside if type(each) is ir.Store)
            changing: set[ir.Value] = {base for base in written if type(base) is ir.Slot and base not in self.contents}
            for instruction in inside:
                operands = instruction.operands
                if not changing.isdisjoint(operands):
                    changing.add(instruction)
                    changing.update(operands[:1] * (type(instruction) is ir.Store and operands[0] in self.contents))
                if can_move and instruction in self.accesses:
                    is_far_call = type(instruction) is ir.Call and instruction in self.far_accesses
                    if is_far_call or not changing.issuperset(self._addresses(instruction, ir.Slot)):
                        return True
                is_local_element = type(instruction) is ir.Offset and type(self._base(instruction)) is ir.Slot
                if is_nested and is_local_element and operands[1] in changing:
                    return True
        return function.inline == "never"

    def _is_beyond(self, instruction: ir.Instruction, *near: type[ir.Value]) -> bool:
        return type(instruction) in _MEMORY_USERS and bool(self._addresses(instruction, *near))

    def _addresses(self, instruction: ir.Instruction, *near: type[ir.Value]) -> list[ir.Value]:
        """What the user's code accesses here, or hands to another of its functions, apart from memory that is near."""
        if isinstance(instruction, ir.Access) and not instruction.volatile:
            where, addresses = instruction.where, instruction.operands[: 1 + (type(instruction) is ir.Copy)]
        elif type(instruction) is ir.Call and (callee := flow.direct_callee(instruction)):
            where, addresses = callee.where, [each for each in instruction.operands[1:] if each.type == "ptr"]
        else:
            return []
        return [each for each in addresses if type(self._base(each)) not in near and not where.source.in_library]

    def _base(self, address: ir.Value) -> ir.Value:
        return base_of(address, self.contents)
