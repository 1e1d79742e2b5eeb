"""Writes the IR that the checker's passes add."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from hipc import ir
from hipc.abi.cpu import OFFSETS
from hipc.base.source import Token
from hipc.simt.machine import THREAD, WORKER, Require, SupportCall
from hipc.simt.program import active_flags
from hipc.simt.regions import Region

Kind = TypeVar("Kind", bound=ir.Instruction)
Operand = ir.Value | int  # a number stands for a constant


def constant(type: ir.Type, number: int) -> ir.Constant:
    return ir.Constant(type, number % (1 << 8 * ir.SIZES[type]))


def _value(operand: Operand, type: ir.Type = "i64") -> ir.Value:
    return constant(type, operand) if isinstance(operand, int) else operand


class Builder:
    """Appends to `code`. A number is an i64, or in arithmetic has the type of the left operand."""

    def __init__(self, code: list[ir.Instruction], where: Token) -> None:
        self.code = code
        self.where = where
        self.blocks: list[ir.Block] = []  # those that it has started

    def add(self, instruction: ir.Instruction) -> ir.Instruction:
        self.code.append(instruction)
        return instruction

    def start(self, block: ir.Block) -> None:
        self.blocks.append(block)
        self.code = block.instructions

    @contextmanager
    def only_if(self, condition: ir.Value) -> Iterator[None]:
        """This splits the block, so it is only for a builder that `rewrite` made."""
        inside, after = ir.Block(), ir.Block()
        self.add(ir.Branch("void", [condition], self.where, [inside, after]))
        self.start(inside)
        yield
        self.add(ir.Jump("void", [], self.where, [after]))
        self.start(after)

    # Arithmetic

    def binary(self, operator: str, left: ir.Value, right: Operand) -> ir.Value:
        return self.add(ir.Binary(left.type, [left, _value(right, left.type)], self.where, operator))

    def compare(self, predicate: str, left: ir.Value, right: Operand) -> ir.Value:
        return self.add(ir.Compare("i1", [left, _value(right, left.type)], self.where, predicate))

    def convert(self, kind: str, value: ir.Value, type: ir.Type) -> ir.Value:
        return self.add(ir.Convert(type, [value], self.where, kind))

    def select(self, condition: ir.Value, if_true: ir.Value, if_false: Operand) -> ir.Value:
        return self.add(ir.Select(if_true.type, [condition, if_true, _value(if_false, if_true.type)], self.where))

    def integer(self, pointer: ir.Value) -> ir.Value:
        return self.convert("ptrtoint", pointer, "i64")

    # Memory. A field is one of the worker, the launch or an extent, as `hipc.abi.cpu` lays them out.

    def offset(self, base: ir.Value, index: Operand, stride: int = 1) -> ir.Value:
        return self.add(ir.Offset("ptr", [base, _value(index)], self.where, stride))

    def load(self, type: ir.Type, address: ir.Value) -> ir.Value:
        return self.add(ir.Load(type, [address], self.where, ir.SIZES[type], 1))

    def store(self, address: ir.Value, value: ir.Value) -> None:
        self.add(ir.Store("void", [address, value], self.where, ir.SIZES[value.type], 1))

    def field(self, name: str, base: ir.Value = WORKER) -> ir.Value:
        return self.offset(base, OFFSETS[name])

    def get(self, type: ir.Type, name: str, base: ir.Value = WORKER) -> ir.Value:
        return self.load(type, self.field(name, base))

    def clear(self, name: str, size: int) -> None:
        self.add(ir.Zero("void", [self.field(name)], self.where, size, 1))

    # The runtime

    def call(self, type: ir.Type, name: str, *arguments: Operand) -> ir.Value:
        return self.add(SupportCall(type, [_value(argument) for argument in arguments], self.where, name))

    def require(self, condition: ir.Value, site: int, *details: Operand) -> None:
        self.add(Require("void", [condition, *map(_value, details)], self.where, site))

    # Warps. A set of lanes is an i64 mask.

    def lane(self, warp_size: int) -> ir.Value:
        return self.binary("and", THREAD, warp_size - 1)

    def has_lane(self, mask: ir.Value, lane: ir.Value) -> ir.Value:
        return self.convert("trunc", self.binary("lshr", mask, lane), "i1")

    def lowest_lane(self, mask: ir.Value) -> ir.Value:
        return self.call("i64", "llvm.cttz", mask, constant("i1", 0))

    def present_lanes(self) -> ir.Value:
        """Those that exist: the last warp of a block may be short."""
        return self.call("i64", "lanes", self.field("present"), THREAD)

    def active_lanes(self, region: Region) -> ir.Value:
        """Those that are passing through the region."""
        return self.call("i64", "lanes", self.field(active_flags(region)), THREAD)


def rewrite(
    blocks: list[ir.Block], kinds: tuple[type[Kind], ...], expand: Callable[[Builder, Kind], ir.Value | None]
) -> None:
    """Replace each instruction of those kinds by the code that `expand` writes, which may include the instruction.

    If `expand` returns a value, the instruction's users get that in its place.
    """
    builder = Builder([], blocks[0].instructions[0].where)
    replacements: dict[ir.Value, ir.Value] = {}
    for block in blocks:
        body, block.instructions = block.instructions, []
        builder.start(block)
        for instruction in body:
            if replacements:
                instruction.operands = [replacements.get(operand, operand) for operand in instruction.operands]
            if not isinstance(instruction, kinds):
                builder.code.append(instruction)
                continue
            builder.where = instruction.where
            if result := expand(builder, instruction):
                replacements[instruction] = result
    blocks[:] = builder.blocks
