"""The text of a kernel's `printf`, and of the trap that a GPU's kernel reports.

A format goes through the C library one conversion at a time, so that no argument is taken on trust.
"""

from __future__ import annotations

import ctypes
import re
import struct
import sys
from collections.abc import Callable, Iterable, Sequence

from hipc.base.diagnostics import printable
from hipc.base.formats import CONVERSION, MAX_FIELD
from hipc.base.source import decode
from hipc.runtime.errors import KernelFault

BITS = {b"hh": 8, b"h": 16, b"": 32}

_snprintf = ctypes.pythonapi["PyOS_snprintf"]
_snprintf.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p]


def format_text(format: bytes, words: Iterable[int], read_string: Callable[[int], bytes]) -> bytes:
    """`words` are the arguments' 64 bits. A conversion that is unknown or has no argument is printed as it stands."""
    remaining = iter(words)

    def number(text: bytes) -> int:
        value = ctypes.c_int32(next(remaining)).value if text == b"*" else int(text or 0)
        return max(-MAX_FIELD, min(value, MAX_FIELD))

    def convert(match: re.Match[bytes]) -> bytes:
        flags, width_text, precision_text, size, letter = match.groups()
        if letter == b"%":
            return b"%"
        try:
            width = number(width_text)
            precision = -1 if precision_text is None else number(precision_text)
            word = next(remaining)
        except StopIteration:
            return match[0]
        value: object
        if letter in b"diouxX":
            bits = BITS.get(size, 64)
            integer = word % (1 << bits)
            if letter in b"di" and integer >= 1 << (bits - 1):
                integer -= 1 << bits
            value = ctypes.c_int64(integer)
            letter = b"ll" + letter
        elif letter == b"s":
            value = read_string(word)
        elif letter == b"c":
            value = word % 256
        elif letter == b"p":
            value = ctypes.c_void_p(word)
        else:
            value = ctypes.c_double(struct.unpack("<d", word.to_bytes(8, "little"))[0])
        room = abs(width) + max(precision, 0) + 400  # a double has at most 309 digits before its point
        if isinstance(value, bytes):
            room += len(value)
        text = ctypes.create_string_buffer(room)
        length = _snprintf(text, room, b"%" + flags + b"*.*" + letter, width, precision, value)
        return text.raw[:length]

    return CONVERSION.sub(convert, format)


def print_text(text: bytes) -> None:
    """Write what a kernel printed to `sys.stdout`, which a user may have replaced by an object with no encoding."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.decode(encoding, "backslashreplace"), end="")


def reported_trap(kernel: str, position: Sequence[int], line: int, file: bytes, condition: bytes) -> KernelFault:
    """A failed assertion, or without a condition a call of `__trap`. `position` is a block's index and a thread's."""
    x, y, z, thread_x, thread_y, thread_z = position
    block = (x, y, z)
    thread = (thread_x, thread_y, thread_z)
    place = f"in {kernel}, block {block}, thread {thread}"
    if not condition:
        return KernelFault(f"trap: the kernel called __trap\n  {place}", "trap", None, None, block, thread)
    heading = (b"%s:%d: trap: assertion failed: %s" % (file, line, condition)).decode(errors="backslashreplace")
    return KernelFault(f"{printable(heading)}\n  {place}", "trap", decode(file), line, block, thread)
