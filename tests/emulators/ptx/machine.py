"""The state of one thread block, and the scheduler that runs it.

As on Volta, each thread has its own program counter. All the block's threads that stand at one instruction execute it
together, and `flow` decides which of them go first.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tests.emulators import EmulatorError
from tests.emulators.memory import JUNK, Memory, junk
from tests.emulators.ptx.syntax import Register
from tests.emulators.ptx.values import STORAGE

WARP = 32
MAX_THREADS = 1024
STACK_LIMIT = 128 * 1024

# Each state space starts at its own address, so that a pointer used with the wrong one faults.
FIRST_ADDRESS = {"shared": 0x400, "const": 0x1000_0000, "local": 0x2000_0000, "code": 0x3000_0000}
WINDOW_BITS = 48  # a generic address has the index of its space above the bits of any host address
WINDOWS = ("global", "shared", "const", "local")

CARRY = Register("pred")


def _lane_mask(expression):
    return lambda block, lanes: expression(1 << lanes % WARP)


def _coordinates(name, vector):
    return {
        f"%{name}.{letter}": lambda block, lanes, axis=axis: vector(block, lanes)[axis]
        for axis, letter in enumerate("xyz")
    }


SPECIAL_REGISTERS = {
    **_coordinates("tid", lambda block, lanes: np.unravel_index(lanes, block.launch.block, order="F")),
    **_coordinates("ntid", lambda block, lanes: block.launch.block),
    **_coordinates("ctaid", lambda block, lanes: block.index),
    **_coordinates("nctaid", lambda block, lanes: block.launch.grid),
    **dict.fromkeys(("%clock", "%clock64", "%globaltimer"), lambda block, lanes: block.steps),
    **dict.fromkeys(("%envreg1", "%envreg2"), lambda block, lanes: 0),  # only a cooperative launch sets these
    "%laneid": lambda block, lanes: lanes % WARP,
    "%warpid": lambda block, lanes: lanes // WARP,
    "%smid": lambda block, lanes: 0,
    "%nsmid": lambda block, lanes: 1,
    "%lanemask_eq": _lane_mask(lambda bit: bit),
    "%lanemask_lt": _lane_mask(lambda bit: bit - 1),
    "%lanemask_le": _lane_mask(lambda bit: 2 * bit - 1),
    "%lanemask_ge": _lane_mask(lambda bit: -bit),
    "%lanemask_gt": _lane_mask(lambda bit: -2 * bit),
    "%dynamic_smem_size": lambda block, lanes: block.launch.dynamic_shared,
    "WARP_SZ": lambda block, lanes: WARP,
}


def to_generic(address, space):
    return address + (WINDOWS.index(space) << WINDOW_BITS)


def align(offset, alignment):
    return offset + -offset % alignment


class Launch(NamedTuple):
    module: object
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    dynamic_shared: int
    memory: Memory


class Threads(NamedTuple):
    """Some threads in one activation of a function. `lanes` holds their linear indices in the block, ascending."""

    block: "Block"
    frame: "Frame"
    lanes: np.ndarray

    def where(self, chosen):
        return Threads(self.block, self.frame, self.lanes[chosen])


class Registers(dict):
    def __init__(self, count):
        self.count = count

    def __missing__(self, register):
        storage = STORAGE[register.type]
        self[register] = np.frombuffer(bytes([JUNK]) * 8, np.uint64).astype(storage).repeat(self.count)
        return self[register]


class Frame:
    """One activation of a function. Its `.local` and `.param` variables lie on each thread's stack."""

    def __init__(self, block, code, floor=0, priority=(), on_return=None):
        self.code = code
        self.registers = Registers(block.size)
        self.base = align(floor, code.frame_alignment)
        self.top = self.base + code.frame_size
        self.priority = priority
        self.on_return = on_return

    def address(self, symbol):
        on_stack = symbol.space in ("local", "param")
        return symbol.address + (FIRST_ADDRESS["local"] + self.base if on_stack else 0)

    def span(self, variable):
        return slice(self.base + variable.address, self.base + variable.address + variable.size)


class Block:
    def __init__(self, launch, index):
        self.launch = launch
        self.index = index
        self.size = align(math.prod(launch.block), WARP)
        self.alive = np.arange(self.size) < math.prod(launch.block)
        self.stack = np.empty((self.size, 0), np.uint8)
        self.memories = {"global": launch.memory, "const": launch.module.constants, "shared": Memory("shared")}
        for variable in launch.module.shared:
            self.memories["shared"].map(junk(variable.size or launch.dynamic_shared), variable.address)
        self.steps = 0
        self.frames = 0
        self.runnable = {}  # (threads, index of their instruction) by priority; the lowest runs first
        self.waiting = defaultdict(list)  # (threads, rendezvous) by mnemonic
        self.parked = []  # those that spin on memory, until no others can run
        self.polls = {}
        self.spinning = False

    def run(self, code, arguments):
        threads = self.enter(np.flatnonzero(self.alive), Frame(self, code))
        for parameter, argument in zip(code.function.parameters, arguments, strict=True):
            self.stack[:, threads.frame.span(parameter)] = np.frombuffer(argument, np.uint8)
        while self.runnable or self.parked:
            if not self.runnable:
                while self.parked:
                    self._enqueue(*self.parked.pop())
            self._advance(*self.runnable.pop(min(self.runnable)))
        if stuck := [waiter for waiters in self.waiting.values() for waiter in waiters]:
            places = (self._describe(threads, rendezvous.index) for threads, rendezvous in stuck)
            raise EmulatorError("deadlock: threads wait for others that never arrive, at " + "; and at ".join(places))

    def call(self, caller, index, code, on_return):
        """Starts `code` for the threads at the call instruction `index`."""
        self.frames += 1
        priority = (*caller.frame.priority, caller.frame.code.ranks[index], self.frames)
        return self.enter(caller.lanes, Frame(self, code, caller.frame.top, priority, on_return))

    def enter(self, lanes, frame):
        if frame.top > STACK_LIMIT:
            raise EmulatorError("stack overflow")
        if frame.top > self.stack.shape[1]:
            self.stack = np.pad(self.stack, ((0, 0), (0, frame.top)))
        self.stack[lanes, frame.base : frame.top] = JUNK
        threads = Threads(self, frame, lanes)
        self._enqueue(threads, 0, 0)
        return threads

    def go(self, threads, source, target):
        """Moves threads from the instruction `source` to the instruction `target`."""
        if not len(threads.lanes):
            return
        code = threads.frame.code
        if code.ranks[target] > code.ranks[source]:
            self._enqueue(threads, target, code.ranks[target])
        elif self.spinning:
            self.spinning = False
            self.parked.append((threads, target, code.repeat_ranks[target]))
        else:
            self._enqueue(threads, target, code.repeat_ranks[target])

    def poll(self, instruction, *observed):
        """Notes a load that may be waiting for another thread. Seeing the same twice makes the loop give way."""
        observation = [array.tobytes() for array in observed]
        self.spinning |= self.polls.get(instruction) == observation
        self.polls[instruction] = observation

    def wait(self, threads, rendezvous):
        self.waiting[rendezvous.mnemonic].append((threads, rendezvous))
        self._release(rendezvous.mnemonic)

    def exit(self, threads):
        self.alive[threads.lanes] = False
        for mnemonic in list(self.waiting):
            self._release(mnemonic)

    def _release(self, mnemonic):
        waiters = self.waiting.pop(mnemonic)
        done = waiters[0][1].complete(self, waiters)
        for threads, rendezvous in waiters:
            leaving = done[threads.lanes]
            self.go(threads.where(leaving), rendezvous.index, rendezvous.index + 1)
            if not leaving.all():
                self.waiting[mnemonic].append((threads.where(~leaving), rendezvous))

    def _enqueue(self, threads, index, rank):
        priority = (*threads.frame.priority, rank)
        if earlier := self.runnable.get(priority):
            threads = threads._replace(lanes=np.sort(np.concatenate((threads.lanes, earlier[0].lanes))))
        self.runnable[priority] = threads, index

    def _advance(self, threads, index):
        """Runs threads until they branch, wait, or reach a place where others may join them."""
        code = threads.frame.code
        try:
            if self.steps > self.launch.module.max_steps:
                raise EmulatorError(f"the block is still running after {self.launch.module.max_steps} steps")
            while True:
                self.steps += 1
                execute, guard, targets = code.steps[index]
                enabled = guard(threads) if guard else None
                active = threads.where(enabled) if guard else threads
                if len(active.lanes):
                    execute(active)
                if targets is not None:
                    return self.go(threads.where(~enabled), index, index + 1) if guard else None
                if index + 1 in code.joins:
                    return self.go(threads, index, index + 1)
                index += 1
        except EmulatorError as error:
            raise type(error)(f"{error}, at {self._describe(threads, index)}") from None

    def _describe(self, threads, index):
        lanes = ", ".join(map(str, threads.lanes[:4])) + (", ..." if len(threads.lanes) > 4 else "")
        return f"{threads.frame.code.describe(index)} in block {self.index}, threads {lanes}"
