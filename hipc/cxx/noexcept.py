"""The `noexcept` operator [expr.unary.noexcept], and `noexcept` in the types of functions.

Device code throws nothing, but templates choose overloads by the answer, so it must be the one that the host gets.
"""

from __future__ import annotations

from hipc.base.diagnostics import unsupported
from hipc.base.source import Token
from hipc.cxx import constants, conversions, expressions, lookup, operators, templates
from hipc.model import tree
from hipc.model.symbols import Function, Scope
from hipc.model.types import FunctionType, Pointer, Type
from hipc.parsing import syntax
from hipc.parsing.outline import DESTRUCTOR
from hipc.parsing.spans import Span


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
        case tree.Call(callee=tree.Expression(type=Pointer(target=FunctionType() as signature))):
            return may_throw([node.callee, node.arguments]) or not signature.promise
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
    if function.in_library and "noexcept" not in function.words and function.name != DESTRUCTOR:
        # The vendors' declaration may make a promise that the library's leaves out.
        raise unsupported(where, f"the noexcept operator on a call of '{function}'")
    return _declared(function, where)


def _declared(function: Function, where: Token) -> bool:
    if function.noexcept and "noexcept" in function.words:
        return _holds(*function.noexcept, where)
    if function.noexcept:  # `throw()`, or a list of types
        return not function.noexcept[0].texts
    return "noexcept" in function.words or function.name == DESTRUCTOR


def _holds(span: Span, scope: Scope, where: Token) -> bool:
    scope.unit.deepen(where)
    try:
        condition = expressions.check(lookup.parser(span, scope).expression(), scope)
    finally:
        scope.unit.depth -= 1
    return constants.truth(condition, scope, "the condition of 'noexcept'")


def type_of(function: Function, where: Token) -> FunctionType:
    """A function's type where it is not simply called. Only then is its condition worked out."""
    return function.type.promising(_declared(function, where))


def written(signature: syntax.FunctionOf, scope: Scope) -> bool | Type:
    """The promise in the type of a pointer, a typedef or a template's argument."""
    if "noexcept" not in signature.words:
        return signature.noexcept is not None and not signature.noexcept.texts
    if signature.noexcept is None:
        return True
    try:
        return _holds(signature.noexcept, scope, signature.where)
    except expressions.Dependent:
        return templates.symbolic_value(lookup.parser(signature.noexcept, scope).expression(), [], scope)
