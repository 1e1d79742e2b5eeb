"""Special member functions [special]: constructing, copying, assigning and destroying a class member by member.

A defaulted one is never a function of its own. It takes part in overload resolution, and where it wins its work is
written out in place.
"""

from __future__ import annotations

from collections.abc import Iterator

from hipc.base.diagnostics import FatalError
from hipc.base.source import Token
from hipc.cxx import (
    access,
    calls,
    classes,
    constraints,
    conversions,
    expressions,
    initializers,
    operators,
    variables,
    virtuals,
)
from hipc.model import tree
from hipc.model.symbols import Broken, Candidate, Function, Scope, Variable
from hipc.model.types import CONST, LONG, VOID, Array, Class, Field, FunctionType, Reference, Type
from hipc.parsing.outline import CONSTRUCTOR, DESTRUCTOR

ASSIGNMENT = "operator="
MAX_UNROLLED = 1 << 16


def unrolled(count: int, type: Type, where: Token) -> int:
    if count > MAX_UNROLLED:
        raise FatalError(
            where, f"'{type}' has more than {MAX_UNROLLED:,} elements that need constructors or destructors"
        )
    return count


def is_plain(type: Type, where: Token) -> bool:
    """Whether copying and assigning are sure to copy bytes. It is told without parsing a constructor, to save time."""
    cls = type.innermost()
    if not isinstance(cls, Class):
        return True
    members = classes.members_of(classes.complete(cls, where))
    if members.is_plain is None:
        declared = classes.declares(cls, CONSTRUCTOR) + classes.declares(cls, ASSIGNMENT)
        heads = [
            each.span.run.texts[each.name_at : (each.body.start if each.body else each.span.end)] for each in declared
        ]
        suspect = any("&&" in head or (head[-2] != "default" and ("&" in head or "operator" in head)) for head in heads)
        suspect |= members.is_dynamic
        members.is_plain = not suspect and all(is_plain(field.type, where) for field in classes.subobjects(cls))
    return members.is_plain


def _own(cls: Class, name: str) -> list[Function]:
    """The declared functions that copy or move."""
    return [
        each
        for each in classes.declared(cls, name)
        if isinstance(each, Function) and each.owner is cls and classes.takes_itself(each)
    ]


def _takes_rvalue(function: Function) -> bool:
    source = function.type.parameters[0]
    return isinstance(source, Reference) and source.rvalue


def is_trivially_copyable(type: Type, where: Token) -> bool:
    cls = type.innermost()
    if not isinstance(cls, Class):
        return True
    copies = []
    if not is_plain(cls, where):
        copies = constraints.eligible(_own(cls, CONSTRUCTOR)) + constraints.eligible(_own(cls, ASSIGNMENT))
    if (
        classes.is_dynamic(cls)
        or _destructor(cls)
        or any(not each.is_defaulted and not each.is_deleted for each in copies)
    ):
        return False
    return all(is_trivially_copyable(field.type, where) for field in classes.subobjects(cls))


def _with_implicit(cls: Class, name: str, where: Token) -> list[Candidate]:
    members = classes.members_of(classes.complete(cls, where))
    if name not in members.special_members:

        def implicit(*parameters: Type, deleted: bool = False) -> Function:
            type = FunctionType.of(VOID if name == CONSTRUCTOR else cls.reference(), parameters)
            function = Function(name, type, cls.where, members, set(), members, owner=cls)
            function.is_deleted, function.is_defaulted = deleted, not deleted
            return function

        found = classes.declared(cls, name)
        copiers = _own(cls, CONSTRUCTOR) + _own(cls, ASSIGNMENT)
        moves = [each for each in copiers if _takes_rvalue(each)]
        if name == CONSTRUCTOR and all("using" in each.words for each in classes.declares(cls, name)):
            found.append(implicit())
        if all(each in moves for each in _own(cls, name)):
            found.append(implicit(cls.qualified(CONST).reference(), deleted=bool(moves)))
        if not copiers and not classes.declares(cls, DESTRUCTOR):
            found.append(implicit(cls.reference(rvalue=True)))
        members.special_members[name] = found
    return list(members.special_members[name])


def constructors(cls: Class, where: Token) -> list[Candidate]:
    return _with_implicit(cls, CONSTRUCTOR, where)


def assignments(cls: Class, where: Token) -> list[Candidate]:
    return _with_implicit(cls, ASSIGNMENT, where)


# ---- Constructing


def construct_members(
    cls: Class, given: dict[Field, tree.Expression], where: Token, from_list: bool = False, probing: bool = False
) -> tree.Aggregate:
    """Initialize the bases and members: as `given`, else by their default initializers, else by default or zero."""
    scope = access.inside(cls, probing)
    fields = classes.subobjects(cls)
    zeroed = from_list and (cls.is_union or len(given) < len(fields))
    made = tree.Aggregate(where, cls, [], zeroed, by_constructor=not from_list)
    if cls.is_union:
        fields = list(given)[:1] or [field for field in fields if field.default][:1]
    bases_made = 0
    for field in fields:
        value = given.get(field)
        if value is None and field.default:
            value = _default_member(field, made)
        elif value is None:
            value = initializers.default(field.type, where, scope) if field.type.size else None
        if value:
            made.parts.append(tree.Part(field.offset, value, field if field.width else None))
        if field.is_base:
            bases_made = len(made.parts)
    if cls.members and cls.members.is_dynamic:
        made.parts[bases_made:bases_made] = virtuals.marks(cls, where)
    return made


def _default_member(field: Field, made: tree.Aggregate) -> tree.Expression:
    """A default member initializer, checked as if in a constructor whose `this` is the object being made."""
    assert field.default
    node, direct = field.default
    members, cls = classes.members_of(field.owner), field.owner
    made.this = made.this or Variable("this", cls.pointer(), field.where)
    scope = Scope(members)
    scope.function = Function(
        CONSTRUCTOR, FunctionType.of(VOID, ()), field.where, members, set(), scope, owner=cls, this=made.this
    )
    scope.unit.deepen(field.where)
    try:
        return initializers.initialize(field.type, expressions.check(node, scope), scope, direct)
    finally:
        scope.unit.depth -= 1


def inherit(cls: Class, made: tree.Expression, where: Token) -> tree.Expression:
    """Construct a class by a constructor that it inherits, which has made one of its bases."""
    for field in reversed(classes.base_path(cls, made.type) or []):
        made = construct_members(field.owner, {field: made}, where)
    return made


# ---- Copying and destroying


def parts_of(object: tree.Expression) -> Iterator[tuple[int, tree.Expression]]:
    """Each element or subobject of a glvalue that may be named many times, with its offset."""
    type, where = object.type.bare, object.where
    if isinstance(type, Array):
        for index in range(unrolled(type.count, type, where)):
            yield (
                index * type.element.size,
                tree.Element(where, type.element, object, tree.Constant(where, LONG, index), object.category),
            )
    elif isinstance(type, Class):
        for field in classes.subobjects(type):
            held = field.type.target.pointer() if isinstance(field.type, Reference) else field.type
            yield (
                field.offset,
                tree.Member(where, held.qualified(object.type.qualifiers), object, field, object.category),
            )


def _copies_as_bytes(type: Type, where: Token) -> bool:
    cls = type.innermost()
    if not isinstance(cls, Class) or cls.is_union:
        return True
    if classes.is_dynamic(classes.complete(cls, where)):
        return False
    return (
        is_plain(cls, where)
        if isinstance(type, Array)
        else all(is_plain(each.type, where) for each in classes.subobjects(cls))
    )


def _is_one_access(whole: Type, steps: list[tree.Expression], kind: type[tree.Expression]) -> bool:
    """Whether each part turned out to be copied as bytes, as a `__half` is, so that all can go at once."""
    if isinstance(whole, Class) and classes.is_dynamic(whole):
        return False
    return all(isinstance(step, kind) for step in steps)


def _on_behalf_of(type: Type, scope: Scope) -> Scope:
    """A class copies its parts with its own access, whoever asks for the copy."""
    return access.inside(type, probing=True) if scope.probing and isinstance(type, Class) else scope


def copy_members(source: tree.Expression, scope: Scope) -> tree.Expression:
    """A copy of a class or array, or if it is an xvalue a move."""
    type, where = source.type.without(), source.where
    if _copies_as_bytes(type, where):
        return tree.Load(where, type, source)
    declare, pinned = variables.pin(source)
    scope = _on_behalf_of(type, scope)
    parts = [tree.Part(offset, copy(part, scope), tree.bit_field(part)) for offset, part in parts_of(pinned)]
    if _is_one_access(type, [part.value for part in parts], tree.Load):
        return tree.Load(where, type, source)
    if isinstance(type, Class):
        base_count = len(classes.members_of(type).bases)
        parts[base_count:base_count] = virtuals.marks(type, where)
    return tree.Sequence(where, type, [declare], tree.Aggregate(where, type, parts))


def copy(source: tree.Expression, scope: Scope) -> tree.Expression:
    """A copy of any object, an array included."""
    if isinstance(source.type, Array):
        return copy_members(source, scope)
    return initializers.initialize(source.type.bare, source, scope, direct=True)


def assign_members(target: tree.Expression, source: tree.Expression, scope: Scope) -> tree.Expression:
    where, source = target.where, conversions.materialize(source)
    if _copies_as_bytes(target.type, where):
        return tree.Assign(where, target.type, target, source)
    (declare_source, pinned_source), (declare_target, pinned_target) = variables.pin(source), variables.pin(target)
    pinned_target.category = tree.LVALUE
    scope = _on_behalf_of(target.type.bare, scope)
    steps = []
    for (_, to), (_, part) in zip(parts_of(pinned_target), parts_of(pinned_source), strict=True):
        if isinstance(to.type, Array):
            steps.append(assign_members(to, part, scope))
        else:
            steps.append(operators.binary("=", to, part, where, scope))
    if _is_one_access(target.type.bare, steps, tree.Assign):
        return tree.Assign(where, target.type, target, source)
    evaluations = [tree.Evaluate(where, conversions.discard(step)) for step in steps]
    return tree.Sequence(where, target.type, [declare_source, declare_target, *evaluations], pinned_target, tree.LVALUE)


def _destructor(cls: Class) -> Function | None:
    declared = []
    for candidate in classes.declared(cls, DESTRUCTOR):
        if isinstance(candidate, Broken):
            raise candidate.error
        if isinstance(candidate, Function):
            declared.append(candidate)
    if not declared:
        return None
    return next((each for each in constraints.eligible(declared) if not each.is_defaulted), None)


def needs_destruction(type: Type) -> bool:
    cls = type.innermost()
    if not isinstance(cls, Class):
        return False
    members = classes.members_of(cls)
    if members.needs_destruction is None:
        inner = not cls.is_union and any(needs_destruction(field.type) for field in classes.subobjects(cls))
        members.needs_destruction = inner or _destructor(cls) is not None
    return members.needs_destruction


def destroy(object: tree.Expression) -> tree.Expression | None:
    """End the life of a glvalue that may be named many times. None if that takes no work."""
    if not needs_destruction(object.type):
        return None
    type, where = object.type.bare, object.where
    steps = [] if isinstance(type, Class) and type.is_union else [destroy(part) for _, part in parts_of(object)]
    if isinstance(type, Class) and (destructor := _destructor(type)):
        steps.append(tree.Call(where, VOID, destructor, [tree.AddressOf(where, type.pointer(), object)]))
        if marks := virtuals.marks(type, where):  # from here on, the object is no longer of a derived class
            steps.append(tree.Initialize(where, VOID, object, tree.Aggregate(where, type, marks)))
    return tree.Sequence(
        where, VOID, [tree.Evaluate(where, step) for step in reversed(steps) if step], calls.nothing(where)
    )
