"""One compilation leaves nothing behind that changes the next, though they share what is known of the library."""

import gc
import subprocess
import sys
import weakref

import numpy as np

import hipc
from hipc import driver, lower, preprocessor, sema
from hipc.model import types


def result(cpu, before, expression):
    out = np.zeros(1, np.float32)
    cpu.load(f"{before}\n__global__ void k(float *out) {{ *out = {expression}; }}")["k"](1, 1, (out,))
    return out[0]


def test_each_file_has_its_own_operators_on_library_types(cpu):
    for value in (1, 2):
        plus = f"__device__ float2 operator+(float2, float2) {{ return {{{value}, 0}}; }}"
        assert result(cpu, plus, "std::plus<float2>()(float2{}, float2{}).x") == value


def test_each_file_has_its_own_specializations(cpu):
    trait = "std::is_floating_point<float2>::value"
    inside = "namespace std { template <> struct is_floating_point<float2> : true_type {}; }"
    outside = "template <> struct std::is_floating_point<float2> : std::true_type {};"
    assert [result(cpu, before, trait) for before in ("", inside, "", outside, "")] == [0, 1, 0, 1, 0]


def test_a_users_declarations_are_forgotten(cpu):
    own = "using namespace std; namespace { __device__ int n = 1; } __device__ float sqrtf(float) { return n; }"
    assert [result(cpu, before, "sqrtf(16.0f)") for before in ("", own, "", own)] == [4, 1, 4, 1]


def test_a_users_classes_are_freed():
    source = "struct Mine { int n; }; __global__ void k(Mine *m) { std::swap(m[0], m[1]); }"

    def compiled():
        kernel = driver.Compilation(preprocessor.source_from("k.cu", source), driver.Options("cpu"))._lower()[1][0]
        assert isinstance(kernel.type.parameters[0].target, types.Class)
        return weakref.ref(kernel.type.parameters[0].target)

    first = compiled()
    compiled()
    gc.collect()
    assert first() is None


def test_the_bytes_are_those_of_a_fresh_process():
    source = "__global__ void k(float *x, __half *h) { *x = expf(__shfl_xor(*x, 1)) + __half2float(*h); }"
    for other in ("__global__ void j(float *x) { *x = powf(expf(*x), sinf(*x)); }", source):
        data = hipc.compile(other, arch="gfx942").data
    program = "import hipc, sys; sys.stdout.buffer.write(hipc.compile(sys.argv[1], arch='gfx942').data)"
    assert data == subprocess.run([sys.executable, "-c", program, source], capture_output=True, check=True).stdout


def test_nothing_of_a_file_is_stored_in_the_library():
    """Even before the unit is handed on, the library's tables hold none of the user's declarations or types."""
    source = """struct Mine { int n; }; namespace own { int n; } using namespace std;
        __global__ void k(Mine *m) { swap(m[0], m[1]); static_assert(std::is_class_v<Mine>); }"""
    compilation = driver.Compilation(preprocessor.source_from("k.cu", source), driver.Options("cpu"))
    program = sema.analyze(compilation._preprocess(), compilation._start, compilation.configuration)
    lower.lower(program)
    root = program.unit.library_root
    assert not {"Mine", "own", "k"} & {*root.entries, *root.pending, *root.children}
    assert not root.directives and not root.pending_directives
    made = {template.name: template for template, _ in program.unit.file.instances}
    assert {"swap", "is_class_v"} <= made.keys()
    assert "Mine" not in {str(each) for template in made.values() for key in template.instances for each in key}
