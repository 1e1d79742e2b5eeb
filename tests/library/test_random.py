"""cuRAND's and hipRAND's device functions, against the vendors' own headers compiled for the host.

`random/` holds what those printed. With the headers at hand, this writes the files again:

    python -m tests.library.test_random CURAND_INCLUDE ROCRAND_INCLUDE HIP_INCLUDE
"""

import importlib.util
import math
import re
import subprocess
import sys
import tempfile
from functools import reduce
from operator import xor
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest

from tests import devices
from tests.oracles import ptxas

RECORDS = Path(__file__).with_name("random")
THREADS = 4

# In these, `#` stands for the vendor's prefix. The draws of integers come between the others, to show what each used.
COMMON = """
    *out++ = sizeof(s); *out++ = alignof(State); *out++ = #(&s); *out++ = #(&s);
    skipahead(0x123456789abcdefull * t + 1, &s); *out++ = #(&s); skipahead_sequence(t + 77, &s); *out++ = #(&s);
    *out++ = #_uniform(&s); *out++ = #_uniform_double(&s); *out++ = #(&s);
    near(#_normal(&s)); near(#_normal_double(&s)); near(#_normal(&s)); near(#_normal_double(&s)); near(#_normal(&s));
    near(#_log_normal(&s, 1, 0.5f)); near(#_log_normal(&s, 0, 0.25f)); near(#_log_normal_double(&s, 1, 0.5));
    near(#_normal_double(&s)); *out++ = #(&s);
    near(#_normal2(&s).y); near(#_normal2_double(&s).y); near(#_log_normal2(&s, 1, 0.5f).x);
    near(#_log_normal2_double(&s, 1, 0.5).y); *out++ = #(&s);"""
FOURS = """
    for (int i = 0; i < 4; i++) { uint4 r = #4(&s); *out++ = r.x; *out++ = r.y; *out++ = r.z; *out++ = r.w; #(&s); }
    *out++ = #_uniform4(&s).z; *out++ = #_uniform2_double(&s).y; *out++ = #_uniform4_double(&s).z;
    near(#_normal4(&s).z); near(#_normal4_double(&s).w); near(#_log_normal4(&s, 1, 0.5f).w);
    near(#_log_normal4_double(&s, 1, 0.5).z); *out++ = #(&s);"""
SOURCE = f"""
template <class State, bool has_fours> __device__ void draw(double *&out, double *&rounded, int t) {{
    const unsigned long long starts[{THREADS}][3] = {{
        {{0, 0, 0}}, {{1234, 1, 3}}, {{0xfedcba9876543210, 1000003, 1ull << 40}}, {{~0ull, ~0ull, ~0ull - 8}}}};
    auto near = [&](double value) {{ *rounded++ = value; }};
    State s; #_init(starts[t][0], starts[t][1], starts[t][2], &s);{COMMON}
    if constexpr (has_fours) {{{FOURS} }}
}}
__device__ void both(double *out, double *rounded, int t) {{
    draw<#State_t, false>(out, rounded, t); draw<#StatePhilox4_32_10_t, true>(out, rounded, t);
}}
"""
KERNEL = """
static_assert(sizeof(#State) == 48 && sizeof(#StateXORWOW) == sizeof(#StateXORWOW_t));
static_assert(sizeof(#StatePhilox4_32_10) == 64);
__global__ void k(double *exact, double *rounded) { int t = threadIdx.x; both(exact + 64 * t, rounded + 64 * t, t); }
__global__ void other_name(#StateXORWOW *s) { skipahead_subsequence(1, s); }"""
MAIN = f"""
#include <stdio.h>
int main() {{
    static double values[2][{THREADS}][64];
    for (int t = 0; t < {THREADS}; t++) both(values[0][t], values[1][t], t);
    for (auto &kind : values) for (auto &row : kind)
        for (int i = 0; i < 64; i++) printf("%.17g%c", row[i], " \\n"[i == 63]);
}}"""
SOBOL = """
template <class State> __device__ void quasi(State s, double *out) {
    *out++ = sizeof(s); *out++ = curand(&s); *out++ = curand(&s); skipahead(0x89abcdef, &s);
    *out++ = curand_uniform(&s); *out++ = curand_uniform_double(&s);
    *out++ = curand_normal(&s); *out++ = curand_normal_double(&s);
    *out++ = curand_log_normal(&s, 1, 0.5f); *out++ = curand_log_normal_double(&s, 1, 0.5);
}
extern "C" __global__ void k(curandDirectionVectors32_t *narrow, curandDirectionVectors64_t *wide, double *out) {
    int t = threadIdx.x; out += 36 * t;
    curandStateSobol32_t a; curand_init(*narrow, 1000 * t, &a); quasi<curandStateSobol32>(a, out);
    curandStateScrambledSobol32_t b; curand_init(*narrow, 77777 * t, ~0u, &b);
    quasi<curandStateScrambledSobol32>(b, out + 9);
    curandStateSobol64_t c; curand_init(*wide, 1000 * t, &c); quasi<curandStateSobol64>(c, out + 18);
    curandStateScrambledSobol64_t d; curand_init(*wide, 77777 * t, ~0ull, &d);
    quasi<curandStateScrambledSobol64>(d, out + 27);
}"""
VENDORS = {"curand": "k.cu", "hiprand": "k.hip"}
TESTED = {name for prefix in VENDORS for name in re.findall(r"\w+", (SOURCE + KERNEL + SOBOL).replace("#", prefix))}


def check(device, prefix):
    exact, rounded = np.zeros((2, THREADS, 64))
    device.load((SOURCE + KERNEL).replace("#", prefix), filename=VENDORS[prefix])["k"](1, THREADS, (exact, rounded))
    expected = np.loadtxt(RECORDS / f"{prefix}.txt")
    np.testing.assert_array_equal(exact, expected[:THREADS])
    np.testing.assert_allclose(rounded, expected[THREADS:], rtol=2e-6, atol=2e-6)


@pytest.mark.parametrize("prefix", VENDORS)
def test_the_vendors_sequences(cpu, prefix):
    check(cpu, prefix)


@pytest.mark.parametrize("gpu", devices.parameters(lambda device: device.name in ("cuda", "rocm")))
@pytest.mark.parametrize("prefix", VENDORS)
def test_the_vendors_sequences_on_a_gpu(gpu, prefix):
    check(gpu, prefix)


def sobol_model(vectors, scramble, first):
    bits = len(vectors)

    def point(number):
        code = number % 2**bits ^ number % 2**bits >> 1
        return reduce(xor, (int(vector) for bit, vector in enumerate(vectors) if code >> bit & 1), scramble)

    def middle(value, digits):
        return ((value >> bits - digits) + 0.5) / 2**digits

    a, b, c, d, e, f = (point(first + 2 + 0x89ABCDEF + step) for step in range(6))
    digits, normal = min(bits, 53), NormalDist().inv_cdf
    return [
        *((bits + 3) * bits // 8, point(first), point(first + 1)),
        *(middle(a, 32), (b + 1) / 2**32 if bits == 32 else middle(b, 53)),
        *(normal(middle(c, 32)), normal(middle(d, digits))),
        *(math.exp(1 + normal(middle(e, 32)) / 2), math.exp(1 + normal(middle(f, digits)) / 2)),
    ]


def test_sobol_sequences(cpu):
    generator = np.random.default_rng(1)
    narrow, wide = generator.integers(0, 2**32, 32, np.uint32), generator.integers(0, 2**64, 64, np.uint64)
    out = np.zeros((THREADS, 4, 9))
    cpu.load(SOBOL)["k"](1, THREADS, (narrow, wide, out))
    starts = [[(0, 1000 * t), (77777 * t, -1)] for t in range(THREADS)]
    expected = np.array([[sobol_model(v, *start) for v in (narrow, wide) for start in row] for row in starts], float)
    np.testing.assert_array_equal(out[..., :3], expected[..., :3])
    np.testing.assert_allclose(out[..., 3::2], expected[..., 3::2], rtol=2e-6, atol=1e-6)
    np.testing.assert_allclose(out[..., 4::2], expected[..., 4::2], rtol=1e-13)


def test_the_table_of_jumps_is_up_to_date():
    spec = importlib.util.spec_from_file_location("jumps", Path(__file__).parents[2] / "tools/xorwow_jumps.py")
    spec.loader.exec_module(tool := importlib.util.module_from_spec(spec))
    assert tool.HEADER.read_text() == tool.text()


def record(curand, rocrand, hip):
    """clang, because rocRAND counts on arguments being evaluated from left to right."""
    cuda = ptxas.WHEELS / "include"
    preludes = {
        "curand": ("#include <cuda_runtime.h>\n#include <curand_kernel.h>", [curand, cuda, cuda / "cccl"]),
        "hiprand": ("#include <hip/hip_runtime.h>\n#include <hiprand/hiprand_kernel.h>", [rocrand, hip]),
    }
    for prefix, (includes, folders) in preludes.items():
        flags = [
            "-std=c++17",
            "-w",
            "-D__HIP_PLATFORM_AMD__",
            "-DQUALIFIERS=inline",
            *(f"-I{each}" for each in folders),
        ]
        text = f"#include <math.h>\n{includes}\n{SOURCE.replace('#', prefix)}{MAIN}"
        with tempfile.TemporaryDirectory() as folder:
            program = f"{folder}/program"
            subprocess.run(["clang++-22", *flags, "-x", "c++", "-", "-o", program], input=text, text=True, check=True)
            (RECORDS / f"{prefix}.txt").write_bytes(subprocess.check_output(program))


if __name__ == "__main__":
    record(*sys.argv[1:])
