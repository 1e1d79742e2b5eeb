"""The scalar unit: arithmetic on Python integers, control flow and the mode register."""

import operator
import re

from tests.emulators import Trap
from tests.emulators.amd.decoder import LITERAL, signed
from tests.emulators.amd.wave import AT_BARRIER, ENDED, EXEC, M0, VCC, WORD, scalar_destination, scalar_source

MODE_REGISTER, CYCLES_REGISTER, HIGH_CYCLES_REGISTER = 1, 29, 30
GET_REALTIME = 131  # a message

RELATIONS = {name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")} | {"lg": operator.ne}
LOGIC = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "and_not0": lambda a, b: ~a & b,
    "and_not1": lambda a, b: a & ~b,
    "or_not0": lambda a, b: ~a | b,
    "or_not1": lambda a, b: a | ~b,
}
CONDITIONS = {
    "s_branch": lambda wave: True,
    "s_cbranch_scc0": lambda wave: not wave.scc,
    "s_cbranch_scc1": lambda wave: wave.scc,
    "s_cbranch_vccz": lambda wave: not wave.mask(VCC),
    "s_cbranch_vccnz": lambda wave: wave.mask(VCC),
    "s_cbranch_execz": lambda wave: not wave.exec,
    "s_cbranch_execnz": lambda wave: wave.exec,
}


def reverse_bits(value, bits=32):
    return int(f"{value:0{bits}b}"[::-1], 2)


def trailing_zeros(value):
    return (value & -value).bit_length() - 1


def leading_zeros(value, bits=32):
    return bits - value.bit_length() if value else -1


def leading_signs(value, bits=32):
    return leading_zeros(max(value, ~value), bits)


def _extract(value, control, bits, extend):
    width = min(control >> 16 & 0x7F, bits)
    field = value >> control % bits & (1 << width) - 1
    return signed(field, width) if extend and width else field


# How SCC follows from the exact result, the result as stored, and the operands.
def _nonzero(exact, stored, *operands):
    return stored != 0


def _overflow(exact, stored, *operands):
    return exact != stored


def _first_chosen(exact, stored, first, second):
    return exact == first != second


def _true(exact, stored, *operands):
    return exact


def _of_width(n):
    u, i = f"u{n}", f"i{n}"
    return {
        **{f"{name}_b{n}": (f"{u} {u} {u}", function, _nonzero) for name, function in LOGIC.items()},
        **{f"cmp_{name}_{t}": (f"- {t} {t}", test, _true) for name, test in RELATIONS.items() for t in (u, i)},
        f"mov_b{n}": (f"{u} {u}", operator.pos, None),
        f"cmov_b{n}": (f"{u} {u} old scc", lambda a, old, scc: a if scc else old, None),
        f"cselect_b{n}": (f"{u} {u} {u} scc", lambda a, b, scc: a if scc else b, None),
        f"not_b{n}": (f"{u} {u}", operator.invert, _nonzero),
        f"brev_b{n}": (f"{u} {u}", lambda a: reverse_bits(a, n), None),
        f"ctz_i32_b{n}": (f"i32 {u}", trailing_zeros, None),
        f"clz_i32_u{n}": (f"i32 {u}", lambda a: leading_zeros(a, n), None),
        f"bcnt0_i32_b{n}": (f"i32 {u}", lambda a: n - a.bit_count(), _nonzero),
        f"bcnt1_i32_b{n}": (f"i32 {u}", int.bit_count, _nonzero),
        f"bitset0_b{n}": (f"{u} u32 old", lambda bit, old: old & ~(1 << bit % n), None),
        f"bitset1_b{n}": (f"{u} u32 old", lambda bit, old: old | 1 << bit % n, None),
        f"bitcmp0_b{n}": (f"- {u} u32", lambda a, bit: ~a >> bit % n & 1, _true),
        f"bitcmp1_b{n}": (f"- {u} u32", lambda a, bit: a >> bit % n & 1, _true),
        f"lshl_b{n}": (f"{u} {u} u32", lambda a, count: a << count % n, _nonzero),
        f"lshr_b{n}": (f"{u} {u} u32", lambda a, count: a >> count % n, _nonzero),
        f"ashr_i{n}": (f"{i} {i} u32", lambda a, count: a >> count % n, _nonzero),
        f"bfe_u{n}": (f"{u} {u} u32", lambda a, control: _extract(a, control, n, False), _nonzero),
        f"bfe_i{n}": (f"{i} {i} u32", lambda a, control: _extract(a, control, n, True), _nonzero),
        f"bfm_b{n}": (f"{u} u32 u32", lambda width, offset: (1 << width % n) - 1 << offset % n, None),
    }


def _of_sign(t):
    return {
        f"add_{t}": (f"{t} {t} {t}", operator.add, _overflow),
        f"sub_{t}": (f"{t} {t} {t}", operator.sub, _overflow),
        f"min_{t}": (f"{t} {t} {t}", min, _first_chosen),
        f"max_{t}": (f"{t} {t} {t}", max, _first_chosen),
        f"mul_hi_{t}": (f"{t} {t} {t}", lambda a, b: a * b >> 32, None),
    }


# Each row holds the types of the result and the operands, the function, and the rule for SCC. `old` is the result's
# register before the instruction.
OPERATIONS = {
    **_of_width(32),
    **_of_width(64),
    **_of_sign("u32"),
    **_of_sign("i32"),
    **{f"lshl{n}_add_u32": ("u32 u32 u32", lambda a, b, n=n: (a << n) + b, _overflow) for n in (1, 2, 3, 4)},
    "addc_u32": ("u32 u32 u32 scc", lambda a, b, carry: a + b + carry, _overflow),
    "subb_u32": ("u32 u32 u32 scc", lambda a, b, borrow: a - b - borrow, _overflow),
    "add_u64": ("u64 u64 u64", operator.add, None),
    "sub_u64": ("u64 u64 u64", operator.sub, None),
    "mul_u64": ("u64 u64 u64", operator.mul, None),
    "mul_i32": ("i32 i32 i32", operator.mul, None),
    "abs_i32": ("i32 i32", abs, _nonzero),
    "absdiff_i32": ("i32 i32 i32", lambda a, b: abs(signed(a - b, 32)), _nonzero),
    "cls_i32": ("i32 i32", leading_signs, None),
    "cls_i32_i64": ("i32 i64", lambda a: leading_signs(a, 64), None),
    "sext_i32_i8": ("i32 u32", lambda a: signed(a, 8), None),
    "sext_i32_i16": ("i32 u32", lambda a: signed(a, 16), None),
    "pack_ll_b32_b16": ("u32 u32 u32", lambda a, b: a & 0xFFFF | b << 16, None),
    "pack_lh_b32_b16": ("u32 u32 u32", lambda a, b: a & 0xFFFF | b & 0xFFFF0000, None),
    "pack_hl_b32_b16": ("u32 u32 u32", lambda a, b: a >> 16 | b << 16, None),
    "pack_hh_b32_b16": ("u32 u32 u32", lambda a, b: a >> 16 | b & 0xFFFF0000, None),
}


def build(instruction):
    """The function that carries out `instruction` on a wave, whose pc is already past it."""
    for pattern, builder in BUILDERS.items():
        if match := re.fullmatch(pattern, instruction.name):
            return builder(instruction, *match.groups())
    return _arithmetic(instruction)


def _arithmetic(instruction):
    name = instruction.name.removeprefix("s_")
    if instruction.encoding == "SOPK":  # the same operations, on the result's register and a 16-bit constant
        name = name.replace("movk_i", "mov_b").replace("k_", "_", 1)
        instruction.literal = instruction.simm16 if name.endswith("u32") else signed(instruction.simm16, 16)
        codes = [LITERAL] if "mov" in name else [instruction.sdst, LITERAL]
    else:
        codes = [getattr(instruction, field, None) for field in ("ssrc0", "ssrc1")]
    if name not in OPERATIONS:
        raise instruction.unknown()
    signature, function, flag = OPERATIONS[name]
    result, *kinds = signature.split()
    readers = [_operand(instruction, kind, result, codes) for kind in kinds]
    bits = int(result[1:] or 0)
    write = scalar_destination(instruction, instruction.sdst) if bits else None

    def step(wave):
        operands = [read(wave) for read in readers]
        exact = function(*operands)
        if write:
            write(wave, exact, bits)
        if flag:
            stored = signed(exact, bits) if result[0] == "i" else exact & (1 << bits) - 1
            wave.scc = int(flag(exact, stored, *operands))

    return step


def _operand(instruction, kind, result, codes):
    if kind == "scc":
        return lambda wave: wave.scc
    if kind == "old":
        return scalar_source(instruction, instruction.sdst, result)
    read, bits = scalar_source(instruction, codes.pop(0), kind), int(kind[1:])
    return (lambda wave: signed(read(wave), bits)) if kind[0] == "i" else read


def _change_exec(instruction, logic, kept, width):
    read, write = scalar_source(instruction, instruction.ssrc0, f"u{width}"), _result(instruction, int(width))
    read_exec = scalar_source(instruction, EXEC, f"u{width}")

    def step(wave):
        before = read_exec(wave)
        wave.write_scalar(EXEC, LOGIC[logic](read(wave), before), int(width))
        wave.scc = int(read_exec(wave) != 0)
        write(wave, before if kept == "save" else read_exec(wave))

    return step


def _result(instruction, bits):
    write = scalar_destination(instruction, instruction.sdst)
    return lambda wave, value: write(wave, value, bits)


def _branch(instruction):
    if instruction.name not in CONDITIONS:
        raise instruction.unknown()
    taken, distance = CONDITIONS[instruction.name], 4 * signed(instruction.simm16, 16)

    def step(wave):
        if taken(wave):
            wave.pc += distance

    return step


def _jump(instruction, action):
    target = scalar_source(instruction, instruction.ssrc0, "u64") if action != "get" else lambda wave: wave.pc
    link = _result(instruction, 0 if action == "set" else 64)

    def step(wave):
        following, wave.pc = wave.pc, target(wave)
        link(wave, following)

    return step


def _relative_move(instruction, side, width):
    m0 = M0[instruction.generation]

    def step(wave):
        source = instruction.ssrc0 + (wave.scalars[m0] if side == "s" else 0)
        destination = instruction.sdst + (wave.scalars[m0] if side == "d" else 0)
        wave.write_scalar(destination, scalar_source(instruction, source, f"u{width}")(wave), int(width))

    return step


def _start_indexing(instruction):
    index, m0 = scalar_source(instruction, instruction.ssrc0, "u32"), M0[instruction.generation]

    def step(wave):
        wave.indexing = instruction.ssrc1
        wave.scalars[m0] = wave.scalars[m0] & ~0xF0FF | wave.indexing << 12 | index(wave) & 0xFF

    return step


def _hardware_field(instruction, *known):
    """The register, lowest bit and mask that the operand of `s_getreg` or `s_setreg` names."""
    register, low, width = instruction.simm16 & 63, instruction.simm16 >> 6 & 31, (instruction.simm16 >> 11) + 1
    if register not in known:
        raise instruction.unknown(f"hardware register {register} of")
    return register, low, WORD >> 32 - width


def _get_register(instruction):
    register, low, mask = _hardware_field(instruction, MODE_REGISTER, CYCLES_REGISTER, HIGH_CYCLES_REGISTER)
    write = _result(instruction, 32)
    low += 32 * (register == HIGH_CYCLES_REGISTER)
    return lambda wave: write(wave, (wave.mode if register == MODE_REGISTER else wave.clock) >> low & mask)


def _set_register(instruction):
    _, low, mask = _hardware_field(instruction, MODE_REGISTER)
    return _set_mode(
        scalar_source(instruction, LITERAL if "imm32" in instruction.name else instruction.sdst, "u32"), low, mask
    )


def _set_mode(read, low, mask):
    def step(wave):
        wave.mode = wave.mode & ~(mask << low) | (read(wave) & mask) << low

    return step


def _message_with_reply(instruction, width):
    if instruction.ssrc0 != GET_REALTIME:
        raise instruction.unknown(f"message {instruction.ssrc0} of")
    write = _result(instruction, int(width))
    return lambda wave: write(wave, wave.clock)


def _message(instruction):
    if instruction.generation == 9 or instruction.simm16 != 3:  # which frees the registers, just before the end
        raise instruction.unknown(f"message {instruction.simm16} of")
    return _ignore(instruction)


def _trap(instruction):
    def step(wave):
        raise Trap(f"s_trap {instruction.simm16}")

    return step


def _set(attribute, value):
    return lambda instruction: lambda wave: setattr(wave, attribute, value)


def _ignore(instruction):
    return lambda wave: None


BUILDERS = {
    r"s_(?:nop|sleep|waitcnt.*|wait_\w+cnt|wait_alu|delay_alu)": _ignore,
    r"s_(?:clause|setprio|set_inst_prefetch_distance|icache_inv)": _ignore,
    r"s_c?branch.*": _branch,
    r"s_(\w+)_(save|wr)exec_b(\d+)": _change_exec,
    r"s_(get|set|swap)pc_b64": _jump,
    r"s_movrel([sd])_b(\d+)": _relative_move,
    r"s_set_gpr_idx_on": _start_indexing,
    r"s_set_gpr_idx_off": _set("indexing", 0),
    r"s_barrier_signal": _ignore,  # a wave counts as arriving only when it waits
    r"s_barrier(?:_wait)?": _set("state", AT_BARRIER),
    r"s_endpgm": _set("state", ENDED),
    r"s_trap": _trap,
    r"s_getreg_b32": _get_register,
    r"s_setreg.*": _set_register,
    r"s_round_mode": lambda instruction: _set_mode(lambda wave: instruction.simm16, 0, 15),
    r"s_denorm_mode": lambda instruction: _set_mode(lambda wave: instruction.simm16, 4, 15),
    r"s_sendmsg_rtn_b(\d+)": _message_with_reply,
    r"s_sendmsg": _message,
}
