"""A file declares a version of PTX that has its inline assembly, and otherwise the oldest. ptxas is the judge."""

import re

import numpy as np
import pytest

import hipc
from tests.devices import parameters
from tests.oracles import ptxas

pytestmark = pytest.mark.skipif(not ptxas.available(), reason="ptxas is not installed")

REGISTERS = ".reg .pred p; .reg .b16 h; .reg .b32 r; .reg .f32 f; .reg .b64 l; mov.b64 l, %0; cvt.u32.u64 r, l;"

# Each needs a later version than its architecture does.
NEWER = {
    "sm_75": ["szext.clamp.s32 r, r, r;", "bmsk.clamp.b32 r, r, r;", "ld.global.L2::128B.b32 r, [l];",
              "ld.shared::cta.b32 r, [r];", "movmatrix.sync.aligned.m8n8.trans.b16 r, r;", "isspacep.param p, l;",
              "lop3.or.b32 r|p, r, r, r, 0x3f, p;", "ld.mmio.relaxed.sys.global.b32 r, [l];", "stacksave.u64 l;",
              ".reg .b128 q; ld.global.b128 q, [l];", ".reg .b128 q; ld.relaxed.sys.global.b128 q, [l];"],
    "sm_80": ["cvt.rn.satfinite.f16x2.f32 r, f, f;", "cvt.f32.bf16 f, h;",
              "createpolicy.fractional.L2::evict_last.b64 l;",
              "cp.async.ca.shared.global [r], [l], 16, p;", "mbarrier.test_wait.parity.shared.b64 p, [r], 0;",
              "mbarrier.arrive.release.cta.shared.b64 l, [r];"],
    "sm_86": ["max.xorsign.abs.f32 f, f, f;"],
    "sm_89": ["cvt.rn.satfinite.e4m3x2.f32 h, f, f;",
              "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {f,f,f,f}, {r,r,r,r}, {r,r}, {f,f,f,f};"],
    "sm_90": ["elect.sync r|p, -1;", "add.s16x2 r, r, r;", "fence.proxy.async;", "cp.async.bulk.commit_group;",
              "red.global.add.v2.f32 [l], {f, f};", "fma.rn.oob.f16 h, h, h, h;"],
    "sm_100": ["ld.global.v4.b64 {l, l, l, l}, [l];"],
}  # fmt: skip


def compiled(instruction, arch):
    source = f'__global__ void k(int* p) {{ asm volatile("{{ {REGISTERS} {instruction} }}" : : "l"(p)); }}'
    return hipc.compile(source, arch=arch).data


def version(ptx):
    return re.search(rb"\.version \S+", ptx)[0]


@pytest.mark.parametrize(("arch", "instruction"), [(arch, each) for arch in NEWER for each in NEWER[arch]])
def test_a_newer_instruction_raises_the_version(arch, instruction):
    ptx = compiled(instruction, arch)
    assert ptxas.assemble(ptx).cubin
    with pytest.raises(ptxas.AssemblyError):
        ptxas.assemble(ptx.replace(version(ptx), version(compiled("", arch))))


def test_old_instructions_leave_it_for_old_drivers():
    ptx = compiled("ld.global.nc.v2.b64 {l, l}, [l]; lop3.b32 r, r, r, r, 1; mov.u32 r, %%laneid;", "sm_80")
    assert version(ptx) == b".version 7.0"


@pytest.mark.parametrize("device", parameters(lambda device: device.name == "cuda"))
def test_the_driver_takes_it(device):
    source = """__global__ void k(unsigned* out, float high, float low) {
        asm("cvt.rn.satfinite.f16x2.f32 %0, %1, %2;" : "=r"(*out) : "f"(high), "f"(low));
    }"""
    out = np.zeros(2, np.float16)
    device.load(source)["k"](1, 1, (out.view(np.uint32), 1e9, 1.5))
    assert out.tolist() == [1.5, 65504]
