"""Store-to-load forwarding, the reuse of integer arithmetic, and the removal of dead code.

LLVM would forward too, but too late: the other passes need to see through the slots that lowering makes for every
parameter, reference and `this`.
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis.graphs import Dominators
from hipc.analysis.storage import Storage, Touch
from hipc.ir import verifier
from hipc.simt.instructions import is_collective, is_pure

MAX_FORWARDED_WRITES = 32  # each load of a slot is compared with each write
_POSITIONS = ("thread_index", "block_index", "block_size", "grid_size")


def forward(function: ir.Function) -> None:
    """Replace each load that only one store can have written by the stored value, and drop what that leaves unused."""
    dominators = Dominators(function.blocks[0], lambda block: block.successors)
    function.blocks = [block for block in function.blocks if block in dominators.parent]
    again = True
    while again:
        storage = Storage(function)
        replacements: dict[ir.Value, ir.Value] = {}
        dead: set[ir.Value] = set()
        for slot in function.slots:
            if slot not in storage.escaped:
                _forward_slot(storage.touches[slot], dominators, replacements, dead)
        # An address that was kept in a slot no longer escapes.
        again = any(value.type == "ptr" for value in replacements)
        for block in function.blocks:
            _replace(block, replacements)
        sweep(function, dead)
    verifier.after("forwarding", function)


def _replace(block: ir.Block, replacements: dict[ir.Value, ir.Value]) -> None:
    """Apply the replacements, and add those of arithmetic that the block has done already, as indices often are."""
    known: dict[object, ir.Value] = {}
    for instruction in block.instructions:
        operands = instruction.operands = [replacements.get(operand, operand) for operand in instruction.operands]
        if instruction in replacements:  # by a value that may itself be replaced, but earlier
            replacements[instruction] = replacements.get(replacements[instruction], replacements[instruction])
        elif operation := _integer_operation(instruction):
            key = operation, instruction.type, *(each.value if type(each) is ir.Constant else each for each in operands)
            if (first := known.setdefault(key, instruction)) is not instruction:
                replacements[instruction] = first
        elif type(instruction) is ir.Call or is_collective(instruction):
            known.clear()  # a value would have to be carried to another region


def _integer_operation(instruction: ir.Instruction) -> object:
    """What an instruction does with its operands, if it is of a kind that indices are made of."""
    if type(instruction) is ir.Binary and instruction.type in ("i32", "i64"):
        return instruction.operator, instruction.no_overflow
    if type(instruction) is ir.Primitive and instruction.row.name in _POSITIONS:
        return instruction.row.name
    return None


def _forward_slot(
    touches: list[Touch], dominators: Dominators[ir.Block], replacements: dict[ir.Value, ir.Value], dead: set[ir.Value]
) -> None:
    writes = [touch for touch in touches if touch.writes]
    if len(writes) > MAX_FORWARDED_WRITES:
        return
    needed = set()
    for read in touches:
        if read.writes:
            continue
        match [write for write in writes if write.overlaps(read)]:
            case [Touch(ir.Store(operands=[_, value])) as write] if (
                value.type == read.access.type
                and read.offset is not None
                and write.offset == read.offset
                and write.position < read.position
                and dominators.dominates(write.block, read.block)
            ):
                replacements[read.access] = value
                dead.add(read.access)
            case sources:
                needed.update(sources)
    # A store at an unknown offset stays, since it may be out of bounds.
    for write in writes:
        if write not in needed and write.offset is not None and type(write.access) is not ir.Copy:
            dead.add(write.access)


def sweep(function: ir.Function, dead: set[ir.Value]) -> None:
    """Remove those instructions, and the pure ones and the slots that nothing uses."""
    used: set[ir.Value] = set()
    for block in reversed(function.blocks):
        kept = []
        for instruction in reversed(block.instructions):
            if instruction not in dead and (instruction in used or not is_pure(instruction)):
                kept.append(instruction)
                used.update(instruction.operands)
        block.instructions = kept[::-1]
    function.slots = [slot for slot in function.slots if slot in used]
