"""Locks that the lanes of one warp contend for. Where lanes run in step, `hipc.simt.waits` makes them take turns."""

import numpy as np
import pytest

import hipc
from tests import devices
from tests.isel.test_codegen import build, emit, kernel

THREADS = 40
HELPERS = """
struct Table { int* locks; int* counts; };
__device__ int tickets;
__device__ void count(int* total) { __threadfence(); *(volatile int*)total += 1; __threadfence(); }
__device__ __noinline__ bool try_lock(int* lock) { return atomicCAS(lock, 0, 1) == 0; }
__device__ __noinline__ void take(int* lock) { while (!try_lock(lock)); }
__device__ __noinline__ void give(int* lock) { atomicExch(lock, 0); }
__device__ __noinline__ int voters() { return __popc(__ballot(1)); }
struct Guard {
    int* lock;
    __device__ Guard(int* lock) : lock(lock) { while (atomicExch(lock, 1)); }
    __device__ ~Guard() { atomicExch(lock, 0); }
};
"""
TRY, INSIDE = "atomicCAS(lock, 0, 1) == 0", "count(out); atomicExch(lock, 0);"
FOR_ALL = "int lanes = __popc(__ballot(1)); if (t % 32 == 0) { *(volatile int*)out += lanes; give(lock); }"
# Each counts once for every thread, in `out[0]` to `out[2]`.
LOCKS = {
    "plain": f"while (!({TRY})); {INSIDE}",
    "flag": f"for (bool done = false; !done;) if ({TRY}) {{ {INSIDE} done = true; }}",
    "flag_tested_last": f"int busy = 1; do {{ if ({TRY}) {{ {INSIDE} busy = 0; }} }} while (busy);",
    "break": f"while (true) if ({TRY}) {{ {INSIDE} break; }}",
    "return": f"for (;;) {{ if (!({TRY})) continue; {INSIDE} return; }}",
    "goto": f"again: if (!({TRY})) goto again; {INSIDE}",
    "back_off": f"for (unsigned ns = 8; !({TRY}); ns = min(2 * ns, 32u)) __nanosleep(ns); {INSIDE}",
    "read_first": f"do while (*(volatile int*)lock); while (!({TRY})); count(out); *(volatile int*)lock = 0;",
    "plain_store": f"while (!({TRY})); count(out); *lock = 0;",
    "bit": "while (atomicOr(lock, 4) & 4); count(out); atomicAnd(lock, ~4);",
    "ordered": """int seen = 0;
        while (!__atomic_compare_exchange_n(lock, &seen, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) seen = 0;
        count(out); __atomic_store_n(lock, 0, __ATOMIC_RELEASE);""",
    "ticket": "int mine = atomicAdd(&tickets, 1); while (atomicAdd(lock, 0) != mine); count(out); atomicAdd(lock, 1);",
    "semaphore": """for (int seen = 0;;)
            if (seen) seen = *(volatile int*)lock;
            else if (!(seen = atomicCAS(lock, seen, seen + t + 1))) break;
        count(out); atomicSub(lock, t + 1);""",
    "chain": "while (((volatile int*)lock)[t] != (t > 0)); count(out); ((volatile int*)lock)[t + 1] = 1;",
    "counted_successes": f"for (int got = 0; got < 1;) {{ int ok = {TRY}; got += ok; if (ok) {{ {INSIDE} }} }}",
    "masked": f"for (int v = 1; v;) {{ v = atomicOr(lock, 1); v = v * 2 - v; }} {INSIDE}",
    "probe_or_wait": f"""for (int slot = 0;;) {{
            int seen = atomicCAS(lock + slot, 0, 1);
            if (!seen) {{ lock += slot; break; }}
            if (seen == 2) slot++;
        }} {INSIDE}""",
    "fenced_read": "while (lock[t] != (t > 0)) __threadfence(); count(out); lock[t + 1] = 1;",
    "lambdas": f"auto with = [&](auto work) {{ while (!({TRY})); work(); give(lock); }}; with([&] {{ count(out); }});",
    "values_carried": """int cells[4] = {}, *cell = cells + t % 4, early = atomicAdd(out + 3, 0) + 1;
        bool odd = t & 1;
        if (odd) take(lock); else while (atomicExch(lock, 1));
        *cell = early; if (odd == t % 2) count(out + cells[t % 4] - 1); give(lock);""",
    "entered_by_goto": f"if (t % 2) goto test; for (;;) {{ __threadfence(); test: if ({TRY}) break; }} {INSIDE}",
    "released_in_either_arm": """take(lock); count(out);
        if (t % 2) { give(lock); out[3] = __ballot(1); } else give(lock);""",
    "released_next_time": """for (int i = 0; i < n; i++) {
            if (i == 1) { count(out); give(lock); }
            if (i == 0) take(lock);
        }""",
    "vote_in_a_call": """take(lock); count(out); give(lock);
        int lanes = voters(); if (lanes != (t < 32 ? 32 : 8)) atomicAdd(out, 1); atomicAdd(lock + 1, 1);""",
    "asserted": "Guard guard(lock); assert(n == 3); count(out);",
    "not_inlined": "take(lock); count(out); give(lock);",
    "guard": "Guard guard(lock + t % 3); if (t % 2) { count(out + t % 3); return; } count(out + t % 3);",
    "shared": """__shared__ int near; if (t == 0) near = 0; __syncthreads();
        { Guard guard(&near); count(out); } __syncthreads();""",
    "nested": "Guard first(lock + t % 2), second(lock + 2 + t % 3); count(out + t % 3);",
    "in_a_loop": "for (int i = 0; i < n; i++) if (i == t % n) { Guard guard(lock); count(out); }",
    "barriers": "for (int i = 0; i < n; i++) { if (i == t % n) { Guard g(lock); count(out); } __syncthreads(); }",
    "one_lane": f"if (!t) while (!({TRY})); __syncthreads(); atomicAdd(out, 1); __syncthreads(); if (!t) *lock = 0;",
    "for_a_warp": f"if (t % 32 == 0) while (!({TRY})); {FOR_ALL}",
    "for_a_warp_by_vote": f"while (!__any(t % 32 == 0 && {TRY})); {FOR_ALL}",
    "for_a_warp_in_a_loop": f"""for (int i = 0; i < n; i++)
        if (i >= n - 1 - t / 32 * 2) {{ if (t % 32 == 0) take(lock); {FOR_ALL} break; }}""",
    "both_kinds": f"if (t % 32 == 0) take(lock); {FOR_ALL} Guard guard(lock + 1); count(out + 3);",
    "then_a_vote": "{ Guard guard(lock); count(out + 3); } atomicAdd(out, __popc(__ballot(1)) == (t < 32 ? 32 : 8));",
}
in_step = pytest.mark.parametrize(
    "gpu", devices.parameters(lambda each: each.name in ("gfx942", "gfx1100", "spirv32", "rocm"))
)


def run(gpu, body, functions="", **options):
    source = kernel(body, HELPERS + functions, "int* out, int* lock, int n")
    binary = build(source, gpu.arch, warp_size=gpu.warp_size, **options)
    out, locks = np.zeros(4, np.int32), np.zeros(THREADS + 1, np.int32)
    gpu.loader(binary)["k"](1, THREADS, (out, locks, 3))
    return out[:3].sum()


@in_step
@pytest.mark.parametrize("name", LOCKS)
def test_every_lane_gets_the_lock(gpu, name):
    assert run(gpu, LOCKS[name]) == THREADS


@pytest.mark.parametrize("options", [{"optimization": 0}, {"line_tables": True}], ids=str)
@pytest.mark.parametrize("name", ["plain", "flag", "break", "not_inlined"])
def test_a_lock_works_under_other_options(name, options):
    assert run(devices.DEVICES["gfx942"], LOCKS[name], **options) == THREADS


@pytest.mark.parametrize("call", ["(n ? locked : unlocked)(out, lock, 0);", "locked(out, lock, t % n);"])
def test_a_lock_works_in_a_function_that_cannot_be_inlined(call):
    functions = """
    __device__ float unlocked(int*, int*, int) { return 0; }
    __device__ float locked(int* out, int* lock, int depth) {
        if (depth) { locked(out, lock, depth - 1); return atomicAdd(out + 3, 1); }
        Guard guard(lock);
        assert(out);
        count(out);
        return 1;
    }"""
    assert run(devices.DEVICES["gfx942"], call, functions) == THREADS


def test_a_lane_that_traps_with_the_lock_held_stops_the_kernel():
    with pytest.raises(hipc.KernelFault):
        run(devices.DEVICES["gfx942"], "Guard guard(lock); if (t % 32 < n + 29) __trap(); count(out);")


@pytest.mark.parametrize(
    "loop",
    [
        "int old = *out, seen; do old = atomicCAS(out, seen = old, old * n); while (old != seen);",
        "int old; do old = *(volatile int*)out; while (atomicCAS(out, old, old * n) != old);",
        "for (int slot = t; atomicCAS(out + slot, 0, t); slot = (slot + 1) % n);",
        "int old = *out; while (old < n && atomicCAS(out, old, n) != old) old = *(volatile int*)out;",
        "for (int node = t; atomicAdd(out + node, 1); node = out[node + n]);",
        "for (int i = 0; i < n && ((volatile int*)out)[t]; i++);",
        "while (!atomicAdd(out, 0)); __syncthreads();",
    ],
)
def test_a_loop_that_waits_for_no_lane_is_left_alone(loop):
    assert "=v,0" not in emit(kernel(f"{loop} atomicExch(out, 0);"), "gfx942", "llvm")
