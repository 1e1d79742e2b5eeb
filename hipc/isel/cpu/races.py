"""What `checks="all"` adds: a call to the detector at each access to memory that threads share, and at each event that
orders them. `detector.cu` says how it decides."""

from __future__ import annotations

from hipc import ir
from hipc.abi.cpu import OFFSETS, SERVICES, Use
from hipc.analysis.flow import instructions
from hipc.base.diagnostics import unsupported
from hipc.checks.footprints import footprints
from hipc.checks.instrument import Check, is_block_scoped, is_shareable
from hipc.isel.cpu.bounds import Prover, Range, Unprovable
from hipc.isel.cpu.checked import BasicEmitter
from hipc.simt.instructions import is_atomic, is_primitive
from hipc.simt.regions import Region

JUNK = 0x7FF87FF8  # a NaN as a float, as the upper half of a double, and as two halves or bfloat16s
MAX_SITES = 1 << 16
# The uses of one word that have services of their own.
WORD_USES = {Use.READ: "read", Use.WRITE: "write", Use.ATOMIC | Use.READ | Use.WRITE: "update"}


class RaceEmitter(BasicEmitter):
    watched: dict[ir.Value, str]  # for each array argument, an i1: whether it can race

    def serve(self, service: str, *arguments: str) -> None:
        """A service stops the kernel by setting `halted`."""
        function = self.assign(f"load ptr, ptr {self.at('%worker', OFFSETS['services'] + 8 * SERVICES.index(service))}")
        self.write(f"call void {function}({', '.join(['ptr ' + self.get('ptr', 'detector'), *arguments])})")
        self.halt_unless(self.assign(f"icmp eq i32 {self.get('i32', 'halted')}, 0"))

    def finish(self) -> None:
        if len(self.tables["sites"]) > MAX_SITES:
            raise unsupported(self.module.where, f'checks="all" on more than {MAX_SITES} accesses in one file')
        super().finish()

    def define_function(self, function: ir.Function) -> None:
        if not function.kernel:
            return super().define_function(function)
        arrays, isolated = footprints(function, self.module)
        super().define_function(function)
        self.tables["kernels"][function.kernel.symbol].update({"footprints": arrays, "isolated": isolated})
        return None

    def begin_launch(self) -> None:
        self.uses_extents = True  # a finding is an address, which the host looks up
        super().begin_launch()
        unwatched, self.watched = self.get("i64", "unwatched", "%launch"), {}
        for number, array in enumerate(self.function.parameters[:64]):
            if array in self.sizes:
                bit = self.assign(f"and i64 {unwatched}, {1 << number}")
                self.watched[array] = self.share("i1", self.assign(f"icmp eq i64 {bit}, 0"))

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
        """Reads of shared memory need no watching if nothing can write it between the barriers around them."""
        origin = check.operands[1]
        offsets = super().prove(prover, check, block)
        if not is_shareable(origin):
            return offsets
        if origin in self.watched:
            prover.conditions.append(self.assign(f"xor i1 {self.watched[origin]}, true"))
        elif Use.WRITE in check.use or Use.ATOMIC in check.use:
            raise Unprovable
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
            watched = self.assign(f"icmp ne i8 {self.get('i8', 'shareable', extent)}, 0")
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
            service, verb = "access", WORD_USES.get(use & ~Use.PADDED)
            if verb and not extent and isinstance(size, ir.Constant) and size.value == 4:
                service = f"{verb}_{'shared' if check.operands[1] in self.shared else 'global'}"
            details = f"i64 {address}", self.typed(size), f"i32 {int(use) << 16 | site}", f"ptr {source}"
            self.serve(service, self.thread(), *details)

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
        return self.assign(f"select i1 {takes_part}, i32 {self.published('value', 'i32', lane)}, i32 {JUNK}")
