"""Everything that carries a value from one lane to another."""

import re

import numpy as np

from tests.emulators.amd.scalar import trailing_zeros
from tests.emulators.amd.wave import VGPR, scalar_destination, scalar_source

NOWHERE = -1
DPP8_FETCHING_INACTIVE = 234  # as src0


def _quad(lane, selectors):
    return lane & ~3 | selectors >> lane % 4 * 2 & 3


def _within_row(lane, column):
    return np.where((column >= 0) & (column < 16), lane & ~15 | column, NOWHERE)


# The lane that each lane reads: the first and last control, the generations that have them, and a function of the lane
# and the control's low bits.
DPP_CONTROLS = [
    (0x000, 0x0FF, (9, 11, 12), _quad),
    (0x101, 0x10F, (9, 11, 12), lambda lane, n: _within_row(lane, lane % 16 + n % 16)),  # row_shl
    (0x111, 0x11F, (9, 11, 12), lambda lane, n: _within_row(lane, lane % 16 - n % 16)),  # row_shr
    (0x121, 0x12F, (9, 11, 12), lambda lane, n: _within_row(lane, (lane - n) % 16)),  # row_ror
    (0x130, 0x130, (9,), lambda lane, n: np.where(lane < 63, lane + 1, NOWHERE)),  # wave_shl
    (0x134, 0x134, (9,), lambda lane, n: (lane + 1) % 64),  # wave_rol
    (0x138, 0x138, (9,), lambda lane, n: lane - 1),  # wave_shr
    (0x13C, 0x13C, (9,), lambda lane, n: (lane - 1) % 64),  # wave_ror
    (0x140, 0x140, (9, 11, 12), lambda lane, n: lane ^ 15),  # row_mirror
    (0x141, 0x141, (9, 11, 12), lambda lane, n: lane ^ 7),  # row_half_mirror
    (0x142, 0x142, (9,), lambda lane, n: (lane & ~15) - 1),  # row_bcast:15
    (0x143, 0x143, (9,), lambda lane, n: (lane & ~31) - 1),  # row_bcast:31
    (0x150, 0x15F, (9, 11, 12), lambda lane, n: lane & ~15 | n % 16),  # row_share, or row_newbcast
    (0x160, 0x16F, (11, 12), lambda lane, n: lane ^ n % 16),  # row_xmask
]


def moved_operand(instruction):
    """Which operand DPP moves. The manuals say the first, but some `rev` instructions swap theirs before the move.

    LLVM and Mesa both found this on hardware: see llvm/llvm-project 216835.
    """
    is_subtraction = re.match(r"v_subb?rev_(?!f)", instruction.name)
    is_shift = re.match(r"v_(lshl|lshr|ashr)rev_", instruction.name)
    return 1 if is_subtraction or (is_shift and instruction.generation < 11) else 0


def dpp(instruction, extension):
    """A function that moves an operand between the lanes of a wave, and one that gives the lanes to write."""
    if "64" in instruction.name.rpartition("_")[2]:
        raise instruction.unknown("DPP on the 64-bit")
    extra, lane = instruction.extra, np.arange(64)
    if extension == "DPP8":
        sources, unmasked = lane & ~7 | extra >> 8 + lane % 8 * 3 & 7, np.ones(64, bool)
        fetch_inactive, zero_missing = instruction.src0 == DPP8_FETCHING_INACTIVE, True
    else:
        control = extra >> 8 & 0x1FF
        for first, last, generations, function in DPP_CONTROLS:
            if first <= control <= last and instruction.generation in generations:
                sources = function(lane, control)
                break
        else:
            raise instruction.unknown(f"DPP control {control:#x} on")
        unmasked = extra >> 28 + lane // 16 & extra >> 24 + lane // 4 % 4 & 1 != 0  # by row, and by bank
        fetch_inactive, zero_missing = instruction.generation > 9 and extra >> 18 & 1, extra >> 19 & 1

    def move(wave, values):
        return _gather(wave, values, sources[: wave.size], fetch_inactive)

    def enabled(wave):
        found = True if zero_missing else _found(wave, sources[: wave.size], fetch_inactive)
        return wave.active & unmasked[: wave.size] & found

    return move, enabled


def _found(wave, sources, fetch_inactive):
    return (sources != NOWHERE) & (True if fetch_inactive else wave.active[sources])


def _gather(wave, values, sources, fetch_inactive=False):
    """A lane that does not exist gives zero, and so does an inactive one unless it is asked for."""
    return np.where(_found(wave, sources, fetch_inactive), values[sources], 0)


def _read_first_lane(instruction):
    write = scalar_destination(instruction, instruction.vdst)
    return lambda wave: write(wave, int(wave.read_vector(instruction.src0)[max(0, trailing_zeros(wave.exec))]), 32)


def _read_lane(instruction):
    lane, write = scalar_source(instruction, instruction.src1, "u32"), scalar_destination(instruction, instruction.vdst)
    return lambda wave: write(wave, int(wave.read_vector(instruction.src0)[lane(wave) % wave.size]), 32)


def _write_lane(instruction):
    value, lane = (scalar_source(instruction, code, "u32") for code in (instruction.src0, instruction.src1))

    def step(wave):
        wave.vectors[instruction.vdst, lane(wave) % wave.size] = value(wave)

    return step


def _permute_rows(instruction):
    low, high = (scalar_source(instruction, code, "u32") for code in (instruction.src1, instruction.src2))
    other_row, options = 16 * ("x16" in instruction.name), instruction.take("opsel")
    fetch_inactive, zero_missing = options & 1, options & 2

    def step(wave):
        column = np.where(wave.lanes & 8, high(wave), low(wave)) >> wave.lanes % 8 * 4 & 15
        sources = wave.lanes & ~15 ^ other_row | column
        values = _gather(wave, wave.read_vector(instruction.src0), sources, fetch_inactive)
        found = True if zero_missing else _found(wave, sources, fetch_inactive)
        wave.write_vector(VGPR + instruction.vdst, values, wave.active & found)

    return step


def _swap_halves(instruction):
    def step(wave):
        if wave.size == 64:
            wave.write_vector(VGPR + instruction.vdst, wave.read_vector(instruction.src0)[wave.lanes ^ 32], wave.active)

    return step


def _addressed_lanes(instruction, wave):
    reach = 32 if instruction.generation == 11 else wave.size
    address = wave.vectors[instruction.addr].astype(np.int64) + (instruction.offset1 << 8 | instruction.offset0)
    return wave.lanes & -reach | address // 4 % reach


def _pull(instruction):
    def step(wave):
        values = _gather(wave, wave.vectors[instruction.data0], _addressed_lanes(instruction, wave))
        wave.write_vector(VGPR + instruction.vdst, values, wave.active)

    return step


def _push(instruction):
    def step(wave):
        values = np.zeros(wave.size, np.uint32)
        values[_addressed_lanes(instruction, wave)[wave.active]] = wave.vectors[instruction.data0, wave.active]
        wave.write_vector(VGPR + instruction.vdst, values, wave.active)

    return step


def _swizzle(instruction):
    pattern, lane = instruction.offset1 << 8 | instruction.offset0, np.arange(64)
    if pattern < 0x8000:
        sources = lane & 32 | (lane & pattern & 31 | pattern >> 5 & 31) ^ pattern >> 10
    elif pattern < 0xC000:
        sources = _quad(lane, pattern)
    elif pattern < 0xE000:  # a rotation of the bits of the lane's number that the mask leaves free
        kept, distance = pattern & 31 | 32, (pattern >> 5 & 31) * (-1 if pattern & 0x400 else 1)
        sources = lane & kept | lane + distance & ~kept & 31
    else:
        raise instruction.unknown(f"pattern {pattern:#x} of")

    def step(wave):
        values = _gather(wave, wave.vectors[instruction.addr], sources[: wave.size])
        wave.write_vector(VGPR + instruction.vdst, values, wave.active)

    return step


BUILDERS = {
    "v_readfirstlane_b32": _read_first_lane,
    "v_readlane_b32": _read_lane,
    "v_writelane_b32": _write_lane,
    "v_permlane16_b32": _permute_rows,
    "v_permlanex16_b32": _permute_rows,
    "v_permlane64_b32": _swap_halves,
    "ds_bpermute_b32": _pull,
    "ds_permute_b32": _push,
    "ds_swizzle_b32": _swizzle,
}
