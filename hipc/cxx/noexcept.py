"""The `noexcept` operator [expr.unary.noexcept].

Device code throws nothing, but templates choose overloads by the answer, so it must be the one that the host gets.
"""

from __future__ import annotations

from hipc.base.diagnostics import unsupported
from hipc.base.source import Token
from hipc.cxx import constants, expressions, lookup
from hipc.model import tree
from hipc.model.symbols import Function
from hipc.parsing.outline import DESTRUCTOR


def may_throw(node: object) -> bool:
    """Whether a piece of the typed tree calls a function that does not promise to throw nothing."""
    match node:
        case list():
            return any(map(may_throw, node))
        case tree.Call(callee=Function() as function) | tree.Construct(constructor=function):
            return may_throw(node.arguments) or not _promises(function, node.where)
        case tree.Call():  # hipc's function types do not record the promise
            raise unsupported(node.where, "the noexcept operator on a call through a pointer")
        case tree.Declare():
            return may_throw(node.variable.initializer)
        case tree.Expression() | tree.Statement() | tree.Part():
            return may_throw(list(vars(node).values()))
    return False


def _promises(function: Function, where: Token) -> bool:
    if function.noexcept and "noexcept" in function.words:
        span, scope = function.noexcept
        scope.unit.deepen(where)
        try:
            condition = expressions.check(lookup.parser(span, scope).expression(), scope)
        finally:
            scope.unit.depth -= 1
        return constants.truth(condition, scope, "the condition of 'noexcept'")
    if function.noexcept:  # `throw()`, or a list of types
        return not function.noexcept[0].texts
    if "noexcept" in function.words or function.name == DESTRUCTOR:
        return True
    if function.in_library:  # the vendors' declaration may make a promise that the library's leaves out
        raise unsupported(where, f"the noexcept operator on a call of '{function}'")
    return False
