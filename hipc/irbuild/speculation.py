"""Which arms of `?:`, `&&` and `||` can be evaluated whether or not they are chosen, so that no branch is needed."""

from __future__ import annotations

from collections.abc import Container, Hashable

from hipc.ir.primitives import PRIMITIVES
from hipc.model import tree
from hipc.model.symbols import Variable
from hipc.model.types import VOLATILE


def is_plain(node: tree.Expression, local: Container[Variable]) -> bool:
    """Whether it is a constant or a local variable."""
    source = node.source if isinstance(node, tree.Load) else node
    is_local = isinstance(source, tree.Named) and source.variable in local
    return isinstance(node, tree.Constant) or (is_local and not source.type.qualifiers & VOLATILE)


def only_computes(node: tree.Conditional, local: Container[Variable]) -> bool:
    """Whether both arms cannot fault, and read only locals and what the condition has read.

    Then the checker lets an undefined condition make the result undefined, as in `x[i] > 0 ? x[i] : 0.1f * x[i]`.
    """
    read: set[Hashable] = set()
    if _spelling(node.condition, read) is None:
        read.clear()  # it may have changed what it read
    return _is_harmless(node.if_true, local, read) and _is_harmless(node.if_false, local, read)


def _is_harmless(node: tree.Expression, local: Container[Variable], read: set[Hashable]) -> bool:
    match node:
        case tree.Load(source=source):
            while isinstance(source, tree.Member) and not source.type.qualifiers & VOLATILE:
                source = source.object
            return is_plain(source, local) or _spelling(node, set()) in read
        case tree.Binary(operator="/" | "%") if not node.type.is_float:
            return False
        case tree.Binary():
            parts = [node.left, node.right]
        case tree.Unary() | tree.Convert():
            parts = [node.operand]
        case tree.Conditional():
            parts = [node.condition, node.if_true, node.if_false]
        case _:
            return isinstance(node, tree.Constant) or _is_index(node)
    return all(_is_harmless(part, local, read) for part in parts)


def _is_index(node: tree.Expression) -> bool:
    """Whether it is a primitive such as `threadIdx.x`, which always gives a thread the same value."""
    return (
        isinstance(node, tree.PrimitiveCall)
        and PRIMITIVES[node.name].pure
        and all(isinstance(each, tree.Constant) for each in node.arguments)
    )


def _spelling(node: tree.Expression, read: set[Hashable]) -> Hashable | None:
    """Equal for two expressions that are written alike; None for one that may have an effect. Adds loads to `read`."""
    detail: Hashable = None
    match node:
        case tree.Constant():
            return node.type, node.value
        case tree.Named():
            return node.variable
        case tree.PrimitiveCall() if _is_index(node):
            detail, parts = node.name, node.arguments
        case tree.Load(source=inner) if not inner.type.qualifiers & VOLATILE:
            parts = [inner]
        case tree.Dereference(pointer=inner) | tree.AddressOf(object=inner) | tree.Convert(operand=inner):
            parts = [inner]
        case tree.Member():
            detail, parts = node.field.name, [node.object]
        case tree.Element():
            parts = [node.array, node.index]
        case tree.Unary():
            detail, parts = node.operator, [node.operand]
        case tree.Binary():
            detail, parts = node.operator, [node.left, node.right]
        case _:
            return None
    spellings = [_spelling(part, read) for part in parts]
    if None in spellings:
        return None
    whole: Hashable = (type(node).__name__, node.type, detail, *spellings)
    if isinstance(node, tree.Load):
        read.add(whole)
    return whole
