"""AMD's code object manager, which reads a .hsaco as the HIP runtime does. It is found under ROCM_PATH."""

import contextlib
import ctypes
import functools
import os
from ctypes import byref, c_size_t, c_uint64
from pathlib import Path
from typing import NamedTuple

ROCM = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
LIBRARY = ROCM / "lib/libamd_comgr.so"

EXECUTABLE = 8  # amd_comgr_data_kind_t
STRING, LIST = 1, 3  # amd_comgr_metadata_kind_t
NAME_LENGTH, NAME, TYPE, SIZE, IS_UNDEFINED, VALUE = range(6)  # amd_comgr_symbol_info_t
SYMBOL_TYPES = {0: "none", 1: "object", 2: "function", 3: "section", 4: "file", 5: "common"}


class ReadError(Exception):
    """comgr refused its input."""


class Symbol(NamedTuple):
    type: str
    size: int
    value: int
    undefined: bool


def available():
    return LIBRARY.exists()


@functools.cache
def library():
    return ctypes.CDLL(str(LIBRARY))


def target(code):
    """The name of the instruction set, such as `amdgcn-amd-amdhsa--gfx942`."""
    with _data(code) as data:
        return _text("get_data_isa_name", data)


def metadata(code):
    """The metadata note as dictionaries and lists. comgr gives every leaf as a string, numbers too."""
    with _data(code) as data:
        return _tree(_get(c_uint64, "get_data_metadata", data))


def symbols(code):
    """The dynamic symbols, by name."""
    found = {}

    @ctypes.CFUNCTYPE(ctypes.c_int, c_uint64, ctypes.c_void_p)
    def visit(handle, _):
        def field(kind, attribute):
            return _get(kind, "symbol_get_info", c_uint64(handle), attribute).value

        name = field(ctypes.c_char * (field(c_uint64, NAME_LENGTH) + 1), NAME).decode()
        kind = SYMBOL_TYPES.get(field(ctypes.c_int, TYPE), "unknown")
        found[name] = Symbol(kind, field(c_uint64, SIZE), field(c_uint64, VALUE), field(ctypes.c_bool, IS_UNDEFINED))
        return 0

    with _data(code) as data:
        _call("iterate_symbols", data, visit, None)
    return found


@contextlib.contextmanager
def _data(code):
    data = _get(c_uint64, "create_data", EXECUTABLE)
    try:
        _call("set_data", data, c_size_t(len(code)), code)
        yield data
    finally:
        _call("release_data", data)


def _tree(node):
    kind = _get(ctypes.c_int, "get_metadata_kind", node).value
    if kind == STRING:
        return _text("get_metadata_string", node)
    if kind == LIST:
        size = _get(c_size_t, "get_metadata_list_size", node).value
        return [_tree(_get(c_uint64, "index_list_metadata", node, c_size_t(index))) for index in range(size)]
    entries = {}

    @ctypes.CFUNCTYPE(ctypes.c_int, c_uint64, c_uint64, ctypes.c_void_p)
    def visit(key, value, _):
        entries[_tree(c_uint64(key))] = _tree(c_uint64(value))
        return 0

    _call("iterate_map_metadata", node, visit, None)
    return entries


def _call(function, *arguments):
    if status := getattr(library(), f"amd_comgr_{function}")(*arguments):
        raise ReadError(f"amd_comgr_{function} returned {status}")


def _get(kind, function, *arguments):
    """Calls a function whose last parameter receives its result."""
    result = kind()
    _call(function, *arguments, byref(result))
    return result


def _text(function, handle):
    size = c_size_t()
    _call(function, handle, byref(size), None)
    buffer = ctypes.create_string_buffer(size.value)
    _call(function, handle, byref(size), buffer)
    return buffer.value.decode()
