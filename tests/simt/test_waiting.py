"""Threads of one wave that wait for each other, and waits that can never end."""

import numpy as np
import pytest

import hipc
from tests import lanes
from tests.devices import DEVICES, parameters
from tests.library.test_asynchronous import PRELUDE as BARRIER_PRELUDE
from tests.runtime.support import load

PRELUDE = (
    BARRIER_PRELUDE
    + """
#define FLAGS __shared__ volatile u64 flag[2], cell[64]; __syncthreads(); if (rank < 2) flag[rank] = 0; __syncthreads()
struct Role { virtual __device__ u64 run(volatile u64* flag) = 0; };
struct Giver : Role { __device__ u64 run(volatile u64* flag) { *flag = 7; return 1; } };
struct Taker : Role { __device__ u64 run(volatile u64* flag) { while (!*flag) {} return *flag; } };
"""
)
WAITS = {
    # A wave may run either arm first.
    "FLAGS; if (rank != 5) { while (!flag[0]) {} result = flag[0]; } else flag[0] = result = 9;": lambda t: 9,
    "FLAGS; if (rank == 5) flag[0] = result = 9; else { while (!flag[0]) {} result = flag[0]; }": lambda t: 9,
    # Lanes that left the loop early wait for the others before they vote.
    """FLAGS; if (lane == 3) while (flag[0] != 1 - rank / 32) {}
    result = __ballot(1); if (lane == 9) flag[0] = 2 - rank / 32;""": lambda t: 2**32 - 1,
    """FLAGS; result = 0;
    for (int round = 0; round < 3; ++round) {
        if (rank < 32) {
            if (lane == 0) while (flag[0] <= round) {}
            __syncwarp(); u64 sum = cell[lane];
            for (int step = 16; step; step /= 2) sum += __shfl_xor(sum, step);
            result += sum; __syncwarp(); if (lane == 1) flag[1] = round + 1;
        } else {
            while (__any(lane == 7 && flag[1] < round)) {}
            cell[lane] = wide + round; __syncwarp(); if (lane == 2) flag[0] = round + 1;
        }
    }""": lambda t: 3 * sum(other.wide for other in t.block[32:]) + 96 if t.rank < 32 else 0,
    """FLAGS; Giver giver; Taker taker; Role* role = rank % 40 ? (Role*)&taker : &giver;
    result = role->run(flag);""": lambda t: 7 if t.rank % 40 else 1,
}
BARRIERS = {
    """TILE; __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state; result = 0;
    auto role = rank % 2 ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer;
    auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state, role);
    if (rank % 2) for (int step = 0; step < 3; ++step) {
        pipe.producer_acquire(); s[step % 2 * 64 + rank] = wide + step; pipe.producer_commit();
    } else for (int step = 0; step < 3; ++step) {
        pipe.consumer_wait(); result += s[step % 2 * 64 + 63 - rank]; pipe.consumer_release();
    }""": lambda t: 0 if t.rank % 2 else 3 * t.block[63 - t.rank].wide + 3,
    """TILE; if (rank < 32) { s[rank] = wide; PTX("barrier.sync 9;" ::); result = s[63 - rank]; }
    else { s[rank] = ~wide; PTX("bar.sync 9;" ::); result = ~s[63 - rank]; }""": lambda t: ~t.block[63 - t.rank].wide,
    # Barrier 0 serves with a count and without, at different times.
    """TILE; if (rank >= 32) { s[rank] = wide; PTX("bar.arrive 0, 64; bar.sync 1, 64;" ::); }
    else { PTX("bar.sync 0, 64;" ::); s[rank] = s[63 - rank]; PTX("bar.arrive 1, 64;" ::); }
    __syncthreads(); result = s[rank % 32];""": lambda t: t.block[63 - t.rank % 32].wide,
}


@pytest.mark.parametrize("device", parameters(lambda each: each.name in ("cpu32", "gfx942", "gfx1100", "rocm", "cuda")))
def test_threads_wait_for_others_in_a_different_branch(device):
    lanes.check_table(device, WAITS | BARRIERS, PRELUDE)


@pytest.mark.parametrize("device", parameters(lambda each: each.name == "spirv32"))
def test_lanes_of_a_subgroup_wait_for_a_flag(device):
    lanes.check_table(device, dict([*WAITS.items()][:2]), PRELUDE, block=32)


def kernel(body):
    return f"#include <cuda/barrier>\n__global__ void k(int* out) {{ int t = threadIdx.x;\n{body}\nout[t] = 1; }}"


@pytest.mark.parametrize("device", ["cpu32", "gfx942"])
@pytest.mark.parametrize("counted", ['"bar.arrive 0, 64;"', '"bar.sync %0, 64;" :: "r"(out[63])'])
def test_a_counted_barrier_that_would_meet_syncthreads_stops_the_kernel(device, counted):
    source = kernel(f"if (t < 32) asm volatile({counted}); else __syncthreads();")
    with pytest.raises(hipc.KernelFault, match="only on NVIDIA does"):
        DEVICES[device].load(source)["k"](1, 64, (np.zeros(64, np.int32),))


BARRIER = "__shared__ cuda::barrier<cuda::thread_scope_block> b; if (t == 0) init(&b, 96); __syncthreads();"
FLAG = "__shared__ volatile int flag; flag = 0; __syncthreads();"
ENDLESS = {
    f"{BARRIER} if (t != 70) b.arrive_and_wait();": "thread (0, 0, 0) and 94 more wait here",
    f"{BARRIER} if (t >= 40) b.arrive_and_wait(); __syncthreads();": "note: thread (0, 0, 0) and 39 more wait here",
    'if (t >= 32) asm volatile("bar.sync 1, 96;");': "thread (32, 0, 0) and 63 more wait here",
    f"{FLAG} if (t == 3) while (!flag) __nanosleep(9); __syncwarp(); if (t == 4) flag = 1;": "(3, 0, 0) waits here",
}


@pytest.mark.parametrize(("body", "checks"), list(zip(ENDLESS, ["all", "basic", "all", "none"], strict=True)))
def test_a_wait_that_no_thread_can_end_is_a_fault(body, checks):
    with pytest.raises(hipc.KernelFault, match="no thread of the block is left to end this wait") as caught:
        load(kernel(body), checks=checks)["k"](2, 96, (np.zeros(96, np.int32),))
    assert (caught.value.kind, caught.value.line) == ("barrier", 3)
    assert ENDLESS[body] in str(caught.value)


@pytest.mark.parametrize(
    "body",
    [
        f"{FLAG} for (int tries = 0; !flag && tries < 5000; ++tries) {{}}",
        f"{FLAG} for (int turn = t; turn < 960; turn += 96) {{ while (flag != turn) {{}} flag = turn + 1; }}",
        f"{BARRIER} if (t >= 64) for (int i = 0; i < 3000; ++i) __syncwarp(); b.arrive_and_wait();",
    ],
)
def test_a_long_wait_is_no_fault(body):
    out = np.zeros(96, np.int32)
    load(kernel(body))["k"](1, 96, (out,))
    assert out.all()
