"""Checks that a subscript of a member array stays in that member. Lowering marks the subscripts that must."""

from __future__ import annotations

from functools import partial

from hipc import ir
from hipc.base.records import record
from hipc.checks.builder import Builder, constant, rewrite
from hipc.simt.instructions import is_atomic
from hipc.simt.program import Program


@record
class MemberCheck(ir.Observer):
    """Operands: how many bytes into the member an access begins."""

    member: ir.Member
    stride: int


def mark(function: ir.Function) -> None:
    """Only accesses are checked, since `&s.a[n]` is a good address."""
    if function.blocks:
        rewrite(function.blocks, (ir.Access, ir.Primitive), _mark)


def _mark(code: Builder, access: ir.Instruction) -> None:
    if isinstance(access, ir.Copy):
        _mark_address(code, access.operands[1])
    if isinstance(access, ir.Access) or is_atomic(access):
        _mark_address(code, access.operands[0])
    code.add(access)


def _mark_address(code: Builder, address: ir.Value) -> None:
    steps: list[ir.Offset] = []
    while isinstance(address, ir.Offset):
        steps.append(address)
        if member := address.member:
            constants = [(each.stride, index) for each in steps if isinstance(index := each.operands[1], ir.Constant)]
            known = sum(stride * ir.signed(index) for stride, index in constants)
            offset: ir.Value = constant("i64", known)
            for each in steps:
                if not isinstance(each.operands[1], ir.Constant):
                    offset = code.binary("add", offset, code.binary("mul", each.operands[1], each.stride))
            if len(constants) < len(steps) or not 0 <= known < member.size:
                code.add(MemberCheck("void", [offset], code.where, member, address.stride))
        address = address.operands[0]


def lower(program: Program) -> None:
    for _, blocks in program.bodies():
        rewrite(blocks, (MemberCheck,), partial(_lower, program))


def _lower(program: Program, code: Builder, check: MemberCheck) -> None:
    offset, (name, size) = check.operands[0], check.member
    site = program.site("member", name, check.where, 0, check.stride)
    code.require(code.compare("ult", offset, size), site, offset, size)
