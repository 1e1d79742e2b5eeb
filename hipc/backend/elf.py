"""The records of a little-endian ELF64 file, and a reader for the relocatable objects that LLVM writes."""

from __future__ import annotations

from struct import Struct
from typing import NamedTuple

from hipc.base.records import record

# identity, type, machine, version, entry, program headers, section headers, flags, then sizes and counts
HEADER = Struct("<16sHHIQQQIHHHHHH")
SECTION = Struct("<IIQQQQIIQQ")  # name, type, flags, address, offset, size, link, info, alignment, entry size
SEGMENT = Struct("<IIQQQQQQ")  # type, flags, offset, address twice, size in the file, size in memory, alignment
SYMBOL = Struct("<IBBHQQ")  # name, binding and type, visibility, section, value, size
RELOCATION = Struct("<QIIq")  # offset, type, symbol, addend
NOTE = Struct("<III")  # size of the owner's name, size of the contents, type

# Types and flags of sections.
PROGBITS, SYMTAB, STRTAB, RELA, HASH, DYNAMIC, NOTES, NOBITS, DYNSYM = 1, 2, 3, 4, 5, 6, 7, 8, 11
WRITE, ALLOCATE, EXECUTE = 1, 2, 4

UNDEFINED, ABSOLUTE = 0, 0xFFF1  # in place of a symbol's section
OBJECT, FUNCTION = 1, 2  # types of symbol


@record
class Section:
    """`size` exceeds the length of `data` only in a section that takes no room in the file."""

    name: bytes
    type: int
    flags: int = 0
    alignment: int = 1
    data: bytes = b""
    size: int = 0
    link: int = 0
    info: int = 0
    entry_size: int = 0
    address: int = 0
    offset: int = 0


class Symbol(NamedTuple):
    name: bytes
    info: int
    visibility: int
    section: int
    value: int
    size: int

    @property
    def is_global(self) -> bool:
        return self.info >> 4 != 0

    @property
    def type(self) -> int:
        return self.info & 15


class Object(NamedTuple):
    identity: bytes
    machine: int
    flags: int
    sections: list[Section]
    symbols: list[Symbol]

    @property
    def note(self) -> bytes:
        return next(section.data for section in self.sections if section.type == NOTES)


def read(data: bytes) -> Object:
    identity, _, machine, _, _, _, table, flags, *_, count, names_index = HEADER.unpack_from(data)
    headers = list(SECTION.iter_unpack(data[table : table + count * SECTION.size]))

    def string(section: int, offset: int) -> bytes:
        start = headers[section][4] + offset
        return data[start : data.index(0, start)]

    sections = []
    for name, type, attributes, _, offset, size, link, info, alignment, _ in headers:
        contents = b"" if type == NOBITS else data[offset : offset + size]
        sections.append(
            Section(string(names_index, name), type, attributes, alignment or 1, contents, size, link, info)
        )
    symbol_table = next(section for section in sections if section.type == SYMTAB)
    symbols = [Symbol(string(symbol_table.link, name), *rest) for name, *rest in SYMBOL.iter_unpack(symbol_table.data)]
    return Object(identity, machine, flags, sections, symbols)


class Strings:
    """A string table that is being built."""

    def __init__(self) -> None:
        self.data = bytearray(1)

    def add(self, text: bytes) -> int:
        if not text:
            return 0
        self.data += text + b"\0"
        return len(self.data) - len(text) - 1


def symbol_hash(name: bytes) -> int:
    """The function of the System V ABI."""
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ value >> 24 & 0xF0) & 0x0FFFFFFF
    return value
