"""Running kernels. `module` checks every launch against the kernel's signature, and a device carries it out.

Importing this package, `errors` or `detection` is cheap. NumPy and the devices are imported by the first `load`.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hipc.binary import Binary
    from hipc.runtime.module import Module


def load(binary: Binary) -> Module:
    """Load a binary on the device that fits its architecture. Raises `LaunchError` if this machine has none."""
    from hipc.binary import Binary
    from hipc.runtime.module import Module

    if not isinstance(binary, Binary):
        raise TypeError(f"load takes the result of hipc.compile, not {type(binary).__name__}")
    runtime = binary.configuration.target.runtime
    device = getattr(import_module(f"hipc.runtime.{runtime}"), f"{runtime.title()}Device")
    return Module(binary, device(binary))
