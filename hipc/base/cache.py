"""Where hipc keeps the parser's tables and the library's index, which take a second to build.

A file is its data after a checksum, which also covers a stamp of what the data was built from. So one test finds both a
file that is out of date and one that is damaged, and either is built again.
"""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress

_CHECKSUM_SIZE = 4


def cached(name: str, stamp: bytes, build: Callable[[], bytes]) -> memoryview:
    folder = _private_folder()
    if folder is None:
        return memoryview(build())
    path = os.path.join(folder, name)
    with suppress(OSError), open(path, "rb") as file:
        checksum = file.read(_CHECKSUM_SIZE)
        kept = file.read()
        if checksum == _checksum(stamp, kept):
            return memoryview(kept)
    data = build()
    with suppress(OSError):
        with open(f"{path}.{os.getpid()}", "wb") as output:
            output.write(_checksum(stamp, data) + data)
        os.replace(output.name, path)
    return memoryview(data)


def _checksum(stamp: bytes, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(stamp)).to_bytes(_CHECKSUM_SIZE)


def _private_folder() -> str | None:
    """The user's own cache folder, or None if there is no folder that only this user can write."""
    folder = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "hipc")
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.stat(folder)
    except OSError:
        return None
    is_private = status.st_uid == os.getuid() and not status.st_mode & 0o022
    return folder if is_private else None
