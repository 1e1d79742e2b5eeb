"""Checks divisors, assumptions and the alignment of matrices, and makes signed arithmetic wrap."""

from __future__ import annotations

from functools import partial

from hipc import ir
from hipc.checks.builder import Builder, rewrite
from hipc.simt.instructions import DIVISIONS, is_primitive
from hipc.simt.program import Program


def add_checks(program: Program) -> None:
    bodies = [(function.blocks, True) for function in program.frames]
    for kernel in program.kernels.values():
        for stage in kernel.stages:
            bodies.append((stage.region.blocks, True))
            if stage.fast_path:
                bodies.append((stage.fast_path.region.blocks, False))
    for blocks, checks_bounds in bodies:
        rewrite(blocks, (ir.Binary, ir.Primitive), partial(_check, program, checks_bounds))


def _check(program: Program, checks_bounds: bool, code: Builder, instruction: ir.Instruction) -> None:
    if isinstance(instruction, ir.Binary):
        if checks_bounds:  # LLVM could drop the check of an index that overflows
            instruction.no_overflow = False
        divisor = instruction.operands[1]
        if instruction.operator in DIVISIONS and not (isinstance(divisor, ir.Constant) and divisor.value != 0):
            code.require(code.compare("ne", divisor, 0), program.site("trap", "integer division by zero", code.where))
    elif is_primitive(instruction, "assume"):
        code.require(instruction.operand("condition"), program.site("trap", "an assumption is false", code.where))
        return
    elif is_primitive(instruction, "check_matrix_row"):
        alignment = instruction.immediate("alignment")
        excess = code.binary("and", instruction.operand("address"), alignment - 1)
        code.require(code.compare("eq", excess, 0), program.site("matrix row", "", code.where), excess, alignment)
        return
    code.add(instruction)
