"""The host compiler's assembly: the stubs and variables in it, and the tables that register them with the runtime.

A stub must pass its own address, which C++ cannot spell for every overload and instance. So it passes that of
`THIS_KERNEL`, a function that does not exist, and the stub's symbol is put in its place here. The tables have the
layout of the structures in `include/hipc_source.h`.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Mapping

from hipc.base.source import encode

THIS_KERNEL = "__hipc_this_kernel"
SHADOW_SUFFIX = "__hipc_shadow"  # on the host's stand-in for a `__managed__` variable
FILE_TABLE = "__hipc_file"
OWN_IMAGE, LINKED_IMAGE = "__hipc_own_image", "__hipc_linked_image"
NVIDIA_MARK = "__hipc_for_nvidia"  # tells a link, which seldom names the architecture, that it is NVIDIA's
RELOCATABLE_SECTION = ".hipc.relocatable"

_OBJECT = re.compile(r"^\s*\.(?:type\s+([^\s,]+),\s*[@%](?:gnu_unique_)?object|comm\s+([^\s,]+),)", re.MULTILINE)
_FUNCTION = re.compile(r"\s*\.type\s+([^\s,]+),\s*[@%]function")


class Assembly:
    def __init__(self, text: str) -> None:
        self.stubs: list[str] = []
        pieces, done = [], 0
        for use in re.finditer(THIS_KERNEL, text):
            line = text[text.rfind("\n", 0, use.start()) + 1 : use.start()].lstrip()
            if line.startswith((".", "#")):  # debug information, or a comment
                continue
            stub = _function_around(text, use.start())
            pieces += [text[done : use.start()], stub]
            done = use.end()
            if stub not in self.stubs[-1:]:
                self.stubs.append(stub)
        self._text = "".join([*pieces, text[done:]])

    @property
    def variables(self) -> list[str]:
        return [typed or common for typed, common in _OBJECT.findall(self._text)]

    def is_private(self, symbol: str) -> bool:
        return not re.search(rf"\.(?:globl|weak)\s+{re.escape(symbol)}\s", self._text)

    def digest(self, source: str) -> str:
        """Tells this file from the others of a program."""
        return f"{zlib.crc32(encode(source + self._text)):08x}"

    def hide(self, symbols: Iterable[str]) -> None:
        """Keep variables to this file, so that two files may each have a device variable of the same name."""
        for symbol in symbols:
            self._text = re.sub(rf"\n\s*\.globl\s+{re.escape(symbol)}(?=\s)", "", self._text)

    def registering(
        self, image: str, kernels: Mapping[str, str], variables: Mapping[str, str], shares_memory: bool
    ) -> str:
        """The text, with tables that pair each of its symbols with one in the device code at the symbol `image`."""
        entries = [*kernels.items(), *variables.items()]
        lines = [self._text, '.section .data.rel.ro,"aw"', ".balign 8", f"{FILE_TABLE}:"]
        lines.append(f".quad {image}, .Lhipc_entries, {len(kernels)}, {len(variables)}, {int(shares_memory)}")
        lines.append(".Lhipc_entries:")
        lines += [f".quad {host}, .Lhipc_symbol{number}" for number, (host, _) in enumerate(entries)]
        lines += [f".Lhipc_symbol{number}: .asciz {_quoted(device)}" for number, (_, device) in enumerate(entries)]
        return "\n".join([*lines, ""])


def image(symbol: str, path: str) -> str:
    """Assembly that embeds a file of device code."""
    lines = [".section .rodata", ".balign 16", ".Lhipc_code:", f".incbin {_quoted(path)}", ".Lhipc_code_end:"]
    lines += [".data", ".balign 8", f".hidden {symbol}"]
    if symbol == LINKED_IMAGE:
        lines.append(f".globl {symbol}")
    lines += [f"{symbol}: .quad 0, .Lhipc_code, .Lhipc_code_end - .Lhipc_code"]
    return "\n".join([*lines, ""])


def relocatable(path: str) -> str:
    """Assembly that carries a file of unlinked device code, in a section that the host's linker leaves out."""
    return f'.hidden {LINKED_IMAGE}\n.section {RELOCATABLE_SECTION},"e"\n.incbin {_quoted(path)}\n'


def _function_around(text: str, position: int) -> str:
    while True:
        position = text.rindex(".type", 0, position)
        if found := _FUNCTION.match(text, position):
            return found[1]


def _quoted(text: str) -> str:
    plain = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-"
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in encode(text)) + '"'
