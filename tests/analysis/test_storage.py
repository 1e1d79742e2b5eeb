"""The slot analysis."""

import pytest

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.analysis.storage import Storage, base_of
from tests.ir.lowered import lowered, named


def kernel_of(body):
    text = f"__device__ void use(int *) {{}} __global__ void k(int *p, int n) {{ {body} }}"
    return named(lowered(text).functions, "k")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("int v = n; p[0] = v + v;", True),
        ("for (int i = 0; i < n; i++) { int v = i; p[i] = v; }", True),
        ("int v = n; switch (n) { case 1: p[0] = v; }", True),
        ("switch (n) { int v; case 0: v = n; case 1: p[0] = v; }", False),
        ("int v; if (n) v = n; p[0] = v;", False),
        ("int v = n; v++;", False),
        ("int v = n; use(&v);", False),
        ("int v = n, *q = &v;", False),
        ("volatile int v = n; p[0] = v;", False),
        ("int v = n; p[0] = *(float *)&v;", False),
        ("int v = n; p[0] = (&v)[n];", False),
    ],
)
def test_which_slots_are_stored_once(body, expected):
    kernel = kernel_of(body)
    assert (named(kernel.slots, "v") in Storage(kernel).stored_once()) == expected


def test_a_touch_has_an_offset_only_if_that_is_constant_and_inside():
    kernel = kernel_of("int v[4]; v[1] = 1; v[n] = 2; (v + 3)[-1] = 3; p[0] = v[4];")
    storage, slot = Storage(kernel), named(kernel.slots, "v")
    scalar = [touch for touch in storage.touches[slot] if touch.access.size == 4]
    assert [(touch.offset, touch.writes) for touch in scalar] == [(4, True), (None, True), (8, True), (None, False)]
    assert slot not in storage.escaped and not storage.is_simple(slot)


def test_an_address_is_traced_through_copies_and_offsets():
    kernel = kernel_of("int *q = p + 1; int &r = q[n]; r = 1;")
    *_, store = (each for each in instructions(kernel.blocks) if type(each) is ir.Store)
    assert base_of(store.operands[0], Storage(kernel).stored_once()) is named(kernel.parameters, "p")
