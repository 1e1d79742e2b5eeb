"""The places that need a constant, and what each takes."""

from __future__ import annotations

from typing import Any

from hipc.base.diagnostics import SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import arithmetic, conversions, evaluator, member_pointers
from hipc.model import tree
from hipc.model.symbols import Scope, Variable
from hipc.model.types import BOOL, CHAR, CONST, Enum, Pointer, Type, Value


class Required(SourceError):
    """An expression is well-formed, but is not the constant that its place needs."""


def value(expression: tree.Expression, purpose: str, strictly: bool = False) -> Any:
    """The value of a scalar prvalue. `strictly` refuses to call a function that is not `constexpr`."""
    if isinstance(expression, tree.Constant):
        return expression.value
    try:
        return evaluator.Evaluator(strictly).evaluate(expression)
    except evaluator.TooCostly:
        raise
    except evaluator.NotConstant as error:
        notes = [(error.where, error.message), *error.notes]
        raise Required(expression.where, f"{purpose} must be a constant", notes) from None


def known(expression: tree.Expression) -> Any:
    """The same, or None if it is not a constant."""
    try:
        return evaluator.Evaluator().evaluate(expression)
    except evaluator.NotConstant:
        return None


def integer(expression: tree.Expression, scope: Scope, purpose: str) -> int:
    expression = conversions.scalar_operand(expression, scope)
    if not expression.type.is_integer and not isinstance(expression.type, Enum):
        raise SourceError(expression.where, f"{purpose} must be an integer, not '{expression.type}'")
    return int(value(expression, purpose, scope.probing))


def truth(expression: tree.Expression, scope: Scope, purpose: str, strictly: bool = False) -> bool:
    return bool(value(conversions.condition(expression, scope), purpose, strictly or scope.probing))


def text(expression: tree.Expression, scope: Scope) -> bytes | None:
    """The string that an expression points to, if that is known."""
    found = known(conversions.scalar(expression, CHAR.qualified(CONST).pointer(), scope))
    if not isinstance(found, evaluator.Address) or found.storage.data is None:
        return None
    return bytes(found.storage.data[found.offset :]).partition(b"\0")[0]


def template_value(
    expression: tree.Expression, type: Type, scope: Scope, written: tree.Expression | None = None
) -> Value:
    """A template argument of the given type. `written` is the argument before it was converted to that."""
    if not type.is_scalar:
        storage = value(
            tree.AddressOf(expression.where, type.pointer(), conversions.materialize(expression)), "a template argument"
        ).storage
        if member_pointers.parts(type) and (function := member_pointers.constant_function(storage)):
            return Value(type, function)
        if storage.data is None or storage.pointers or len(storage.data) != type.size:
            raise unsupported(expression.where, f"this template argument of type '{type}'")
        return Value(type, bytes(storage.data))
    found = value(conversions.rvalue(expression), "a template argument", scope.probing)
    if isinstance(found, evaluator.Address):
        if found.offset or not found.storage.variable:
            raise SourceError(expression.where, "a pointer as a template argument must point to a whole variable")
        found = found.storage.variable
    elif written and type.is_integer and type is not BOOL and written.type.is_float:
        raise SourceError(expression.where, f"a template argument of type '{type}' cannot be given as '{written.type}'")
    return Value(type, found)


def object_of(type: Type, data: bytes, where: Token) -> tree.Expression:
    """The constant that a template parameter of class type names."""
    variable = Variable("", type.qualified(CONST), where, "host")
    variable.object = evaluator.Storage(bytearray(data), variable, frozen=True)
    return tree.Named(where, variable.type, variable)


def of_variable(variable: Variable) -> int | float | None:
    """The number that reading a variable is sure to give."""
    type = variable.type
    if type.qualifiers != CONST or not type.is_scalar or isinstance(type.bare, Pointer):
        return None
    if isinstance(variable.initializer, tree.Constant):
        return variable.initializer.value
    if variable.storage == "local" and "constexpr" not in variable.words:
        return None
    data = evaluator.storage_of(variable).data
    return None if data is None else arithmetic.from_bytes(data, type.bare)
