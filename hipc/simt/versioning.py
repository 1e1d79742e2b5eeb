"""Versioning: faster copies of code, which a block runs while all its threads agree on a varying branch.

Only a uniform loop is turned inside out, so that its threads are vectorised and walk through memory side by side. Two
idioms keep most loops from being uniform, though they part only a few threads at the end of the data:

    if (i < n) for (...)                  A block that is all in range runs a copy of the kernel without the guard.
    for (i = first; i < n; i += stride)   A copy of the loop runs for as long as no thread is done.
"""

from __future__ import annotations

from typing import NamedTuple

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.analysis.graphs import Dominators, postorder, reverse
from hipc.analysis.loops import Induction, Loop, find_loops, induction
from hipc.analysis.storage import Storage
from hipc.ir import is_thread_x, primitives, verifier
from hipc.simt.forwarding import sweep
from hipc.simt.instructions import (
    duplicate,
    is_collective,
    is_pure,
    length,
    load,
    store,
    temporary,
    terminator,
)
from hipc.simt.uniformity import Uniformity

# Whether the predicate holds for all of the block's threads. They wait for each other, but it orders no memory.
VOTE = primitives.Primitive(
    "block_vote", "bool", (primitives.Operand("predicate", "bool", False),), "never", "none", convergent=True
)
MAX_COPIED_LENGTH = 600
MIN_WIDTH = 8  # of a block. A narrower one gains nothing

Copies = dict[ir.Value, ir.Value]


def drop_guards(kernel: ir.Function, storage: Storage, divergent: set[ir.Block]) -> bool:
    """Add a copy of the kernel without the guards around its long loops. Returns whether it has."""
    loops = [loop for loop in find_loops(kernel) if loop.header in divergent and not loop.counter(storage)]
    loops = [loop for loop in loops if not any(map(_is_scattered, instructions(loop.blocks)))]
    if not loops or length(kernel.blocks) > MAX_COPIED_LENGTH:
        return False
    guards = _find_guards(kernel, storage, loops)
    if not guards:
        return False

    slots = {slot: duplicate(slot) for slot in kernel.slots if slot not in storage.escaped}
    copies = _copy(kernel.blocks, dict(slots.items()))
    for block, side, _ in guards:
        branch = terminator(copies[block])
        copies[block].instructions[-1] = ir.Jump("void", [], branch.where, [branch.targets[side]])
    reached = set(postorder([copies[kernel.blocks[0]]], lambda block: block.successors))
    twin = duplicate(kernel)
    twin.slots = [*kernel.slots, *slots.values()]
    twin.blocks = [block for block in copies.values() if block in reached]
    if Uniformity(twin, Storage(twin)).divergent.issuperset(copies[loop.header] for loop in loops):
        return False

    entry = ir.Block([instruction for guard in guards for instruction in guard.test])
    conditions: list[ir.Value] = [guard.test[-1] for guard in guards]
    entry.instructions += _vote(conditions, twin.blocks[0], kernel.blocks[0], entry.instructions[-1])
    kernel.slots, kernel.blocks = twin.slots, [entry, *twin.blocks, *kernel.blocks]
    verifier.after("dropping guards", kernel)
    return True


class _Guard(NamedTuple):
    block: ir.Block  # which ends in the branch
    side: int  # the branch's target that leads to a loop
    test: list[ir.Instruction]  # code for the kernel's start, whose last result is whether a thread takes that side


def _find_guards(kernel: ir.Function, storage: Storage, loops: list[Loop]) -> list[_Guard]:
    """The branches around these loops whose outcome a thread knows from the start."""
    dominators = Dominators(kernel.blocks[0], lambda block: block.successors)
    predecessors = reverse(kernel.blocks, lambda block: block.successors)
    guards = []
    for block in kernel.blocks:
        branch = terminator(block)
        if not isinstance(branch, ir.Branch):
            continue
        for side, target in enumerate(branch.targets):
            if predecessors[target] != [block] or not any(dominators.dominates(target, loop.header) for loop in loops):
                continue
            if code := _Restatement(storage, predecessors).of_guard(branch.operands[0]):
                # Side 0 is taken if the condition is not 0, and side 1 if it is not 1.
                takes_side = ir.Compare("i1", [code[-1], ir.Constant("i1", side)], kernel.where, "ne")
                guards.append(_Guard(block, side, [*code, takes_side]))
                break  # a copy can assume only one side
    return guards


class _Restatement:
    """Code that works out a condition at the start of the kernel."""

    def __init__(self, storage: Storage, predecessors: dict[ir.Block, list[ir.Block]]) -> None:
        self.storage = storage
        self.predecessors = predecessors
        self.copies: dict[ir.Value, ir.Instruction] = {}
        self.is_possible = True

    def of_guard(self, condition: ir.Value) -> list[ir.Instruction]:
        """Empty unless it follows from a thread's place in the grid. The last instruction is the result."""
        self.restate(condition)
        names = {each.row.name for each in self.copies.values() if isinstance(each, ir.Primitive)}
        return list(self.copies.values()) if self.is_possible and {"thread_index", "block_index"} <= names else []

    def restate(self, value: ir.Value) -> ir.Value:
        if not isinstance(value, ir.Instruction):
            if not isinstance(value, ir.Constant | ir.Parameter):
                self.is_possible = False
            return value
        if value not in self.copies:
            copy = duplicate(value) if is_pure(value) else self.of_load(value)
            if copy is None:
                self.is_possible = False
                return value
            copy.operands = [self.restate(operand) for operand in copy.operands]
            self.copies[value] = copy
        return self.copies[value]

    def of_load(self, read: ir.Instruction) -> ir.Instruction | None:
        """A member of a parameter never changes, and `&&`, `||` and `?:` leave their results in slots."""
        owner = self.storage.owner(read.operands[0]) if isinstance(read, ir.Load) else None
        if not owner or not self.storage.is_simple(owner):
            return None
        if isinstance(owner, ir.Parameter):
            return duplicate(read)
        touches = self.storage.touches[owner]
        results = {touch.block: touch.access.operands[-1] for touch in touches if touch.writes}
        if len(touches) == 3 and len(results) == 2 and self.storage.scalar_type(owner) and touches[2].access is read:
            first, second = (self.predecessors[arm] for arm in results)
            is_diamond = first == second and len(first) == 1 and self.predecessors[touches[2].block] == list(results)
            if is_diamond and isinstance(fork := terminator(first[0]), ir.Branch):
                return ir.Select(read.type, [fork.operands[0], *(results[arm] for arm in fork.targets)], read.where)
        return None


def peel_strides(kernel: ir.Function, storage: Storage, uniformity: Uniformity) -> None:
    """Put a uniform copy before each loop whose counter has a varying start and a uniform step."""
    predecessors = reverse(kernel.blocks, lambda block: block.successors)
    for loop in find_loops(kernel):
        before = kernel.blocks[kernel.blocks.index(loop.header) - 1]
        is_entered_together = predecessors[loop.header] == [before, loop.latch] and before not in uniformity.divergent
        if not is_entered_together or before.successors != [loop.header] or not _is_plain(loop, storage, predecessors):
            continue
        for read in loop.header.instructions:
            found = induction(read.operands[0], storage) if isinstance(read, ir.Load) else None
            if not found or found.start.block is not before or found.update.block not in loop.blocks:
                continue
            if found.first in uniformity.varying and found.step not in uniformity.varying:
                _peel(kernel, loop, found, updates_last=predecessors[loop.latch] == [found.update.block])
                break


def _is_plain(loop: Loop, storage: Storage, predecessors: dict[ir.Block, list[ir.Block]]) -> bool:
    """Whether only its header leads in or out, that can be run twice, and no other loop or thread is involved."""
    header, *body = loop.blocks
    return (
        length(loop.blocks) <= MAX_COPIED_LENGTH
        and isinstance(terminator(header), ir.Branch)
        and [target in body for target in header.successors] == [True, False]
        and all(is_pure(i) or (type(i) is ir.Load and storage.owner(i.operands[0])) for i in header.instructions[:-1])
        and all(source in loop.blocks[:end] for end, block in enumerate(body, 1) for source in predecessors[block])
        and all(block.successors and set(block.successors) <= set(body) for block in body[:-1])
        and body[-1].successors == [header]
        and not any(map(is_collective, instructions(body)))
    )


def _peel(kernel: ir.Function, loop: Loop, found: Induction, updates_last: bool) -> None:
    """In the copy the counter is its first value plus a uniform distance, so that LLVM sees adjacent addresses."""
    first, update = found.first, found.update.access
    counter, distance = update.operands[0], temporary(first.type)
    kernel.slots.append(distance)
    values: Copies = {}
    blocks = _copy(loop.blocks, values)

    def read_counter(near: ir.Instruction) -> list[ir.Instruction]:
        so_far = load(first.type, distance, near)
        return [so_far, ir.Binary(first.type, [first, so_far], near.where, "add")]

    old = load(first.type, distance, update)
    new = ir.Binary(first.type, [old, values.get(found.step, found.step)], update.where, "add")
    advance = [old, new, store(distance, new, update)]
    replaced: Copies = {}
    for block in blocks.values():
        body, block.instructions = block.instructions, []
        for instruction in body:
            instruction.operands = [replaced.get(operand, operand) for operand in instruction.operands]
            if instruction is values[update]:
                block.instructions += advance
            elif isinstance(instruction, ir.Load) and instruction.operands[0] is counter:
                block.instructions += read_counter(instruction)
                replaced[instruction] = block.instructions[-1]
            else:
                block.instructions.append(instruction)

    # A `while` loop's update moves to where a `for` has it, in a block that one thread can run for all.
    updating = found.update.block
    if updates_last and updating.instructions[-2] is update and len(updating.successors) == 1:
        blocks[updating].instructions = [each for each in blocks[updating].instructions if each not in advance]
        blocks[loop.latch].instructions[:0] = advance

    # Once some thread is done, the original loop takes over.
    rest = ir.Block(read_counter(update))
    rest.instructions.append(store(counter, rest.instructions[-1], update))
    rest.instructions.append(ir.Jump("void", [], update.where, [loop.header]))
    header = blocks[loop.header]
    branch = terminator(header)
    header.instructions[-1:] = _vote(branch.operands, branch.targets[0], rest, branch)
    start = kernel.blocks.index(loop.header)
    enter = [store(distance, ir.Constant(first.type, 0), update), ir.Jump("void", [], update.where, [header])]
    kernel.blocks[start - 1].instructions[-1:] = enter
    kernel.blocks[start:start] = [*blocks.values(), rest]
    sweep(kernel, set())
    verifier.after("peeling a stride", kernel)


def _vote(conditions: list[ir.Value], yes: ir.Block, no: ir.Block, near: ir.Instruction) -> list[ir.Instruction]:
    """Code that goes to `yes` if the block is wide enough, and all conditions hold for all of its threads."""
    width = ir.Primitive("i32", [ir.Constant("i32", 0)], near.where, primitives.PRIMITIVES["block_size"])
    code: list[ir.Instruction] = [width, ir.Compare("i1", [width, ir.Constant("i32", MIN_WIDTH)], near.where, "uge")]
    for condition in conditions:
        code.append(ir.Binary("i1", [code[-1], condition], near.where, "and"))
    vote = ir.Primitive("i1", [code[-1]], near.where, VOTE)
    return [*code, vote, ir.Branch("void", [vote], near.where, [yes, no])]


def _copy(blocks: list[ir.Block], values: Copies) -> dict[ir.Block, ir.Block]:
    """`values` gains the copy of each instruction."""
    copies = {block: ir.Block([duplicate(each) for each in block.instructions]) for block in blocks}
    values.update(zip(instructions(blocks), instructions(copies.values()), strict=True))
    for copy in instructions(copies.values()):
        copy.operands = [values.get(operand, operand) for operand in copy.operands]
        if isinstance(copy, ir.Terminator):
            copy.targets = [copies.get(target, target) for target in copy.targets]
    return copies


def _expression(value: ir.Value) -> list[ir.Instruction]:
    """The instructions that a value comes from, as far as they are pure, and each after its operands."""
    found = postorder([value], lambda each: each.operands if isinstance(each, ir.Instruction) and is_pure(each) else ())
    return [each for each in found if isinstance(each, ir.Instruction)]


def _is_scattered(access: ir.Instruction) -> bool:
    """Whether neighbouring threads seem to work on different rows, which each had better walk along by itself."""
    if not isinstance(access, ir.Access):
        return False
    for product in _expression(access.operands[0]):
        if isinstance(product, ir.Binary) and product.operator == "mul":
            is_small = any(isinstance(each, ir.Constant) and each.value <= MIN_WIDTH for each in product.operands)
            if not is_small and any(map(is_thread_x, _expression(product))):
                return True
    return False
