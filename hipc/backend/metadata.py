"""The ELF note in which an AMD code object describes its kernels. It holds a MessagePack map.

A compilation in one part never looks inside it, so `msgpack` is imported only on use.
"""

from __future__ import annotations

from typing import Any

from hipc.backend import elf

OWNER = b"AMDGPU\0"
NOTE_TYPE = 32  # NT_AMDGPU_METADATA


def decode(note: bytes) -> dict[str, Any]:
    import msgpack

    _, size, _ = elf.NOTE.unpack_from(note)
    start = elf.NOTE.size + len(_padded(OWNER))
    fields: dict[str, Any] = msgpack.unpackb(note[start : start + size], unicode_errors="surrogateescape")
    return fields


def encode(fields: dict[str, Any]) -> bytes:
    import msgpack

    contents = msgpack.packb(fields, unicode_errors="surrogateescape")
    return elf.NOTE.pack(len(OWNER), len(contents), NOTE_TYPE) + _padded(OWNER) + _padded(contents)


def merge(notes: list[bytes]) -> bytes:
    """One note that lists the kernels and the formats of all. The other fields are the same in each."""
    if len(notes) == 1:
        return notes[0]
    merged, *others = map(decode, notes)
    for fields in others:
        for key in ("amdhsa.kernels", "amdhsa.printf"):
            if key in fields:
                merged.setdefault(key, []).extend(fields[key])
    return encode(dict(sorted(merged.items())))


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)
