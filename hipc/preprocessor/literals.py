"""The values of number, character and string literals. Choosing their types is left to sema."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from hipc.base.diagnostics import SourceError, unsupported
from hipc.base.source import Token, encode

MAX_NUMBER_LENGTH = 4000
# Far outside every floating type, even after the longest run of digits. Clamping keeps 1e999999999 cheap.
_MAX_EXPONENT = 20_000

_UNIT_BITS = {"": 8, "u8": 8, "u": 16, "U": 32, "L": 32}
_INTEGER_SUFFIXES = {
    spelling: (bool(unsigned), longs)
    for long, longs in (("", 0), ("l", 1), ("L", 1), ("ll", 2), ("LL", 2), ("z", 1), ("Z", 1))
    for unsigned in ("", "u", "U")
    for spelling in (unsigned + long, long + unsigned)
}
_REAL_SUFFIXES = {"": "", "f": "f", "l": "l", "f16": "f16", "f32": "f", "f64": ""}
_SIMPLE_ESCAPES = dict(zip("abefnrtv\\'\"?", "\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))

# Left for `re` to compile on first use: many kernels need none of them.
_DECIMAL = r"([0-9]*)(\.[0-9]*)?(?:e([+-]?[0-9]+))?"
_HEXADECIMAL = r"0x([0-9a-f]*)(\.[0-9a-f]*)?(?:p([+-]?[0-9]+))?"
_ESCAPE = r"(\\(?:[0-7]{1,3}|x[0-9a-fA-F]*|u[0-9a-fA-F]{0,4}|U[0-9a-fA-F]{0,8}|.))"


class Integer(NamedTuple):
    value: int
    decimal: bool
    unsigned: bool
    longs: int


class Ratio(NamedTuple):
    """Not in lowest terms."""

    numerator: int
    denominator: int


class Real(NamedTuple):
    exact: Ratio
    suffix: str  # "", "f", "l" or "f16"


def number(token: Token) -> Integer | Real:
    text = token.text
    if len(text) < 19 and text.isdigit() and text.isascii() and (text[0] != "0" or text == "0"):
        return Integer(int(text), text != "0", False, 0)
    if len(text) > MAX_NUMBER_LENGTH:
        raise SourceError(token, f"number is longer than {MAX_NUMBER_LENGTH} characters")
    base = {"0x": 16, "0b": 2}.get(text[:2].lower(), 10)
    if "'" in text:
        digit = "[0-9a-fA-F]" if base == 16 else "[0-9]"
        text = re.sub(f"(?<={digit})'(?={digit})", "", text)
    if base == 2:
        text = text[2:]
    match = re.match(_HEXADECIMAL if base == 16 else _DECIMAL, text.lower())
    assert match
    whole, fraction, exponent = match.groups()
    suffix = text[match.end() :]
    if fraction is None and exponent is None:
        return _integer(token, whole, 8 if base == 10 and whole.startswith("0") else base, suffix)
    fraction = (fraction or ".")[1:]
    if base == 2 or not whole + fraction or (base == 16 and exponent is None):
        raise SourceError(token, f"invalid floating constant '{token.text}'")
    if suffix.lower() not in _REAL_SUFFIXES:
        raise SourceError(token, f"invalid suffix '{suffix}' on floating constant")
    power = max(-_MAX_EXPONENT, min(int(exponent or 0), _MAX_EXPONENT))
    if base == 16:
        radix = 2
        power -= 4 * len(fraction)
    else:
        radix = 10
        power -= len(fraction)
    exact = Ratio(int(whole + fraction, base) * radix ** max(power, 0), radix ** max(-power, 0))
    return Real(exact, _REAL_SUFFIXES[suffix.lower()])


def _integer(token: Token, digits: str, base: int, suffix: str) -> Integer:
    if suffix not in _INTEGER_SUFFIXES:
        raise SourceError(token, f"invalid suffix '{suffix}' on integer constant")
    try:
        value = int(digits, base)
    except ValueError:
        raise SourceError(token, f"invalid digits in base-{base} constant '{token.text}'") from None
    if value >> 64:
        raise SourceError(token, "integer constant is too large for any integer type")
    return Integer(value, base == 10, *_INTEGER_SUFFIXES[suffix])


def character(token: Token) -> tuple[int, str]:
    """The value and the prefix. `char` and `wchar_t` are signed.

    Several bytes between plain quotes make an `int`, packed as GCC packs them.
    """
    prefix, _, body = token.text[:-1].partition("'")
    bits = _UNIT_BITS[prefix]
    units = _code_units(token, body, bits)
    if not units:
        raise SourceError(token, "empty character constant")
    if len(units) > (1 if prefix else 4):
        raise SourceError(token, "character constant is too long for its type")
    if len(units) == 1:
        value = units[0]
    else:
        value = int.from_bytes(units)
        bits = 32
    if prefix in ("", "L") and value >> (bits - 1):
        value -= 1 << bits
    return value, prefix


def string(tokens: Sequence[Token]) -> tuple[list[int], str]:
    """The code units of adjacent literals, without the terminator, and their prefix."""
    prefix = ""
    for token in tokens:
        own = token.text.partition('"')[0].removesuffix("R")
        if own and prefix and own != prefix:
            raise SourceError(token, "cannot concatenate string literals with different encoding prefixes")
        prefix = prefix or own
    units = []
    for token in tokens:
        opening, _, body = token.text[:-1].partition('"')
        if opening.endswith("R"):
            margin = body.index("(") + 1
            units += _encoded(token, body[margin:-margin], _UNIT_BITS[prefix])
        else:
            units += _code_units(token, body, _UNIT_BITS[prefix])
    return units, prefix


def quoted(text: str) -> str:
    """The string literal whose value is `text`."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _code_units(token: Token, body: str, bits: int) -> list[int]:
    units = []
    if "\\" not in body:
        return _encoded(token, body, bits)
    for index, part in enumerate(re.split(_ESCAPE, body)):  # plain text and escapes alternate
        units += _escape(token, part[1:], bits) if index % 2 else _encoded(token, part, bits)
    return units


def _escape(token: Token, escape: str, bits: int) -> list[int]:
    letter = escape[0]
    digits = escape[1:]
    if letter in "uU":
        value = int(digits or "0", 16)
        if len(digits) != (4 if letter == "u" else 8) or value > 0x10FFFF or 0xD800 <= value <= 0xDFFF:
            raise SourceError(token, f"invalid universal character name '\\{escape}'")
        return _encoded(token, chr(value), bits)
    if letter == "N":
        raise unsupported(token, "named character escapes")
    if letter not in "x01234567":
        # GCC and clang take an unknown escape as the character itself.
        return _encoded(token, _SIMPLE_ESCAPES.get(letter, letter), bits)
    if escape == "x":
        raise SourceError(token, "'\\x' is not followed by a hexadecimal digit")
    value = int(digits, 16) if letter == "x" else int(escape, 8)
    if value >> bits:
        raise SourceError(token, f"escape sequence '\\{escape}' is out of range")
    return [value]


def _encoded(token: Token, text: str, bits: int) -> list[int]:
    if bits == 8:
        return list(encode(text))
    try:
        data = text.encode(f"utf-{bits}-le")
    except UnicodeEncodeError:
        raise SourceError(token, "a wide literal must be valid UTF-8") from None
    return [int.from_bytes(data[start : start + bits // 8], "little") for start in range(0, len(data), bits // 8)]
