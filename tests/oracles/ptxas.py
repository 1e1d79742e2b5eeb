"""NVIDIA's assembler and compiler driver, from PATH or from the `nvidia-cuda-nvcc` wheel."""

import functools
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple

WHEELS = Path(sysconfig.get_path("purelib"), "nvidia", "cu13")
OLDEST_ASSEMBLED = {"sm_70": "sm_75", "sm_72": "sm_75"}  # CUDA 13 reads PTX for Volta, but has no back end for it


class AssemblyError(Exception):
    """ptxas refused its input."""


class Usage(NamedTuple):
    """What ptxas reports of one kernel. All but the registers are in bytes."""

    registers: int
    stack: int
    spill_stores: int
    spill_loads: int
    shared: int


class Assembly(NamedTuple):
    cubin: bytes
    kernels: dict[str, Usage]  # by symbol
    warnings: list[str]


@functools.cache
def find(tool):
    """The path of `ptxas` or `nvcc`, or None."""
    return shutil.which(tool) or shutil.which(tool, path=WHEELS / "bin")


def available():
    return find("ptxas") is not None


@functools.cache
def include_directory():
    """Where CUDA's own headers, such as cuda_fp16.h, are installed, or None."""
    roots = (WHEELS, Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")))
    return next((root / "include" for root in roots if (root / "include/cuda_fp16.h").exists()), None)


def assemble(ptx, arch=None, options=()):
    """Assembles `ptx` (bytes) for `arch`, by default the one that it names."""
    arch = arch or re.search(rb"^\.target\s+(\w+)", ptx, re.MULTILINE)[1].decode()
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "input.ptx").write_bytes(ptx)
        command = [find("ptxas"), "-v", f"-arch={OLDEST_ASSEMBLED.get(arch, arch)}", *options, "input.ptx", "-o", "out"]
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
        if result.returncode:
            raise AssemblyError(result.stderr)
        warnings = [line for line in result.stderr.splitlines() if "warning" in line.partition(":")[0]]
        return Assembly(Path(directory, "out").read_bytes(), _usage(result.stderr), warnings)


def _usage(log):
    def figure(unit, report):
        match = re.search(rf"(\d+) {unit}", report)
        return int(match[1]) if match else 0

    units = ("registers", "bytes stack frame", "bytes spill stores", "bytes spill loads", "bytes smem")
    reports = re.findall(r"Compiling entry function '([^']+)'(.*?Used [^\n]*)", log, re.DOTALL)
    return {symbol: Usage(*(figure(unit, report) for unit in units)) for symbol, report in reports}
