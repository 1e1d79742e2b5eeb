"""Lambdas [expr.prim.lambda], as classes with a call operator.

What a default captures is found from the body's tokens: every name there that means a variable of an enclosing
function. That settles the closure's layout at once, though a generic lambda's body is checked only when it is called.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.cxx import (
    classes,
    conversions,
    declarations,
    deduction,
    evaluator,
    expressions,
    functions,
    initializers,
    layout,
    lookup,
    special,
    templates,
)
from hipc.model import tree, types
from hipc.model.symbols import (
    Binding,
    Broken,
    Captured,
    ClassScope,
    Function,
    Overloads,
    Scope,
    Symbol,
    Template,
    Variable,
)
from hipc.model.types import CONST, Class, Field, FunctionType, Pack, Pointer, TemplateParameter, Type
from hipc.parsing import syntax
from hipc.parsing.spans import Span

CALL = "operator()"


def check(node: syntax.Lambda, scope: Scope) -> tree.Expression:
    where = node.where
    closure = Class("(lambda)", where, scope.home)
    closure.is_closure = True
    closure.members = members = ClassScope(scope, closure)
    inner = Scope(scope.frozen())
    inner.home = members
    values: list[tree.Expression] = []

    def capture(name: str, value: tree.Expression, type: Type) -> Captured:
        copies = isinstance(type, types.Array)
        values.append(
            special.copy(value, scope) if copies else initializers.initialize(type, value, scope, direct=True)
        )
        members.fields.append(Field(name, type, where, closure))
        return Captured(members.fields[-1])

    def take(item: syntax.Capture) -> Symbol:
        name, symbol = syntax.Name(item.where, item.name), lookup.local(item.name, scope)
        if item.initializer:
            value = expressions.check(item.initializer, scope)
            value = value.items[0] if isinstance(value, tree.Braced) and len(value.items) == 1 else value
            declared = types.AUTO.reference() if item.by_reference else types.AUTO
            return capture(item.name, value, deduction.placeholder(declared, value, None, scope))
        if item.name == "this" and (object := expressions.implicit_object(item.where, scope)):
            found = [object]
        elif isinstance(symbol, Pack | Variable | Binding | Captured):
            found = [
                expressions.refer(each, name, scope)
                for each in (symbol.items if isinstance(symbol, Pack) else [symbol])
            ]
        else:
            raise SourceError(item.where, f"'{item.name}' is not a local variable, so it cannot be captured")
        taken = [capture(item.name, each, each.type.reference() if item.by_reference else each.type) for each in found]
        return Pack("value", tuple(taken)) if isinstance(symbol, Pack) else taken[0]

    for item in _captures(node, scope):
        try:
            inner.names[item.name] = take(item)
        except SourceError as error:
            if not scope.lenient:
                raise
            inner.names[item.name] = Broken(error)  # host code's, which matters only if the device uses it
    layout.lay_out(closure, members)
    members.add(CALL, _call_operator(node, inner), 0)
    if not values:
        members.lambda_source = node, inner
    return tree.Aggregate(
        where, closure, [tree.Part(field.offset, value) for field, value in zip(members.fields, values, strict=True)]
    )


def _captures(node: syntax.Lambda, scope: Scope) -> Iterator[syntax.Capture]:
    yield from (item for item in node.captures if item.name)
    default = next((item for item in node.captures if not item.name), None)
    if default is None:
        return
    parameters = node.signature.parameters if isinstance(node.signature, syntax.FunctionOf) else []
    named = {each.name for each in node.captures} | {each.name for each in parameters}
    run, uses_members = node.body.run, False
    owner = expressions.implicit_object(node.where, scope)
    for at in range(node.body.start, node.body.end):
        text = run.texts[at]
        if text not in named and run.is_identifier(at) and run.texts[at - 1] not in (".", "->", "::"):
            named.add(text)
            if _is_automatic(symbol := lookup.local(text, scope)):
                yield syntax.Capture(run.tokens[at], text, default.by_reference)
            uses_members |= symbol is None
        uses_members |= text == "this"
    if owner and uses_members and "this" not in named:
        yield syntax.Capture(node.where, "this", by_reference=True)


def _is_automatic(symbol: Symbol | None) -> bool:
    """Whether a name needs capturing. A constant does not, and stays a constant in the body."""
    if isinstance(symbol, Pack):
        return symbol.kind == "value" and all(map(_is_automatic, symbol.items))
    if not isinstance(symbol, Variable):
        return isinstance(symbol, Binding | Captured)
    if symbol.storage != "local" or (symbol.type.dependent and not symbol.source):
        return False
    with suppress(SourceError):
        return symbol.type.qualifiers != CONST or evaluator.storage_of(symbol).data is None
    return True


def _call_operator(node: syntax.Lambda, scope: Scope, static: bool = False) -> Function | Template:
    where, signature = node.where, node.signature
    parameters: list[TemplateParameter] = []
    inner, _ = templates.symbolic_scope(scope)
    if isinstance(signature, Span):
        parser = lookup.parser(signature, scope)
        parameters, inner = templates.header(parser, scope)
        signature = parser.lambda_signature()
    words = [*signature.words, "__device__"]
    if static:
        words.append("static")
    elif "mutable" not in words:
        words.append("const")
    signature = replace(signature, words=words)
    head = syntax.TypeId(
        where, syntax.Specifiers(where, ["auto"]), syntax.Declarator(syntax.Name(where, CALL), [signature])
    )
    templates.invent_parameters(signature, parameters, inner)
    function = declarations.build_function(head, inner if parameters else scope)
    function.text = node.body
    return Template(CALL, "function", where, parameters, inner, head, pattern=function) if parameters else function


def captured(symbol: Captured, where: Token, scope: Scope) -> tree.Expression:
    function = scope.function
    if function is None or function.owner is not symbol.field.owner:
        raise SourceError(where, f"this lambda does not capture '{symbol.field.name}'")
    return expressions.field_of(functions.this_object(function, where), symbol.field, where)


def as_function(source: Type, target: Type) -> Function | None:
    """The function that a lambda without captures converts to, if `target` points to its type."""
    if not (isinstance(source, Class) and source.is_closure and isinstance(target, Pointer)):
        return None
    members = classes.members_of(source)
    if members.lambda_source is None or not isinstance(target.target, FunctionType):
        return None
    if members.lambda_function is None:
        members.lambda_function = Overloads(CALL, [_call_operator(*members.lambda_source, static=True)])
    named = tree.Overloaded(source.where, types.UNRESOLVED, members.lambda_function, None)
    return conversions.chosen_function(named, target.target)
