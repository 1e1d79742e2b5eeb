"""The facts of each architecture, in one table, and the configuration of one compilation.

Code outside a target's folder in `hipc.isel` asks the columns of its row, and never which family it belongs to.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

Family = Literal["amdgpu", "nvptx", "spirv", "cpu"]
Dialect = Literal["cuda", "hip"]
Checks = Literal["none", "basic", "all"]

KIB = 1024
MAX_BLOCK_THREADS = 1024


class ComputeUnit(NamedTuple):
    """The four SIMDs of an AMD GPU that share a pool of shared memory. From gfx10, AMD says workgroup processor."""

    wave_slots: int  # of one SIMD
    registers: int  # of one SIMD, for each lane of a wave of the default size
    register_granule: int  # the step in which those are handed out
    shared_memory: int
    pools_scalar_registers: bool = False  # or else each wave has its own, and they never limit occupancy
    has_unified_registers: bool = False  # whether accumulation registers come from the same file
    has_flat_scratch: bool = False  # whether the stack pointer counts one lane's bytes, rather than the wave's


class Target(NamedTuple):
    name: str

    # What a family's architectures have in common
    family: Family  # its folder in `hipc.isel`
    runtime: str  # the module of `hipc.runtime` that runs its binaries
    title: str  # as the user reads it
    suffix: str  # of a file that holds a binary
    library_flag: str  # which the device library finds true as `__hipc_<flag>`
    vendor_dialect: Dialect | None = None  # that of the vendor's own compiler, whose macros hipc can match
    writes_ptx: bool = False  # which is text, and holds one architecture
    has_checks: bool = False

    # What differs among them
    generation: int = 0  # AMD's major version, or NVIDIA's compute capability times ten
    wave_size: int = 32  # the hardware's default, and so the HIP dialect's warp size
    warp_sizes: tuple[int, ...] = (32, 64)
    static_shared_limit: int = 64 * KIB
    features: tuple[str, ...] = ()  # each may follow the name, with + or -
    vendor_macros: tuple[tuple[str, object], ...] = ()  # by which the vendor's compiler names the architecture
    compute_unit: ComputeUnit | None = None
    cdna: int = 0  # the generation of AMD's CDNA, which says which MFMA instructions there are
    ptx_version: int = 0  # the oldest PTX, times ten, that has the architecture and all that hipc emits for it
    runs_on_later: bool = False  # whether a binary runs on the family's later architectures

    @property
    def unit(self) -> ComputeUnit:
        """The compute unit of a target that is known to be AMD's."""
        assert self.compute_unit
        return self.compute_unit


_AMD = Target("", "amdgpu", "rocm", "AMD", ".hsaco", "amd", vendor_dialect="hip")
_NVIDIA = Target("", "nvptx", "cuda", "NVIDIA", ".ptx", "nvidia", vendor_dialect="cuda", writes_ptx=True)

# What AMD's architectures have in common within a generation.
_GFX9 = _AMD._replace(generation=9, wave_size=64, features=("xnack", "sramecc"))
_GFX10 = _AMD._replace(generation=10, warp_sizes=(32,))  # a lane of a 64-lane wave cannot read from the other half
_GFX11 = _AMD._replace(generation=11)
_GFX12 = _AMD._replace(generation=12)

_GCN = ComputeUnit(10, 256, 4, 64 * KIB, pools_scalar_registers=True)
_CDNA2 = ComputeUnit(8, 512, 8, 64 * KIB, pools_scalar_registers=True, has_unified_registers=True)
_CDNA3 = _CDNA2._replace(has_flat_scratch=True)
_CDNA4 = _CDNA3._replace(shared_memory=160 * KIB)
_RDNA2 = ComputeUnit(16, 1024, 16, 128 * KIB)
_RDNA3 = _RDNA2._replace(has_flat_scratch=True)
_LARGE_RDNA3 = _RDNA3._replace(registers=1536, register_granule=24)


def _amd(common: Target, unit: ComputeUnit, names: str, shared_limit: int = 64 * KIB) -> list[Target]:
    rows = []
    for name in names.split():
        flags = [(f"__{flag}__", 1) for flag in ("AMD", "AMDGPU", "AMDGCN", f"GFX{common.generation}", name)]
        macros = (*flags, ("__amdgcn_processor__", f'"{name}"'))
        rows.append(
            common._replace(name=name, compute_unit=unit, static_shared_limit=shared_limit, vendor_macros=macros)
        )
    return rows


def _nvidia(ptx_version: int, names: str) -> list[Target]:
    """A name that ends in `a` has instructions that no other architecture has."""
    rows = []
    common = _NVIDIA._replace(warp_sizes=(32,), static_shared_limit=48 * KIB, ptx_version=ptx_version)
    for name in names.split():
        generation = int(name.removeprefix("sm_").removesuffix("a"))
        if name.endswith("a"):
            macros = (
                (f"__CUDA_ARCH_FEAT_SM{generation}_ALL", 1),
                ("__CUDA_ARCH_SPECIFIC__", 10 * generation),
                ("__CUDA_ARCH_FAMILY_SPECIFIC__", 10 * generation),
            )
            rows.append(common._replace(name=name, generation=generation, vendor_macros=macros))
        else:
            rows.append(common._replace(name=name, generation=generation, runs_on_later=True))
    return rows


TARGETS = {
    target.name: target
    for target in (
        *_amd(_GFX9, _GCN, "gfx906"),
        *_amd(_GFX9._replace(cdna=1), _GCN, "gfx908"),
        *_amd(_GFX9._replace(cdna=2), _CDNA2, "gfx90a"),
        *_amd(_GFX9._replace(cdna=3), _CDNA3, "gfx942"),
        *_amd(_GFX9._replace(cdna=4), _CDNA4, "gfx950", shared_limit=160 * KIB),
        *_amd(_GFX10, _RDNA2, "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"),
        *_amd(_GFX11, _LARGE_RDNA3, "gfx1100 gfx1101"),
        *_amd(_GFX11, _RDNA3, "gfx1102 gfx1103 gfx1150"),
        *_amd(_GFX11, _LARGE_RDNA3, "gfx1151"),
        *_amd(_GFX11, _RDNA3, "gfx1152 gfx1153"),
        *_amd(_GFX12, _LARGE_RDNA3, "gfx1200 gfx1201"),
        *_nvidia(70, "sm_70 sm_72 sm_75 sm_80"),
        *_nvidia(71, "sm_86"),
        *_nvidia(74, "sm_87"),
        *_nvidia(78, "sm_89 sm_90"),
        *_nvidia(80, "sm_90a"),
        *_nvidia(86, "sm_100 sm_100a"),
        *_nvidia(88, "sm_103 sm_121"),
        *_nvidia(90, "sm_110"),
        *_nvidia(87, "sm_120 sm_120a"),
        Target("spirv64", "spirv", "opencl", "SPIR-V", ".spv", "spirv"),
        Target("cpu", "cpu", "cpu", "CPU", ".o", "cpu", has_checks=True, static_shared_limit=160 * KIB),
    )
}
# The static shared memory that a kernel can count on, if it is to run on the GPUs of its dialect's vendor.
DIALECT_SHARED_LIMITS = {"cuda": ("NVIDIA's GPUs", 48 * KIB), "hip": ("AMD's GPUs other than gfx950", 64 * KIB)}
LIBRARY_FLAGS = tuple(dict.fromkeys(target.library_flag for target in TARGETS.values()))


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
    in_whole_program: bool = False  # whether hipc's own runtime allocates the kernels' arrays

    @property
    def wave_size(self) -> int:
        """The lanes that execute together. A wave of 64 holds two warps of 32."""
        return max(self.target.wave_size, self.warp_size)
