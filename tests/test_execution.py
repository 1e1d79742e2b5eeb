"""Whole programs, each checked against a NumPy model on every device.

The vendors' compilers build the same files for the emulators, which shows that models and emulators are both right.
"""

import hashlib
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy import uint32 as u32
from numpy.testing import assert_allclose, assert_array_equal

from tests import programs
from tests.emulators import amd, ptx
from tests.oracles import hiprtc, nvrtc, ptxas


class Program(NamedTuple):
    check: Callable
    mangled: tuple[str, ...]  # the kernels that are not extern "C", whose symbols a vendor gives only on request


PROGRAMS = {}


def program(*mangled):
    """Registers the check of the file that has the function's name."""

    def register(check):
        PROGRAMS[check.__name__] = Program(check, mangled)

    return register


class Random:
    def __init__(self):
        self.generator = np.random.default_rng(0)

    def normal(self, *shape, dtype=f32):
        return self.generator.standard_normal(shape).astype(dtype)

    def uniform(self, low, high, *shape, dtype=f32):
        return self.generator.uniform(low, high, shape).astype(dtype)

    def integers(self, low, high, *shape, dtype=i32):
        return self.generator.integers(low, high, shape, dtype)


def assert_close(actual, expected):
    """Equal but for the rounding errors of a short computation in the type of `actual`."""
    tolerance = 30 * np.finfo(actual.dtype).eps
    assert_allclose(actual, expected, rtol=tolerance, atol=tolerance * np.abs(expected).mean())


def softmax_of(scores):
    exponentials = np.exp(scores.astype(f64) - scores.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)


@program()
def saxpy(module, random):
    x, y = random.normal(2, 200)
    expected = np.append(2.5 * x[:150] + y[:150], y[150:])
    module["saxpy"](2, 96, (i32(150), f32(2.5), x, y))
    assert_close(y, expected)


@program()
def indexing(module, random):
    out = np.zeros((7, 5, 9), u32)
    module["locate"]((2, 3, 3), (5, 2, 3), (out, i32(9), i32(5), i32(7)))
    z, y, x = np.indices(out.shape)
    assert_array_equal(out, 3 << 24 | (z // 3 * 6 + y // 2 * 2 + x // 5) << 12 | z % 3 * 10 + y % 2 * 5 + x % 5)


@program()
def gelu(module, random):
    inputs, bias, out = 3 * random.normal(25, 24), random.normal(24), np.zeros((25, 24), f32)
    module["bias_gelu"](2, 48, (out, inputs, bias, i32(inputs.size), i32(24)))
    x = (inputs + bias).astype(f64)
    assert_close(out, x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))))


@program("reduce<int, Sum, 128>", "reduce<double, Max, 64>")
def reduction(module, random):
    integers, sums = random.integers(-1000, 1000, 700), np.zeros(2, i32)
    module["reduce<int, Sum, 128>"](2, 128, (integers, sums, u32(700), i32(0)))
    assert_array_equal(sums, np.bincount(np.arange(700) // 128 % 2, integers))
    reals, maxima = random.normal(150, dtype=f64) - 10, np.zeros(3)
    module["reduce<double, Max, 64>"](3, 64, (reals, maxima, u32(150), f64(-np.inf)))
    assert_array_equal(maxima, np.maximum.reduceat(reals, [0, 64, 128]))


@program()
def dot(module, random):
    for blocks in (3, 2):  # the second launch works only if the first left the counter at zero
        (a, b), result = random.uniform(0, 1, 2, 500, dtype=f64), np.zeros(1)
        module["dot"](blocks, 96, (a, b, i32(500), np.zeros(blocks), result))
        assert_close(result, a @ b)


@program()
def sgemm(module, random):
    a, b, c = random.normal(13, 35), random.normal(35, 20), np.zeros((13, 20), f32)
    module["sgemm"]((2, 1), (16, 16), (i32(13), i32(20), i32(35), a, b, c))
    assert_close(c, a.astype(f64) @ b)


@program()
def sgemm_blocked(module, random):
    a, b, c = random.normal(64, 16), random.normal(16, 128), random.normal(64, 128)
    expected = 1.5 * a.astype(f64) @ b - 0.5 * c
    module["sgemm_blocked"]((2, 1), 64, (i32(128), i32(16), f32(1.5), a, b, f32(-0.5), c))
    assert_close(c, expected)


@program()
def softmax(module, random):
    scores, out = 2 * random.normal(2, 300) + 200, np.zeros((2, 300), f32)
    module["softmax"](2, 128, (out, scores, i32(300)))
    assert_close(out, softmax_of(scores))


@program()
def layernorm(module, random):
    x, (gamma, beta), out = random.normal(5, 70) + 1, random.normal(2, 70), np.zeros((5, 70), f32)
    module["layernorm"](2, (32, 3), (out, x, gamma, beta, i32(5), i32(70), f32(0.01)))
    assert_close(out, (x - x.mean(1, f64, keepdims=True)) / np.sqrt(x.var(1, f64, keepdims=True) + 0.01) * gamma + beta)


@program("attention<16, 32, true>")
def attention(module, random):
    (q, k, v), out = random.normal(3, 1, 37, 16), np.zeros((1, 37, 16), f32)
    module["attention<16, 32, true>"]((2, 1), 32, (q, k, v, out, i32(37)))
    assert_close(out, softmax_of(np.where(np.tri(37), q @ k.swapaxes(1, 2) / 4, -np.inf)) @ v)


@program()
def histogram(module, random):
    data, bins = (random.uniform(0, 4, 1000) ** 4).astype(np.uint8), np.zeros(256, u32)
    module["histogram"](3, 64, (data, np.int64(1000), bins))
    assert_array_equal(bins, np.bincount(data, minlength=256))


@program()
def scan(module, random):
    values, out, totals = random.integers(-50, 100, 333), np.zeros(333, i32), np.zeros(3, i32)
    module["scan_blocks"](3, 128, (out, values, totals, i32(333)))
    module["add_offsets"](3, 128, (out, totals, i32(333)))
    assert_array_equal(out, values.cumsum() - values)


@program()
def compaction(module, random):
    values, out, count = random.integers(-99, 99, 230), np.zeros(230, i32), np.zeros(1, i32)
    values[64:128] = 0
    module["keep_positive"](2, 128, (out, count, values, i32(230)))
    assert_array_equal(np.sort(out[: count[0]]), np.sort(values[values > 0]))


@program()
def stencil(module, random):
    grid, out = random.normal(11, 21), np.zeros((11, 21), f32)
    module["heat_step"]((2, 2), (16, 8), (out, grid, i32(21), i32(11), f32(0.125)))
    edged = np.pad(grid, 1, "edge")
    assert_close(out, grid / 2 + (edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]) / 8)


@program()
def convolution(module, random):
    image, out = random.integers(0, 256, 7, 13, 4, dtype=np.uint8), np.zeros((7, 13, 4), np.uint8)
    weights = f32(random.integers(-12, 16, 5, 5) / 32)  # so that every sum is exact
    module.write("weights", weights)
    module["convolve"]((2, 1), (8, 8), (out, image, i32(13), i32(7)))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, ((2, 2), (2, 2), (0, 0))), (5, 5), (0, 1))
    assert_array_equal(out[..., :3], np.floor((windows * weights).sum((3, 4)) + 0.5).clip(0, 255)[..., :3])
    assert_array_equal(out[..., 3], image[..., 3])


@program()
def nbody(module, random):
    bodies, velocities = random.uniform(0, 2, 45, 4), random.normal(45, 3)
    offsets = bodies[None, :, :3].astype(f64) - bodies[:, None, :3]
    strengths = bodies[:, 3] * ((offsets**2).sum(2) + 0.125) ** -1.5
    expected = velocities + 0.25 * (offsets * strengths[..., None]).sum(1)
    module["accelerate"](2, 30, (bodies, velocities, i32(45), f32(0.25), f32(0.125)), shared_mem=30 * 16)
    assert_close(velocities, expected)


@program("transpose")
def transpose(module, random):
    matrix, out = random.normal(27, 41), np.zeros((41, 27), f32)
    module["transpose"]((2, 1), (32, 4), (out, matrix, i32(27), i32(41)))
    assert_array_equal(out, matrix.T)


@program()
def bitonic_sort(module, random):
    unsorted, origins = random.normal(2, 128), np.zeros((2, 128), np.uint16)
    keys = unsorted.copy()
    module["bitonic_sort"](2, 128, (keys, origins), shared_mem=128 * 6)
    assert_array_equal(keys, np.sort(unsorted))
    assert_array_equal(origins, np.argsort(unsorted))


@program()
def particles(module, random):
    particle = np.dtype([("position", f32, 3), ("velocity", f32, 3), ("frozen", "?"), ("hits", "u2")], align=True)
    settings = np.dtype([("boundary", "u1"), ("dt", f64), ("box", f32, (2, 3)), ("steps", "i2")], align=True)
    state = np.zeros(50, particle)
    state["position"], state["velocity"] = random.integers(-16, 16, 2, 50, 3) / 8
    state["frozen"][::3] = True
    expected = state.copy()
    reflect, wrap, limits = 1, 2, np.array([2, 3, 2.5])
    for axis, boundary, thaw in ((2, reflect, False), (1, wrap, True)):
        argument = np.array([(boundary, 0.5, [-limits, limits], 7)], settings)[0]
        module["advance"](1, 64, (np.int8(axis), argument, np.bool_(thaw), state, np.uint64(50)))
        x, v, moving = expected["position"][:, axis], expected["velocity"][:, axis], thaw | ~expected["frozen"]
        for _ in range(7):
            x += v * moving / 2
            outside, wall = abs(x) > limits[axis], np.copysign(limits[axis], x)
            x[outside] = (2 * wall - x if boundary == reflect else x - 2 * wall)[outside]
            v[outside] *= -1 if boundary == reflect else 1
            expected["hits"] += outside
    assert_array_equal(state, expected)


@program()
def variables(module, random):
    out, x = np.zeros(40, i32), np.arange(40)
    for bias in (5, -7):
        module.write("bias", i32(bias))
        module["evaluate"](1, 40, (out,))
        digits = [ord(f"{number % 16:x}") for number in x]
        assert_array_equal(out, np.where(x % 2, x**3 - 2 * x**2 + 1, 2 * x + 3) + bias + digits)
    assert_array_equal(np.frombuffer(module.read("totals"), np.uint64), [x[::2].sum() << 33, x[1::2].sum() << 33])
    assert_array_equal(np.frombuffer(module.read("launches"), i32), [102])


@program()
def spmv(module, random):
    dense = random.normal(19, 40, dtype=f64) * (random.uniform(0, 1, 19, 40) < np.linspace(0, 0.7, 19)[:, None])
    rows, columns = dense.nonzero()
    x, y = random.normal(40, dtype=f64), np.ones(19)
    module["spmv"](3, 64, (i32(19), i32(np.searchsorted(rows, range(20))), i32(columns), dense[rows, columns], x, y))
    assert_close(y, dense @ x)


@program("price<float>", "price<double>")
def black_scholes(module, random):
    normal_cdf = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2)
    for name, real in (("price<float>", f32), ("price<double>", f64)):
        inputs, (call, put) = random.uniform(0.5, 5, 3, 60, dtype=real), np.zeros((2, 60), real)
        module[name](1, 64, (call, put, *inputs, real(0.0625), real(0.25), i32(60)))
        spot, strike, years = inputs.astype(f64)
        spread, discounted = np.sqrt(years) / 4, strike * np.exp(-years / 16)
        d1 = np.log(spot / discounted) / spread + spread / 2
        assert_close(call, spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread))
        assert_close(put, discounted * normal_cdf(spread - d1) - spot * normal_cdf(-d1))


@program()
def mandelbrot(module, random):
    image = np.zeros((10, 16), np.int16)
    module["mandelbrot"]((2, 1), (8, 10), (image, f64(-2.1), f64(-0.3), f64(0.17), i32(25)))

    def escape_time(c):
        z = 0
        return next((n for n in range(1, 25) if abs(z := z * z + c) > 2), 25)

    assert image.tolist() == [
        [escape_time(complex(-2.1, -0.3) + 0.17 * complex(x, y)) for x in range(16)] for y in range(10)
    ]


@program()
def fft(module, random):
    signals = random.normal(2, 256).view(np.complex64)
    expected = np.fft.fft(signals.astype(complex))
    module["fft"](2, 64, (signals,))
    assert_close(signals.view(f32), expected.view(f64))


@program()
def sha256(module, random):
    messages, digests = random.integers(0, 256, 28, 55, dtype=np.uint8), np.zeros((28, 8), u32)
    lengths = i32(np.linspace(0, 55, 28))
    module["sha256"](1, 28, (digests, messages, lengths, i32(55)))
    expected = [hashlib.sha256(message[:length]).digest() for message, length in zip(messages, lengths, strict=True)]
    assert [digest.tobytes() for digest in digests] == expected


@program()
def hash_table(module, random):
    keys = random.integers(0, 40, 150, dtype=np.uint64) << np.uint64(30)
    slots = np.array([(2**64 - 1, 0, 999)] * 47, [("key", "u8"), ("count", i32), ("first", i32)])
    module["count_keys"](3, 64, (slots, u32(47), keys, i32(150)))
    unique, first, counts = np.unique(keys, return_index=True, return_counts=True)
    assert sorted(slots[slots["count"] > 0].tolist()) == list(zip(unique, counts, first, strict=True))


@program()
def quantized_gemv(module, random):
    matrix = np.zeros((4, 40), [("scale", "f2"), ("nibbles", "u1", 16)])
    matrix["scale"], matrix["nibbles"] = random.integers(1, 9, 4, 40) / 8, random.integers(0, 256, 4, 40, 16)
    x, y = np.float16(random.integers(-8, 8, 40 * 32) / 4), np.zeros(4, np.float16)  # only the last step rounds
    module["quantized_gemv"](2, (32, 2), (y, matrix, x, i32(40)))
    weights = (np.stack([matrix["nibbles"] & 15, matrix["nibbles"] >> 4], -1) - f64(8)) * matrix["scale"][
        ..., None, None
    ]
    assert_array_equal(y, np.float16(weights.reshape(4, -1) @ x))


@program()
def nearest_neighbours(module, random):
    queries, points, out = (
        f32(random.integers(-9, 9, 24, 3)),
        f32(random.integers(-9, 9, 20, 3)),
        np.zeros((24, 5), i32),
    )
    module["nearest"](1, 24, (out, queries, points, i32(20), i32(3), i32(5)))
    assert_array_equal(out, ((queries[:, None] - points) ** 2).sum(2).argsort(kind="stable")[:, :5])


@program()
def ray_tracer(module, random):
    spheres = f32(
        [[1, 0.2, 0.2, 0.5, -1, 0, 6, 1.3], [0.2, 1, 0.4, 0.25, 1.2, 0.5, 5, 1], [1, 1, 1, 0.5, 0, -11.5, 6, 10]]
    )
    image, light = np.zeros((11, 11, 3), f32), np.array([([2, 2, -1],)], [("xyz", f32, 3)])[0]
    module["render"]((2, 2), (8, 8), (image, i32(11), spheres, i32(3), light))
    light = light["xyz"] / f64(3)

    def first_hit(origin, direction):
        offsets = spheres[:, 4:7] - origin
        along = offsets @ direction
        discriminants = along**2 - (offsets**2).sum(1) + spheres[:, 7] ** 2
        hits = [(a - math.sqrt(d), i) for i, (a, d) in enumerate(zip(along, discriminants, strict=True)) if d >= 0]
        return min((hit for hit in hits if hit[0] > 0.01), default=None)

    def trace(origin, direction, bounces):
        if not (bounces and (hit := first_hit(origin, direction))):
            return np.array([0.2, 0.3, 0.5 + direction[1] / 2]) * bool(bounces)
        colour, mirror, centre, radius = np.split(spheres[hit[1]], [3, 4, 7])
        point = origin + hit[0] * direction
        normal = (point - centre) / radius
        direction = direction - 2 * (direction @ normal) * normal
        lit = normal @ light > 0 and not first_hit(point, light)
        direct = (1 - mirror) * colour * (0.1 + lit * (normal @ light)) + lit * max(direction @ light, 0) ** 12.5
        return direct + mirror * trace(point, direction, bounces - 1)

    axis = (np.arange(11) + 0.5) / 11 - 0.5
    expected = [[trace(np.zeros(3), np.array([x, y, 1]) / math.hypot(x, y, 1), 3) for x in axis] for y in axis]
    assert_allclose(image, expected, atol=2e-3)  # a grazing reflection magnifies rounding errors


@program()
def lattice_boltzmann(module, random):
    c = np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])
    f, solid, out = random.uniform(0.5, 1, 9, 6, 10, dtype=f64), random.uniform(0, 1, 6, 10) < 0.2, np.zeros((9, 6, 10))
    module["collide_and_stream"]((2, 1), (8, 8), (out, f, solid, i32(10), i32(6), f64(1.2)))
    u = np.tensordot(c.T, f, 1) / f.sum(0)
    cu, weights = np.tensordot(c, u, 1), 4 / 9 / 4.0 ** (c**2).sum(1)
    equilibrium = weights[:, None, None] * f.sum(0) * (1 + 3 * cu + 4.5 * cu**2 - 1.5 * (u**2).sum(0))
    collided = np.where(solid, f[[c.tolist().index(list(-step)) for step in c]], f + 1.2 * (equilibrium - f))
    assert_close(out, [np.roll(plane, step, (1, 0)) for plane, step in zip(collided, c, strict=True)])


def check_report(module, capture):
    values = np.zeros(40, f32)
    values[[3, 20, 39]] = 12.5, -1234.5678, 3.0004
    module["report"](2, 20, (values, i32(40), f32(2)))
    assert sorted(capture.readouterr().out.splitlines()) == [
        "[0, 3] high:   12.500 (0x8) 100%",
        "[1, 0] low: -1234.568 (0x100000) 100%",
        "[1,19] high:    3.000 (0x8000000000) 100%",
        "checking 40 values",
    ]


class VendorModule:
    """A vendor's build of a program on an emulator, used as a loaded hipc module is."""

    def __init__(self, emulator, code, symbols):
        self.emulator = emulator.Module(code)
        self.symbols = symbols

    def __getitem__(self, name):
        def launch(grid, block, arguments, shared_mem=0):
            grid, block = ((*np.atleast_1d(shape).tolist(), 1, 1)[:3] for shape in (grid, block))
            self.emulator.launch(self.symbols.get(name, name), grid, block, arguments, shared_mem)

        return launch

    def read(self, name):
        return self.emulator.variable(name).copy()

    def write(self, name, value):
        self.emulator.variable(name)[:] = np.frombuffer(value.tobytes(), np.uint8)


VENDORS = {
    "sm_90": (nvrtc, (), ptx),
    "gfx942": (hiprtc, programs.HIPRTC_OPTIONS, amd),
    "gfx1100": (hiprtc, programs.HIPRTC_OPTIONS, amd),
}


def vendor_module(arch, name, mangled=()):
    compiler, options, emulator = VENDORS[arch]
    if not compiler.available():
        pytest.skip(f"{compiler.LIBRARY} is not installed")
    if compiler is nvrtc and "#include" in programs.SOURCES[name] and not ptxas.include_directory():
        pytest.skip("CUDA's headers are not installed")
    return VendorModule(emulator, *compiler.compile_with_names(programs.SOURCES[name], mangled, arch, options))


def test_every_program_has_a_check():
    assert {*PROGRAMS, "report"} == set(programs.SOURCES)


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(device, name):
    PROGRAMS[name].check(device.load(programs.SOURCES[name], filename=f"{name}.cu"), Random())


@pytest.mark.parametrize("arch", VENDORS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_vendors_build(arch, name):
    PROGRAMS[name].check(vendor_module(arch, name, PROGRAMS[name].mangled), Random())


def test_printf(device, capfd):
    check_report(device.load(programs.SOURCES["report"], filename="report.cu"), capfd)


@pytest.mark.parametrize("arch", VENDORS)
def test_vendors_printf(arch, capfd):
    check_report(vendor_module(arch, "report"), capfd)
