"""A file's device code as a whole program carries it. `ImageReader` in `hipc/host/runtime/program.cpp` reads it.

A number has 64 bits. A text is its size, its bytes and a null byte. A list is its length and its items.
"""

from __future__ import annotations

import json
import pickle
import sys
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from hipc.abi.cpu import TABLES, Tables
from hipc.abi.signatures import Kernel
from hipc.backend import elf
from hipc.base.version import __version__
from hipc.binary import Binary
from hipc.runtime.errors import LaunchError
from hipc.runtime.linking import PACKAGE, run_compiler
from hipc.targets import MAX_BLOCK_THREADS

# In the order of the C++ enumerations.
FAMILIES = ["amdgpu", "nvptx", "cpu"]
CHECKS = ["none", "basic", "all"]

NO_TABLES = Tables(worker_size=0, shared_end=0, tags=0, sites=[], objects=[], formats=[], kernels={})

# -P keeps the program's working directory off Python's path.
ASSISTANT = ["-P", "-c", "import sys; sys.path.insert(0, sys.argv[1]); from hipc.runtime.assistant import main; main()"]


def pack(binaries: Sequence[Binary], compiler: Sequence[str]) -> bytes:
    """One binary for each architecture. `compiler` is the host's C++ compiler, which links the CPU's code."""
    # The runtime takes the first that the GPU accepts.
    ordered = sorted(binaries, key=lambda binary: (binary.configuration.target.generation, binary.arch), reverse=True)
    return _text(__version__) + _list([_code(binary, compiler) for binary in ordered])


def shared_library(data: bytes, compiler: Sequence[str], name: str = "", needs: bytes = b"") -> bytes:
    """Link an object file for this machine. The library goes by `name`, and takes what it lacks from `needs`."""
    with tempfile.TemporaryDirectory(prefix="hipc-") as folder:
        source, needed, output = Path(folder, "kernels.o"), Path(folder, "needed.so"), Path(folder, "kernels.so")
        source.write_bytes(data)
        command = [*compiler, "-shared", "-nostdlib", "-Wl,-Bsymbolic,-z,noexecstack", "-o", str(output), str(source)]
        if name:
            command += ["-Xlinker", f"-soname={name}"]
        if needs:
            needed.write_bytes(needs)
            command += [str(needed)]
        run_compiler([*command, "-lm", "-lc", "-lgcc"], "link the device code")
        return output.read_bytes()


def _code(binary: Binary, compiler: Sequence[str]) -> bytes:
    configuration = binary.configuration
    family = configuration.target.family
    if family not in FAMILIES:
        raise LaunchError(f"hipc cannot build a whole program for {binary.arch}")
    data, tables, extra = binary.data, NO_TABLES, b""
    if family == "amdgpu":
        extra = _numbers(_fault_record(data))
    if family == "cpu":
        if data:
            tables = _tables(data)
            data = shared_library(data, compiler)
        extra = _cpu_extra(binary, tables, compiler)
    facts = FAMILIES.index(family), binary.warp_size, configuration.dialect == "hip", CHECKS.index(configuration.checks)
    kernels = [_kernel(kernel, tables) for kernel in binary.kernels]
    variables = [_text(variable.symbol) + _numbers(variable.layout.size) for variable in binary.variables]
    return _text(binary.arch) + _numbers(*facts) + _text(data) + _list(kernels) + _list(variables) + extra


def _kernel(kernel: Kernel, tables: Tables) -> bytes:
    polls = tables["kernels"].get(kernel.symbol, {}).get("polls", False)
    limits = _numbers(kernel.max_threads or MAX_BLOCK_THREADS, kernel.static_shared, polls)
    parameters = [_numbers(layout.size, layout.kind == "pointer") for _, _, layout in kernel.parameters]
    return _text(kernel.symbol) + _text(kernel.name) + limits + _list(parameters)


def _fault_record(code_object: bytes) -> int:
    from hipc.isel.amdgpu.faults import SYMBOL

    symbols = elf.read(code_object).symbols if code_object else []
    return next((symbol.value for symbol in symbols if symbol.name == SYMBOL.encode()), 0)


def _tables(data: bytes) -> Tables:
    code = elf.read(data)
    symbol = next(symbol for symbol in code.symbols if symbol.name == TABLES.encode())
    tables: Tables = json.loads(code.sections[symbol.section].data[symbol.value : symbol.value + symbol.size - 1])
    return tables


def _cpu_extra(binary: Binary, tables: Tables, compiler: Sequence[str]) -> bytes:
    formats = _list([_text(format.encode("latin-1")) for format in tables["formats"]])
    detector = _text(shared_library(binary.detector, compiler) if binary.detector else b"")
    assistant = _list([_text(word) for word in (sys.executable, *ASSISTANT, str(PACKAGE.parent), __version__)])
    for_assistant = _text(zlib.compress(pickle.dumps((binary._replace(warnings=()), list(compiler))), 1))
    facts = _numbers(bool(binary.variable_symbols), tables["worker_size"], tables["shared_end"])
    return facts + formats + detector + assistant + for_assistant


def _numbers(*values: int) -> bytes:
    return b"".join(value.to_bytes(8, sys.byteorder) for value in values)


def _text(value: str | bytes) -> bytes:
    data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
    return _numbers(len(data)) + data + b"\0"


def _list(items: Sequence[bytes]) -> bytes:
    return _numbers(len(items)) + b"".join(items)
