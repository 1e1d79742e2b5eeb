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
        products: set[ir.Value] = {each for each in body if _is_operation(each, "fmul") and uses[each] == 1}
        for instruction in body:
            is_sum = _is_operation(instruction, "fadd", "fsub") and instruction.type != "f16"
            if is_sum and not products.isdisjoint(instruction.operands):
                block.instructions += _fuse(instruction, products)
                fused[instruction] = block.instructions[-1]
            else:
                block.instructions.append(instruction)
    if fused:
        for user in instructions(function.blocks):
            user.operands = [fused.get(operand, operand) for operand in user.operands]
    verifier.after("contraction", function)


def _is_operation(instruction: ir.Instruction, *operators: str) -> bool:
    return isinstance(instruction, ir.Binary) and instruction.operator in operators


def _fuse(addition: ir.Instruction, products: set[ir.Value]) -> list[ir.Instruction]:
    """The code that replaces a sum or a difference. If both operands are products, the left one is fused."""
    left, right = addition.operands
    product, addend = (left, right) if left in products else (right, left)
    assert isinstance(product, ir.Binary)
    factor, other_factor = product.operands
    code: list[ir.Instruction] = []
    if _is_operation(addition, "fsub"):
        if product is left:
            addend = ir.Negate(addition.type, [addend], addition.where)
            code.append(addend)
        else:
            factor = ir.Negate(addition.type, [factor], addition.where)
            code.append(factor)
    return [*code, ir.Primitive(addition.type, [factor, other_factor, addend], addition.where, PRIMITIVES["fma"])]
