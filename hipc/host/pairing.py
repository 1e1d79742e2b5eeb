"""Pairs each stub and variable of the host's code with its symbol in the device code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hipc.abi.signatures import Kernel, Variable
from hipc.base.diagnostics import CompileError, Diagnostic
from hipc.host import symbols
from hipc.host.assembly import SHADOW_SUFFIX, Assembly


def kernels(
    stubs: Sequence[str], on_device: Sequence[Kernel], instances: Mapping[str, str], file: str
) -> dict[str, str]:
    """`instances` has the pairs that are known already."""
    known = {kernel.symbol for kernel in on_device}
    pairs = {}
    for stub in stubs:
        symbol = instances.get(stub) or (stub if stub in known else _other_spelling(stub, stubs, on_device))
        if symbol is None:
            message = (
                f"host code uses the kernel '{symbols.readable(stub)}', but hipc cannot find it in the device code; "
                "check that its definition and the types in its name do not depend on __CUDA_ARCH__"
            )
            raise CompileError([Diagnostic("error", message, file)])
        pairs[stub] = symbol
    return pairs


def _other_spelling(stub: str, stubs: Sequence[str], on_device: Sequence[Kernel]) -> str | None:
    """A `static` kernel has another symbol on the host, and so has one with a type that the two halves name apart."""
    for key in (symbols.readable, symbols.function_name):
        alike = [kernel.symbol for kernel in on_device if key(kernel.symbol) == key(stub)]
        if len(alike) == 1 and [each for each in stubs if key(each) == key(stub)] == [stub]:
            return alike[0]
    return None


def variables(host: Assembly, on_device: Sequence[Variable]) -> dict[str, str]:
    """The host has only those that its code mentions."""
    if not on_device:
        return {}
    by_name = {symbols.readable(variable.symbol): variable.symbol for variable in on_device}
    names = {symbol: symbols.readable(symbol).removesuffix(SHADOW_SUFFIX) for symbol in host.variables}
    is_managed = {name for symbol, name in names.items() if SHADOW_SUFFIX in symbol}
    return {
        symbol: by_name[name]
        for symbol, name in names.items()
        if name in by_name and (SHADOW_SUFFIX in symbol or name not in is_managed)
    }
