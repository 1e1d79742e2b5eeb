"""The steps from an `ir.Module` to bytes, and the methods by which each target says how it differs."""

from __future__ import annotations

from typing import Literal

from hipc import ir
from hipc.abi.signatures import ResourceReport
from hipc.backend import parallel, pool
from hipc.backend.partition import partition
from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.isel import workarounds
from hipc.targets import Configuration

Output = Literal["binary", "llvm", "asm"]
Form = Literal["object", "llvm", "asm"]  # what LLVM writes

# Variables still move into registers: an immediate operand of inline PTX may have passed through one.
UNOPTIMIZED = ["O0", "sroa", "instruction_combine", "simplify_cfg", "global_dead_code_eliminate"]


class Generator:
    binary_form: Form = "object"

    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self.target = configuration.target
        self.gpu_level = min(configuration.optimization, 2)  # what O3 adds is of no use to a GPU

    # What a target overrides, in the order of use

    def prepare(self, module: ir.Module) -> list[tuple[Token, str]]:
        """Run the target's passes over the IR of a whole file, and return their warnings."""
        return []

    def emit(self, module: ir.Module) -> str:
        """LLVM IR. Raises `SourceError` at anything that the target cannot do."""
        raise NotImplementedError

    def machine(self) -> tuple[str, str, list[str], int]:
        """LLVM's triple, processor, features and level of code generation."""
        raise NotImplementedError

    def options(self) -> dict[str, bool]:
        """LLVM's options that are set against their defaults."""
        return {}

    def passes(self) -> list[str]:
        """LLVM's passes, named as `hipc.backend.worker` takes them."""
        return [f"O{self.gpu_level}"] if self.gpu_level else UNOPTIMIZED

    def finish(self, llvm_ir: str, passes: list[str]) -> tuple[str, list[str]]:
        """Rewrite what can be chosen only after optimising. Returns the new text, and the passes still to be run."""
        return llvm_ir, passes

    def can_join(self, form: Form) -> bool:
        """Whether a module may be compiled in several parts."""
        return False

    def join(self, parts: list[bytes], form: Form) -> bytes:
        """The output, from what LLVM wrote for each part."""
        (whole,) = parts
        return whole

    def resource_report(self, binary: bytes) -> ResourceReport | None:
        """What the kernels use of the hardware, if the binary says."""
        return None

    # The steps

    def generate(self, llvm_ir: str, where: Token, output: Output = "binary") -> bytes:
        """Optimised LLVM IR, assembly, or a binary. What LLVM refuses, or dies of, is a `SourceError` at `where`."""
        form = self.binary_form if output == "binary" else output
        # Line tables describe a module as a whole.
        parts = partition(llvm_ir) if self.can_join(form) and not self.configuration.line_tables else [llvm_ir]
        try:
            return self.join(parallel.share(lambda part: self._compile(part, form), parts), form)
        except pool.Failure as failure:
            reason = " ".join(str(failure).removeprefix("LLVM ERROR: ").removeprefix("error: ").split()[:60])
            raise SourceError(where, f"LLVM cannot compile this file for {self.target.name}: {reason}") from None

    def optimize(self, llvm_ir: str, passes: list[str]) -> str:
        return self._ask(llvm_ir, passes, "llvm").decode()

    def _compile(self, llvm_ir: str, form: Form) -> bytes:
        return self._ask(*self.finish(llvm_ir, self.passes()), form)

    def _ask(self, llvm_ir: str, passes: list[str], form: Form) -> bytes:
        triple, processor, features, level = self.machine()
        scalar_uitofp = any(each.scalar_uitofp for each in workarounds.needed_for(self.target.family))
        machine = triple, processor, ",".join(features), level, self.options(), scalar_uitofp
        return pool.ask((machine, llvm_ir, passes, form))
