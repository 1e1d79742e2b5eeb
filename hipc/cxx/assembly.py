"""`asm` statements. On NVIDIA the text passes through; on other targets `hipc.ptx` translates it."""

from __future__ import annotations

import re

from hipc.base.diagnostics import SourceError, unsupported
from hipc.base.source import Token, decode
from hipc.cxx import classes, constants, conversions, declarations, expressions, variables
from hipc.model import tree
from hipc.model.symbols import Scope
from hipc.model.types import CONST, INT
from hipc.parsing.parser import Parser

_REGISTER_SIZES = {"h": 2, "r": 4, "f": 4, "l": 8, "d": 8, "q": 16}
_OPERAND = re.compile(r"%%|%(\d+)")
_AMD_REGISTERS = re.compile(r"[vsa]+")  # these take a value of any size
_MAX_AMD_SIZE = 128
_AMD_INSTRUCTION = re.compile(r"\s*(v|s|ds|buffer|global|flat|scratch)_\w+\b(?!\s*:)")


def is_amd(statement: tree.Assembly) -> bool:
    constraints = [constraint for constraint, _ in statement.outputs + statement.inputs]
    has_amd_registers = any(_AMD_REGISTERS.fullmatch(constraint) for constraint in constraints)
    return has_amd_registers or bool(_AMD_INSTRUCTION.match(statement.text))


def check(parser: Parser, where: Token, scope: Scope) -> list[tree.Statement]:
    volatile = False
    while parser.peek() in ("volatile", "inline"):
        volatile |= parser.take().text != "inline"
    parser.expect("(")
    text = decode(declarations.string(parser))
    sections: list[list[tuple[str, str, tree.Expression | None]]] = []
    while parser.peek() in (":", "::"):
        sections += [[] for _ in parser.take().text]
        while parser.peek() not in (":", "::", ")"):
            sections[-1].append(_operand(parser, scope, is_clobber=len(sections) > 2))
            parser.accept(",")  # nvcc does without it
    parser.expect(")")
    parser.expect(";")
    written, read, clobbers = [*sections, [], [], []][:3]
    for number, (name, _, _) in enumerate(written + read):
        text = text.replace(f"%[{name}]", f"%{number}")
    if not sections:
        text = text.replace("%%", "%").replace("%", "%%")
    statement = tree.Assembly(
        where, text, [], [], volatile or not written, any(each[1] == "memory" for each in clobbers)
    )
    updated = []
    pinned: list[tree.Statement] = []  # an operand that is both read and written is evaluated once
    for number, (_, constraint, value) in enumerate(written):
        assert value
        if constraint[:1] not in ("=", "+") or value.category != tree.LVALUE or value.type.qualifiers & CONST:
            raise SourceError(value.where, "an output of 'asm' needs '=' or '+', and something that can be assigned to")
        if tree.bit_field(value):
            raise unsupported(value.where, "a bit-field as an output of 'asm'")
        if constraint[0] == "+":
            declare, value = variables.pin(value)
            pinned.append(declare)
        statement.outputs.append((_checked(constraint.lstrip("=+&"), value), value))
        if constraint[0] == "+":
            updated.append((str(number), conversions.rvalue(value)))
    for number, (_, constraint, value) in enumerate(read, len(written)):
        assert value
        if constraint == "C":
            statement.text = _with_text(statement.text, number, value, scope)
            constraint, value = "n", tree.Constant(value.where, INT, 0)  # so that later operands keep their numbers
        value = conversions.rvalue(value)
        if constraint in ("n", "i"):
            constraint, value = "n", tree.Constant(value.where, value.type, constants.value(value, "an 'n' operand"))
        else:
            is_tied = constraint.isdecimal() and int(constraint) < len(written)
            register = statement.outputs[int(constraint)][0] if is_tied else constraint
            _checked(register, value := conversions.promote(value) if register == "r" else value)
        statement.inputs.append((constraint, value))
    if any(int(number) >= len(written + read) for number in _OPERAND.findall(statement.text) if number):
        raise SourceError(where, "this 'asm' names an operand that it does not have")
    statement.inputs += updated
    if scope.unit.translate_assembly:
        return pinned + scope.unit.translate_assembly(statement, scope)
    if is_amd(statement):
        raise unsupported(where, "AMD's inline assembly on NVIDIA")
    return [*pinned, statement]


def _with_text(text: str, number: int, value: tree.Expression, scope: Scope) -> str:
    """The text with a constant string in place of an operand."""
    inserted = constants.text(value, scope)
    if inserted is None:
        raise SourceError(value.where, "a 'C' operand must be a constant string")
    return _OPERAND.sub(lambda match: decode(inserted) if match[1] == str(number) else match[0], text)


def _operand(parser: Parser, scope: Scope, is_clobber: bool) -> tuple[str, str, tree.Expression | None]:
    name = "".join(parser.group("[").texts) if parser.peek() == "[" else ""
    constraint = decode(declarations.string(parser))
    if is_clobber:
        return name, constraint, None
    parser.expect("(")
    value = expressions.check(parser.expression(), scope)
    parser.expect(")")
    return name, constraint, value


def _checked(constraint: str, value: tree.Expression) -> str:
    if _AMD_REGISTERS.fullmatch(constraint):
        classes.complete(value.type, value.where)
        if value.type.size not in (1, 2, *range(4, _MAX_AMD_SIZE + 1, 4)):
            raise unsupported(value.where, f"a '{value.type}' as an operand of 'asm'")
        return constraint
    if constraint not in _REGISTER_SIZES:
        raise unsupported(value.where, f"the constraint '{constraint}'")
    if not value.type.is_scalar or value.type.size != _REGISTER_SIZES[constraint]:
        raise SourceError(value.where, f"a '{value.type}' does not fit the constraint '{constraint}'")
    return constraint
