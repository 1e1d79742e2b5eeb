"""Formats a device's `printf` call with the host's C library, as the vendors' runtimes do."""

import ctypes
import io
import re
import sys

from tests.emulators import EmulatorError

CONVERSION = re.compile(rb"%(?P<options>[-+ #0]*(?:\*|\d*)(?:\.(?:\*|\d*))?)(?P<length>hh|h|ll|[lLjzt])?(?P<letter>.?)")

_snprintf = ctypes.CDLL(None).snprintf


def _format(conversion, *arguments):
    text = ctypes.create_string_buffer(_snprintf(None, ctypes.c_size_t(0), conversion, *arguments) + 1)
    _snprintf(text, ctypes.c_size_t(len(text)), conversion, *arguments)
    return text.raw[:-1]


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
        return _format(match[0].replace(b"L", b""), *arguments)

    return CONVERSION.sub(convert, template).decode(errors="backslashreplace")


class Rocm:
    """ROCm's reader of the printf buffer (clr 6.2: `InitPrintf`, `PrintfDbg::output` and `format`), faults and all."""

    ESCAPE = re.compile(rb"\\([abfnrv]|72)")  # there is none for a backslash
    ESCAPED = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"v": b"\v", b"72": b":"}  # noqa: RUF012
    PIECE = re.compile(rb"(?P<text>[^%]+)|%(?P<percent>%)|%[^diouxXfFeEgGaAcspn]*(?P<letter>.?)", re.DOTALL)

    def __init__(self, entries):
        """`entries` is the metadata's `amdhsa.printf`."""
        self.formats = {}
        for entry in entries:
            escaped = entry.encode(errors="surrogateescape").split(b":", 2)[2]
            key, comma, text = self.ESCAPE.sub(lambda match: self.ESCAPED[match[1]], escaped).partition(b",")
            if comma:
                self.formats[int(key, 16)] = text

    def print(self, records):
        while records:
            control = int.from_bytes(records[:4], "little")
            record, records = records[4 : control >> 2], records[control >> 2 :]
            if control & 2:
                template, arguments = self.formats[int.from_bytes(record[:8], "little")], record[8:]
                if len(template) % 8 == 7 and not arguments:
                    raise EmulatorError(f"ROCm would write beyond its copy of {template!r}, in the host's heap")
            else:
                template = record.partition(b"\0")[0]
                arguments = record[len(template) + 8 & -8 :]
            text = b"".join(self._pieces(template, io.BytesIO(arguments)))
            (sys.stderr if control & 1 else sys.stdout).write(text.decode(errors="backslashreplace"))

    def _pieces(self, template, arguments):
        for piece in self.PIECE.finditer(template):
            letter, start = piece["letter"], arguments.tell()
            if letter is None:
                yield piece["text"] or piece["percent"]
                continue
            stars = piece[0].count(b"*")
            if not letter or len(arguments.getvalue()) < start + 8 * (stars + 1):
                return
            if re.search(rb"[L$]|ls", piece[0]):
                raise EmulatorError(f"the host's printf would read {piece[0]!r} from where ROCm put nothing")
            values = [ctypes.c_int64.from_buffer_copy(arguments.read(8)) for _ in range(stars)]
            if letter == b"s":
                text = _format(piece[0], *values, arguments.getvalue()[arguments.tell() :])
                arguments.read(len(text) + 8 & -8)  # by what it printed, not by what the record holds
            else:
                value = (ctypes.c_double if letter in b"aAeEfFgG" else ctypes.c_int64).from_buffer_copy(
                    arguments.read(8)
                )
                text = b"" if letter == b"n" else _format(piece[0], *values, value)
            yield text
