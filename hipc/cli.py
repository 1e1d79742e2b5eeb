"""The entry points of the `hipc` command. `hipc.command` does the work, and is imported while LLVM loads."""

from __future__ import annotations

import os
import sys

from hipc.backend import warm_up
from hipc.base.interpreter import suited_to_compiling

_DEVICE_SOURCES = (".cu", ".hip")


def main(argv: list[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    from hipc.command.session import execute

    return execute(sys.argv[1:] if argv is None else argv)


def run() -> None:
    """The console script. It leaves without freeing every object, which would take as long as a small compile."""
    with suited_to_compiling:
        try:
            if any(word.endswith(_DEVICE_SOURCES) for word in sys.argv):  # a link seldom needs LLVM
                warm_up()
            status = main()
        except KeyboardInterrupt:
            status = 130
        os._exit(status)
