"""What each kernel uses of an AMD GPU, read from a code object's metadata, and the occupancy that follows from it."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from hipc.abi.signatures import Kernel, Resources
from hipc.backend import elf, metadata
from hipc.targets import Target

_SIMDS = 4  # in a compute unit
# Where scalar registers are pooled: the waves that fit with at most so many each, and with more than any of these.
_WAVES_BY_SCALAR_REGISTERS = {80: 10, 88: 9, 100: 8}
_FEWEST_WAVES = 7


class CodeObject(NamedTuple):
    """A `ResourceReport` that reads the metadata only when it is asked, which most compilations never do."""

    data: bytes
    target: Target

    def resources(self, kernel: Kernel, block_size: int | None, shared_bytes: int) -> Resources:
        return measure(self.data, self.target, block_size, shared_bytes)[kernel.symbol]

    def __repr__(self) -> str:
        return f"<code object for {self.target.name}>"


@lru_cache(maxsize=1)  # a report asks for each kernel in turn
def measure(
    code_object: bytes, target: Target, block_size: int | None = None, shared_bytes: int = 0
) -> dict[str, Resources]:
    """By the kernels' symbols."""
    kernels = metadata.decode(elf.read(code_object).note)["amdhsa.kernels"]
    return {kernel[".name"]: _resources(kernel, target, block_size, shared_bytes) for kernel in kernels}


def _resources(kernel: dict[str, int], target: Target, block_size: int | None, shared_bytes: int) -> Resources:
    threads = block_size or kernel[".max_flat_workgroup_size"]
    limits = _occupancy_limits(kernel, target, threads, shared_bytes)
    if block_size:
        limits |= _block_limits(kernel, target, block_size, min(limits.values()))
    tightest = min(limits, key=limits.__getitem__)
    return Resources(
        registers=kernel[".vgpr_count"],
        scalar_registers=kernel[".sgpr_count"],
        shared_bytes=kernel[".group_segment_fixed_size"],
        scratch_bytes=kernel[".private_segment_fixed_size"],
        spilled_registers=kernel[".vgpr_spill_count"] + kernel[".sgpr_spill_count"],
        waves_per_simd=limits[tightest],
        max_waves_per_simd=target.unit.wave_slots,
        limited_by=tightest,
        block_size=threads,
        dynamic_shared_bytes=shared_bytes,
    )


def _occupancy_limits(kernel: dict[str, int], target: Target, threads: int, shared_bytes: int) -> dict[str, int]:
    """How many waves each resource would allow on one SIMD."""
    unit, wave_size = target.unit, kernel[".wavefront_size"]
    widening = wave_size // target.wave_size  # a wave of twice the default size takes two registers for each
    registers, granule = unit.registers // widening, unit.register_granule // widening
    granules = _ceiling(max(kernel[".vgpr_count"], 1), granule)
    limits = {"wave slots": unit.wave_slots, "registers": registers // (granules * granule)}
    if unit.pools_scalar_registers:
        fitting = (waves for most, waves in _WAVES_BY_SCALAR_REGISTERS.items() if kernel[".sgpr_count"] <= most)
        limits["scalar registers"] = next(fitting, _FEWEST_WAVES)
    if shared := kernel[".group_segment_fixed_size"] + shared_bytes:
        blocks = unit.shared_memory // shared if shared <= target.static_shared_limit else 0
        limits["shared memory"] = _ceiling(blocks * _ceiling(threads, wave_size), _SIMDS)
    return limits


def _block_limits(kernel: dict[str, int], target: Target, threads: int, allowed: int) -> dict[str, int]:
    """A compute unit holds only whole blocks. `allowed` is the waves on each SIMD that the other resources leave."""
    if threads > kernel[".max_flat_workgroup_size"]:
        return {"launch bounds": 0}
    waves = _ceiling(threads, kernel[".wavefront_size"])
    blocks = allowed * _SIMDS // waves
    if waves > 1:  # each such block takes one of the unit's barriers
        blocks = min(blocks, 32 if target.generation >= 10 else 16)
    return {"block size": _ceiling(blocks * waves, _SIMDS)}


def _ceiling(dividend: int, divisor: int) -> int:
    return (dividend + divisor - 1) // divisor
