"""Chooses between LLVM's full pipeline and a short one.

ptxas optimises again, so for most kernels it is enough to inline everything, promote slots, combine and unroll. That
would miss what LLVM does for loops: moving an access out of one, replacing one that counts bits, and simplifying a nest
until its inner loop can be unrolled. A module that may need any of these gets the full pipeline. So does one in which
not every call can or should be inlined.
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.loops import find_loops
from hipc.analysis.storage import Storage, base_of

_CLEANUP = ["sroa", "simplify_cfg", "instruction_combine"]
SHORT = [
    *("sroa", "always_inliner", "global_dead_code_eliminate", *_CLEANUP),
    *("loop_rotate", "loop_unroll", *_CLEANUP, "reassociate", "post_order_function_attributes"),
]

MAX_INLINED_SIZE = 5_000  # instructions. Past this, LLVM's inliner should choose
_MEMORY_USERS = {ir.Load, ir.Store, ir.Copy, ir.Zero, ir.Call}


def short_is_enough(module: ir.Module) -> bool:
    if flow.inlined_size(module) > MAX_INLINED_SIZE:
        return False
    users_functions = [function for function in module.functions if not function.where.source.in_library]
    if any(function.inline == "never" for function in users_functions):
        return False
    loops = {function: [loop.blocks for loop in find_loops(function)] for function in users_functions}
    if not any(loops.values()):
        return True
    if any(map(_are_nested, loops.values())):
        return False
    latches = (loop[-1].instructions[-1] for each in loops.values() for loop in each)
    if any(type(jump) is ir.Jump and jump.is_counted and jump.unroll is None for jump in latches):
        return False  # a loop of `hipc.isel.nvptx.bit_counts`, which may come to nothing
    memory = _MemoryUse(module)
    return not any(map(memory.may_be_optimized, loops.values()))


def _are_nested(loops: list[list[ir.Block]]) -> bool:
    blocks = [block for loop in loops for block in loop]
    return len(set(blocks)) < len(blocks)


class _MemoryUse:
    """How the user's code reaches memory. The library's is written not to need the full pipeline."""

    def __init__(self, module: ir.Module) -> None:
        self.contents = {
            slot: value for each in module.functions for slot, value in Storage(each).stored_once().items()
        }
        callees = ir.Module(module.where, [each for each in module.functions if not each.kernel])
        self.barriers = flow.Reaching(callees, lambda each: type(each) is ir.Primitive and each.row.effect == "barrier")
        self.accesses = flow.Reaching(callees, self._accesses_beyond_slots)
        self.accesses_beyond_parameters = flow.Reaching(callees, self._accesses_beyond_parameters)

    def may_be_optimized(self, loops: list[list[ir.Block]]) -> bool:
        """Whether the full pipeline may improve the loops of one function."""
        for loop in loops:
            can_hoist = not self.barriers.is_in(loop)
            changing = self._written_slots(loop)  # and then the values that come from them
            for instruction in flow.instructions(loop):
                operands = instruction.operands
                if not changing.isdisjoint(operands):
                    changing.add(instruction)
                    if type(instruction) is ir.Store and operands[0] in self.contents:
                        changing.add(operands[0])
                if can_hoist and self._may_be_invariant_access(instruction, changing):
                    return True
        return False

    def _written_slots(self, loop: list[ir.Block]) -> set[ir.Value]:
        written = (self._base(each.operands[0]) for each in flow.instructions(loop) if type(each) is ir.Store)
        return {base for base in written if type(base) is ir.Slot and base not in self.contents}

    def _may_be_invariant_access(self, instruction: ir.Instruction, changing: set[ir.Value]) -> bool:
        if instruction not in self.accesses:
            return False
        if type(instruction) is ir.Call and instruction in self.accesses_beyond_parameters:
            return True
        return not changing.issuperset(self._addresses(instruction, (ir.Slot,)))

    def _accesses_beyond_slots(self, instruction: ir.Instruction) -> bool:
        return type(instruction) in _MEMORY_USERS and bool(self._addresses(instruction, (ir.Slot,)))

    def _accesses_beyond_parameters(self, instruction: ir.Instruction) -> bool:
        return type(instruction) in _MEMORY_USERS and bool(self._addresses(instruction, (ir.Slot, ir.Parameter)))

    def _addresses(self, instruction: ir.Instruction, ignored: tuple[type[ir.Value], ...]) -> list[ir.Value]:
        """What the user's code accesses here, or hands to another of its functions, unless its base is ignored."""
        if isinstance(instruction, ir.Access) and not instruction.volatile:
            where = instruction.where
            addresses = instruction.operands if type(instruction) is ir.Copy else instruction.operands[:1]
        elif type(instruction) is ir.Call and (callee := flow.direct_callee(instruction)):
            where = callee.where
            addresses = [each for each in instruction.operands[1:] if each.type == "ptr"]
        else:
            return []
        if where.source.in_library:
            return []
        return [each for each in addresses if type(self._base(each)) not in ignored]

    def _base(self, address: ir.Value) -> ir.Value:
        return base_of(address, self.contents)
