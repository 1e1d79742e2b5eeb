"""Inline PTX on the targets that are not NVIDIA's.

Every register, the statement's operands included, becomes a variable of an unsigned type. Every instruction becomes
the C++ expression of its row in `hipc.ptx.table`, with reads and writes of those variables put around it.
"""

from __future__ import annotations

import re

from hipc.base.diagnostics import FatalError, SourceError, counted, unsupported
from hipc.cxx import conversions, generated, variables
from hipc.model import tree, types
from hipc.model.symbols import Binding, Scope, Symbol
from hipc.ptx import matrix
from hipc.ptx.table import CHOICES, ROWS, SPECIAL_REGISTERS, TYPE, WARP_OPCODES, Row, choices, width_of

_REGISTER_TYPES = {
    1: types.BOOL, 8: types.UNSIGNED_CHAR, 16: types.UNSIGNED_SHORT, 32: types.UNSIGNED, 64: types.UNSIGNED_LONG,
    128: types.UNSIGNED_INT128,
}  # fmt: skip
_CARRY = "the carry flag"
_CACHE_HINT = ".L2::cache_hint"
_MAX_REGISTERS = 4096  # in one declaration

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_LABEL = re.compile(r"([%$\w]+)\s*:(?!:)")
_STATEMENT = re.compile(r"[{}]|[%$\w]+\s*:(?!:)|[^\s;][^;]*")
_INSTRUCTION = re.compile(r"(?:@\s*(!?\s*[%$\w]+)\s+)?([%$\w.:]*)(.*)", re.DOTALL)
_OPERAND = re.compile(r"\{[^}]*\}|[^,\s][^,]*")
_NAME = re.compile(r"[%$A-Za-z_][\w$.]*")
_DECLARATOR = re.compile(r"([%$A-Za-z_][\w$]*)\s*(?:<\s*(\d{1,9})\s*>)?")
_INTEGER = re.compile(r"\b(0[xX][\da-fA-F]+|0[bB][01]+|\d+)(U?)\b")
_DECIMAL = re.compile(r"-?(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)")
_FLOAT_BITS = re.compile(r"(-?)0(?:[fF]([\da-fA-F]{8})|[dD]([\da-fA-F]{16}))")


def translate(statement: tree.Assembly, scope: Scope) -> list[tree.Statement]:
    return Translator(statement, scope).run()


def _is_float(kind: str) -> bool:
    return "f" in kind


class Translator:
    def __init__(self, statement: tree.Assembly, scope: Scope) -> None:
        self.statement = statement
        self.where = statement.where
        self.outer = self.scope = scope  # registers are named in C++'s scopes, so a later statement sees them
        self.operands: dict[str, tree.Expression] = {}
        self.output: list[tree.Statement] = []  # registers are declared here, ahead of any label
        self.code: list[tree.Statement] = []
        self.labels: dict[Scope, dict[str, tree.Label]] = {}
        self.jumps: list[tuple[tree.Goto, str, Scope]] = []  # each with the name that it seeks, and from where
        self.bound: dict[str, Symbol] = {}  # the registers that generated text may name
        self.has_own_carry = False  # whether this statement has set the flag
        # Of the instruction that is being translated.
        self.mnemonic = ""
        self.opcode = ""

    def run(self) -> list[tree.Statement]:
        text, results = self.load_operands()
        self.read_text(text)
        if self.statement.clobbers_memory:  # a warp's fence is only a barrier to the optimiser
            self.code.append(self.evaluate("__hipc_fence(warp_scope, acq_rel)"))
        return self.output + self.code + results

    def read_text(self, text: str) -> None:
        for part in _STATEMENT.findall(text):
            if part == "{":
                self.scope = Scope(self.scope, block=True)
            elif part == "}":
                if self.scope is self.outer or not self.scope.parent:
                    raise self.refusal("a block of PTX that spans several 'asm' statements")
                self.scope = self.scope.parent
            elif re.match(r"\.reg\b", part):
                self.declare(part)
            elif label := _LABEL.fullmatch(part):
                self.place_label(label[1])
            elif not re.match(r"\.pragma\b", part):  # which is advice for ptxas
                self.instruction(part)
        if self.scope is not self.outer:
            raise self.refusal("a block of PTX that spans several 'asm' statements")
        for jump, name, scope in self.jumps:
            jump.label = self.find_label(name, scope)

    def refusal(self, feature: str) -> FatalError:
        return unsupported(self.where, f"{feature} on {self.scope.unit.configuration.target.name}")

    def misuse(self, operand: str, problem: str) -> SourceError:
        return FatalError(self.where, f"the operand '{operand}' of '{self.mnemonic}' {problem}")

    def require_32_lanes(self, name: str) -> None:
        if self.scope.unit.configuration.warp_size != 32:
            raise FatalError(self.where, f"PTX's '{name}' is for a warp of 32 lanes; compile with --warp-size 32")

    # ---- Registers

    def blank(self, width: int) -> tree.Expression:
        """The first value of a register that has so many bits."""
        return tree.Constant(self.where, _REGISTER_TYPES[width], 0)

    def new_register(self, width: int, value: tree.Expression | None = None) -> tree.Expression:
        blank = self.blank(width)
        type = blank.type
        declare, _ = variables.hidden("", _as(value, type) if value else blank)
        self.output.append(declare)
        return tree.Named(self.where, type, declare.variable)

    def load_operands(self) -> tuple[str, list[tree.Statement]]:
        """The text with its constants filled in, and the statements that store the outputs."""
        results: list[tree.Statement] = []
        constants = {"%%": "%", "%=": ""}
        for number, (_, place) in enumerate(self.statement.outputs):
            declare, place = variables.pin(place)
            self.output.append(declare)
            register = self.operands[f"%{number}"] = self.new_register(8 * place.type.size)
            results.append(_assign_bits(place, conversions.rvalue(register)))
        for number, (constraint, value) in enumerate(self.statement.inputs, len(results)):
            if isinstance(value, tree.Constant) and constraint == "n":
                written = int(value.value) if isinstance(value.value, bool) else value.value
                constants[f"%{number}"] = repr(written)
            elif constraint.isdigit():
                register = self.operands[f"%{number}"] = self.operands[f"%{int(constraint)}"]
                self.output.append(_assign_bits(register, value))
            else:
                self.operands[f"%{number}"] = self.new_register(8 * value.type.size, value)
        text = re.sub(r"%\d+|%[%=]", lambda match: constants.get(match[0], match[0]), self.statement.text)
        return _COMMENT.sub(" ", text), results

    def key(self, name: str) -> str:
        """A register's name in a scope. It can clash with no C++ name, and a lambda's registers are its own."""
        return f"{name} in {id(self.scope.function)}"

    def declare(self, text: str) -> None:
        found = re.fullmatch(r"\.reg\s*\.(\w+)\s(.*)", text, re.DOTALL)
        refused = f"the PTX declaration '{' '.join(text.split())}'"
        if not found or not TYPE.fullmatch(found[1]):
            raise self.refusal(refused)
        for item in found[2].split(","):
            declarator = _DECLARATOR.fullmatch(item.strip())
            if not declarator or int(declarator[2] or 0) > _MAX_REGISTERS:
                raise self.refusal(refused)
            name, count = declarator.groups()  # `r<3>` declares r0, r1 and r2
            names = [f"{name}{index}" for index in range(int(count))] if count else [name]
            for each in names:
                register = self.new_register(width_of(found[1]))
                self.scope.names[self.key(each)] = Binding(register, register.type)

    def find(self, name: str) -> tree.Expression | None:
        declared = self.scope.local(self.key(name))
        return declared.expression if isinstance(declared, Binding) else self.operands.get(name)

    def bind(self, register: tree.Expression) -> str:
        name = f"register{len(self.bound)}"
        self.bound[name] = Binding(register, register.type)
        return name

    def register(self, name: str, width: int | None) -> str:
        """The name in C++ of a register, which must have that many bits if `width` is given."""
        register = self.find(name)
        if register is None:
            raise self.refusal(f"'{name}' in inline PTX, where it is not an operand or a declared register,")
        actual = 1 if register.type is types.BOOL else 8 * register.type.size
        may_be_wider = self.opcode in ("ld", "ldu", "st", "cvt")
        if width and actual != width and not (may_be_wider and actual > width > 1):
            raise self.misuse(name, f"has {actual} bits, not {width}")
        return self.bind(register)

    def carry(self) -> str:
        if not self.find(_CARRY):
            if self.opcode.endswith("c"):
                raise self.refusal(f"'{self.mnemonic}' without an earlier '.cc' in the same block or one around it")
            self.outer.names[self.key(_CARRY)] = Binding(self.new_register(1), types.BOOL)
        if function := self.scope.function:
            function.sets_carry = True
            if self.opcode.endswith("c") and not self.has_own_carry:
                function.needs_carry = self.where
        self.has_own_carry = True
        return self.register(_CARRY, 1)

    # ---- Operands, as C++

    def source(self, text: str, kind: str) -> str:
        """An operand's value, of a type that is not packed."""
        if text.startswith("!") and kind == "pred":
            return "!" + self.source(text[1:].strip(), kind)
        if text in SPECIAL_REGISTERS:
            if text.startswith("%lanemask"):
                self.require_32_lanes(text)
            return f"{kind}({SPECIAL_REGISTERS[text]})"
        if _NAME.fullmatch(text):
            return f"from_bits<{kind}>({self.register(text, width_of(kind))})"
        if bits := _FLOAT_BITS.fullmatch(text):
            written = "f32" if bits[2] else "f64"
            value = f"{bits[1]}from_bits<{written}>(0x{bits[2] or bits[3]})"
            if kind == written or kind == f"b{width_of(written)}" or (written, kind) == ("f64", "f32"):
                return f"{kind}({value})" if _is_float(kind) else f"to_bits({value})"
        elif kind in ("f32", "f64") and _DECIMAL.fullmatch(text):
            return f"{kind}({text})"
        if _is_float(kind):
            raise self.misuse(text, f"is not a constant of the type '{kind}'")
        return f"{kind}({self.integer(text)})"

    def integer(self, text: str) -> str:
        """A constant expression, which PTX computes in 64 bits by the rules of C."""
        if not re.fullmatch(r"[-+*/&|^~<>()\s]*(?:0[-+*/&|^~<>()\s]*)+", _INTEGER.sub("0", text)):
            raise self.misuse(text, "is not understood")
        return _INTEGER.sub(r"\1\2LL", text)

    def address(self, text: str, pointee: str, space: str) -> str:
        found = re.fullmatch(rf"\[\s*({_NAME.pattern})\s*([-+].*)?\]", text, re.DOTALL)
        if not found:
            raise self.misuse(text, "is not a register in brackets, with or without an offset")
        offset = f"({self.integer(found[2] or '0')})"
        if space.startswith("shared"):
            return f"(({pointee}*)((char*)__cvta_shared_to_generic({self.register(found[1], None)}) + {offset}))"
        return f"(({pointee}*)((char*){self.register(found[1], 64)} + {offset}))"

    def elements(self, text: str, kind: str, count: int) -> tuple[list[str], str]:
        """What a list in braces holds, and the type of each. In `mov` they share the type's bits between them."""
        names = [name.strip() for name in text[1:-1].split(",")]
        if self.opcode == "mov" and kind[0] == "b" and len(names) in (2, 4) and width_of(kind) >= 8 * len(names):
            return names, f"b{width_of(kind) // len(names)}"
        if len(names) != count or not text.endswith("}") or kind == "pred" or kind.endswith("x2"):
            raise self.misuse(text, "has the wrong number of elements")
        return names, kind

    def read(self, text: str, kind: str, count: int, half: int) -> str:
        if text.startswith("{") or count > 1:
            names, element = self.elements(text, kind, count)
            values = ", ".join(self.source(name, element) for name in names)
            return f"pack<{_whole(kind, count)}, {element}>({values})"
        if kind.endswith("x2"):
            width = width_of(kind)
            return f"from_bits<{kind[:-2]}>({self.source(text, f'b{width}')} >> {half * width // 2})"
        return self.source(text, kind)

    def destination(self, name: str, kind: str) -> str:
        return self.bind(self.new_register(1)) if name == "_" else self.register(name, width_of(kind))

    def write(self, text: str, kind: str, count: int, value: str) -> str:
        if kind.endswith("|p"):
            first, _, second = (name.strip() for name in text.partition("|"))
            return f"{value}.store({self.destination(first, kind[:-2])}, {self.destination(second or '_', 'pred')})"
        if text.startswith("{") or count > 1:
            names, element = self.elements(text, kind, count)
            return f"unpack<{element}>({value}, {', '.join(self.destination(name, element) for name in names)})"
        return f"{self.destination(text, kind)} = to_bits({value})"

    # ---- Labels

    def place_label(self, name: str) -> None:
        placed = self.labels.setdefault(self.scope, {})
        if name in placed:
            raise FatalError(self.where, f"the label '{name}' appears twice")
        placed[name] = tree.Label(self.where)
        self.code.append(placed[name])

    def find_label(self, name: str, scope: Scope | None) -> tree.Label:
        while scope:
            if label := self.labels.get(scope, {}).get(name):
                return label
            scope = scope.parent
        raise self.refusal(f"a branch to '{name}', which is not a label of the same 'asm' statement,")

    def jump(self, name: str) -> tree.Goto:
        jump = tree.Goto(self.where, tree.Label(self.where))  # `read_text` finds the label, which may come later
        self.jumps.append((jump, name, self.scope))
        return jump

    # ---- Instructions

    def instruction(self, text: str) -> None:
        found = _INSTRUCTION.fullmatch(text)
        assert found
        guard = found[1]
        self.mnemonic = found[2] or text.split()[0]
        rest = found[3]
        self.opcode = self.mnemonic.partition(".")[0]
        operands = [operand.strip() for operand in _OPERAND.findall(rest)]
        if _CACHE_HINT in self.mnemonic and operands:  # a policy changes no value
            self.source(operands.pop(), "b64")
        if self.opcode in matrix.OPCODES and (form := matrix.form_of(self.mnemonic)):
            self.add_guarded(self.evaluate(self.matrix_expression(form, operands)), guard)
            return
        if self.mnemonic in ("bra", "bra.uni"):
            self.add_guarded(self.jump(rest.strip()), guard)
        else:
            self.add_guarded(self.evaluate(self.expression(*self.choose_row(operands), operands)), guard)

    def add_guarded(self, action: tree.Statement, guard: str | None) -> None:
        if guard:
            action = tree.If(self.where, self.check(self.source(guard, "pred")), action, None)
        self.code.append(action)

    def choose_row(self, operands: list[str]) -> tuple[Row, dict[str, str]]:
        """The first row that fits, and the choices that the mnemonic makes in it."""
        problem = f"the inline assembly instruction '{self.mnemonic}'"
        for row in ROWS:
            if (made := row.match(self.mnemonic.replace(_CACHE_HINT, ""))) is None:
                continue
            kinds = row.operands.removeprefix("-").split()
            if len(kinds) != len(operands):
                problem = f"the inline assembly instruction '{self.mnemonic}' with {len(operands)} operands"
            elif self.opcode != "cp" or "pred" not in kinds or self.is_predicate(operands[kinds.index("pred")]):
                if self.mnemonic.startswith(WARP_OPCODES) or "_at_named" in row.meaning:
                    self.require_32_lanes(self.mnemonic)
                if self.opcode in ("bar", "barrier") and "warp" not in row.syntax:
                    self.note_barrier(row, operands)
                return row, made
        raise self.refusal(problem)

    def is_predicate(self, operand: str) -> bool:
        register = self.find(operand.lstrip("! "))
        return register is not None and register.type is types.BOOL

    def note_barrier(self, row: Row, operands: list[str]) -> None:
        """A barrier without a count is the target's own, which a counter would never meet.

        Where it is `__syncthreads`, `hipc.isel.barrier_zero` finds out whether it has to.
        """
        number, has_count = _barrier_number(row, operands), "_at_named" in row.meaning
        is_unaligned = row.meaning.startswith("unaligned")
        if number is None or (number == 0 and not has_count and not is_unaligned):
            return
        if self.scope.unit.file.barrier_counts.setdefault(number, has_count) != has_count:
            raise self.refusal(f"the use of barrier {number} both with and without a count of threads")

    def expression(self, row: Row, made: dict[str, str], operands: list[str]) -> str:
        """The C++ for an instruction. `made` has what its mnemonic chose for each placeholder of the row."""
        result, *kinds = row.types(made)
        sources = operands if result == "-" else operands[1:]
        count = int(made.get("VECTOR", "v1")[1:])
        first = made.get("T", "")
        element = result.removesuffix("x2")
        words = {name: made.get(name) or choices(name)[0] for name in CHOICES}
        words |= {letter: made[letter].removesuffix("x2") for letter in "TUV" if letter in made}
        if "CARRY" in row.meaning:
            words |= {"CARRY": self.carry(), "SINK": self.destination("_", "pred")}
        if "MAY_BE_ZERO" in row.meaning:
            words["MAY_BE_ZERO"] = "false" if _barrier_number(row, operands) else "true"

        def value(half: int) -> str:
            words["HALF"] = str(half)
            for letter, kind, text in zip("abcd", kinds, sources, strict=False):
                if kind in ("[shared]", "[global]"):
                    words[letter] = self.address(text, "char", kind[1:-1])
                elif kind.startswith("["):
                    pointee = _whole(kind[1:-1].removesuffix("x2"), count)
                    words[letter] = self.address(text, pointee, made.get("SPACE", ""))
                else:
                    words[letter] = self.modified(self.read(text, kind, count, half), kind, ["ftz"])
            computed = re.sub(r"\w+", lambda word: words.get(word[0], word[0]), row.meaning)
            if result == "-" or result.endswith("|p") or count > 1:
                return f"({computed})"
            return self.modified(f"{element}({computed})", element, ["ftz", "sat", "relu", "satfinite"])

        values = f"{value(0)}, {value(1)}" if first.endswith("x2") or element != result else value(0)
        if result == "-":
            return values
        packed = values if element == result else f"pack<b{width_of(result)}, {element}>({values})"
        return self.write(operands[0], result, count, packed)

    def matrix_expression(self, form: matrix.Form, operands: list[str]) -> str:
        self.require_32_lanes(self.mnemonic)
        sources = operands[1:] if form.result else operands
        if len(sources) != len(form.sources):
            raise self.refusal(f"the inline assembly instruction '{self.mnemonic}' with {len(operands)} operands")
        values = []
        for text, ((kind, count), element) in zip(sources, form.sources, strict=True):
            if kind == "[]":
                values.append(self.address(text, "char", "shared" if ".shared" in self.mnemonic else ""))
            elif count:
                listed = ", ".join(self.source(name, kind) for name in self.listed(text, count))
                whole = f"matrix::Registers<{element}, {count} * sizeof({kind}) / sizeof({element})>"
                values.append(f"pack<{whole}, {kind}>({listed})")
            else:
                values.append(self.source(text, kind))
        value = form.meaning.format(*values)
        if not form.result:
            return value
        kind, count = form.result
        names = self.listed(operands[0], count) if count else operands[:1]
        return f"unpack<{kind}>({value}, {', '.join(self.destination(name, kind) for name in names)})"

    def listed(self, text: str, count: int) -> list[str]:
        names = [name.strip() for name in text[1:-1].split(",")]
        if text[0] + text[-1] != "{}" or len(names) != count:
            raise self.misuse(text, f"must be a list in braces of {counted(count, 'register')}")
        return names

    def modified(self, value: str, kind: str, modifiers: list[str]) -> str:
        """Each of these modifiers is a function of `ptx.h`. A conversion flushes only its f32."""
        if not _is_float(kind):
            return value
        if kind == "f64" and "approx" not in self.mnemonic:  # the hardware ignores `.ftz` in a rounded `rcp`
            modifiers = [name for name in modifiers if name != "ftz"]
        for name in modifiers:
            if name in self.mnemonic.split(".") and (name != "ftz" or self.opcode != "cvt" or kind == "f32"):
                value = f"{name}({value})"
        return value

    def check(self, text: str) -> tree.Expression:
        """The meaning of C++ that sees the library and the bound registers, and is located at the statement."""
        return generated.expression(text, "__hipc::ptx", self.bound, self.where, self.scope)

    def evaluate(self, text: str) -> tree.Statement:
        return tree.Evaluate(self.where, conversions.discard(self.check(text)))


def _barrier_number(row: Row, operands: list[str]) -> int | None:
    """None unless it is written as a plain number."""
    written = operands[1 if "red" in row.syntax else 0]
    return int(written) % 16 if written.isdecimal() else None


def _whole(kind: str, count: int) -> str:
    return kind if count == 1 else f"Vector<{kind}, {count}>"


def _assign_bits(place: tree.Expression, value: tree.Expression) -> tree.Statement:
    value = _as(value, place.type.bare)
    if not place.type.is_scalar:  # a class is assigned from an object
        value = conversions.materialize(value)
    return tree.Evaluate(value.where, tree.Assign(value.where, place.type, place, value))


def _as(value: tree.Expression, type: types.Type) -> tree.Expression:
    """The same bits as another type of their size."""
    if not value.type.is_scalar:
        return tree.BitCast(value.where, type, tree.Load(value.where, value.type.bare, conversions.materialize(value)))
    if not type.is_scalar or value.type.is_float or type.is_float:
        return tree.BitCast(value.where, type, value)
    return conversions.change(value, type)
