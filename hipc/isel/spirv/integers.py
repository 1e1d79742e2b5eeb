"""Integers of the widths that SPIR-V lacks: `__int128`, and the likes of i24 that LLVM makes of a piece of a struct.

LLVM's back end would widen an odd one without clearing its new bits. So once every function is inlined, each such value
becomes a pair of i64, with zeros above its width. Division and the conversions to and from floats are `HELPERS`, which
the emitter calls.
"""

from __future__ import annotations

import re

from hipc.backend.forms import Operand
from hipc.backend.pool import Failure
from hipc.backend.reader import Instruction, Module
from hipc.isel.editing import Editor
from hipc.targets import Configuration

HELPERS = """define internal i128 @hipc.udiv(i128 %a, i128 %b) alwaysinline {
start:
  br label %next
next:
  %count = phi i32 [128, %start], [%fewer, %next]
  %bits = phi i128 [%a, %start], [%quotient, %next]
  %rest = phi i128 [0, %start], [%remainder, %next]
  %top = lshr i128 %bits, 127
  %doubled = shl i128 %rest, 1
  %trial = or i128 %doubled, %top
  %fits = icmp uge i128 %trial, %b
  %taken = select i1 %fits, i128 %b, i128 0
  %remainder = sub i128 %trial, %taken
  %bit = zext i1 %fits to i128
  %moved = shl i128 %bits, 1
  %quotient = or i128 %moved, %bit
  %fewer = sub i32 %count, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %next, label %done
done:
  ret i128 %quotient
}
define internal i128 @hipc.negate_if(i1 %negative, i128 %a) alwaysinline {
  %negated = sub i128 0, %a
  %result = select i1 %negative, i128 %negated, i128 %a
  ret i128 %result
}
; With `%digits` of at most 53, the first so many bits, of which the last is set if any later one is. That is exact as a
; double, and rounds to a float as the whole would. With 64, the double is the one rounding.
define internal double @hipc.uitofp(i128 %a, i64 %digits) alwaysinline {
  %upper = lshr i128 %a, 64
  %high = trunc i128 %upper to i64
  %low = trunc i128 %a to i64
  %high.zeros = call i64 @llvm.ctlz(i64 %high, i1 false)
  %low.zeros = call i64 @llvm.ctlz(i64 %low, i1 false)
  %is.short = icmp eq i64 %high, 0
  %more.zeros = select i1 %is.short, i64 %low.zeros, i64 0
  %zeros = add i64 %high.zeros, %more.zeros
  %length = sub i64 128, %zeros
  %excess = sub i64 %length, %digits
  %dropped = call i64 @llvm.smax(i64 %excess, i64 0)
  %count = zext i64 %dropped to i128
  %kept = lshr i128 %a, %count
  %restored = shl i128 %kept, %count
  %inexact = icmp ne i128 %restored, %a
  %sticky = zext i1 %inexact to i64
  %short = trunc i128 %kept to i64
  %bits = or i64 %short, %sticky
  %significand = uitofp i64 %bits to double
  %exponent = add i64 %dropped, 1023
  %scale.bits = shl i64 %exponent, 52
  %scale = bitcast i64 %scale.bits to double
  %result = fmul double %significand, %scale
  ret double %result
}
define internal i128 @hipc.fptoui(double %x) alwaysinline {
  %scaled = fmul double %x, 0x3BF0000000000000
  %whole = call double @llvm.trunc(double %scaled)
  %upper = fmul double %whole, 0x43F0000000000000
  %lower = fsub double %x, %upper
  %high = fptoui double %whole to i64
  %low = fptoui double %lower to i64
  %wide.high = zext i64 %high to i128
  %wide.low = zext i64 %low to i128
  %raised = shl i128 %wide.high, 64
  %result = or i128 %raised, %wide.low
  ret i128 %result
}"""
MULTIPLY_HIGH = "_Z20__spirv_ocl_u_mul_hill"

Pair = tuple[str, str]  # the low half and the high

_LEGAL = (1, 8, 16, 32, 64)
_ILLEGAL = re.compile(r"(?<![\w.%])i(?!(?:1|8|16|32|64)\b)\d+\b")


def legalize(module: Module, configuration: Configuration) -> bool:
    """Returns whether there was any such integer."""
    # The search of the text only saves reading the other instructions.
    suspects = [each for function in module.functions for each in function.instructions if _ILLEGAL.search(each.text)]
    pairs, changed = _Pairs(configuration), False
    for instruction in suspects:
        types = [operand.type for operand in instruction.operands]
        if instruction.opcode != "getelementptr":  # whose own type is only a stride
            types.append(instruction.type)
        if any(map(_ILLEGAL.search, types)):
            with pairs.replacing(instruction):
                pairs.rewrite(instruction)
            changed = True
    for declaration in pairs.declarations:
        module.declare(declaration)
    return changed


class _Pairs(Editor):
    """The halves of `%x` are named `%x.half0` and `%x.half1`."""

    prefix = "%half"

    def rewrite(self, instruction: Instruction) -> None:
        result, opcode, type, operands = instruction.result, instruction.opcode, instruction.type, instruction.operands
        if opcode in ("load", "store"):
            self.access(instruction)
        elif opcode == "alloca":
            self.write(f"{result} = alloca {_ILLEGAL.sub('[2 x i64]', type)}, align {instruction.alignment}")
        elif opcode == "phi":
            pairs, blocks = [self.halves(value) for value in operands[::2]], operands[1::2]
            for half in (0, 1):
                incoming = (f"[ {pair[half]}, {block.value} ]" for pair, block in zip(pairs, blocks, strict=True))
                self.write(f"{result}.half{half} = phi i64 {', '.join(incoming)}")
        elif opcode == "icmp":
            self.write(f"{result} = {self.compare(instruction.flags[-1], *operands)}")
        elif opcode == "select":
            condition, chosen, otherwise = operands
            self.define(result, type, self.choose(condition.value, self.halves(chosen), self.halves(otherwise)))
        elif opcode in ("zext", "sext", "trunc", "freeze"):
            self.define(result, type, self.halves(operands[0], signed=opcode == "sext"))
        elif opcode in ("and", "or", "xor", "add", "sub", "mul", "shl", "lshr", "ashr"):
            left, right = self.halves(operands[0], signed=opcode == "ashr"), self.halves(operands[1])
            self.define(result, type, self.operate(opcode, left, right))
        else:
            raise Failure(f"SPIR-V lacks the integers in '{instruction}'")

    def halves(self, operand: Operand, signed: bool = False) -> Pair:
        return self.read(operand.type, operand.value, signed)

    def op(self, opcode: str, left: str | int, right: str | int) -> str:
        return self.assign(f"{opcode} i64 {left}, {right}")

    def read(self, type: str, value: str, signed: bool = False) -> Pair:
        width = int(type[1:])
        if not value.startswith("%"):
            number = int({"undef": "0", "poison": "0", "false": "0", "true": "1"}.get(value, value)) % 2**width
            low, high = str(number % 2**64), str(number >> 64)
        elif width in _LEGAL:
            low, high = self.assign(f"zext {type} {value} to i64") if width < 64 else value, "0"
        else:
            low, high = f"{value}.half0", f"{value}.half1"
        if not signed:
            return low, high
        top = self.op("ashr", self.op("shl", high if width > 64 else low, -width % 64), -width % 64)
        return (low, top) if width > 64 else (top, self.op("ashr", top, 63))

    def define(self, result: str, type: str, pair: Pair) -> None:
        if (width := int(type[1:])) in _LEGAL:
            self.write(f"{result} = {'trunc' if width < 64 else 'bitcast'} i64 {pair[0]} to {type}")
        else:
            for half, mask in enumerate(self.read(type, "-1")):
                self.write(f"{result}.half{half} = and i64 {pair[half]}, {mask}")

    def choose(self, condition: str, chosen: Pair, otherwise: Pair) -> Pair:
        low, high = (self.assign(f"select i1 {condition}, i64 {chosen[i]}, i64 {otherwise[i]}") for i in (0, 1))
        return low, high

    def compare(self, predicate: str, left: Operand, right: Operand) -> str:
        signed = predicate.startswith("s")
        (a, a_high), (b, b_high) = self.halves(left, signed), self.halves(right, signed)
        by_low = self.op(f"icmp u{predicate[1:]}" if signed else f"icmp {predicate}", a, b)
        by_high = self.op(f"icmp {predicate}", a_high, b_high)
        return f"select i1 {self.op('icmp eq', a_high, b_high)}, i1 {by_low}, i1 {by_high}"

    def operate(self, opcode: str, left: Pair, right: Pair) -> Pair:
        (a, a_high), (b, b_high) = left, right
        if opcode in ("shl", "lshr", "ashr"):
            return self.shift(opcode, a, a_high, b)
        low = self.op(opcode, a, b)
        if opcode == "mul":
            self.declare(f"declare i64 @{MULTIPLY_HIGH}(i64, i64) nounwind memory(none) willreturn")
            crossed = self.op("add", self.op("mul", a, b_high), self.op("mul", a_high, b))
            return low, self.op("add", crossed, self.call("i64", MULTIPLY_HIGH, f"i64 {a}", f"i64 {b}"))
        high = self.op(opcode, a_high, b_high)
        if opcode in ("add", "sub"):
            carry = self.op("icmp ult", low, a) if opcode == "add" else self.op("icmp ult", a, b)
            high = self.op(opcode, high, self.assign(f"zext i1 {carry} to i64"))
        return low, high

    def shift(self, opcode: str, low: str, high: str, count: str) -> Pair:
        """Bits leave one half and enter the other. Those that cross are shifted in two steps, since 64 is too far."""
        within, is_far = self.op("and", count, 63), self.op("icmp uge", count, 64)
        left, entered, onward, back = (low, high, "shl", "lshr") if opcode == "shl" else (high, low, "lshr", "shl")
        crossing = self.op(back, self.op(back, left, 1), self.op("xor", within, 63))
        moved, joined = self.op(opcode, left, within), self.op("or", self.op(onward, entered, within), crossing)
        pair = self.choose(is_far, (self.op("ashr", high, 63) if opcode == "ashr" else "0", moved), (moved, joined))
        return pair if opcode == "shl" else (pair[1], pair[0])

    def access(self, access: Instruction) -> None:
        """In pieces of the largest size that divides the whole."""
        opcode, type, address = access.opcode, access.type, access.operands[-1]
        assert "atomic" not in access.flags
        volatile = "volatile " if "volatile" in access.flags else ""
        size = -(-int(type[1:]) // 8)
        step, halves = min(size & -size, 8), list(self.halves(access.operands[0]) if opcode == "store" else ("0", "0"))
        piece, ending = f"i{8 * step}", f"align {min(step, access.alignment)}"
        for offset in range(0, size, step):
            half, bit = divmod(8 * offset, 64)
            place = f"{address.type} {self.assign(f'getelementptr i8, {address}, i64 {offset}')}, {ending}"
            if opcode == "load":
                loaded = self.read(piece, self.assign(f"load {volatile}{piece}, {place}"))[0]
                halves[half] = self.op("or", halves[half], self.op("shl", loaded, bit))
            else:
                shifted = self.op("lshr", halves[half], bit)
                self.define(f"{shifted}.piece", piece, (shifted, "0"))
                self.write(f"store {volatile}{piece} {shifted}.piece, {place}")
        if opcode == "load":
            self.define(access.result, type, (halves[0], halves[1]))
