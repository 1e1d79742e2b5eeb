"""The ROCm and CUDA launchers, against a mock of each vendor's library."""

import ctypes
import gc
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import hipc
from hipc.binary import Compiled
from hipc.runtime import cuda, detection, drivers, rocm, tensors
from hipc.runtime import gpu as common
from hipc.runtime.device_arrays import CUDA, ROCM
from tests import devices
from tests.oracles import comgr, ptxas
from tests.runtime.support import DIRECTORY, compiled, load

SOURCE = """
__device__ int counter;
extern "C" __global__ void step(char c, const int* in, int* out, double d) {
    out[threadIdx.x] = in[threadIdx.x] + c + d + counter;
}"""
VENDORS = {"sm_80": (drivers.CudaDriver, [], CUDA), "gfx942": (drivers.HipDriver, ["-DHIP"], ROCM)}
DEVICE_SHIFT = 1 << 60


@pytest.fixture(params=VENDORS)
def gpu(request, tmp_path, monkeypatch):
    if not shutil.which("gcc"):
        pytest.skip("needs gcc to build the mock driver")
    driver, flags, memory = VENDORS[request.param]
    path = str(tmp_path / "mock.so")
    subprocess.run(["gcc", "-shared", "-fPIC", *flags, DIRECTORY / "mock_driver.c", "-o", path], check=True)
    monkeypatch.setattr(driver, "path", lambda _: path)
    library = ctypes.CDLL(path)
    return SimpleNamespace(
        arch=request.param,
        memory=memory,
        library=library,
        load=lambda: load(SOURCE, arch=request.param),
        state=lambda name: ctypes.c_int.in_dll(library, name),
    )


class Exported:
    """An array that claims through DLPack to be on a GPU."""

    def __init__(self, array, device, code=None):
        self.array, self.device, self.code = array, device, code

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self):
        capsule = self.array.__dlpack__()
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_uint64.from_address(tensor).value += DEVICE_SHIFT
        if self.code:
            ctypes.c_uint8.from_address(tensor + 20).value = self.code
        return capsule


def with_interface(array):
    interface = {**array.__array_interface__, "data": (array.ctypes.data + DEVICE_SHIFT, not array.flags.writeable)}
    return SimpleNamespace(__cuda_array_interface__=interface)


@pytest.mark.parametrize("gpu", ["gfx942"], indirect=True)
def test_a_surface_on_amd_is_a_descriptor_and_a_copy(gpu):
    device, array = gpu.load().device, np.int32([1, 2, 3])
    with ExitStack() as cleanup:
        handle = device.create_object(hipc.Surface(array), cleanup)
        address = ctypes.c_uint64.from_address(handle - DEVICE_SHIFT).value
        texels = (ctypes.c_int * 3).from_address(address - DEVICE_SHIFT)
        texels[1] += 5
    assert (array.tolist(), gpu.state("allocations").value) == ([1, 7, 3], 0)


def test_arrays_are_copied_in_and_out(gpu):
    module, out = gpu.load(), np.full(5, -1, np.int32)
    module.write("counter", 100)
    module["step"]((2, 3, 4), (4, 5, 6), (1, np.arange(4, dtype=np.int32), out, 10), shared_mem=60_000)
    assert (out.tolist(), module.read("counter")) == ([111, 112, 113, 114, -1], 100)
    assert list((ctypes.c_uint * 7).in_dll(gpu.library, "shape")) == [2, 3, 4, 4, 5, 6, 60_000]
    del module
    gc.collect()
    assert (gpu.state("allocations").value, gpu.state("modules").value) == (0, 0)
    assert gpu.state("contexts").value == (gpu.memory == ROCM)


def test_arrays_that_overlap_still_do(gpu):
    memory = np.zeros(5, np.int32)
    gpu.load()["step"](1, 4, (1, memory[:4], memory[1:], 0))
    assert memory.tolist() == [0, 1, 2, 3, 4]


def test_device_arrays_are_not_copied(gpu):
    source, out = np.arange(4, dtype=np.int32), np.zeros(4, np.int32)
    gpu.load()["step"](1, 4, (1, with_interface(source), Exported(out, (gpu.memory, 0)), 0))
    assert out.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "stream",
    [77, SimpleNamespace(cuda_stream=77), SimpleNamespace(ptr=77), SimpleNamespace(__cuda_stream__=lambda: (0, 77))],
)
def test_a_launch_on_a_stream_waits_for_nothing(gpu, stream):
    module, source, out = gpu.load(), np.arange(4, dtype=np.int32), np.zeros(4, np.int32)
    for constant in (1, 2):
        module["step"](1, 4, (constant, with_interface(source), with_interface(out), 0), 60_000, stream=stream)
    assert (out.tolist(), gpu.state("last_stream").value, gpu.state("waits").value) == ([2, 3, 4, 5], 77, 0)
    assert gpu.state("contexts").value == (gpu.memory == ROCM)
    module.read("counter")
    assert gpu.state("waits").value == 1
    del module
    gc.collect()
    assert (gpu.state("waits").value, gpu.state("modules").value) == (2, 0)


def test_a_tensor_on_the_gpu_is_passed_by_its_address(gpu, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(tensors, "_memory", lambda number: (gpu.memory, number))

    class OnGpu(torch.Tensor):
        is_cuda, number = True, 0

        def get_device(self):
            return self.number

        def data_ptr(self):
            return super().data_ptr() + DEVICE_SHIFT

    source, out, step = torch.arange(8, dtype=torch.int32), torch.zeros(4, dtype=torch.int32), gpu.load()["step"]
    step(1, 4, (10, source[1::2].as_subclass(OnGpu), out.as_subclass(OnGpu), 0), stream=3)
    assert out.tolist() == [11, 12, 13, 14]
    step(1, 4, (20, source[2::2], out, 0))  # on the host, and so copied
    assert out.tolist() == [22, 23, 24, 25]
    OnGpu.number = 1
    with pytest.raises(hipc.LaunchError, match="another device"):
        step(1, 4, (0, source.as_subclass(OnGpu), out, 0))


def test_a_launch_without_a_stream_waits_before_and_after(gpu):
    array = np.zeros(4, np.int32)
    gpu.load()["step"](1, 4, (1, with_interface(array), with_interface(array), 0))
    assert (gpu.state("last_stream").value, gpu.state("waits").value) == (0, 2)


def test_a_stream_is_refused_with_anything_on_the_host(gpu):
    host = np.zeros(4, np.int32)
    there, table = with_interface(host), with_interface(np.zeros(1, np.uint64))
    with pytest.raises(hipc.LaunchError, match="must be on the GPU"):
        gpu.load()["step"](1, 4, (1, there, host, 0), stream=0)
    module = load(GATHER, arch=gpu.arch)
    for out in host, hipc.address(host):
        with pytest.raises(hipc.LaunchError, match="must be on the GPU"):
            module["gather"](1, 1, ((table, out),), stream=0)
    module.write("bias", host)
    with pytest.raises(hipc.LaunchError, match="must be on the GPU"):
        module["gather"](1, 1, ((table, there),), stream=0)
    for stream in "default", -1, 1.0, True:
        with pytest.raises(hipc.LaunchError, match="stream must be"):
            gpu.load()["step"](1, 4, (1, there, there, 0), stream=stream)
    with pytest.raises(hipc.LaunchError, match="only a launch on an AMD or NVIDIA GPU"):
        load(SOURCE)["step"](1, 4, (1, host, host, 0), stream=0)


@pytest.mark.parametrize("gpu", ["gfx942"], indirect=True)
def test_a_kernel_on_a_stream_traps_rather_than_leave_a_fault_unread(gpu, monkeypatch):
    watched, array = [], np.zeros(4, np.int32)
    monkeypatch.setattr(rocm.RocmDevice, "write", lambda self, symbol, data: watched.append(data[0]))
    monkeypatch.setattr(rocm.RocmDevice, "read", lambda self, symbol, size: bytes(size))
    step = load(SOURCE.replace("out[", "assert(c); out["), arch=gpu.arch)["step"]
    for stream in 5, 5, None, None:
        step(1, 4, (1, with_interface(array), with_interface(array), 0), stream=stream)
    assert watched == [1, 0, 1]


GATHER = """
struct Rows { const int** table; int* out; };
__device__ const int* bias;
extern "C" __global__ void gather(Rows rows) {
    rows.out[threadIdx.x] = *rows.table[threadIdx.x]++ + *bias;
    __syncthreads();
    if (threadIdx.x == 0) bias++;
}"""


def gathers(module):
    """Pointers that the kernel moved, to the very end of an array too, are the host's again after each launch."""
    rows = [*np.int32([[1, 2], [3, 4]]), np.int32([5, 6])]
    table, out = np.uint64([hipc.address(row) for row in rows]), np.zeros(3, np.int32)
    module.write("bias", np.int32([10, 20]))
    start = module.read("bias")
    for expected in ([11, 13, 15], [22, 24, 26]):
        module["gather"](1, 3, ((table, out),))
        assert out.tolist() == expected
    assert table.tolist() == [row.ctypes.data + 8 for row in rows] and module.read("bias") == start + 8


def test_arrays_behind_pointers_are_copied(gpu):
    gathers(load(GATHER, arch=gpu.arch))
    assert gpu.state("allocations").value == 0


@pytest.mark.parametrize("device", devices.parameters(lambda device: device.name in ("cpu32", "cuda", "rocm")))
def test_a_real_device_follows_them_as_the_mock_does(device):
    gathers(device.load(GATHER))


def test_only_the_arrays_that_a_launch_reaches_are_copied(gpu):
    module, (row, idle, out) = load(GATHER, arch=gpu.arch), np.int32([[7, 0], [0, 0], [0, 0]])[:, :1]
    hipc.address(idle)
    module.write("bias", with_interface(row))
    arguments = module["gather"].convert([(np.uint64([hipc.address(with_interface(row))]), out)])
    with module.device.active(), module.device.copied("gather", arguments):
        assert gpu.state("allocations").value == 2
    module["gather"](1, 1, ((np.uint64([hipc.address(with_interface(row))]), out),))
    assert out[0] == 14


def test_dlpack_names_the_formats_that_numpy_lacks(gpu):
    source = """#include <cuda_fp16.h>
        #include <cuda_bf16.h>
        __global__ void k(__nv_bfloat16* brain, __half* half) {}"""
    kernel, bfloat16 = load(source, arch=gpu.arch)["k"], Exported(np.zeros(2, np.uint16), (gpu.memory, 0), code=4)
    assert kernel.convert((bfloat16, None))[0].address == bfloat16.array.ctypes.data + DEVICE_SHIFT
    with pytest.raises(hipc.LaunchError, match=r"parameter 'half' .* not of .*bfloat16"):
        kernel.convert((None, bfloat16))


def test_device_arrays_are_checked_too(gpu):
    good, step = np.zeros(8, np.int32), gpu.load()["step"]
    for wrong, words in [
        (with_interface(good[::2]), "contiguous"),
        (Exported(good[::2], (gpu.memory, 0)), "contiguous"),
        (Exported(good.view(np.float32), (gpu.memory, 0)), "not of float32"),
        (with_interface(np.frombuffer(bytes(16), np.int32)), "read-only"),
        (Exported(good, (gpu.memory, 1)), "another device"),
    ]:
        with pytest.raises(hipc.LaunchError, match=f"parameter 'out' .*{words}"):
            step(1, 4, (0, good, wrong, 0))
    with pytest.raises(hipc.LaunchError, match="another device"):
        load(SOURCE)["step"](1, 4, (0, with_interface(good), good, 0))


def test_the_drivers_fault_is_a_kernel_fault(gpu):
    with pytest.raises(hipc.KernelFault) as caught:
        gpu.load()["step"](1, 1, (0, None, np.zeros(1, np.int32), 0))
    assert (caught.value.kind, gpu.state("allocations").value) == ("out-of-bounds", 0)


def with_unknown_instruction(arch):
    binary = compiled(SOURCE, arch=arch)
    return binary._replace(code=Compiled(binary.data.replace(b"ret;", b"frobnicate; ret;")))


@pytest.mark.parametrize("gpu", ["sm_80"], indirect=True)
def test_ptx_that_is_refused_comes_with_the_drivers_log(gpu):
    with pytest.raises(hipc.LaunchError, match=r"CUDA_ERROR_INVALID_PTX\n  line 9; .* 'frobnicate'\n  fatal") as caught:
        hipc.load(with_unknown_instruction(gpu.arch))
    assert "\33" not in str(caught.value)
    assert gpu.state("contexts").value == 0


@pytest.mark.parametrize("device", devices.parameters(lambda device: device.name == "cuda"))
def test_a_real_driver_says_which_instruction_it_refuses(device):
    with pytest.raises(hipc.LaunchError, match=r"CUDA_ERROR_INVALID_PTX\n.*line \d+.*frobnicate"):
        hipc.load(with_unknown_instruction(device.arch))


def test_no_device_is_one_sentence(gpu):
    gpu.state("devices").value = 0
    with pytest.raises(hipc.LaunchError, match=r"^[^\n]* finds no (AMD|NVIDIA) GPU \(\w+\)$"):
        gpu.load()


@pytest.mark.parametrize("arch", VENDORS)
def test_no_driver_is_one_sentence(arch, tmp_path, monkeypatch):
    monkeypatch.setattr(VENDORS[arch][0], "path", lambda _: str(tmp_path / "missing.so"))
    with pytest.raises(hipc.LaunchError, match=r"^[^\n]* is not installed, so no (AMD|NVIDIA) GPU can be used$"):
        hipc.load(compiled(SOURCE, arch=arch))


def test_a_driver_that_cannot_be_loaded_is_not_called_missing(tmp_path, monkeypatch):
    (tmp_path / "broken.so").write_text("no library")
    monkeypatch.setattr(drivers.HipDriver, "path", lambda _: str(tmp_path / "broken.so"))
    with pytest.raises(hipc.LaunchError, match=r"^ROCm cannot be loaded \(.*broken\.so.*\), so no AMD GPU"):
        hipc.load(compiled(SOURCE, arch="gfx942"))


@pytest.mark.parametrize("gpu", ["sm_80"], indirect=True)
def test_native_is_the_local_gpu_or_else_the_cpu(gpu, tmp_path, monkeypatch):
    monkeypatch.setattr(detection, "KFD_NODES", str(tmp_path / "nodes"))
    assert detection.native_arch() == "sm_87"  # the mock's first GPU has 8.8
    gpu.state("contexts").value = gpu.state("context_device").value = 1
    assert detection.native_arch() == "sm_90"  # and its second 9.8
    gpu.state("devices").value = 0
    assert detection.native_arch() == "cpu"
    for node, version in [(0, 0), (1, 80003), (2, 90010), (10, 110000)]:
        (tmp_path / f"nodes/{node}").mkdir(parents=True)
        (tmp_path / f"nodes/{node}/properties").write_text(f"simd_count 4\ngfx_target_version {version}\n")
    assert detection.native_arch() == "gfx90a"


# The vendors' names for the numbers that hipc uses.
NUMBERS = {
    "sm_80": {
        "CUDA_ERROR_NO_DEVICE": drivers.NO_DEVICE,
        "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": drivers.CAPABILITY_MAJOR,
        "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": drivers.CAPABILITY_MINOR,
        "CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": cuda.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES": cuda.MAX_DYNAMIC_SHARED_SIZE_BYTES,
        "CU_JIT_ERROR_LOG_BUFFER": drivers.ERROR_LOG,
        "CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES": drivers.ERROR_LOG_SIZE,
        "CU_LAUNCH_PARAM_BUFFER_POINTER": common.BUFFER_POINTER,
        "CU_LAUNCH_PARAM_BUFFER_SIZE": common.BUFFER_SIZE,
        "CU_LAUNCH_PARAM_END": cuda.CudaDevice.end_of_extra,
    },
    "gfx942": {
        "hipErrorNoDevice": drivers.NO_DEVICE,
        "HIP_LAUNCH_PARAM_BUFFER_POINTER": common.BUFFER_POINTER,
        "HIP_LAUNCH_PARAM_BUFFER_SIZE": common.BUFFER_SIZE,
        "HIP_LAUNCH_PARAM_END": rocm.RocmDevice.end_of_extra,
    },
}
FAULTS = {
    "sm_80": {
        "CUDA_ERROR_ILLEGAL_ADDRESS": "out-of-bounds",
        "CUDA_ERROR_MISALIGNED_ADDRESS": "misaligned",
        "CUDA_ERROR_ASSERT": "trap",
        "CUDA_ERROR_HARDWARE_STACK_ERROR": "trap",
        "CUDA_ERROR_ILLEGAL_INSTRUCTION": "trap",
        "CUDA_ERROR_LAUNCH_FAILED": "trap",
    },
    "gfx942": {"hipErrorIllegalAddress": "out-of-bounds", "hipErrorAssert": "trap", "hipErrorLaunchFailure": "trap"},
}
HEADERS = {
    "sm_80": ("cuda.h", [ptxas.WHEELS / "include", *Path("/usr/local").glob("cuda*/include")]),
    "gfx942": ("hip/hip_runtime_api.h", [Path(os.environ.get("HIPC_HIP_INCLUDE", comgr.ROCM / "include"))]),
}


@pytest.mark.parametrize("arch", VENDORS)
def test_the_calls_and_the_mock_agree_with_the_vendors_header(arch, tmp_path):
    (driver, flags, _), (header, folders) = VENDORS[arch], HEADERS[arch]
    folder = next((folder for folder in folders if (folder / header).exists()), None)
    if not folder or not shutil.which("g++"):
        pytest.skip(f"needs g++ and {header}")
    flags = [*flags, f"-I{folder}", "-D__HIP_PLATFORM_AMD__", "-D__HIP_DISABLE_CPP_FUNCTIONS__"]
    subprocess.run(["gcc", "-fsyntax-only", "-DVENDOR_HEADER", *flags, DIRECTORY / "mock_driver.c"], check=True)

    calls = {row[driver.column]: row[-1] for row in drivers.ENTRY_POINTS.values() if row[driver.column]}
    calls.pop("hipModuleLaunchCooperativeKernel", None)  # newer than Debian's headers, which are ROCm 5.2's
    program = f"""#include <{header}>
        #include <cstdio>
        template <typename R, typename... P> void show(R (*)(P...)) {{ (printf("%zu ", sizeof(P)), ...), puts(""); }}
        int main() {{
            {"".join(f"show(decltype(&{name})());" for name in calls)}
            {"".join(f'printf("%zu ", (size_t){name});' for name in (*NUMBERS[arch], *FAULTS[arch]))}
        }}"""
    subprocess.run(["g++", *flags, "-x", "c++", "-", "-o", tmp_path / "show"], input=program, text=True, check=True)
    lines = subprocess.check_output(tmp_path / "show", text=True).split("\n")
    *sizes, numbers = ([int(word) for word in line.split()] for line in lines)
    assert sizes == [list(map(ctypes.sizeof, parameters)) for parameters in calls.values()]
    assert numbers[: len(NUMBERS[arch])] == list(NUMBERS[arch].values())
    assert [drivers.FAULTS[status] for status in numbers[len(NUMBERS[arch]) :]] == list(FAULTS[arch].values())


def test_a_cooperative_launch_passes_the_address_of_each_argument(gpu):
    """The mock multiplies in a cooperative launch, where it would add."""
    out = np.zeros(3, np.int32)
    gpu.load()["step"](1, 3, (5, np.arange(3, dtype=np.int32), out, 2.0), cooperative=True)
    assert out.tolist() == [0, 10, 20]
