"""Which architectures a command line compiles for, and what its output is called."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from itertools import combinations, groupby

from hipc.command.flags import Request
from hipc.options import UsageError
from hipc.runtime.detection import local_amd_arch, native_arch
from hipc.targets import TARGETS, Target

DEFAULT_AMD = "gfx942"
DEFAULT_NVIDIA = "sm_75"  # nvcc's own default
OLDEST_NVIDIA = "sm_70"


def listing() -> str:
    from textwrap import fill

    return "".join(
        fill(" ".join(target.name for target in targets), 79, initial_indent=f"{title:8}", subsequent_indent=" " * 8)
        + "\n"
        for title, targets in groupby(TARGETS.values(), lambda target: target.title)
    )


def target_of(arch: str) -> Target:
    """`arch` may have features after it: `gfx90a:xnack-`."""
    if target := TARGETS.get(arch.partition(":")[0]):
        return target
    raise UsageError(f"unknown architecture '{arch}'; 'hipc --list-archs' lists them")


def for_program(request: Request) -> list[str]:
    """A program holds code for each, and its runtime picks the best for the GPU that it finds."""
    chosen = _named(request, lambda: "cpu" if request.checks in ("basic", "all") else native_arch())
    if target_of(chosen[0]).family == "spirv":
        raise UsageError("a whole program cannot run on SPIR-V; name the output *.spv for its kernels alone")
    return chosen


def for_device_code(request: Request, note: Callable[[str], None]) -> list[str]:
    """More than one architecture means an AMD bundle."""
    suffix = os.path.splitext(request.output or "")[1]
    wants_ptx = request.wants_ptx or suffix == ".ptx"
    chosen = _named(request, lambda: _default(wants_ptx, suffix, note))
    target = target_of(chosen[0])
    if wants_ptx and not target.writes_ptx:
        raise UsageError(f"PTX is for NVIDIA architectures, not {chosen[0]}")
    if suffix in (".hsaco", ".spv", ".cubin", ".fatbin") and suffix != target.suffix:
        raise UsageError(f"hipc writes a {target.suffix} file for {chosen[0]}, not '{request.output}'")
    if target.writes_ptx:
        return [_oldest(chosen, note)]
    if len(chosen) > 1 and request.emit in ("preprocessed", "ast", "ir", "llvm", "asm"):
        raise UsageError("--emit shows one architecture at a time")
    return chosen


def _named(request: Request, default: Callable[[], str]) -> list[str]:
    lists = [override] if (override := os.environ.get("HIPC_ARCH")) else request.architectures
    names = [name for names in lists for name in names.replace(";", ",").split(",")]
    try:
        chosen = list(dict.fromkeys(map(_canonical, names))) or [default()]
    except ValueError as error:  # the environment names the local GPU's architecture wrongly
        raise UsageError(str(error)) from None
    titles = {target_of(arch).title for arch in chosen}
    if len(titles) > 1:
        raise UsageError(f"one file cannot hold code for {' and '.join(sorted(titles))}")
    for one, other in combinations(chosen, 2):
        # A feature that is left out matches both ways, so the runtime would find two code objects for one GPU.
        if target_of(one) == target_of(other) and re.sub("[+-]", "", one) != re.sub("[+-]", "", other):
            raise UsageError(f"'{one}' and '{other}' must name the same features to share a bundle")
    return chosen


def _canonical(name: str) -> str:
    if name == "native":
        return native_arch()
    if name in ("all", "all-major"):  # nvcc's, whose oldest member's PTX runs on all the others
        return DEFAULT_NVIDIA
    processor, *features = name.replace("compute_", "sm_").split(":")
    if re.fullmatch("sm_[1-6][0-9]", processor):
        return OLDEST_NVIDIA
    return ":".join([processor, *sorted(features)])


def _default(wants_ptx: bool, suffix: str, note: Callable[[str], None]) -> str:
    if wants_ptx:
        note(f"compiling for {DEFAULT_NVIDIA}; choose another with --arch")
        return DEFAULT_NVIDIA
    if suffix == TARGETS["spirv64"].suffix:
        return "spirv64"
    if local := local_amd_arch():
        return local
    note(f"no AMD GPU found, so compiling for {DEFAULT_AMD}; choose another with --arch")
    return DEFAULT_AMD


def _oldest(names: list[str], note: Callable[[str], None]) -> str:
    """A PTX file has one architecture, and the driver compiles it for any later one."""
    oldest = min(names, key=lambda name: (target_of(name).generation, name))
    if len(names) > 1:
        if not target_of(oldest).runs_on_later:
            raise UsageError(f"PTX for {oldest} runs on no other architecture; compile for each separately")
        note(f"writing PTX for {oldest}, which also runs on {', '.join(name for name in names if name != oldest)}")
    return oldest
