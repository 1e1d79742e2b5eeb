"""A `Binary` as a file: its code, and attached to that, all else that `hipc.load` needs.

No target's own format says whether an argument is an integer or a float, or what a pointer points to. The attachment
is the number of its format, and then compressed JSON.
"""

from __future__ import annotations

import json
import os
import struct
import zlib
from typing import Any

from hipc.abi.signatures import Field, Kernel, Layout, Variable
from hipc.backend.attachments import attach, attachment
from hipc.base.diagnostics import printable
from hipc.base.version import __version__
from hipc.binary import Binary, Compiled
from hipc.runtime.errors import LaunchError
from hipc.targets import TARGETS, Configuration

FORMAT = 1  # raise it with any change to what is stored, which includes the fields of the classes above


def described(binary: Binary) -> Compiled:
    """The binary's code, with the rest attached."""
    code = binary.compiled
    description = {
        "version": __version__,
        "configuration": {**binary.configuration._asdict(), "target": binary.arch},
        "kernels": [kernel._replace(report=None) for kernel in binary.kernels],
        "variables": binary.variables,
        "variable_symbols": binary.variable_symbols,
        "detector": binary.detector.hex(),
        "llvm_ir": code.llvm_ir,
    }
    contents = bytes([FORMAT]) + zlib.compress(json.dumps(description, separators=(",", ":")).encode(), 1)
    return code._replace(data=attach(code.data, contents))


def read(path: str | os.PathLike[str]) -> list[Binary]:
    """One binary, or one for each architecture in a bundle."""
    from hipc.backend import bundle

    with open(path, "rb") as file:
        data = file.read()
    try:
        return [_binary(each) for each in (bundle.code_objects(data) if data.startswith(bundle.MAGIC) else [data])]
    except LaunchError as error:
        reason = str(error)
    except (struct.error, zlib.error, LookupError, StopIteration, TypeError, ValueError):
        reason = "it is damaged"
    raise LaunchError(f"cannot load '{printable(os.fspath(path))}': {reason}")


def _binary(data: bytes) -> Binary:
    contents = attachment(data)
    if not contents:
        raise LaunchError("it lacks the kernels' signatures, which hipc adds when it compiles device code alone")
    if contents[0] != FORMAT:
        raise LaunchError(f"it has format {contents[0]}, and this hipc reads format {FORMAT}; compile it again")
    stored = json.loads(zlib.decompress(contents[1:]))
    settings = stored["configuration"]
    target = TARGETS[settings["target"]]
    # The CPU's code shares the layout of its workers with the runtime, and that may change in any release.
    if target.runtime == "cpu" and stored["version"] != __version__:
        raise LaunchError(f"its code for the CPU needs hipc {printable(stored['version'])}; compile it again")
    return Binary(
        Compiled(data, stored["llvm_ir"]),
        Configuration(**{**settings, "target": target, "features": tuple(settings["features"])}),
        kernels=tuple(
            Kernel(name, symbol, _fields(fields), *rest) for name, symbol, fields, *rest in stored["kernels"]
        ),
        variables=tuple(Variable(name, symbol, _layout(layout)) for name, symbol, layout in stored["variables"]),
        detector=bytes.fromhex(stored["detector"]),
        variable_symbols=tuple(stored["variable_symbols"]),
    )


def _layout(stored: list[Any]) -> Layout:
    layout = Layout(*stored)
    *_, element, fields = stored
    return layout._replace(element=_layout(element) if element else None, fields=_fields(fields))


def _fields(stored: list[Any]) -> tuple[Field, ...]:
    return tuple(Field(name, offset, _layout(layout)) for name, offset, layout in stored)
