"""Namespaces [basic.namespace]: filling them with unparsed declarations from the file and from the library."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from hipc.base.diagnostics import SourceError
from hipc.cxx import declarations
from hipc.model.symbols import LIBRARY, Index, Namespace, Pending, Table, Unit
from hipc.parsing.outline import Declaration, NamespaceBody, outline
from hipc.parsing.spans import Span


class Placed(NamedTuple):
    """One of the user's declarations, or none for the opening of a namespace, with the namespaces around it."""

    around: tuple[NamespaceBody, ...]
    declaration: Declaration | None


def placed(span: Span, around: tuple[NamespaceBody, ...] = ()) -> Iterator[Placed]:
    for item in outline(span):
        if isinstance(item, NamespaceBody):
            yield Placed((*around, item), None)
            yield from placed(item.body, (*around, item))
        else:
            yield Placed(around, item)


def enter(items: Iterable[Placed], root: Namespace) -> list[Pending]:
    """Index the user's declarations."""
    pendings = []
    for around, declaration in items:
        namespace = root
        for body in around:
            for name in body.path:
                namespace = _opened(namespace, name, body)
        if declaration:
            pendings.append(postpone(declaration, namespace, declaration.span.start + 1))
    return pendings


def _opened(parent: Namespace, name: str, body: NamespaceBody) -> Namespace:
    """The namespace that `namespace name {` names. It may be the library's, unless that only refuses the name."""
    row = parent.unit.library.root.children.get(name) if parent.parent is None else None
    if row and not Index(*row).head:
        parent = parent.unit.library_root
    return child(parent, name, body.head.start + 1, body.inline or not name)


def postpone(declaration: Declaration, table: Table, position: int) -> Pending:
    pending = Pending(declaration, table, position)
    if declaration.owner_end >= 0 and isinstance(table, Namespace):
        table.unit.file.out_of_line.setdefault(declaration.names[0], []).append(pending)
    elif {"using", "namespace"} <= declaration.words:
        table.pending_directives.append(pending)
    else:
        for name in dict.fromkeys(declaration.names):
            table.pending.setdefault(name, []).append(pending)
    return pending


def child(parent: Namespace, name: str, position: int, inline: bool = False) -> Namespace:
    if name not in parent.children:
        row = parent.index.children.get(name) if parent.index else None
        namespace = parent.children[name] = Namespace(parent.unit, parent, name, row and Index(*row))
        parent.add(name, namespace, LIBRARY if row else position)
        if inline:
            parent.inlined.append(namespace)
        open_library(namespace)
    return parent.children[name]


def is_inlined(namespace: Namespace) -> bool:
    return isinstance(namespace.parent, Namespace) and namespace in namespace.parent.inlined


def open_library(namespace: Namespace) -> None:
    """Take from the index what does not wait for a name."""
    if index := namespace.index:
        namespace.refusal = index.head[0].strip('"') if index.head else None
        namespace.pending_directives += [from_library(namespace, number) for number in index.directives]
        for name in index.inlined:
            child(namespace, name, LIBRARY, inline=True)


def load(namespace: Namespace, name: str) -> None:
    namespace.loaded.add(name)
    if index := namespace.index:
        if name in index.children:
            child(namespace, name, LIBRARY)
        if name in index.names:
            found = [from_library(namespace, number) for number in index.names[name]]
            namespace.pending[name] = found + namespace.pending.get(name, [])


def from_library(namespace: Namespace, number: int) -> Pending:
    known = namespace.unit.library_declarations
    if number not in known:
        known[number] = Pending(namespace.unit.library.declaration(number), namespace, LIBRARY)
    return known[number]


def out_of_line(unit: Unit, name: str) -> list[Pending]:
    """The declarations, the library's and the user's, of qualified names that end in this one."""
    found = []
    for path, number in unit.library.out_of_line.get(name, ()):
        namespace = unit.library_root
        for part in path:
            namespace = child(namespace, part, LIBRARY)
        found.append(from_library(namespace, number))
    return found + unit.file.out_of_line.get(name, [])


def force_directives(table: Table, horizon: int) -> None:
    while table.pending_directives and table.pending_directives[0].position <= horizon:
        pending = table.pending_directives.pop(0)
        with suppress(SourceError):  # a namespace of host code that hipc never saw has no names to offer
            declarations.declare(pending.declaration, table.at(pending.position))
