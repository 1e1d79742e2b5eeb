"""What `checks="all"` adds: a call to the detector at each access to memory that threads share, and at each event that
orders them. `detector.cu` says how it decides."""

from __future__ import annotations

from hipc import ir
from hipc.diagnostics import unsupported
from hipc.isel.checks.bounds import Prover, Range, Unprovable
from hipc.isel.checks.emitter import BasicEmitter
from hipc.isel.checks.instrument import Check, Tag, is_block_scoped, is_shareable
from hipc.isel.cpu_abi import OFFSETS, SERVICES, Use
from hipc.isel.simt.instructions import instructions, is_atomic, is_primitive
from hipc.isel.simt.regions import Region

JUNK = 0x7FF87FF8  # a NaN as a float, as the upper half of a double, and as two halves or bfloat16s
MAX_SITES = 1 << 16


class RaceEmitter(BasicEmitter):
    watched: dict[ir.Value, str]  # for each array argument, an i1: whether anything may write it

    def serve(self, service: str, *arguments: str) -> None:
        """A service stops the kernel by setting `halted`."""
        function = self.assign(f"load ptr, ptr {self.at('%worker', OFFSETS['services'] + 8 * SERVICES.index(service))}")
        self.write(f"call void {function}({', '.join(['ptr ' + self.get('ptr', 'detector'), *arguments])})")
        self.halt_unless(self.assign(f"icmp eq i32 {self.get('i32', 'halted')}, 0"))

    def thread(self) -> str:
        return f"i64 {self.context['thread']}"

    def finish(self) -> None:
        if len(self.tables["sites"]) > MAX_SITES:
            raise unsupported(self.module.where, f'checks="all" on more than {MAX_SITES} accesses in one file')
        super().finish()

    def begin_launch(self) -> None:
        """Reads of an array cannot race if the kernel never writes it, under this name or another."""
        self.uses_extents = True  # a finding is an address, which the host looks up
        super().begin_launch()
        written = {
            user.operands[1]
            for user in instructions(self.function.blocks)
            if isinstance(user, Tag) or (isinstance(user, Check) and Use.WRITE in user.use)
        }
        lost = any(
            isinstance(check, Check) and check.type == "ptr" and Use.WRITE in check.use
            for function in self.module.functions
            for check in instructions(function.blocks)
        )
        arrays = [parameter for parameter in self.function.parameters if parameter in self.sizes]
        ends = {array: self.at(self.value(array), self.sizes[array][0]) for array in arrays}
        self.watched = {}
        for array in arrays if not lost else ():
            overlaps = "false"
            for other in (other for other in arrays if other in written):
                before = self.assign(f"icmp ult {self.typed(array)}, {ends[other]}")
                after = self.assign(f"icmp ult {self.typed(other)}, {ends[array]}")
                overlaps = self.assign(f"or i1 {overlaps}, {self.assign(f'and i1 {before}, {after}')}")
            self.watched[array] = self.share("i1", overlaps)

    def begin_block(self) -> None:
        super().begin_block()
        self.serve("begin_block", f"i64 {self.get('i64', 'block')}")

    def end_block(self) -> None:
        self.serve("barrier")

    def run_region(self, region: Region) -> None:
        if region.follows_barrier:
            self.serve("barrier")
        super().run_region(region)

    def prove(self, prover: Prover, check: Check, block: ir.Block) -> Range:
        """Reads need no watching if nothing can write their memory between the barriers around them."""
        origin = check.operands[1]
        offsets = super().prove(prover, check, block)
        if not is_shareable(origin):
            return offsets
        if Use.WRITE in check.use or Use.ATOMIC in check.use:
            raise Unprovable
        if origin in self.watched:
            prover.conditions.append(self.assign(f"xor i1 {self.watched[origin]}, true"))
        elif origin in self.shared and not self.may_write_shared(self.plan.phase(self.region), self.shared[origin]):
            bounds = (f"ptr {self.at(self.value(origin), offset)}" for offset in offsets)
            self.serve("is_written", *bounds, f"ptr {self.field('values')}")
            prover.conditions.append(self.assign(f"icmp ne i8 {self.get('i8', 'values')}, 0"))
        else:
            raise Unprovable
        return offsets

    def may_write_shared(self, regions: list[Region], start: int) -> bool:
        return any(
            isinstance(user, ir.Call)
            or (
                isinstance(user, Check)
                and Use.WRITE in user.use
                and (user.type == "ptr" or self.shared.get(user.operands[1]) == start)
            )
            for region in regions
            for user in instructions(region.blocks)
        )

    def watch(self, check: Check, address: str, extent: str | None) -> None:
        if extent:
            watched = self.assign(f"icmp ne i16 {self.get('i16', 'shareable', extent)}, 0")
        elif is_shareable(check.operands[1]):
            watched = self.watched.get(check.operands[1], "true") if self.function.kernel else "true"
        else:
            return
        with self.only_if(watched):
            size = check.operands[2]
            site = self.access_site("race", check, int(size.value) if isinstance(size, ir.Constant) else 0)
            use, source = self.source(check)
            if is_atomic(check.access) and Use.WRITE in use and self.order(check.access) not in ("relaxed", "acquire"):
                self.primitive_fence(check.access)
            self.serve(
                "access",
                self.thread(),
                f"i64 {address}",
                self.typed(size),
                f"i32 {int(use) << 16 | site}",
                f"ptr {source}",
            )

    def source(self, check: Check) -> tuple[Use, str]:
        """Where the bytes are that a plain write is about to store."""
        if len(check.operands) < 4:
            return check.use, "null"
        if isinstance(check.access, ir.Copy) or is_primitive(check.access, "copy_bytes", "move_bytes"):
            return check.use, self.value(check.operands[3])
        self.write(f"store {self.typed(check.operands[3])}, ptr {self.field('stored')}, align 1")
        return check.use if isinstance(check.access, ir.Store) else check.use | Use.FILL, self.field("stored")

    def primitive_fence(self, primitive: ir.Primitive) -> None:
        if self.order(primitive) not in ("relaxed", "acquire"):
            self.serve("fence", self.thread(), f"i32 {int(is_block_scoped(primitive))}")

    def check_mask(self, primitive: ir.Primitive) -> None:
        super().check_mask(primitive)
        if primitive.row.name in ("active_mask", "implicit_mask"):
            return
        members = self.among(primitive, "-1")
        lowest = self.assign(f"trunc i64 {self.call('i64', 'llvm.cttz', f'i64 {members}', 'i1 false')} to i32")
        # Lanes run in order, so none of the others has gone on yet.
        with self.only_if(self.assign(f"icmp eq i32 {lowest}, {self.lane()}")):
            self.serve("converge", self.thread(), f"i64 {members}", f"i32 {int(primitive.row.name == 'warp_barrier')}")

    def read_lane(self, shuffle: ir.Primitive, lane: str) -> str:
        bit = self.assign(f"lshr i64 {self.among(shuffle, '-1')}, {self.assign(f'zext i32 {lane} to i64')}")
        takes_part = self.assign(f"trunc i64 {bit} to i1")
        return self.assign(f"select i1 {takes_part}, i32 {super().read_lane(shuffle, lane)}, i32 {JUNK}")
