"""What each kernel uses of an AMD GPU, read from a code object's metadata, and the occupancy that follows from it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from hipc.abi.signatures import Resources
from hipc.backend import elf
from hipc.targets import KIB, Target

_SIMDS = 4  # in a compute unit, or from gfx10 in a workgroup processor
_LARGE_REGISTER_FILE = ("gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201")
_GFX9_SCALAR_LIMITS = {80: 10, 88: 9, 100: 8}  # the waves that fit with at most so many registers; above these, 7


def measure(code_object: bytes, target: Target) -> dict[str, Resources]:
    """By the kernels' symbols."""
    note = next(section.data for section in elf.read(code_object).sections if section.type == elf.NOTES)
    owner_size = elf.NOTE.unpack_from(note)[0]
    metadata = _unpack(iter(note[elf.NOTE.size + _rounded_up(owner_size, 4) :]))
    return {kernel[".name"]: _resources(kernel, target) for kernel in metadata["amdhsa.kernels"]}


def _resources(kernel: dict[str, int], target: Target) -> Resources:
    wave_size, shared = kernel[".wavefront_size"], kernel[".group_segment_fixed_size"]
    # The slots of one SIMD, its vector registers for each lane, and the step in which those are handed out.
    if target.generation > 9:
        registers = (1536 if target.name in _LARGE_REGISTER_FILE else 1024) * 32 // wave_size
        slots, granule = 16, registers // 64
    else:
        slots, registers, granule = (10, 256, 4) if target.name in ("gfx906", "gfx908") else (8, 512, 8)
    limits = {"wave slots": slots, "registers": registers // _rounded_up(kernel[".vgpr_count"] or 1, granule)}
    if target.generation == 9:
        fitting = (waves for most, waves in _GFX9_SCALAR_LIMITS.items() if kernel[".sgpr_count"] <= most)
        limits["scalar registers"] = next(fitting, 7)
    if shared:
        blocks = (target.static_shared_limit if target.generation == 9 else 128 * KIB) // shared
        waves = blocks * _rounded_up(kernel[".max_flat_workgroup_size"], wave_size) // wave_size
        limits["shared memory"] = _rounded_up(waves, _SIMDS) // _SIMDS
    limit = min(limits, key=limits.__getitem__)
    return Resources(
        registers=kernel[".vgpr_count"],
        scalar_registers=kernel[".sgpr_count"],
        shared_bytes=shared,
        scratch_bytes=kernel[".private_segment_fixed_size"],
        spilled_registers=kernel[".vgpr_spill_count"] + kernel[".sgpr_spill_count"],
        waves_per_simd=limits[limit],
        max_waves_per_simd=slots,
        limited_by=limit,
    )


def _rounded_up(value: int, step: int) -> int:
    return value + -value % step


# MessagePack's tags: what each opens, and its size or value, or else the bytes that follow with that.
_TAGS = {
    **{tag: ("number", tag, 0) for tag in range(0x80)},
    **{0x80 + size: ("map", size, 0) for size in range(16)},
    **{0x90 + size: ("array", size, 0) for size in range(16)},
    **{0xA0 + size: ("string", size, 0) for size in range(32)},
    **{0xC2 + truth: ("number", truth, 0) for truth in range(2)},
    **{0xCC + power: ("number", 0, 1 << power) for power in range(4)},
    **{0xD9 + power: ("string", 0, 1 << power) for power in range(3)},
    **{0xDC + power: ("array", 0, 2 << power) for power in range(2)},
    **{0xDE + power: ("map", 0, 2 << power) for power in range(2)},
}


def _unpack(stream: Iterator[int]) -> Any:
    kind, size, width = _TAGS[next(stream)]
    if width:
        size = int.from_bytes(islice(stream, width))
    if kind == "string":
        return bytes(islice(stream, size)).decode()
    if kind == "array":
        return [_unpack(stream) for _ in range(size)]
    return {_unpack(stream): _unpack(stream) for _ in range(size)} if kind == "map" else size
