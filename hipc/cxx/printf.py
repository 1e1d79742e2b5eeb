"""Checks the arguments of `printf` against its format.

Each target's printer reads a mismatched argument in its own way. So one draws a warning, as with the vendors, and is
converted to the type that the format asks for.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from hipc.base.diagnostics import FatalError, unsupported
from hipc.base.formats import CONVERSION
from hipc.base.source import Token
from hipc.cxx import calls, conversions
from hipc.model import tree, types
from hipc.model.symbols import Scope
from hipc.model.types import CONST, NULLPTR, Pointer, Type

_TEXT = types.CHAR.qualified(CONST).pointer()
_REFUSED = re.compile(rb"%[-+ #0'*.\d]*(?:[hljzt]*n|l[sc]|[SC]|\$)")


def check(where: Token, format: bytes, values: list[tree.Expression], scope: Scope) -> tree.Expression:
    if refused := _REFUSED.search(format.replace(b"%%", b"")):
        raise unsupported(where, f"'{refused[0].decode()}' in a format")
    if b"%" in CONVERSION.sub(b"", format):
        scope.unit.warn(where, "this format has a '%' that starts no conversion, and is printed as it stands")
    wanted = list(_wanted(format))
    if len(wanted) != len(values):
        scope.unit.warn(where, f"this format takes {len(wanted)} arguments, not {len(values)}")
    arguments = [calls.promote_variadic(value) for value in values]
    for index, (conversion, type) in enumerate(wanted[: len(values)]):
        arguments[index] = _matched(arguments[index], conversion, type, scope)
    return tree.Print(where, types.INT, format, arguments)


def _wanted(format: bytes) -> Iterator[tuple[str, Type]]:
    """The type of each argument, with the conversion that takes it."""
    for match in CONVERSION.finditer(format):
        conversion, (_, width, precision, size, letter) = match[0].decode(), match.groups()
        if letter == b"%":
            continue
        for number in (width, precision):
            if number == b"*":
                yield conversion, types.INT
        if letter == b"s":
            yield conversion, _TEXT
        elif letter == b"p":
            yield conversion, types.VOID.pointer()
        elif letter in b"fFeEgGaA":
            yield conversion, types.DOUBLE
        elif size in (b"", b"h", b"hh"):
            yield conversion, types.INT if letter in b"dic" else types.UNSIGNED
        else:
            yield conversion, types.LONG if letter in b"di" else types.UNSIGNED_LONG


def _matched(value: tree.Expression, conversion: str, wanted: Type, scope: Scope) -> tree.Expression:
    given = value.type
    is_pointer = isinstance(given, Pointer) or given is NULLPTR
    if isinstance(wanted, Pointer):
        fits = is_pointer
    else:
        fits = not is_pointer and (given.is_float, given.size) == (wanted.is_float, wanted.size)
    if fits:
        return value
    mismatch = f"'{conversion}' takes '{wanted}', not '{given}'"
    if wanted is _TEXT or (given.is_float and isinstance(wanted, Pointer)) or (is_pointer and wanted.is_float):
        raise FatalError(value.where, mismatch)
    scope.unit.warn(value.where, f"{mismatch}; the argument is converted")
    return conversions.change(value, wanted)
