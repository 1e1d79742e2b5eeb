"""Bytes of hipc's own inside an output file, in a place that the file's other readers pass over.

An ELF file gets a section that is not loaded, PTX gets comments, and SPIR-V gets strings that nothing refers to.
"""

from __future__ import annotations

import re
import struct
import zlib

from hipc.backend import elf

NAME = b".hipc.signatures"

_ELF = b"\x7fELF"
_SPIRV = struct.pack("<I", 0x07230203)
_SPIRV_HEADER_SIZE = 20
_SPIRV_BOUND = 12  # the offset of the next free id
_OP_STRING = 7
# Capabilities, extensions, imports, the memory model, entry points and execution modes come before any string.
_BEFORE_STRINGS = (17, 10, 11, 14, 15, 16, 331)
_LINE_BYTES = 48


def attach(file: bytes, contents: bytes) -> bytes:
    if file.startswith(_ELF):
        return _with_section(file, contents)
    if file.startswith(_SPIRV):
        return _with_strings(file, _lines(_checksum(file) + contents))
    return file + b"".join(b"// " + line + b"\n" for line in _lines(contents))


def attachment(file: bytes) -> bytes:
    """Empty if the file has none. A damaged file raises whatever reading it runs into."""
    if file.startswith(_ELF):
        return next((section.data for section in elf.read(file).sections if section.name == NAME), b"")
    if not file.startswith(_SPIRV):
        return _from_lines(file)
    contents, checksum = _from_lines(file[: _end_of_strings(file)]), _checksum(file)
    if contents and not contents.startswith(checksum):
        raise ValueError("the module has changed")
    return contents.removeprefix(checksum)


def _lines(contents: bytes) -> list[bytes]:
    pieces = (contents[start : start + _LINE_BYTES] for start in range(0, len(contents), _LINE_BYTES))
    return [NAME + b" " + piece.hex().upper().encode() for piece in pieces]


def _from_lines(text: bytes) -> bytes:
    return bytes.fromhex(b"".join(re.findall(re.escape(NAME) + rb" ([0-9A-F]+)", text)).decode())


def _with_section(file: bytes, contents: bytes) -> bytes:
    """The sections' names and their table grow, so new copies of both go at the end."""
    *start, table, flags, header_size, segment_size, segments, section_size, count, names_index = (
        elf.HEADER.unpack_from(file)
    )
    headers = [list(each) for each in elf.SECTION.iter_unpack(file[table : table + count * section_size])]
    names_offset, names_size = headers[names_index][4:6]
    names = file[names_offset : names_offset + names_size] + NAME + b"\0"
    is_table_last = table + count * section_size == len(file)
    data = bytearray(file[:table] if is_table_last else file)
    headers[names_index][4:6] = len(data), len(names)
    data += names
    headers.append([names_size, elf.PROGBITS, 0, 0, len(data), len(contents), 0, 0, 1, 0])
    data += contents
    data += bytes(-len(data) % 8)
    sizes = header_size, segment_size, segments, section_size, count + 1
    elf.HEADER.pack_into(data, 0, *start, len(data), flags, *sizes, names_index)
    return bytes(data) + b"".join(elf.SECTION.pack(*each) for each in headers)


def _with_strings(module: bytes, lines: list[bytes]) -> bytes:
    (bound,) = struct.unpack_from("<I", module, _SPIRV_BOUND)
    position = _end_of(module, _BEFORE_STRINGS)
    data = bytearray(module[:position])
    struct.pack_into("<I", data, _SPIRV_BOUND, bound + len(lines))
    for number, line in enumerate(lines, bound):
        padded = line + bytes(4 - len(line) % 4)
        data += struct.pack("<HHI", _OP_STRING, 2 + len(padded) // 4, number) + padded
    return bytes(data) + module[position:]


def _checksum(module: bytes) -> bytes:
    """Of all that follows the strings. Nothing else would show that a module is cut short, which crashes drivers."""
    return zlib.crc32(module[_end_of_strings(module) :]).to_bytes(4, "little")


def _end_of_strings(module: bytes) -> int:
    return _end_of(module, (*_BEFORE_STRINGS, _OP_STRING))


def _end_of(module: bytes, opcodes: tuple[int, ...]) -> int:
    """The offset of a SPIR-V module's first instruction that is none of these."""
    position = _SPIRV_HEADER_SIZE
    while True:
        opcode, words = struct.unpack_from("<HH", module, position)
        if opcode not in opcodes or not words:
            return position
        position += 4 * words
