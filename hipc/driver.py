"""One compilation, from a source file through each phase to a `Binary`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, Literal, TypeVar

from hipc import backend, ir, isel, lower, preprocessor, sema
from hipc.abi import mangling
from hipc.abi.signatures import Kernel, named
from hipc.backend.partition import cut_down
from hipc.base.diagnostics import MAX_ERRORS, CompileError, Diagnostic, SourceError, diagnose
from hipc.base.interpreter import run_deeply
from hipc.base.source import NAME, PUNCTUATOR, SourceFile, Token
from hipc.binary import Binary, Compiled, Deferred
from hipc.irbuild.statics import shared_memory_warnings
from hipc.isel.emitter import Emitter
from hipc.isel.generator import Code
from hipc.model.symbols import Function
from hipc.options import Options, UsageError, configure
from hipc.preprocessor import lexer
from hipc.runtime.files import described

if TYPE_CHECKING:
    from hipc.host.stubs import HostHalf
    from hipc.link.container import Relocatable

Lowered = TypeVar("Lowered")
Stage = Literal["preprocessed", "ast", "ir", "llvm", "asm"]


class Compilation:
    """Each public method runs the phases that it needs, and raises `CompileError` if the source is at fault."""

    def __init__(self, source: SourceFile, options: Options, host: HostHalf | None = None) -> None:
        """`host` is given for a file of a whole program, which need not have a kernel."""
        self.source, self.options, self.host = source, options, host
        is_named_hip = source.name.lower().endswith(".hip")
        self.configuration = configure(options, options.dialect or ("hip" if is_named_hip else "cuda"))
        self._is_for_program = host is not None  # whose runtime is told of the kernels in its own way
        self.warnings: list[Diagnostic] = []
        self.files: list[str] = []
        self._start = Token(NAME, "", source, 0)

    def emit(self, stage: Stage) -> str:
        with self._reporting():
            if stage == "llvm" or stage == "asm":
                module = run_deeply(self._prepare)
                return isel.generator_for(self.configuration).generate(module, stage).decode()
            return run_deeply(lambda: self._print(stage))

    def analyze(self) -> None:
        """Find the kernels, and go no further."""
        with self._reporting():
            if errors := run_deeply(self._analyze).errors:
                raise self._failure(errors)

    def relocatable(self) -> Relocatable:
        from hipc.link import lowering

        with self._reporting():
            return run_deeply(lambda: self._lower_by(lowering.relocatable))

    def binary(self, defer: bool = False) -> Binary:
        """With `defer`, a target that can generate code for one kernel at a time waits until each is needed."""
        backend.warm_up()
        with self._reporting():
            module = run_deeply(self._prepare)
        configuration = self.configuration
        generator = isel.generator_for(configuration)
        variables = [each for each in module.globals if each.space != "shared"]
        without_code = Binary(
            Compiled(b""),
            configuration,
            kernels=tuple(each.kernel for each in module.functions if each.kernel),
            variables=tuple(each.exported for each in module.globals if each.exported),
            warnings=tuple(self.warnings),
            detector=_race_detector() if configuration.checks == "all" else b"",
            variable_symbols=tuple(each.symbol for each in variables),
        )

        def whole() -> Compiled:
            code = self._generate(module)
            return code if self._is_for_program else described(without_code._replace(code=code))

        if defer and generator.can_defer(module):
            variables_alone = partial(self._generate, cut_down(module, variables))
            one_kernel = partial(self._generate_kernel, module, variables)
            return without_code._replace(code=Deferred(whole, variables_alone, one_kernel))
        code = whole()
        report = generator.resource_report(code.data)
        kernels = tuple(kernel._replace(report=report) for kernel in without_code.kernels)
        return without_code._replace(code=code, kernels=kernels)

    def _generate(self, module: ir.Module) -> Compiled:
        configuration = self.configuration
        with self._reporting():
            if configuration.checks == "none":
                return Compiled(isel.generator_for(configuration).generate(module))
            # Checked code is slow to optimise, so the runtime does that later, for the kernels that turn out busy.
            generator = isel.generator_for(configuration._replace(optimization=0))
            code = run_deeply(lambda: generator.emit(module))
            return Compiled(generator.compile(code, module.where), code.llvm_ir)

    def _generate_kernel(self, module: ir.Module, variables: list[ir.Global], symbol: str) -> Compiled:
        """The part has every variable, since the checks must know one whose address another kernel has stored."""
        kernel = next(each for each in module.functions if each.kernel and each.symbol == symbol)
        part = cut_down(module, [kernel, *variables])
        part.imported = set(variables)
        return self._generate(part)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except SourceError as error:
            raise self._failure([error]) from None
        except (RecursionError, MemoryError):
            raise self._failure([SourceError(self._start, "this file is nested too deeply, or is too large")]) from None

    def _failure(self, errors: list[SourceError]) -> CompileError:
        by_heading: dict[str, Diagnostic] = {}
        for error in errors:
            diagnostic = error.diagnostic()
            by_heading.setdefault(diagnostic.heading, diagnostic)
        return CompileError([*self.warnings, *list(by_heading.values())[:MAX_ERRORS]])

    def _preprocess(self) -> preprocessor.Preprocessed:
        options = self.options
        try:
            result = preprocessor.preprocess(
                self.source,
                self.configuration,
                defines=options.defines,
                include_dirs=options.include_dirs,
                forced_includes=options.forced_includes,
                standard=options.standard,
                detect_hip=options.dialect is None,
            )
        except preprocessor.HipDetected:
            self.configuration = configure(options, "hip")
            return self._preprocess()
        self.files, self.warnings = result.files, result.warnings
        return result

    def _analyze(self) -> sema.Program:
        text = self._preprocess()
        if not text.tokens and self.host:
            text.tokens.append(self._start.respelled(PUNCTUATOR, ";"))
        if not text.tokens:
            raise SourceError(self._start, "this file defines no __global__ function")
        sources = [SourceFile("<instantiate>", text) for text in self.options.instantiate if text.strip()]
        names = [lexer.tokenize(source) for source in sources]
        if self.options.kernels and self.host:
            raise UsageError("--kernel is for device code alone: a whole program needs every kernel that it launches")
        self.configuration = self.configuration._replace(in_whole_program=self.host is not None)
        program = sema.analyze(text, self._start, self.configuration, names, self.host, self.options.kernels)
        if self.options.kernels and not program.errors:
            _select_kernels(program, self.options.kernels)
        self.configuration = program.unit.configuration
        return program

    def _lower(self) -> tuple[ir.Module, list[Function]]:
        return self._lower_by(lower.lower)

    def _lower_by(self, method: Callable[[sema.Program], Lowered]) -> Lowered:
        program = self._analyze()
        lowered = method(program)
        self.warnings += program.unit.file.warnings
        program.close()
        if program.errors:
            raise self._failure(program.errors)
        return lowered

    def _module(self) -> ir.Module:
        return self._lower_by(self._lower_while_llvm_loads)

    def _prepare(self) -> ir.Module:
        module = self._module()
        on_gpu = self.configuration.target.family != "cpu"
        if self._is_for_program and on_gpu and any(each.is_managed for each in module.globals):
            from hipc.host.managed import reach_through_pointers

            reach_through_pointers(module)
        generator = isel.generator_for(self.configuration)
        warnings = [*shared_memory_warnings(module, self.configuration), *generator.prepare(module)]
        self.warnings += [diagnose("warning", where, message) for where, message in warnings]
        return module

    def _lower_while_llvm_loads(self, program: sema.Program) -> ir.Module:
        """Several kernels are likely to be compiled side by side, so a second worker should be ready by then.

        In a whole program the host's compiler takes longer than they do, and has more use for the core.
        """
        generator = isel.generator_for(self.configuration)
        if len(program.unit.file.kernels) > 1 and generator.can_join(generator.binary_form) and not self.host:
            backend.warm_up(2)
        return lower.lower(program)[0]

    def _print(self, stage: Stage) -> str:
        if stage == "preprocessed":
            return preprocessor.render(self._preprocess().tokens)
        from hipc.ir.printing import ir_text
        from hipc.model.printing import tree_text

        module, functions = self._lower()
        return tree_text(functions) if stage == "ast" else ir_text(module)


class Linking(Compilation):
    """A compilation whose module comes from the files that `Compilation.relocatable` made."""

    def __init__(self, files: Sequence[Relocatable]) -> None:
        configuration = files[0].configuration
        super().__init__(files[0].module.where.source, Options(configuration.target.name))
        self.configuration, self._linked = configuration, files
        self._is_for_program = True

    def _module(self) -> ir.Module:
        from hipc.link import merging

        return merging.merge(self._linked)


def _select_kernels(program: sema.Program, names: Sequence[str]) -> None:
    """Leave only the kernels that these names match. One name may match several overloads or instances."""
    kernels = program.unit.file.kernels
    by_identity = {Kernel(str(each), mangling.symbol(each), ()): each for each in kernels}
    chosen: set[Function] = set()
    for name in names:
        matches = named(name, list(by_identity))
        if not matches:
            declarations = [each.declaration for each in program.pendings if "__global__" in each.declaration.words]
            declared = ", ".join(dict.fromkeys(known for each in declarations for known in each.names)) or "none"
            advice = "; a template needs an instance" if any("template" in each.words for each in declarations) else ""
            raise UsageError(f"there is no kernel {name!r}; the file declares {declared}{advice}")
        chosen.update(by_identity[match] for match in matches)
    program.unit.file.kernels = {kernel: where for kernel, where in kernels.items() if kernel in chosen}


@cache
def _race_detector() -> bytes:
    """The detector is CUDA C++. The emitter that all targets share makes plain C functions of its kernels."""
    source = preprocessor.read_source(os.path.join(os.path.dirname(__file__), "checks", "detector.cu"))
    compilation = Compilation(source, Options("cpu", checks="none"))
    with compilation._reporting():
        module, configuration = run_deeply(compilation._lower)[0], compilation.configuration
        generator = isel.generator_for(configuration)
        return generator.compile(Code(Emitter(module, configuration).emit(), generator.standard_passes), module.where)
