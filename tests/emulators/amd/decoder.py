"""Splits machine code into named fields, with the opcode and field tables that tinygrad generates from AMD's XML."""

import functools
import importlib
import re

from tests.emulators import EmulatorError

TABLES = {9: "cdna", 11: "rdna3", 12: "rdna4"}
# In the order they are tried: the prefix of a later format can be that of an earlier one, cut short.
FORMATS = "VOPD VOP3P VOP3SD VOP3 DS GLOBAL SCRATCH FLAT MUBUF SMEM SOP1 SOPC SOPP SOPK SOP2 VOPC VOP1 VOP2".split()  # noqa: SIM905

LITERAL = 255
EXTENSIONS = {233: "DPP8", 234: "DPP8", 249: "SDWA", 250: "DPP16"}  # by the value of src0
SOURCES = ("src0", "src1", "src2", "ssrc0", "ssrc1", "srcx0", "srcy0")
MODIFIERS = ("abs", "neg", "neg_hi", "opsel", "omod", "clmp", "gds", "acc", "extension")

# Each generation renamed things. The other modules know them as gfx11 does, less any `_nc`.
FIELD_NAMES = {"vaddr": "addr", "vsrc": "data", "ioffset": "offset", "sc0": "glc", "th": "glc"}
RENAMES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"_e32$|_e64$|_nc(?=_)|_dual": "",
        r"s_(add|sub)_co_ci": lambda match: {"add": "s_addc", "sub": "s_subb"}[match[1]],
        r"^(s_\w+|v_mad)_co_": r"\1_",
        r"^((?:ds|flat|global)_\w+)_num": r"\1",
        r"_(and|or)n([12])_": lambda match: f"_{match[1]}_not{int(match[2]) - 1}_",
        r"s_ff1_": "s_ctz_",
        r"s_flbit_i32_b": "s_clz_i32_u",
        r"s_flbit_": "s_cls_",
        r"v_ffbh_u32": "v_clz_i32_u32",
        r"v_ffbl_b32": "v_ctz_i32_b32",
        r"v_ffbh_i32": "v_cls_i32",
        r"v_(add|sub)[cb](rev|)_co": r"v_\1\2_co_ci",
        r"v_mad_mix": "v_fma_mix",
        r"v_cvt_pkrtz": "v_cvt_pk_rtz",
        r"v_cvt_flr": "v_cvt_floor",
        r"v_cvt_rpi": "v_cvt_nearest",
        r"v_dot2acc": "v_dot2c",
        r"_tru_": "_t_",
        r"ds_read": "ds_load",
        r"ds_write": "ds_store",
        r"ds_wrxchg": "ds_storexchg",
        r"(load|store)2st64": r"\1_2addr_stride64",
        r"(load|store)2": r"\1_2addr",
        r"_dword(?:x(\d+))?$": lambda match: f"_b{32 * int(match[1] or 1)}",
        r"_(u|s|)(byte|short)(?=_d16|$)": lambda match: (
            f"_{ {'u': 'u', 's': 'i', '': 'b'}[match[1]] }{8 if match[2] == 'byte' else 16}"
        ),
        r"_([uib]\d+)(_d16(?:_hi)?)$": r"\2_\1",
        r"atomic_(?:(s)|u)?(min|max|swap|cmpswap|add|sub|and|or|xor|inc|dec)(_x2)?$": lambda match: (
            f"atomic_{match[2]}_{'i' if match[1] else 'u'}{64 if match[3] else 32}"
        ),
    }.items()
]


class Instruction:
    """One instruction, whose fields are attributes holding their raw bits."""

    literal = None
    extension = None  # "SDWA", "DPP16" or "DPP8", whose own fields lie in `extra`

    def __init__(self, generation, encoding, mnemonic, fields):
        vars(self).update(fields)
        self.generation, self.encoding, self.mnemonic = generation, encoding, mnemonic
        self.name = _rename(mnemonic)

    def take(self, modifier):
        """The value of a modifier, which the caller now answers for."""
        value = getattr(self, modifier, 0)
        setattr(self, modifier, 0)
        return value

    def refuse_modifiers_left(self):
        for modifier in MODIFIERS:
            if value := getattr(self, modifier, 0):
                raise self.unknown(f"{modifier}={value} on")

    def unknown(self, what="instruction"):
        return EmulatorError(f"the emulator does not know {what} {self.mnemonic}")


def decode(code, generation):
    """The instruction that the bytes `code` open with."""
    bits = int.from_bytes(code, "little")
    for encoding, (mask, prefix, size, layout, mnemonics) in _formats(generation).items():
        if bits & mask == prefix:
            fields = _split(bits, layout)
            if (opcode := fields.get("op", fields.get("opx"))) in mnemonics:
                instruction = Instruction(generation, encoding, mnemonics[opcode], fields)
                instruction.size = size + _read_trailer(instruction, bits >> 8 * size & 0xFFFFFFFF)
                return instruction
            if encoding != "VOP3SD":  # which shares its prefix with VOP3
                break
    raise EmulatorError(f"cannot decode {code[:8].hex(' ', 4)}")


def halves(dual):
    """The two VOP2 or VOP1 instructions that a VOPD issues together."""
    mnemonics = _formats(dual.generation)["VOPD"][-1]
    x = {"vdst": dual.vdstx, "src0": dual.srcx0, "vsrc1": dual.vsrcx1}
    y = {"vdst": dual.vdsty << 1 | ~dual.vdstx & 1, "src0": dual.srcy0, "vsrc1": dual.vsrcy1}
    return [
        Instruction(dual.generation, "VOP2", mnemonics[opcode], fields | {"literal": dual.literal})
        for opcode, fields in ((dual.opx, x), (dual.opy, y))
    ]


def has_short_form(instruction):
    return instruction.name in _short_names(instruction.generation)


def signed(value, bits):
    return (value & (1 << bits) - 1) - ((value >> bits - 1 & 1) << bits)


def _read_trailer(instruction, word):
    """Notes the literal or the extension in the word that follows, and returns the bytes that it takes, if any."""
    fields = vars(instruction)
    if extension := EXTENSIONS.get(fields.get("src0")):
        instruction.extension, instruction.extra = extension, word
        return 4
    parts = halves(instruction) if instruction.encoding == "VOPD" else [instruction]
    always = any(re.search("(fma|mad)[am]k|imm32", part.name) for part in parts)
    if always or any(fields.get(source) == LITERAL for source in SOURCES):
        instruction.literal = word
        return 4
    return 0


def _split(bits, layout):
    return {name: bits >> low & mask for name, low, mask in layout}


@functools.cache
def _rename(name):
    for pattern, replacement in RENAMES:
        name = pattern.sub(replacement, name)
    return name


@functools.cache
def _short_names(generation):
    return {_rename(name) for encoding in ("VOP1", "VOP2") for name in _formats(generation)[encoding][-1].values()}


@functools.cache
def _formats(generation):
    tables = importlib.import_module(f"tinygrad.runtime.autogen.amd.{TABLES[generation]}.ins")
    formats = {}
    for name in FORMATS:
        if description := getattr(tables, name, None) or getattr(tables, f"V{name}", None):
            fields = dict(description._fields)
            fixed = [field for field in fields.values() if isinstance(field, tables.FixedBitField)]
            formats[name] = (
                sum(field.mask << field.lo for field in fixed),
                sum(field.default << field.lo for field in fixed),
                description._size(),
                [(FIELD_NAMES.get(key, key), field.lo, field.mask) for key, field in fields.items()],
                {opcode.value: opcode.name.lower() for opcode in getattr(tables, f"{description.__name__}Op")},
            )
    return formats
