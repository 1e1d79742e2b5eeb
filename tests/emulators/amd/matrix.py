"""MFMA and WMMA, with floats as sums. A layout gives the lane and the element that hold each entry of a matrix."""

import re

import numpy as np

from tests.emulators.amd.wave import AGPR, VGPR, vector_source

INPUTS = {"f16": np.float16, "bf16": np.uint16, "f32": np.float32}


def mfma_factor(size, depth, blocks):
    """Indexed by block, row of A or column of B, and k."""
    block, line, k = np.indices((blocks, size, depth))
    per_lane = depth * size * blocks // 64
    return line + size * (block + blocks * (k // per_lane)), k % per_lane


def mfma_sums(size, blocks):
    """Indexed by block, row and column."""
    block, row, column = np.indices((blocks, size, size))
    if size == 4:
        return 4 * block + column, row
    groups = 64 // size
    return column + size * (row // 4 % groups), row % 4 + 4 * (row // (4 * groups)) + block * size * size // 64


def mfma_doubles(size, blocks):
    block, row, column = np.indices((blocks, size, size))
    return column + 4 * block + 16 * (row % 4), row // 4


def wmma_factor(generation, lanes=32, depth=16):
    """On gfx12 the hardware numbers k in another order, which changes no product since both factors share it."""
    _, line, k = np.indices((1, 16, depth))
    per_lane = depth if generation == 11 else depth * 16 // lanes
    return line + 16 * (k // per_lane), k % per_lane


def wmma_sums(generation, lanes=32):
    _, row, column = np.indices((1, 16, 16))
    if generation == 11:
        return column + 16 * (row % (lanes // 16)), row // (lanes // 16)
    if lanes == 32:
        return column + 16 * (row // 8), row % 8
    return column + 16 * (row // 8) + 32 * (row // 4 % 2), row % 4


def build(instruction):
    found = re.fullmatch(r"v_(mfma|wmma)_f32_(\d+)x\d+x(\d+)_(?:(\d+)b_)?(f16|bf16|f32)", instruction.name)
    if not found:
        raise instruction.unknown()
    size, depth, blocks, kind = int(found[2]), int(found[3]), int(found[4] or 1), found[5]
    a, b, c, d = instruction.src0, instruction.src1, instruction.src2, VGPR + instruction.vdst
    if found[1] == "mfma":
        factor, sums = mfma_factor(size, depth, blocks), mfma_sums(size, blocks)
        # The bits of `opsel_hi` and `clmp` choose accumulation registers here.
        in_accumulators = instruction.opsel_hi & 1, instruction.opsel_hi >> 1, *[instruction.take("clmp")] * 2
        a, b, c, d = (
            code + AGPR - VGPR if chosen and code >= VGPR else code
            for code, chosen in zip((a, b, c, d), in_accumulators, strict=True)
        )
    else:
        factor, sums = wmma_factor(instruction.generation), wmma_sums(instruction.generation)

    def elements(wave, code, kind, count):
        words = range(count * np.dtype(INPUTS[kind]).itemsize // 4)
        sources = [vector_source(instruction, code + word if code >= VGPR else code, "f32") for word in words]
        values = np.stack([np.broadcast_to(read(wave), wave.size) for read in sources], axis=1).view(INPUTS[kind])
        return (values.astype(np.uint32) << 16).view(np.float32) if kind == "bf16" else values

    def step(wave):
        """It takes no notice of which lanes are executing."""
        if found[1] == "wmma" and wave.size != 32:
            raise instruction.unknown("64 lanes in")
        left, right = (elements(wave, code, kind, factor[1].max() + 1) for code in (a, b))
        if instruction.generation == 11:
            assert all(each[:16].tobytes() == each[16:].tobytes() for each in (left, right)), "the halves differ"
        result = elements(wave, c, "f32", sums[1].max() + 1)
        result[sums] += left[factor].astype(float) @ right[factor].astype(float).swapaxes(1, 2)
        wave.vectors[d - VGPR : d - VGPR + result.shape[1]] = result.view(np.uint32).T

    return step
