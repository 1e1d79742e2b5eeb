"""Template argument deduction [temp.deduct], `auto`, and the partial ordering of templates."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hipc.base.diagnostics import FatalError, SourceError
from hipc.base.source import Token
from hipc.cxx import (
    classes,
    constraints,
    declarators,
    functions,
    initializers,
    lookup,
    member_pointers,
    noexcept,
    templates,
)
from hipc.model import tree
from hipc.model.symbols import Function, Overloads, Scope, Template
from hipc.model.types import (
    AUTO,
    BOOL,
    DECLTYPE_AUTO,
    SIZE,
    UNKNOWN,
    UNRESOLVED,
    Argument,
    Array,
    Class,
    Expansion,
    FunctionType,
    Pack,
    Pointer,
    Qualified,
    Reference,
    Specialization,
    SymbolicMember,
    TemplateParameter,
    Type,
    Value,
    flatten,
    is_dependent,
    spell,
)
from hipc.parsing import syntax
from hipc.parsing.spans import Span


class Deducer:
    """Matches patterns against arguments, and gathers what that says of some parameters."""

    def __init__(self, parameters: Sequence[TemplateParameter], bindings: templates.Bindings | None = None) -> None:
        self.parameters = parameters
        self.bindings = dict(bindings or {})
        self.explicit = set(self.bindings)
        self.conflict = ""

    def deducible(self, pattern: object) -> Iterator[TemplateParameter]:
        """The parameters that a pattern can reveal."""
        match pattern:
            case TemplateParameter():
                if pattern in self.parameters:
                    yield pattern
            case Qualified(bare=inner) | Pointer(target=inner) | Reference(target=inner) | Expansion(pattern=inner):
                yield from self.deducible(inner)
            case Array() | FunctionType() | Specialization():
                for part in _parts(pattern):
                    yield from self.deducible(part)

    def match(self, pattern: Argument, argument: Argument) -> bool:
        if not is_dependent(pattern):
            return _same(pattern, argument)
        assert isinstance(pattern, Type)
        if isinstance(pattern, TemplateParameter):
            return self._bind(pattern, argument) if pattern in self.parameters else pattern is argument
        if not isinstance(pattern, Qualified | Pointer | Reference | Array | FunctionType | Specialization):
            return True  # nothing is deduced from it, and substitution will show whether it fits
        if not isinstance(argument, Type):
            return False
        if isinstance(pattern, Qualified):
            has_them = not pattern.qualifiers & ~argument.qualifiers or not any(self.deducible(pattern))
            return has_them and self.match(pattern.bare, argument.without(pattern.qualifiers))
        if isinstance(pattern, Specialization):
            if isinstance(argument, Class) and argument.template:
                argument = Specialization(argument.template, flatten(argument.arguments))
            elif not isinstance(argument, Specialization):
                return isinstance(pattern.template, Template) and pattern.template.kind == "alias"
        if type(pattern) is not type(argument):
            return False
        if isinstance(pattern, Reference) and isinstance(argument, Reference) and pattern.rvalue != argument.rvalue:
            return False
        if (
            isinstance(pattern, Array)
            and isinstance(argument, Array)
            and (pattern.length is None) != (argument.length is None)
        ):
            return False
        return self.match_all(_parts(pattern), _parts(argument))

    def match_all(self, patterns: Sequence[Argument], arguments: Sequence[Argument]) -> bool:
        for position, pattern in enumerate(patterns):
            if isinstance(pattern, Expansion):
                if position + 1 < len(patterns):
                    return True
                rest = [each.pattern if isinstance(each, Expansion) else each for each in arguments[position:]]
                return self._match_pack(pattern.pattern, rest, Deducer.match)
            if position >= len(arguments) or isinstance(arguments[position], Expansion):
                return False
            if not self.match(pattern, arguments[position]):
                return False
        return len(patterns) == len(arguments)

    def _match_pack(self, pattern: Argument, arguments: Sequence[object], match: Callable[..., bool]) -> bool:
        packs = [parameter for parameter in dict.fromkeys(self.deducible(pattern)) if parameter.pack]
        before = {pack: self.bindings.pop(pack, None) for pack in packs}
        items: dict[TemplateParameter, list[Argument]] = {pack: [] for pack in packs}
        for position, argument in enumerate(arguments):
            for pack, known in before.items():
                if pack in self.explicit and isinstance(known, Pack) and position < len(known.items):
                    self.bindings[pack] = known.items[position]
            if not match(self, pattern, argument) or not all(pack in self.bindings for pack in packs):
                return False
            for pack in packs:
                items[pack].append(self.bindings.pop(pack))
        self.bindings.update({pack: known for pack, known in before.items() if known and pack not in self.explicit})
        return all(self._bind(pack, Pack(pack.kind, tuple(items[pack]))) for pack in packs)

    def _bind(self, parameter: TemplateParameter, argument: Argument) -> bool:
        known = self.bindings.setdefault(parameter, argument)
        if known is UNKNOWN:
            known = self.bindings[parameter] = argument
        if _same(known, argument):
            return True
        self.conflict = f"'{parameter.name}' would be both '{spell(known)}' and '{spell(argument)}'"
        return False

    def match_value(self, pattern: Type, value: tree.Expression) -> bool:
        """Match a function's parameter against a call's argument [temp.deduct.call]."""
        if all(each in self.explicit and each in self.bindings for each in self.deducible(pattern)):
            return True
        declared = pattern
        is_reference = isinstance(declared, Reference)
        pattern = declared.referent()
        if isinstance(value, tree.Braced):
            if isinstance(pattern, Array) and isinstance(pattern.length, Type):
                self.match(pattern.length, Value(SIZE, len(value.items)))
            element = pattern.element if isinstance(pattern, Array) else initializers.list_element(pattern)
            return element is None or all(self.match_value(element.bare, item) for item in value.items)
        if value.type.bare is UNKNOWN:
            unknown = [each for each in self.deducible(pattern) if each.kind == "type"]
            self.bindings.update({each: UNKNOWN for each in unknown if each not in self.bindings})
        if value.type.bare in (UNRESOLVED, UNKNOWN):
            return True
        argument = value.type if is_reference else value.type.decayed()
        forwards = isinstance(declared, Reference) and declared.rvalue and isinstance(pattern, TemplateParameter)
        if forwards and value.category == tree.LVALUE:
            argument = argument.reference()
        if not is_reference:
            pattern = pattern.bare
        # The parameter may be more qualified than the argument, and may name one of its bases.
        argument = argument.qualified(pattern.qualifiers)
        if isinstance(pattern.bare, Pointer) and isinstance(argument.bare, Pointer) and pattern.bare.target.dependent:
            pattern = pattern.bare.target
            argument = argument.bare.target.qualified(pattern.qualifiers)
        choices = _with_bases(argument) if isinstance(pattern.bare, Specialization) else [argument]
        for choice in [*choices, *_without_promise(argument, value.where)]:
            saved = dict(self.bindings)
            if self.match(pattern, choice):
                return True
            self.bindings = saved
        return False

    def match_call(self, patterns: Sequence[Type], values: Sequence[tree.Expression]) -> None:
        position = 0
        for index, pattern in enumerate(patterns):
            if isinstance(pattern, Expansion):
                known = [self.bindings.get(each) for each in self.deducible(pattern) if each.pack]
                if index + 1 == len(patterns):  # a trailing pack takes all the remaining values
                    count = len(values) - position
                elif known and isinstance(known[0], Pack):
                    count = len(known[0].items)
                else:
                    count = 0
                matched = self._match_pack(pattern.pattern, values[position : position + count], Deducer.match_value)
            else:
                count = 1
                matched = position >= len(values) or self.match_value(pattern, values[position])
            if not matched:
                value = values[min(position, len(values) - 1)]
                raise SourceError(value.where, self.conflict or f"'{value.type}' does not have the form '{pattern}'")
            position += count


def _without_promise(type: Type, where: Token) -> list[Type]:
    """What a `noexcept` function, or a pointer to such a member, converts to. Empty for any other type."""
    member, owner = member_pointers.parts(type) or (type, None)
    if not isinstance(member, FunctionType) or not member.promise:
        return []
    if owner is None:
        return [member.promising(False)]
    return [member_pointers.type_of(member.promising(False), owner, where, owner.home).qualified(type.qualifiers)]


def _parts(type: Type) -> Sequence[Argument]:
    match type:
        case Pointer() | Reference():
            return [type.target]
        case Array(length=length):
            return [type.element, length if isinstance(length, Type) else Value(SIZE, length)]
        case FunctionType():
            trailer = Value(SIZE, (type.variadic, type.this_qualifiers, type.this_reference))
            promise = type.promise if isinstance(type.promise, Type) else Value(BOOL, int(type.promise))
            return [trailer, promise, type.result, *type.parameters]
    assert isinstance(type, Specialization)
    return [type.template, *type.arguments]


def _same(one: Argument, other: Argument) -> bool:
    if isinstance(one, Value) and isinstance(other, Value):
        return bool(one.value == other.value)
    if isinstance(one, Pack) and isinstance(other, Pack):
        return len(one.items) == len(other.items) and all(map(_same, one.items, other.items))
    return one is other or (is_dependent(one) and is_dependent(other) and spell(one) == spell(other))


def _with_bases(type: Type) -> Iterator[Type]:
    yield type
    if isinstance(type.bare, Class) and (members := classes.open_members(type.bare)):
        for base in members.bases:
            yield from _with_bases(base.type.qualified(type.qualifiers))


def converted(template: Template, bindings: templates.Bindings, where: Token) -> templates.Bindings:
    """Deduced values, in their parameters' own types."""
    result: templates.Bindings = {}
    for parameter in template.parameters:
        if parameter in bindings:
            found = bindings[parameter]
            earlier = list(result.values())
            if parameter.kind == "value":
                items = [
                    templates.convert_argument(each, parameter, template, earlier, where) for each in flatten((found,))
                ]
                found = Pack("value", tuple(items)) if parameter.pack else items[0]
            result[parameter] = found
    return result


def match_arguments(
    parameters: Sequence[TemplateParameter], patterns: Sequence[Argument], arguments: Sequence[Argument]
) -> templates.Bindings | None:
    deducer = Deducer(parameters)
    return deducer.bindings if deducer.match_all(patterns, arguments) else None


def match_owner(parameters: Sequence[TemplateParameter], pattern: Type, cls: Class) -> templates.Bindings | None:
    """What the qualifier of an out-of-line member says of its template parameters, if it names this class."""
    owner: Class | None = cls
    while isinstance(pattern, SymbolicMember) and owner and owner.name == pattern.name:
        pattern = pattern.owner
        owner = classes.enclosing_class(owner.home)
    if owner is None or isinstance(pattern, SymbolicMember):
        return None
    if isinstance(pattern, Specialization) and owner.template and owner.definition:
        # The member must be of the very template, primary or partial, that the class was made from.
        chosen = owner.template
        own: Sequence[Argument] = [Expansion(each) if each.pack else each for each in chosen.parameters]
        for arguments, partial in owner.template.partials:
            if partial.head.specifiers.type is owner.definition[0]:
                own, chosen = arguments, partial
        if constraints.spelling(chosen.parameters) != constraints.spelling(parameters[: len(chosen.parameters)]):
            return None
        own_spellings = [spell(each, by_position=True) for each in own]
        if own_spellings != [spell(each, by_position=True) for each in pattern.arguments]:
            return None
    return match_arguments(parameters, [pattern], [owner])


# ---- Function templates


def _instance(template: Template, deducer: Deducer, where: Token) -> Function:
    deduced = {each: value for each, value in deducer.bindings.items() if each not in deducer.explicit or each.pack}
    bindings = deducer.bindings | converted(template, deducer.bindings, where) if deduced else deducer.bindings
    return templates.specialize_function(template, templates.with_defaults(template, bindings, where))


def _deducer(template: Template, explicit: Sequence[object] | None, where: Token) -> Deducer:
    return Deducer(template.parameters, templates.assign_arguments(template, explicit or (), where))


def for_call(
    template: Template, explicit: Sequence[object] | None, values: Sequence[tree.Expression], where: Token
) -> Function:
    assert template.pattern
    deducer = _deducer(template, explicit, where)
    deducer.match_call(template.pattern.type.parameters, values)
    return _instance(template, deducer, where)


def for_conversion(template: Template, target: Type, where: Token) -> Function:
    assert template.pattern
    deducer = Deducer(template.parameters)
    deducer.match(template.pattern.type.result.referent().bare, target.referent().bare)
    return _instance(template, deducer, where)


def function_of_type(
    overloads: Overloads, explicit: Sequence[object] | None, wanted: FunctionType | None, where: Token
) -> Function | None:
    """The one function of a set that has this type [over.over], or with no type the only one that there is."""
    if wanted and wanted.promise:
        function = function_of_type(overloads, explicit, wanted.promising(False), where)
        return function if function and noexcept.type_of(function, where).promise else None
    found = []
    for candidate in overloads.candidates:
        if isinstance(candidate, Function) and explicit is None:
            found.append(candidate)
        elif isinstance(candidate, Template) and candidate.pattern and (wanted or explicit is not None):
            try:
                deducer = _deducer(candidate, explicit, where)
                if wanted is None or deducer.match(candidate.pattern.type.returning(wanted.result), wanted):
                    if wanted:
                        deducer.match(candidate.pattern.type.result, wanted.result)
                    found.append(_instance(candidate, deducer, where))
            except FatalError:
                raise
            except SourceError:
                continue
    found = constraints.eligible(found)
    if wanted:
        found = [each for each in found if each.type.returning(wanted.result) is wanted]
        found = [
            each for each in found if wanted.result.dependent or functions.result_type(each, where) is wanted.result
        ]
        found = [each for each in found if not each.template] or found
    found = [each for each in found if each.on_device] or found
    found = [each for each in found if not each.in_library] or found
    best = [one for one in found if all(one is other or (wanted and prefers(one, other, None)) for other in found)]
    return best[0] if best else None


# ---- Partial ordering


def is_more_specialized(one: Template, pattern: Sequence[Argument], other: Template, rival: Sequence[Argument]) -> bool:
    if match_arguments(other.parameters, rival, pattern) is None:
        return False
    return not one.parameters or match_arguments(one.parameters, pattern, rival) is None


def prefers(one: Function, other: Function, count: int | None) -> bool:
    """Whether one is of a more specialized template than the other [temp.func.order], given `count` arguments."""
    if not (one.template and other.template and one.template.pattern and other.template.pattern):
        return False
    first = list(one.template.pattern.type.parameters)
    second = list(other.template.pattern.type.parameters)
    if count is not None:
        # Between a member operator and a free one, the free one's first parameter is the object.
        if one.owner and not other.owner:
            second = second[1:]
        elif other.owner and not one.owner:
            first = first[1:]
        first = _with_arguments(first, count)
        second = _with_arguments(second, count)

    def plain(types: Sequence[Any]) -> list[Argument]:
        return [
            Expansion(plain([each.pattern])[0]) if isinstance(each, Expansion) else each.referent().bare
            for each in types
        ]

    forward = match_arguments(other.template.parameters, plain(second), plain(first)) is not None
    if not forward or match_arguments(one.template.parameters, plain(first), plain(second)) is None:
        return forward
    for mine, theirs in zip(first, second, strict=False):
        if isinstance(mine, Reference) and isinstance(theirs, Reference):
            ranks = [(not each.rvalue, each.target.qualifiers) for each in (mine, theirs)]
            if ranks[0] != ranks[1]:
                return ranks[0] > ranks[1]
    return False


def _with_arguments(parameters: list[Type], count: int) -> list[Type]:
    """The parameters that a call with so many arguments uses, and any pack."""
    return parameters[:count] + [each for each in parameters[count:] if isinstance(each, Expansion)]


# ---- auto


def placeholder(
    declared: Type, value: tree.Expression, node: syntax.Node | None, scope: Scope, concept: Span | None = None
) -> Type:
    """The type that `auto` or `concept auto` in a declared type makes it, given its initializer."""
    found = _deduce_auto(declared, value, node, scope)
    if concept and not constraints.accepts(concept, found, scope):
        raise SourceError(value.where, f"'{found}' does not satisfy '{' '.join(concept.texts)}'")
    return _replace_auto(declared, found)


def _deduce_auto(declared: Type, value: tree.Expression, node: syntax.Node | None, scope: Scope) -> Type:
    """[dcl.type.auto.deduct]"""
    if declared is DECLTYPE_AUTO:
        return declarators.declared_type(node, scope, value) if node else value.type
    deducer = Deducer([AUTO])
    if isinstance(value, tree.Braced) and declared.referent().bare is AUTO:
        if value.items and all(deducer.match_value(AUTO, item) for item in value.items) and deducer.bindings:
            template = lookup.in_library("std::initializer_list", scope, value.where)
            assert isinstance(template, Template)
            return templates.specialize_type(template, [deducer.bindings[AUTO]], value.where)
    elif deducer.match_value(declared, value) and isinstance(found := deducer.bindings.get(AUTO), Type):
        return found
    raise SourceError(value.where, f"cannot deduce '{declared}' from '{value.type}'")


def _replace_auto(declared: Type, found: Type) -> Type:
    match declared:
        case Qualified():
            return _replace_auto(declared.bare, found).qualified(declared.qualifiers)
        case Pointer():
            return _replace_auto(declared.target, found).pointer()
        case Reference():
            return _replace_auto(declared.target, found).reference(declared.rvalue)
        case Array():
            return _replace_auto(declared.element, found).array(declared.length)
        case FunctionType():
            return declared.returning(_replace_auto(declared.result, found))
    return found
