"""`--report`: what each kernel uses of the hardware, as a table or as JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple

from hipc.abi.signatures import Kernel, Resources
from hipc.base.diagnostics import counted, printable
from hipc.binary import Binary
from hipc.targets import MAX_BLOCK_THREADS

_HEADINGS = ("arch", "registers", "scalar", "shared", "scratch", "spills", "occupancy", "limited by", "kernel")
_FROM_PTXAS = "Registers, scratch and spills are from ptxas."
_PTXAS_MISSING = "Registers, scratch, spills and occupancy need a ptxas on the PATH that can assemble this PTX."


class Row(NamedTuple):
    arch: str
    kernel: Kernel
    used: Resources


def render(form: str, binaries: Mapping[str, Binary], block_size: int | None, shared_bytes: int) -> str:
    rows = [
        Row(arch, kernel, kernel.resources_for(block_size, shared_bytes))
        for arch, binary in binaries.items()
        for kernel in binary.kernels
    ]
    if form == "json":
        return _as_json(rows)
    notes = []
    if any(row.used.waves_per_simd is not None for row in rows):
        notes.append(_assumptions(block_size, shared_bytes))
    if any(binaries[row.arch].configuration.target.writes_ptx for row in rows):
        notes.append(_PTXAS_MISSING if rows[0].used.registers is None else _FROM_PTXAS)
    return _as_table(rows) + "".join(f"\n{note}\n" for note in notes)


def _as_json(rows: list[Row]) -> str:
    kernels = [
        {"arch": arch, "name": kernel.name, "symbol": kernel.symbol, **used._asdict()} for arch, kernel, used in rows
    ]
    return json.dumps({"kernels": kernels}, indent=2) + "\n"


def _as_table(rows: list[Row]) -> str:
    """The name comes last, because a template's can be longer than a line."""
    lines = [_HEADINGS, *((arch, *_cells(used), printable(kernel.name)) for arch, kernel, used in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _cells(used: Resources) -> list[str]:
    occupancy = None if used.waves_per_simd is None else f"{used.waves_per_simd}/{used.max_waves_per_simd}"
    counts = used.registers, used.scalar_registers, used.shared_bytes, used.scratch_bytes, used.spilled_registers
    return ["unknown" if value is None else str(value) for value in (*counts, occupancy, used.limited_by)]


def _assumptions(block_size: int | None, shared_bytes: int) -> str:
    threads = counted(block_size or MAX_BLOCK_THREADS, "thread")
    bounds = "" if block_size else ", or as many as a kernel can have"
    return (
        f"Occupancy assumes blocks of {threads}{bounds} (--block-size),\n"
        f"with {counted(shared_bytes, 'byte')} of dynamic shared memory (--shared-bytes)."
    )
