"""Links LLVM's relocatable AMDGPU objects into the shared object that ROCm loads.

ROCm's loader checks little, and a file that breaks one of these rules loads wrongly or has no kernels:

- Every global symbol is in both tables. The loader reads `.symtab`, and comgr reads `.dynsym`.
- Loadable segments ascend from address 0, and the table of sections comes last.
- `.rela.dyn` links to a symbol table and names no section of its own.

The objects are parts of one module. Where several define a global symbol, the first definition serves them all.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence

from hipc.backend import elf, metadata
from hipc.backend.elf import ALLOCATE, EXECUTE, WRITE, Section
from hipc.backend.pool import Failure

PAGE = 0x1000
SHARED_OBJECT = 3
SEGMENT_FLAGS = {ALLOCATE: 4, ALLOCATE | EXECUTE: 5, ALLOCATE | WRITE: 6}  # of each loadable segment, in order
PT_LOAD, PT_DYNAMIC, PT_NOTE = 1, 2, 4

ABS64, RELATIVE64 = 3, 13
# For each type of relocation: whether it is relative to its own place, the bytes written, and the low bits dropped.
RELOCATIONS = {
    ABS64: (False, 8, 0),
    4: (True, 4, 0),  # REL32
    5: (True, 8, 0),  # REL64
    6: (False, 4, 0),  # ABS32, in debugging sections
    10: (True, 4, 0),  # REL32_LO
    11: (True, 4, 32),  # REL32_HI
}


def link(objects: Sequence[bytes]) -> bytes:
    return _Linker([elf.read(data) for data in objects]).link()


class _Linker:
    def __init__(self, objects: list[elf.Object]) -> None:
        self.objects = objects
        self.definitions: dict[bytes, tuple[elf.Object, elf.Symbol]] = {}  # of the global symbols
        for part in objects:
            for symbol in part.symbols:
                if symbol.is_global and symbol.section != elf.UNDEFINED:
                    self.definitions.setdefault(symbol.name, (part, symbol))
        self.places: dict[Section, tuple[Section, int]] = {}  # of each input: its output, and its offset there
        self.merged = {
            section.name: section
            for section in (
                Section(b".rodata", elf.PROGBITS, ALLOCATE),
                Section(b".text", elf.PROGBITS, ALLOCATE | EXECUTE),
                Section(b".data", elf.PROGBITS, ALLOCATE | WRITE),
                Section(b".bss", elf.NOBITS, ALLOCATE | WRITE),
            )
        }
        for part in objects:
            for section in part.sections:
                self.gather(section)
        rodata, text, data, bss, *debugging = self.merged.values()
        self.note = Section(b".note", elf.NOTES, ALLOCATE, 4, metadata.merge([part.note for part in objects]))
        self.dynsym = Section(b".dynsym", elf.DYNSYM, ALLOCATE, 8, info=1, entry_size=elf.SYMBOL.size)
        self.hash = Section(b".hash", elf.HASH, ALLOCATE, 4, entry_size=4)
        self.dynstr = Section(b".dynstr", elf.STRTAB, ALLOCATE)
        self.rela = Section(b".rela.dyn", elf.RELA, ALLOCATE, 8, entry_size=elf.RELOCATION.size)
        self.dynamic = Section(b".dynamic", elf.DYNAMIC, ALLOCATE | WRITE, 8, entry_size=16)
        self.symtab = Section(b".symtab", elf.SYMTAB, 0, 8, entry_size=elf.SYMBOL.size)
        self.strtab = Section(b".strtab", elf.STRTAB)
        self.shstrtab = Section(b".shstrtab", elf.STRTAB)
        for output, _, kind, *_ in self.relocations():
            if kind == ABS64 and output.flags & ALLOCATE:
                self.rela.size += elf.RELOCATION.size
        used = {output for output, _ in self.places.values()}
        if self.rela.size:
            used.add(self.rela)
        self.sections = [
            Section(b"", 0, alignment=0),
            *(self.note, self.dynsym, self.hash, self.dynstr),
            *(section for section in (self.rela, rodata) if section in used),
            *(text, self.dynamic),
            *(section for section in (data, bss, *debugging) if section in used),
            *(self.symtab, self.strtab, self.shstrtab),
        ]

    def gather(self, section: Section) -> None:
        if section.name.startswith(b".debug_"):
            output = self.merged.setdefault(section.name, Section(section.name, elf.PROGBITS))
        elif section.flags & ALLOCATE and section.type != elf.NOTES:
            output = self.merged[_output_name(section)]
        else:
            return
        start = _align(output.size, section.alignment)
        self.places[section] = output, start
        if section.type != elf.NOBITS:
            output.data = output.data.ljust(start, b"\0") + section.data
        output.size = start + section.size
        output.alignment = max(output.alignment, section.alignment)

    def link(self) -> bytes:
        # No table changes its size when addresses change, so once through gives the sizes and again the contents.
        self.write_tables()
        self.lay_out()
        self.write_tables()
        self.relocate()
        return self.image()

    def address(self, part: elf.Object, symbol: elf.Symbol) -> int:
        if symbol.is_global and symbol.name in self.definitions:
            part, symbol = self.definitions[symbol.name]
        if symbol.section == elf.UNDEFINED:
            raise Failure(f"it needs the function '{symbol.name.decode(errors='replace')}', which no GPU has")
        if symbol.section == elf.ABSOLUTE:
            return symbol.value
        output, start = self.places[part.sections[symbol.section]]
        return output.address + start + symbol.value

    def symbols(self) -> Iterator[elf.Symbol]:
        """The functions and variables, as the output has them."""
        for part in self.objects:
            for symbol in part.symbols:
                if symbol.type not in (elf.OBJECT, elf.FUNCTION) or symbol.section in (elf.UNDEFINED, elf.ABSOLUTE):
                    continue
                if symbol.is_global and self.definitions[symbol.name][0] is not part:
                    continue
                output, _ = self.places[part.sections[symbol.section]]
                yield symbol._replace(section=self.sections.index(output), value=self.address(part, symbol))

    def write_tables(self) -> None:
        null, symbols = elf.Symbol(b"", 0, 0, 0, 0, 0), list(self.symbols())
        exported = [symbol for symbol in symbols if symbol.is_global]
        private = [null, *(symbol for symbol in symbols if not symbol.is_global)]
        self.write_symbols(self.dynsym, self.dynstr, [null, *exported])
        self.write_symbols(self.symtab, self.strtab, private + exported)
        self.symtab.info = len(private)

        count = len(exported) + 1
        buckets, chains = [0] * count, [0] * count
        for index, symbol in enumerate(exported, 1):
            bucket = elf.symbol_hash(symbol.name) % count
            chains[index], buckets[bucket] = buckets[bucket], index
        self.hash.data = struct.pack(f"<{2 + 2 * count}I", count, count, *buckets, *chains)

        # DT_RELA, DT_RELASZ and DT_RELAENT; then DT_SYMTAB, DT_SYMENT, DT_STRTAB, DT_STRSZ, DT_HASH and DT_NULL.
        tags = {7: self.rela.address, 8: self.rela.size, 9: elf.RELOCATION.size} if self.rela.size else {}
        tags |= {6: self.dynsym.address, 11: elf.SYMBOL.size, 5: self.dynstr.address, 10: len(self.dynstr.data)}
        tags |= {4: self.hash.address, 0: 0}
        self.dynamic.data = b"".join(struct.pack("<QQ", *entry) for entry in tags.items())
        self.hash.link = self.rela.link = self.sections.index(self.dynsym)
        self.dynamic.link = self.dynsym.link

        names = elf.Strings()
        self.section_names = [names.add(section.name) for section in self.sections]
        self.shstrtab.data = bytes(names.data)

    def write_symbols(self, table: Section, strings: Section, symbols: list[elf.Symbol]) -> None:
        names = elf.Strings()
        table.data = b"".join(elf.SYMBOL.pack(names.add(name), *rest) for name, *rest in symbols)
        table.link, strings.data = self.sections.index(strings), bytes(names.data)

    def lay_out(self) -> None:
        """Each segment gets pages of its own in memory, yet the file holds no padding for them."""
        offset, shift, flags = elf.HEADER.size + elf.SEGMENT.size * (len(SEGMENT_FLAGS) + 2), 0, ALLOCATE
        page = max(PAGE, *(section.alignment for section in self.sections))
        for section in self.sections[1:]:
            if section.flags != flags:
                flags, shift = section.flags, shift + page
            section.size = section.size or len(section.data)
            section.offset = _align(offset, section.alignment)
            section.address = section.offset + shift if flags else 0
            if section.type != elf.NOBITS:
                offset = section.offset + section.size

    def relocations(self) -> Iterator[tuple[Section, int, int, elf.Object, elf.Symbol, int]]:
        """Of each: the output section, the offset there, its type, its object, its symbol and its addend."""
        for part in self.objects:
            for table in part.sections:
                if table.type == elf.RELA and (place := self.places.get(part.sections[table.info])):
                    for offset, kind, symbol, addend in elf.RELOCATION.iter_unpack(table.data):
                        yield place[0], place[1] + offset, kind, part, part.symbols[symbol], addend

    def relocate(self) -> None:
        contents = {section: bytearray(section.data) for section in (self.rela, *self.merged.values())}
        for output, offset, kind, part, symbol, addend in self.relocations():
            value, place = self.address(part, symbol) + addend, output.address + offset
            if kind == ABS64 and output.flags & ALLOCATE:
                contents[self.rela] += elf.RELOCATION.pack(place, RELATIVE64, 0, value)
                continue
            if kind not in RELOCATIONS:
                raise Failure(f"it needs a relocation of type {kind}")
            relative, size, shift = RELOCATIONS[kind]
            bits = (value - place if relative else value) >> shift
            contents[output][offset : offset + size] = (bits % 256**size).to_bytes(size, "little")
        for section, data in contents.items():
            section.data = bytes(data)

    def segments(self) -> Iterator[bytes]:
        def segment(type: int, flags: int, sections: list[Section], alignment: int) -> bytes:
            first, last = sections[0], sections[-1]
            stored = next(section for section in reversed(sections) if section.type != elf.NOBITS)
            sizes = stored.offset + stored.size - first.offset, last.address + last.size - first.address
            return elf.SEGMENT.pack(type, flags, first.offset, first.address, first.address, *sizes, alignment)

        for section_flags, flags in SEGMENT_FLAGS.items():
            members = [section for section in self.sections if section.flags == section_flags]
            if section_flags == ALLOCATE:
                members.insert(0, self.sections[0])  # the null section, which is at 0 like the file's header
            yield segment(PT_LOAD, flags, members, max(PAGE, *(member.alignment for member in members)))
        yield segment(PT_DYNAMIC, 6, [self.dynamic], 8)
        yield segment(PT_NOTE, 4, [self.note], 4)

    def image(self) -> bytes:
        segments, first = list(self.segments()), self.objects[0]
        table = _align(self.shstrtab.offset + self.shstrtab.size, 8)
        sizes = elf.HEADER.size, elf.SEGMENT.size, len(segments), elf.SECTION.size, len(self.sections)
        identity = first.identity, SHARED_OBJECT, first.machine, 1, 0
        image = bytearray(elf.HEADER.pack(*identity, elf.HEADER.size, table, first.flags, *sizes, sizes[-1] - 1))
        image += b"".join(segments)
        for section in self.sections:
            if section.data:
                image += bytes(section.offset - len(image)) + section.data
        image += bytes(table - len(image))
        for name, section in zip(self.section_names, self.sections, strict=True):
            place = section.address, section.offset, section.size
            details = section.link, section.info, section.alignment, section.entry_size
            image += elf.SECTION.pack(name, section.type, section.flags, *place, *details)
        return bytes(image)


def _output_name(section: Section) -> bytes:
    if section.type == elf.NOBITS:
        return b".bss"
    if section.flags & EXECUTE:
        return b".text"
    return b".data" if section.flags & WRITE else b".rodata"


def _align(offset: int, alignment: int) -> int:
    return offset + -offset % alignment
