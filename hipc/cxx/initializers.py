"""Initialization [dcl.init]. Each function gives the prvalue that an object is made from, or a reference's pointer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hipc.base.diagnostics import FatalError, SourceError
from hipc.base.source import Token
from hipc.cxx import access, arithmetic, calls, classes, conversions, member_pointers, overloads, special, swizzles
from hipc.model import tree, types
from hipc.model.symbols import Function, Scope, Template
from hipc.model.types import CONST, UNRESOLVED, Array, Class, Enum, Field, Reference, Specialization, Type
from hipc.parsing.outline import CONSTRUCTOR


def initialize(type: Type, value: tree.Expression, scope: Scope, direct: bool = False) -> tree.Expression:
    if isinstance(type, Reference):
        return _bind(type, value, scope)
    type = type.bare
    where = value.where
    if isinstance(value, tree.Braced):
        return _from_list(type, value, scope, direct)
    if type.is_scalar:
        return conversions.scalar(value, type, scope, direct)
    if isinstance(type, Array) and _is_string_for(type, value):
        assert isinstance(value.type, Array)
        length = value.type.count if type.length is None else type.count
        if length < value.type.count:
            raise SourceError(where, f"this string does not fit in '{type}'")
        return tree.Aggregate(
            where, type.element.array(length), [tree.Part(0, tree.Load(where, value.type, value))], True
        )
    if not isinstance(type, Class):
        raise conversions.mismatch(value, type)
    classes.complete(type, where)
    if isinstance(value, tree.Overloaded):
        value = member_pointers.from_overloads(value, type) or value
    if value.type.bare is type and not value.category:
        return value
    if classes.base_path(value.type, type) is not None:
        if special.is_plain(type, where) and (value.type.bare is type or not classes.declares(type, CONSTRUCTOR)):
            access.check_base(value.type, type, where, scope)
            return tree.Load(where, type, conversions.to_base(conversions.materialize(value), type))
        return _construct(type, [value], where, scope, direct)
    found = None
    if not (direct and classes.declares(type, CONSTRUCTOR)):
        found = overloads.user_conversion(value, type, scope, direct)
    if found is None:
        if vector := swizzles.splat(type, value, scope):
            return vector
        if direct:
            return _construct(type, [value], where, scope, direct)
        raise conversions.mismatch(value, type)
    if found.function and found.function.name == CONSTRUCTOR:
        return calls.construct(found.function, type, [value], where, scope)
    return initialize(type, conversions.call_conversion(found, value, scope), scope, direct=True)


def from_arguments(type: Type, values: Sequence[tree.Expression], where: Token, scope: Scope) -> tree.Expression:
    """`T(values)`."""
    if not values:
        return zero(type, where, scope)
    if len(values) == 1 and not (isinstance(values[0], tree.Braced) and isinstance(type.bare, Class)):
        return initialize(type, values[0], scope, direct=True)
    if not isinstance(type.bare, Class):
        raise SourceError(where, f"'{type}' takes one initializer, not {len(values)}")
    return _construct(classes.complete(type.bare, where), values, where, scope, direct=True)


def default(type: Type, where: Token, scope: Scope) -> tree.Expression | None:
    """Default-initialization. None if it does nothing."""
    element = type.innermost()
    if isinstance(type, Reference):
        raise SourceError(where, f"a reference of type '{type}' needs an initializer")
    if not isinstance(element, Class):
        return None
    if classes.declares(classes.complete(element, where), CONSTRUCTOR):
        value = _construct(element, [], where, scope, direct=True)
    else:
        value = special.construct_members(element, {}, where, probing=scope.probing)
    if isinstance(value, tree.Aggregate) and not value.parts:
        return None
    return _repeated(type, value, where) if isinstance(type, Array) else value


def _repeated(type: Array, value: tree.Expression, where: Token) -> tree.Aggregate:
    count = special.unrolled(type.size // value.type.size, type, where)
    return tree.Aggregate(where, type, [tree.Part(index * value.type.size, value) for index in range(count)])


def zero(type: Type, where: Token, scope: Scope) -> tree.Expression:
    """Value-initialization."""
    if type.is_scalar:
        return tree.Constant(where, type.bare, 0.0 if type.is_float else 0)
    value = default(classes.complete(type, where), where, scope) or tree.Aggregate(where, type.bare, [])
    if isinstance(value, tree.Aggregate):
        value.zeroed = True
    return value


def _construct(
    cls: Class, values: Sequence[tree.Expression], where: Token, scope: Scope, direct: bool, from_list: bool = False
) -> tree.Expression:
    candidates = [each for each in special.constructors(cls, where) if direct or not overloads.is_explicit(each)]
    resolution = overloads.Resolution(values, where, scope, from_list=from_list).consider_once(candidates)
    if len(values) == 1 and len(resolution.undominated()) != 1 and isinstance(values[0].type.bare, Class):
        # `T(x)`, where x converts both to T and to what a constructor takes: use the conversion that gives a T.
        found = overloads.user_conversion(values[0], cls, scope, explicit=True)
        if found and found.function and found.function.name != CONSTRUCTOR:
            return initialize(cls, conversions.call_conversion(found, values[0], scope), scope)
    return calls.construct(resolution.best(str(cls)).function, cls, values, where, scope)


def _bind(reference: Reference, value: tree.Expression, scope: Scope) -> tree.Expression:
    target = reference.target
    where = value.where
    if (
        isinstance(value, tree.Braced)
        and len(value.items) == 1
        and conversions.related_path(value.items[0].type, target) is not None
    ):
        value = value.items[0]
    found = conversions.implicit(value, reference, scope)
    if found is None:
        if isinstance(value, tree.Braced):
            initialize(target, value, scope)  # for its more telling error
        kind = "an lvalue" if value.category == tree.LVALUE else "a temporary"
        raise SourceError(where, f"'{reference}' cannot refer to {kind} of type '{value.type}'")
    if isinstance(value, tree.Overloaded) and (function := conversions.chosen_function(value, target)):
        value = tree.NamedFunction(where, target, function)
    elif found.function and found.function.name != CONSTRUCTOR and not isinstance(value, tree.Braced):
        value = conversions.call_conversion(found, value, scope)
    if conversions.related_path(value.type, target) is None or tree.bit_field(value):
        value = initialize(target, value, scope)
    access.check_base(value.type, target, where, scope)
    object = conversions.materialize(value)
    if object.type.bare is not target.bare and isinstance(target.bare, Class):
        object = conversions.to_base(object, target)
    return tree.AddressOf(where, target.pointer(), object)


# ---- Lists


def list_element(type: Type) -> Type | None:
    """The `T` of `std::initializer_list<T>`."""
    bare = type.bare
    if not isinstance(bare, Class | Specialization):
        return None
    template = bare.template
    if isinstance(template, Template) and template.name == "initializer_list" and template.scope.home.prefix == "std::":
        element = bare.arguments[0]
        return element if isinstance(element, Type) else None
    return None


def is_aggregate(type: Type, where: Token) -> bool:
    if not isinstance(type, Class):
        return isinstance(type, Array)
    constructors = classes.declares(classes.complete(type, where), CONSTRUCTOR)
    if classes.is_dynamic(type):
        return False
    if type.is_closure or any(each.span.texts[-2] not in ("default", "delete") for each in constructors):
        return False
    members = classes.members_of(type)
    declared = (each.declaration for each in members.declarations)
    fields = [each for each in declared if each.names and classes.is_field(each)]
    return all(each.access == "public" for each in fields) and all(base.access == "public" for base in members.bases)


def _is_string_for(type: Array, value: tree.Expression) -> bool:
    return (
        isinstance(value, tree.String) and type.element.is_integer and type.element.size == value.type.innermost().size
    )


def rank_list(value: tree.Braced, target: Type, scope: Scope, user: bool) -> conversions.Conversion | None:
    """[over.ics.list]"""
    items = value.items
    element = target.element if isinstance(target, Array) else list_element(target)
    if element or target.is_scalar or (len(items) == 1 and classes.base_path(items[0].type, target) is not None):
        if element is None:
            room = 1
        elif isinstance(target, Array) and target.count:
            room = target.count
        else:
            room = len(items)
        ranked = [conversions.implicit(item, element or target, scope) for item in items]
        if len(items) > room or not all(ranked):
            return None
        worst = max(filter(None, ranked), key=lambda each: each[:2], default=conversions.IDENTITY)
        return worst._replace(cost=(-1,)) if list_element(target) else worst
    try:
        return conversions.Conversion(conversions.USER) if user and _from_list(target, value, scope, False) else None
    except FatalError:
        raise
    except SourceError:
        return None


def _from_list(type: Type, value: tree.Braced, scope: Scope, direct: bool) -> tree.Expression:
    """[dcl.init.list]"""
    items = value.items
    where = value.where
    only = items[0] if len(items) == 1 and not value.designators[0] else None
    if type.is_scalar:
        if items and not only:
            raise SourceError(where, f"'{type}' takes one initializer, not {len(items)}")
        if only and scope.probing and _narrows(conversions.rvalue(only), type):  # elsewhere the vendors only warn
            raise SourceError(where, f"braces do not narrow '{only.type}' to '{type}'")
        if only and direct and isinstance(type, Enum) and type.fixed and only.type.is_integer:
            return conversions.change(conversions.rvalue(only), type)
        return initialize(type, only, scope, direct) if only else zero(type, where, scope)
    if is_aggregate(type, where):
        if only and (
            _is_string_for(type, only) if isinstance(type, Array) else classes.base_path(only.type, type) is not None
        ):
            return initialize(type, only, scope, direct)
        if not list_element(type):
            reader = _AggregateReader(value, scope)
            made = reader.read(type, elided=False)
            if reader.position < len(items):
                raise SourceError(items[reader.position].where, f"too many initializers for '{type}'")
            return made
    if not isinstance(type, Class):
        raise conversions.mismatch(value, type)
    if element := list_element(type):
        array = conversions.materialize(_from_list(element.qualified(CONST).array(len(items)), value, scope, False))
        start = conversions.rvalue(array) if items else tree.Constant(where, element.pointer(), 0)
        return tree.Aggregate(
            where, type, [tree.Part(0, start), tree.Part(8, tree.Constant(where, types.SIZE, len(items)))]
        )
    if any(value.designators):
        raise SourceError(where, f"'{type}' has constructors, so its members cannot be designated")
    if not items:
        return zero(type, where, scope)
    takes_list = [each for each in special.constructors(type, where) if _takes_list(each)]
    resolution = overloads.Resolution([value], where, scope).consider(takes_list)
    if resolution.viable:
        return calls.construct(resolution.best(str(type)).function, type, [value], where, scope)
    if only and only.type.bare is type:
        return initialize(type, only, scope, direct)
    return _construct(type, items, where, scope, direct, from_list=True)


def _narrows(value: tree.Expression, target: Type) -> bool:
    source = types.underlying(value.type)
    if not conversions.is_arithmetic(source) or not (target.is_integer or target.is_float):
        return False
    if source.is_float and target.is_integer:
        return True
    if isinstance(value, tree.Constant):
        return not source.is_float and arithmetic.convert(value.value, target) != value.value
    if target.is_float:
        return not source.is_float or source.size > target.size
    return source is not types.BOOL and any(arithmetic.convert(end, target) != end for end in arithmetic.limits(source))


def _takes_list(candidate: object) -> bool:
    function = candidate.pattern if isinstance(candidate, Template) else candidate
    parameters = function.type.parameters if isinstance(function, Function) else ()
    return bool(parameters) and list_element(parameters[0].referent()) is not None


class _AggregateReader:
    """Hands the items of one braced list to an aggregate's parts, through any braces left out [dcl.init.aggr]."""

    def __init__(self, braced: tree.Braced, scope: Scope) -> None:
        self.items = braced.items
        self.designators = braced.designators
        self.where = braced.where
        self.scope = scope
        self.position = 0

    def read(self, type: Type, elided: bool) -> tree.Aggregate:
        if isinstance(type, Array):
            return self._array(type)
        assert isinstance(type, Class)
        given = dict(self._fields(type, elided))
        return special.construct_members(type, given, self.where, from_list=True)

    def _more(self) -> bool:
        return self.position < len(self.items) and not self.designators[self.position]

    def _array(self, type: Array) -> tree.Aggregate:
        element = classes.complete(type.element, self.where)
        where = self.where
        parts: list[tree.Part] = []
        while self._more() and (type.length is None or len(parts) < type.count):
            parts.append(tree.Part(len(parts) * element.size, self._next(element)))
        if type.length is None:
            type = element.array(len(parts))
        complete = len(parts) == type.count
        if not complete and default(element, where, self.scope):
            rest = zero(element, where, self.scope)
            count = special.unrolled(type.count, type, where)
            parts += [tree.Part(index * element.size, rest) for index in range(len(parts), count)]
        return tree.Aggregate(where, type, parts, zeroed=not complete)

    def _fields(self, cls: Class, elided: bool) -> Iterator[tuple[Field, tree.Expression]]:
        fields = classes.subobjects(cls)
        index = 0
        while self.position < len(self.items):
            if name := self.designators[self.position]:
                index = next((at for at, each in enumerate(fields) if classes.has_field(each, name)), -1)
                if index < 0 and elided:
                    return
                if index < 0:
                    raise SourceError(self.items[self.position].where, f"'{cls}' has no member named '{name}'")
                if fields[index].name:
                    self.designators = [*self.designators[: self.position], "", *self.designators[self.position + 1 :]]
            elif index >= len(fields):
                return
            field = fields[index]
            index = len(fields) if cls.is_union else index + 1
            if self.designators[self.position]:  # it names a member inside this anonymous one
                yield field, self.read(field.type, elided=True)
            else:
                yield field, self._next(field.type)

    def _next(self, type: Type) -> tree.Expression:
        item = self.items[self.position]
        bare = type.bare
        if not isinstance(item, tree.Braced) and not type.is_scalar and is_aggregate(bare, item.where):
            whole = (
                _is_string_for(bare, item) if isinstance(bare, Array) else conversions.implicit(item, bare, self.scope)
            )
            if not whole and item.type is not UNRESOLVED:
                start = self.position
                made = self.read(bare, elided=True)
                if self.position == start:
                    raise conversions.mismatch(item, type)
                return made
        self.position += 1
        return initialize(type, item, self.scope)
