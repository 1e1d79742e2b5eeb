"""Runs a kernel on one block and compares everything that each thread wrote with a Python model of that thread.

The kernels are written with `KERNEL` from tests/kernels/lanes.h. A model takes a `Thread` and returns the values of
its `out[0]`, `out[1]` and so on.
"""

import functools
import math
import random
from pathlib import Path

import numpy as np
import pytest

from hipc.base.source import SourceFile
from hipc.driver import Compilation, Options
from tests.emulators import amd, ptx
from tests.oracles import hiprtc, nvrtc, ptxas

KERNELS = Path(__file__).parent / "kernels"
SUFFIXES = {"cuda": ".cu", "hip": ".hip"}
ROWS_PER_KERNEL = 8  # LLVM is quicker with several small kernels than with one large one
UNTOUCHED = 0x5EED5EED5EED5EED  # what `out` holds where a thread wrote nothing
ANY = object()  # a model's word for a value that the rules leave unspecified


def signed(value, bits=32):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def unsigned(value, bits=32):
    return value % 2**bits


def mask_of(threads):
    return sum(1 << thread.lane for thread in threads)


def total(threads):
    return unsigned(sum(thread.v for thread in threads))


def up_to(threads, last):
    return threads[: threads.index(last) + 1]


def compose(threads, scale=1, offset=0):
    """The bits of a `Map` of tests/kernels/maps.h, followed by each thread's own."""
    for thread in threads:
        scale, offset = unsigned(scale * (thread.v | 1)), unsigned(offset * (thread.v | 1) + thread.high)
    return offset << 32 | scale


class Thread:
    """What a thread of `KERNEL` knows, under the same names, and the other threads of its warp and block."""

    def __init__(self, rank, wide, warp_size, dialect):
        self.rank, self.lane, self.warp_size, self.dialect = rank, rank % warp_size, warp_size, dialect
        self.wide, self.v, self.high = wide, unsigned(wide), wide >> 32
        self.block = self.warp = ()

    def lanes(self, condition):
        return [other for other in self.warp if condition(other)]

    def ballot(self, predicate):
        return mask_of(self.lanes(predicate))

    def tile(self, width):
        return self.block[self.rank - self.rank % width :][:width]


def random_values(count):
    generator = random.Random(count)
    return [generator.getrandbits(64) for _ in range(count)]


@functools.cache
def load(device, source, dialect):
    return device.load(source, filename=f"k{SUFFIXES[dialect]}", include_dirs=[str(KERNELS)])


def emit(source, stage, arch="gfx942", dialect="cuda"):
    return Compilation(SourceFile("k.cu", source), Options(arch, dialect)).emit(stage)


def read(filename):
    return (KERNELS / filename).read_text()


def check(device, source, kernel, model, block=None, dialect="cuda", values=None, labels=()):
    """By default the block has two warps, so that a wave of 64 lanes holds both when they have 32."""
    block = (*np.atleast_1d(block or 2 * device.warp_size).tolist(), 1, 1)[:3]
    values = values or random_values(math.prod(block))
    threads = [Thread(rank, wide, device.warp_size, dialect) for rank, wide in enumerate(values)]
    for thread in threads:
        thread.block = threads
        thread.warp = thread.tile(device.warp_size)
    expected = [list(model(thread)) for thread in threads]
    columns = max(map(len, expected)) + 1  # the spare one shows a value that the model forgot
    out = np.full((len(threads), columns), UNTOUCHED, np.uint64)
    load(device, source, dialect)[kernel]((1, 1, 1), block, (np.array(values, np.uint64), out, np.int32(columns)))

    faults = {}
    for thread, wanted, written in zip(threads, expected, out.tolist(), strict=True):
        for column, (want, got) in enumerate(zip(wanted + [UNTOUCHED] * columns, written, strict=False)):
            if want is not ANY and unsigned(want, 64) != got:
                place = f"thread {thread.rank} (input {thread.wide:#x})"
                faults.setdefault(column, f"{place} has {got:#x}, not {unsigned(want, 64):#x}")
    names = dict(enumerate(labels))
    assert not faults, "\n".join(
        f"{names.get(column, f'out[{column}]')}: {faults[column]}" for column in sorted(faults)
    )


def check_table(device, rows, prelude="", **options):
    """`rows` maps an expression, or statements that assign to `result`, to the model of that one value."""
    groups = [list(rows)[start : start + ROWS_PER_KERNEL] for start in range(0, len(rows), ROWS_PER_KERNEL)]
    source = f'#include "lanes.h"\n{prelude}\n'
    for number, group in enumerate(groups):
        statements = [row if ";" in row else f"result = {row};" for row in group]
        blocks = [f"{{ u64& result = out[{column}]; {text} }}\n" for column, text in enumerate(statements)]
        source += f"KERNEL(rows{number}) {{\n{''.join(blocks)}}}\n"
    for number, group in enumerate(groups):
        model = functools.partial(_apply, [rows[row] for row in group])
        check(device, source, f"rows{number}", model, labels=group, **options)


def _apply(models, thread):
    return [model(thread) for model in models]


class Vendor:
    """A device whose compiler is NVIDIA's or AMD's. The models are trusted because these agree with them."""

    def __init__(self, arch, warp_size):
        self.name = self.arch = arch
        self.warp_size = warp_size
        self.dialect = "cuda" if arch.startswith("sm_") else "hip"

    def load(self, source, filename, include_dirs):
        options = [f"-I{directory}" for directory in include_dirs]
        if self.dialect == "cuda":
            if not (nvrtc.available() and ptxas.include_directory()):
                pytest.skip("NVRTC or CUDA's headers are not installed")
            return _Kernels(
                ptx.Module(nvrtc.compile(source, self.arch, [*options, f"-I{ptxas.include_directory()}/cccl"]))
            )
        if not hiprtc.available():
            pytest.skip("hiprtc is not under ROCM_PATH")
        return _Kernels(
            amd.Module(hiprtc.compile(source, self.arch, [*options, "-DHIP_ENABLE_WARP_SYNC_BUILTINS", "-DNDEBUG"]))
        )


class _Kernels:
    def __init__(self, module):
        self.module = module

    def __getitem__(self, name):
        return functools.partial(self.module.launch, name)


NVIDIA = Vendor("sm_80", 32)
AMD = [Vendor("gfx942", 64), Vendor("gfx1100", 32)]
