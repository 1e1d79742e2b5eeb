"""The process that a program for the CPU starts when it needs hipc: to optimise a kernel, to decide what the race
detector must watch, or to word a report. `hipc/host/runtime/cpu_reports.cpp` is the other end, and gives the protocol.
"""

from __future__ import annotations

import ctypes
import pickle
import sys
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from hipc.abi import cpu as abi
from hipc.base.version import __version__
from hipc.binary import Binary
from hipc.runtime.remarks import remark_lines

if TYPE_CHECKING:
    from hipc.runtime.device import Argument
    from hipc.runtime.program import Program


def main() -> None:
    if sys.argv[2] != __version__:
        sys.exit(f"hipc: this program was built by hipc {sys.argv[2]}, which is now {__version__}; rebuild it")
    try:
        while True:
            verb, *fields = _receive()
            _send(b"done", *REQUESTS[verb](*fields))
    except (EOFError, ConnectionError):
        return  # the program has ended


def _receive() -> list[bytes]:
    def number() -> int:
        if not (data := sys.stdin.buffer.read(8)):
            raise EOFError
        return int.from_bytes(data, sys.byteorder)

    return [sys.stdin.buffer.read(number()) for _ in range(number())]


def _send(*fields: bytes) -> None:
    sized = [len(field).to_bytes(8, sys.byteorder) + field for field in fields]
    sys.stdout.buffer.write(len(fields).to_bytes(8, sys.byteorder) + b"".join(sized))
    sys.stdout.buffer.flush()


@cache
def _unpack(packed: bytes) -> tuple[Binary, list[str]]:
    """A binary, and the host compiler that linked it."""
    binary, compiler = pickle.loads(zlib.decompress(packed))
    return binary, compiler


@cache
def _program(packed: bytes) -> Program:
    from hipc.runtime.program import Program

    return Program(_unpack(packed)[0])


def _optimize(packed: bytes, symbol: bytes, path: bytes) -> list[bytes]:
    """A library with a faster copy of a kernel. It uses the variables of the one that was loaded from `path`."""
    from hipc import backend

    backend.warm_up()
    from hipc.runtime.errors import LaunchError
    from hipc.runtime.images import shared_library
    from hipc.runtime.program import compile_optimized

    binary, compiler = _unpack(packed)
    if not (data := compile_optimized(binary, symbol.decode())):
        return []
    try:
        first = shared_library(binary.data, compiler, name=path.decode()) if binary.variable_symbols else b""
        return [shared_library(data, compiler, needs=first)]
    except (LaunchError, OSError):  # the linker has gone, and the first copy is slower but right
        return []


def _survey(packed: bytes, symbol: bytes, launch: bytes) -> list[bytes]:
    import numpy as np

    from hipc.runtime.detector import survey

    program = _program(packed)
    kernel = next(kernel for kernel in program.binary.kernels if kernel.symbol == symbol.decode())
    arguments: list[Argument] = []
    for (_, _, layout), offset in zip(kernel.parameters, abi.argument_offsets(kernel), strict=True):
        pointer = abi.PointerArgument.from_buffer_copy(launch, offset) if layout.kind == "pointer" else None
        if pointer and pointer.readable:
            # This array's memory is in the program, and only its bounds are looked at.
            arguments.append(np.frombuffer((ctypes.c_char * pointer.readable).from_address(pointer.start), np.uint8))
        else:
            arguments.append(launch[offset : offset + layout.size])
    found = survey(program.tables["kernels"][kernel.symbol], abi.Launch.from_buffer_copy(launch), arguments)
    return [b"%d" % value for value in (found.unwatched, found.independent, found.dense)]


class ProgramMemory:
    """The program's memory, as `hipc.runtime.faults` asks about it."""

    def __init__(self) -> None:
        self.history: list[bytes] = []  # remarks on where the memory that was asked about was allocated and freed

    def string(self, address: int) -> bytes:
        _send(b"string", b"%d" % address)
        return _receive()[0]

    def whereabouts(self, address: int) -> str:
        _send(b"whereabouts", b"%d" % address)
        text, *self.history = _receive()
        return text.decode()


def _fault(packed: bytes, symbol: bytes, launch: bytes, state: bytes, known: bytes, *remarks: bytes) -> list[bytes]:
    """The report, and the kind of check that failed. `state` is the worker's, and `known` the extents it points to."""
    from hipc.runtime.faults import explain

    program, memory = _program(packed), ProgramMemory()
    worker = abi.Worker.from_buffer_copy(state)
    extents = ctypes.create_string_buffer(known)
    worker.known, worker.known_count = ctypes.addressof(extents), len(known) // abi.EXTENT_SIZE
    fault = explain(program, symbol.decode(), abi.Launch.from_buffer_copy(launch), worker, memory)
    lines = [str(fault), *remark_lines("note", [*remarks, *memory.history])]
    return [_text(lines), program.site(worker.site).fault.encode()]


def _remarks(severity: bytes, *remarks: bytes) -> list[bytes]:
    return [_text(remark_lines(severity.decode(), remarks))]


def _text(lines: Sequence[str]) -> bytes:
    return "\n".join(lines).encode(errors="backslashreplace")


REQUESTS: dict[bytes, Callable[..., list[bytes]]] = {
    b"optimize": _optimize,
    b"survey": _survey,
    b"fault": _fault,
    b"remarks": _remarks,
}
