"""`printf` by ROCm's buffered protocol, which needs no thread on the host and no atomics on PCIe.

The runtime passes a buffer, and prints its records when the kernel has ended. The buffer opens with two u32: the
bytes used and the capacity. A record is a u32 of its size and flags, the u64 key of its format, and 8 bytes for each
argument, except that the text of a `%s` is copied in and padded to a multiple of 8. The formats are in the metadata.

ROCm misreads some formats, so it is given a plainer one that prints the same:

- It steps over a string by the length that it printed. So the kernel cuts and pads each string, for a bare `%s`.
- It takes `\\n` in the metadata for an escape, and has no escape for the backslash. The metadata must also be UTF-8.
  So backslashes, and bytes outside ASCII, travel as the argument of a `%s`.
- It hands the host's C library all from a `%` to the next letter that it knows. So a stray `%` is doubled.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from hipc import ir
from hipc.base.formats import CONVERSION, MAX_FIELD
from hipc.isel.writer import Writer, quote

BUFFER = 72  # its offset among the hidden arguments
TO_ERROR, CONSTANT_FORMAT = 1, 2  # a record's flags
HEADING = 12

_UNSAFE_IN_METADATA = re.compile(rb"((?:\\|[^ -~\t\n])+)")

RESERVE = """\
define internal ptr addrspace(1) @hipc.printf.reserve(ptr addrspace(1) %buffer, i32 %size) alwaysinline nounwind {
start:
  %capacity.address = getelementptr i8, ptr addrspace(1) %buffer, i64 4
  %capacity = load i32, ptr addrspace(1) %capacity.address
  %first = load atomic i32, ptr addrspace(1) %buffer syncscope("agent") monotonic, align 4
  br label %check
check:
  %used = phi i32 [%first, %start], [%seen, %claim]
  %end = call i32 @llvm.uadd.sat(i32 %used, i32 %size)
  %fits = icmp ule i32 %end, %capacity
  br i1 %fits, label %claim, label %full
claim:
  %outcome = cmpxchg ptr addrspace(1) %buffer, i32 %used, i32 %end syncscope("agent") monotonic monotonic
  %seen = extractvalue {i32, i1} %outcome, 0
  %won = extractvalue {i32, i1} %outcome, 1
  br i1 %won, label %done, label %check
done:
  %offset = zext i32 %used to i64
  %record = getelementptr [1 x i8], ptr addrspace(1) %buffer, i64 8, i64 %offset
  ret ptr addrspace(1) %record
full:
  ret ptr addrspace(1) null
}"""

# `measure` is `strnlen`. `copy` writes `%total` bytes and a NUL: the text after `%indent` spaces, and then spaces.
STRINGS = """@hipc.printf.null = internal addrspace(1) constant [7 x i8] c"(null)\\00"
define internal i32 @hipc.printf.measure({ptr} %text, i32 %limit) alwaysinline nounwind "no-builtins" {{
start:
  br label %next
next:
  %length = phi i32 [0, %start], [%longer, %read]
  %allowed = icmp ult i32 %length, %limit
  br i1 %allowed, label %read, label %done
read:
  %address = getelementptr i8, {ptr} %text, i32 %length
  %byte = load i8, {ptr} %address
  %longer = add i32 %length, 1
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %next, label %done
done:
  ret i32 %length
}}
define internal void @hipc.printf.copy(ptr addrspace(1) %to, {ptr} %text, i32 %length, i32 %indent, i32 %total) \
alwaysinline nounwind "no-builtins" {{
start:
  br label %next
next:
  %index = phi i32 [0, %start], [%following, %write]
  %destination = getelementptr i8, ptr addrspace(1) %to, i32 %index
  %more = icmp ult i32 %index, %total
  br i1 %more, label %choose, label %done
choose:
  %position = sub i32 %index, %indent
  %inside = icmp ult i32 %position, %length
  br i1 %inside, label %read, label %write
read:
  %source = getelementptr i8, {ptr} %text, i32 %position
  %character = load i8, {ptr} %source
  br label %write
write:
  %byte = phi i8 [32, %choose], [%character, %read]
  store i8 %byte, ptr addrspace(1) %destination
  %following = add i32 %index, 1
  br label %next
done:
  store i8 0, ptr addrspace(1) %destination
  ret void
}}"""


class String(NamedTuple):
    """Text to be copied out of the kernel's memory. All but the typed `address` are i32 values."""

    address: str
    length: str
    indent: str
    total: str  # with the spaces on either side


Field = str | String  # a typed value of 8 bytes, or text


def hidden_argument(writer: Writer, type: str, offset: int, metadata: str = "") -> str:
    """Load one of the arguments that the runtime puts after the kernel's own."""
    start = writer.call("align 8 dereferenceable(256) ptr addrspace(4)", "llvm.amdgcn.implicitarg.ptr")
    address = writer.assign(f"getelementptr inbounds i8, ptr addrspace(4) {start}, i64 {offset}")
    return writer.assign(f"load {type}, ptr addrspace(4) {address}, !invariant.load !{{}}{metadata}")


def measure(writer: Writer, address: str, limit: str = "-1") -> String:
    """At most `limit` bytes of the string at a typed address. As in a precision, a negative limit is none."""
    writer.declare(STRINGS.format(ptr=writer.ptr))
    null_text = f"{writer.ptr} addrspacecast (ptr addrspace(1) @hipc.printf.null to {writer.ptr})"
    is_null = writer.assign(f"icmp eq {address}, null")
    address = f"{writer.ptr} " + writer.assign(f"select i1 {is_null}, {null_text}, {address}")
    length = writer.call("i32", "hipc.printf.measure", address, f"i32 {limit}")
    return String(address, length, "0", length)


def copy(writer: Writer, destination: str, string: String) -> None:
    sizes = (f"i32 {size}" for size in (string.length, string.indent, string.total))
    writer.call("void", "hipc.printf.copy", destination, string.address, *sizes)


def constant_text(text: bytes) -> list[Field]:
    """The words that hold some text and its NUL."""
    return [f"i64 {int.from_bytes(text[start : start + 8], 'little')}" for start in range(0, len(text) + 1, 8)]


class BufferedPrintf:
    def __init__(self, writer: Writer, first_key: int = 1) -> None:
        self.writer = writer
        self.first_key = first_key
        self.keys: dict[bytes, int] = {}

    def finish(self) -> None:
        if self.keys:
            entries = (quote(b"0:0:%x,%s" % (key, format)) for format, key in self.keys.items())
            nodes = ", ".join(self.writer.node(f"!{{!{entry}}}") for entry in entries)
            self.writer.declare(f"!llvm.printf.fmts = !{{{nodes}}}")

    def write(self, format: bytes, arguments: Sequence[ir.Value]) -> str:
        """Append a record. The result is 0, or -1 if the buffer is full."""
        format, fields = self.simplify(format, arguments)
        key = self.keys.setdefault(format, self.first_key + len(self.keys))
        # ROCm clears up to 7 bytes beyond its copy of the format, which is beyond its allocation if nothing follows.
        return self.append(CONSTANT_FORMAT, key, fields or ["i64 0"])

    def simplify(self, format: bytes, arguments: Sequence[ir.Value]) -> tuple[bytes, list[Field]]:
        """A format that ROCm reads rightly, and the fields that make it print what `format` would."""
        format, remaining = format.partition(b"\0")[0], list(arguments)
        pieces: list[bytes] = []
        fields: list[Field] = []

        def add_literal(text: bytes) -> None:
            for run in _UNSAFE_IN_METADATA.split(text):
                if _UNSAFE_IN_METADATA.match(run):
                    pieces.append(b"%s")
                    fields.extend(constant_text(run))
                else:
                    pieces.append(run.replace(b"%", b"%%"))

        position = 0
        for conversion in CONVERSION.finditer(format):
            add_literal(format[position : conversion.start()])
            position, letter = conversion.end(), conversion[5]
            if letter == b"%":
                add_literal(letter)
                continue
            count = conversion[0].count(b"*") + 1
            taken, remaining = remaining[:count], remaining[count:]
            wanted = ["i32"] * (count - 1) + ["ptr"]
            if len(taken) < count or (letter == b"s" and [each.type for each in taken] != wanted):
                add_literal(conversion[0])
            elif letter == b"s":
                pieces.append(b"%s")
                fields.append(self.string(conversion, taken))
            else:
                pieces.append(conversion[0].replace(b"L", b""))  # a GPU's long double is a double, and the host's not
                fields.extend(map(self.word, taken))
        add_literal(format[position:])
        return b"".join(pieces), fields

    def word(self, argument: ir.Value) -> str:
        value = self.writer.typed(argument)
        return "i64 " + self.writer.assign(f"zext {value} to i64") if argument.type == "i32" else value

    def string(self, conversion: re.Match[bytes], arguments: list[ir.Value]) -> String:
        """The text of a `%s`, cut to its precision and padded to its width."""
        writer, assign, stars = self.writer, self.writer.assign, iter(arguments)

        def number(text: bytes) -> str:
            return writer.value(next(stars)) if text == b"*" else str(min(int(text or 0), MAX_FIELD))

        flags, width_text, precision_text, _, _ = conversion.groups()
        width, precision = number(width_text), "-1" if precision_text is None else number(precision_text)
        string = measure(writer, writer.typed(arguments[-1]), precision)
        if not width_text:
            return string

        def choose(condition: str, first: str, second: str) -> str:
            return assign(f"select i1 {condition}, i32 {first}, i32 {second}")

        is_negative = assign(f"icmp slt i32 {width}, 0")  # which stands for the flag `-`
        width = choose(is_negative, assign(f"sub i32 0, {width}"), width)
        width = choose(assign(f"icmp ult i32 {width}, {MAX_FIELD}"), width, str(MAX_FIELD))
        total = choose(assign(f"icmp ult i32 {width}, {string.length}"), string.length, width)
        indent = "0" if b"-" in flags else choose(is_negative, "0", assign(f"sub i32 {total}, {string.length}"))
        return string._replace(indent=indent, total=total)

    def reserve(self, size: str) -> str:
        """The address of so many bytes of the buffer, or null."""
        self.writer.declare(RESERVE)
        buffer = "ptr addrspace(1) " + hidden_argument(self.writer, "ptr addrspace(1)", BUFFER)
        return self.writer.call("ptr addrspace(1)", "hipc.printf.reserve", buffer, f"i32 {size}")

    def append(self, flags: int, key: int, fields: Sequence[Field]) -> str:
        writer = self.writer
        offsets, size = [], str(HEADING)
        for field in fields:
            width = "8"
            if isinstance(field, String):
                width = writer.assign(f"and i32 {writer.assign(f'add i32 {field.total}, 8')}, -8")
            offsets.append(size)
            size = writer.assign(f"add i32 {size}, {width}")

        record = "ptr addrspace(1) " + self.reserve(size)
        reserved = writer.assign(f"icmp ne {record}, null")
        with writer.only_if(reserved):
            control = writer.assign(f"or i32 {writer.assign(f'shl i32 {size}, 2')}, {flags}")
            for offset, field in zip(["0", "4", *offsets], [f"i32 {control}", f"i64 {key}", *fields], strict=True):
                address = "ptr addrspace(1) " + writer.assign(f"getelementptr i8, {record}, i32 {offset}")
                if isinstance(field, String):
                    copy(writer, address, field)
                else:
                    writer.write(f"store {field}, {address}, align 4")
        return writer.assign(f"select i1 {reserved}, i32 0, i32 -1")
