"""Compiles one source file of a program to an object file. `hipc.host` describes the steps."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from hipc import backend
from hipc.backend.pool import CORES
from hipc.base.diagnostics import CompileError, Diagnostic
from hipc.base.source import decode, encode
from hipc.binary import Binary, Compiled
from hipc.command import outputs, rendering
from hipc.command.workspace import Workspace, language_of
from hipc.host import assembly, libraries, pairing, rewriting, toolchain
from hipc.host.assembly import Assembly
from hipc.host.closures import Captures
from hipc.host.text import HostText
from hipc.host.toolchain import INCLUDE_FOLDER, Job
from hipc.options import configure
from hipc.preprocessor import headers, read_source
from hipc.preprocessor.predefined import host_macros
from hipc.targets import Configuration, Dialect

if TYPE_CHECKING:
    from hipc.driver import Compilation
    from hipc.host.stubs import HostHalf

Code = TypeVar("Code")

_DIALECTS: dict[str, Dialect] = {"cuda": "cuda", "hip": "hip"}
_HIP_RUNTIME = os.path.join(INCLUDE_FOLDER, headers.HIP_RUNTIME)
_MISSING_HEADER = re.compile(
    r"^(.+?):(\d+):(\d+): fatal error: '?([\w./+-]+)'?(?:: No such file| file not found)", re.M
)
# With device code erased, what only that used would seem unused.
_QUIET = [f"-Wno-unused-{kind}" for kind in ("function", "parameter", "variable", "but-set-variable")]


def compile_all(workspace: Workspace, objects: Mapping[str, str]) -> dict[str, list[str]]:
    """Compile each source to its object file, and return the headers that each read.

    The host's compiler works on a batch of files in the background, while hipc compiles their device code.
    """
    files = [ObjectFile(workspace, source, output) for source, output in objects.items()]
    try:
        for start in range(0, len(files), CORES):
            for step in (ObjectFile.preprocess, ObjectFile.start_host_code, ObjectFile.finish):
                for file in files[start : start + CORES]:
                    step(file)
    finally:
        for file in files:
            file.abandon()
    return {file.source: file.headers for file in files}


class ObjectFile:
    """Call `preprocess`, `start_host_code` and `finish` in turn. The first two leave the host's compiler running."""

    def __init__(self, workspace: Workspace, source: str, output: str) -> None:
        self.workspace, self.request, self.source, self.output = workspace, workspace.request, source, output
        self.language = language_of(source, self.request)
        self.job: Job | None = None
        self.preprocessed, self.compiled = workspace.path("i"), workspace.path("s")
        self.system_dirs = list(self.request.system_dirs)
        self.library_folder: str | None = None  # see `_move_library_headers`
        self.headers: list[str] = []
        self.has_device_code = self.uses_thrust = False

    @property
    def dialect(self) -> Dialect | None:
        """None for plain C or C++."""
        return _DIALECTS.get(self.language or "")

    def abandon(self) -> None:
        """Stopping the compiler would leave its children writing to the folder that is about to be deleted."""
        if self.job:
            self._outcome()

    # ---- Host code

    def preprocess(self) -> None:
        if self._may_be_hip() and re.search(r"#\s*include\s*.hip/hip_runtime\.h", read_source(self.source).text):
            self.language = "hip"
        source = os.path.join(os.curdir, self.source) if self.source.startswith("-") else self.source
        language = "c" if self.language == "c" else "c++"
        self._start(*self._preprocessor_flags(), "-E", "-x", language, source, "-o", self.preprocessed)

    def start_host_code(self) -> None:
        if self.dialect:
            from hipc.library import index

            index.load(self.dialect)  # the rewriting will need it, and this wait is otherwise idle
        text = self._preprocessed_text()
        if self._may_be_hip() and _HIP_RUNTIME in text.files:  # through one of the user's headers
            self.language = "hip"
            self.preprocess()
            text = self._preprocessed_text()
        self.headers = text.user_files[1:]
        outputs.protect(self.headers, [self.output])
        self.uses_thrust = self.dialect is not None and rewriting.calls_host_algorithms(text)
        if self.uses_thrust and self._configuration().target.family != "cpu":
            raise self._error("Thrust's and CUB's host algorithms run only on the CPU; build with --arch cpu")
        if self.dialect is None:
            language = "cpp-output" if self.language == "c" else "c++-cpp-output"
            self._start("-c", "-x", language, self.preprocessed, "-o", self.output)
            return
        self.has_device_code = rewriting.has_device_code(text)
        settings = rewriting.Settings(self.dialect, self.uses_thrust, self.request.relocatable)
        rewritten = self.workspace.write("ii", encode(rewriting.rewrite(text, settings, self._device_lambdas)))
        self._start(*_QUIET, "-Wno-unknown-pragmas", "-fno-lto", "-S", rewritten, "-o", self.compiled)

    def _may_be_hip(self) -> bool:
        """As for hipcc, a C++ file is HIP if it includes HIP's runtime header."""
        return self.language in ("cuda", "c++") and self.request.language in (None, "c++")

    def _start(self, *arguments: str) -> None:
        request = self.request
        flags = request.c_flags if self.language == "c" else ["-std=gnu++17", *request.cxx_flags]
        # The runtime's reports of faults in host code give its lines.
        lines = ["-g1"] if self._configuration().checks != "none" else []
        position = ["-fPIC"] if request.shared else []
        strict = ["-Werror"] if request.warnings_are_errors else []
        self.job = Job([*self.workspace.compiler, *flags, *lines, *position, *strict, *request.host_flags, *arguments])

    def _outcome(self) -> tuple[bool, str]:
        assert self.job
        outcome, self.job = self.job.outcome(), None
        return outcome

    def _configuration(self) -> Configuration:
        return configure(self.request.options(self.workspace.architectures[0]), self.dialect or "cuda")

    def _preprocessor_flags(self) -> Iterator[str]:
        request = self.request
        if self.dialect:
            yield from (f"-D{name}={value}" for name, value in host_macros(self._configuration()).items())
            yield from ("-include", os.path.join(INCLUDE_FOLDER, "hipc_source.h"))
        for name, value in request.defines:
            yield f"-U{name}" if value is None else f"-D{name}={value}"
        for path in request.forced_includes:
            yield from ("-include", path)
        # A toolkit's folder goes last, so that hipc's headers stand in for its own.
        yield from ("-isystem", INCLUDE_FOLDER, "-isystem", self.workspace.alias_folder)
        if self.library_folder:
            yield from ("-isystem", self.library_folder)
        for flag, folders in (("-I", request.include_dirs), ("-isystem", self.system_dirs)):
            for folder in folders:
                yield from ("-idirafter" if headers.is_sdk(folder) else flag, folder)
                if os.path.isdir(cccl := os.path.join(folder, "cccl")):  # where CUDA 13 keeps Thrust
                    yield from ("-idirafter", cccl)

    def _preprocessed_text(self) -> HostText:
        succeeded, messages = self._outcome()
        if not succeeded and (missing := _MISSING_HEADER.search(messages)):
            file, line, column, header = missing.groups()
            toolkit = libraries.toolkit_folder("include") if libraries.users_library(header) else None
            if toolkit and toolkit not in self.system_dirs:  # a Makefile for nvcc does not say where its libraries are
                self.system_dirs.append(toolkit)
                self.preprocess()
                return self._preprocessed_text()
            if reason := libraries.refusal(header, self._is_for_nvidia()) or libraries.advice(header):
                raise CompileError([Diagnostic("error", f"<{header}>: {reason}", file, int(line), int(column))])
        toolchain.report(succeeded, messages)
        with open(self.preprocessed, "rb") as preprocessed:
            text = HostText(decode(preprocessed.read()))
        for folder in filter(headers.is_sdk, [*self.request.include_dirs, *self.system_dirs]):
            for header in (os.path.relpath(file, folder) for file in text.files):
                if reason := libraries.refusal(header, self._is_for_nvidia()):
                    raise self._error(f"<{header}>: {reason}")
        if self._move_library_headers(text):
            self.preprocess()
            return self._preprocessed_text()
        return text

    def _move_library_headers(self, text: HostText) -> bool:
        """Whether there were any in a toolkit. There, `#include "driver_types.h"` finds NVIDIA's and not hipc's."""
        found = [
            file
            for file in text.files
            if libraries.nvidia_library(os.path.basename(file)) and headers.is_sdk(os.path.dirname(file))
        ]
        if not found or self.library_folder:
            return False
        self.library_folder = self.workspace.path("include")
        os.mkdir(self.library_folder)
        for file in found:
            shutil.copyfile(file, os.path.join(self.library_folder, os.path.basename(file)))
        return True

    def _is_for_nvidia(self) -> bool:
        return self._configuration().target.family == "nvptx"

    @cached_property
    def _assembly(self) -> Assembly:
        """Waits for the host's compiler."""
        toolchain.report(*self._outcome())
        with open(self.compiled, "rb") as file:
            return Assembly(decode(file.read()))

    def _error(self, message: str) -> CompileError:
        return CompileError([Diagnostic("error", message, self.source)])

    # ---- Device code

    def _compilation(self, arch: str, host: HostHalf) -> Compilation:
        from hipc.driver import Compilation

        return Compilation(read_source(self.source), self.request.options(arch)._replace(dialect=self.dialect), host)

    def _device_lambdas(self) -> Mapping[int, Captures]:
        from hipc.host.stubs import HostHalf

        host = HostHalf(stubs=None)
        self._compilation(self.workspace.architectures[0], host).analyze()
        return host.lambdas

    def finish(self) -> None:
        if self.dialect is None:
            toolchain.report(*self._outcome())
            return
        is_relocatable = self.request.relocatable and self.has_device_code
        text = self._with_relocatable_code() if is_relocatable else self._with_image()
        if self._is_for_nvidia():
            text += f".set {assembly.NVIDIA_MARK}, 1\n"
        self.workspace.assemble(text, self.output)

    def _with_image(self) -> str:
        """The host's assembly, with the device code for each architecture."""
        from hipc.runtime.images import pack

        if self.has_device_code:
            backend.warm_up()
            binaries, instances = self._for_each_architecture(lambda compilation: compilation.binary())
        else:
            binaries, instances = [Binary(Compiled(b""), self._configuration())], {}
        image = self.workspace.write("image", pack(binaries, self.workspace.compiler))
        kernels = pairing.kernels(self._assembly.stubs, binaries[0].kernels, instances, self.source)
        variables = pairing.variables(self._assembly, binaries[0].variables)
        self._assembly.hide(variables)
        text = self._assembly.registering(assembly.OWN_IMAGE, kernels, variables, self.uses_thrust)
        return text + assembly.image(assembly.OWN_IMAGE, image)

    def _with_relocatable_code(self) -> str:
        from hipc.link import container, merging

        files, instances = self._for_each_architecture(lambda compilation: compilation.relocatable())
        module = files[0].module
        on_device = [function.kernel for function in module.functions if function.kernel]
        defined = [each.exported for each in module.globals if each.exported and each not in files[0].references]
        kernels = pairing.kernels(self._assembly.stubs, on_device, instances, self.source)
        variables = pairing.variables(self._assembly, defined)
        # What is private to this file must not share a symbol with what is private to another.
        suffix = f"_{self._assembly.digest(self.source)}"
        pairs = {**kernels, **variables}.items()
        renamed = {symbol: symbol + suffix if self._assembly.is_private(host) else symbol for host, symbol in pairs}
        for file in files:
            merging.keep_for_host(file, renamed)
        kernels, variables = ({host: renamed[symbol] for host, symbol in each.items()} for each in (kernels, variables))
        code = self.workspace.write("relocatable", b"".join(map(container.pack, files)))
        text = self._assembly.registering(assembly.LINKED_IMAGE, kernels, variables, self.uses_thrust)
        return text + assembly.relocatable(code)

    def _for_each_architecture(self, make: Callable[[Compilation], Code]) -> tuple[list[Code], dict[str, str]]:
        """Also the device's symbol for each stub of a template's instance."""
        from hipc.host.stubs import HostHalf

        results, warnings, host = [], [], HostHalf(lambda: self._assembly.stubs)
        for arch in self.workspace.architectures:
            compilation = self._compilation(arch, host)
            with rendering.progress(f"compiling {self.source} for {arch}"):
                results.append(make(compilation))
            self.headers += compilation.files[1:]
            warnings += compilation.warnings
        rendering.warn(self.request, warnings)
        return results, host.instances
