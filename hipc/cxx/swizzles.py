"""Swizzles of clang's `ext_vector_type`: `v.zyx`, `v.rg`, `v.s03`, `v.lo` and the like. Also its splats."""

from __future__ import annotations

from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.cxx import classes, conversions, declarators, operators, variables
from hipc.model import tree
from hipc.model.symbols import Scope
from hipc.model.types import CONST, LONG, Class, Type, Value


def _shape(type: Type) -> tuple[Type, int] | None:
    """A vector's element type and length. None for any other type."""
    match type.bare:
        case Class(name="ext_vector", arguments=(Type() as element, Value(value=length))) as cls:
            if cls.home.prefix == "__hipc::":
                return element, length
    return None


def indices(type: Type, name: str) -> list[int] | None:
    """The elements that a member's name picks. None if it is no swizzle of this type."""
    shape = _shape(type)
    if shape is None:
        return None
    length = shape[1]
    padded = range(length + length % 2)  # a vector of three has halves as if it had four
    middle = len(padded) // 2
    halves = {"lo": padded[:middle], "hi": padded[middle:], "even": padded[::2], "odd": padded[1::2]}
    if name in halves:
        return list(halves[name])
    letters, alphabets = name, ["xyzw", "rgba"]
    if name[0] in "sS":
        letters, alphabets = name[1:].lower(), ["0123456789abcdef"]
    for alphabet in alphabets:
        if letters and set(letters) <= set(alphabet[:length]):
            return [alphabet.index(letter) for letter in letters]
    return None


def splat(type: Type, value: tree.Expression, scope: Scope) -> tree.Expression | None:
    """A vector with a number in each element. None if that is not what these two are.

    A number of the vector's own size is left out, since GCC casts its bits.
    """
    shape = _shape(type)
    if shape is None or not conversions.is_arithmetic(value.type.bare) or value.type.size == type.size:
        return None
    element, length = shape
    declare, number = variables.hidden("", conversions.scalar(value, element, scope))
    made = tree.Aggregate(value.where, type, [tree.Part(at * element.size, number) for at in range(length)])
    return tree.Sequence(value.where, type, [declare], made)


def _element(vector: tree.Expression, index: int, where: Token) -> tree.Expression:
    shape = _shape(vector.type)
    assert shape
    type = shape[0].qualified(vector.type.qualifiers)
    first = tree.AddressOf(where, type.pointer(), vector)
    return tree.Dereference(where, type, tree.Binary(where, first.type, "+", first, tree.Constant(where, LONG, index)))


def read(vector: tree.Expression, picked: list[int], where: Token, scope: Scope) -> tree.Expression:
    """Several elements make a copy. It is const, so that a write which `assign` does not see is an error."""
    vector = conversions.materialize(vector)
    if len(picked) == 1:
        return _element(vector, picked[0], where)
    declare, vector = variables.pin(vector)
    values = [conversions.rvalue(_element(vector, index, where)) for index in picked]
    element = values[0].type
    type = classes.complete(declarators.vector_of(element, len(picked), where, scope), where)
    made = tree.Aggregate(where, type, [tree.Part(at * element.size, value) for at, value in enumerate(values)])
    return tree.Sequence(where, type.qualified(CONST), [declare], made)


def assign(
    symbol: str, vector: tree.Expression, picked: list[int], value: tree.Expression, where: Token, scope: Scope
) -> tree.Expression:
    """`vector.picked = value`, or a compound assignment. The whole value is known before any element is written."""
    if len(set(picked)) != len(picked) or vector.category != tree.LVALUE:
        raise SourceError(where, "this swizzle cannot be assigned to")
    declare_vector, vector = variables.pin(vector)
    old = read(vector, picked, where, scope)
    copy = tree.Load(where, old.type.bare, conversions.materialize(old))
    declare_new, new = variables.pin(conversions.materialize(copy))
    new.category = tree.LVALUE
    steps = [operators.binary(symbol, new, value, where, scope)]
    for at, index in enumerate(picked):
        steps.append(operators.binary("=", _element(vector, index, where), _element(new, at, where), where, scope))
    statements = [declare_vector, declare_new, *(tree.Evaluate(where, step) for step in steps)]
    return tree.Sequence(where, old.type, statements, tree.Load(where, copy.type, new))
