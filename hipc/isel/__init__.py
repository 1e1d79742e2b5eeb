"""Instruction selection: from `hipc.ir` to the text of an LLVM module.

`emitter` holds all that the targets share, and each target's file holds only what differs.
"""

from __future__ import annotations

from importlib import import_module

from hipc import ir
from hipc.isel.emitter import Emitter
from hipc.targets import Configuration

# By the name of the module, which is the family's. A compilation imports only its own.
EMITTERS = {
    "amdgpu.emitter": "AmdgpuEmitter", "nvptx.emitter": "NvptxEmitter", "spirv.emitter": "SpirvEmitter",
    "cpu.emitter": "CpuEmitter", "cpu.checking": "CheckedEmitter",
}  # fmt: skip


def select(module: ir.Module, configuration: Configuration) -> str:
    """LLVM IR for the configuration's target. Raises `SourceError` at anything that the target cannot do."""
    family = configuration.target.family
    name = "cpu.checking" if family == "cpu" and configuration.checks != "none" else f"{family}.emitter"
    emitter: type[Emitter] = getattr(import_module(f"hipc.isel.{name}"), EMITTERS[name])
    return emitter(module, configuration).emit()
