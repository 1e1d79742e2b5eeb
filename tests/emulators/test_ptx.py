"""Keeps the PTX interpreter honest: what NVIDIA's compiler emits must give the values of independent models on it."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from tests.emulators import EmulatorError, Trap
from tests.emulators.ptx import Module
from tests.oracles import nvrtc, ptxas

pytestmark = pytest.mark.skipif(not nvrtc.available(), reason="the nvidia-cuda-nvrtc wheel is not installed")
needs_headers = pytest.mark.skipif(not ptxas.include_directory(), reason="CUDA's headers are not installed")

C_TYPES = {"u4": "unsigned", "i4": "int", "u8": "size_t", "i8": "long long", "f4": "float", "f8": "double"}
LANES = np.arange(32)
ONE = (1, 1, 1)


def run(source, *arguments, threads=32, blocks=1, shared_mem=0, max_steps=100_000):
    module = Module(nvrtc.compile(source, options=["--device-int128"]), max_steps)
    module.launch("k", (blocks, 1, 1), (threads, 1, 1), arguments, shared_mem)
    return module


def kernel(body, prelude=""):
    return f'{prelude}\nextern "C" __global__ void k(int *out) {{ int t = threadIdx.x; {body} }}'


def outputs(body, prelude="", threads=32, **options):
    out = np.zeros(threads, np.int32)
    run(kernel(body, prelude), out, threads=threads, **options)
    return out


def evaluate(expressions, operands, result, prelude=""):
    """A row for each expression, with its value for each column of `operands`, whose rows it names a, b and c."""
    source, target = C_TYPES[operands.dtype.str[1:]], C_TYPES[result]
    count = operands.shape[1]
    stores = "".join(f"out[{row * count} + t] = {expression};\n" for row, expression in enumerate(expressions))
    out = np.zeros((len(expressions), count), result)
    text = f"""{prelude}
    extern "C" __global__ void k(const {source} *in, {target} *out) {{
        int t = threadIdx.x;
        {source} a = in[t], b = in[{count} + t], c = in[{2 * count} + t];
        {stores}
    }}"""
    run(text, np.ascontiguousarray(operands), out, threads=count)
    return out


def ptx(instruction, operands="abc"):
    """A C++ expression that executes one 32-bit instruction."""
    places = ", ".join(f"%{position + 1}" for position in range(len(operands)))
    inputs = ", ".join(f'"r"({operand})' for operand in operands)
    return f'[&] {{ unsigned d; asm("{instruction} %0, {places};" : "=r"(d) : {inputs}); return d; }}()'


def signed(value, bits=32):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def quotient(a, b):
    return math.trunc(Fraction(a, b))


def parts(value, bits, is_signed=False):
    fields = [value >> shift & 2**bits - 1 for shift in range(0, 32, bits)]
    return [signed(field, bits) for field in fields] if is_signed else fields


def join(fields):
    return sum(field % 2 ** (32 // len(fields)) << index * 32 // len(fields) for index, field in enumerate(fields))


def permute(a, b, c):
    chosen = [(parts(a, 8, True) + parts(b, 8, True))[nibble & 7] for nibble in parts(c, 4)[:4]]
    return join([byte >> 7 if nibble & 8 else byte for byte, nibble in zip(chosen, parts(c, 4), strict=False)])


WORD_MODELS = {
    "a * b + c - (a ^ ~b)": lambda a, b, c: a * b + c - (a ^ ~b),
    "a / (b | 1) + a % (c | 1)": lambda a, b, c: a // (b | 1) + a % (c | 1),
    "int(a) / int(b | 2)": lambda a, b, c: quotient(signed(a), signed(b | 2)),
    "int(a) % int(b % 77 + 1)": lambda a, b, c: int(math.fmod(signed(a), b % 77 + 1)),
    "int(a) >> (b & 31)": lambda a, b, c: signed(a) >> (b & 31),
    "(signed char)a * (unsigned short)b": lambda a, b, c: signed(a, 8) * (b & 0xFFFF),
    "short(short(a) / short(b % 99 + 1))": lambda a, b, c: quotient(signed(a, 16), b % 99 + 1),
    "min(int(a), int(b)) + max(a, c)": lambda a, b, c: min(signed(a), signed(b)) + max(a, c),
    "abs(int(a) >> 1)": lambda a, b, c: abs(signed(a) >> 1),
    "a < b && int(b) >= int(c) ? a : -c": lambda a, b, c: a if a < b and signed(b) >= signed(c) else -c,
    "__umulhi(a, b) + __mulhi(a, c)": lambda a, b, c: (a * b >> 32) + (signed(a) * signed(c) >> 32),
    "__mul24(a, b) + __umul24(a, c)": lambda a, b, c: signed(a, 24) * signed(b, 24) + (a % 2**24) * (c % 2**24),
    "__popc(a) + 64 * __clz(b)": lambda a, b, c: a.bit_count() + 64 * (32 - b.bit_length()),
    "__ffs(a)": lambda a, b, c: (a & -a).bit_length(),
    "__brev(a)": lambda a, b, c: sum((a >> bit & 1) << 31 - bit for bit in range(32)),
    "__sad(a, b, c)": lambda a, b, c: abs(signed(a) - signed(b)) + c,
    "__fns(a | 1, 0, 1)": lambda a, b, c: 0,
    "__byte_perm(a, b, c)": lambda a, b, c: permute(a, b, c & 0x7777),
    "__funnelshift_l(a, b, c)": lambda a, b, c: (b << 32 | a) << (c & 31) >> 32,
    "__funnelshift_rc(a, b, c & 63)": lambda a, b, c: (b << 32 | a) >> min(c & 63, 32),
    "__dp4a(int(a), int(b), int(c))": lambda a, b, c: int(np.dot(parts(a, 8, True), parts(b, 8, True))) + c,
    "__dp2a_hi(a, b, c)": lambda a, b, c: int(np.dot(parts(a, 16), parts(b, 8)[2:])) + c,
    ptx("prmt.b32"): permute,
    ptx("prmt.b32.f4e"): lambda a, b, c: (b << 32 | a) >> 8 * (c & 3),
    ptx("shl.b32", "ab"): lambda a, b, c: a << min(b, 32),
    ptx("shr.s32", "ab"): lambda a, b, c: signed(a) >> min(b, 32),
    ptx("add.sat.s32", "ab"): lambda a, b, c: max(-(2**31), min(2**31 - 1, signed(a) + signed(b))),
    ptx("max.s16x2", "ab"): lambda a, b, c: join(list(map(max, parts(a, 16, True), parts(b, 16, True)))),
    ptx("bfe.s32", ["a", "b & 31", "5"]): lambda a, b, c: signed(signed(a) >> (b & 31), 5),
    ptx("bfi.b32", ["a", "b", "28", "8"]): lambda a, b, c: b & 0x0FFFFFFF | a << 28,
    ptx("bfind.s32", "a"): lambda a, b, c: (a if a < 2**31 else a ^ 0xFFFFFFFF).bit_length() - 1,
    ptx("lop3.b32").replace("%3;", "%3, 0xCA;"): lambda a, b, c: a & b | ~a & c,
    ptx("cvt.sat.u8.s32", "a"): lambda a, b, c: max(0, min(255, signed(a))),
}
LONG_MODELS = {
    "a * b - c": lambda a, b, c: a * b - c,
    "a / (b | 1) + a % (c >> 40 | 1)": lambda a, b, c: a // (b | 1) + a % (c >> 40 | 1),
    "(long long)a / (long long)(b | 2)": lambda a, b, c: quotient(signed(a, 64), signed(b | 2, 64)),
    "__umul64hi(a, b) + __mul64hi(a, c)": lambda a, b, c: (a * b >> 64) + (signed(a, 64) * signed(c, 64) >> 64),
    "(a << (b & 63)) + ((long long)a >> (c & 63))": lambda a, b, c: (a << (b & 63)) + (signed(a, 64) >> (c & 63)),
    "(long long)int(a) * int(b)": lambda a, b, c: signed(a) * signed(b),
    "__popcll(a) + 128 * __clzll(b)": lambda a, b, c: a.bit_count() + 128 * (64 - b.bit_length()),
    "(wide(a, b) + wide(b, c)) >> 64": lambda a, b, c: a + b + (b + c >> 64),
    "(wide(a, b) - wide(b, c)) >> 64": lambda a, b, c: a - b - (b < c),
    "wide(a, b) % (c | 1)": lambda a, b, c: (a << 64 | b) % (c | 1),
}


@pytest.mark.parametrize(("kind", "models"), [("u4", WORD_MODELS), ("u8", LONG_MODELS)], ids=["32", "64"])
def test_integer_instructions(kind, models):
    random, top = np.random.default_rng(1), np.iinfo(kind).max
    operands = random.integers(0, top, (3, 96), kind)
    operands[:, :48] = random.choice(np.array([0, 1, 5, 32, top // 2, top // 2 + 1, top], kind), (3, 48))
    prelude = (
        "__device__ unsigned __int128 wide(size_t high, size_t low) { return (unsigned __int128)high << 64 | low; }"
    )
    for (expression, model), row in zip(models.items(), evaluate(models, operands, kind, prelude), strict=True):
        assert row.tolist() == [model(*column) & top for column in operands.T.tolist()], expression


@pytest.mark.parametrize(("kind", "prefix", "precision"), [("f4", "f", 24), ("f8", "d", 53)])
def test_rounding_modes(kind, prefix, precision):
    operands = np.random.default_rng(2).normal(0, 100, (3, 32)).astype(kind)
    models = {
        f"__{prefix}add_?(a, b)": lambda a, b, c: a + b,
        f"__{prefix}sub_?(a, b)": lambda a, b, c: a - b,
        f"__{prefix}mul_?(a, b)": lambda a, b, c: a * b,
        f"__{prefix}div_?(a, b)": lambda a, b, c: a / b,
        f"__{prefix}rcp_?(a)": lambda a, b, c: 1 / a,
        f"__{prefix}sqrt_?(fabs(a))": lambda a, b, c: mpmath.sqrt(abs(a)),
        f"__fma{'f' * (kind == 'f4')}_?(a, b, c)": lambda a, b, c: a * b + c,
        f"__ll2{C_TYPES[kind]}_?((long long)a * 0x1234567890ABCD)": lambda a, b, c: int(a) * 0x1234567890ABCD,
    }
    modes = {"rn": "n", "rz": "d", "rd": "f", "ru": "c"}
    cases = {name.replace("?", mode): (model, modes[mode]) for name, model in models.items() for mode in modes}
    for (expression, (model, rounding)), row in zip(cases.items(), evaluate(cases, operands, kind), strict=True):
        with mpmath.workprec(400):
            exact = [model(*map(mpmath.mpf, column)) for column in operands.T.tolist()]
            assert row.tolist() == [mpmath.fadd(x, 0, prec=precision, rounding=rounding) for x in exact], expression


def test_special_values():
    edges = np.array([0, -0.0, 1e-40, -1e-40, 0.5, -2.5, 3e9, -3e9, np.inf, -np.inf, np.nan], "f4")
    a, b = np.repeat(edges, len(edges)), np.tile(edges, len(edges))
    tiny = np.abs(a) < 1e-38
    whole = np.nan_to_num(a.astype(float))
    with np.errstate(all="ignore"):
        models = {
            "a / b": a / b,
            "fminf(a, b)": np.fmin(a, b),
            "copysignf(a, b)": np.copysign(a, b),
            "__saturatef(a)": np.clip(whole, 0, 1),
            "rintf(a) + floorf(b)": np.rint(a) + np.floor(b),
            "(a < b) + 2 * !(a >= b) + 4 * (a != b) + 8 * isinf(a)": (a < b)
            + 2 * ~(a >= b)
            + 4 * (a != b)
            + 8 * np.isinf(a),
            "__float2int_rn(a)": np.clip(np.rint(whole), -(2**31), 2**31 - 1),
            "__float2uint_ru(a)": np.clip(np.ceil(whole), 0, 2**32 - 1),
            f"__int_as_float({ptx('mul.ftz.f32', ['__float_as_int(a)', '0x40000000'])})": np.where(tiny, 0, 2 * a),
        }
    for (expression, expected), row in zip(models.items(), evaluate(models, np.stack([a, b, b]), "f8"), strict=True):
        np.testing.assert_array_equal(row, expected, expression)


@pytest.mark.parametrize("kind", ["f4", "f8"])
def test_nvidias_math_library(kind):
    random = np.random.default_rng(3)
    operands = np.array(
        [random.uniform(-1, 1, 32), random.uniform(0.1, 20, 32), 10 ** random.uniform(-30, 30, 32)], kind
    )
    names = {
        "a": "asin acos atanh expm1 log1p erf erfinv",
        "b": "exp sinh cosh tanh erfc",
        "c": "sin cos tan log atan cbrt",
    }
    models = {
        **{f"{name}({operand})": getattr(mpmath, name) for operand, row in names.items() for name in row.split()},
        "tgamma(b)": mpmath.gamma,
        "rsqrt(c)": lambda c: 1 / mpmath.sqrt(c),
        "pow(b, a)": mpmath.power,
        "atan2(a, b)": mpmath.atan2,
        "fmod(c, b)": mpmath.fmod,
    }
    for (expression, model), row in zip(models.items(), evaluate(models, operands, kind), strict=True):
        columns = [operands["abc".index(name)].tolist() for name in expression[expression.index("(") + 1 :: 3]]
        with mpmath.workprec(200):
            expected = np.array([float(model(*map(mpmath.mpf, column))) for column in zip(*columns, strict=True)], kind)
        assert (np.abs(row - expected) <= 6 * np.spacing(np.abs(expected))).all(), expression


def round_to(precision, numbers):
    return np.array([float(mpmath.fadd(number, 0, prec=precision)) for number in numbers.tolist()])


@needs_headers
@pytest.mark.parametrize(
    ("header", "scalar", "pair", "precision"),
    [("fp16", "half", "half2", 11), ("bf16", "nv_bfloat16", "nv_bfloat162", 8)],
)
def test_half_precision(header, scalar, pair, precision):
    random = np.random.default_rng(4)
    operands = (random.uniform(0.5, 8, (3, 32)) * random.choice([-1, 1], (3, 32))).astype("f4")
    a, b, c = (round_to(precision, row) for row in operands)
    models = {
        "H(a) + H(b)": a + b,
        "H(a) * H(b)": a * b,
        "__hfma(H(a), H(b), H(c))": a * b + c,
        "__hfma_relu(H(a), H(b), H(c))": np.maximum(a * b + c, 0),
        "__hadd_sat(H(a), H(b))": np.clip(a + b, 0, 1),
        "__hmax(__habs(H(a)), __hneg(H(b)))": np.maximum(abs(a), -b),
        "H(a) < H(b)": 1.0 * (a < b),
        "hfloor(H(a))": np.floor(a),
        "H(int(H(a)) * 1001)": np.trunc(a) * 1001,
        "__hfma2(P(a, b), P(b, c), P(c, a)).x": a * b + c,
        "__hfma2(P(a, b), P(b, c), P(c, a)).y": b * c + a,
        "__hgt2(P(a, b), P(b, c)).y": 1.0 * (b > c),
        "__hlt2_mask(P(a, b), P(b, c)) >> 9 & 255": 127.0 * (a < b) + 128 * (b < c),
        "__hbge2(P(a, b), P(b, c))": 1.0 * ((a >= b) & (b >= c)),
    }
    prelude = f"#include <cuda_{header}.h>\nusing H = {scalar};\n#define P __floats2{pair.removeprefix('nv_')}_rn\n"
    for (expression, exact), row in zip(models.items(), evaluate(models, operands, "f4", prelude), strict=True):
        np.testing.assert_array_equal(row, round_to(precision, exact), expression)


@needs_headers
@pytest.mark.parametrize(
    ("kind", "precision", "smallest", "largest"), [("e4m3", 4, 2**-9, 448), ("e5m2", 3, 2**-16, 57344)]
)
def test_eight_bit_floats(kind, precision, smallest, largest):
    a = np.append(np.arange(-64, 64) / 8, [1e6, -np.inf, 1.5 * smallest, 2.5 * smallest, np.nan]).astype("f4")
    [row] = evaluate([f"float(__nv_fp8_{kind}(a))"], np.stack([a] * 3), "f4", "#include <cuda_fp8.h>")
    np.testing.assert_array_equal(row, [*round_to(precision, a[:128]), largest, -largest, *[2 * smallest] * 2, np.nan])


def test_warp_instructions():
    a = np.random.default_rng(5).integers(-3, 4, 32).astype("i4")
    segment, even = LANES & ~7, LANES % 2 == 0
    models = {
        "__shfl_sync(~0u, a, t + 3, 8)": a[segment + (LANES + 3) % 8],
        "__shfl_up_sync(~0u, a, 3, 8)": a[np.where(LANES % 8 >= 3, LANES - 3, LANES)],
        "__shfl_down_sync(~0u, a, 33)": a[np.minimum(LANES + 1, 31)],
        "__shfl_xor_sync(~0u, a, 8, 8)": a[LANES & ~8],
        "__ballot_sync(t % 2 ? 0xAAAAAAAA : 0x55555555, a > 0)": [sum(1 << LANES[(a > 0) & (even == e)]) for e in even],
        "__any_sync(~0u, t == 7) + 2 * __all_sync(~0u, t != 7) + 4 * __uni_sync(~0u, t > 99)": [5] * 32,
        "__match_any_sync(~0u, a)": [sum(1 << LANES[a == value]) for value in a],
        "__match_all_sync(0xFF << (t & 24), t / 12, &c) + c": np.where(segment == 8, 0, (0xFF << segment) + 1),
        "__reduce_add_sync(0xFF << (t & 24), a)": a.reshape(4, 8).sum(1).repeat(8),
        "__reduce_min_sync(~0u, a) * __reduce_max_sync(~0u, unsigned(a))": [a.min() * a[a < 0].max()] * 32,
        "t < 5 ? __activemask() : 0": 31 * (LANES < 5),
    }
    for (expression, expected), row in zip(models.items(), evaluate(models, np.stack([a] * 3), "i4"), strict=True):
        np.testing.assert_array_equal(row, np.array(expected).astype("i4"), expression)


def test_a_sync_instruction_meets_its_twin_in_another_branch():
    prelude = """__device__ __noinline__ int twice(int v) { return 2 * __shfl_xor_sync(~0u, v, 1); }"""
    out = outputs("out[t] = t % 2 ? twice(t) : __shfl_xor_sync(~0u, 100 + t, 1);", prelude)
    assert out.tolist() == [2 * (100 + t - 1) if t % 2 else t + 1 for t in range(32)]


def test_exited_and_missing_lanes_are_not_waited_for():
    out = outputs("if (t % 4 == 0) return; out[t] = __ballot_sync(~0u, 1) & 0xFFFF; __syncthreads();", threads=40)
    assert out.tolist() == [0 if t % 4 == 0 else 0xEEEE if t < 32 else 0xEE for t in range(40)]


def test_threads_reconverge_after_branches_and_loops():
    body = """
    #pragma unroll 1
    for (int i = out[t]; i < t % 5; i++) { if (__builtin_expect(t == 7 + i, 0)) { out[t] = sinf(1e20f * i); continue; }
                                           out[t] += i; }
    out[t] = __activemask();"""
    assert (outputs(body) == -1).all()


def test_barrier_reductions():
    body = "out[t] = __syncthreads_count(t % 3) + 1000 * __syncthreads_or(t == 70) + 2000 * __syncthreads_and(t != 70);"
    assert (outputs(body, threads=90) == 1060).all()


def test_a_spinning_thread_lets_the_others_run():
    body = "while (atomicCAS(&lock, 0, 1)) {} *(volatile int *)out += t; __threadfence(); atomicExch(&lock, 0);"
    assert outputs(body, "__device__ int lock;", threads=40, blocks=2)[0] == 2 * sum(range(40))


def test_atomics():
    body = """
    __shared__ float total; __shared__ unsigned long long wide;
    total = wide = 0; __syncthreads();
    atomicAdd(&total, t * 0.5f); atomicMax(&wide, (unsigned long long)t << 40); __syncthreads();
    out[8 + atomicAdd(out, 1) % 24] = 1;
    atomicMin(out + 1, 5 - t); atomicXor(out + 2, 1 << t % 3);
    atomicInc((unsigned *)out + 3, 9); atomicDec((unsigned *)out + 4, 9);
    out[5] = total; out[6] = wide >> 40;"""
    assert outputs(body).tolist() == [32, -26, 3, 2, 8, 248, 31, 0] + [1] * 24


def test_recursion_and_indirect_calls():
    prelude = """
    struct Pair { char tag; double value; };
    __device__ __noinline__ Pair fibonacci(Pair p) {
        if (p.tag < 2) return {0, p.value * p.tag};
        return {0, fibonacci({char(p.tag - 1), p.value}).value + fibonacci({char(p.tag - 2), p.value}).value};
    }
    __device__ int negate(int x) { return -x; }
    __device__ int square(int x) { return x * x; }
    __device__ int (*table[])(int) = {negate, square};"""
    out = outputs("out[t] = table[t % 2](fibonacci({char(t % 8), 2.0}).value);", prelude)
    assert out.tolist() == [0, 4, -2, 16, -6, 100, -16, 676] * 4


def test_generic_pointers_reach_every_space():
    prelude = """
    __device__ int global[3] = {1, 2};
    __constant__ int constant[2] = {3, 4};
    __device__ struct __attribute__((packed)) { char pad; const int *pointer; } packed = {0, global + 1};
    __device__ const int *pointer = constant + 1;
    __device__ __noinline__ int read(const int *p) { return *p + 1000 * __isShared(p); }"""
    body = """
    extern __shared__ int4 dynamic[]; __shared__ int fixed[32];
    int local = 100 + t; fixed[t] = 200 + t; dynamic[t] = {0, 0, 300 + t, 0}; __syncthreads();
    const int *choices[] = {packed.pointer, pointer, &local, fixed + 31 - t, &dynamic[t].z, global + 2};
    out[t] = read(choices[t % 6]);"""
    expected = [(2, 4, 100 + t, 1231 - t, 1300 + t, 0)[t % 6] for t in range(32)]
    assert outputs(body, prelude, shared_mem=512).tolist() == expected


def test_variables_are_shared_with_the_host():
    module = Module(nvrtc.compile(kernel("last = scale * 2;", "__constant__ int scale; __device__ int last;")))
    module.variable("scale").view(np.int32)[0] = 21
    module.launch("k", ONE, ONE, [bytes(8)])
    assert module.variable("last").view(np.int32) == 42


def test_printf(capsys):
    outputs('printf("%d %s %.2f %llx %c\\n", t, t ? "odd" : "even", t / 4.0f, 1ull << 40, 65 + t);', threads=2)
    assert capsys.readouterr().out == "0 even 0.00 10000000000 A\n1 odd 0.25 10000000000 B\n"


def test_shared_memory_and_registers_start_as_junk():
    assert outputs("__shared__ volatile int s[32]; out[t] = s[t];").all()
    assert outputs('asm volatile("{ .reg .b32 unset; mov.b32 %0, unset; }" : "=r"(out[t]));').all()


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("if (t == 3) __trap();", Trap, "trap"),
        ("assert(t != 3);", Trap, "kernel.cu:2: .* `t != 3` failed"),
        ("out[t + 1] = 0;", EmulatorError, "out-of-bounds access to 4 bytes of global"),
        ("__shared__ volatile int s[31]; s[t] = 0;", EmulatorError, "out-of-bounds access to 4 bytes of shared"),
        ("volatile int local[4]; local[t] = 0;", EmulatorError, "out-of-bounds access to 4 bytes of local"),
        ("*(int2 *)(out + 1) = {t, t};", EmulatorError, "misaligned access to 8 bytes"),
        ("out[t] = __ballot_sync(0xFFFF, 1);", EmulatorError, "lane 16 is outside its own mask 0x0000ffff"),
        ("if (t < 16) out[t] = __shfl_sync(~0u, t, 0); __syncthreads();", EmulatorError, "deadlock.*shfl.*bar.sync"),
        ("out[t] = __any_sync(t ? ~0u : 3, t);", EmulatorError, "deadlock"),
        ("while (!*(volatile int *)out) {}", EmulatorError, "still running after 1000 steps"),
        ('asm volatile("pmevent 1;");', EmulatorError, "unknown instruction, at `pmevent`"),
        ('asm volatile("ld.mmio.relaxed.sys.b32 %0, [%1];" : "=r"(t) : "l"(out));', EmulatorError, "modifier .mmio"),
    ],
)
def test_faults_are_loud(body, error, message):
    with pytest.raises(error, match=message):
        outputs(body, max_steps=1000)


def test_launches_are_checked():
    module = Module(nvrtc.compile('extern "C" __global__ void __launch_bounds__(64) k(int n) {}'))
    with pytest.raises(EmulatorError, match=r"takes arguments of \[4\] bytes, not \[8\]"):
        module.launch("k", ONE, ONE, [np.int64(1)])
    with pytest.raises(EmulatorError, match="cannot run in a block"):
        module.launch("k", ONE, (65, 1, 1), [np.int32(1)])
