"""Compiles the device code of one file alone, for each architecture, and passes over its host code."""

from __future__ import annotations

import os
import sys
from typing import cast

from hipc.base.diagnostics import CompileError, Diagnostic
from hipc.base.source import SourceFile, encode
from hipc.binary import Binary
from hipc.command import architectures, outputs, rendering
from hipc.command.flags import Request
from hipc.command.outputs import STANDARD_STREAM
from hipc.driver import Compilation, Stage
from hipc.options import UsageError
from hipc.preprocessor import read_source, source_from

# The stage that is run for an output that is not a stage itself.
_STAGES = {"nothing": "ir", "dependencies": "preprocessed"}


def build(request: Request) -> dict[str, bytes]:
    """The contents of each file to write."""
    if len(request.inputs) > 1:
        raise UsageError(f"device code alone is compiled one file at a time, not {', '.join(request.inputs)}")
    if request.relocatable and request.emit == "binary":
        raise UsageError("device code is linked only in a whole program; compile with -dc, and link the objects")
    if request.report and request.emit != "binary":
        raise UsageError("--report describes a binary, so it cannot be combined with --emit")
    archs = architectures.for_device_code(request, lambda text: rendering.note(request, text))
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
    compilations = [Compilation(source, request.options(arch)) for arch in archs]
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
        from hipc.command.report import render

        by_arch = dict(zip(archs, binaries, strict=True))
        files[STANDARD_STREAM] = encode(render(request.report, by_arch, request.block_size, request.shared_bytes or 0))
    outputs.protect([path, *headers], files)
    return files


def _read(path: str) -> SourceFile:
    source = source_from("<stdin>", sys.stdin.buffer.read()) if path == STANDARD_STREAM else read_source(path)
    if not source.text.strip():
        raise CompileError([Diagnostic("error", "this file is empty", source.name)])
    return source


def _compile(request: Request, source: SourceFile, compilations: dict[str, Compilation]) -> tuple[bytes, list[Binary]]:
    binaries, data = [], b""
    for arch, compilation in compilations.items():
        with rendering.progress(f"compiling {source.name} for {arch}"):
            if request.emit == "binary":
                binaries.append(compilation.binary())
                data = binaries[-1].data
            else:
                data = encode(compilation.emit(cast(Stage, _STAGES.get(request.emit, request.emit))))
    rendering.warn(request, [warning for each in compilations.values() for warning in each.warnings])
    if len(binaries) > 1:
        from hipc.backend.bundle import bundle

        data = bundle({arch: binary.data for arch, binary in zip(compilations, binaries, strict=True)})
    return data, binaries
