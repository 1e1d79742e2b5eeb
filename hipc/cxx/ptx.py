"""Inline PTX on the targets that are not NVIDIA's."""

from __future__ import annotations

from hipc import tree
from hipc.diagnostics import unsupported
from hipc.symbols import Scope


def translate(statement: tree.Assembly, scope: Scope) -> list[tree.Statement]:
    if words := statement.text.replace("{", " ").replace("}", " ").replace(";", " ").split():
        raise unsupported(
            statement.where, f"the inline assembly instruction '{words[0]}' on {scope.unit.configuration.target.name}"
        )
    return []
