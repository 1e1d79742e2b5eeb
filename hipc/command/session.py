"""One run of the command: compile for each architecture, write what was asked for, and turn faults into a status."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import cast

from hipc.base.diagnostics import CompileError, Diagnostic
from hipc.base.source import SourceFile, encode
from hipc.base.version import __version__
from hipc.binary import Binary
from hipc.command import architectures, flags, outputs, rendering
from hipc.command.flags import Request
from hipc.command.outputs import STANDARD_STREAM
from hipc.driver import Compilation, Stage
from hipc.options import Options, UsageError
from hipc.preprocessor import read_source, source_from

SUCCESS, INPUT_FAULT, USAGE_FAULT = 0, 1, 2

_QUERIES: dict[str, Callable[[], str]] = {
    "help": lambda: flags.HELP,
    "version": lambda: f"hipc {__version__}\n",
    "architectures": architectures.listing,
    "cmake": lambda: os.path.join(os.path.dirname(os.path.dirname(__file__)), "cmake") + "\n",
}
# The stage that is run for an output that is not a stage itself.
_STAGES = {"nothing": "ir", "dependencies": "preprocessed"}


def execute(arguments: list[str]) -> int:
    try:
        request = flags.parse(arguments)
        outputs.write({STANDARD_STREAM: encode(_QUERIES[request.query]())} if request.query else _build(request))
    except UsageError as error:
        rendering.say("error", str(error))
        return USAGE_FAULT
    except CompileError as error:
        shown = [each for each in error.diagnostics if each.severity != "warning" or not request.hide_warnings]
        rendering.show(shown)
        return INPUT_FAULT
    except OSError as error:
        if error.errno != errno.EPIPE:  # a reader such as `head` has seen enough
            rendering.say("error", f"cannot write '{error.filename}': {error.strerror}")
        return INPUT_FAULT
    return SUCCESS


def _build(request: Request) -> dict[str, bytes]:
    """The contents of each file to write."""
    if request.report and request.emit != "binary":
        raise UsageError("--report describes a binary, so it cannot be combined with --emit")
    archs = architectures.choose(request, lambda text: None if request.hide_warnings else rendering.say("note", text))
    hardware = architectures.target_of(archs[0])
    (path,) = request.inputs
    stem = os.path.splitext(os.path.basename(path))[0]
    binary_name = path if path == STANDARD_STREAM else stem + hardware.suffix
    output = request.output or (binary_name if request.emit == "binary" else STANDARD_STREAM)
    writes_output = request.emit != "nothing" and bool(request.output or not request.report)
    if writes_output and output == STANDARD_STREAM and request.emit == "binary":
        if request.report:
            raise UsageError("the report and the binary cannot both go to standard output")
        if not hardware.writes_ptx and sys.stdout.isatty():
            raise UsageError("the output is binary; name a file with -o")
    outputs.protect([path], [output])

    source = _read(path)
    compilations = [Compilation(source, _options(request, arch)) for arch in archs]
    data, binaries = _compile(request, source, dict(zip(archs, compilations, strict=True)))
    headers = list(dict.fromkeys(file for each in compilations for file in each.files if file != source.name))

    files = {}
    if request.write_dependencies or request.emit == "dependencies":
        named = output != STANDARD_STREAM and request.emit != "dependencies"
        target = output if named else binary_name
        rule = outputs.dependency_rule(request.dependency_targets or [target], path, headers, request.phony_headers)
        if request.emit == "dependencies":
            output, data = request.dependency_file or output, rule
        else:
            files[request.dependency_file or os.path.splitext(target)[0] + ".d"] = rule
    if writes_output:
        if output in files:
            raise UsageError(f"'{output}' cannot be both the output and the dependency file")
        files[output] = data
    if request.report:
        from hipc.command.report import FORMATS

        files[STANDARD_STREAM] = encode(FORMATS[request.report](dict(zip(archs, binaries, strict=True))))
    outputs.protect([path, *headers], files)
    return files


def _read(path: str) -> SourceFile:
    source = source_from("<stdin>", sys.stdin.buffer.read()) if path == STANDARD_STREAM else read_source(path)
    if not source.text.strip():
        raise CompileError([Diagnostic("error", "this file is empty", source.name)])
    return source


def _options(request: Request, arch: str) -> Options:
    given = {name: value for name, value in vars(request).items() if name in Options._fields}
    return Options(arch, **given)._replace(include_dirs=request.include_dirs + request.system_dirs)


def _compile(request: Request, source: SourceFile, compilations: dict[str, Compilation]) -> tuple[bytes, list[Binary]]:
    binaries, data = [], b""
    for arch, compilation in compilations.items():
        with rendering.progress(f"compiling {source.name} for {arch}") if sys.stderr.isatty() else nullcontext():
            if request.emit == "binary":
                binaries.append(compilation.binary())
                data = binaries[-1].data
            else:
                data = encode(compilation.emit(cast(Stage, _STAGES.get(request.emit, request.emit))))
    warnings = dict.fromkeys(warning for each in compilations.values() for warning in each.warnings)
    if warnings and not request.hide_warnings:
        if request.warnings_are_errors:
            raise CompileError(
                each._replace(severity="error", message=f"{each.message} [-Werror]") for each in warnings
            )
        rendering.show(warnings)
    if len(binaries) > 1:
        from hipc.backend.bundle import bundle

        data = bundle({arch: binary.data for arch, binary in zip(compilations, binaries, strict=True)})
    return data, binaries
