"""Function definitions [dcl.fct.def]. A body is checked once, when its function is first reached or evaluated."""

from __future__ import annotations

from hipc.base.diagnostics import FatalError, SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import (
    calls,
    casts,
    classes,
    declarations,
    declarators,
    expressions,
    initializers,
    lookup,
    special,
    statements,
)
from hipc.model import tree, types
from hipc.model.symbols import LIBRARY, Function, Namespace, Overloads, Scope, Variable
from hipc.model.types import VOID, Class, Field, Type
from hipc.parsing import syntax
from hipc.parsing.outline import CONSTRUCTOR

_READS_VARIADIC = frozenset({"va_start", "__builtin_va_start"})


class FaultyBody(FatalError):
    """The first of a function's errors. All of them are in `function.errors`."""

    function: Function


def this_object(function: Function, where: Token) -> tree.Expression:
    assert function.owner
    type = function.owner.qualified(function.type.this_qualifiers)
    function.this = function.this or Variable("this", type.pointer(), function.where)
    return tree.Dereference(
        where, type, tree.Load(where, type.pointer(), tree.Named(where, type.pointer(), function.this))
    )


def incoming(function: Function) -> list[Variable]:
    """The variables that a call's arguments go to."""
    if function.owner:
        this_object(function, function.where)
    return [function.this, *function.parameters] if function.this else function.parameters


def result_type(function: Function, where: Token) -> Type:
    """The return type, which for `auto` takes checking the body."""
    if function.type.result.dependent:
        body(function, where)
        if function.type.result.dependent:
            raise SourceError(where, f"'{function}' is used before its return type is deduced")
    return function.type.result


def body(function: Function, where: Token) -> tree.Statement | None:
    """None if the function has no definition, or is still being checked."""
    if function.errors is None:
        function.errors = []
        unit = function.scope.unit
        unit.deepen(where)
        try:
            declarations.find_definition(function)
            function.body = _check(function)
        except SourceError as error:
            function.errors.append(error)
        finally:
            unit.depth -= 1
            function.checker = None
    if function.errors:
        first = function.errors[0]
        fault = FaultyBody(first.where, first.message, first.notes)
        if len(fault.notes) < lookup.MAX_TRAIL:
            fault.notes.append((where, f"in '{function}', which is used here"))
        fault.function = function
        raise fault
    return function.body


def _check(function: Function) -> tree.Statement | None:
    scope = Scope(function.scope, block=True)
    scope.function, scope.lenient, scope.probing = function, False, False
    if function.type.variadic and function.text and not _READS_VARIADIC.isdisjoint(function.text.texts):
        raise unsupported(function.where, "reading the arguments of C's variadic functions")
    checker = function.checker = statements.Checker(function)
    if function.text is None:
        return _forward_to_library(function, scope)
    for parameter in function.parameters:
        classes.complete(parameter.type, parameter.where)
    if function.type.result.bare is not VOID and not function.type.result.dependent:
        classes.complete(function.type.result, function.where)
    prologue = [_member_initializers(function, scope)] if function.name == CONSTRUCTOR else []
    block = checker.function_body(function.text, scope)
    block.statements[:0] = prologue
    if function.type.result.dependent:
        function.type = function.type.returning(VOID)
    return block


def _forward_to_library(function: Function, scope: Scope) -> tree.Statement | None:
    """A user's own declaration of a library function, as of `__ockl_get_local_id`, is a call of the library's."""
    where = function.where
    if function.in_library or not isinstance(function.home, Namespace):
        return None
    found = lookup.member(function.home, function.name, where, scope.at(LIBRARY))
    if not isinstance(found, Overloads):
        return None
    function.words.add("__device__")
    value = calls.resolve(
        found, None, [expressions.variable(each, where) for each in function.parameters], where, scope
    )
    return tree.Return(where, casts.cast("static_cast", function.type.result, value, where, scope))


def _member_initializers(function: Function, scope: Scope) -> tree.Statement:
    cls, where = function.owner, function.where
    assert cls
    given: dict[Field, tree.Expression] = {}
    made: tree.Expression | None = None
    parser = lookup.parser(function.member_initializers, scope) if function.member_initializers else None
    classes.complete(cls, where)
    while parser and not parser.done:
        name, initializer = parser.declared_name(), parser.initializer()

        def one(inner: Scope) -> tuple[Field | None, tree.Expression]:
            return _member_initializer(cls, name, initializer, inner)  # noqa: B023

        for field, value in lookup.expand(one, scope)[0] if parser.accept("...") else [one(scope)]:
            if field is None:
                made = value  # a delegating constructor
            else:
                given[field] = value
        if not parser.done:
            parser.expect(",")
    made = made or special.construct_members(cls, _grouped(given, where), where)
    return tree.Evaluate(where, tree.Initialize(where, VOID, this_object(function, where), made))


def _member_initializer(
    cls: Class, name: syntax.Name, initializer: syntax.Initializer, scope: Scope
) -> tuple[Field | None, tree.Expression]:
    field = None if name.qualifier else lookup.member(cls, name.text, name.where, scope)
    if not isinstance(field, Field):
        type = declarators.as_type(lookup.require(name, scope, types_only=True), name, scope).bare
        field = next((base for base in classes.members_of(cls).bases if base.type is type), None)
        if field is None and type is not cls:
            raise SourceError(name.where, f"'{name}' is neither a member nor a direct base of '{cls}'")
    target: types.Type = field.type if field else cls
    if initializer.braced:
        return field, initializers.initialize(target, expressions.check(initializer, scope), scope, direct=True)
    return field, initializers.from_arguments(
        target, expressions.check_list(initializer.items, scope), name.where, scope
    )


def _grouped(given: dict[Field, tree.Expression], where: Token) -> dict[Field, tree.Expression]:
    """Gather the initializers of an anonymous union's or struct's members into one for the whole."""
    direct = {field: value for field, value in given.items() if not field.within}
    groups: dict[Field, dict[Field, tree.Expression]] = {}
    for field, value in given.items():
        if field.within:
            outer = field.within
            while outer.within:
                outer = outer.within
            inner = lookup.member(outer.type, field.name, where, outer.owner.home)
            assert isinstance(inner, Field)
            groups.setdefault(outer, {})[inner] = value
    for outer, members in groups.items():
        assert isinstance(outer.type, Class)
        direct[outer] = special.construct_members(outer.type, _grouped(members, where), where)
    return direct
