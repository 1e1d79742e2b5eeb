"""C++20's equality: a defaulted `operator==` [class.eq], and the comparisons that are rewritten to use one."""

from __future__ import annotations

from collections.abc import Sequence

from hipc.base.source import Token
from hipc.cxx import access, classes, conversions, initializers, operators, special, variables
from hipc.model import tree
from hipc.model.symbols import Function, Scope
from hipc.model.types import BOOL, CONST, Array, Class

NAME = "operator=="


def call_defaulted(
    function: Function, operands: Sequence[tree.Expression], where: Token, scope: Scope
) -> tree.Expression:
    cls = function.type.parameters[0].referent().bare
    assert isinstance(cls, Class)
    reference = classes.complete(cls, where).qualified(CONST).reference()
    declares: list[tree.Statement] = []
    objects = []
    for operand in operands:
        declare, pointer = variables.hidden("", initializers.initialize(reference, operand, scope))
        declares.append(declare)
        objects.append(tree.Dereference(where, reference.referent(), pointer))
    same = _parts_are_equal(objects[0], objects[1], where, access.inside(cls, probing=scope.probing))
    return tree.Sequence(where, BOOL, declares, same)


def _parts_are_equal(left: tree.Expression, right: tree.Expression, where: Token, scope: Scope) -> tree.Expression:
    result: tree.Expression = tree.Constant(where, BOOL, 1)
    for (_, one), (_, other) in zip(special.parts_of(left), special.parts_of(right), strict=True):
        if isinstance(one.type, Array):
            same = _parts_are_equal(one, other, where, scope)
        else:
            same = conversions.condition(operators.binary("==", one, other, where, scope), scope)
        result = operators.binary("&&", result, same, where, scope)
    return result


def rewritten(symbol: str, operands: list[tree.Expression], where: Token, scope: Scope) -> tree.Expression | None:
    """`a != b` as `!(a == b)`, and either of them with its operands exchanged, if a function takes them so."""
    for order in (operands, operands[::-1]):
        resolution = operators.resolve("==", order, where, scope)
        if resolution.viable:
            equal = operators.call(resolution, NAME, order[0], where, scope)
            return equal if symbol == "==" else operators.unary("!", equal, where, scope)
    return None
