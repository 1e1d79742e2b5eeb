"""What each kernel uses of an AMD GPU, read from a code object's metadata, and the occupancy that follows from it."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from hipc.abi.signatures import Resources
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

    def resources(self, symbol: str) -> Resources:
        return measure(self.data, self.target)[symbol]

    def __repr__(self) -> str:
        return f"<code object for {self.target.name}>"


@lru_cache(maxsize=1)  # a report asks for each kernel in turn
def measure(code_object: bytes, target: Target) -> dict[str, Resources]:
    """By the kernels' symbols."""
    kernels = metadata.decode(elf.read(code_object).note)["amdhsa.kernels"]
    return {kernel[".name"]: _resources(kernel, target) for kernel in kernels}


def _resources(kernel: dict[str, int], target: Target) -> Resources:
    limits = _occupancy_limits(kernel, target)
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
    )


def _occupancy_limits(kernel: dict[str, int], target: Target) -> dict[str, int]:
    """How many waves each resource would allow on one SIMD."""
    unit, wave_size = target.unit, kernel[".wavefront_size"]
    widening = wave_size // target.wave_size  # a wave of twice the default size takes two registers for each
    registers, granule = unit.registers // widening, unit.register_granule // widening
    granules = _ceiling(max(kernel[".vgpr_count"], 1), granule)
    limits = {"wave slots": unit.wave_slots, "registers": registers // (granules * granule)}
    if unit.pools_scalar_registers:
        fitting = (waves for most, waves in _WAVES_BY_SCALAR_REGISTERS.items() if kernel[".sgpr_count"] <= most)
        limits["scalar registers"] = next(fitting, _FEWEST_WAVES)
    if shared := kernel[".group_segment_fixed_size"]:
        blocks = unit.shared_memory // shared
        waves = blocks * _ceiling(kernel[".max_flat_workgroup_size"], wave_size)
        limits["shared memory"] = _ceiling(waves, _SIMDS)
    return limits


def _ceiling(dividend: int, divisor: int) -> int:
    return (dividend + divisor - 1) // divisor
