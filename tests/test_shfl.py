"""The rules of docs/warps.md. Kernels run on every device, and every lane's values are compared with a model."""

import functools
import math
import operator
import re

import numpy as np
import pytest

import hipc
from hipc.targets import TARGETS
from tests import lanes
from tests.lanes import ANY, UNTOUCHED, mask_of, signed, unsigned
from tests.oracles import ptxas

FORMS = ("index", "up", "down", "xor")
MODELS = {}


def model(filename, blocks=(None,), vendors=("cuda", "hip"), values=None):
    """Registers the model of the kernel with the same name. `vendors` are the dialects whose makers can run it."""

    def register(function):
        MODELS[function.__name__] = (filename, function, blocks, vendors, values)
        return function

    return register


def check(device, kernel, dialect):
    filename, function, blocks, _, values = MODELS[kernel]
    for block in blocks:
        lanes.check(device, lanes.read(filename), kernel, function, block, dialect, values)


def source_of(t, form, operand, width=None):
    """The thread that a shuffle reads, or None if there is no such lane."""
    width = width or t.warp_size
    base = t.lane - t.lane % width
    if t.dialect == "cuda":
        operand %= t.warp_size
    lane, allowed = {
        "index": (base + operand % width, True),
        "up": (t.lane - operand, t.lane - operand >= base),
        "down": (t.lane + operand, t.lane + operand < base + width),
        "xor": (t.lane ^ operand, t.lane ^ operand < base + width),
    }[form]
    if not allowed:
        return t
    return t.warp[lane] if 0 <= lane < len(t.warp) else None


def four_forms(t, operand, width):
    return [source.v if (source := source_of(t, form, operand, width)) else ANY for form in FORMS]


def powers(start, stop, factor=2):
    return [start * factor**n for n in range(7) if start * factor**n <= stop]


# Whole warps, a partial last one, and blocks whose rows are not warps.
SHAPES = (None, 75, (10, 7), (3, 5, 6))

# Votes. NVIDIA's compiler no longer has the bare forms.

vote = functools.partial(model, "votes.cu", vendors=("hip",))


@vote(SHAPES)
def ballot(t):
    return [t.ballot(lambda o: o.v & 1), t.ballot(lambda o: o.lane == 3), mask_of(t.warp), 0, mask_of(t.warp)]


@vote(SHAPES[:2])
def any_and_all(t):
    first = t.rank < t.warp_size
    return [any(o.v % 61 == 0 for o in t.warp), first, 0, 1, not first, all(o.v & 1 for o in t.warp)]


@vote()
def predicates_are_ints(t):
    return [t.ballot(lambda o: o.v & 256), t.ballot(lambda o: not o.v & 1), 1, 1]


@vote(SHAPES[:2])
def early_return(t):
    return [t.ballot(lambda o: o.v % 3 and o.v & 4), 1, t.ballot(lambda o: o.v % 3)] if t.v % 3 else []


@vote()
def both_arms(t):
    return [*through_a_call(t), t.v & 1, t.ballot(lambda o: o.v & 2)]


@vote()
def through_a_call(t):
    return [t.ballot(lambda o: o.v & 1 == t.v & 1 and o.v & 2)]


@vote()
def divergent_loop(t):
    rounds = [t.ballot(lambda o, n=n: n <= o.v % 4 and o.high >> n & 1) for n in range(t.v % 4 + 1)]
    return [*rounds, *[UNTOUCHED] * (4 - len(rounds)), rounds[-1], mask_of(t.warp)]


@vote()
def loop_with_break(t):
    return [t.ballot(lambda o: o.v % 4 >= t.v % 4)]


@vote()
def drain(t):
    waiting = t.lanes(lambda o: o.v & 1)
    return [len(waiting), waiting.index(t) if t in waiting else UNTOUCHED]


@model("bare.cu", vendors=())
def bare(t):
    return [
        t.warp[-1].v,
        source_of(t, "up", 1).v,
        source_of(t, "down", 2, 8).wide,
        t.warp[t.lane ^ t.warp_size // 2].v,
        t.ballot(lambda o: o.v & 1),
        1,
        0,
        t.ballot(lambda o: o.v & 1 == t.v & 1),
        mask_of(t.warp),
        t.warp[t.lane ^ 2].v if t.lane & 1 else UNTOUCHED,
    ]


# Shuffles


@model("shuffles.cu")
def run_time_operands(t):
    for width in powers(1, t.warp_size):
        for operand in (0, 1, 5, 31, 33, -3, t.high % 40):
            yield from four_forms(t, operand, width)


@model("shuffles.cu", (None, (10, 7)))
def constant_operands(t):
    cases = [(operand, width) for width in powers(4, t.warp_size, 4) for operand in (3, 4)]
    cases += [(operand, t.warp_size) for operand in (*powers(1, t.warp_size // 2), 33)]
    for operand, width in (*cases, (-1, 8)):
        yield from four_forms(t, operand, width)


@model("shuffles.cu")
def wide_types(t):
    moved = [source_of(t, form, operand).wide for form, operand in zip(FORMS, (7, 1, 2, 3), strict=True)]
    other = t.warp[t.lane ^ 1]
    return [*moved, other.wide | 0x7FF << 52, other.v | 0xFF << 23, signed(other.v)]


@model("shuffles.cu", vendors=("cuda",))
def narrow_types(t):
    a, b, c, d = (source_of(t, form, operand).v for form, operand in zip(FORMS, (7, 1, 2, 3), strict=True))
    other = t.warp[t.lane ^ 1].v
    return [unsigned(signed(a, 8)), b & 0xFFFF, c & 0xFFFF, d, other & 0xFFFF, other, other & 1]


@model("shuffles.cu")
def warp_sum(t):
    return [unsigned(sum(o.v for o in t.warp))]


@model("shuffles.cu", vendors=("cuda",))
def one_lane_sets_the_value(t):
    return [t.warp[0].v]


@model("shuffles.cu")
def warp_barrier(t):
    return [t.block[t.rank ^ t.warp_size].v, t.block[t.rank ^ 5].high if t.rank < t.warp_size else UNTOUCHED]


# Masks. AMD's compiler has no reductions, and demands that a mask name exactly the executing lanes.

masked = functools.partial(model, "masks.cu", vendors=("cuda",))


def own_third(t):
    return t.lanes(lambda o: o.v % 3 == t.v % 3)


@masked(SHAPES[:2])
def disjoint_masks(t):
    third = own_third(t)
    odd, like = (mask_of(o for o in third if o.high & 1 == bit) for bit in (1, t.high & 1))
    return [odd, t.v % 3 == 1, t.v % 3 == 1, 1, like == mask_of(third), third[0].v, like]


@masked(SHAPES[:2])
def matches(t):
    keys = (lambda o: o.v % 5, lambda o: o.wide & 0x100000001, lambda o: o.v >> 31, lambda o: o.v & 1)
    later = t.rank >= t.warp_size
    peers = [t.ballot(lambda o, key=key: key(o) == key(t)) for key in keys]
    return [*peers, mask_of(t.warp), 1, mask_of(t.warp) * later, later]


@masked((75,))
def reductions(t):
    for group in (t.warp, own_third(t)):
        values = [o.high for o in group]
        yield from (unsigned(sum(values)), min(values), max(values), min(map(signed, values)), max(map(signed, values)))
        yield functools.reduce(operator.and_, values) | 0xFFFF00F0
        yield functools.reduce(operator.or_, values) & 0x00FF0F00
        yield functools.reduce(operator.xor, values)


@masked((75,))
def full_mask_after_returns(t):
    present = t.lanes(lambda o: o.v % 3)
    return [mask_of(present), 1, present[0].v, unsigned(sum(o.v for o in present))] if t.v % 3 else []


@masked((128, (5, 5, 3)))
def block_votes(t):
    return [sum(o.v >> 8 & 1 for o in t.block), sum(o.v % 3 > 0 for o in t.block), 1, 0, 0, 1]


# Arithmetic

FLOATS = np.float32([0, -0.9, 1.5, -7.5, 2**31 - 128, 2**31, -(2**31), -3e9, 3e9, 2**32, 1e30, np.inf, -np.inf, np.nan])


@model("arithmetic.cu", (72,), vendors=("cuda",))
def shifts(t):
    narrow, wide = (t.rank, t.rank) if t.dialect == "cuda" else (t.rank % 32, t.rank % 64)
    words = [unsigned((1 << narrow) - 1), t.v >> narrow, signed(t.v) >> narrow]
    return [*words, t.wide << wide, signed(t.wide, 64) >> wide]


@model("arithmetic.cu", (len(FLOATS),), vendors=("hip",), values=FLOATS.view(np.uint32).tolist())
def saturation(t):
    value = float(FLOATS[t.rank])
    if math.isnan(value):
        return [0, 0, ANY]
    clamped = int(min(max(value, -(2**31)), 2**31 - 1))
    return [clamped, int(min(max(value, 0), 2**32 - 1)), clamped]


@pytest.mark.parametrize("dialect", ["cuda", "hip"])
@pytest.mark.parametrize("kernel", MODELS)
def test_every_lane(device, kernel, dialect):
    check(device, kernel, dialect)


@pytest.mark.parametrize(
    ("vendor", "kernel"),
    [
        pytest.param(vendor, kernel, id=f"{vendor.name}-{kernel}")
        for vendor in (lanes.NVIDIA, *lanes.AMD)
        for kernel, (*_, vendors, _) in MODELS.items()
        if vendor.dialect in vendors
    ],
)
def test_the_vendors_compilers_agree_with_the_models(vendor, kernel):
    check(vendor, kernel, vendor.dialect)


def test_every_kernel_has_a_model():
    for filename in {filename for filename, *_ in MODELS.values()}:
        assert set(re.findall(r"^KERNEL\((\w+)\)", lanes.read(filename), re.MULTILINE)) <= set(MODELS)


SHIMS = """
#include "lanes.h"
template <class T> __device__ T __shfl_xor_sync(unsigned mask, T value, int operand, int width = 32) {
    return __shfl_xor(value, operand, width);
}
__device__ unsigned __lanemask_lt() { return 7; }
#define __shfl_down_sync(mask, value, delta) __shfl_down(value, delta, 32)
KERNEL(shims) {
    for (int operand = 16; operand; operand /= 2) v += __shfl_xor_sync(0xFFFFFFFF, v, operand, 32);
    out[0] = v;
    out[1] = __shfl_down_sync(0xFFFFFFFF, high, 1);
    out[2] = __lanemask_lt();
}
"""


def test_a_projects_own_shims_do_not_collide_with_the_library(device):
    def expected(t):
        return [unsigned(sum(o.v for o in t.tile(32))), source_of(t, "down", 1, 32).high, 7]

    lanes.check(device, SHIMS, "shims", expected, dialect="hip")


def test_positions_and_hipcs_own_extensions(device):
    def below(t):
        return (1 << t.lane) - 1

    rows = {
        "warpSize": lambda t: t.warp_size,
        "sizeof(__ballot(1))": lambda t: t.warp_size // 8,
        "__lane_id()": lambda t: t.lane,
        "__lanemask_eq()": lambda t: 1 << t.lane,
        "__lanemask_lt()": below,
        "__lanemask_le()": lambda t: 2 * below(t) + 1,
        "__lanemask_ge()": lambda t: unsigned(~below(t), t.warp_size),
        "__lanemask_gt()": lambda t: unsigned(~below(t) << 1, t.warp_size),
        "__ballot_sync(0xFFFFFFFF, v & 1)": lambda t: t.ballot(lambda o: o.v & 1),
        "__shfl_sync(FULL, v, -1, 128)": lambda t: t.warp[-1].v,
        "bits_of(__shfl_sync(FULL, from_bits<_Float16>(v), 2))": lambda t: t.warp[2].v & 0xFFFF,
        "bits_of(__shfl_sync(FULL, from_bits<float2>(wide), 2))": lambda t: t.warp[2].wide,
        "__match_any_sync(FULL, short(v & 0x101))": lambda t: t.ballot(lambda o: not (o.v ^ t.v) & 0x101),
        "if (lane < 4) result = __shfl(v, 9) * 0 + 5;": lambda t: 5 if t.lane < 4 else UNTOUCHED,
        "if (rank >= warpSize) result = __syncthreads_count(v & 1); else return;": (
            lambda t: sum(o.v & 1 for o in t.warp) if t.rank >= t.warp_size else UNTOUCHED
        ),
    }
    lanes.check_table(device, rows, block=(8, device.warp_size // 8, 2))


def test_hip_reduces_wide_types(device):
    rows = {
        "sizeof(__ballot(1))": lambda t: 8,
        "__reduce_add_sync(FULL, wide)": lambda t: sum(o.wide for o in t.warp),
        "__reduce_min_sync(FULL, (long long)wide)": lambda t: min(signed(o.wide, 64) for o in t.warp),
        "__reduce_max_sync(FULL, double(v))": lambda t: max(o.v for o in t.warp),
        "__reduce_add_sync(FULL, float(v & 255))": lambda t: sum(o.v & 255 for o in t.warp),
    }
    lanes.check_table(device, rows, block=75, dialect="hip")


# Compilation


def kernel(body):
    return f"__global__ void k(unsigned* out, unsigned mask) {{ unsigned v = out[threadIdx.x];\n{body}\n}}"


def emit(body, stage, arch):
    return lanes.emit(kernel(body), stage, arch)


EVERY_OPERATION = kernel(
    """v += __shfl(v, v) + __shfl_up(v, 1) + __shfl_down(v, 2) + __shfl_xor(v, 16) + __any(v) + __all(v);
    __syncwarp();
    v += __popcll(__ballot(v)) + __popcll(__match_any(v)) + __reduce_add_sync(__activemask(), v);
    out[threadIdx.x] = __syncthreads_count(v);"""
)


@pytest.mark.parametrize("arch", TARGETS)
def test_every_architecture_compiles_every_operation(arch):
    for warp_size in TARGETS[arch].warp_sizes:
        binary = hipc.compile(EVERY_OPERATION, arch=arch, filename="k.cu", warp_size=warp_size)
        assert ([kernel.name for kernel in binary.kernels], binary.warnings) == (["k"], ())


@pytest.mark.skipif(not ptxas.available(), reason="ptxas is not installed")
@pytest.mark.parametrize("arch", ["sm_70", "sm_80", "sm_120"])
def test_ptxas_accepts_every_operation(arch):
    ptx = hipc.compile(EVERY_OPERATION, arch=arch, filename="k.cu").data
    assert ptxas.assemble(ptx).cubin
    assert (b"redux.sync.add" in ptx) == (arch != "sm_70")


@pytest.mark.parametrize(
    ("filename", "arch", "size"),
    [("k.cu", "gfx942", 32), ("k.hip", "gfx942", 64), ("k.hip", "gfx1100", 32), ("k.hip", "sm_90", 32)],
)
def test_the_dialect_and_the_target_decide_the_warp_size(filename, arch, size):
    source = kernel(f'static_assert(warpSize == {size}, "");')
    assert hipc.compile(source, arch=arch, filename=filename).warp_size == size


@pytest.mark.parametrize("call", ["__shfl(v, 0)", "__shfl_down(v, 1)", "__ballot(v)", "__any(v)", "__all(v)"])
def test_the_implicit_mask_shows_in_the_ir(call):
    assert "0xFFFFFFFF" in emit(f"*out = {call};", "ir", "gfx942")


def test_nvidia_narrows_the_implicit_mask_only_under_divergence():
    assert "activemask" not in emit("if (mask) *out = __ballot(v);", "asm", "sm_90")
    assert "activemask" in emit("if (v & 1) *out = __ballot(v);", "asm", "sm_90")


def test_nothing_is_noundef():
    body = "unsigned x; if (threadIdx.x == 0) x = v; out[threadIdx.x] = __shfl(x, v);"
    assert not re.search(r"\b(undef|poison)\b", emit(body, "llvm", "gfx942"))


def test_a_block_barrier_has_its_fences():
    body = "__shared__ unsigned s[64]; s[threadIdx.x] = v; __syncthreads(); out[threadIdx.x] = s[v];"
    order = r"ds_store_b32.*s_waitcnt[^\n]*lgkmcnt\(0\).*s_barrier.*buffer_gl0_inv.*ds_load_b32"
    assert re.search(order, emit(body, "asm", "gfx1100"), re.DOTALL)


def test_a_warp_barrier_never_waits_for_the_block():
    assert "s_barrier" not in emit("out[0] = v; __syncwarp(); out[1] = out[v];", "asm", "gfx1100")


@pytest.mark.parametrize(
    ("fence", "scope"),
    [
        ("__threadfence_block", 'syncscope("workgroup") '),
        ("__threadfence", 'syncscope("agent") '),
        ("__threadfence_system", ""),
    ],
)
def test_the_scope_of_a_fence(fence, scope):
    assert f"fence {scope}seq_cst" in emit(f"out[0] = v; {fence}(); out[1] = v;", "llvm", "gfx942")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("*out = __shfl_sync(0xFFFF, v, 0);", "--warp-size 32"),
        ("*out = __any_sync(mask, v);", "--warp-size 32"),
        ("*out = __reduce_add_sync(mask, v);", "--warp-size 32"),
        ("__syncwarp(mask);", "--warp-size 32"),
        ("*out = __shfl(v, 0, 12);", "power of two"),
    ],
)
def test_errors_on_64_lanes(statement, message):
    with pytest.raises(hipc.CompileError) as raised:
        hipc.compile(kernel(statement), arch="gfx942", filename="k.hip")
    [diagnostic] = raised.value.diagnostics
    assert (diagnostic.line, message in diagnostic.message) == (2, True)


@pytest.mark.parametrize(
    ("statement", "warp_size", "warns"),
    [
        ("int bits = __ballot(v); *out = bits;", 64, True),
        ("*out = (unsigned)__ballot(v);", 64, False),
        ("*out = __ballot(v);", 32, False),
        ("*out = __shfl(v, 0, 64);", 32, True),
        ("*out = __shfl(v, 0, 64);", 64, False),
    ],
)
def test_warnings(statement, warp_size, warns):
    binary = hipc.compile(kernel(statement), arch="gfx942", filename="k.hip", warp_size=warp_size)
    assert [warning.line for warning in binary.warnings] == [2] * warns
