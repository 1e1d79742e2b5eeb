"""Registers, memory and occupancy, against what clang reports of the same code."""

import re
import shutil
import subprocess

import pytest

from hipc.isel.amdgpu.resources import measure
from hipc.targets import TARGETS

# The highest vector and scalar registers that each kernel touches, its shared bytes, and its launch bound.
# Blocks of these bounds fill the wave slots exactly. Otherwise clang counts whole blocks, and hipc the best case.
SHAPES = [(vector, 10, 0, 256) for vector in (0, 24, 40, 64, 65, 96, 97, 130, 170, 255)]
SHAPES += [(0, scalar, 0, 256) for scalar in (70, 78, 90, 99)]
SHAPES += [(0, 10, shared, bound) for shared in (4096, 16384, 32768, 65536) for bound in (64, 256, 512)]
KERNEL = """
extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, {3}))) void k{index}(int i) {{
    asm volatile("" ::: "v{0}", "s{1}");
    if constexpr ({2}) {{ __attribute__((shared)) volatile char memory[{2} + !{2}]; memory[i] = memory[i + 1]; }}
}}"""
REMARKS = {"TotalSGPRs": "scalar_registers", "VGPRs": "registers", "Occupancy": "waves_per_simd", "LDS": "shared_bytes"}


@pytest.mark.parametrize(
    "flags", ["gfx906", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1100 -mwavefrontsize64", "gfx1102", "gfx1201"]
)
def test_against_clang(flags):
    if not shutil.which("clang-22"):
        pytest.skip("clang-22 is not installed")
    command = "clang-22 -x hip --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -O1 -w -c - -o - "
    command += f"-Rpass-analysis=kernel-resource-usage --offload-arch={flags}"
    source = "".join(KERNEL.format(*shape, index=index) for index, shape in enumerate(SHAPES))
    done = subprocess.run(command.split(), input=source.encode(), capture_output=True, check=True)
    measured = measure(done.stdout, TARGETS[flags.split()[0]])
    for remark, field in REMARKS.items():
        expected = [
            int(value) for value in re.findall(rf" {remark}(?: Size)?(?: \[.*\])?: (\d+)", done.stderr.decode())
        ]
        assert [getattr(measured[f"k{index}"], field) for index in range(len(SHAPES))] == expected, field
    assert [measured[name].limited_by for name in ("k0", "k9", "k23")] == ["wave slots", "registers", "shared memory"]
