"""Function calls [expr.call]: finding the candidates, and passing the arguments to the one that wins."""

from __future__ import annotations

from collections.abc import Sequence

from hipc.base.diagnostics import SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import (
    access,
    casts,
    classes,
    constants,
    conversions,
    equality,
    expressions,
    functions,
    initializers,
    lookup,
    member_pointers,
    noexcept,
    overloads,
    special,
    templates,
    variables,
    virtuals,
)
from hipc.model import tree, types
from hipc.model.symbols import LIBRARY, Builtin, Candidate, ClassScope, Function, Overloads, Scope, Template
from hipc.model.types import VOID, Class, FunctionType, Pointer, Reference, Type
from hipc.parsing import syntax
from hipc.parsing.outline import CONSTRUCTOR, DESTRUCTOR


def check(node: syntax.Call, scope: Scope) -> tree.Expression:
    callee, where = node.callee, node.where
    while isinstance(callee, syntax.Parenthesized):
        callee = callee.operand
    if isinstance(callee, syntax.Member):
        return _member_call(callee, node, scope)
    if isinstance(callee, syntax.Binary) and callee.operator in member_pointers.OPERATORS:
        left, pointer = expressions.check_list([callee.left, callee.right], scope)
        values = expressions.check_list(node.arguments, scope)
        if called := member_pointers.call(callee.operator, left, pointer, values, scope):
            return called
    if isinstance(callee, syntax.Name):
        symbol = lookup.resolve(callee, scope)
        if isinstance(symbol, Builtin):
            return symbol.resolve(where, expressions.check_list(node.arguments, scope), scope)
        if isinstance(symbol, Overloads) or (symbol is None and callee.qualifier is None):
            return _named_call(callee, symbol.candidates if symbol else [], node, scope)
    return _value_call(expressions.check(callee, scope), expressions.check_list(node.arguments, scope), where, scope)


def _explicit_arguments(name: syntax.Name, scope: Scope) -> list[object] | None:
    if name.arguments is None:
        return None
    written = templates.written_arguments(name, scope)
    if any(map(types.is_dependent, written)):
        raise expressions.Dependent(name.where)
    return written


def _is_member(candidate: Candidate) -> bool:
    function = candidate.pattern if isinstance(candidate, Template) else candidate
    return isinstance(function, Function) and isinstance(function.home, ClassScope)


def _named_call(name: syntax.Name, candidates: list[Candidate], node: syntax.Call, scope: Scope) -> tree.Expression:
    values, where = expressions.check_list(node.arguments, scope), node.where
    object = None
    if any(map(_is_member, candidates)):
        object = expressions.implicit_object(where, scope)
        object = object and expressions.as_qualified(object, name, scope)
    elif name.qualifier is None and name is node.callee:
        candidates = list(dict.fromkeys(candidates + lookup.by_argument(name.text, values, scope)))
    if not candidates:
        error = lookup.undeclared(name, scope)
        # In a template another argument might have found a function, so this is only a substitution failure.
        raise SourceError(where, error.message) if values and scope.probing else error
    found = Overloads(str(name), candidates)
    return resolve(found, object, values, where, scope, _explicit_arguments(name, scope), name.qualifier is not None)


def _member_call(member: syntax.Member, node: syntax.Call, scope: Scope) -> tree.Expression:
    where, object = node.where, expressions.accessed_object(member, scope)
    if member.name.text == DESTRUCTOR:
        access.check_destructor(object.type, where, scope)
        declare, pinned = variables.pin(conversions.materialize(object))
        ended = None if member.name.qualifier else virtuals.end_life(pinned, virtuals.DESTROY)
        return tree.Sequence(where, VOID, [declare], ended or special.destroy(pinned) or nothing(where))
    symbol = expressions.member_symbol(object, member.name, scope)
    values = expressions.check_list(node.arguments, scope)
    if isinstance(symbol, Overloads):
        explicit = _explicit_arguments(member.name, scope)
        return resolve(symbol, object, values, where, scope, explicit, member.name.qualifier is not None)
    return _value_call(expressions.member_of(object, symbol, member.name, scope), values, where, scope)


def call_member(
    object: tree.Expression,
    name: str,
    values: list[tree.Expression],
    where: Token,
    scope: Scope,
    explicit: list[object] | None = None,
) -> tree.Expression:
    symbol = expressions.member_symbol(object, syntax.Name(where, name), scope)
    if not isinstance(symbol, Overloads):
        raise SourceError(where, f"'{name}' is not a member function of '{object.type}'")
    return resolve(symbol, object, values, where, scope, explicit)


def _value_call(callee: tree.Expression, values: list[tree.Expression], where: Token, scope: Scope) -> tree.Expression:
    cls = callee.type.bare
    if isinstance(cls, Class) and lookup.member(cls, "operator()", where, scope):
        return call_member(callee, "operator()", values, where, scope)
    pointer = conversions.scalar_operand(callee, scope)
    signature = pointer.type.target if isinstance(pointer.type, Pointer) else None
    if not isinstance(signature, FunctionType):
        raise SourceError(where, f"a value of type '{callee.type}' cannot be called")
    source = pointer.source if isinstance(pointer, tree.Load) else pointer
    is_named = isinstance(source, tree.Named) and "constexpr" in source.variable.words
    is_named |= isinstance(source, tree.AddressOf) and isinstance(source.object, tree.NamedFunction)
    if is_named and isinstance(function := constants.known(pointer), Function):
        return resolve(Overloads(function.name, [function]), None, values, where, scope)
    return with_signature(pointer, signature, values, where, scope)


def with_signature(
    callee: Function | tree.Expression,
    signature: FunctionType,
    values: list[tree.Expression],
    where: Token,
    scope: Scope,
) -> tree.Expression:
    """A call with no overloads to choose from and no default arguments, as through a pointer."""
    count = len(signature.parameters)
    if len(values) < count or (len(values) > count and not signature.variadic):
        raise SourceError(where, f"a '{signature}' takes {count} arguments, not {len(values)}")
    return _result(callee, _pass_all(values, signature.parameters, scope), signature.result, where)


def resolve(
    found: Overloads,
    object: tree.Expression | None,
    values: list[tree.Expression],
    where: Token,
    scope: Scope,
    explicit: list[object] | None = None,
    is_qualified: bool = False,
) -> tree.Expression:
    resolution = overloads.Resolution(values, where, scope, object, explicit)
    viable = resolution.consider_once(found.candidates).best(found.name)
    function, values = viable.function, viable.values
    check = function.in_library and scope.horizon != LIBRARY and scope.unit.call_checks.get(function.name)
    if check and function.home is scope.unit.library_root:
        return check(values, lambda: invoke(function, object, values, where, scope), scope)
    return invoke(function, object, values, where, scope, is_qualified)


def invoke(
    function: Function,
    object: tree.Expression | None,
    values: Sequence[tree.Expression],
    where: Token,
    scope: Scope,
    is_qualified: bool = False,
) -> tree.Expression:
    """Call a function that has been chosen. A virtual one that is named with a qualifier is called as it stands."""
    if function.is_deleted:
        raise SourceError(where, f"'{function}' is deleted", [(function.where, "it is declared here")])
    if function.is_kernel:
        raise SourceError(where, f"the kernel '{function}' cannot be called as a function")
    if isinstance(function.home, ClassScope):
        is_on_object = object is not None and classes.base_path(object.type, function.home.owner) is not None
        named_in = object.type if object and is_on_object else function.home.owner
        access.check_member(named_in, function.name, where, scope, function.where)
    if function.is_defaulted and function.name == equality.NAME:
        return equality.call_defaulted(function, [object, *values] if object else values, where, scope)
    if function.owner:
        if object is None or classes.base_path(object.type, function.owner) is None:
            raise SourceError(where, f"'{function}' needs an object to be called on")
        object = conversions.to_base(conversions.materialize(object), function.owner)
        if function.is_defaulted:
            source = initializers.initialize(function.type.parameters[0], values[0], scope)
            assigned = special.assign_members(object, casts.referenced(source, _reference(function)), scope)
            return noexcept.on_behalf_of(function, assigned)
    passed = arguments(function, values, where, scope)
    if function.owner and object:
        passed.insert(0, tree.AddressOf(where, object.type.pointer(), object))
    is_dynamic = function.owner and function.owner.members and function.owner.members.is_dynamic
    callee = virtuals.callee(function, object) if is_dynamic and not is_qualified else function
    result = _result(callee, passed, functions.result_type(function, where), where)
    return expressions.after(object, result) if object and not function.owner else result


def _reference(function: Function) -> Reference:
    parameter = function.type.parameters[0]
    if not isinstance(parameter, Reference) or function.name not in (CONSTRUCTOR, "operator="):
        raise SourceError(function.where, f"'{function}' cannot be defaulted")
    return parameter


def construct(
    function: Function, cls: Class, values: Sequence[tree.Expression], where: Token, scope: Scope
) -> tree.Expression:
    """Run a constructor that has been chosen."""
    assert function.name == CONSTRUCTOR and function.owner
    if function.is_deleted:
        raise SourceError(where, f"this constructor of '{cls}' is deleted", [(function.where, "it is declared here")])
    access.check_member(function.owner, CONSTRUCTOR, where, scope, function.where)
    if not function.is_defaulted:
        made: tree.Expression = tree.Construct(
            where, function.owner, function, arguments(function, values, where, scope)
        )
    elif values:
        source = initializers.initialize(_reference(function), values[0], scope)
        made = special.copy_members(casts.referenced(source, _reference(function)), scope)
    else:
        made = special.construct_members(function.owner, {}, where, probing=scope.probing)
    if function.is_defaulted:
        made = noexcept.on_behalf_of(function, made)
    return made if function.owner is cls else special.inherit(cls, made, where)


def arguments(
    function: Function, values: Sequence[tree.Expression], where: Token, scope: Scope
) -> list[tree.Expression]:
    parameters = function.type.parameters
    passed = _pass_all(values, parameters, scope)
    for index in range(len(values), len(parameters)):
        if index not in function.defaults:
            raise SourceError(where, f"'{function}' takes more arguments")
        default, written_in = function.defaults[index]
        scope.unit.deepen(where)
        try:
            passed.append(_pass(expressions.check(default, written_in), parameters[index], written_in))
        finally:
            scope.unit.depth -= 1
    return passed


def _pass_all(values: Sequence[tree.Expression], parameters: Sequence[Type], scope: Scope) -> list[tree.Expression]:
    """No function can read an argument that matches `...`, so that is evaluated only for its effects."""
    passed = [_pass(value, parameter, scope) for value, parameter in zip(values, parameters, strict=False)]
    for value in values[len(parameters) :]:
        passed.append(tree.Convert(value.where, VOID, conversions.discard(value)))
    return passed


def _pass(value: tree.Expression, parameter: Type, scope: Scope) -> tree.Expression:
    """An object of class type is passed as the address of the caller's copy."""
    value = initializers.initialize(parameter, value, scope)
    if isinstance(parameter, Class):
        return tree.AddressOf(value.where, parameter.pointer(), conversions.materialize(value))
    return value


def promote_variadic(value: tree.Expression) -> tree.Expression:
    """An argument that matches `...`."""
    value = conversions.rvalue(value)
    if not value.type.is_scalar:
        raise unsupported(value.where, f"passing '{value.type}' as a variadic argument; convert it first")
    if value.type.is_float:
        return conversions.change(value, types.DOUBLE)
    return conversions.promote(conversions.change(value, types.underlying(value.type)))


def _result(
    callee: Function | tree.Expression, passed: list[tree.Expression], type: Type, where: Token
) -> tree.Expression:
    if isinstance(type, Reference):
        return casts.referenced(tree.Call(where, type.target.pointer(), callee, passed), type)
    return tree.Call(where, type if isinstance(type.bare, Class) else type.bare, callee, passed)


def nothing(where: Token) -> tree.Expression:
    return tree.Convert(where, VOID, tree.Constant(where, types.INT, 0))
