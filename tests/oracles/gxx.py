"""g++ as the judge of what a one-thread kernel computes. It compiles the same text with CUDA's qualifiers removed.

A program defines `__global__ void test(long long *out, int one)` and reports values with the macros of
`tests/cxx/programs/see.h`. `one` is 1, but no compiler can know that.
"""

import collections
import functools
import itertools
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

INCLUDE_DIRECTORY = Path(__file__).parents[1] / "cxx/programs"
CAPACITY = 1 << 13  # of `out`, in elements

QUALIFIERS = ("__global__", "__device__", "__host__", "__constant__", "__forceinline__", "__noinline__")
MAIN = f"""
#include <stdio.h>
int main(int count, char **) {{
    static long long out[{CAPACITY}];
    test(out, count);
    fwrite(out, sizeof out, 1, stdout);
}}
"""


def available():
    return shutil.which("g++") is not None


@functools.cache
def observe(source, options=("-std=c++17",)):
    """The (line, value) pairs that `source` reports when g++ compiles it."""
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory, "program")
        flags = [*(f"-D{name}=" for name in QUALIFIERS), f"-I{INCLUDE_DIRECTORY}", "-w", "-ffp-contract=off", *options]
        subprocess.run(["g++", *flags, "-x", "c++", "-", "-o", program], input=source + MAIN, text=True, check=True)
        return _pairs(np.frombuffer(subprocess.run(program, stdout=subprocess.PIPE, check=True).stdout, np.int64))


def observe_on(device, source, filename, *include_dirs):
    """The (line, value) pairs that `source` reports when hipc compiles it for `device`."""
    out = np.zeros(CAPACITY, np.int64)
    device.load(source, filename=filename, include_dirs=[INCLUDE_DIRECTORY, *include_dirs])["test"](
        (1,), (1,), (out, 1)
    )
    return _pairs(out)


def first_difference(source, filename, actual, expected):
    """A message that shows where `actual` first departs from `expected`, or None."""
    counts = collections.Counter()
    for (line, value), (right_line, right) in itertools.zip_longest(actual, expected, fillvalue=("none", 0)):
        counts[line] += 1
        if line != right_line:
            return f"{filename}: the next value came from line {line}, but from line {right_line} with g++"
        if value != right:
            text = source.splitlines()[line - 1]
            return f"{filename}:{line}: value {counts[line]} of this line is {value}, but {right} with g++\n{text}"
    return None


def _pairs(out):
    return [(line, value) for line, value in out.reshape(-1, 2).tolist() if line]
