"""Operators that ask about types: `sizeof`, `alignof`, and the built-ins under <type_traits>."""

from __future__ import annotations

from collections.abc import Callable

from hipc.base.diagnostics import FatalError, SourceError
from hipc.base.source import Token
from hipc.cxx import (
    access,
    classes,
    constants,
    conversions,
    declarators,
    expressions,
    initializers,
    member_pointers,
    noexcept,
    operators,
    overloads,
    special,
    templates,
    virtuals,
)
from hipc.model import tree, types
from hipc.model.symbols import Scope
from hipc.model.types import BOOL, SIZE, VOID, Class, Enum, Pack, Reference, Type
from hipc.parsing import syntax


def size_of(type: Type, where: Token) -> tree.Expression:
    return tree.Constant(where, SIZE, classes.complete(type.referent(), where).size)


def check(node: syntax.Trait, scope: Scope) -> tree.Expression:
    name, where = node.name, node.where
    count = len(node.arguments)
    wanted = _ARGUMENT_COUNTS.get(name, 1)
    if count != wanted and not (wanted == 0 and count):
        raise SourceError(where, f"'{name}' cannot take {count} arguments")
    first = node.arguments[0].value
    if name == "sizeof...":
        symbol = scope.local(node.arguments[0].span.texts[0])
        if not isinstance(symbol, Pack):
            raise expressions.Dependent(where, "'sizeof...' needs the name of a pack")
        return tree.Constant(where, SIZE, len(symbol.items))
    if name == "noexcept":
        return tree.Constant(where, BOOL, int(noexcept.check(first, scope)))
    if name == "alignof" and not isinstance(first, syntax.TypeId):
        value = expressions.check(first, scope)
        declared = value.variable.alignment if isinstance(value, tree.Named) else 0
        return tree.Constant(where, SIZE, max(declared, classes.complete(value.type, where).alignment))
    given = node.arguments[:1] if name.startswith("__builtin") else node.arguments
    operands = templates.written_arguments(syntax.Name(where, name, None, given), scope)
    if any(map(types.is_dependent, operands)):
        raise expressions.Dependent(where)
    asked = [each for each in operands if isinstance(each, Type)]
    if len(asked) != len(operands):
        raise SourceError(where, f"'{name}' needs a type")
    if name == "sizeof":
        return size_of(asked[0], where)
    if name == "alignof":
        assert isinstance(first, syntax.TypeId)
        natural = classes.complete(asked[0].referent(), where).alignment
        return tree.Constant(where, SIZE, declarators.typedef_alignment(first) or natural)
    if name == "__builtin_bit_cast":
        return _bit_cast(asked[0].bare, expressions.check(node.arguments[1].value, scope), where)
    if name == "__builtin_offsetof":
        null = tree.Dereference(where, asked[0], tree.Constant(where, asked[0].pointer(), 0))
        address = operators.address_of(_designate(null, node.arguments[1].value, scope), where)
        return tree.Constant(where, SIZE, constants.value(address, "an offset"))
    asker = scope.unit.file.root.at(scope.horizon)  # a trait asks on behalf of no class
    asker.probing, asker.lenient = True, scope.lenient
    try:
        return tree.Constant(where, BOOL, int(bool(_PREDICATES[name](where, asker, *asked))))
    except FatalError:
        raise
    except SourceError:  # what the predicate tried to build is ill-formed
        return tree.Constant(where, BOOL, 0)


def _bit_cast(type: Type, value: tree.Expression, where: Token) -> tree.Expression:
    source = value.type.without()
    if classes.complete(type, where).size != classes.complete(source, where).size:
        raise SourceError(where, f"cannot cast the bits of '{source}' to '{type}', which has another size")
    if source.is_scalar:
        value = conversions.change(conversions.rvalue(value), source)
    else:
        value = tree.Load(where, source, conversions.materialize(value))
    return value if source is type else tree.BitCast(where, type, value)


def _designate(object: tree.Expression, node: syntax.Node, scope: Scope) -> tree.Expression:
    """Follow `a.b[2]` from an object."""
    if isinstance(node, syntax.Binary) and node.operator == "[]":
        return operators.subscript(
            _designate(object, node.left, scope), expressions.check(node.right, scope), node.where, scope
        )
    if isinstance(node, syntax.Member):
        object, node = _designate(object, node.object, scope), node.name
    if not isinstance(node, syntax.Name):
        raise SourceError(node.where, "expected the name of a member")
    return expressions.member_of(object, expressions.member_symbol(object, node, scope), node, scope)


def _declval(type: Type, where: Token) -> tree.Expression:
    return overloads.placeholder(type.reference(rvalue=True), where)


def _constructed(where: Token, scope: Scope, type: Type, *sources: Type) -> tree.Expression:
    access.check_destructor(type, where, scope)
    virtuals.require_concrete(type, where)
    return initializers.from_arguments(type, [_declval(source, where) for source in sources], where, scope)


def _assigned(where: Token, scope: Scope, target: Type, source: Type) -> tree.Expression:
    return operators.binary("=", _declval(target, where), _declval(source, where), where, scope)


def _is_trivially_constructible(where: Token, scope: Scope, type: Type, *sources: Type) -> bool:
    made = _constructed(where, scope, type, *sources)
    return (
        not made.parts
        if isinstance(made, tree.Aggregate)
        else isinstance(made, tree.Load | tree.Constant | tree.Convert | tree.AddressOf)
    )


def _is_trivially_destructible(where: Token, scope: Scope, type: Type) -> bool:
    access.check_destructor(type, where, scope)
    return not special.needs_destruction(classes.complete(type, where)) and not virtuals.destructor(type.innermost())


def _is_convertible(where: Token, scope: Scope, source: Type, target: Type) -> object:
    if VOID in (source.bare, target.bare):
        return source.bare is target.bare
    access.check_destructor(target, where, scope)
    return initializers.initialize(target, _declval(source, where), scope)


def _is_standard_layout(type: Type, where: Token) -> bool:
    cls = type.innermost()
    if not isinstance(cls, Class):
        return not isinstance(cls, Reference)
    parts = classes.subobjects(classes.complete(cls, where))
    if classes.is_dynamic(cls):
        return False
    holders = {field.is_base and field for field in parts if not field.is_base or field.type.data_size}
    sections = {
        each.declaration.access for each in classes.members_of(cls).declarations if classes.is_field(each.declaration)
    }
    return len(holders) < 2 and len(sections) < 2 and all(_is_standard_layout(field.type, where) for field in parts)


def _class(type: Type, where: Token) -> Class | None:
    return classes.complete(type.bare, where) if isinstance(type.bare, Class) else None


def _is_union(type: Type) -> bool:
    return isinstance(type.bare, Class) and bool(classes.open_members(type.bare)) and type.bare.is_union


_ARGUMENT_COUNTS = {  # 0 for one or more
    **dict.fromkeys(("__is_same", "__is_base_of", "__is_convertible", "__is_assignable", "__is_nothrow_assignable"), 2),
    **dict.fromkeys(("__builtin_bit_cast", "__builtin_offsetof"), 2),
    **dict.fromkeys(("__is_constructible", "__is_trivially_constructible", "__is_nothrow_constructible"), 0),
}
_PREDICATES: dict[str, Callable[..., object]] = {
    "__is_same": lambda where, scope, one, other: one is other,
    "__is_enum": lambda where, scope, type: isinstance(type.bare, Enum),
    "__is_union": lambda where, scope, type: _is_union(type),
    "__is_class": lambda where, scope, type: (
        isinstance(type.bare, Class) and not _is_union(type) and not member_pointers.parts(type)
    ),
    "__is_base_of": lambda where, scope, base, derived: (
        _class(derived, where) and classes.base_path(derived, base) is not None
    ),
    "__is_empty": lambda where, scope, type: (cls := _class(type, where)) and not cls.data_size,
    "__is_polymorphic": lambda where, scope, type: _class(type, where) and classes.is_dynamic(type),
    "__is_abstract": lambda where, scope, type: _class(type, where) and virtuals.pure_function(type),
    "__has_virtual_destructor": lambda where, scope, type: _class(type, where) and virtuals.destructor(type),
    "__is_aggregate": lambda where, scope, type: initializers.is_aggregate(type.bare, where),
    "__is_standard_layout": lambda where, scope, type: _is_standard_layout(type, where),
    "__is_trivially_copyable": lambda where, scope, type: (
        not isinstance(type, Reference) and special.is_trivially_copyable(classes.complete(type, where), where)
    ),
    "__is_trivially_destructible": _is_trivially_destructible,
    "__is_constructible": _constructed,
    "__is_trivially_constructible": _is_trivially_constructible,
    "__is_convertible": _is_convertible,
    "__is_assignable": _assigned,
    "__is_nothrow_assignable": lambda *asked: not noexcept.may_throw(_assigned(*asked)),
    "__is_nothrow_constructible": lambda *asked: not noexcept.may_throw(conversions.discard(_constructed(*asked))),
}
