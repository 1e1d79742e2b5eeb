"""Variables in SPIR-V, the kernels through which the host reaches them, and copies of bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from copy import copy as duplicate

from hipc import ir
from hipc.analysis import flow
from hipc.isel.spirv.builtins import Builtins
from hipc.isel.writer import pointer, quote

DYNAMIC_SHARED = "ptr addrspace(3) %shared"  # a hidden parameter
INITIALIZER, ACCESSOR = "__hipc_initialize", "__hipc_copy_"  # kernels for the host. A variable's symbol ends the second
MAX_RUN = 1 << 15  # bytes of a variable's first value. An instruction has at most 65,535 words


class Memory(Builtins):
    spaces: Mapping[ir.Space, int] = {"global": 1, "constant": 1, "shared": 3}  # no generic pointer reaches space 2

    # Variables

    def define_global(self, variable: ir.Global) -> None:
        if not variable.dynamic:
            plain = duplicate(variable)
            plain.exported, plain.pointers, plain.read_only = None, {}, variable.read_only and not variable.pointers
            plain.space = "shared" if variable.space == "shared" else "global"
            super().define_global(plain)

    def initializer(self, variable: ir.Global) -> Iterator[tuple[str, str]]:
        run = duplicate(variable)
        for start in range(0, len(variable.data) or 1, MAX_RUN):
            run.data = variable.data[start : start + MAX_RUN]
            run.size = min(MAX_RUN, variable.size - start) if variable.data else variable.size
            yield from super().initializer(run)
        if rest := max(variable.size - start - run.size, 0):
            yield f"[{rest} x i8]", "zeroinitializer"

    def finish(self) -> None:
        """OpenCL has no call that reaches a variable, and LLVM cannot write an address as one's first value."""
        if holders := [variable for variable in self.module.globals if variable.pointers]:
            self.lines.append(f"\ndefine spir_kernel void @{INITIALIZER}() {{")
            for variable in holders:
                for offset, (target, addend) in variable.pointers.items():
                    place = self.assign(f"getelementptr i8, {self.ptr} {self.global_address(variable)}, i64 {offset}")
                    assert isinstance(target, ir.Global)
                    address = self.assign(f"getelementptr i8, {self.ptr} {self.global_address(target)}, i64 {addend}")
                    self.write(f"store {self.ptr} {address}, {self.ptr} {place}, align 1")
            self.lines += ["  ret void", "}"]
        for variable in self.module.globals:
            if variable.exported:
                self.define_accessor(variable)

    def define_accessor(self, variable: ir.Global) -> None:
        """It has a work-item for each byte."""
        name = quote(ACCESSOR + variable.symbol)
        self.lines.append(f"\ndefine spir_kernel void @{name}(ptr addrspace(1) %bytes, i32 %writes) {{")
        index = self.builtin("i64", "BuiltInGlobalInvocationId", "i32 0")
        inside, outside = (
            "ptr addrspace(1) " + self.assign(f"getelementptr i8, ptr addrspace(1) {start}, i64 {index}")
            for start in (self.symbol(variable), "%bytes")
        )
        copies = [("eq", inside, outside)]
        if not variable.read_only:
            copies.append(("ne", outside, inside))
        for test, source, destination in copies:
            with self.only_if(self.assign(f"icmp {test} i32 %writes, 0")):
                self.write(f"store i8 {self.assign(f'load i8, {source}')}, {destination}")
        self.lines += ["  ret void", "}"]

    def find_variables(self, function: ir.Function) -> None:
        """Each address is at first a call, so that LLVM folds no arithmetic on it into constant expressions."""
        used = (operand for instruction in flow.instructions(function.blocks) for operand in instruction.operands)
        for variable in dict.fromkeys(operand for operand in used if isinstance(operand, ir.Global)):
            type, cast = pointer(self.spaces[variable.space]), f"hipc.generic.{self.spaces[variable.space]}"
            self.declare(f"declare {self.ptr} @{cast}({type}) nounwind willreturn memory(none)")
            address = DYNAMIC_SHARED if variable.dynamic else f"{type} {self.symbol(variable)}"
            self.values[variable] = self.call(self.ptr, cast, address)

    # Bytes

    def emit_copy(self, copy: ir.Copy) -> None:
        """Never as a vector, which LLVM would cut into vectors of sizes that SPIR-V lacks."""
        destination, source = (f"{self.ptr} align {copy.alignment} {self.value(address)}" for address in copy.operands)
        self.call("void", "llvm.memcpy", destination, source, f"i64 {copy.size}", f"i1 {int(copy.volatile)}")

    def each_byte(self, size: str, body: Callable[[str], None]) -> None:
        """A loop, whose body gets the count so far."""
        start, test, inside, done = (self.label() for _ in range(4))
        self.write(f"br label %{start}")
        self.start(start)
        self.write(f"br label %{test}")
        self.start(test)
        count = self.assign(f"phi i64 [0, %{start}], [%{inside}.next, %{inside}]")
        self.write(f"br i1 {self.assign(f'icmp eq i64 {count}, {size}')}, label %{done}, label %{inside}")
        self.start(inside)
        body(count)
        self.write(f"%{inside}.next = add i64 {count}, 1")
        self.write(f"br label %{test}")
        self.start(done)

    def byte(self, start: str, index: str) -> str:
        return f"{self.ptr} " + self.assign(f"getelementptr i8, {self.ptr} {start}, i64 {index}")

    def primitive_move_bytes(self, primitive: ir.Primitive) -> None:
        """The back end takes `llvm.memmove` for a plain copy."""
        destination, source, size = map(self.value, primitive.operands)
        forwards = self.assign(f"icmp ult i64 {self.bits('ptr', destination)}, {self.bits('ptr', source)}")
        last = self.assign(f"sub i64 {size}, 1")

        def move(count: str) -> None:
            index = self.assign(f"select i1 {forwards}, i64 {count}, i64 {self.assign(f'sub i64 {last}, {count}')}")
            value = self.assign(f"load i8, {self.byte(source, index)}")
            self.write(f"store i8 {value}, {self.byte(destination, index)}")

        self.each_byte(size, move)

    def primitive_fill_bytes(self, primitive: ir.Primitive) -> None:
        """The back end would copy from a constant, which can be too large for an instruction."""
        destination, word, size = map(self.value, primitive.operands)
        value = self.assign(f"trunc i32 {word} to i8")
        self.each_byte(size, lambda count: self.write(f"store i8 {value}, {self.byte(destination, count)}"))
