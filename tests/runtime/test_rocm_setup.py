"""Which GPU and which copy of HIP a process gets, on made-up machines."""

import os
import shutil
import subprocess
import sys

import pytest

import hipc
from hipc import cli
from hipc.runtime import detection

# A CPU, an APU and two cards.
NODES = [(0, 0), (100306, 0), (110000, 0xAB12 << 48), (90010, 0xAB34 << 48)]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    for node, (version, identity) in enumerate(NODES):
        (tmp_path / f"nodes/{node}").mkdir(parents=True)
        (tmp_path / f"nodes/{node}/properties").write_text(f"gfx_target_version {version}\nunique_id {identity}\n")
    monkeypatch.setattr(detection, "KFD_NODES", str(tmp_path / "nodes"))
    for name in list(os.environ):
        if name.endswith("_VISIBLE_DEVICES") or name.startswith("HSA_OVERRIDE"):
            monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("variables", "arch"),
    [
        ({}, "gfx1036"),
        ({"HIP_VISIBLE_DEVICES": "2,1"}, "gfx90a"),
        ({"CUDA_VISIBLE_DEVICES": "1"}, "gfx1100"),
        ({"CUDA_VISIBLE_DEVICES": "1", "HIP_VISIBLE_DEVICES": "2"}, "gfx90a"),
        ({"ROCR_VISIBLE_DEVICES": "2, 1", "HIP_VISIBLE_DEVICES": "1"}, "gfx1100"),
        ({"ROCR_VISIBLE_DEVICES": "GPU-ab34"}, "gfx90a"),
        ({"HIP_VISIBLE_DEVICES": "GPU-ab12000000000000"}, "gfx1100"),
        ({"ROCR_VISIBLE_DEVICES": "GPU-ab"}, None),
        ({"ROCR_VISIBLE_DEVICES": ""}, None),
        ({"HIP_VISIBLE_DEVICES": ""}, None),
        ({"HIP_VISIBLE_DEVICES": "-1,0"}, None),
        ({"ROCR_VISIBLE_DEVICES": "1", "HIP_VISIBLE_DEVICES": "1"}, None),
        ({"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}, "gfx1030"),
        ({"HSA_OVERRIDE_GFX_VERSION": "9.0.10"}, "gfx90a"),
        ({"HSA_OVERRIDE_GFX_VERSION": "10.3.0", "HSA_OVERRIDE_GFX_VERSION_1": "10.3.1"}, "gfx1031"),
        ({"HSA_OVERRIDE_GFX_VERSION_1": "10.3.0", "HIP_VISIBLE_DEVICES": "1"}, "gfx1100"),
    ],
    ids=str,
)
def test_the_local_architecture_is_what_hips_first_gpu_accepts(machine, monkeypatch, variables, arch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert detection.local_amd_arch() == arch


@pytest.mark.parametrize("override", ["9.0.0", "gfx1030", "10.3"])
def test_an_override_that_hipc_lacks_is_named(machine, monkeypatch, tmp_path, capfd, override):
    monkeypatch.setenv("HSA_OVERRIDE_GFX_VERSION", override)
    (tmp_path / "k.cu").write_text(source := "__global__ void k() {}")
    with pytest.raises(ValueError, match="HSA_OVERRIDE_GFX_VERSION"):
        hipc.compile(source, arch="native")
    assert cli.main([str(tmp_path / "k.cu"), "-o", str(tmp_path / "k.hsaco")])
    assert f"HSA_OVERRIDE_GFX_VERSION is '{override}'" in capfd.readouterr().err
    assert hipc.compile(source, arch="gfx942").arch == "gfx942"


CHOOSE = """import ctypes, sys
from hipc.runtime.drivers import HipDriver
for path in sys.argv[1:]:
    ctypes.CDLL(path)
print(HipDriver.path(None))"""


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc to build a library")
def test_the_copy_of_hip_is_the_one_that_the_process_has_or_will_have(tmp_path):
    def install(path):
        (tmp_path / path).parent.mkdir(parents=True)
        subprocess.run(["gcc", "-shared", "-x", "c", os.devnull, "-o", tmp_path / path], check=True)
        return str(tmp_path / path)

    def chosen(*loaded):
        path = os.pathsep.join([str(tmp_path), *sys.path])
        environment = os.environ | {"ROCM_PATH": str(tmp_path / "rocm"), "PYTHONPATH": path}
        done = subprocess.run([sys.executable, "-c", CHOOSE, *loaded], env=environment, capture_output=True, text=True)
        return (done.stdout or done.stderr).strip()

    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/__init__.py").write_text("raise SystemExit('imported')")
    system = install("rocm/lib/libamdhip64.so")
    assert chosen() == system
    assert install("_rocm_sdk_core/lib/libamdhip64.so.7") == chosen()
    bundled, other = install("torch/lib/libamdhip64.so"), install("else where/libamdhip64.so.6.3")
    assert (chosen(), chosen(other)) == (bundled, other)
    assert f"LaunchError: this process has loaded HIP twice, and cannot wait for both: {other}" in chosen(other, system)
