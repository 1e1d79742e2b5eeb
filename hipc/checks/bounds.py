"""Lowers each `Check` to a test that its access lies within its object, and is aligned."""

from __future__ import annotations

import math
from functools import partial

from hipc import ir
from hipc.abi.cpu import Use
from hipc.analysis.storage import root_of
from hipc.checks import heap
from hipc.checks.builder import Builder, Operand, rewrite
from hipc.checks.instrument import Check, known_size
from hipc.checks.objects import Bounds, Objects, is_array
from hipc.simt.machine import THREAD
from hipc.simt.program import Program


def lower(program: Program, objects: Objects) -> None:
    device_heap = heap.find(program.module)
    for _, blocks in program.bodies():
        rewrite(blocks, (Check,), partial(_lower, program, objects, device_heap))


def _lower(program: Program, objects: Objects, device_heap: ir.Global | None, code: Builder, check: Check) -> None:
    if check.certain:
        return
    address = code.integer(check.address)
    number: Operand
    extent = check.origin if check.lost else None
    if extent:
        start = code.convert("inttoptr", code.call("i64", "base", extent, THREAD), "ptr")
        bounds = Bounds(start, code.get("i64", "readable", extent), code.get("i64", "writable", extent))
        number = code.convert("zext", code.get("i16", "object", extent), "i64")
    else:
        bounds, number = objects.bounds(code, check.origin), objects.number(check.origin)
    if device_heap and (check.lost or check.origin is device_heap):
        bounds, number = heap.narrow(code, device_heap, objects, address, extent, bounds, number)
    base = code.integer(bounds.start)
    offset = code.binary("sub", address, base)
    is_good = _fits(code, offset, check.size, bounds.limit(check.use))
    if position := _position_to_align(code, check, address, offset):
        is_aligned = code.compare("eq", code.binary("and", position, check.alignment - 1), 0)
        is_good = code.binary("and", is_good, is_aligned)
    code.require(is_good, access_site(program, "access", check), number, address, base, bounds.readable)


def _fits(code: Builder, offset: ir.Value, size: ir.Value, limit: ir.Value) -> ir.Value:
    """Whether offset + size <= limit, where no sum may wrap."""
    if not isinstance(size, ir.Constant) or size.value == 0:
        return code.compare("ule", size, code.call("i64", "llvm.usub.sat", limit, offset))
    # How many offsets are good does not depend on the access, so it can be worked out ahead of any loop.
    last_byte = int(size.value) - 1
    if isinstance(limit, ir.Constant):
        return code.compare("ult", offset, max(int(limit.value) - last_byte, 0))
    return code.compare("ult", offset, code.call("i64", "llvm.usub.sat", limit, last_byte))


def _position_to_align(code: Builder, check: Check, address: ir.Value, offset: ir.Value) -> ir.Value | None:
    """The number that must be a multiple of the access's alignment. None if the access cannot be misaligned."""
    if check.alignment == 1:
        return None
    if check.lost:
        return address
    if root_of(check.address) is check.origin and steps_are_aligned(check):
        return code.integer(check.origin) if is_array(check.origin) else None
    return address if is_array(check.origin) else offset


def steps_are_aligned(check: Check) -> bool:
    """Whether the address is its root plus a multiple of the alignment, whatever the indices."""
    address = check.address
    while isinstance(address, ir.Offset):
        if address.stride * _known_factor(address.operands[1]) % check.alignment:
            return False
        address = address.operands[0]
    return True


def _known_factor(value: ir.Value, depth: int = 4) -> int:
    """A number that an integer is a multiple of, as far as powers of two go."""
    match value:
        case ir.Constant():
            return int(value.value)
        case ir.Convert(kind="sext" | "zext", operands=[operand]):
            return _known_factor(operand, depth)
        case ir.Binary(operator="mul" | "add" | "sub", operands=[left, right]) if depth:
            factors = _known_factor(left, depth - 1), _known_factor(right, depth - 1)
            return math.prod(factors) if value.operator == "mul" else math.gcd(*factors)
    return 1


def access_site(program: Program, fault: str, check: Check) -> int:
    verb = "write" if Use.WRITE in check.use else "read"
    if isinstance(check.access, ir.Primitive) and Use.ATOMIC in check.use:
        verb = "atomic update" if Use.READ | Use.WRITE in check.use else f"atomic {verb}"
    elif fault == "race" and isinstance(check.access, ir.Access) and check.access.volatile:
        verb = f"volatile {verb}"
    return program.site(fault, verb, check.where, known_size(check.size), check.stride, check.alignment)
