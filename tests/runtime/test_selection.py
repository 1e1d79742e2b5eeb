"""Compiling only the kernels that are wanted: by name on any target, and as they are looked up on the CPU."""

import pickle

import numpy as np
import pytest

import hipc
from hipc.isel.cpu.generator import CpuGenerator

SHARING = """
__device__ int table[4] = {1, 2, 3, 4};
__device__ int* cursor;
__device__ int next() { static int calls; return ++calls; }
__global__ void point(int at) { cursor = table + at; next(); }
__global__ void follow(int* out, int by) { out[0] = cursor[by]; out[1] = next(); }
__global__ void idle() {}
"""
FAMILY = """
namespace math { __global__ void add(int* x) { *x += 1; } }
__global__ void add_twice(int* x) { *x += 2; }
template <class T> __global__ void fill(T* x) { *x = 3; }
template __global__ void fill<int>(int*);
template __global__ void fill<float>(float*);
__global__ void broken_body(int* x) { *x = missing; }
__global__ void broken_signature(Missing* x) {}
"""


@pytest.fixture
def emitted(monkeypatch):
    """The kernels that code has been generated for."""
    names, emit = [], CpuGenerator.emit

    def recording(self, module):
        names.extend(function.kernel.name for function in module.functions if function.kernel)
        return emit(self, module)

    monkeypatch.setattr(CpuGenerator, "emit", recording)
    return names


def test_a_kernel_is_compiled_once_when_it_is_first_looked_up(emitted):
    binary = hipc.compile(SHARING)
    module = hipc.load(binary)
    assert (list(module), module.read("table").tolist(), emitted) == (["point", "follow", "idle"], [1, 2, 3, 4], [])
    module["point"], hipc.load(binary)["point"], repr(binary)
    assert emitted == ["point"]


@pytest.mark.parametrize("checks", ["none", "basic", "all"])
@pytest.mark.parametrize("optimized", [False, True])
def test_kernels_that_are_compiled_apart_share_the_variables_of_their_load(checks, optimized):
    binary, out = hipc.compile(SHARING, checks=checks), np.zeros(2, np.int32)
    for module in hipc.load(binary), hipc.load(binary):
        if optimized:
            module.device.allowances = dict.fromkeys(module.device.allowances, 0)
        module["point"](1, 1, (1,))
        module.write("table", [5, 6, 7, 8])
        module["follow"](1, 1, (out, 2))
        assert out.tolist() == [8, 2]
    if checks != "none":
        with pytest.raises(hipc.KernelFault, match="'table'"):
            module["follow"](1, 1, (out, 3))


def test_a_function_that_one_kernel_chooses_is_the_one_that_another_calls():
    source = """
        __device__ int one() { return 1; }
        __device__ int two() { return 2; }
        __device__ int (*chosen)();
        __global__ void choose_one() { chosen = one; }
        __global__ void choose_two() { chosen = two; }
        __global__ void call(int* out) { *out = chosen(); }"""
    module, out = hipc.load(hipc.compile(source)), np.zeros(1, np.int32)
    module["choose_two"](1, 1)
    module["call"](1, 1, (out,))
    assert out[0] == 2


@pytest.mark.parametrize("checks", ["none", "basic", "all"])
def test_the_binary_is_the_same_whatever_was_looked_up(checks):
    used, fresh = hipc.compile(SHARING, checks=checks), hipc.compile(SHARING, checks=checks)
    hipc.load(used)["follow"]
    copy = pickle.loads(pickle.dumps(used))
    assert used.data == fresh.data == copy.data and used == fresh == copy
    hipc.load(copy)["idle"](1, 1)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("*x = missing;", "missing"),
        ("int big[200000]; big[*x] = 1; *x = big[3];", "local memory"),
        (f'printf("{"%d" * 130}"{", *x" * 130});', "printf"),
    ],
)
def test_an_error_in_any_kernel_is_raised_by_compile(body, words):
    with pytest.raises(hipc.CompileError, match=words):
        hipc.compile(f"__global__ void good() {{}}\n__global__ void bad(int* x) {{ {body} }}")


@pytest.mark.parametrize("arch", ["cpu", "gfx942", "sm_90", "spirv64"])
def test_only_the_named_kernels_are_read(arch):
    assert [kernel.name for kernel in hipc.compile(FAMILY, arch=arch, kernels="add").kernels] == ["math::add"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["add_twice", "math::add"], ["math::add", "add_twice"]),
        (["_Z9add_twicePi"], ["add_twice"]),
        (["fill"], ["fill<float>", "fill<int>"]),
        (["fill< float >"], ["fill<float>"]),
    ],
)
def test_kernels_are_named_as_in_a_module(names, expected):
    assert sorted(kernel.name for kernel in hipc.compile(FAMILY, kernels=names).kernels) == sorted(expected)


def test_a_selection_that_names_nothing_is_refused():
    with pytest.raises(ValueError, match="no kernel 'sub'; the file declares add, add_twice, fill"):
        hipc.compile(FAMILY, kernels=["add", "sub"])
    with pytest.raises(ValueError, match="at least one"):
        hipc.compile(FAMILY, kernels=[])
    with pytest.raises(hipc.CompileError, match="missing"):
        hipc.compile(FAMILY, kernels="broken_body")


def test_a_path_gives_the_text_the_dialect_and_the_folder_of_includes(tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE 7")
    (tmp_path / "k.hip").write_text('#include "value.h"\n__global__ void k(int* x) { *x = VALUE; }')
    assert hipc.compile(tmp_path / "k.hip", arch="gfx942").warp_size == 64
    with pytest.raises(FileNotFoundError):
        hipc.compile(tmp_path / "absent.cu")
