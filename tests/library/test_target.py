"""<nv/target>, `cuda::ptx`, and the functions that ask about the machine."""

import numpy as np
import pytest

import hipc
from tests import devices

DISPATCH = """
#include <nv/target>
constexpr int level() {
    NV_DISPATCH_TARGET(NV_IS_HOST, (return 0;), NV_HAS_FEATURE_SM_90a, (return 91;), NV_PROVIDES_SM_90, (return 90;),
                       NV_IS_EXACTLY_SM_80, (int a = 8, b = 10; return a * b;), NV_ANY_TARGET, return 1;)
}
constexpr int count() {
    int n = 0;
    NV_IF_TARGET(NV_IS_DEVICE, (n += 1;)) NV_IF_TARGET(NV_IS_HOST, (not compiled))
    NV_IF_TARGET(NV_NO_TARGET, (), (n += 2;))
    NV_IF_ELSE_TARGET(NV_PROVIDES_SM_70, n += 4;, n = 0;) NV_DISPATCH_TARGET(NV_IS_HOST, (n = 0;))
    return n;
}
__global__ void k() { static_assert(level() == LEVEL); static_assert(count() == 7); }
"""


@pytest.mark.parametrize(("arch", "level"), [("sm_80", 80), ("sm_86", 1), ("sm_90", 90), ("sm_90a", 91)])
def test_nv_target_picks_by_architecture(arch, level):
    assert hipc.compile(DISPATCH.replace("LEVEL", str(level)), arch=arch, filename="k.cu").kernels


def top_bit(value):
    return (value if value >= 0 else ~value).bit_length() - 1


# `t` is the thread, `a` and `b` hold the bytes 0 to 7, and the selectors of `prmt` are those of the PTX manual's table.
CALLS = {
    "bfind(t)": top_bit,
    "bfind(-int64_t(t) << 32)": lambda t: top_bit(-t << 32),
    "bfind_shiftamt(uint64_t(t + 1))": lambda t: 63 - top_bit(t + 1),
    "bmsk_clamp(t, 40)": lambda t: -1 << t,
    "bmsk_wrap(t, 34)": lambda t: 3 << t,
    "prmt(a, b, 0x7140)": lambda t: 0x07010400,
    "prmt_f4e(a, b, 1)": lambda t: 0x04030201,
    "prmt_b4e(a, b, 1)": lambda t: 0x06070001,
    "prmt_rc8(a, b, 2)": lambda t: 0x02020202,
    "prmt_ecl(a, b, 1)": lambda t: 0x03020101,
    "prmt_ecr(a, b, 1)": lambda t: 0x01010100,
    "prmt_rc16(a, b, 1)": lambda t: 0x03020302,
    "shl(3, 2 * t)": lambda t: 3 << 2 * t,
    "shr(-256, 2 * t)": lambda t: -256 >> 2 * t,
    "shr(uint16_t(0x8000), t)": lambda t: 0x8000 >> t,
    "shfl_sync_idx(t, 5, 31, ~0u)": lambda t: 5,
    "shfl_sync_bfly(float(t), 1, 31, ~0u)": lambda t: t ^ 1,
    "shfl_sync_up(t, 2, 0, ~0u)": lambda t: t - 2 if t >= 2 else t,
    "(shfl_sync_down(t, p, 2, 31, ~0u), p)": lambda t: t < 30,
    "get_sreg_tid_x() + get_sreg_tid_y() + get_sreg_tid_z() + get_sreg_laneid() + get_sreg_warpid()": lambda t: 2 * t,
    "get_sreg_ntid_x() + get_sreg_ntid_y() + get_sreg_ntid_z()": lambda t: 34,
    "get_sreg_ctaid_x() + get_sreg_ctaid_y() + get_sreg_ctaid_z()": lambda t: 0,
    "get_sreg_nctaid_x() + get_sreg_nctaid_y() + get_sreg_nctaid_z()": lambda t: 3,
    "get_sreg_lanemask_eq() + get_sreg_lanemask_lt()": lambda t: (2 << t) - 1,
    "get_sreg_lanemask_le() ^ get_sreg_lanemask_ge() ^ get_sreg_lanemask_gt()": lambda t: (1 << t) - 1,
    "(get_sreg_clock(), t > 31 ? trap() : void(), time <= get_sreg_clock64())": lambda t: 1,
    "syncthreads_count(t < 5) + 10 * syncthreads_and(t < 5) + 100 * syncthreads_or(t < 5)": lambda t: 105,
    "__vibmax_u32(t, 9, &p) + 100 * int(p)": lambda t: max(t, 9) + 100 * (t >= 9),
    "__vibmin_u32(-t, 0, &p) + 100 * int(p)": lambda t: 100 * (t == 0),
    "__vibmax_s32(-t, -9, &p) + 100 * int(p)": lambda t: max(-t, -9) + 100 * (t <= 9),
    "__vibmin_s32(-t, -9, &p) + 100 * int(p)": lambda t: min(-t, -9) + 100 * (t >= 9),
    "__vibmax_s16x2(0xffff0000 + t, 0x10009, &p, &q)": lambda t: 0x10000 + max(t, 9),
    "(__vibmax_u16x2(0xffff0000 + t, 0x10009, &p, &q), 2 * p + q)": lambda t: 2 + (t >= 9),
    "(__vibmin_s16x2(0xffff0000 + t, 0x10009, &p, &q), 2 * p + q)": lambda t: 2 + (t <= 9),
    "__vibmin_u16x2(0xffff0000 + t, 0x10009, &p, &q)": lambda t: 0x10000 + min(t, 9),
}


def check(device, calls):
    stores = "".join(f"out[{row} * 32 + t] = {call};\n" for row, call in enumerate(calls))
    source = f"""using namespace cuda::ptx;
    __device__ int variable;
    __global__ void k(unsigned *out) {{
        unsigned t = threadIdx.x, a = 0x03020100, b = 0x07060504; bool p, q; auto time = get_sreg_clock64();
        __shared__ int fixed[32]; extern __shared__ int dynamic[]; int own[32]; __syncthreads();
        const void *places[] = {{out + t, &variable, fixed + t, dynamic + t, own + t}};
        {stores} }}"""
    out = np.zeros((len(calls), 32), np.uint32)
    device.load(source)["k"](1, 32, (out,), 128)
    for (call, model), row in zip(calls.items(), out, strict=True):
        assert row.tolist() == [model(t) % 2**32 for t in range(32)], call


def on(*names):
    return pytest.mark.parametrize("machine", devices.parameters(lambda device: device.name in names))


@on("cpu32", "gfx942", "ptx", "cuda")
def test_scalar_functions(machine):
    check(machine, CALLS)


@on("cpu32", "gfx942", "ptx", "cuda")
def test_address_spaces(machine):
    calls = {
        "__isGlobal(places[t % 5])": lambda t: t % 5 < 2,
        "__isShared(places[t % 5])": lambda t: t % 5 in (2, 3),
        "__isLocal(places[t % 5])": lambda t: t % 5 == 4,
    }
    check(machine, calls)


@on("cpu32", "ptx", "cuda")
def test_the_clocks_go_forwards(machine):
    calls = {
        "(time = wall_clock64(), time <= wall_clock64())": lambda t: 1,
        "(__clock(), time = __clock64(), time <= __clock64())": lambda t: 1,
    }
    check(machine, calls)


@on("cuda")
def test_what_only_nvidia_has(machine):
    calls = {
        "get_sreg_smid() < get_sreg_nsmid() && __smid() < get_sreg_nsmid()": lambda t: 1,
        "get_sreg_nwarpid() >= 32 && get_sreg_globaltimer() > 0": lambda t: 1,
    }
    check(machine, calls)
