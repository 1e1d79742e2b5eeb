"""The typed tree as text, for `--emit ast`. People read this; nothing parses it."""

from __future__ import annotations

from collections.abc import Iterator

from hipc.model import tree
from hipc.model.symbols import Function, Variable
from hipc.model.types import Field, Type

MAX_INDENT = 200
_CATEGORIES = {tree.LVALUE: "lvalue", tree.XVALUE: "xvalue"}


def tree_text(functions: list[Function]) -> str:
    lines = []
    for function in functions:
        if function.body and not function.in_library:
            parameters = ", ".join(f"{each.type} {each.name}".rstrip() for each in function.parameters)
            lines.append(f"{'kernel' if function.is_kernel else function.type.result} {function}({parameters})")
            lines += _node_lines(function.body, "  ")
    return "".join(f"{line}\n" for line in lines)


def _node_lines(node: object, indent: str) -> Iterator[str]:
    words, children = [type(node).__name__], []
    for name, value in vars(node).items():
        for item in value if isinstance(value, list) else [value]:
            item = item[1] if isinstance(node, tree.Assembly) and isinstance(item, tuple) else item
            if isinstance(item, tree.Expression | tree.Statement | tree.Part):
                children.append(item)
            elif isinstance(item, Variable | Field):
                words.append(item.name or "(unnamed)")
            elif isinstance(item, Type | Function):
                words.append(f"'{item}'")
                if name == "type" and isinstance(node, tree.Expression) and node.category:
                    words.append(_CATEGORIES[node.category])
            elif item is True:
                words.append(name)
            elif isinstance(item, int | float | str | bytes) and item is not False and name != "category":
                words.append(item if isinstance(item, str) and name in ("operator", "name") else ascii(item))
    if isinstance(node, tree.Declare) and node.variable.initializer:
        children.append(node.variable.initializer)
    yield indent + " ".join(words)
    for child in children:
        yield from _node_lines(child, (indent + "  ")[:MAX_INDENT])
