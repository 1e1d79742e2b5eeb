"""What loading and launching can raise."""

from __future__ import annotations

from typing import Literal

FaultKind = Literal["out-of-bounds", "misaligned", "barrier", "warp-mask", "trap", "race", "uninitialized"]
Index = tuple[int, int, int]


class LaunchError(Exception):
    """A kernel could not be started: the call does not fit its signature, or the device refused."""


class Mismatch(Exception):
    """A value does not fit. Its text completes a sentence that begins with the parameter's name, in a `LaunchError`."""


class UnknownName(LaunchError, KeyError):
    """A module has no such kernel or variable."""

    def __str__(self) -> str:
        return str(self.args[0])  # a KeyError would quote the message


class KernelFault(Exception):
    """A kernel went wrong while it ran. A GPU's driver does not say where, so there the place is None."""

    def __init__(
        self,
        message: str,
        kind: FaultKind = "trap",
        file: str | None = None,
        line: int | None = None,
        block: Index | None = None,
        thread: Index | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.file = file
        self.line = line
        self.block = block
        self.thread = thread
