"""Quick questions about a module's use of memory, by which a GPU's generator spares most kernels a step."""

from __future__ import annotations

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.storage import Storage, base_of

LARGE_ACCESS = 128  # bytes


def indexes_slots(module: ir.Module) -> bool:
    """Whether a slot may be given a subscript that is not constant, in its own function or through a pointer."""
    if not any(slot.holds_array for function in module.functions for slot in function.slots):
        return False
    is_handed_on = has_unknown_base = False
    for function in module.functions:
        storage = Storage(function)
        contents = storage.stored_once()
        is_handed_on |= any(isinstance(each, ir.Slot) and each.holds_array for each in storage.escaped)
        for offset in flow.instructions(function.blocks):
            if type(offset) is ir.Offset and type(offset.operands[1]) is not ir.Constant:
                base = base_of(offset, contents)
                if type(base) is ir.Slot:
                    return True
                is_argument = function.kernel is not None and type(base) is ir.Parameter
                has_unknown_base |= type(base) is not ir.Global and not is_argument
    return is_handed_on and has_unknown_base


def copies_objects(module: ir.Module) -> bool:
    """Whether a copy or a fill of several words may outlive the promotion of slots."""
    for function in module.functions:
        for access in flow.instructions(function.blocks):
            if type(access) is ir.Copy or type(access) is ir.Zero:
                is_local = any(type(base_of(each, {})) is ir.Slot for each in access.operands)
                is_users_copy = type(access) is ir.Copy and not is_local and not access.where.source.in_library
                if access.size >= LARGE_ACCESS or (is_users_copy and access.size > access.alignment):
                    return True
    return False


def packs_halves(module: ir.Module) -> bool:
    """Whether inline assembly takes a word, as matrix instructions do, and there are 16-bit accesses as well."""
    takes_word = is_narrow = False
    for function in module.functions:
        for instruction in flow.instructions(function.blocks):
            if type(instruction) is ir.Assembly:
                takes_word |= any(each.type == "i32" for each in instruction.operands)
            elif type(instruction) is ir.Load:
                is_narrow |= instruction.type in ("i16", "f16")
            elif type(instruction) is ir.Store:
                is_narrow |= instruction.operands[1].type in ("i16", "f16")
            elif type(instruction) is ir.Copy:
                is_narrow |= instruction.size == 2
    return takes_word and is_narrow
