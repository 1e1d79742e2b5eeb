"""Rewrites of one function's optimised IR for AMD. `hipc.isel.amdgpu.workarounds` tells which fault each avoids.

Most hide a value: they pass it through a copy that the code generator cannot look through, so that a faulty pattern
no longer matches. The code generator takes vectors apart, so a vector is treated as its elements would be.
"""

from __future__ import annotations

import math

from hipc.analysis.graphs import postorder
from hipc.backend.forms import Operand, element_type, split_sequence
from hipc.backend.reader import Block, Function, Instruction
from hipc.isel.editing import Editor

OPAQUE_COPY = "llvm.amdgcn.softwqm"  # outside a pixel shader it is a copy, which nothing looks through

_BYTE_MOVES = (
    *("ashr", "sext", "sdiv", "and", "or", "shl", "lshr", "trunc", "zext", "bitcast"),
    *("extractelement", "insertelement", "shufflevector"),
)


class Hider(Editor):
    prefix = "%hidden"

    def hide_operands(self, instruction: Instruction, *positions: int) -> None:
        with self.before(instruction):
            copies = {at: self.copy(instruction.operands[at].type, instruction.operands[at].value) for at in positions}
        instruction.set_operands(copies)

    def hide_variables(self, instruction: Instruction) -> None:
        self.hide_operands(instruction, *(at for at, each in enumerate(instruction.operands) if each.is_local))

    def hide_result(self, instruction: Instruction) -> None:
        result, type = instruction.result, instruction.type
        instruction.rename(self.name())
        with self.after(instruction):
            self.write(f"{result} = bitcast {type} {self.copy(type, instruction.result)} to {type}")

    def copy(self, type: str, value: str) -> str:
        if type == "i128":
            halves = self.copy("<2 x i64>", self.assign(f"bitcast i128 {value} to <2 x i64>"))
            return self.assign(f"bitcast <2 x i64> {halves} to i128")
        if not type.startswith("<"):
            return self.call(type, OPAQUE_COPY, f"{type} {value}")
        length, element = split_sequence(type)
        for index in reversed(range(length)):
            part = self.copy(element, self.assign(f"extractelement {type} {value}, i32 {index}"))
            value = self.assign(f"insertelement {type} {value}, {element} {part}, i32 {index}")
        return value


def hide_dividends(function: Function, hider: Hider) -> None:
    for division in function.find("sdiv", "udiv", "srem", "urem"):
        if element_type(division.type) in ("i32", "i64") and division.operands[1].is_local:
            hider.hide_operands(division, 0)


def hide_zero_minuends(function: Function, hider: Hider) -> None:
    for difference in function.find("fsub"):
        left, right = difference.operands
        if _has_positive_zero(left) and right.is_local and "nsz" not in difference.flags:
            hider.hide_operands(difference, 0)


def hide_narrowed_floats(function: Function, hider: Hider) -> None:
    """All of them, since the code generator makes products of its own out of other operations."""
    for narrowing in function.find("fptrunc"):
        (operand,) = narrowing.operands
        if element_type(operand.type) == "float" and operand.is_local:
            hider.hide_operands(narrowing, 0)


def hide_wide_disjunctions(function: Function, hider: Hider) -> None:
    for disjunction in function.find("or"):
        is_wide = element_type(disjunction.type) in ("i64", "i128")
        if is_wide and disjunction.operands[1].is_local and "disjoint" not in disjunction.flags:
            hider.hide_variables(disjunction)


def hide_carries(function: Function, hider: Hider) -> None:
    """An addition with carry is made from an intrinsic, or from a sum that is tested for overflow."""
    compared = {frozenset(map(_identity, comparison.operands)) for comparison in function.find("icmp")}

    def is_tested(sum: Instruction) -> bool:
        left, right = map(_identity, sum.operands)
        tests: list[set[str | float]] = [{sum.result, left}, {sum.result, right}]
        if right == 1:  # for which the optimiser compares `left` with -1 instead
            tests += [{left, -1}, {sum.result, 0}]
        return any(test in compared for test in tests)

    for sum in function.calls("@llvm.uadd.", "@llvm.usub.") + function.find("add", "sub"):
        right = sum.operands[1]
        type = element_type(right.type)
        # A sum of one word has a carry in only if that is an operand.
        may_carry = type in ("i64", "i128") or (type == "i32" and right.is_local)
        if may_carry and (sum.opcode == "call" or is_tested(sum)):
            hider.hide_variables(sum)


def hide_ordered_inequalities(function: Function, hider: Hider) -> None:
    """Hide the constant in each. Zero and infinity, the common ones, are not at risk."""
    for comparison in function.find("fcmp", flag="one"):
        left, right = comparison.operands
        if left.is_local and not all(math.isinf(each) or _is_positive_zero(each) for each in right.numbers):
            hider.hide_operands(comparison, 1)


def hide_chosen_zeros(function: Function, hider: Hider) -> None:
    """In a choice between zero and a value that is compared with zero. `a > 0 ? a : 0` is right as a maximum."""
    sign_tests: dict[str, tuple[str, str]] = {}
    for comparison in function.find("fcmp"):
        relation, (left, right) = comparison.flags[-1][1:], comparison.operands  # whether ordered or not
        if relation in ("lt", "le", "gt", "ge") and left.is_local and _is_zero(right):
            sign_tests[comparison.result] = relation, left.value
    if not sign_tests:
        return
    for choice in function.find("select"):
        condition, if_true, if_false = choice.operands
        if condition.value not in sign_tests:
            continue
        relation, tested = sign_tests[condition.value]
        if if_true.value == tested:
            position, is_maximum = 2, relation == "gt"
        elif if_false.value == tested:
            position, is_maximum = 1, relation == "le"
        else:
            continue
        zero = choice.operands[position]
        if _is_zero(zero) and not (is_maximum and _has_positive_zero(zero)):
            hider.hide_operands(choice, position)


def hide_sign_bytes(function: Function, hider: Hider) -> None:
    """Hide each result that is filled with its sign, if its bytes may go on to be packed with others."""
    spreading = [each for each in function.find("ashr", "sdiv", "sext") if _spreads_sign(each)]
    if not spreading:
        return
    moves = {
        move.result: move
        for move in function.find(*_BYTE_MOVES) + function.calls("@llvm.fshl.", "@llvm.fshr.", "@llvm.bswap.")
    }

    def sources(move: Instruction) -> list[Instruction]:
        return [moves[operand.value] for operand in move.operands if operand.value in moves]

    packed = set(postorder(function.find("and", "or", "insertelement"), sources))
    for instruction in spreading:
        if instruction in packed:
            hider.hide_result(instruction)


def _spreads_sign(instruction: Instruction) -> bool:
    if element_type(instruction.type) not in ("i16", "i32", "i64"):
        return False
    if instruction.opcode == "sext":
        return instruction.operands[0].type != "i1"
    return bool(instruction.operands[1].numbers)


def sign_unsigned_dots(function: Function, hider: Hider) -> None:
    """A byte is 128 more than it is with its top bit flipped and a sign, so three signed dot products make one."""
    tops = "u0x80808080"

    def dot(left: str, right: str, addend: str | int) -> str:
        return f"call i32 @llvm.amdgcn.sdot4(i32 {left}, i32 {right}, i32 {addend}, i1 false)"

    for call in function.calls("@llvm.amdgcn.udot4"):
        left, right, addend, saturates = (operand.value for operand in call.operands)
        if saturates != "false":
            continue  # the library writes none, and LLVM refuses one, since the instruction is taken away
        with hider.replacing(call):
            left, right = hider.assign(f"xor i32 {tops}, {left}"), hider.assign(f"xor i32 {tops}, {right}")
            excess = hider.assign(dot(left, tops, -4 * 128 * 128))
            excess = hider.assign(dot(right, tops, excess))
            addend = hider.assign(f"sub i32 {addend}, {excess}")
            hider.write(f"{call.result} = {dot(left, right, addend)}")


def split_edges(function: Function, hider: Hider) -> None:
    """Put an empty block before each phi, since the structuriser looks only at the phis of a block's own successor.

    The new jumps are switches with no cases, which LLVM does not merge away before it structurises.
    """
    phis = function.find("phi")
    joins = {phi.block.label for phi in phis}
    edges: dict[str, str] = {}  # the label of the new block that follows each old one
    blocks = []
    for block in function.blocks:
        blocks.append(block)
        jump = block.instructions[-1]
        if jump.opcode == "br" and len(jump.operands) == 1 and jump.operands[0].value in joins:
            edge = Block(f"%edge{len(edges)}")
            edge.append(f"switch i32 0, {jump.operands[0]} []")
            jump.replace(f"switch i32 0, label {edge.label} []")
            edges[block.label] = edge.label
            blocks.append(edge)
    function.blocks = blocks
    for phi in phis:
        phi.set_operands({at: edges[each.value] for at, each in enumerate(phi.operands) if each.value in edges})


def _identity(operand: Operand) -> str | float:
    """What is equal for two operands that have the same value: a number, even in a vector, or else a name."""
    numbers = operand.numbers
    return numbers[0] if len(numbers) == 1 else operand.value


def _is_zero(operand: Operand) -> bool:
    return bool(operand.numbers) and not any(operand.numbers)


def _is_positive_zero(number: float) -> bool:
    return number == 0 and math.copysign(1, number) > 0


def _has_positive_zero(operand: Operand) -> bool:
    return any(map(_is_positive_zero, operand.numbers))
