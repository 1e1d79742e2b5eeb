"""Where a kernel's regions begin, and the state in which a thread waits to enter each.

A region begins after each barrier and warp operation, and wherever two regions would otherwise share a block. So
regions have one entry, no code is duplicated, and the lanes that reach a warp operation in one pass over its region
are exactly those that reach it together.

States are numbered in source order, and a warp always runs its lowest. That makes lanes reconverge at the end of each
branch. The backward jump of a loop that is cut is a region too, and the loop's last, so no lane starts an iteration
while another is in the one before.

If every barrier is reached by all threads and no loop polls, the kernel runs in lockstep: a region that begins in a
uniform block is entered by all threads `together`, and needs no scheduler.
"""

from __future__ import annotations

from collections.abc import Iterator

from hipc import ir
from hipc.abi.cpu import GATE, KINDS, ORDERED, PLAIN, SPINNING
from hipc.analysis.flow import instructions
from hipc.analysis.graphs import reverse
from hipc.analysis.loops import Loop, find_loops
from hipc.analysis.storage import Storage
from hipc.ir import Observer
from hipc.simt.instructions import (
    is_collective,
    is_primitive,
    length,
    load,
    make_interruptible,
    store,
    temporary,
    terminator,
)
from hipc.simt.uniformity import Uniformity
from hipc.simt.versioning import VOTE, drop_guards, peel_strides

PATIENCE = 4  # the tries after which a thread that polls lets others run
MAX_UNROLLED_LENGTH = 1500


class Cuts:
    """Splits the kernel's blocks in place. `owners` maps each block to the first of its region."""

    def __init__(self, kernel: ir.Function) -> None:
        self.kernel = kernel
        self.kinds: dict[ir.Block, int] = {kernel.blocks[0]: PLAIN}  # by the first block of a region
        self.collectives: dict[ir.Block, ir.Primitive] = {}
        _add_uniform_copies(kernel)
        self.implicit = _settle_implicit_masks(kernel)
        storage = Storage(kernel)
        kernel.blocks = [piece for block in kernel.blocks for piece in self._split(block, storage)]
        for block, collective in self.collectives.items():
            if collective.row is VOTE:  # one thread can count it, if that is all that its region does
                self.kinds.update(dict.fromkeys(block.successors, PLAIN))

        storage = Storage(kernel)
        loops = find_loops(kernel)
        self.counters = {loop.blocks[0]: counter for loop in loops if (counter := loop.counter(storage))}
        self.counted = self._find_counted(loops, storage)
        polling = [loop for loop in loops if loop.blocks[0] not in self.counters and loop.polls(storage)]
        self.polls = bool(polling)
        uniformity = Uniformity(kernel, storage)
        self.varying = uniformity.varying
        self.uniform = set(kernel.blocks) - uniformity.divergent
        if polling or any(self.is_barrier(block) for block in uniformity.divergent):
            self.uniform = set()
            self.varying.update(kernel.slots)

        self._added: dict[ir.Block, list[ir.Block]] = {}
        self.unrollable: set[ir.Terminator] = set()  # the backward jumps of loops that are short in all
        self._work: dict[ir.Block, int] = {}
        for loop in loops:
            self._cut_loop(loop, loop in polling)
        kernel.blocks = [piece for block in kernel.blocks for piece in (block, *self._added.get(block, ()))]
        self.owners = self._find_owners()
        heads = [block for block in kernel.blocks if self.owners[block] is block]
        self.states = {
            head: KINDS * number + self.kinds[head] + GATE * (head in self.uniform or self.is_barrier(head))
            for number, head in enumerate(heads)
        }

    def is_barrier(self, block: ir.Block) -> bool:
        return block in self.collectives and is_primitive(self.collectives[block], "block_barrier", "block_vote")

    def _find_counted(self, loops: list[Loop], storage: Storage) -> dict[ir.Value, range]:
        """The values that each load of a short loop's counter can give."""
        predecessors = reverse(self.kernel.blocks, lambda block: block.successors)
        counted: dict[ir.Value, range] = {}
        for loop in loops:
            inside, counter = set(loop.blocks), self.counters.get(loop.blocks[0])
            if counter and all(inside.issuperset(predecessors[block]) for block in loop.blocks[1:]):  # or a goto enters
                inside -= {loop.blocks[0], loop.blocks[-1]}
                counted |= {
                    touch.access: counter.values for touch in storage.touches[counter.slot] if touch.block in inside
                }
        return counted

    def _split(self, block: ir.Block, storage: Storage) -> Iterator[ir.Block]:
        """A collective operation becomes the first of a block. A volatile store is a block of its own, so that
        lanes take turns as in a lockstep warp: old reductions rely on it."""
        body, block.instructions = block.instructions, []
        after_store = False
        for instruction in body:
            stores = isinstance(instruction, ir.Store) and instruction.volatile
            stores = stores and not storage.owner(instruction.operands[0])
            collective = is_collective(instruction) and instruction not in self.implicit
            if collective or stores or after_store:
                previous, block = block, ir.Block()
                while stores and previous.instructions and isinstance(previous.instructions[-1], Observer):
                    block.instructions.insert(0, previous.instructions.pop())  # a check stays with its access
                previous.instructions.append(ir.Jump("void", [], instruction.where, [block]))
                yield previous
                self.kinds[block] = ORDERED if collective else PLAIN
                if collective and isinstance(instruction, ir.Primitive):
                    self.collectives[block] = instruction
            block.instructions.append(instruction)
            after_store = stores
        yield block

    def _cut_loop(self, loop: Loop, polls: bool) -> None:
        header, latch = loop.blocks[0], loop.blocks[-1]
        counter = self.counters.get(header)
        kinds = {self.kinds.get(piece) for block in loop.blocks for piece in (block, *self._added.get(block, ()))}
        if polls and kinds == {None}:
            self._spin(loop)
        elif kinds != {None} or (header in self.uniform and not counter):
            # The second case turns a long loop inside out: the loop over threads is the one that LLVM vectorises.
            self._detach_jump(loop, ORDERED if ORDERED in kinds else SPINNING if polls else PLAIN)
            if header in self.uniform:
                if latch in self.uniform and self.varying.isdisjoint(latch.instructions):
                    self.kinds.setdefault(latch, PLAIN)  # so that the body only reads the counter
                self.kinds.update({b: PLAIN for b in header.successors if b in self.uniform and b not in self.kinds})
        elif not counter:
            make_interruptible(loop)
        else:
            work = (length(loop.blocks) + sum(self._work.pop(block, 0) for block in loop.blocks)) * len(counter.values)
            self._work[header] = work
            if work <= MAX_UNROLLED_LENGTH:
                self.unrollable.add(terminator(latch))

    def _detach_jump(self, loop: Loop, kind: int) -> ir.Block:
        header, latch = loop.blocks[0], loop.blocks[-1]
        jump = terminator(latch)
        tail = ir.Block([ir.Jump("void", [], jump.where, [header])])
        latch.instructions[-1] = ir.Jump("void", [], jump.where, [tail])
        self._added[latch] = [tail]
        self.kinds[tail] = kind
        if latch in self.uniform:
            self.uniform.add(tail)
        return tail

    def _spin(self, loop: Loop) -> None:
        """A thread tries a few times before it yields, or a compare-and-swap loop would take a round for each."""
        tail, latch = self._detach_jump(loop, SPINNING), loop.blocks[-1].instructions
        jump, tries = latch.pop(), temporary("i8")
        self.kernel.slots.append(tries)
        self.varying.add(tries)
        old = load("i8", tries, jump)
        new = ir.Binary("i8", [old, ir.Constant("i8", 256 // PATIENCE)], jump.where, "add")
        spent = ir.Compare("i1", [new, ir.Constant("i8", 0)], jump.where, "eq")
        latch += [
            old,
            new,
            store(tries, new, jump),
            spent,
            ir.Branch("void", [spent], jump.where, [tail, loop.blocks[0]]),
        ]
        self.kernel.blocks[0].instructions.insert(0, store(tries, ir.Constant("i8", 0), jump))

    def _find_owners(self) -> dict[ir.Block, ir.Block]:
        blocks = self.kernel.blocks
        predecessors = reverse(blocks, lambda block: block.successors)
        while True:
            owners: dict[ir.Block, ir.Block] = {}
            for block in blocks:
                sources = {owners[source] for source in predecessors[block] if source in owners}
                rejoins = block in self.uniform and not sources <= self.uniform
                if len(sources) != 1 or rejoins:
                    self.kinds.setdefault(block, PLAIN)
                owners[block] = block if block in self.kinds else sources.pop()
            # Only backward jumps are left to look at.
            entered = {
                b for b in blocks if b not in self.kinds and any(owners[p] is not owners[b] for p in predecessors[b])
            }
            if not entered:
                return owners
            self.kinds.update(dict.fromkeys(entered, PLAIN))


def _add_uniform_copies(kernel: ir.Function) -> None:
    """Only where threads run in lockstep anyway, since the copies make them wait for each other."""
    storage = Storage(kernel)
    loops = [loop for loop in find_loops(kernel) if not loop.counter(storage)]
    if not loops or any(loop.polls(storage) for loop in loops):
        return
    uniformity = Uniformity(kernel, storage)
    if any(is_primitive(each, "block_barrier") for each in instructions(uniformity.divergent)):
        return
    if not drop_guards(kernel, storage, uniformity.divergent):
        peel_strides(kernel, storage, uniformity)


def implicit_source(mask: ir.Value) -> ir.Value | None:
    """The `implicit_mask` that a mask is, however often it was widened and narrowed."""
    while isinstance(mask, ir.Convert):
        mask = mask.operands[0]
    return mask if is_primitive(mask, "implicit_mask") else None


def has_explicit_mask(primitive: ir.Primitive) -> bool:
    operands = primitive.row.operands
    has_mask = bool(operands) and operands[0].name == "mask" and not operands[0].constant
    return has_mask and not implicit_source(primitive.operands[0])


def _settle_implicit_masks(kernel: ir.Function) -> set[ir.Value]:
    """The implicit masks that can be all ones, because only warp operations use them. Others cost an `active_mask`."""
    masks: set[ir.Value] = {i for i in instructions(kernel.blocks) if is_primitive(i, "implicit_mask")}
    for user in instructions(kernel.blocks) if masks else ():
        if not isinstance(user, ir.Convert | Observer):
            masks.difference_update(map(implicit_source, user.operands[is_collective(user) :]))
    return masks
