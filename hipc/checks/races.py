"""What `checks="all"` adds: a call to the detector at each access to memory that threads share, and at each event that
orders such accesses. `detector.cu` says how it decides."""

from __future__ import annotations

from functools import partial

from hipc import ir
from hipc.abi.cpu import OFFSETS, SERVICES, Use
from hipc.analysis.flow import instructions
from hipc.base.diagnostics import unsupported
from hipc.checks.bounds import access_site
from hipc.checks.builder import Builder, constant, rewrite
from hipc.checks.instrument import Check, is_block_scoped, is_shareable, known_size
from hipc.checks.masks import partners_elsewhere, reads_active_mask, warp_operation
from hipc.checks.objects import is_array
from hipc.checks.proofs import Prover, Unprovable
from hipc.ir.primitives import ORDERS
from hipc.simt.instructions import is_atomic, is_primitive
from hipc.simt.machine import LAUNCH, THREAD, WORKER, StopIfHalted
from hipc.simt.program import Program
from hipc.simt.regions import Region

MAX_SITES = 1 << 16  # the detector keeps a site in 16 bits
# The uses of one word that have services of their own.
WORD_USES = {Use.READ: "read", Use.WRITE: "write", Use.ATOMIC | Use.READ | Use.WRITE: "update"}


class Hooks:
    def __init__(self, program: Program) -> None:
        self.program = program
        # An asynchronous copy may still be in flight after a barrier.
        self.has_copies = any(
            is_primitive(each, "note_copy") for _, blocks in program.bodies() for each in instructions(blocks)
        )
        self.watched: dict[ir.Value, ir.Value] = {}  # for an array argument, an i1: whether it can race in this launch
        for function, kernel in program.kernels.items():
            code = Builder(kernel.on_launch, function.where)
            unwatched = code.get("i64", "unwatched", LAUNCH)
            for number, parameter in enumerate(function.parameters[:64]):
                if is_array(parameter):
                    self.watched[parameter] = code.compare("eq", code.binary("and", unwatched, 1 << number), 0)
                    kernel.launch_values.append(self.watched[parameter])

    def add(self) -> None:
        for kernel in self.program.kernels.values():
            where = kernel.function.where
            code = Builder(kernel.on_block_start, where)
            call_detector(code, "begin_block", code.get("i64", "block"))
            for stage in kernel.stages:
                if stage.region.follows_barrier:
                    call_detector(Builder(stage.before, where), "barrier")
            for region in kernel.regions():
                if (operation := warp_operation(region)) and not reads_active_mask(operation):
                    rewrite(region.blocks, (ir.Primitive,), partial(self._warp_operation, region))
        for _, blocks in self.program.bodies():
            rewrite(blocks, (Check, ir.Primitive), self._access_or_fence)

    # Accesses

    def _access_or_fence(self, code: Builder, instruction: ir.Instruction) -> None:
        code.add(instruction)
        if isinstance(instruction, Check):
            self._watch(code, instruction)
        elif is_primitive(instruction, "fence"):
            _release(code, instruction)

    def _watch(self, code: Builder, check: Check) -> None:
        """This follows the check, so the detector sees only accesses that are in bounds."""
        if check.lost:  # the origin is an extent
            with code.only_if(code.compare("ne", code.get("i8", "shareable", check.origin), 0)):
                self._report(code, check)
        elif check.origin in self.watched:
            with code.only_if(self.watched[check.origin]):
                self._report(code, check)
        elif is_shareable(check.origin):
            self._report(code, check)

    def _report(self, code: Builder, check: Check) -> None:
        site = access_site(self.program, "race", check)
        if site >= MAX_SITES:
            raise unsupported(self.program.module.where, f'checks="all" on more than {MAX_SITES} accesses in one file')
        use, stored = _stored_bytes(code, check)
        if is_atomic(check.access) and Use.WRITE in use:
            _release(code, check.access)
        service, verb = "access", WORD_USES.get(use)
        if verb and not check.lost and known_size(check.size) == 4:
            service = f"{verb}_shared" if check.origin in self.program.shared else f"{verb}_global"
        use_and_site = constant("i32", int(use) << 16 | site)
        call_detector(code, service, THREAD, code.integer(check.address), check.size, use_and_site, stored)

    # Warps

    def _warp_operation(self, region: Region, code: Builder, operation: ir.Primitive) -> None:
        if operation is not region.collective:
            code.add(operation)
            return
        warp_size, name = self.program.warp_size, operation.row.name
        members = code.binary("and", code.active_lanes(region), operation.operand("mask"))
        is_barrier = name == "warp_barrier" or (name == "publish" and operation.immediate("orders_memory"))
        # The lowest member speaks for all. Lanes run in order, so none of the others has gone on yet.
        with code.only_if(code.compare("eq", code.lowest_lane(members), code.lane(warp_size))):
            members = code.binary("or", members, partners_elsewhere(code, region, operation))
            call_detector(code, "converge", THREAD, members, constant("i32", int(is_barrier)))
        code.add(operation)

    # Fast paths

    def prove_unwatched(self, prover: Prover, check: Check) -> None:
        """Add the conditions under which the detector need not hear of an access.

        Reads of shared memory need no watching if nothing can write it between the barriers around them.
        """
        code, origin, shared = prover.code, check.origin, self.program.shared
        if not is_shareable(origin):
            return
        if origin in self.watched:
            prover.conditions.append(code.compare("eq", self.watched[origin], 0))
            return
        if origin not in shared or Use.WRITE in check.use or Use.ATOMIC in check.use:
            raise Unprovable
        if self.has_copies or self._may_write(prover.plan.phase(prover.region), origin):
            raise Unprovable

    def _may_write(self, regions: list[Region], variable: ir.Value) -> bool:
        shared = self.program.shared  # all dynamic arrays have one offset
        for region in regions:
            for instruction in instructions(region.blocks):
                if isinstance(instruction, ir.Call):
                    return True
                if not isinstance(instruction, Check) or Use.WRITE not in instruction.use:
                    continue
                if instruction.lost or shared.get(instruction.origin) == shared[variable]:
                    return True
        return False


def call_detector(code: Builder, service: str, *arguments: ir.Value) -> None:
    function = code.load("ptr", code.offset(WORKER, OFFSETS["services"] + 8 * SERVICES.index(service)))
    code.add(ir.Call("void", [function, code.get("ptr", "detector"), *arguments], code.where))
    code.add(StopIfHalted("void", [], code.where))


def _release(code: Builder, primitive: ir.Primitive) -> None:
    """Tell the detector of a fence or an atomic write, if its order releases the accesses before it."""
    order = primitive.operand("order")
    if isinstance(order, ir.Constant) and order.value >= ORDERS.index("release"):
        call_detector(code, "fence", THREAD, constant("i32", int(is_block_scoped(primitive))))


def _stored_bytes(code: Builder, check: Check) -> tuple[Use, ir.Value]:
    """The access's use, and the address of the bytes that it is about to store: null unless it is a plain write."""
    if check.written is None:
        return check.use, constant("ptr", 0)
    if isinstance(check.access, ir.Copy) or is_primitive(check.access, "copy_bytes", "move_bytes"):
        return check.use, check.written
    buffer = code.field("stored")
    code.store(buffer, check.written)
    if isinstance(check.access, ir.Store):
        return check.use, buffer
    return check.use | Use.FILL, buffer
