"""`hipc.load` of the files that the command writes."""

import io

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import hipc
from hipc import cli
from hipc.runtime import drivers, files
from tests import devices
from tests.runtime.test_gpu_launchers import SOURCE as STEP
from tests.runtime.test_gpu_launchers import gpu  # noqa: F401

SOURCE = """
struct Shift { char unused; float2 by[2]; };
__constant__ float factor = 3;
extern "C" __global__ void __launch_bounds__(64) move(float* x, Shift shift, float extra) {
    x[threadIdx.x] = factor * x[threadIdx.x] + shift.by[1].y + extra;
}
__global__ void race(int* x) { *x = threadIdx.x; }
"""


def written(folder, source, *flags):
    (folder / "k.cu").write_text(source)
    assert cli.main([str(folder / "k.cu"), "--genco", "-o", str(folder / "k.out"), *flags]) == 0
    return folder / "k.out"


@pytest.mark.parametrize("arch", ["cpu", "gfx90a:xnack-", "sm_90", "spirv64"])
def test_a_file_holds_all_of_the_binary(tmp_path, arch):
    (binary,) = files.read(written(tmp_path, SOURCE, "--arch", arch))
    expected = hipc.compile(tmp_path / "k.cu", arch=arch)
    assert binary == expected._replace(kernels=tuple(kernel._replace(report=None) for kernel in expected.kernels))


@pytest.mark.parametrize("device", devices.parameters(lambda each: each.name in ("cpu32", "spirv32", "cuda", "rocm")))
def test_a_kernel_runs_from_a_file_and_is_checked(tmp_path, device):
    module, x = hipc.load(str(written(tmp_path, SOURCE, "--arch", device.arch))), np.float32([1, 2])
    module["move"](1, 2, (x, (0, [(0, 0), (0, 10)]), 100))
    assert (x.tolist(), module.read("factor")) == ([113, 116], 3)
    with pytest.raises(hipc.LaunchError, match="parameter 'x'"):
        module["move"](1, 2, (np.zeros(2), (0, [(0, 0), (0, 10)]), 100))


def test_a_file_for_the_cpu_keeps_its_checks_and_can_be_optimised(tmp_path):
    module = hipc.load(written(tmp_path, SOURCE, "--arch", "cpu", "--checks", "all"))
    with pytest.raises(hipc.KernelFault) as caught:
        module["race"](1, 64, (np.zeros(1, np.int32),))
    assert caught.value.kind == "race"
    module["move"]
    assert module.device.entries["move"] != module.device.optimize("move")


def test_a_driver_gets_the_file(tmp_path, gpu):  # noqa: F811
    out = np.zeros(2, np.int32)
    hipc.load(written(tmp_path, STEP, "--arch", gpu.arch))["step"](1, 2, (1, np.int32([1, 2]), out, 10))
    assert out.tolist() == [12, 13]


@pytest.mark.parametrize("gpu", ["gfx942"], indirect=True)
def test_a_bundle_gives_the_code_that_the_driver_accepts(tmp_path, gpu, monkeypatch):  # noqa: F811
    load = drivers.HipDriver.load

    def only_gfx1100(driver, image):
        if ELFFile(io.BytesIO(image))["e_flags"] & 0xFF != 0x41:
            raise hipc.LaunchError("hipErrorNoBinaryForGpu")
        return load(driver, image)

    monkeypatch.setattr(drivers.HipDriver, "load", only_gfx1100)
    assert hipc.load(written(tmp_path, STEP, "--arch", "gfx942,gfx1100")).binary.arch == "gfx1100"
    with pytest.raises(hipc.LaunchError, match=r"gfx942, gfx90a: hipErrorNoBinaryForGpu$"):
        hipc.load(written(tmp_path, STEP, "--arch", "gfx942,gfx90a"))


@pytest.mark.parametrize("arch", ["cpu", "gfx942", "gfx942,gfx90a", "sm_90", "spirv64"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, arch):
    path = written(tmp_path, SOURCE, "--arch", arch)
    data = path.read_bytes()
    for size in 0, 4, 30, 300, len(data) - 30:
        path.write_bytes(data[:size])
        with pytest.raises(hipc.LaunchError, match=r"cannot load .*k\.out"):
            hipc.load(path)


def test_a_file_of_another_version_or_maker_is_refused(tmp_path, monkeypatch):
    path = written(tmp_path, SOURCE, "--arch", "cpu")
    monkeypatch.setattr(files, "__version__", "99")
    with pytest.raises(hipc.LaunchError, match=f"needs hipc {hipc.__version__}; compile it again"):
        hipc.load(path)
    monkeypatch.setattr(files, "FORMAT", 200)
    with pytest.raises(hipc.LaunchError, match="this hipc reads format 200"):
        hipc.load(path)
    with pytest.raises(hipc.LaunchError, match="lacks the kernels' signatures"):
        hipc.load(tmp_path / "k.cu")


def test_the_command_selects_kernels_for_device_code_alone(tmp_path, capsys):
    assert list(hipc.load(written(tmp_path, SOURCE, "--arch", "cpu", "--kernel", "race"))) == ["race"]
    assert cli.main([str(tmp_path / "k.cu"), "--arch", "sm_90", "--report", "--kernel", "walk"]) == 2
    assert "no kernel 'walk'; the file declares move, race" in capsys.readouterr().err
    assert (
        cli.main([str(tmp_path / "k.cu"), "--arch", "cpu", "-c", "-o", str(tmp_path / "k.o"), "--kernel", "race"]) == 2
    )
    assert "--kernel is for device code alone" in capsys.readouterr().err


def test_a_file_name_is_not_taken_for_source_text():
    with pytest.raises(ValueError, match=r"give Path\('kernels/k.cu'\)"):
        hipc.compile("kernels/k.cu")
