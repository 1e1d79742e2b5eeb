"""Vector types, and the layout and mangled name of every type that the library shares with the vendors."""

import operator
import re

import numpy as np
import pytest

import hipc
from tests.oracles import gxx, hiprtc, nvrtc

ELEMENTS = {
    **{prefix + name: size for name, size in {"char": 1, "short": 2, "int": 4}.items() for prefix in ("", "u")},
    **dict.fromkeys(("long", "ulong", "longlong", "ulonglong", "double"), 8),
    "float": 4,
}
VECTORS = {f"{name}{count}": (size, count) for name, size in ELEMENTS.items() for count in (1, 2, 3, 4)}
ALIGNED = {f"{name}4_{alignment}a": alignment for name, size in ELEMENTS.items() if size == 8 for alignment in (16, 32)}

# The size and alignment of the other types. hiprtc has no headers for HIP's bfloat16, fp8 or runtime.
BOTH = {"dim3": (12, 4), "half": (2, 2), "half2": (4, 4), "__half_raw": (2, 2), "__half2_raw": (4, 4), "size_t": (8, 8)}
HIP = BOTH | {
    "hip_bfloat16": (2, 2),
    "hipComplex": (8, 8),
    "hipDoubleComplex": (16, 16),
    "uchar": (1, 1),
    "ullong": (8, 8),
}
CUDA = BOTH | {
    **dict.fromkeys(("nv_half", "__nv_half", "__nv_half_raw", "nv_bfloat16", "__nv_bfloat16_raw"), (2, 2)),
    **dict.fromkeys(("nv_half2", "__nv_half2", "__nv_half2_raw", "nv_bfloat162", "__nv_bfloat162_raw"), (4, 4)),
    **dict.fromkeys(("cudaError_t", "cudaError", "cudaRoundMode", "__nv_saturation_t"), (4, 4)),
    **dict.fromkeys(("cudaStream_t", "cudaEvent_t", "cudaGraph_t", "cudaGraphExec_t", "cudaArray_t"), (8, 8)),
    **dict.fromkeys(("cudaTextureObject_t", "cudaSurfaceObject_t", "cudaGraphConditionalHandle", "cuComplex"), (8, 8)),
    **{
        f"__nv_fp8{x}_{name}": (size, size)
        for x, size in {"": 1, "x2": 2, "x4": 4}.items()
        for name in ("e4m3", "e8m0")
    },
    **{name: (32, alignment) for name, alignment in ALIGNED.items()},
    "cudaExtent": (24, 8),
    "cudaPos": (24, 8),
    "cudaPitchedPtr": (32, 8),
}
CUDA_HEADERS = "".join(f"#include <{name}.h>\n" for name in ("cuda_fp16", "cuda_bf16", "cuda_fp8", "cuComplex"))
FACTS = {
    "cu": "cudaRoundNearest == 0 && cudaRoundZero == 1 && cudaRoundPosInf == 2 && cudaRoundMinInf == 3",
    "hip": "__is_same(float4, HIP_vector_type<float, 4>)",
}
TESTED = {prefix + name for name in (*VECTORS, *ALIGNED) for prefix in ("", "make_")} | {*CUDA}


def shapes(dialect):
    largest = {"cu": 16, "hip": 32}[dialect]
    vectors = {name: (size * n, size if n == 3 else min(size * n, largest)) for name, (size, n) in VECTORS.items()}
    return vectors | {"cu": CUDA, "hip": HIP}[dialect]


def observe(device, body, filename="k.cu", declarations=""):
    source = f'#include "see.h"\n{declarations}\n__global__ void test(long long *out, int one) {{\n{body}\n}}'
    return [value for _, value in gxx.observe_on(device, source, filename)]


@pytest.mark.parametrize(("dialect", "vendor"), [("cu", nvrtc), ("hip", hiprtc)], ids=["cuda", "hip"])
def test_layouts_and_symbols_are_the_vendors(dialect, vendor):
    if not vendor.available():
        pytest.skip(f"{vendor.__name__} is not installed")
    table = shapes(dialect)
    source = CUDA_HEADERS * (dialect == "cu") + f'static_assert({FACTS[dialect]}, "");\n'
    for name, (size, alignment) in table.items():
        source += f'static_assert(sizeof({name}) == {size} && alignof({name}) == {alignment}, "{name}");\n'
    source += f"__global__ void kernel({', '.join(f'{name} *' for name in table)}) {{}}\n"
    ptx = hipc.compile(source, arch="sm_90", filename=f"k.{dialect}").data.decode()
    assert re.search(r"\.entry (\w+)", ptx)[1] == vendor.compile_with_names(source, ["kernel"])[1]["kernel"]


def test_the_symbols_of_types_that_the_run_time_compilers_lack():
    """The expected names are the tags in the vendors' headers."""
    tags = {
        "__hip_bfloat16": "14__hip_bfloat16",
        "hipStream_t": "P12ihipStream_t",
        "hipEvent_t": "P11ihipEvent_t",
        "hipGraph_t": "P9ihipGraph",
        "hipGraphExec_t": "P12hipGraphExec",
        "hipArray_t": "P8hipArray",
        "hipTextureObject_t": "P13__hip_texture",
        "hipSurfaceObject_t": "P13__hip_surface",
        "std::enable_if_t<hipSuccess == 0, hipError_t>": "10hipError_t",
        "decltype(cudaSuccess)": "9cudaError",
        "hipExtent": "9hipExtent",
        "hipPos": "6hipPos",
        "hipPitchedPtr": "13hipPitchedPtr",
        "hipDeviceptr_t": "Pv",
        **dict.fromkeys(("CUdeviceptr", "CUtexObject", "CUsurfObject"), "y"),
    }
    ptx = hipc.compile(f"__global__ void k({', '.join(tags)}) {{}}", arch="sm_90", filename="k.hip").data.decode()
    assert re.search(r"\.entry (\w+)", ptx)[1] == "_Z1k" + "".join(tags.values())


@pytest.mark.parametrize("dialect", ["cu", "hip"])
def test_make_functions(cpu, dialect):
    vectors = VECTORS | (dict.fromkeys(ALIGNED, (8, 4)) if dialect == "cu" else {})
    body, expected = "", []
    for name, (size, count) in vectors.items():
        values = [-1, 2, 3, 4][:count]
        members = " ".join(f"SEE(v.{member});" for member in "xyzw"[:count])
        body += f"{{ {name} v = make_{name}({', '.join(f'{value} * one' for value in values)}); {members} }}\n"
        expected += [value % (1 << 8 * size) if name[0] == "u" and size < 8 else value for value in values]
    assert observe(cpu, body, f"k.{dialect}") == expected


@pytest.mark.parametrize("dialect", ["cu", "hip"])
def test_dim3(cpu, dialect):
    body = """
        dim3 a, b(7), c = make_uint3(4, 5, 6), d = blockDim; uint3 e = dim3(2, 3);
        SEE(a.x); SEE(b.x); SEE(b.y); SEE(c.z); SEE(d.x); SEE(e.y); SEE(e.z);"""
    assert observe(cpu, body, f"k.{dialect}") == [1, 7, 1, 6, 1, 3, 1]


def test_hip_operators(family_device):
    symbols = {"+": "add", "-": "sub", "*": "mul", "/": "floordiv", "%": "mod", "&": "and_", "|": "or_", "^": "xor"}
    symbols |= {"<<": "lshift", ">>": "rshift"}
    a, b = np.array([70, 21, 300]), np.array([2, 5, 3])
    cases = {"-a": -a, "+a": a, "~a": ~a, "++t": a + 1, "t--": a, "(t--, t)": a - 1, "int3(4)": [4, 4, 4]}
    cases["int3{1.5, 2L, '0'}"] = [1, 2, 48]
    for symbol, name in symbols.items():
        apply = getattr(operator, name)
        cases |= {f"a {symbol} b": apply(a, b), f"a {symbol} 3": apply(a, 3), f"99 {symbol} b": apply(99, b)}
        cases |= {f"t {symbol}= b": apply(a, b), f"t {symbol}= 3": apply(a, 3)}
    body = "int3 a = {70 * one, 21, 300}, b(2, 5, 3), t, v;\n"
    body += "".join(f"t = a; v = {expression}; SEE(v.x); SEE(v.y); SEE(v[2]);\n" for expression in cases)
    tests = {"a == a": 1, "a == b": 0, "a != t": 1, "int2(3) == 3": 1, "2 == b": 0, "b != 2": 1, "1 != int1(1)": 0}
    body += "".join(f"SEE({expression});" for expression in tests)
    assert observe(family_device, body, "k.hip") == [*np.concatenate(list(cases.values())).tolist(), *tests.values()]


@pytest.mark.parametrize("dialect", ["cu", "hip"])
def test_a_programs_own_operators_win(cpu, dialect):
    declarations = """
        __device__ float2 operator+(float2 a, const float2 &b) { return {a.x - b.x, 0}; }
        __device__ __half operator*(const __half &a, const __half &b) { return 7; }"""
    body = "SEE((make_float2(5, 0) + make_float2(2, 0)).x); SEE(__half(2) * __half(2));"
    assert observe(cpu, body, f"k.{dialect}", declarations) == [3, 7]


def test_clangs_vectors(family_device):
    declarations = "template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));"
    body = """
        SEE(sizeof(Vector<float, 3>)); SEE(alignof(Vector<float, 3>)); SEE(alignof(Vector<short, 16>));
        SEE(sizeof(Vector<char, 5>)); SEE(sizeof(Vector<_Float16, 1>));
        Vector<float, 4> v = {1, 2, 3, 4}; v.z += one; v = v * v - 0.5; SEE(2 * v.x); SEE(2 * v.z); SEE(2 * v[3 * one]);
        Vector<int, 8> wide = {0, 1, 2, 3, 4, 5, 6, 7}; SEE(wide.w);
        SEE((wide << 1)[6 + one]); wide = 9; SEE(wide[5]);"""
    assert observe(family_device, body, "k.hip", declarations) == [16, 16, 32, 8, 2, 1, 31, 31, 3, 14, 9]
