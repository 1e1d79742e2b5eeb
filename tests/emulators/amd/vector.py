"""The vector ALU's encodings: where operands come from, what modifiers do to them, and where results go."""

import re

import numpy as np

from tests.emulators import numerics
from tests.emulators.amd import crosslane, decoder, matrix
from tests.emulators.amd.decoder import LITERAL, signed
from tests.emulators.amd.operations import OPERATIONS, Operation, dot, truth_table
from tests.emulators.amd.wave import (
    AGPR,
    EXEC,
    M0,
    ROUNDINGS,
    TYPES,
    VCC,
    VGPR,
    WORD,
    scalar_destination,
    scalar_source,
    to_lanes,
    to_mask,
    vector_source,
)

SDWA_PARTS = {0: (0, 8), 1: (8, 8), 2: (16, 8), 3: (24, 8), 4: (0, 16), 5: (16, 16), 6: (0, 32)}  # lowest bit, width
PAD, EXTEND, PRESERVE = range(3)  # what becomes of the rest of a register when a part is written
DEFAULT_MODE = 0xF0  # round to nearest and keep every denormal


class Place:
    """An operand or a result: a part of a register, and what is done to it on the way."""

    def __init__(self, code, kind):
        self.code, self.kind = code, kind
        self.low, self.bits = 0, int(kind[1:]) if kind in TYPES else 0
        self.absolute = self.negate = False
        self.rest = PAD

    def reader(self, instruction, move=None):
        """A function from a wave to the operand as `operations` wants it. `move` carries it between lanes."""
        if self.kind == "lane":
            return lambda wave: wave.lanes
        if self.kind in ("mask", "vcc"):
            masks = {size: scalar_source(instruction, self.code, f"u{size}") for size in (32, 64)}
            return lambda wave: to_lanes(masks[wave.size](wave), wave.size)
        fetch, dtype = vector_source(instruction, self.code, self.kind), TYPES[self.kind]
        return lambda wave: self.interpret(move(wave, fetch(wave)) if move else fetch(wave), dtype)

    def interpret(self, raw, dtype):
        if self.bits < 8 * raw.itemsize:
            raw = raw >> self.low & (1 << self.bits) - 1
            raw = (signed(raw, self.bits) if self.rest == EXTEND else raw).astype(f"u{dtype.itemsize}")
        elif dtype.itemsize == 2:
            raw = raw.astype(np.uint16)
        if self.absolute or self.negate:
            sign = 1 << 8 * dtype.itemsize - 1
            raw = (raw & sign - 1 if self.absolute else raw) ^ sign * self.negate
        return raw.view(dtype) if dtype.kind == "f" or dtype.itemsize == 8 else raw.view(dtype).astype(np.int64)

    def writer(self, instruction):
        """A function of a wave, the result and the lanes that take it."""
        if self.kind == "mask":
            write = scalar_destination(instruction, self.code)
            return lambda wave, flags, lanes: write(wave, to_mask(flags & lanes), wave.size)
        return self.write

    def write(self, wave, value, lanes):
        raw = _bits(value, self.kind)
        if self.bits < 32 or raw.itemsize == 2:
            ones = (1 << self.bits) - 1
            raw = raw.astype(np.int64) & ones
            raw = (signed(raw, self.bits) if self.rest == EXTEND else raw) << self.low
            if self.rest == PRESERVE:
                raw = raw | wave.read_vector(self.code) & (WORD ^ ones << self.low)
            raw = raw.astype(np.uint32)
        wave.write_vector(self.code, raw, lanes)


def build(instruction):
    """The function that carries out `instruction` on a wave."""
    if instruction.encoding == "VOPD":
        return _issue([_ordinary(half) for half in decoder.halves(instruction)])
    if builder := crosslane.BUILDERS.get(instruction.name) or BUILDERS.get(instruction.name):
        return builder(instruction)
    if instruction.name.startswith(("v_mfma_", "v_wmma_")):
        return matrix.build(instruction)
    if instruction.name.startswith(("s_", "v_s_")):
        return _scalar_float(instruction)
    if instruction.name.startswith("v_pk_"):
        return _issue(_packed(instruction))
    step = _issue([_ordinary(instruction)])
    return _indexable(instruction, step) if instruction.generation == 9 else step


def _issue(parts):
    """Runs parts, each a function that computes and one that writes, so that all read before any writes."""

    def step(wave):
        computed = [compute(wave) for compute, _ in parts]
        for (_, write), results in zip(parts, computed, strict=True):
            write(wave, results)

    return step


def _operation(instruction, name):
    if name not in OPERATIONS:
        raise instruction.unknown()
    return OPERATIONS[name]


def _ordinary(instruction, operation=None):
    operation = operation or _operation(instruction, instruction.name.replace("cmpx", "cmp"))
    if instruction.encoding == "VOP3P" and (instruction.opsel, instruction.opsel_hi) != (0, 3):
        raise instruction.unknown("op_sel on")
    extension = instruction.take("extension")
    operands, results = _places(instruction, operation, extension)
    move = enabled = None
    if extension == "SDWA":
        _apply_sdwa(instruction, operands, results[0])
    elif extension:
        move, enabled = crosslane.dpp(instruction, extension)
        if extension == "DPP16" and instruction.encoding in ("VOP1", "VOP2", "VOPC"):
            for place, low in zip(operands, (20, 22), strict=False):
                place.negate, place.absolute = instruction.extra >> low & 1, instruction.extra >> low + 1 & 1
    if (
        any((place.negate or place.absolute) and place.kind[0] != "f" for place in operands)
        and "cndmask" not in instruction.name
    ):
        raise instruction.unknown("a sign modifier on an integer operand of")
    if "cmpx" in instruction.name:
        results = [Place(EXEC, "mask"), *(results if instruction.generation == 9 else [])]
    moved = operands[crosslane.moved_operand(instruction)] if move else None
    readers = [place.reader(instruction, move if place is moved else None) for place in operands]
    return _part(instruction, operation, readers, results, instruction.take("clmp"), enabled)


def _part(instruction, operation, readers, results, clamp, enabled=None):
    if clamp and operation.results[0] in ("mask", "u64", "i64"):
        raise instruction.unknown("clamp on")
    writers = [place.writer(instruction) for place in results]
    floats = [kind for kind in operation.results + operation.operands if kind[0] == "f"]

    def compute(wave):
        operands = [read(wave) for read in readers]
        values = _floating(instruction, operation, operands, wave.mode) if floats else operation.function(*operands)
        values = list(values) if isinstance(values, tuple) else [values] * len(writers)
        if clamp:
            values[0] = _clamp(values[0], TYPES[operation.results[0]])
        return values, enabled(wave) if enabled else wave.active

    def write(wave, computed):
        for writer, value in zip(writers, computed[0], strict=True):
            writer(wave, value, computed[1])

    return compute, write


def _places(instruction, operation, extension):
    """The operands and the results, with the modifiers of the base encoding."""
    short = instruction.encoding in ("VOP1", "VOP2", "VOPC")
    first = VGPR + (instruction.extra & 0xFF) if extension else instruction.src0
    destination = VGPR + getattr(instruction, "vdst", 0)
    if short:
        codes, flags = [first, VGPR + getattr(instruction, "vsrc1", 0), VCC], VCC
    else:
        codes, flags = [first, instruction.src1, instruction.src2], getattr(instruction, "sdst", instruction.vdst)
    codes = _with_implicit_operands(instruction, codes, destination)
    operands = [Place(code, kind) for code, kind in zip([*codes, VCC], operation.operands, strict=False)]
    results = [Place(flags if kind == "mask" else destination, kind) for kind in operation.results]

    absolute, negate, high = instruction.take("abs"), instruction.take("neg"), instruction.take("opsel")
    for index, place in [*enumerate(operands[:3]), (3, results[0])]:
        place.absolute, place.negate = absolute >> index & 1, negate >> index & 1
        if place.bits == 16 and short and instruction.generation > 9 and place.code >= VGPR + 128:
            place.code, place.low = place.code - 128, 16  # there, the top bit of a register's number picks its half
        elif high >> index & 1:
            if place.bits != 16:
                raise instruction.unknown("op_sel on a wide operand of")
            place.low = 16
    if "fmac" in instruction.name:
        operands[2].low = results[0].low
    # gfx9 clears the high half in the 16-bit instructions that it inherited.
    if instruction.generation > 9 or not (decoder.has_short_form(instruction) or "legacy" in instruction.name):
        results[0].rest = PRESERVE
    return operands, results


def _with_implicit_operands(instruction, codes, destination):
    first, second, third = codes
    if re.search(r"_(fmac|dot\dc)_", instruction.name):
        return [first, second, destination]
    if "fmamk" in instruction.name:
        return [first, LITERAL, second]
    return [first, second, LITERAL if "fmaak" in instruction.name else third]


def _apply_sdwa(instruction, operands, result):
    extra = instruction.extra
    for place, byte in zip(operands, (extra >> 16, extra >> 24), strict=False):
        place.low, place.bits = SDWA_PARTS[byte & 7]
        place.rest, place.negate, place.absolute = byte >> 3 & 1, byte >> 4 & 1, byte >> 5 & 1
        place.code -= VGPR * (byte >> 7 & 1)
    if instruction.encoding == "VOPC":
        result.code = extra >> 8 & 0x7F if extra >> 15 & 1 else VCC
    else:
        result.low, result.bits = SDWA_PARTS[extra >> 8 & 7]
        result.rest, instruction.clmp, instruction.omod = extra >> 11 & 3, extra >> 13 & 1, extra >> 14 & 3


def _floating(instruction, operation, operands, mode):
    """Applies a floating-point operation under the mode register's rounding and treatment of denormals."""
    if mode & 0xFF == DEFAULT_MODE and operation.denormals != "flush":
        return operation.function(*operands, "nearest") if operation.rounds else operation.function(*operands)

    def flush(value, kept_bit):
        if value.dtype.kind != "f":
            return value
        kept = mode >> (4 if value.itemsize == 4 else 6) + kept_bit & 1 and operation.denormals != "flush"
        return value if kept else numerics.flush(value)

    if operation.denormals != "accept":
        operands = [flush(operand, 0) for operand in operands]
    rounding = ROUNDINGS[mode >> (2 if {"f16", "f64"} & {*operation.results, *operation.operands} else 0) & 3]
    if operation.rounds:
        operands.append(rounding)
    elif rounding != "nearest" and operation.results[0][0] == "f":
        raise instruction.unknown(f"rounding {rounding} in")
    values = operation.function(*operands)
    return tuple(flush(value, 1) for value in values) if isinstance(values, tuple) else flush(values, 1)


def _clamp(value, dtype):
    if dtype.kind == "f":
        return np.where(value > 0, np.minimum(value, 1), 0)
    return value.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)


def _bits(value, kind):
    unsigned = TYPES[f"u{kind[1:]}"]
    return value.astype(TYPES[kind], copy=False).view(unsigned) if kind[0] == "f" else value.astype(unsigned)


def _high_selectors(instruction):
    return instruction.opsel_hi | instruction.opsel_hi2 << 2


def _packed(instruction):
    """Two parts, one for each half. The halves of a 64-bit pair are registers, and a constant has only a low one."""
    moves = instruction.name == "v_pk_mov_b32"
    operation = _operation(instruction, instruction.name.replace("_pk", ""))
    if instruction.encoding != "VOP3P":
        raise instruction.unknown()
    codes, clamp = (instruction.src0, instruction.src1, instruction.src2), instruction.take("clmp")
    selectors = instruction.take("opsel"), _high_selectors(instruction)
    negations = instruction.take("neg"), instruction.take("neg_hi")

    def place(code, kind, high):
        if kind.endswith("32"):
            constant = 128 <= code < VGPR
            return Place((193 if 193 <= code <= 208 else 128) if constant and high else code + high, kind)
        half = Place(code, kind)
        half.low, half.rest = 16 * high, PRESERVE
        return half

    parts = []
    for half in (0, 1):
        if moves:
            operands = [place(codes[half], "u32", selectors[0] >> half & 1)]
        else:
            operands = [place(codes[n], kind, selectors[half] >> n & 1) for n, kind in enumerate(operation.operands)]
        for n, operand in enumerate(operands):
            operand.negate = negations[half] >> n & 1
            if operand.negate and operand.kind[0] != "f":
                raise instruction.unknown("a sign modifier on an integer operand of")
        result = place(VGPR + instruction.vdst, operation.results[0], half)
        parts.append(
            _part(instruction, operation, [operand.reader(instruction) for operand in operands], [result], clamp)
        )
    return parts


def _mixed_fma(instruction):
    """A single-precision fma, any of whose operands, and whose result, may be a half."""
    high, negate, absolute = instruction.take("opsel"), instruction.take("neg"), instruction.take("neg_hi")
    operands = []
    for n, code in enumerate((instruction.src0, instruction.src1, instruction.src2)):
        place = Place(code, "f16" if _high_selectors(instruction) >> n & 1 else "f32")
        place.low, place.negate, place.absolute = 16 * (high >> n & 1), negate >> n & 1, absolute >> n & 1
        operands.append(place)
    result = Place(VGPR + instruction.vdst, instruction.name[-3:])
    result.low, result.rest = 16 * ("mixhi" in instruction.name), PRESERVE

    def fma(*values):
        return numerics.fma(*(value.astype(np.float32) for value in values)).astype(TYPES[result.kind])

    operation = Operation([result.kind], [place.kind for place in operands], fma, False, "mode")
    readers = [place.reader(instruction) for place in operands]
    return _issue([_part(instruction, operation, readers, [result], instruction.take("clmp"))])


def _mixed_sign_dot(instruction):
    signs = instruction.take("neg")  # here these bits tell which operands are signed
    operation = OPERATIONS["v_dot4_i32_i8"]._replace(function=dot(int(instruction.name[-1]), signs & 1, signs & 2))
    return _issue([_ordinary(instruction, operation)])


def _bit_operation(instruction):
    table = instruction.take("omod") << 6 | instruction.take("abs") << 3 | instruction.take("neg")
    kind = f"u{instruction.name[-2:]}"
    return _issue([_ordinary(instruction, Operation([kind], [kind] * 3, truth_table(table), False, "mode"))])


def _scalar_float(instruction):
    """gfx12 computes on uniform floats in scalar registers, just as one lane would."""
    operation = _operation(instruction, re.sub("^(v_)?s_(cvt_)?(hi_)?", r"v_\2", instruction.name))
    if instruction.encoding == "VOP3":
        operands, destination = _places(instruction, operation, None)[0], instruction.vdst
    else:
        destination = getattr(instruction, "sdst", None)
        codes = _with_implicit_operands(
            instruction, [instruction.ssrc0, getattr(instruction, "ssrc1", 0), 0], destination
        )
        operands = [Place(code, kind) for code, kind in zip(codes, operation.operands, strict=False)]
        operands[0].low = 16 * ("_hi_" in instruction.name)
    readers, (kind,) = [place.reader(instruction) for place in operands], operation.results
    compute, _ = _part(instruction, operation, readers, [Place(destination, kind)], instruction.take("clmp"))

    def step(wave):
        (value,), _ = compute(wave)
        if kind == "mask":
            wave.scc = int(value[0])
        else:
            wave.write_scalar(destination, int(_bits(value, kind)[0]), 32)

    return step


def _move(instruction, source_offset, destination_offset):
    """A move between registers whose numbers are offset by functions of the wave."""

    def step(wave):
        value = vector_source(instruction, instruction.src0 + source_offset(wave), "u32")(wave)
        wave.write_vector(VGPR + instruction.vdst + destination_offset(wave), value, wave.active)

    return step


def _offset_move(source, destination):
    def build_move(instruction):
        def offset(kind):
            return lambda wave: wave.scalars[M0[instruction.generation]] if kind == "m0" else kind

        return _move(instruction, offset(source), offset(destination))

    return build_move


def _indexable(instruction, step):
    """gfx9 has no relative moves. A mode makes ordinary instructions relative instead, and LLVM uses it for moves."""

    def offset(bit):
        return lambda wave: wave.scalars[M0[9]] & 0xFF if wave.indexing & bit else 0

    def indexed_step(wave):
        if not wave.indexing:
            step(wave)
        elif instruction.name == "v_mov_b32":
            _move(instruction, offset(1), offset(8))(wave)
        else:
            raise instruction.unknown("register indexing in")

    return indexed_step


def _swap(instruction):
    first, second = (
        Place(VGPR + instruction.vdst, f"u{instruction.name[-2:]}"),
        Place(instruction.src0, f"u{instruction.name[-2:]}"),
    )
    for place in (first, second):
        if place.bits == 16:
            place.code, place.low, place.rest = place.code & ~128, 16 * (place.code >> 7 & 1), PRESERVE
    copy = OPERATIONS[f"v_mov_b{first.bits}"]
    return _issue(
        [_part(instruction, copy, [a.reader(instruction)], [b], 0) for a, b in ((first, second), (second, first))]
    )


BUILDERS = {
    "v_nop": lambda instruction: lambda wave: None,
    **dict.fromkeys(("v_swap_b16", "v_swap_b32"), _swap),
    **dict.fromkeys(("v_fma_mix_f32", "v_fma_mixlo_f16", "v_fma_mixhi_f16"), _mixed_fma),
    **dict.fromkeys(("v_dot4_i32_iu8", "v_dot8_i32_iu4"), _mixed_sign_dot),
    **dict.fromkeys(("v_bitop3_b16", "v_bitop3_b32"), _bit_operation),
    "v_movrels_b32": _offset_move("m0", 0),
    "v_movreld_b32": _offset_move(0, "m0"),
    "v_accvgpr_read": _offset_move(AGPR - VGPR, 0),
    "v_accvgpr_write": _offset_move(0, AGPR - VGPR),
    "v_accvgpr_mov_b32": _offset_move(AGPR - VGPR, AGPR - VGPR),
}
