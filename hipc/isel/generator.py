"""The steps from an `ir.Module` to bytes, and the methods by which each target says how it differs.

A file's module is prepared as a whole, and then cut into parts. Each part is emitted as LLVM IR, optimised, finished
and compiled by itself, while the next is being emitted. What LLVM writes for the parts is joined into one output.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple

from hipc import ir
from hipc.abi.signatures import ResourceReport
from hipc.analysis import flow
from hipc.backend import parallel, pool
from hipc.backend.partition import partition
from hipc.base.diagnostics import SourceError
from hipc.base.interpreter import run_deeply
from hipc.base.source import Token
from hipc.isel import workarounds
from hipc.targets import Configuration

Output = Literal["binary", "llvm", "asm"]
Form = Literal["object", "llvm", "asm"]  # what LLVM writes

MAX_INLINED_SIZE = 100_000  # instructions of `hipc.ir`

# Variables still move into registers: an immediate operand of inline PTX may have passed through one.
UNOPTIMIZED = ["O0", "sroa", "instruction_combine", "simplify_cfg", "global_dead_code_eliminate"]
# Inlines, and leaves in memory only the slots that need it. The second promotion takes those that pointers named.
INLINING = ["sroa", "always_inliner", "global_dead_code_eliminate", "sroa", "simplify_cfg", "instruction_combine"]
INLINING += ["sroa", "simplify_cfg"]


class Code(NamedTuple):
    """The text of an LLVM module, and what LLVM is to do with it."""

    llvm_ir: str
    passes: list[str]  # named as `hipc.backend.worker` takes them
    linkages: pool.Linkages = ()
    settles_memory: bool = False  # whether local arrays and large copies are looked at before those passes
    rejoins_words: bool = False  # whether `hipc.isel.nvptx.split_words` has work to do after them
    indexed_sizes: tuple[int, ...] = ()  # once it is settled: of the local arrays whose subscripts vary


def can_inline_everything(module: ir.Module) -> bool:
    return flow.inlined_size(module) <= MAX_INLINED_SIZE


class Generator:
    binary_form: Form = "object"
    highest_level = 2  # what O3 adds is of no use to a GPU

    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self.target = configuration.target
        self.level = min(configuration.optimization, self.highest_level)
        self.standard_passes = [f"O{self.level}"] if self.level else UNOPTIMIZED

    # What a target overrides, in the order of use

    def prepare(self, module: ir.Module) -> list[tuple[Token, str]]:
        """Run the target's passes over the IR of a whole file, and return their warnings."""
        return []

    def emit(self, module: ir.Module) -> Code:
        """Write a file's module, or one part of it. Raises `SourceError` at anything that the target cannot do."""
        raise NotImplementedError

    def machine(self) -> tuple[str, str, list[str], int]:
        """LLVM's triple, processor, features and level of code generation."""
        raise NotImplementedError

    def options(self, code: Code) -> dict[str, bool]:
        """LLVM's options that are set against their defaults."""
        return {}

    def finish(self, code: Code) -> Code:
        """Rewrite what can be chosen only after optimising. The result has the passes that are still to be run."""
        return code

    def can_defer(self, module: ir.Module) -> bool:
        """Whether each kernel's code may be generated apart, when it is first needed."""
        return False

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

    def generate(self, module: ir.Module, output: Output = "binary") -> bytes:
        """Optimised LLVM IR, assembly, or a binary, from a module that has been prepared."""
        # Line tables describe a module as a whole.
        can_cut = self.can_join(self._form(output)) and not self.configuration.line_tables
        parts = partition(module) if can_cut else [module]
        # Only the emitter needs a deep stack. The wait for LLVM stays on this thread, where Ctrl-C can end it.
        codes = (run_deeply(partial(self.emit, part)) for part in parts)
        return self._compile_all(codes, len(parts), module.where, output)

    def compile(self, code: Code, where: Token, output: Output = "binary") -> bytes:
        """As `generate`, for what has been emitted already."""
        return self._compile_all([code], 1, where, output)

    def optimize(self, llvm_ir: str, passes: list[str]) -> str:
        return self._ask(Code(llvm_ir, passes), "llvm").decode()

    def _form(self, output: Output) -> Form:
        return self.binary_form if output == "binary" else output

    def _compile_all(self, codes: Iterable[Code], count: int, where: Token, output: Output) -> bytes:
        """Whatever LLVM refuses, or dies of, is raised as a `SourceError` at `where`."""
        form = self._form(output)
        try:
            return self.join(parallel.run((partial(self._compile_part, code, form) for code in codes), count), form)
        except pool.Failure as failure:
            reason = " ".join(str(failure).removeprefix("LLVM ERROR: ").removeprefix("error: ").split()[:60])
            raise SourceError(where, f"LLVM cannot compile this file for {self.target.name}: {reason}") from None

    def _compile_part(self, code: Code, form: Form) -> bytes:
        if code.settles_memory:
            code = self._settle_memory(code)
        return self._ask(self.finish(code), form)

    def _settle_memory(self, code: Code) -> Code:
        from hipc.backend.reader import Module
        from hipc.isel import local_arrays, wide_copies

        module = Module(self.optimize(code.llvm_ir, INLINING))
        settled = local_arrays.settle(module)
        wide_copies.expand(module, settled.vanishing)
        return code._replace(llvm_ir=str(module), indexed_sizes=tuple(settled.indexed_sizes))

    def _ask(self, code: Code, form: Form) -> bytes:
        triple, processor, features, level = self.machine()
        scalar_uitofp = any(each.scalar_uitofp for each in workarounds.needed_for(self.target.family))
        machine = triple, processor, ",".join(features), level, self.options(code), scalar_uitofp
        return pool.ask((machine, code.llvm_ir, code.passes, code.linkages, form))
