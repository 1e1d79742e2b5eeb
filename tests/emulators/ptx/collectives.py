"""Barriers, and the instructions by which the lanes of a warp exchange values.

Volta's rule: a `.sync` instruction completes when every lane of its mask has either exited or reached an instruction,
not necessarily the same one, with the same qualifiers and the same mask.
"""

import numpy as np

from tests.emulators import EmulatorError
from tests.emulators.memory import JUNK
from tests.emulators.ptx.decoder import Opcodes
from tests.emulators.ptx.machine import WARP

OPCODES = Opcodes()

_LANE_BITS = np.uint32(1) << np.arange(WARP, dtype=np.uint32)
_VOTES = {
    "all": lambda members, votes: (votes | ~members).all(1),
    "any": lambda members, votes: (votes & members).any(1),
    "uni": lambda members, votes: ~(votes & members).any(1) | (votes | ~members).all(1),
    "ballot": lambda members, votes: _pack(votes & members),
}
_REDUCTIONS = {  # with their identities
    "add": (np.add, 0),
    "min": (np.minimum, 2**32),
    "max": (np.maximum, -(2**32)),
    "and": (np.bitwise_and, -1),
    "or": (np.bitwise_or, 0),
    "xor": (np.bitwise_xor, 0),
}
_BARRIER_REDUCTIONS = {"popc": np.sum, "and": np.all, "or": np.any}


def _by_warp(array):
    """For each thread of the block, a row of the values in its warp."""
    return array.reshape(-1, WARP).repeat(WARP, 0)


def _pack(rows):
    return rows @ _LANE_BITS


class Rendezvous:
    """An instruction at which threads wait for those that name the same `key`: a lane mask, or a barrier's number.

    `compute(members, *operands)` sees the operands of the whole block, and gives one array for each destination.
    """

    def __init__(self, decoder, writers, readers, read_key, compute):
        self.mnemonic = decoder.instruction.mnemonic
        self.index = decoder.index
        self.writers = writers
        self.readers = [read_key, *readers]
        self.compute = compute
        decoder.targets = [decoder.index + 1]

    def __call__(self, threads):
        threads.block.wait(threads, self)

    def complete(self, block, waiters):
        """Delivers the results of those of `waiters` that need wait no longer, and says which threads they are."""
        present = np.zeros(block.size, bool)
        operands = {}
        for threads, rendezvous in waiters:
            present[threads.lanes] = True
            for position, read in enumerate(rendezvous.readers):
                operand = read(threads)
                operands.setdefault(position, np.zeros(block.size, operand.dtype))[threads.lanes] = operand
        keys, *operands = operands.values()
        members, done = self.gather(block.alive, present, keys)
        if done.any():
            results = self.compute(members, *operands)
            for threads, rendezvous in waiters:
                leaving = threads.where(done[threads.lanes])
                for write, result in zip(rendezvous.writers, results, strict=False):
                    write(leaving, result[leaving.lanes])
        return done


class WarpRendezvous(Rendezvous):
    def __init__(self, decoder, writers, sources, compute):
        decoder.expect("sync")
        super().__init__(decoder, writers, [decoder.reader(kind) for kind in sources], decoder.reader("b32"), compute)

    def gather(self, alive, present, masks):
        if (absent := present & (masks & np.resize(_LANE_BITS, len(masks)) == 0)).any():
            thread = absent.argmax()
            raise EmulatorError(f"lane {thread % WARP} is outside its own mask {masks[thread]:#010x}")
        members = (masks[:, None] & _LANE_BITS != 0) & _by_warp(alive)
        arrived = _by_warp(present) & (_by_warp(masks) == masks[:, None])
        return members, present & (arrived | ~members).all(1)


class BlockRendezvous(Rendezvous):
    def gather(self, alive, present, numbers):
        return alive, present & ((present == alive).all() and np.ptp(numbers[present]) == 0)


@OPCODES("bar", "barrier")
def barrier(decoder):
    if decoder.accept("warp"):
        return WarpRendezvous(decoder, [], [], lambda members: ())
    decoder.accept("cta")
    decoder.accept("aligned")
    if decoder.expect("sync", "red") == "sync":
        rendezvous = BlockRendezvous(decoder, [], [], decoder.reader("u32"), lambda members: ())
        rendezvous.mnemonic = "bar.sync"  # the spellings all meet
        return rendezvous
    reduce = _BARRIER_REDUCTIONS[decoder.expect(*_BARRIER_REDUCTIONS)]
    write, number, vote = decoder.writer(decoder.expect("u32", "pred")), decoder.reader("u32"), decoder.reader("pred")
    return BlockRendezvous(
        decoder, [write], [vote], number, lambda alive, votes: [np.full(len(alive), reduce(votes[alive]))]
    )


def _value_and_predicate(decoder):
    return [decoder.writer(kind, name) for kind, name in zip(("b32", "pred"), decoder.elements(), strict=False)]


@OPCODES("shfl")
def shuffle(decoder):
    mode = decoder.expect("up", "down", "bfly", "idx")

    def compute(members, value, operand, control):
        thread = np.arange(len(value))
        lane, operand, segment = thread % WARP, operand & 31, control >> 8 & 31
        first = lane & segment
        limit = first | control & 31 & ~segment
        source = {
            "up": lane - operand,
            "down": lane + operand,
            "bfly": lane ^ operand,
            "idx": first | operand & ~segment,
        }
        in_range = source[mode] >= limit if mode == "up" else source[mode] <= limit
        source = np.where(in_range, source[mode], lane)
        return np.where(members[thread, source], value[thread - lane + source], JUNK * 0x01010101), in_range

    return WarpRendezvous(decoder, _value_and_predicate(decoder), [decoder.expect("b32")] * 3, compute)


@OPCODES("vote")
def vote(decoder):
    count = _VOTES[decoder.expect(*_VOTES)]
    write = decoder.writer(decoder.expect("b32", "pred"))
    return WarpRendezvous(decoder, [write], ["pred"], lambda members, votes: [count(members, _by_warp(votes))])


@OPCODES("match")
def match(decoder):
    needs_all = decoder.expect("any", "all") == "all"

    def compute(members, value):
        peers = members & (_by_warp(value) == value[:, None])
        unanimous = (peers == members).all(1)
        return (_pack(members) * unanimous, unanimous) if needs_all else (_pack(peers),)

    return WarpRendezvous(decoder, _value_and_predicate(decoder), [decoder.expect("b32", "b64")], compute)


@OPCODES("redux")
def reduce(decoder):
    operation, identity = _REDUCTIONS[decoder.expect(*_REDUCTIONS)]
    kind = decoder.expect("b32", "u32", "s32")

    def compute(members, value):
        return [operation.reduce(_by_warp(value.astype(np.int64)), 1, initial=identity, where=members)]

    return WarpRendezvous(decoder, [decoder.writer(kind)], [kind], compute)


@OPCODES("activemask")
def active_mask(decoder):
    write = decoder.writer(decoder.expect("b32"))

    def execute(threads):
        active = np.zeros(threads.block.size, bool)
        active[threads.lanes] = True
        write(threads, _pack(active.reshape(-1, WARP))[threads.lanes // WARP])

    return execute
