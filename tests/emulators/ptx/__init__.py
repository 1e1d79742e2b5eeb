"""An interpreter for the PTX that LLVM and NVRTC emit, which refuses whatever it does not know.

`syntax` reads the text, `decoder` and the tables of opcodes turn instructions into NumPy operations over many threads,
and `machine` runs them one block at a time. Races are not detected, and `.approx` results are not approximate.
"""

import itertools
import math

import numpy as np

from tests.emulators import EmulatorError
from tests.emulators.memory import Memory, junk
from tests.emulators.ptx import access, asynchronous, collectives, control, floats, flow, integers, syntax, values
from tests.emulators.ptx.decoder import Decoder
from tests.emulators.ptx.machine import FIRST_ADDRESS, MAX_THREADS, Block, Launch, align, to_generic

_OPCODES = access.OPCODES | collectives.OPCODES | control.OPCODES | floats.OPCODES | integers.OPCODES
_OPCODES |= asynchronous.OPCODES
_GAP = 256  # unmapped bytes between variables, so that an overrun faults


class Module:
    """A loaded PTX module. A block that executes more than `max_steps` instructions is taken to hang."""

    def __init__(self, data, max_steps=2_000_000):
        self.max_steps = max_steps
        self.symbols = syntax.parse(data.decode().rstrip("\0"))
        functions = [symbol for symbol in self.symbols.values() if isinstance(symbol, syntax.Function)]
        variables = [symbol for symbol in self.symbols.values() if isinstance(symbol, syntax.Variable)]
        variables += [variable for function in functions for variable in function.variables]
        self._functions = dict(zip(itertools.count(FIRST_ADDRESS["code"], 16), functions))
        for address, function in self._functions.items():
            function.address = address
        self._code = {}
        self._storage = {}
        self.memory = Memory()  # a caller maps here any array that kernels reach only through a stored pointer
        self.constants = Memory("constant")
        self.shared = [variable for variable in variables if variable.space == "shared"]
        self._allocate(variables)

    def variable(self, symbol):
        """The bytes of a `.global` or `.const` variable, as a writable array."""
        if self.symbols.get(symbol) not in self._storage:
            raise EmulatorError(f"there is no variable {symbol}")
        return self._storage[self.symbols[symbol]]

    def launch(self, symbol, grid, block, args, shared_mem=0):
        """Runs a kernel. An argument is its bytes, a NumPy scalar, or an array, which is passed by its address."""
        kernel = self.symbols.get(symbol)
        if not (isinstance(kernel, syntax.Function) and kernel.is_kernel):
            raise EmulatorError(f"there is no kernel {symbol}")
        if not 0 < math.prod(block) <= math.prod(kernel.tuning.get("maxntid", [MAX_THREADS])):
            raise EmulatorError(f"{symbol} cannot run in a block of {block}")
        memory = self.memory.copy()
        arguments = [_pass(argument, memory) for argument in args]
        if (given := list(map(len, arguments))) != (wanted := [parameter.size for parameter in kernel.parameters]):
            raise EmulatorError(f"{symbol} takes arguments of {wanted} bytes, not {given}")
        launch = Launch(self, tuple(grid), tuple(block), shared_mem, memory)
        with np.errstate(all="ignore"):
            for index in itertools.product(*map(range, reversed(grid))):
                Block(launch, index[::-1]).run(self.code(kernel), arguments)

    def function_at(self, address):
        if address not in self._functions:
            raise EmulatorError(f"call to {address:#x}, which is not a function")
        return self._functions[address]

    def code(self, function):
        if function not in self._code:
            self._code[function] = Code(function)
        return self._code[function]

    def _allocate(self, variables):
        end = _lay_out([variable for variable in self.shared if variable.size], FIRST_ADDRESS["shared"], _GAP)
        for variable in self.shared:
            variable.address = variable.address or align(end, 1024)  # all dynamic shared arrays coincide
        _lay_out([variable for variable in variables if variable.space == "const"], FIRST_ADDRESS["const"], _GAP)
        for variable in variables:
            if variable.space in ("global", "const"):
                storage = self._storage[variable] = junk(variable.size, max(variable.alignment, 256))
                if variable.space == "const":
                    self.constants.map(storage, variable.address)
                else:
                    variable.address = self.memory.map(storage)
        for variable, storage in self._storage.items():
            storage[:] = 0
            initial = [self._initial_bits(value, variable.type) for value in variable.initializer]
            storage.view(values.STORAGE[variable.type])[: len(initial)] = initial

    def _initial_bits(self, value, kind):
        if not isinstance(value, syntax.Address):
            return values.literal(value, kind)
        target = self.symbols[value.base]
        address = target.address + value.offset
        if value.generic and target.space != "code":
            address = to_generic(address, target.space)
        return address if value.byte is None else address >> 8 * value.byte & 0xFF


class Code:
    """A function made ready to run."""

    def __init__(self, function):
        self.function = function
        self.body = [
            *function.body,
            syntax.Instruction("ret", [], None, {}, function.body[-1].line if function.body else 0),
        ]
        on_stack = [variable for variable in function.variables if variable.space in ("local", "param")]
        self.frame_size = max(_lay_out(on_stack, 0, 0), 1)  # so that endless recursion overflows
        self.frame_alignment = max([16, *(variable.alignment for variable in on_stack)])
        self.steps = [self._decode(index) for index in range(len(self.body))]
        self.joins = {target for step in self.steps for target in step.targets or ()}
        successors = [
            [index + 1] * (step.targets is None or step.guard is not None) + (step.targets or [])
            for index, step in enumerate(self.steps)
        ]
        self.ranks, self.repeat_ranks = flow.rank(successors)

    def describe(self, index):
        return f"`{self.body[index].mnemonic}` on PTX line {self.body[index].line}"

    def _decode(self, index):
        decoder = Decoder(self.body[index], index)
        is_float = set(decoder.modifiers) & set(values.FLOATS)
        builder = (is_float and floats.FLOAT_OPCODES.get(decoder.opcode)) or _OPCODES.get(decoder.opcode)
        try:
            if not builder:
                raise EmulatorError("unknown instruction")
            return decoder.step(builder)
        except EmulatorError as error:
            raise EmulatorError(f"{error}, at {self.describe(index)}") from None


def _lay_out(variables, address, gap):
    for variable in variables:
        variable.address = align(address, variable.alignment)
        address = variable.address + variable.size + gap
    return address


def _pass(argument, memory):
    if isinstance(argument, np.ndarray):
        argument = np.uint64(memory.map(argument))
    return argument if isinstance(argument, bytes) else argument.tobytes()
