"""What the steps of a program's build share: the request, the host's compiler, and a folder for scratch files."""

from __future__ import annotations

import os
from functools import cached_property
from itertools import count

from hipc.base.source import encode
from hipc.command import architectures
from hipc.command.flags import Request
from hipc.host.toolchain import Job

_LANGUAGES = {".cu": "cuda", ".cuh": "cuda", ".hip": "hip", ".c": "c"}
_LINKED = (".o", ".obj", ".a", ".so")


def language_of(path: str, request: Request) -> str | None:
    """None for a file that goes straight to the linker."""
    if path.endswith(_LINKED) or ".so." in os.path.basename(path):
        return None
    if request.language in (None, "c++"):  # CMake passes `-x c++` for a CUDA file that it has been told is C++
        suffix = os.path.splitext(path)[1]
        by_name = "c++" if suffix == ".C" else _LANGUAGES.get(suffix.lower(), "c++")
        return "c++" if by_name == "c" and request.language else by_name
    return request.language


class Workspace:
    def __init__(self, request: Request, compiler: list[str], folder: str) -> None:
        self.request, self.compiler, self.folder = request, compiler, folder
        self._numbers = count()

    @cached_property
    def architectures(self) -> list[str]:
        return architectures.for_program(self.request)

    @cached_property
    def alias_folder(self) -> str:
        from hipc.host import aliases

        folder = os.path.join(self.folder, "include")
        aliases.write(folder)
        return folder

    def path(self, suffix: str) -> str:
        """A new name in the folder."""
        return os.path.join(self.folder, f"{next(self._numbers)}.{suffix}")

    def write(self, suffix: str, data: bytes) -> str:
        with open(self.path(suffix), "wb") as file:
            file.write(data)
        return file.name

    def assemble(self, text: str, output: str) -> None:
        source = self.write("s", encode(text + '\n.section .note.GNU-stack,"",%progbits\n'))
        Job([*self.compiler, "-c", source, "-o", output]).finish()
