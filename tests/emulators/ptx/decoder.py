"""Turns an instruction into a function of the threads that execute it.

Each opcode has a builder, which takes from a `Decoder` the modifiers and operands that it understands. Whatever is left
over is an error, so nothing is ever ignored.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tests.emulators import EmulatorError
from tests.emulators.ptx import values
from tests.emulators.ptx.machine import MAX_THREADS, SPECIAL_REGISTERS
from tests.emulators.ptx.syntax import BITS, Function, Not, Register, Variable


class Opcodes(dict):
    """Builders by opcode, filled by using the table as a decorator."""

    def __call__(self, *opcodes):
        def register(builder):
            self.update(dict.fromkeys(opcodes, builder))
            return builder

        return register


class Step(NamedTuple):
    execute: Callable
    guard: Callable | None
    targets: list[int] | None  # where `execute` may send the threads, or None if they simply go on


class Decoder:
    def __init__(self, instruction, index):
        self.instruction = instruction
        self.index = index
        self.opcode, *self.modifiers = instruction.mnemonic.split(".")
        self.operands = list(instruction.operands)
        self.targets = None

    def step(self, builder):
        execute = builder(self)
        if self.modifiers:
            raise EmulatorError(f"unknown modifier .{self.modifiers[0]}")
        if self.operands:
            raise EmulatorError("too many operands")
        guard = self.instruction.guard
        return Step(execute, guard and self.reader("pred", guard), self.targets)

    def accept(self, *choices):
        """Takes the first modifier that is one of `choices`, if there is one."""
        found = next((modifier for modifier in self.modifiers if modifier in choices), None)
        if found:
            self.modifiers.remove(found)
        return found

    def expect(self, *choices):
        if found := self.accept(*choices):
            return found
        raise EmulatorError(f"unknown modifier: expected one of {', '.join(choices)}")

    def operand(self):
        if not self.operands:
            raise EmulatorError("too few operands")
        return self.operands.pop(0)

    def elements(self):
        """The next operand as a list, whether or not it is written as one."""
        operand = self.operand()
        return operand if isinstance(operand, list) else [operand]

    def lookup(self, name, *kinds):
        symbol = self.instruction.scope.get(name) if isinstance(name, str) else None
        if not isinstance(symbol, kinds):
            raise EmulatorError(f"{name} is not a declared {' or '.join(kind.__name__.lower() for kind in kinds)}")
        return symbol

    def pure(self, function, result, *sources):
        """The instruction `d = function(a, b, ...)`, with operands of the given types."""
        write, readers = self.writer(result), [self.reader(kind) for kind in sources]
        return lambda threads: write(threads, function(*[read(threads) for read in readers]))

    def reader(self, kind, operand=None):
        read = self.bits_reader(kind, operand)
        return lambda threads: values.decode(read(threads), kind)

    def writer(self, kind, operand=None):
        write = self.bits_writer(kind, operand)
        return lambda threads, results: write(threads, values.encode(results, kind))

    def bits_reader(self, kind, operand=None):
        operand = self.operand() if operand is None else operand
        storage = values.STORAGE[kind]
        if isinstance(operand, Not):
            read = self.bits_reader("pred", operand.operand)
            return lambda threads: ~read(threads)
        if not isinstance(operand, str):
            constant = _constant(values.literal(operand, kind), storage)
            return lambda threads: constant[: len(threads.lanes)]
        if special := SPECIAL_REGISTERS.get(operand):
            return lambda threads: np.full(len(threads.lanes), special(threads.block, threads.lanes)).astype(storage)
        symbol = self.lookup(operand, Register, Variable, Function)
        if not isinstance(symbol, Register):
            return lambda threads: np.full(len(threads.lanes), threads.frame.address(symbol), storage)
        self._check_width(operand, symbol, kind)
        return lambda threads: threads.frame.registers[symbol][threads.lanes].astype(storage, copy=False)

    def bits_writer(self, kind, operand=None):
        operand = self.operand() if operand is None else operand
        if operand == "_":
            return lambda threads, bits: None
        register = self.lookup(operand, Register)
        self._check_width(operand, register, kind)
        extends_sign = kind[0] == "s" and BITS[kind] < BITS[register.type]

        def write(threads, bits):
            threads.frame.registers[register][threads.lanes] = values.decode(bits, kind) if extends_sign else bits

        return write

    def _check_width(self, name, register, kind):
        may_be_wider = self.opcode in ("ld", "ldu", "st", "cvt")
        if BITS[register.type] < BITS[kind] or (BITS[register.type] > BITS[kind] and not may_be_wider):
            raise EmulatorError(f"{name} is a .{register.type} register, used as .{kind}")


@functools.cache
def _constant(bits, storage):
    array = np.full(MAX_THREADS, bits, storage)
    array.flags.writeable = False
    return array
