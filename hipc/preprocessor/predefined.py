"""What is defined before the first line of a file, for each dialect and target."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from hipc.base.source import SourceFile
from hipc.base.version import __version__
from hipc.options import STANDARDS
from hipc.preprocessor.headers import MACRO_FOLDER
from hipc.targets import Configuration

PORTABLE_CUDA_ARCH = 800  # off NVIDIA: the level whose features every target supplies

# Keywords to the parser. The vendors make them macros, and code asks `#ifdef __device__`.
KEYWORDS = (
    *("__global__", "__device__", "__host__", "__shared__", "__constant__", "__managed__"),
    *("__forceinline__", "__noinline__", "__launch_bounds__", "__align__", "__grid_constant__"),
)

_ATTRIBUTES = dict.fromkeys(["aligned", "always_inline", "deprecated", "noinline", "noreturn", "packed", "unused"], 1)
_STANDARD_ATTRIBUTES = {
    "deprecated": 201309,
    "fallthrough": 201603,
    "likely": 201803,
    "maybe_unused": 201603,
    "nodiscard": 201907,
    "noreturn": 200809,
    "unlikely": 201803,
}
_BUILTINS = dict.fromkeys(
    [
        f"__builtin_{name}"
        for name in ("addressof", "assume", "bit_cast", "expect", "is_constant_evaluated", "offsetof", "unreachable")
    ],
    1,
)
FEATURE_TESTS: dict[str, dict[str, int]] = {
    "__has_attribute": _ATTRIBUTES,
    "__has_cpp_attribute": _STANDARD_ATTRIBUTES,
    "__has_builtin": _BUILTINS,
    "__has_feature": {},
    "__has_extension": {},
    "__has_warning": {},
    "__has_declspec_attribute": {},
}


def has_feature(test: str, feature: str) -> int:
    answers = FEATURE_TESTS[test]
    return answers.get(feature) or answers.get(feature.strip("_"), 0)


def prelude(configuration: Configuration, standard: int) -> SourceFile:
    """The macros of the compiler, and of the headers that nvcc and hipcc include unasked."""
    macros = [*_own_macros(), ("__cplusplus", STANDARDS[standard]), *_target_macros(configuration)]
    lines = [f"#define {name} {value}" for name, value in macros]
    lines += [f'#include "{name}.h"' for name in ("compiler", "libc", f"{configuration.dialect}_runtime")]
    return _built_in("\n".join(lines))


def host_macros(configuration: Configuration) -> dict[str, object]:
    """What the host's compiler is told of a CUDA or HIP file: all but the marks of device code."""
    device_only = {
        "__CUDA_ARCH__",
        "__HIP_DEVICE_COMPILE__",
        "__FAST_MATH__",
        *dict(configuration.target.vendor_macros),
    }
    macros = [*_own_macros(), *_target_macros(configuration)]
    return {name: value for name, value in macros if name not in device_only}


def _own_macros() -> list[tuple[str, object]]:
    major, minor, *_ = __version__.split(".")
    return [("__HIPC__", 1), ("__HIPC_MAJOR__", major), ("__HIPC_MINOR__", minor)]


def command_line(defines: Sequence[tuple[str, str | None]], forced_includes: Sequence[str]) -> Iterator[SourceFile]:
    for name, value in defines:
        yield _option(f"#undef {name}" if value is None else f"#define {name} {value}")
    yield _built_in('#include "assert.h"')  # only now, because it looks at NDEBUG
    for path in forced_includes:
        yield _option(f'#include "{path}"')


def _built_in(text: str) -> SourceFile:
    return SourceFile(os.path.join(MACRO_FOLDER, "<built-in>"), text, in_library=True)


def _option(directive: str) -> SourceFile:
    """Each option is a file of one line, so no value can run on into anything else."""
    return SourceFile("<command line>", directive.replace("\n", " "))


def _target_macros(configuration: Configuration) -> Iterator[tuple[str, object]]:
    target = configuration.target
    yield f"__HIPC_{target.family.upper()}__", 1
    yield "__HIPC_WARP_SIZE__", configuration.warp_size
    if target.vendor_dialect == "cuda":  # there HIP too is compiled by nvcc
        yield from _nvcc_macros(10 * target.generation)
        yield from target.vendor_macros
    elif configuration.dialect == "cuda":
        # AMD's macros stay undefined: code takes them to mean that a warp is the hardware's wave.
        yield from _nvcc_macros(PORTABLE_CUDA_ARCH)
    if configuration.dialect == "hip":
        yield from _hipcc_macros(configuration)


def _nvcc_macros(level: int) -> Iterator[tuple[str, object]]:
    yield from [("__CUDACC__", 1), ("__NVCC__", 1), ("__CUDA_ARCH__", level), ("__CUDA_ARCH_LIST__", level)]
    yield from [("__CUDACC_VER_MAJOR__", 13), ("__CUDACC_VER_MINOR__", 0), ("__CUDACC_VER_BUILD__", 88)]


def _hipcc_macros(configuration: Configuration) -> Iterator[tuple[str, object]]:
    yield from [("__HIP__", 1), ("__HIPCC__", 1), ("__HIP_DEVICE_COMPILE__", 1)]
    if configuration.fast_math:
        yield "__FAST_MATH__", 1
    if configuration.target.vendor_dialect == "cuda":
        yield "__HIP_PLATFORM_NVIDIA__", 1
        return
    yield "__HIP_PLATFORM_AMD__", 1
    yield "__AMDGCN_WAVEFRONT_SIZE", configuration.warp_size
    yield "__AMDGCN_WAVEFRONT_SIZE__", configuration.warp_size
    yield from configuration.target.vendor_macros
    for feature in configuration.features:
        yield f"__amdgcn_feature_{feature[:-1]}__", int(feature.endswith("+"))
