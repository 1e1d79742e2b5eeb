"""From `hipc.ir` to PTX."""

from __future__ import annotations

import re

from hipc import ir
from hipc.isel.generator import Form, Generator
from hipc.isel.nvptx import ptx_version, ptxas_faults
from hipc.isel.nvptx.effort import THOROUGH
from hipc.isel.nvptx.emitter import NvptxEmitter

_CLEANUP = ["sroa", "simplify_cfg", "instruction_combine"]
_SHORT = [
    *("sroa", "always_inliner", "global_dead_code_eliminate", *_CLEANUP),
    *("loop_rotate", "loop_unroll", *_CLEANUP, "reassociate", "post_order_function_attributes"),
]
_INLINE_HINT = re.compile(r"^(attributes #.*) inlinehint", re.MULTILINE)

# What a later part has in common with the first: the heading, and the variables that it only refers to.
_REPEATS = re.compile(rb"\A(?s:.*?)\.address_size 64\n|^\.(?:extern|weak) \.(?:global|const) .*\n", re.MULTILINE)


class NvptxGenerator(Generator):
    binary_form = "asm"

    def emit(self, module: ir.Module) -> str:
        return NvptxEmitter(module, self.configuration).emit()

    def machine(self) -> tuple[str, str, list[str], int]:
        return NvptxEmitter.triple, self.target.name, [f"+ptx{self.target.ptx_version}"], max(self.gpu_level, 1)

    def finish(self, llvm_ir: str, passes: list[str]) -> tuple[str, list[str]]:
        if self.gpu_level and THOROUGH not in llvm_ir:
            return _INLINE_HINT.sub(r"\1 alwaysinline", llvm_ir), _SHORT
        return llvm_ir, passes

    def can_join(self, form: Form) -> bool:
        return form == "asm"

    def join(self, parts: list[bytes], form: Form) -> bytes:
        if form != "asm":
            return super().join(parts, form)
        ptx = parts[0] + b"".join(_REPEATS.sub(b"", each) for each in parts[1:])
        return ptx_version.declare(ptxas_faults.avoid(ptx))
