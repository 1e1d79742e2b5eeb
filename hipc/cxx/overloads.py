"""Overload resolution [over.match]."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import field
from typing import Any

from hipc.base.diagnostics import FatalError, SourceError
from hipc.base.records import record
from hipc.base.source import Token
from hipc.cxx import classes, constraints, conversions, deduction, functions, lookup, special
from hipc.model import tree
from hipc.model.symbols import Alias, Broken, Candidate, Function, Overloads, Scope, Template
from hipc.model.types import CONST, UNRESOLVED, Class, Expansion, Reference, Type, spell
from hipc.parsing.outline import CONSTRUCTOR, CONVERSION

MAX_NOTES = 8


@record
class Viable:
    """A function that can take the call. The first conversion is the object's; None where there is nothing to rank."""

    function: Function
    values: list[tree.Expression]
    conversions: list[conversions.Conversion | None]
    candidate: Candidate | None = None  # the function itself, or its template or alias


@record
class Resolution:
    """One call to resolve. With `operator`, a function that is no member takes the object as its first argument."""

    values: Sequence[tree.Expression]
    where: Token
    scope: Scope
    object: tree.Expression | None = None
    explicit: Sequence[Any] | None = None
    operator: bool = False
    user_conversions: bool = True
    from_list: bool = False  # whether the values are the items of a braced list
    viable: list[Viable] = field(default_factory=list)
    rejected: list[tuple[Function | Template | Broken, str | tuple[tree.Expression, Type]]] = field(
        default_factory=list
    )
    question: Hashable = None  # all that the outcome depends on, if it can be remembered
    is_repeated: bool = False  # whether a like call has been resolved, so that only its winner was considered

    def consider_once(self, candidates: Sequence[Candidate]) -> Resolution:
        """As `consider`, for a caller that wants only the `best`. A file makes the same few calls over and over."""
        operands = [self.object, *self.values] if self.object else self.values
        if len(candidates) > 1 and not self.scope.lenient and all(each.type is not UNRESOLVED for each in operands):
            explicit = None if self.explicit is None else tuple(self.explicit)
            form = self.object is None, self.operator, self.from_list, self.scope.probing
            self.question = tuple(candidates), explicit, form, *map(_kind, operands)
            if winner := self.scope.unit.file.winners.get(self.question):
                self.is_repeated = True
                return self.consider([winner])
        return self.consider(candidates)

    def consider(self, candidates: Iterable[Candidate]) -> Resolution:
        for candidate in candidates:
            if isinstance(candidate, Broken):
                if not candidate.ignorable:
                    raise lookup.blame(candidate.error, self.where, "this call considers that declaration")
                self.rejected.append((candidate, ""))
            elif isinstance(candidate, Alias):
                aliased = lookup.in_library(candidate.target, self.scope, self.where)
                assert isinstance(aliased, Overloads)
                for each in aliased.candidates:
                    if not isinstance(each, Function | Template):
                        self.consider([each])
                    elif viable := self._try(each, [candidate.first_argument(self.where), *self.values]):
                        del viable.conversions[1]
                        viable.candidate = candidate
            else:
                self._try(candidate, list(self.values))
        return self

    def _try(self, candidate: Function | Template, values: list[tree.Expression]) -> Viable | None:
        function = candidate.pattern if isinstance(candidate, Template) else candidate
        assert function
        ranked: list[conversions.Conversion | None] = [None]
        if function.owner and self.object and function.name != CONSTRUCTOR:
            ranked[0] = _object_conversion(self.object, function)
            if ranked[0] is None:
                return self._reject(candidate, f"it cannot be called on this '{self.object.type}'")
        elif self.operator and self.object:
            values = [self.object, *values]
            ranked = []
        if isinstance(candidate, Template):
            parameters = function.type.parameters
            if len(values) > len(parameters) and not function.type.variadic and Expansion not in map(type, parameters):
                return self._reject(candidate, "it takes fewer arguments")
            try:
                function = deduction.for_call(candidate, self.explicit, values, self.where)
            except SourceError as error:
                if isinstance(error, FatalError) and function.on_device:
                    raise
                return self._reject(candidate, error.message)
        elif self.explicit is not None:
            return None
        parameters = function.type.parameters
        if len(values) > len(parameters) and not function.type.variadic:
            return self._reject(candidate, "it takes fewer arguments")
        if len(values) < len(parameters) and len(values) not in function.defaults:
            return self._reject(candidate, "it takes more arguments")
        if function.constraint and not constraints.is_satisfied(*function.constraint):
            return self._reject(candidate, constraints.unsatisfied(function.constraint[0]))
        for value, parameter in zip(values, parameters, strict=False):
            # Copying from a conversion's result would be a second user's conversion [over.best.ics].
            copies = self.from_list and isinstance(value, tree.Braced) and len(values) == 1
            user = self.user_conversions and not (copies and parameter.referent().bare is function.owner)
            conversion = conversions.implicit(value, parameter, self.scope, user)
            if conversion is None:
                return self._reject(candidate, (value, parameter))
            ranked.append(conversion)
        ranked += [conversions.Conversion(conversions.ELLIPSIS)] * (len(values) - len(parameters))
        self.viable.append(Viable(function, values, ranked, candidate))
        return self.viable[-1]

    def _reject(self, candidate: Function | Template, reason: str | tuple[tree.Expression, Type]) -> Viable | None:
        self.rejected.append((candidate, reason))
        return None

    def undominated(self) -> list[Viable]:
        """The best function, or several if none is best. The device's are preferred to the host's."""
        if len(self.viable) < 2:
            return self.viable
        viable = [each for each in self.viable if each.function.on_device] or self.viable
        best = viable[0]
        for each in viable[1:]:
            if not self._beats(best, each):
                best = each
        rivals = [each for each in viable if each is best or not self._beats(best, each)]
        if len(rivals) > 1:
            rivals = [
                each for each in viable if not any(self._beats(other, each) for other in viable if other is not each)
            ]
        return [each for each in rivals if not each.function.in_library] or rivals

    def _beats(self, one: Viable, other: Viable) -> bool:
        """[over.match.best]"""
        better = False
        for mine, theirs in zip(one.conversions, other.conversions, strict=False):
            order = conversions.compare(mine, theirs) if mine and theirs else 0
            if order > 0:
                return False
            better = better or order < 0
        first = one.function
        second = other.function
        if better:
            return True
        if bool(first.template) != bool(second.template):
            return not first.template
        if first.owner and second.owner and first.owner is not second.owner and first.name == second.name:
            return classes.base_path(first.owner, second.owner) is not None  # it hides the one that is inherited
        count = len(one.values)
        if deduction.prefers(first, second, count):
            return True
        return constraints.is_preferred(first, second) and not deduction.prefers(second, first, count)

    def best(self, name: str) -> Viable:
        found = self.undominated()
        if len(found) == 1:
            if self.question and found[0].candidate:
                self.scope.unit.file.winners[self.question] = found[0].candidate
            return found[0]
        values = [self.object, *self.values] if self.operator and self.object else self.values
        given = ", ".join("{...}" if isinstance(each, tree.Braced) else str(each.type) for each in values)
        if found:
            notes = [(each.function.where, f"'{_signature(each.function)}' is one candidate") for each in found]
            raise SourceError(self.where, f"the call of '{name}' with ({given}) is ambiguous", notes[:MAX_NOTES])
        library_notes: list[tuple[Token, str]] = []
        notes = []
        for candidate, reason in self.rejected:
            if isinstance(candidate, Broken):
                notes.append((candidate.error.where, f"a candidate could not be read: {candidate.error.message}"))
            else:
                function = candidate.pattern if isinstance(candidate, Template) else candidate
                why = reason if isinstance(reason, str) else conversions.mismatch(*reason).message
                if function and not (function.in_library and self.operator):  # the library's are for its own types
                    kept = library_notes if function.in_library else notes
                    kept.append((candidate.where, f"'{_signature(function)}' does not fit: {why}"))
        if self.rejected and all(isinstance(candidate, Broken) for candidate, _ in self.rejected):
            broken = self.rejected[0][0]
            assert isinstance(broken, Broken)
            raise lookup.blame(broken.error, self.where, f"'{name}' is needed here")
        raise SourceError(
            self.where, f"no '{name}' can be called with ({given})", (notes + library_notes[:3])[:MAX_NOTES]
        )


def _kind(value: tree.Expression) -> object:
    """All that ranking and deduction see of an argument, unless it is a braced list or a set of overloads."""
    is_null = type(value) is tree.Constant and value.is_null_literal
    return value.type, value.category, is_null, type(value) is tree.String


def _signature(function: Function) -> str:
    return f"{function}({', '.join(map(spell, function.type.parameters))})"


def _object_conversion(object: tree.Expression, function: Function) -> conversions.Conversion | None:
    """The implicit object parameter takes an rvalue unless a ref-qualifier says otherwise [over.match.funcs]."""
    qualifiers = function.type.this_qualifiers
    reference = function.type.this_reference
    is_lvalue = object.category == tree.LVALUE
    if object.type.qualifiers & ~qualifiers:
        return None
    if reference == "&&" and is_lvalue:
        return None
    if reference == "&" and not is_lvalue and qualifiers != CONST:
        return None
    return conversions.Conversion(
        conversions.EXACT, (), None, object.type.bare.qualified(qualifiers).reference(reference == "&&")
    )


def conversion_functions(cls: Class) -> list[Candidate]:
    members = classes.open_members(cls)
    if members is None:
        return []
    found = classes.declared(cls, CONVERSION)
    hidden = {each.type.result for each in found if isinstance(each, Function)}
    for base in members.bases:
        assert isinstance(base.type, Class)
        found += [
            each
            for each in conversion_functions(base.type)
            if not (isinstance(each, Function) and each.type.result in hidden)
        ]
    return found


def is_explicit(candidate: Candidate) -> bool:
    function = candidate.pattern if isinstance(candidate, Template) else candidate
    return isinstance(function, Function) and "explicit" in function.words


def user_conversion(
    value: tree.Expression, target: Type, scope: Scope, explicit: bool = False
) -> conversions.Conversion | None:
    """By a constructor or a conversion function [over.match.copy, over.match.conv].

    If the choice is ambiguous, the conversion's `function` is None.
    """
    where = value.where
    source = value.type.bare
    resolution = Resolution([value], where, scope, user_conversions=False)
    if isinstance(target, Class) and classes.open_members(target) and classes.declares(target, CONSTRUCTOR):
        resolution.consider(each for each in special.constructors(target, where) if not is_explicit(each))
        resolution.viable = [each for each in resolution.viable if not is_explicit(each.function)]  # by a condition
        for viable in resolution.viable:
            del viable.conversions[0]
    after: dict[Function, conversions.Conversion] = {}
    candidates = conversion_functions(source) if isinstance(source, Class) else []
    for candidate in candidates:
        if isinstance(candidate, Template):
            try:
                candidate = deduction.for_conversion(candidate, target, where)
            except FatalError:
                raise
            except SourceError:
                continue
        if type(candidate) is Function and candidate.constraint and not constraints.eligible([candidate]):
            continue
        if isinstance(candidate, Function) and (ranked := _object_conversion(value, candidate)):
            result = functions.result_type(candidate, where)
            if isinstance(target, Reference) and not isinstance(result, Reference):
                continue
            second = conversions.implicit(placeholder(result, where), target, scope, user=False)
            if second and (not is_explicit(candidate) or (explicit and second.rank == conversions.EXACT)):
                resolution.viable.append(Viable(candidate, [], [ranked]))
                after[candidate] = second

    def cost(viable: Viable) -> tuple[int, ...]:
        second = after.get(viable.function, conversions.IDENTITY)
        return (second.rank, *second.cost)

    if not resolution.viable:
        return None
    # The conversion of the result decides only between functions that take the source equally well.
    firsts = {each.conversions[0] for each in resolution.viable if each.conversions[0]}
    unbeaten = {one for one in firsts if not any(conversions.compare(other, one) < 0 for other in firsts)}
    tied = [each for each in resolution.viable if each.conversions[0] in unbeaten]
    least = min(map(cost, tied))
    resolution.viable = [each for each in tied if cost(each) == least]
    found = resolution.undominated()
    return conversions.Conversion(conversions.USER, least, found[0].function if len(found) == 1 else None)


def placeholder(type: Type, where: Token) -> tree.Expression:
    """An expression that is never evaluated, as a function that returns this type would give."""
    if not isinstance(type, Reference):
        return tree.Expression(where, type.bare if type.is_scalar else type.referent())
    expression = tree.Expression(where, type.referent())
    expression.category = tree.XVALUE if type.rvalue else tree.LVALUE
    return expression
