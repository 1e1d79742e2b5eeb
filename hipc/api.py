"""`hipc.compile`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping

from hipc.binary import Binary
from hipc.driver import Compilation
from hipc.options import Options
from hipc.preprocessor import source_from
from hipc.targets import Checks


def compile(
    source: str | bytes | os.PathLike[str],
    *,
    arch: str = "cpu",
    filename: str | os.PathLike[str] | None = None,
    defines: Mapping[str, object] | Iterable[str] = (),
    include_dirs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    warp_size: int | None = None,
    instantiate: str | Iterable[str] = (),
    kernels: str | Iterable[str] | None = None,
    fast_math: bool = False,
    checks: Checks | None = None,
) -> Binary:
    """Compile CUDA or HIP text, or a `Path`. Raises `CompileError` if it is at fault, and `ValueError` for an option.

    `filename` appears in diagnostics, its suffix picks the dialect, and quoted includes are sought beside it. `arch`
    may be "native" for the local GPU, else the CPU. `defines` maps macros to values, or lists `NAME` and `NAME=value`.
    `instantiate` names instances of kernel templates, as in `"scale<float, 4>"`. `kernels` names the only ones to
    compile. On the CPU, `checks` is "basic" unless it is given.
    """
    if arch == "native":
        from hipc.runtime.detection import native_arch

        arch = native_arch()
    if isinstance(include_dirs, str | os.PathLike):
        include_dirs = [include_dirs]
    selection = () if kernels is None else _names(kernels)
    if kernels is not None and not selection:
        raise ValueError("kernels must name at least one kernel, or be None for all of them")
    options = Options(
        arch,
        warp_size=warp_size,
        defines=_definitions(defines),
        include_dirs=[os.fspath(folder) for folder in include_dirs],
        instantiate=_names(instantiate),
        kernels=selection,
        fast_math=fast_math,
        checks=checks,
    )
    if isinstance(source, os.PathLike):
        filename = filename or source
        with open(source, "rb") as file:
            source = file.read()
    elif not isinstance(source, str | bytes | bytearray):
        raise TypeError(f"compile takes text or a Path, not {type(source).__name__}")
    elif isinstance(source, str) and re.fullmatch(r"[\w./ -]+\.(cu|hip|cpp)", source):
        raise ValueError(f"a str is the source's text; to compile a file, give Path({source!r})")
    return Compilation(source_from(os.fspath(filename or "kernel.cu"), source), options).binary(defer=True)


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _definitions(defines: Mapping[str, object] | Iterable[str]) -> list[tuple[str, str | None]]:
    if isinstance(defines, Mapping):
        return [(name, _macro_body(value)) for name, value in defines.items()]
    if isinstance(defines, str):
        defines = [defines]
    parts = [each.partition("=") for each in defines]
    return [(name, value if equals else "1") for name, equals, value in parts]


def _macro_body(value: object) -> str:
    if value is None or value is True:
        return "1"
    return "0" if value is False else str(value)
