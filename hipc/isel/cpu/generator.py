"""From `hipc.ir` to an object file for this machine."""

from __future__ import annotations

import re
from collections.abc import Iterable

from hipc import ir
from hipc.abi.cpu import MAX_VALUES, PREFIX
from hipc.analysis.flow import instructions
from hipc.base.source import NAME, SourceFile, Token
from hipc.checks.passes import checked_program
from hipc.isel import barrier_zero
from hipc.isel.cpu.emitter import LINE_MARKER, CpuEmitter
from hipc.isel.generator import Code, Generator
from hipc.simt.contraction import contract
from hipc.simt.flatten import flatten, function_addresses
from hipc.simt.program import MAX_LOCAL_MEMORY, local_bytes, replace_oversized_frames


class CpuGenerator(Generator):
    highest_level = 3

    def prepare(self, module: ir.Module) -> list[tuple[Token, str]]:
        barrier_zero.guard(module)
        return []

    def emit(self, module: ir.Module) -> Code:
        flat = flatten(module, marks_lines=self.configuration.line_tables and not self.level)
        replace_oversized_frames(flat)
        if self.configuration.contract:
            for function in flat.functions:
                contract(function)
        program = checked_program(flat, self.configuration)
        emitter = CpuEmitter(program, function_addresses(module), self.configuration)
        imports = tuple((PREFIX + each.symbol, "available_externally") for each in module.imported)
        return Code(emitter.emit(), self.standard_passes, imports)

    def can_defer(self, module: ir.Module) -> bool:
        """Not if functions have addresses, which are numbered through the whole module, or if `emit` may refuse it."""
        kernels = sum(1 for function in module.functions if function.kernel)
        return kernels > 1 and not function_addresses(module) and not any(map(_may_be_refused, module.functions))

    def machine(self) -> tuple[str, str, list[str], int]:
        return "", "", [], self.level

    def options(self, code: Code) -> dict[str, bool]:
        """Each check ends a block, and LLVM would sink a long sum through all of them, one block at a time."""
        return {} if self.configuration.checks == "none" else {"instcombine-code-sinking": False}

    def compile_again(self, llvm_ir: str, dropped_kernels: Iterable[str], variables: Iterable[str]) -> bytes:
        """An object file that lacks some of a module's kernels, and imports its variables from the first one.

        The module is not emitted again, because the new code must number its sites and arrays as the old does, and
        those numbers run through the whole module. LLVM drops a kernel that is made internal.
        """
        linkages = [(PREFIX + symbol, "internal") for symbol in dropped_kernels]
        linkages += [(PREFIX + symbol, "available_externally") for symbol in variables]
        if self.level:
            llvm_ir = re.sub(f"{LINE_MARKER}.*", "", llvm_ir)
        nowhere = Token(NAME, "", SourceFile("", ""), 0)
        return self.compile(Code(llvm_ir, self.standard_passes, tuple(linkages)), nowhere)


def _may_be_refused(function: ir.Function) -> bool:
    """Whether it comes near a limit of the CPU's. Inlining adds frames together, hence the margin for local memory."""
    if local_bytes(function) > MAX_LOCAL_MEMORY // 16:
        return True
    return any(
        isinstance(each, ir.Assembly) or len(each.operands) > MAX_VALUES - 2 for each in instructions(function.blocks)
    )
