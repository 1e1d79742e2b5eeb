"""Writing files so that a build never sees half of one, and the dependency rule that tells it when to run again."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence

from hipc.options import UsageError

STANDARD_STREAM = "-"


def protect(inputs: Iterable[str], outputs: Iterable[str]) -> None:
    for output in filter(os.path.isfile, outputs):
        if any(os.path.exists(path) and os.path.samefile(path, output) for path in inputs):
            raise UsageError(f"the output '{output}' would overwrite an input file")


def write(files: Mapping[str, bytes]) -> None:
    """Replace none of the files until all of them have been written out. An `OSError` names the one at fault."""
    staged: dict[str, str] = {}
    try:
        for path, data in files.items():
            if path == STANDARD_STREAM:
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
            elif os.path.exists(path) and not os.path.isfile(path):
                with open(path, "wb") as device:  # such as /dev/null, which a rename would destroy
                    device.write(data)
            else:
                folder = os.path.dirname(os.path.realpath(path))
                with open(os.path.join(folder, f".hipc-{os.urandom(8).hex()}"), "xb") as file:
                    staged[path] = file.name
                    file.write(data)
        for path in list(staged):
            os.replace(staged[path], os.path.realpath(path))
            del staged[path]
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        for temporary in staged.values():
            os.unlink(temporary)


def dependency_rule(targets: Sequence[str], source: str, headers: Sequence[str], phony: bool) -> bytes:
    """In Make's syntax, which Ninja reads too. `phony` adds an empty rule for each header, in case it is deleted."""
    files = headers if source == STANDARD_STREAM else [source, *headers]
    lines = [" ".join(map(_escaped, targets)) + ":" + "".join(f" \\\n  {_escaped(file)}" for file in files)]
    if phony:
        lines += [f"{_escaped(header)}:" for header in headers]
    return os.fsencode("\n".join(lines) + "\n")


def _escaped(path: str) -> str:
    return path.replace("$", "$$").replace("#", "\\#").replace(" ", "\\ ").replace(":", "\\:")
