"""Implicit conversions [conv]: how good each is, for overload resolution, and the nodes that perform it."""

from __future__ import annotations

from typing import NamedTuple

from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.cxx import (
    access,
    arithmetic,
    calls,
    classes,
    constants,
    deduction,
    initializers,
    lambdas,
    member_pointers,
    overloads,
    special,
)
from hipc.model import tree, types
from hipc.model.symbols import Function, Scope, Variable
from hipc.model.types import (
    BOOL,
    CONST,
    INT,
    NULLPTR,
    UNRESOLVED,
    VOID,
    Array,
    Class,
    Enum,
    FunctionType,
    Fundamental,
    Pointer,
    Reference,
    Type,
)
from hipc.parsing.outline import CONVERSION

EXACT, PROMOTION, STANDARD, USER, ELLIPSIS = range(5)
# The costs of converting a pointer to `void *` and to `bool`: more than the path to any base class.
_TO_VOID = 1000
_TO_BOOL = 2000


class Conversion(NamedTuple):
    """An implicit conversion sequence [over.best.ics]. A lower `cost` is better."""

    rank: int
    cost: tuple[int, ...] = ()  # within the rank; for a user's conversion, that of the standard one after it
    function: Function | None = None
    bound: Reference | None = None  # the reference that it binds, where binding counts [over.ics.rank]


IDENTITY = Conversion(EXACT)


def compare(one: Conversion, other: Conversion) -> int:
    """Negative if the first is better, positive if the second is, else zero."""
    if one.rank != other.rank:
        return one.rank - other.rank
    if one.rank == USER and one.function is not other.function:
        return 0
    if one.cost != other.cost:
        return -1 if one.cost < other.cost else 1
    if one.bound and other.bound:
        if one.bound.rvalue != other.bound.rvalue:
            return -1 if one.bound.rvalue else 1
        mine = one.bound.target
        theirs = other.bound.target
        if mine.without() is theirs.without():
            adds = mine.qualifiers & ~theirs.qualifiers
            lacks = theirs.qualifiers & ~mine.qualifiers
            if adds and not lacks:
                return 1
            if lacks and not adds:
                return -1
    return 0


# ---- Arithmetic types


def is_arithmetic(type: Type) -> bool:
    return type.is_integer or type.is_float or (isinstance(type, Enum) and not type.scoped)


def promoted(type: Type) -> Type:
    if isinstance(type, Enum):
        return type if type.scoped else type.promoted
    if isinstance(type, Fundamental) and type.is_integer and type.rank < INT.rank:
        return types.UNSIGNED if type is types.CHAR32 else INT
    return type


def bits_read(value: tree.Expression) -> types.Field | None:
    return tree.bit_field(value.source if type(value) is tree.Load else value)


def promoted_type(value: tree.Expression) -> Type:
    """As `promoted`, for an expression: a narrow bit-field promotes to `int` whatever its type."""
    bits = bits_read(value)
    if bits and bits.width and value.type.is_integer and bits.width <= 32:
        return INT if bits.width < 32 or types.is_signed(value.type) else types.UNSIGNED
    return promoted(value.type.bare)


def promote(value: tree.Expression) -> tree.Expression:
    return change(value, promoted_type(value))


def common_type(left: tree.Expression, right: tree.Expression) -> Type:
    """The usual arithmetic conversions [expr.arith.conv]."""
    one = promoted_type(left)
    other = promoted_type(right)
    if one is other:
        return one
    assert isinstance(one, Fundamental) and isinstance(other, Fundamental)
    low, high = (one, other) if (one.rank, not one.signed) < (other.rank, not other.signed) else (other, one)
    return types.TO_UNSIGNED[high] if high.signed and not low.signed and low.size == high.size else high


# ---- Ranking


def implicit(value: tree.Expression, target: Type, scope: Scope, user: bool = True) -> Conversion | None:
    source = value.type.bare
    if scope.lenient and types.UNKNOWN in (_core(source), _core(target)):
        return Conversion(STANDARD)
    if isinstance(target, Reference):
        return _binding(value, target, scope, user)
    target = target.bare
    if source is target:
        return IDENTITY
    if isinstance(value, tree.Braced):
        return initializers.rank_list(value, target, scope, user)
    if not isinstance(source, Class) and not isinstance(target, Class):
        return standard(value, target)
    if isinstance(value, tree.Overloaded) and member_pointers.from_overloads(value, target):
        return IDENTITY
    if (path := classes.base_path(source, target)) is not None:
        return Conversion(STANDARD, (len(path),))
    if not user:
        return None
    if lambdas.as_function(source, target):
        return Conversion(USER)
    return overloads.user_conversion(value, target, scope)


def _core(type: Type) -> Type:
    """What is left of a type without its pointers, references and qualifiers."""
    return _core(type.bare.target) if isinstance(type.bare, Pointer | Reference) else type.bare


def standard(value: tree.Expression, target: Type) -> Conversion | None:
    """Between types that are not classes."""
    source = value.type.decayed()
    if source is target:
        return IDENTITY
    if target.is_integer or target.is_float:
        if not is_arithmetic(source):
            return Conversion(STANDARD, (_TO_BOOL,)) if target is BOOL and isinstance(source, Pointer) else None
        if isinstance(source, Enum) and source.fixed and target is source.underlying:
            return Conversion(PROMOTION)
        promotes = target is promoted(source) or (source is types.FLOAT and target is types.DOUBLE)
        return Conversion(PROMOTION, (1,)) if promotes else Conversion(STANDARD)
    if source is NULLPTR or (isinstance(value, tree.Constant) and value.is_null_literal):
        return Conversion(STANDARD) if isinstance(target, Pointer) or target is NULLPTR else None
    if not isinstance(target, Pointer):
        return None
    if isinstance(value, tree.Overloaded):
        return IDENTITY if chosen_function(value, target.target) else None
    if isinstance(value, tree.String) and target.target is value.type.innermost():
        return Conversion(STANDARD)  # gone from the standard, but the vendors take it
    if not isinstance(source, Pointer) or source.target.qualifiers & ~target.target.qualifiers:
        return None
    added = (target.target.qualifiers & ~source.target.qualifiers).bit_count()
    if only_adds_qualifiers(source.target, target.target) or _drops_promise(source.target, target.target):
        return Conversion(EXACT, (added or 1,))
    if target.target.bare is VOID and not isinstance(source.target, FunctionType):
        return Conversion(STANDARD, (_TO_VOID, added))
    path = classes.base_path(source.target, target.target)
    return None if path is None else Conversion(STANDARD, (len(path), added))


def only_adds_qualifiers(source: Type, target: Type) -> bool:
    """Whether a pointer to one type converts to a pointer to the other by qualification alone [conv.qual]."""
    if source.qualifiers & ~target.qualifiers:
        return False
    if source.without() is target.without():
        return True
    if isinstance(source.bare, Pointer) and isinstance(target.bare, Pointer) and target.qualifiers & CONST:
        return only_adds_qualifiers(source.bare.target, target.bare.target)
    return False


def _drops_promise(source: Type, target: Type) -> bool:
    return isinstance(source, FunctionType) and source.promising(False) is target


def chosen_function(value: tree.Overloaded, wanted: Type) -> Function | None:
    if not isinstance(wanted, FunctionType):
        return None
    return deduction.function_of_type(value.overloads, value.arguments, wanted, value.where)


def related_path(source: Type, target: Type) -> list[types.Field] | None:
    if source.without() is target.without() or _drops_promise(source, target):
        return []
    return classes.base_path(source, target)


def _binding(value: tree.Expression, reference: Reference, scope: Scope, user: bool) -> Conversion | None:
    """[dcl.init.ref]"""
    target = reference.target
    takes_rvalues = reference.rvalue or target.qualifiers == CONST
    if isinstance(value, tree.Overloaded) and chosen_function(value, target):
        return IDENTITY
    if (path := related_path(value.type, target)) is not None:
        if value.category == tree.LVALUE:
            fits = not reference.rvalue or isinstance(target, FunctionType)
        else:
            fits = takes_rvalues
        if not fits or value.type.qualifiers & ~target.qualifiers:
            return None
        return Conversion(STANDARD, (len(path),), None, reference) if path else Conversion(EXACT, (), None, reference)
    found = None
    if user and isinstance(value.type.bare, Class) and not reference.rvalue:
        found = overloads.user_conversion(value, reference, scope)
    if not found and takes_rvalues:
        found = implicit(value, target, scope, user)
    return found._replace(bound=reference) if found else None


# ---- Performing


def rvalue(value: tree.Expression) -> tree.Expression:
    """Read a scalar, or let an array or function decay. An object of class type is left as it is."""
    if not value.category:
        return rvalue(materialize(value)) if isinstance(value.type, Array) else value
    type = value.type.bare
    where = value.where
    if not type.is_scalar:
        return tree.AddressOf(where, type.decayed(), value) if isinstance(type, Array | FunctionType) else value
    if (
        isinstance(value, tree.Named)
        and value.type.qualifiers
        and (known := constants.of_variable(value.variable)) is not None
    ):
        return tree.Constant(where, type, known)
    if isinstance(value, tree.Conditional):
        return choose(value.condition, rvalue(value.if_true), rvalue(value.if_false), where)
    if isinstance(value, tree.Sequence):
        return tree.Sequence(where, type, value.statements, rvalue(value.result))
    return tree.Load(where, type, value)


def choose(
    condition: tree.Expression, if_true: tree.Expression, if_false: tree.Expression, where: Token
) -> tree.Expression:
    """A conditional prvalue."""
    if isinstance(condition, tree.Constant):
        taken = if_true if condition.value else if_false
        return tree.Constant(where, taken.type, taken.value) if isinstance(taken, tree.Constant) else taken
    return tree.Conditional(where, if_true.type, condition, if_true, if_false)


def change(value: tree.Expression, target: Type) -> tree.Expression:
    """Give a scalar prvalue another scalar type. A bit-field's value, given even its own, stops being a bit-field's."""
    if value.type is target and not bits_read(value):
        return value
    if isinstance(value, tree.Constant):
        return tree.Constant(value.where, target, arithmetic.convert(value.value, target))
    return tree.Convert(value.where, target, value)


def materialize(value: tree.Expression) -> tree.Expression:
    """A glvalue: the expression itself, or a temporary that holds it."""
    if value.category:
        return value
    variable = Variable("", classes.complete(value.type, value.where), value.where)
    cleanup = special.destroy(tree.Named(value.where, value.type, variable))
    return tree.Temporary(value.where, value.type, variable, value, cleanup)


def discard(value: tree.Expression) -> tree.Expression:
    """An expression that is evaluated only for what it does."""
    if value.type is UNRESOLVED:
        raise SourceError(value.where, "a braced list or an overloaded function cannot be used here")
    if (
        value.type.is_scalar
        and value.type.qualifiers & types.VOLATILE
        and isinstance(value, tree.Dereference | tree.Element)
    ):
        return rvalue(value)
    return materialize(value) if isinstance(value.type.bare, Class | Array) else value


def to_base(object: tree.Expression, base: Type) -> tree.Expression:
    """A glvalue as one of its class's bases."""
    for field in classes.base_path(object.type, base) or ():
        classes.complete(object.type, object.where)
        object = tree.Member(object.where, field.type.qualified(object.type.qualifiers), object, field, object.category)
    return object


def base_offset(derived: Type, base: Type, where: Token) -> int:
    path = classes.base_path(derived, base)
    return sum(field.offset for field in path) if path and classes.complete(derived, where) else 0


def move_pointer(pointer: tree.Expression, offset: int, target: Type) -> tree.Expression:
    """Convert a pointer between a class and its base. Null stays null."""
    if not offset:
        return change(pointer, target)
    where = pointer.where
    variable = Variable("", pointer.type, pointer.where, initializer=pointer)
    read = tree.Load(where, pointer.type, tree.Named(where, pointer.type, variable))
    as_bytes = change(read, types.CHAR.pointer())
    moved = change(tree.Binary(where, as_bytes.type, "+", as_bytes, tree.Constant(where, types.LONG, offset)), target)
    result = choose(change(read, BOOL), moved, tree.Constant(where, target, 0), where)
    return tree.Sequence(where, target, [tree.Declare(where, variable)], result)


def scalar(value: tree.Expression, target: Type, scope: Scope, explicit: bool = False) -> tree.Expression:
    """Convert to a scalar type, as its initialization does."""
    source = value.type.bare
    where = value.where
    if source is target:
        return change(rvalue(value), target)
    if isinstance(source, Class):
        if function := lambdas.as_function(source, target):
            return tree.AddressOf(where, target, tree.NamedFunction(where, function.type, function))
        found = overloads.user_conversion(value, target, scope, explicit)
        if found:
            return scalar(call_conversion(found, value, scope), target, scope)
    elif standard(value, target) or (explicit and source is NULLPTR and target is BOOL):
        if isinstance(value, tree.Overloaded) and isinstance(target, Pointer):
            function = chosen_function(value, target.target)
            assert function
            value = tree.NamedFunction(where, target.target, function)
        if (
            isinstance(value, tree.Call)
            and value.is_lane_mask
            and target.is_integer
            and target is not BOOL
            and target.size < 8
        ):
            scope.unit.warn(
                where, f"this mask of 64 lanes loses its upper half as '{target}'; use 'unsigned long long'"
            )
        value = rvalue(value)
        if isinstance(value.type, Pointer) and isinstance(target, Pointer):
            access.check_base(value.type.target, target.target, where, scope)
            return move_pointer(value, base_offset(value.type.target, target.target, where), target)
        return change(value, target)
    raise mismatch(value, target)


def call_conversion(conversion: Conversion, value: tree.Expression, scope: Scope) -> tree.Expression:
    if conversion.function is None:
        raise SourceError(value.where, f"more than one conversion of '{value.type}' would do here, and none is best")
    return calls.invoke(conversion.function, value, [], value.where, scope)


def mismatch(value: tree.Expression, target: Type) -> SourceError:
    if isinstance(value, tree.Braced):
        what = "this braced list"
    elif isinstance(value, tree.Overloaded):
        what = "this overloaded function"
    else:
        what = repr(str(value.type))
    return SourceError(value.where, f"cannot convert {what} to '{target}'")


def condition(value: tree.Expression, scope: Scope) -> tree.Expression:
    return scalar(value, BOOL, scope, explicit=True)


def scalar_target(cls: Class, like: Type | None = None) -> Type | None:
    """The scalar type that a built-in operator would convert a class to. `like` is the other operand's type."""
    results = [
        function.type.result.referent().decayed()
        for function in overloads.conversion_functions(cls)
        if isinstance(function, Function) and "explicit" not in function.words and function.name == CONVERSION
    ]
    results = [result for result in results if result.is_scalar]
    # Of several, the vendors call it ambiguous. Taking a float, where there is one, loses nothing.
    return min(results, key=lambda result: (not result.is_float, result is not like, -result.size), default=None)


def scalar_operand(value: tree.Expression, scope: Scope, like: Type | None = None) -> tree.Expression:
    """An operand of a built-in operator, as a prvalue."""
    cls = value.type.bare
    if isinstance(cls, Class) and (target := scalar_target(cls, like)):
        return scalar(value, target, scope)
    return rvalue(value)
