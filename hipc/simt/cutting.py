"""Where a kernel's regions begin on the CPU, and the state in which a thread waits to enter each.

A region begins at each barrier and warp operation, and `hipc.simt.states` adds those that give each a single entry. So
the lanes that reach a warp operation in one pass over its region are exactly those that reach it together.

States are numbered in source order, and a warp always runs its lowest. That makes lanes reconverge at the end of each
branch. The backward jump of a loop that is cut is a region too, and the loop's last, so no lane starts an iteration
while another is in the one before.

If every barrier is reached by all threads and no loop polls, the kernel runs in lockstep: a region that begins in a
uniform block is entered by all threads `together`, and needs no scheduler.
"""

from __future__ import annotations

from typing import TypeGuard

from hipc import ir
from hipc.abi.cpu import GATE, KINDS, ORDERED, PLAIN, SPINNING, SYNCING, UNALIGNED
from hipc.analysis.flow import instructions
from hipc.analysis.graphs import reverse
from hipc.analysis.loops import Loop, find_loops
from hipc.analysis.spinning import polls, waits_idly
from hipc.analysis.storage import Storage
from hipc.base.source import Token
from hipc.ir import Observer
from hipc.simt.instructions import (
    UNALIGNED_BARRIER,
    is_collective,
    is_primitive,
    length,
    load,
    make_interruptible,
    store,
    temporary,
    terminator,
)
from hipc.simt.states import Owners, find_owners, number_states, split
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
        self.counters = {loop.header: counter for loop in loops if (counter := loop.counter(storage))}
        self.counted = self._find_counted(loops, storage)
        polling = [loop for loop in loops if loop.header not in self.counters and polls(loop, storage)]
        self.polls = bool(polling)
        uniformity = Uniformity(kernel, storage)
        self.varying = uniformity.varying
        self.uniform = set(kernel.blocks) - uniformity.divergent
        if polling or any(self.is_barrier(block) for block in uniformity.divergent):
            self.uniform = set()
            self.varying.update(kernel.slots)

        self.idle: dict[ir.Block, Loop] = {}  # the blocks of each loop that only waits for the block's other threads
        self._added: dict[ir.Block, list[ir.Block]] = {}
        self.unrollable: set[ir.Terminator] = set()  # the backward jumps of loops that are short in all
        self._work: dict[ir.Block, int] = {}
        for loop in loops:
            is_idle = loop in polling and waits_idly(loop, storage)
            self._cut_loop(loop, loop in polling)
            if is_idle:
                self._set_apart(loop)
        kernel.blocks = [piece for block in kernel.blocks for piece in (block, *self._added.get(block, ()))]
        self.owners = find_owners(kernel.blocks, self.kinds, self._may_extend)
        self.states: dict[ir.Block, int] = {}
        for head, number in number_states(self.owners).items():
            self.states[head] = KINDS * number + self.kinds.setdefault(head, PLAIN)
            if self.is_barrier(head) and self.collectives[head].row is UNALIGNED_BARRIER:
                self.states[head] = KINDS * number + UNALIGNED
            elif head in self.collectives and self.collectives[head].row.name == "warp_barrier":
                self.states[head] = KINDS * number + SYNCING
            if head in self.uniform or self.is_barrier(head):
                self.states[head] += GATE

    def idle_states(self) -> dict[int, Token]:
        """The states in which a thread only waits for another of its block, each with the place of its loop."""
        return {
            state: terminator(self.idle[head].latch).where for head, state in self.states.items() if head in self.idle
        }

    def is_barrier(self, block: ir.Block) -> bool:
        return block in self.collectives and is_primitive(self.collectives[block], "block_barrier", "block_vote")

    def _find_counted(self, loops: list[Loop], storage: Storage) -> dict[ir.Value, range]:
        """The values that each load of a short loop's counter can give."""
        predecessors = reverse(self.kernel.blocks, lambda block: block.successors)
        counted: dict[ir.Value, range] = {}
        for loop in loops:
            inside, counter = set(loop.blocks), self.counters.get(loop.header)
            if counter and all(inside.issuperset(predecessors[block]) for block in loop.blocks[1:]):  # or a goto enters
                inside -= {loop.header, loop.latch}
                counted |= {
                    touch.access: counter.values for touch in storage.touches[counter.slot] if touch.block in inside
                }
        return counted

    def _split(self, block: ir.Block, storage: Storage) -> list[ir.Block]:
        """A collective operation becomes the first of a block. A volatile store is a block of its own, so that
        lanes take turns as in a lockstep warp: old reductions rely on it."""
        body = block.instructions
        starts: set[ir.Instruction] = set()
        for index, instruction in enumerate(body):
            if self._is_waited_at(instruction):
                starts.add(instruction)
            elif type(instruction) is ir.Store and instruction.volatile and not storage.owner(instruction.operands[0]):
                first = index
                while first and _accompanies(body[first - 1], instruction):
                    first -= 1
                starts.update([body[first], body[index + 1]])
        if not starts:
            return [block]
        pieces = split(block, lambda _, instruction: instruction in starts)
        for piece in pieces[1:]:
            self.kinds[piece] = PLAIN
            if self._is_waited_at(collective := piece.instructions[0]):
                self.kinds[piece] = ORDERED
                self.collectives[piece] = collective
        return pieces

    def _is_waited_at(self, instruction: ir.Instruction) -> TypeGuard[ir.Primitive]:
        return is_collective(instruction) and instruction not in self.implicit

    def _cut_loop(self, loop: Loop, is_polling: bool) -> None:
        header, latch = loop.header, loop.latch
        counter = self.counters.get(header)
        kinds = {self.kinds.get(piece) for block in loop.blocks for piece in (block, *self._added.get(block, ()))}
        if is_polling and kinds == {None}:
            self._spin(loop)
        elif kinds != {None} or (header in self.uniform and not counter):
            # The second case turns a long loop inside out: the loop over threads is the one that LLVM vectorises.
            if ORDERED in kinds:
                self._detach_jump(loop, ORDERED)
            else:
                self._detach_jump(loop, SPINNING if is_polling else PLAIN)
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

    def _set_apart(self, loop: Loop) -> None:
        """Give an idle loop regions of its own, so that the scheduler sees a thread leave it."""
        self.idle.update(dict.fromkeys([*loop.blocks, *self._added[loop.latch]], loop))
        for block in loop.blocks:
            for target in block.successors:
                if target not in self.idle:
                    self.kinds.setdefault(target, PLAIN)

    def _detach_jump(self, loop: Loop, kind: int) -> ir.Block:
        header, latch = loop.header, loop.latch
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
        tail, latch = self._detach_jump(loop, SPINNING), loop.latch.instructions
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
            ir.Branch("void", [spent], jump.where, [tail, loop.header]),
        ]
        self.kernel.blocks[0].instructions.insert(0, store(tries, ir.Constant("i8", 0), jump))

    def _may_extend(self, head: ir.Block, block: ir.Block, owners: Owners) -> bool:
        """Where all threads are together again, a region begins that they can enter together."""
        return head in self.uniform or block not in self.uniform


def _accompanies(instruction: ir.Instruction, volatile_store: ir.Store) -> bool:
    """Whether it may be part of the store's check, or of the writing of its shadow, which must not be cut from it."""
    is_plain_store = isinstance(instruction, ir.Store) and not instruction.volatile
    is_kind = is_plain_store or isinstance(instruction, (Observer, ir.ARITHMETIC))
    return is_kind and instruction.where is volatile_store.where


def _add_uniform_copies(kernel: ir.Function) -> None:
    """Only where threads run in lockstep anyway, since the copies make them wait for each other."""
    storage = Storage(kernel)
    loops = [loop for loop in find_loops(kernel) if not loop.counter(storage)]
    if not loops or any(polls(loop, storage) for loop in loops):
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
    if not masks:
        return masks
    for user in instructions(kernel.blocks):
        if not isinstance(user, ir.Convert | Observer):
            operands = user.operands[1:] if is_collective(user) else user.operands  # all but a warp operation's mask
            masks.difference_update(map(implicit_source, operands))
    return masks
