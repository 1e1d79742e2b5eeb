"""What varies and what diverges, at each scope."""

import pytest

from hipc import ir
from hipc.analysis.divergence import Calls, Divergence
from hipc.analysis.storage import Storage
from hipc.ir.primitives import PRIMITIVES
from tests.ir.lowered import lowered, named

KERNEL = """struct Pair { int a, b; };
__device__ int twice(int v) { return 2 * v; }
__device__ int lane() { return threadIdx.x; }
__device__ void set(int &v) { v = threadIdx.x; }
__device__ int count(int n) { return n ? count(n - 1) : 0; }
__global__ void k(int *p, int n, Pair pair) { int t = threadIdx.x, v = 0; %s }"""
NEITHER, BLOCK, BOTH = set(), {"block"}, {"warp", "block"}

# What is done to `v`, and the scopes in which it then varies.
VALUES = {
    "v = n * blockIdx.x + blockDim.y + pair.b;": NEITHER,
    "v = min(n, 3) + __popc(n) + (int)floorf(n);": NEITHER,
    "for (int i = 0; i < n; i++) v += i;": NEITHER,
    "if (t) p[0] = 1; v = n;": NEITHER,
    "Pair copy = pair; v = copy.a;": NEITHER,
    "v = twice(n);": NEITHER,
    "v = p[n];": BLOCK,
    "v = __ldg(p);": BLOCK,
    "v = __ballot_sync(~0u, t & 1);": BLOCK,
    "if (t > n) return; v = 1;": BLOCK,
    "v = t;": BOTH,
    "v = __popc(t);": BOTH,
    "v = p[t];": BOTH,
    "v = *(volatile int *)p;": BOTH,
    "v = atomicAdd(p, 1);": BOTH,
    "v = clock();": BOTH,
    "v = __shfl_xor_sync(~0u, t, 1);": BOTH,
    "v = __ballot_sync(1u << t, 1);": BOTH,
    'asm("mov.u32 %0, %%laneid;" : "=r"(v));': BOTH,
    "if (t) v = 1;": BOTH,
    "switch (t) { case 3: v = 1; }": BOTH,
    "for (int i = 0; i < t; i++) v++;": BOTH,
    "for (int i = 0, w = 0; i < n; i++) { v = twice(w); w = lane(); }": BOTH,
    "int a[2] = {}; a[t & 1] = 1; v = a[0];": BOTH,
    "Pair mine = {n, t}, copy = mine; v = copy.b;": BOTH,
    "v = twice(t);": BOTH,
    "set(v);": BOTH,
    "v = count(n);": BOTH,  # doubt
}

# Code that holds MARK, and the scopes in which only some threads may get there together.
PLACES = {
    "if (n) MARK": NEITHER,
    "if (t) p[0] = 1; MARK": NEITHER,
    "for (int i = 0; i < t; i++) p[i] = 1; MARK": NEITHER,
    "for (int i = 0; i < n; i++) { if (t == i) p[i] = 1; MARK }": NEITHER,
    "if (p[0]) MARK": BLOCK,
    "if (t > n) return; MARK": BLOCK,
    "if (t > n) { __syncwarp(); return; } MARK": BOTH,
    "if (t) { if (n) MARK }": BOTH,
    "for (int i = 0; i < n; i++) { MARK if (t == i) break; }": BOTH,
    "for (int i = 0;; i++) if (t == i) { MARK break; }": BOTH,
    "again: MARK if (t-- > 0) goto again;": BOTH,
    "for (;;) if (t) MARK": BOTH,
}


def analysed(body, scope):
    module = lowered(KERNEL % body)
    kernel, calls = named(module.functions, "k"), Calls(module, scope)
    calls.enter(kernel, frozenset())
    return kernel, calls


@pytest.mark.parametrize("scope", ["warp", "block"])
@pytest.mark.parametrize("body", VALUES)
def test_which_values_vary(body, scope):
    kernel, found = analysed(body, scope)
    assert (named(kernel.slots, "v") in found.varying) == (scope in VALUES[body])


@pytest.mark.parametrize("scope", ["warp", "block"])
@pytest.mark.parametrize("body", PLACES)
def test_which_blocks_diverge(body, scope):
    kernel, found = analysed(body.replace("MARK", "{ int mark = 1; }"), scope)
    (touch,) = Storage(kernel).touches[named(kernel.slots, "mark")]
    assert (touch.block in found.divergent) == (scope in PLACES[body])


@pytest.mark.parametrize("scope", ["warp", "block"])
def test_a_call_that_is_not_followed_varies(scope):
    kernel = named(lowered(KERNEL % "v = twice(n);").functions, "k")
    assert named(kernel.slots, "v") in Divergence(kernel, scope).varying


@pytest.mark.parametrize("scope", ["warp", "block"])
def test_an_unknown_kind_of_instruction_varies(scope):
    kernel = named(lowered(KERNEL % "").functions, "k")
    unknown = ir.Instruction("i32", [], kernel.where)
    kernel.blocks[0].instructions.insert(0, unknown)
    assert unknown in Divergence(kernel, scope).varying


@pytest.mark.parametrize("row", PRIMITIVES.values(), ids=PRIMITIVES)
def test_the_columns_of_a_row_agree(row):
    assert row.pure or not row.cheap
    if row.effect in ("read", "write", "update"):
        assert row.operands[0].type in ("T*", "ptr")
    if row.effect not in ("none", "read", "barrier") or row.atomic:
        assert row.varies == "by_thread"
    if row.varies == "by_warp":
        assert row.operands[0].name == "mask"
