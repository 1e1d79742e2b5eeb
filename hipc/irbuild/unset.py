"""Variables that start with no value: the warning for reading one, and which bytes of one are only padding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from hipc import ir
from hipc.base.source import Token
from hipc.cxx import classes
from hipc.model import tree, types
from hipc.model.symbols import Function, Variable

MAX_PADDED_SIZE = 1 << 12  # of an element whose padding is worked out
MAX_PARTS = 16  # of one variable, that are looked at apart

Event = tuple[Literal["declare", "read", "write"], range, ir.Instruction]

_UPDATES = frozenset(f"operator{symbol}" for symbol in ("+=", "-=", "*=", "/=", "|=", "&=", "^=", "++", "--"))
_READ_NOTHING = frozenset({"size", "data", "begin", "end", "get", "addressof", "as_const", "operator="})


class Reads(NamedTuple):
    """What a function's IR does not show about its reads."""

    by_calls: dict[ir.Instruction, list[ir.Value]]  # the slots that each call is sure to read
    speculative: set[ir.Instruction]  # those in an arm of `?:` that is evaluated even if it is not chosen


def padding(type: types.Type) -> bytes:
    """For one element of an array, or for any other object: 1 at each byte that no member has. Empty if none is."""
    while isinstance(type.bare, types.Array):
        type = type.bare.element
    found = _padding(type) if type.size <= MAX_PADDED_SIZE else b""
    return found if any(found) else b""


def _padding(type: types.Type) -> bytes:
    bare = type.bare
    if isinstance(bare, types.Array):
        return _padding(bare.element) * bare.count
    if not isinstance(bare, types.Class) or not bare.members:
        return bytes(type.size)
    found = bytearray([1]) * type.size
    for field in classes.subobjects(bare):
        own = _padding(field.type) if field.width is None else bytes((field.bit + field.width + 7) // 8)
        for index, is_padding in enumerate(own[: type.size - field.offset], field.offset):
            found[index] &= is_padding
    return bytes(found)


def kept_bits(store: ir.Instruction) -> ir.Binary | None:
    """If a store is `*p = (*p & keep) | bits`, as that to a bit-field is, the `&`."""
    match store:
        case ir.Store(operands=[address, ir.Binary(operator="or", operands=[ir.Binary(operator="and") as kept, _])]):
            old = kept.operands[0]
            if isinstance(old, ir.Load) and old.operands[0] is address:
                return kept
    return None


def read_by(call: tree.Call) -> Iterator[Variable]:
    """The variables that a call is sure to read, though it is given only their addresses or copies of them."""
    function = call.callee
    if not isinstance(function, Function):
        return
    if function.name in _UPDATES and (variable := _variable_at(call.arguments[0])):
        yield variable
    if function.in_library and function.name not in _READ_NOTHING:
        passed = call.arguments[1:] if function.owner else call.arguments
        for parameter, argument in zip(function.type.parameters, passed, strict=False):
            is_input = isinstance(parameter, types.Reference) and parameter.target.qualifiers & types.CONST
            if (is_input or isinstance(parameter, types.Class)) and (variable := _variable_at(argument)):
                yield variable


def _variable_at(argument: tree.Expression) -> Variable | None:
    """The variable that an argument is the address of, or the address of a copy of."""
    match argument:
        case tree.Named():
            return argument.variable if argument.type.data_size else None
        case tree.AddressOf(object=inner) | tree.Temporary(value=tree.Load(source=inner)):
            return _variable_at(inner)
        case tree.Dereference(pointer=tree.AddressOf() as inner):
            return _variable_at(inner)
    return None


def unset_reads(
    function: ir.Function, unset: Mapping[ir.Value, ir.Instruction], reads: Reads
) -> Iterator[tuple[ir.Slot, Token]]:
    """For each variable, the first read that finds it unset however control gets there.

    `unset` has the slots of the variables that have no initialiser, each with the instruction that declares it.
    """
    for slot, events in _events(function, unset, reads).items():
        parts = dict.fromkeys(part for own in events.values() for kind, part, _ in own if kind == "read")
        for part in list(parts)[:MAX_PARTS]:
            if read := _unset_read(events, part):
                assert isinstance(slot, ir.Slot)
                yield slot, read.where
                break


def _events(
    function: ir.Function, unset: Mapping[ir.Value, ir.Instruction], reads: Reads
) -> dict[ir.Value, dict[ir.Block, list[Event]]]:
    """What each block does to each variable. Any use of an address but to read counts as a write."""
    found: dict[ir.Value, dict[ir.Block, list[Event]]] = defaultdict(lambda: defaultdict(list))
    places: dict[ir.Value, tuple[ir.Slot, int | None]] = {slot: (slot, 0) for slot in unset if type(slot) is ir.Slot}
    for block in function.blocks:
        for instruction in block.instructions:
            for read in reads.by_calls.get(instruction, ()):
                if read in unset and isinstance(read, ir.Slot):
                    found[read][block].append(("read", range(read.size), instruction))
            for index, operand in enumerate(instruction.operands):
                if operand not in places:
                    continue
                slot, offset = places[operand]
                events, part = found[slot][block], range(slot.size)
                if isinstance(instruction, ir.Offset):
                    step = instruction.operands[1]
                    if offset is not None and isinstance(step, ir.Constant):
                        places[instruction] = slot, offset + ir.signed(step) * instruction.stride
                    else:
                        places[instruction] = slot, None
                    continue
                if isinstance(instruction, ir.Access) and index == 0 and offset is not None:
                    part = range(offset, offset + instruction.size)
                if instruction is unset[slot]:
                    events.append(("declare", part, instruction))
                elif instruction in reads.speculative:
                    continue
                elif isinstance(instruction, ir.Load):
                    events.append(("read", part, instruction))
                elif not (isinstance(instruction, ir.Copy) and index == 1):  # copying an unset object is harmless
                    if kept := kept_bits(instruction):
                        events[:] = [event for event in events if event[2] is not kept.operands[0]]
                    events.append(("write", part, instruction))
    return found


def _unset_read(events: Mapping[ir.Block, list[Event]], part: range) -> ir.Instruction | None:
    """Follow each path from the declaration, noting at each read of these bytes whether it has written them.

    A path ends at a read of nothing. That is what finds `sum += x` in a loop, where only the first read is one.
    """
    reads: dict[ir.Instruction, set[bool]] = defaultdict(set)
    start = next((block for block, own in events.items() if any(kind == "declare" for kind, _, _ in own)), None)
    pending = [(start, False)] if start else []
    seen = set(pending)
    while pending:
        block, is_written = pending.pop()
        for kind, touched, instruction in events.get(block, ()):
            if kind == "declare":
                is_written = False
            elif kind == "write" and touched.start < part.stop and part.start < touched.stop:
                is_written = True
            elif kind == "read" and touched == part:
                reads[instruction].add(is_written)
                if not is_written:
                    break
        else:
            fresh = [state for target in block.successors if (state := (target, is_written)) not in seen]
            seen.update(fresh)
            pending += fresh
    return next((read for own in events.values() for _, _, read in own if reads.get(read) == {False}), None)
