"""Faster accesses for AMD, where a function's optimised IR shows which memory an address leads to.

An atomic other than an integer add, an exchange or a compare-and-swap can be lost on its way to the host's memory, so
LLVM makes a loop of it. A module's own variables are in the device's memory, and an atomic on one is marked so.

LLVM leaves a volatile access generic, which is the slowest kind. Here it is given its address space.
"""

from __future__ import annotations

from hipc.backend.forms import Operand
from hipc.backend.reader import Definitions, Function
from hipc.isel.editing import Editor
from hipc.isel.writer import pointer

_GLOBAL_OR_SHARED = (pointer(1), pointer(3))


def specialize(function: Function, editor: Editor) -> None:
    atomics, accesses = function.find("atomicrmw"), function.find("load", "store", flag="volatile")
    if not atomics and not accesses:
        return
    definitions = function.definitions()
    for atomic in atomics:
        if _origin(atomic.operands[0], definitions).value.startswith("@"):
            atomic.attach("amdgpu.no.fine.grained.memory")
    for access in accesses:
        address = access.operands[-1]
        type = _origin(address, definitions).type
        if address.type == "ptr" and type in _GLOBAL_OR_SHARED and "atomic" not in access.flags:
            with editor.before(access):
                placed = editor.assign(f"addrspacecast {address} to {type}")
            access.set_typed_operand(-1, type, placed)


def _origin(address: Operand, definitions: Definitions) -> Operand:
    """The pointer from which an address is reached by offsets and casts."""
    while (step := definitions.of(address)) and step.opcode in ("getelementptr", "addrspacecast"):
        address = step.operands[0]
    return address
