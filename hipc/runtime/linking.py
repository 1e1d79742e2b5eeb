"""The runtime that whole programs link: the C++ in `hipc/host/runtime`, compiled once for each host compiler."""

from __future__ import annotations

import ctypes
import json
import os
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hipc.base.cache import cached
from hipc.base.version import __version__
from hipc.runtime.errors import LaunchError

PACKAGE = Path(__file__).parent.parent
SOURCES = PACKAGE / "host" / "runtime"
HEADERS = PACKAGE / "host" / "include"
FLAGS = ["-std=c++17", "-O1", "-fPIC", "-fvisibility=hidden", "-pthread"]
# The modules that `_constants` reads.
CONSTANT_SOURCES = [
    "abi/cpu.py",
    "base/formats.py",
    "host/managed.py",
    "isel/amdgpu/faults.py",
    "preprocessor/predefined.py",
    "targets.py",
]


def link_inputs(compiler: Sequence[str], folder: str) -> list[str]:
    """What to add to a C++ compiler's link line. The runtime's object file is written in `folder`."""
    program = os.path.realpath(shutil.which(compiler[0]) or compiler[0])
    identity = json.dumps([str(PACKAGE), program, *compiler[1:]]).encode()
    files = [*sorted(SOURCES.iterdir()), *sorted(HEADERS.glob("hipc_*.h")), Path(__file__)]
    files += [PACKAGE / name for name in (*CONSTANT_SOURCES, "include/texture/types.h")]
    stamp = f"{__version__} {os.stat(program).st_mtime_ns}".encode() + b"".join(file.read_bytes() for file in files)
    path = Path(folder, "hipc_runtime.o")
    path.write_bytes(cached(f"runtime-{zlib.crc32(identity):08x}", stamp, lambda: _compile_runtime(compiler)))
    return [str(path), "-ldl", "-pthread"]


def run_compiler(command: Sequence[str], task: str) -> None:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise LaunchError(f"{command[0]} could not {task}:\n{result.stderr.rstrip()}")


def _compile_runtime(compiler: Sequence[str]) -> bytes:
    """As one file, so that the standard headers are read once."""
    with tempfile.TemporaryDirectory(prefix="hipc-") as folder:
        Path(folder, "constants.h").write_text(_constants())
        source, output = Path(folder, "hipc_runtime.cpp"), Path(folder, "hipc_runtime.o")
        source.write_text("".join(f'#include "{file.name}"\n' for file in sorted(SOURCES.glob("*.cpp"))))
        includes = [f"-I{each}" for each in (folder, SOURCES, HEADERS)]
        run_compiler([*compiler, *FLAGS, *includes, "-c", str(source), "-o", str(output)], "compile hipc's runtime")
        return output.read_bytes()


def _constants() -> str:
    """A header with what the C++ and the Python must agree on."""
    from hipc.abi import cpu
    from hipc.base.formats import MAX_FIELD
    from hipc.host.managed import POINTER_SUFFIX
    from hipc.isel.amdgpu import faults
    from hipc.preprocessor.predefined import PORTABLE_CUDA_ARCH
    from hipc.targets import MAX_BLOCK_THREADS

    general = {
        "VERSION": __version__,
        "MAX_BLOCK_THREADS": MAX_BLOCK_THREADS,
        "MAX_FIELD": MAX_FIELD,
        "PORTABLE_CUDA_ARCH": PORTABLE_CUDA_ARCH,
        "MANAGED_POINTER_SUFFIX": POINTER_SUFFIX,
        "FAULT_SYMBOL": faults.SYMBOL,
        "FAULT_TRAP": faults.TRAP,
        "FAULT_STACK_OVERFLOW": faults.STACK_OVERFLOW,
    }
    lines = ["#pragma once", "#include <cstdint>", "namespace hipc {"]
    lines += [_definition(name, value) for name, value in general.items()]
    lines += ["namespace cpu_abi {"]
    lines += [
        _definition(name, value) for name, value in vars(cpu).items() if name.isupper() and type(value) in (int, str)
    ]
    lines += [f"constexpr const char* SERVICES[] = {{{', '.join(map(json.dumps, cpu.SERVICES))}}};"]
    for structure in vars(cpu).values():
        if (
            isinstance(structure, type)
            and issubclass(structure, ctypes.Structure)
            and structure is not ctypes.Structure
        ):
            members = " ".join(f"{_declaration(name, kind)};" for name, kind, *_ in structure._fields_)
            lines += [f"struct {structure.__name__} {{ {members} }};"]
            lines += [f"static_assert(sizeof({structure.__name__}) == {ctypes.sizeof(structure)});"]
    return "\n".join([*lines, "}}", ""])


def _definition(name: str, value: object) -> str:
    return f"constexpr auto {name} = {json.dumps(value)};"


def _declaration(name: str, kind: Any) -> str:
    """The C++ for a field of a ctypes structure."""
    if issubclass(kind, ctypes.Array):
        return _declaration(f"{name}[{kind._length_}]", kind._type_)
    if issubclass(kind, ctypes.Structure):
        return f"{kind.__name__} {name}"
    if kind is ctypes.c_void_p:
        return f"void* {name}"
    sign = "int" if kind(-1).value < 0 else "uint"
    return f"{sign}{8 * ctypes.sizeof(kind)}_t {name}"
