"""Decides, for a GPU, which local arrays become registers and which stay in memory.

    float sum[8][8] = {0};
    for (int i = 0; i < 8; i++) for (int j = 0; j < 8; j++) sum[i][j] += a[i] * b[j];

`sum` can live in registers only if every loop that counts its subscripts is unrolled in full. LLVM weighs each loop's
size alone, and one loop left over costs a tuned kernel many times its speed. So between inlining and optimising, each
array whose addresses would all be constant has those loops marked for unrolling.

Any other array stays in memory, where clearing it is real work. If the source did not ask for that, it is dropped. That
must happen before LLVM optimises, since LLVM removes a store of zero into memory that it knows to be clear.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from hipc.analysis.graphs import Dominators, postorder
from hipc.backend.forms import split_sequence
from hipc.backend.reader import Function, Instruction, Module, symbols
from hipc.isel.emitter import UNASKED

MAX_PROMOTED_SIZE = 2048  # bytes, or twice a thread's registers: some of an array may be dead at any one time
MAX_CLEARED_SIZE = 64  # bytes. A smaller array in memory is cleared all the same

_ADDRESSING = ("getelementptr", "addrspacecast", "phi", "select")
_ARITHMETIC = (
    *("add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "and", "or", "xor", "shl", "lshr", "ashr"),
    *("trunc", "zext", "sext", "icmp", "freeze"),
)
_FOLDING_CALLS = ("@llvm.smin", "@llvm.smax", "@llvm.umin", "@llvm.umax", "@llvm.abs", "@llvm.bitreverse", "@llvm.ct")


class Settled(NamedTuple):
    vanishing: set[Instruction]  # the copies and fills that will go when their arrays do
    indexed_sizes: list[int]  # of the arrays that stay in memory only because of their subscripts


def settle(module: Module) -> Settled:
    """Mark the loops and drop the clearing."""
    settled = Settled(set(), [])
    for function in module.functions:
        if slots := function.find("alloca"):
            values = _Values(function, module)
            for slot in slots:
                values.settle(slot, settled)
            for jump in values.unrolled:
                node = module.unused_node()
                module.add(f'{node} = distinct !{{{node}, !{{!"llvm.loop.unroll.full"}}}}')
                jump.attach("llvm.loop", node)
    return settled


class _Values:
    """Finds the values of a function that are constant once its loops of constant length are unrolled."""

    def __init__(self, function: Function, module: Module) -> None:
        self.module = module
        self.definitions = function.definitions()
        self.parameters = {each.value for each in function.parameters}
        self.blocks = {block.label: block for block in function.blocks}
        self.dominators = Dominators(function.blocks[0].label, lambda label: self.blocks[label].successors)
        self.users: dict[str, list[Instruction]] = defaultdict(list)
        for instruction in function.instructions:
            for operand in instruction.operands:
                self.users[operand.value].append(instruction)
        self.unrolled: dict[Instruction, None] = {}  # the jumps back of the loops to unroll

    def settle(self, slot: Instruction, settled: Settled) -> None:
        pointers = self._pointers_into(slot)
        names = {each.result for each in pointers}
        users = dict.fromkeys(user for each in pointers for user in self.users[each.result])
        accesses = [user for user in users if user.result not in names]
        calls = [each for each in accesses if each.opcode == "call" and each.callee.startswith("@llvm.mem")]
        sources = postorder(pointers, self._sources)
        escapes = any(_lets_escape(each, names) for each in accesses)
        size = _size_of(slot.type)
        if not escapes and size <= MAX_PROMOTED_SIZE and all(map(self._can_fold, sources)):
            for phi in (each for each in sources if each.opcode == "phi"):
                self.unrolled.update(dict.fromkeys(self._jumps_back(phi)))
            settled.vanishing.update(calls)
            return
        if not escapes:
            settled.indexed_sizes.append(size)
        for call in calls:
            if UNASKED in call.metadata and size > MAX_CLEARED_SIZE:
                call.remove()

    def _pointers_into(self, slot: Instruction) -> list[Instruction]:
        return postorder([slot], lambda each: [user for user in self.users[each.result] if user.opcode in _ADDRESSING])

    def _jumps_back(self, phi: Instruction) -> list[Instruction]:
        """The branches that go round the loop whose first block holds this phi."""
        labels = [each.value for each in phi.operands[1::2] if each.value in self.dominators.parent]
        return [
            self.blocks[each].instructions[-1] for each in labels if self.dominators.dominates(phi.block.label, each)
        ]

    def _sources(self, value: Instruction) -> list[Instruction]:
        """What must be constant for a value to be. For a phi, that includes the branch that chooses its operand."""
        if not self._can_fold(value) or value.opcode == "alloca":
            return []
        found = [self.definitions[each.value] for each in value.operands if each.value in self.definitions]
        if value.opcode == "phi":
            found.append(self._deciding_branch(value))
        return found

    def _deciding_branch(self, phi: Instruction) -> Instruction:
        """A loop's test is at its start, or else at its end. Other paths part where their join is dominated."""
        jumps = self._jumps_back(phi)
        if not jumps:
            return self.blocks[self.dominators.parent[phi.block.label]].instructions[-1]
        return jumps[0] if len(jumps[0].block.successors) > 1 else phi.block.instructions[-1]

    def _can_fold(self, value: Instruction) -> bool:
        """Whether it is constant if the instructions among its operands are."""
        if value.opcode == "alloca":
            return True
        if any(each.value in self.parameters for each in value.operands):
            return False
        match value.opcode:
            case "phi":
                return not any(map(self._forbids_unrolling, self._jumps_back(value)))
            case "br" | "switch":
                return len(value.block.successors) > 1
            case "call":
                return value.callee.startswith(_FOLDING_CALLS)
            case "load":  # from a table of subscripts
                return self._is_table(value.operands[0].value)
        return value.opcode in _ARITHMETIC or value.opcode in _ADDRESSING

    def _is_table(self, address: str) -> bool:
        """A slot into which only constants are stored, or a variable that is constant."""
        while address in self.definitions and self.definitions[address].opcode in ("getelementptr", "addrspacecast"):
            address = self.definitions[address].operands[0].value
        if address not in self.definitions:
            return any(each.is_constant and each.name in symbols(address) for each in self.module.variables)
        slot = self.definitions[address]
        if slot.opcode != "alloca":
            return False
        pointers = self._pointers_into(slot)
        stores = (user for each in pointers for user in self.users[each.result] if user.opcode == "store")
        return not any(store.operands[0].is_local for store in stores)

    def _forbids_unrolling(self, jump: Instruction) -> bool:
        """Whether the source forbids unrolling the loop."""
        if "llvm.loop" not in jump.metadata:
            return False
        hints = self.module.node(jump.metadata["llvm.loop"])[1:]
        return any(self.module.node(hint)[0] == '!"llvm.loop.unroll.disable"' for hint in hints if hint.startswith("!"))


def _lets_escape(user: Instruction, pointers: set[str]) -> bool:
    if user.opcode == "store":
        return user.operands[0].value in pointers or "volatile" in user.flags
    if user.opcode == "call":
        return not user.callee.startswith(("@llvm.mem", "@llvm.lifetime"))
    return user.opcode not in ("load", "icmp") or "volatile" in user.flags


def _size_of(type: str) -> int:
    """Of the types that the emitter and LLVM give to a slot."""
    if type[0] in "[<":
        length, element = split_sequence(type)
        return length * _size_of(element)
    return int(type[1:]) // 8 if type[0] == "i" else {"half": 2, "float": 4}.get(type, 8)
