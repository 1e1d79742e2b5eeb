"""From the emitter's text to what LLVM's SPIR-V back end compiles rightly.

A driver optimises whatever it loads, and the back end mishandles much of what LLVM's optimiser makes. So at every level
of optimisation, functions are inlined and variables move into registers, and little else is done.
"""

from __future__ import annotations

from collections.abc import Callable

from hipc.backend.reader import Function, Module
from hipc.isel.spirv import integers
from hipc.targets import Configuration

PASSES = [
    "always_inliner", "global_dead_code_eliminate", "sroa", "sccp", "simplify_cfg", "sroa", "aggressive_dce",
    "simplify_cfg", "lower_switch", "instruction_namer",
]  # fmt: skip


def finish(llvm_ir: str, configuration: Configuration, optimize: Callable[[str, list[str]], str]) -> str:
    module = Module(optimize(llvm_ir, PASSES))
    for function in module.functions:
        _return_from_traps(function)
        _remove_idle_calls(function)
    if integers.legalize(module, configuration):
        module = Module(optimize(str(module), ["sccp", "aggressive_dce"]))
    _copy_zeros(module)
    for function in module.functions:
        _cast_addresses(function)
        _freeze_truncations(function)
    for variable in module.variables:
        variable.export()  # Intel's driver assumes that no pointer made from an integer reaches an internal variable
    return str(module)


def _return_from_traps(function: Function) -> None:
    """Once every function is inlined, a thread that traps can simply return."""
    for call in function.calls("@hipc.exit"):
        last = call.block.instructions[-1]
        assert call.block.instructions[-2] is call and last.opcode == "unreachable"
        call.remove()
        last.replace("ret void")


def _remove_idle_calls(function: Function) -> None:
    """Hints would need an extension, and a copy of no bytes is invalid."""
    for hint in function.calls("@llvm.assume", "@llvm.lifetime."):
        hint.remove()
    for call in function.calls("@llvm.memcpy.", "@llvm.memmove.", "@llvm.memset."):
        if call.operands[2].numbers == [0]:
            call.remove()


def _copy_zeros(module: Module) -> None:
    """The back end would do the same for `llvm.memset`, but aborts if its constants have certain other uses."""
    sizes = []
    for function in module.functions:
        for call in function.calls("@llvm.memset."):
            place, byte, size, volatile = call.operands
            if byte.numbers == [0] and size.numbers:
                sizes.append(int(size.value))
                destination = f"{place.type} {place.attributes} {place.value}"
                call.replace(f"call void @llvm.memcpy({destination}, ptr addrspace(2) @hipc.zeros, {size}, {volatile})")
    if sizes:
        module.add(f"@hipc.zeros = private addrspace(2) constant [{max(sizes)} x i8] zeroinitializer")


def _cast_addresses(function: Function) -> None:
    """`Memory.find_variables` wrote each of these casts as a call."""
    for call in function.calls("@hipc.generic."):
        call.replace(f"{call.result} = addrspacecast {call.operands[0]} to {call.type}")


def _freeze_truncations(function: Function) -> None:
    """The back end loses track of types when it merges a truncation with an extension. It stops at a `freeze`."""
    for truncation in function.find("trunc"):
        result = truncation.result
        truncation.rename(f"{result}.cut")
        truncation.insert_after(f"{result} = freeze {truncation.type} {truncation.result}")
