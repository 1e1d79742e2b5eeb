"""Each atomic function on a cell of its thread's own, and the main ones with a whole block contending."""

import functools
import itertools
import operator
import re

import numpy as np
import pytest

import hipc
from tests import lanes
from tests.lanes import signed, unsigned

INTEGERS = {"int": "i4", "unsigned": "u4", "long": "i8", "unsigned long": "u8", "long long": "i8", "u64": "u8"}
FLOATS = {"float": "f4", "double": "f8"}
SCOPES = ("", "_block", "_system")

# UPDATE puts `a` in a cell in global memory, evaluates a call that should return `a`, and gives what the cell then
# holds. The operands of a float are small integers, so that its sums are exact.
PRELUDE = """
template <class T> __device__ T operand(u64 bits) { return T(0.5) != T(0) ? T(short(bits)) : T(bits); }
#define UPDATE(Type, ...) \\
    typedef Type T; \\
    T a = operand<T>(wide), b = operand<T>(wide << 32 | high), *cell = (T*)&result; \\
    *cell = a; \\
    T old = __VA_ARGS__; \\
    T now = *(volatile T*)cell; \\
    *(volatile u64*)cell = old != a ? 0xBAD : T(0.5) != T(0) ? (u64)(long long)now : (u64)now
"""

OPERATIONS = {
    "add": operator.add,
    "sub": operator.sub,
    "exch": lambda a, b: b,
    "min": min,
    "max": max,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}


def update(type, call, function):
    kind, size = (INTEGERS | FLOATS | {"unsigned short": "u2"})[type]
    wrap = int if kind == "f" else functools.partial(signed if kind == "i" else unsigned, bits=8 * int(size))
    operand = functools.partial(signed, bits=16) if kind == "f" else wrap
    return f"UPDATE({type}, {call});", lambda t: wrap(function(operand(t.wide), operand(t.wide << 32 | t.high)))


def relaxed_rows(types, scope, names=OPERATIONS):
    for type in types:
        for name in names:
            yield update(type, f"atomic{name.title()}{scope}(cell, b)", OPERATIONS[name])


def swap_if(type, call):
    """`call` swaps in `b` if the cell holds `expected`, which is so in the odd lanes."""
    row, swapped = update(type, call.replace("expected", "T(a + (~lane & 1))"), lambda a, b: b)
    kept = update(type, call, lambda a, b: a)[1]
    return row, lambda t: swapped(t) if t.lane & 1 else kept(t)


def common_rows():
    """What both vendors have."""
    for scope in SCOPES:
        yield from relaxed_rows(["int"], scope)
        yield update("unsigned", f"atomicInc{scope}(cell, b)", lambda a, b: 0 if a >= b else a + 1)
        yield update("unsigned", f"atomicDec{scope}(cell, b)", lambda a, b: b if a == 0 or a > b else a - 1)
        yield swap_if("int", f"atomicCAS{scope}(cell, expected, b)")
    yield from relaxed_rows(["unsigned"], "", ["sub", "min", "max"])
    yield from relaxed_rows(["u64"], "", ["add", "exch", "min", "max", "and", "or", "xor"])
    yield from relaxed_rows(["long long"], "", ["min", "max"])
    yield from relaxed_rows(FLOATS, "", ["add"])
    yield from relaxed_rows(["float"], "", ["exch"])
    yield swap_if("u64", "atomicCAS(cell, expected, b)")
    yield swap_if("unsigned short", "atomicCAS(cell, expected, b)")


def hip_rows():
    yield from relaxed_rows(["long", "unsigned long"], "", ["sub", "min"])
    yield from relaxed_rows(FLOATS, "", ["sub", "min", "max"])
    yield swap_if("double", "atomicCAS(cell, expected, b)")
    yield update("float", "(atomicAddNoRet(cell, b), a)", operator.add)
    for name in ("add", "min", "max"):
        yield update("float", f"unsafeAtomic{name.title()}(cell, b)", OPERATIONS[name])
        yield update("double", f"safeAtomic{name.title()}(cell, b)", OPERATIONS[name])


def ordered_rows():
    spellings = [
        ("__atomic_", "_n", "__ATOMIC_SEQ_CST"),
        ("__hip_atomic_", "", "__ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP"),
        ("__nv_atomic_", "_n", "__NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE"),
    ]
    for (prefix, suffix, order), type in zip(spellings, ("int", "u64", "unsigned"), strict=True):
        for name, function in OPERATIONS.items():
            yield update(
                type,
                f"{prefix}{f'exchange{suffix}' if name == 'exch' else f'fetch_{name}'}(cell, b, {order})",
                function,
            )
        yield update(type, f"{prefix}load{suffix}(cell, {order})", lambda a, b: a)
        yield update("float", f"({prefix}store{suffix}(cell, b, {order}), a)", lambda a, b: b)
    yield update("float", "__hip_atomic_fetch_max(cell, b, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)", max)
    yield update("double", "__hip_atomic_fetch_sub(cell, b, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM)", operator.sub)
    for call in (
        "__atomic_compare_exchange_n(cell, &seen, b, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)",
        "__hip_atomic_compare_exchange_strong(cell, &seen, b, 0, 0, __HIP_MEMORY_SCOPE_AGENT)",
        "__hip_atomic_compare_exchange_weak(cell, &seen, b, 0, 0, __HIP_MEMORY_SCOPE_WAVEFRONT)",
        "__nv_atomic_compare_exchange_n(cell, &seen, b, true, __NV_ATOMIC_SEQ_CST, __NV_ATOMIC_CONSUME)",
    ):
        yield swap_if("int", f"([&] {{ T seen = expected; return {call} == (lane & 1) ? seen : ~a; }}())")


def libcudacxx_rows():
    scopes = itertools.cycle(f"cuda::thread_scope_{name}" for name in ("system", "device", "block", "thread"))
    orders = itertools.cycle(("relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"))
    for (name, function), scope, order in zip(OPERATIONS.items(), scopes, orders, strict=False):
        member = "exchange" if name == "exch" else f"fetch_{name}"
        yield update("int", f"cuda::atomic_ref<T, {scope}>(*cell).{member}(b, cuda::memory_order_{order})", function)
    held = "(*(cuda::atomic<T, cuda::thread_scope(1)>*)cell)"
    yield update("u64", f"({held} += b) - b", operator.add)
    yield update("u64", f"({held} ^= b) ^ b", operator.xor)
    yield update("unsigned", f"{held}++", lambda a, b: a + 1)
    yield update("unsigned", f"--{held} + 1", lambda a, b: a - 1)
    yield update("float", f"{held}.fetch_add(b)", operator.add)
    yield update("float", f"({held} = b, a)", lambda a, b: b)
    yield update("int", "cuda::std::atomic<T>(a)", lambda a, b: a)
    yield update(
        "int", "(cuda::std::atomic_ref<T>(*cell).store(b, cuda::std::memory_order_release), a)", lambda a, b: b
    )
    yield update("int", f"(cuda::atomic_thread_fence(cuda::memory_order(5)), {held}.load())", lambda a, b: a)
    for call in ("strong(seen, b)", "weak(seen, b, cuda::memory_order_acq_rel, cuda::memory_order_relaxed)"):
        yield swap_if(
            "int", f"([&] {{ T seen = expected; return {held}.compare_exchange_{call} == (lane & 1) ? seen : ~a; }}())"
        )


LIBCUDACXX = dict(libcudacxx_rows())
COMMON, HIP, ORDERED = dict(common_rows()), dict(hip_rows()), dict(ordered_rows())
TESTED = set(re.findall(r"\w+", "".join(COMMON | HIP | ORDERED | LIBCUDACXX)))


def test_relaxed_atomics(family_device):
    lanes.check_table(family_device, COMMON | HIP, PRELUDE, block=8, dialect="hip")


def test_nvidia_agrees_with_the_models():
    lanes.check_table(lanes.NVIDIA, COMMON | LIBCUDACXX, "#include <cuda/atomic>" + PRELUDE, block=8)


def test_ordered_atomics(family_device):
    lanes.check_table(family_device, ORDERED | LIBCUDACXX, PRELUDE, block=8, dialect="hip")


CONTENTION = """
#include "lanes.h"
struct Totals {
    float4 vector;
    float2 pair;
    __half2 halves;
    __nv_bfloat162 bfloats;
    __half half[2];
    __nv_bfloat16 bfloat[2];
    unsigned tickets, greatest;
};
__device__ Totals in_global;

__device__ __forceinline__ void contend(Totals& totals, int rank, unsigned v, u64* out) {
    if (rank == 0) memset(&totals, 0, sizeof totals);
    __syncthreads();
    unsigned ticket = atomicAdd(&totals.tickets, 1);
    atomicMax(&totals.greatest, v);
    atomicAdd(&totals.vector, make_float4(1, 2, 3, 4));
    atomicAdd(&totals.pair, make_float2(1, rank));
    atomicAdd(&totals.halves, __half2(1.f, 2.f));
    unsafeAtomicAdd(&totals.bfloats, __nv_bfloat162(2.f, 1.f));
    atomicAdd(&totals.half[rank % 2], 1.f + rank % 2);
    atomicAdd(&totals.bfloat[rank % 2], 2.f - rank % 2);
    __syncthreads();
    out[0] = __syncthreads_count(ticket % 3 == 0);
    out[1] = totals.greatest;
    out[2] = totals.vector.x + 100 * totals.vector.w + 10000 * totals.pair.y;
    out[3] = float(totals.halves.x) + 1000 * float(totals.halves.y);
    out[4] = float(totals.bfloats.x) + 1000 * float(totals.bfloats.y);
    out[5] = float(totals.half[0]) + 1000 * float(totals.half[1]);
    out[6] = float(totals.bfloat[0]) + 1000 * float(totals.bfloat[1]);
}

KERNEL(contention) {
    __shared__ Totals in_shared;
    contend(in_global, rank, v, out);
    contend(in_shared, rank, v, out + 7);
}
"""


def test_no_update_is_lost_under_contention(device):
    def model(t):
        return 2 * [12, max(o.v for o in t.block), 36 + 14400 + 10000 * sum(range(36)), 72036, 36072, 36018, 18036]

    lanes.check(device, CONTENTION, "contention", model, block=36)


def test_the_last_block_sees_what_the_others_published(family_device):
    source = """
    __global__ void total(int* parts, int* done, int* sum) {
        parts[blockIdx.x] = blockIdx.x + 1;
        __nv_atomic_thread_fence(__NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
        if (atomicAdd(done, 1) != gridDim.x - 1) return;
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        for (int i = 0; i < gridDim.x; ++i) *sum += parts[i];
    }"""
    parts, done, total = np.zeros(9, np.int32), np.zeros(1, np.int32), np.zeros(1, np.int32)
    family_device.load(source, filename="k.cu")["total"]((9,), (1,), (parts, done, total))
    assert total[0] == 45


@pytest.mark.parametrize(
    ("order", "scope", "expected"),
    [
        ("__NV_ATOMIC_RELAXED", "__NV_THREAD_SCOPE_THREAD", ["atomicrmw workgroup monotonic"]),
        (
            "__NV_ATOMIC_ACQUIRE",
            "__NV_THREAD_SCOPE_BLOCK",
            ["atomicrmw workgroup monotonic", "fence workgroup acquire"],
        ),
        ("__NV_ATOMIC_RELEASE", "__NV_THREAD_SCOPE_CLUSTER", ["fence agent release", "atomicrmw agent monotonic"]),
        ("__NV_ATOMIC_ACQ_REL", "__NV_THREAD_SCOPE_SYSTEM", ["fence release", "atomicrmw monotonic", "fence acquire"]),
    ],
)
def test_an_order_and_a_scope_fold_to_just_their_fences(order, scope, expected):
    source = f"__global__ void k(int* p) {{ p[1] = __nv_atomic_fetch_add(p, 1, {order}, {scope}); }}"
    found = re.findall(
        r'(atomicrmw|fence) (?:add .*?i32 1 )?(?:syncscope\("(\w+)"\) )?(\w+)', lanes.emit(source, "llvm")
    )
    assert [" ".join(filter(None, words)) for words in found] == expected


def test_an_ordered_atomic_on_a_byte_is_refused():
    with pytest.raises(hipc.CompileError, match="32- and 64-bit"):
        hipc.compile("__global__ void k(char* p) { __atomic_load_n(p, 0); }", arch="cpu", filename="k.cu")
