"""From `hipc.ir` to PTX."""

from __future__ import annotations

import re

from hipc import ir
from hipc.abi.signatures import ResourceReport
from hipc.analysis import memory
from hipc.base.source import Token
from hipc.isel.generator import Code, Form, Generator, can_inline_everything
from hipc.isel.nvptx import bit_counts, half_subnormals, pipeline, ptx_version, ptxas_faults, resources, strides
from hipc.isel.nvptx.emitter import NvptxEmitter

# What a later part has in common with the first: the heading, and the variables that it only refers to.
_REPEATS = re.compile(rb"\A(?s:.*?)\.address_size 64\n|^\.(?:extern|weak) \.(?:global|const) .*\n", re.MULTILINE)

MAX_SELECTED_SIZE = 128  # bytes of an array whose elements ptxas may keep in registers
# LLVM moves arithmetic down to its first use, past every branch on the way, and so keeps all its operands alive there.
NO_SINKING = {"instcombine-code-sinking": False, "disable-machine-sink": True}


class NvptxGenerator(Generator):
    binary_form = "asm"

    def prepare(self, module: ir.Module) -> list[tuple[Token, str]]:
        if self.level:
            bit_counts.count_beforehand(module)
            strides.mark_for_unrolling(module)
        return []

    def emit(self, module: ir.Module) -> Code:
        emitter = NvptxEmitter(module, self.configuration)
        if not self.level:
            return Code(emitter.emit(), self.standard_passes)
        has_arrays = memory.indexes_slots(module)
        is_short = not has_arrays and pipeline.short_is_enough(module)
        settles_memory = has_arrays or memory.copies_objects(module)
        if is_short or (settles_memory and can_inline_everything(module)):
            emitter.inline_everything()
        emitter.declare_heap()
        passes = pipeline.SHORT if is_short else self.standard_passes
        return Code(emitter.emit(), passes, settles_memory=settles_memory, rejoins_words=memory.packs_halves(module))

    def machine(self) -> tuple[str, str, list[str], int]:
        return NvptxEmitter.triple, self.target.name, [f"+ptx{self.target.ptx_version}"], max(self.level, 1)

    def options(self, code: Code) -> dict[str, bool]:
        """Shared and local memory get 32-bit addresses, unless that would keep a small array out of registers.

        ptxas can choose among registers by a subscript, but only if the array's address has 64 bits.
        """
        if any(size <= MAX_SELECTED_SIZE for size in code.indexed_sizes):
            return NO_SINKING
        return NO_SINKING | {"nvptx-short-ptr": True}

    def finish(self, code: Code) -> Code:
        if not code.rejoins_words:
            return code
        from hipc.backend.reader import Module
        from hipc.isel.nvptx import split_words

        module = Module(self.optimize(code.llvm_ir, code.passes))
        split_words.rejoin(module, self.configuration)
        return code._replace(llvm_ir=str(module), passes=["aggressive_dce"])

    def can_join(self, form: Form) -> bool:
        return form == "asm"

    def join(self, parts: list[bytes], form: Form) -> bytes:
        if form != "asm":
            return super().join(parts, form)
        ptx = parts[0] + b"".join(_REPEATS.sub(b"", each) for each in parts[1:])
        if self.configuration.fast_math:
            ptx = half_subnormals.keep(ptx)
        return ptx_version.declare(ptxas_faults.avoid(ptx))

    def resource_report(self, binary: bytes) -> ResourceReport:
        return resources.Ptx(binary, self.target)
