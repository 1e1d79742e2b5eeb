"""Branches, calls and exits, and the functions that the driver supplies."""

import sys

import numpy as np

from tests.emulators import EmulatorError, Trap, printf
from tests.emulators.memory import junk
from tests.emulators.ptx import access
from tests.emulators.ptx.decoder import Opcodes
from tests.emulators.ptx.syntax import BranchTargets, Label, Variable

OPCODES = Opcodes()


@OPCODES("bra")
def branch(decoder):
    decoder.accept("uni")
    target = decoder.lookup(decoder.operand(), Label).index
    decoder.targets = [target]
    return lambda threads: threads.block.go(threads, decoder.index, target)


@OPCODES("brx")
def branch_indexed(decoder):
    decoder.expect("idx")
    decoder.accept("uni")
    read = decoder.reader("u32")
    decoder.targets = [
        decoder.lookup(name, Label).index for name in decoder.lookup(decoder.operand(), BranchTargets)[0]
    ]

    def execute(threads):
        choices = read(threads)
        if choices.max() >= len(decoder.targets):
            raise EmulatorError(f"there is no branch target {choices.max()}")
        for choice in np.unique(choices):
            threads.block.go(threads.where(choices == choice), decoder.index, decoder.targets[choice])

    return execute


@OPCODES("ret", "exit")
def leave(decoder):
    decoder.accept("uni")
    decoder.targets = []
    returns = decoder.opcode == "ret"
    return lambda threads: ((returns and threads.frame.on_return) or threads.block.exit)(threads)


@OPCODES("trap", "brkpt")
def trap(decoder):
    decoder.targets = []

    def execute(threads):
        raise Trap("trap")

    return execute


@OPCODES("nanosleep")
def sleep(decoder):
    decoder.reader(decoder.expect("u32"))
    return lambda threads: None


@OPCODES("call")
def call(decoder):
    def variables():
        names = decoder.operand() if decoder.operands and isinstance(decoder.operands[0], list) else []
        return [decoder.lookup(name, Variable) for name in names]

    decoder.accept("uni")
    results, read_callee, arguments = variables(), decoder.reader("u64"), variables()
    del decoder.operands[:1]  # the prototype of an indirect call; the callee's own is checked instead
    decoder.targets = [decoder.index + 1]

    def start(caller, function):
        block = caller.block

        def resume(callee):
            _copy(callee, function.results, caller.frame, results)
            block.go(caller._replace(lanes=callee.lanes), decoder.index, decoder.index + 1)

        if function.body is None:
            _call_driver(caller, function.name, arguments, results)
            block.go(caller, decoder.index, decoder.index + 1)
        else:
            callee = block.call(caller, decoder.index, block.launch.module.code(function), resume)
            _copy(caller, arguments, callee.frame, function.parameters)

    def execute(threads):
        addresses = read_callee(threads)
        for address in np.unique(addresses):
            start(threads.where(addresses == address), threads.block.launch.module.function_at(int(address)))

    return execute


def _copy(threads, sources, frame, destinations):
    if [variable.size for variable in sources] != [variable.size for variable in destinations]:
        raise EmulatorError("the call does not match the function's signature")
    stack = threads.block.stack
    for source, destination in zip(sources, destinations, strict=True):
        stack[threads.lanes, frame.span(destination)] = stack[threads.lanes, threads.frame.span(source)]


def _call_driver(threads, name, arguments, results):
    if name not in _DRIVER_FUNCTIONS:
        raise EmulatorError(f"call to the undefined function {name}")
    for position, lane in enumerate(threads.lanes):
        stack = threads.block.stack[lane]
        numbers = [int.from_bytes(stack[threads.frame.span(argument)], "little") for argument in arguments]
        value = _DRIVER_FUNCTIONS[name](threads.where([position]), *numbers)
        for result in results:
            stack[threads.frame.span(result)] = list(value.to_bytes(result.size, "little"))


def _read(thread, address, size):
    return access.load(thread, None, np.array([address], np.uint64), size).tobytes()


def _string(thread, address):
    text = b""
    while not text.endswith(b"\0"):
        text += _read(thread, address + len(text), 1)
    return text[:-1]


def _vprintf(thread, template, cursor):
    count = 0

    def take(size):
        nonlocal cursor, count
        cursor += -cursor % size + size
        count += 1
        return _read(thread, cursor - size, size)

    def take_string():
        address = int.from_bytes(take(8), "little")
        return _string(thread, address) if address else b"(null)"

    sys.stdout.write(printf.render(_string(thread, template), take, take_string))
    return count


def _assert_fail(thread, condition, file, line, function, character_size):
    condition, file, function = (_string(thread, text).decode(errors="replace") for text in (condition, file, function))
    raise Trap(f"{file}:{line}: {function}: Assertion `{condition}` failed")


def _malloc(thread, size):
    if size > 8 << 20:
        return 0
    block = junk(size + 1)[:size]
    thread.block.launch.module.memory.map(block)  # for later launches
    return thread.block.memories["global"].map(block)


_DRIVER_FUNCTIONS = {
    "malloc": _malloc,
    "free": lambda thread, address: None,
    "vprintf": _vprintf,
    "__assertfail": _assert_fail,
}
