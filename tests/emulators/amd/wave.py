"""The state of one wave, and the operands that name parts of it."""

import functools
import math

import numpy as np

from tests.emulators import EmulatorError
from tests.emulators.amd.decoder import LITERAL
from tests.emulators.memory import Memory, junk

# Operand codes.
VCC, EXEC, SCC, VGPR, AGPR = 106, 126, 253, 256, 512
M0 = {9: 124, 11: 125, 12: 125}
NULL = {9: None, 11: 124, 12: 124}
SHARED_APERTURE, PRIVATE_APERTURE = 1 << 48, 2 << 48  # where flat addresses reach LDS and scratch
APERTURES = {235: SHARED_APERTURE, 237: PRIVATE_APERTURE}
INLINE_INTEGERS = {128 + n: n for n in range(65)} | {192 + n: -n for n in range(1, 17)}
INLINE_FLOATS = dict(enumerate((0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, math.nextafter(0.5 / math.pi, 0)), 240))

WORD = 0xFFFFFFFF
TYPES = {f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "uif" for bits in (16, 32, 64)}
ROUNDINGS = ("nearest", "up", "down", "zero")
RUNNING, AT_BARRIER, ENDED = "running", "at a barrier", "ended"

# Each lane of each register differs, so that reading the wrong unwritten one does not pass by luck.
_JUNK = np.random.default_rng(0).integers(1 << 31, 1 << 32, (AGPR, 64), np.uint32)


class Wave:
    def __init__(self, size, pc, mode, memory, lds, scratch_size):
        self.size, self.pc, self.mode, self.memory, self.lds = size, pc, mode, memory, lds
        self.lanes = np.arange(size)
        self.scalars = _JUNK[:128, 0].tolist()
        self.vectors = _JUNK[:, :size].copy()  # the accumulation registers follow the 256 ordinary ones
        self.scc = 1
        self.scratch_size = scratch_size  # of one lane
        self.scratch = Memory("scratch")
        self.scratch.map(junk(size * scratch_size), 0)
        self.state = RUNNING
        self.indexing = 0  # the operands that `s_set_gpr_idx_on` offsets
        self.clock = 0

    @property
    def exec(self):
        return self.mask(EXEC)

    @property
    def active(self):
        return to_lanes(self.mask(EXEC), self.size)

    def mask(self, register):
        return self.scalars[register] if self.size == 32 else self.scalars[register] | self.scalars[register + 1] << 32

    def write_scalar(self, register, value, bits):
        for word in range(bits // 32):
            self.scalars[register + word] = value >> 32 * word & WORD

    def read_vector(self, code, bits=32):
        low = self.vectors[code - VGPR]
        return low if bits <= 32 else self.vectors[code - VGPR + 1].astype(np.uint64) << 32 | low

    def write_vector(self, code, values, lanes):
        """Writes unsigned `values` of 32 or 64 bits to the chosen lanes."""
        np.copyto(self.vectors[code - VGPR], values, "unsafe", lanes)
        if values.itemsize == 8:
            np.copyto(self.vectors[code - VGPR + 1], values >> 32, "unsafe", lanes)


@functools.lru_cache(4096)
def to_lanes(mask, size):
    lanes = np.unpackbits(np.array([mask], np.uint64).view(np.uint8), count=size, bitorder="little").view(bool)
    lanes.flags.writeable = False
    return lanes


def to_mask(lanes):
    return int.from_bytes(np.packbits(lanes, bitorder="little").tobytes(), "little")


def scalar_source(instruction, code, kind):
    """A function from a wave to the bits of a scalar operand, as an int. 16-bit operands come in 32 bits."""
    bits = max(32, int(kind[1:]))
    if code == NULL[instruction.generation]:
        return lambda wave: 0
    if code < 128 and bits == 32:
        return lambda wave: wave.scalars[code]
    if code < 128:
        return lambda wave: wave.scalars[code] | wave.scalars[code + 1] << 32
    if code == SCC:
        return lambda wave: wave.scc
    value = _constant(instruction, code, kind) & (1 << bits) - 1
    return lambda wave: value


def scalar_destination(instruction, code):
    """A function of a wave, a value and its width."""
    if code == NULL[instruction.generation]:
        return lambda wave, value, bits: None
    return lambda wave, value, bits: wave.write_scalar(code, value, bits)


def vector_source(instruction, code, kind):
    """A function from a wave to the bits of an operand in each lane. A scalar gives one element, to be broadcast."""
    bits = max(32, int(kind[1:]))
    if code >= VGPR:
        return lambda wave: wave.read_vector(code, bits)
    read, unsigned = scalar_source(instruction, code, kind), TYPES[f"u{bits}"]
    return lambda wave: np.array([read(wave)], unsigned)


def _constant(instruction, code, kind):
    if code in INLINE_INTEGERS:
        return INLINE_INTEGERS[code]
    if code in INLINE_FLOATS:
        bits = 32 if kind in ("u16", "i16") else kind[1:]
        return int.from_bytes(np.array(INLINE_FLOATS[code], TYPES[f"f{bits}"]).tobytes(), "little")
    if code in APERTURES:
        return APERTURES[code]
    if code == LITERAL:
        literal = instruction.literal
        return {"f64": literal << 32, "i64": literal - (literal >> 31 << 32)}.get(kind, literal)
    raise EmulatorError(f"the emulator does not know operand {code} of {instruction.mnemonic}")
