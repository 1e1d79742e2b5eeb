"""Access control [class.access].

Access can change a value only where code asks whether other code is well-formed: in `decltype`, in a trait, or while
template arguments are substituted. So it is checked only in a scope that is `probing`.
"""

from __future__ import annotations

from collections.abc import Iterator

from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.cxx import classes, lookup, templates
from hipc.model.symbols import ClassScope, Scope
from hipc.model.types import Class, Type
from hipc.parsing.outline import DESTRUCTOR, Declaration


def check_member(named_in: Type, name: str, where: Token, scope: Scope, declared_at: Token | None = None) -> None:
    """`declared_at` tells which of several overloads is meant."""
    cls = named_in.bare
    if scope.probing and isinstance(cls, Class) and cls.members and not _reaches(cls, name, declared_at, scope):
        raise SourceError(where, f"this member of '{cls}' is not accessible here")


def check_base(derived: Type, base: Type, where: Token, scope: Scope) -> None:
    """Check a conversion between a class and its base. Any other pair of types passes."""
    path = classes.base_path(derived, base) if scope.probing else None
    if not path:
        return
    if _occurrences(derived, base) > 1:
        raise SourceError(where, f"'{derived}' has more than one base '{base}'")
    if not all(_permits(field.access, field.owner, scope) for field in path):
        raise SourceError(where, f"the base '{base}' of '{derived}' is not accessible here")


def check_destructor(type: Type, where: Token, scope: Scope) -> None:
    cls = type.innermost()
    if not scope.probing or not isinstance(cls, Class):
        return
    declared = classes.declares(classes.complete(cls, where), DESTRUCTOR)
    if any(each.span.texts[-2] == "delete" for each in declared):
        raise SourceError(where, f"the destructor of '{cls}' is deleted")
    if not all(_permits(each.access, cls, scope) for each in declared):
        raise SourceError(where, f"the destructor of '{cls}' is not accessible here")
    if not declared:
        for field in classes.subobjects(cls):
            check_destructor(field.type, where, inside(cls, probing=True))


def inside(cls: Class, probing: bool) -> Scope:
    """The scope of a member function that the compiler writes."""
    scope = Scope(classes.members_of(cls))
    scope.probing = probing
    return scope


def _occurrences(derived: Type, base: Type) -> int:
    if derived.bare is base.bare:
        return 1
    return sum(_occurrences(field.type, base) for field in classes.members_of(derived).bases)


def _reaches(cls: Class, name: str, declared_at: Token | None, scope: Scope) -> bool:
    named = classes.declares(cls, name)
    if named:
        meant = [each for each in named if declared_at in each.span.run.tokens[each.span.start : each.span.end]]
        if declared_at and not meant:  # a using-declaration brought it in, or the compiler wrote it
            meant = [each for each in named if "using" in each.words]
            return not meant or any(_permits(each.access, cls, scope) for each in meant)
        return any(_permits(each.access, cls, scope) for each in meant or named)
    for base in classes.members_of(cls).bases:
        assert isinstance(base.type, Class)
        if not name.startswith("(") and lookup.in_class(classes.members_of(base.type), name):
            return _permits(base.access, cls, scope) and _reaches(base.type, name, declared_at, scope)
    return True


def _permits(access: str, cls: Class, scope: Scope) -> bool:
    """Whether code in this scope may use what a class declares with this access."""
    if access == "public":
        return True
    friends = {word for each in _friend_declarations(cls) for word in each.span.texts}
    aliased = [lookup.unqualified(word, classes.members_of(cls), cls.where, True) for word in _named_types(cls)]
    asker: Scope | None = scope
    while asker:
        if asker.function and asker.function.name in friends:
            return True
        if isinstance(asker, templates.ArgumentScope) and asker.template_name in friends:
            return True
        if isinstance(asker, ClassScope):
            owner = asker.owner
            if owner is cls or owner.name in friends or owner in aliased:
                return True
            if access == "protected" and classes.base_path(owner, cls) is not None:
                return True
        asker = asker.parent
    return False


def _friend_declarations(cls: Class) -> list[Declaration]:
    outlined = cls.definition[0].outline if cls.definition else None
    return [each for each in outlined or () if "friend" in each.words]


def _named_types(cls: Class) -> Iterator[str]:
    """The `T` of each `friend T;`, which may be an alias or a template's parameter."""
    for declaration in _friend_declarations(cls):
        if len(declaration.span.texts) == 3:
            yield declaration.span.texts[1]
