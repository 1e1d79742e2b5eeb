"""From `hipc.ir` to a code object for an AMD GPU."""

from __future__ import annotations

from hipc import ir
from hipc.abi.signatures import ResourceReport
from hipc.analysis import memory
from hipc.backend.linker import link
from hipc.backend.reader import Module
from hipc.base.source import Token
from hipc.isel import barrier_zero, split_calls
from hipc.isel.amdgpu import faults, late, resources, stack, workarounds
from hipc.isel.amdgpu.emitter import AmdgpuEmitter
from hipc.isel.generator import Code, Form, Generator, can_inline_everything
from hipc.simt import in_step
from hipc.simt.direct_calls import call_directly


class AmdgpuGenerator(Generator):
    def prepare(self, module: ir.Module) -> list[tuple[Token, str]]:
        call_directly(module)
        barrier_zero.guard(module)
        warnings = split_calls.guard(module)
        in_step.rebuild_for_amd(module)
        return warnings

    def emit(self, module: ir.Module) -> Code:
        emitter = AmdgpuEmitter(module, self.configuration)
        has_arrays = self.level > 0 and memory.indexes_slots(module)
        if has_arrays and can_inline_everything(module):
            emitter.inline_everything()
        return Code(emitter.emit(), self.standard_passes, settles_memory=has_arrays)

    def machine(self) -> tuple[str, str, list[str], int]:
        features = [feature[-1] + feature[:-1] for feature in self.configuration.features]  # LLVM's sign comes first
        features.append(f"+wavefrontsize{self.configuration.wave_size}")
        features += [feature for workaround in workarounds.WORKAROUNDS.values() for feature in workaround.features]
        return AmdgpuEmitter.triple, self.target.name, features, max(self.level, 1)

    def options(self, code: Code) -> dict[str, bool]:
        return dict(option for workaround in workarounds.WORKAROUNDS.values() for option in workaround.options)

    def finish(self, code: Code) -> Code:
        module = Module(self.optimize(code.llvm_ir, code.passes))
        faults.reveal(module)
        late.finish(module, self.configuration)
        stack.guard(module, self.configuration)
        workarounds.rewrite(module, self.configuration)
        return Code(str(module), [])

    def can_join(self, form: Form) -> bool:
        return form == "object"

    def join(self, parts: list[bytes], form: Form) -> bytes:
        return link(parts) if form == "object" else super().join(parts, form)

    def resource_report(self, binary: bytes) -> ResourceReport:
        return resources.CodeObject(binary, self.target)
