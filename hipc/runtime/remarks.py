"""The lines of a report that are about a program's host code. Their places come from its debugging information."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator, Sequence

from hipc.base.diagnostics import printable

PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
LIBRARY_FOLDERS = (PACKAGE + os.sep, "/usr/include/", "/usr/lib/")
MAX_CALLERS = 3


def remark_lines(severity: str, fields: Sequence[bytes]) -> list[str]:
    """Each remark is three fields: its text, its place if that is known, and a trace. All but the first are notes."""
    lines = []
    for start in range(0, len(fields), 3):
        text, place, trace = map(os.fsdecode, fields[start : start + 3])
        place, *callers = [place] if place else [*_places(trace)] or ["hipc"]
        lines.append(f"{place}: {severity}: {text}")
        if severity != "note":
            lines += [f"{caller}: note: called from here" for caller in callers[:MAX_CALLERS]]
        severity = "note"
    return [printable(line) for line in lines]


def _places(trace: str) -> Iterator[str]:
    """The file and line of each call that is in the user's code, the innermost first."""
    frames = [line.split(" ", 1) for line in trace.splitlines()]
    for path in dict.fromkeys(path for _, path in frames):
        offsets = [offset for offset, other in frames if other == path]
        try:
            output = subprocess.run(["addr2line", "-i", "-e", path, *offsets], capture_output=True).stdout
        except OSError:
            return
        for file, line in re.findall(r"^(/.*):([1-9]\d*)", os.fsdecode(output), re.MULTILINE):
            if os.path.exists(file) and not os.path.realpath(file).startswith(LIBRARY_FOLDERS):
                yield f"{_shorten(file)}:{line}"


def _shorten(path: str) -> str:
    return os.path.normpath(path).removeprefix(os.getcwd() + os.sep)
