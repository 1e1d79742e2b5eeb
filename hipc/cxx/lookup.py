"""Name lookup [basic.lookup]: unqualified, qualified, in classes, and by argument."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from hipc.base.diagnostics import FatalError, SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import access, classes, declarations, declarators, expressions, namespaces, templates
from hipc.model import tree
from hipc.model.symbols import (
    EVERYTHING,
    LIBRARY,
    Alias,
    Broken,
    Builtin,
    Candidate,
    ClassScope,
    Function,
    HostBlock,
    Namespace,
    Overloads,
    PackCursor,
    Scope,
    Symbol,
    Table,
    Template,
    Variable,
)
from hipc.model.types import (
    AUTO,
    AlignedTypedef,
    Array,
    Class,
    Enum,
    Expansion,
    FunctionType,
    Pack,
    Pointer,
    Reference,
    SymbolicExpression,
    SymbolicMember,
    Tag,
    TemplateParameter,
    Type,
    flatten,
)
from hipc.parsing import keywords, syntax
from hipc.parsing.parser import Kind, Parser
from hipc.parsing.spans import Span

HOST_SHAPES = "__hipc::host"
MAX_TRAIL = 12
T = TypeVar("T")
Entries = list[tuple[int, Symbol]]


class Undeclared(FatalError):
    """No template argument could have declared this name, so it is never a mere substitution failure."""

    qualified = False


class _EmptyPack(Exception):
    pass


# ---- Names as they are written


def resolve(name: syntax.Name, scope: Scope, types_only: bool = False) -> Symbol | None:
    """What a name means, leaving aside the template arguments of its last part. None if it is not declared."""
    if name.meant_in is scope and not types_only:
        return name.meaning  # type: ignore[no-any-return]
    symbol: Symbol | None
    if isinstance(name.operand, Span):
        symbol = declarators.type_operator(name, name.operand, scope)
    elif name.qualifier is None:
        symbol = unqualified(name.text, scope, name.where, types_only) if name.text else scope.unit.file.root
        symbol = _host_shape(name, scope) if symbol is None else symbol
    elif name.qualifier.text in ("std", "thrust") and (shape := _host_shape(name, scope)):
        symbol = shape
    else:
        owner = qualifier(name.qualifier, scope)
        symbol = member(owner, name.text, name.where, scope, types_only)
        if scope.probing and isinstance(owner, Class) and not isinstance(symbol, Overloads):
            _check_access(owner, name, scope)
    name.alignment = 0
    if type(symbol) is AlignedTypedef:
        symbol, name.alignment = symbol.target, symbol.alignment
    if scope.cursor and isinstance(symbol, Pack | TemplateParameter):
        symbol = _element(symbol, scope.cursor, name.where)
    if not types_only:
        name.meaning, name.meant_in = symbol, scope
    return symbol


def _check_access(owner: Class, name: syntax.Name, scope: Scope) -> None:
    """A specialization may name a private member outright [temp.spec.general], so only a dependent name can fail."""
    part = name.qualifier
    while part and part.arguments is None and part.operand is None and scope.local(part.text) is None:
        part = part.qualifier
    if part:
        access.check_member(owner, name.text, name.where, scope)


def _host_shape(name: syntax.Name, scope: Scope) -> Symbol | None:
    shapes = scope.lenient and in_library(HOST_SHAPES, scope, name.where)
    return member(shapes, name.text, name.where, scope) if isinstance(shapes, Namespace) else None


def require(name: syntax.Name, scope: Scope, types_only: bool = False) -> Symbol:
    symbol = resolve(name, scope, types_only)
    if symbol is None:
        raise undeclared(name, scope)
    return symbol


def qualifier(name: syntax.Name, scope: Scope) -> Namespace | Type:
    """What a name before `::` means."""
    symbol = resolve(name, scope)
    if not isinstance(symbol, Namespace | Type | Template | Pack):
        symbol = resolve(name, scope, types_only=True)
        if symbol is None:
            raise undeclared(name, scope, qualifies=True)
    return symbol if isinstance(symbol, Namespace) else declarators.as_type(symbol, name, scope).bare


def member(owner: Namespace | Type, name: str, where: Token, scope: Scope, types_only: bool = False) -> Symbol | None:
    if isinstance(owner, Namespace):
        entries = _in_namespace(owner, name, scope.horizon, set())
        if owner.refusal and not entries:
            raise unsupported(where, owner.refusal)
        return _merge(entries, name, where, types_only)
    if owner.dependent:
        return SymbolicMember(owner, name)
    if isinstance(owner, Enum):
        return _merge(owner.members.entries.get(name, []), name, where, types_only)
    if isinstance(owner, Class):
        members = classes.require_members(owner, where)
        entries = in_class(members, name)
        if members.unknown_base and not entries:
            raise members.unknown_base
        return _merge(entries, name, where, types_only)
    raise SourceError(where, f"'{owner}' is not a class, a namespace or an enumeration")


def unqualified(
    name: str, scope: Scope, where: Token, types_only: bool = False, skip_classes: bool = False
) -> Symbol | None:
    horizon = scope.horizon
    nominated: list[Namespace] = []
    current: Scope | None = scope
    while current:
        if name in current.names:
            symbol = current.names[name]
            if isinstance(symbol, Broken):
                raise symbol.error
            if not types_only or _names_type(symbol):
                return symbol
        if isinstance(current, ClassScope):
            entries = [] if skip_classes else in_class(current, name, unqualified=True)
        elif isinstance(current, Table):
            if current.parent is None and horizon != LIBRARY:  # the user's code may stand in a library's namespace
                current = scope.unit.file.root
            entries = own(current, name, horizon)
            if current.pending_directives or current.directives:
                _nominate(current, horizon, nominated)
            for namespace in nominated:
                # A nominated namespace's names appear in the nearest one that encloses both it and the directive.
                if _encloses(current, namespace):
                    entries = entries + own(namespace, name, horizon)
        else:
            if current.directives:
                _nominate(current, horizon, nominated)
            current = current.parent
            continue
        if entries and (found := _merge(entries, name, where, types_only)) is not None:
            return found
        current = current.parent
    return None


def operator_functions(name: str, scope: Scope, where: Token) -> list[Candidate]:
    """What an operator's name finds here, passing over the members of enclosing classes [over.match.oper]."""
    found = unqualified(name, scope, where, skip_classes=True)
    return found.candidates if isinstance(found, Overloads) else []


def local(name: str, scope: Scope | None) -> Symbol | None:
    """What a name means in the blocks around here, those of host code included."""
    while scope:
        if name in scope.names:
            return scope.names[name]
        if isinstance(scope, HostBlock) and (entries := own(scope, name)):
            return entries[-1][1]
        scope = scope.parent
    return None


def in_library(path: str, scope: Scope, where: Token) -> Symbol:
    """One of the library's own declarations, such as `std::tuple_size`."""
    symbol: Symbol | None = scope.unit.library_root
    for name in path.split("::"):
        assert isinstance(symbol, Namespace)
        symbol = member(symbol, name, where, scope.at(LIBRARY))
    assert symbol is not None, path
    return symbol


# ---- Tables


def own(table: Table, name: str, horizon: int = EVERYTHING) -> Entries:
    """What one table declares by this name, up to a position."""
    if isinstance(table, Namespace) and name not in table.loaded:
        namespaces.load(table, name)
    if name in table.pending:
        declarations.force(table, name, horizon)
    entries = table.entries.get(name, [])
    if entries and horizon != EVERYTHING:
        entries = [entry for entry in entries if entry[0] <= horizon]
    if isinstance(table, Namespace):
        for inner in reversed(table.inlined):  # so that the library's come first
            entries = own(inner, name, horizon) + entries
    return entries


def _in_namespace(namespace: Namespace, name: str, horizon: int, seen: set[Namespace]) -> Entries:
    seen.add(namespace)
    entries = own(namespace, name, horizon)
    if entries:
        return entries
    for nominated in _directives(namespace, horizon):
        if nominated not in seen:
            entries = entries + _in_namespace(nominated, name, horizon, seen)
    return entries


def in_class(members: ClassScope, name: str, unqualified: bool = False) -> Entries:
    entries = own(members, name)
    if entries:
        return entries
    for base in members.bases:
        if not (unqualified and base in members.dependent_bases):
            entries = entries + in_class(classes.members_of(base.type), name)
    return entries


def _directives(scope: Scope, horizon: int) -> list[Namespace]:
    if isinstance(scope, Table) and scope.pending_directives:
        namespaces.force_directives(scope, horizon)
    found = [namespace for position, namespace in scope.directives if position <= horizon]
    if isinstance(scope, Namespace):
        for inner in scope.inlined:
            found += _directives(inner, horizon)
    return found


def _nominate(scope: Scope, horizon: int, nominated: list[Namespace]) -> None:
    for namespace in _directives(scope, horizon):
        if namespace not in nominated:
            nominated.append(namespace)
            _nominate(namespace, horizon, nominated)


def _encloses(outer: Scope, inner: Scope | None) -> bool:
    if outer.parent is None:  # the file's global namespace and the library's are one to the language
        return True
    while inner and inner is not outer:
        inner = inner.parent
    return inner is outer


def is_callable(symbol: Symbol) -> bool:
    if isinstance(symbol, Template):
        return symbol.kind == "function"
    return isinstance(symbol, Function | Alias) or (isinstance(symbol, Broken) and symbol.is_function)


def _names_type(symbol: Symbol) -> bool:
    if isinstance(symbol, Template):
        return symbol.kind in ("class", "alias")
    return isinstance(symbol, Type | Namespace | Pack) or (isinstance(symbol, Broken) and not symbol.is_function)


def _merge(entries: Entries, name: str, where: Token, types_only: bool) -> Symbol | None:
    """One meaning from all that was found. The user's declarations hide the library's, but functions overload."""
    if types_only:
        entries = [entry for entry in entries if _names_type(entry[1])]
    if not entries:
        return None
    if len(entries) > 1:
        if {type(symbol) for _, symbol in entries} == {Function}:
            return Overloads(name, list({symbol: None for _, symbol in entries}))  # type: ignore[misc]
        if isinstance(entries[0][1], Builtin):  # declaring `printf` again does not make it the user's
            entries = [each for each in entries if not (isinstance(each[1], Function) and not each[1].text)]
        preferred = [entry for entry in entries if entry[0] != LIBRARY] or entries
        preferred = [entry for entry in preferred if not isinstance(entry[1], Tag)] or preferred  # [basic.scope.hiding]
        symbols = list(dict.fromkeys(symbol for _, symbol in preferred))
        if len(symbols) > 1 and not all(map(is_callable, symbols)):
            symbols = [symbol for symbol in symbols if not isinstance(symbol, Broken)] or symbols[:1]
            if len(shared := set(map(templates.template_of, symbols))) == 1 and (template := shared.pop()):
                return template  # the names of several bases that are instances of one template [temp.local]
            if len(symbols) > 1 and not all(map(is_callable, symbols)):
                raise SourceError(where, f"the name '{name}' is ambiguous")
        symbol = symbols[0]
    else:
        symbol = entries[0][1]
    if is_callable(symbol):
        return Overloads(name, callables(entries))
    if isinstance(symbol, Broken):
        raise blame(symbol.error, where, f"'{name}' is needed here")
    return symbol


def callables(entries: Entries) -> list[Candidate]:
    return list(dict.fromkeys(symbol for _, symbol in entries if is_callable(symbol)))  # type: ignore[misc]


def blame(error: SourceError, where: Token, note: str) -> SourceError:
    """A copy of a stored error, with one more note."""
    copy = type(error)(error.where, error.message, [*error.notes[: MAX_TRAIL - 1], (where, note)])
    copy.__dict__ = {**error.__dict__, "notes": copy.notes}
    return copy


# ---- Argument-dependent lookup


def by_argument(name: str, arguments: Iterable[tree.Expression], scope: Scope) -> list[Candidate]:
    tables: dict[Table, None] = {}
    for argument in arguments:
        if not argument.type.is_integer and not argument.type.is_float:
            tables.update(dict.fromkeys(_associated(argument.type, set())))
    horizon = EVERYTHING if tables and templates.is_instantiated(scope) else scope.horizon
    if horizon != scope.horizon == LIBRARY:
        scope.unit.sought_by_library.add(name)
    return callables([entry for table in tables for entry in own(table, name, horizon)])


def _associated(argument: object, seen: set[Type]) -> Iterator[Table]:
    """The scopes that a type brings to a call [basic.lookup.argdep]."""
    if not isinstance(argument, Type) or argument.bare in seen:
        return
    argument = argument.bare
    seen.add(argument)
    match argument:
        case Pointer(target=inner) | Reference(target=inner) | Array(element=inner):
            yield from _associated(inner, seen)
        case FunctionType():
            for each in (argument.result, *argument.parameters):
                yield from _associated(each, seen)
        case Tag():
            yield from _homes(argument)
            for each_argument in flatten(argument.arguments):
                yield from _associated(each_argument, seen)


def _homes(tag: Tag) -> Iterator[Table]:
    """Where a class and its bases are declared, and their friends. A base's template arguments bring nothing."""
    home: Scope | None = tag.home
    if isinstance(home, ClassScope):
        yield home.friends
    while home and not (isinstance(home, Namespace) and not namespaces.is_inlined(home)):
        home = home.parent
    if isinstance(home, Namespace):
        yield home if home.parent else home.unit.file.root
    if isinstance(tag, Class) and (members := classes.open_members(tag)):
        yield members.friends
        for base in members.bases:
            assert isinstance(base.type, Class)
            yield from _homes(base.type)


# ---- Packs


def expand(evaluate: Callable[[Scope], T], scope: Scope) -> tuple[list[T], bool]:
    """Evaluate a pattern for each element of the packs that it names. True if they are still symbolic."""
    results: list[T] = []
    while True:
        inner = Scope(scope)
        inner.cursor = cursor = PackCursor(len(results))
        try:
            results.append(evaluate(inner))
        except _EmptyPack:
            return [], False
        if cursor.symbolic or cursor.length is None:
            return results[:1], True
        if len(results) == cursor.length:
            return results, False


def _element(symbol: Pack | TemplateParameter, cursor: PackCursor, where: Token) -> Symbol:
    if isinstance(symbol, TemplateParameter):
        cursor.symbolic |= symbol.pack
        return symbol
    if cursor.length not in (None, len(symbol.items)):
        raise SourceError(where, "packs of different lengths are expanded together")
    cursor.length = len(symbol.items)
    if not symbol.items:
        raise _EmptyPack
    if len(symbol.items) == 1 and isinstance(symbol.items[0], Expansion):  # an alias was given a symbolic pack
        cursor.symbolic = True
        return symbol.items[0].pattern
    return symbol.items[cursor.index]  # type: ignore[no-any-return]


# ---- Answering the parser


class Names:
    """The parser's view of a scope."""

    def __init__(self, scope: Scope) -> None:
        if scope.cursor:  # a pattern is parsed once for all elements, with its packs unexpanded
            scope = Scope(scope)
            scope.cursor = None
        self.scope, self.lenient = scope, scope.lenient

    def classify(self, name: syntax.Name) -> Kind:
        try:
            symbol = resolve(name, self.scope)
        except SourceError:
            if not self.lenient:
                raise
            symbol = None
        match symbol:
            case None:
                return "unknown"
            case TemplateParameter(kind=kind) | Pack(kind=kind):
                return "value" if kind == "value" else "type"
            case SymbolicMember() | SymbolicExpression(is_type=False):
                return "value"
            case Type():
                return "type"
            case Template(kind=kind):
                return "template" if kind in ("variable", "concept") else "type"
            case Overloads(candidates=candidates) if not {Template, Broken}.isdisjoint(map(type, candidates)):
                return "template"
        return "value"

    def is_member_template(self, access: syntax.Member) -> bool:
        try:
            owner = expressions.accessed_object(access, self.scope).type.bare
        except expressions.Dependent:
            return False
        found = isinstance(owner, Class) and member(owner, access.name.text, access.where, self.scope)
        return isinstance(found, Overloads) and any(isinstance(each, Template) for each in found.candidates)

    def undeclared(self, name: syntax.Name) -> SourceError:
        return undeclared(name, self.scope)

    def with_parameter(self, parameter: syntax.TypeId) -> Names:
        """While the rest of a signature is parsed, a parameter is a value of a type that is not known yet."""
        return (
            Names(Scope(self.scope, {parameter.name: Variable(parameter.name, AUTO, parameter.where)}))
            if parameter.name
            else self
        )


def parser(span: Span, scope: Scope, name_at: int = -1) -> Parser:
    return Parser(span, Names(scope), name_at)


def undeclared(name: syntax.Name, scope: Scope, qualifies: bool = False) -> SourceError:
    owner = qualifier(name.qualifier, scope) if name.qualifier else None
    if isinstance(owner, Type):
        return no_member(owner, name.text, name.where)
    for end in [at + 1 for at, character in enumerate(name.text) if character == "_"]:
        # The library refuses whole families by a prefix, such as `curand_`.
        family = member(owner or scope.unit.library_root, name.text[:end], name.where, scope.at(LIBRARY))
        if isinstance(family, Overloads) and isinstance(refusal := family.candidates[0], Broken):
            return FatalError(name.where, refusal.error.message)
    error = Undeclared(name.where, f"use of undeclared name '{name}'")
    error.qualified = qualifies or owner is not None
    if scope.horizon != LIBRARY and not scope.lenient:  # in host code the name is an unread header's, and no slip
        error.message += suggestion(name.text, _visible(owner or scope, not owner))
    return error


def no_member(owner: Type, name: str, where: Token) -> SourceError:
    members = owner.members if isinstance(owner, Class | Enum) else None
    known = [*members.entries, *members.pending] if members and not where.source.in_library else []
    return SourceError(where, f"'{owner}' has no member named '{name}'{suggestion(name, known)}")


def _visible(scope: Scope | None, outwards: bool) -> Iterator[str]:
    while scope:
        yield from scope.names
        if isinstance(scope, Table):
            yield from (*scope.entries, *scope.pending)
        if isinstance(scope, Namespace):
            if scope.index:
                yield from scope.index.names
            for inner in scope.inlined:
                yield from _visible(inner, outwards=False)
        if not outwards:
            return
        scope = scope.parent
    yield from sorted(keywords.FUNDAMENTAL | keywords.SPECIFIERS)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A known name that is one slip of the fingers away: a letter missing, added, changed or swapped."""

    def shortened(word: str) -> set[str]:
        return {word[:index] + word[index + 1 :] for index in range(len(word) + 1)}

    if len(name) <= 3:
        return ""
    wanted, ends = shortened(name.lower()), (name[:1].lower(), name[-1:].lower())
    for word in known:
        close = abs(len(word) - len(name)) <= 1 and (word[:1].lower() == ends[0] or word[-1:].lower() == ends[1])
        if close and word != name and not wanted.isdisjoint(shortened(word.lower())):
            return f"; did you mean '{word}'?"
    return ""
