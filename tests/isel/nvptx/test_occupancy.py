"""Occupancy on NVIDIA, against the calculator in CUDA's `cuda_occupancy.h` and the limits that ptxas knows."""

import itertools
import shutil
import subprocess

import pytest

from hipc.abi.signatures import Kernel, Resources
from hipc.isel.nvptx.occupancy import MULTIPROCESSORS, with_occupancy
from hipc.targets import TARGETS
from tests.oracles import ptxas

pytestmark = pytest.mark.skipif(not (ptxas.find("ptxas") and shutil.which("g++")), reason="needs ptxas and g++")
NVIDIA = [target for target in TARGETS.values() if target.runs_on_later]
CALCULATOR = r"""
#include <cstdio>
#include <cuda_occupancy.h>
int main() {
    int generation, warps, shared, reserved, registers, threads, dynamic;
    while (scanf("%d%d%d%d%d%d%d", &generation, &warps, &shared, &reserved, &registers, &threads, &dynamic) == 7) {
        cudaOccDeviceProp device;
        device.computeMajor = generation / 10, device.computeMinor = generation % 10;
        device.maxThreadsPerBlock = 1024, device.maxThreadsPerMultiprocessor = 32 * warps;
        device.regsPerBlock = device.regsPerMultiprocessor = 65536, device.warpSize = 32, device.numSms = 1;
        device.sharedMemPerBlock = 49152, device.sharedMemPerMultiprocessor = shared;
        device.sharedMemPerBlockOptin = shared - reserved, device.reservedSharedMemPerBlock = reserved;
        cudaOccFuncAttributes kernel;
        kernel.maxThreadsPerBlock = 1024, kernel.numRegs = registers, kernel.sharedSizeBytes = 0;
        kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN, kernel.maxDynamicSharedSizeBytes = shared - reserved;
        cudaOccDeviceState state;
        cudaOccResult result;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, dynamic)) return 1;
        printf("%d\n", (result.activeBlocksPerMultiprocessor * ((threads + 31) / 32) + 3) / 4);
    }
}"""


def test_occupancy_is_what_nvidias_calculator_gives(tmp_path):
    command = ["g++", f"-I{ptxas.include_directory()}", "-x", "c++", "-", "-o", tmp_path / "calculate"]
    subprocess.run(command, input=CALCULATOR, text=True, check=True)
    cases = list(itertools.product(NVIDIA, (8, 33, 72, 255), (1, 64, 200, 768, 1024), (0, 3100, 32768, 101377)))
    lines, ours = [], []
    for target, registers, threads, dynamic in cases:
        unit = MULTIPROCESSORS[target.generation]
        facts = target.generation, unit.warps, unit.shared_memory, unit.reserved_shared, registers, threads, dynamic
        lines.append(" ".join(map(str, facts)))
        ours.append(with_occupancy(Resources(registers), Kernel("k", "k", ()), target, threads, dynamic).waves_per_simd)
    theirs = subprocess.check_output(tmp_path / "calculate", input="\n".join(lines), text=True)
    assert ours == list(map(int, theirs.split()))


@pytest.mark.parametrize("target", [each for each in NVIDIA if each.generation >= 75], ids=lambda each: each.name)
def test_a_multiprocessor_has_as_many_warps_as_ptxas_allows(target):
    def is_accepted(blocks):
        heading = f".version 9.0\n.target {target.name}\n.address_size 64\n"
        ptx = heading + f".visible .entry k() .maxntid 256,1,1 .minnctapersm {blocks} {{ ret; }}"
        return not ptxas.assemble(ptx.encode(), target.name).warnings

    blocks = MULTIPROCESSORS[target.generation].warps // 8
    assert is_accepted(blocks) and not is_accepted(blocks + 1)
