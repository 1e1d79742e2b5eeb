"""cuRAND's and hipRAND's device functions, against the vendors' own headers compiled for the host.

`random/` holds what those printed. With the headers at hand, this writes the files again:

    python -m tests.library.test_random CURAND_INCLUDE ROCRAND_INCLUDE HIP_INCLUDE
"""

import importlib.util
import re
import subprocess
import sys
import tempfile
from pathlib import Path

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
VENDORS = {"curand": "k.cu", "hiprand": "k.hip"}
TESTED = {name for prefix in VENDORS for name in re.findall(r"\w+", (SOURCE + KERNEL).replace("#", prefix))}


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
