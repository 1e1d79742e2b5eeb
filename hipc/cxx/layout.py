"""Where a class's bases and members lie, by the Itanium C++ ABI (section 2.4), which both vendors follow."""

from __future__ import annotations

from collections.abc import Iterator

from hipc.cxx import classes, declarators
from hipc.model.symbols import ClassScope
from hipc.model.types import Array, Class, Field, Pointer, Reference, Type
from hipc.parsing.outline import CONSTRUCTOR, DESTRUCTOR


def align(offset: int, alignment: int) -> int:
    return (offset + alignment - 1) // alignment * alignment


def lay_out(cls: Class, members: ClassScope) -> None:
    packing = 0
    packed = False
    alignment = 1
    if cls.definition:
        specifier, scope = cls.definition
        assert specifier.body
        packing = specifier.body.run.packing_at(specifier.body.start)
        packed = classes.has_attribute(specifier.attributes, "packed")
        alignment = declarators.requested_alignment(specifier.attributes, scope) or 1
    bits = size = 0  # the end of the data, and the end of everything, empty bases included
    empties: set[tuple[Type, int]] = set()
    bases = members.bases
    if members.is_dynamic:
        # The first dynamic base comes first, and shares its pointer to the virtual table.
        primary = [base for base in bases if classes.is_dynamic(base.type)][:1]
        bases = primary + [base for base in bases if base not in primary]
        if not primary:
            bits = 8 * Pointer.size
            alignment = max(alignment, 1 if packed else min(Pointer.alignment, packing or Pointer.alignment))
    for field in bases + members.fields:
        type = field.type
        classes.complete(type.element if isinstance(type, Array) and type.length is None else type, field.where)
        tight = (packed or field.packed) and not field.is_base
        needed = max(1 if tight else field.typedef_alignment or type.alignment, field.alignment)
        if packing:
            needed = min(needed, packing)
        start = 0 if cls.is_union else bits
        if field.width is not None:
            end = _place_bits(field, field.width, start, may_straddle=tight or packing > 0)
            if not field.name:
                needed = 1
        else:
            is_empty_base = field.is_base and not type.data_size
            field.offset = 0 if is_empty_base else align(align(start, 8) // 8, needed)
            # Two subobjects of one type may not share an address.
            while not cls.is_union and not empties.isdisjoint(_empty_subobjects(type, field.offset)):
                field.offset = max(field.offset + needed, align(align(start, 8) // 8, needed))
            empties.update(_empty_subobjects(type, field.offset))
            if is_empty_base:
                end = start
                size = max(size, field.offset + type.size)
            else:
                occupied = type.data_size if field.is_base else type.size
                end = 8 * (field.offset + occupied)
                size = max(size, field.offset)
        bits = max(bits, end)
        alignment = max(alignment, needed)
    data_size = align(bits, 8) // 8
    cls.size = align(max(size, data_size, 1), alignment)
    cls.alignment = alignment
    cls.unpadded_size = cls.size if data_size and _is_plain_old_data(cls) else data_size


def _place_bits(field: Field, width: int, start: int, may_straddle: bool) -> int:
    unit = 8 * field.type.size
    if width == 0 or (not may_straddle and start // unit != (start + width - 1) // unit):
        start = align(start, unit)
    start = align(start, 8 * field.alignment or 1)
    field.offset, field.bit = divmod(start, 8)
    return start + width


def _empty_subobjects(type: Type, offset: int) -> Iterator[tuple[Type, int]]:
    cls = type.innermost()
    if isinstance(cls, Class):
        if not cls.data_size:
            yield cls, offset
        for field in classes.subobjects(cls):
            yield from _empty_subobjects(field.type, offset + field.offset)


def _is_plain_old_data(type: Type) -> bool:
    """In C++03's sense. A derived class may use the tail padding of a base only if the base is not plain old data."""
    if not isinstance(type, Class):
        return not isinstance(type, Reference)
    members = classes.members_of(type)
    if members.is_dynamic:
        return False
    for pending in members.declarations:
        declaration = pending.declaration
        texts = pending.declaration.span.texts
        copies = "operator=" in declaration.names and type.name in texts[texts.index("operator") :]
        special = copies or not {CONSTRUCTOR, DESTRUCTOR}.isdisjoint(declaration.names)
        if special and texts[-2] not in ("default", "delete"):
            return False
        if declaration.access != "public" and classes.is_field(declaration):
            return False
    return not members.bases and all(
        _is_plain_old_data(each.type.innermost()) and not each.default for each in members.fields
    )
