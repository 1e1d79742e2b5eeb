"""The result of a compilation: plain data, which `hipc.runtime.load` can run."""

from __future__ import annotations

from typing import NamedTuple

from hipc.abi.signatures import Kernel, Variable
from hipc.base.diagnostics import Diagnostic
from hipc.targets import Configuration


class Binary(NamedTuple):
    """`data` is what the command line writes. The rest says how to call the code in it."""

    data: bytes
    configuration: Configuration
    kernels: tuple[Kernel, ...] = ()
    variables: tuple[Variable, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    detector: bytes = b""  # with `checks="all"`, the host's object file for `hipc/checks/detector.cu`
    llvm_ir: str = ""  # with checks, `data` is not optimised, and the runtime compiles a busy kernel again from this
    variable_symbols: tuple[str, ...] = ()  # of all that is not shared memory, whether the host can find it or not

    @property
    def arch(self) -> str:
        return self.configuration.target.name

    @property
    def warp_size(self) -> int:
        return self.configuration.warp_size

    def __repr__(self) -> str:
        names = ", ".join(kernel.name for kernel in self.kernels)
        return f"<hipc.Binary for {self.arch}, {len(self.data)} bytes: {names}>"
