"""Finds the warp calls that only some lanes of a warp may reach, by the divergence analysis at the scope of a warp.

NVIDIA's warp instructions wait for every named lane that has not exited. So a bare call can name all lanes where
control flow is uniform, and must name only the active ones under a branch that depends on the lane. Doubt narrows a
mask, and so cannot hang.
"""

from __future__ import annotations

from collections.abc import Callable

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.divergence import Calls


def _is_implicit_mask(instruction: ir.Instruction) -> bool:
    return type(instruction) is ir.Primitive and instruction.row.name == "implicit_mask"


class Narrowing:
    """`narrowed` holds the sought instructions, and the calls that lead to one, in divergent blocks of their function.

    A function in `inheriting` reaches such an instruction, and must be told by each caller whether all lanes came.
    """

    def __init__(self, module: ir.Module, is_sought: Callable[[ir.Instruction], bool] = _is_implicit_mask) -> None:
        self.branches: set[ir.Value] = set()  # those that may part a warp's lanes
        self.narrowed: set[ir.Instruction] = set()
        self.inheriting: set[ir.Function] = set()
        sought = flow.Reaching(module, is_sought)
        if not sought.functions:
            return
        calls, address_taken = Calls(module, "warp"), flow.address_taken(module)
        for function in sought.functions:
            if function.kernel:
                calls.enter(function, frozenset())
            elif function in address_taken:  # its callers are unknown
                calls.enter(function, frozenset(function.parameters))
                self.narrowed.update(each for each in flow.instructions(function.blocks) if each in sought)
            else:
                self.inheriting.add(function)
        self.narrowed.update(each for each in flow.instructions(calls.divergent) if each in sought)
        self.branches = {each for each in calls.varying if isinstance(each, ir.Terminator)}
