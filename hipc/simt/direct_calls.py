"""Turns calls through pointers into direct ones, so that the passes for lanes in step can see into them.

    p(x);        becomes        if (p == f) f(x); else if (p == g) g(x); else trap();

The candidates are the functions of the call's type whose address the module takes. Only a module in which lanes may
wait for each other, or meet, behind such a call is rewritten.
"""

from __future__ import annotations

from collections.abc import Iterable

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.spinning import may_poll
from hipc.ir import verifier
from hipc.ir.primitives import PRIMITIVES
from hipc.simt.instructions import is_collective, load, store, temporary
from hipc.simt.states import split


def call_directly(module: ir.Module) -> None:
    taken = flow.address_taken(module)
    if not taken or (taken.isdisjoint(flow.Reaching(module, is_collective).functions) and not may_poll(module)):
        return
    candidates = [function for function in module.functions if function in taken]
    for function in module.functions:
        if any(map(_is_indirect, flow.instructions(function.blocks))):
            _rewrite(function, candidates)
            verifier.after("making calls direct", function)


def possible_callees(call: ir.Instruction, address_taken: Iterable[ir.Function]) -> list[ir.Function]:
    types = [call.type, *(argument.type for argument in call.operands[1:])]
    return [
        function
        for function in address_taken
        if not function.kernel and [function.result, *(parameter.type for parameter in function.parameters)] == types
    ]


def _is_indirect(instruction: ir.Instruction) -> bool:
    return type(instruction) is ir.Call and not flow.direct_callee(instruction)


def _rewrite(function: ir.Function, candidates: list[ir.Function]) -> None:
    pieces = [piece for block in function.blocks for piece in split(block, lambda _, each: _is_indirect(each))]
    results: dict[ir.Value, ir.Value] = {}
    function.blocks = []
    for piece in pieces:
        call = piece.instructions[0]
        if not _is_indirect(call):
            function.blocks.append(piece)
            continue
        rest, result = ir.Block(piece.instructions[1:]), None
        if call.type != "void":
            function.slots.append(result := temporary(call.type))
            results[call] = loaded = load(call.type, result, call)
            rest.instructions.insert(0, loaded)
        choice = _choose(call, possible_callees(call, candidates), result, rest)
        piece.instructions = [ir.Jump("void", [], call.where, choice[:1])]
        function.blocks += [piece, *choice, rest]
    for instruction in flow.instructions(function.blocks):
        instruction.operands = [results.get(operand, operand) for operand in instruction.operands]


def _choose(call: ir.Instruction, callees: list[ir.Function], result: ir.Slot | None, rest: ir.Block) -> list[ir.Block]:
    """The blocks that find the callee, call it, leave its value in `result`, and go on to `rest`."""
    (pointer, *arguments), where = call.operands, call.where
    blocks = [ir.Block()]
    for callee in callees:
        matches = ir.Compare("i1", [pointer, callee], where, "eq")
        direct = ir.Call(call.type, [callee, *arguments], where)
        arm, otherwise = ir.Block([direct]), ir.Block()
        if result:
            arm.instructions.append(store(result, direct, call))
        arm.instructions.append(ir.Jump("void", [], where, [rest]))
        blocks[-1].instructions += [matches, ir.Branch("void", [matches], where, [arm, otherwise])]
        blocks += [arm, otherwise]
    blocks[-1].instructions += [ir.Primitive("void", [], where, PRIMITIVES["trap"]), ir.Jump("void", [], where, [rest])]
    return blocks
