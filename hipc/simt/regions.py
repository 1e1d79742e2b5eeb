"""A kernel as regions: pieces of one thread's code, each of which the emitter puts in a loop over the block's threads.

What a thread carries from one region to another needs a home:

- A value that follows from the thread's position and from uniform values is computed again, so that LLVM still sees
  which addresses are adjacent. Any other value is put in a slot.
- A small slot is loaded on entry and stored on exit. It is kept in an array with an element for each thread, or only
  once if it is uniform.
- A large slot, or one whose address escapes, lives in such an array.

A warp operation is split in two. Each lane publishes its operand at the end of one region, and reads the others' at
the start of the next.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import field

from hipc import ir
from hipc.abi.cpu import DONE, Arena
from hipc.analysis.flow import instructions
from hipc.analysis.graphs import Dominators, postorder, reverse
from hipc.analysis.storage import Storage, Touch
from hipc.base.records import record
from hipc.ir import verifier
from hipc.simt.cutting import Cuts
from hipc.simt.instructions import (
    Fail,
    PreemptionPoint,
    Private,
    Yield,
    duplicate,
    is_atomic,
    is_cheap,
    is_primitive,
    load,
    store,
    temporary,
    terminator,
)
from hipc.simt.states import Carrier, is_local_address
from hipc.simt.uniformity import MAX_COPIED_SIZE

MAX_RECOMPUTED = 48  # instructions, for one value
WORDS: dict[int, ir.Type] = {1: "i8", 2: "i16", 4: "i32"}


@record
class Region:
    """`blocks` end in one `Yield`, and `slots` last for one thread's pass through them."""

    state: int
    blocks: list[ir.Block]
    collective: ir.Primitive | None  # the operation that threads wait at before they enter
    together: bool  # whether all of the block's threads always enter
    alone: bool = False  # whether it is enough to run one of them
    slots: list[ir.Slot] = field(default_factory=list)
    housed: list[ir.Slot] = field(default_factory=list)  # those that it uses and that live in arrays
    successors: list[int] = field(default_factory=list)
    published: dict[str, Private] = field(default_factory=dict)  # the collective's operands, by name
    # Pairs of uniform slots. Every thread reads the first and writes the second, which then replaces the first.
    commits: list[tuple[ir.Slot, ir.Slot]] = field(default_factory=list)
    inputs: dict[ir.Value, ir.Slot] = field(default_factory=dict)  # the uniform source of each slot that is only read

    @property
    def follows_barrier(self) -> bool:
        return self.collective is not None and is_primitive(self.collective, "block_barrier")

    def is_straight(self) -> bool:
        """Whether it has no long loop, and nothing else that threads have to do one at a time."""
        return not any(
            isinstance(instruction, PreemptionPoint | Fail | ir.Print | ir.Call)
            or is_atomic(instruction)
            or is_primitive(instruction, "ballot", "any", "all", "active_mask", "assert_fail", "trap", "fence")
            for instruction in instructions(self.blocks)
        )


class Plan:
    """Takes the kernel apart. `homes` has the slots that live in arrays, and `slots` those that outlive regions."""

    def __init__(self, kernel: ir.Function, arena: Arena) -> None:
        self.kernel = kernel
        self.arena = arena
        self.cuts = cuts = Cuts(kernel)
        verifier.after("cutting", kernel)
        self.homes: dict[ir.Value, Private] = {}
        self.slots: list[ir.Slot] = []
        regions = {
            head: Region(state, [], cuts.collectives.get(head), head in cuts.uniform or head is kernel.blocks[0])
            for head, state in cuts.states.items()
        }
        self.regions = list(regions.values())
        self.together = {DONE, *(region.state for region in self.regions if region.together)}
        self.region_of = {block: regions[cuts.owners[block]] for block in kernel.blocks}
        for block in kernel.blocks:
            self.region_of[block].blocks.append(block)
        predecessors = reverse(kernel.blocks, lambda block: block.successors)
        for head, region in regions.items():
            region.alone = head in cuts.uniform and cuts.varying.isdisjoint(instructions(region.blocks))
            if region.collective:
                self._publish(region, region.collective, predecessors[head][0])
        self._carry_values()
        self._entries: dict[Region, list[ir.Instruction]] = defaultdict(list)
        self._exits: dict[Region, list[ir.Instruction]] = defaultdict(list)
        self._house_slots()
        for region in self.regions:
            self._close(region)
        if verifier.enabled:
            verifier.after("building regions", *map(self._as_function, self.regions))

    def _as_function(self, region: Region) -> ir.Function:
        function = duplicate(self.kernel)
        function.slots, function.blocks = [*self.slots, *region.slots, *region.housed], region.blocks
        return function

    def phase(self, region: Region) -> list[Region]:
        """The regions that other threads may be in, between the barriers before and after this one."""
        free = {other.state: other for other in self.regions if not other.follows_barrier}
        onward = {other: [free[state] for state in other.successors if state in free] for other in self.regions}
        backward = reverse(self.regions, onward.__getitem__)
        return postorder([region], lambda other: onward[other] + backward[other])

    def array(self, size: int, alignment: int) -> Private:
        stride = -(-size // alignment) * alignment
        return Private("ptr", [], self.kernel.where, self.arena.array(stride, alignment), stride)

    def _publish(self, region: Region, collective: ir.Primitive, before: ir.Block) -> None:
        code: list[ir.Instruction] = []
        for index, (operand, value) in enumerate(zip(collective.row.operands, collective.operands, strict=True)):
            if operand.name == "object":
                collective.operands[index] = ir.Constant("ptr", 0)
                size = collective.immediate("size")
                region.published[operand.name] = array = self.array(size, 1)
                code += [address := duplicate(array), ir.Copy("void", [address, value], collective.where, size, 1)]
                continue
            if operand.name in ("value", "predicate"):
                collective.operands[index] = ir.Constant(value.type, 0)
            elif operand.name != "mask" or isinstance(value, ir.Constant) or value not in self.cuts.varying:
                continue
            if value.type == "i1":
                code.append(value := ir.Convert("i8", [value], collective.where, "zext"))
            region.published[operand.name] = array = self.array(ir.SIZES[value.type], 1)
            code += [address := duplicate(array), store(address, value, collective)]
        before.instructions[-1:-1] = code
        if code:
            self.region_of[before].alone = False

    # Values

    def _carry_values(self) -> None:
        definers: dict[ir.Value, ir.Block] = {i: block for block in self.kernel.blocks for i in block.instructions}

        def is_uniform(value: ir.Value) -> bool:
            return value not in self.cuts.varying and definers[value] in self.cuts.uniform

        recomputed = []
        costs: dict[ir.Value, int] = {}
        for value in instructions(self.kernel.blocks):
            cost = 1 + sum(costs.get(operand, 0) for operand in value.operands)
            is_repeatable = is_cheap(value) or value in self.cuts.implicit
            if is_local_address(value) or (is_repeatable and cost <= MAX_RECOMPUTED):
                recomputed.append(value)
                costs[value] = cost
            else:
                costs[value] = 1 if is_uniform(value) else MAX_RECOMPUTED
        carrier = Carrier(self.kernel, recomputed)
        for region in self.regions:
            carrier.supply(region.blocks, set(instructions(region.blocks)).__contains__)
        carrier.store_spills()
        for spilled, slot in carrier.spills.items():
            if not is_uniform(spilled):
                self.cuts.varying.add(slot)
                self.region_of[definers[spilled]].alone = False

    # Slots

    def _house_slots(self) -> None:
        storage = Storage(self.kernel)
        dominators = Dominators(self.kernel.blocks[0], lambda block: block.successors)
        users: dict[ir.Value, dict[Region, None]] = defaultdict(dict)
        for region in self.regions:
            for instruction in instructions(region.blocks):
                for operand in instruction.operands:
                    users[operand][region] = None
        for slot in self.kernel.slots:
            touches = storage.touches[slot]
            lasting = slot in storage.escaped or self._outlives_region(touches, dominators)
            if lasting and (slot.size > MAX_COPIED_SIZE or not storage.is_simple(slot)):
                self.homes[slot] = self.array(slot.size, max(slot.alignment, 16))
                for region in users[slot]:
                    region.housed.append(slot)
                continue
            for region in users[slot]:
                region.slots.append(slot)
            if lasting:
                writers = {self.region_of[touch.block] for touch in touches if touch.writes}
                self._copy_in_and_out(slot, storage.scalar_type(slot), list(users[slot]), writers)

    def _outlives_region(self, touches: list[Touch], dominators: Dominators[ir.Block]) -> bool:
        """Whether a read may see what was written in an earlier pass through some region."""
        for read in touches:
            region = self.region_of[read.block]
            if read.writes or region is self.regions[0]:
                continue
            if read.offset is None:
                return True
            missing = _bytes(read.offset, read.access.size)
            for write in touches:
                if not missing or write.position >= read.position:
                    break
                near = write.writes and self.region_of[write.block] is region
                if near and write.offset is not None and dominators.dominates(write.block, read.block):
                    missing &= ~_bytes(write.offset, write.access.size)
            if missing:
                return True
        return False

    def _copy_in_and_out(
        self, slot: ir.Slot, scalar: ir.Type | None, users: list[Region], writers: set[Region]
    ) -> None:
        near = self.kernel.blocks[0].instructions[-1]
        if slot not in self.cuts.varying:
            current, following = duplicate(slot), duplicate(slot)
            self.slots += [current, following]
            for region in users:
                self._entries[region].append(ir.Copy("void", [slot, current], near.where, slot.size, 1))
                if region in writers:
                    self._exits[region].append(ir.Copy("void", [following, slot], near.where, slot.size, 1))
                    region.commits.append((current, following))
                else:
                    region.inputs[slot] = current
            return
        word = scalar or WORDS[math.gcd(slot.size, 4)]
        for offset in range(0, slot.size, ir.SIZES[word]):
            array = self.array(ir.SIZES[word], ir.SIZES[word])
            for region in users:
                part, home = ir.Offset("ptr", [slot, ir.Constant("i64", offset)], near.where, 1), duplicate(array)
                self._entries[region] += [part, home]
                if region is not self.regions[0]:
                    self._entries[region] += [old := load(word, home, near), store(part, old, near)]
                if region in writers:
                    self._exits[region] += [new := load(word, part, near), store(home, new, near)]

    # Edges

    def _close(self, region: Region) -> None:
        """Lead every edge out of the region to one last block."""
        near = terminator(region.blocks[0])
        following = temporary("i32")
        state = load("i32", following, near)
        last = ir.Block([*self._exits[region], state, Yield("void", [state], near.where, [])])
        stubs: dict[int, ir.Block] = {}

        def stub(state: int) -> ir.Block:
            body = [store(following, ir.Constant("i32", state), near), ir.Jump("void", [], near.where, [last])]
            return stubs.setdefault(state, ir.Block(body))

        for block in region.blocks:
            end = terminator(block)
            if isinstance(end, ir.Return):
                block.instructions[-1] = ir.Jump("void", [], end.where, [stub(DONE)])
            else:
                end.targets = [t if self.region_of[t] is region else stub(self.region_of[t].state) for t in end.targets]
        first = ir.Block([*self._entries[region], ir.Jump("void", [], near.where, [region.blocks[0]])])
        region.blocks = [first, *region.blocks, *stubs.values(), last]
        region.slots.append(following)
        region.successors = list(stubs)


def _bytes(offset: int, size: int) -> int:
    """A mask with a bit for each byte of a range."""
    return ((1 << size) - 1) << offset
