"""Writes new instructions into a module that `hipc.backend.reader` has read. For example:

    with editor.replacing(call):
        doubled = editor.assign(f"shl {call.operands[0]}, 1")
        editor.write(f"{call.result} = add i32 {doubled}, 1")

An editor writes straight-line code. For new blocks, there are the reader's `Block` and `Function.prepend`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from hipc.backend.reader import Instruction
from hipc.isel.writer import Writer


class Editor(Writer):
    """What is written inside each `with` is put in place at its end, and has the source line of the old instruction.

    Each editor of a module needs its own `prefix`, so that the names of new values differ.
    """

    def before(self, instruction: Instruction) -> AbstractContextManager[None]:
        return self._writing(instruction, instruction.insert_before)

    def after(self, instruction: Instruction) -> AbstractContextManager[None]:
        return self._writing(instruction, instruction.insert_after)

    def replacing(self, instruction: Instruction) -> AbstractContextManager[None]:
        return self._writing(instruction, instruction.replace)

    @contextmanager
    def _writing(self, instruction: Instruction, put: Callable[..., None]) -> Iterator[None]:
        location = instruction.metadata.get("dbg")
        self.lines, self.location = [], f", !dbg {location}" if location else ""
        yield
        put(*self.lines)
