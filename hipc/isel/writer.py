"""The spelling of LLVM IR, and a writer that appends it line by line.

IR is written as text because LLVM parses text many times faster than Python can build objects. Three kinds of string
are passed around: a type (`i32`), a value (`%v7`, `42`) and a typed value (`i32 %v7`). LLVM's parser declares an
intrinsic at its first call and works out its overload suffix, so neither is written.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager

from hipc import ir
from hipc.base.source import encode
from hipc.targets import Configuration

TYPES: dict[ir.Type, str] = {
    "void": "void", "i1": "i1", "i8": "i8", "i16": "i16", "i32": "i32", "i64": "i64", "i128": "i128",
    "f16": "half", "f32": "float", "f64": "double", "ptr": "ptr",
}  # fmt: skip

_UNPRINTABLE = re.compile(rb'[^ -~]|["\\]')


def quote(text: str | bytes) -> str:
    """A string or a name, in the quotes that let it hold any byte."""
    data = encode(text) if isinstance(text, str) else text
    return '"' + _UNPRINTABLE.sub(lambda match: b"\\%02X" % match[0][0], data).decode() + '"'


def pointer(space: int) -> str:
    return f"ptr addrspace({space})" if space else "ptr"


def constant(type: ir.Type, value: int | float, ptr: str = "ptr") -> str:
    if type == "ptr":
        return f"inttoptr (i64 {value} to {ptr})" if value else "null"
    if type[0] == "f":
        return "0x" + struct.pack(">d", value).hex()  # a float of any width is written as the double it equals
    return str(int(value))


class Writer:
    """The text of one module, and the names of the values in it."""

    prefix = "%v"  # of the values that it names
    ptr = "ptr"  # the type of a generic pointer

    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self.target = configuration.target
        self.types = TYPES.copy()
        self.types["ptr"] = self.ptr
        self.lines: list[str] = []
        self.values: dict[ir.Value, str] = {}
        self.declarations: dict[str, None] = {}  # an ordered set of top-level lines
        self.nodes: list[str] = []
        self.module_flags: list[str] = []
        self.location = ""  # appended to each instruction, for line tables
        self.counter = 0

    def value(self, value: ir.Value) -> str:
        return constant(value.type, value.value, self.ptr) if type(value) is ir.Constant else self.values[value]

    def typed(self, value: ir.Value) -> str:
        return f"{self.types[value.type]} {self.value(value)}"

    def operand(self, primitive: ir.Primitive, name: str) -> str:
        return self.value(primitive.operand(name))

    @staticmethod
    def immediate(primitive: ir.Primitive, name: str) -> int:
        """An operand that the primitive's row marks constant."""
        return primitive.immediate(name)

    def write(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}{self.location}")

    def name(self) -> str:
        """The name of a new value."""
        self.counter += 1
        return f"{self.prefix}{self.counter}"

    def assign(self, instruction: str) -> str:
        """Write an instruction that has a result, and return the result's name."""
        name = self.name()
        self.lines.append(f"  {name} = {instruction}{self.location}")
        return name

    def call(self, result: str, function: str, *arguments: str) -> str:
        """Call an intrinsic or a declared function with typed values. A void call returns the empty string."""
        text = f"call {result} @{function}({', '.join(arguments)})"
        if result != "void":
            return self.assign(text)
        self.write(text)
        return ""

    def declare(self, line: str) -> None:
        """Add a top-level line, unless it is there already."""
        self.declarations[line] = None

    def node(self, text: str) -> str:
        """Add a metadata node, and return its name."""
        self.nodes.append(text)
        return f"!{len(self.nodes) - 1}"

    def label(self) -> str:
        """The name of a new block, without its `%`."""
        self.counter += 1
        return f"b{self.counter}"

    def start(self, label: str) -> None:
        self.lines.append(f"{label}:")

    @contextmanager
    def only_if(self, condition: str) -> Iterator[None]:
        """What is written inside runs only where the i1 `condition` holds."""
        inside, after = self.label(), self.label()
        self.write(f"br i1 {condition}, label %{inside}, label %{after}")
        self.start(inside)
        yield
        self.write(f"br label %{after}")
        self.start(after)
