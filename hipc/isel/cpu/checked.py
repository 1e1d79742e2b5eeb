"""The checks of `checks="basic"`: bounds, alignment, masks and division."""

from __future__ import annotations

import itertools
from functools import reduce

from hipc import ir
from hipc.abi.cpu import EXTENT_SIZE, FIRST_TAG, HINTS, MAX_WARPS, OFFSETS, TAGS, Object, Use
from hipc.analysis.flow import instructions
from hipc.base.diagnostics import unsupported
from hipc.checks.instrument import Check, Tag, Untag, instrument, is_constant, is_shareable, static_size
from hipc.isel.cpu.bounds import Prover, Range, Unprovable, known_factor
from hipc.isel.cpu.emitter import CpuEmitter
from hipc.isel.cpu.thread import support
from hipc.simt.cutting import has_explicit_mask
from hipc.simt.instructions import DIVISIONS, duplicate, is_collective, is_primitive, root_of
from hipc.simt.regions import Region
from hipc.targets import Configuration

MAX_CHECKED_ALIGNMENT = 16  # NumPy promises no more
SPACES = {"global": "__device__ variable", "constant": "__constant__ variable", "shared": "__shared__ variable"}


class BasicEmitter(CpuEmitter):
    def __init__(self, module: ir.Module, configuration: Configuration) -> None:
        super().__init__(module, configuration)
        self.handlers.update({Check: self.emit_check, Tag: self.emit_tag, Untag: self.emit_untag})
        self.context_types.update(free_tag="i64")
        self.tables["objects"].append(Object("", "", 0))  # an array that the kernel has only the address of
        self.objects: dict[ir.Value, int] = {}
        self.sizes: dict[ir.Value, tuple[str, str]] = {}  # how much of an argument can be read, and written
        self.tagged: dict[ir.Function, list[ir.Value]] = {}  # the slots whose addresses get tags
        self.uses_extents = False
        self.lost_accesses = itertools.count()
        self.unchecked = False  # while writing the copy of a region whose checks are proven
        for function in self.module.functions:
            instrument(function, configuration.checks == "all")
            code = list(instructions(function.blocks))
            origins = (tag.operands[1] for tag in code if isinstance(tag, Tag))
            self.tagged[function] = [*dict.fromkeys(origin for origin in origins if isinstance(origin, ir.Slot))]
            self.uses_extents |= any(isinstance(i, Tag | Untag | Check) and i.type == "ptr" for i in code)
        lasting: list[ir.Value] = [*self.module.globals]
        for kernel in (function for function in self.module.functions if function.kernel):
            lasting += [
                *(parameter for parameter in kernel.parameters if parameter.type == "ptr"),
                *self.tagged[kernel],
            ]
        self.tags = {origin: str(tag) for tag, origin in enumerate(lasting, FIRST_TAG)}
        self.tag_count = self.tables["tags"] = FIRST_TAG + len(lasting)
        if self.tag_count > TAGS // 2:
            raise unsupported(module.where, f"checks on more than {TAGS // 2} arrays and variables in one file")

    def finish(self) -> None:
        self.lines.append(support("checks.ll", self.configuration.warp_size))
        super().finish()

    def thread(self) -> str:
        return f"i64 {self.context['thread']}"

    # Objects

    def object(self, origin: ir.Value) -> int:
        if origin not in self.objects:
            self.objects[origin] = len(self.tables["objects"])
            if isinstance(origin, ir.Parameter) and self.function.kernel:
                element = self.function.kernel.parameters[self.function.parameters.index(origin)].layout.element
                described = Object("parameter", origin.name, element.size if element else 0)
            elif isinstance(origin, ir.Global):
                described = Object(SPACES[origin.space] if not origin.read_only else "constant", origin.name, 0)
            else:
                described = Object("local variable", getattr(origin, "name", ""), 0)
            self.tables["objects"].append(described)
        return self.objects[origin]

    def size(self, origin: ir.Value) -> tuple[str, str]:
        if origin in self.sizes:
            return self.sizes[origin]
        size = static_size(origin)
        text = self.get("i64", "dynamic_shared") if size is None else str(size)
        return text, "0" if isinstance(origin, ir.Global) and is_constant(origin) else text

    def receive(self, parameter: ir.Parameter, address: str) -> str:
        if parameter.type == "ptr" and not parameter.by_value:
            readable, writable = (self.assign(f"load i64, ptr {self.at(address, at)}, align 1") for at in (8, 16))
            self.sizes[parameter] = self.share("i64", readable), self.share("i64", writable)
        return super().receive(parameter, address)

    def describe(self, origin: ir.Value, base: str, stride: int = 0) -> None:
        extent = self.call("ptr", "extent", "ptr %worker", f"i64 {self.tags[origin]}")
        readable, writable = self.size(origin)
        self.put("ptr", "base", base, extent)
        self.put("i64", "readable", readable, extent)
        self.put("i64", "writable", writable, extent)
        self.put("i32", "stride", str(stride), extent)
        self.put("i16", "object", str(self.object(origin) % 2**16), extent)
        self.put("i8", "shareable", str(int(is_shareable(origin))), extent)
        self.put("i8", "strayed", "0", extent)

    def begin_launch(self) -> None:
        super().begin_launch()
        self.context.update(free_tag=str(self.tag_count))
        self.put("i64", "dynamic_shared", self.get("i64", "shared_mem", "%launch"))
        if not self.uses_extents:
            return
        self.fill(self.field("extents"), 0, str(EXTENT_SIZE * self.tag_count))
        self.put("i64", "known_count", "0")
        with self.counting("0", str(HINTS)) as hint:
            self.write(f"store ptr {self.field('extents')}, ptr {self.element(OFFSETS['hints'], 8, hint)}")
        for variable in self.module.globals:
            shared = self.shared.get(variable)
            self.describe(variable, self.value(variable) if shared is None else self.at("%worker", shared))
        for parameter in self.function.parameters:
            if parameter.type == "ptr":
                self.describe(parameter, self.value(parameter))
        for slot in self.tagged[self.function]:
            self.describe(slot, self.at("%worker", self.homes[slot].start), self.homes[slot].stride)

    def enter_function(self, function: ir.Function) -> None:
        super().enter_function(function)
        self.context["free_tag"] = self.assign(f"add i64 %free_tag, {len(self.tagged[function])}")
        has_tags = self.assign(f"icmp ule i64 {self.context['free_tag']}, {TAGS}")
        self.require(has_tags, self.site("trap", "stack overflow", function.where))
        for index, slot in enumerate(self.tagged[function]):
            self.tags[slot] = self.assign(f"add i64 %free_tag, {index}")
            self.describe(slot, self.value(slot))

    def emit_tag(self, tag: Tag) -> str:
        return self.call("ptr", "tag", "ptr %worker", self.typed(tag.operands[0]), f"i64 {self.tags[tag.operands[1]]}")

    def emit_untag(self, untag: Untag) -> str:
        pointer, root = map(self.number, untag.operands)
        excess = self.call("i64", "true_excess", "ptr %worker", f"i64 {root}")
        address = self.assign(f"sub i64 {pointer}, {excess}")
        if untag.kept:
            self.call("void", "note_stray", "ptr %worker", self.thread(), *_words(root, excess, address))
        return self.assign(f"inttoptr i64 {address} to ptr")

    # Accesses

    def number(self, pointer: ir.Value) -> str:
        return self.assign(f"ptrtoint {self.typed(pointer)} to i64")

    def emit_check(self, check: Check) -> str | None:
        if self.unchecked:
            return None
        address, origin = map(self.number, check.operands[:2])
        if check.type == "void":
            if not check.certain:
                self.check_bounds(
                    check, address, origin, str(self.object(check.operands[1])), *self.size(check.operands[1])
                )
            self.watch(check, address, None)
            return None
        thread = self.thread()
        address = self.assign(f"sub i64 {address}, {self.call('i64', 'excess', f'i64 {origin}')}")
        limit = OFFSETS["writable" if Use.WRITE in check.use else "readable"]
        hint = self.at("%worker", OFFSETS["hints"] + 8 * (next(self.lost_accesses) % HINTS))
        access = _words(origin, address, self.value(check.operands[2]), str(limit), self.context["free_tag"])
        extent = self.call("ptr", "resolve", "ptr %worker", thread, *access, f"ptr {hint}")
        number = self.assign(f"zext i16 {self.get('i16', 'object', extent)} to i64")
        sizes = self.get("i64", "readable", extent), self.get("i64", "writable", extent)
        self.check_bounds(check, address, self.call("i64", "base", f"ptr {extent}", thread), number, *sizes)
        self.watch(check, address, extent)
        return self.assign(f"inttoptr i64 {address} to ptr")

    def watch(self, check: Check, address: str, extent: str | None) -> None:
        """For the race detector. The access is within bounds. It has an extent if its origin is lost."""

    def check_bounds(self, check: Check, address: str, base: str, number: str, readable: str, writable: str) -> None:
        offset, size = self.assign(f"sub i64 {address}, {base}"), check.operands[2]
        limit = writable if Use.WRITE in check.use else readable
        if isinstance(size, ir.Constant) and size.value:
            starts = self.call("i64", "llvm.usub.sat", f"i64 {limit}", f"i64 {size.value - 1}")
            fits = self.assign(f"icmp ult i64 {offset}, {starts}")
        else:
            room = self.call("i64", "llvm.usub.sat", f"i64 {limit}", f"i64 {offset}")
            fits = self.assign(f"icmp ule {self.typed(size)}, {room}")
        aligned = self.is_aligned(check, offset if check.type == "void" else address, base)
        size_known = int(size.value) if isinstance(size, ir.Constant) else 0
        site = self.access_site("access", check, size_known)
        self.require(self.assign(f"and i1 {fits}, {aligned}"), site, number, address, base, readable)

    def is_aligned(self, check: Check, offset: str, base: str) -> str:
        """A variable is taken to start well aligned, as GPU compilers arrange."""
        alignment = min(check.alignment, MAX_CHECKED_ALIGNMENT)
        if check.type == "void" and steps_are_multiples(check, alignment):
            offset = "0"
        if check.type == "void" and check.operands[1] in self.sizes:
            offset = self.assign(f"add i64 {base}, {offset}")
        return self.assign(f"icmp eq i64 {self.assign(f'and i64 {offset}, {alignment - 1}')}, 0")

    def access_site(self, fault: str, check: Check, size: int) -> int:
        verb = "write" if Use.WRITE in check.use else "read"
        if isinstance(check.access, ir.Primitive) and Use.ATOMIC in check.use:
            verb = "atomic " + ("update" if Use.READ | Use.WRITE in check.use else verb)
        address = check.operands[0]
        while isinstance(address, ir.Offset) and address.stride < size:  # past members, to the array's elements
            address = address.operands[0]
        stride = address.stride if isinstance(address, ir.Offset) else size
        return self.site(fault, verb, check.where, size, stride, min(check.alignment, MAX_CHECKED_ALIGNMENT))

    # Arithmetic

    def emit_binary(self, binary: ir.Binary) -> str:
        if binary.operator in DIVISIONS and not getattr(binary.operands[1], "value", 0):
            site = self.site("trap", "integer division by zero", binary.where)
            self.require(self.assign(f"icmp ne {self.typed(binary.operands[1])}, 0"), site)
        # LLVM could drop the check of an index that overflows.
        wrapping = duplicate(binary)
        wrapping.no_overflow &= self.unchecked
        return super().emit_binary(wrapping)

    def primitive_assume(self, primitive: ir.Primitive) -> None:
        self.require(self.operand(primitive, "condition"), self.site("trap", "an assumption is false", primitive.where))

    # Warps

    def can_hang(self) -> bool:
        collectives = [(region.collective, region.together) for region in self.plan.regions if region.collective]
        has_barrier = any(is_primitive(collective, "block_barrier") for collective, _ in collectives)
        return has_barrier and any(
            not together and has_explicit_mask(collective) for collective, together in collectives
        )

    def begin_block(self) -> None:
        super().begin_block()
        if self.can_hang():
            self.forget_rendezvous()

    def forget_rendezvous(self) -> None:
        for name in ("awaited", "waiting"):
            self.fill(self.field(name), 0, str(8 * MAX_WARPS))

    def run_region(self, region: Region) -> None:
        if region.collective and region.follows_barrier and self.can_hang():
            with self.counting("0", self.warps) as warp:
                self.context["thread"] = self.assign(f"mul i64 {warp}, {self.configuration.warp_size}")
                awaited = self.assign(f"load i64, ptr {self.element(OFFSETS['awaited'], 8, warp)}")
                stuck = self.assign(f"and i64 {awaited}, {self.active()}")
                site = self.site("rendezvous", "", region.collective.where)
                self.require(self.assign(f"icmp eq i64 {stuck}, 0"), site, warp, stuck)
            self.context["thread"] = "0"
            self.forget_rendezvous()
        proven = self.prove_checks(region)
        if not proven:
            return super().run_region(region)
        for self.unchecked in (True, False):
            with self.only_if(self.assign(f"icmp eq i1 {proven}, {int(self.unchecked)}")):
                super().run_region(region)
        return None

    def is_vectorizable(self, region: Region) -> bool:
        checked = not self.unchecked and any(isinstance(i, Check) for i in instructions(region.blocks))
        return not checked and super().is_vectorizable(region)

    def prove_checks(self, region: Region) -> str | None:
        """An i1 that holds if no check will fail. None where that cannot be told, or LLVM would gain nothing."""
        checks = [(check, block) for block in region.blocks for check in block.instructions if isinstance(check, Check)]
        if not checks or region.alone or not super().is_vectorizable(region):
            return None
        start = len(self.lines)
        prover = Prover(self, region)
        try:
            for check, block in checks:
                self.prove(prover, check, block)
        except Unprovable:
            del self.lines[start:]
            return None
        return reduce(lambda left, right: self.assign(f"and i1 {left}, {right}"), prover.conditions)

    def prove(self, prover: Prover, check: Check, block: ir.Block) -> Range:
        """Returns the offsets that the check's accesses may touch."""
        if check.type != "void":
            raise Unprovable
        origin, alignment = check.operands[1], min(check.alignment, MAX_CHECKED_ALIGNMENT)
        return prover.prove(
            check, block, self.size(origin)[Use.WRITE in check.use], alignment, origin not in self.sizes
        )

    def primitive(self, primitive: ir.Primitive) -> str | None:
        is_of_warp = is_collective(primitive) and not is_primitive(primitive, "block_barrier", "block_vote")
        if is_of_warp and primitive is self.region.collective:
            self.check_mask(primitive)
        return super().primitive(primitive)

    def check_mask(self, primitive: ir.Primitive) -> None:
        active, where = self.active(), primitive.where
        mask = (
            self.assign(f"and i64 {self.operand(primitive, 'mask')}, {self.lanes(OFFSETS['present'])}")
            if has_explicit_mask(primitive)
            else active
        )
        if mask != active:
            named = self.operand(primitive, "mask")
            bit = self.assign(f"lshr i64 {named}, {self.assign(f'zext i32 {self.lane()} to i64')}")
            self.require(self.assign(f"trunc i64 {bit} to i1"), self.site("outside", "", where), named)
            if "mask" in self.region.published:
                self.compare_masks(primitive, self.assign(f"and i64 {mask}, {active}"), active)
        if self.can_hang() and primitive.row.name not in ("active_mask", "implicit_mask"):
            if self.configuration.warp_size == 64:  # only AMD runs those, and takes a full mask to mean whoever comes
                full = self.assign(f"icmp eq i64 {self.operand(primitive, 'mask')}, -1")
                mask = self.assign(f"select i1 {full}, i64 {active}, i64 {mask}")
            operands = (self.context["thread"], mask, active)
            self.call(
                "void",
                "rendezvous",
                "ptr %worker",
                *(f"i64 {value}" for value in operands),
                f"i32 {self.site('', '', where)}",
            )

    def compare_masks(self, primitive: ir.Primitive, members: str, active: str) -> None:
        """Masks must be equal or disjoint. Each lane looks at the lowest and the highest lane that it names."""
        lowest = self.call("i64", "llvm.cttz", f"i64 {members}", "i1 false")
        highest = self.assign(f"xor i64 {self.call('i64', 'llvm.ctlz', f'i64 {members}', 'i1 false')}, 63")
        for lane in (lowest, highest):
            theirs = self.published("mask", "i64", self.assign(f"trunc i64 {lane} to i32"))
            same = self.assign(f"icmp eq i64 {self.assign(f'and i64 {theirs}, {active}')}, {members}")
            self.require(same, self.site("overlap", "", primitive.where), self.operand(primitive, "mask"), lane, theirs)


def _words(*values: str) -> list[str]:
    return [f"i64 {value}" for value in values]


def steps_are_multiples(check: Check, alignment: int) -> bool:
    """Whether the address is its origin plus a multiple of the alignment, whatever the indices."""
    address, origin = check.operands[:2]
    if root_of(address) is not origin:
        return False
    while isinstance(address, ir.Offset):
        if address.stride * known_factor(address.operands[1]) % alignment:
            return False
        address = address.operands[0]
    return True
