"""The host's side of the race detector in `hipc/isel/checks/detector.cu`: its memory, and what it finds."""

from __future__ import annotations

import ctypes
import math
import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import c_uint64
from functools import cache

from hipc.isel import cpu_abi as abi
from hipc.runtime.program import Library, Program

# The detector asserts that its two structures are no larger.
SHADOW_SIZE = 129 << 20
DETECTOR_SIZE = 1 << 20
HUGE_PAGE_THREADS = 1 << 16  # from here on, page faults would cost more than clearing whole huge pages


class Finding(ctypes.Structure):
    """Without another site, it is a read of uninitialised memory. The other block is counted from 1."""

    _fields_ = tuple(
        (name, c_uint64) for name in ("address", "site", "thread", "other_site", "other_thread", "other_block")
    )


class Setup(ctypes.Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("shadow", "host", "allocate_request", "allocation", "halted")),
        *((name, c_uint64) for name in ("shared_start", "shared_size", "threads", "lane_bits")),
        ("finding", Finding),
    )


@cache
def _link(data: bytes) -> Library:
    return Library(data, abi.SERVICES)


class Shadow:
    """All the detector's memory for one launch. Only the pages that it touches are ever backed."""

    def __init__(self, program: Program, launch: abi.Launch) -> None:
        self.program = program
        self.launch = launch
        self.is_large = launch.limit * math.prod(launch.shape) >= HUGE_PAGE_THREADS
        self.maps: list[mmap.mmap] = []
        self.address = self.allocate(SHADOW_SIZE)

    def allocate(self, size: int, dense: bool = False) -> int:
        self.maps.append(memory := mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
        if dense and self.is_large and hasattr(mmap, "MADV_HUGEPAGE"):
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
        setup.shadow, setup.host, setup.allocate_request = self.address, worker.host, abi.ALLOCATE
        setup.allocation, setup.halted = start + abi.OFFSETS["values"], start + abi.OFFSETS["halted"]
        setup.shared_start, setup.shared_size = start, self.program.tables["shared_end"]
        setup.threads, setup.lane_bits = math.prod(self.launch.shape), binary.warp_size.bit_length() - 1
        yield
        if (found := setup.finding).site:
            worker.site, worker.thread = found.site, found.thread
            worker.values[:4] = [found.address, found.other_site, found.other_thread, found.other_block]
