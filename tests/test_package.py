"""What a newcomer meets: the examples, and a wheel installed away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import hipc

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100", "sm_90"])
@pytest.mark.parametrize("name", ["saxpy.cu", "warp_sum.cu", "compact.hip"])
def test_an_example_compiles_without_a_warning(name, arch):
    binary = hipc.compile((EXAMPLES / name).read_text(), arch=arch, filename=name)
    assert ([kernel.name for kernel in binary.kernels], binary.warnings) == ([Path(name).stem], ())


def test_the_compaction_example_keeps_the_positive_elements(device):
    values = np.random.default_rng(0).integers(-9, 9, 100, np.int32)
    out, count = np.zeros_like(values), np.zeros(1, np.int32)
    device.load((EXAMPLES / "compact.hip").read_text(), "compact.hip")["compact"](1, 128, (values, out, count, 100))
    assert sorted(out[: count[0]]) == sorted(values[values > 0])


def test_a_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    program = """if True:
        import sys, numpy as np, hipc
        assert hipc.__file__.startswith(sys.argv[1])
        x = np.ones(32, np.float32)
        source = "__global__ void k(float *x) { x[threadIdx.x] = __shfl_xor(sqrtf(threadIdx.x), 4); }"
        hipc.load(hipc.compile(source, checks="all"))["k"](1, 32, (x,))
        print(x[0], hipc.compile(source, arch="gfx1100").data[:4])"""
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    command = [sys.executable, "-c", program, str(tmp_path)]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) == "2.0 b'\\x7fELF'\n"
