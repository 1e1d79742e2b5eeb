"""Keeps the AMD emulator honest: kernels built by AMD's own compiler must give the values of NumPy models on it."""

import struct
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest

from tests.emulators import EmulatorError, Trap, numerics
from tests.emulators.amd import Module
from tests.oracles import hiprtc

C_TYPES = {
    "u1": "unsigned char",
    "i1": "signed char",
    "u2": "unsigned short",
    "i2": "short",
    "u4": "unsigned",
    "i4": "int",
    "u8": "unsigned long long",
    "i8": "long long",
    "f2": "_Float16",
    "f4": "float",
    "f8": "double",
}
ONE = (1, 1, 1)


class Machine(NamedTuple):
    arch: str
    lanes: int

    def compile(self, source, *options):
        wide = ["-mwavefrontsize64"] if self.lanes == 64 else []
        return hiprtc.compile(f'#define KERNEL extern "C" __global__ void\n{source}', self.arch, [*wide, *options])

    def load(self, source, *options):
        return Module(self.compile(source, *options))


@pytest.fixture(
    params=[("gfx942", 64), ("gfx1100", 32), ("gfx1100", 64), ("gfx1200", 32), ("gfx1200", 64)],
    ids="{0[0]}-{0[1]}".format,
)
def machine(request):
    if not hiprtc.available():
        pytest.skip("hiprtc is not under ROCM_PATH")
    with np.errstate(all="ignore"):
        yield Machine(*request.param)


def evaluate(machine, cases, *options, uniform=False):
    """Runs each `(expression, operands, expected)` of `cases`, whose operands are named a, b and c, in one module.

    With `uniform`, a block of one thread takes each element, so the compiler uses the scalar unit where it can.
    """
    source = ""
    for number, (expression, operands, expected) in enumerate(cases):
        named = [(name, C_TYPES[array.dtype.str[1:]]) for name, array in zip("abc", operands, strict=False)]
        source += f"""
        KERNEL k{number}({C_TYPES[expected.dtype.str[1:]]}* out {"".join(f", const {t}* {n}s" for n, t in named)}) {{
            int i = {"blockIdx.x" if uniform else "threadIdx.x"};
            {"".join(f"{t} {n} = {n}s[i];" for n, t in named)}
            out[i] = {expression};
        }}"""
    module = machine.load(source, *options)
    for number, (expression, operands, expected) in enumerate(cases):
        out, shape = np.zeros_like(expected), (len(expected), 1, 1)
        module.launch(f"k{number}", *((shape, ONE) if uniform else (ONE, shape)), (out, *operands))
        yield f"{expression} of {operands[0].dtype}", out, expected


def assert_same(results):
    for label, out, expected in results:
        np.testing.assert_array_equal(out, expected, label)
        np.testing.assert_array_equal(np.signbit(out[out == 0]), np.signbit(expected[out == 0]), label)


def integers(dtype, count, seed):
    """Numbers of every length and both signs, and the extremes."""
    random, limits = np.random.default_rng(seed), np.iinfo(dtype)
    values = random.integers(limits.min, limits.max, count, dtype) >> random.integers(0, limits.bits, count, dtype)
    values[:4] = limits.min, limits.max, 0, 1
    return random.permutation(values)


def floats(dtype, count, seed):
    """Any bits at all, numbers near 1, and the special values."""
    random, info = np.random.default_rng(seed), np.finfo(dtype)
    values = np.frombuffer(random.bytes(count * info.bits // 8), dtype).copy()
    values[np.isnan(values)] = np.nan
    values[::3] = random.normal(0, 4, len(values[::3]))
    special = [0, -0.0, np.inf, -np.inf, np.nan, info.max, info.max / 3, info.tiny, info.tiny / 3, -info.tiny / 99]
    values[: 4 * len(special)] = 4 * special
    return random.permutation(values)


def exact(function, dtype, *operands):
    """Applies `function` to Python integers, and wraps the result."""
    results = [function(*values) % 2**64 for values in zip(*(array.tolist() for array in operands), strict=True)]
    return np.array(results, np.uint64).astype(dtype)


def quotient(a, b):
    return int(Fraction(a, b))


@pytest.mark.parametrize("uniform", [False, True], ids=["vector", "scalar"])
def test_integer_arithmetic(machine, uniform):
    cases = []
    for code in ("i2", "u4", "i4", "u8", "i8"):
        operands = [integers(code, 16 if uniform else 96, seed) for seed in range(3)]
        bits, limits = 8 * int(code[1]), np.iinfo(code)
        models = {
            "a * b + c - (a ^ ~b)": lambda a, b, c: a * b + c - (a ^ ~b),
            "a / (b & ~1 | 2) ^ a % (c & ~1 | 2)": lambda a, b, c: (
                quotient(a, b & ~1 | 2) ^ a - quotient(a, c & ~1 | 2) * (c & ~1 | 2)
            ),
            "(a >> (b & 15)) + (c << (a & 15)) + (b >> 3 & 127)": lambda a, b, c: (
                (a >> (b & 15)) + (c << (a & 15)) + (b >> 3 & 127)
            ),
            "(a < b ? a : b) > c ? a & b | c : b / 7": lambda a, b, c: a & b | c if min(a, b) > c else quotient(b, 7),
            "__builtin_elementwise_add_sat(a, b)": lambda a, b, c, limits=limits: (
                a + b if limits.bits < 32 else max(limits.min, min(limits.max, a + b))
            ),
            f"(__int128)a * b >> {bits}": lambda a, b, c, bits=bits: a * b >> bits,
            "__popcll(a) + (__clzll(b) << 8) + __ffsll((long long)c) + (long long)__brev(a)": lambda a, b, c: (
                (a % 2**64).bit_count()
                + (64 - (b % 2**64).bit_length() << 8)
                + (c & -c).bit_length()
                + int(f"{a % 2**32:032b}"[::-1], 2)
            ),
        }
        cases += [(expression, operands, exact(model, code, *operands)) for expression, model in models.items()]
    assert_same(evaluate(machine, cases, "-fwrapv", uniform=uniform))


def test_correctly_rounded_floats(machine):
    cases = []
    for code, suffix in (("f2", "f16"), ("f4", "f"), ("f8", "")):
        a, b, c = operands = [floats(code, 256, seed) for seed in range(3)]
        models = {
            "a * b - c": a * b - c,
            "a / b": a / b,
            f"__builtin_sqrt{suffix}(a)": np.sqrt(a),
            f"__builtin_fma{suffix}(a, b, -(a * b))": numerics.fma(a, b, -(a * b)),
            f"__builtin_rint{suffix}(a) + __builtin_floor{suffix}(b)": np.rint(a) + np.floor(b),
            f"a < b ? -c : __builtin_fabs{suffix}(c)": np.where(a < b, -c, abs(c)),
            f"__builtin_fmax{suffix}(a, b) + 1": np.fmax(a, b) + 1,
            f"__builtin_ldexp{suffix}(a, i - 128)": np.ldexp(a, np.arange(256) - 128),
            "__builtin_isnormal(a) + 2 * __builtin_isinf(a)": np.int32(
                np.isfinite(a) * (abs(a) >= np.finfo(code).tiny) + 2 * np.isinf(a)
            ),
            "(float)a": a.astype("f4"),
        }
        cases += [(expression, operands, expected) for expression, expected in models.items()]
    for code in ("i4", "u4", "i8", "u8"):
        whole = integers(code, 64, 3)
        for real in ("f4", "f8"):
            halved = (whole // 2).astype(real)
            cases += [("a", [whole], whole.astype(real)), ("a", [halved], halved.astype(code))]
    assert_same(evaluate(machine, cases, "-ffp-contract=off"))
    if machine.arch == "gfx1200":  # whose scalar unit has floats
        few = [(expression, [x[:16] for x in operands], expected[:16]) for expression, operands, expected in cases]
        assert_same(evaluate(machine, few, "-ffp-contract=off", uniform=True))


def test_denormals_follow_the_descriptor(machine):
    a = np.float32([1e-40, 1e-30, -1e-30, 1])
    cases = [("a * 1e-10f", [a], np.float32([0, 0, -0.0, 1e-10])), ("a * 1e10f", [a[:1]], np.float32([0]))]
    assert_same(evaluate(machine, cases, "-fgpu-flush-denormals-to-zero"))


@pytest.mark.parametrize(("code", "suffix"), [("f4", "f"), ("f8", "")])
def test_math_library(machine, code, suffix):
    a, b = floats(code, 64, 4), floats(code, 64, 5)
    unary = {name: getattr(np, name) for name in ("sin", "tan", "exp", "expm1", "log", "log1p", "tanh", "cbrt")}
    binary = {"pow": np.power, "atan2": np.arctan2, "hypot": np.hypot, "fmod": np.fmod}
    wide_a, wide_b = a.astype(np.longdouble), b.astype(np.longdouble)
    cases = [(f"{name}{suffix}(a)", [a], model(wide_a).astype(code)) for name, model in unary.items()]
    cases += [(f"{name}{suffix}(a, b)", [a, b], model(wide_a, wide_b).astype(code)) for name, model in binary.items()]
    info = np.finfo(code)
    for label, out, expected in evaluate(machine, cases):
        np.testing.assert_allclose(out, expected, 3 * info.eps, info.smallest_subnormal, err_msg=label)


def test_packed_and_sub_word_arithmetic(machine):
    operands = [integers("u4", 64, seed) * np.uint32(0x9E3779B1) for seed in range(3)]
    halves = [floats("f2", 128, seed).view("u4") for seed in range(3)]
    pairs = [floats("f4", 128, seed).view("u8") for seed in range(3)]

    def case(element, expression, operands, model):
        word, count = C_TYPES[operands[0].dtype.str[1:]], operands[0].itemsize // int(element[1])
        vectors = ", ".join(f"{new} = __builtin_bit_cast(V, {old})" for new, old in zip("xyz", "abc", strict=True))
        text = f"typedef {C_TYPES[element]} V __attribute__((ext_vector_type({count}))); V {vectors};"
        expected = model(*(array.view(element) for array in operands)).view(operands[0].dtype)
        return f"({{ {text} __builtin_bit_cast({word}, {expression}); }})", operands, expected

    def swapped(x):
        return x.reshape(-1, 2)[:, ::-1].ravel()

    a, b, c = operands
    dot = (a.view("u1").astype("u4") * b.view("u1")).reshape(-1, 4).sum(1, "u4") + c
    whole = [
        case("i1", "(x + y ^ z >> 2) * x", operands, lambda x, y, z: (x + y ^ z >> 2) * x),
        case("u2", "x * y.yx + (z >> 3)", operands, lambda x, y, z: x * swapped(y) + (z >> 3)),
        case("i2", "__builtin_elementwise_max(x, y) - z", operands, lambda x, y, z: np.maximum(x, y) - z),
        ("__builtin_amdgcn_udot4(a, b, c, false)", operands, dot),
        ("__builtin_bswap32(a)", operands, a.byteswap()),
    ]
    real = {
        "f2": case("f2", "x * y.yx - z", halves, lambda x, y, z: x * swapped(y) - z),
        "f4": case("f4", "x * y.yx - z", pairs, lambda x, y, z: x * swapped(y) - z),
    }
    results = evaluate(machine, whole + list(real.values()), "-ffp-contract=off")
    views = ["u4"] * len(whole) + list(real)
    assert_same((label, x.view(view), y.view(view)) for (label, x, y), view in zip(results, views, strict=True))


def test_lanes(machine):
    size, lane = machine.lanes, np.arange(machine.lanes)
    a = integers("i4", size, 6) | 1
    reach = 32 if machine.arch == "gfx1100" else size

    def dpp(control, rows=15, banks=15, bound="false"):
        return f"__builtin_amdgcn_update_dpp(-2, a, {control}, {rows}, {banks}, {bound})"

    models = {
        "__builtin_amdgcn_ds_bpermute(4 * (i * 5 + 3), a)": a[lane & -reach | (lane * 5 + 3) % reach],
        "__builtin_amdgcn_ds_permute(4 * (i ^ 9), a)": a[lane ^ 9],
        "i & 1 ? __builtin_amdgcn_ds_bpermute(0, a) : 7": np.where(lane & 1, 0, 7),
        "__shfl_down(a, 3, 16)": a[np.where(lane % 16 < 13, lane + 3, lane)],
        "__builtin_amdgcn_readlane(a, 17)": a[[17] * size],
        "i > 4 ? __builtin_amdgcn_readfirstlane(a) : 0": np.where(lane > 4, a[5], 0),
        "__popcll(__ballot(a < 0) >> i)": np.cumsum(a[::-1] < 0)[::-1],
        "__lane_id()": lane,
        "__builtin_amdgcn_ds_swizzle(a, 0x401F)": a[lane ^ 16],
        "__builtin_amdgcn_ds_swizzle(a, 0x801B)": a[lane ^ 3],
        dpp(0x1B): a[lane ^ 3],
        dpp(0x102): np.where(lane % 16 < 14, np.roll(a, -2), -2),
        dpp(0x113, bound="true"): np.where(lane % 16 > 2, np.roll(a, 3), 0),
        dpp(0x121): np.roll(a.reshape(-1, 16), 1, 1).ravel(),
        dpp(0x140, rows=5): np.where(lane & 16, -2, a[lane ^ 15]),
        dpp(0x141, banks=3): np.where(lane & 8, -2, a[lane ^ 7]),
        dpp(0x155): a[lane & ~15 | 5],
    }
    if machine.arch != "gfx942":
        models |= {
            dpp(0x16A): a[lane ^ 10],
            "__builtin_amdgcn_mov_dpp8(a, 001234567)": a[lane ^ 7],
            "__builtin_amdgcn_permlane16(0, a, 0x89ABCDEF, 0x01234567, false, false)": a[lane ^ 15],
            "__builtin_amdgcn_permlanex16(0, a, 0x76543210, 0xFEDCBA98, false, false)": a[lane ^ 16],
        }
    if machine.arch != "gfx942" and size == 64:
        models["__builtin_amdgcn_permlane64(a)"] = a[lane ^ 32]
    assert_same(evaluate(machine, [(text, [a], np.int32(expected)) for text, expected in models.items()]))


@pytest.mark.parametrize("strategy", ["DPP", "Iterative", "None"])
def test_atomics(machine, strategy):
    """The compiler turns atomics on one address into a scan of the wave, which uses most DPP controls."""
    source = """
    KERNEL atomics(const int* values, int* before, int* totals, unsigned long long* wide, float* real) {
        __shared__ int shared[2];
        int i = blockIdx.x * blockDim.x + threadIdx.x, value = values[i];
        shared[0] = shared[1] = 0;
        __syncthreads();
        if (value % 3) {
            before[i] = atomicAdd(totals, value);
            atomicMax(totals + 1, value);
            atomicXor(shared, value);
            atomicInc((unsigned*)totals + 3, 9);
            atomicAdd(wide, (unsigned long long)value << 28);
            atomicAdd(real, value);
            atomicCAS(shared + 1, 0, 5);
        }
        __syncthreads();
        if (threadIdx.x == 0) atomicXor(totals + 2, shared[0]), atomicAdd(totals + 4, shared[1]);
    }"""
    module = machine.load(source, "-mllvm", f"-amdgpu-atomic-optimizer-strategy={strategy}")
    values = np.random.default_rng(7).integers(1, 1000, 160, np.int32)
    before, totals, wide, real = np.zeros_like(values), np.zeros(5, "i4"), np.zeros(1, "u8"), np.zeros(1, "f4")
    module.launch("atomics", (2, 1, 1), (80, 1, 1), (values, before, totals, wide, real))
    taken, before = values[values % 3 != 0], before[values % 3 != 0]
    total = int(taken.sum())
    assert totals.tolist() == [total, taken.max(), np.bitwise_xor.reduce(taken), len(taken) % 10, 10]
    assert (wide[0], real[0]) == (total << 28, total)
    assert sorted([*before, total]) == sorted([0, *(before + taken)])


@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_memory_and_calls(machine, level):
    source = """
    struct Options { short step; const int* table; };
    __device__ int bias = 1;
    __device__ int* pointer = &bias;
    __device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
    __device__ __noinline__ int twice(int n) { return 2 * n; }
    __device__ __noinline__ int read(const int* anywhere) { return *anywhere; }
    __device__ int (*functions[])(int) = {fibonacci, twice};
    KERNEL mixed(int* out, Options options) {
        extern __shared__ int shared[];
        int i = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z), own[40];
        for (int n = 0; n < 40; n++) own[n] = n * options.step + i;
        shared[i] = -i;
        __syncthreads();
        const int* place = i % 3 == 0 ? own + i % 40 : i % 3 == 1 ? shared + 71 - i : options.table + i;
        out[blockIdx.y * 72 + i] = read(place) + functions[i & 1](i % 7) + *pointer * gridDim.y;
    }"""
    module = machine.load(source, level)
    out, table, i = np.zeros((2, 72), "i4"), integers("i4", 72, 8) // 2, np.arange(72)
    module.variable("bias").view("i4")[0] = 50
    module.launch("mixed", (1, 2, 1), (6, 4, 3), (out, struct.pack("hP", 5, module.memory.map(table))), 72 * 4)
    called = np.where(i & 1, 2 * (i % 7), np.array([0, 1, 1, 2, 3, 5, 8])[i % 7])
    np.testing.assert_array_equal(out, [np.choose(i % 3, [i % 40 * 5 + i, i - 71, table]) + called + 100] * 2)


def test_waves_and_blocks_may_wait_for_later_ones(machine):
    source = """
    KERNEL relay(int* turn, long long* elapsed) {
        int mine = 3 - blockIdx.x * 2 - threadIdx.x / 64;
        long long start = wall_clock64();
        if (threadIdx.x % 64) return;
        while (__hip_atomic_load(turn, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) != mine) __builtin_amdgcn_s_sleep(1);
        elapsed[mine] = wall_clock64() - start;
        atomicAdd(turn, 1);
    }"""
    turn, elapsed = np.zeros(1, "i4"), np.zeros(4, "i8")
    machine.load(source).launch("relay", (2, 1, 1), (128, 1, 1), (turn, elapsed))
    assert turn[0] == 4
    assert 0 < elapsed[0] < elapsed[3]


def test_printf(machine, capsys):
    source = r"""
    KERNEL report(const char* text) {
        printf("%d: %s, %5.2f%% %llx %c %s\n", -threadIdx.x, "eight ch", 1.5f, -1ll, 65, text);
    }"""
    machine.load(source, "-mprintf-kind=buffered").launch("report", ONE, (2, 1, 1), [np.frombuffer(b"hi\0", "u1")])
    assert sorted(capsys.readouterr().out.splitlines()) == [f"{n}: eight ch,  1.50% {'f' * 16} A hi" for n in (-1, 0)]


def test_faults_are_loud(machine):
    source = """
    KERNEL trap(int* data, int n) { if (threadIdx.x == n) __builtin_trap(); }
    KERNEL global(int* data, int n) { data[threadIdx.x + n] = 0; }
    KERNEL shared(int* data, int n) { __shared__ volatile int cells[9]; cells[n] = 1; }
    KERNEL scratch(int* data, int n) { volatile int cells[9]; cells[n * 9] = 1; }
    KERNEL spin(volatile int* data, int n) { while (*data != n); }
    KERNEL stuck(volatile int* data, int n) { if (threadIdx.x > 63) while (*data != n); __syncthreads(); *data = n; }
    KERNEL unknown(float* data, int n) { *data = __builtin_amdgcn_cubeid(data[0], data[1], data[2]); }
    KERNEL modifier(float* data, int n) { asm("v_add_f32 %0, %0, %0 mul:2" : "+v"(*data)); }
    """
    module = machine.load(source)
    module.step_budget = 3000
    faults = {
        "trap": (Trap, "s_trap 2"),
        "global": (EmulatorError, "out-of-bounds .* global"),
        "shared": (EmulatorError, "out-of-bounds .* shared"),
        "scratch": (EmulatorError, "out-of-bounds .* scratch"),
        "spin": (EmulatorError, "the kernel is still running"),
        "stuck": (EmulatorError, "deadlock"),
        "unknown": (EmulatorError, "does not know instruction v_cubeid_f32"),
        "modifier": (EmulatorError, "does not know omod=1"),
    }
    for kernel, (error, message) in faults.items():
        with pytest.raises(error, match=message):
            module.launch(kernel, ONE, (128, 1, 1), (np.zeros(136, "i4"), np.int32(9)))


@pytest.mark.parametrize("code", ["f2", "f4", "f8"])
def test_each_rounding_of_fma_brackets_the_exact_result(code):
    a, b, c = (np.random.default_rng(seed).normal(0, 4, 200).astype(code) for seed in range(3))
    c[::2] = -(a * b)[::2]
    results = [numerics.fma(a, b, c, rounding).tolist() for rounding in ("down", "up", "nearest", "zero")]
    for x, y, z, down, up, nearest, zero in zip(a.tolist(), b.tolist(), c.tolist(), *results, strict=True):
        true = Fraction(x) * Fraction(y) + Fraction(z)
        assert down <= true <= up <= np.nextafter(np.array(down, code), np.array(np.inf, code)).item()
        assert abs(Fraction(nearest) - true) == min(true - Fraction(down), Fraction(up) - true)
        assert zero == min(down, up, key=abs)
