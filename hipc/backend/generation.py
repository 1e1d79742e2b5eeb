"""What LLVM is asked to do for each target, and what is done with its answer."""

from __future__ import annotations

from typing import Literal

from hipc.backend import pool
from hipc.diagnostics import SourceError
from hipc.source import Token
from hipc.targets import Configuration

Output = Literal["binary", "llvm", "asm"]


def generate(llvm_ir: str, configuration: Configuration, where: Token, output: Output) -> bytes:
    try:
        if configuration.target.family == "amdgpu":
            return _amdgpu(llvm_ir, configuration, output)
        wanted = output if output != "binary" else "asm" if configuration.target.family == "nvptx" else "object"
        return pool.ask((_machine(configuration), llvm_ir, _passes(configuration), wanted))
    except pool.Failure as failure:
        reason = " ".join(str(failure).removeprefix("LLVM ERROR: ").removeprefix("error: ").split()[:60])
        raise SourceError(where, f"LLVM cannot compile this file for {configuration.target.name}: {reason}") from None


def _amdgpu(llvm_ir: str, configuration: Configuration, output: Output) -> bytes:
    from hipc.backend.linker import link
    from hipc.isel import amdgpu_late

    machine, passes = _machine(configuration), _passes(configuration)
    if amdgpu_late.is_needed(llvm_ir):
        optimized = pool.ask((machine, llvm_ir, passes, "llvm")).decode()
        llvm_ir, passes = amdgpu_late.rewrite(optimized, configuration), []
    result = pool.ask((machine, llvm_ir, passes, "object" if output == "binary" else output))
    return link([result]) if output == "binary" else result


def _machine(configuration: Configuration) -> tuple[str, str, str, int]:
    """LLVM's triple, processor, features and level of code generation."""
    target, level = configuration.target, max(configuration.optimization, 1)
    if target.family == "amdgpu":
        features = [feature[-1] + feature[:-1] for feature in configuration.features]
        return (
            "amdgcn-amd-amdhsa",
            target.name,
            ",".join([*features, f"+wavefrontsize{configuration.wave_size}"]),
            level,
        )
    if target.family == "nvptx":
        return "nvptx64-nvidia-cuda", target.name, f"+ptx{target.ptx_version}", level
    return "", "", "", level


def _passes(configuration: Configuration) -> list[str]:
    if not configuration.optimization:
        # Variables still move into registers: an immediate operand of inline PTX may have passed through one.
        return ["O0", "sroa", "instruction_combine", "simplify_cfg", "global_dead_code_eliminate"]
    return [f"O{configuration.optimization}"]
