"""Asynchronous copies, and barriers for part of a block: in the library and as inline PTX."""

import pytest

import hipc
from tests import lanes
from tests.devices import DEVICES, parameters
from tests.oracles import ptxas

PRELUDE = r"""
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline.h>
namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
__device__ __align__(16) u64 in[64];
#define TILE __shared__ __align__(16) u64 s[128]; unsigned to = __cvta_generic_to_shared(s + rank); \
    __syncthreads(); in[rank] = wide; __syncthreads()
#define BARRIER(count) __shared__ Barrier b; if (rank == 0) init(&b, count); __syncthreads()
#define MBARRIER(count) __shared__ u64 word; unsigned b = __cvta_generic_to_shared(&word); \
    if (rank == 0) asm volatile("mbarrier.init.shared.b64 [%0], %1;" :: "r"(b), "r"(count) : "memory"); __syncthreads()
#define PTX(...) asm volatile(__VA_ARGS__ : "memory")
#define AWAIT_PARITY(parity) PTX("{ .reg .pred p; WAIT: mbarrier.test_wait.parity.shared.b64 p, [%0], %1;" \
    "@p bra.uni DONE; bra.uni WAIT; DONE: }" :: "r"(b), "r"(parity))
"""


def opposite(t):
    return t.block[63 - t.rank].wide


def ring_sum(t):
    return sum((step + 1) * t.block[(63 - t.rank + step) % 64].wide for step in range(5))


COPIES = {
    """TILE; __pipeline_memcpy_async(s + rank, in + rank, 8); __pipeline_commit();
    __pipeline_memcpy_async(s + 64 + rank, in + rank, 8, 3); __pipeline_commit();
    __pipeline_wait_prior(1); __syncthreads(); result = s[63 - rank];
    __pipeline_wait_prior(0); result ^= s[64 + rank];""": lambda t: opposite(t) ^ t.wide % 2**40,
    """TILE; auto block = cg::this_thread_block(); cg::memcpy_async(block, s, in, cuda::aligned_size_t<16>(512));
    cg::memcpy_async(block, s + 64, 64, in + 32, 32); cg::wait_prior<1>(block); result = s[63 - rank];
    cg::wait(block); result += s[64 + rank / 2];""": lambda t: opposite(t) + t.block[32 + t.rank // 2].wide,
    """TILE; auto block = cg::this_thread_block(); char* bytes = (char*)s;
    cg::memcpy_async(block, bytes, (const char*)in, 254);
    cg::memcpy_async(block, bytes + 254, (const char*)in + 254, 258);
    cg::wait(block); result = s[63 - rank];""": opposite,
    """TILE; cuda::pipeline<cuda::thread_scope_thread> pipe = cuda::make_pipeline(); result = 0;
    for (int step = 0, fetched = 0; step < 5; ++step) {
        for (; fetched < 5 && fetched < step + 2; ++fetched) {
            pipe.producer_acquire();
            cuda::memcpy_async(s + fetched % 2 * 64 + rank, in + (rank + fetched) % 64, sizeof(u64), pipe);
            pipe.producer_commit();
        }
        if (step < 4) pipe.consumer_wait(); else cuda::pipeline_consumer_wait_prior<0>(pipe);
        __syncthreads(); result += (step + 1) * s[step % 2 * 64 + 63 - rank]; __syncthreads();
        pipe.consumer_release();
    }""": ring_sum,
    """TILE; PTX("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2; cp.async.wait_all;"
        :: "r"(to + 8 * rank), "l"(in + (rank & ~1)), "r"(rank % 17));
    result = s[2 * rank] + s[2 * rank + 1];""": lambda t: sum(
        divmod((t.block[t.rank | 1].wide << 64 | t.block[t.rank & ~1].wide) % 256 ** (t.rank % 17), 2**64)
    ),
    """TILE; PTX("cp.async.ca.shared.global [%0], [%1+4], 4; cp.async.ca.shared.global [%0+4], [%1], %2;"
        "cp.async.commit_group; cp.async.wait_group 0;" :: "r"(to), "l"(in + rank), "n"(4));
    result = s[rank];""": lambda t: t.v << 32 | t.high,
}
# The PTX interpreter does not know these forms.
HINTED_COPIES = {
    """TILE; PTX("{ .reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy;"
        "st.global.L2::cache_hint.u64 [%1], %2, policy; ld.global.L2::cache_hint.u64 %0, [%1], policy; }"
        : "=l"(result) : "l"(in + rank), "l"(~wide));""": lambda t: ~t.wide,
    """TILE; PTX("{ .reg .pred p; .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy, 1.0;"
        "setp.ne.u32 p, %2, 0; cp.async.ca.shared.global.L2::cache_hint [%0], [%1], 8, p, policy; cp.async.wait_all; }"
        :: "r"(to), "l"(in + rank), "r"(rank % 3));
    result = s[rank];""": lambda t: 0 if t.rank % 3 else t.wide,
}
BARRIERS = {
    """TILE; BARRIER(64); cuda::memcpy_async(s + rank, in + rank, cuda::aligned_size_t<8>(8), b);
    b.arrive_and_wait(); result = s[63 - rank];""": opposite,
    """TILE; BARRIER(96); cuda::memcpy_async(cg::this_thread_block(), s, in, 512, b);
    Barrier::arrival_token token = b.arrive(1 + rank % 2); b.wait(std::move(token));
    result = s[63 - rank];""": opposite,
    """TILE; BARRIER(64); s[rank] = wide; b.arrive_and_wait(); result = s[63 - rank]; __syncthreads();
    if (rank % 2) b.arrive_and_drop();
    __syncthreads();
    for (int round = 0; round < 2 && rank % 2 == 0; ++round) {
        s[round * 64 + rank] = wide; (void)b.arrive(); b.wait_parity(round == 0); result += s[round * 64 + (rank ^ 34)];
    }""": lambda t: opposite(t) + (0 if t.rank % 2 else 2 * t.block[t.rank ^ 34].wide),
    """TILE; BARRIER(64); auto pipe = cuda::make_pipeline(); cuda::memcpy_async(s + rank, in + rank, 8, pipe);
    cuda::pipeline_producer_commit(pipe, b); __mbarrier_t* word = cuda::device::barrier_native_handle(b);
    __mbarrier_token_t token = __mbarrier_arrive(word); while (!__mbarrier_test_wait(word, token)) {}
    result = s[63 - rank] + __mbarrier_maximum_count();""": lambda t: opposite(t) + 2**20 - 1,
    """TILE; __shared__ __mbarrier_t b; if (rank == 0) __mbarrier_init(&b, 64); __syncthreads();
    __pipeline_memcpy_async(s + rank, in + rank, 8); __pipeline_arrive_on(&b); __mbarrier_arrive_and_drop(&b);
    while (!__mbarrier_test_wait_parity(&b, false)) {}
    result = s[63 - rank]; __syncthreads(); if (rank == 0) __mbarrier_inval(&b);""": opposite,
    """TILE; __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state; result = 0;
    auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state);
    for (int step = 0, fetched = 0; step < 5; ++step) {
        for (; fetched < 5 && fetched < step + 2; ++fetched) {
            pipe.producer_acquire();
            cuda::memcpy_async(s + fetched % 2 * 64 + rank, in + (rank + fetched) % 64, sizeof(u64), pipe);
            pipe.producer_commit();
        }
        pipe.consumer_wait(); result += (step + 1) * s[step % 2 * 64 + 63 - rank]; pipe.consumer_release();
    }""": ring_sum,
    """TILE; MBARRIER(64); result = 0;
    for (int round = 0; round < 3; ++round) {
        s[round % 2 * 64 + rank] = wide + round; PTX("{ .reg .b64 t; mbarrier.arrive.shared.b64 t, [%0]; }" :: "r"(b));
        AWAIT_PARITY(round % 2); result += s[round % 2 * 64 + 63 - rank];
    }""": lambda t: 3 * opposite(t) + 3,
}
# The interpreter has no named barriers, and does not know the first row's instructions.
PTX_BARRIERS = {
    """TILE; MBARRIER(65); unsigned pending = 65;
    if (rank == 0) PTX("{ .reg .b64 t; mbarrier.arrive.noComplete.shared.b64 t, [%1], 1;"
        "mbarrier.pending_count.b64 %0, t; }" : "=r"(pending) : "r"(b));
    __syncthreads();
    PTX("cp.async.ca.shared.global [%0], [%1], 8; cp.async.mbarrier.arrive.noinc.shared.b64 [%2];"
        :: "r"(to), "l"(in + rank), "r"(b));
    AWAIT_PARITY(0); result = s[63 - rank] + pending;""": lambda t: opposite(t) + 65,
    """TILE; s[rank] = wide; PTX("bar.sync %0, 32;" :: "r"(1 + rank / 32)); result = s[rank ^ 31];
    s[64 + rank] = result; PTX("barrier.sync.aligned 3, 64;" ::); result += s[64 + (rank ^ 32)];""": lambda t: (
        t.block[t.rank ^ 31].wide + t.block[t.rank ^ 63].wide
    ),
    """unsigned count, flags; PTX("{ .reg .pred p, q; setp.lt.u32 p, %2, 40; bar.red.popc.u32 %0, 4, 64, p;"
        "bar.red.and.pred q, %3, 32, p; selp.u32 %1, 1, 0, q; bar.red.or.pred q, %3, 32, !p; @q add.u32 %1, %1, 2; }"
        : "=r"(count), "=&r"(flags) : "r"(rank), "r"(5 + rank / 32));
    result = count * 10 + flags;""": lambda t: 401 if t.rank < 32 else 402,
}
PRODUCER = """TILE; __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state; result = 0;
    auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state, ROLE);
    for (int step = 0; step < 5; ++step) {
        if (rank < 32) {
            pipe.producer_acquire();
            for (int at = rank; at < 64; at += 32)
                cuda::memcpy_async(s + step % 2 * 64 + at, in + (at + step) % 64, 8, pipe);
            pipe.producer_commit();
        } else {
            pipe.consumer_wait(); result += (step + 1) * s[step % 2 * 64 + 63 - rank]; pipe.consumer_release();
        }
    }"""
# In these one warp waits for another that is in a different branch.
ROLES = {
    PRODUCER.replace("ROLE", role): lambda t: ring_sum(t) if t.rank >= 32 else 0
    for role in ("32", "rank < 32 ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer")
}
NAMED_ROLES = {
    """TILE; result = 0;
    for (int round = 0; round < 3; ++round) {
        if (rank >= 32) { s[rank] = wide + round; PTX("bar.arrive 7, 64; bar.sync 8, 64;" ::); }
        else { PTX("bar.sync 7, 64;" ::); result += s[63 - rank]; PTX("bar.arrive 8, 64;" ::); }
    }""": lambda t: 3 * opposite(t) + 3 if t.rank < 32 else 0,
}
EVERY_ROW = COPIES | HINTED_COPIES | BARRIERS | PTX_BARRIERS | ROLES | NAMED_ROLES


class CheckedCpu:
    warp_size = 32

    def load(self, source, **options):
        return DEVICES["cpu32"].load(source, checks="all", **options)


def test_the_checker_finds_nothing_wrong():
    lanes.check_table(CheckedCpu(), EVERY_ROW, PRELUDE)


ROWS_BY_DEVICE = {
    "gfx942": BARRIERS | PTX_BARRIERS | ROLES | NAMED_ROLES,
    "gfx1100": COPIES | ROLES | NAMED_ROLES,
    "ptx": COPIES | BARRIERS | ROLES,
    "spirv32": COPIES,
    "cuda": EVERY_ROW,
    "rocm": EVERY_ROW,
}


@pytest.mark.parametrize("device", parameters(lambda device: device.name in ROWS_BY_DEVICE))
def test_values(device):
    lanes.check_table(device, ROWS_BY_DEVICE[device.name], PRELUDE)


@pytest.mark.skipif(not ptxas.available(), reason="ptxas is not installed")
@pytest.mark.parametrize(("arch", "rows"), [("sm_80", EVERY_ROW), ("sm_75", [*COPIES][:4] + [*BARRIERS][:6])])
def test_nvidia_uses_its_instructions_where_it_has_them(arch, rows):
    kernels = "".join(f"KERNEL(k{n}) {{ u64& result = *out; {row} }}\n" for n, row in enumerate(rows))
    source = f'#include "lanes.h"\n{PRELUDE}{kernels}'
    ptx = hipc.compile(source, arch=arch, include_dirs=[str(lanes.KERNELS)]).data
    assert ptxas.assemble(ptx, arch).cubin
    for instruction in (b"cp.async.mbarrier.arrive.shared", b"mbarrier.arrive_drop", b"cp.async.wait_group 1"):
        assert (instruction in ptx) == (arch == "sm_80")


@pytest.mark.parametrize("statement", ['asm("bar.sync 1, 32;");', "__shared__ __mbarrier_t b; __mbarrier_init(&b, 1);"])
def test_spirv_cannot_wait_for_part_of_a_block(statement):
    with pytest.raises(hipc.CompileError, match="on SPIR-V"):
        hipc.compile(f"__global__ void k() {{ {statement} }}", arch="spirv64")
