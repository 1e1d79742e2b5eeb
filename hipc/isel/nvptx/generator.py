"""From `hipc.ir` to PTX."""

from __future__ import annotations

import re

from hipc import ir
from hipc.isel.generator import Code, Form, Generator
from hipc.isel.nvptx import pipeline, ptx_version, ptxas_faults
from hipc.isel.nvptx.emitter import NvptxEmitter

# What a later part has in common with the first: the heading, and the variables that it only refers to.
_REPEATS = re.compile(rb"\A(?s:.*?)\.address_size 64\n|^\.(?:extern|weak) \.(?:global|const) .*\n", re.MULTILINE)


class NvptxGenerator(Generator):
    binary_form = "asm"

    def emit(self, module: ir.Module) -> Code:
        if self.level and pipeline.short_is_enough(module):
            return Code(NvptxEmitter(module, self.configuration, inlines_all=True).emit(), pipeline.SHORT)
        return Code(NvptxEmitter(module, self.configuration).emit(), self.standard_passes)

    def machine(self) -> tuple[str, str, list[str], int]:
        return NvptxEmitter.triple, self.target.name, [f"+ptx{self.target.ptx_version}"], max(self.level, 1)

    def can_join(self, form: Form) -> bool:
        return form == "asm"

    def join(self, parts: list[bytes], form: Form) -> bytes:
        if form != "asm":
            return super().join(parts, form)
        ptx = parts[0] + b"".join(_REPEATS.sub(b"", each) for each in parts[1:])
        return ptx_version.declare(ptxas_faults.avoid(ptx))
