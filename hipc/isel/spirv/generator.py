"""From `hipc.ir` to a SPIR-V module for OpenCL."""

from __future__ import annotations

from hipc import ir
from hipc.base.source import Token
from hipc.isel import split_calls
from hipc.isel.generator import Code, Generator
from hipc.isel.spirv import late, limits
from hipc.isel.spirv.emitter import SpirvEmitter
from hipc.simt import in_step


class SpirvGenerator(Generator):
    def prepare(self, module: ir.Module) -> list[tuple[Token, str]]:
        limits.check(module)
        warnings = split_calls.guard(module)
        in_step.rebuild_for_opencl(module)
        return warnings

    def emit(self, module: ir.Module) -> Code:
        return Code(SpirvEmitter(module, self.configuration).emit(), self.standard_passes)

    def machine(self) -> tuple[str, str, list[str], int]:
        return "spirv64v1.3-unknown-unknown", "", [], 0

    def finish(self, code: Code) -> Code:
        """`late` runs the same few passes at every level of optimisation."""
        return Code(late.finish(code.llvm_ir, self.configuration, self.optimize), [])
