"""Conditionals on the macros of headers that are not read, and on those of the architecture."""

import shutil
import subprocess

import numpy as np
import pytest

import hipc
from hipc.preprocessor import preprocess, source_from
from hipc.targets import TARGETS, Configuration
from tests.oracles import ptxas

SYSTEM_MACROS = {
    "endian.h": "__BYTE_ORDER __BIG_ENDIAN __LITTLE_ENDIAN __PDP_ENDIAN __FLOAT_WORD_ORDER BYTE_ORDER BIG_ENDIAN",
    "stdio.h": "BUFSIZ FILENAME_MAX FOPEN_MAX SEEK_SET SEEK_CUR SEEK_END __GLIBC__",
    "limits.h": "SSIZE_MAX WORD_BIT LONG_BIT MB_LEN_MAX",
    "stdint.h": "WCHAR_MIN INT_LEAST8_MIN UINT_LEAST16_MAX INT_FAST8_MAX INT_FAST16_MIN UINT_FAST32_MAX",
    "errno.h": "EPERM ENOENT EIO EAGAIN ENOMEM EINVAL ENOSPC EDOM ERANGE",
    "fenv.h": "FE_TONEAREST FE_DOWNWARD FE_UPWARD FE_TOWARDZERO FE_INVALID FE_OVERFLOW FE_INEXACT FE_ALL_EXCEPT",
    "sys/param.h": "NBBY MAXPATHLEN MIN(1,2) MAX(1,2)",
    "unistd.h": "_POSIX_VERSION STDERR_FILENO",
}
TOOLKIT_MACROS = {"cub/version.cuh": "CUB_VERSION CUB_MAJOR_VERSION THRUST_VERSION CCCL_VERSION"}


def assertions(macros):
    """A file that compiles only where each macro has the value that hipc gives it."""
    includes = "".join(f"#include <{header}>\n" for header in macros)
    text = includes
    for name in " ".join(macros.values()).split():
        tokens = preprocess(source_from("t.cu", includes + name), Configuration(TARGETS["cpu"])).tokens
        value = " ".join(token.text for token in tokens)
        assert value != name
        text += f"#if ({name}) != ({value})\n#error {name}\n#endif\n"
    return text


def test_the_systems_macros_have_their_values():
    if not shutil.which("g++"):
        pytest.skip("g++ is not installed")
    subprocess.run(["g++", "-fsyntax-only", "-x", "c++", "-"], input=assertions(SYSTEM_MACROS), text=True, check=True)


def test_the_toolkits_macros_have_their_values(tmp_path):
    if not (nvcc := ptxas.find("nvcc")):
        pytest.skip("nvcc is not installed")
    (tmp_path / "k.cu").write_text("#include <thrust/version.h>\n" + assertions(TOOLKIT_MACROS))
    subprocess.run([nvcc, "-E", "k.cu", "-o", "k.ii"], cwd=tmp_path, check=True)


KERNEL = "__global__ void k(int *out) { *out = N; }\n"
GUESSES = [
    "__global__ void k(int *out) {\n#if SIGKILL == 9\n*out = 1;\n#endif\n}",
    "__global__ void k(int *out) {\n#ifdef SIGKILL\n*out = 1;\n#endif\n}",
    "#if 0\n#elif defined(SIGKILL)\n#define N 1\n#else\n#define N 2\n#endif\n" + KERNEL,
    "#define LEVEL SIGKILL\n#if LEVEL > 1\nconst int N = 1;\n#else\nconst int N = 2;\n#endif\n" + KERNEL,
    "#if SIGKILL\n#define NEW\n#endif\n#ifdef NEW\n#define N 1\n#else\n#define N 2\n#endif\n" + KERNEL,
    "const int N = 1;\n#if SIGKILL\n#define N 2\n#endif\n" + KERNEL,
    "struct S {\n#if SIGKILL\nint pad;\n#endif\nint n; };\n#define N sizeof(S)\n" + KERNEL,
    "#if SIGKILL\n__global__ void more() {}\n#endif\n#define N 1\n" + KERNEL,
    "__device__ int f(long) { return 1; }\n#if SIGKILL\n__device__ int f(int) { return 2; }\n#endif\n#define N f(0)\n"
    + KERNEL,
    "template <int N> " + KERNEL + "void f() {\n#if SIGKILL\nk<1><<<1, 1>>>(0);\n#else\nk<2><<<1, 1>>>(0);\n#endif\n}",
    "template <int N> " + KERNEL + "#if SIGKILL\n#define M 1\n#else\n#define M 2\n#endif\nvoid *p = (void *)k<M>;",
]


@pytest.mark.parametrize("text", GUESSES)
def test_device_code_may_not_hinge_on_an_unread_headers_macro(text):
    with pytest.raises(hipc.CompileError, match=r"'SIGKILL' of <signal\.h>"):
        hipc.compile("#include <signal.h>\n" + text)


@pytest.mark.parametrize("text", GUESSES)
@pytest.mark.parametrize(
    "start", ["", "#include <signal.h>\n#undef SIGKILL\n", "#include <signal.h>\n#define SIGKILL 0\n"]
)
def test_a_name_that_is_settled_is_no_guess(start, text):
    assert hipc.compile(start + text).warnings == ()


@pytest.mark.parametrize(
    "text",
    [
        "void host() {\n#ifdef SIGKILL\nraise(SIGKILL);\n#endif\n}",
        "#ifdef SIGKILL\n#define STOP SIGKILL\n#else\n#define STOP 0\n#endif\nvoid host() { raise(STOP); }",
        "#if defined(_WIN32) && SIGKILL\n__global__ void more() {}\n#endif",
        "#ifdef MY_OPTION\n__global__ void more() {}\n#endif",
    ],
)
def test_a_guess_that_cannot_change_device_code_is_passed_in_silence(text):
    assert hipc.compile(f"#include <signal.h>\n{text}\n#define N 1\n{KERNEL}").warnings == ()


def test_a_name_with_a_librarys_prefix_draws_a_warning():
    text = "#include <cudnn.h>\n#if CUDNN_MAJOR >= 8\n#define N 1\n#else\n#define N 2\n#endif\n" + KERNEL
    (warning,) = hipc.compile(text).warnings
    assert (warning.line, "<cudnn.h>" in warning.message) == (2, True)


NEW = "#if __CUDA_ARCH__ >= 900\n"
EMPTY = [
    f"__global__ void k(int *out) {{\n{NEW}*out = 1;\n#endif\n}}",
    f"__global__ void k(int *out) {{ int i = threadIdx.x; if (i > *out) return;\n{NEW}out[i] = 1;\n#endif\n}}",
    f"__global__ void k(int *out) {{ __shared__ int s[1]; s[0] = *out; __syncthreads();\n{NEW}*out = 1;\n#endif\n}}",
    "__global__ void k(int *out) { auto block = cooperative_groups::this_thread_block(); dim3 size = blockDim;\n"
    f"{NEW}*out = 1;\n#endif\n}}",
    f"__device__ void f(int *out) {{\n{NEW}*out = 1;\n#endif\n}}\n__global__ void k(int *out) {{ f(out); }}",
    f"{NEW}__device__ void f(int *out) {{ *out = 1; }}\n#else\n__device__ void f(int *) {{}}\n#endif\n"
    "__global__ void k(int *out) { f(out); }",
    f"{NEW}#define FAST\n#endif\n__global__ void k(int *out) {{\n#ifdef FAST\n*out = 1;\n#endif\n}}",
    f"{NEW}#define WORK *out = 1;\n#else\n#define WORK\n#endif\n__global__ void k(int *out) {{ WORK }}",
    "__global__ void k(int *out) { if constexpr (__CUDA_ARCH__ >= 900) *out = 1; }",
    "__global__ void k(int *out) { if (__CUDA_ARCH__ >= 900) *out = 1; }",
    "constexpr bool FAST = __CUDA_ARCH__ >= 900; __global__ void k(int *out) { if constexpr (FAST) *out = 1; }",
    "#include <hip/hip_runtime.h>\n__global__ void k(int *out) {\n#ifdef __CUDA_ARCH__\n*out = 1;\n#endif\n}",
    "#include <hip/hip_runtime.h>\n__global__ void k(int *out) {\n#ifdef __gfx942__\n*out = 1;\n#endif\n}",
    "#include <nv/target>\n__global__ void k(int *out) { NV_IF_TARGET(NV_PROVIDES_SM_90, (*out = 1;)) }",
]


@pytest.mark.parametrize("text", EMPTY)
def test_a_kernel_that_a_guard_leaves_empty_warns_and_faults(text):
    binary = hipc.compile(text, arch="cpu")
    (warning,) = binary.warnings
    assert "'k' with nothing to do" in warning.message
    with pytest.raises(hipc.KernelFault) as fault:
        hipc.load(binary)["k"](1, 1, (np.zeros(1, np.int32),))
    assert fault.value.kind == "trap"


@pytest.mark.parametrize(("arch", "warnings"), [("gfx942", 1), ("gfx1100", 1), ("spirv64", 1), ("sm_80", 0)])
def test_only_nvidia_keeps_an_empty_kernel_as_nvcc_does(arch, warnings):
    assert len(hipc.compile(EMPTY[0], arch=arch).warnings) == warnings


@pytest.mark.parametrize(
    "work",
    [
        "*out = 1;",
        "atomicAdd(out, 1);",
        "int one = 1; memcpy(out, &one, 4);",
        "int local, *p = &local; p = out; *p = 1;",
        "struct S { int *p; __device__ ~S() { *p = 1; } } s{out};",
        "int local; [](int *p, int *q) { int *&r = p; r = q; *p = 1; }(&local, out);",
        "void (*f)(int *) = [](int *p) { *p = 1; }; f(out);",
    ],
)
def test_a_guarded_kernel_with_other_work_runs(work):
    binary = hipc.compile(f"__global__ void k(int *out) {{\n{NEW}__nanosleep(1);\n#endif\n{work} }}", arch="cpu")
    out = np.zeros(1, np.int32)
    hipc.load(binary)["k"](1, 1, (out,))
    assert (binary.warnings, out[0]) == ((), 1)


@pytest.mark.parametrize(
    "text",
    [
        f"__global__ void k() {{}}\n{NEW}__device__ void unused() {{}}\n#endif",
        f"{NEW}__device__ void unused() {{}}\n#endif\n__global__ void k() {{}}",
        "__global__ void k() {\n#ifdef __CUDA_ARCH__\n__syncthreads();\n#endif\n}",
        "__global__ void k() {\n#if __CUDA_ARCH__ >= 700\n__nanosleep(100);\n#endif\n}",
        f"__global__ void k() {{ for (long long start = clock64(); clock64() < start + 9;) {{\n{NEW};\n#endif\n}} }}",
    ],
)
def test_a_kernel_that_is_meant_to_write_nothing_runs(text):
    binary = hipc.compile(text, arch="cpu")
    hipc.load(binary)["k"](1, 1, ())
    assert binary.warnings == ()
