"""The system's C++ compiler, g++ or clang++, which compiles host code and links programs."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence

from hipc.base.diagnostics import HostFailure
from hipc.options import UsageError

INCLUDE_FOLDER = os.path.join(os.path.dirname(__file__), "include")


def find_compiler(named: str | None) -> list[str]:
    """The command that `-ccbin` names, which may be a folder, else `$CXX`, else `c++`."""
    if named:
        command = [os.path.join(named, "g++") if os.path.isdir(named) else named]
    else:
        command = shlex.split(os.environ.get("CXX", ""))
        # `make CXX=hipc` puts that in the environment, and hipc must not run itself.
        if not command or any(os.path.basename(word) == "hipc" for word in command):
            command = ["c++"]
    if not shutil.which(command[0]):
        raise UsageError(
            f"a program's host code needs a C++ compiler, and '{command[0]}' was not found: "
            "install g++, or name one with CXX or -ccbin"
        )
    return command


class Job:
    """One run of the compiler, which goes on in the background until it is awaited."""

    def __init__(self, command: Sequence[str]) -> None:
        # A pipe would stall the compiler once its messages filled it.
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=self._messages)

    def outcome(self) -> tuple[bool, str]:
        """Whether it succeeded, and its messages."""
        status = self._process.wait()
        with self._messages as file:
            file.seek(0)
            return status == 0, file.read().decode(errors="replace")

    def finish(self) -> None:
        report(*self.outcome())


def report(succeeded: bool, messages: str) -> None:
    sys.stderr.write(messages)
    sys.stderr.flush()
    if not succeeded:
        raise HostFailure
