"""Checks that divisors are not zero and that assumptions hold, and makes signed arithmetic wrap."""

from __future__ import annotations

from functools import partial

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.checks.builder import Builder, rewrite
from hipc.simt.instructions import DIVISIONS, is_primitive
from hipc.simt.program import Program


def add_checks(program: Program) -> None:
    for _, blocks in program.bodies():
        if any(_may_divide_by_zero(each) or is_primitive(each, "assume") for each in instructions(blocks)):
            rewrite(blocks, ir.Instruction, partial(_check, program))
    # LLVM could drop the check of an index that overflows. A fast path has no such checks.
    checked = [function.blocks for function in program.frames]
    checked += [stage.region.blocks for kernel in program.kernels.values() for stage in kernel.stages]
    for blocks in checked:
        for instruction in instructions(blocks):
            if isinstance(instruction, ir.Binary):
                instruction.no_overflow = False


def _may_divide_by_zero(instruction: ir.Instruction) -> bool:
    if not isinstance(instruction, ir.Binary) or instruction.operator not in DIVISIONS:
        return False
    divisor = instruction.operands[1]
    return not isinstance(divisor, ir.Constant) or divisor.value == 0


def _check(program: Program, code: Builder, instruction: ir.Instruction) -> None:
    if is_primitive(instruction, "assume"):
        code.require(instruction.operand("condition"), program.site("trap", "an assumption is false", code.where))
        return
    if _may_divide_by_zero(instruction):
        site = program.site("trap", "integer division by zero", code.where)
        code.require(code.compare("ne", instruction.operands[1], 0), site)
    code.add(instruction)
