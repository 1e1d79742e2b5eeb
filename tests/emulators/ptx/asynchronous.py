"""`cp.async` and `mbarrier`. A copy lands at once, so waiting for one has nothing to do."""

import numpy as np

from tests.emulators import EmulatorError
from tests.emulators.ptx.access import address_reader, load, store
from tests.emulators.ptx.decoder import Opcodes

OPCODES = Opcodes()
PHASE, EXPECTED, PENDING = range(3)
FIELD_BITS = 20


def _each(threads):
    return [threads.where(slice(index, index + 1)) for index in range(len(threads.lanes))]


def _barrier(decoder):
    decoder.expect("b64")
    decoder.expect("shared", "shared::cta")
    return address_reader(decoder, "shared")


def _unpack(word):
    return [int(word) >> FIELD_BITS * field & (2**FIELD_BITS - 1) for field in range(3)]


def _read(threads, addresses):
    return load(threads, "shared", addresses, 8).view(np.uint64).ravel()


def _write(thread, address, fields):
    word = sum(value << FIELD_BITS * field for field, value in enumerate(fields))
    store(thread, "shared", address, np.array([word], np.uint64))


@OPCODES("cp")
def copy(decoder):
    decoder.expect("async")
    if decoder.accept("mbarrier"):
        decoder.expect("arrive")
        _barrier(decoder)
        return lambda threads: None
    if waiting := decoder.accept("commit_group", "wait_group", "wait_all"):
        if waiting == "wait_group":
            decoder.operand()
        return lambda threads: None
    for choices in (("ca", "cg"), ("shared", "shared::cta"), ("global",)):
        decoder.expect(*choices)
    decoder.accept("L2::64B", "L2::128B", "L2::256B")
    read_to, read_from = address_reader(decoder, "shared"), address_reader(decoder, "global")
    size = decoder.operand()
    read_kept = decoder.reader("u32", None if decoder.operands else size)

    def execute(threads):
        rows = np.zeros((len(threads.lanes), size), np.uint8)
        sources, kept = read_from(threads), read_kept(threads)
        if (sources % size).any():
            raise EmulatorError(f"misaligned copy of {size} bytes")
        for byte in range(size):
            if (reading := kept > byte).any():
                rows[reading, byte] = load(threads.where(reading), "global", sources[reading] + byte, 1)[:, 0]
        store(threads, "shared", read_to(threads), rows)

    return execute


@OPCODES("mbarrier")
def barrier(decoder):
    name = decoder.expect("init", "inval", "arrive", "arrive_drop", "test_wait")
    if name == "test_wait":
        return _test(decoder)
    if name.startswith("arrive"):
        return _arrive(decoder, drops=name == "arrive_drop")
    read_address = _barrier(decoder)
    read_count = decoder.reader("u32", None if name == "init" else 0)

    def execute(threads):
        for thread in _each(threads):
            count = int(read_count(thread)[0])
            _write(thread, read_address(thread), [0, count, count])

    return execute


def _test(decoder):
    write, read_address = decoder.writer("pred"), _barrier(decoder)
    read_phase = decoder.reader("u32" if decoder.accept("parity") else "u64")

    def execute(threads):
        addresses = read_address(threads)
        words = _read(threads, addresses)
        threads.block.poll(decoder, addresses, words)
        write(threads, words % 2 != read_phase(threads) % 2)

    return execute


def _arrive(decoder, drops):
    may_complete = not decoder.accept("noComplete")
    write, read_address = decoder.writer("u64"), _barrier(decoder)
    read_count = decoder.reader("u32", None if decoder.operands else 1)

    def execute(threads):
        for thread in _each(threads):
            address, count = read_address(thread), int(read_count(thread)[0])
            token = _read(thread, address)
            fields = _unpack(token[0])
            fields[PENDING] -= count
            if drops:
                fields[EXPECTED] -= count
            if fields[PENDING] < 0 or (fields[PENDING] == 0 and not may_complete):
                raise EmulatorError("too many arrivals at an mbarrier")
            if fields[PENDING] == 0:
                fields[PHASE], fields[PENDING] = fields[PHASE] ^ 1, fields[EXPECTED]
            _write(thread, address, fields)
            write(thread, token)

    return execute
