"""Which GPU this machine has, as the name of an architecture."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from hipc.runtime.errors import LaunchError
from hipc.targets import TARGETS

KFD_NODES = "/sys/class/kfd/kfd/topology/nodes"


class AmdGpu(NamedTuple):
    node: int  # CPUs are nodes too
    version: int  # two decimal digits a part
    uuid: str


def local_amd_arch() -> str | None:
    """The code that HIP's first GPU accepts, if hipc has it. Raises `ValueError` for an override that it lacks."""
    gpus = _amd_gpus()
    if (listed := os.environ.get("ROCR_VISIBLE_DEVICES")) is not None:
        gpus = _visible(gpus, listed.upper().replace(" ", ""))
    # HIP chooses among those that ROCr leaves.
    if (listed := os.environ.get("HIP_VISIBLE_DEVICES", os.environ.get("CUDA_VISIBLE_DEVICES"))) is not None:
        gpus = _visible(gpus, listed.upper())
    return next((name for name in map(_accepted_arch, gpus) if name in TARGETS), None)


def _amd_gpus() -> list[AmdGpu]:
    """The kernel driver lists them, so ROCm need not be installed."""
    gpus: list[AmdGpu] = []
    node = 0
    for folder in sorted(os.listdir(KFD_NODES) if os.path.isdir(KFD_NODES) else [], key=int):
        try:
            with open(f"{KFD_NODES}/{folder}/properties") as file:
                properties = {name: int(value) for name, value in map(str.split, file)}
        except PermissionError:  # a container sees the nodes of GPUs that it was not given, and ROCm skips them
            continue
        if version := properties.get("gfx_target_version"):
            gpus.append(AmdGpu(node, version, f"GPU-{properties.get('unique_id', 0):016X}"))
        node += 1
    return gpus


def _visible(gpus: list[AmdGpu], listed: str) -> list[AmdGpu]:
    """Each entry is an index or the start of a UUID. One that names no single GPU ends the list."""
    chosen: list[AmdGpu] = []
    for entry in listed.split(","):
        if entry.startswith("GPU-"):
            named = [gpu for gpu in gpus if gpu.uuid.startswith(entry)]
        else:
            named = [gpu for index, gpu in enumerate(gpus) if entry == str(index)]
        if len(named) != 1:
            break
        chosen += named
    return list(dict.fromkeys(chosen))


def _accepted_arch(gpu: AmdGpu) -> str:
    for variable in f"HSA_OVERRIDE_GFX_VERSION_{gpu.node}", "HSA_OVERRIDE_GFX_VERSION":
        if override := os.environ.get(variable):
            parts = re.fullmatch(r"\s*([0-9]{1,3})\.([0-9]{1,3})\.([0-9]{1,3})", override)
            if not parts or (name := _arch(*map(int, parts.groups()))) not in TARGETS:
                raise ValueError(f"{variable} is {override!r}, which names no architecture that hipc has")
            return name
    return _arch(gpu.version // 10000, gpu.version // 100 % 100, gpu.version % 100)


def _arch(major: int, minor: int, stepping: int) -> str:
    return f"gfx{major}{minor:x}{stepping:x}"


def local_nvidia_arch() -> str | None:
    """The newest architecture whose PTX the current NVIDIA GPU runs."""
    from hipc.runtime.drivers import CudaDriver

    try:
        capability = CudaDriver().capability()
    except LaunchError:
        return None
    portable = [target for target in TARGETS.values() if target.writes_ptx and target.runs_on_later]
    fitting = {target.generation: target.name for target in portable if target.generation <= capability}
    return fitting[max(fitting)] if fitting else None


def native_arch() -> str:
    """What `arch="native"` means here."""
    return local_amd_arch() or local_nvidia_arch() or "cpu"
