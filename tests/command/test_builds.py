"""hipc as build systems run it: in fresh processes, many at once, and under Make, CMake and Ninja."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import hipc

KERNEL = """\
#include "scale.h"
template <class T> __device__ T sum(T x) { return x + __shfl_xor_sync(~0u, x, 1); }
__device__ int calls;
__global__ void first(float* x) { x[threadIdx.x] = sum(sqrtf(x[0])) * SCALE; }
__global__ void second(int* x) { __shared__ int s[32]; s[*x] = sum(*x); atomicAdd(&calls, s[1]); }
"""
HIPC = [sys.executable, "-m", "hipc"]


def project(folder):
    (folder / "my headers").mkdir(parents=True)
    (folder / "my headers/scale.h").write_text("#define SCALE 2\n")
    (folder / "k.cu").write_text(KERNEL)
    return folder


def run(command, folder, **environment):
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, check=False)
    assert not done.returncode, (done.stdout + done.stderr).decode()
    return done.stdout


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def change_header(folder, output):
    header = folder / "my headers/scale.h"
    header.write_text("#define SCALE 3\n")
    later = output.stat().st_mtime + 2
    os.utime(header, (later, later))


@pytest.mark.parametrize("arch", ["gfx942", "sm_90"])
def test_output_depends_on_neither_the_folder_nor_the_hash_seed(tmp_path, arch):
    command = [*HIPC, "k.cu", "-Imy headers", "-lineinfo", "--arch", arch, "-o", "-"]
    assert len({run(command, project(tmp_path / seed), PYTHONHASHSEED=seed) for seed in ("1", "22")}) == 1


def test_first_runs_at_once_and_a_home_that_cannot_be_written(tmp_path):
    command = [*HIPC, "k.cu", "-Imy headers", "--arch", "gfx1100", "-o"]
    environment = os.environ | {"XDG_CACHE_HOME": str(project(tmp_path) / "cache")}
    processes = [subprocess.Popen([*command, "k.hsaco"], cwd=tmp_path, env=environment) for _ in range(3)]
    assert [process.wait() for process in processes] == [0] * 3
    # Nothing can be made below a file, even by the superuser.
    homeless = run([*command, "-"], tmp_path, HOME=str(tmp_path / "k.cu"), XDG_CACHE_HOME="")
    assert homeless == (tmp_path / "k.hsaco").read_bytes()


def test_a_clean_compile_imports_nothing_heavy(tmp_path):
    script = "import sys, hipc.cli; hipc.cli.main(['k.cu', '-Imy headers']); print(*sys.modules)"
    modules = set(run([sys.executable, "-c", script], project(tmp_path)).decode().split())
    assert "hipc.driver" in modules
    assert not modules & {"rich", "numpy", "llvmlite", "argparse"}


def test_a_bundle_holds_each_architectures_code_object(tmp_path):
    need("clang-offload-bundler-22")
    run([*HIPC, "k.cu", "-Imy headers", "--offload-arch=gfx90a:xnack-", "--offload-arch=gfx1100"], project(tmp_path))
    for arch in ("gfx90a:xnack-", "gfx1100"):
        unbundle = "clang-offload-bundler-22 --unbundle --type=o --input=k.hsaco --output=one"
        run([*unbundle.split(), f"--targets=hipv4-amdgcn-amd-amdhsa--{arch}"], tmp_path)
        alone = hipc.compile(KERNEL, arch=arch, filename="k.cu", include_dirs=[str(tmp_path / "my headers")])
        assert (tmp_path / "one").read_bytes() == alone.data


def test_make_sees_a_changed_header(tmp_path):
    need("make")
    rules = f"k.ptx: k.cu\n\t'{sys.executable}' -m hipc $< -o $@ '-Imy headers' -MMD -MP\n-include k.d\n"
    (project(tmp_path) / "Makefile").write_text(rules)
    assert b"-m hipc" in run(["make"], tmp_path)
    assert b"-m hipc" not in run(["make", "-n"], tmp_path)
    change_header(tmp_path, tmp_path / "k.ptx")
    assert b"-m hipc" in run(["make", "-n"], tmp_path)


def test_cmake_and_ninja_rebuild_when_a_header_changes(tmp_path):
    need("cmake", "ninja")
    folder = project(tmp_path / "a projéct")
    (folder / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.20)
        project(example NONE)
        find_package(hipc REQUIRED)
        hipc_add_binary(kernels SOURCE k.cu ARCH sm_90 INCLUDE_DIRS "my headers" DEFINES first=renamed OPTIONS -O2)
    """)
    package = run([*HIPC, "--cmake-dir"], folder).decode().strip()
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    run(["cmake", "-GNinja", "-Bbuild", f"-Dhipc_DIR={package}"], folder, PATH=path)
    run(["ninja", "-Cbuild"], folder)
    output = Path(folder, "build/kernels.ptx")
    before = output.read_text()
    assert "renamed" in before
    assert b"no work to do" in run(["ninja", "-Cbuild"], folder)
    change_header(folder, output)
    run(["ninja", "-Cbuild"], folder)
    assert output.read_text() != before


@pytest.mark.parametrize("damage", ["emptied", "cut short", "one byte changed"])
def test_a_damaged_cache_is_built_again(tmp_path, damage):
    command, cache = [*HIPC, "k.cu", "-Imy headers", "--arch", "sm_90", "-o", "-"], project(tmp_path) / "cache"
    expected = run(command, tmp_path, XDG_CACHE_HOME=str(cache))
    damaged = {}
    for path in (cache / "hipc").iterdir():
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        damaged[path] = {"emptied": b"", "cut short": data[: len(data) // 2], "one byte changed": data}[damage]
        path.write_bytes(damaged[path])
    assert run(command, tmp_path, XDG_CACHE_HOME=str(cache)) == expected
    assert [path.read_bytes() == data for path, data in damaged.items()] == [False, False]
