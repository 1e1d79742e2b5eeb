"""`nvcuda::wmma` against NumPy, and what the checker finds in its use."""

import itertools

import numpy as np
import pytest

import hipc
from hipc import cli
from hipc.targets import TARGETS
from tests.devices import DEVICES
from tests.matrix import layouts
from tests.matrix.layouts import BITS, encoded, random_matrix
from tests.matrix.support import on_devices
from tests.oracles import ptxas

TYPES = {
    "f16": "half", "bf16": "__nv_bfloat16", "tf32": "precision::tf32", "f32": "float", "f64": "double", "s32": "int",
    "s8": "signed char", "u8": "unsigned char", "s4": "experimental::precision::s4",
    "u4": "experimental::precision::u4", "b1": "experimental::precision::b1",
}  # fmt: skip
PADDING = 32  # bytes after each row
WARPS = 3
TESTED = {"row_major", "col_major"}

PRELUDE = """#include <mma.h>
using namespace nvcuda::wmma;
template <int m, int n, int k, class D, class T, class C, class LayoutA, class LayoutB, layout_t layout, bool saturates>
__device__ void product(char* d, const char* a, const char* b, const char* c, const int* strides, const int* sizes) {
    fragment<matrix_a, m, n, k, T, LayoutA> fa;
    fragment<matrix_b, m, n, k, T, LayoutB> fb;
    fragment<accumulator, m, n, k, C> fc;
    fragment<accumulator, m, n, k, D> fd;
    using Factor = typename decltype(fa)::storage_element_type;
    int warp = threadIdx.x / 32;
    load_matrix_sync(fa, (const Factor*)(a + warp * sizes[1]), strides[1]);
    load_matrix_sync(fb, (const Factor*)(b + warp * sizes[2]), strides[2]);
    load_matrix_sync(fc, (const C*)(c + warp * sizes[3]), strides[3], layout);
    constexpr experimental::bmmaBitOp operation = layout == mem_col_major ? experimental::bmmaBitOpXOR
                                                                          : experimental::bmmaBitOpAND;
    constexpr experimental::bmmaAccumulateOp count = experimental::bmmaAccumulateOpPOPC;
    if constexpr (k == 128) bmma_sync(fd, fa, fb, fc, operation, count);
    else if constexpr (saturates) mma_sync(fd, fa, fb, fc, true);
    else mma_sync(fd, fa, fb, fc);
    store_matrix_sync((D*)(d + warp * sizes[0]), fd, strides[0], layout);
}
"""

# The shape, the types of D, the factors and C, and the layouts of A, B and the accumulators.
SIXTEEN_BITS = [
    "16 16 16 f32 f16 f32 row col row",
    "32 8 16 f16 f16 f32 col row col",
    "8 32 16 f32 bf16 f32 row row row",
]
OTHERS = [
    "16 16 16 f16 f16 f16 col col row",
    "16 16 8 f32 tf32 f32 col col col",
    "8 8 4 f64 f64 f64 row row row",
    "32 8 16 s32 s8 s32 row row row saturates",
    "8 32 16 s32 u8 s32 col col col",
    "8 8 32 s32 s4 s32 row col row",
    "8 8 32 s32 u4 s32 row col row saturates",
    "8 8 128 s32 b1 s32 row col col",
    "8 8 128 s32 b1 s32 row col row",
]


def every_form():
    shapes = ["16 16 16", "32 8 16", "8 32 16"]
    halves = [f"{d} f16 {c}" for d in ("f16", "f32") for c in ("f16", "f32")]
    kinds = [f"{shape} {types}" for shape in shapes for types in (*halves, "f32 bf16 f32", "s32 s8 s32", "s32 u8 s32")]
    for kind in (*kinds, "16 16 8 f32 tf32 f32", "8 8 4 f64 f64 f64"):
        for a, b in itertools.product(("row", "col"), repeat=2):
            yield f"{kind} {a} {b} {a}"


def source_of(forms):
    text = PRELUDE
    for number, form in enumerate(forms):
        m, n, k, d, factor, c, a_order, b_order, order = form.split()[:9]
        arguments = [m, n, k, TYPES[d], TYPES[factor], TYPES[c], f"{a_order}_major", f"{b_order}_major"]
        arguments += [f"mem_{order}_major", str("saturates" in form).lower()]
        text += f"""__global__ void k{number}(char* d, char* a, char* b, char* c, int* strides, int* sizes) {{
            product<{", ".join(arguments)}>(d, a, b, c, strides, sizes); }}\n"""
    return text


def in_memory(matrices, kind, order):
    """Each warp's matrix as bytes, with padded rows."""
    lines = matrices if order == "row" else matrices.swapaxes(1, 2)
    return np.stack(
        [np.pad(encoded(each, kind), ((0, 0), (0, PADDING + -each.shape[1] * BITS[kind] // 8 % 16))) for each in lines]
    )


def check_products(device, forms):
    module, random = device.load(source_of(forms)), np.random.default_rng(3)
    for number, form in enumerate(forms):
        m, n, k = map(int, form.split()[:3])
        d_kind, factor, c_kind, a_order, b_order, order = form.split()[3:9]
        a, b = random_matrix(random, factor, (WARPS, m, k)), random_matrix(random, factor, (WARPS, k, n))
        c = random_matrix(random, c_kind, (WARPS, m, n))
        if "saturates" in form:
            c += 2**31 - 1000
        d = c + ((a[..., None] ^ b[:, None]).sum(axis=2) if (factor, order) == ("b1", "col") else a @ b)
        kinds = d_kind, factor, factor, c_kind
        matrices = np.minimum(d, 2**31 - 1), a, b, c
        expected, *sources = arrays = list(map(in_memory, matrices, kinds, (order, a_order, b_order, order)))
        strides = np.array([8 * each.shape[2] // BITS[kind] for each, kind in zip(arrays, kinds, strict=True)], "i4")
        sizes = np.array([each[0].size for each in arrays], "i4")
        result = np.zeros_like(expected)
        module[f"k{number}"](1, 32 * WARPS, (result, *sources, strides, sizes))
        number_type = {"f16": "f2", "f32": "f4", "f64": "f8", "s32": "i4"}[d_kind]
        np.testing.assert_array_equal(result.view(number_type), expected.view(number_type), err_msg=form)


@on_devices("cpu32", "gfx942", "gfx1100", "gfx1200")
def test_products_of_halves_and_bfloat16(device):
    check_products(device, SIXTEEN_BITS)


@on_devices("cpu32")
def test_products_of_the_other_types(device):
    check_products(device, OTHERS)


@on_devices()
def test_every_type_shape_and_layout(device):
    check_products(device, list(every_form()))


@pytest.mark.skipif(not ptxas.available(), reason="ptxas is not installed")
def test_nvidia_gets_its_own_instructions():
    ptx = hipc.compile(source_of(SIXTEEN_BITS + OTHERS), arch="sm_80", filename="k.cu").data
    assert ptx.count(b"wmma.mma") == len(SIXTEEN_BITS + OTHERS)
    assert ptxas.assemble(ptx).cubin


@pytest.mark.parametrize(
    ("arch", "instruction"),
    [
        ("gfx1100", "v_wmma_f32_16x16x16_f16"),
        ("gfx942", "v_mfma_f32_16x16x16_f16"),
        ("gfx90a", "v_mfma_f32_16x16x4f32"),
    ],
)
def test_amd_gets_its_matrix_unit(arch, instruction, tmp_path):
    (tmp_path / "k.cu").write_text(source_of(SIXTEEN_BITS[:1]))
    assert cli.main([str(tmp_path / "k.cu"), f"--offload-arch={arch}", "-S", "-o", str(tmp_path / "k.s")]) == 0
    assert instruction in (tmp_path / "k.s").read_text()


def test_gfx90as_way_of_multiplying(monkeypatch):
    """The emulator has no gfx90a, so a gfx942 stands in for it."""
    monkeypatch.setitem(TARGETS, "gfx942", TARGETS["gfx942"]._replace(cdna=2))
    check_products(DEVICES["gfx942"], SIXTEEN_BITS[2:])


ELEMENTS = """#include <mma.h>
__global__ void k(const float* in, float* out) {
    nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> f;
    load_matrix_sync(f, in, 16, nvcuda::wmma::mem_row_major);
    for (int i = 0; i < f.num_elements; ++i) out[8 * threadIdx.x + i] = f.x[i];
    fill_fragment(f, nvcuda::wmma::__float_to_tf32(1 + 0x1p-11f));
    for (int i = 0; i < f.num_elements; ++i) out[8 * threadIdx.x + i] += f.x[i];
}"""


@on_devices("cpu32")
def test_an_accumulator_has_the_layout_that_kernels_assume(device):
    matrix, out = np.arange(256, dtype=np.float32).reshape(16, 16), np.zeros((32, 8), np.float32)
    device.load(ELEMENTS)["k"](1, 32, (matrix, out))
    out -= 1 + 2**-10
    np.testing.assert_array_equal(
        out, np.hstack([layouts.dealt(part, layouts.accumulator) for part in np.hsplit(matrix, 2)])
    )


MISUSE = """#include <mma.h>
using namespace nvcuda;
__global__ void k(const float* in, float* out, int start, int stride, int lanes, int waits) {
    __shared__ __align__(32) float tile[256];
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> f;
    if (threadIdx.x < lanes) {
        wmma::load_matrix_sync(f, in + start, stride, wmma::mem_row_major);
        wmma::store_matrix_sync(tile, f, 16, wmma::mem_col_major);
    }
    if (waits) __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x];
}"""


@pytest.fixture(scope="module")
def misuse(cpu):
    return cpu.load(MISUSE, checks="all")["k"]


def test_a_warp_sees_its_own_store_without_a_barrier(misuse):
    matrix, out = np.arange(256, dtype=np.float32), np.zeros(32, np.float32)
    misuse(1, 32, (matrix, out, 0, 16, 32, 0))
    np.testing.assert_array_equal(out, matrix.reshape(16, 16).T.ravel()[:32])


@pytest.mark.parametrize(
    ("threads", "arguments", "kind", "line", "words"),
    [
        (32, (72, 16, 32, 1), "out-of-bounds", 7, "parameter 'in'"),
        (32, (2, 16, 32, 1), "misaligned", 7, "8 bytes past a multiple of 16"),
        (32, (0, 17, 32, 1), "misaligned", 7, "4 bytes past a multiple of 16"),
        (32, (0, 16, 16, 1), "warp-mask", 7, "only the lanes 0x0000ffff"),
        (24, (0, 16, 32, 1), "warp-mask", 7, "only the lanes 0x00ffffff"),
        (64, (0, 16, 32, 0), "race", None, "'tile'"),
    ],
)
def test_the_checker_finds_misuse(misuse, threads, arguments, kind, line, words):
    with pytest.raises(hipc.KernelFault, match=words) as caught:
        misuse(1, threads, (np.zeros(320, np.float32), np.zeros(64, np.float32), *arguments))
    assert caught.value.kind == kind
    assert caught.value.line in ([line] if line else [8, 11])


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ("matrix_a, 16, 16, 8, half, row_major", {}, "no fragment of this shape and type"),
        ("matrix_a, 16, 16, 16, half", {}, "needs row_major or col_major"),
        ("accumulator, 16, 16, 16, float", {"warp_size": 64}, "--warp-size 32"),
        ("matrix_a, 16, 16, 16, __nv_bfloat16, row_major", {"arch": "sm_75"}, "lacks this type"),
    ],
)
def test_a_fragment_that_does_not_exist_is_an_error(arguments, options, words):
    source = f"using namespace nvcuda::wmma; __global__ void k() {{ fragment<{arguments}> f; }}"
    with pytest.raises(hipc.CompileError, match=words):
        hipc.compile(source, filename="k.cu", **{"arch": "cpu"} | options)
