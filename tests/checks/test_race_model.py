"""The race detector against the definition of a race, on random accesses to one word."""

import itertools
import random
from typing import NamedTuple

import numpy as np
import pytest

import hipc

PHASES, BLOCKS, THREADS, STEPS = 2, 2, 64, 3
READ, WRITE, ATOMIC, TICKET = 1, 2, 3, 4  # the last is an atomic whose result is used
SOURCE = f"""
__global__ void replay(const int (*script)[{BLOCKS}][{THREADS}][{STEPS}], int *global, int *out) {{
    __shared__ int shared;
    if (threadIdx.x == 0) shared = 0;
    int sum = 0;
    for (int phase = 0; phase < {PHASES}; ++phase) {{
        __syncthreads();
        for (int step = 0; step < {STEPS}; ++step) {{
            int kind = script[phase][blockIdx.x][threadIdx.x][step];
            if (kind == {READ}) sum += CELL;
            int place = ((phase * {BLOCKS} + blockIdx.x) * {THREADS} + threadIdx.x) * {STEPS} + step;
            if (kind == {WRITE}) CELL = 100 * (place + 1);
            if (kind == {ATOMIC}) atomicAdd(&CELL, 1);
            if (kind == {TICKET}) sum += atomicAdd(&CELL, 1);
        }}
    }}
    out[blockIdx.x * {THREADS} + threadIdx.x] = sum;
}}"""


class Access(NamedTuple):
    phase: int
    block: int
    thread: int
    step: int
    kind: int


def race(one, other, is_shared):
    kinds = {one.kind, other.kind}
    if kinds == {READ} or kinds <= {ATOMIC, TICKET}:
        return False
    if one.block != other.block:
        return not is_shared
    return one.phase == other.phase and one.thread != other.thread


@pytest.mark.parametrize("cell", ["shared", "*global"])
def test_the_verdict_is_that_of_the_definition(cell, count=400):
    replay = hipc.load(hipc.compile(SOURCE, defines={"CELL": f"({cell})"}, checks="all"))["replay"]
    places = list(itertools.product(range(PHASES), range(BLOCKS), (0, 1, 40), range(STEPS)))
    for seed in range(count):
        chance = random.Random(seed)
        # A plain store may follow a ticket, as when the last one resets the counter, so a script has only one of them.
        kinds = chance.choice([(READ, READ, WRITE, ATOMIC), (READ, READ, ATOMIC, TICKET)])
        accesses = [Access(*place, chance.choice(kinds)) for place in chance.sample(places, chance.randint(2, 6))]
        script = np.zeros((PHASES, BLOCKS, THREADS, STEPS), np.int32)
        for *place, kind in accesses:
            script[tuple(place)] = kind
        try:
            replay(BLOCKS, THREADS, (script, np.zeros(1, np.int32), np.zeros(BLOCKS * THREADS, np.int32)))
            found = None
        except hipc.KernelFault as fault:
            found = fault.kind
        is_racy = any(race(*pair, cell == "shared") for pair in itertools.combinations(accesses, 2))
        may_forget = cell == "*global" and len(accesses) > 3  # a word's cell has room for three
        assert found == ("race" if is_racy else None) or (found is None and may_forget), sorted(accesses)
