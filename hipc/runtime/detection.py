"""Which GPU this machine has, as the name of an architecture."""

from __future__ import annotations

import os

from hipc.runtime.errors import LaunchError
from hipc.targets import TARGETS

KFD_NODES = "/sys/class/kfd/kfd/topology/nodes"


def local_amd_arch() -> str | None:
    """The first AMD GPU that hipc can compile for. The kernel driver lists them, so ROCm need not be installed."""
    nodes = os.listdir(KFD_NODES) if os.path.isdir(KFD_NODES) else []
    for node in sorted(nodes, key=int):
        try:
            with open(f"{KFD_NODES}/{node}/properties") as file:
                properties = dict(line.split() for line in file)
        except PermissionError:  # a container sees the nodes of GPUs that it was not given
            continue
        version = int(properties.get("gfx_target_version", 0))  # two decimal digits a part, and 0 for a CPU
        name = f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"
        if name in TARGETS:
            return name
    return None


def local_nvidia_arch() -> str | None:
    """The newest architecture whose PTX the current NVIDIA GPU runs."""
    from hipc.runtime.drivers import CudaDriver

    try:
        capability = CudaDriver().capability()
    except LaunchError:
        return None
    portable = [target for target in TARGETS.values() if target.name == f"sm_{target.generation}"]
    fitting = {target.generation: target.name for target in portable if target.generation <= capability}
    return fitting[max(fitting)] if fitting else None


def native_arch() -> str:
    """What `arch="native"` means here."""
    return local_amd_arch() or local_nvidia_arch() or "cpu"
