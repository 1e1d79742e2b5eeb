"""The `noexcept` operator [expr.unary.noexcept].

Device code throws nothing, but templates choose overloads by the answer, so it must be the one that the host gets.
"""

from __future__ import annotations

from hipc.base.diagnostics import unsupported
from hipc.base.source import Token
from hipc.cxx import constants, conversions, expressions, lookup, operators
from hipc.model import tree
from hipc.model.symbols import Function, Scope
from hipc.parsing import syntax
from hipc.parsing.outline import DESTRUCTOR


def check(node: syntax.Node, scope: Scope) -> bool:
    """`noexcept(node)`."""
    # An operand that a constant condition passes over is not in the typed tree, but counts.
    operands: list[syntax.Node | None] = []
    match node:
        case syntax.Parenthesized(operand=syntax.Binary(operator="&&" | "||") as inner) if operators.fold(inner, scope):
            pass
        case syntax.Parenthesized(operand=syntax.Binary(operator="&&" | "||") | syntax.Conditional()):
            return check(node.operand, scope)
        case syntax.Binary(operator="&&" | "||"):
            operands = [node.left, node.right]
        case syntax.Conditional():
            operands = [node.condition, node.if_true, node.if_false]
    if may_throw(conversions.discard(expressions.check(node, scope))):
        return False
    return all(check(operand, scope) for operand in operands if operand)


def on_behalf_of(defaulted: Function, work: tree.Expression) -> tree.Expression:
    """A defaulted function's work is written out in place, but what it is declared to promise still holds."""
    if "noexcept" in defaulted.words and isinstance(work, tree.Aggregate | tree.Sequence):
        work.defaulted = defaulted
    return work


def may_throw(node: object) -> bool:
    """Whether a piece of the typed tree calls a function that does not promise to throw nothing."""
    match node:
        case list():
            return any(map(may_throw, node))
        case tree.Call(callee=Function() as function) | tree.Construct(constructor=function):
            return may_throw(node.arguments) or not _promises(function, node.where)
        case tree.Call():  # hipc's function types do not record the promise
            raise unsupported(node.where, "the noexcept operator on a call through a pointer")
        case tree.Aggregate(defaulted=Function() as function):
            return not _promises(function, node.where)
        case tree.Sequence(defaulted=Function() as function):
            arguments = [each for each in node.statements if isinstance(each, tree.Declare)]
            return may_throw(arguments) or not _promises(function, node.where)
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
