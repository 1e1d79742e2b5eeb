"""The C++ preprocessor.

`directives` walks the files and hands the text between directives to `macros`, which expands it. `conditions` evaluates
`#if`, `files` reads and finds files, `headers` knows the ones that are never read and `ownership` their macros, and
`predefined` says what each dialect and target defines. `dependence` records what hinges on a doubtful macro.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from hipc.base.diagnostics import Diagnostic
from hipc.base.source import SourceFile, Token
from hipc.preprocessor.dependence import Tracker
from hipc.preprocessor.directives import HipDetected, Preprocessor
from hipc.preprocessor.files import read_source, source_from
from hipc.preprocessor.output import render
from hipc.preprocessor.ownership import IMPLICIT
from hipc.preprocessor.predefined import command_line, prelude
from hipc.targets import Configuration, Dialect

__all__ = ["HipDetected", "Preprocessed", "preprocess", "preprocess_library", "read_source", "render", "source_from"]


class Preprocessed(NamedTuple):
    tokens: list[Token]
    files: list[str]  # the source, then each of the user's headers that was read
    warnings: list[Diagnostic]
    tracker: Tracker


def preprocess(
    source: SourceFile,
    configuration: Configuration,
    *,
    defines: Sequence[tuple[str, str | None]] = (),
    include_dirs: Sequence[str] = (),
    forced_includes: Sequence[str] = (),
    standard: int = 17,
    detect_hip: bool = False,
) -> Preprocessed:
    """Raises `SourceError` at the first fault. `defines` apply in order, and a value of None undefines.

    With `detect_hip`, including HIP's runtime header in the CUDA dialect raises `HipDetected`.
    """
    preprocessor = Preprocessor(include_dirs, detect_hip and configuration.dialect == "cuda")
    preprocessor.inherit(_after_prelude(configuration, standard))
    preprocessor.tracker.unread.add(IMPLICIT[configuration.dialect])
    tokens = preprocessor.run([*command_line(defines, forced_includes), source])
    files = list(dict.fromkeys([source.name, *preprocessor.files]))
    return Preprocessed(tokens, files, preprocessor.warnings, preprocessor.tracker)


@lru_cache
def _after_prelude(configuration: Configuration, standard: int) -> Preprocessor:
    preprocessor = Preprocessor()
    preprocessor.run([prelude(configuration, standard)])
    return preprocessor


def preprocess_library(paths: Sequence[str], dialect: Dialect) -> list[Token]:
    """The device library as one unit. It sees none of the macros that users do."""
    lines = ["#define __HIP__ 1"] if dialect == "hip" else []
    lines += [f'#include "{path}"' for path in paths]
    return Preprocessor().run([SourceFile("<library>", "\n".join(lines), in_library=True)])
