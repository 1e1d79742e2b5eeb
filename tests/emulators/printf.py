"""Formats a device's `printf` call with the host's C library, as the vendors' runtimes do."""

import ctypes
import re

from tests.emulators import EmulatorError

CONVERSION = re.compile(rb"%(?P<options>[-+ #0]*(?:\*|\d*)(?:\.(?:\*|\d*))?)(?P<length>hh|h|ll|[ljzt])?(?P<letter>.?)")

_snprintf = ctypes.CDLL(None).snprintf


def render(template, take_bytes, take_string):
    """The text that the format `template`, given as bytes, prints.

    `take_bytes(size)` gives the next argument, of 4 or 8 bytes, and `take_string()` the text of the next `%s`.
    """

    def take(kind):
        return kind.from_buffer_copy(take_bytes(ctypes.sizeof(kind)))

    def convert(match):
        letter = match["letter"]
        if letter == b"%":
            return letter
        arguments = [take(ctypes.c_int32) for _ in range(match["options"].count(b"*"))]
        if letter == b"s":
            arguments.append(take_string())
        elif letter and letter in b"aAeEfFgG":
            arguments.append(take(ctypes.c_double))
        elif letter and letter in b"cdiouxXp":
            wide = letter == b"p" or match["length"] not in (None, b"h", b"hh")
            arguments.append(take(ctypes.c_int64 if wide else ctypes.c_int32))
        else:
            raise EmulatorError(f"unknown printf conversion {match[0]!r}")
        text = ctypes.create_string_buffer(_snprintf(None, ctypes.c_size_t(0), match[0], *arguments) + 1)
        _snprintf(text, ctypes.c_size_t(len(text)), match[0], *arguments)
        return text.raw[:-1]

    return CONVERSION.sub(convert, template).decode(errors="replace")
