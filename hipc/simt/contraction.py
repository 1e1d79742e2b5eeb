"""Fuses a multiplication into the addition that is its only user, as GPU compilers do.

LLVM would, but only when it optimises, and a kernel's results must not change when it is compiled again for speed.
"""

from __future__ import annotations

from collections import Counter

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.ir import verifier
from hipc.ir.primitives import PRIMITIVES


def contract(function: ir.Function) -> None:
    uses = Counter(operand for user in instructions(function.blocks) for operand in user.operands)
    fused: dict[ir.Value, ir.Value] = {}
    for block in function.blocks:
        body, block.instructions = block.instructions, []
        products = {i for i in body if isinstance(i, ir.Binary) and i.operator == "fmul" and uses[i] == 1}
        for instruction in body:
            code = [instruction]
            adds = isinstance(instruction, ir.Binary) and instruction.operator in ("fadd", "fsub")
            if adds and instruction.type != "f16" and not products.isdisjoint(instruction.operands):
                code = _fuse(instruction, int(instruction.operands[0] not in products))
                fused[instruction] = code[-1]
            block.instructions += code
    for user in instructions(function.blocks) if fused else ():
        user.operands = [fused.get(operand, operand) for operand in user.operands]
    verifier.after("contraction", function)


def _fuse(addition: ir.Instruction, side: int) -> list[ir.Instruction]:
    """The operand on that side is the product."""
    product, code = addition.operands[side], list[ir.Instruction]()
    assert isinstance(addition, ir.Binary) and isinstance(product, ir.Binary)
    operands = [*product.operands, addition.operands[1 - side]]
    if addition.operator == "fsub":
        subtracted = 0 if side else 2
        code.append(ir.Negate(addition.type, [operands[subtracted]], addition.where))
        operands[subtracted] = code[0]
    return [*code, ir.Primitive(addition.type, operands, addition.where, PRIMITIVES["fma"])]
