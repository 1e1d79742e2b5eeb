"""Keeps what has been learnt of the device library for the next compilation in this process.

More than half of a small kernel's analysis goes to the library functions that it calls. They see none of the user's
declarations, so their meaning depends only on the configuration, with two exceptions: a file can specialize the
library's templates, and can declare functions that those templates find by argument. Such a file gets its own unit.
"""

from __future__ import annotations

from itertools import pairwise

from hipc.library import index
from hipc.model import types
from hipc.model.symbols import LIBRARY, ClassScope, Namespace, Pending, Scope, Unit
from hipc.parsing.outline import Declaration
from hipc.targets import Configuration

MAX_UNITS = 16

_idle: dict[Configuration, Unit] = {}  # a unit in use is not here, so threads never share one


def take(configuration: Configuration) -> Unit | None:
    return _idle.pop(configuration, None)


def affects_library(pendings: list[Pending], unit: Unit) -> bool:
    """Whether a file's declarations could change the meaning of library code that the unit has read."""
    return any(
        _is_in_library_namespace(pending.table)
        or (not pending.table.prefix and not unit.sought_by_library.isdisjoint(pending.declaration.names))
        or _specializes_library(pending.declaration, unit)
        for pending in pendings
    )


def _is_in_library_namespace(scope: Scope) -> bool:
    while scope.parent and scope.parent.parent:
        scope = scope.parent
    return isinstance(scope, Namespace) and scope.parent is not None and scope.index is not None


def _specializes_library(declaration: Declaration, unit: Unit) -> bool:
    if "template" not in declaration.words:
        return False
    run, start = declaration.span.run, declaration.span.start
    qualifiers = run.texts[declaration.name_at : max(declaration.owner_end, 0)]
    head = run.texts[start : run.find(start, "{", ";")]
    has_arguments = any(pair[0] in declaration.names and pair[1] == "<" for pair in pairwise(head))
    is_primary = head[1:2] == ["<"] and head[2:3] != [">"] and not qualifiers and not has_arguments
    names = index.load(unit.configuration.dialect).names
    return not is_primary and not names.isdisjoint(
        [*declaration.names, *qualifiers]
    )


def give_back(unit: Unit) -> None:
    """Forget the user's file, and keep the rest."""
    root = unit.root
    root.entries = {
        name: kept for name, each in root.entries.items() if (kept := [entry for entry in each if entry[0] == LIBRARY])
    }
    root.pending = {
        name: waiting
        for name, each in root.pending.items()
        if (waiting := [one for one in each if one.position == LIBRARY])
    }
    root.pending_directives = [each for each in root.pending_directives if each.position == LIBRARY]
    root.directives = [each for each in root.directives if each[0] == LIBRARY]
    root.children = {name: child for name, child in root.children.items() if child.index}
    root.inlined = [child for child in root.inlined if child.index]
    for table, pending in unit.adoptions:
        if pending.position != LIBRARY:
            table.adopted.discard(pending)
    for template, arguments in unit.instances:
        if not all(map(_is_the_librarys, arguments)):
            template.instances.pop(arguments, None)
    unit.start_file()
    if len(_idle) < MAX_UNITS:
        _idle[unit.configuration] = unit


def _is_the_librarys(argument: object) -> bool:
    match argument:
        case types.Fundamental():
            return True
        case (
            types.Qualified(bare=inner)
            | types.Pointer(target=inner)
            | types.Reference(target=inner)
            | types.Array(element=inner)
        ):
            return _is_the_librarys(inner)
        case types.Value():
            return isinstance(argument.value, int) and _is_the_librarys(argument.type)
        case types.Pack():
            return all(map(_is_the_librarys, argument.items))
        case types.Tag(home=home) if argument.where.source.in_library and all(
            map(_is_the_librarys, argument.arguments)
        ):
            return _is_the_librarys(home.owner) if isinstance(home, ClassScope) else isinstance(home, Namespace)
    return False
