"""From LLVM IR to bytes: the worker processes that run LLVM, the ELF linker, and offload bundles.

Importing this package costs almost nothing, so that a command can call `warm_up` before it loads the front end.
"""

from __future__ import annotations

from hipc.backend.pool import warm_up

TYPE_CHECKING = False  # `typing` takes longer to import than a worker takes to spawn
if TYPE_CHECKING:
    from hipc.backend.generation import Output
    from hipc.base.source import Token
    from hipc.targets import Configuration

__all__ = ["generate", "warm_up"]


def generate(llvm_ir: str, configuration: Configuration, where: Token, output: Output = "binary") -> bytes:
    """Optimised LLVM IR, assembly, or a binary: a linked code object, PTX, or the host's object file.

    Whatever LLVM refuses, or dies of, is raised as a `SourceError` at `where`.
    """
    from hipc.backend import generation

    return generation.generate(llvm_ir, configuration, where, output)
