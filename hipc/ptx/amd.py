"""AMD's inline assembly. The LLVM that hipc uses cannot assemble it, so it is translated as PTX is.

That suits the instructions which only compute a value from registers, and the few that wait or give a hint. Whatever
names a physical register, touches memory or has a modifier is refused.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from hipc.model import tree
from hipc.model.symbols import Scope
from hipc.ptx.table import width_of
from hipc.ptx.translation import Translator

_COMMENT = re.compile(r";[^\n]*")
_INTEGER = re.compile(r"-?(?:0x[\da-fA-F]{1,8}|0|[1-9]\d{0,9})")
_DECIMAL = re.compile(r"-?\d{1,9}\.\d+")


class _Row(NamedTuple):
    """The operands' types, the result's first, and the meaning in `__hipc::ptx`. It names the sources `a`, `b` and
    `c`, and the result's old value `d`."""

    kinds: str
    meaning: str


def _integers() -> Iterator[tuple[str, str, str]]:
    one, two, three = "u32 u32", "u32 u32 u32", "u32 u32 u32 u32"
    yield "v_mov_b32 s_mov_b32", one, "a"
    yield "v_readfirstlane_b32", one, "__builtin_amdgcn_readfirstlane(a)"
    yield "v_add_u32 v_add_nc_u32", two, "a + b"
    yield "v_sub_u32 v_sub_nc_u32", two, "a - b"
    yield "v_subrev_u32 v_subrev_nc_u32", two, "b - a"
    yield "v_mul_lo_u32", two, "a * b"
    yield "v_add3_u32", three, "a + b + c"
    for name, operator in (("and", "&"), ("or", "|"), ("xor", "^")):
        yield f"v_{name}_b32", two, f"a {operator} b"
    yield "v_not_b32", one, "~a"
    yield "v_or3_b32", three, "a | b | c"
    yield "v_and_or_b32", three, "(a & b) | c"
    yield "v_lshlrev_b32", two, "b << (a & 31)"
    yield "v_lshrrev_b32", two, "b >> (a & 31)"
    yield "v_ashrrev_i32", "s32 s32 s32", "b >> (a & 31)"
    yield "v_lshl_or_b32", three, "a << (b & 31) | c"
    yield "v_lshl_add_u32", three, "(a << (b & 31)) + c"
    yield "v_bfe_u32", three, "__builtin_amdgcn_ubfe(a, b, c)"
    yield "v_bfi_b32", three, "(a & b) | (~a & c)"
    yield "v_bfrev_b32", one, "__hipc_reverse_bits(a)"
    yield "v_bcnt_u32_b32", two, "__hipc_population_count(a) + b"
    yield "v_alignbit_b32", three, "__builtin_amdgcn_alignbit(a, b, c)"
    yield "v_perm_b32", three, "__builtin_amdgcn_perm(a, b, c)"
    yield "v_dot4_i32_i8", "s32 s32 s32 s32", "__dp4a(a, b, c)"
    yield "v_dot4_u32_u8", three, "__dp4a(a, b, c)"
    for suffix, kind in (("u32", "u32"), ("i32", "s32")):
        yield f"v_mul_hi_{suffix}", f"{kind} {kind} {kind}", "__hipc_multiply_high(a, b)"
        yield f"v_min_{suffix}", f"{kind} {kind} {kind}", "__hipc_minimum(a, b)"
        yield f"v_max_{suffix}", f"{kind} {kind} {kind}", "__hipc_maximum(a, b)"
        yield f"v_cvt_f32_{suffix}", f"f32 {kind}", "a"
        yield f"v_cvt_{suffix}_f32", f"{kind} f32", f"saturated<{kind}>(a)"


def _floats() -> Iterator[tuple[str, str, str]]:
    for kind in ("f32", "f64"):
        two = f"{kind} {kind} {kind}"
        yield f"v_add_{kind}", two, "__hipc_add_rounded(a, b)"
        yield f"v_mul_{kind}", two, "__hipc_multiply_rounded(a, b)"
        yield f"v_min_{kind}", two, "least(a, b)"
        yield f"v_max_{kind}", two, "greatest(a, b)"
        yield f"v_fma_{kind}", f"{two} {kind}", "__hipc_fma(a, b, c)"
        yield f"v_fmac_{kind}", two, "__hipc_fma(a, b, d)"
    yield "v_sub_f32", "f32 f32 f32", "__hipc_add_rounded(a, -b)"
    for name, native in {"exp": "exp2", "log": "log2", "rcp": "reciprocal", "rsq": "rsqrt", "sqrt": "sqrt"}.items():
        yield f"v_{name}_f32", "f32 f32", f"__hipc_native_{native}(a)"
    yield "v_pk_add_f16", "__half2 __half2 __half2", "__hadd2_rn(a, b)"
    yield "v_pk_mul_f16", "__half2 __half2 __half2", "__hmul2_rn(a, b)"
    yield "v_pk_fma_f16", "__half2 __half2 __half2 __half2", "__hfma2(a, b, c)"
    yield "v_dot2_f32_f16", "f32 __half2 __half2 f32", "amd::dot_of_halves(a, b, c)"
    yield "v_dot2c_f32_f16 v_dot2acc_f32_f16", "f32 __half2 __half2", "amd::dot_of_halves(a, b, d)"


ROWS = {
    name: _Row(kinds, meaning)
    for group in (_integers, _floats)
    for names, kinds, meaning in group()
    for name in names.split()
}
# Their operands are ignored: waiting for everything is always allowed, and a hint changes no result.
_ACTIONS = {
    **dict.fromkeys(("s_waitcnt", "s_waitcnt_vscnt"), "amd::wait_for_memory()"),
    **dict.fromkeys(("s_nop", "v_nop", "s_setprio"), "0"),
    "s_sleep": "__builtin_amdgcn_s_sleep(1)",
    "s_barrier": "__builtin_amdgcn_s_barrier()",
}


def translate(statement: tree.Assembly, scope: Scope) -> list[tree.Statement]:
    return _AmdTranslator(statement, scope).run()


class _AmdTranslator(Translator):
    def read_text(self, text: str) -> None:
        for line in _COMMENT.sub("", text).splitlines():
            if words := line.split(maxsplit=1):
                self.mnemonic = words[0]
                self.code.append(self.evaluate(self.meaning("".join(words[1:]).strip())))

    def meaning(self, rest: str) -> str:
        if self.mnemonic in _ACTIONS:
            return _ACTIONS[self.mnemonic]
        row = ROWS.get(self.mnemonic.removesuffix("_e32").removesuffix("_e64"))
        if row is None:
            raise self.refusal(f"the inline assembly instruction '{self.mnemonic}'")
        kinds, operands = row.kinds.split(), [operand.strip() for operand in rest.split(",")]
        if len(operands) != len(kinds):
            raise self.refusal(f"the inline assembly instruction '{self.mnemonic}' with the operands '{rest}'")
        words = dict(zip("dabc", map(self.operand, operands, kinds), strict=False))
        value = re.sub(r"\w+", lambda word: words.get(word[0], word[0]), row.meaning)
        return f"{self.register(operands[0], _width(kinds[0]))} = to_bits({kinds[0]}({value}))"

    def operand(self, text: str, kind: str) -> str:
        """As in the assembler, an integer gives the operand's bits, whatever its type."""
        if re.fullmatch(r"%\d+", text):
            return f"from_bits<{kind}>({self.register(text, _width(kind))})"
        if _INTEGER.fullmatch(text) and kind in ("u32", "s32", "f32"):
            return f"from_bits<{kind}>({text})"
        if _DECIMAL.fullmatch(text) and kind in ("u32", "s32", "f32"):
            return f"from_bits<{kind}>(to_bits(f32({text})))"
        if _DECIMAL.fullmatch(text) and kind == "f64":
            return text
        raise self.refusal(f"the operand '{text}' of the inline assembly instruction '{self.mnemonic}'")


def _width(kind: str) -> int:
    return 32 if kind == "__half2" else width_of(kind)
