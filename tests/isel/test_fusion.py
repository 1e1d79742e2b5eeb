"""On NVIDIA, hipc fuses the products that NVRTC fuses, so the two round alike."""

import numpy as np
import pytest

import hipc
from tests.emulators import ptx
from tests.oracles import nvrtc

pytestmark = pytest.mark.skipif(not nvrtc.available(), reason="NVRTC is not installed")

BODIES = [
    "r = a * b + c * d;",
    "r = a * b - c * d;",
    "r = a * b + c * d + b * c;",
    "r = a * b + (c * d + b * c);",
    "T x = c * d, y = a * b; r = x + y;",
    "r = b * c + 3 * a;",
    "r = in[4] * in[5] + a * b;",
    "T x = in[4] * in[5]; r = a * x + b * c;",
    "T x = a * b; r = x + c; s = x;",
    "T x = a * b; r = x + c; s = x + d;",
    "T x = a * b; r = x + c * d; s = x;",
    "T x = a * a, y = b * b; r = x + y; s = x - y + c;",
]


@pytest.mark.parametrize(("type", "dtype"), [("float", np.float32), ("double", np.float64)])
@pytest.mark.parametrize("fuses", [True, False])
def test_the_same_products_fuse(type, dtype, fuses):
    source = f"typedef {type} T;\n" + "\n".join(
        f"""extern "C" __global__ void k{number}(T* out, const T* in) {{
            in += 6 * threadIdx.x;
            T a = in[0], b = in[1], c = in[2], d = in[3], r, s = 0;
            {body}
            out[2 * threadIdx.x] = r, out[2 * threadIdx.x + 1] = s;
        }}"""
        for number, body in enumerate(BODIES)
    )
    ours = hipc.compile(source if fuses else f"#pragma STDC FP_CONTRACT OFF\n{source}", arch="sm_90").data
    theirs = nvrtc.compile(source, "sm_90", [f"--fmad={str(fuses).lower()}"])
    modules, values = [ptx.Module(ours), ptx.Module(theirs)], np.random.default_rng(1).normal(size=6 * 32).astype(dtype)
    for number, body in enumerate(BODIES):
        results = np.zeros((2, 64), dtype)
        for module, out in zip(modules, results, strict=True):
            module.launch(f"k{number}", (1, 1, 1), (32, 1, 1), (out, values))
        assert results[0].tolist() == results[1].tolist(), body


@pytest.mark.parametrize(
    "expression", ["__fadd_rn(__fmul_rn(x[0], x[1]), x[2])", "__half2float(__hadd_rn(__hmul_rn(h[0], h[1]), h[2]))"]
)
def test_ptxas_is_told_what_must_not_fuse(expression):
    source = f"#include <cuda_fp16.h>\n__global__ void k(float* x, __half* h) {{ *x = {expression}; }}"
    text = hipc.compile(source, arch="sm_90").data.decode()
    assert "mul.rn.f" in text and "add.rn.f" in text and "fma" not in text
