"""SPIR-V's own instructions, which LLVM's back end knows as functions with C++ names, and the atomics made of them."""

from __future__ import annotations

from hipc import ir
from hipc.base.diagnostics import unsupported
from hipc.isel.emitter import Emitter
from hipc.isel.portable import LOAD_ORDERS, STORE_ORDERS, atomic_operation
from hipc.isel.writer import pointer

SCOPES = {"system": "i32 0", "device": "i32 1", "block": "i32 2", "warp": "i32 3"}
# An order holds only for the memory that it names: 0x100 is shared, and 0x200 global.
ORDERS = {
    "relaxed": "i32 0",
    "acquire": f"i32 {0x302}",
    "release": f"i32 {0x304}",
    "acq_rel": f"i32 {0x308}",
    "seq_cst": f"i32 {0x310}",
}

# The atomic instructions that every device has, by LLVM's name. The other operations are loops.
ATOMICS = {
    "xchg": "Exchange", "add": "IAdd", "and": "And", "or": "Or", "xor": "Xor",
    "min": "SMin", "max": "SMax", "umin": "UMin", "umax": "UMax",
}  # fmt: skip
MANGLED = {"i1": "b", "i32": "i", "i64": "l", "ptr": "PU3AS4"}


class Builtins(Emitter):
    ptr = pointer(4)  # space 0 is a thread's own

    def builtin(self, result: str, name: str, *arguments: str, pointee: str = "") -> str:
        types = [argument.split()[0] for argument in arguments]
        parameters = "".join(MANGLED[type] + (MANGLED[pointee] if type == "ptr" else "") for type in types)
        symbol = f"_Z{len('__spirv_' + name)}__spirv_{name}{parameters or 'v'}"
        effects = "memory(none) willreturn" if name.startswith(("BuiltIn", "ocl_")) else "convergent"
        declared = ", ".join(self.ptr if type == "ptr" else type for type in types)
        self.declare(f"declare {result} @{symbol}({declared}) nounwind {effects}")
        return self.call(result, symbol, *arguments)

    def barrier(self, scope: str) -> None:
        self.builtin("void", "ControlBarrier", SCOPES[scope], SCOPES[scope], ORDERS["seq_cst"])

    def fence(self, scope: str, order: str) -> None:
        if order != "relaxed":
            self.builtin("void", "MemoryBarrier", SCOPES[scope], ORDERS[order])

    # LLVM's own atomic instructions will not do: the back end makes a plain load of an atomic one.

    def atomic(self, primitive: ir.Primitive, name: str, orders: list[str], *values: str) -> str:
        """An instruction on the integer at the primitive's address. `values` are such integers."""
        word = _word(primitive.operands[1].type if name == "Store" else primitive.type)
        if word not in ("i32", "i64"):
            raise unsupported(primitive.where, f"an atomic operation on {word[1:]} bits in SPIR-V")
        place = self.typed(primitive.operands[0]), SCOPES[self.scope(primitive)], *(ORDERS[order] for order in orders)
        result = "void" if name == "Store" else word
        return self.builtin(result, f"Atomic{name}", *place, *(f"{word} {value}" for value in values), pointee=word)

    def bits(self, type: ir.Type, value: str) -> str:
        return self.assign(f"{'ptrtoint' if type == 'ptr' else 'bitcast'} {self.types[type]} {value} to {_word(type)}")

    def from_bits(self, type: ir.Type, bits: str) -> str:
        return self.assign(f"{'inttoptr' if type == 'ptr' else 'bitcast'} {_word(type)} {bits} to {self.types[type]}")

    def compare_exchange(self, primitive: ir.Primitive, expected: str, value: str) -> str:
        order = self.order(primitive)
        return self.atomic(primitive, "CompareExchange", [order, LOAD_ORDERS.get(order, order)], value, expected)

    def primitive_atomic_compare_exchange(self, primitive: ir.Primitive) -> str:
        expected, value = (self.bits(primitive.type, self.value(operand)) for operand in primitive.operands[1:3])
        return self.from_bits(primitive.type, self.compare_exchange(primitive, expected, value))

    def primitive_atomic_load(self, primitive: ir.Primitive) -> str:
        order = self.order(primitive)
        return self.from_bits(primitive.type, self.atomic(primitive, "Load", [LOAD_ORDERS.get(order, order)]))

    def primitive_atomic_store(self, primitive: ir.Primitive) -> None:
        order, value = self.order(primitive), primitive.operands[1]
        self.atomic(primitive, "Store", [STORE_ORDERS.get(order, order)], self.bits(value.type, self.value(value)))

    def read_modify_write(self, primitive: ir.Primitive) -> str:
        operation = atomic_operation(primitive)
        type, word, operand = primitive.type, _word(primitive.type), self.value(primitive.operands[1])
        if not operation:
            return super().read_modify_write(primitive)  # which refuses it
        if operation in ATOMICS:
            bits = self.atomic(primitive, ATOMICS[operation], [self.order(primitive)], self.bits(type, operand))
            return self.from_bits(type, bits)
        start, again, done = self.label(), self.label(), self.label()
        self.write(f"br label %{start}")
        self.start(start)
        first = self.atomic(primitive, "Load", ["relaxed"])
        self.write(f"br label %{again}")
        self.start(again)
        expected = self.assign(f"phi {word} [{first}, %{start}], [%{again}.seen, %{again}]")
        old = self.from_bits(type, expected)
        seen = self.compare_exchange(primitive, expected, self.bits(type, self.update(operation, type, old, operand)))
        self.write(f"%{again}.seen = bitcast {word} {seen} to {word}")
        self.write(f"br i1 {self.assign(f'icmp eq {word} {seen}, {expected}')}, label %{done}, label %{again}")
        self.start(done)
        return old

    def update(self, operation: str, type: ir.Type, old: str, operand: str) -> str:
        """What `atomicrmw` would store."""
        name = self.types[type]
        if operation == "fadd":
            return self.assign(f"fadd {name} {old}, {operand}")
        if operation in ("fmin", "fmax"):
            return self.call(name, f"llvm.{operation[1:]}num", f"{name} {old}", f"{name} {operand}")
        stepped = self.assign(f"add i32 {old}, {1 if operation == 'uinc_wrap' else -1}")
        compared, restart = (old, "0") if operation == "uinc_wrap" else (stepped, operand)
        wraps = self.assign(f"icmp uge i32 {compared}, {operand}")
        return self.assign(f"select i1 {wraps}, i32 {restart}, i32 {stepped}")


def _word(type: ir.Type) -> str:
    return f"i{8 * ir.SIZES[type]}"
