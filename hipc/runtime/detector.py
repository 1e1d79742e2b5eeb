"""The host's side of the race detector in `hipc/checks/detector.cu`: its memory, and what it finds."""

from __future__ import annotations

import ctypes
import math
import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from hipc.abi import cpu as abi
from hipc.abi.cpu import DETECTOR_SIZE, SHADOW_SIZE, Setup
from hipc.runtime.device import Argument
from hipc.runtime.program import Library, Program

# Page faults cost more than clearing whole huge pages, if there are many threads and they cannot be far apart.
HUGE_PAGE_THREADS = 1 << 16
HUGE_PAGE_BYTES = 64  # of the watched arrays, for each thread
BLOCK_INDICES = [abi.FACTORS.index(f"block_index.{axis}") for axis in range(3)]


class Survey(NamedTuple):
    """How much of a launch has to be watched."""

    unwatched: int  # as in `Launch`
    independent: bool  # whether no block can race with another
    dense: bool  # whether huge pages would pay


def survey(facts: abi.KernelFacts, launch: abi.Launch, arguments: Sequence[Argument]) -> Survey:
    grid, block = launch.grid, launch.shape
    arrays = {number: each for number, each in enumerate(arguments) if isinstance(each, np.ndarray)}
    footprints = {number: abi.Footprint(*facts["footprints"][str(number)]) for number in arrays}
    # A term's factors are the loop's trip, the thread's and the block's indices, the two sizes, and the parameters.
    counts = (1, *block, *grid)
    words = [int.from_bytes(each[:4], "little") if isinstance(each, bytes) else 0 for each in arguments]
    numbers = [1] * len(counts) + [*block, *grid, *words]
    unwatched = watched_bytes = 0
    independent = facts["isolated"] and not facts["polls"]
    for number, array in arrays.items():
        footprint = footprints[number]
        aliases = [footprints[n] for n, other in arrays.items() if n != number and np.may_share_memory(array, other)]
        if not any(each.writes for each in (footprint, *aliases)):
            sharers = "none"
        elif aliases:
            sharers = "grid"
        elif footprint.atomic:
            sharers = "none"
        else:
            sharers = _sharers(footprint, numbers, counts)
        if sharers == "none" and number < 64:
            unwatched |= 1 << number
        else:
            watched_bytes += array.nbytes
        if sharers == "grid":
            independent = False
    threads = math.prod(grid) * math.prod(block)
    dense = threads >= HUGE_PAGE_THREADS and 0 < watched_bytes <= HUGE_PAGE_BYTES * threads
    return Survey(unwatched, independent, dense)


def _sharers(footprint: abi.Footprint, numbers: list[int], counts: Sequence[int]) -> Literal["none", "block", "grid"]:
    """Which threads may touch the same bytes.

    The first factors vary within the launch, and `counts` has how many values each takes. `numbers` has the value of
    every factor, with 1 for those that vary.
    """
    steps = [0] * len(counts)  # how far the offset moves when each varying factor grows by one
    for coefficient, factors in footprint.terms:
        varying = [factor for factor in factors if factor < len(counts)]
        if len(varying) > 1:
            return "grid"
        for index in varying:
            steps[index] = (steps[index] + coefficient * math.prod(numbers[factor] for factor in factors)) % 2**32
    # As with the digits of a number, each step must clear all that the smaller ones can reach.
    reach, shared_in_block = footprint.width, False
    for step, index in sorted((step, index) for index, step in enumerate(steps) if counts[index] > 1):
        if step < reach:
            if any(counts[other] > 1 and steps[other] <= step for other in BLOCK_INDICES):
                return "grid"
            shared_in_block = True
        reach += step * (counts[index] - 1)
    room = min(steps[0], 2**32 - steps[0]) or 2**32  # before the loop's next trip, which may go backwards
    if not footprint.width or reach > room:
        return "grid"
    return "block" if shared_in_block else "none"


@cache
def _link(data: bytes) -> Library:
    return Library(data, abi.SERVICES)


class Shadow:
    """All the detector's memory for one launch, or for one worker if blocks are independent.

    Only the pages that it touches are ever backed.
    """

    def __init__(self, program: Program, launch: abi.Launch, is_dense: bool) -> None:
        self.program = program
        self.launch = launch
        self.is_dense = is_dense
        self.maps: list[mmap.mmap] = []
        self.address = self.allocate(SHADOW_SIZE)

    def allocate(self, size: int, dense: bool = False) -> int:
        self.maps.append(memory := mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
        if dense and self.is_dense and hasattr(mmap, "MADV_HUGEPAGE"):
            with suppress(OSError):  # the kernel may have none
                memory.madvise(mmap.MADV_HUGEPAGE)
        return ctypes.addressof(ctypes.c_char.from_buffer(memory))

    @contextmanager
    def watching(self, worker: abi.Worker) -> Iterator[None]:
        """Around a worker's call of the kernel. A finding becomes the worker's fault."""
        start, binary = ctypes.addressof(worker), self.program.binary
        worker.services[:] = list(_link(binary.detector).addresses.values())
        worker.detector = self.allocate(DETECTOR_SIZE)
        setup = Setup.from_address(worker.detector)
        setup.shadow, setup.ask, setup.allocate_request = self.address, self.program.addresses[abi.ASK], abi.ALLOCATE
        setup.allocation, setup.halted = start + abi.OFFSETS["values"], start + abi.OFFSETS["halted"]
        setup.shared_start, setup.shared_size = start, self.program.tables["shared_end"]
        setup.threads, setup.lane_bits = math.prod(self.launch.shape), binary.warp_size.bit_length() - 1
        yield
        if (found := setup.finding).site:
            worker.site, worker.thread = found.site, found.thread
            worker.values[:4] = [found.address, found.other_site, found.other_thread, found.other_block]
