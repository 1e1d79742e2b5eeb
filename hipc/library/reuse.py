"""Hands what has been read of the device library on to the next compilation in this process.

More than half of a small kernel's analysis goes to the library functions that it calls. They see none of the user's
declarations, so their meaning depends only on the configuration. There are two exceptions: a file can specialize the
library's templates or add to its namespaces, and can declare functions that those templates find by argument. Such a
file gets a library of its own, which is not handed on.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from hipc.cxx.namespaces import Placed
from hipc.library import index
from hipc.model.symbols import File, Unit
from hipc.parsing.outline import Declaration
from hipc.targets import Configuration

MAX_UNITS = 16

_idle: dict[Configuration, Unit] = {}  # a unit in use is not here, so threads never share one


def take(configuration: Configuration, items: Sequence[Placed]) -> Unit | None:
    """An idle unit whose library these declarations cannot affect."""
    unit = _idle.pop(configuration, None)
    if unit and _affects_library(items, unit):
        _idle[configuration] = unit
        return None
    return unit


def give_back(unit: Unit, items: Sequence[Placed]) -> None:
    """Call after a compilation without errors. The library may have sought more names meanwhile."""
    if len(_idle) < MAX_UNITS and not _affects_library(items, unit):
        unit.file = File(unit)
        _idle[unit.configuration] = unit


def _affects_library(items: Sequence[Placed], unit: Unit) -> bool:
    for around, declaration in items:
        if around and around[0].path[0] in unit.library.root.children:
            return True
        if declaration is None:
            continue
        is_global = all(body.inline or body.path == [""] for body in around)
        if is_global and not unit.sought_by_library.isdisjoint(declaration.names):
            return True
        specialized = _specialized_names(declaration)
        if specialized and not index.load(unit.configuration.dialect).names.isdisjoint(specialized):
            return True
    return False


def _specialized_names(declaration: Declaration) -> list[str]:
    """The names in a declaration, with their qualifiers, unless it declares a template afresh or no template."""
    if "template" not in declaration.words:
        return []
    run, start = declaration.span.run, declaration.span.start
    qualifiers = run.texts[declaration.name_at : max(declaration.owner_end, 0)]
    head = run.texts[start : run.find(start, "{", ";")]
    has_arguments = any(name in declaration.names and after == "<" for name, after in pairwise(head))
    has_parameters = head[1:2] == ["<"] and head[2:3] != [">"]
    if has_parameters and not qualifiers and not has_arguments:
        return []
    return [*declaration.names, *qualifiers]
