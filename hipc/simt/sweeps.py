"""The scheduler for lanes that run in step: each thread passes over the regions in source order, and runs its own.

    state = the region by which the thread came in;
    do {                                              a round
        if (state == 0) { ...; state = 2; }
        do {                                          a loop that was cut stays a loop, so its lanes leave it together
            if (state == 1) { ...; state = 2 | WAITING; }
            if (state == 2) { ...; state = 1; }
        } while (1 <= state && state <= 2);
        state &= ~WAITING;                            the end of the round, where a barrier stands
    } while (state is a region);
    go on at the exit that the state names;

A thread that waits matches no region for the rest of the round. The loops of a sweep have one entrance and one exit,
and all lanes meet again after every region. Each test reads the state through `OPAQUE`, or an optimiser would lead
each jump straight to its target again.

A region may begin at a *gate*. Its test then also asks that no lane of the warp be in an earlier state. That vote must
see every lane, so a sweep with gates has no inner loops: each jump backward waits for the next round.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Literal

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.graphs import Dominators
from hipc.ir import verifier
from hipc.ir.primitives import PRIMITIVES, Operand, Primitive
from hipc.simt.instructions import EVERY_LANE, load, return_zero, store, temporary, terminator
from hipc.simt.states import Carrier, Owners, find_owners, is_local_address, number_states

Edge = tuple[ir.Block, ir.Block]
Rounds = Literal["lanes", "block"]  # who waits for whom at the end of a round

WAITING = 1 << 30

# The operations that a target supplies for a sweep.
OPAQUE = Primitive("opaque", "u32", (Operand("value", "u32", False),), "by_thread", "promise")  # gives its operand
MARKER = Primitive("marker", "void", (), "by_thread", "none", convergent=True)  # does nothing, and cannot be copied
BLOCK_ANY = Primitive("block_any", "bool", (Operand("predicate", "bool", False),), "never", "none", convergent=True)


def sweep(
    function: ir.Function,
    blocks: Collection[ir.Block],
    rounds: Rounds | None,
    waits: Collection[Edge] = (),
    heads: Iterable[ir.Block] = (),
    gates: Collection[ir.Block] = (),
) -> None:
    """Put some of a function's blocks under a scheduler. Regions begin at `heads`, and after each of `waits`.

    Each of `gates` begins a region too, unless it lies in the region of an earlier gate.
    """
    if function.blocks[0] in blocks:
        function.blocks = [ir.Block([ir.Jump("void", [], function.where, function.blocks[:1])]), *function.blocks]
    _Sweep(function, set(blocks), set(waits), set(gates)).build(rounds, set(heads))
    function.has_labels = True  # a slot's first store no longer comes before its loads on every path
    _carry_values(function)
    verifier.after("a sweep", function)


class _Sweep:
    def __init__(self, function: ir.Function, inside: set[ir.Block], waits: set[Edge], gates: set[ir.Block]) -> None:
        self.function, self.inside, self.waits, self.gates = function, inside, waits, gates
        self.blocks = [block for block in function.blocks if block in inside]
        self.near = self.blocks[0].instructions[0]  # gives the new instructions their location
        self.state = temporary("i32")
        self.states: dict[ir.Block, int] = {}  # of the heads, and then of the blocks outside that edges lead to
        self.code: list[ir.Block] = []  # the sweep so far. Instructions are added to its last block
        function.slots.append(self.state)

    def build(self, rounds: Rounds | None, heads: set[ir.Block]) -> None:
        before, after = self.place_other_blocks()
        entrances = [(block, to) for block in (*before, *after) for to in block.successors if to in self.inside]
        owners = self.find_regions(heads | {target for _, target in (*entrances, *self.waits)})
        self.states = number_states(owners)
        regions: list[list[ir.Block]] = [[] for _ in self.states]
        for block in self.blocks:
            regions[self.states[owners[block]]].append(block)
        if self.gates:
            self.waits.update(self.cut_loops(owners))
        loops = _nest({(self.states[to], self.states[owners[block]]) for block, to in self.cut_loops(owners)})

        entry = ir.Block()
        before = [piece for block in before for piece in self.lead_in(block, entry)]
        after = [piece for block in after for piece in self.lead_in(block, entry)]
        self.code.append(entry)
        if rounds:
            self.add_rounds(rounds, regions, loops)
        else:
            self.add_regions(regions, loops)
        self.add_exits(list(self.states)[len(regions) :])
        self.function.blocks = [*before, *self.code, *after]

    # Planning

    def place_other_blocks(self) -> tuple[list[ir.Block], list[ir.Block]]:
        """The blocks that go before the sweep, and those that go after it, so that forward edges stay forward."""
        blocks = self.function.blocks
        first, last = blocks.index(self.blocks[0]), blocks.index(self.blocks[-1])
        before, after = blocks[:first], []
        led_to: set[ir.Block] = set()
        for block in blocks[first:last]:
            if block in self.inside:
                led_to.update(block.successors)
            elif block in led_to:
                led_to.update(block.successors)
                after.append(block)
            else:
                before.append(block)
        return before, after + blocks[last + 1 :]

    def find_regions(self, heads: set[ir.Block]) -> Owners:
        """A region is a run of consecutive blocks. One begins after each cut loop, for the lanes to meet there."""

        def may_extend(head: ir.Block, block: ir.Block, owners: Owners) -> bool:
            return head is next(reversed(owners.values())) and (head in self.gates or block not in self.gates)

        following = dict(zip(self.blocks, self.blocks[1:], strict=False))
        while True:
            owners = find_owners(self.blocks, heads, may_extend)
            ends = {following[latch] for latch, _ in self.cut_loops(owners) if latch in following}
            if ends <= heads:
                return owners
            heads = heads | ends

    def cut_loops(self, owners: Owners) -> list[Edge]:
        """The edges that lead back to an earlier region without waiting."""
        numbers = number_states(owners)
        return [
            (block, target)
            for block in self.blocks
            for target in block.successors
            if target in self.inside
            and numbers[owners[target]] < numbers[owners[block]]
            and (block, target) not in self.waits
        ]

    # Edges

    def detour(self, target: ir.Block, through: ir.Block, waits: bool = False) -> ir.Block:
        """A block that notes where a thread is going, and sends it elsewhere."""
        state = self.states.setdefault(target, len(self.states))
        note = store(self.state, _word(state | WAITING if waits else state), self.near)
        return ir.Block([note, ir.Jump("void", [], self.near.where, [through])])

    def lead_in(self, block: ir.Block, entry: ir.Block) -> list[ir.Block]:
        """A block outside the sweep, and the detours that take its edges to the sweep's one entrance."""
        end = terminator(block)
        detours = {target: self.detour(target, entry) for target in end.targets if target in self.inside}
        end.targets = [detours.get(target, target) for target in end.targets]
        return [block, *detours.values()]

    def lead_out(self, region: list[ir.Block], onward: ir.Block) -> list[ir.Block]:
        """The detours that take each edge out of a region to `onward`."""
        members = set(region)
        detours: dict[tuple[ir.Block, bool], ir.Block] = {}
        for block in region:
            end = terminator(block)
            end.targets = list(end.targets)
            for index, target in enumerate(end.targets):
                waits = (block, target) in self.waits
                if waits or target not in members:
                    if (target, waits) not in detours:
                        detours[target, waits] = self.detour(target, onward, waits)
                    end.targets[index] = detours[target, waits]
                    if isinstance(end, ir.Jump):
                        end.unroll = None  # it no longer closes a loop
        return list(detours.values())

    # The scheduler's code

    def add_rounds(self, rounds: Rounds, regions: list[list[ir.Block]], loops: list[tuple[int, int]]) -> None:
        where, end = self.near.where, ir.Block()
        header = self.begin(ir.Block())
        if rounds != "block":
            self.call(MARKER, "void")
        if len(regions) == 1 and rounds != "block":
            # The test would have one outcome for the whole loop. Intel's driver would copy the loop for the other
            # outcome, and refuse to vectorise that copy, which never ends.
            self.begin(regions[0][0])
            self.code += [*regions[0][1:], *self.lead_out(regions[0], end), end]
        else:
            self.add_regions(regions, loops)
            self.begin(end)
        self.call(PRIMITIVES["block_barrier"] if rounds == "block" else MARKER, "void")
        state = self.next_state()
        self.add(store(self.state, state, self.near))
        repeats = self.add(ir.Compare("i1", [state, _word(len(regions))], where, "ult"))
        if rounds == "block":  # a thread that is done keeps coming to the barrier, until all are
            repeats = self.call(BLOCK_ANY, "i1", repeats)
        self.repeat_if(repeats, header)

    def add_regions(self, regions: list[list[ir.Block]], loops: list[tuple[int, int]]) -> None:
        where = self.near.where
        headers: list[ir.Block] = []  # of the loops that are open
        for number, region in enumerate(regions):
            for depth in range(sum(1 for first, _ in loops if first == number)):
                if depth:
                    self.call(MARKER, "void")  # LLVM would make one loop of two that start at the same place
                headers.append(self.begin(ir.Block()))
            onward = ir.Block()
            self.branch(self.may_enter(number, region[0]), region[0], onward)
            self.code += [*region, *self.lead_out(region, onward), onward]
            for first in sorted((first for first, last in loops if last == number), reverse=True):
                distance = self.add(ir.Binary("i32", [self.read_state(), _word(first)], where, "sub"))
                repeats = self.add(ir.Compare("i1", [distance, _word(number - first)], where, "ule"))
                self.repeat_if(repeats, headers.pop())

    def may_enter(self, number: int, head: ir.Block) -> ir.Value:
        where = self.near.where
        is_next = self.add(ir.Compare("i1", [self.read_state(), _word(number)], where, "eq"))
        if head not in self.gates:
            return is_next
        is_earlier = self.add(ir.Compare("i1", [self.next_state(), _word(number)], where, "ult"))
        earlier = self.call(PRIMITIVES["ballot"], "i64", EVERY_LANE, is_earlier)
        is_open = self.add(ir.Compare("i1", [earlier, ir.Constant("i64", 0)], where, "eq"))
        return self.add(ir.Binary("i1", [is_next, is_open], where, "and"))

    def add_exits(self, exits: list[ir.Block]) -> None:
        """If nothing leads out of the sweep, its end is never reached, and only needs some terminator."""
        where = self.near.where
        if not exits:
            self.call(PRIMITIVES["unreachable"], "void")
            self.add(return_zero(self.function, where))
        elif len(exits) == 1:
            self.add(ir.Jump("void", [], where, exits))
        else:
            cases = [_word(self.states[exit]) for exit in exits[1:]]
            self.add(ir.Switch("void", [self.read_state(), *cases], where, exits))

    def add(self, instruction: ir.Instruction) -> ir.Value:
        self.code[-1].instructions.append(instruction)
        return instruction

    def call(self, row: Primitive, type: ir.Type, *operands: ir.Value) -> ir.Value:
        return self.add(ir.Primitive(type, list(operands), self.near.where, row))

    def read_state(self) -> ir.Value:
        return self.call(OPAQUE, "i32", self.add(load("i32", self.state, self.near)))

    def next_state(self) -> ir.Value:
        """The state in which the thread would begin another round."""
        return self.add(ir.Binary("i32", [self.read_state(), _word(WAITING - 1)], self.near.where, "and"))

    def begin(self, block: ir.Block) -> ir.Block:
        self.add(ir.Jump("void", [], self.near.where, [block]))
        self.code.append(block)
        return block

    def branch(self, condition: ir.Value, if_true: ir.Block, if_false: ir.Block) -> None:
        self.add(ir.Branch("void", [condition], self.near.where, [if_true, if_false]))

    def repeat_if(self, condition: ir.Value, header: ir.Block) -> None:
        latch, onward = ir.Block([ir.Jump("void", [], self.near.where, [header])]), ir.Block()
        self.branch(condition, latch, onward)
        self.code += [latch, onward]


def _word(value: int) -> ir.Constant:
    return ir.Constant("i32", value)


def _nest(loops: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """Loops as their first and last states. One that starts inside another and ends after it is widened to hold it."""
    nested: list[tuple[int, int]] = []
    for first, last in sorted(loops, key=lambda loop: (loop[1], -loop[0])):
        first = min((start for start, end in nested if start < first <= end < last), default=first)
        if (first, last) not in nested:
            nested.append((first, last))
    return nested


def _carry_values(function: ir.Function) -> None:
    """A value must be carried to each use that its definition no longer dominates."""
    dominators = Dominators(function.blocks[0], lambda block: block.successors)
    carrier = Carrier(function, [each for each in flow.instructions(function.blocks) if is_local_address(each)])
    definers: dict[ir.Value, ir.Block] = {}
    for block in function.blocks:
        definers.update(dict.fromkeys(block.instructions, block))
        used = (operand for instruction in block.instructions for operand in instruction.operands)
        at_hand = {value for value in used if value in definers and dominators.dominates(definers[value], block)}
        carrier.supply([block], at_hand.__contains__)
    carrier.store_spills()
