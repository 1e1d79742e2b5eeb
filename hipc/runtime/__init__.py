"""Running kernels. `module` checks every launch against the kernel's signature, and a device carries it out.

Importing this package, `errors` or `detection` is cheap. NumPy and the devices are imported by the first `load`.
"""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hipc.binary import Binary
    from hipc.runtime.module import Module


def load(binary: Binary | str | os.PathLike[str]) -> Module:
    """Load a binary, or a file that the command wrote, on the device that fits its architecture.

    Raises `LaunchError` if this machine has none.
    """
    from hipc.binary import Binary
    from hipc.runtime.module import Module

    if isinstance(binary, str | os.PathLike):
        return _load_file(binary)
    if not isinstance(binary, Binary):
        raise TypeError(f"load takes the result of hipc.compile or the path of a file, not {type(binary).__name__}")
    runtime = binary.configuration.target.runtime
    device = getattr(import_module(f"hipc.runtime.{runtime}"), f"{runtime.title()}Device")
    return Module(binary, device(binary))


def _load_file(path: str | os.PathLike[str]) -> Module:
    """Of a bundle, the first code object that the driver accepts for its GPU."""
    from hipc.runtime import files
    from hipc.runtime.errors import LaunchError

    reasons = []
    binaries = files.read(path)
    for binary in binaries:
        try:
            return load(binary)
        except LaunchError as error:
            reasons.append(str(error))
    archs = ", ".join(binary.arch for binary in binaries)
    raise LaunchError(f"cannot load the code for {archs}: {'; '.join(dict.fromkeys(reasons))}")
