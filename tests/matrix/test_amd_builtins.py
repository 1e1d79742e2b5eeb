"""`__builtin_amdgcn_mfma_*` and `__builtin_amdgcn_wmma_*`, against NumPy."""

import re
from typing import NamedTuple

import numpy as np
import pytest

import hipc
from tests.devices import DEVICES
from tests.emulators.amd import matrix
from tests.matrix.layouts import BITS, encoded, random_matrix
from tests.matrix.support import GFX1200

ELEMENTS = {"f16": "_Float16", "bf16": "short", "f32": "float", "f64": "double"}  # other kinds are packed in ints
KINDS = {"i8": "s8", "i32": "s32", "fp8": "e4m3", "bf8": "e5m2", "xf32": "f32"}
STRIDE = 128  # bytes for each lane's share of one operand


class Builtin(NamedTuple):
    name: str
    arch: str  # one that has the instruction
    lanes: int
    kinds: tuple  # of A, B and the accumulator
    factor: tuple  # layouts
    sums: tuple
    arguments: str


def mfma(name, arch):
    result, size, depth, inputs = re.fullmatch(r"(\w+?)_(\d+)x\d+x(\d+)_?(\w+?)(?:_1k)?", name).groups()
    kind, size, depth = KINDS.get(inputs[:4].rstrip("_"), inputs), int(size), int(depth)
    blocks = 1
    if kind == "f64":
        blocks = 4 if size == 4 else 1
    elif depth == {"f32": 1, "f16": 4, "i8": 4, "bf16": 4 if "_1k" in name else 2}.get(inputs):
        blocks = 64 // size
    sums = (matrix.mfma_doubles if kind == "f64" else matrix.mfma_sums)(size, blocks)
    kinds = kind, kind, KINDS.get(result, result)
    return Builtin(f"mfma_{name}", arch, 64, kinds, matrix.mfma_factor(size, depth, blocks), sums, "a, b, c, 0, 0, 0")


def wmma(name, generation, lanes):
    result, shape, *inputs = name.removesuffix("_tied").split("_")
    kinds = [KINDS.get(kind, kind) for kind in (inputs[0], inputs[-1], result)]
    arguments, (lane, element) = "a, b, c", matrix.wmma_sums(generation, lanes)
    if result == "i32":
        arguments, kinds[:2] = "true, a, false, b, c, false", (f"s{inputs[0][-1]}", f"u{inputs[0][-1]}")
    elif generation == 11 and result != "f32":
        arguments, element = "a, b, c, true", 2 * element + 1
    factor = matrix.wmma_factor(generation, lanes, int(shape[-2:]))
    name = f"wmma_{name}_w{lanes}{'_gfx12' if generation == 12 else ''}"
    return Builtin(name, f"gfx{generation}00", lanes, tuple(kinds), factor, (lane, element), arguments)


def shapes(result, inputs, depths):
    """The last two sizes are those of the shapes that have one block."""
    sizes = (32, 16, 4, 32, 16)[-len(depths) :]
    return [f"{result}_{size}x{size}x{depth}{inputs}" for size, depth in zip(sizes, depths, strict=True)]


FP8_PAIRS = [f"{a}_{b}" for a in ("fp8", "bf8") for b in ("fp8", "bf8")]
CDNA2 = [
    *shapes("f32", "f32", (1, 1, 1, 2, 4)),
    *shapes("f32", "f16", (4, 4, 4, 8, 16)),
    *shapes("f32", "bf16", (2, 2, 2, 4, 8)),
    *shapes("f32", "bf16_1k", (4, 4, 4, 8, 16)),
    *shapes("i32", "i8", (4, 4, 4, 8, 16)),
    *("f64_16x16x4f64", "f64_4x4x4f64"),
]
CDNA4 = [*shapes("i32", "_i8", (16, 32)), *shapes("i32", "_i8", (32, 64)), *shapes("f32", "_f16", (16, 32))]
BOTH_RDNAS = [f"{d}_16x16x16_{a}" for d, a in [("f32", "f16"), ("f32", "bf16"), ("f16",) * 2, ("bf16",) * 2]]
BOTH_RDNAS.append("i32_16x16x16_iu8")
RDNA3 = [*BOTH_RDNAS, "f16_16x16x16_f16_tied", "bf16_16x16x16_bf16_tied", "i32_16x16x16_iu4"]
RDNA4 = [*BOTH_RDNAS, *(f"f32_16x16x16_{pair}" for pair in FP8_PAIRS), "i32_16x16x32_iu4"]

PORTABLE = [
    *(mfma(name, "gfx90a") for name in CDNA2),
    *(mfma(name, "gfx950") for name in CDNA4),
    *(wmma(name, 11, lanes) for name in RDNA3 for lanes in (32, 64)),
    *(wmma(name, 12, lanes) for name in RDNA4 for lanes in (32, 64)),
    wmma("i32_16x16x16_iu4", 12, 32),
]
NATIVE_ONLY = [mfma(name, "gfx942") for pair in FP8_PAIRS for name in shapes("f32", f"_{pair}", (16, 32))]
NATIVE_ONLY += [mfma(name, "gfx942") for name in shapes("f32", "_xf32", (4, 8))]
BUILTINS = {builtin.name: builtin for builtin in PORTABLE + NATIVE_ONLY}
TESTED = {f"__builtin_amdgcn_{name}" for name in BUILTINS}


def operand_type(builtin, kind, layout):
    size = (layout[1].max() + 1) * BITS[kind] // 8
    if builtin.name.startswith("mfma") and (BITS[kind], size) == (8, 8):
        return "long"
    element, count = (ELEMENTS[kind], 8 * size // BITS[kind]) if kind in ELEMENTS else ("int", size // 4)
    return f"{element} __attribute__((ext_vector_type({count})))" if count > 1 else element


def source_of(builtins):
    """One kernel, which finds each lane's A, B and C of each call side by side."""
    calls = [
        f"""{{ using F = {operand_type(builtin, builtin.kinds[0], builtin.factor)};
        using S = {operand_type(builtin, builtin.kinds[2], builtin.sums)};
        F a = *(F*)p, b = *(F*)(p + {STRIDE});
        S& c = *(S*)(p + {2 * STRIDE});
        c = __builtin_amdgcn_{builtin.name}({builtin.arguments});
        p += {3 * STRIDE * builtin.lanes}; }}"""
        for builtin in builtins
    ]
    return f"__global__ void k(char* p) {{ p += {3 * STRIDE} * threadIdx.x; {''.join(calls)} }}"


def in_lanes(values, kind, layout, lanes):
    """Each lane's bytes. Lanes that the layout leaves out repeat the others."""
    registers = np.zeros((layout[0].max() + 1, layout[1].max() + 1), int)
    registers[layout] = values
    data = encoded(np.resize(registers, (lanes, registers.shape[1])), kind)
    return np.pad(data, ((0, 0), (0, STRIDE - data.shape[1])))


def check(device, builtins, seen=lambda a, b: (a, b)):
    random, lanes = np.random.default_rng(4), device.warp_size
    memory, expected = np.zeros((len(builtins), lanes, 3, STRIDE), np.uint8), []
    for builtin, operands in zip(builtins, memory, strict=True):
        layouts = builtin.factor, builtin.factor, builtin.sums
        values = [random_matrix(random, kind, at[0].shape) for kind, at in zip(builtin.kinds, layouts, strict=True)]
        operands[:] = np.stack(list(map(in_lanes, values, builtin.kinds, layouts, [lanes] * 3)), axis=1)
        a, b = seen(*values[:2])
        expected.append(in_lanes(values[2] + a @ b.swapaxes(1, 2), builtin.kinds[2], builtin.sums, lanes))
    device.load(source_of(builtins), "k.hip")["k"](1, lanes, (memory,))
    for builtin, operands, sums in zip(builtins, memory, expected, strict=True):
        np.testing.assert_array_equal(operands[:, 2], sums, err_msg=builtin.name)


@pytest.mark.parametrize("lanes", [32, 64])
def test_every_portable_builtin_on_the_cpu(lanes):
    check(DEVICES[f"cpu{lanes}"], [builtin for builtin in PORTABLE if builtin.lanes == lanes])


@pytest.mark.parametrize(("arch", "lanes"), sorted({(each.arch, each.lanes) for each in BUILTINS.values()}))
def test_every_builtin_compiles_for_its_hardware(arch, lanes):
    builtins = [builtin for builtin in BUILTINS.values() if (builtin.arch, builtin.lanes) == (arch, lanes)]
    assert hipc.compile(source_of(builtins), arch=arch, warp_size=lanes, filename="k.hip").data


@pytest.mark.parametrize(
    ("device", "name"),
    [
        (DEVICES["gfx942w64"], "mfma_f32_32x32x8f16"),
        (DEVICES["gfx1100"], "wmma_f32_16x16x16_bf16_w32"),
        (GFX1200, "wmma_f32_16x16x16_f16_w32_gfx12"),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_the_instructions_on_the_emulator(device, name):
    check(device, [BUILTINS[name]])


@pytest.mark.parametrize("name", ["cpu64", "gfx942w64"])
def test_mfma_broadcasts_a_and_rotates_b(name):
    builtin = BUILTINS["mfma_f32_16x16x1f32"]._replace(arguments="a, b, c, 1, 1, 3")
    check(DEVICES[name], [builtin], seen=lambda a, b: (a[[1, 1, 3, 3]], b[[1, 2, 3, 0]]))


def test_what_cannot_be_done_off_the_hardware_is_refused():
    with pytest.raises(hipc.CompileError, match="--warp-size 64"):
        hipc.compile(source_of(PORTABLE[:1]), filename="k.hip")
    with pytest.raises(hipc.CompileError, match="does not support MFMA on 8-bit floats"):
        hipc.compile(source_of(NATIVE_ONLY[:1]), filename="k.hip", warp_size=64)
