"""The forms in which LLVM prints an instruction, its types and its constants. `hipc.backend.reader` is their user.

Types and values stay text, spelled as LLVM spells them: `<2 x float>`, `%v7`, `@table`, `splat (i32 1)`. A block is an
operand like any other, of type `label`. Every character must fit the opcode's form, or `Unreadable` is raised.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable

NAME = r'(?:[\w$.-]+|"[^"]*")'  # what follows a `%` or an `@`

_FLAGS = {
    "nuw", "nsw", "nusw", "inbounds", "exact", "disjoint", "nneg", "samesign", "atomic", "volatile", "weak",
    "fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn",
    # Predicates
    "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge", "olt", "ole", "ogt", "oge",
    "oeq", "one", "ueq", "une", "ord", "uno", "true", "false",
    # Atomic operations
    "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin",
    "fadd", "fsub", "fmax", "fmin", "fmaximum", "fminimum", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat",
    # Calling conventions
    "fastcc", "coldcc", "spir_func", "amdgpu_gfx",
}  # fmt: skip
# Of a parameter or a result.
_ATTRIBUTES = {
    "noundef", "nonnull", "noalias", "nofree", "readonly", "readnone", "writeonly", "writable", "returned", "immarg",
    "inreg", "signext", "zeroext", "dead_on_unwind", "dead_on_return", "align", "range", "captures", "dereferenceable",
    "dereferenceable_or_null", "nofpclass", "initializes", "byval", "byref", "elementtype",
}  # fmt: skip
# What may start a constant expression.
_EXPRESSIONS = {
    "getelementptr", "addrspacecast", "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "trunc", "add", "sub", "xor",
    "extractelement", "insertelement", "shufflevector", "splat",
}  # fmt: skip
_ORDERINGS = {"syncscope", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}

_WORD = re.compile(r"\w*")
_SCALAR = r"(?:i\d+|ptr(?: addrspace\(\d+\))?|float|double|half|bfloat)"
_TYPE = re.compile(rf"{_SCALAR}|label|void|metadata|<\d+ x {_SCALAR}>")
_SEQUENCE = re.compile(r"[\[<](\d+) x (.*)[\]>]")
_VALUE = re.compile(rf'[%@]{NAME}|-?\d[\w.+-]*|u0x\w+|true|false|null|undef|poison|zeroinitializer|!\d+|[c!]"[^"]*"')
_ASSEMBLY = re.compile(r'asm (?:sideeffect |alignstack )*"[^"]*", "[^"]*"')
_ALIGNMENT = re.compile(r", align (\d+)")
_SPACE = re.compile(r", addrspace\((\d+)\)")
_INDICES = re.compile(r"(?:, \d+)+")
_GROUP = re.compile(r" #\d+")
_ATTACHMENT = re.compile(r", !([\w.-]+) ")
# The commonest operands, in one step. The general methods would read them the same.
_PLAIN = r"%[\w$.-]+|-?\d[\w.+-]*"
_PLAIN_PAIR = re.compile(rf"(i\d+|float|double) ({_PLAIN}), ({_PLAIN})")
_PLAIN_INCOMING = re.compile(rf"({_PLAIN}), (%[\w.]+) \]")
_BLANKS = re.compile(r"\s*")
_BRACKET = re.compile(r'"[^"]*"|([(\[{<])|([)\]}>])')


class Unreadable(RuntimeError):
    """LLVM printed something that the reader does not know. That is a fault of hipc's, and never of the user's."""

    def __init__(self, text: str) -> None:
        super().__init__(f"hipc cannot read this line of LLVM IR: {text.strip()[:300]}")


def element_type(type: str) -> str:
    """Of a vector. Any other type is its own."""
    return split_sequence(type)[1] if type[0] == "<" and type[1] != "{" else type


def split_sequence(type: str) -> tuple[int, str]:
    """The length and the element of a vector or an array."""
    if not (match := _SEQUENCE.fullmatch(type)):
        raise Unreadable(type)
    return int(match[1]), match[2]


class Operand:
    __slots__ = ("attributes", "end", "type", "value")

    def __init__(self, type: str, value: str, end: int, attributes: str = "") -> None:
        self.type, self.value = type, value
        self.end = end  # of the value, in the instruction's text
        self.attributes = attributes  # of an argument or a parameter, such as `noalias align 4`

    @property
    def alignment(self) -> int:
        """That its attributes promise."""
        words = self.attributes.split()
        return int(words[words.index("align") + 1]) if "align" in words else 1

    def __str__(self) -> str:
        return f"{self.type} {self.value}"

    @property
    def is_local(self) -> bool:
        """Whether it is a parameter, a block or an instruction's result, rather than a constant."""
        return self.value[0] == "%"

    @property
    def numbers(self) -> list[int | float]:
        """A constant number, or those in a constant vector. One stands for all of a splat. Otherwise this is empty."""
        value = self.value
        if value[0] in "-0123456789":
            return [int(value) if self.type[0] == "i" else _float(value)]
        if value.startswith("u0x"):
            return [int(value[1:], 16)]
        if value in ("true", "false", "zeroinitializer"):
            return [1 if value == "true" else 0]
        if value.startswith("splat ("):
            return Form(value, len("splat (")).operand().numbers
        if value[0] == "<" and value[1] != "{":
            return [number for element in Form(value, 1).operands_until(">") for number in element.numbers]
        return []


def _float(text: str) -> float:
    """A float that has no short decimal is printed as the bits of a double. `0xH` starts a half, and `0xR` a bfloat."""
    if not text.startswith("0x"):
        return float(text)
    if text[2] == "H":
        return float(struct.unpack(">e", bytes.fromhex(text[3:]))[0])
    if text[2] == "R":
        return float(struct.unpack(">f", bytes.fromhex(text[3:] + "0000"))[0])
    return float(struct.unpack(">d", int(text, 16).to_bytes(8, "big"))[0])


def expression_as_instruction(value: str) -> str | None:
    """`getelementptr (i8, ptr @a, i64 4)` is an instruction with brackets round its operands. This takes them away."""
    opening, _, operands = value.partition("(")
    opcode = opening.partition(" ")[0]
    if opcode not in _EXPRESSIONS or opcode == "splat":
        return None
    return opening + operands.removesuffix(")")


class Form:
    """A cursor in one line, and the parts that it has passed. `hipc.backend.reader.Instruction` describes those."""

    type = callee = ordering = ""
    alignment = space = 0
    indices: tuple[int, ...] = ()

    def __init__(self, text: str, position: int) -> None:
        self.text, self.position = text, position
        self.flags: list[str] = []
        self.operands: list[Operand] = []
        self.metadata: dict[str, str] = {}

    def instruction(self, opcode: str) -> None:
        """Read all that follows the opcode."""
        self.accept(" ")
        self.flags = self.read_flags()
        FORMS[opcode](self)
        while self.position < len(self.text):
            if not (attachment := self.match(_ATTACHMENT)):
                raise Unreadable(self.text)
            self.metadata[attachment[1]] = self.value()

    # The pieces

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def take(self, pattern: re.Pattern[str]) -> str:
        """The text that matches here, which may be none."""
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
            return match[0]
        return ""

    def keyword(self, known: set[str]) -> str:
        """The word that stands here, if it is one of those known."""
        word = _WORD.match(self.text, self.position)
        if not word or word[0] not in known:
            return ""
        self.position = word.end()
        return word[0]

    def accept(self, text: str) -> bool:
        if not self.text.startswith(text, self.position):
            return False
        self.position += len(text)
        return True

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise Unreadable(self.text)

    def brackets(self) -> str:
        """All from the bracket that opens here to the one that closes it."""
        start, depth = self.position, 0
        if self.text.startswith(("(", "[", "{", "<"), start):
            for match in _BRACKET.finditer(self.text, start):
                if match[1]:
                    depth += 1
                elif match[2]:
                    depth -= 1
                if not depth:
                    self.position = match.end()
                    return self.text[start : self.position]
        raise Unreadable(self.text)

    def read_flags(self) -> list[str]:
        flags = []
        while flag := self.keyword(_FLAGS):
            flags.append(flag)
            self.expect(" ")
        return flags

    def read_type(self) -> str:
        return self.take(_TYPE) or self.brackets()

    def value(self) -> str:
        if plain := self.take(_VALUE):
            return plain
        if self.accept("!"):
            return "!" + self.brackets()
        start = self.position
        if self.keyword(_EXPRESSIONS):
            self.expect(" ")
            self.read_flags()
        self.brackets()
        return self.text[start : self.position]

    def attributes(self) -> str:
        start = self.position
        while attribute := self.keyword(_ATTRIBUTES):
            if attribute == "align":
                self.expect(" ")
                self.take(_WORD)
            elif self.text.startswith("(", self.position):
                self.brackets()
            self.expect(" ")
        return self.text[start : self.position].rstrip()

    def untyped(self, type: str) -> Operand:
        value = self.value()
        return Operand(type, value, self.position)

    def operand(self) -> Operand:
        type = self.read_type()
        self.expect(" ")
        return self.untyped(type)

    def operands_until(self, closing: str) -> list[Operand]:
        """Arguments, parameters or the elements of a vector."""
        operands: list[Operand] = []
        while not self.accept(closing):
            if operands:
                self.expect(", ")
            type = self.read_type()
            self.expect(" ")
            attributes, value = self.attributes(), self.value()
            operands.append(Operand(type, value, self.position, attributes))
        return operands

    def more_operands(self) -> None:
        while not self.text.startswith((", !", ", align "), self.position) and self.accept(", "):
            self.operands.append(self.operand())

    def fixed(self, count: int) -> None:
        """That many operands, each with its type."""
        self.operands.append(self.operand())
        for _ in range(count - 1):
            self.expect(", ")
            self.operands.append(self.operand())
        self.type = self.operands[0].type

    def access_ending(self) -> None:
        start = self.position
        self.accept(" ")
        while word := self.keyword(_ORDERINGS):
            if word == "syncscope":
                self.brackets()
            self.accept(" ")
        self.ordering = self.text[start : self.position].strip()
        if alignment := self.match(_ALIGNMENT):
            self.alignment = int(alignment[1])

    # The forms

    def binary(self) -> None:
        if plain := self.match(_PLAIN_PAIR):
            self.type = type = plain[1]
            self.operands = [Operand(type, plain[2], plain.end(2)), Operand(type, plain[3], plain.end(3))]
            return
        left = self.operand()
        self.expect(", ")
        self.type, self.operands = left.type, [left, self.untyped(left.type)]

    def cast(self) -> None:
        self.fixed(1)
        self.expect(" to ")
        self.type = self.read_type()

    def select(self) -> None:
        self.fixed(3)
        self.type = self.operands[1].type

    def atomic(self, count: int) -> None:
        self.fixed(count)
        self.type = self.operands[1].type
        self.access_ending()

    def load(self) -> None:
        self.type = self.read_type()
        self.expect(", ")
        self.operands.append(self.operand())
        self.access_ending()

    def store(self) -> None:
        self.fixed(2)
        self.access_ending()

    def alloca(self) -> None:
        self.type = self.read_type()
        self.access_ending()
        if space := self.match(_SPACE):
            self.space = int(space[1])

    def getelementptr(self) -> None:
        self.type = self.read_type()
        self.more_operands()

    def member(self, count: int) -> None:
        self.fixed(count)
        self.indices = tuple(map(int, self.take(_INDICES).split(",")[1:]))

    def phi(self) -> None:
        self.type = self.read_type()
        opening = " [ "
        while self.accept(opening):
            if plain := self.match(_PLAIN_INCOMING):
                self.operands += Operand(self.type, plain[1], plain.end(1)), Operand("label", plain[2], plain.end(2))
            else:
                self.operands.append(self.untyped(self.type))
                self.expect(", ")
                self.operands.append(self.untyped("label"))
                self.expect(" ]")
            opening = ", [ "

    def call(self) -> None:
        self.attributes()
        self.type = self.read_type()
        self.expect(" ")
        if self.text.startswith("(", self.position):  # the parameters of a variadic function
            self.brackets()
            self.expect(" ")
        self.callee = "asm" if self.take(_ASSEMBLY) else self.value()
        self.expect("(")
        self.operands = self.operands_until(")")
        self.take(_GROUP)
        if self.accept(" "):  # operand bundles, in which `llvm.assume` holds its facts
            self.brackets()

    def branch(self) -> None:
        self.operands.append(self.operand())
        self.more_operands()

    def switch(self) -> None:
        self.fixed(2)
        self.expect(" [")
        self.take(_BLANKS)
        while not self.accept("]"):
            self.operands.append(self.operand())
            self.expect(", ")
            self.operands.append(self.operand())
            self.take(_BLANKS)

    def ret(self) -> None:
        if not self.accept("void"):
            self.fixed(1)


_BINARY = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem icmp fcmp"
_CASTS = "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast addrspacecast"
FORMS: dict[str, Callable[[Form], None]] = {
    **dict.fromkeys(_BINARY.split(), Form.binary),
    **dict.fromkeys(_CASTS.split(), Form.cast),
    "fneg": lambda form: form.fixed(1),
    "freeze": lambda form: form.fixed(1),
    "select": Form.select,
    "extractelement": lambda form: form.fixed(2),
    "insertelement": lambda form: form.fixed(3),
    "shufflevector": lambda form: form.fixed(3),
    "extractvalue": lambda form: form.member(1),
    "insertvalue": lambda form: form.member(2),
    "alloca": Form.alloca,
    "getelementptr": Form.getelementptr,
    "load": Form.load,
    "store": Form.store,
    "atomicrmw": lambda form: form.atomic(2),
    "cmpxchg": lambda form: form.atomic(3),
    "fence": Form.access_ending,
    "phi": Form.phi,
    "call": Form.call,
    "br": Form.branch,
    "switch": Form.switch,
    "ret": Form.ret,
    "unreachable": lambda form: None,
}
