"""Builds whole programs: compiles each source file to an object, links them with the runtime, and runs the result."""

from __future__ import annotations

import os
import subprocess
import tempfile

from hipc.base.diagnostics import CompileError, Diagnostic
from hipc.command import outputs
from hipc.command.flags import Request
from hipc.command.workspace import Workspace, language_of
from hipc.host.toolchain import Job, find_compiler
from hipc.options import UsageError

_SIGNAL_STATUS = 128  # a shell reports a program that a signal ended as this plus the signal's number


def build(request: Request) -> int:
    """The exit status: that of the program, if it is run."""
    sources = [path for path in request.inputs if language_of(path, request)]
    _check(request, sources)
    with tempfile.TemporaryDirectory(prefix="hipc-") as folder:
        workspace = Workspace(request, find_compiler(request.host_compiler), folder)
        if request.compile_only:
            objects = {path: request.output or _stem(path) + ".o" for path in sources}
            for source, headers in _compile(workspace, objects).items():
                _write_dependencies(request, objects[source], {source: headers})
        elif request.device_link_only:
            # Device code is linked when the program is, so this step has nothing to add.
            workspace.assemble("", request.output or "a_dlink.o")
        elif request.archive:
            _archive(workspace, sources, request.output or "a.a")
        elif request.runs:
            output = request.output or os.path.join(folder, _stem(request.inputs[0]) + ".out")
            _compile_and_link(workspace, sources, output)
            status = subprocess.call([os.path.abspath(output), *request.program_arguments])
            return status if status >= 0 else _SIGNAL_STATUS - status
        else:
            _compile_and_link(workspace, sources, request.output or "a.out")
    return 0


def _compile_and_link(workspace: Workspace, sources: list[str], output: str) -> None:
    objects = {path: workspace.path("o") for path in sources}
    if headers := _compile(workspace, objects):
        _write_dependencies(workspace.request, output, headers)
    from hipc.command.linking import link

    link(workspace, objects, output)


def _archive(workspace: Workspace, sources: list[str], output: str) -> None:
    objects = {path: workspace.path("o") for path in sources}
    _compile(workspace, objects)
    archive = workspace.path("a")
    Job(["ar", "qcs", archive, "--", *(objects.get(path, path) for path in workspace.request.inputs)]).finish()
    with open(archive, "rb") as file:
        outputs.write({output: file.read()})


def _compile(workspace: Workspace, objects: dict[str, str]) -> dict[str, list[str]]:
    if not objects:
        return {}
    from hipc.command.objects import compile_all

    return compile_all(workspace, objects)


def _write_dependencies(request: Request, output: str, headers: dict[str, list[str]]) -> None:
    if not request.write_dependencies:
        return
    source, *others = dict.fromkeys([*headers, *(header for each in headers.values() for header in each)])
    path = request.dependency_file or os.path.splitext(output)[0] + ".d"
    if path == output:
        raise UsageError(f"'{output}' cannot be both the output and the dependency file")
    outputs.protect([source, *others], [path])
    rule = outputs.dependency_rule(request.dependency_targets or [output], source, others, request.phony_headers)
    outputs.write({path: rule})


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _check(request: Request, sources: list[str]) -> None:
    if outputs.STANDARD_STREAM in request.inputs:
        raise UsageError("a program's source must be a file; add --genco to compile device code from standard input")
    for path in request.inputs:
        if not os.path.isfile(path):
            raise CompileError([Diagnostic("error", "cannot read this file: there is no file of that name", path)])
    if request.runs and (request.compile_only or request.shared or request.device_link_only or request.archive):
        raise UsageError("'hipc run' builds an executable, so it cannot be combined with -c, -dlink, -lib or -shared")
    if request.compile_only and not sources:
        raise UsageError("-c needs a source file")
    if request.compile_only and request.output and len(sources) > 1:
        raise UsageError(f"-c with -o compiles one file at a time, not {', '.join(sources)}")
    if request.output:
        outputs.protect(request.inputs, [request.output])
