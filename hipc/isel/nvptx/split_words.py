"""Keeps a pair of 16-bit values in one register, where LLVM has split it.

    unsigned sum[2] = {};
    for (...) asm("mma.sync ..." : "+r"(sum[0]), "+r"(sum[1]) : ...);
    out[i] = reinterpret_cast<half*>(sum)[i];

One narrow access makes LLVM carry each half of `sum` round the loop in a phi of its own, and put the word together
again for every instruction that wants it. So after optimisation, each place that joins two halves is traced back:

- Where they are always the two halves of one word, that word gets a phi.
- Where they are 16-bit values, they are joined as a vector. Only then does ptxas convert two floats in one instruction.
"""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

from hipc.analysis.graphs import postorder
from hipc.backend.forms import Operand
from hipc.backend.reader import Function, Instruction, Module

_NARROW = ("i16", "half")
_MOVES = ("zext", "trunc", "bitcast", "lshr", "shl", "and")
_ONES = 0xFFFF


class _Half(NamedTuple):
    """Sixteen bits of a value. If that is narrow, they are all of it."""

    type: str
    value: str
    is_high: bool


_Bits = _Half | int
_Pair = tuple[_Bits, _Bits]  # the low half and the high


def rejoin(module: Module) -> None:
    """The phis that this leaves unused are LLVM's to remove."""
    for function in module.functions:
        if joins := [each for each in function.find("or", "add") if each.type == "i32"]:
            words = _Words(function)
            # All are traced before any is changed.
            for join, pair in [(each, words.joined_by(each)) for each in joins]:
                if pair:
                    words.replace(join, pair)


class _Words:
    def __init__(self, function: Function) -> None:
        self.definitions = function.definitions()
        self.numbers = count()
        self.phis: dict[_Pair, str] = {}  # the new ones
        self.incoming: dict[_Pair, list[_Pair]] = {}  # for the halves that are phis of one block, path by path

    def joined_by(self, join: Instruction) -> _Pair | None:
        first, second = join.operands
        for low, high in (first, second), (second, first):
            if self._is_zero(self._trace(low, True)) and self._is_zero(self._trace(high, False)):
                pair = self._trace(low, False), self._trace(high, True)
                postorder([pair], self._find_incoming)
                return pair
        return None

    def replace(self, join: Instruction, pair: _Pair) -> None:
        low, high = pair
        sources = postorder([pair], self.incoming.__getitem__)
        if all(self.incoming[each] or _whole(each) for each in sources):
            self._add_phis([each for each in sources if not _whole(each) and each not in self.phis])
            join.replace(f"{join.result} = bitcast i32 {self._word(pair)} to i32")
        elif isinstance(low, _Half) and isinstance(high, _Half) and low.type == high.type in _NARROW:
            name, vector = self._name(), f"<2 x {low.type}>"
            join.replace(
                f"{name}.low = insertelement {vector} poison, {low.type} {low.value}, i32 0",
                f"{name} = insertelement {vector} {name}.low, {high.type} {high.value}, i32 1",
                f"{join.result} = bitcast {vector} {name} to i32",
            )

    def _name(self) -> str:
        return f"%word{next(self.numbers)}"

    def _word(self, pair: _Pair) -> str:
        return _whole(pair) or self.phis[pair]

    def _add_phis(self, pairs: list[_Pair]) -> None:
        self.phis.update((pair, self._name()) for pair in pairs)  # first, since they may refer to each other
        for pair in pairs:
            old = self._phi(pair[0])
            assert old
            paths = zip(self.incoming[pair], _paths(old), strict=True)
            incoming = ", ".join(f"[ {self._word(source)}, {label} ]" for source, (label, _) in paths)
            old.insert_before(f"{self.phis[pair]} = phi i32 {incoming}")

    def _find_incoming(self, pair: _Pair) -> list[_Pair]:
        if pair not in self.incoming:
            self.incoming[pair] = []
            low, high = pair
            low_phi, high_phi = self._phi(low), self._phi(high)
            if low_phi and high_phi and low_phi is not high_phi and low_phi.block is high_phi.block:
                assert isinstance(low, _Half) and isinstance(high, _Half)
                highs = dict(_paths(high_phi))
                self.incoming[pair] = [
                    (self._trace(value, low.is_high), self._trace(highs[label], high.is_high))
                    for label, value in _paths(low_phi)
                ]
        return self.incoming[pair]

    def _phi(self, bits: _Bits) -> Instruction | None:
        source = self.definitions.get(bits.value) if isinstance(bits, _Half) else None
        return source if source and source.opcode == "phi" else None

    def _is_zero(self, bits: _Bits) -> bool:
        """Whether it is zero on every path."""
        return all(each == 0 or self._phi(each) for each in postorder([bits], self._alternatives))

    def _alternatives(self, bits: _Bits) -> list[_Bits]:
        if isinstance(bits, _Half) and (phi := self._phi(bits)):
            return [self._trace(value, bits.is_high) for _, value in _paths(phi)]
        return []

    def _trace(self, operand: Operand, is_high: bool) -> _Bits:
        """Where a half of a word, or a narrow value, comes from. The search stops at a phi."""
        while operand.is_local and (source := self.definitions.get(operand.value)):
            if source.opcode not in _MOVES:
                break
            first, *rest = source.operands
            match source.opcode, first.type, [each.value for each in rest]:
                case "zext", "i16", _ if is_high:
                    return 0
                case ("zext" | "bitcast", "i16" | "half", _) | ("trunc", "i32", _):
                    pass
                case "lshr", "i32", ["16"]:
                    if is_high:
                        return 0
                    is_high = True
                case "shl", "i32", ["16"]:
                    if not is_high:
                        return 0
                    is_high = False
                case "and", "i32", _ if (mask := _constant(rest[0], is_high)) in (0, _ONES):
                    if mask == 0:
                        return 0
                case _:
                    break
            operand = first
        constant = _constant(operand, is_high)
        return _Half(operand.type, operand.value, is_high) if constant is None else constant


def _paths(phi: Instruction) -> list[tuple[str, Operand]]:
    return [(label.value, value) for value, label in zip(phi.operands[::2], phi.operands[1::2], strict=True)]


def _constant(operand: Operand, is_high: bool) -> int | None:
    if operand.value in ("undef", "poison"):
        return 0
    if operand.value.startswith("0xH"):
        return int(operand.value[3:], 16)
    if not operand.numbers:
        return None
    number = int(operand.value)
    return (number >> 16 if is_high else number) & _ONES


def _whole(pair: _Pair) -> str | None:
    """The word that has these halves, if there is one already."""
    low, high = pair
    if isinstance(low, int) and isinstance(high, int):
        return str(high << 16 | low)
    if isinstance(high, _Half) and high.is_high and low == high._replace(is_high=False):
        return high.value
    return None
