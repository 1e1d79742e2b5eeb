"""Range-based `for` [stmt.ranged] and structured bindings [dcl.struct.bind], in terms of plainer things."""

from __future__ import annotations

from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.cxx import (
    calls,
    classes,
    constants,
    conversions,
    declarations,
    declarators,
    deduction,
    expressions,
    initializers,
    lookup,
    operators,
    special,
    statements,
    templates,
    variables,
)
from hipc.model import tree, types
from hipc.model.symbols import Binding, Overloads, Scope, Template, Variable
from hipc.model.types import AUTO, LONG, Array, Class, Type, Value
from hipc.parsing import syntax


def _define(variable: Variable, value: tree.Expression, scope: Scope) -> tuple[list[tree.Statement], tree.Expression]:
    """Initialize a variable from an expression that has been checked already."""
    if variable.type.dependent:
        variable.type = deduction.placeholder(variable.type, value, None, scope, variable.concept)
    if isinstance(variable.type, Array):
        variable.initializer = special.copy(value, scope)
    else:
        variable.initializer = initializers.initialize(variable.type, value, scope)
    variables.extend_lifetimes(variable.initializer)
    return statements.begin(variable), expressions.variable(variable, variable.where)


def _call(name: str, object: tree.Expression, scope: Scope, explicit: list[object] | None = None) -> tree.Expression:
    """`object.name()` if there is such a member, else `name(object)`."""
    where = object.where
    cls = object.type.bare
    if isinstance(cls, Class) and lookup.member(cls, name, where, scope):
        return calls.call_member(object, name, [], where, scope, explicit)
    return calls.resolve(
        Overloads(name, lookup.by_argument(name, [object], scope)), None, [object], where, scope, explicit
    )


def iterate(sequence: tree.Expression, loop: tree.Loop, scope: Scope) -> tuple[list[tree.Statement], tree.Expression]:
    """Give the loop its condition and step. Returns what goes before it, and the current element."""
    where = sequence.where
    setup, whole = _define(Variable("", AUTO.reference(rvalue=True), where), sequence, scope)
    if isinstance(whole.type, Array):
        length = tree.Constant(where, LONG, classes.complete(whole.type, where).count)
        ends = whole, operators.binary("+", whole, length, where, scope)
    else:
        ends = _call("begin", whole, scope), _call("end", whole, scope)
    first, current = _define(Variable("", AUTO, where), ends[0], scope)
    second, end = _define(Variable("", AUTO, where), ends[1], scope)
    loop.condition = conversions.condition(operators.binary("!=", current, end, where, scope), scope)
    loop.step = conversions.discard(operators.unary("++", current, where, scope))
    return setup + first + second, operators.unary("*", current, where, scope)


def declare(head: syntax.TypeId, value: tree.Expression, scope: Scope) -> list[tree.Statement]:
    """Declare a variable or a structured binding, with this value."""
    if not head.declarator.bindings:
        variable = variables.build(head, declarators.type_of(head, scope), scope)
        declarations.add(head.name, variable, head.where, scope)
        return _define(variable, value, scope)[0]
    names = head.declarator.bindings
    type = declarators.type_of(head, scope)
    where = names[0]
    if isinstance(value.type, Array) and not head.declarator.derivations:
        type = value.type.qualified(type.qualifiers)
    steps, whole = _define(Variable("", type, where), value, scope)
    parts = _parts(whole, steps, scope)
    if len(parts) != len(names):
        raise SourceError(where, f"'{whole.type}' has {len(parts)} parts, but {len(names)} names are given")
    for name, part in zip(names, parts, strict=True):
        type = declarators.entity_type(part) if _is_reference_member(part) else part.type
        declarations.add(name.text, Binding(part, type), name, scope)
    return steps


def _is_reference_member(part: tree.Expression) -> bool:
    match part:
        case tree.Dereference(pointer=tree.Load(source=tree.Member())):
            return True
    return False


def _parts(whole: tree.Expression, steps: list[tree.Statement], scope: Scope) -> list[tree.Expression]:
    type = whole.type.bare
    where = whole.where
    if isinstance(type, Array):
        return [
            operators.subscript(whole, tree.Constant(where, LONG, index), where, scope) for index in range(type.count)
        ]
    if not isinstance(type, Class):
        raise SourceError(where, f"'{type}' has no parts to bind")
    if (count := _tuple_size(type, where, scope)) is None:
        while not (members := classes.members_of(type)).fields and len(members.bases) == 1:
            type = members.bases[0].type
        return [expressions.field_of(whole, field, where) for field in members.fields if field.name]
    parts = []
    for index in range(count):
        got = _call("get", whole, scope, [Value(types.SIZE, index)])
        defined, part = _define(Variable("", AUTO.reference(rvalue=True), where), got, scope)
        steps += defined
        parts.append(part)
    return parts


def _tuple_size(type: Type, where: Token, scope: Scope) -> int | None:
    template = lookup.in_library("std::tuple_size", scope, where)
    assert isinstance(template, Template)
    size = templates.specialize_type(template, [type], where)
    if not isinstance(size, Class) or not classes.open_members(size):
        return None
    symbol = lookup.member(size, "value", where, scope)
    if not symbol:
        return None
    return constants.integer(expressions.refer(symbol, syntax.Name(where, "value"), scope), scope, "a tuple's size")
