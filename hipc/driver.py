"""One compilation, from a source file through each phase to a `Binary`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Literal, NamedTuple

from hipc import backend, ir, isel, lower, preprocessor, sema
from hipc.base.diagnostics import MAX_ERRORS, CompileError, Diagnostic, SourceError, diagnose
from hipc.base.interpreter import run_deeply
from hipc.base.source import NAME, SourceFile, Token
from hipc.binary import Binary
from hipc.isel.emitter import Emitter
from hipc.isel.generator import Code
from hipc.model.symbols import Function
from hipc.preprocessor import lexer
from hipc.targets import TARGETS, Checks, Configuration, Dialect

Stage = Literal["preprocessed", "ast", "ir", "llvm", "asm"]


class UsageError(ValueError):
    """The options are at fault, not the source."""


class Options(NamedTuple):
    arch: str
    dialect: Dialect | None = None
    warp_size: int | None = None
    defines: Sequence[tuple[str, str | None]] = ()  # in order; None undefines
    include_dirs: Sequence[str] = ()
    forced_includes: Sequence[str] = ()
    standard: int = 17
    instantiate: Sequence[str] = ()
    fast_math: bool = False
    contract: bool = True
    unsafe_fp_atomics: bool = False
    optimization: int = 3
    max_registers: int | None = None
    line_tables: bool = False
    checks: Checks | None = None


def configure(options: Options, dialect: Dialect) -> Configuration:
    name, *features = options.arch.split(":")
    if name not in TARGETS:
        raise UsageError(f"unknown architecture {name!r}; 'hipc --list-archs' lists them")
    target = TARGETS[name]
    if not {feature + sign for feature in target.features for sign in "+-"}.issuperset(features):
        raise UsageError(f"{options.arch!r} has an unknown feature; gfx9xx has xnack and sramecc, each with + or -")
    if len({feature[:-1] for feature in features}) < len(features):
        raise UsageError(f"{options.arch!r} names a feature twice")
    warp_size = options.warp_size or (target.wave_size if dialect == "hip" else 32)
    if warp_size not in target.warp_sizes:
        raise UsageError(
            f"{name} cannot run warps of {warp_size} lanes, only {' or '.join(map(str, target.warp_sizes))}"
        )
    checks = options.checks or ("basic" if target.has_checks else "none")
    if checks not in ("none", "basic", "all") or (checks != "none" and not target.has_checks):
        raise UsageError("checks must be 'none', 'basic' or 'all', and only the CPU target has them")
    return Configuration(
        target, dialect, warp_size, options.fast_math, options.contract, options.unsafe_fp_atomics,
        options.optimization, options.max_registers, options.line_tables, tuple(features), checks,
    )  # fmt: skip


class Compilation:
    """Each public method runs the phases that it needs, and raises `CompileError` if the source is at fault."""

    def __init__(self, source: SourceFile, options: Options) -> None:
        self.source, self.options = source, options
        self.configuration = configure(options, options.dialect or ("hip" if source.name.endswith(".hip") else "cuda"))
        self.warnings: list[Diagnostic] = []
        self.files: list[str] = []
        self._start = Token(NAME, "", source, 0)

    def emit(self, stage: Stage) -> str:
        with self._reporting():
            if stage == "llvm" or stage == "asm":
                module = run_deeply(self._prepare)
                return isel.generator_for(self.configuration).generate(module, stage).decode()
            return run_deeply(lambda: self._print(stage))

    def binary(self) -> Binary:
        backend.warm_up()
        with self._reporting():
            module = run_deeply(self._prepare)
            configuration = self.configuration
            if configuration.checks == "none":
                generator = isel.generator_for(configuration)
                data, llvm_ir = generator.generate(module), ""
            else:
                # Checked code is slow to optimise, so the runtime does that later, for the kernels that turn out busy.
                generator = isel.generator_for(configuration._replace(optimization=0))
                code = run_deeply(lambda: generator.emit(module))
                data, llvm_ir = generator.compile(code, module.where), code.llvm_ir
        report = generator.resource_report(data)
        return Binary(
            data,
            configuration,
            kernels=tuple(each.kernel._replace(report=report) for each in module.functions if each.kernel),
            variables=tuple(each.exported for each in module.globals if each.exported),
            warnings=tuple(self.warnings),
            detector=_race_detector() if configuration.checks == "all" else b"",
            llvm_ir=llvm_ir,
            variable_symbols=tuple(each.symbol for each in module.globals if each.space != "shared"),
        )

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

    def _lower(self) -> tuple[ir.Module, list[Function]]:
        text = self._preprocess()
        if not text.tokens:
            raise SourceError(self._start, "this file defines no __global__ function")
        sources = [SourceFile("<instantiate>", text) for text in self.options.instantiate if text.strip()]
        program = sema.analyze(text, self._start, self.configuration, [lexer.tokenize(source) for source in sources])
        self.configuration = program.unit.configuration
        lowered = lower.lower(program)
        self.warnings += program.unit.file.warnings
        program.close()
        if program.errors:
            raise self._failure(program.errors)
        return lowered

    def _prepare(self) -> ir.Module:
        module = self._lower()[0]
        generator = isel.generator_for(self.configuration)
        self.warnings += [diagnose("warning", where, message) for where, message in generator.prepare(module)]
        return module

    def _print(self, stage: Stage) -> str:
        if stage == "preprocessed":
            return preprocessor.render(self._preprocess().tokens)
        from hipc.ir.printing import ir_text
        from hipc.model.printing import tree_text

        module, functions = self._lower()
        return tree_text(functions) if stage == "ast" else ir_text(module)


@cache
def _race_detector() -> bytes:
    """The detector is CUDA C++. The emitter that all targets share makes plain C functions of its kernels."""
    source = preprocessor.read_source(os.path.join(os.path.dirname(__file__), "checks", "detector.cu"))
    compilation = Compilation(source, Options("cpu", checks="none"))
    with compilation._reporting():
        module, configuration = run_deeply(compilation._lower)[0], compilation.configuration
        generator = isel.generator_for(configuration)
        return generator.compile(Code(Emitter(module, configuration).emit(), generator.standard_passes), module.where)
