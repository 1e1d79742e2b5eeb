"""Enumerations [dcl.enum]."""

from __future__ import annotations

from hipc.base.diagnostics import SourceError
from hipc.cxx import arithmetic, classes, constants, conversions, declarations, declarators, expressions, lookup
from hipc.model import types
from hipc.model.symbols import Scope, Table
from hipc.model.types import Enum, Fundamental, Type, Value
from hipc.parsing import syntax
from hipc.parsing.spans import Span

_PROMOTIONS = (types.INT, types.UNSIGNED, types.LONG, types.UNSIGNED_LONG, types.INT128)
_PACKED = (types.UNSIGNED_CHAR, types.SIGNED_CHAR, types.UNSIGNED_SHORT, types.SHORT)
_UNDERLYING = (types.UNSIGNED, types.INT, types.UNSIGNED_LONG, types.LONG, types.INT128)


def declare(specifier: syntax.TagSpecifier, scope: Scope) -> Type:
    name = specifier.name
    if name and not specifier.body and not specifier.alone:
        return declarators.as_type(lookup.require(name, scope, types_only=True), name, scope)
    declarators.check_attributes(specifier.attributes)
    underlying: Type = types.INT
    if specifier.bases:
        underlying = declarators.type_of(lookup.parser(specifier.bases, scope).type_id(), scope)
    if not isinstance(underlying.bare, Fundamental) or not underlying.is_integer:
        raise SourceError(specifier.where, f"an enumeration cannot be based on '{underlying}'")
    earlier = declarations.earlier_declarations(name.text, scope) if name else []
    enum = next((each for each in earlier if isinstance(each, Enum)), None)
    if enum is None:
        enum = Enum(name.text if name else "", specifier.where, scope.home)
        enum.members = Table(scope)
        if name:
            declarations.add(name.text, enum, name.where, scope)
    enum.scoped = specifier.scoped
    enum.fixed = specifier.scoped or specifier.bases is not None
    _base_on(enum, underlying.bare, conversions.promoted(underlying.bare))
    if specifier.body:
        values = _enumerators(enum, specifier.body, scope)
        if not enum.fixed:
            packed = _PACKED if classes.has_attribute(specifier.attributes, "packed") else ()
            numbers = list(values.values())
            _base_on(enum, _holding(numbers, packed + _UNDERLYING), _holding(numbers, _PROMOTIONS))
        for text, value in values.items():
            enum.members.add(text, Value(enum, value), scope.horizon)
            if not enum.scoped:
                declarations.add(text, Value(enum, value), specifier.where, scope)
    return enum


def _base_on(enum: Enum, underlying: Fundamental, promoted: Type) -> None:
    assert isinstance(promoted, Fundamental)
    enum.underlying = underlying
    enum.promoted = promoted
    enum.size = underlying.size
    enum.alignment = underlying.size


def _holding(values: list[int], choices: tuple[Fundamental, ...]) -> Fundamental:
    """The first of the types that can hold all the values, or else the last."""
    for type in choices:
        if all(arithmetic.wrap(value, type) == value for value in values):
            return type
    return choices[-1]


def _enumerators(enum: Enum, body: Span, scope: Scope) -> dict[str, int]:
    """Until the closing brace, an enumerator has the type of its initializer."""
    inner = Scope(scope)
    parser = lookup.parser(body, inner)
    values: dict[str, int] = {}
    value = -1
    type = enum.underlying
    while not parser.done:
        name = parser.identifier()
        parser.attributes()
        if parser.accept("="):
            given = expressions.check(parser.operand(), inner)
            value = constants.integer(given, inner, "an enumerator's value")
            source = types.underlying(conversions.promoted(given.type.bare))
            if isinstance(source, Fundamental) and not enum.fixed:
                type = source
        else:
            value += 1
        if arithmetic.wrap(value, type) != value:
            if enum.fixed:
                raise SourceError(name, f"the value {value} of '{name.text}' does not fit in '{type}'")
            type = _holding([value], _PROMOTIONS)
        if name.text in values:
            raise SourceError(name, f"the enumerator '{name.text}' is declared twice")
        values[name.text] = value
        inner.names[name.text] = Value(type, value)
        if not parser.done:
            parser.expect(",")
    return values
