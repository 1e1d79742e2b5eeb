"""How many warps of a kernel fit on one multiprocessor of an NVIDIA GPU."""

from __future__ import annotations

from typing import NamedTuple

from hipc.abi.signatures import Kernel, Resources
from hipc.targets import KIB, MAX_BLOCK_THREADS, Target

_SCHEDULERS = 4  # in a multiprocessor, each with a quarter of its warps and registers
_REGISTERS = 512  # of one scheduler, for each lane
_REGISTER_GRANULE = 8


class Multiprocessor(NamedTuple):
    warps: int
    blocks: int
    shared_memory: int  # when the cache is given as little as it can be
    reserved_shared: int = KIB  # for each block, by the driver
    shared_granule: int = 128


# By compute capability, times ten.
MULTIPROCESSORS = {
    **dict.fromkeys((70, 72), Multiprocessor(64, 32, 96 * KIB, 0, 256)),
    75: Multiprocessor(32, 16, 64 * KIB, 0, 256),
    80: Multiprocessor(64, 32, 164 * KIB),
    86: Multiprocessor(48, 16, 100 * KIB),
    87: Multiprocessor(48, 16, 164 * KIB),
    **dict.fromkeys((89, 120, 121), Multiprocessor(48, 24, 100 * KIB)),
    **dict.fromkeys((90, 100, 103), Multiprocessor(64, 32, 228 * KIB)),
    110: Multiprocessor(48, 24, 228 * KIB),
}


def with_occupancy(used: Resources, kernel: Kernel, target: Target, block_size: int | None, dynamic: int) -> Resources:
    """`used` has the registers. Without a `block_size`, blocks are as large as the kernel allows."""
    assert used.registers is not None
    unit = MULTIPROCESSORS[target.generation]
    registers = _rounded_up(max(used.registers, 1), _REGISTER_GRANULE)
    warps_by_registers = _REGISTERS // registers * _SCHEDULERS
    bound = kernel.max_threads or MAX_BLOCK_THREADS
    threads = block_size or min(bound, warps_by_registers * target.wave_size)
    warps = _rounded_up(threads, target.wave_size) // target.wave_size

    limits = {"block size": min(unit.warps // warps, unit.blocks), "registers": warps_by_registers // warps}
    if shared := _rounded_up(kernel.static_shared + dynamic + unit.reserved_shared, unit.shared_granule):
        limits["shared memory"] = unit.shared_memory // shared
    if threads > bound:
        limits["launch bounds"] = 0
    tightest = min(limits, key=limits.__getitem__)
    resident = limits[tightest] * warps
    return used._replace(
        waves_per_simd=_rounded_up(resident, _SCHEDULERS) // _SCHEDULERS,
        max_waves_per_simd=unit.warps // _SCHEDULERS,
        limited_by="wave slots" if resident == unit.warps else tightest,
        block_size=threads,
        dynamic_shared_bytes=dynamic,
    )


def _rounded_up(number: int, granule: int) -> int:
    return (number + granule - 1) // granule * granule
