"""Explicit conversions [expr.cast]: the named casts, and C's, which tries them in turn."""

from __future__ import annotations

from hipc.base.diagnostics import FatalError, SourceError
from hipc.base.source import Token
from hipc.cxx import access, classes, conversions, initializers
from hipc.model import tree, types
from hipc.model.symbols import Scope
from hipc.model.types import NULLPTR, VOID, Class, Enum, Pointer, Reference, Type


def cast(kind: str, target: Type, value: tree.Expression, where: Token, scope: Scope) -> tree.Expression:
    """`kind` is the cast's keyword, or `(`."""
    if target.bare is VOID:
        return tree.Convert(where, VOID, conversions.discard(value))
    result = None
    if kind in ("(", "static_cast"):
        result = _static(target, value, scope, is_c_style=kind == "(")
    if result is None and kind != "static_cast" and (not scope.probing or _is_allowed(kind, value.type, target)):
        result = _reinterpret(target, value)
    if result is None:
        how = "cast" if kind == "(" else kind
        raise SourceError(where, f"cannot {how} '{value.type}' to '{target}'")
    if isinstance(result, tree.Constant):
        return tree.Constant(where, result.type, result.value)
    return result


def referenced(pointer: tree.Expression, reference: Reference) -> tree.Expression:
    """What a reference that holds this pointer designates."""
    is_xvalue = reference.rvalue and not isinstance(reference.target, types.FunctionType)
    return tree.Dereference(pointer.where, reference.target, pointer, tree.XVALUE if is_xvalue else tree.LVALUE)


def _offset_between(source: Type, target: Type, where: Token) -> int | None:
    """How far an object's address moves when it is seen as a base or a derived class. None if they are unrelated."""
    if conversions.related_path(source, target) is not None:
        return conversions.base_offset(source, target, where)
    if classes.base_path(target, source) is not None:
        return -conversions.base_offset(target, source, where)
    return None


def _check_access(source: Type, target: Type, where: Token, scope: Scope) -> None:
    """`static_cast` goes up or down only through an accessible base. C's cast does not ask."""
    access.check_base(source, target, where, scope)
    access.check_base(target, source, where, scope)


def _static(target: Type, value: tree.Expression, scope: Scope, is_c_style: bool) -> tree.Expression | None:
    source = value.type.decayed()
    where = value.where
    if not is_c_style and isinstance(target, Reference):
        _check_access(value.type, target.target, where, scope)
    elif not is_c_style and isinstance(source, Pointer) and isinstance(target.bare, Pointer):
        _check_access(source.target, target.bare.target, where, scope)
    if isinstance(target, Reference):
        offset = None
        if value.category and not tree.bit_field(value):
            offset = _offset_between(value.type, target.target, where)
        if offset is not None and (is_c_style or not value.type.qualifiers & ~target.target.qualifiers):
            address = tree.AddressOf(where, value.type.pointer(), value)
            return referenced(conversions.move_pointer(address, offset, target.target.pointer()), target)
        if not conversions.implicit(value, target, scope):
            return None
        return referenced(initializers.initialize(target, value, scope, direct=True), target)
    target = target.bare
    if isinstance(source, Pointer) and isinstance(target, Pointer):
        if not is_c_style and source.target.qualifiers & ~target.target.qualifiers:
            return None
        offset = 0 if source.target.bare is VOID else _offset_between(source.target, target.target, where)
        if offset is not None:
            return conversions.move_pointer(conversions.rvalue(value), offset, target)
    if all(each.is_integer or each.is_float or isinstance(each, Enum) for each in (source, target)):
        return conversions.change(conversions.rvalue(value), target)
    try:
        return initializers.initialize(target, value, scope, direct=True)
    except FatalError:
        raise
    except SourceError:
        if isinstance(target, Class):
            raise
        return None


def _is_allowed(kind: str, source: Type, target: Type) -> bool:
    """The standard's limits on casts that hipc could carry out anyway. They matter to code that probes for them."""
    if isinstance(target, Reference):
        source, target = source.pointer(), target.target.pointer()
    source, target = source.decayed(), target.bare
    if kind == "const_cast":
        return isinstance(source, Pointer) and _without_qualifiers(source) is _without_qualifiers(target)
    if isinstance(source, Pointer) and isinstance(target, Pointer):
        return kind == "(" or not source.target.qualifiers & ~target.target.qualifiers
    return not isinstance(source, Pointer) or target.size >= source.size


def _without_qualifiers(type: Type) -> Type:
    return _without_qualifiers(type.bare.target).pointer() if isinstance(type.bare, Pointer) else type.without()


def _reinterpret(target: Type, value: tree.Expression) -> tree.Expression | None:
    if isinstance(target, Reference):
        if not value.category or tree.bit_field(value):
            return None
        return referenced(tree.AddressOf(value.where, target.target.pointer(), value), target)
    value = conversions.rvalue(value)
    target = target.bare
    source = value.type
    to_pointer = isinstance(target, Pointer) and source.is_scalar and not source.is_float
    to_integer = (isinstance(source, Pointer) or source is NULLPTR) and target.is_integer
    if to_pointer or to_integer or (source is target and source.is_scalar):
        return conversions.change(value, target)
    return None
