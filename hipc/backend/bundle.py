"""Clang's offload bundle: code objects for several AMD architectures in one file, of which the runtime picks one."""

import struct
from collections.abc import Mapping

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
HOST_ENTRY = "host-x86_64-unknown-linux-gnu-"  # the format requires one, though it is empty
DEVICE_PREFIX = "hipv4-amdgcn-amd-amdhsa--"
PAYLOAD_ALIGNMENT = 4096

_ENTRY = struct.Struct("<QQQ")  # offset, size, length of the id


def bundle(code_objects: Mapping[str, bytes]) -> bytes:
    """The keys are target ids, such as `gfx1100` and `gfx90a:xnack-`."""
    entries = {HOST_ENTRY.encode(): b""}
    for target_id, code in code_objects.items():
        processor, *features = target_id.split(":")
        entries[(DEVICE_PREFIX + ":".join([processor, *sorted(features)])).encode()] = code
    header = MAGIC + struct.pack("<Q", len(entries))
    data = bytearray(len(header) + sum(_ENTRY.size + len(name) for name in entries))
    for name, code in entries.items():
        data += bytes(-len(data) % PAYLOAD_ALIGNMENT)
        header += _ENTRY.pack(len(data), len(code), len(name)) + name
        data += code
    data[: len(header)] = header
    return bytes(data)


def code_objects(data: bytes) -> list[bytes]:
    """Those in a bundle. Raises `ValueError` or `struct.error` if it is damaged."""
    (count,) = struct.unpack_from("<Q", data, len(MAGIC))
    position, found = len(MAGIC) + 8, []
    for _ in range(count):
        offset, size, name_size = _ENTRY.unpack_from(data, position)
        position += _ENTRY.size + name_size
        if offset + size > len(data):
            raise ValueError("an entry lies past the end")
        if size:
            found.append(data[offset : offset + size])
    if not found:
        raise ValueError("there is no code object")
    return found
