"""A many-lane program as a tree. Each node writes its own source, and runs itself on all lanes at once in NumPy.

Some results are unspecified: a shuffle from an idle lane, the bits of a NaN. The model marks such lanes as not known,
the mark spreads to whatever is computed from them, and they are not compared.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tests.random_programs.values import EXTENDED_VECTORS, THREADS, U32, from_bytes, in_any_element, to_bytes

ROW = 16 * THREADS  # the bytes that each input and each output has to itself
UNTOUCHED = 0x5E
EVERY_LANE = np.ones(THREADS, bool)

PRELUDE = """\
using i8 = signed char; using u8 = unsigned char; using i16 = short; using u16 = unsigned short;
using i32 = int; using u32 = unsigned; using i64 = long long; using u64 = unsigned long long;
"""
# A program gets those that it names. With these an operand is evaluated once, and by every lane.
DEFINITIONS = {
    "pick": "template <class T> __device__ T pick(bool c, T a, T b) { return c ? a : b; }",
    "lesser": "template <class T> __device__ T lesser(T a, T b) { return a < b ? a : b; }",
    "greater": "template <class T> __device__ T greater(T a, T b) { return a > b ? a : b; }",
    "distance": "template <class T> __device__ T distance(T a, T b) { return a > b ? a - b : b - a; }",
    "carries": "template <class T> __device__ bool carries(T a, T b) { return T(a + b) < a; }",
    "add_clamped": "template <class T> __device__ T add_clamped(T a, T b) { return T(a + b) < a ? T(-1) : T(a + b); }",
    "sub_clamped": "template <class T> __device__ T sub_clamped(T a, T b) { return a > b ? a - b : 0; }",
    "merge": "template <class T> __device__ T merge(T m, T a, T b) { return (m & a) | (~m & b); }",
    "replace": "template <class V, class T> __device__ V replace(V v, u32 i, T x) { v[i] = x; return v; }",
    "all_match": "template <class M, class T> __device__ u64 all_match(M m, T x) "
    "{ int same; u64 lanes = __match_all_sync(m, x, &same); return lanes - same; }",
} | {
    kind.name: f"typedef {kind.element.name} {kind.name} __attribute__((ext_vector_type({kind.length})));"
    for kind in EXTENDED_VECTORS
}


class Indeterminate(Exception):
    """A branch depends on an unspecified value, so the model cannot say what the program does."""


class Lanes(NamedTuple):
    values: np.ndarray
    known: np.ndarray = EVERY_LANE


class Machine:
    """The model's state. For each row of the output, `outputs` has the statement that stores it and its `Lanes`."""

    def __init__(self, warp_size):
        self.warp_size, self.active = warp_size, EVERY_LANE
        self.variables, self.outputs = {}, {}

    def merge(self, old, new):
        return Lanes(np.where(self.active, new.values, old.values), np.where(self.active, new.known, old.known))

    def test(self, condition):
        holds, known = condition.evaluate(self)
        if not known[self.active].all():
            raise Indeterminate
        return holds & self.active

    def run(self, statements, active):
        outer, self.active = self.active, active
        for statement in statements:
            statement.run(self)
        self.active = outer


class Operation(NamedTuple):
    """`form` has a `{}` for each parameter. `rule` takes the machine and the operands' `Lanes`, and gives `Lanes`.

    A compiler may fuse a product with a later sum, so a plain sum of floats is never given such an operand.
    """

    result: object
    form: str
    parameters: tuple
    rule: Callable
    is_product: bool = False
    is_sum: bool = False


def operation(result, form, parameters, function, unspecified=None, **traits):
    """An operation within a lane. Both functions take the operands' values, and `unspecified` flags lanes."""

    def rule(machine, *operands):
        values = [operand.values for operand in operands]
        known = np.logical_and.reduce([EVERY_LANE, *(operand.known for operand in operands)])
        if unspecified:
            known = known & ~in_any_element(unspecified(*values))
        return Lanes(function(*values), known)

    return Operation(result, form, tuple(parameters), rule, **traits)


class Expression(NamedTuple):
    operation: Operation
    operands: tuple = ()

    @property
    def type(self):
        return self.operation.result

    @property
    def has_product(self):
        return self.operation.is_product or any(operand.has_product for operand in self.operands)

    def __str__(self):
        return self.operation.form.format(*self.operands)

    def evaluate(self, machine):
        return self.operation.rule(machine, *(operand.evaluate(machine) for operand in self.operands))


def leaf(kind, text, values):
    return Expression(Operation(kind, text, (), lambda machine: Lanes(values)))


def constant(kind, value):
    return leaf(kind, kind.literal(value), np.full(THREADS, value, kind.dtype))


def variable(kind, name):
    return Expression(Operation(kind, name, (), lambda machine: machine.variables[name]))


def load(kind, row, values):
    """Reads an input at the index that is its operand."""
    form = f"((const {kind.name} *)(in + {row * ROW}))[{{}} % {THREADS}]"
    return operation(kind, form, [U32], lambda index: values[..., index % THREADS])


THREAD = leaf(U32, "thread", np.arange(THREADS, dtype=np.uint32))


def indented(statements):
    return [f"    {line}" for statement in statements for line in statement.lines()]


@dataclass(frozen=True)
class Declare:
    name: str
    value: Expression

    def lines(self):
        return [f"{self.value.type.name} {self.name} = {self.value};"]

    def run(self, machine):
        machine.variables[self.name] = self.value.evaluate(machine)


@dataclass(frozen=True)
class Assign:
    name: str
    value: Expression

    def lines(self):
        return [f"{self.name} = {self.value};"]

    def run(self, machine):
        machine.variables[self.name] = machine.merge(machine.variables[self.name], self.value.evaluate(machine))


@dataclass(frozen=True)
class Store:
    row: int
    value: Expression

    def lines(self):
        return [f"(({self.value.type.name} *)(out + {self.row * ROW}))[thread] = {self.value};"]

    def run(self, machine):
        kind = self.value.type
        untouched = Lanes(from_bytes(kind, np.full((THREADS, kind.size), UNTOUCHED, np.uint8)))
        _, before = machine.outputs.get(self.row, (self, untouched))
        machine.outputs[self.row] = self, machine.merge(before, self.value.evaluate(machine))


@dataclass(frozen=True)
class Branch:
    """Given the `mask` of the lanes that arrive, it declares `name_then` and `name_else`, those of its two arms."""

    name: str
    mask: str | None
    condition: Expression
    then: tuple
    otherwise: tuple

    def lines(self):
        name, mask = self.name, self.mask
        lines = [f"bool {name} = {self.condition};"]
        if mask:
            lines.append(f"auto {name}_then = __ballot_sync({mask}, {name}), {name}_else = {mask} & ~{name}_then;")
        return [*lines, f"if ({name}) {{", *indented(self.then), "} else {", *indented(self.otherwise), "}"]

    def run(self, machine):
        taken = machine.test(self.condition)
        machine.run(self.then, taken)
        machine.run(self.otherwise, machine.active & ~taken)


@dataclass(frozen=True)
class Loop:
    """Counts in `name`. A lane leaves between the body's two parts, unless the condition holds.

    Given the `mask` of the lanes that arrive, it keeps those that remain in `name_mask`.
    """

    name: str
    mask: str | None
    limit: int
    before: tuple
    condition: Expression
    after: tuple

    def lines(self):
        name = self.name
        opening = [f"for (u32 {name} = 0; {name} < {self.limit}; ++{name}) {{"]
        test = [f"    bool stays = {self.condition};"]
        if self.mask:
            opening.insert(0, f"auto {name}_mask = {self.mask};")
            test.append(f"    {name}_mask = __ballot_sync({name}_mask, stays);")
        return [*opening, *indented(self.before), *test, "    if (!stays) break;", *indented(self.after), "}"]

    def run(self, machine):
        outer = machine.active
        for count in range(self.limit):
            machine.variables[self.name] = Lanes(np.full(THREADS, count, np.uint32))
            machine.run(self.before, machine.active)
            machine.active = machine.test(self.condition)
            machine.run(self.after, machine.active)
        machine.active = outer


@dataclass(frozen=True)
class Program:
    name: str
    suffix: str  # of the file's name, which chooses the dialect
    warp_size: int
    inputs: tuple  # the type and the values of each row
    output_rows: int
    statements: tuple

    def kernel(self):
        opening = f"__global__ void {self.name}(const u8 *__restrict__ in, u8 *out) {{"
        return "\n".join([opening, "    u32 thread = threadIdx.x;", *indented(self.statements), "}\n"])

    def buffers(self):
        """The kernel's two arguments."""
        given = np.zeros((len(self.inputs), ROW), np.uint8)
        for row, (kind, values) in zip(given, self.inputs, strict=True):
            row[: THREADS * kind.size] = to_bytes(kind, values).ravel()
        return given, np.full((self.output_rows, ROW), UNTOUCHED, np.uint8)

    def model(self):
        """The machine after it has run the program."""
        machine = Machine(self.warp_size)
        with np.errstate(all="ignore"):
            machine.run(self.statements, EVERY_LANE)
        return machine


def source(programs):
    kernels = "".join(program.kernel() for program in programs)
    return PRELUDE + "".join(f"{text}\n" for name, text in DEFINITIONS.items() if name in kernels) + kernels
