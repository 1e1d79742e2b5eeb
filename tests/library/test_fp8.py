"""The eight-bit floats: every code decoded, and every point where rounding changes encoded."""

import itertools
import math

import pytest

from tests.library.float_formats import BFLOAT16, E4M3, E4M3_FNUZ, E5M2, E5M2_FNUZ, HALF, to_integer
from tests.library.narrow_harness import Input, Row, around, check, names_in

FORMATS = {"e4m3": E4M3, "e5m2": E5M2, "e4m3_fnuz": E4M3_FNUZ, "e5m2_fnuz": E5M2_FNUZ}
CLASSES = [("nv", "e4m3"), ("nv", "e5m2"), ("nv", "e8m0"), *(("hip", name) for name in FORMATS)]

# Each source of a conversion, by the name in its functions: one value, a pair of it and its negative, and its model.
SOURCES = {
    "float": ("f", "make_float2(f, -f)", lambda f, d: f),
    "double": ("d", "make_double2(d, -d)", lambda f, d: d),
    "halfraw": ("__half(f)", "__half2(f, -f)", lambda f, d: HALF.round(f)),
    "bfloat16raw": ("__nv_bfloat16(f)", "__nv_bfloat162(f, -f)", lambda f, d: BFLOAT16.round(f)),
}


def decode_scale(code):
    return math.nan if code == 255 else math.ldexp(1, code - 127)


def round_scale(value, upwards=True, saturate=True):
    if value != value:
        return math.nan
    fraction, exponent = math.frexp(min(max(abs(value), 2.0**-127), 2.0**128))
    code = exponent + 126 + (upwards and fraction > 0.5)
    overflows = not saturate and (upwards or math.isinf(value))
    return decode_scale(min(code, 254 + overflows))


def codes(vendor, count):
    """The storage type of `count` codes, marked for the decoder that reads it."""
    return f"__{vendor}_fp8{f'x{count}' * (count > 1)}_storage_t:codes"


def encoder_rows(vendor, single, pair, name, rounded):
    """The rows of a function on one value and its twin on two. `single` and `pair` have a {} for the operand."""
    one, two, source = SOURCES[name]
    yield Row(single.format(one), codes(vendor, 1), lambda f, d: (rounded(source(f, d)),))
    yield Row(pair.format(two), codes(vendor, 2), lambda f, d: (rounded(source(f, d)), rounded(-source(f, d))))


def function_rows(vendor, name):
    prefix, form, decode = f"__{vendor}", FORMATS[name], FORMATS[name].decode
    interpretation = f"{prefix}_fp8_interpretation_t({prefix.upper()}_{name.upper()})"
    for source, saturate in itertools.product(SOURCES, (False, True)):
        options = f"{prefix}_saturation_t({prefix.upper()}_{'SATFINITE' if saturate else 'NOSAT'}), {interpretation}"
        single, pair = (f"{prefix}_cvt_{source}{ending}({{}}, {options})" for ending in ("_to_fp8", "2_to_fp8x2"))
        yield from encoder_rows(vendor, single, pair, source, lambda x, s=saturate: form.round(x, saturate=s))
    yield Row(f"__half({prefix}_cvt_fp8_to_halfraw(n, {interpretation}))", "__half", lambda n: decode(n & 255))
    yield Row(
        f"__half2({prefix}_cvt_fp8x2_to_halfraw2(n, {interpretation}))",
        "__half2",
        lambda n: (decode(n & 255), decode(n >> 8 & 255)),
    )


def scale_rows():
    pairs = {"float": "float2", "double": "double2", "bfloat16raw": "bfloat162raw"}
    for source, saturate, upwards in itertools.product(pairs, (False, True), (False, True)):
        options = f"__NV_{'SATFINITE' if saturate else 'NOSAT'}, cudaRound{'PosInf' if upwards else 'Zero'}"
        single, pair = (
            f"__nv_cvt_{source}_to_e8m0({{}}, {options})",
            f"__nv_cvt_{pairs[source]}_to_e8m0x2({{}}, {options})",
        )
        yield from encoder_rows("nv", single, pair, source, lambda x, u=upwards, s=saturate: round_scale(x, u, s))
    yield Row("__nv_bfloat16(__nv_cvt_e8m0_to_bf16raw(n))", "__nv_bfloat16", lambda n: decode_scale(n & 255))
    yield Row(
        "__nv_bfloat162(__nv_cvt_e8m0x2_to_bf162raw(n))",
        "__nv_bfloat162",
        lambda n: (decode_scale(n & 255), decode_scale(n >> 8 & 255)),
    )


def models(name):
    """How a class decodes, and how it rounds."""
    if name == "e8m0":
        return decode_scale, round_scale
    return FORMATS[name].decode, lambda value: FORMATS[name].round(value, saturate=True)


def class_rows(vendor, name):
    decode, rounded = models(name)
    one, two, four = (f"__{vendor}_fp8{count}_{name}" for count in ("", "x2", "x4"))
    for source in SOURCES:
        yield from encoder_rows(vendor, f"{one}({{}}).__x", f"{two}({{}}).__x", source, rounded)
    yield Row(f"{one}(n % 1000).__x", codes(vendor, 1), lambda n: (rounded(n % 1000),))
    yield Row(f"{four}(make_float4(1, f, 2, 4)).__x", codes(vendor, 4), lambda f: (1, rounded(f), 2, 4))
    yield Row(f"{four}(make_double4(1, 2, d, 4)).__x", codes(vendor, 4), lambda d: (1, 2, rounded(d), 4))
    yield Row(
        f"{four}(__half2(1, 2), __half2(4, f)).__x", codes(vendor, 4), lambda f: (1, 2, 4, rounded(HALF.round(f)))
    )

    def converted(result, narrow):
        return Row(f"({result})from_bits<{one}>(n)", result, lambda n: narrow(decode(n & 255)))

    yield from (converted(result, float) for result in ("float", "double", "__nv_bfloat16"))
    yield converted("__half", HALF.round)
    yield converted("bool", bool)
    yield converted("int", lambda value: to_integer(value, 32, True))
    yield converted("unsigned char", lambda value: to_integer(value, 8, False))
    yield Row(f"float2(from_bits<{two}>(n))", "float2", lambda n: (decode(n & 255), decode(n >> 8 & 255)))
    yield Row(f"__half2(from_bits<{two}>(n)).y", "__half", lambda n: HALF.round(decode(n >> 8 & 255)))
    for lane, member in enumerate("xyzw"):
        yield Row(f"float4(from_bits<{four}>(n)).{member}", "float", lambda n, *, k=lane: decode(n >> 8 * k & 255))


def rows_of(vendor, name):
    return [*(scale_rows() if name == "e8m0" else function_rows(vendor, name)), *class_rows(vendor, name)]


def check_format(device, vendor, name, rows, step):
    if name == "e8m0":
        points = [0, *(math.ldexp(scale, power) for power in range(-129, 128, 4 * step) for scale in (1, 4))]
    else:
        points = FORMATS[name].boundaries(range(FORMATS[name].finite - 1, -1, -step))
    floats, decode = around(points, "float"), models(name)[0]
    bytes_ = Input("unsigned", [index * 0x3B1D0701 % (1 << 32) for index in range(len(floats.bits))])
    decoders = {
        codes(vendor, count): lambda bits, count=count: tuple(map(decode, bits.to_bytes(count, "little")))
        for count in (1, 2, 4)
    }
    inputs = {"f": floats, "d": around(points, "double"), "n": bytes_}
    check(device, rows, inputs, filename="fp8.hip" if vendor == "hip" else "fp8.cu", decoders=decoders)


TESTED = names_in(row for pair in CLASSES for row in rows_of(*pair))
TESTED |= {codes(vendor, count).partition(":")[0] for vendor in ("nv", "hip") for count in (1, 2, 4)}


@pytest.mark.parametrize(("vendor", "name"), CLASSES)
def test_every_conversion(cpu, vendor, name):
    check_format(cpu, vendor, name, rows_of(vendor, name), 1)


@pytest.mark.parametrize("name", ["e4m3", "e5m2"])
def test_a_class_on_every_device(family_device, name):
    rows = [row for row in class_rows("nv", name) if "x4" not in row.expression and "16" not in row.expression]
    check_format(family_device, "nv", name, rows, 6)
