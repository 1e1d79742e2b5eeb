"""`mma`, `ldmatrix`, `stmatrix` and `movmatrix` as inline PTX, against NumPy and the layouts of the PTX ISA."""

import re

import numpy as np
import pytest

import hipc
from tests.matrix import layouts
from tests.matrix.layouts import BITS, dealt, encoded, random_matrix
from tests.matrix.support import on_devices

WARPS = 3  # so that one wave of 64 lanes is full, and one is not

SIXTEEN_BITS = [
    "m16n8k16.row.col.f32.f16.f16.f32",
    "m16n8k16.row.col.f16.f16.f16.f16",
    "m16n8k8.row.col.f32.f16.f16.f32",
    "m16n8k16.row.col.f32.bf16.bf16.f32",
    "m16n8k8.row.col.f32.bf16.bf16.f32",
]
OTHERS = [
    "m16n8k4.row.col.f32.tf32.tf32.f32",
    "m16n8k8.row.col.f32.tf32.tf32.f32",
    "m8n8k4.row.col.f64.f64.f64.f64",
    "m16n8k16.row.col.f64.f64.f64.f64",
    "m16n8k32.row.col.f32.e4m3.e5m2.f32",
    "m8n8k16.row.col.s32.s8.s8.s32",
    "m16n8k16.row.col.s32.u8.s8.s32",
    "m16n8k32.row.col.satfinite.s32.s8.u8.s32",
    "m8n8k32.row.col.s32.s4.u4.s32",
    "m16n8k64.row.col.s32.u4.s4.s32",
    "m8n8k128.row.col.s32.b1.b1.s32.xor.popc",
    "m16n8k256.row.col.s32.b1.b1.s32.and.popc",
    "m8n8k4.row.col.f32.f16.f16.f32",
    "m8n8k4.col.row.f16.f16.f16.f16",
    "m8n8k4.row.row.f32.f16.f16.f16",
]


def one_warp(random, form):
    """The bytes that each lane holds of D, A, B and C."""
    m, n, k = map(int, re.findall(r"\d+", form.split(".")[0]))
    kinds = [word for word in form.split(".") if word in BITS]
    is_volta = (k, kinds[1]) == (4, "f16")
    batch = (4,) if is_volta else ()
    shapes = (*batch, m, k), (*batch, k, n), (*batch, m, n)
    a, b, c = (random_matrix(random, kind, shape) for kind, shape in zip(kinds[1:], shapes, strict=True))
    if kinds[0] == "s32":
        c = random.choice([-(2**31), 0, 2**31 - 1000], c.shape)
    d = c + ((a[:, :, None] ^ b).sum(axis=1) if "xor" in form else a @ b)
    if "satfinite" in form:
        d = d.clip(-(2**31), 2**31 - 1)
    if is_volta:
        names = kinds[0], f"a {form.split('.')[1]}", f"b {form.split('.')[2]}", kinds[3]
        parts = map(layouts.dealt_to_quad_pairs, (d, a, b, c), names)
    else:
        bits = BITS[kinds[1]]
        places = layouts.accumulator, layouts.A_OF_16_ROWS[bits], layouts.B[bits], layouts.accumulator
        parts = map(dealt, (d, a, b, c), places)
    return [encoded(part, kind) for part, kind in zip(parts, kinds, strict=True)]


def product_kernel(name, form, operands):
    kinds = [word for word in form.split(".") if word in BITS]
    parameters, lists, constraints = [], [], []
    for letter, kind, operand in zip("dabc", kinds, operands, strict=True):
        type, constraint = {"f64": ("double", "d"), "f32": ("float", "f")}.get(kind, ("unsigned", "r"))
        count = operand.shape[1] // (8 if kind == "f64" else 4)
        parameters.append(f"{type}* {letter}")
        first = sum(map(len, constraints))
        lists.append("{" + ", ".join(f"%{first + i}" for i in range(count)) + "}")
        prefix = "=" if letter == "d" else ""
        constraints.append([f'"{prefix}{constraint}"({letter}[{count} * threadIdx.x + {i}])' for i in range(count)])
    outputs, *inputs = map(", ".join, constraints)
    text = f"mma.sync.aligned.{form} {', '.join(lists)};"
    return f'__global__ void {name}({", ".join(parameters)}) {{ asm("{text}" : {outputs} : {", ".join(inputs)}); }}\n'


def check_products(device, forms):
    random = np.random.default_rng(1)
    cases = [
        [np.concatenate(parts) for parts in zip(*(one_warp(random, form) for _ in range(WARPS)), strict=True)]
        for form in forms
    ]
    module = device.load("".join(product_kernel(f"k{i}", form, cases[i]) for i, form in enumerate(forms)))
    for i, (form, (expected, *sources)) in enumerate(zip(forms, cases, strict=True)):
        kinds = [word for word in form.split(".") if word in BITS]
        types = [{"f64": "f8", "f32": "f4"}.get(kind, "u4") for kind in kinds]
        arrays = [each.view(type) for each, type in zip((np.zeros_like(expected), *sources), types, strict=True)]
        module[f"k{i}"](1, 32 * WARPS, arrays)
        result = {"f16": "f2", "s32": "i4"}.get(kinds[0], types[0])
        np.testing.assert_array_equal(arrays[0].view(result), expected.view(result), err_msg=form)


@on_devices("cpu32", "gfx942", "gfx1100", "spirv32")
def test_products_of_halves_and_bfloat16(device):
    check_products(device, SIXTEEN_BITS)


@on_devices("cpu32")
def test_products_of_the_other_types(device):
    check_products(device, OTHERS)


MOVES = r"""
#define FOUR "{%0, %1, %2, %3}, [%4];" : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(address)
__global__ void moves(const unsigned short* in, const int* rows, uint4* loaded, unsigned short* stored) {
    __shared__ __align__(16) unsigned short tile[64][8];
    int t = threadIdx.x;
    for (int i = 0; i < 8; ++i) tile[t][i] = in[8 * t + i];
    __syncthreads();
    unsigned address = __cvta_generic_to_shared(tile[rows[t]]), r[4];
    asm volatile("ldmatrix.sync.aligned.x4.trans.m8n8.shared.b16 " FOUR);
    loaded[t] = {r[0], r[1], r[2], r[3]};
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.b16 {%0, %1}, [%2];" : "=r"(r[0]), "=r"(r[1]) : "l"(tile[rows[t]]));
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r[2]) : "r"(r[1]));
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(r[3]) : "f"(1 + t * 0x1p-12f));
    loaded[64 + t] = {r[0], r[1], r[2], r[3]};
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared::cta.b16 " FOUR);
    __syncthreads();
    if (t < 32)
        asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%4], {%0, %1, %2, %3};"
                     :: "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]), "r"(address) : "memory");
    else
        asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%1], {%0};" :: "r"(r[3]), "r"(address) : "memory");
    __syncthreads();
    for (int i = 0; i < 8; ++i) stored[8 * t + i] = tile[t][i];
}"""


@on_devices("cpu32", "gfx942", "gfx1100", "spirv32")
def test_loads_stores_and_transposes(device):
    random = np.random.default_rng(2)
    tile, rows = random.integers(0, 2**16, (64, 8), np.uint16), random.permutation(64).astype(np.int32)
    loaded, stored = np.zeros((2, 2, 32, 4), np.uint32), np.zeros_like(tile)
    device.load(MOVES)["moves"](1, 64, (tile, rows, loaded, stored))

    matrices = tile[rows].reshape(2, 4, 8, 8)  # by warp
    transposed = matrices.swapaxes(2, 3)
    words, transposed_words = (
        np.ascontiguousarray(each).view(np.uint32).reshape(2, 4, 32).swapaxes(1, 2) for each in (matrices, transposed)
    )
    np.testing.assert_array_equal(loaded[0], transposed_words)
    np.testing.assert_array_equal(loaded[1, :, :, :2], words[:, :, :2])
    np.testing.assert_array_equal(loaded[1, :, :, 2], transposed_words[:, :, 1])
    np.testing.assert_array_equal(loaded[1, :, :, 3].ravel().view(np.float32), 1 + (np.arange(64) + 2) // 4 / 1024)
    tile[rows[:32]] = transposed[0].reshape(32, 8)
    tile[rows[32:40]] = matrices[1, 3]
    np.testing.assert_array_equal(stored, tile)


APART = r"""
__device__ void add_product(float (&d)[4], const uint2& a, unsigned b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(a.x), "r"(a.y), "r"(b));
}
__global__ void apart(float (*d)[4], const uint2* a, const unsigned* b, const int* counts) {
    int t = threadIdx.x;
    float sums[4] = {};
    for (int i = 0; i < counts[t / 32]; ++i) add_product(sums, a[t], b[t]);
    for (int i = 0; i < 4; ++i) d[t][i] = sums[i];
}"""


@on_devices("cpu32", "gfx942")
def test_two_warps_of_a_wave_do_not_disturb_each_other(device):
    """They leave a loop at different times, and one of them multiplies NaNs."""
    random, counts = np.random.default_rng(5), np.array([1, 3, 2, 1], np.int32)
    a, b = random.integers(-4, 5, (4, 16, 8)), random.integers(-4, 5, (4, 8, 8)).astype(float)
    b[3] = np.nan
    left = np.concatenate([dealt(each, layouts.A_OF_16_ROWS[16]) for each in a]).astype(np.float16)
    right = np.concatenate([dealt(each, layouts.B[16]) for each in b]).astype(np.float16)
    result = np.zeros((128, 4), np.float32)
    device.load(APART)["apart"](1, 128, (result, left.view(np.uint32), right.view(np.uint32), counts))
    expected = [dealt(each, layouts.accumulator) for each in counts[:, None, None] * (a @ b)]
    np.testing.assert_array_equal(result, np.concatenate(expected))


def test_the_checker_finds_misuse_of_ldmatrix(cpu):
    source = r"""__global__ void k(unsigned* out, int offset, int lanes) {
        extern __shared__ uint4 rows[];
        rows[threadIdx.x] = {};
        unsigned address = __cvta_generic_to_shared(rows + threadIdx.x) + offset;
        if (threadIdx.x < lanes)
            asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                         : "=r"(out[threadIdx.x]) : "r"(address));
    }"""
    kernel, out = cpu.load(source, checks="all")["k"], np.ones(32, np.uint32)
    kernel(1, 32, (out, 384, 32), shared_mem=512)  # only eight lanes' addresses are used
    assert not out.any()
    for offset, lanes, kind in [(400, 32, "out-of-bounds"), (8, 32, "misaligned"), (0, 8, "warp-mask")]:
        with pytest.raises(hipc.KernelFault) as caught:
            kernel(1, 32, (out, offset, lanes), shared_mem=512)
        assert (caught.value.kind, caught.value.line) == (kind, 6)


def compile_text(text, arch="gfx1100", **options):
    source = f'__global__ void k(int n) {{ asm volatile("{text}" : "+r"(n)); }}'
    return hipc.compile(source, arch=arch, filename="k.cu", **options)


HOPPER = ["wgmma.fence.sync.aligned", "barrier.cluster.arrive", "cp.async.bulk.prefetch.L2.global [%0], 16"]
REFUSED = [
    *HOPPER,
    "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0}",
    "mma.sync.aligned.m16n8k16.col.col.f16.f16.f16.f16 {%0}",
    "mma.sync.aligned.m16n8k16.row.col.f32.f16.bf16.f32 {%0}",
    "mma.sync.aligned.m8n8k4.row.col.rz.f64.f64.f64.f64 {%0}",
    "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%0, %0}, [%0]",
]


@pytest.mark.parametrize("text", REFUSED)
def test_other_forms_are_refused_by_name(text):
    with pytest.raises(hipc.CompileError, match=re.escape(f"instruction '{text.split()[0]}' on gfx1100")):
        compile_text(text + ";")


def test_hoppers_instructions_pass_through_on_nvidia():
    ptx = compile_text("; ".join(HOPPER) + ";", arch="sm_90a").data.decode()
    assert all(text.split()[0] in ptx for text in HOPPER)


def test_a_constant_string_becomes_part_of_the_text(cpu):
    source = """constexpr char name[] = "sub";
    __global__ void k(int* p) { asm("%1.s32 %0, %0, %2;" : "+r"(*p) : "C"(name), "n"(2)); }"""
    value = np.array([7], np.int32)
    cpu.load(source)["k"](1, 1, (value,))
    assert value == 5
    with pytest.raises(hipc.CompileError, match="a 'C' operand must be a constant string"):
        hipc.compile('__global__ void k(char* p) { asm("%0;" :: "C"(p)); }')


def test_wrong_operands_and_wide_warps_are_errors():
    with pytest.raises(hipc.CompileError, match="must be a list in braces of 2 registers"):
        compile_text("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0}, [%0];")
    with pytest.raises(hipc.CompileError, match="--warp-size 32"):
        compile_text("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%0];", warp_size=64)
