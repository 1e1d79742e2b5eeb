"""Faster copies of code, which a block runs while all its threads agree on a branch that could part them.

Only a uniform loop is turned inside out, so that its threads are vectorised and walk through memory side by side. Two
idioms keep most loops from being uniform, though they part only a few threads at the end of the data:

    if (i < n) for (...)                  A block that is all in range runs a copy of the kernel without the guard.
    for (i = first; i < n; i += stride)   A copy of the loop runs for as long as no thread is done.
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.analysis.graphs import Dominators, postorder, reverse
from hipc.analysis.loops import Induction, Loop, find_loops, induction
from hipc.analysis.storage import Storage
from hipc.ir import primitives, verifier
from hipc.simt.forwarding import sweep
from hipc.simt.instructions import (
    duplicate,
    is_collective,
    is_primitive,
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
    """Returns whether it has changed the kernel."""
    loops = [loop for loop in find_loops(kernel) if loop.blocks[0] in divergent and not loop.counter(storage)]
    loops = [loop for loop in loops if not any(map(_is_scattered, instructions(loop.blocks)))]
    if not loops or length(kernel.blocks) > MAX_COPIED_LENGTH:
        return False
    dominators = Dominators(kernel.blocks[0], lambda block: block.successors)
    predecessors = reverse(kernel.blocks, lambda block: block.successors)
    guards: dict[ir.Block, int] = {}  # with the side that leads to a loop
    entry, conditions = ir.Block(), list[ir.Value]()
    for block in kernel.blocks:
        for side, target in enumerate(block.successors if isinstance(terminator(block), ir.Branch) else ()):
            if predecessors[target] == [block] and any(dominators.dominates(target, loop.blocks[0]) for loop in loops):
                code = _Restatement(storage, predecessors).of_guard(terminator(block).operands[0])
                if code:
                    code.append(ir.Compare("i1", [code[-1], ir.Constant("i1", side)], kernel.where, "ne"))
                    guards[block] = side
                    entry.instructions += code
                    conditions.append(code[-1])
    if not guards:
        return False

    slots = {slot: duplicate(slot) for slot in kernel.slots if slot not in storage.escaped}
    blocks = _copy(kernel.blocks, dict(slots.items()))
    for block, side in guards.items():
        branch = terminator(blocks[block])
        blocks[block].instructions[-1] = ir.Jump("void", [], branch.where, [branch.targets[side]])
    reached = set(postorder([blocks[kernel.blocks[0]]], lambda block: block.successors))
    twin = duplicate(kernel)
    twin.slots, twin.blocks = [*kernel.slots, *slots.values()], [b for b in blocks.values() if b in reached]
    if Uniformity(twin, Storage(twin)).divergent.issuperset(blocks[loop.blocks[0]] for loop in loops):
        return False

    entry.instructions += _vote(conditions, twin.blocks[0], kernel.blocks[0], entry.instructions[-1])
    kernel.slots, kernel.blocks = twin.slots, [entry, *twin.blocks, *kernel.blocks]
    verifier.after("dropping guards", kernel)
    return True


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
            self.is_possible &= isinstance(value, ir.Constant | ir.Parameter)
            return value
        if value not in self.copies:
            copy = duplicate(value) if is_pure(value) else self.of_load(value)
            self.is_possible &= copy is not None
            if copy is None:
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
    predecessors = reverse(kernel.blocks, lambda block: block.successors)
    for loop in find_loops(kernel):
        header, latch = loop.blocks[0], loop.blocks[-1]
        before = kernel.blocks[kernel.blocks.index(header) - 1]
        is_entered_together = predecessors[header] == [before, latch] and before not in uniformity.divergent
        if is_entered_together and before.successors == [header] and _is_plain(loop, storage, predecessors):
            for found in (induction(i.operands[0], storage) for i in header.instructions if isinstance(i, ir.Load)):
                is_own = found and found.start.block is before and found.update.block in loop.blocks
                if found and is_own and found.first in uniformity.varying and found.step not in uniformity.varying:
                    _peel(kernel, loop, found, predecessors[latch] == [found.update.block])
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
    header, counter, distance = loop.blocks[0], update.operands[0], temporary(first.type)
    kernel.slots.append(distance)

    def position(near: ir.Instruction) -> list[ir.Instruction]:
        return [old := load(first.type, distance, near), ir.Binary(first.type, [first, old], near.where, "add")]

    values: Copies = {}
    blocks = _copy(loop.blocks, values)
    positions: Copies = {}
    for block in blocks.values():
        body, block.instructions = block.instructions, []
        for instruction in body:
            instruction.operands = [positions.get(operand, operand) for operand in instruction.operands]
            code = [instruction]
            if instruction is values[update]:
                code = [load(first.type, distance, update)]
                code.append(ir.Binary(first.type, [code[0], values.get(found.step, found.step)], update.where, "add"))
                code.append(store(distance, code[1], update))
            elif isinstance(instruction, ir.Load) and instruction.operands[0] is counter:
                code = position(instruction)
                positions[instruction] = code[-1]
            block.instructions += code

    # A `while` loop's update moves to where a `for` has it, in a block that one thread can run for all.
    last, latch = blocks[found.update.block].instructions, blocks[loop.blocks[-1]].instructions
    if updates_last and found.update.block.instructions[-2] is update and len(found.update.block.successors) == 1:
        latch[:0], last[-4:-1] = last[-4:-1], []

    rest = ir.Block(position(update))
    rest.instructions += [store(counter, rest.instructions[-1], update), ir.Jump("void", [], update.where, [header])]
    branch = terminator(blocks[header])
    blocks[header].instructions[-1:] = _vote(branch.operands, branch.targets[0], rest, branch)
    start = kernel.blocks.index(header)
    enter = [store(distance, ir.Constant(first.type, 0), update), ir.Jump("void", [], update.where, [blocks[header]])]
    kernel.blocks[start - 1].instructions[-1:] = enter
    kernel.blocks[start:start] = [*blocks.values(), rest]
    sweep(kernel, set())
    verifier.after("peeling a stride", kernel)


def _vote(conditions: list[ir.Value], yes: ir.Block, no: ir.Block, near: ir.Instruction) -> list[ir.Instruction]:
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
    code = _expression(access.operands[0]) if isinstance(access, ir.Access) else []
    products = [each for each in code if isinstance(each, ir.Binary) and each.operator == "mul"]
    return any(
        is_primitive(factor, "thread_index") and not getattr(factor.operands[0], "value", 0)
        for product in products
        if not any(isinstance(operand, ir.Constant) and operand.value <= MIN_WIDTH for operand in product.operands)
        for factor in _expression(product)
    )
