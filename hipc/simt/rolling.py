"""Rolls successive calls of a function into a loop with one call, so that inlining it makes one copy and not several.

Without this, a tree of calls around a barrier or a warp operation would double in size at each level.

    x = f(a);                   argument = a; turn = 0;
    y = f(x + 1);               while (true) {
    rest;                           result = f(argument);
                                    if (turn == 1) break;
                                    x = result; argument = x + 1; turn = 1;
                                }
                                y = result; rest;

Two calls are joined only if the one way to the second is through the first. So all the threads in an iteration are
making the same call, and a warp operation meets the lanes that it met before.
"""

from __future__ import annotations

from itertools import pairwise

from hipc import ir
from hipc.analysis.flow import instructions, predecessors, successors
from hipc.simt.instructions import load, store, temporary
from hipc.simt.states import Carrier, split


def roll_calls(function: ir.Function, callee: ir.Function) -> None:
    def is_call(instruction: ir.Instruction | None) -> bool:
        return isinstance(instruction, ir.Call) and instruction.operands[0] is callee

    def starts_piece(previous: ir.Instruction | None, instruction: ir.Instruction) -> bool:
        return is_call(previous) or is_call(instruction)

    function.blocks = [piece for block in function.blocks for piece in split(block, starts_piece)]
    sites = [block for block in function.blocks if is_call(block.instructions[0])]
    for chain in _chains(function, sites):
        if len(chain) > 1:
            _roll(function, chain)


def _chains(function: ir.Function, sites: list[ir.Block]) -> list[list[ir.Block]]:
    """The sites, in runs of which each is reached only from the one before, and at most once."""
    position = {block: index for index, block in enumerate(function.blocks)}
    sources = predecessors(successors(function))
    chains = [[site] for site in sites[:1]]
    for first, second in pairwise(sites):
        start, end = position[first], position[second]
        between = function.blocks[start + 1 : end + 1]
        is_entered = any(not start <= position[source] < end for block in between for source in sources[block])
        turns_back = any(position[target] <= start for block in between for target in block.successors)
        if is_entered or turns_back:
            chains.append([])
        chains[-1].append(second)
    return chains


def _roll(function: ir.Function, sites: list[ir.Block]) -> None:
    """Each site is a block that ends in a call and a jump."""
    blocks = function.blocks
    positions = [blocks.index(site) for site in sites]
    stretches = [blocks[start + 1 : end + 1] for start, end in pairwise(positions)]
    first = sites[0].instructions[-2]
    callee, where = first.operands[0], first.where
    turn, arguments = temporary("i32"), [temporary(each.type) for each in first.operands[1:]]
    result = None if first.type == "void" else temporary(first.type)
    function.slots += [turn, *arguments]

    header = ir.Block()
    latch = ir.Block([ir.Jump("void", [], where, [header])])
    continuations = [site.successors[0] for site in sites]
    passed = [load(each.type, slot, first) for each, slot in zip(first.operands[1:], arguments, strict=True)]
    header.instructions += [*passed, shared := ir.Call(first.type, [callee, *passed], where)]
    if result:
        function.slots.append(result)
        header.instructions.append(store(result, shared, first))
    cases = [ir.Constant("i32", number) for number in range(len(stretches))]
    header.instructions.append(current := load("i32", turn, first))
    header.instructions.append(ir.Switch("void", [current, *cases], where, [continuations[-1], *continuations[:-1]]))

    results: dict[ir.Value, ir.Value] = {}
    for number, (site, continuation) in enumerate(zip(sites, continuations, strict=True)):
        *site.instructions, call, _ = site.instructions
        for slot, value in zip(arguments, call.operands[1:], strict=True):
            site.instructions.append(store(slot, value, call))
        site.instructions.append(store(turn, ir.Constant("i32", number), call))
        site.instructions.append(ir.Jump("void", [], call.where, [latch if number else header]))
        if result:
            results[call] = returned = load(call.type, result, call)
            continuation.instructions.insert(0, returned)
    after = blocks[positions[-1] + 1 :]
    blocks.insert(positions[-1] + 1, latch)
    blocks.insert(positions[0] + 1, header)
    for user in instructions(blocks):
        user.operands = [results.get(operand, operand) for operand in user.operands]

    # A stretch between two calls no longer dominates what follows it.
    carrier = Carrier(function, [])
    left_behind: set[ir.Value] = set()
    for stretch in [*stretches, after]:
        for block in stretch:
            carrier.supply([block], lambda value: value not in left_behind)
        left_behind.update(instructions(stretch))
    carrier.store_spills()
