"""16-bit floats in PTX: pairs stay in one register, and fast math keeps their subnormal values."""

import re

import numpy as np
import pytest

import hipc
from tests import devices
from tests.isel.test_codegen import emit, kernel

on_nvidia = pytest.mark.parametrize("device", devices.parameters(lambda device: device.name in ("ptx", "cuda")))

STEP = 'asm volatile("mad.lo.u32 %0, %0, 3, %1;" : "+r"(word) : "r"(0x10001u * t + i));'
LOW, HIGH = "reinterpret_cast<unsigned short*>(&word)[0]", "reinterpret_cast<unsigned short*>(&word)[1]"


def swapped(word):
    return (word << 16 | word >> 16) % 2**32


# What else happens to the word in each round of the loop.
ROUNDS = {
    "": lambda word, i: word,
    f"if (i == 2) {HIGH} = 7;": lambda word, i: word & 0xFFFF | 7 << 16 if i == 2 else word,
    f"{LOW} += i;": lambda word, i: word & ~0xFFFF | (word + i) & 0xFFFF,
    f"std::swap({LOW}, {HIGH});": lambda word, i: swapped(word),
    f"if (i & 1) {LOW} = {HIGH};": lambda word, i: (word >> 16) * 0x10001 if i & 1 else word,
    f"if (i == 3) {LOW} = 1, {HIGH} = 2;": lambda word, i: 0x20001 if i == 3 else word,
}


def looping(extra):
    body = f"""unsigned word; {LOW} = 0x8001 + n; {HIGH} = 0xfffe;
        #pragma unroll 1
        for (int i = 0; i < n; i++) {{ {STEP} {extra} }}
        out[t] = {LOW}; out[t + 32] = {HIGH};"""
    return kernel(body)


@on_nvidia
@pytest.mark.parametrize("extra", ROUNDS)
def test_a_word_whose_halves_are_also_named(device, extra):
    module = device.load(looping(extra))
    for rounds in (0, 5):
        words = [0xFFFE8001 + rounds] * 32
        for i in range(rounds):
            words = [ROUNDS[extra]((3 * word + 0x10001 * t + i) % 2**32, i) for t, word in enumerate(words)]
        out = np.zeros(64, np.int32)
        module["k"](1, 32, (out, rounds))
        assert out.tolist() == [word & 0xFFFF for word in words] + [word >> 16 for word in words]


def test_the_word_goes_round_the_loop_whole():
    (loop,) = [block for block in emit(looping(""), "sm_90").split("\n$L") if "mad.lo.u32" in block]
    assert not re.search(r"\b(shl|or|and|prmt)\.", loop)


def test_a_tiles_address_in_shared_memory_is_computed_in_32_bits():
    ptx = emit(kernel("__shared__ int tile[64]; out[t] = __cvta_generic_to_shared(&tile[t + n]);"), "sm_90")
    assert "cvta.shared" not in ptx and "cvta.to.shared" not in ptx


def test_a_struct_of_halves_is_copied_whole():
    source = kernel("out[t] = in[t];", "struct alignas(16) S { half h[8]; };", "S* out, const S* in")
    assert emit(source, "sm_90", "ir").count("copy ") == 1


def test_fast_math_keeps_subnormal_halves(family_device):
    body = "half a = x[t], b = x[31 - t]; y[t] = a + b; y[t + 32] = __hmax(a, -b) * half(2); y[t + 64] = int(a < b);"
    x = np.arange(32, dtype=np.uint16).view(np.float16)
    y = np.zeros((3, 32), np.float16)
    family_device.load(kernel(body, "", "const half* x, half* y"), fast_math=True)["k"](1, 32, (x, y))
    assert y.tolist() == [(x + x[::-1]).tolist(), (x * 2).tolist(), (x < x[::-1]).tolist()]


def test_fast_math_leaves_inline_assembly_as_it_is():
    body = 'short h = n; asm("add.ftz.f16 %0, %0, %0;" : "+h"(h)); out[t] = h;'
    assert "add.ftz.f16" in hipc.compile(kernel(body), arch="sm_90", fast_math=True).data.decode()


@pytest.mark.parametrize(("pair", "suffix"), [("half2", ".f16x2"), ("nv_bfloat162", ".bf16x2")])
def test_arithmetic_on_a_pair_is_one_instruction(pair, suffix):
    ptx = emit(kernel("x[t] = __hfma2(x[0], x[1], x[2]) * x[3] - x[4] + x[5];", "", f"{pair}* x"), "sm_90")
    assert ptx.count(suffix) == 4 and "b16" not in ptx
