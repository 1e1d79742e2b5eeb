"""What the code for the CPU target and the runtimes that call it agree on.

A *worker* is an operating-system thread that takes part in a launch. Its memory starts with a `Worker`. A kernel is the
function `void (Worker*, Launch*)`: each worker calls it once, with the same launch, and it runs blocks until none is
left. It is called through `ENTER`, which moves to the worker's own stack, since a Python thread's may be of any size.

*Fuel* is a rough count of work, which loops and calls subtract from. When a worker has none left it sends the host a
`TICK`. That is when the host can recruit more workers, or stop a kernel that never ends.
"""

from __future__ import annotations

from ctypes import Structure, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p, sizeof
from enum import IntFlag
from typing import NamedTuple, TypedDict

from hipc.abi.signatures import Kernel
from hipc.targets import MAX_BLOCK_THREADS

PREFIX = "hipc."  # of every symbol, so that a kernel can be called `floorf`
TABLES = "hipc_tables"  # a C string of JSON, which holds `Tables`
ENTER = "hipc_enter"  # void (Worker*, Launch*, kernel)
ASK = "hipc_ask"  # bool (Worker*, uint32_t request), which calls the host on its own stack

POSITION = [f"{row}.{axis}" for row in ("thread_index", "block_index", "block_size", "grid_size") for axis in range(3)]
FACTORS = ["trip", *POSITION]  # of the terms of a `Footprint`. The first counts the steps of a loop

MAX_WARPS = MAX_BLOCK_THREADS // 32
MAX_VALUES = 128
MAX_CALLS = 64  # that a report can name, besides those that were inlined
MAX_SHARED = 227 * 1024  # the most that any GPU has
CACHE_LINE = 64

MAX_STACK = 1 << 20  # that a thread's calls may take, as estimated
STACK_SIZE = 16 * MAX_STACK  # of a worker. No call begins in its lower half, which leaves room for the last frame

# A thread's state says which region it waits to enter, and on what terms. See `hipc.simt.cutting`.
ORDERED = 0  # only once no lane of its warp is in an earlier region
SYNCING = 1  # as ORDERED, at a `__syncwarp`, which pairs up with any other
PLAIN = 2  # also while earlier lanes spin
SPINNING = 3  # as PLAIN, and it waits for some other thread
UNALIGNED = 4  # at a barrier that pairs up with any other of its kind
KINDS = 8
GATE = 1 << 30  # only once every thread of the block has come to a gate, or is done
DEADLOCK = 2**32 - 2  # not a thread's state, but the scheduler's answer when they wait at different gates
DONE = 2**32 - 1

# What a worker asks of the host.
TICK, PRINT, LIST_ARRAYS, ALLOCATE = range(4)

# With checks, the top of a pointer whose origin the compiler lost track of is the number of an `Extent`.
TAG_SHIFT = 48
TAGS = 1 << 16
TAG_MARK = 1 << (TAG_SHIFT - 1)
FIRST_TAG = 1  # extent 0 is empty
HINTS = 64
WHOLE_HEAP = "heap"  # the kind of the heap's variable, which is the object of a race in it
OTHER_HEAP_BLOCK = "other heap block"  # the kind of object that a pointer from `malloc` has wrongly reached

# The cause of an undefined value is a byte: a number, which a kernel's facts explain, and perhaps the flag `COMPUTED`.
PADDING = 1
FROM_MEMORY = 0x40  # that other threads can write
COMPUTED = 0x80  # the value is the result of arithmetic, and no mere copy
PRIVATE_CAUSES = range(PADDING + 1, FROM_MEMORY)
MEMORY_CAUSES = range(FROM_MEMORY, COMPUTED)

# The detector asserts that its two structures are no larger.
SHADOW_SIZE = 129 << 20
DETECTOR_SIZE = 1 << 20

# The race detector's functions.
SERVICES = (
    *("begin_block", "barrier", "converge", "fence", "access", "note_copy"),
    *(f"{verb}_{space}" for verb in ("read", "write", "update") for space in ("global", "shared")),
)


class Use(IntFlag):
    """What an access does."""

    READ = 1
    WRITE = 2
    ATOMIC = 4  # or a signal, as `hipc.checks.signals` finds them
    LIMITED = 8  # with ATOMIC, it is so only among the threads of a block. Without, it is volatile data
    FILL = 16  # it writes one byte many times
    TICKET = 32  # an atomic whose result is used


class Launch(Structure):
    """The arguments follow, unaligned: a value's bytes, or a `PointerArgument`."""

    _fields_ = (
        ("next", c_uint64),  # the first block that no worker has claimed
        ("limit", c_uint64),  # no block from this one on is started
        ("chunk", c_uint64),  # how many to claim at once
        ("successor", c_void_p),  # if set, an optimised copy of the kernel, which takes over at the next claim
        ("shared_mem", c_uint64),
        ("unwatched", c_uint64),  # a bit for each parameter whose array cannot race
        ("grid", c_uint32 * 3),
        ("shape", c_uint32 * 3),
    )


class PointerArgument(Structure):
    """A pointer, and the array that the kernel may reach through it. The sizes count from `start`."""

    _fields_ = (("pointer", c_uint64), ("readable", c_uint64), ("writable", c_uint64), ("start", c_uint64))


class Extent(Structure):
    """An object that pointers may point into. A thread's own starts at `base + thread * stride`."""

    _fields_ = (
        ("base", c_uint64), ("readable", c_uint64), ("writable", c_uint64),
        ("stride", c_uint32), ("object", c_uint16), ("shareable", c_uint8),
        ("strayed", c_uint8),  # whether a pointer has lost its tag while outside it
    )  # fmt: skip


class Calls(Structure):
    """The sites of the calls that led to a fault, innermost first. Each caller adds its own as it is returned to."""

    _fields_ = (("count", c_uint32), ("sites", c_uint32 * MAX_CALLS))


class Worker(Structure):
    """The start of a worker's memory. Shared memory and the threads' arrays follow. One that halts is not reused."""

    _fields_ = (
        ("host", c_void_p),  # void (uint32_t request)
        ("other_stack", c_uint64),  # the top of the host's stack while the kernel runs, and otherwise of the kernel's
        ("stack_floor", c_uint64),
        ("fuel", c_int64),
        ("block", c_uint64),
        ("halted", c_uint32),  # set before each request, and cleared by the host to let the kernel go on
        ("site", c_uint32),  # of the fault, if there is one
        ("thread", c_uint32),
        ("calls", Calls),
        ("turn", c_uint64),  # the warp that last chose what to run
        ("running_from", c_uint64),
        ("running_to", c_uint64),
        ("dynamic_shared", c_uint64),
        ("cooperative_launch", c_uint64),  # its number, which is higher than any before, or 0 for a plain launch
        ("known", c_void_p),  # an `Extent` for each array that the kernel may have the address of
        ("known_count", c_uint64),  # 0 until the host has been asked
        ("hints", c_void_p * HINTS),  # the extents that accesses through untagged pointers last reached
        ("detector", c_void_p),
        ("services", c_void_p * len(SERVICES)),
        ("stored", c_uint8 * 16),  # what a store is about to write
        # The tracking of undefined values. A runtime that shadows the memory it allocates sets the first two.
        ("device_start", c_uint64),
        ("device_size", c_uint64),  # which is also how far after each byte its mask lies
        ("zeros", c_uint8 * 16),
        ("scratch", c_uint8 * 16),
        ("misuse_site", c_uint32),  # of the first use of an undefined value
        ("misuse_cause", c_uint32),
        ("misuse_thread", c_uint64),
        ("misuse_calls", Calls),
        ("values", c_uint64 * MAX_VALUES),  # the details of a request or a fault
        ("relieved", c_uint32 * MAX_WARPS),  # the state that each warp last ran in place of its spinning lanes
        ("awaited", c_uint64 * MAX_WARPS),  # lanes that were named in a mask and did not come
        ("waiting", c_uint64 * MAX_WARPS),  # lanes that named them
        ("awaited_at", c_uint64 * MAX_WARPS),  # the site and the thread that did
        ("missed", c_uint64 * MAX_WARPS),  # lanes that a vote or a shuffle named and went on without
        ("ahead", c_uint64 * MAX_WARPS),  # lanes that went on
        ("missed_at", c_uint64 * MAX_WARPS),  # the site where they last did
        ("met", c_uint64 * MAX_WARPS),  # lanes at a `__syncwarp` whose partners have passed another
        ("state", c_uint32 * MAX_BLOCK_THREADS),
        ("bypassed", c_uint64 * MAX_BLOCK_THREADS),  # a bit for each barrier that a thread has worked beyond
        ("worked_at", c_uint32 * MAX_BLOCK_THREADS),  # the site where it last did
        ("running", c_uint8 * MAX_BLOCK_THREADS),
        ("present", c_uint8 * MAX_BLOCK_THREADS),
        ("extents", Extent * TAGS),
    )


class Finding(Structure):
    """A race. The other block is counted from 1."""

    _fields_ = tuple(
        (name, c_uint64) for name in ("address", "site", "thread", "other_site", "other_thread", "other_block")
    )


class Setup(Structure):
    """The start of the race detector's state for one worker."""

    _fields_ = (
        *((name, c_uint64) for name in ("shadow", "ask", "allocate_request", "allocation", "halted")),
        *((name, c_uint64) for name in ("shared_start", "shared_size", "threads", "lane_bits")),
        ("finding", Finding),
    )


OFFSETS: dict[str, int] = {
    name: getattr(struct, name).offset for struct in (Launch, Worker, Extent) for name, *_ in struct._fields_
}
EXTENT_SIZE = sizeof(Extent)
POINTER_ARGUMENT_SIZE = sizeof(PointerArgument)


def argument_offsets(kernel: Kernel) -> list[int]:
    offsets, end = [], sizeof(Launch)
    for _, _, layout in kernel.parameters:
        offsets.append(end)
        end += POINTER_ARGUMENT_SIZE if layout.kind == "pointer" else layout.size
    return offsets


class Arena:
    """Lays out a worker's memory. Pages that nothing touches cost nothing."""

    def __init__(self, end: int = sizeof(Worker)) -> None:
        self.end = end

    def reserve(self, size: int, alignment: int) -> int:
        alignment = max(alignment, CACHE_LINE)
        start = -(-self.end // alignment) * alignment
        self.end = start + size
        return start

    def array(self, stride: int, alignment: int) -> int:
        """With an element for each thread. The extra line keeps a thread's elements out of one cache set."""
        return self.reserve(stride * MAX_BLOCK_THREADS + CACHE_LINE, alignment)


class Site(NamedTuple):
    """A place where something can go wrong. `fault` is a key of `hipc.runtime.faults.EXPLANATIONS`."""

    fault: str
    text: str
    file: str
    line: int
    column: int
    source_line: str
    length: int
    in_library: bool
    caller: int  # in inlined code, the site of the call. The text of a call's site is the callee's name
    size: int = 0  # of an access, or 0 if that varies
    stride: int = 0  # of the array that it seems to index
    alignment: int = 0


class Object(NamedTuple):
    """What a fault calls the thing that a pointer came from."""

    kind: str
    name: str
    element_size: int  # 0 if unknown


class Footprint(NamedTuple):
    """What a kernel does to an array. Each thread stays within `width` bytes, at an offset that is a sum of terms."""

    writes: bool
    atomic: bool  # whether all its accesses are, and they order nothing else
    width: int  # 0 if unknown
    terms: list[tuple[int, tuple[int, ...]]]  # a number times some of FACTORS, or of the parameters after those


class KernelFacts(TypedDict, total=False):
    polls: bool  # whether a block may wait for another
    barriers: dict[str, int]  # the site of each state that waits at one
    idle: dict[str, int]  # and of each that spins until another thread of the block acts
    # With the race detector.
    footprints: dict[str, Footprint]  # by the parameter's number
    causes: list[tuple[int, int]]  # of undefined values: each number, and a site whose text describes it
    isolated: bool  # whether blocks can affect each other only through those arrays


class Tables(TypedDict):
    """JSON has turned the named tuples into lists."""

    worker_size: int
    shared_end: int  # shared memory lies between the `Worker` and this offset
    tags: int  # how many extents a kernel fills
    sites: list[Site]
    objects: list[Object]
    formats: list[str]  # in Latin-1
    kernels: dict[str, KernelFacts]
