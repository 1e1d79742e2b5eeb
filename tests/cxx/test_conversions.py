"""Conversions whose result C++ leaves to the compiler."""

import sys

import numpy as np

FLOATS = [0.9, -0.9, 127.5, 261.0, -3.0, -129.0, 40000.0, 65541.0, -70000.5, 3e9, 5e9, -3e9, np.inf, -np.inf, np.nan]
NARROW = {"signed char": np.int8, "unsigned char": np.uint8, "short": np.int16, "unsigned short": np.uint16}


def through_32_bits(value, dtype):
    word = np.iinfo(np.int32 if np.iinfo(dtype).min else np.uint32)
    whole = 0 if np.isnan(value) else int(np.clip(value, word.min, word.max))
    return int(np.int64(whole).astype(dtype))


def test_a_float_cast_to_a_narrow_integer_keeps_the_low_bits(family_device):
    """Each cast is of a loaded float, a loaded double and a constant."""
    spelled = [{"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}.get(str(each), str(each)) for each in FLOATS]
    casts = [
        f"*out++ = ({name}){source};"
        for index, constant in enumerate(spelled)
        for name in NARROW
        for source in (f"x[{index}]", f"y[{index}]", constant)
    ]
    out = np.zeros(len(casts), np.int32)
    kernel = family_device.load(f"__global__ void k(int *out, float *x, double *y) {{ {' '.join(casts)} }}")["k"]
    kernel(1, 1, (out, np.float32(FLOATS), np.float64(FLOATS)))
    expected = [through_32_bits(value, dtype) for value in FLOATS for dtype in NARROW.values() for _ in range(3)]
    assert out.tolist() == expected


def test_an_argument_of_printf_is_converted_to_what_its_format_asks(family_device, capfd):
    source = '__global__ void k(int n, float x, long big) { printf("%d %.1f %ld %d %d\\n", x, n, n, big, n); }'
    family_device.load(source)["k"](1, 1, (-3, 2.5, 1 << 32 | 7))
    sys.stdout.flush()
    assert capfd.readouterr().out == "2 -3.0 -3 7 -3\n"


def test_the_least_short_is_its_own_negation_and_magnitude(family_device):
    """NVIDIA's assembler gets these wrong in their plainest spelling, so only a GPU can fail here."""
    source = """__global__ void k(short *in, int *out) {
        short x = in[threadIdx.x];
        out[threadIdx.x] = short(-x);
        out[4 + threadIdx.x] = short(x < 0 ? -x : x);
    }"""
    given, out = np.int16([-32768, -5, 0, 32767]), np.zeros(8, np.int32)
    family_device.load(source)["k"](1, 4, (given, out))
    assert out.tolist() == [*np.negative(given), *np.abs(given)]
