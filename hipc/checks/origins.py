"""The object that each pointer of a function came from, where that is always the same one."""

from __future__ import annotations

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.analysis.storage import Storage

LOST = ir.Value()  # it may have come from several, or through memory or a call


class Origins:
    """An object is a slot, a global, or what a kernel's parameter points to. A null pointer goes with any."""

    def __init__(self, function: ir.Function, storage: Storage) -> None:
        self.is_kernel = function.kernel is not None
        # Of instructions, and of the contents of pointer variables. None until something but null is known.
        self._values: dict[ir.Value, ir.Value | None] = {}
        self._contents: dict[ir.Value, ir.Value | None] = {
            slot: None for slot in function.slots if slot.size == ir.SIZES["ptr"] and storage.scalar_type(slot) == "ptr"
        }
        changed = True
        while changed:
            changed = False
            for instruction in instructions(function.blocks):
                variable = storage.owner(instruction.operands[0]) if isinstance(instruction, ir.Access) else None
                if variable in self._contents and isinstance(instruction, ir.Store):
                    joined = _join(self._contents[variable], self._find(instruction.operands[1]))
                    changed |= joined is not self._contents[variable]
                    self._contents[variable] = joined
                elif variable in self._contents:
                    self._values[instruction] = self._contents[variable]
                elif isinstance(instruction, ir.Offset):
                    self._values[instruction] = self._find(instruction.operands[0])
                elif isinstance(instruction, ir.Select) and instruction.type == "ptr":
                    self._values[instruction] = _join(*map(self._find, instruction.operands[1:]))

    def _find(self, pointer: ir.Value) -> ir.Value | None:
        if isinstance(pointer, ir.Slot | ir.Global) or (isinstance(pointer, ir.Parameter) and self.is_kernel):
            return pointer
        return None if isinstance(pointer, ir.Constant) and not pointer.value else self._values.get(pointer, LOST)

    def of(self, pointer: ir.Value) -> ir.Value:
        return self._find(pointer) or LOST

    def remembers(self, variable: ir.Value | None) -> bool:
        """Whether a pointer that is stored in this slot keeps its origin."""
        return variable in self._contents and self._contents[variable] is not LOST


def _join(first: ir.Value | None, second: ir.Value | None) -> ir.Value | None:
    if first is None:
        return second
    if second is None or second is first:
        return first
    return LOST
