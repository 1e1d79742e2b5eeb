"""PTX's matrix instructions, as calls into `include/matrix/`.

They do not fit a row of `hipc.ptx.table`: they have four types, and operands whose lengths follow from the shape.
"""

from __future__ import annotations

import re
from typing import NamedTuple

OPCODES = ("mma", "ldmatrix", "stmatrix", "movmatrix")


class Operand(NamedTuple):
    """A list in braces of `length` registers. With none it is a single register, or for the kind `[]` an address."""

    kind: str
    length: int = 0


class Form(NamedTuple):
    """`meaning` is C++ with a `{}` for each source. A list stands there as `Registers` of the given element type."""

    result: Operand | None
    sources: tuple[tuple[Operand, str], ...]
    meaning: str


class Factor(NamedTuple):
    bits: int
    shapes: tuple[str, ...]
    accumulators: tuple[str, ...]
    family: str  # A and B must be of the same one


_FACTORS = {
    "f16": Factor(16, ("m8n8k4", "m16n8k8", "m16n8k16"), ("f16", "f32"), "f16"),
    "bf16": Factor(16, ("m16n8k8", "m16n8k16"), ("f32",), "bf16"),
    "tf32": Factor(32, ("m16n8k4", "m16n8k8"), ("f32",), "tf32"),
    "f64": Factor(64, ("m8n8k4", "m16n8k4", "m16n8k8", "m16n8k16"), ("f64",), "f64"),
    **dict.fromkeys(("e4m3", "e5m2"), Factor(8, ("m16n8k16", "m16n8k32"), ("f16", "f32"), "fp8")),
    **dict.fromkeys(("s8", "u8"), Factor(8, ("m8n8k16", "m16n8k16", "m16n8k32"), ("s32",), "byte")),
    **dict.fromkeys(("s4", "u4"), Factor(4, ("m8n8k32", "m16n8k32", "m16n8k64"), ("s32",), "nibble")),
    "b1": Factor(1, ("m8n8k128", "m16n8k128", "m16n8k256"), ("s32",), "b1"),
}
_ACCUMULATORS = {"f16": "_Float16", "f32": "float", "f64": "double", "s32": "int"}
_SHAPE = re.compile(r"m(\d+)n8k(\d+)")


def form_of(mnemonic: str) -> Form | None:
    """None for a form that is not translated. As in ptxas, only the types and the layouts must keep their order."""
    opcode, *modifiers = mnemonic.split(".")
    if not _take(modifiers, "sync") or not _take(modifiers, "aligned"):
        return None
    form = _product(modifiers) if opcode == "mma" else _move(opcode, modifiers)
    return None if modifiers else form


def _take(modifiers: list[str], *choices: str) -> str:
    """Remove and return the first modifier that is one of the choices, or return the empty string."""
    for modifier in modifiers:
        if modifier in choices:
            modifiers.remove(modifier)
            return modifier
    return ""


def _move(opcode: str, modifiers: list[str]) -> Form | None:
    if not _take(modifiers, "m8n8") or not _take(modifiers, "b16"):
        return None
    transposes = bool(_take(modifiers, "trans"))
    if opcode == "movmatrix":
        return Form(Operand("b32"), ((Operand("b32"), ""),), "matrix::transposed({})") if transposes else None
    _take(modifiers, "shared", "shared::cta")
    if not (count := _take(modifiers, "x1", "x2", "x4")):
        return None
    words, address = Operand("b32", int(count[1])), (Operand("[]"), "")
    arguments = f"<{words.length}, {int(transposes)}>"
    if opcode == "ldmatrix":
        return Form(words, (address,), f"matrix::load_matrices{arguments}({{}})")
    return Form(None, (address, (words, "b32")), f"matrix::store_matrices{arguments}({{}}, {{}})")


def _product(modifiers: list[str]) -> Form | None:
    d, a, b, c = (_take(modifiers, *_FACTORS, *_ACCUMULATORS) for _ in range(4))
    layouts = _take(modifiers, "row", "col"), _take(modifiers, "row", "col")
    if a not in _FACTORS or b not in _FACTORS or _FACTORS[a].family != _FACTORS[b].family or not all(layouts):
        return None
    factor = _FACTORS[a]
    shape = _SHAPE.fullmatch(_take(modifiers, *factor.shapes))
    if not shape or c not in factor.accumulators or d not in factor.accumulators:
        return None
    if (a, shape[0]) == ("f16", "m8n8k4"):
        return _volta_product(layouts, d, c)
    if layouts != ("row", "col") or c != d:
        return None

    saturates = factor.family in ("byte", "nibble") and bool(_take(modifiers, "satfinite"))
    if a == "f64":
        _take(modifiers, "rn")
    if a == "b1":
        operation = _take(modifiers, "xor", "and")
        if not operation or not _take(modifiers, "popc"):
            return None
        a = b = f"b1_{operation}"
    word, word_kind = ("b64", "f64") if a == "f64" else ("b32", "b32")
    rows, chunks = int(shape[1]) // 8, int(shape[2]) * factor.bits // (4 * int(word[1:]))
    product = f"matrix::Product<matrix::{a}, matrix::{b}, {rows}, 1, {chunks}>"
    accumulator = _accumulator(c, 2 * rows)
    return Form(
        accumulator[0],
        ((Operand(word_kind, rows * chunks), word), (Operand(word_kind, chunks), word), accumulator),
        f"matrix::multiply_add<{product}, {_ACCUMULATORS[d]}>({{}}, {{}}, {{}}, {int(saturates)})",
    )


def _volta_product(layouts: tuple[str, str], d: str, c: str) -> Form | None:
    if (d, c) == ("f16", "f32"):
        return None
    factor = Operand("b32", 2), "b32"
    arguments = f"{int(layouts[0] == 'row')}, {int(layouts[1] == 'col')}, {_ACCUMULATORS[d]}"
    meaning = f"matrix::volta::multiply_add<{arguments}>({{}}, {{}}, {{}})"
    return Form(_accumulator(d, 8)[0], (factor, factor, _accumulator(c, 8)), meaning)


def _accumulator(kind: str, elements: int) -> tuple[Operand, str]:
    """Halves come in pairs."""
    operand = Operand("b32", elements // 2) if kind == "f16" else Operand(kind, elements)
    return operand, _ACCUMULATORS[kind]
