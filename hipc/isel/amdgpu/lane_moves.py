"""Chooses AMD's cheapest instructions for a shuffle whose source lanes are known.

`ds_bpermute` can do any shuffle, but goes through the LDS unit and has to be waited for. DPP, `permlane` and `readlane`
stay in the vector unit, and each does a few fixed patterns. A plan is one or two such moves, each of which supplies
some of the lanes. No value travels through a third lane, which might be inactive, so a plan is as right under
divergence as `ds_bpermute` is.

A row is 16 lanes, and a bank is the same 4 lanes of each row. Sets of lanes are bit masks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import permutations
from typing import NamedTuple

# The encodings of `dpp_ctrl`. Those that take a count or a lane have it added.
ROW_SHIFT_LEFT, ROW_SHIFT_RIGHT, ROW_ROTATE_RIGHT = 0x100, 0x110, 0x120
WAVE_SHIFT_LEFT, WAVE_SHIFT_RIGHT = 0x130, 0x138  # gfx9
ROW_MIRROR, ROW_HALF_MIRROR = 0x140, 0x141
ROW_SHARE, ROW_XOR = 0x150, 0x160  # gfx10 and later

# In instructions, where a trip through the LDS unit counts as several.
COSTS = {"dpp": 1, "permlane16": 2, "permlanex16": 2, "permlane64": 1, "readlane": 2, "swizzle": 6}
SELECT_COST = 1
PERMUTE_COST = 8


class Move(NamedTuple):
    kind: str
    control: int
    right: int  # the lanes to which it gives the wanted value


class Step(NamedTuple):
    """A move, and how its result joins what is there already: by DPP's own masks, by a select, or by replacing it."""

    move: Move
    rows: int = 15
    banks: int = 15
    selected: int = 0


@cache
def plan(sources: tuple[int, ...], generation: int) -> tuple[Step, ...] | None:
    """Steps that give each lane `l` of a wave the value of `sources[l]`, or None if `ds_bpermute` is best.

    The steps start from each lane's own value.
    """
    everyone = (1 << len(sources)) - 1
    own = _lanes(sources, lambda lane: lane)
    if own == everyone:
        return ()
    moves = [Move(kind, control, _lanes(sources, rule)) for kind, control, rule in _candidates(sources, generation)]
    moves = [move for move in moves if move.right & ~own]
    plans = []
    for sequence in (*permutations(moves, 1), *permutations(moves, 2)):
        covered = sequence[0].right | sequence[-1].right
        if covered | own == everyone:
            steps, done = [], 0 if covered == everyone else own
            for move in sequence:
                steps.append(_step(move, done, len(sources)))
                done |= move.right
            plans.append(tuple(steps))
    best = min(plans, key=_cost, default=None)
    return best if best and _cost(best) < PERMUTE_COST else None


def _cost(steps: tuple[Step, ...]) -> int:
    selects = [step for step in steps if step.selected]
    return sum(COSTS[step.move.kind] for step in steps) + SELECT_COST * len(selects)


def _lanes(sources: tuple[int, ...], rule: Callable[[int], int | None]) -> int:
    return sum(1 << lane for lane, source in enumerate(sources) if rule(lane) == source)


def _step(move: Move, done: int, wave_size: int) -> Step:
    """Apply a move without spoiling the lanes that are done."""
    spoiled = done & ~move.right
    if not spoiled:
        return Step(move)
    if move.kind == "dpp":
        needed = [lane for lane in range(wave_size) if (move.right & ~done) >> lane & 1]
        rows, banks = {lane // 16 for lane in needed}, {lane // 4 % 4 for lane in needed}
        if not any(spoiled >> (16 * row + 4 * bank) & 15 for row in rows for bank in banks):
            return Step(move, sum(1 << row for row in rows), sum(1 << bank for bank in banks))
    return Step(move, selected=move.right)


def _candidates(sources: tuple[int, ...], generation: int) -> Iterator[tuple[str, int, Callable[[int], int | None]]]:
    """Moves that may help: the kind, its control bits, and the lane that it reads for each lane, if any."""

    def shift(by: int, span: int) -> Callable[[int], int | None]:
        return lambda lane: lane + by if 0 <= lane % span + by < span else None

    def within(span: int, picks: list[int], flipped: int = 0) -> Callable[[int], int]:
        return lambda lane: (lane - lane % span + picks[lane % span]) ^ flipped

    def packed(picks: list[int], bits: int) -> int:
        return sum(pick << bits * index for index, pick in enumerate(picks))

    def picks_from(flipped: int) -> list[int]:
        """What each lane of a row wants from its own row, or from the one beside it."""
        wanted = {lane % 16: source % 16 for lane, source in moving if (lane ^ source) & ~15 == flipped}
        return [wanted.get(lane, lane) for lane in range(16)]

    moving = [(lane, source) for lane, source in enumerate(sources) if source != lane]
    distances = sorted({source - lane for lane, source in moving})
    lane, source = moving[0]
    flipped = lane ^ source

    quad = [source % 4 for source in sources[:4]]
    yield "dpp", packed(quad, 2), within(4, quad)
    if len(distances) <= 2:
        for by in distances:
            if abs(by) < 16:
                yield "dpp", ROW_SHIFT_LEFT + by if by > 0 else ROW_SHIFT_RIGHT - by, shift(by, 16)
                yield "dpp", ROW_ROTATE_RIGHT + -by % 16, within(16, [(lane + by) % 16 for lane in range(16)])
            if abs(by) == 1 and generation == 9:
                yield "dpp", WAVE_SHIFT_LEFT if by > 0 else WAVE_SHIFT_RIGHT, shift(by, 64)
    if len(set(sources)) <= 2:
        for chosen in sorted(set(sources)):
            yield "readlane", chosen, within(64, [chosen] * 64)

    if generation == 9:
        yield "dpp", ROW_MIRROR, lambda lane: lane ^ 15
        yield "dpp", ROW_HALF_MIRROR, lambda lane: lane ^ 7
        # Within 32 lanes a swizzle reads `lane & kept ^ toggled`.
        yield "swizzle", 31 | flipped % 32 << 10, lambda lane: lane ^ flipped % 32
        kept = sum(1 << bit for bit in range(5) if sources[1 << bit] != sources[0])
        yield "swizzle", kept | sources[0] % 32 << 10, lambda lane: lane & (kept | 32) ^ sources[0] % 32
        return
    yield "dpp", ROW_XOR + flipped % 16, lambda lane: lane ^ flipped % 16
    yield "dpp", ROW_SHARE + source % 16, within(16, [source % 16] * 16)
    for kind, other_row in (("permlane16", 0), ("permlanex16", 16)):
        yield kind, packed(picks_from(other_row), 4), within(16, picks_from(other_row), other_row)
    if len(sources) == 64:
        yield "permlane64", 0, lambda lane: lane ^ 32
