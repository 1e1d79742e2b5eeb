"""Comparing the host compiler's symbols with hipc's, which may spell one name in two ways, by demangling both."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from hipc.base.source import decode, encode

# What the source does not spell, such as the inline namespaces of Thrust and libcu++.
_UNSPOKEN = re.compile(
    r"\(anonymous namespace\)::|\[abi:\w+\]| restrict\b|THRUST_\w+_NS::|(?<=std::)__4::|__hipc_(?=std::)"
)


@cache
def readable(symbol: str) -> str:
    """Such as `void scale<float, 4>(float*, int)`. A symbol that cannot be demangled is returned as it is."""
    return _UNSPOKEN.sub("", _demangler()(symbol)) if symbol.startswith("_Z") else symbol


def function_name(symbol: str) -> str:
    """Such as `scale<float, 4>`."""
    text, depth = readable(symbol), 0
    end = len(text)
    for at in reversed(range(len(text))):
        if text[at] in ")>}":
            depth += 1
        elif text[at] in "(<{":
            depth -= 1
            if depth == 0 and end == len(text) and text[at] == "(":
                end = at
        elif text[at] == " " and depth == 0:
            return text[at + 1 : end]
    return text[:end]


@cache
def _demangler() -> Callable[[str], str]:
    import ctypes

    demangle, free = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"], ctypes.CDLL(None).free
    demangle.restype = ctypes.c_void_p

    def demangled(symbol: str) -> str:
        address = demangle(encode(symbol), None, None, None)
        if not address:
            return symbol
        text = ctypes.string_at(address)
        free(ctypes.c_void_p(address))
        return decode(text)

    return demangled
