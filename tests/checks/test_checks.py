"""Each fault is found at its line, and its mended twin passes."""

import re
from pathlib import Path

import numpy as np
import pytest

import hipc
from tests.runtime.support import load

SOURCES = Path(__file__).with_name("faults")

LEVELS = {"memory.cu": "basic", "control.cu": "basic", "races.cu": "all", "copies.cu": "all", "undefined.cu": "all"}
EXPECTATION = re.compile(r"// (out-of-bounds|misaligned|barrier|warp-mask|trap|race|uninitialized)(?: in (\w+))?: (.*)")


def expectations():
    for file in LEVELS:
        for number, line in enumerate((SOURCES / file).read_text().splitlines(), 1):
            if opening := re.match(r"KERNEL\((\w+)\)", line):
                kernel = opening[1]
            if found := EXPECTATION.search(line):
                yield pytest.param(file, found[2] or kernel, number, found[1], found[3], id=found[2] or kernel)


FAULTS = pytest.mark.parametrize(("file", "kernel", "line", "kind", "words"), list(expectations()))


def module_of(file, checks, mended, optimized=False):
    source = (SOURCES / file).read_text().replace("MENDED", str(mended).lower())
    return load(source, optimized, filename=file, checks=checks)


def run(module, kernel):
    """The arrays lie between guards, which no fault may reach."""
    memory = np.full((5, 128), -7, np.int32)
    memory[1], memory[3] = np.arange(128), 0
    source = memory[1]
    source.flags.writeable = False
    try:
        module[kernel](2, 64, (source, memory[3]), shared_mem=256)
    finally:
        assert (memory[::2] == -7).all() and (memory[1] == np.arange(128)).all()


@FAULTS
def test_a_fault_is_found(file, kernel, line, kind, words):
    for checks, optimized in [(LEVELS[file], True), (LEVELS[file], False), ("all", False)]:
        with pytest.raises(hipc.KernelFault) as caught:
            run(module_of(file, checks, False, optimized), kernel)
        assert (caught.value.kind, caught.value.file, caught.value.line) == (kind, file, line)
        assert words in str(caught.value)


@FAULTS
def test_its_twin_passes(file, kernel, line, kind, words):
    for checks in {LEVELS[file], "all"}:
        run(module_of(file, checks, mended=True), kernel)


def test_a_race_shows_both_accesses():
    source = "__global__ void shift(float* x) {\n  float v = x[threadIdx.y ^ 1];\n  x[threadIdx.y] = v + 1;\n}"
    with pytest.raises(hipc.KernelFault) as caught:
        load(source, checks="all")["shift"](1, (1, 2), (np.zeros(2, np.float32),))
    first, second = str(caught.value).split("note:")
    assert "float v = x[threadIdx.y ^ 1];" in first and "thread (0, 1, 0)" in first
    assert "x[threadIdx.y] = v + 1;" in second and "thread (0, 0, 0)" in second
    assert (caught.value.block, caught.value.thread) == ((0, 0, 0), (0, 1, 0))


COPY = (
    "__global__ void copy(const int* in, int* out) { int i = blockIdx.x * blockDim.x + threadIdx.x; out[i] = in[i]; }"
)


def test_checks_are_on_by_default_and_the_module_outlives_a_fault():
    copy, source, out = load(COPY)["copy"], np.arange(64, dtype=np.int32), np.zeros(64, np.int32)
    with pytest.raises(hipc.KernelFault, match="null pointer, 'in'"):
        copy(1, 64, (None, out))
    copy(1, 64, (source, out))
    assert (out == source).all()


def test_the_first_faulty_block_is_reported_whichever_core_ran_it():
    source = np.zeros(1 << 22, np.int32)
    for _ in range(10):
        with pytest.raises(hipc.KernelFault) as caught:
            load(COPY)["copy"](1 << 16, 256, (source, np.empty(3_000_000, np.int32)))
        assert (caught.value.block[0], caught.value.thread[0]) == divmod(3_000_000, 256)


def test_two_arguments_that_overlap_can_race():
    memory = np.arange(65, dtype=np.int32)
    with pytest.raises(hipc.KernelFault, match="race"):
        load(COPY, checks="all")["copy"](1, 64, (memory[1:], memory[:-1]))


@pytest.mark.parametrize("checks", ["none", "basic"])
def test_short_of_all_checks_an_inactive_lane_gives_zero(checks):
    source = """__global__ void k(int* x) {
        x[threadIdx.x] = __shfl_down(7, 1);
        for (int lanes = 3; lanes > 1; lanes--) if (threadIdx.x < lanes) x[3 + threadIdx.x] = __shfl_down(7, 1);
    }"""
    kernel, x = load(source, checks=checks)["k"], np.zeros(64, np.int32)
    kernel(1, 32, (x,))
    kernel(1, 3, (x,))
    assert x[:6].tolist() == [7, 7, 0, 7, 0, 0]


def test_an_array_goes_unwatched_only_if_no_threads_meet_in_it():
    source = """__global__ void k(int* x, int a, int b, unsigned c, long d, int e) {
        int i = a * threadIdx.x + threadIdx.y * b + c * blockIdx.x;
        (x + 200 + d * blockIdx.y)[i] += 1;
        if (e) (x + 201 + d * blockIdx.y)[i] += 1;
    }"""
    kernel, rng, outcomes = load(source, checks="all")["k"], np.random.default_rng(0), set()
    for _ in range(400):
        counts, steps, wide = rng.integers(1, 4, 4), rng.choice([-2, 0, 1, 2, 3, 4, 6, 12, 18], 4), rng.integers(2)
        steps[2] = abs(steps[2])
        starts = steps @ np.indices(counts).reshape(4, -1)
        touched = [*starts, *(starts + 1)[: starts.size * wide]]
        try:
            kernel(tuple(counts[2:]), tuple(counts[:2]), (np.zeros(500, np.int32), *steps, wide))
            found = None
        except hipc.KernelFault as fault:
            found = fault.kind
        assert found == (None if len(set(touched)) == len(touched) else "race")
        outcomes.add(found)
    assert outcomes == {None, "race"}


def test_nor_if_they_meet_on_another_trip_round_a_loop():
    source = """__global__ void k(int* x, int step, int trips) {
        for (int i = 200 + blockIdx.x * blockDim.x + threadIdx.x; trips--; i += step) x[i] += 1;
    }"""
    kernel = load(source, checks="all")["k"]
    for step in (0, 32, -32, 45):
        kernel(2, 16, (np.zeros(400, np.int32), step, 3))
    for step in (1, -1, 16, 31, -31):
        with pytest.raises(hipc.KernelFault, match="race"):
            kernel(2, 16, (np.zeros(400, np.int32), step, 3))


def test_the_first_race_is_reported_when_blocks_are_watched_apart():
    source = """__global__ void k(int* x) {
        if (threadIdx.x == 0 || (threadIdx.x == 40 && blockIdx.x >= 30000)) x[blockIdx.x] += 1;
    }"""
    kernel = load(source, checks="all")["k"]
    for _ in range(5):
        with pytest.raises(hipc.KernelFault) as caught:
            kernel(40000, 64, (np.zeros(40000, np.int32),))
        assert (caught.value.kind, caught.value.block, caught.value.thread) == ("race", (30000, 0, 0), (40, 0, 0))


def test_a_deadlock_is_an_error_even_without_checks():
    with pytest.raises(hipc.KernelFault) as caught:
        run(module_of("control.cu", "none", mended=False), "two_barriers")
    assert caught.value.kind == "barrier"


def test_the_prover_of_bounds_agrees_with_python():
    """An index that it wrongly takes for safe would reach the guards, or at least go unreported."""
    indices = ["t + a", "t * a + b", "(t + a) / b", "t % b + a", "(t << b) - a", "(t + a) >> b", "(t & a) + b", "a - t"]
    indices += ["(t ^ a) * b", "min(t + a, 9 * b)", "max(t - a, b - 2)"]
    kernels = [
        f"__global__ void k{n}(int* x, int a, int b) {{ int t = threadIdx.x; if (t >= b && t < 7 * b) x[{text}] = 1; }}"
        for n, text in enumerate(indices)
    ]
    module = load("\n".join(kernels))
    for n, index in enumerate(indices):
        for a, b, size in np.random.default_rng(n).integers((-1, 1, 1), (20, 5, 40), (150, 3)).tolist():
            touched = {eval(index.replace("/", "//"), {"t": t, "a": a, "b": b}) for t in range(b, min(7 * b, 24))}
            memory = np.zeros(2000, np.int32)
            try:
                module[f"k{n}"](1, 24, (memory[1000 : 1000 + size], a, b))
                assert set(np.flatnonzero(memory) - 1000) == touched <= set(range(size))
            except hipc.KernelFault:
                assert not touched <= set(range(size))
