"""Votes and shuffles whose masks name each other are one call on NVIDIA. The CPU must not give another value."""

import numpy as np
import pytest

import hipc
from tests.runtime.support import load

CALLS = [
    "__any_sync(mask, t == 2)",
    "__all_sync(mask, t != 2)",
    "__ballot_sync(mask, 1)",
    "__shfl_sync(mask, t, 2)",
    "__shfl_xor_sync(mask, double(t), 1)",
    "__match_any_sync(mask, t / 4)",
    "__reduce_add_sync(mask, t)",
]
APART = [
    "if (t & 1) out[t] = CALL; else out[t] = -CALL;",
    "out[t] = t < 5 ? CALL : 1 + CALL;",
    "if (t & 1) { out[t] = CALL; return; } out[t] = CALL;",
    "for (int i = 0; i < 2; i++) if (t % 2 == i) out[t] = CALL;",
    "switch (t % 3) { case 0: out[t] = CALL; break; case 1: break; default: out[t] = CALL; }",
    "if (t < 8) out[t] = CALL; if (t < 16) out[t] += CALL;",
    "if (t & 1) out[t] = CALL; else out[t] = __ballot_sync(mask / 3, 1), out[t] += CALL;",
]
# With the lanes that each thread then counts, where t is below 32.
TOGETHER = {
    "if (t >= 20) return; out[t] = COUNT(mask); out[t] = COUNT(mask);": lambda t: 20 * (t < 20),
    "if (t < 20) out[t] = COUNT(mask);": lambda t: 20 * (t < 20),
    "if (t < 8) out[t] = COUNT(0xFF); else out[t] = COUNT(~0xFFu);": lambda t: 8 if t < 8 else 24,
    "if (t < 8) out[t] = COUNT(mask); else out[t] = COUNT(~0xFFu);": lambda t: 8 if t < 8 else 24,
    "if (t < 8) out[t] = __popc(__ballot(1)); else out[t] = __popc(__ballot(1));": lambda t: 8 if t < 8 else 24,
    "for (int i = t; i < 40; i += 32) out[t] = COUNT(mask);": lambda t: 8 if t < 8 else 32,
    "if (t < 8) COUNT(mask); COUNT(mask); if (t >= 8) out[t] = COUNT(mask);": lambda t: 24 * (t >= 8),
}


def kernels(bodies, **options):
    head = "(int* out) { int t = threadIdx.x; auto mask = ~decltype(__activemask())(0);"
    text = "".join(f"__global__ void k{number}{head} {body} }}\n" for number, body in enumerate(bodies))
    module = load("#define COUNT(mask) __popc(__ballot_sync(mask, 1))\n" + text, **options)
    return [module[f"k{number}"] for number in range(len(bodies))]


@pytest.mark.parametrize(("checks", "warp_size"), [("none", 32), ("basic", 32), ("basic", 64)])
def test_calls_that_name_each_other_from_different_branches_are_a_fault(checks, warp_size):
    bodies = [APART[0].replace("CALL", call) for call in CALLS] + [body.replace("CALL", CALLS[3]) for body in APART]
    for line, kernel in enumerate(kernels(bodies, checks=checks, warp_size=warp_size), 2):
        with pytest.raises(hipc.KernelFault, match="named it at another call") as caught:
            kernel(2, 64, (np.zeros(64, np.int32),))
        assert (caught.value.kind, caught.value.line) == ("warp-mask", line)


@pytest.mark.parametrize("checks", ["none", "basic"])
def test_lanes_that_exit_rejoin_or_keep_to_themselves_are_none(checks):
    for kernel, model in zip(kernels([*TOGETHER], checks=checks), TOGETHER.values(), strict=True):
        out = np.zeros(32, np.int32)
        kernel(3, 32, (out,))
        assert out.tolist() == [model(t) for t in range(32)]


PAIRED = [
    "if (t & 1) { PUT; __syncwarp(); GET; } else { PUT; __syncwarp(); GET; }",
    "for (int i = 0; i < 3; i++) { if (t & 1) { PUT; __syncwarp(); } else { PUT; __syncwarp(); } GET; __syncwarp(); }",
    "for (int n = 6; n < 64; n += 12) for (int i = t; i < n; i += 64) __syncwarp(); PUT; __syncwarp(); GET;",
]
UNPAIRED = [
    "if (t & 1) { PUT; __syncwarp(); GET; } if (~t & 1) { PUT; __syncwarp(); GET; }",
    "if (t & 1) { __syncwarp(); __syncwarp(); GET; } else { __syncwarp(); PUT; __syncwarp(); }",
]


def exchanging(bodies, checks):
    texts = [body.replace("PUT", "s[t] = t").replace("GET", "out[t] = s[t ^ 1]") for body in bodies]
    return kernels([f"__shared__ int s[64]; {text}" for text in texts], checks=checks)


@pytest.mark.parametrize("checks", ["none", "all"])
def test_syncwarps_in_two_arms_meet(checks):
    for kernel in exchanging(PAIRED, checks):
        out = np.zeros(64, np.int32)
        kernel(1, 64, (out,))
        assert out.tolist() == [t ^ 1 for t in range(64)]


def test_a_syncwarp_that_went_on_before_its_partners_came_is_a_fault():
    for kernel in exchanging(UNPAIRED, "none"):
        with pytest.raises(hipc.KernelFault, match="named it at another call"):
            kernel(1, 64, (np.zeros(64, np.int32),))
