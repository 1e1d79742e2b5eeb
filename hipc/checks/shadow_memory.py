"""Reads and writes the shadows of memory, for `hipc.checks.undefined`, and numbers the causes of undefined values.

The four instructions here stand for what only a kernel's plan can say. `hipc.checks.shadow_hooks` lowers them.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Literal, NamedTuple

from hipc import ir
from hipc.abi.cpu import MEMORY_CAUSES, PADDING, PRIVATE_CAUSES
from hipc.analysis.storage import Storage
from hipc.base.records import record
from hipc.base.source import Token
from hipc.checks.builder import Builder, constant
from hipc.checks.origins import LOST
from hipc.checks.shadows import Shadow, ShadowBuilder, mask_type
from hipc.checks.suspects import Suspects, is_shared
from hipc.simt.program import shadow_distance

TRUE = ir.Constant("i1", 1)
NULL = ir.Constant("ptr", 0)
Question = Literal["distance", "is_global", "zeros", "scratch"]


@record
class Misuse(ir.Observer):
    """Operands: an i1 that holds if an undefined value is being used, and its cause."""

    use: str


@record
class Lookup(ir.Observer):
    """Asks about the memory behind an array argument or a lost pointer's `Check`, which is the operand.

    The distance to its masks is 0 if it has none. Then a word can be read from "zeros", or written to "scratch".
    """

    question: Question


@record
class Offer(ir.Instruction):
    """Precedes a shuffle or a vote. Operands: the i32 mask and the i8 cause of what this lane gives it."""

    channel: object


@record
class Receive(ir.Instruction):
    """Follows a shuffle or a vote, and gives a part of the result's shadow. Without a channel, no lane has an offer."""

    channel: object
    part: Literal["mask", "cause"]
    idle_cause: int


class Cause(NamedTuple):
    number: int
    where: Token
    text: str


class Causes:
    """A cause has to fit a byte, so numbers are used again. A report looks only among those of its own kernel."""

    def __init__(self, module: ir.Module) -> None:
        self.module = module
        self.shared_distance = shadow_distance(module)
        self.by_function: dict[ir.Function, dict[Cause, None]] = defaultdict(dict)
        self._known: dict[range, dict[object, Cause]] = {PRIVATE_CAUSES: {}, MEMORY_CAUSES: {}}
        self._patterns: dict[bytes, ir.Global] = {}

    def _number(self, numbers: range, function: ir.Function, where: Token, text: str) -> int:
        known, key = self._known[numbers], (where.site.source, where.site.offset, text)
        place = where.site.respelled(where.site.kind, where.site.text)  # without its calls: all of them share the cause
        cause = known.setdefault(key, Cause(numbers[len(known) % len(numbers)], place, text))
        self.by_function[function][cause] = None
        return cause.number

    def of_local(self, function: ir.Function, where: Token, name: str) -> int:
        text = f"'{name}', which is declared here and not set" if name else "this object, which is not fully set"
        return self._number(PRIVATE_CAUSES, function, where, text)

    def of_shuffle(self, function: ir.Function, where: Token) -> int:
        return self._number(PRIVATE_CAUSES, function, where, "this shuffle, which read a lane that was not taking part")

    def of_shared(self, kernel: ir.Function, variable: ir.Global) -> int:
        text = f"a part of __shared__ variable '{variable.name}' that the block has not written"
        return self._number(MEMORY_CAUSES, kernel, variable.where, text)

    def of_allocation(self, function: ir.Function, where: Token, origin: ir.Value) -> int:
        through = f" through '{origin.name}'" if isinstance(origin, ir.Parameter) else ""
        text = f"this read{through} of device memory that nothing has written since it was allocated"
        return self._number(MEMORY_CAUSES, function, where, text)

    def fill(self, code: Builder, causes: ir.Value, size: ir.Value, cause: int, padding: bytes) -> None:
        """Give every byte of an object one cause, but for its padding."""
        pattern = bytes(PADDING if is_padding else cause for is_padding in padding)
        if not pattern:
            code.call("void", "llvm.memset", causes, constant("i8", cause), size, constant("i1", 0))
            return
        if pattern not in self._patterns:
            symbol = f"causes.{len(self._patterns)}"
            variable = ir.Global(symbol, "", "global", len(pattern), 1, code.where, pattern, read_only=True)
            self._patterns[pattern] = variable
            self.module.globals = [*self.module.globals, variable]
        code.call("void", "repeat_pattern", causes, size, self._patterns[pattern], len(pattern))


class Planes(NamedTuple):
    """Where the shadow of some bytes is."""

    origin: ir.Value
    masks: ir.Value | None  # None if they are always defined
    causes: ir.Value | None
    is_global: ir.Value | None  # an i1. None if they are not
    has_masks: ir.Value | None = None  # an i1, if only the run can tell. `causes` then counts unless they are global


class ShadowMemory:
    """Makes room for the shadows of a function's slots. `prologue` is the code that must begin the function."""

    def __init__(
        self, function: ir.Function, storage: Storage, suspects: Suspects, causes: Causes, code: ShadowBuilder
    ) -> None:
        self.function = function
        self.suspects = suspects
        self.causes = causes
        self.code = code
        self.prologue: list[ir.Instruction] = []
        # A scalar has its shadow in slots of their own, so that all three can stay in registers.
        self.scalars: dict[ir.Value, tuple[ir.Slot, ir.Slot]] = {}
        start = Builder(self.prologue, function.where)
        for slot in [slot for slot in function.slots if slot in suspects]:
            size = slot.size
            if type := storage.scalar_type(slot):
                mask, _ = self.scalars[slot] = self.add_slot(size), self.add_slot(4)
                start.store(mask, constant(mask_type(type), 0))
            else:
                slot.size, slot.shadow_size = 3 * size, 2 * size
                start.add(ir.Zero("void", [start.offset(slot, size)], function.where, 2 * size, 1))

    def add_slot(self, size: int) -> ir.Slot:
        self.function.slots.append(slot := ir.Slot("", size, size & -size, shadow_size=size))
        return slot

    def planes(self, address: ir.Value) -> Planes:
        code, origin = self.code, self.suspects.origin(address)
        is_near = isinstance(origin, ir.Slot) or is_shared(origin)
        if not self.suspects.has_shadow(origin):
            return Planes(origin, None, None, None if is_near else TRUE)
        if origin in self.scalars:
            return Planes(origin, *self.scalars[origin], None)
        if is_near:
            distance = origin.shadow_size // 2 if isinstance(origin, ir.Slot) else self.causes.shared_distance
            return Planes(origin, code.offset(address, distance), code.offset(address, 2 * distance), None)
        found = self.look_up("i64", "distance", address if origin is LOST else origin)
        masks, has_masks = code.offset(address, found), code.compare("ne", found, 0)
        if origin is not LOST:
            return Planes(origin, masks, None, TRUE, has_masks)
        return Planes(origin, masks, code.offset(masks, found), self.look_up("i1", "is_global", address), has_masks)

    def look_up(self, type: ir.Type, question: Question, *operands: ir.Value) -> ir.Value:
        return self.code.add(Lookup(type, list(operands), self.code.where, question))

    def addresses(self, planes: Planes, otherwise: Question | None) -> tuple[ir.Value, ir.Value]:
        """Of the masks and of the causes. For a plane that is not there, that place or else null."""
        code = self.code
        if planes.masks and planes.causes and not planes.has_masks:
            return planes.masks, planes.causes
        spare = self.look_up("ptr", otherwise) if otherwise else NULL
        if not planes.masks or not planes.has_masks or not planes.is_global:
            return spare, spare
        masks = code.select(planes.has_masks, planes.masks, spare)
        if not planes.causes:
            return masks, spare
        has_causes = code.binary("and", planes.has_masks, code.invert(planes.is_global))
        return masks, code.select(has_causes, planes.causes, spare)

    def global_cause(self, planes: Planes) -> int:
        """The cause of what is undefined in global memory. 0 if none of these bytes can be."""
        if not planes.is_global or not self.suspects.tracks_arrays or not planes.masks:
            return 0
        return self.causes.of_allocation(self.function, self.code.where, planes.origin)

    def load(self, planes: Planes, type: ir.Type) -> Shadow | None:
        if not planes.masks:
            return None
        code, (masks, causes) = self.code, self.addresses(planes, "zeros")
        mask = code.load(mask_type(type), masks)
        if planes.origin in self.scalars:
            return Shadow(mask, code.load("i32", causes))
        unwritten = constant("i32", self.global_cause(planes))
        if not planes.causes:
            return Shadow(mask, unwritten)
        cause = code.cause_from_bytes(code.load(mask.type, causes))
        return Shadow(mask, code.select(planes.is_global, unwritten, cause) if planes.is_global else cause)

    def store(self, planes: Planes, shadow: Shadow | None, type: ir.Type) -> None:
        if not planes.masks:
            return
        code, (masks, causes) = self.code, self.addresses(planes, "scratch")
        defined = constant(mask_type(type), 0)
        code.store(masks, shadow.mask if shadow else defined)
        if planes.origin in self.scalars:
            code.store(causes, shadow.cause if shadow else constant("i32", 0))
        elif planes.causes:
            code.store(causes, code.cause_as_bytes(shadow) if shadow else defined)

    def define(self, planes: Planes, size: ir.Value) -> None:
        self.copy(planes, Planes(NULL, None, None, None), size)

    def unset(self, planes: Planes, declaration: ir.Zero) -> None:
        if not planes.masks:
            return
        code, (masks, causes), size = self.code, self.addresses(planes, None), constant("i64", declaration.size)
        cause = self.causes.of_local(self.function, declaration.where, declaration.variable)
        code.call("void", "copy_plane", masks, NULL, size, constant("i8", 0xFF))
        if planes.has_masks:
            present_size = code.select(code.compare("ne", causes, NULL), size, 0)
            self.causes.fill(code, causes, present_size, cause, declaration.padding)
        else:
            self.causes.fill(code, causes, size, cause, declaration.padding)

    def copy(self, target: Planes, source: Planes, size: ir.Value) -> None:
        if not target.masks:
            return
        code = self.code
        targets, sources = self.addresses(target, None), self.addresses(source, None)
        is_plain = not target.has_masks and not source.has_masks
        for to, origin, default in zip(targets, sources, (0, self.global_cause(source)), strict=True):
            if not is_plain or not isinstance(size, ir.Constant):
                code.call("void", "copy_plane", to, origin, size, constant("i8", default))
            elif origin is NULL:
                code.add(ir.Zero("void", [to], code.where, int(size.value), 1))
            else:
                code.add(ir.Copy("void", [to, origin], code.where, int(size.value), 1))

    def misuse_by_copying(self, source: Planes, size: ir.Value) -> ir.Value | None:
        """As `ShadowBuilder.misuse_by_storing`, for bytes in memory. The result is their cause, or else 0."""
        if not source.masks:
            return None
        default = constant("i8", self.global_cause(source))
        return self.code.call("i32", "misuse_by_copying", *self.addresses(source, None), size, default)
