"""Reachability and dominators, on any graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

Node = TypeVar("Node")


def postorder(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """All that the roots reach, themselves included."""
    order: list[Node] = []
    seen: set[Node] = set()
    path: list[Node] = []
    pending = [iter(roots)]
    while pending:
        for node in pending[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                pending.append(iter(successors(node)))
                break
        else:
            pending.pop()
            if path:
                order.append(path.pop())
    return order


def reverse(nodes: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> dict[Node, list[Node]]:
    """Each node's predecessors."""
    predecessors = defaultdict(list)
    for node in nodes:
        for successor in successors(node):
            predecessors[successor].append(node)
    return predecessors


class Dominators(Generic[Node]):
    """`parent` has each reachable node's immediate dominator.

    That is the nearest common ancestor of the node's predecessors, in the tree found so far. Passes in reverse
    postorder repeat until the tree stops changing.
    """

    def __init__(self, root: Node, successors: Callable[[Node], Iterable[Node]]) -> None:
        order = postorder([root], successors)
        number = {node: index for index, node in enumerate(order)}
        predecessors = reverse(order, successors)
        parent = self.parent = {root: root}
        changed = True
        while changed:
            changed = False
            for node in reversed(order[:-1]):
                common, *others = (other for other in predecessors[node] if other in parent)
                for other in others:
                    while common is not other:
                        if number[common] < number[other]:
                            common = parent[common]
                        else:
                            other = parent[other]
                if node not in parent or parent[node] is not common:
                    parent[node], changed = common, True
        # Number the tree so that each subtree is a range.
        self._size = dict.fromkeys(order, 1)
        for node in order[:-1]:
            self._size[parent[node]] += self._size[node]
        self._first, free = {root: 0}, {root: 1}
        for node in reversed(order[:-1]):
            self._first[node] = free[parent[node]]
            free[parent[node]] += self._size[node]
            free[node] = self._first[node] + 1

    def dominates(self, upper: Node, lower: Node) -> bool:
        return 0 <= self._first[lower] - self._first[upper] < self._size[upper]
