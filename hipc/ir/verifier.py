"""Checks that a function obeys the rules of `hipc.ir.nodes`.

Lowering and each pass end by calling `after`, which does nothing unless the tests have set `enabled`. So a pass that
breaks the IR is named at once, where otherwise LLVM would complain much later, or not at all.
"""

from __future__ import annotations

from collections.abc import Sequence

from hipc import ir

enabled = False

_INTEGERS = ("i1", "i8", "i16", "i32", "i64", "i128")  # both by width
_FLOATS = ("f16", "f32", "f64")
_INTEGER_OPERATORS = ("add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "and", "or", "xor", "shl", "lshr", "ashr")
_FLOAT_OPERATORS = ("fadd", "fsub", "fmul", "fdiv")
_INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_FLOAT_PREDICATES = ("oeq", "une", "olt", "ole", "ogt", "oge")
_ROW_TYPES = {"bool": "i1", "u32": "i32", "u64": "i64", "T*": "ptr"}  # the others are spelled as in the IR


class BrokenIR(Exception):
    """A fault in hipc, never in the program."""


def after(step: str, *functions: ir.Function, given: Sequence[ir.Value] = ()) -> None:
    if not enabled:
        return
    for function in functions:
        try:
            verify(function, given)
        except BrokenIR as error:
            raise BrokenIR(f"after {step}, in '{function.name}', {error}") from None


def verify(function: ir.Function, given: Sequence[ir.Value] = ()) -> None:
    """Raises `BrokenIR` at the first rule that is broken. The function may use the `given` values undefined."""
    if not function.blocks:
        return  # an intrinsic
    _check_blocks(function)
    dominators = _dominators(function)
    definers: dict[ir.Value, int] = dict.fromkeys([*function.parameters, *function.slots, *given], 0)  # by block number
    for number, block in enumerate(function.blocks):
        for position, instruction in enumerate(block.instructions):
            try:
                _require(instruction not in definers, "it appears twice")
                for operand in instruction.operands:
                    if operand in definers:
                        is_dominated = (dominators[number] >> definers[operand]) & 1 == 1
                        _require(is_dominated, "an operand's definition does not dominate it")
                    elif type(operand) is ir.Constant:
                        _require(_is_valid_constant(operand), "a constant does not fit its type")
                    else:
                        is_global = isinstance(operand, ir.Global | ir.Function)
                        _require(is_global, "an operand is not defined earlier in the function")
                    _require(operand.type != "void", "an operand is void")
                _require(_is_well_typed(instruction, function), "its types, operands or targets do not fit its kind")
            except BrokenIR as error:
                raise BrokenIR(f"block{number}, instruction {position}, {_describe(instruction)}: {error}") from None
            definers[instruction] = number


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise BrokenIR(complaint)


def _describe(instruction: ir.Instruction) -> str:
    name = instruction.row.name if isinstance(instruction, ir.Primitive) else type(instruction).__name__
    return f"{instruction.type} {name}({', '.join(operand.type for operand in instruction.operands)})"


def _check_blocks(function: ir.Function) -> None:
    blocks = set(function.blocks)
    _require(len(blocks) == len(function.blocks), "a block appears twice")
    for number, block in enumerate(function.blocks):
        terminators = [each for each in block.instructions if isinstance(each, ir.Terminator)]
        is_ended = len(terminators) == 1 and terminators[0] is block.instructions[-1]
        _require(is_ended, f"block{number} does not end in its only terminator")
        _require(blocks.issuperset(block.successors), f"block{number} jumps out of the function")


def _dominators(function: ir.Function) -> list[int]:
    """For each block, a bit for each block that dominates it.

    This follows the definition, and shares no code with the faster method that the passes rely on.
    """
    numbers = {block: number for number, block in enumerate(function.blocks)}
    unreached = -1  # every bit
    dominators = [1] + [unreached] * (len(numbers) - 1)
    changed = True
    while changed:
        changed = False
        for block, source in numbers.items():
            for successor in block.successors:
                target = numbers[successor]
                common = dominators[target] & (dominators[source] | 1 << target)
                if common != dominators[target]:
                    dominators[target], changed = common, True
    if unreached in dominators:
        raise BrokenIR(f"block{dominators.index(unreached)} is unreachable")
    return dominators


def _is_valid_constant(constant: ir.Constant) -> bool:
    if constant.type in _FLOATS:
        return isinstance(constant.value, float)
    bits = 1 if constant.type == "i1" else 8 * ir.SIZES.get(constant.type, 0)
    return isinstance(constant.value, int) and 0 <= constant.value < 1 << bits


def _is_well_typed(instruction: ir.Instruction, function: ir.Function) -> bool:
    result, types = instruction.type, [operand.type for operand in instruction.operands]
    match instruction:
        case ir.Access():
            return _is_valid_access(instruction, types)
        case ir.Terminator():
            return result == "void" and _is_valid_terminator(instruction, types, function)
        case ir.Offset():
            return result == "ptr" and types == ["ptr", "i64"]
        case ir.Binary(operator=operator):
            if result in _FLOATS:
                return types == [result, result] and operator in _FLOAT_OPERATORS
            return types == [result, result] and result in _INTEGERS and operator in _INTEGER_OPERATORS
        case ir.Convert(kind=kind):
            return len(types) == 1 and _is_valid_conversion(kind, types[0], result)
        case ir.Compare(predicate=predicate):
            if result != "i1" or len(types) != 2 or types[0] != types[1]:
                return False
            return predicate in (_FLOAT_PREDICATES if types[0] in _FLOATS else _INTEGER_PREDICATES)
        case ir.Call(operands=[ir.Function() as callee, *_]):
            return result == callee.result and types[1:] == [parameter.type for parameter in callee.parameters]
        case ir.Call():
            return types[:1] == ["ptr"]
        case ir.Primitive():
            return _matches_row(instruction)
        case ir.Select():
            return types == ["i1", result, result]
        case ir.Negate():
            return result in _FLOATS and types == [result]
        case ir.Print():
            return result == "i32" and all(each in ("i32", "i64", "f64", "ptr") for each in types)
        case ir.Assembly(outputs=outputs, inputs=inputs):
            return len(types) == len(outputs) + len(inputs) and all(each == "ptr" for each in types[: len(outputs)])
    return True  # a kind that a pass has added


def _is_valid_access(access: ir.Access, types: list[ir.Type]) -> bool:
    if access.alignment.bit_count() != 1:
        return False
    if isinstance(access, ir.Load):
        return types == ["ptr"] and access.size == ir.SIZES.get(access.type)
    if access.type != "void":
        return False
    if isinstance(access, ir.Store):
        return len(types) == 2 and types[0] == "ptr" and access.size == ir.SIZES[types[1]]
    return types == (["ptr", "ptr"] if isinstance(access, ir.Copy) else ["ptr"])


def _is_valid_terminator(terminator: ir.Terminator, types: list[ir.Type], function: ir.Function) -> bool:
    count = len(terminator.targets)
    match terminator:
        case ir.Jump():
            return not types and count == 1
        case ir.Branch():
            return types == ["i1"] and count == 2
        case ir.Switch(operands=[subject, *cases]):
            distinct = {case.value for case in cases if isinstance(case, ir.Constant) and case.type == subject.type}
            return subject.type in _INTEGERS and len(distinct) == len(cases) == count - 1
        case ir.Switch():
            return False
        case ir.Return():
            return count == 0 and types == ([] if function.result == "void" else [function.result])
    return True  # a kind that a pass has added


def _is_valid_conversion(kind: str, source: ir.Type, result: ir.Type) -> bool:
    def widens(narrow: ir.Type, wide: ir.Type, family: tuple[str, ...]) -> bool:
        return narrow in family and wide in family and family.index(narrow) < family.index(wide)

    match kind:
        case "zext" | "sext":
            return widens(source, result, _INTEGERS)
        case "trunc":
            return widens(result, source, _INTEGERS)
        case "fpext":
            return widens(source, result, _FLOATS)
        case "fptrunc":
            return widens(result, source, _FLOATS)
        case "sitofp" | "uitofp":
            return source in _INTEGERS and result in _FLOATS
        case "fptosi" | "fptoui":
            return source in _FLOATS and result in _INTEGERS
        case "ptrtoint":
            return (source, result) == ("ptr", "i64")
        case "inttoptr":
            return (source, result) == ("i64", "ptr")
        case "bitcast":
            return ir.SIZES[source] == ir.SIZES.get(result) and (source == "ptr") == (result == "ptr")
    return False


def _matches_row(primitive: ir.Primitive) -> bool:
    row = primitive.row
    if len(primitive.operands) != len(row.operands):
        return False
    pairs = [(row.result, primitive.type)]
    for column, operand in zip(row.operands, primitive.operands, strict=True):
        if column.constant and not isinstance(operand, ir.Constant):
            return False
        pairs.append((column.type, operand.type))
    generic = {actual for declared, actual in pairs if declared == "T"}
    fixed = [(declared, actual) for declared, actual in pairs if declared != "T"]
    return len(generic) <= 1 and all(_ROW_TYPES.get(declared, declared) == actual for declared, actual in fixed)
