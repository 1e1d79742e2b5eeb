"""The facts of each architecture, in one table, and the configuration of one compilation."""

from __future__ import annotations

from typing import Literal, NamedTuple

Family = Literal["amdgpu", "nvptx", "spirv", "cpu"]
Dialect = Literal["cuda", "hip"]
Checks = Literal["none", "basic", "all"]

KIB = 1024
MAX_BLOCK_THREADS = 1024


class Target(NamedTuple):
    name: str
    family: Family
    generation: int = 0  # AMD's major version, or NVIDIA's compute capability times ten
    wave_size: int = 32  # the hardware's default, and so the HIP dialect's warp size
    warp_sizes: tuple[int, ...] = (32, 64)
    static_shared_limit: int = 64 * KIB
    ptx_version: int = 0  # the oldest PTX, times ten, that has the architecture and all that hipc emits for it


def _amd(generation: int, names: str, shared: int = 64 * KIB) -> list[Target]:
    # On gfx10 a lane of a 64-lane wave cannot read from the other half.
    warp_sizes = (32,) if generation == 10 else (32, 64)
    wave_size = 64 if generation == 9 else 32
    return [Target(f"gfx{name}", "amdgpu", generation, wave_size, warp_sizes, shared) for name in names.split()]


def _nvidia(ptx_version: int, names: str) -> list[Target]:
    return [
        Target(f"sm_{name}", "nvptx", int(name.rstrip("a")), 32, (32,), 48 * KIB, ptx_version) for name in names.split()
    ]


TARGETS = {
    target.name: target
    for target in (
        *_amd(9, "906 908 90a 942"),
        *_amd(9, "950", shared=160 * KIB),
        *_amd(10, "1030 1031 1032 1033 1034 1035 1036"),
        *_amd(11, "1100 1101 1102 1103 1150 1151 1152 1153"),
        *_amd(12, "1200 1201"),
        *_nvidia(70, "70 72 75 80"),
        *_nvidia(71, "86"),
        *_nvidia(74, "87"),
        *_nvidia(78, "89 90"),
        *_nvidia(80, "90a"),
        *_nvidia(86, "100 100a"),
        *_nvidia(88, "103 121"),
        *_nvidia(90, "110"),
        *_nvidia(87, "120 120a"),
        Target("spirv64", "spirv"),
        Target("cpu", "cpu", static_shared_limit=160 * KIB),
    )
}


class Configuration(NamedTuple):
    """All that decides the code generated from a preprocessed file."""

    target: Target
    dialect: Dialect = "cuda"
    warp_size: int = 32
    fast_math: bool = False
    contract: bool = True  # whether a multiplication and an addition may fuse
    unsafe_fp_atomics: bool = False
    optimization: int = 3
    max_registers: int | None = None
    line_tables: bool = False
    features: tuple[str, ...] = ()  # AMD's, as written after the architecture: "xnack-", "sramecc+"
    checks: Checks = "none"

    @property
    def wave_size(self) -> int:
        """The lanes that execute together. A wave of 64 holds two warps of 32."""
        return max(self.target.wave_size, self.warp_size)
