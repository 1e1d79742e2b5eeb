"""Dominators, against their definition."""

import random

import pytest

from hipc.analysis.graphs import Dominators


def reached(edges, without):
    found = {None} - {without}
    for _ in edges:
        found |= {target for source in found for target in edges[source]} - {without}
    return found


@pytest.mark.parametrize("seed", range(20))
def test_a_node_dominates_what_cannot_be_reached_without_it(seed):
    generator = random.Random(seed)
    nodes = [None, *range(11)]  # any value can be a node, and None is the root
    edges = {node: generator.sample(nodes, 2) for node in nodes}
    dominators, reachable = Dominators(None, edges.__getitem__), reached(edges, without="nothing")
    assert set(dominators.parent) == reachable
    for upper in reachable:
        assert {lower for lower in reachable if dominators.dominates(upper, lower)} == reachable - reached(edges, upper)
