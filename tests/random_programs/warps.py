"""Shuffles, votes, matches and reductions, with their meaning by docs/warps.md.

Each function takes the text of the mask, which names just the lanes that are executing, or None for the bare form.
"""

import numpy as np

from tests.random_programs.tree import Lanes, Operation
from tests.random_programs.values import BOOL, I32, THREADS, U32, U64

SHUFFLES = ("", "_up", "_down", "_xor")
REDUCTIONS = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def call(name, mask, arguments):
    return f"{name}_sync({mask}, {arguments})" if mask else f"{name}({arguments})"


def shuffle(kind, direction, mask, dialect):
    """Its operands are the value, the lane or distance, and the width. In HIP a distance must not be negative."""

    def rule(machine, value, operand, width):
        thread, size = np.arange(THREADS), machine.warp_size
        lane, number, span = thread % size, operand.values.astype(np.int64), width.values.astype(np.int64)
        if dialect == "cuda":
            number %= size
        first = lane - lane % span
        source = {"": first + number % span, "_up": lane - number, "_down": lane + number, "_xor": lane ^ number}
        source = source[direction]
        reachable = source >= first if direction == "_up" else source < first + span
        source = np.where(reachable, thread - lane + source, thread)
        return Lanes(value.values[..., source], (value.known & machine.active)[source] & operand.known & width.known)

    return Operation(kind, f"{kind.name}({call(f'__shfl{direction}', mask, '{}, {}, {}')})", (kind, U32, U32), rule)


def collective(result, form, parameters, combine):
    """`combine` takes a matrix whose row for each thread flags the executing lanes of its warp, then each lane's bit
    in a mask, then the operands' values."""

    def rule(machine, *operands):
        warp, lane = np.divmod(np.arange(THREADS, dtype=np.uint64), machine.warp_size)
        peers = (warp[:, None] == warp) & machine.active
        known = np.ones(THREADS, bool)
        for operand in operands:
            known &= (operand.known & (operand.values == operand.values) | ~peers).all(axis=1)
        return Lanes(combine(peers, 1 << lane, *(operand.values for operand in operands)).astype(result.dtype), known)

    return Operation(result, f"{result.name}({form})", tuple(parameters), rule)


def as_mask(flags, bits):
    return (flags * bits).sum(axis=1, dtype=np.uint64)


def same_bits(kind, values):
    words = kind.encode(values)
    return words[:, None] == words


def votes(mask, predicate=BOOL):
    def vote(result, name, combine):
        return collective(result, call(name, mask, "{}"), [predicate], combine)

    def ballot(peers, bits, values):
        return as_mask(peers & (values != 0), bits)

    return [
        vote(U64, "__ballot", ballot),
        vote(U32, "__ballot", ballot),
        vote(I32, "__any", lambda peers, bits, values: (peers & (values != 0)).any(axis=1)),
        vote(I32, "__all", lambda peers, bits, values: (~peers | (values != 0)).all(axis=1)),
    ]


def matches(kind, mask):
    def match_any(peers, bits, values):
        return as_mask(peers & same_bits(kind, values), bits)

    def match_all(peers, bits, values):
        return np.where((~peers | same_bits(kind, values)).all(axis=1), as_mask(peers, bits) - 1, 0)

    return [
        collective(U64, call("__match_any", mask, "{}"), [kind], match_any),
        collective(U64, f"all_match({mask or '__activemask()'}, {{}})", [kind], match_all),
    ]


def reductions(kind, name, mask):
    """Over all the executing lanes, and over the groups that agree on a second operand, each with its own mask."""

    def whole(peers, bits, values):
        either = np.where(peers.any(axis=1)[:, None], peers, True)  # a warp with no executing lane has no result
        return np.array([REDUCTIONS[name].reduce(values[row]) for row in either])

    def grouped(peers, bits, key, values):
        return whole(peers & (key[:, None] == key), bits, values)

    group = call("__match_any", mask, "i32({})")
    return [
        collective(kind, call(f"__reduce_{name}", mask or "__activemask()", "{}"), [kind], whole),
        collective(kind, call(f"__reduce_{name}", group, "{}"), [BOOL, kind], grouped),
    ]
