"""Random programs for a block of 64 threads, for comparison with their model in NumPy.

A program loads awkward values into variables, and stores a few expressions of them, some under branches and in loops
that lanes leave at different times. Any operand of any operation may be a shuffle or a vote. Each program keeps to a
few types, so that its operations feed one another. Odd seeds are in the HIP dialect.
"""

import functools
import random
from collections import defaultdict

import numpy as np

from tests.random_programs import operations, vectors, warps
from tests.random_programs.operations import cast, exactly
from tests.random_programs.tree import (
    THREAD,
    Assign,
    Branch,
    Declare,
    Expression,
    Indeterminate,
    Loop,
    Program,
    Store,
    constant,
    load,
    variable,
)
from tests.random_programs.values import (
    BOOL,
    DOUBLE,
    FLOAT,
    FLOATS,
    HALF,
    I32,
    I64,
    INTEGERS,
    PAIRS,
    SCALARS,
    THREADS,
    U32,
    U64,
    VECTORS,
    Vector,
)

STATEMENTS = 7
SUFFIXES = {"cuda": "cu", "hip": "hip"}
COMMON_TYPES = [*INTEGERS, I32, U32, *FLOATS, FLOAT, HALF, *PAIRS]


@functools.cache
def tables(dialect):
    """For each family of operations, those that give each type."""
    families = {
        "operator": [*operations.operators(dialect), *vectors.operators(dialect)],
        "function": operations.functions(),
        "conversion": operations.conversions(),
        "bit cast": operations.bit_casts(),
        "member": vectors.all_members(),
        "select": map(operations.select, SCALARS + VECTORS),
    }
    by_result = {family: defaultdict(list) for family in families}
    for family, rows in families.items():
        for row in rows:
            by_result[family][row.result].append(row)
    return by_result


FAMILY_WEIGHTS = {"operator": 10, "function": 3, "conversion": 4, "bit cast": 1, "member": 2, "select": 1}


def apply(operation, *operands):
    return Expression(operation, operands)


def converted(kind, expression):
    return expression if expression.type is kind else apply(cast(kind, expression.type), expression)


def low_bits(expression, mask):
    return apply(exactly(expression.type, f"{{}} & {mask}", [expression.type], lambda a: a & mask), expression)


class Generator:
    def __init__(self, source_of_chance, dialect, warp_size, lockstep):
        self.random, self.choice = source_of_chance, source_of_chance.choice
        self.numbers = np.random.default_rng(self.random.getrandbits(64))
        self.dialect, self.warp_size = dialect, warp_size
        self.types = [self.choice((I32, U32, FLOAT)), *self.random.sample(COMMON_TYPES, 2)]
        if self.chance(0.4):
            vector = self.choice(VECTORS)
            self.types[1:] = vector, vector.element
        self.inputs, self.declarations, self.counters = [], [], []
        self.variables, self.assigned = defaultdict(list), {}
        self.names = self.output_rows = 0
        self.everyone = self.mask = "0xffffffffu" if warp_size == 32 else "~0ull"
        # Without lockstep, only a mask says which lanes take part in a call under a branch.
        if lockstep and self.chance(0.5):
            self.everyone = self.mask = None

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    # Leaves.

    def load(self, kind, index):
        with np.errstate(all="ignore"):
            values = kind.sample(self.numbers)
        self.inputs.append((kind, values))
        return apply(load(kind, len(self.inputs) - 1, values), index)

    def variable(self, kind):
        """Some are the same in every lane, which puts them in AMD's scalar registers."""
        if not self.variables[kind] or self.chance(0.4 / len(self.variables[kind])):
            index = constant(U32, self.random.randrange(THREADS)) if self.chance(0.15) else THREAD
            self.declarations.append(Declare(self.name("v"), self.load(kind, index)))
            self.variables[kind].append(self.declarations[-1].name)
        return variable(kind, self.choice(self.variables[kind]))

    def constant(self, kind):
        with np.errstate(all="ignore"):
            return constant(kind, self.choice(kind.awkward))

    # Operations between lanes.

    def call_mask(self):
        return None if self.mask == self.everyone and self.chance(0.5) else self.mask

    def distance(self, direction):
        if self.counters and self.chance(0.5):
            return apply(exactly(U32, "1u << {}", [U32], lambda count: 1 << count), self.choice(self.counters))
        if self.chance(0.75):
            usual = (1, 1, 1, 2, 2, 3, 4, 7, 8, 15, 16, 31, 32)
            return constant(U32, self.choice(usual) if self.chance(0.8) else self.random.randrange(70))
        number = (
            self.variable(U32)
            if self.chance(0.6)
            else apply(self.row("operator", U32, [U32] * 2), THREAD, self.constant(U32))
        )
        return low_bits(number, self.choice((3, 31, 127))) if direction and self.dialect == "hip" else number

    def width(self):
        if self.chance(0.1):
            power = exactly(U32, f"{self.warp_size} >> ({{}} & 3)", [U32], lambda count: self.warp_size >> (count & 3))
            return apply(power, self.variable(U32))
        return constant(U32, self.warp_size >> self.choice((0, 0, 0, 0, 1, 1, 2, 2, 3, 4, 5)))

    def shuffle(self, kind, depth):
        direction = self.choice((*warps.SHUFFLES, "_xor"))
        operation = warps.shuffle(kind, direction, self.call_mask(), self.dialect)
        return apply(operation, self.expression(kind, depth), self.distance(direction), self.width())

    def vote(self, depth):
        if self.chance(0.2):
            return apply(self.choice(warps.votes(self.call_mask(), I32)), self.expression(I32, depth))
        return apply(self.choice(warps.votes(self.call_mask())), self.condition(depth))

    def match(self, depth):
        """Its keys are few, so that some lanes match."""
        kind = self.choice((I32, U64, FLOAT, DOUBLE))
        key = converted(kind, low_bits(self.expression(U64, depth), self.choice((1, 3, 1 << 40 | 1))))
        return apply(self.choice(warps.matches(kind, self.call_mask())), key)

    def reduction(self, depth):
        kind = self.choice((I32, U32, I64, U64) if self.dialect == "hip" else (I32, U32))
        return self.fill(self.choice(warps.reductions(kind, self.choice(list(warps.REDUCTIONS)), self.mask)), depth)

    def between_lanes(self, kind, depth):
        if isinstance(kind, Vector) or self.chance(0.8):
            return self.shuffle(kind, depth)
        return converted(kind, self.random.choices((self.vote, self.match, self.reduction), (8, 1, 1))[0](depth))

    # Expressions.

    def row(self, family, kind, parameters):
        return self.choice([row for row in tables(self.dialect)[family][kind] if list(row.parameters) == parameters])

    def operation(self, kind):
        """Mostly one whose operands have the program's own types."""
        while True:
            family = self.random.choices(list(FAMILY_WEIGHTS), FAMILY_WEIGHTS.values())[0]
            if rows := tables(self.dialect)[family][kind]:
                row = self.choice(rows)
                if row.parameters[-1] in (kind, *self.types) or self.chance(0.7 if family == "conversion" else 0.2):
                    return row

    def fill(self, operation, depth):
        """One operand at least is not a constant."""
        varying = self.random.randrange(len(operation.parameters))
        operands = []
        for position, kind in enumerate(operation.parameters):
            if position != varying and not isinstance(kind, Vector) and self.chance(0.25):
                operands.append(self.constant(kind))
            else:
                operands.append(self.operand(kind, depth - 1, may_multiply=not operation.is_sum))
        return apply(operation, *operands)

    def operand(self, kind, depth, may_multiply=True):
        while True:
            crosses = depth >= 0 and self.chance(0.35)
            operand = self.between_lanes(kind, depth - 1) if crosses else self.expression(kind, depth)
            if may_multiply or not operand.has_product:
                return operand

    def expression(self, kind, depth):
        if depth > 0 and self.chance(0.8):
            return self.fill(self.operation(kind), depth)
        if self.chance(0.05):
            return self.load(kind, self.variable(U32))
        return self.variable(kind)

    def chain(self):
        """Conversions of conversions, mostly to and from floats, of what may be a product or a negation."""
        kinds = [
            self.choice([*FLOATS, FLOAT] if self.chance(0.55) else SCALARS) for _ in range(self.random.randint(3, 5))
        ]
        value = self.expression(kinds[0], self.choice((0, 1)))
        for kind in kinds[1:]:
            if kind is not value.type:
                value = apply(self.row("conversion", kind, [value.type]), value)
        return value

    def condition(self, depth):
        if self.chance(0.6):
            return self.fill(self.operation(BOOL), depth)
        mask, bound = self.choice((1, 3, 12, 16, 31, 32, 63)), self.random.randrange(THREADS)
        form = f"({{}} & {mask}) <= {bound & mask}"
        return apply(exactly(BOOL, form, [U32], lambda thread: thread & mask <= bound & mask), THREAD)

    # Statements.

    def store(self, value):
        self.output_rows += 1
        return Store(self.output_rows - 1, value)

    def assignment(self):
        kind = self.choice(self.types)
        target = self.variable(kind)
        self.assigned[str(target)] = target
        return Assign(str(target), self.operand(kind, 2, may_multiply=False))

    def under(self, mask, make, *arguments):
        """Makes a part of the program that only the lanes in `mask` run."""
        outer = self.mask
        self.mask = outer and mask
        part = make(*arguments)
        self.mask = outer
        return part

    def block(self, depth, least=1):
        return tuple(self.statement(depth - 1, assigning=0.6) for _ in range(self.random.randint(least, least + 1)))

    def branch(self, depth):
        name, condition = self.name("c"), self.condition(1)
        then, otherwise = (
            self.under(f"{name}_then", self.block, depth),
            self.under(f"{name}_else", self.block, depth, 0),
        )
        return Branch(name, self.mask, condition, then, otherwise)

    def loop(self, depth):
        name = self.name("n")
        self.counters.append(variable(U32, name))
        parts = self.under(f"{name}_mask", lambda: (self.block(depth), self.staying(), self.block(depth, 0)))
        self.counters.pop()
        return Loop(name, self.mask, self.random.randint(2, 5), *parts)

    def staying(self):
        if self.chance(0.4):
            return self.choice((self.condition(1), constant(BOOL, True)))
        below = exactly(BOOL, "{} < ({} & 3)", [U32, U32], lambda count, limit: count < limit & 3)
        return apply(below, self.counters[-1], self.choice((THREAD, self.variable(U32))))

    def statement(self, depth, assigning=0.1):
        if depth > 0 and self.chance(0.07 * depth):
            return self.choice((self.branch, self.loop))(depth)
        if self.chance(assigning):
            return self.assignment()
        if self.chance(0.2):
            return self.store(self.chain())
        kind = self.choice((*self.types, *self.types, BOOL))
        return self.store(self.fill(self.operation(kind), self.choice((1, 1, 2, 2, 3))))

    def program(self, name):
        body = [self.statement(2) for _ in range(STATEMENTS)]
        body += [self.store(target) for target in self.assigned.values()]
        statements = (*self.declarations, *body)
        return Program(name, SUFFIXES[self.dialect], self.warp_size, tuple(self.inputs), self.output_rows, statements)


def generate(device, seed):
    """A program whose every branch the model can decide, and its expected outputs."""
    source_of_chance = random.Random(seed)
    dialect = "hip" if seed % 2 else "cuda"
    while True:
        generator = Generator(source_of_chance, dialect, device.warp_size, lockstep=device.name != "cuda")
        program = generator.program(f"seed{seed}")
        try:
            return program, program.model().outputs
        except Indeterminate:
            continue
