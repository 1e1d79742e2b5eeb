"""Reading source files, and finding the one that an `#include` means."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from hipc.base.diagnostics import CompileError, Diagnostic
from hipc.base.source import SourceFile, decode
from hipc.preprocessor import headers

MAX_FILE_SIZE = 16 << 20


def read_source(path: str | os.PathLike[str]) -> SourceFile:
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            return source_from(name, file.read(MAX_FILE_SIZE + 1))
    except IsADirectoryError:
        raise _refusal(name, "this is a folder, not a source file") from None
    except OSError as error:
        raise _refusal(name, f"cannot read this file: {error.strerror}") from None


def source_from(name: str, data: bytes | str) -> SourceFile:
    if len(data) > MAX_FILE_SIZE:
        raise _refusal(name, f"this file is larger than the limit of {MAX_FILE_SIZE >> 20} MiB")
    if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        raise _refusal(name, "this file is encoded as UTF-16; save it as UTF-8")
    text = data.removeprefix("\ufeff") if isinstance(data, str) else decode(data)
    if "\0" in text:
        raise _refusal(name, "this is a binary file, not source text")
    return SourceFile(name, text.replace("\r\n", "\n").replace("\r", "\n"))


def _refusal(name: str, message: str) -> CompileError:
    return CompileError([Diagnostic("error", message, name)])


class Found(NamedTuple):
    path: str  # empty for a header that is known by name
    resume: int = 0  # the index in the search path at which an `#include_next` in this file starts


class SearchPath:
    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = list(dict.fromkeys(map(os.path.normpath, folders)))

    def find(self, name: str, beside: str | None, start: int = 0) -> Found | None:
        """Look in the folder `beside`, if any, then along the path, then among the headers known by name."""
        if os.path.isabs(name):
            beside = ""
        if beside is not None and os.path.isfile(path := os.path.join(beside, name)):
            return Found(path)
        known = headers.is_known(name)
        for index, folder in enumerate(self._folders[start:], start):
            if os.path.isfile(path := os.path.join(folder, name)) and not (known and headers.is_sdk(folder)):
                return Found(path, index + 1)
        return Found("") if known else None
