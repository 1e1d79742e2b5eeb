"""Reads PTX text into variables, functions and instructions. What an instruction means is left to `decoder`."""

import re
from collections import ChainMap
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.emulators import EmulatorError

_TOKEN = re.compile(
    r"""\s+ | //[^\n]* | /\*.*?\*/ | \.(?:loc|file)\b[^\n]*
    | ( "(?:\\.|[^"\\])*" | \d+\.\d*(?:[eE][-+]?\d+)? | [\w$%]+(?:(?:\.|::)\w+)* | \.\w+(?:::\w+)* | . )""",
    re.VERBOSE | re.DOTALL,
)
_SPACES = (".global", ".const", ".shared", ".local", ".param")
_LINKAGES = (".visible", ".weak", ".extern", ".common")
_TUNING = (".maxntid", ".reqntid", ".minnctapersm", ".maxnreg", ".noreturn")

BITS = {f"{kind}{bits}": bits for kind in "bus" for bits in (8, 16, 32, 64)}
BITS |= {"pred": 1, "e4m3": 8, "e5m2": 8, "f16": 16, "bf16": 16, "f32": 32, "f64": 64}
BITS |= {f"{kind}x2": 2 * BITS[kind] for kind in ("e4m3", "e5m2", "f16", "bf16", "f32", "s16", "u16")}


@dataclass(eq=False)
class Register:
    type: str


@dataclass(eq=False)
class Variable:
    name: str
    space: str
    type: str
    size: int
    alignment: int
    initializer: list
    address: int | None = None  # within its state space. For `local` and `param`, within its function's frame


class Label(NamedTuple):
    index: int


class BranchTargets(NamedTuple):
    names: list[str]


class FloatBits(NamedTuple):
    bits: int
    type: str


class Address(NamedTuple):
    """`[base + offset]`, or in an initialiser a symbol's address, of which `byte` may pick one byte."""

    base: object
    offset: int = 0
    generic: bool = False
    byte: int | None = None


class Not(NamedTuple):
    operand: str


class Instruction(NamedTuple):
    """An operand is a name, a number, an `Address`, a `Not`, or a list for `{a, b}`, `(a, b)` and `a|b`."""

    mnemonic: str
    operands: list
    guard: object
    scope: ChainMap
    line: int


@dataclass(eq=False)
class Function:
    name: str
    is_kernel: bool
    results: list[Variable]
    parameters: list[Variable]
    tuning: dict[str, list[int]]
    body: list[Instruction] | None = None
    variables: list[Variable] = field(default_factory=list)
    address: int | None = None
    space = "code"


def parse(text):
    """The module's functions and variables, by name."""
    return _Parser(text).module()


class _Parser:
    def __init__(self, text):
        self.tokens, self.lines = [], []
        line = 1
        for match in _TOKEN.finditer(text):
            if match[1]:
                self.tokens.append(match[1])
                self.lines.append(line)
            else:
                line += match[0].count("\n")
        self.tokens.append("")
        self.lines.append(line)
        self.position = 0

    def peek(self):
        return self.tokens[self.position]

    def next(self):
        if not self.peek():
            raise self.error()
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, *choices):
        return self.next() if self.peek() in choices else None

    def expect(self, *choices):
        if self.peek() not in choices:
            raise self.error()
        return self.next()

    def error(self):
        found = repr(self.peek()) if self.peek() else "end of file"
        return EmulatorError(f"PTX line {self.lines[self.position]}: unexpected {found}")

    def separated(self, item, closer):
        items = []
        while not self.accept(closer):
            if items:
                self.expect(",")
            items.append(item())
        return items

    def skip_through(self, token):
        while self.next() != token:
            pass

    def module(self):
        symbols = {}
        while self.peek():
            self.accept(*_LINKAGES)
            if self.accept(".version", ".target"):
                self.next()
                while self.accept(","):
                    self.expect("debug")
            elif self.accept(".address_size"):
                self.expect("64")
            elif self.accept(".section"):
                self.skip_through("}")
            elif self.peek() in _SPACES:
                symbols.update((variable.name, variable) for variable in self.variables())
            else:
                function = self.function(symbols)
                if function.body is not None or function.name not in symbols:
                    symbols[function.name] = function
        return symbols

    def function(self, symbols):
        is_kernel = self.expect(".entry", ".func") == ".entry"
        results, name, parameters = self.parameters(), self.next(), self.parameters()
        function = Function(name, is_kernel, results, parameters, {})
        while directive := self.accept(*_TUNING):
            values = function.tuning[directive[1:]] = []
            while self.peek().isdigit():
                values.append(self.number())
                self.accept(",")
        if self.expect(";", "{") == "{":
            function.body = []
            function.variables += results + parameters
            self.block(function, ChainMap({variable.name: variable for variable in function.variables}, symbols))
        return function

    def parameters(self):
        return self.separated(lambda: self.declarator(*self.specifiers()), ")") if self.accept("(") else []

    def variables(self):
        specifiers = self.specifiers()
        return self.separated(lambda: self.declarator(*specifiers), ";")

    def specifiers(self):
        space = self.expect(*_SPACES)[1:]
        alignment = self.number() if self.accept(".align") else 1
        kind = self.type()
        if self.accept(".ptr"):
            self.accept(*_SPACES)
            if self.accept(".align"):
                self.number()
        return space, kind, max(alignment, BITS[kind] // 8)

    def type(self):
        if self.peek()[1:] not in BITS:
            raise self.error()
        return self.next()[1:]

    def declarator(self, space, kind, alignment):
        name, count = self.next(), 1
        while self.accept("["):
            count *= 0 if self.peek() == "]" else self.number()
            self.expect("]")
        values = []
        if self.accept("="):
            values = self.separated(self.initial_value, "}") if self.accept("{") else [self.initial_value()]
        return Variable(name, space, kind, (count or len(values)) * BITS[kind] // 8, alignment, values)

    def initial_value(self):
        if self.at_number():
            value = self.number()
            if not self.accept("("):
                return value
            address = self.initial_value()
            self.expect(")")
            return address._replace(byte=value.bit_length() // 8 - 1)
        if generic := bool(self.accept("generic")):
            self.expect("(")
        name = self.next()
        if generic:
            self.expect(")")
        return Address(name, self.offset(), generic)

    def block(self, function, scope):
        while not self.accept("}"):
            if self.accept("{"):
                self.block(function, scope.new_child())
            elif self.accept(".reg"):
                self.registers(scope)
            elif self.accept(".pragma"):
                self.skip_through(";")
            elif self.peek() in _SPACES:
                variables = self.variables()
                function.variables += variables
                scope.update((variable.name, variable) for variable in variables)
            elif self.peek() and self.tokens[self.position + 1] == ":":
                self.label(function, scope)
            else:
                function.body.append(self.instruction(scope))

    def registers(self, scope):
        kind = self.type()

        def names():
            name = self.next()
            if not self.accept("<"):
                return [name]
            count = self.number()
            self.expect(">")
            return [f"{name}{index}" for index in range(count)]

        scope.update((name, Register(kind)) for family in self.separated(names, ";") for name in family)

    def label(self, function, scope):
        name, _ = self.next(), self.next()
        if self.accept(".callprototype"):
            self.skip_through(";")
        elif self.accept(".branchtargets"):
            scope[name] = BranchTargets(self.separated(self.next, ";"))
        else:
            scope[name] = Label(len(function.body))

    def instruction(self, scope):
        line = self.lines[self.position]
        guard = self.operand() if self.accept("@") else None
        if not self.peek()[:1].isalpha():
            raise self.error()
        return Instruction(self.next(), self.separated(self.operand, ";"), guard, scope, line)

    def operand(self):
        if opener := self.accept("{", "("):
            return self.separated(self.operand, "}" if opener == "{" else ")")
        if self.accept("["):
            address = Address(self.operand(), self.offset())
            self.expect("]")
            return address
        if self.accept("!"):
            return Not(self.next())
        if self.at_number():
            return self.number()
        name = self.next()
        return [name, self.next()] if self.accept("|") else name

    def offset(self):
        return self.number() if self.accept("+") or self.peek() == "-" else 0

    def at_number(self):
        return self.peek()[:1].isdigit() or self.peek() == "-"

    def number(self):
        sign = -1 if self.accept("-") else 1
        if not self.peek()[:1].isdigit():
            raise self.error()
        text = self.next().lower()
        if text[:2] in ("0f", "0d") and sign > 0:
            return FloatBits(int(text[2:], 16), "f32" if text[1] == "f" else "f64")
        if "." in text:
            return sign * float(text)
        return sign * int(text.rstrip("u"), 8 if re.fullmatch(r"0\d+u?", text) else 0)
