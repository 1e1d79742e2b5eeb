"""Expressions [expr]: the dispatch on syntax, and literals, names and member access."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from hipc.base.diagnostics import SourceError
from hipc.base.source import CHARACTER, NUMBER, STRING, Token, encode
from hipc.cxx import (
    access,
    arithmetic,
    calls,
    casts,
    classes,
    constants,
    constraints,
    conversions,
    declarators,
    deduction,
    functions,
    guides,
    heap,
    initializers,
    lambdas,
    lookup,
    member_pointers,
    noexcept,
    operators,
    overloads,
    statements,
    swizzles,
    templates,
    traits,
    user_literals,
    variables,
)
from hipc.model import tree, types
from hipc.model.symbols import Binding, Builtin, Captured, Function, Overloads, Scope, Symbol, Template, Variable
from hipc.model.types import CONST, UNRESOLVED, Array, Class, Field, Pack, Pointer, Reference, Type, Value
from hipc.parsing import syntax
from hipc.preprocessor import literals

_INTEGER_TYPES = (types.INT, types.UNSIGNED, types.LONG, types.UNSIGNED_LONG, types.LONG_LONG, types.UNSIGNED_LONG_LONG)
_REAL_TYPES = {"": types.DOUBLE, "f": types.FLOAT, "l": types.LONG_DOUBLE, "f16": types.HALF}
_CHARACTER_TYPES = {"": types.CHAR, "u8": types.CHAR, "u": types.CHAR16, "U": types.CHAR32, "L": types.WCHAR}
_KEYWORD_VALUES = {
    "true": (types.BOOL, 1),
    "false": (types.BOOL, 0),
    "nullptr": (types.NULLPTR, 0),
    "__null": (types.LONG, 0),
}
_AXES = {"x": 0, "y": 1, "z": 2}


class Dependent(SourceError):
    """The expression has no meaning until template parameters are known. A pattern keeps it as syntax."""

    def __init__(self, where: Token, message: str = "this names a pack that is not expanded", notes: Any = ()) -> None:
        super().__init__(where, message, notes)


def check(node: syntax.Node, scope: Scope) -> tree.Expression:
    return _CHECKS[type(node)](node, scope)


def check_list(nodes: Sequence[syntax.Node], scope: Scope) -> list[tree.Expression]:
    values = []
    for node in nodes:
        values += expand(node.pattern, scope) if isinstance(node, syntax.Expansion) else [check(node, scope)]
    return values


def expand(pattern: syntax.Node, scope: Scope) -> list[tree.Expression]:
    values, symbolic = lookup.expand(lambda inner: check(pattern, inner), scope)
    if symbolic:
        raise Dependent(pattern.where, "there is no pack to expand here")
    return values


def concrete_type(typed: syntax.TypeId, scope: Scope) -> Type:
    type = declarators.type_of(typed, scope)
    if type.dependent:
        raise Dependent(typed.where, f"the type '{type}' is not known here")
    return type


# ---- Literals


def _literal(node: syntax.Literal, scope: Scope) -> tree.Expression:
    where = node.where
    if where.kind == NUMBER:
        numbers = scope.unit.file.numbers
        if where.text not in numbers:
            numbers[where.text] = number(where)
        known = numbers[where.text]
        return tree.Constant(where, known.type, known.value, known.is_null_literal)
    if where.kind == CHARACTER:
        value, prefix = literals.character(where)
        type = _CHARACTER_TYPES[prefix]
        return tree.Constant(where, type if arithmetic.wrap(value, type) == value else types.INT, value)
    if where.kind == STRING:
        units, prefix = literals.string(node.tokens)
        return string(units, where, _CHARACTER_TYPES[prefix])
    if where.text in _KEYWORD_VALUES:
        return tree.Constant(where, *_KEYWORD_VALUES[where.text], is_null_literal=where.text == "__null")
    if where.text == "this":
        if (object := implicit_object(where, scope)) is None:
            raise SourceError(where, "'this' is not available here")
        return operators.address_of(object, where)
    function = scope.function
    if function and where.text == "__PRETTY_FUNCTION__":
        return string(encode(types.spell(function.type, str(function))), where)
    return string(encode(function.name if function else ""), where)


def number(where: Token) -> tree.Constant:
    read = literals.number(where)
    if isinstance(read, literals.Real):
        type = _REAL_TYPES[read.suffix]
        return tree.Constant(where, type, arithmetic.round_ratio(*read.exact, type))
    for type in _INTEGER_TYPES[2 * read.longs :]:
        allowed = not type.signed if read.unsigned else type.signed or not read.decimal
        value_bits = 8 * type.size - 1 if type.signed else 8 * type.size
        if allowed and read.value.bit_length() <= value_bits:
            return tree.Constant(where, type, read.value, is_null_literal=read.value == 0)
    if read.value.bit_length() > 64:
        raise SourceError(where, "this integer does not fit in 64 bits")
    return tree.Constant(where, types.UNSIGNED_LONG_LONG, read.value)


def string(units: Sequence[int], where: Token, type: Type = types.CHAR) -> tree.String:
    data = bytes(units) if type.size == 1 else b"".join(arithmetic.to_bytes(unit, type) for unit in units)
    return tree.String(where, type.qualified(CONST).array(len(units) + 1), data + bytes(type.size))


# ---- Names


def _name(node: syntax.Name, scope: Scope) -> tree.Expression:
    return refer(lookup.require(node, scope), node, scope)


def refer(symbol: Symbol, name: syntax.Name, scope: Scope) -> tree.Expression:
    where = name.where
    if isinstance(symbol, Variable):
        return variable(symbol, where)
    match symbol:
        case Value():
            return value_of(symbol, where)
        case Field():
            object = implicit_object(where, scope)
            owner = (symbol.within or symbol).owner
            if object is None or classes.base_path(object.type, owner) is None:
                missing = tree.Expression(where, owner.pointer())  # legal if never evaluated
                object = tree.Dereference(where, owner, missing)
            return field_of(as_qualified(object, name, scope), symbol, where)
        case Captured():
            return lambdas.captured(symbol, where, scope)
        case Binding():
            return symbol.expression
        case Builtin():
            return symbol.resolve(where, None, scope)
        case Overloads():
            return _function(symbol, name, scope)
        case Template(kind="variable") if name.arguments is not None:
            return variable(
                templates.specialize_variable(symbol, templates.written_arguments(name, scope), where), where
            )
        case Template(kind="concept") if name.arguments is not None:
            return constraints.check_concept(symbol, name, scope)
        case Pack() | Type(dependent=True):
            raise Dependent(where)
    raise SourceError(where, f"'{name}' is not a value")


def variable(symbol: Variable, where: Token) -> tree.Expression:
    type = symbol.type
    if symbol.source and (type.dependent or (isinstance(type, Array) and type.length is None)):
        variables.settle(symbol)
        type = symbol.type
    if type.dependent:
        raise Dependent(where, f"'{symbol.name}' is used before its type is known")
    if isinstance(type, Reference):
        pointer = type.target.pointer()
        return tree.Dereference(where, type.target, tree.Load(where, pointer, tree.Named(where, pointer, symbol)))
    return tree.Named(where, type, symbol)


def value_of(value: Value, where: Token) -> tree.Expression:
    if isinstance(value.value, Function):
        if value.value.owner:
            return member_pointers.to_function(value.value, where)
        return tree.AddressOf(where, value.type, tree.NamedFunction(where, value.value.type, value.value))
    if isinstance(value.value, Variable):
        return tree.AddressOf(where, value.type, variable(value.value, where))
    if isinstance(value.value, bytes):
        return constants.object_of(value.type, value.value, where)
    return tree.Constant(where, value.type, value.value)


def _function(found: Overloads, name: syntax.Name, scope: Scope) -> tree.Expression:
    where = name.where
    explicit = None if name.arguments is None else templates.written_arguments(name, scope)
    if any(map(types.is_dependent, explicit or ())):
        raise Dependent(where)
    single = len(found.candidates) == 1 or explicit is not None
    function = deduction.function_of_type(found, explicit, None, where) if single else None
    if function is None:
        return tree.Overloaded(where, UNRESOLVED, found, explicit)
    if function.owner:
        raise SourceError(where, f"the member function '{function}' must be called, or named as '&{function}'")
    functions.result_type(function, where)
    return tree.NamedFunction(where, noexcept.type_of(function, where), function)


def implicit_object(where: Token, scope: Scope) -> tree.Expression | None:
    """`*this`, where there is one."""
    function = scope.function
    if function is None or function.owner is None:
        return None
    if not function.owner.is_closure:
        return functions.this_object(function, where)
    symbol = scope.local("this")
    return lambdas.captured(symbol, where, scope) if isinstance(symbol, Captured) else None


# ---- Members


def _member(node: syntax.Member, scope: Scope) -> tree.Expression:
    if node.name.text in _AXES and isinstance(node.object, syntax.Name):
        symbol = lookup.resolve(node.object, scope)
        if isinstance(symbol, Builtin) and symbol.axes:
            return symbol.axes(node.object.where, _AXES[node.name.text])
    object = accessed_object(node, scope)
    is_vector = type(cls := object.type.bare) is Class and cls.name == "ext_vector"
    if is_vector and node.name.text not in _AXES and (picked := swizzles.indices(cls, node.name.text)):
        return swizzles.read(object, picked, node.where, scope)
    return member_of(object, member_symbol(object, node.name, scope), node.name, scope)


def accessed_object(node: syntax.Member, scope: Scope) -> tree.Expression:
    object = check(node.object, scope)
    return as_qualified(_pointee(object, node, scope) if node.arrow else object, node.name, scope)


def as_qualified(object: tree.Expression, name: syntax.Name, scope: Scope) -> tree.Expression:
    """`Base::member` is the member of that base, though others may have one too."""
    base = lookup.qualifier(name.qualifier, scope) if name.qualifier else None
    return conversions.to_base(conversions.materialize(object), base) if isinstance(base, Class) else object


def _pointee(object: tree.Expression, node: syntax.Member, scope: Scope) -> tree.Expression:
    for _ in range(100):
        if not isinstance(object.type.bare, Class):
            break
        if not lookup.member(object.type.bare, "operator->", node.where, scope):
            raise SourceError(node.where, f"'{object.type}' is not a pointer; did you mean '.'?")
        object = calls.call_member(object, "operator->", [], node.where, scope)
    pointer = conversions.rvalue(object)
    if not isinstance(pointer.type, Pointer):
        raise SourceError(node.where, f"'->' needs a pointer, not '{object.type}'")
    return tree.Dereference(node.where, pointer.type.target, pointer)


def member_symbol(object: tree.Expression, name: syntax.Name, scope: Scope) -> Symbol:
    cls = object.type.bare
    if not isinstance(cls, Class):
        hint = "; did you mean '->'?" if isinstance(cls, Pointer) else ""
        raise SourceError(name.where, f"a value of type '{object.type}' has no member '{name}'{hint}")
    if name.qualifier:
        return lookup.require(name, scope)
    symbol = lookup.member(cls if scope.lenient else classes.complete(cls, name.where), name.text, name.where, scope)
    if symbol is None:
        raise lookup.no_member(cls, name.text, name.where)
    if isinstance(name.operand, syntax.TypeId) and isinstance(symbol, Overloads):  # `object.operator T()`
        wanted = concrete_type(name.operand, scope)
        found = [
            deduction.for_conversion(each, wanted, name.where) if isinstance(each, Template) else each
            for each in symbol.candidates
        ]
        return Overloads(
            symbol.name, [each for each in found if isinstance(each, Function) and each.type.result is wanted]
        )
    return symbol


def member_of(object: tree.Expression, symbol: Symbol, name: syntax.Name, scope: Scope) -> tree.Expression:
    if isinstance(symbol, Field):
        access.check_member(object.type, symbol.name, name.where, scope)
        return field_of(object, symbol, name.where)
    return after(object, refer(symbol, name, scope))


def field_of(object: tree.Expression, field: Field, where: Token) -> tree.Expression:
    if field.within:
        object = field_of(object, field.within, where)
    if classes.base_path(object.type, field.owner) is None:
        raise SourceError(where, f"'{field.name}' is not a member of '{object.type}'")
    object = conversions.to_base(conversions.materialize(object), field.owner)
    if isinstance(field.type, Reference):
        pointer = field.type.target.pointer()
        return tree.Dereference(
            where, field.type.target, tree.Load(where, pointer, tree.Member(where, pointer, object, field))
        )
    qualifiers = object.type.qualifiers
    if field.mutable:
        qualifiers &= ~CONST
    return tree.Member(where, field.type.qualified(qualifiers), object, field, object.category)


def after(first: tree.Expression, result: tree.Expression) -> tree.Expression:
    """The comma operator: evaluate `first` for its effects, if it can have any, and give `result`."""
    inert = first
    while isinstance(inert, tree.Member | tree.Dereference | tree.Load) and not inert.type.qualifiers & types.VOLATILE:
        if isinstance(inert, tree.Member):
            inert = inert.object
        elif isinstance(inert, tree.Dereference):
            inert = inert.pointer
        else:
            inert = inert.source
    if isinstance(inert, tree.Named | tree.Constant) or result.type is UNRESOLVED:
        return result
    if tree.bit_field(result):
        result = conversions.rvalue(result)
    effects: list[tree.Statement] = [tree.Evaluate(first.where, conversions.discard(first))]
    return tree.Sequence(result.where, result.type, effects, result, result.category)


# ---- The rest


def _parenthesized(node: syntax.Parenthesized, scope: Scope) -> tree.Expression:
    inner = node.operand
    if isinstance(inner, syntax.Binary) and (folded := operators.fold(inner, scope)):
        return folded
    return check(inner, scope)


def _braced(node: syntax.Initializer, scope: Scope) -> tree.Expression:
    items: list[tree.Expression] = []
    designators: list[str] = []
    for item in node.items:
        values = [check(item.value, scope)] if isinstance(item, syntax.Designated) else check_list([item], scope)
        items += values
        designators += [item.name if isinstance(item, syntax.Designated) else ""] * len(values)
    return tree.Braced(node.where, UNRESOLVED, items, designators)


def _cast(node: syntax.Cast, scope: Scope) -> tree.Expression:
    type = concrete_type(node.type, scope)
    try:
        return casts.cast(node.kind, type, check(node.operand, scope), node.where, scope)
    except SourceError:
        if not (scope.lenient and isinstance(type.bare, Pointer)):
            raise
        return overloads.placeholder(type, node.where)  # the operand may be anything, such as a call of `malloc`


def _construction(node: syntax.Construction, scope: Scope) -> tree.Expression:
    type = deduced_type(node.type, node.initializer, scope)
    return construct(type, node.initializer, node.where, scope)


def deduced_type(typed: syntax.TypeId, initializer: syntax.Initializer | None, scope: Scope) -> Type:
    """The type of an object that is being made, which may be a class template's name."""
    type = declarators.type_of(typed, scope)
    if isinstance(type.bare, guides.Undeduced) and initializer:
        given = [_braced(initializer, scope)] if initializer.braced else check_list(initializer.items, scope)
        return guides.deduce(type, given, typed.where, scope)
    if type.bare is types.AUTO and initializer and len(initializer.items) == 1:
        return deduction.placeholder(type, check(initializer.items[0], scope), None, scope)
    if type.dependent:
        raise Dependent(typed.where, f"the type '{type}' is not known here")
    return type


def construct(type: Type, initializer: syntax.Initializer, where: Token, scope: Scope) -> tree.Expression:
    """`T(...)` or `T{...}`."""
    if initializer.braced and type.bare is types.VOID:
        return calls.nothing(where)
    if initializer.braced:
        value = initializers.initialize(type, _braced(initializer, scope), scope, direct=True)
    elif len(values := check_list(initializer.items, scope)) == 1 and not isinstance(values[0], tree.Braced):
        return casts.cast("(", type, values[0], where, scope)
    elif type.bare is types.VOID:
        return calls.nothing(where)
    else:
        value = initializers.from_arguments(type, values, where, scope)
    return casts.referenced(value, type) if isinstance(type, Reference) else value


def _misplaced(node: syntax.Node, scope: Scope) -> tree.Expression:
    raise SourceError(node.where, f"'{node.where.text}' cannot stand here")


_CHECKS: dict[type, Callable[[Any, Scope], tree.Expression]] = {
    syntax.Literal: _literal,
    syntax.Name: _name,
    syntax.Member: _member,
    syntax.Parenthesized: _parenthesized,
    syntax.Initializer: _braced,
    syntax.Cast: _cast,
    syntax.Construction: _construction,
    syntax.Call: lambda node, scope: calls.check(node, scope),
    syntax.Unary: lambda node, scope: operators.check_unary(node, scope),
    syntax.Binary: lambda node, scope: operators.check_binary(node, scope),
    syntax.Conditional: lambda node, scope: operators.check_conditional(node, scope),
    syntax.UserLiteral: lambda node, scope: user_literals.check(node, scope),
    syntax.Requires: lambda node, scope: constraints.check_requires(node, scope),
    syntax.New: lambda node, scope: heap.check_new(node, scope),
    syntax.Trait: lambda node, scope: traits.check(node, scope),
    syntax.Lambda: lambda node, scope: lambdas.check(node, scope),
    syntax.StatementExpression: lambda node, scope: statements.check_expression(node, scope),
    **dict.fromkeys((syntax.Dots, syntax.Expansion, syntax.Designated, syntax.TypeId), _misplaced),
}
