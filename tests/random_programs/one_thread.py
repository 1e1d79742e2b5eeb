"""Random C++ programs that are free of undefined behaviour, for comparison with g++.

An operation that could be undefined is made safe where it is written: signed arithmetic gets small operands, a divisor
is made positive, a shift count and an index are masked, and a float is clamped before it becomes an integer.
Expressions have no side effects, so the order of evaluation does not matter. A pragma keeps products
of floats from being fused with sums.

One thread runs a program. In half of them the variables depend on its index, so that their branches are compiled as
ones that a warp's lanes may take differently.
"""

import random
from typing import NamedTuple

from tests.oracles import gxx


class Scalar(NamedTuple):
    name: str
    bits: int
    signed: bool


class Array(NamedTuple):
    element: "Scalar | Array | Struct"
    length: int


class Struct(NamedTuple):
    name: str
    fields: list  # of (name, type, width), where the width is None unless it is a bit-field


class Function(NamedTuple):
    name: str
    result: Scalar | Struct
    parameters: list


class Variable(NamedTuple):
    name: str
    type: Scalar | Array | Struct
    writable: bool = True


WIDTHS = {"char": 8, "short": 16, "int": 32, "long": 64, "long long": 64}
INTEGERS = [
    Scalar(f"{'' if signed else 'un'}signed {name}", bits, signed) for name, bits in WIDTHS.items() for signed in (1, 0)
]
BOOL, FLOAT, DOUBLE = Scalar("bool", 1, False), Scalar("float", 32, True), Scalar("double", 64, True)
INT = Scalar("signed int", 32, True)
SCALARS = [*INTEGERS, BOOL, FLOAT, DOUBLE, FLOAT]
COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")

PRELUDE = """#include "see.h"
#pragma STDC FP_CONTRACT OFF
// To a range that fits any integer type. A NaN becomes 0.
template <class T> __device__ constexpr T tame(T x) { return x > 0 && x < 127 ? x : x < 0 && x > -127 ? -x : 0; }
// Hides the sign of a NaN from the comparison.
template <class T> __device__ constexpr T settle(T x) { return x == x ? x : 1; }
#ifndef __CUDACC__
constexpr struct { int x = 0; } threadIdx;
#endif
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.choice = self.random.choice
        self.structs, self.functions, self.variables = [], [], []
        self.names = 0
        self.in_kernel = self.in_constant = False

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *makers):
        return self.choice(makers)()

    # Types and places.

    def type(self, arrays=True):
        if arrays and self.chance(0.2):
            return Array(self.type(self.chance(0.3)), self.random.randint(1, 3))
        return self.choice(self.structs if self.structs and self.chance(0.25) else SCALARS)

    def declarator(self, kind, name):
        return self.declarator(kind.element, f"{name}[{kind.length}]") if type(kind) is Array else f"{kind.name} {name}"

    def struct(self):
        fields = []
        for _ in range(self.random.randint(1, 4)):
            kind = self.type()
            narrow = kind in INTEGERS and kind.bits <= 32 and self.chance(0.4)
            fields.append((self.name("m"), kind, self.random.randint(1, kind.bits) if narrow else None))
        self.structs.append(Struct(self.name("S"), fields))
        members = " ".join(
            f"{self.declarator(kind, name)}{f' : {width}' * bool(width)};" for name, kind, width in fields
        )
        return f"struct {self.structs[-1].name} {{ {members} }};"

    def parts(self, text, kind, indices):
        """Every object within `text`, itself included, as (text, type, whether it is a bit-field)."""
        yield text, kind, False
        if type(kind) is Array:
            for index in indices(kind.length):
                yield from self.parts(f"{text}[{index}]", kind.element, indices)
        elif type(kind) is Struct:
            for name, member, width in kind.fields:
                yield from (
                    [(f"{text}.{name}", member, True)] if width else self.parts(f"{text}.{name}", member, indices)
                )

    def place(self, wanted, writable=False):
        """A random object of a type that `wanted` accepts, or None."""
        places = [
            part
            for variable in self.variables
            if variable.writable or not writable
            for part in self.parts(variable.name, variable.type, lambda length: [f"@ % {length}"])
            if wanted(part[1])
        ]
        if not places:
            return None
        text, kind, is_bit_field = self.choice(places)
        while "@" in text:
            text = text.replace(
                "@", f"unsigned({self.integer(0) if self.chance(0.4) else self.random.randrange(6)})", 1
            )
        return text, kind, is_bit_field

    # Expressions. Their types are left to the compiler, so that its promotions and conversions are under test.

    def literal(self):
        bits = self.choice((2, 4, 7, 8, 15, 16, 31, 32, 33, 63))
        value = self.choice((self.random.getrandbits(bits), (1 << bits) - 1, 1 << bits - 1))
        return self.choice((str, hex))(value) + self.choice(("", "", "", "u", "l", "ull"))

    def real_literal(self):
        """Never zero, since g++ gives `0.0 - n` the wrong sign when an unsigned `n` is 0."""
        return f"{self.random.uniform(0.25, 10) ** 2:.{self.choice((1, 9))}f}{self.choice(('', 'f'))}"

    def integer(self, depth, bit_field_prefix=""):
        if depth <= 0:
            place = self.chance(0.7) and self.place(lambda kind: kind in INTEGERS or kind == BOOL)
            return bit_field_prefix * place[2] + place[0] if place else self.literal()

        def operand():
            return self.integer(self.random.randrange(depth))

        def arm():
            """Unlike nvcc and clang, g++ does not promote a bit-field here by itself."""
            return self.integer(self.random.randrange(depth), "+")

        def small():
            return f"({self.choice(INTEGERS[:3]).name}){operand()}"

        def unsigned():
            return f"(unsigned {self.choice(('long', 'long long'))}){operand()}"

        def positive():
            return f"({operand()} & {self.choice(('7', '255u', '0xffffffffffl'))} | 1)"

        text = self.pick(
            lambda: f"{operand()} {self.choice('&|^')} {operand()}",
            lambda: f"{small()} {self.choice('+-*')} {small()}",
            lambda: f"{unsigned()} {self.choice('+-*')} {operand()}",
            lambda: f"(int){operand()} {self.choice('+-*')} (unsigned){operand()}",
            lambda: f"{operand()} {self.choice('/%')} {positive()}",
            lambda: f"{operand()} >> ({operand()} & 31)",
            lambda: self.choice(
                (f"(unsigned char){operand()} << ({operand()} & 15)", f"{unsigned()} << ({operand()} & 63)")
            ),
            lambda: f"{self.number(depth - 1)} {self.choice(COMPARISONS)} {self.number(depth - 1)}",
            lambda: f"{self.number(depth - 1)} {self.choice(('&&', '||'))} {self.number(depth - 1)}",
            lambda: self.pick(lambda: f"~{operand()}", lambda: f"!{self.number(depth - 1)}", lambda: f"-{small()}"),
            lambda: f"{self.number(depth - 1)} ? {arm()} : {arm()}",
            lambda: f"({self.choice([*INTEGERS, BOOL]).name}){operand()}",
            lambda: f"({self.choice(INTEGERS).name})tame({self.real(depth - 1)})",
            lambda: f"sizeof({self.number(depth - 1)} + 0)",
            lambda: self.call(lambda kind: kind in INTEGERS, depth - 1) or operand(),
        )
        return f"({text})"

    def real(self, depth):
        if depth <= 0:
            place = self.chance(0.7) and self.place(lambda kind: kind in (FLOAT, DOUBLE))
            return place[0] if place else self.real_literal()
        product = "+" if self.in_constant else self.choice("*/")
        text = self.pick(
            lambda: f"{self.real(depth - 1)} {self.choice('+-')} {self.number(depth - 1)}",
            lambda: f"settle({self.number(depth - 1)} {product} {self.real(depth - 1)})",
            lambda: f"-{self.real(depth - 1)}",
            lambda: f"static_cast<{self.choice(('float', 'double'))}>({self.number(depth - 1)})",
            lambda: f"{self.number(depth - 1)} ? {self.real(depth - 1)} : {self.number(depth - 1)}",
            lambda: self.call(lambda kind: kind in (FLOAT, DOUBLE), depth - 1) or self.real(0),
        )
        return f"({text})"

    def number(self, depth):
        return self.real(depth) if self.chance(0.25) else self.integer(depth)

    def call(self, wanted, depth):
        candidates = [function for function in self.functions if wanted(function.result)]
        if candidates and not self.in_constant:
            function = self.choice(candidates)
            return f"{function.name}({', '.join(self.value(kind, min(depth, 1)) for kind in function.parameters)})"
        return None

    def value(self, kind, depth, braced=False):
        """Something that initialises a `kind`. Within braces, it must not narrow."""
        if type(kind) is Scalar:
            text = self.number(depth) if kind in (FLOAT, DOUBLE, BOOL) else self.integer(depth)
            return f"({kind.name}){text}" if braced else text
        if type(kind) is Struct and self.chance(0.5):
            place = self.place(lambda other: other is kind)
            if existing := (depth > 0 and self.call(lambda other: other is kind, depth - 1)) or (place and place[0]):
                return existing
        members = [kind.element] * kind.length if type(kind) is Array else [member for _, member, _ in kind.fields]
        given = members[: self.choice((len(members), self.random.randint(0, len(members))))]
        values = ", ".join(self.value(member, min(depth, 1) - 1, braced=True) for member in given)
        return f"{kind.name if type(kind) is Struct else ''}{{{values}}}"

    # Statements.

    def declaration(self):
        place = self.chance(0.2) and self.place(lambda kind: True, writable=True)
        if place and not place[2]:
            name = self.name("p")
            text, alias = self.choice(((f"auto &{name} = ", name), (f"auto *{name} = &", f"(*{name})")))
            self.variables.append(Variable(alias, place[1]))
            return f"{text}{place[0]};"
        kind, name = self.type(), self.name("v")
        text = f"{self.declarator(kind, name)} = {self.value(kind, 2)};"
        self.variables.append(Variable(name, kind))
        return text

    def assignment(self):
        text, kind, is_bit_field = self.place(lambda kind: type(kind) is not Array, writable=True)
        if type(kind) is Struct or kind == BOOL or self.chance(0.5):
            return f"{text} = {self.value(kind, 3)};"
        if kind in (FLOAT, DOUBLE):
            return f"{text} {self.choice('+-')}= {self.number(2)};"
        forms = [f"{text} {self.choice('&|^')}= {self.integer(2)};", f"{text} >>= {self.integer(1)} & 7;"]
        forms.append(f"{text} {self.choice('+-*')}= (unsigned long){self.integer(2)};")
        forms.append(f"{text} {self.choice('/%')}= {self.integer(1)} & 63 | 1;")
        if kind.bits < 32 or not (kind.signed or is_bit_field):
            forms.append(self.choice(("++{};", "{}--;")).format(text))
        return self.choice(forms)

    def block(self, depth, exits, declared=()):
        """`exits` are the jumps that are allowed here."""
        outer = self.variables
        self.variables = [*outer, *declared]
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth - 1, exits)]
        self.variables = outer
        return [f"    {line}" for line in lines]

    def loop(self, depth, exits):
        counter, limit = self.name("i"), self.random.randint(1, 4)
        body = self.block(depth, [*exits, "break;", "continue;"], [Variable(counter, INT, writable=False)])
        opening, closing = self.choice(
            (
                (f"for (int {counter} = 0; {counter} < {limit}; ++{counter}) {{", "}"),
                (f"{{ int {counter} = {limit}; while ({counter}--) {{", "} }"),
                (f"{{ int {counter} = 0; do {{", f"}} while (++{counter} < {limit}); }}"),
            )
        )
        return [opening, *body, closing]

    def switch(self, depth, exits):
        lines = [f"switch ({self.integer(1)} & 3) {{"]
        for label in self.random.sample(("case 0", "case 1", "case 2", "default"), 3):
            lines += [f"{label}: {{", *self.block(depth, [*exits, "break;"]), self.choice(("}", "} break;"))]
        return [*lines, "}"]

    def labelled(self, depth, exits):
        label = self.name("after")
        return ["{", *self.block(depth, [*exits, f"goto {label};"]), f"}} {label}:;"]

    def branch(self, depth, exits):
        return [f"if ({self.number(2)}) {{", *self.block(depth, exits), "} else {", *self.block(depth, exits), "}"]

    def statement(self, depth, exits):
        if depth > 0 and self.chance(0.4):
            return self.choice((self.loop, self.loop, self.branch, self.branch, self.switch, self.labelled))(
                depth, exits
            )
        if exits and self.chance(0.15):
            return [f"if ({self.number(1)}) {self.choice(exits)}"]
        if self.in_kernel and self.chance(0.3):
            return [self.pick(lambda: f"SEE({self.integer(3)});", lambda: f"SEE_REAL(settle({self.real(3)}));")]
        return [self.declaration() if self.chance(0.25) else self.assignment()]

    def function(self):
        function = Function(
            self.name("f"), self.type(False), [self.type(False) for _ in range(self.random.randint(1, 3))]
        )
        self.variables = [Variable(self.name("a"), kind) for kind in function.parameters]
        parameters = ", ".join(self.declarator(variable.type, variable.name) for variable in self.variables)
        early, last = (f"return {self.value(function.result, 2)};" for _ in range(2))
        body = self.block(2, [early])
        self.functions.append(function)
        qualifier = self.choice(("", "", "__noinline__ "))
        return [
            f"__device__ {qualifier}{function.result.name} {function.name}({parameters}) {{",
            *body,
            f"    {last}",
            "}",
        ]

    def kernel(self, diverges):
        # A constant expression has no variables, calls no ordinary function, and must not reach an infinity.
        self.variables, self.in_constant = [], True
        constants = [f"constexpr auto c{index} = {self.integer(3)}; SEE(c{index});" for index in range(6)]
        self.in_kernel, self.in_constant = True, False
        self.variables = [Variable(self.name("v"), kind) for kind in self.random.sample(SCALARS, 5)]
        lines = ["one += threadIdx.x;"] * diverges
        lines += [f"{each.type.name} {each.name} = {self.literal()} * one;" for each in self.variables]
        lines += [self.declaration() for _ in range(3)]
        lines += [line for _ in range(12) for line in self.statement(2, [])]
        for variable in self.variables:
            for text, kind, _ in self.parts(variable.name, variable.type, range):
                if type(kind) is Scalar:
                    lines.append(f"SEE_REAL(settle({text}));" if kind in (FLOAT, DOUBLE) else f"SEE({text});")
        return ["__global__ void test(long long *out, int one) {", *(f"    {line}" for line in constants + lines), "}"]


def generate(seed):
    generator = Generator(seed)
    lines = [generator.struct() for _ in range(2)]
    lines += [line for _ in range(3) for line in generator.function()]
    return PRELUDE + "\n".join([*lines, *generator.kernel(diverges=seed % 2), ""])


def difference(device, seed):
    """How hipc's run of this seed's program departs from g++'s, or None."""
    text, filename = generate(seed), f"seed{seed}.cu"
    return gxx.first_difference(text, filename, gxx.observe_on(device, text, filename), gxx.observe(text))
