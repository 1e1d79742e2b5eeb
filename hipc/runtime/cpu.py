"""Running a kernel on this machine's cores.

The calling thread starts alone, so a small launch costs no hand-over. Running code uses up fuel, and calls back when
it has none. That is when more threads are recruited, and when Python gets to run its signal handlers.

With checks, a kernel starts as unoptimised code, which compiles quickly and is all that a small test needs. Once its
launches have used up an allowance of fuel it is optimised, and the new code takes over between two blocks.
"""

from __future__ import annotations

import ctypes
import itertools
import math
import mmap
import os
import struct
import sys
import threading
import time
from _thread import start_new_thread
from collections.abc import Generator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from hipc.abi import cpu as abi
from hipc.binary import Binary, Deferred
from hipc.runtime.addresses import Known, Packed, known_arrays, spans
from hipc.runtime.detector import Shadow, survey
from hipc.runtime.device import Argument, Array, HostDevice
from hipc.runtime.errors import Index, LaunchError
from hipc.runtime.faults import explain
from hipc.runtime.formatting import format_text, print_text
from hipc.runtime.process_memory import ProcessMemory
from hipc.runtime.program import Program

if TYPE_CHECKING:
    from hipc.runtime.errors import KernelFault, LaunchError

# A unit of fuel lasts a fraction of a nanosecond.
FIRST_FUEL = 1 << 17
FUEL = 1 << 24
ALLOWANCE = 1 << 20  # which code that is not optimised uses up in about ten milliseconds
POLLING_FUEL = 1 << 19
CHUNKS_PER_CORE = 64
MAX_RESIDENT_BLOCKS = 256  # that can wait for each other
STALL_SECONDS = 0.02
PAUSE_SECONDS = 0.0001

Host = ctypes.CFUNCTYPE(None, ctypes.c_uint32)
LAUNCH = struct.Struct("=6Q6I")
POINTER = struct.Struct("=4Q")  # an `abi.PointerArgument`


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class CpuDevice(HostDevice):
    def __init__(self, binary: Binary) -> None:
        self.binary = binary
        self.home: Program | None = None  # defines the variables, and the kernels too unless their code is deferred
        if not isinstance(binary.code, Deferred):
            self.home = Program(binary)
        elif binary.variable_symbols:
            self.home = Program(binary._replace(code=binary.code.variables(), kernels=()))
        # For each kernel that has been looked up: the program that holds it, and the address of its best code.
        self.programs: dict[str, Program] = {}
        self.entries: dict[str, int] = {}
        self.pointers = {k.symbol: [p.layout.kind == "pointer" for p in k.parameters] for k in binary.kernels}
        self.sizes = {variable.symbol: variable.layout.size for variable in binary.variables}
        # The fuel that each kernel may still use before it is optimised.
        self.allowances = {} if binary.configuration.checks == "none" else dict.fromkeys(self.pointers, ALLOWANCE)
        self.detects_races = binary.configuration.checks == "all"
        self.cores = core_count()
        self.cooperation = threading.Lock()  # cooperative launches take turns, since they share the grid's barrier
        self.cooperative_launches = itertools.count(1)
        self.written: dict[str, Packed | None] = {}  # by variable, to keep alive the arrays that it points to

    def look_up(self, symbol: str) -> None:
        if symbol in self.entries:
            return
        binary, program = self.binary, self.home
        if isinstance(binary.code, Deferred):
            kernels = tuple(kernel for kernel in binary.kernels if kernel.symbol == symbol)
            program = Program(binary._replace(code=binary.code.kernel(symbol), kernels=kernels), self.home)
        assert program
        program = self.programs.setdefault(symbol, program)  # another thread may have been quicker
        self.entries.setdefault(symbol, program.address(symbol))

    def write(self, symbol: str, data: bytes) -> None:
        super().write(symbol, data)
        self.written[symbol] = data if isinstance(data, Packed) else None

    def variable(self, symbol: str) -> Array:
        assert self.home
        return np.ctypeslib.as_array((ctypes.c_uint8 * self.sizes[symbol]).from_address(self.home.address(symbol)))

    def optimize(self, symbol: str) -> int:
        self.entries[symbol] = address = self.programs[symbol].optimize(symbol)
        self.allowances.pop(symbol, None)
        return address

    def launch_cooperatively(
        self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int
    ) -> None:
        if (blocks := math.prod(grid)) > MAX_RESIDENT_BLOCKS:
            raise LaunchError(f"a cooperative launch on the CPU can have {MAX_RESIDENT_BLOCKS} blocks, not {blocks}")
        with self.cooperation:
            self.launch(symbol, grid, block, arguments, shared_mem, next(self.cooperative_launches))

    def launch(
        self,
        symbol: str,
        grid: Index,
        block: Index,
        arguments: Sequence[Argument],
        shared_mem: int,
        cooperative_launch: int = 0,
    ) -> None:
        blocks = math.prod(grid)
        polls = self.programs[symbol].tables["kernels"][symbol]["polls"]
        if symbol in self.allowances and self.allowances.get(symbol, 0) <= blocks * math.prod(block):
            self.optimize(symbol)
        # A block that waits for the next one must not hold a claim to it.
        chunk = 1 if polls else max(blocks // (CHUNKS_PER_CORE * self.cores), 1)
        data = bytearray(LAUNCH.pack(0, blocks, chunk, 0, shared_mem, 0, *grid, *block))
        for argument, is_pointer in zip(arguments, self.pointers[symbol], strict=True):
            if isinstance(argument, np.ndarray):
                writable = argument.nbytes if argument.flags.writeable else 0
                address = argument.ctypes.data
                data += POINTER.pack(address, argument.nbytes, writable, address)
            elif isinstance(argument, bytes) and is_pointer:
                address = int.from_bytes(argument, "little")
                data += POINTER.pack(address, 0, 0, address)
            elif isinstance(argument, bytes):
                data += argument
        run_class = RaceCheckedRun if self.detects_races else Run
        run_class(self, symbol, abi.Launch.from_buffer(data), polls, arguments, cooperative_launch).perform()


class Run:
    """One launch. Its methods are called from all the threads that take part."""

    def __init__(
        self,
        device: CpuDevice,
        symbol: str,
        launch: abi.Launch,
        polls: bool,
        arguments: Sequence[Argument],
        cooperative_launch: int = 0,
    ) -> None:
        self.device = device
        self.program = device.programs[symbol]
        self.symbol = symbol
        self.launch = launch
        self.polls = polls
        self.cooperative_launch = cooperative_launch
        self.cores = device.cores
        self.arguments = arguments  # kept alive for as long as any thread runs
        self.allowance = device.allowances.get(symbol)  # None once the kernel is optimised
        self.recruited = 0
        self.helpers: list[threading.Lock] = []  # each is held until its helper has finished
        self.tickets = itertools.count(1)  # a tick may recruit a helper if it draws a number below `cores`
        self.progress = -1, 0.0  # the next block, and since when
        self.faults: dict[int, KernelFault] = {}  # by block
        self.error: BaseException | None = None
        self.memory = ProcessMemory()
        self.known: list[Known] = []  # the arrays that the kernel may reach by address, which this keeps alive
        self.extents: Any = None  # the bounds of those arrays, as the kernel reads them
        self.listing = threading.Lock()  # guards `known` and `extents`

    def perform(self) -> None:
        try:
            self.work(self.allowance or FIRST_FUEL)
            self.wait()
        except BaseException as error:
            self.abandon(error)
            self.wait()
        try:
            if self.error or self.faults:
                raise self.error or self.faults[min(self.faults)]
        finally:
            # The exceptions' tracebacks refer to this object, and would make a cycle.
            self.error = None
            self.faults = {}

    def wait(self) -> None:
        """Wait for the helpers that have started, by their locks: `Thread.join` would not survive Ctrl-C.

        A helper that has yet to start will find no block left.
        """
        for helper in self.helpers:
            with helper:
                pass

    def abandon(self, error: BaseException) -> None:
        self.error = self.error or error
        self.launch.limit = 0

    def work(self, fuel: int) -> None:
        worker = Workspace.take(self.program.tables["worker_size"])
        header = worker.header
        worker.run = self
        header.fuel = fuel
        header.cooperative_launch = self.cooperative_launch
        self.call(header)
        if self.allowance is not None:
            self.device.allowances[self.symbol] = header.fuel
        if header.site:
            # Earlier blocks go on, so that which fault is reported does not depend on timing.
            self.launch.limit = 0 if self.polls else min(self.launch.limit, header.block)
            self.faults[header.block] = explain(self.program, self.symbol, self.launch, header, self.memory)
        elif header.halted and header.block < self.launch.limit:
            # Nothing else halts a worker early: a second Ctrl-C arrived while `Workspace.serve` handled an exception.
            self.abandon(KeyboardInterrupt())
        worker.release(self.device.cores)

    def call(self, header: abi.Worker) -> None:
        self.program.enter(ctypes.addressof(header), ctypes.addressof(self.launch), self.device.entries[self.symbol])

    def help(self) -> None:
        helper = threading.Lock()
        with helper:
            self.helpers.append(helper)
            try:
                if self.launch.next < self.launch.limit:
                    self.work(FIRST_FUEL)
            except BaseException as error:
                self.abandon(error)

    def serve(self, request: int, header: abi.Worker) -> None:
        """Answer a call from the running kernel."""
        handlers = {abi.TICK: self.tick, abi.PRINT: self.print, abi.LIST_ARRAYS: self.list_arrays}
        handlers[request](header)

    def tick(self, header: abi.Worker) -> None:
        header.fuel = POLLING_FUEL if self.polls else FUEL
        if self.allowance is not None:
            self.launch.successor = self.device.optimize(self.symbol)
            self.allowance = None
        if self.launch.next >= self.launch.limit and not self.polls:
            return
        # Each tick recruits one thread, so their number doubles for as long as the work lasts.
        if next(self.tickets) < self.cores:
            header.fuel = FIRST_FUEL
            self.recruit()
        elif self.polls:
            self.watch_progress()

    def recruit(self) -> None:
        if self.launch.next < self.launch.limit:
            self.recruited += 1
            start_new_thread(self.help, ())

    def watch_progress(self) -> None:
        """If no block has finished for a while, the running blocks may be waiting for ones that have not started."""
        now = time.monotonic()
        if self.progress[0] != self.launch.next:
            self.progress = self.launch.next, now
        elif now - self.progress[1] > STALL_SECONDS:
            self.progress = self.launch.next, now
            for _ in range(min(self.recruited + 1, MAX_RESIDENT_BLOCKS - 1 - self.recruited)):
                self.recruit()
        if self.recruited >= self.cores:
            self.pause()

    def pause(self) -> None:
        time.sleep(PAUSE_SECONDS)

    def print(self, header: abi.Worker) -> None:
        number, count = header.values[:2]
        format = self.program.tables["formats"][number].encode("latin-1")
        text = format_text(format, header.values[2 : 2 + count], self.memory.string)
        print_text(text)
        sys.stdout.flush()

    def list_arrays(self, header: abi.Worker) -> None:
        """Tell the kernel which arrays it may have the address of. Arrays that overlap count as one."""
        with self.listing:
            if not self.extents:
                self.known = known_arrays([*self.arguments, *self.device.written.values()])
                extents = [abi.Extent()]
                for start, end, members in spans(self.known, gap=0):
                    writable = end - start if any(array.writeable for array in members) else 0
                    extents.append(abi.Extent(start, end - start, writable, shareable=True))
                self.extents = (abi.Extent * len(extents))(*extents)
        header.known = ctypes.addressof(self.extents)
        header.known_count = len(self.extents)


class RaceCheckedRun(Run):
    """The race detector takes no locks. So one thread runs at a time, unless each can have a shadow of its own."""

    def perform(self) -> None:
        program = self.program
        launch = self.launch
        self.survey = survey(program.tables["kernels"][self.symbol], launch, self.arguments)
        launch.unwatched = self.survey.unwatched
        if not self.survey.independent:
            self.cores = 1
        self.shadows: dict[int, Shadow] = {}  # by the worker's address
        self.turn = threading.Condition()
        try:
            super().perform()
        finally:
            self.shadows.clear()

    def shadow(self, header: abi.Worker) -> Shadow:
        key = ctypes.addressof(header) if self.survey.independent else 0
        if key not in self.shadows:
            self.shadows[key] = Shadow(self.program, self.launch, self.survey.dense)
        return self.shadows[key]

    def call(self, header: abi.Worker) -> None:
        turn = nullcontext() if self.survey.independent else self.turn
        with turn, self.shadow(header).watching(header):
            super().call(header)

    def serve(self, request: int, header: abi.Worker) -> None:
        if request == abi.ALLOCATE:
            header.values[1] = self.shadow(header).allocate(header.values[0], dense=True)
        else:
            super().serve(request, header)

    def pause(self) -> None:
        self.turn.wait(PAUSE_SECONDS)


class Workspace:
    """The memory that one thread runs blocks in, and its way back into Python. Kept from one launch to the next."""

    idle: list[Workspace] = []  # noqa: RUF012
    MIN_SIZE = 8 << 20

    def __init__(self, size: int) -> None:
        self.memory = mmap.mmap(-1, max(size, self.MIN_SIZE), access=mmap.ACCESS_COPY)
        self.header = abi.Worker.from_buffer(self.memory)
        self.stack = mmap.mmap(-1, abi.STACK_SIZE, access=mmap.ACCESS_COPY)
        bottom = ctypes.addressof(ctypes.c_char.from_buffer(self.stack))
        self.header.other_stack = bottom + abi.STACK_SIZE
        self.header.stack_floor = bottom + abi.STACK_SIZE // 2
        self.run: Run | None = None
        # ctypes swallows an exception that leaves a callback, and Ctrl-C can raise one before a function's first line.
        # A generator is already inside its `try` when it resumes.
        self.server: Any = self.serve()
        next(self.server)
        self.host = Host(self.server.send)
        self.header.host = ctypes.cast(self.host, ctypes.c_void_p)

    @classmethod
    def take(cls, size: int) -> Workspace:
        try:
            return cls.idle.pop() if size <= cls.MIN_SIZE else cls(size)
        except IndexError:
            return cls(size)

    def release(self, cores: int) -> None:
        self.run = None
        if not self.header.halted and len(self.memory) == self.MIN_SIZE and len(self.idle) < cores:
            self.idle.append(self)
        else:
            self.server.close()
            del self.host  # which breaks the cycle that keeps the memory mapped

    def serve(self) -> Generator[None, int, None]:
        while True:
            try:
                while True:
                    request = yield
                    assert self.run
                    self.run.serve(request, self.header)
                    self.header.halted = self.header.block >= self.run.launch.limit
            except GeneratorExit:
                return
            except BaseException as error:
                assert self.run
                self.run.abandon(error)
