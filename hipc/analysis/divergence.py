"""Which values differ between the threads of a warp or of a block, and which code only some of them run.

    int i = threadIdx.x, sum = 0;    `i` varies
    if (i < n)                       so this branch does
        sum = 1;                     so this block is divergent, and the slot `sum` varies
    if (n > 4) ...                   the paths have joined, and this branch is uniform

A value varies if its primitive's row says so, or if an operand does. A block is divergent if it lies between a varying
branch and that branch's immediate post-dominator. A slot varies as a whole, once a varying value or a divergent block
writes it, or its address escapes. Whatever is not known to be uniform varies.

The scope decides three things:

                                         warp       block
    a vote, or a broadcast               uniform    varies
    a plain read of a uniform address    uniform    varies: another warp may write between two threads' reads
    code after some threads' `return`    uniform    divergent
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from typing import Literal

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.graphs import Dominators, reverse
from hipc.analysis.loops import find_loops
from hipc.analysis.storage import Storage, addresses

Scope = Literal["warp", "block"]


class Divergence:
    """The analysis of one function, which all threads of the scope enter together.

    `varying` holds parameters, instructions, and the slots whose contents vary. It also holds each instruction that
    every thread must run for itself, such as a store to memory. `divergent` holds blocks.

    `assumed` are the parameters and slots that vary from the start. Without `calls`, every call varies.
    """

    def __init__(
        self,
        function: ir.Function,
        scope: Scope,
        storage: Storage | None = None,
        assumed: Iterable[ir.Value] = (),
        calls: Calls | None = None,
    ) -> None:
        self.varying: set[ir.Value] = set()
        self.divergent: set[ir.Block] = set()
        self._scope, self._calls = scope, calls
        self._storage = storage or Storage(function)
        self._edges = flow.successors(function)
        if scope == "warp" and function.kernel:
            _drop_early_returns(function, self._edges, self._may_wait)
        self._joins = _joins(function, self._edges)
        self._ends = {block.instructions[-1]: block for block in function.blocks}

        sources = [*assumed, *self._storage.escaped]
        self._dependents: dict[ir.Value, list[ir.Value]] = defaultdict(list)
        for instruction in flow.instructions(function.blocks):
            inputs = self._inputs(instruction)
            if inputs is None:
                sources.append(instruction)
                continue
            for value in inputs:
                self._dependents[value].append(instruction)
        for slot, touches in self._storage.touches.items():
            for touch in touches:
                if touch.writes:
                    self._dependents[touch.access].append(slot)
        self._spread(sources)
        if calls:
            self._follow_calls(function, calls)

    def _may_wait(self, instruction: ir.Instruction) -> bool:
        if self._calls:
            return instruction in self._calls.waits
        return type(instruction) is ir.Call or _is_convergent(instruction)

    def _inputs(self, instruction: ir.Instruction) -> list[ir.Value] | None:
        """The values that make an instruction vary if one of them does. None if it varies in any case."""
        if isinstance(instruction, ir.Access):
            for index, writes in addresses(instruction):
                is_private = instruction.operands[index] in self._storage.places
                if not is_private and (writes or instruction.volatile or self._scope == "block"):
                    return None
            return instruction.operands
        if isinstance(instruction, (ir.ARITHMETIC, ir.Terminator)):
            return instruction.operands
        if isinstance(instruction, ir.Primitive):
            row = instruction.row
            if row.varies == "never":
                return []
            if row.varies == "with_operands" and (row.effect == "none" or self._scope == "warp"):
                return instruction.operands
            if row.varies == "by_warp" and self._scope == "warp":
                return [instruction.operand("mask")]
        elif isinstance(instruction, ir.Call) and self._calls:
            return []  # see `_follow_calls`
        elif isinstance(instruction, ir.Observer) and instruction.type == "void":
            return instruction.operands
        return None

    def _spread(self, pending: list[ir.Value]) -> None:
        """Mark these values as varying, and all that follows from that."""
        while pending:
            value = pending.pop()
            if value in self.varying:
                continue
            self.varying.add(value)
            pending += self._dependents.get(value, ())
            # A branch in a divergent block adds nothing: it joins no later than the branch around it.
            if isinstance(value, ir.Branch | ir.Switch) and (fork := self._ends[value]) not in self.divergent:
                region = flow.reachable(self._edges, self._edges[fork], avoiding=[self._joins[fork]])
                fresh = flow.instructions(region - self.divergent)
                pending += [each for each in fresh if self._depends_on_control(each)]
                self.divergent |= region

    def _depends_on_control(self, instruction: ir.Instruction) -> bool:
        """Whether it matters which threads run an instruction, or in which iteration they last do."""
        if isinstance(instruction, ir.Load):
            return instruction.operands[0] not in self._storage.places
        if isinstance(instruction, ir.Primitive):
            return not instruction.row.pure
        return not isinstance(instruction, ir.ARITHMETIC)

    def _follow_calls(self, function: ir.Function, calls: Calls) -> None:
        """A call's result can change what is passed to an earlier call in a loop, so this repeats until none does."""
        sites = [each for each in flow.instructions(function.blocks) if type(each) is ir.Call]
        known = -1
        while known < len(self.varying):
            known = len(self.varying)
            for call in sites:
                if calls.varies(call, self.varying):
                    self._spread([call])


class Calls:
    """Follows divergence through a module's calls. A function is analysed once for each set of varying parameters.

    `varying` and `divergent` gather what is so for any of the calls that have been followed.
    """

    def __init__(self, module: ir.Module, scope: Scope) -> None:
        self.scope: Scope = scope
        self.waits = flow.Reaching(module, _is_convergent)
        self.varying: set[ir.Value] = set()
        self.divergent: set[ir.Block] = set()
        self._results: dict[tuple[ir.Function, frozenset[ir.Value]], bool] = {}

    def enter(self, function: ir.Function, varying_parameters: frozenset[ir.Value]) -> bool:
        """Analyse a function and what it calls. Returns whether its result varies."""
        key = function, varying_parameters
        if key not in self._results:
            self._results[key] = True  # the answer for a recursive call
            analysis = Divergence(function, self.scope, assumed=varying_parameters, calls=self)
            self.varying |= analysis.varying
            self.divergent |= analysis.divergent
            returns = [block.instructions[-1] for block in function.blocks if not block.successors]
            self._results[key] = not analysis.varying.isdisjoint(returns)
        return self._results[key]

    def varies(self, call: ir.Call, varying: Container[ir.Value]) -> bool:
        """Whether a call's result varies, given the caller's values that do."""
        callee = flow.direct_callee(call)
        if not callee or not callee.blocks:
            return True
        pairs = zip(callee.parameters, call.operands[1:], strict=True)
        parameters = frozenset(parameter for parameter, argument in pairs if argument in varying)
        if parameters and callee not in self.waits.functions:
            return True  # not worth a look: without a vote, it is unlikely to make a uniform result of them
        return self.enter(callee, parameters)


def _is_convergent(instruction: ir.Instruction) -> bool:
    return type(instruction) is ir.Assembly or (type(instruction) is ir.Primitive and instruction.row.convergent)


def _drop_early_returns(
    kernel: ir.Function, edges: dict[ir.Block, list[ir.Block]], may_wait: Callable[[ir.Instruction], bool]
) -> None:
    """Remove the edges by which lanes go off alone to leave the kernel. A warp does not wait for lanes that exit."""
    predecessors = flow.predecessors(edges)
    ordinary = flow.reachable(predecessors, kernel.blocks[-1:])
    for block in kernel.blocks:
        for side in edges[block]:
            if len(edges[block]) == 1 or predecessors[side] != [block] or side in ordinary:
                continue
            path = flow.reachable(edges, [side])
            has_one_entrance = all(source in path for member in path - {side} for source in predecessors[member])
            if has_one_entrance and block not in path and not any(map(may_wait, flow.instructions(path))):
                edges[block] = [target for target in edges[block] if target is not side]


def _joins(function: ir.Function, edges: flow.Edges) -> dict[ir.Block, ir.Block]:
    """Each block's immediate post-dominator.

    Every loop is given a way out from its latch. Otherwise the block that holds a loop's only `break` would pass for
    a place where threads join, though they come to it in different iterations.
    """
    exit = ir.Block()
    following = dict(zip(function.blocks, [*function.blocks[1:], exit], strict=True))
    onward = {block: list(edges[block]) or [exit] for block in function.blocks}
    for loop in find_loops(function):
        onward[loop.latch].append(following[loop.latch])
    return Dominators(exit, reverse(onward, onward.__getitem__).__getitem__).parent
