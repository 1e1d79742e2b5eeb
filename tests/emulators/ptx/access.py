"""Loads, stores and atomics in every state space. Memory is sequentially consistent, so fences have nothing to do."""

import numpy as np

from tests.emulators import EmulatorError, numerics
from tests.emulators.ptx import values
from tests.emulators.ptx.decoder import Opcodes
from tests.emulators.ptx.machine import FIRST_ADDRESS, WINDOW_BITS, WINDOWS, to_generic
from tests.emulators.ptx.syntax import BITS, Address, Register, Variable

OPCODES = Opcodes()

# A thread keeps its parameters on its stack.
_SPACES = {**{space: space for space in WINDOWS}, "shared::cta": "shared", "param": "local"}
_ORDERS = ("volatile", "relaxed", "acquire", "release", "acq_rel", "sc")
_SCOPES = ("cta", "cluster", "gpu", "sys")
_HINTS = ("ca", "cg", "cs", "lu", "cv", "wb", "wt")
_EVICTIONS = ("L1::no_allocate", *(f"L1::evict_{when}" for when in ("normal", "unchanged", "first", "last")))
_ATOMICS = {
    "add": np.add,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "min": np.minimum,
    "max": np.maximum,
    "exch": lambda old, value: value,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "cas": lambda old, expected, value: np.where(old == expected, value, old),
}


class _Stack:
    """The local memory of some threads, each of which sees its own bytes at the same addresses."""

    def __init__(self, threads):
        self.threads = threads

    def load(self, addresses, size):
        return self.threads.block.stack[self._indices(addresses, size)]

    def store(self, addresses, rows):
        self.threads.block.stack[self._indices(addresses, rows.shape[1])] = rows

    def _indices(self, addresses, size):
        offsets = addresses.view(np.int64) - FIRST_ADDRESS["local"]
        if (outside := (offsets < 0) | (offsets > self.threads.frame.top - size)).any():
            raise EmulatorError(f"out-of-bounds access to {size} bytes of local memory at {addresses[outside][0]:#x}")
        return self.threads.lanes[:, None], offsets[:, None] + np.arange(size)


def _resolve(threads, space, addresses, size):
    """Yields each memory that the addresses reach, which of them reach it, and their addresses there."""
    if (misaligned := addresses & size - 1).any():
        raise EmulatorError(f"misaligned access to {size} bytes at {addresses[misaligned != 0][0]:#x}")
    if space:
        yield _Stack(threads) if space == "local" else threads.block.memories[space], slice(None), addresses
        return
    windows = addresses >> WINDOW_BITS
    for window in set(windows.tolist()):
        chosen = windows == window
        space = WINDOWS[window] if window < len(WINDOWS) else "global"
        for memory, _, inner in _resolve(threads.where(chosen), space, addresses[chosen] - to_generic(0, space), 1):
            yield memory, chosen, inner


def load(threads, space, addresses, size):
    """A row of bytes for each thread. With no `space`, the addresses are generic."""
    rows = np.empty((len(addresses), size), np.uint8)
    for memory, chosen, inner in _resolve(threads, space, addresses, size):
        rows[chosen] = memory.load(inner, size)
    return rows


def store(threads, space, addresses, bits):
    rows = bits.reshape(len(addresses), -1).view(np.uint8)
    for memory, chosen, inner in _resolve(threads, space, addresses, rows.shape[1]):
        if memory is threads.block.memories["const"]:
            raise EmulatorError(f"store to constant memory at {inner[0]:#x}")
        memory.store(inner, rows[chosen])


def _qualifiers(decoder):
    """The state space, and whether the access may communicate with another thread."""
    decoder.accept("weak", *_SCOPES)
    for hints in (_HINTS, _EVICTIONS, ("L2::64B", "L2::128B", "L2::256B")):
        decoder.accept(*hints)
    return _SPACES.get(decoder.accept(*_SPACES)), bool(decoder.accept(*_ORDERS))


def address_reader(decoder, space):
    operand = decoder.operand()
    if not isinstance(operand, Address):
        raise EmulatorError("expected an address")
    offset, kind = operand.offset, "u64"
    match isinstance(operand.base, str) and decoder.lookup(operand.base, Register, Variable):
        case Register() as register:
            kind = f"u{BITS[register.type]}"
        case Variable() as variable if not space:
            offset = to_generic(offset, _SPACES[variable.space])
    read = decoder.bits_reader(kind, operand.base)
    offset = values.STORAGE[kind].type(values.literal(offset, kind))
    return lambda threads: (read(threads) + offset).astype(np.uint64, copy=False)


def _elements(decoder):
    count = int((decoder.accept("v2", "v4", "v8") or "v1")[1:])
    elements = decoder.elements()
    if len(elements) != count:
        raise EmulatorError(f"expected {count} elements")
    return elements


@OPCODES("ld", "ldu")
def load_instruction(decoder):
    space, strong = _qualifiers(decoder)
    decoder.accept("nc")
    kind = decoder.expect(*values.WORDS, *values.BYTES)
    writers = [decoder.bits_writer(kind, element) for element in _elements(decoder)]
    read_address = address_reader(decoder, space)

    def execute(threads):
        addresses = read_address(threads)
        rows = load(threads, space, addresses, len(writers) * BITS[kind] // 8).view(values.STORAGE[kind])
        if strong:
            threads.block.poll(decoder, addresses, rows)
        for write, column in zip(writers, rows.T, strict=True):
            write(threads, column)

    return execute


@OPCODES("st")
def store_instruction(decoder):
    space, _ = _qualifiers(decoder)
    kind = decoder.expect(*values.WORDS, *values.BYTES)
    read_address = address_reader(decoder, space)
    readers = [decoder.bits_reader(kind, element) for element in _elements(decoder)]
    return lambda threads: store(
        threads, space, read_address(threads), np.stack([read(threads) for read in readers], 1)
    )


@OPCODES("atom", "red")
def atomic(decoder):
    space, _ = _qualifiers(decoder)
    name = decoder.expect(*_ATOMICS)
    kind = decoder.expect(*values.HALVES) if decoder.accept("noftz") else decoder.expect(*values.WORDS)
    write = decoder.bits_writer(kind, None if decoder.opcode == "atom" else "_")
    read_address = address_reader(decoder, space)
    readers = [decoder.reader(kind) for _ in range(2 if name == "cas" else 1)]

    def update(old, *operands):
        if kind == "f32" and space != "shared":  # the memory system's adder has no denormals
            return numerics.flush(numerics.flush(old) + numerics.flush(*operands))
        return _ATOMICS[name](old, *operands)

    def execute(threads):
        addresses, operands = read_address(threads), [read(threads) for read in readers]
        if space == "local" or (addresses >> WINDOW_BITS == WINDOWS.index("local")).any():
            raise EmulatorError("atomic operation on local memory")
        _, first, cell_of = np.unique(addresses, return_index=True, return_inverse=True)
        owners = threads.where(first)
        cells = load(owners, space, addresses[first], BITS[kind] // 8).view(values.STORAGE[kind]).ravel()
        old = np.empty(len(addresses), cells.dtype)
        for turn in _turns(cell_of):
            old[turn] = cells[cell_of[turn]]
            new = update(values.decode(old[turn], kind), *[operand[turn] for operand in operands])
            cells[cell_of[turn]] = values.encode(new, kind)
        store(owners, space, addresses[first], cells)
        threads.block.poll(decoder, addresses, old)
        write(threads, old)

    return execute


def _turns(cells):
    """Splits the positions of `cells` into successive groups, in none of which a cell occurs twice."""
    order = np.argsort(cells, kind="stable")
    turn = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    return [order[turn == number] for number in range(turn.max() + 1)]


@OPCODES("cvta")
def convert_address(decoder):
    direction = -1 if decoder.accept("to") else 1
    window = to_generic(0, _SPACES[decoder.expect(*_SPACES)])
    kind = decoder.expect("u64")
    return decoder.pure(lambda address: address + values.literal(direction * window, kind), kind, kind)


@OPCODES("isspacep")
def is_in_space(decoder):
    window = WINDOWS.index(decoder.expect(*WINDOWS))
    return decoder.pure(lambda address: address >> WINDOW_BITS == window, "pred", "u64")


@OPCODES("membar", "fence")
def fence(decoder):
    decoder.accept(*_ORDERS)
    decoder.expect("gl", *_SCOPES)
    return lambda threads: None


@OPCODES("prefetch", "prefetchu")
def prefetch(decoder):
    decoder.expect("L1", "L2", "L2::evict_last", "L2::evict_normal")
    address_reader(decoder, decoder.accept("global"))
    return lambda threads: None


@OPCODES("griddepcontrol")
def order_grids(decoder):
    decoder.expect("wait", "launch_dependents")  # one grid runs at a time
    return lambda threads: None
