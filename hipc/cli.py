"""The entry points of the `hipc` command. `hipc.command` does the work, and is imported while LLVM loads."""

from __future__ import annotations

import gc
import os
import sys

from hipc.backend import warm_up

# An ordinary compile ends before the cycle collector first runs, and a huge one still has its memory bounded.
_ALLOCATIONS_PER_COLLECTION = 2_000_000


def main(argv: list[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    from hipc.command.session import execute

    return execute(sys.argv[1:] if argv is None else argv)


def run() -> None:
    """The console script. It leaves without freeing every object, which would take as long as a small compile."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        warm_up()
        status = main()
    except KeyboardInterrupt:
        status = 130
    os._exit(status)
