"""The PTX instructions that hipc translates, each with its meaning as an expression over `include/cuda/ptx.h`.

A row is a syntax, the operands' types, and the expression.

The syntax is an opcode and its modifiers. A modifier is a list of choices or the name of one in `CHOICES`, and is
optional if it ends in `?`. Types come in the order given, and the rest in any order.

An operand's type is one of PTX's, or `T`, `U` or `V` for the instruction's own types, or `W` for twice T's width.
`[T]` is an address, and `[shared]` or `[global]` one of bytes in that space. `T|p` may have a predicate as well, and a
first type of `-` means that there is no destination. Rows with the same syntax differ in their operands.

The expression names the sources `a`, `b`, `c` and `d`. A name from `CHOICES` stands for the choice made, or else the
first. For a packed type such as `f16x2` it is evaluated for each element, whose number is `HALF`.
`MAY_BE_ZERO` is false for a barrier whose number is another constant. The translator itself applies
`.ftz`, `.sat`, `.relu` and `.satfinite` to floats.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

TYPE = re.compile(r"pred|[bsu](?:8|16|32|64)|b128|b?f16|f32|f64|(?:[suf]16|bf16|e4m3|e5m2)x2")

CHOICES = {
    "BITS": "b16|b32|b64",
    "SIGNED": "s16|s32|s64",
    "INTEGER": "SIGNED|u16|u32|u64",
    "WORD": "s32|u32",
    "LONG": "WORD|s64|u64",
    "WHOLE": "INTEGER|s8|u8",
    "FLOAT": "f32|f64",
    "REAL": "FLOAT|f16|bf16",
    "NARROW": "f16|bf16|f16x2|bf16x2",
    "FP8": "e4m3x2|e5m2x2",
    "VALUE": "BITS|INTEGER|FLOAT",
    "DATA": "VALUE|b8|s8|u8|b128",
    "DIRECTION": "rz|rm|rp",
    "SPACE": "global|shared|shared::cta",
    "SHARED": "shared|shared::cta",
    "SCOPE": "gpu|cta|cluster|sys",
    "ORDER": "relaxed|acquire|release|acq_rel",
    "FENCE": "acq_rel|sc|acquire|release",
    "LEVEL": "cta|gl|sys",
    "VECTOR": "v2|v4|v8",
    "EVICTION": "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate",
    "PREFETCH": "L2::64B|L2::128B|L2::256B",
}

# These count on a warp of 32 lanes.
WARP_OPCODES = ("shfl", "vote", "match", "redux", "activemask", "bar.warp")

SPECIAL_REGISTERS = {
    **{
        f"%{name}.{axis}": f"{variable}.{axis}"
        for name, variable in {"tid": "threadIdx", "ntid": "blockDim", "ctaid": "blockIdx", "nctaid": "gridDim"}.items()
        for axis in "xyz"
    },
    **{f"%lanemask_{relation}": f"__lanemask_{relation}()" for relation in ("eq", "le", "ge")},
    "%lanemask_lt": "lower_lanes()",
    "%lanemask_gt": "higher_lanes()",
    "%laneid": "__lane_id()",
    "%warpid": "rank_in_block() / warpSize",
    "%clock": "clock()",
    "%clock64": "clock64()",
    "WARP_SZ": "warpSize",
}

_LOGIC = {"and": "&", "or": "|", "xor": "^"}
_ORDERED = {"eq": "a == b", "ne": "a < b || a > b", "lt": "a < b", "le": "a <= b", "gt": "a > b", "ge": "a >= b"}
_COMPARISONS = {
    **_ORDERED, **{f"{name}u": f"unordered(a, b) || {test}" for name, test in _ORDERED.items()},
    "lo": "a < b", "ls": "a <= b", "hi": "a > b", "hs": "a >= b", "num": "!unordered(a, b)", "nan": "unordered(a, b)",
}  # fmt: skip
_CLASSES = {
    "finite": "isfinite(a)", "infinite": "isinf(a)", "number": "a == a", "notanumber": "a != a",
    "normal": "isnormal(a) || a == 0", "subnormal": "math::fpclassify(a) == 3",
}  # fmt: skip
_VIDEO = {
    "add": "x + y", "sub": "x - y", "avrg": "(x + y + (x + y >= 0)) >> 1", "absdiff": "x < y ? y - x : x - y",
    "min": "x < y ? x : y", "max": "x < y ? y : x",
}  # fmt: skip
_PERMUTATIONS = {  # the selector that each value of the operand's low two bits stands for, the last first
    "f4e": "0x6543543243213210", "b4e": "0x0123701267015670", "rc8": "0x3333222211110000",
    "ecl": "0x3333322232113210", "ecr": "0x3210221011100000", "rc16": "0x3232101032321010",
}  # fmt: skip


@cache
def choices(slot: str) -> tuple[str, ...]:
    names = slot.rstrip("?").split("|")
    return tuple(choice for name in names for choice in (choices(CHOICES[name]) if name in CHOICES else [name]))


def width_of(kind: str) -> int:
    if kind.endswith("x2"):
        return 2 * width_of(kind[:-2])
    return {"pred": 1, "e4m3": 8, "e5m2": 8}.get(kind) or int(kind.lstrip("bsuf"))


class Row(NamedTuple):
    syntax: list[str]
    operands: str
    meaning: str

    def match(self, mnemonic: str) -> dict[str, str] | None:
        """If the instruction fits, the choice that it makes for each modifier, and its types as T, U and V."""
        opcode, *modifiers = mnemonic.split(".")
        if opcode not in choices(self.syntax[0]):
            return None
        kinds = [each for each in modifiers if TYPE.fullmatch(each)]
        made = dict(zip("TUV", kinds, strict=False))
        for slot in self.syntax[1:]:
            candidates = kinds[:1] if TYPE.fullmatch(choices(slot)[0]) else modifiers
            if found := next((each for each in candidates if each in choices(slot)), None):
                modifiers.remove(found)
                if found in kinds:
                    kinds = kinds[1:]
                made[slot.rstrip("?")] = found
            elif not slot.endswith("?"):
                return None
        return None if modifiers else made

    def types(self, made: dict[str, str]) -> list[str]:
        wide = {"W": f"{made['T'][0]}{2 * width_of(made['T'])}"} if "W" in self.operands else {}
        return re.sub("[TUVW]", lambda letter: (made | wide)[letter[0]], self.operands).split()


_Rows = Iterator[tuple[str, str, str]]


def _integers() -> _Rows:
    """Sums and products go through u64, where overflow is defined."""
    for opcode, sign in (("add", "+"), ("sub", "-")):
        yield f"{opcode} INTEGER|s16x2|u16x2", "T T T", f"u64(a) {sign} b"
        yield f"{opcode} sat s32", "T T T", f"clamped<T>(s64(a) {sign} b)"
    products = {
        " lo INTEGER": ("T", "u64(a) * b"),
        " hi INTEGER": ("T", "__hipc_multiply_high(a, b)"),
        " wide s16|u16|WORD": ("W", "u64(a) * b"),
        "24 lo WORD": ("T", "product_24(a, b)"),
        "24 hi WORD": ("T", "product_24(a, b) >> 16"),
    }
    for form, (result, product) in products.items():
        yield f"mul{form}", f"{result} T T", product
        yield f"mad{form}", f"{result} T T {result}", f"u64({product}) + c"
    # The hardware subtracts by adding the complement, so afterwards its flag means that nothing was borrowed.
    for opcode, part, operands, terms in (
        ("add", "", "T T T", "a, b"),
        ("sub", "", "T T T", "a, ~b"),
        ("mad", "lo", "T T T T", "u64(a) * b, c"),
        ("mad", "hi", "T T T T", "__hipc_multiply_high(a, b), c"),
    ):
        yield f"{opcode} {part} cc LONG", operands, f"carrying_sum<T>({terms}, {int(opcode == 'sub')}, CARRY)"
        yield f"{opcode}c {part} cc LONG", operands, f"carrying_sum<T>({terms}, CARRY, CARRY)"
        yield f"{opcode}c {part} LONG", operands, f"carrying_sum<T>({terms}, CARRY, SINK)"
    yield "mad hi sat s32", "T T T T", "clamped<T>(s64(__hipc_multiply_high(a, b)) + c)"
    yield "div INTEGER", "T T T", "quotient(a, b)"
    yield "rem INTEGER", "T T T", "a - u64(quotient(a, b)) * b"
    yield "abs SIGNED", "T T", "a < 0 ? 0 - u64(a) : a"
    yield "neg SIGNED", "T T", "0 - u64(a)"
    yield "min INTEGER|s16x2|u16x2", "T T T", "__hipc_minimum(a, b)"
    yield "max INTEGER|s16x2|u16x2", "T T T", "__hipc_maximum(a, b)"
    yield "sad INTEGER", "T T T T", "(a < b ? u64(b) - a : u64(a) - b) + c"
    for left in "su":
        for right in "su":
            kinds = f"{left}32 {right}32"
            yield f"dp4a {kinds}", "u32 T U u32", f"c + packed_dot<{left}8, {right}8>(a, b)"
            yield f"dp2a lo {kinds}", "u32 T U u32", f"c + packed_dot<{left}16, {right}8>(a, b)"
            yield f"dp2a hi {kinds}", "u32 T U u32", f"c + packed_dot<{left}16, {right}8>(a, b, 2)"


def _packed() -> _Rows:
    """The video instructions on two or four elements, without selectors. Only the sum uses `c`."""
    for name, element in _VIDEO.items():
        for count in (2, 4):
            operation = f"<{count}, T, U, V>(a, b, [](int x, int y) {{ return {element}; }})"
            yield f"v{name}{count} WORD WORD WORD", "T U V b32", f"each_wrapped{operation}"
            yield f"v{name}{count} WORD WORD WORD sat", "T U V b32", f"each_saturated{operation}"
            yield f"v{name}{count} WORD WORD WORD add", "T U V b32", f"c + sum_of_each{operation}"


def _bits() -> _Rows:
    yield "mov VALUE|b128|pred", "T T", "a"
    yield "selp VALUE", "T T T pred", "c ? a : b"
    yield "slct VALUE s32|f32", "T T T U", "c >= 0 ? a : b"
    for opcode, operator in _LOGIC.items():
        yield f"{opcode} BITS|pred", "T T T", f"a {operator} b"
    yield "not BITS", "T T", "~a"
    yield "not pred", "T T", "!a"
    yield "cnot BITS", "T T", "!a"
    yield "lop3 b32", "T T T T T", "look_up(a, b, c, d)"
    yield "shl BITS", "T T u32", "shift_left(a, b)"
    yield "shr BITS|INTEGER", "T T u32", "shift_right(a, b)"
    for side in "lr":
        yield f"shf {side} wrap b32", "T T T T", f"__funnelshift_{side}(a, b, c)"
        yield f"shf {side} clamp b32", "T T T T", f"__funnelshift_{side}c(a, b, c)"
    yield "popc b32|b64", "u32 T", "__hipc_population_count(a)"
    yield "clz b32|b64", "u32 T", "__hipc_leading_zeros(a)"
    yield "brev b32|b64", "T T", "__hipc_reverse_bits(a)"
    yield "bfind LONG", "u32 T", "find_top(a, false)"
    yield "bfind shiftamt LONG", "u32 T", "find_top(a, true)"
    yield "fns b32", "T T u32 s32", "__fns(a, b, c)"
    # The PTX manual keeps eight bits of a position and a length at every width. An H200 does so only at 32 bits.
    yield "bfe u32|s32", "T T u32 u32", "keep_low(shift_right(a, b & 255), c & 255)"
    yield "bfe u64|s64", "T T u32 u32", "keep_low(shift_right(a, b), c)"
    yield "bfi b32", "T T T u32 u32", "insert_field(a, b, c & 255, d & 255)"
    yield "bfi b64", "T T T u32 u32", "insert_field(a, b, c, d)"
    for mode, limit in (("clamp", ""), ("wrap", " & 31")):
        yield f"szext {mode} WORD", "T T u32", f"keep_low(a, b{limit})"
        yield f"bmsk {mode} b32", "T T T", f"shift_left(low_ones<T>(b{limit}), a{limit})"
    yield "prmt b32", "T T T T", "permute(a, b, c)"
    for mode, selectors in _PERMUTATIONS.items():
        yield f"prmt {mode} b32", "T T T T", f"__byte_perm(a, b, {selectors} >> 16 * (c & 3))"


def _floats() -> _Rows:
    for opcodes, operands, nearest, directed, terms in (
        ("add", "T T T", "__hipc_add_rounded", "add", "a, b"),
        ("sub", "T T T", "__hipc_add_rounded", "add", "a, -b"),
        ("mul", "T T T", "__hipc_multiply_rounded", "multiply", "a, b"),
        ("div", "T T T", "__hipc_divide_rounded", "divide", "a, b"),
        ("rcp", "T T", "__hipc_divide_rounded", "divide", "T(1), a"),
        ("sqrt", "T T", "__hipc_sqrt_rounded", "sqrt", "a"),
        ("fma|mad", "T T T T", "__hipc_fma", "fma", "a, b, c"),
    ):
        yield f"{opcodes} rn? ftz? sat? FLOAT", operands, f"{nearest}({terms})"
        yield f"{opcodes} DIRECTION ftz? sat? FLOAT", operands, f"math::directed_{directed}(DIRECTION, {terms})"
    for opcode in ("add", "sub", "mul"):
        yield f"{opcode} rn? ftz? sat? NARROW", "T T T", f"__h{opcode}_rn(a, b)"
    yield "fma rn ftz? sat|relu? NARROW", "T T T T", "__hfma(a, b, c)"
    yield "abs ftz? FLOAT|NARROW", "T T", "magnitude(a)"
    yield "neg ftz? FLOAT|NARROW", "T T", "-a"
    yield "copysign FLOAT", "T T T", "__hipc_copy_sign(b, a)"
    for opcode, function in (("min", "least"), ("max", "greatest")):
        yield f"{opcode} ftz? FLOAT|NARROW", "T T T", f"{function}(a, b)"
        yield f"{opcode} ftz? NaN f32|NARROW", "T T T", f"unordered(a, b) ? a + b : {function}(a, b)"
        signed = f"with_sign_of_product({function}(magnitude(a), magnitude(b)), a, b)"
        yield f"{opcode} ftz? xorsign abs f32|NARROW", "T T T", signed
        yield f"{opcode} ftz? NaN xorsign abs f32|NARROW", "T T T", f"unordered(a, b) ? a + b : {signed}"
    for name, test in _CLASSES.items():
        yield f"testp {name} FLOAT", "pred T", test
    # The hardware's own approximations may flush subnormal numbers, so they serve only where that is allowed.
    for opcode, native, careful in (
        ("ex2", "exp2", "math::hardware_exp2(widened(a))"),
        ("lg2", "log2", "math::hardware_log2(a)"),
        ("rcp", "reciprocal", "1 / a"),
        ("sqrt", "sqrt", "sqrt(a)"),
        ("rsqrt", "rsqrt", "rsqrt(a)"),
    ):
        yield f"{opcode} approx ftz f32", "T T", f"__hipc_native_{native}(a)"
        yield f"{opcode} approx ftz? {'f32|NARROW' if opcode == 'ex2' else 'FLOAT'}", "T T", careful
    yield "sin approx ftz? f32", "T T", "__sinf(a)"
    yield "cos approx ftz? f32", "T T", "__cosf(a)"
    yield "tanh approx f32|NARROW", "T T", "__tanhf(widened(a))"
    yield "div approx ftz f32", "T T T", "a * ftz(__hipc_native_reciprocal(b))"
    yield "div approx f32", "T T T", "fabs(b) > 0x1p126f ? a * copysign(0.0f, b) : a / b"
    yield "div full ftz? f32", "T T T", "a / b"


def _comparisons() -> _Rows:
    for name, test in _COMPARISONS.items():
        yield f"setp {name} ftz? VALUE|REAL", "pred|p T T", f"Flagged{{{test}, !({test})}}"
        for logic, operator in _LOGIC.items():
            outcomes = f"Flagged{{bool(({test}) {operator} c), bool(!({test}) {operator} c)}}"
            yield f"setp {name} {logic} ftz? VALUE|REAL", "pred|p T T pred", outcomes
        yield f"set {name} ftz? WORD|s16|u16 VALUE|REAL", "T U U", f"-({test})"
        if name not in ("lo", "ls", "hi", "hs"):
            yield f"set {name} ftz? WORD f16x2|bf16x2", "u16x2 U U", f"-({test})"
        yield f"set {name} ftz? f32|NARROW VALUE|NARROW", "T U U", f"float({test})"


def _conversions() -> _Rows:
    yield "cvt WHOLE WHOLE", "T U", "a"
    yield "cvt sat WHOLE WHOLE", "T U", "clamped<T>(a)"
    for rounding, function in {"rni": "round_even", "rzi": "truncate", "rmi": "floor", "rpi": "ceil"}.items():
        yield f"cvt {rounding} ftz? sat? WHOLE REAL", "T U", f"to_integer<T>(__hipc_{function}(widened(a)))"
        yield f"cvt {rounding} ftz? sat? REAL REAL", "T U", f"__hipc_{function}(widened(a))"
    for types, operands, source in (
        ("REAL REAL|WHOLE", "T U", "widened(a)"),
        ("f16x2|bf16x2 f32", "T U U", "HALF ? a : b"),
    ):
        yield f"cvt rn? ftz? sat|relu? satfinite? {types}", operands, source
        yield f"cvt DIRECTION ftz? sat|relu? satfinite? {types}", operands, f"directed<T>(DIRECTION, {source})"
    for rounding, ties_to_even in (("rna", 0), ("rn", 1)):
        yield f"cvt {rounding} tf32 f32", "b32 T", f"matrix::rounded_to_tf32(a, {ties_to_even})"
    yield "cvt rna satfinite tf32 f32", "b32 T", "finite_tf32(matrix::rounded_to_tf32(a, false))"
    yield "cvt pack sat s16|u16 s32", "b32 U U", "pack<b32, T>(clamped<T>(b), clamped<T>(a))"
    yield "cvt pack sat s8|u8 s32 b32", "b32 U U b32", "c << 16 | pack<b16, T>(clamped<T>(b), clamped<T>(a))"
    yield "cvt rn satfinite FP8 f32", "T U U", "HALF ? a : b"
    yield "cvt rn satfinite FP8 f16x2", "T U", "a"
    yield "cvt rn satfinite relu FP8 f32", "T U U", "relu(HALF ? a : b)"
    yield "cvt rn satfinite relu FP8 f16x2", "T U", "relu(a)"
    yield "cvt rn relu? f16x2 FP8", "T U", "float(a)"


def _memory() -> _Rows:
    common = "SPACE? EVICTION? VECTOR? DATA"
    yield f"ld|ldu weak? nc? ca? PREFETCH? {common}", "T [T]", "*a"
    yield f"ld weak? nc? cs|lu PREFETCH? {common}", "T [T]", "__ldcs(a)"
    yield f"ld weak? nc? cg|cv|volatile PREFETCH? {common}", "T [T]", "__ldcv(a)"
    yield f"ld ORDER SCOPE PREFETCH? {common}", "T [T]", "load<SCOPE, ORDER>(a)"
    yield f"st weak? wb|cg? {common}", "- [T] T", "*a = b"
    yield f"st weak? cs {common}", "- [T] T", "__stcs(a, b)"
    yield f"st weak? wt|volatile {common}", "- [T] T", "__stwt(a, b)"
    yield f"st ORDER SCOPE {common}", "- [T] T", "store<SCOPE, ORDER>(a, b)"
    yield "ld mmio relaxed sys global? DATA", "T [T]", "load<sys, relaxed>(a)"
    yield "st mmio relaxed sys global? DATA", "- [T] T", "store<sys, relaxed>(a, b)"
    yield "prefetch|prefetchu global|local? L1|L2|L2::evict_last|L2::evict_normal", "- [b8]", "0"
    yield "applypriority|discard global? L2|L2::evict_normal", "- [b8] u32", "0"

    for opcode, result in (("atom", "T"), ("red", "-")):
        start = f"{opcode} ORDER? SCOPE? SPACE?"
        for form, primitive in {
            "add LONG|FLOAT": "add", "min LONG": "min", "max LONG": "max", "inc u32": "increment",
            "dec u32": "decrement", **{f"{name} b32|b64": name for name in _LOGIC},
        }.items():  # fmt: skip
            yield f"{start} {form}", f"{result} [T] T", f"__hipc_atomic_{primitive}(a, b, SCOPE, ORDER)"
        yield f"{start} add noftz NARROW", f"{result} [T] T", "add_narrow<SCOPE, ORDER>(a + HALF, b)"
    yield "atom ORDER? SCOPE? SPACE? exch b32|b64", "T [T] T", "__hipc_atomic_exchange(a, b, SCOPE, ORDER)"
    yield "atom ORDER? SCOPE? SPACE? cas b32|b64", "T [T] T T", "__hipc_atomic_compare_exchange(a, b, c, SCOPE, ORDER)"
    yield "atom relaxed? SCOPE? SPACE? cas b16", "T [T] T T", "compare_exchange<SCOPE>(a, b, c)"
    yield "membar LEVEL", "-", "__hipc_fence(LEVEL, seq_cst)"
    yield "fence FENCE? SCOPE", "-", "__hipc_fence(SCOPE, FENCE)"

    for space in ("global", "shared", "local"):
        yield f"isspacep {space}", "pred b64", f"__is{space.title()}((void*)a)"
    yield "cvta to? global u64", "T T", "a"
    yield "cvta to shared|shared::cta u64", "T T", "__cvta_generic_to_shared((void*)a)"
    yield "cvta shared|shared::cta u64", "T T", "__cvta_shared_to_generic(a)"


def _threads() -> _Rows:
    for mode, kind in {"idx": "index", "up": "up", "down": "down", "bfly": "butterfly"}.items():
        yield f"shfl sync {mode} b32", "T|p T T T T", f"shuffle<Shuffle::{kind}>(a, b, c, d)"
    for mode in ("all", "any", "uni"):
        yield f"vote sync {mode} pred", "T T b32", f"__{mode}_sync(b, a)"
    yield "vote sync ballot b32", "T pred T", "__ballot_sync(b, a)"
    yield "match any sync b32|b64", "b32 T b32", "match_any(b, a)"
    yield "match all sync b32|b64", "b32|p T b32", "flag_any(match_all(b, a))"
    for name in ("add", "min", "max", *_LOGIC):
        yield f"redux sync {name} b32|WORD", "T T b32", f"__reduce_{name}_sync(b, a)"
    yield "activemask b32", "T", "__activemask()"
    yield "bar warp sync", "- b32", "__syncwarp(a)"
    # Without a count of threads, a barrier is for the whole block whatever its number.
    yield "barrier cta? sync", "- u32", "unaligned_barrier()"
    yield "bar|barrier cta? sync aligned?", "- u32", "aligned_barrier<MAY_BE_ZERO>()"
    for name, kind, function in (("popc", "u32", "count"), ("and", "pred", "and"), ("or", "pred", "or")):
        yield f"bar|barrier cta? red {name} aligned? {kind}", "T u32 pred", f"__syncthreads_{function}(b)"
    yield "bar|barrier cta? sync aligned?", "- u32 u32", "sync_at_named<MAY_BE_ZERO>(a, b)"
    yield "bar|barrier cta? arrive aligned?", "- u32 u32", "arrive_at_named<MAY_BE_ZERO>(a, b)"
    for form, kind, votes in (
        ("popc aligned? u32", "u32", "sync_at_named<MAY_BE_ZERO>(a, b, c)"),
        ("and aligned? pred", "pred", "sync_at_named<MAY_BE_ZERO>(a, b, !c) == 0"),
        ("or aligned? pred", "pred", "sync_at_named<MAY_BE_ZERO>(a, b, c) != 0"),
    ):
        yield f"bar|barrier cta? red {form}", f"{kind} u32 u32 pred", votes
    yield "nanosleep u32", "- T", "__nanosleep(a)"
    yield "trap|brkpt", "-", "__trap()"  # as a breakpoint does when no debugger is there
    yield "pmevent mask?", "- u16", "0"
    yield "griddepcontrol wait|launch_dependents", "-", "0"


def _asynchronous() -> _Rows:
    """A cache's policy changes no value, so it is always 0 and never read."""
    start, operands = "cp async ca|cg SHARED global PREFETCH?", "- [shared] [global] u32"
    yield start, operands, "copy_whole_chunk<c>(a, b)"
    yield start, f"{operands} pred", "copy_chunk<c>(a, b, d ? 0 : c)"
    yield start, f"{operands} u32", "copy_chunk<c>(a, b, d)"
    priority = "L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged"
    for kind, operands in (("fractional", "T"), ("fractional", "T f32"), ("range global?", "T [b8] u32 u32")):
        yield f"createpolicy {kind} {priority} L2::evict_first|L2::evict_unchanged? b64", operands, "0"
    yield "createpolicy cvt L2 b64", "T T", "0"
    yield "cp async commit_group", "-", "commit_copies()"
    yield "cp async wait_group", "- u32", "await_copies(a)"
    yield "cp async wait_all", "-", "await_all_copies()"
    yield "cp async mbarrier arrive SPACE? b64", "- [T]", "counted_barrier::entrust_copies(a)"
    arrival = "counted_barrier::entrust_copies(a), counted_barrier::arrive(a)"
    yield "cp async mbarrier arrive noinc SPACE? b64", "- [T]", arrival

    yield "mbarrier init SPACE? b64", "- [T] u32", "counted_barrier::init(a, b)"
    yield "mbarrier inval SPACE? b64", "- [T]", "0"
    for name, function in (("arrive", "arrive"), ("arrive_drop", "arrive_and_drop")):
        start = f"mbarrier {name} noComplete? release|relaxed? cta? SPACE? b64"
        yield start, "T [T]", f"counted_barrier::{function}(a)"
        yield start, "T [T] u32", f"counted_barrier::{function}(a, b)"
    rest = "acquire|relaxed? cta? SPACE? b64"
    for wait, time_limit in (("test_wait|try_wait", ""), ("try_wait", " u32")):
        yield f"mbarrier {wait} {rest}", f"pred [T] T{time_limit}", "counted_barrier::test(a, b)"
        yield f"mbarrier {wait} parity {rest}", f"pred [T] u32{time_limit}", "counted_barrier::test_parity(a, b & 1)"
    yield "mbarrier pending_count b64", "u32 T", "counted_barrier::pending_count(a)"


ROWS = [
    Row(syntax.split(), operands, meaning)
    for group in (_integers, _packed, _bits, _floats, _comparisons, _conversions, _memory, _threads, _asynchronous)
    for syntax, operands, meaning in group()
]
