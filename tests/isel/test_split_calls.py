"""Masked calls in different branches, on the targets whose lanes cannot meet there."""

import numpy as np
import pytest

import hipc
from tests import devices

IN_STEP = pytest.mark.parametrize(
    "device", devices.parameters(lambda each: each.name in ("gfx942", "gfx942w64", "gfx1100", "spirv32"))
)
KERNEL = """#define ALL 0xFFFFFFFFu
__device__ __noinline__ int first(unsigned long long mask, int v) { return __shfl_sync(mask, v, 0); }
__global__ void k(int *out, int n) {
    int t = threadIdx.x, lane = t %% warpSize, v = 0;
    auto odd = __ballot(t & 1), even = __ballot(~t & 1), both = odd | even;
    %s
    out[t] = v;
}"""
VOTE_IF = "auto vote_if = [](bool votes) { return votes ? __any_sync(ALL, 1) : 0; };"
SPLIT = {
    "votes": ("if (t & 1) v = __any_sync(ALL, t == 2); else v = -__any_sync(ALL, t == 2);", True),
    "arms of ?:": ("v = lane < 5 ? __shfl_xor_sync(both, t, 1) : __shfl_xor_sync(both, -t, 1);", True),
    "calls": ("if (__lane_id() == 3) v = first(both, t); else v = first(both, 2 * t) + 1;", True),
    "a switch": ("switch (t % 3) { case 0: v = first(both, 1); break; case 1: break; default: v = first(both, 2); }",
                 True),
    "a return": ("if (t & 1) { out[t] = __ballot_sync(ALL, 1); return; } v = __ballot_sync(ALL, 0);", True),
    "a bound that is not known": ("if (t < n) v = __all_sync(ALL, t); else v = __all_sync(ALL, n);", False),
    "two in a row": ("if (t & 1) v = __any_sync(ALL, t == 2); if (~t & 1) v = -__any_sync(ALL, t == 2);", False),
    "two calls in a row": ("if (lane < n) v = first(both, t); if (lane >= n) v = first(both, -t);", False),
    "ever more lanes": ("if (lane < n) v = __any_sync(ALL, t); if (lane < 16) v += __any_sync(ALL, t);", False),
    "two calls of a function": (f"{VOTE_IF} v = vote_if(t & 1); v += vote_if(~t & 1);", False),
    "a function, then an if": (f"{VOTE_IF} v = vote_if(t & 1); if (~t & 1) v = __any_sync(ALL, t);", False),
    "an if, then a function": (f"{VOTE_IF} if (t & 1) v = __any_sync(ALL, t); [&] {{ v += vote_if(~t & 1); }}();",
                               False),
    "rounds of a loop": ("for (int i = 0; i < n; i++) if (t % 2 == i) v = __any_sync(ALL, t == 2);", False),
}  # fmt: skip
WHOLE = {
    "whole warps": ("if (t / warpSize) v = __shfl_sync(ALL, t, 1); else v = -__shfl_sync(ALL, t, 2);",
                    lambda t, size: t - t % size + 1 if t >= size else -2),
    "disjoint masks": ("if (t & 1) v = __shfl_sync(odd, t, 1); else v = first(even, t);",
                       lambda t, size: t - t % size + t % 2),
    "bare calls": ("if (t & 1) v = __any(t == 2) + __any_sync(odd, 0); else v = __any(t == 2) + __any_sync(even, 0);",
                   lambda t, size: int(t % 2 == 0 and t < size)),
    "the end of a loop": ("for (int i = 0; i < t % 2; i++) v += __any_sync(ALL, 1); v += __any_sync(ALL, 1);",
                          lambda t, size: 1 + t % 2),
    "ever fewer lanes": ("for (int i = 4; i; i /= 2) if (lane < i) v += __any_sync(ALL, 1);",
                         lambda t, size: sum(t % size < i for i in (4, 2, 1))),
    "disjoint masks in a row": ("if (t & 1) v = __shfl_sync(odd, t, 1); if (~t & 1) v = first(even, t);",
                                lambda t, size: t - t % size + t % 2),
    "a function for each warp": (f"{VOTE_IF} v = vote_if(t < warpSize) + 2 * vote_if(t >= warpSize);",
                                 lambda t, size: 1 if t < size else 2),
    "a function for the same lanes": (f"{VOTE_IF} v = vote_if(lane < 9) + vote_if(lane < 9);",
                                      lambda t, size: 2 if t % size < 9 else 0),
    "warps in turn": ("for (int i = 0; i < n; i++) if (t / warpSize == i) v = __shfl_sync(ALL, t, 1);",
                      lambda t, size: t - t % size + 1),
}  # fmt: skip


def compiled(device, body):
    return hipc.compile(KERNEL % body, arch=device.arch, warp_size=device.warp_size, filename="k.cu")


@IN_STEP
@pytest.mark.parametrize("name", SPLIT)
def test_a_call_that_a_branch_splits_stops_the_kernel(device, name):
    body, is_foreseen = SPLIT[name]
    binary = compiled(device, body)
    assert [each.line for each in binary.warnings if "divides a warp" in each.message] == ([6] if is_foreseen else [])
    with pytest.raises(hipc.KernelFault, match="in another branch") as caught:
        device.loader(binary)["k"](1, 128, (np.zeros(128, np.int32), 7))
    assert "k.cu:6" in str(caught.value)


@IN_STEP
@pytest.mark.parametrize("name", WHOLE)
def test_calls_whose_masks_keep_to_their_own_branch_run(device, name):
    body, model = WHOLE[name]
    binary, out = compiled(device, body), np.zeros(128, np.int32)
    device.loader(binary)["k"](1, 128, (out, 7))
    assert (binary.warnings, out.tolist()) == ((), [model(t, device.warp_size) for t in range(128)])


@pytest.mark.parametrize("name", ["cpu32", "gfx942"])
@pytest.mark.parametrize(
    "call", ["if (t & 1) v = table[n](MASK, t); else v = -table[n](MASK, t);", "v = table[t & 1](MASK, t);"]
)
def test_calls_through_pointers_are_guarded_too(name, call):
    second = "decltype(&first) second = [](unsigned long long mask, int v) { return __shfl_sync(mask, -v, 1); };"
    body = f"{second} decltype(second) table[] = {{first, second}}; {call}"
    device, out = devices.DEVICES[name], np.zeros(32, np.int32)
    with pytest.raises(hipc.KernelFault, match=r"another (branch|call)"):
        device.loader(compiled(device, body.replace("MASK", "both")))["k"](1, 32, (out, 0))
    device.loader(compiled(device, body.replace("MASK", "t & 1 ? odd : even")))["k"](1, 32, (out, 0))
    assert not out[::2].any()


def test_a_branch_that_every_lane_takes_alike_is_not_guarded():
    source = KERNEL % "if (n) v = __shfl_sync(ALL, t, 1); else v = __shfl_sync(ALL, t, 2);"
    assert b"another branch" not in hipc.compile(source, arch="gfx942").data
