"""Finds the loops in which a lane may wait for another lane of its wave, in one function of optimised LLVM text.

`hipc.isel.turns` tells why. A loop spins if it branches on an atomic or volatile read, and can go round without getting
nearer to its end. So neither a loop with a counter spins, nor one that retries a compare-and-swap with the value that
it last saw. What it waits for is taken to be any later signal, to memory that it may be reading: an atomic or volatile
write, or a store of a constant. A wrong guess costs only time, since taking turns changes no thread's own steps.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from hipc.analysis.graphs import Dominators, postorder, reverse

LABEL = r'"[^"\n]*"|[\w$.-]+'
TARGET = re.compile(rf"(?<=label %)(?:{LABEL})")
READ = re.compile(r" = (?:cmpxchg|atomicrmw|load (?:atomic|volatile)|call \w+ @\w+__spirv_Atomic)")
WRITE = re.compile(r" = (?:cmpxchg|atomicrmw)|store (?:atomic|volatile)|call \w+ @\w+__spirv_Atomic(?!Load)")
CLAIM = re.compile(r" = (?:cmpxchg|atomicrmw (?:volatile )?(?:xchg|or) )")

_CONSTANT_STORE = re.compile(r"  store i\d+ -?\d+,")
_COMPARE_AND_SWAP = re.compile(r" = cmpxchg|__spirv_AtomicCompareExchange")
_NAME = re.compile(rf"[%@](?:{LABEL})")
_ADDRESS = re.compile(rf"(?:^  store [^,]*, )?\bptr\b[^%@]*(?P<name>{_NAME.pattern})")
_DERIVATION = re.compile(r" = (?:getelementptr|addrspacecast|call [^@]*@hipc\.generic)")
_PHI_SOURCE = re.compile(rf"(?<=, %)(?:{LABEL})(?= \])")
_PHI_VALUE = re.compile(rf"\[ (%(?:{LABEL})), %({LABEL}) \]")
_FLAG = re.compile(r" = phi i[18] ")


class Region(NamedTuple):
    """Spinning loops, the signals after them, and all that lies between."""

    blocks: set[str]
    pauses: set[tuple[str, str]]  # the edges that go round a loop that spins, or that holds one


class Function:
    """Its blocks are named `piece.N`, and cut so that a signal ends one, and a call where lanes meet is one."""

    def __init__(self, body: str, meeting: re.Pattern[str]) -> None:
        self.blocks = _cut(body, meeting)
        self.edges = {label: TARGET.findall("\n".join(lines)) for label, lines in self.blocks.items()}
        self.sources = reverse(self.edges, self.edges.__getitem__)
        self.meetings = {label for label, lines in self.blocks.items() if meeting.search(lines[0])}
        self.definitions = _definitions(line for lines in self.blocks.values() for line in lines)

    def __str__(self) -> str:
        return "".join(f"{label}:\n" + "\n".join(lines) + "\n" for label, lines in self.blocks.items())

    def regions(self, of_warps: bool) -> list[Region]:
        """A warp never pauses, so it may wait only for a lock: not for a flag that the other warp has yet to set."""
        loops = self.loops()
        waits = {edge: self.polls(edge, loop) for edge, loop in loops.items() if self.meetings.isdisjoint(loop)}
        spins = [loops[edge] for edge in waits if waits[edge]]
        every_poll = {poll for polls in waits.values() for poll in polls}
        found: list[set[str]] = []
        for edge, polls in waits.items():
            if of_warps and not any(map(CLAIM.search, polls)):
                continue
            if polls and (blocks := self.reach_signals(loops[edge], polls, every_poll)):
                apart = [other for other in found if other.isdisjoint(blocks)]
                found = [*apart, blocks.union(*(other for other in found if other not in apart))]
        pausing = [edge for edge, loop in loops.items() if not of_warps and any(spin <= loop for spin in spins)]
        return [Region(blocks, {edge for edge in pausing if loops[edge] <= blocks}) for blocks in found]

    def loops(self) -> dict[tuple[str, str], set[str]]:
        """The blocks of a loop, for each edge back to its start."""
        tree = Dominators(next(iter(self.blocks)), self.edges.__getitem__)
        return {
            (latch, header): _reach([latch], self.sources, {header}) | {header}
            for latch in tree.parent
            for header in self.edges[latch]
            if tree.dominates(header, latch)
        }

    def polls(self, back_edge: tuple[str, str], loop: set[str]) -> list[str]:
        """The reads that the loop spins on, if it does."""
        inside = _definitions(line for label in loop for line in self.blocks[label])
        if not any(map(READ.search, inside.values())):
            return []

        def operands(name: str) -> list[str]:
            line = inside[name]
            if " = phi " in line:
                used = [value for value, source in _PHI_VALUE.findall(line) if source in loop and value != name]
            else:
                used = [_address(line)] if READ.search(line) else _NAME.findall(line)[1:]
            return [each for each in used if each in inside]

        def origins(lines: Iterable[str]) -> list[str]:
            used = (name for line in lines for name in _NAME.findall(line.rpartition(" = ")[2]))
            return postorder([name for name in used if name in inside], operands)

        def is_counter(name: str) -> bool:
            line = inside[name]
            return " = phi " in line and not _FLAG.search(line) and name in postorder(operands(name), operands)

        def is_retry(line: str) -> bool:
            return bool(_COMPARE_AND_SWAP.search(line)) and any(READ.search(inside[name]) for name in origins([line]))

        exits = [label for label in loop if not loop.issuperset(self.edges[label])]
        if any(map(is_counter, origins(self.blocks[label][-1] for label in exits))):
            return []
        latch, header = back_edge
        retries = {label for label in loop if any(map(is_retry, self.blocks[label]))}
        if latch not in _reach([header], self.edges, retries | (self.blocks.keys() - loop)):
            return []
        tested = origins(self.blocks[label][-1] for label in loop)
        return [inside[name] for name in tested if READ.search(inside[name])]

    def reach_signals(self, loop: set[str], polls: list[str], every_poll: set[str]) -> set[str]:
        """The loop and each way from it to a signal, if there is one before the lanes next meet."""
        polled = set(map(self.variable, polls))

        def is_signal(line: str) -> bool:
            if WRITE.search(line) and line not in every_poll:
                return None in polled or self.variable(line) in {*polled, None}
            return bool(_CONSTANT_STORE.match(line)) and self.variable(line) in polled

        returns = [label for label, lines in self.blocks.items() if lines[-1].startswith("  ret")]
        meetings = self.meetings & _reach([*returns, *loop], self.sources, set())  # but those on the way to a trap
        later = _reach(loop, self.edges, meetings)
        if not (signals := {label for label in later if any(map(is_signal, self.blocks[label]))}):
            return set()
        # A lane that traps with the lock held must not first wait for the others.
        holding = _reach(loop, self.edges, meetings | signals)
        traps = {label for label in holding if self.blocks[label][-1].startswith("  unreachable")}
        return _reach(loop | signals | traps, self.sources, self.blocks.keys() - later)

    def variable(self, access: str) -> str | None:
        """The global or parameter that an access goes through, if that is known."""
        name = _address(access)
        while name in self.definitions and _DERIVATION.search(self.definitions[name]):
            name = _address(self.definitions[name])
        return None if name in self.definitions or not name else name


def _reach(starts: Iterable[str], edges: dict[str, list[str]], avoiding: set[str]) -> set[str]:
    def onward(labels: Iterable[str]) -> list[str]:
        return [label for label in labels if label not in avoiding]

    return set(postorder(onward(starts), lambda label: onward(edges[label])))


def _definitions(lines: Iterable[str]) -> dict[str, str]:
    return {line[2:].partition(" = ")[0]: line for line in lines if line.startswith("  %")}


def _address(line: str) -> str:
    """The name that an instruction's pointer operand starts from."""
    found = _ADDRESS.search(line.replace("@hipc.generic", ""))
    return found["name"] if found else ""


def _cut(body: str, meeting: re.Pattern[str]) -> dict[str, list[str]]:
    pieces: list[list[str]] = []
    first, last = {}, {}  # each block's pieces
    if body.startswith("  "):
        body = f"0:\n{body}"  # the entry's implicit label
    for label, text in re.findall(rf"^({LABEL}):.*\n((?:  .*\n)+)", body, re.MULTILINE):
        first[label] = f"piece.{len(pieces)}"
        pieces.append([])
        for line in re.sub(r"\n(?:    |  (?=]))", " ", text).splitlines():  # with each switch on one line
            if meeting.search(line):
                pieces.append([])
            pieces[-1].append(line)
            if meeting.search(line) or WRITE.search(line) or _CONSTANT_STORE.match(line):
                pieces.append([])
        last[label] = f"piece.{len(pieces) - 1}"

    def rename(line: str) -> str:
        if " = phi " in line:
            return _PHI_SOURCE.sub(lambda source: last[source[0]], line)
        return TARGET.sub(lambda target: first[target[0]], line)

    blocks, ends = {}, set(last.values())
    for number, lines in enumerate(pieces):
        label = f"piece.{number}"
        blocks[label] = list(map(rename, lines))
        if label not in ends:
            blocks[label].append(f"  br label %piece.{number + 1}")
    return blocks
