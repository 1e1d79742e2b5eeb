"""The log, a buffer through which a SPIR-V kernel prints and reports a trap. `hipc.runtime.opencl` reads it.

OpenCL's own `printf` takes only literals for `%s`, and OpenCL has no way to stop a kernel. The log opens with four
u64: the bytes asked for, the room that there is, the bytes that fitted, and the threads that trapped. The records
are those of `hipc.isel.amdgpu.printf`, with the text of the format as a first argument.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence

from hipc import ir
from hipc.isel.amdgpu.printf import TO_ERROR, BufferedPrintf, measure
from hipc.isel.spirv.builtins import ORDERS, SCOPES, Builtins
from hipc.isel.writer import quote

LOG = "ptr addrspace(1) %log"
CLAIMED, ROOM, WRITTEN, TRAPPED, RECORDS = range(0, 40, 8)

# The bits of the double that equals a float. A denormal is shifted until its first 1 is the exponent's last bit.
WIDEN = f"""define internal i64 @hipc.widen(float %value) alwaysinline nounwind {{
  %narrow = bitcast float %value to i32
  %bits = zext i32 %narrow to i64
  %size = and i64 %bits, {2**31 - 1}
  %zeros = call i64 @llvm.ctlz(i64 %size, i1 false)
  %is.denormal = icmp ult i64 %size, {2**23}
  %excess = sub i64 %zeros, 40
  %shift = select i1 %is.denormal, i64 %excess, i64 0
  %distance = add i64 %shift, 29
  %moved = shl i64 %size, %distance
  %is.finite = icmp ult i64 %size, {255 << 23}
  %finite.bias = sub i64 {1023 - 127}, %shift
  %bias = select i1 %is.finite, i64 %finite.bias, i64 {2047 - 255}
  %exponent = shl i64 %bias, 52
  %biased = add i64 %moved, %exponent
  %is.zero = icmp eq i64 %size, 0
  %magnitude = select i1 %is.zero, i64 0, i64 %biased
  %sign.bit = xor i64 %bits, %size
  %sign = shl i64 %sign.bit, 32
  %wide = or i64 %sign, %magnitude
  ret i64 %wide
}}"""


class Log(BufferedPrintf):
    writer: Builtins

    def given(self, type: ir.Type, value: str) -> ir.Value:
        made = ir.Parameter(type, "")
        self.writer.values[made] = value
        return made

    def text(self, text: bytes) -> ir.Value:
        name = f"@hipc.text.{self.keys.setdefault(text, len(self.keys))}"
        self.writer.declare(f"{name} = internal addrspace(1) constant [{len(text) + 1} x i8] c{quote(text + bytes(1))}")
        return self.given("ptr", f"addrspacecast (ptr addrspace(1) {name} to {self.writer.ptr})")

    def write(self, format: bytes, arguments: Sequence[ir.Value], to_error: bool = False) -> str:
        format, fields = self.simplify(format, arguments)
        text = measure(self.writer, self.writer.typed(self.text(format)))
        return self.append(TO_ERROR if to_error else 0, 0, [text, *fields])

    def word(self, argument: ir.Value) -> str:
        """Many of Intel's GPUs have no doubles, so a kernel must not need them merely to print a float."""
        if type(argument) is ir.Constant and argument.type == "f64":
            return f"i64 {int.from_bytes(struct.pack('<d', argument.value), 'little')}"
        if type(argument) is ir.Convert and (argument.operands[0].type, argument.type) == ("f32", "f64"):
            self.writer.declare(WIDEN)
            return "i64 " + self.writer.call("i64", "hipc.widen", self.writer.typed(argument.operands[0]))
        return super().word(argument)

    def at(self, offset: int | str) -> str:
        return "ptr addrspace(1) " + self.writer.assign(f"getelementptr i8, {LOG}, i64 {offset}")

    def add(self, offset: int, amount: str) -> str:
        """Add to a word of the heading, and return what it was."""
        ptr = self.writer.ptr
        address = f"{ptr} " + self.writer.assign(f"addrspacecast {self.at(offset)} to {ptr}")
        arguments = address, SCOPES["device"], ORDERS["relaxed"], f"i64 {amount}"
        return self.writer.builtin("i64", "AtomicIAdd", *arguments, pointee="i64")

    def reserve(self, size: str) -> str:
        assign = self.writer.assign
        size = assign(f"zext i32 {size} to i64")
        start, room = self.add(CLAIMED, size), assign(f"load i64, {self.at(ROOM)}")
        fits = assign(f"icmp ule i64 {assign(f'add i64 {start}, {size}')}, {room}")
        self.add(WRITTEN, assign(f"select i1 {fits}, i64 {size}, i64 0"))
        return assign(f"select i1 {fits}, {self.at(assign(f'add i64 {start}, {RECORDS}'))}, ptr addrspace(1) null")

    def trap(self, message: ir.Value, file: ir.Value, line: ir.Value, position: list[str]) -> None:
        """Only the first thread to trap says why. `position` is its block's index and its own."""
        with self.writer.only_if(self.writer.assign(f"icmp eq i64 {self.add(TRAPPED, '1')}, 0")):
            indices = [self.given("i32", index) for index in position]
            self.write(b"%u %u %u %u %u %u %u\n%s\n%s", [*indices, line, file, message], to_error=True)
