"""Loads, stores and atomics, in global memory, LDS and scratch."""

import re

import numpy as np

from tests.emulators import EmulatorError, numerics
from tests.emulators.amd import crosslane
from tests.emulators.amd.decoder import signed
from tests.emulators.amd.wave import AGPR, NULL, PRIVATE_APERTURE, SHARED_APERTURE, VGPR, WORD, scalar_source
from tests.emulators.memory import JUNK

CACHE_CONTROL = re.compile(r"buffer_(gl[01]_inv|inv|wbl2)|(global|s_dcache|s_gl1)_(inv|wb)")
TRANSFER = re.compile(r"[a-z]+_(load|store)(_2addr)?(_stride64)?(_d16)?(_hi)?_([uib])(\d+)")
ATOMIC = re.compile(r"[a-z]+_(?:atomic_)?(pk_)?([a-z]+)(_rtn)?_([uibf]|bf)(\d+)")
NO_BASE = {9: 0x7F, 11: NULL[11], 12: NULL[12]}  # as saddr
OFFSET_BITS = {9: 13, 11: 13, 12: 24}

# The new value, from the old one and the operands.
ATOMICS = {
    "add": np.add,
    "sub": np.subtract,
    "rsub": lambda old, value: value - old,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "min": numerics.minimum,
    "max": numerics.maximum,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    **dict.fromkeys(("swap", "storexchg"), lambda old, value: value),
    **dict.fromkeys(("cmpswap", "cmpstore"), lambda old, value, expected: np.where(old == expected, value, old)),
    "cmpst": lambda old, expected, value: np.where(old == expected, value, old),
}


def build(instruction):
    """The function that carries out `instruction` on a wave."""
    name = instruction.name
    if CACHE_CONTROL.fullmatch(name):
        return lambda wave: None
    if name in crosslane.BUILDERS:
        return crosslane.BUILDERS[name](instruction)
    if name in ("s_memtime", "s_memrealtime"):
        return lambda wave: wave.write_scalar(instruction.sdata, wave.clock, 64)
    if match := re.fullmatch(r"s_load_([uib])(\d+)", name):
        return _scalar_load(instruction, match[1], int(match[2]) // 8)
    if instruction.encoding in LOCATORS:
        if match := TRANSFER.fullmatch(name):
            return _transfer(instruction, *match.groups())
        if (match := ATOMIC.fullmatch(name)) and match[2] in ATOMICS:
            return _atomic(instruction, *match.groups())
    raise instruction.unknown()


def _scalar_load(instruction, sign, size):
    base, register = scalar_source(instruction, 2 * instruction.sbase, "u64"), instruction.soffset
    offset = signed(instruction.offset, 24 if instruction.generation == 12 else 21)
    if instruction.generation == 9 and not instruction.soffset_en:
        register, offset = (128, offset) if instruction.imm else (offset, 0)
    index = scalar_source(instruction, register, "u32")

    def step(wave):
        address, present = base(wave) + offset + index(wave) & -min(size, 4), size
        # LLVM widens an aligned load, say of three words to four, since the rest cannot lie in another page.
        while present > 1 and address % size == 0 and not wave.memory.contains(address, present):
            present -= 1
        data = wave.memory.view(address, present).tobytes().ljust(size, bytes([JUNK]))
        wave.write_scalar(instruction.sdata, int.from_bytes(data, "little", signed=sign == "i"), 8 * max(size, 4))

    return step


# A locator is a function of a wave and the size of the access. It yields each memory that active lanes reach, the
# numbers of those lanes, and their addresses in it.


def _in_scratch(wave, lanes, offsets, size):
    if (outside := offsets + size > wave.scratch_size).any():
        where = f"{int(offsets[outside][0]):#x}, of {wave.scratch_size} bytes"
        raise EmulatorError(f"out-of-bounds access to {size} bytes of scratch memory at {where}")
    return wave.scratch, lanes, lanes * wave.scratch_size + offsets


def _addresses(wave, lanes, register, bits):
    return wave.read_vector(VGPR + register, bits)[lanes].astype(np.int64)


def _lds_locator(instruction, offset=None):
    offset = instruction.offset1 << 8 | instruction.offset0 if offset is None else offset

    def locate(wave, size):
        lanes = wave.lanes[wave.active]
        yield wave.lds, lanes, _addresses(wave, lanes, instruction.addr, 32) + offset & WORD

    return locate


def _base(instruction, kind):
    return (
        None
        if instruction.saddr == NO_BASE[instruction.generation]
        else scalar_source(instruction, instruction.saddr, kind)
    )


def _offset(instruction):
    return signed(instruction.offset, OFFSET_BITS[instruction.generation])


def _global_locator(instruction):
    base, offset = _base(instruction, "u64"), _offset(instruction)

    def locate(wave, size):
        lanes = wave.lanes[wave.active]
        start = signed(base(wave) + offset, 64) if base else offset
        yield wave.memory, lanes, _addresses(wave, lanes, instruction.addr, 32 if base else 64) + start

    return locate


def _scratch_locator(instruction):
    base, offset = _base(instruction, "u32"), _offset(instruction)

    def locate(wave, size):
        lanes = wave.lanes[wave.active]
        offsets = _addresses(wave, lanes, instruction.addr, 32) * instruction.sve + offset + (base(wave) if base else 0)
        yield _in_scratch(wave, lanes, offsets & WORD, size)

    return locate


def _flat_locator(instruction):
    def locate(wave, size):
        lanes = wave.lanes[wave.active]
        bases = _addresses(wave, lanes, instruction.addr, 64)
        shared, private = (bases & ~WORD == aperture for aperture in (SHARED_APERTURE, PRIVATE_APERTURE))
        addresses, elsewhere = bases + _offset(instruction), ~(shared | private)
        yield wave.memory, lanes[elsewhere], addresses[elsewhere]
        yield wave.lds, lanes[shared], addresses[shared] & WORD
        yield _in_scratch(wave, lanes[private], addresses[private] & WORD, size)

    return locate


LOCATORS = {"DS": _lds_locator, "GLOBAL": _global_locator, "SCRATCH": _scratch_locator, "FLAT": _flat_locator}


def _data_registers(instruction, words):
    """The rows in `Wave.vectors` of the result and of the two operands."""
    bank = (AGPR - VGPR) * instruction.take("acc")
    operands = (
        (instruction.data0, instruction.data1)
        if instruction.encoding == "DS"
        else (instruction.data, instruction.data + words)
    )
    return [bank + register for register in (instruction.vdst, *operands)]


def _read_rows(wave, register, words, lanes):
    """The bytes of consecutive registers, a row for each lane."""
    return np.ascontiguousarray(wave.vectors[register : register + words, lanes].T).view(np.uint8)


def _transfer(instruction, direction, paired, strided, half, high, sign, bits):
    size = int(bits) // 8
    words, low = (size + 3) // 4, 16 if high else 0
    result, *operands = _data_registers(instruction, words)
    if paired:
        offsets = (instruction.offset0, instruction.offset1)
        locators = [_lds_locator(instruction, offset * size * (64 if strided else 1)) for offset in offsets]
    else:
        locators = [LOCATORS[instruction.encoding](instruction)]

    def store(wave):
        for locate, register in zip(locators, operands, strict=False):
            for memory, lanes, addresses in locate(wave, size):
                memory.store(addresses, _read_rows(wave, register, words, lanes)[:, low // 8 : low // 8 + size])

    def load(wave):
        loaded = [
            (result + index * words, lanes, memory.load(addresses, size))
            for index, locate in enumerate(locators)
            for memory, lanes, addresses in locate(wave, size)
        ]
        for register, lanes, rows in loaded:
            values = rows.view(f"{sign.replace('b', 'u')}{min(size, 4)}").astype(np.uint32).T
            if half:
                values = (values & 0xFFFF) << low | wave.vectors[register, lanes] & 0xFFFF0000 >> low
            wave.vectors[register : register + words, lanes] = values

    return load if direction == "load" else store


def _atomic(instruction, packed, action, returning, kind, bits):
    function, dtype = ATOMICS[action], np.dtype(f"{kind if kind in ('i', 'f') else 'u'}{int(bits) // 8}")
    if kind == "bf":
        function = _add_bfloat16
    size = dtype.itemsize * (2 if packed else 1)
    result, *operands = _data_registers(instruction, size // 4)
    operands = operands[: 2 if action.startswith("cmp") else 1]
    returning = returning or getattr(instruction, "glc", 0) & 1
    locate = LOCATORS[instruction.encoding](instruction)

    def step(wave):
        for memory, lanes, addresses in list(locate(wave, size)):
            values = [_read_rows(wave, register, size // 4, lanes).view(dtype) for register in operands]
            for lane, address, *arguments in zip(lanes, addresses.tolist(), *values, strict=True):
                if address % size:
                    raise EmulatorError(f"misaligned atomic on {memory.name} memory at {address:#x}")
                cell = memory.view(address, size).view(dtype)
                old = cell.copy()
                cell[:] = function(old, *arguments)
                if returning:
                    wave.vectors[result : result + size // 4, lane] = old.view(np.uint32)

    return step


def _add_bfloat16(old, value):
    return numerics.to_bfloat16(numerics.from_bfloat16(old) + numerics.from_bfloat16(value))
