"""From `hipc.ir` to an object file for this machine."""

from __future__ import annotations

from hipc import ir
from hipc.isel.cpu.emitter import CpuEmitter
from hipc.isel.generator import UNOPTIMIZED, Generator


class CpuGenerator(Generator):
    def emit(self, module: ir.Module) -> str:
        if self.configuration.checks == "none":
            return CpuEmitter(module, self.configuration).emit()
        from hipc.isel.cpu.checking import CheckedEmitter

        return CheckedEmitter(module, self.configuration).emit()

    def machine(self) -> tuple[str, str, list[str], int]:
        return "", "", [], self.configuration.optimization

    def passes(self) -> list[str]:
        level = self.configuration.optimization
        return [f"O{level}"] if level else UNOPTIMIZED
