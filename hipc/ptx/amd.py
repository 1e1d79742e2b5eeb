"""AMD's inline assembly. The LLVM that hipc uses cannot assemble it, so it is translated as PTX is.

    v_add_f32 %0, %1, %2 row_shr:1 bound_ctrl:0       a mnemonic, operands, and modifiers

Most instructions are a row of `hipc.ptx.amd_table`. Those of global memory have several ways to give an address, and
the matrix instructions become their built-ins. Each takes out the modifiers that it knows, and one that is left is
refused. So is whatever names a physical register, such as `vcc`, `exec` or `m0`.
"""

from __future__ import annotations

import ast
import re

from hipc.base.diagnostics import FatalError
from hipc.model import tree
from hipc.model.symbols import Scope
from hipc.ptx.amd_table import ACCESSES, ACTIONS, DPP_BROADCASTS, DPP_CONTROLS, ROWS, WIDTHS, Row, in_register
from hipc.ptx.translation import Translator

_COMMENT = re.compile(r";[^\n]*")
_PART = re.compile(r"(?:\[[^\]]*\]|[^\s,])+")  # an operand or a modifier
_SPACING = re.compile(r"\s*(:)\s*")
_ENCODING = re.compile(r"(_e32|_e64)?(_dpp)?$")
_REGISTER = re.compile(r"%\d+")
_SIGNED = re.compile(r"(-?)(?:\|(%\d+)\||abs\((%\d+)\)|(%\d+))")
_INTEGER = re.compile(r"-?(?:0x[\da-fA-F]{1,8}|0|[1-9]\d{0,9})")
_DECIMAL = re.compile(r"-?\d{1,9}\.\d+")
_MODIFIER = re.compile(r"\bOFFSET\d?\b")
_MFMA = re.compile(r"v_mfma_([fi]\d+)_(\d+)x\d+x(\d+)(?:_\d+b)?(_?)([a-z]\w+)")
_WMMA = re.compile(r"v_wmma_(f32_16x16x16_\w+)")

_INLINE_INTEGERS = range(-16, 65)
# Each cache modifier's bit in the policy of LLVM's buffer intrinsics. All but the last two reach past some cache.
_POLICIES = {"glc": 1, "sc0": 1, "dlc": 4, "sc1": 16, "scc": 16, "slc": 2, "nt": 2}
_STREAMING = 2


def translate(statement: tree.Assembly, scope: Scope) -> list[tree.Statement]:
    return _AmdTranslator(statement, scope).run()


class _AmdTranslator(Translator):
    # Of the instruction that is being translated.
    rest: str  # the text after its mnemonic
    parts: list[str]  # its operands
    modifiers: dict[str, str]  # those that have not yet been used, with the text after each one's colon

    def blank(self, width: int) -> tree.Expression:
        return super().blank(width) if width <= 64 else self.check(f"amd::Words<{width // 32}>()")

    def read_text(self, text: str) -> None:
        for line in _COMMENT.sub("", text).splitlines():
            if words := line.split(maxsplit=1):
                self.mnemonic, self.rest = words[0], "".join(words[1:]).strip()
                self.code.append(self.evaluate(ACTIONS.get(self.mnemonic) or self.meaning()))

    def meaning(self) -> str:
        self.split()
        space, _, access = self.mnemonic.partition("_")
        if row := ROWS.get(_ENCODING.sub("", self.mnemonic)):
            text = self.apply(row)
        elif space in ("global", "flat") and access in ACCESSES:
            text = self.global_access(access.partition("_")[0], ACCESSES[access])
        elif space == "buffer" and access in ACCESSES and not access.startswith("atomic"):
            text = self.buffer_access(access.startswith("load"), ACCESSES[access])
        elif found := _MFMA.fullmatch(self.mnemonic):
            controls = [self.take(name) for name in ("cbsz", "abid", "blgp")]
            text = self.product(_mfma_builtin(found), controls)
        elif found := _WMMA.fullmatch(self.mnemonic):
            text = self.product(self.wmma_builtin(found[1]), [])
        else:
            raise self.refusal(f"the inline assembly instruction '{self.mnemonic}'")
        if self.modifiers:
            name = next(iter(self.modifiers))
            raise self.refusal(f"the modifier '{name}' of the inline assembly instruction '{self.mnemonic}'")
        return text

    # ---- Syntax

    def split(self) -> None:
        """Modifiers begin at the first word that is not an operand and does not follow a comma."""
        text = _SPACING.sub(r"\1", self.rest)
        self.parts, self.modifiers = [], {}
        for part in _PART.finditer(text):
            name, colon, value = part[0].partition(":")
            is_listed = not self.parts or text[: part.start()].rstrip().endswith(",")
            if self.modifiers or not is_listed or name in _POLICIES or (colon and name.isidentifier()):
                self.modifiers[name] = value
            else:
                self.parts.append(part[0])

    def expect(self, count: int) -> list[str]:
        if len(self.parts) != count:
            raise self.refusal(f"the inline assembly instruction '{self.mnemonic}' with the operands '{self.rest}'")
        return self.parts

    def take(self, name: str, default: int = 0) -> int:
        """Use up a modifier, and return its number."""
        text = self.modifiers.pop(name, "")
        return self.number(text) if text else default

    def number(self, text: str) -> int:
        """Sums and products of integers, which mean the same to Python as to the assembler."""

        def value(node: ast.expr) -> int:
            match node:
                case ast.Constant(value=int(number)):
                    return number
                case ast.UnaryOp(ast.USub(), operand):
                    return -value(operand)
                case ast.BinOp(left, ast.Add(), right):
                    return value(left) + value(right)
                case ast.BinOp(left, ast.Sub(), right):
                    return value(left) - value(right)
                case ast.BinOp(left, ast.Mult(), right):
                    return value(left) * value(right)
            raise SyntaxError

        try:
            return value(ast.parse(text, mode="eval").body)
        except (SyntaxError, ValueError):
            raise self.unknown(text) from None

    def unknown(self, operand: str) -> FatalError:
        return self.refusal(f"the operand '{operand}' of the inline assembly instruction '{self.mnemonic}'")

    # ---- Operands, as C++

    def sized(self, text: str, width: int | None) -> str:
        """A register's name in C++. Anything of up to 32 bits takes one register, and fits any such operand."""
        register = self.find(text) if _REGISTER.fullmatch(text) else None
        if register is None:
            raise self.unknown(text)
        actual = 8 * register.type.size
        if width and max(actual, 32) != max(width, 32):
            raise self.misuse(text, f"has {actual} bits, not {width}")
        return self.bind(register)

    def operand(self, text: str, kind: str) -> str:
        """As in the assembler, an integer gives the operand's bits, whatever its type."""
        width = WIDTHS[kind]
        if _REGISTER.fullmatch(text):
            return f"amd::as<{kind}>({self.sized(text, width)})"
        if (signed := _SIGNED.fullmatch(text)) and kind in ("f16", "f32", "f64"):
            sign, in_bars, in_call, plain = signed.groups()
            value = self.operand(in_bars or in_call or plain, kind)
            return f"({sign}{value if plain else f'magnitude({value})'})"
        if _INTEGER.fullmatch(text):
            is_scalar = kind in ("u32", "s32", "f32", "u8", "u16", "f16")
            if is_scalar or text == "0" or (kind == "u64" and int(text, 0) in _INLINE_INTEGERS):
                return f"from_bits<{kind}>({text})" if width <= 64 else f"{kind}()"
        if _DECIMAL.fullmatch(text) and kind in ("u32", "s32", "f32"):
            return f"from_bits<{kind}>(to_bits(f32({text})))"
        if _DECIMAL.fullmatch(text) and kind in ("f16", "f64"):
            return f"{kind}({text})"
        raise self.unknown(text)

    def assignment(self, text: str, kind: str, value: str) -> str:
        """Architectures differ on whether a 16-bit result keeps the other half of its register."""
        register = self.sized(text, WIDTHS[kind])
        is_updated = any(constraint == text[1:] for constraint, _ in self.statement.inputs)
        if WIDTHS[kind] < 32 and is_updated and self.operands[text].type.size == 4:
            raise self.refusal(f"keeping the other half of the operand '{text}' of '{self.mnemonic}'")
        return f"amd::assign({register}, static_cast<{kind}>({value}))"

    # ---- Instructions

    def apply(self, row: Row) -> str:
        result, *kinds = row.kinds.split()
        meaning = _MODIFIER.sub(lambda name: str(self.offset(name[0].lower())), row.meaning)
        if result == "-":
            words = dict(zip("abc", map(self.operand, self.expect(len(kinds)), kinds), strict=False))
            return _filled(meaning, words)
        destination, *sources = self.expect(1 + len(kinds))
        words = dict(zip("dabc", map(self.operand, [destination, *sources], [result, *kinds]), strict=False))
        dpp = self.take_dpp() if self.mnemonic.startswith("v_") and kinds and WIDTHS[kinds[0]] <= 32 else None
        if not dpp:
            return self.assignment(destination, result, _filled(meaning, words))
        # Every lane takes part in the move, even one whose destination then stays as it is.
        moved, is_skipped = self.bind(self.new_register(32)), self.bind(self.new_register(1))
        move = f"{moved} = amd::mov_dpp<{dpp}>({self.operand(sources[0], 'u32')})"
        words["a"] = f"amd::as<{kinds[0]}>({moved})"
        update = self.assignment(destination, result, _filled(meaning, words))
        return f"{move}, {is_skipped} = amd::is_skipped<{dpp}>(), {is_skipped} ? void() : {update}"

    def offset(self, name: str) -> int:
        value = self.take(name)
        if not 0 <= value < 2**16:
            raise self.misuse(f"{name}:{value}", "is out of range")
        return value

    def take_dpp(self) -> str | None:
        """The template arguments of the move that the modifiers ask of the first source, if they ask for one."""
        name = next((name for name in self.modifiers if name in (*DPP_CONTROLS, "quad_perm", "row_bcast")), None)
        if name is None:
            return None
        written = f"{name}:{self.modifiers[name]}"
        if name == "quad_perm":
            lanes = re.fullmatch(r"\[([0-3]),([0-3]),([0-3]),([0-3])\]", self.modifiers.pop(name).replace(" ", ""))
            control = int("".join(reversed(lanes.groups())), 4) if lanes else None
        elif name == "row_bcast":
            control = DPP_BROADCASTS.get(self.take(name))
        else:
            (base, numbers), number = DPP_CONTROLS[name], self.take(name)
            control = base + number if number in numbers else None
        if control is None:
            raise self.unknown(written)
        zeros = self.modifiers.pop("bound_ctrl", None) is not None  # the assembler reads both 0 and 1 as "on"
        return f"{control}, {self.take('row_mask', 15)}, {self.take('bank_mask', 15)}, {int(zeros)}"

    def take_policy(self) -> int:
        return sum({bit for name, bit in _POLICIES.items() if self.modifiers.pop(name, None) is not None})

    def global_access(self, action: str, kind: str) -> str:
        """`[result,] address, [data,] [base]`. A flat one has no base, and with a base the address is an offset."""
        policy = self.take_policy()
        has_result = action == "load" or (action == "atomic" and bool(policy & _POLICIES["glc"]))
        has_base = self.mnemonic.startswith("global")
        names = ["address"] if action == "load" else ["address", "data"]
        if has_result:
            names.insert(0, "result")
        if has_base:
            names.append("base")
        parts = dict(zip(names, self.expect(len(names)), strict=True))
        if parts.get("base", "off") == "off":
            start = f"(char*){self.sized(parts['address'], 64)}"
        else:
            start = f"(char*){self.sized(parts['base'], 64)} + {self.operand(parts['address'], 'u32')}"
        pointer = f"({kind}*)({start} + {self.take('offset')})"
        is_coherent = bool(policy & ~_STREAMING)
        if action == "load":
            value = f"__ldcv({pointer})" if is_coherent else f"*{pointer}"
            return self.assignment(parts["result"], in_register(kind), value)
        data = self.operand(parts["data"], kind)
        if action == "store":
            return f"__stwt({pointer}, {data})" if is_coherent else f"*{pointer} = {data}"
        is_wide_scope = policy & _POLICIES["sc1"] and not kind.startswith("__")
        sum = f"atomicAdd{'_system' if is_wide_scope else ''}({pointer}, {data})"
        return self.assignment(parts["result"], kind, sum) if has_result else sum

    def buffer_access(self, is_load: bool, kind: str) -> str:
        """`data, offset, descriptor, scalar offset`, where the offset counts only with `offen`."""
        data, offset, descriptor, scalar = self.expect(4)
        if kind == "amd::Words<3>" or (self.modifiers.pop("offen", None) is None) != (offset == "off"):
            raise self.refusal(f"the inline assembly instruction '{self.mnemonic}' with the operands '{self.rest}'")
        offset = f"{self.operand('0' if offset == 'off' else offset, 'u32')} + {self.offset('offset')}"
        place = f"{self.operand(descriptor, 'amd::Words<4>')}, {offset}, {self.operand(scalar, 'u32')}"
        arguments = f"<{kind}, {self.take_policy()}>"
        if is_load:
            return self.assignment(data, in_register(kind), f"amd::buffer_load{arguments}({place})")
        return f"amd::buffer_store{arguments}({self.operand(data, kind)}, {place})"

    def wmma_builtin(self, form: str) -> str:
        """On gfx11 a lane has a whole line of each factor, in eight registers."""
        factor = self.find(self.expect(4)[1])
        generation = "" if factor and factor.type.size == 32 else "_gfx12"
        return f"wmma_{form}_w{self.scope.unit.configuration.warp_size}{generation}"

    def product(self, builtin: str, controls: list[int]) -> str:
        result, left, right, addend = self.expect(4)
        registers = [self.sized(text, None) for text in (result, left, right)]
        registers.append(f"decltype({registers[0]})()" if addend == "0" else self.sized(addend, None))
        arguments = [*(f"amd::operand({register})" for register in registers[1:]), *map(str, controls)]
        return f"amd::assign({registers[0]}, __builtin_amdgcn_{builtin}({', '.join(arguments)}))"


def _filled(meaning: str, words: dict[str, str]) -> str:
    return re.sub(r"\w+", lambda word: words.get(word[0], word[0]), meaning)


def _mfma_builtin(mnemonic: re.Match[str]) -> str:
    """gfx942 respelled the instructions. Only the built-ins that are as new as that have an underscore."""
    result, size, depth, underscore, inputs = mnemonic.groups()
    is_new = int(size) * int(depth) >= 512 or inputs == "xf32"
    if inputs == "bf16" and underscore and not is_new:
        inputs = "bf16_1k"
    return f"mfma_{result}_{size}x{size}x{depth}{'_' if is_new else ''}{inputs}"
