"""Keeps a pair of 16-bit values in one register, where LLVM has split it.

    unsigned sum[2] = {};
    for (...) asm("mma.sync ..." : "+r"(sum[0]), "+r"(sum[1]) : ...);
    out[i] = reinterpret_cast<half*>(sum)[i];

One narrow access makes LLVM carry each half of `sum` round the loop in a phi of its own, and put the word together
again for every instruction that wants it. So after optimisation, each place that joins two halves is traced back:

- Where they are a pair of phis, the word gets a phi of its own, unless a loop computes the halves apart.
- Where they are 16-bit values, they are joined as a vector. Only then does ptxas convert two floats in one instruction.
"""

from __future__ import annotations

from typing import NamedTuple

from hipc.analysis.graphs import Dominators, postorder
from hipc.backend.forms import Operand
from hipc.backend.reader import Function, Instruction, Module
from hipc.isel.editing import Editor
from hipc.targets import Configuration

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


def rejoin(module: Module, configuration: Configuration) -> None:
    """The phis that this leaves unused are LLVM's to remove."""
    for function in module.functions:
        words = _Words(function, configuration)
        joins = [each for each in function.find("or", "add") if each.type == "i32"]
        for join in joins:
            if pair := words.joined_by(join):
                words.replace(join, pair)


class _Words(Editor):
    prefix = "%word"

    def __init__(self, function: Function, configuration: Configuration) -> None:
        super().__init__(configuration)
        self.definitions = function.definitions()
        self.blocks = {block.label: block for block in function.blocks}
        self.dominators = Dominators(function.blocks[0].label, lambda label: self.blocks[label].successors)
        self.incoming: dict[_Pair, list[tuple[str, _Pair]]] = {}  # by block, where both halves are phis of one block
        self.phis: dict[_Pair, str] = {}  # the new ones

    def joined_by(self, join: Instruction) -> _Pair | None:
        first, second = join.operands
        for low, high in (first, second), (second, first):
            if self._is_zero(self._trace(low, True)) and self._is_zero(self._trace(high, False)):
                return self._trace(low, False), self._trace(high, True)
        return None

    def replace(self, join: Instruction, pair: _Pair) -> None:
        merges = [each for each in postorder([pair], self._sources) if self.incoming[each]]
        if merges and all(map(self._stays_whole, merges)):
            self._add_phis([each for each in merges if each not in self.phis])
        elif not all(isinstance(each, _Half) and each.type in _NARROW for each in pair):
            return
        with self.replacing(join):
            self.write(f"{join.result} = bitcast i32 {self._word(pair)} to i32")

    def _stays_whole(self, merge: _Pair) -> bool:
        """Whether no loop computes its halves apart, and so would gain the work of joining them."""
        block = self._first_phi(merge).block.label
        for label, source in self.incoming[merge]:
            is_round = label in self.dominators.parent and self.dominators.dominates(block, label)
            if is_round and not self.incoming[source] and not _whole(source):
                return False
        return True

    def _add_phis(self, merges: list[_Pair]) -> None:
        self.phis.update((merge, self.name()) for merge in merges)  # first, since they may refer to each other
        for merge in merges:
            words = {}
            for label, source in dict(self.incoming[merge]).items():
                with self.before(self.blocks[label].instructions[-1]):
                    words[label] = self._word(source)
            incoming = ", ".join(f"[ {words[label]}, {label} ]" for label, _ in self.incoming[merge])
            self._first_phi(merge).insert_before(f"{self.phis[merge]} = phi i32 {incoming}")

    def _word(self, pair: _Pair) -> str:
        if word := _whole(pair) or self.phis.get(pair):
            return word
        vector = "poison"
        for index, bits in enumerate(pair):
            vector = self.assign(f"insertelement <2 x i16> {vector}, i16 {self._narrow(bits)}, i32 {index}")
        return self.assign(f"bitcast <2 x i16> {vector} to i32")

    def _narrow(self, bits: _Bits) -> str:
        if isinstance(bits, int):
            return str(bits)
        if bits.type in _NARROW:
            return self.assign(f"bitcast {bits.type} {bits.value} to i16")
        word = self.assign(f"lshr i32 {bits.value}, 16") if bits.is_high else bits.value
        return self.assign(f"trunc i32 {word} to i16")

    def _sources(self, pair: _Pair) -> list[_Pair]:
        if pair not in self.incoming:
            self.incoming[pair] = self._paths_into(*pair)
        return [source for _, source in self.incoming[pair]]

    def _paths_into(self, low: _Bits, high: _Bits) -> list[tuple[str, _Pair]]:
        if isinstance(low, int) or isinstance(high, int):
            return []
        low_phi, high_phi = self._phi(low), self._phi(high)
        if not low_phi or not high_phi or low_phi is high_phi or low_phi.block is not high_phi.block:
            return []
        highs = dict(_paths(high_phi))
        return [
            (label, (self._trace(value, low.is_high), self._trace(highs[label], high.is_high)))
            for label, value in _paths(low_phi)
        ]

    def _first_phi(self, merge: _Pair) -> Instruction:
        phi = self._phi(merge[0])
        assert phi
        return phi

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
