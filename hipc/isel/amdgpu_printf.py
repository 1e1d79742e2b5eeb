"""`printf` by ROCm's buffered protocol, which needs no thread on the host and no atomics on PCIe.

The runtime passes a buffer, and prints its records when the kernel has ended. The buffer opens with two u32: the
bytes used and the capacity. A record is a u32 of its size and flags, the u64 key of its format, and 8 bytes for each
argument, except that the text of a `%s` is copied in and padded to a multiple of 8. The formats are in the metadata.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from hipc import ir
from hipc.isel.writer import Writer, quote

BUFFER = 72  # its offset among the hidden arguments
TO_ERROR, CONSTANT_FORMAT = 1, 2  # a record's flags
HEADING = 12

# The runtime takes a conversion to end at the first of these letters, and each `*` in it to need an argument.
CONVERSION = re.compile(rb"%%|%([^diouxXfFeEgGaAcspn]*)([diouxXfFeEgGaAcspn])")

HELPERS = """define internal ptr addrspace(1) @hipc.printf.reserve(ptr addrspace(1) %buffer, i32 %size) nounwind {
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
}
@hipc.printf.null = internal addrspace(1) constant [7 x i8] c"(null)\\00"
define internal i32 @hipc.printf.measure(ptr %text) nounwind {
start:
  br label %next
next:
  %length = phi i32 [0, %start], [%longer, %next]
  %address = getelementptr i8, ptr %text, i32 %length
  %byte = load i8, ptr %address
  %longer = add i32 %length, 1
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %next, label %done
done:
  ret i32 %longer
}
define internal void @hipc.printf.copy(ptr addrspace(1) %record, ptr %text) nounwind "no-builtins" {
start:
  br label %next
next:
  %index = phi i32 [0, %start], [%following, %next]
  %source = getelementptr i8, ptr %text, i32 %index
  %destination = getelementptr i8, ptr addrspace(1) %record, i32 %index
  %byte = load i8, ptr %source
  store i8 %byte, ptr addrspace(1) %destination
  %following = add i32 %index, 1
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %next, label %done
done:
  ret void
}""".replace(" nounwind", " alwaysinline nounwind")
NULL_TEXT = "ptr addrspacecast (ptr addrspace(1) @hipc.printf.null to ptr)"


def hidden_argument(writer: Writer, type: str, offset: int, metadata: str = "") -> str:
    """Load one of the arguments that the runtime puts after the kernel's own."""
    start = writer.call("align 8 dereferenceable(256) ptr addrspace(4)", "llvm.amdgcn.implicitarg.ptr")
    address = writer.assign(f"getelementptr inbounds i8, ptr addrspace(4) {start}, i64 {offset}")
    return writer.assign(f"load {type}, ptr addrspace(4) {address}, !invariant.load !{{}}{metadata}")


class BufferedPrintf:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.keys: dict[bytes, int] = {}

    def finish(self) -> None:
        if self.keys:
            entries = (quote(b"0:0:%x,%s" % (key, format)) for format, key in self.keys.items())
            nodes = ", ".join(self.writer.node(f"!{{!{entry}}}") for entry in entries)
            self.writer.declare(f"!llvm.printf.fmts = !{{{nodes}}}")

    def write(self, format: bytes, arguments: Sequence[ir.Value], to_error: bool = False) -> str:
        """Append a record. The result is 0, or -1 if the buffer is full."""
        format = format.partition(b"\0")[0]
        key = self.keys.setdefault(format, len(self.keys) + 1)
        return self.append(CONSTANT_FORMAT | TO_ERROR * to_error, key, format, arguments)

    def reserve(self, size: str) -> str:
        """The address of so many bytes of the buffer, or null."""
        buffer = "ptr addrspace(1) " + hidden_argument(self.writer, "ptr addrspace(1)", BUFFER)
        return self.writer.call("ptr addrspace(1)", "hipc.printf.reserve", buffer, f"i32 {size}")

    def append(self, flags: int, key: int, format: bytes, arguments: Sequence[ir.Value]) -> str:
        writer = self.writer
        writer.declare(HELPERS)
        conversions = b"".join(b"*" * middle.count(b"*") + letter for middle, letter in CONVERSION.findall(format))

        fields, size = [], str(HEADING)  # each field's offset, its typed value, and whether it is text
        for index, argument in enumerate(arguments):
            value, width = writer.typed(argument), "8"
            is_text = argument.type == "ptr" and conversions[index : index + 1] == b"s"
            if is_text:
                is_null = writer.assign(f"icmp eq {value}, null")
                value = "ptr " + writer.assign(f"select i1 {is_null}, {NULL_TEXT}, {value}")
                length = writer.call("i32", "hipc.printf.measure", value)
                width = writer.assign(f"and i32 {writer.assign(f'add i32 {length}, 7')}, -8")
            elif argument.type == "i32":
                value = "i64 " + writer.assign(f"zext {value} to i64")
            fields.append((size, value, is_text))
            size = writer.assign(f"add i32 {size}, {width}")

        record = "ptr addrspace(1) " + self.reserve(size)
        reserved = writer.assign(f"icmp ne {record}, null")
        with writer.only_if(reserved):
            control = writer.assign(f"or i32 {writer.assign(f'shl i32 {size}, 2')}, {flags}")
            for offset, value, is_text in [("0", f"i32 {control}", False), ("4", f"i64 {key}", False), *fields]:
                address = "ptr addrspace(1) " + writer.assign(f"getelementptr i8, {record}, i32 {offset}")
                if is_text:
                    writer.call("void", "hipc.printf.copy", address, value)
                else:
                    writer.write(f"store {value}, {address}, align 4")
        return writer.assign(f"select i1 {reserved}, i32 0, i32 -1")
