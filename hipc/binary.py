"""The result of a compilation, which `hipc.load` can run."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from hipc.abi.signatures import Kernel, Variable
from hipc.base.diagnostics import Diagnostic
from hipc.targets import Configuration


class Compiled(NamedTuple):
    data: bytes
    llvm_ir: str = ""  # with checks, `data` is not optimised, and the runtime compiles a busy kernel again from this


class Deferred:
    """The CPU's code for a file that has been checked. Each piece is generated when it is first asked for."""

    def __init__(
        self, whole: Callable[[], Compiled], variables: Callable[[], Compiled], kernel: Callable[[str], Compiled]
    ) -> None:
        self.whole = cache(whole)
        self.variables = cache(variables)  # defines them all, and no kernel
        self.kernel = cache(kernel)  # defines the one that has this symbol, and imports the variables

    def __reduce__(self) -> tuple[type[Compiled], tuple[bytes, str]]:
        return Compiled, (self.whole().data, self.whole().llvm_ir)

    def __eq__(self, other: object) -> bool:
        return self.whole() == other

    def __hash__(self) -> int:
        return hash(self.whole())


class Binary(NamedTuple):
    """`data` is what the command line writes. The rest says how to call the code in it."""

    code: Compiled | Deferred
    configuration: Configuration
    kernels: tuple[Kernel, ...] = ()
    variables: tuple[Variable, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    detector: bytes = b""  # with `checks="all"`, the host's object file for `hipc/checks/detector.cu`
    variable_symbols: tuple[str, ...] = ()  # of all that is not shared memory, whether the host can find it or not

    @property
    def compiled(self) -> Compiled:
        return self.code.whole() if isinstance(self.code, Deferred) else self.code

    @property
    def data(self) -> bytes:
        return self.compiled.data

    @property
    def arch(self) -> str:
        return self.configuration.target.name

    @property
    def warp_size(self) -> int:
        return self.configuration.warp_size

    def __repr__(self) -> str:
        names = ", ".join(kernel.name for kernel in self.kernels)
        size = f", {len(self.data)} bytes" if isinstance(self.code, Compiled) else ""
        return f"<hipc.Binary for {self.arch}{size}: {names}>"
