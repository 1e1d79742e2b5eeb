"""Ranks a function's instructions so that running the lowest-ranked threads first makes them reconverge.

The text's own order will not do: compilers place cold blocks after the point where they rejoin. In this order an
instruction follows all its predecessors, and a loop's body comes before all that the loop exits to. A thread that goes
round a loop ranks last in that loop, so it waits for the others to finish the iteration.
"""

import itertools


def rank(successors):
    """Given each instruction's successors, gives each one's rank, and each loop header's rank for going round."""
    ranks, repeat_ranks = {}, {}
    counter = itertools.count()

    def place(nodes, roots):
        for component in _components(successors, nodes, roots):
            header, *body = component
            ranks[header] = next(counter)
            if body or header in successors[header]:
                place(set(body), successors[header])
                repeat_ranks[header] = next(counter)

    place(range(len(successors)), [0])
    return ranks, repeat_ranks


def _components(successors, nodes, roots):
    """The strongly connected components in topological order, each opening with the node by which it is entered."""
    order, seen, stack = [], set(), [(None, iter(roots))]
    while stack:
        node = next((node for node in stack[-1][1] if node in nodes and node not in seen), None)
        if node is None:
            order.append(stack.pop()[0])
        else:
            seen.add(node)
            stack.append((node, iter(successors[node])))
    order.pop()

    predecessors = {node: [] for node in order}
    for node in order:
        for successor in seen.intersection(successors[node]):
            predecessors[successor].append(node)
    for header in reversed(order):
        if header in seen:
            seen.remove(header)
            component = [header]
            for node in component:
                found = seen.intersection(predecessors[node])
                seen -= found
                component += found
            yield component
