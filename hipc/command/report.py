"""`--report`: what each kernel uses of the hardware, as a table or as JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping

from hipc.abi.signatures import Resources
from hipc.base.diagnostics import printable
from hipc.binary import Binary

_HEADINGS = ("arch", "registers", "scalar", "shared", "scratch", "spills", "occupancy", "limited by", "kernel")


def as_json(binaries: Mapping[str, Binary]) -> str:
    rows = [
        {"arch": arch, "name": kernel.name, "symbol": kernel.symbol, **kernel.resources._asdict()}
        for arch, binary in binaries.items()
        for kernel in binary.kernels
    ]
    return json.dumps({"kernels": rows}, indent=2) + "\n"


def as_table(binaries: Mapping[str, Binary]) -> str:
    """The name comes last, because a template's can be longer than a line."""
    rows: list[tuple[str, ...]] = [_HEADINGS]
    for arch, binary in binaries.items():
        rows += [(arch, *_cells(kernel.resources), printable(kernel.name)) for kernel in binary.kernels]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def _cells(used: Resources) -> list[str]:
    occupancy = used.waves_per_simd and f"{used.waves_per_simd}/{used.max_waves_per_simd}"
    counts = used.registers, used.scalar_registers, used.shared_bytes, used.scratch_bytes, used.spilled_registers
    return ["unknown" if value is None else str(value) for value in (*counts, occupancy, used.limited_by)]


FORMATS = {"table": as_table, "json": as_json}
