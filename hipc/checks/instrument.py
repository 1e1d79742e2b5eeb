"""Puts a `Check` before each access that may be out of bounds or may race.

Most pointers have an origin that is known here, and their checks compare an offset with a size. Any other pointer
carries the number of its object in its top bits. It gets that tag where it leaves sight, and sheds it before it is
followed, compared, turned into an integer, or stored anywhere but in a local that is only ever read as a pointer.
So no bytes that a program can look at hold a tag. A pointer that has none is matched to an object by its address.
"""

from __future__ import annotations

from collections.abc import Iterator

from hipc import ir
from hipc.abi.cpu import Use
from hipc.analysis.flow import instructions
from hipc.analysis.graphs import postorder
from hipc.analysis.storage import Storage, addresses, root_of, size_of
from hipc.base.records import record
from hipc.checks.origins import LOST, Origins
from hipc.checks.signals import Signals
from hipc.ir import Observer, verifier
from hipc.ir.primitives import SCOPES
from hipc.simt.instructions import has_body, is_atomic, is_primitive

Place = tuple[ir.Value, int | None]  # a slot, and an offset in it if that is known
POINTER_SIZE = ir.SIZES["ptr"]
MAX_CHECKED_ALIGNMENT = 16  # NumPy promises no more

USES = {"read": Use.READ, "write": Use.WRITE, "update": Use.READ | Use.WRITE}  # by a primitive's effect


@record
class Check(Observer):
    """Operands: the address, its origin, the size as an i64, and for a plain write what is written.

    If the origin is `lost`, the address's root stands in for it, and the result is the address without its tag.
    `hipc.checks.tags` then takes that tag off, and puts the extent of the object in the root's place.
    """

    use: Use
    alignment: int  # that the address must have
    stride: int  # of the array that the access seems to index, for reports
    access: ir.Instruction
    lost: bool
    certain: bool  # it cannot be out of bounds, and is only here to be watched for races

    @property
    def address(self) -> ir.Value:
        return self.operands[0]

    @property
    def origin(self) -> ir.Value:
        return self.operands[1]

    @property
    def size(self) -> ir.Value:
        return self.operands[2]

    @property
    def written(self) -> ir.Value | None:
        return self.operands[3] if len(self.operands) > 3 else None


class Tag(ir.Instruction):
    """Operands: a pointer, and its origin."""


@record
class Untag(ir.Instruction):
    """Operands: a pointer, and the pointer that it is an offset from."""

    kept: bool  # whether the result may be followed later


def instrument(function: ir.Function, races: bool) -> None:
    instrumenter = _Instrumenter(function, races)
    for block in function.blocks:
        body, instrumenter.code = block.instructions, []
        for instruction in body:
            instrumenter.visit(instruction)
        block.instructions = instrumenter.code
    verifier.after("instrumenting", function)


def is_shareable(origin: ir.Value) -> bool:
    """Whether one thread may write an object that another uses."""
    if isinstance(origin, ir.Global):
        return not is_constant(origin)
    return size_of(origin) is None


def is_constant(variable: ir.Global) -> bool:
    return variable.read_only or variable.space == "constant"


def static_size(origin: ir.Value) -> int | None:
    if isinstance(origin, ir.Slot):
        return origin.size - origin.shadow_size
    return origin.size if isinstance(origin, ir.Global) and not origin.dynamic else size_of(origin)


class _Instrumenter:
    def __init__(self, function: ir.Function, races: bool) -> None:
        self.races = races
        self.storage = Storage(function)
        self.origins = Origins(function, self.storage)
        self.private: dict[Place, bool] = {}
        self.code: list[ir.Instruction] = []
        self.used = {operand for user in instructions(function.blocks) for operand in user.operands}
        self.signals = Signals(function, self.storage).found if races and function.blocks else set()

    def visit(self, instruction: ir.Instruction) -> None:
        operands = instruction.operands
        accesses = list(self.accesses(instruction))
        for index, operand in enumerate(operands):
            if operand.type == "ptr" and all(index != access[0] for access in accesses):
                operands[index] = self.hand_over(operand, instruction)
        for index, use, size, alignment in accesses:
            operands[index] = self.check(instruction, operands[index], use, size, alignment)
        self.code.append(instruction)

    def add(self, instruction: ir.Instruction) -> ir.Instruction:
        self.code.append(instruction)
        return instruction

    def stays_a_pointer(self, address: ir.Value) -> bool:
        """Whether what is stored there is only ever read as a whole pointer, wherever it is copied."""
        place = self.storage.places.get(address)
        if not place:
            return False
        if place not in self.private:
            words = postorder([place], lambda word: self.copies(*word) or ())
            self.private[place] = all(self.copies(*word) is not None for word in words)
        return self.private[place]

    def copies(self, slot: ir.Value, offset: int | None) -> list[Place] | None:
        """The places in slots that a pointer at this one is copied to. None if its bytes may be seen."""
        if offset is None or not self.storage.is_simple(slot):
            return None
        found: list[Place] = []
        for access, _, _, start, writes in self.storage.touches[slot]:
            assert start is not None
            if start >= offset + POINTER_SIZE or start + access.size <= offset:
                continue
            if start > offset or start + access.size < offset + POINTER_SIZE:
                return None
            if isinstance(access, ir.Copy) and not writes:
                target, at = self.storage.places.get(access.operands[0], (slot, None))
                found.append((target, None if at is None else at + offset - start))
            elif not writes and access.type != "ptr":
                return None
        return found

    def hand_over(self, pointer: ir.Value, user: ir.Instruction) -> ir.Value:
        """A pointer that is used as a value, with or without a tag as its user needs it."""
        origin = self.origins.of(pointer)
        if isinstance(pointer, ir.Constant | ir.Function) or isinstance(user, ir.Offset):
            return pointer
        if isinstance(user, ir.Select):
            tagged, kept = self.origins.of(user) is LOST, False
        elif isinstance(user, ir.Store) and self.stays_a_pointer(user.operands[0]):
            tagged, kept = not self.origins.remembers(self.storage.owner(user.operands[0])), False
        else:
            tagged = isinstance(user, ir.Return) or (isinstance(user, ir.Call) and has_body(user))
            kept = not tagged and not isinstance(user, ir.Compare | ir.Print)
        # Only a slot that has a tag can be found again from its address, and only a tag shows that a pointer strays.
        exposed = kept and (isinstance(origin, ir.Slot) or not isinstance(user, ir.Convert))
        if origin is not LOST and (tagged or exposed):
            pointer = self.add(Tag("ptr", [pointer, origin], user.where))
        if not tagged and (exposed or origin is LOST):
            pointer = self.add(Untag("ptr", [pointer, root_of(pointer)], user.where, kept))
        return pointer

    def accesses(self, instruction: ir.Instruction) -> Iterator[tuple[int, Use, ir.Value, int]]:
        """The operand, use, size and alignment of each. A source comes before its destination."""
        if isinstance(instruction, ir.Access):
            for index, writes in reversed(addresses(instruction)):
                use = Use.WRITE if writes else Use.READ
                if instruction in self.signals and (instruction.volatile or not writes):
                    use |= Use.ATOMIC
                elif instruction.volatile:
                    use |= Use.LIMITED
                yield index, use, ir.Constant("i64", instruction.size), instruction.alignment
        elif is_atomic(instruction):
            size = ir.SIZES[instruction.operands[1].type if instruction.type == "void" else instruction.type]
            use = USES[instruction.row.effect] | Use.ATOMIC
            if is_block_scoped(instruction):
                use |= Use.LIMITED
            if instruction in self.used:
                use |= Use.TICKET
            yield 0, use, ir.Constant("i64", size), size
        elif is_primitive(instruction, "publish"):
            yield 1, Use.READ, ir.Constant("i64", instruction.immediate("size")), 1
        elif is_primitive(instruction, "copy_bytes", "move_bytes", "fill_bytes"):
            if instruction.row.name != "fill_bytes":
                yield 1, Use.READ, instruction.operand("size"), 1
            yield 0, Use.WRITE, instruction.operand("size"), 1

    def check(self, access: ir.Instruction, address: ir.Value, use: Use, size: ir.Value, alignment: int) -> ir.Value:
        origin = self.origins.of(address)
        lost = origin is LOST
        certain = _is_certain(address, origin, size, alignment, use)
        if certain and not (self.races and is_shareable(origin)):
            return address
        operands = [address, root_of(address) if lost else origin, size]
        if self.races and Use.WRITE in use and Use.ATOMIC not in use:
            operands.append(access.operands[1] if len(access.operands) > 1 else ir.Constant("i32", 0))
        type: ir.Type = "ptr" if lost else "void"
        alignment, stride = min(alignment, MAX_CHECKED_ALIGNMENT), _element_stride(address, known_size(size))
        check = self.add(Check(type, operands, access.where, use, alignment, stride, access, lost, certain))
        return check if lost else address


def is_block_scoped(primitive: ir.Primitive) -> bool:
    scope = primitive.operand("scope")
    return isinstance(scope, ir.Constant) and scope.value <= SCOPES.index("block")


def known_size(size: ir.Value) -> int:
    """0 for a size that is not a constant."""
    return int(size.value) if isinstance(size, ir.Constant) else 0


def _element_stride(address: ir.Value, size: int) -> int:
    while isinstance(address, ir.Offset) and address.stride < size:  # past members, to the array's elements
        address = address.operands[0]
    return address.stride if isinstance(address, ir.Offset) else size


def _is_certain(address: ir.Value, origin: ir.Value, size: ir.Value, alignment: int, use: Use) -> bool:
    offset = 0
    while isinstance(address, ir.Offset) and isinstance(step := address.operands[1], ir.Constant):
        offset += int(step.value) * address.stride
        address = address.operands[0]
    if address is not origin or not isinstance(size, ir.Constant):
        return False
    writable = not (isinstance(origin, ir.Global) and is_constant(origin))
    inside = offset + size.value <= (static_size(origin) or 0)
    return inside and offset % alignment == 0 and (writable or Use.WRITE not in use)
