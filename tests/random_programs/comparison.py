"""Runs many-lane programs on a device, and compares what they store with their model."""

import numpy as np

import hipc
from tests.emulators import EmulatorError
from tests.random_programs import many_lanes, tree
from tests.random_programs.values import THREADS, Float, element_of, from_bytes, in_any_element

ERRORS = (hipc.CompileError, hipc.KernelFault, hipc.LaunchError, EmulatorError)


def compare(expected, out):
    """Describes the first store whose row of `out` is wrong, if any is."""
    for row, (store, (wanted, known)) in sorted(expected.items()):
        kind, written = store.value.type, out[row]
        element = element_of(kind)
        got = from_bytes(kind, written[: THREADS * kind.size].reshape(THREADS, -1))
        differs = element.encode(got) != element.encode(wanted)
        if isinstance(element, Float):
            differs &= ~(np.isnan(got) & np.isnan(wanted))
        wrong = np.flatnonzero(in_any_element(differs) & known)
        if len(wrong):
            thread = wrong[0]
            example = f"thread {thread} has {got[..., thread]}, not {wanted[..., thread]}"
            return f"{len(wrong)} threads differ, and {example}, after {store.lines()[0]}"
        if (written[THREADS * kind.size :] != tree.UNTOUCHED).any():
            return f"bytes were written beyond {store.lines()[0]}"
    return None


def outcomes(device, cases):
    """For each pair of a program and its expected outputs, what went wrong, or None.

    The programs share a dialect, and are compiled as one file. If that fails, each is compiled by itself.
    """
    programs = [program for program, _ in cases]
    try:
        module = device.load(tree.source(programs), f"random.{programs[0].suffix}")
    except ERRORS as error:
        if len(cases) == 1:
            return [str(error)]
        alone = [outcomes(device, [case])[0] for case in cases]
        return alone if any(alone) else [f"only when compiled with the others: {error}"] * len(cases)
    return [outcome(module, program, expected) for program, expected in cases]


def outcome(module, program, expected):
    given, out = program.buffers()
    try:
        module[program.name]((1, 1, 1), (THREADS, 1, 1), (given, out))
    except ERRORS as error:
        return str(error)
    return compare(expected, out)


def differences(device, seeds, per_file=10):
    """Yields a seed and a message for each program that departs from its model."""
    for start in range(0, len(seeds), 2 * per_file):
        both_dialects = seeds[start : start + 2 * per_file]
        for batch in filter(None, (both_dialects[0::2], both_dialects[1::2])):
            messages = outcomes(device, [many_lanes.generate(device, seed) for seed in batch])
            yield from ((seed, message) for seed, message in zip(batch, messages, strict=True) if message)
