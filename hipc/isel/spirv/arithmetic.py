"""Arithmetic that SPIR-V, LLVM's back end or a driver lacks, or leaves too loose."""

from __future__ import annotations

from collections.abc import Mapping

from hipc import ir
from hipc.isel.portable import INTRINSICS
from hipc.isel.spirv import integers
from hipc.isel.spirv.builtins import Builtins
from hipc.isel.writer import TYPES


class Arithmetic(Builtins):
    intrinsics: Mapping[str, str] = INTRINSICS | {
        # OpenCL's own native functions promise no accuracy at all.
        "native_exp2": "llvm.exp2",
        "native_log2": "llvm.log2",
        "native_sqrt": "llvm.sqrt",
        "native_sin": "llvm.sin",
        "native_cos": "llvm.cos",
    }

    def approximation(self, type: ir.Type) -> str:
        return ""

    def wide(self, result: str, name: str, *arguments: str) -> str:
        self.declare(integers.HELPERS)
        return self.call(result, f"hipc.{name}", *arguments)

    def magnitude(self, value: ir.Value, signed: bool) -> tuple[str, str]:
        """Whether an i128 is negative, and its absolute value."""
        negative = self.assign(f"icmp slt {self.typed(value)}, 0") if signed else "false"
        return negative, self.wide("i128", "negate_if", f"i1 {negative}", self.typed(value))

    def emit_binary(self, binary: ir.Binary) -> str:
        if binary.type == "i128" and binary.operator in ("sdiv", "udiv", "srem", "urem"):
            return self.divide_wide(binary)
        # A driver may fuse everything in a kernel or nothing, and `__fmul_rn` must not be. So the fusing is done here.
        if self.configuration.contract and binary.operator in ("fadd", "fsub") and binary.type != "f16":
            left, right = binary.operands
            subtracts = binary.operator == "fsub"
            if type(left) is ir.Binary and left.operator == "fmul":
                factor, other = map(self.typed, left.operands)
                addend = self.negated(right) if subtracts else self.typed(right)
                return self.call(TYPES[binary.type], "llvm.fma", factor, other, addend)
            if type(right) is ir.Binary and right.operator == "fmul":
                factor = self.negated(right.operands[0]) if subtracts else self.typed(right.operands[0])
                return self.call(
                    TYPES[binary.type], "llvm.fma", factor, self.typed(right.operands[1]), self.typed(left)
                )
        return super().emit_binary(binary)

    def negated(self, value: ir.Value) -> str:
        """A typed value."""
        return f"{TYPES[value.type]} " + self.assign(f"fneg {self.typed(value)}")

    def divide_wide(self, binary: ir.Binary) -> str:
        (negative, a), (flips, b) = (self.magnitude(each, binary.operator[0] == "s") for each in binary.operands)
        result = self.wide("i128", "udiv", f"i128 {a}", f"i128 {b}")
        if binary.operator[1:] == "div":
            negative = self.assign(f"xor i1 {negative}, {flips}")
        else:
            result = self.assign(f"sub i128 {a}, {self.assign(f'mul i128 {result}, {b}')}")
        return self.wide("i128", "negate_if", f"i1 {negative}", f"i128 {result}")

    def emit_convert(self, convert: ir.Convert) -> str:
        source = convert.operands[0].type
        if convert.kind in ("fptosi", "fptoui"):  # Intel's driver cannot link the saturating instruction
            return self.saturate(convert, "f64" if source == "f64" or convert.type == "i128" else "f32")
        if source != "i128" or convert.kind not in ("sitofp", "uitofp"):
            return super().emit_convert(convert)
        negative, size = self.magnitude(convert.operands[0], convert.kind == "sitofp")
        real = self.wide("double", "uitofp", f"i128 {size}", f"i64 {64 if convert.type == 'f64' else 53}")
        real = self.assign(f"select i1 {negative}, double {self.assign(f'fneg double {real}')}, double {real}")
        if convert.type == "f16":
            return self.assign_half(f"fptrunc double {real} to half")
        return real if convert.type == "f64" else self.assign(f"fptrunc double {real} to float")

    def convert_in_range(self, convert: ir.Convert, operand: str) -> str:
        if convert.type != "i128":
            return super().convert_in_range(convert, operand)
        size = self.wide("i128", "fptoui", f"double {self.call('double', 'llvm.fabs', operand)}")
        return self.wide("i128", "negate_if", f"i1 {self.assign(f'fcmp olt {operand}, 0.0')}", f"i128 {size}")

    def primitive_multiply_high(self, primitive: ir.Primitive) -> str:
        if primitive.type != "i64":
            return super().primitive_multiply_high(primitive)
        name = "ocl_s_mul_hi" if primitive.signed else "ocl_u_mul_hi"
        return self.builtin("i64", name, *map(self.typed, primitive.operands))

    def primitive_reverse_bits(self, primitive: ir.Primitive) -> str:
        """The instruction needs an extension. So neighbouring bits change places, then pairs, and so on."""
        type, value, width = primitive.type, self.operand(primitive, "value"), 8 * ir.SIZES[primitive.type]
        for run in (1 << power for power in range(width.bit_length() - 1)):
            mask = (2**width - 1) // (2**run + 1)
            down = self.assign(f"and {type} {self.assign(f'lshr {type} {value}, {run}')}, {mask}")
            up = self.assign(f"shl {type} {self.assign(f'and {type} {value}, {mask}')}, {run}")
            value = self.assign(f"or {type} {up}, {down}")
        return value

    def primitive_native_reciprocal(self, primitive: ir.Primitive) -> str:
        return self.assign(f"fdiv float 1.0, {self.operand(primitive, 'value')}")

    def primitive_native_rsqrt(self, primitive: ir.Primitive) -> str:
        return self.assign(f"fdiv float 1.0, {self.intrinsic(primitive, 'llvm.sqrt')}")
