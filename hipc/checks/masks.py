"""Checks the masks of warp operations.

On NVIDIA an operation waits for each lane that its mask names. On the CPU it goes on with the lanes that came. These
checks find the programs in which that makes a difference, and those whose masks are simply wrong.
"""

from __future__ import annotations

from hipc import ir
from hipc.abi.cpu import MAX_WARPS
from hipc.checks.builder import Builder, constant
from hipc.simt.cutting import has_explicit_mask
from hipc.simt.instructions import is_primitive
from hipc.simt.machine import THREAD, WARPS, WORKER
from hipc.simt.program import Kernel, Program, active_flags
from hipc.simt.regions import Region

_MEETINGS = ("missed", "ahead", "met")  # the worker's arrays that follow lanes which have parted


def add_checks(program: Program) -> None:
    """Each lane is in its own mask, masks are equal or disjoint, and none names a lane that waits at a barrier."""
    for kernel in program.kernels.values():
        may_hang = _may_hang(kernel)
        if may_hang:
            _check_barriers(program, kernel)
        for region in kernel.regions():
            if operation := warp_operation(region):
                code = Builder([], operation.where)
                if has_explicit_mask(operation):
                    _check_mask(program, code, region, operation)
                if may_hang and not reads_active_mask(operation):
                    _note_rendezvous(program, code, region, operation)
                _insert_before(region, operation, code.code)


def add_meeting_checks(program: Program) -> None:
    """On NVIDIA, two votes or shuffles in different branches whose masks name each other are one. Here they cannot be.

    Two calls of `__syncwarp` can, if the lanes of both are already there.

    The result would be wrong, so this is checked even under `checks="none"`.
    """
    for kernel in program.kernels.values():
        exchanges = [(region, exchange) for region in kernel.regions() if (exchange := _divergent_exchange(region))]
        if not exchanges:
            continue
        _clear_warp_arrays(Builder(kernel.on_block_start, kernel.function.where), *_MEETINGS)
        for stage in kernel.stages:
            if stage.region.collective and (stage.region.together or stage.region.follows_barrier):
                _clear_warp_arrays(Builder(stage.before, stage.region.collective.where), *_MEETINGS)
        for region, exchange in exchanges:
            code = Builder([], exchange.where)
            named = code.binary("and", exchange.operand("mask"), code.present_lanes())
            site = program.site("unmet", "", exchange.where)
            active = code.active_lanes(region)
            if exchange.row.name == "warp_barrier":
                named = code.call("i64", "pair_up", WORKER, THREAD, named, active)
            partners = code.call("i64", "missed_partners", WORKER, THREAD, named, active, site)
            code.require(code.compare("eq", partners, 0), site, partners)
            _insert_before(region, exchange, code.code)


def add_matrix_checks(program: Program) -> None:
    """A matrix operation reads the registers of every lane, so this too is checked even under `checks="none"`."""
    for kernel in program.kernels.values():
        for region in kernel.regions():
            if (operation := region.collective) and is_primitive(operation, "publish"):
                code = Builder([], operation.where)
                with_all = code.compare("eq", active := code.active_lanes(region), 2**program.warp_size - 1)
                code.require(with_all, program.site("matrix", "", code.where), active)
                _insert_before(region, operation, code.code)


def warp_operation(region: Region) -> ir.Primitive | None:
    """The one that a region begins with."""
    if region.collective and not is_primitive(region.collective, "block_barrier", "block_vote"):
        return region.collective
    return None


def reads_active_mask(operation: ir.Primitive) -> bool:
    """Such an operation only asks which lanes are there. It waits for none, and orders nothing."""
    return is_primitive(operation, "active_mask", "implicit_mask")


def partners_elsewhere(code: Builder, region: Region, operation: ir.Primitive) -> ir.Value:
    """The lanes at another `__syncwarp` that this operation pairs up with."""
    if operation.row.name != "warp_barrier" or not _divergent_exchange(region):
        return constant("i64", 0)
    absent = code.binary("and", operation.operand("mask"), code.binary("xor", code.active_lanes(region), -1))
    return code.call("i64", "syncing_lanes", WORKER, THREAD, absent)


def _divergent_exchange(region: Region) -> ir.Primitive | None:
    """The warp operation that a region begins with, if its mask may name lanes that are in another branch."""
    operation = region.collective
    if operation and not region.together and has_explicit_mask(operation):
        return operation
    return None


def _insert_before(region: Region, operation: ir.Primitive, code: list[ir.Instruction]) -> None:
    body = next(block.instructions for block in region.blocks if operation in block.instructions)
    position = body.index(operation)
    body[position:position] = code


def _clear_warp_arrays(code: Builder, *fields: str) -> None:
    for name in fields:
        code.clear(name, 8 * MAX_WARPS)


def _check_mask(program: Program, code: Builder, region: Region, operation: ir.Primitive) -> None:
    mask = operation.operand("mask")
    code.require(code.has_lane(mask, code.lane(program.warp_size)), program.site("outside", "", code.where), mask)
    if "mask" not in region.published:  # all lanes have the same
        return
    # To find masks that overlap in part, each lane compares its own with those of its lowest and highest members.
    masks, active = region.published["mask"], code.active_lanes(region)
    members = code.binary("and", mask, active)
    lowest = code.lowest_lane(members)
    highest = code.binary("xor", code.call("i64", "llvm.ctlz", members, constant("i1", 0)), 63)
    first_thread = code.binary("and", THREAD, -program.warp_size)
    for lane in (lowest, highest):
        thread = code.binary("or", first_thread, lane)
        theirs = code.load("i64", code.offset(code.offset(WORKER, masks.start), thread, masks.stride))
        agrees = code.compare("eq", code.binary("and", theirs, active), members)
        code.require(agrees, program.site("overlap", "", code.where), mask, lane, theirs)


def _may_hang(kernel: Kernel) -> bool:
    """Whether a mask may name a lane that is elsewhere, and that lane may then wait at a barrier."""
    regions = kernel.regions()
    return any(region.follows_barrier for region in regions) and any(
        region.collective and not region.together and has_explicit_mask(region.collective) for region in regions
    )


def _note_rendezvous(program: Program, code: Builder, region: Region, operation: ir.Primitive) -> None:
    """Record the lanes that a GPU would now wait for."""
    named = active = code.active_lanes(region)
    if has_explicit_mask(operation):
        named = code.binary("and", operation.operand("mask"), code.present_lanes())
        if program.warp_size == 64:  # only AMD runs those, and takes a full mask to mean whoever comes
            named = code.select(code.compare("eq", operation.operand("mask"), -1), active, named)
    site = constant("i32", program.site("", "", code.where))
    code.call("void", "rendezvous", WORKER, THREAD, named, active, site)


def _check_barriers(program: Program, kernel: Kernel) -> None:
    """No lane that comes to a barrier may still be awaited."""
    _clear_warp_arrays(Builder(kernel.on_block_start, kernel.function.where), "awaited", "waiting")
    for stage in kernel.stages:
        if stage.region.collective and stage.region.follows_barrier:
            code = Builder(stage.before, stage.region.collective.where)
            arrived = code.field(active_flags(stage.region))
            warp = code.call("i64", "first_stuck_warp", WORKER, arrived, WARPS)
            stuck = code.call("i64", "stuck_lanes", WORKER, arrived, warp)
            code.require(code.compare("eq", stuck, 0), program.site("rendezvous", "", code.where), warp, stuck)
            _clear_warp_arrays(code, "awaited", "waiting")
