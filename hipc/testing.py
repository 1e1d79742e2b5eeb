"""Helpers for testing kernels without a GPU."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import hipc
from hipc.runtime.addresses import Packed, known_arrays
from hipc.runtime.device import Array
from hipc.runtime.layouts import holds_pointer
from hipc.runtime.module import Launcher, Shape

MAX_REPORTED = 5  # for each output


class Difference(NamedTuple):
    name: str  # of a parameter or a variable, with the member's for a struct
    position: tuple[int, ...]
    at_32: Any
    at_64: Any


class WarpSizeMismatch(AssertionError):
    """`differences` has the first few of each output."""

    def __init__(self, message: str, differences: Sequence[Difference] = ()) -> None:
        super().__init__(message)
        self.differences = list(differences)


def compare_warp_sizes(
    source: str,
    kernel: str,
    grid: Shape,
    block: Shape,
    args: Sequence[Any] = (),
    shared_mem: int = 0,
    *,
    rtol: float = 1e-4,
    atol: float = 1e-6,
    **options: Any,
) -> None:
    """Run a kernel on the CPU with warps of 32 and of 64 lanes, and raise `WarpSizeMismatch` if the results differ.

    The arrays are put back as they were after each run. Floats may differ within `rtol` and `atol`,
    because a wider warp adds them up in another order. `options` go to `hipc.compile`.
    """
    __tracebackhide__ = True  # pytest then shows the caller
    published = [array for array in known_arrays(()) if array.writeable and array.size]
    others = {f"the {array.size} bytes at {array.start:#x}": array.view() for array in published}
    launch = (grid, block, args, shared_mem)
    narrow = _outputs(source, kernel, launch, others, 32, options)
    wide = _outputs(source, kernel, launch, others, 64, options)
    lines = []
    differences = []
    for (name, first), (_, second) in zip(narrow, wide, strict=True):
        if first.shape != second.shape:  # a variable that has an element for each lane
            continue
        same = np.isclose(first, second, rtol, atol, equal_nan=True) if first.dtype.kind in "fc" else first == second
        places = [tuple(map(int, place)) for place in np.argwhere(~same)[:MAX_REPORTED]]
        if places:
            lines.append(f"  {name}: {np.count_nonzero(~same)} of {first.size} differ")
        for place in places:
            differences.append(Difference(name, place, first[place], second[place]))
            lines.append(f"    {name}{list(place) or ''} is {first[place]} with 32 lanes and {second[place]} with 64")
    if differences:
        raise WarpSizeMismatch("\n".join([f"the results of {kernel} depend on the warp size", *lines]), differences)


def _outputs(
    source: str,
    kernel: str,
    launch: tuple[Shape, Shape, Sequence[Any], int],
    others: dict[str, Array],
    size: int,
    options: Any,
) -> list[tuple[str, Array]]:
    try:
        module = hipc.load(hipc.compile(source, arch="cpu", warp_size=size, **options))
        arrays = _arrays(module[kernel], launch[2]) | others
        originals = {name: array.copy() for name, array in arrays.items()}
        try:
            module[kernel](*launch)
            outputs = [(name, array.copy()) for name, array in arrays.items()]
        finally:
            for name, array in arrays.items():
                array[...] = originals[name]
    except (hipc.CompileError, hipc.KernelFault) as error:
        error.add_note(f"with warps of {size} lanes")
        raise
    outputs += [
        (name, np.asarray(module.read(symbol)))
        for name, symbol, layout in module.binary.variables
        if not holds_pointer(layout)
    ]
    return [member for name, array in outputs for member in _members(name, array)]


def _arrays(launcher: Launcher, args: Sequence[Any]) -> dict[str, Array]:
    """The arrays among the arguments that a launch may write."""
    arrays = {}
    for (name, _, _), argument in zip(launcher.kernel.parameters, launcher.convert(args), strict=True):
        if isinstance(argument, np.ndarray) and argument.flags.writeable:
            arrays[name] = argument
        elif isinstance(argument, Packed):
            arrays |= {name + path: array.owner for path, array in argument.arrays.items() if array.writeable}
    return arrays


def _members(name: str, array: Array) -> Iterator[tuple[str, Array]]:
    if array.dtype.names == ("bfloat16",):  # the upper half of a float, so that the tolerances apply to it
        yield name, (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    elif array.dtype.names:
        for member in array.dtype.names:
            yield from _members(f"{name}.{member}", array[member])
    else:
        yield name, array
