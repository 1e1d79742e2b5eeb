"""Pointers to members [dcl.mptr, expr.mptr.oper].

The type `T C::*` is the library's class `member_pointer<T, C>`, so copying, comparing and deducing one need no rules
here. It holds the member's offset or, for a function, the function's address and then the offset of its `this`.
"""

from __future__ import annotations

from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.cxx import (
    access,
    calls,
    classes,
    constants,
    conversions,
    deduction,
    evaluator,
    expressions,
    functions,
    lookup,
    noexcept,
    templates,
    variables,
    virtuals,
)
from hipc.model import tree
from hipc.model.symbols import Function, Namespace, Overloads, Scope, Template
from hipc.model.types import CHAR, LONG, UNRESOLVED, VOID, Class, Field, FunctionType, Pointer, Reference, Type
from hipc.parsing import syntax

OPERATORS = (".*", "->*")


def type_of(member: Type, owner: Namespace | Type, where: Token, scope: Scope) -> Type:
    if isinstance(owner, Namespace) or not (isinstance(owner, Class) or owner.dependent):
        raise SourceError(where, "only a class has members to point to")
    if isinstance(member, Reference) or member.bare is VOID:
        raise SourceError(where, f"there are no pointers to members of type '{member}'")
    template = lookup.in_library("__hipc::member_pointer", scope, where)
    assert isinstance(template, Template)
    return templates.specialize_type(template, [member, owner], where)


def parts(type: Type) -> tuple[Type, Class] | None:
    """The member's type and its class, if this is a pointer to a member."""
    match type.bare:
        case Class(name="member_pointer", arguments=(Type() as member, Class() as owner)) as cls:
            if cls.home.prefix == "__hipc::":
                return member, owner
    return None


# ---- Making one


def address(name: syntax.Name, scope: Scope) -> tree.Expression | None:
    """`&Class::name`. None if that is an ordinary pointer."""
    where = name.where
    symbol = lookup.resolve(name, scope) if name.qualifier else None
    if isinstance(symbol, Field):
        owner, offset = symbol.owner, 0
        part: Field | None = symbol
        while part:  # out through any anonymous unions
            owner = classes.complete(part.owner, where)
            offset += part.offset
            part = part.within
        if symbol.width is not None:
            raise SourceError(where, "cannot take the address of a bit-field")
        type = classes.complete(type_of(symbol.type, owner, where, scope), where)
        return tree.Aggregate(where, type, [tree.Part(0, tree.Constant(where, LONG, offset))])
    if not isinstance(symbol, Overloads) or not any(map(_needs_object, symbol.candidates)):
        return None
    explicit = None if name.arguments is None else templates.written_arguments(name, scope)
    is_single = len(symbol.candidates) == 1 or explicit is not None
    function = deduction.function_of_type(symbol, explicit, None, where) if is_single else None
    if function is None:
        return tree.Overloaded(where, UNRESOLVED, symbol, explicit)
    if function.owner is None:
        return None
    access.check_member(function.owner, function.name, where, scope, function.where)
    return to_function(function, where)


def _needs_object(candidate: object) -> bool:
    function = candidate.pattern if isinstance(candidate, Template) else candidate
    return isinstance(function, Function) and function.owner is not None


def to_function(function: Function, where: Token, wanted: FunctionType | None = None) -> tree.Expression:
    assert function.owner
    functions.result_type(function, where)
    type = classes.complete(
        type_of(wanted or noexcept.type_of(function, where), function.owner, where, function.scope), where
    )
    code = tree.AddressOf(where, VOID.pointer(), tree.NamedFunction(where, function.type, virtuals.callee(function)))
    return tree.Aggregate(where, type, [tree.Part(0, code), tree.Part(Pointer.size, tree.Constant(where, LONG, 0))])


def from_overloads(value: tree.Overloaded, target: Type) -> tree.Expression | None:
    """The pointer to the member function that has the type which `target` points to."""
    found = parts(target)
    if found is None or not isinstance(found[0], FunctionType):
        return None
    function = deduction.function_of_type(value.overloads, value.arguments, found[0], value.where)
    if function is None or function.owner is None or classes.base_path(found[1], function.owner) is None:
        return None
    return to_function(function, value.where, found[0])


def constant_function(storage: evaluator.Storage) -> Function | None:
    """The function that a constant pointer holds, if its `this` needs no adjustment."""
    function = storage.pointers.get(0)
    return function if isinstance(function, Function) and storage.data and not any(storage.data) else None


# ---- Using one


def _field(pointer: tree.Expression, name: str, scope: Scope) -> tree.Expression:
    field = lookup.member(classes.complete(pointer.type.bare, pointer.where), name, pointer.where, scope)
    assert isinstance(field, Field)
    return conversions.rvalue(expressions.field_of(pointer, field, pointer.where))


def _object(symbol: str, left: tree.Expression, owner: Class, where: Token, scope: Scope) -> tree.Expression:
    if symbol == "->*":
        pointer = conversions.scalar_operand(left, scope)
        if not isinstance(pointer.type, Pointer):
            raise SourceError(where, f"'->*' needs a pointer, not '{left.type}'")
        left = tree.Dereference(where, pointer.type.target, pointer)
    if classes.base_path(left.type, owner) is None:
        raise SourceError(where, f"a member of '{owner}' is not a member of '{left.type}'")
    return conversions.to_base(conversions.materialize(left), owner)


def _moved(object: tree.Expression, offset: tree.Expression, type: Type) -> tree.Expression:
    """The address of a `type` that lies so many bytes into an object."""
    start = tree.AddressOf(object.where, CHAR.pointer(), object)
    return conversions.change(tree.Binary(object.where, start.type, "+", start, offset), type.pointer())


def select(symbol: str, left: tree.Expression, pointer: tree.Expression, where: Token, scope: Scope) -> tree.Expression:
    """`left.*pointer` or `left->*pointer`, for a data member."""
    found = parts(pointer.type)
    if found is None:
        raise SourceError(where, f"'{symbol}' needs a pointer to a member, not '{pointer.type}'")
    member, owner = found
    if isinstance(member, FunctionType):
        raise SourceError(where, "this member function can only be called")
    object = _object(symbol, left, owner, where, scope)
    type = member.qualified(object.type.qualifiers)
    return tree.Dereference(where, type, _moved(object, _field(pointer, "offset", scope), type), object.category)


def call(
    symbol: str, left: tree.Expression, pointer: tree.Expression, values: list[tree.Expression], scope: Scope
) -> tree.Expression | None:
    """`(left.*pointer)(values)`. None if the pointer is not to a member function."""
    where = pointer.where
    found = parts(pointer.type)
    if found is None or not isinstance(signature := found[0], FunctionType):
        return None
    object = _object(symbol, left, found[1], where, scope)
    is_lvalue = object.category == tree.LVALUE
    if object.type.qualifiers & ~signature.this_qualifiers or (signature.this_reference == "&&" and is_lvalue):
        raise SourceError(where, f"a '{signature}' cannot be called on this '{object.type}'")
    declare_object, object = variables.pin(object)
    steps: list[tree.Statement] = [declare_object]
    function = constants.known(_field(pointer, "function", scope))
    offset = constants.known(_field(pointer, "offset", scope))
    if isinstance(function, Function) and offset is not None:  # a direct call, which SPIR-V can make too
        callee: Function | tree.Expression = function
        this = _moved(object, tree.Constant(where, LONG, offset), VOID)
    else:
        declare_pointer, pointer = variables.pin(conversions.materialize(pointer))
        steps.append(declare_pointer)
        callee = _field(pointer, "function", scope)
        this = _moved(object, _field(pointer, "offset", scope), VOID)
    with_this = FunctionType.of(
        signature.result, (this.type, *signature.parameters), signature.variadic, promise=signature.promise
    )
    result = calls.with_signature(callee, with_this, [this, *values], where, scope)
    return tree.Sequence(where, result.type, steps, result, result.category)
