"""What a user may ask of a compilation, and the check that turns it into a `Configuration`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hipc.targets import TARGETS, Checks, Configuration, Dialect

STANDARDS = {11: "201103L", 14: "201402L", 17: "201703L", 20: "202002L"}  # with their `__cplusplus`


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
    kernels: Sequence[str] = ()  # the only ones to compile, if there are any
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
