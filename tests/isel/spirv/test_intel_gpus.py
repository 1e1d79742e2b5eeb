"""SPIR-V as the compiler in Intel's GPU drivers takes it. Debian's intel-opencl-icd has that compiler as `ocloc`."""

import shutil
import subprocess

import pytest

import hipc
from tests import lanes, programs
from tests.oracles import spirv_tools

pytestmark = pytest.mark.skipif(not spirv_tools.available(), reason="needs spirv-val")
SOURCES = {**programs.SOURCES, "spirv": lanes.read("spirv.cu")}


def test_a_module_is_of_version_1_3_even_if_it_compares_pointers():
    data = hipc.compile("__global__ void k(int* p, int* q) { *p = __ballot(p == q); }", arch="spirv64").data
    spirv_tools.run("val", data, "--target-env", "spv1.3")
    assert "OpPtrEqual" not in spirv_tools.disassemble(data)


@pytest.mark.skipif(not shutil.which("ocloc"), reason="needs ocloc")
@pytest.mark.parametrize("name", SOURCES)
def test_intels_compiler_builds_it(name, tmp_path):
    """For Arc, unless it needs the doubles that only the data centre's GPUs have."""
    data = hipc.compile(SOURCES[name], arch="spirv64").data
    (tmp_path / "k.spv").write_bytes(data)
    device = "pvc" if "double" in SOURCES[name] else "dg2"
    options = "-cl-std=CL2.0 -cl-fp32-correctly-rounded-divide-sqrt"
    command = ["ocloc", "compile", "-spirv_input", "-file", "k.spv", "-device", device, "-options", options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert not done.returncode, done.stdout
