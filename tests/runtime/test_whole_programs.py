"""The runtime that whole programs link: on the CPU, on emulated GPUs behind each vendor's API, and on a real one."""

import os
import re
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from hipc.runtime import linking
from tests import devices
from tests.oracles import ptxas
from tests.runtime import emulated_drivers

PROGRAMS = Path(__file__).parent / "programs"
ROOT = linking.PACKAGE.parent
PARTS = ["devices", "memory", "pointers", "pitched", "symbols", "streams", "graphs", "nodes", "kernels", "threads"]
PARTS += ["allocating"]
PRINTED = "before\ndevice 3  0.75 text 10000000000%\nafter\nprinting: 0 failures\n"
TOTAL = 5 + (10 + 30 + 100) + (0 + 30 + 101)
PER_THREAD = f"5 {TOTAL} {TOTAL} cudaSuccess cudaErrorStreamCaptureUnsupported\n"
VENDORS = {"cuda": ("libcuda.so.1", "sm_80", "sm_120"), "hip": ("libamdhip64.so", "gfx942", "gfx1100")}


def run(*command, **environment):
    return subprocess.run(
        command, capture_output=True, text=True, cwd=ROOT, env=os.environ | environment, timeout=300, check=False
    )


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder, built = tmp_path_factory.mktemp("programs"), {}

    def build(name, *options):
        if (name, options) not in built:
            output = built[name, options] = folder / f"program{len(built)}"
            result = run(sys.executable, "-m", "hipc", PROGRAMS / name, *options, "-o", output)
            assert result.returncode == 0, result.stderr
        return built[name, options]

    return build


def build_per_thread(build, *options):
    legacy = build("per_thread.cu", "-c", *options)
    return build("per_thread.cu", "--default-stream", "per-thread", legacy.rename(f"{legacy}.o"), *options)


def assert_passes(result, parts):
    assert (result.stdout, result.returncode) == ("".join(f"{part}: 0 failures\n" for part in parts), 0), result.stderr


# The CPU


@pytest.mark.parametrize("checks", ["none", "basic", "all"])
def test_the_calls_do_what_cuda_documents(build, checks):
    program = build("api.cu", "--arch", "cpu", "--checks", checks)
    parts = [*PARTS, "turnover"]
    assert_passes(run(program, *parts), parts)
    assert run(program, "printing").stdout == PRINTED


def test_without_checks_mistakes_are_error_codes_and_a_failed_kernel_sticks(build):
    result = run(build("api.cu", "--arch", "cpu", "--checks", "none"), "refusals", "sticky")
    assert_passes(result, ["refusals", "sticky"])
    assert "assertion failed: value == 1" in result.stderr


@pytest.mark.parametrize(("checks", "lanes"), [("basic", "64"), ("all", "32")])
def test_busy_kernels_keep_their_variables_and_can_wait_for_each_other(build, checks, lanes):
    result = run(build("busy.hip", "--arch", "cpu", "--checks", checks, "--warp-size", lanes))
    total = sum(range(4)) + 64 * 256 * sum(range(4096))  # an exclusive or only reorders the terms
    assert result.stdout == f"{total}\n5\n{lanes} {lanes}\n0x1.555556p-2 1\nhipErrorOutOfMemory\n", result.stderr


def test_the_calls_of_hip_alone(build):
    result = run(build("extras.hip", "--arch", "cpu", "--checks", "all"))
    lines = ["1 1 1", "11223347 AABBAABC 1122AABC 112233CD 1", "hipSuccess hipErrorInvalidDevice"]
    assert result.stdout.splitlines() == lines, result.stderr


def test_a_kernel_that_waits_for_the_host_draws_a_warning(build):
    command = ["timeout", "60", build("latch.cu", "--arch", "cpu")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as program:
        warning = program.stderr.readline()
        program.terminate()
    assert "latch.cu:10: warning: wait_for seems to wait for the host" in warning


def test_each_file_has_its_own_default_stream(build):
    assert run(build_per_thread(build, "--arch", "cpu")).stdout == PER_THREAD


def assert_mentions_its_lines(report, mistake):
    lines = (PROGRAMS / "mistakes.cu").read_text().splitlines()
    marked = {number for number, line in enumerate(lines, 1) if mistake in line.partition("  // ")[2].split()}
    assert marked and marked <= set(map(int, re.findall(r"mistakes\.cu:(\d+):", report))), report


@pytest.mark.parametrize("mistake", ["not_cleared", "held_not_cleared", "copied_unwritten"])
def test_device_memory_is_undefined_until_something_writes_it(build, mistake):
    result = run(build("mistakes.cu", "--arch", "cpu", "--checks", "all"), mistake)
    assert "thread (6, 0, 0)" in result.stderr and "nothing has written since it was allocated" in result.stderr
    assert_mentions_its_lines(result.stderr, mistake)


@pytest.mark.skipif(not shutil.which("gdb"), reason="not installed: gdb")
def test_gdb_stops_and_steps_in_a_kernel(build):
    commands = ["set breakpoint pending on", "break twice", "run", "backtrace 2", "delete", "break debugged.cu:11"]
    commands += ["continue", "delete", "next", "next", "step", "backtrace 2"]
    program = build("debugged.cu", "--arch", "cpu", "-g")
    output = run("gdb", "-nx", "-batch", *(word for command in commands for word in ("-ex", command)), program).stdout
    frames = re.findall(r"^#\d .*?(\w+) \(\) at .*debugged.cu:(\d+)", output, re.M)
    assert frames == [("twice", "2"), ("mirror", "9"), ("put", "4"), ("mirror", "13")], output
    assert re.findall(r"^(\d+)\t", output, re.M) == ["2", "11", "12", "13", "4"], output


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("overrun", "write of 4 bytes at index 8 of parameter 'out', which has 8 elements"),
        ("by_pointer", "fill was launched here, as <<<(1, 1, 1), (9, 1, 1)>>>"),
        ("host_pointer", "through 'out', whose address is in host memory"),
        ("held_host_pointer", "which is in host memory"),
        ("freed_in_kernel", "in device memory that has been freed"),
        ("held_freed", "in device memory that has been freed"),
        ("in_graph", "in device memory that has been freed"),
        ("assertion", "assertion failed: value == 1"),
        ("race", "races with another thread's write"),
        ("host_reads", "host code touches device memory"),
        ("after_many_launches", "host code touches device memory"),
        ("host_writes", "host code touches device memory"),
        ("freed_managed", "host code touches managed memory that has been freed"),
        ("double_free", "double free"),
        ("freed_in_copy", "the copy's source is device memory that has been freed"),
        ("long_copy", "the copy's destination is 32 bytes at offset 4 of device memory that has 32 bytes"),
        ("long_fill", "the fill's destination is 33 bytes at offset 0"),
        ("long_symbol", "20 bytes at offset 0 of a device variable that has 16 bytes"),
        ("short_host", "outside the host's memory"),
        ("swapped", "the copy's destination should be host memory, but is device memory"),
        ("backwards", "the copy's destination should be device memory, but is host memory"),
    ],
)
def test_a_mistake_is_reported_at_its_lines_and_ends_the_program(build, mistake, message):
    checks = "all" if mistake == "race" else "basic"
    result = run(build("mistakes.cu", "--arch", "cpu", "--checks", checks), mistake)
    assert (result.returncode, result.stdout) == (1, "started\n")
    assert message in result.stderr
    assert_mentions_its_lines(result.stderr, mistake)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [("large_block", "fill is not launched: no block can be (2048, 1, 1)"), ("foreign_free", "this call cannot free")],
)
def test_a_harmless_error_is_warned_of_once(build, mistake, message):
    result = run(build("mistakes.cu", "--arch", "cpu", "--checks", "basic"), mistake)
    assert (result.returncode, result.stdout, result.stderr.count(f"warning: {message}")) == (
        0,
        "started\nfinished\n",
        1,
    )
    assert_mentions_its_lines(result.stderr, mistake)


def test_a_crash_of_the_program_s_own_is_left_alone(build):
    result = run(build("mistakes.cu", "--arch", "cpu", "--checks", "basic"), "own_crash")
    assert (result.returncode, result.stderr) == (-signal.SIGSEGV, "")


def test_without_hipc_a_program_runs_and_still_fails_its_checks(build, tmp_path):
    def without_hipc(program):
        python = os.fsencode(sys.executable)
        copy = tmp_path / program.name
        copy.write_bytes(program.read_bytes().replace(python, python[:-1] + b"?"))
        copy.chmod(0o700)
        return copy

    busy = build("busy.hip", "--arch", "cpu", "--checks", "all", "--warp-size", "32")
    assert run(without_hipc(busy)).stdout == run(busy).stdout
    mistakes = without_hipc(build("mistakes.cu", "--arch", "cpu", "--checks", "basic"))
    for mistake, message in ("overrun", "a check failed in the kernel fill"), ("double_free", "double free"):
        result = run(mistakes, mistake)
        assert result.returncode == 1 and message in result.stderr


# GPUs


@pytest.fixture(scope="module", params=VENDORS)
def driver(request, tmp_path_factory):
    """The flags for a program, and what runs it. It has code for two architectures, and the GPU can run the older."""
    vendor, root = request.param, tmp_path_factory.mktemp("driver")
    name, fitting, newer = VENDORS[vendor]
    library = root / "lib" / name
    library.parent.mkdir()
    command = ["gcc", "-shared", "-fPIC", f"-Wl,-soname,{name}", "-x", "c", "-", "-o", library]
    subprocess.run(command, input=emulated_drivers.shim(vendor), text=True, check=True)
    runner = partial(run, sys.executable, "-m", emulated_drivers.__name__, vendor, library, ROCM_PATH=str(root))
    return ("--arch", fitting, "--arch", newer, "-shared", "-Xcompiler", "-fPIC"), runner


@pytest.fixture(scope="module")
def emulated(driver, build):
    flags, runner = driver
    return partial(runner, build("api.cu", *flags))


def test_managed_variables_and_a_thread_s_own_stream_on_a_gpu(driver, build):
    flags, runner = driver
    result = runner(build_per_thread(build, *flags))
    assert result.stdout == PER_THREAD, result.stderr


def test_the_calls_reach_each_vendor_s_driver(emulated):
    assert_passes(emulated(*PARTS), PARTS)


def test_a_gpu_prints_in_order(emulated):
    assert emulated("printing").stdout == PRINTED


def test_a_failed_assertion_on_a_gpu_is_reported_and_sticks(emulated):
    result = emulated("sticky")
    assert_passes(result, ["sticky"])
    assert "api.cu:" in result.stderr and "value == 1" in result.stderr


def test_with_no_gpu_a_launch_ends_the_program_and_says_how_to_rebuild(emulated):
    result = emulated("printing", EMULATED_GPUS="0")
    assert (result.returncode, result.stdout, result.stderr.count("--arch cpu")) == (1, "before\n", 1)


@pytest.mark.parametrize("device", [pytest.param(devices.DEVICES["cuda"], marks=devices.DEVICES["cuda"].marks)])
def test_on_an_nvidia_gpu(build, device):
    program = build("api.cu", "--arch", device.arch)
    parts = [*PARTS, "refusals", "sticky"]
    assert_passes(run(program, *parts), parts)
    assert run(program, "printing").stdout == PRINTED
    assert run(build_per_thread(build, "--arch", device.arch)).stdout == PER_THREAD


@pytest.mark.parametrize("device", [pytest.param(devices.DEVICES["cuda"], marks=devices.DEVICES["cuda"].marks)])
def test_cublas_shares_memory_and_streams_with_the_runtime(build, device):
    roots = ptxas.WHEELS, Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    if not (library := next((path for root in roots for path in root.glob("lib*/libcublas.so.*")), None)):
        pytest.skip("cuBLAS is not installed")
    flags = f"-I{library.parents[1] / 'include'}", str(library), f"-Wl,-rpath,{library.parent}"
    assert run(build("blas.cu", "--arch", device.arch, *flags)).stdout == f"{3 * sum(range(8)) + 8}\n"


# The tables


def declared_calls():
    return set(
        re.findall(r"^(?:cudaError_t|const char\*) (cuda\w+)\(", (linking.HEADERS / "hipc_api.h").read_text(), re.M)
    )


def test_every_declared_call_is_defined(tmp_path):
    symbols = run("nm", "--defined-only", linking.link_inputs(["g++"], str(tmp_path))[0]).stdout.split()
    templates = {
        "cudaLaunchKernelEx",
        "cudaOccupancyMaxPotentialBlockSize",
        "cudaOccupancyMaxPotentialBlockSizeVariableSMem",
    }
    assert declared_calls() - set(symbols) == templates


def test_every_declared_call_is_in_the_manual():
    assert declared_calls() <= set(re.findall(r"\w+", (ROOT / "docs" / "runtime-api.md").read_text()))


def test_every_call_that_uses_a_stream_has_its_form_for_a_thread_s_own():
    text = "".join((linking.HEADERS / name).read_text() for name in ("hipc_api.h", "hipc_textures.h"))
    calls = re.findall(r"^cudaError_t (cuda\w+)\(([^;{]*)", text, re.M)
    wanted = {
        name for name, rest in calls if re.search("cudaStream_t stream|^cudaMem(cpy|set)|^cudaLaunch", name + rest)
    }
    given = re.findall(
        r"#define (cuda\w+)\(...\) HIPC_PER_THREAD\(\1\(", (linking.HEADERS / "hipc_per_thread.h").read_text()
    )
    assert wanted - set(given) == {"cudaStreamDestroy", "cudaMemcpyPeer"}  # which have nothing to do with stream 0


def test_every_error_has_a_name():
    errors = re.findall(r"cudaError(\w+) =", (linking.HEADERS / "hipc_api_types.h").read_text())
    assert errors == re.findall(r"^    (?:ROW|RENAMED)\((\w+),", (linking.SOURCES / "api_errors.cpp").read_text(), re.M)


def test_the_constants_have_cuda_s_numbers(tmp_path):
    header = ptxas.WHEELS / "include/driver_types.h"
    if not header.exists():
        pytest.skip("needs CUDA's headers")

    def numbers(folder):
        constants = "".join(f'printf("{name} %ld\\n", (long){name});' for name in names)
        (tmp_path / "a.c").write_text(f"#include <cuda_runtime.h>\n#include <stdio.h>\nint main() {{ {constants} }}")
        assert not run("gcc", "-w", f"-I{folder}", tmp_path / "a.c", "-o", tmp_path / "a").stderr
        return run(tmp_path / "a").stdout.splitlines()

    constant = re.compile(r"^(?: +|#define )(cuda[A-Z]\w+)(?: *=| +[\d(]|,?$)", re.M)
    ours = "".join(path.read_text() for path in linking.HEADERS.glob("hipc_*_types.h"))
    names = sorted(set(constant.findall(ours)) & set(constant.findall(header.read_text())))
    assert len(names) > 200 and numbers(linking.HEADERS) == numbers(header.parent)


def test_rocm_has_every_function_that_the_runtime_looks_for():
    library = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "lib", "libamdhip64.so")
    if not library.exists():
        pytest.skip("needs ROCm's libamdhip64")
    sources = "".join(path.read_text() for path in linking.SOURCES.glob("gpu*.cpp"))
    wanted = set(re.findall(r'"(hip[A-Z]\w+)"', sources))
    assert wanted and wanted <= set(re.findall(r"\w+", run("nm", "-D", "--defined-only", library).stdout))
