"""What each kernel uses of an NVIDIA GPU. Only ptxas allocates registers, so it is asked if it is on the path."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import NamedTuple

from hipc.abi.signatures import Kernel, Resources
from hipc.isel.nvptx.occupancy import with_occupancy
from hipc.targets import Target

_REGISTER_BYTES = 4


class Ptx(NamedTuple):
    """A `ResourceReport` that runs ptxas only when it is asked, which most compilations never do."""

    data: bytes
    target: Target

    def resources(self, kernel: Kernel, block_size: int | None, shared_bytes: int) -> Resources:
        import shutil

        ptxas = shutil.which("ptxas")
        measured = _measure(ptxas, self.data, self.target.name) if ptxas else {}
        if kernel.symbol not in measured:
            return Resources(shared_bytes=kernel.static_shared)
        used = measured[kernel.symbol]._replace(shared_bytes=kernel.static_shared)
        return with_occupancy(used, kernel, self.target, block_size, shared_bytes)

    def __repr__(self) -> str:
        return f"<PTX for {self.target.name}>"


@lru_cache(maxsize=1)  # a report asks for each kernel in turn
def _measure(ptxas: str, ptx: bytes, arch: str) -> dict[str, Resources]:
    """By the kernels' symbols. Empty if this ptxas cannot assemble the file, as when it lacks the architecture."""
    import subprocess
    import tempfile

    with tempfile.TemporaryDirectory(prefix="hipc-") as folder:
        with open(os.path.join(folder, "kernels.ptx"), "wb") as file:
            file.write(ptx)
        command = [os.path.abspath(ptxas), "--verbose", f"--gpu-name={arch}", "-o", "kernels.cubin", "kernels.ptx"]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    measured = {}
    for section in done.stderr.decode(errors="replace").split("Compiling entry function '")[1:]:
        symbol = section.partition("'")[0]
        frame = re.search(rf"properties for {re.escape(symbol)}\s+(\d+) bytes stack frame", section)
        registers = re.search(r"Used (\d+) registers", section)
        if frame and registers:
            # The section goes on to list the functions that the kernel calls, whose frames and spills are its own too.
            whole_stack = re.search(r"(\d+) bytes cumulative stack size", section) or frame
            spilled = sum(map(int, re.findall(r"(\d+) bytes spill stores", section)))
            measured[symbol] = Resources(
                registers=int(registers[1]),
                scratch_bytes=int(whole_stack[1]),
                spilled_registers=spilled // _REGISTER_BYTES,
            )
    return {} if done.returncode else measured
