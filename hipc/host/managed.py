"""Lets a GPU's kernels share `__managed__` variables with host code.

A module's variables are in device memory. So kernels reach a managed one through a pointer, which starts as its address
there. If host code uses the variable, the runtime copies it to managed memory and points the pointer at the copy.
"""

from __future__ import annotations

from hipc import ir
from hipc.abi.signatures import Layout, Variable
from hipc.base.diagnostics import SourceError

POINTER_SUFFIX = "__hipc_pointer"
_POINTER = Layout("void*", "pointer", 8, 8)


def reach_through_pointers(module: ir.Module) -> None:
    managed = [each for each in module.globals if each.is_managed and each.exported]
    pointers: dict[ir.Value, ir.Global] = {each: _pointer_to(each) for each in managed}
    for holder in module.globals:
        for target, _ in holder.pointers.values():
            if target in pointers:
                message = f"the address of the __managed__ variable '{target.name}' is not a constant"
                raise SourceError(holder.where, message)
    module.globals += pointers.values()
    for block in (block for function in module.functions for block in function.blocks):
        instructions: list[ir.Instruction] = []
        for instruction in block.instructions:
            for index, operand in enumerate(instruction.operands):
                if operand in pointers:
                    address = ir.Load("ptr", [pointers[operand]], instruction.where, _POINTER.size, _POINTER.alignment)
                    instructions.append(address)
                    instruction.operands[index] = address
            instructions.append(instruction)
        block.instructions = instructions


def _pointer_to(variable: ir.Global) -> ir.Global:
    symbol = variable.symbol + POINTER_SUFFIX
    pointer = ir.Global(symbol, symbol, "global", _POINTER.size, _POINTER.alignment, variable.where)
    pointer.pointers[0] = variable, 0
    pointer.exported = Variable(symbol, symbol, _POINTER)
    return pointer
