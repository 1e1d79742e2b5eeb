"""The loop finder, and the kinds of loop that it knows."""

import pytest

from hipc.analysis import spinning
from hipc.analysis.loops import find_loops
from hipc.analysis.storage import Storage
from tests.ir.lowered import lowered, named


def kernel_of(body):
    return named(lowered(f"__global__ void k(int *p, volatile int *flag, int n) {{ {body} }}").functions, "k")


def test_an_inner_loop_comes_first_and_holds_the_blocks_that_leave_it():
    kernel = kernel_of("while (n--) for (int i = 0; i < n; i++) if (p[i]) { int mark = 1; break; }")
    inner, outer = find_loops(kernel)
    (touch,) = Storage(kernel).touches[named(kernel.slots, "mark")]
    assert touch.block in inner.blocks and set(inner.blocks) < set(outer.blocks)
    assert inner.latch.successors == [inner.header]


@pytest.mark.parametrize(
    ("head", "values"),
    [
        ("int i = 0; i < 64; i++", range(64)),
        ("int i = -4; i <= 8; i += 3", range(-4, 9, 3)),
        ("int i = 0; i < 65; i++", None),
        ("int i = 0; i < n; i++", None),
        ("int i = 0; i < 8; i += -1", None),
        ("unsigned i = -4; i < 8; i++", None),
        ("int i = 0; i < 8; i++, i++", None),
    ],
)
def test_only_a_short_loop_has_a_counter(head, values):
    kernel = kernel_of(f"for ({head}) p[i] = 1;")
    (loop,) = find_loops(kernel)
    counter = loop.counter(Storage(kernel))
    assert (counter.values if counter else None) == values


@pytest.mark.parametrize(
    ("body", "polls"),
    [
        ("while (!*flag);", True),
        ("for (int seen = 0; !seen;) seen = *flag;", True),
        ("while (!__hipc_atomic_load(p, 2, 0));", True),
        ("while (!*p) __hipc_fence(2, 4);", True),
        ("while (!*p);", False),
        ("while (n--) *p += *flag;", False),
    ],
)
def test_which_loops_poll(body, polls):
    kernel = kernel_of(body)
    (loop,) = find_loops(kernel)
    assert spinning.polls(loop, Storage(kernel)) == polls
