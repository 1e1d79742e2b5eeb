"""One file's unlinked device code, and its form as bytes inside an object file or an archive."""

from __future__ import annotations

import io
import pickle
import struct
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from hipc import ir
from hipc.base.diagnostics import CompileError, Diagnostic
from hipc.base.interpreter import run_deeply
from hipc.base.version import __version__
from hipc.ir.primitives import PRIMITIVES, Primitive

if TYPE_CHECKING:
    from hipc.targets import Configuration

MAGIC = b"\0hipc relocatable device code\0"
FORMAT = 3  # raise it with any change to the classes that are stored

_HEADER = struct.Struct("<64sQ")  # the version, and the size of what follows
_STORED_MODULES = ("hipc.ir.nodes", "hipc.abi.signatures", "hipc.base.source", "hipc.targets", __name__)

Linkable = ir.Function | ir.Global


class Relocatable(NamedTuple):
    """A *link name* is what every file calls an entity that is not private to one."""

    module: ir.Module
    configuration: Configuration
    definitions: dict[str, Linkable]  # by link name
    references: dict[Linkable, str]  # the placeholders for what other files must define, with their link names
    may_repeat: set[Linkable]  # the definitions that are inline, or a template's
    # Those of virtual calls, which have no code yet. Each has a link name, and this file's thunks by their marks.
    dispatchers: dict[ir.Function, tuple[str, dict[int, ir.Function]]]


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: object) -> str | None:
        """Code generation compares the rows of primitives by identity."""
        return value.name if isinstance(value, Primitive) else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: Any) -> Primitive:
        return PRIMITIVES[name]

    def find_class(self, module: str, name: str) -> type:
        """Only the IR's own data classes, so that an object file cannot make the linker run code."""
        found = super().find_class(module, name) if module in _STORED_MODULES and name.isidentifier() else None
        if not isinstance(found, type) or found.__module__ != module or name.startswith("_"):
            raise pickle.UnpicklingError(f"{module}.{name}")
        return found


def _version() -> bytes:
    return f"{FORMAT} {__version__}".encode()


def pack(relocatable: Relocatable) -> bytes:
    stream = io.BytesIO()
    run_deeply(lambda: _Pickler(stream, protocol=5).dump(relocatable))
    data = zlib.compress(stream.getvalue(), 1)
    return MAGIC + _HEADER.pack(_version(), len(data)) + data


def unpack(contents: bytes, file: str) -> Iterator[Relocatable]:
    """All that an object file or an archive holds."""
    at = 0
    while (at := contents.find(MAGIC, at)) >= 0:
        try:
            version, size = _HEADER.unpack_from(contents, at + len(MAGIC))
            if version.rstrip(b"\0") != _version():
                raise _refusal(file, "another version of hipc compiled its device code")
            start = at + len(MAGIC) + _HEADER.size
            at = start + size
            yield _Unpickler(io.BytesIO(zlib.decompress(contents[start:at]))).load()
        except (struct.error, zlib.error, pickle.UnpicklingError, AttributeError, KeyError, TypeError):
            raise _refusal(file, "its device code is damaged") from None


def _refusal(file: str, reason: str) -> CompileError:
    return CompileError([Diagnostic("error", f"cannot link this file, because {reason}; rebuild it", file)])
