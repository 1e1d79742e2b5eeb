"""Failed assertions and traps on AMD, where a trap would abort the host's process."""

import numpy as np
import pytest

import hipc
from hipc.base.source import SourceFile
from hipc.driver import Compilation, Options
from hipc.runtime.module import Module
from tests import devices
from tests.emulators import Trap, amd

ON_AMD = pytest.mark.parametrize("device", devices.parameters(lambda device: "gfx" in (device.arch or "")))

FAILING = """
__device__ __noinline__ int checked(int i, int bad) { assert(i != bad && "50% d\\xe9j\\xe0"); return i; }
__global__ void inner(int* out, int bad) { int i = threadIdx.x; if (i % 3) out[i] = checked(i, bad); }
__global__ void outer(int* out, int bad) {
    for (int i = 0; i < threadIdx.x; i++) assert(blockIdx.y * 1000 + threadIdx.z * 100 + i != bad);
    __syncthreads();
    out[threadIdx.x] = threadIdx.x;
}
__global__ void trap(int* out, int bad) { if (threadIdx.x == bad) __trap(); out[threadIdx.x] = threadIdx.x; }
"""


def build(source, arch, level, warp_size=32):
    return Compilation(SourceFile("k.cu", source), Options(arch, warp_size=warp_size, optimization=level)).binary()


def fault(kernel, *launch):
    with pytest.raises(hipc.KernelFault) as caught:
        kernel(*launch)
    assert caught.value.kind == "trap"
    return caught.value


@ON_AMD
@pytest.mark.parametrize("level", [0, 3])
def test_a_failure_is_raised_with_its_text_and_place_and_the_module_lives_on(device, level):
    module, out = device.loader(build(FAILING, device.arch, level, device.warp_size)), np.zeros(96, np.int32)
    found = fault(module["inner"], 1, 96, (out, 70))
    assert str(found).splitlines() == [
        'k.cu:2: trap: assertion failed: i != bad && "50% d\\xe9j\\xe0"',
        "  in inner, block (0, 0, 0), thread (70, 0, 0)",
    ]
    found = fault(module["outer"], (1, 3), (8, 1, 2), (out, 2106))
    assert (found.file, found.line, found.block, found.thread) == ("k.cu", 5, (0, 2, 0), (7, 0, 1))
    found = fault(module["trap"], 1, 96, (out, 33))
    assert ("called __trap" in str(found), found.line, found.thread) == (True, None, (33, 0, 0))
    for name in module:
        out[:] = 0
        module[name](1, 8, (out, -1))
        assert out[:8].tolist() == [i if i % 3 or name != "inner" else 0 for i in range(8)]


@ON_AMD
def test_when_every_thread_fails_the_report_is_of_one(device):
    source = "__global__ void k() {\nassert(threadIdx.x % 2);\nassert(threadIdx.x % 2 == 0); }"
    found = fault(device.load(source)["k"], 2, 128, ())
    assert (found.line, "== 0" in str(found)) == ((3, True) if found.thread[0] % 2 else (2, False))


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
def test_a_host_that_does_not_watch_gets_a_trap(arch):
    binary = hipc.compile(FAILING, arch=arch)
    module = Module(binary, devices.Emulated(amd.Module(binary.data)))
    for name in "inner", "trap":
        with pytest.raises(Trap):
            module[name](1, 2, (np.zeros(2, np.int32), 1))


def test_an_assertion_does_not_make_launches_wait_as_a_format_does():
    assert b"amdhsa.printf" not in hipc.compile(FAILING, arch="gfx942").data
    assert b"amdhsa.printf" in hipc.compile('__global__ void k() { printf("\\n"); }', arch="gfx942").data
