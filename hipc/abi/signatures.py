"""What a host needs to know of kernels and variables to use them. Plain data, which outlives the compilation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, TypeVar

from hipc.targets import MAX_BLOCK_THREADS


class Layout(NamedTuple):
    """The shape of a C++ type in memory. An enumeration is its integer, and an incomplete type is `void`."""

    spelling: str
    kind: Literal["void", "bool", "int", "uint", "float", "pointer", "array", "record"]
    size: int
    alignment: int
    const: bool = False
    element: Layout | None = None  # what a pointer points to, or an array holds; None in a pointer behind a pointer
    fields: tuple[Field, ...] = ()  # of a record, with those of its bases and without bit-fields; a union's overlap


class Field(NamedTuple):
    name: str
    offset: int
    layout: Layout


class Resources(NamedTuple):
    """What a kernel uses of a GPU. None is unknown: on NVIDIA, ptxas has to be there to say."""

    registers: int | None = None  # vector registers, for each thread
    scalar_registers: int | None = None
    shared_bytes: int | None = None
    scratch_bytes: int | None = None  # for each thread
    spilled_registers: int | None = None
    waves_per_simd: int | None = None  # the occupancy, at best
    max_waves_per_simd: int | None = None
    limited_by: str | None = None
    # The launch that the occupancy is for
    block_size: int | None = None
    dynamic_shared_bytes: int | None = None


class ResourceReport(Protocol):
    """What a target's code generator says of the kernels in a binary."""

    def resources(self, kernel: Kernel, block_size: int | None, shared_bytes: int) -> Resources: ...


class Kernel(NamedTuple):
    name: str  # as in the source, with namespaces and template arguments: `math::scale<float, 4>`
    symbol: str
    parameters: tuple[Field, ...]  # the offsets are those in the argument buffer
    max_threads: int | None = None  # the two arguments of `__launch_bounds__`
    min_blocks: int | None = None
    static_shared: int = 0  # bytes of the `__shared__` variables that it reaches
    report: ResourceReport | None = None

    @property
    def resources(self) -> Resources:
        return self.resources_for()

    def resources_for(self, block_size: int | None = None, shared_bytes: int = 0) -> Resources:
        """For blocks of so many threads, or else as many as the kernel allows, with so much dynamic shared memory."""
        if block_size is not None and not 1 <= block_size <= MAX_BLOCK_THREADS:
            raise ValueError(f"block_size must be from 1 to {MAX_BLOCK_THREADS}, not {block_size}")
        if shared_bytes < 0:
            raise ValueError(f"shared_bytes cannot be {shared_bytes}")
        if self.report is None:
            return Resources(shared_bytes=self.static_shared)
        return self.report.resources(self, block_size, shared_bytes)


class Variable(NamedTuple):
    name: str
    symbol: str
    layout: Layout


Named = TypeVar("Named", Kernel, Variable)


def named(name: str, entities: Sequence[Named]) -> list[Named]:
    """By source name or symbol. Spaces do not matter, and namespaces or template arguments only to tell two apart."""
    wanted = "".join(name.split())

    def abbreviates(entity: Named) -> bool:
        full = "::" + "".join(entity.name.split())
        return full.endswith(f"::{wanted}") or full.partition("<")[0].endswith(f"::{wanted}")

    exact = [entity for entity in entities if wanted in (entity.symbol, "".join(entity.name.split()))]
    return exact or [entity for entity in entities if abbreviates(entity)]
