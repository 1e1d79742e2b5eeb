"""Reads the text that LLVM prints, so that it can be changed after optimisation and printed again.

    module = Module(text)
    for function in module.functions:
        for product in function.find("mul"):
            left, right = product.operands
            if right.numbers == [2]:
                product.replace(f"{product.result} = add {left}, {left.value}")
    text = str(module)

What is not changed is printed as it was read. A line or an opcode that is not known raises `Unreadable` at once. The
rest of an instruction is read when it is first asked for, by `hipc.backend.forms`, and is refused in the same way. So
a rewrite cannot overlook an instruction because LLVM spells it in a new way.

Names keep their sign: a value or a block is `%name`, and a function or a variable `@name`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from hipc.backend.forms import FORMS, NAME, Form, Operand, Unreadable, expression_as_instruction

_LINE_BREAK = re.compile(r"\n(?!    |  \])")  # the cases of a switch are part of its line
_INSTRUCTION = re.compile(rf"  (?:(%{NAME}) = )?(?:tail |musttail |notail )?(\w+)")
_DIRECT_CALL = re.compile(r'[^@%"]*(@[\w.]+)\(')
_LABEL = re.compile(rf"({NAME}):(?: +;.*)?")
_SYMBOL = re.compile(rf'(@{NAME})|"[^"]*"')
_PLACEMENT = re.compile(r"(?: (?:local_)?unnamed_addr)?(?: addrspace\(\d+\))?")
_OTHER_LINES = (";", "source_filename = ", "target ")


def symbols(text: str) -> list[str]:
    """The functions and variables that a value or a line names."""
    return [symbol for symbol in _SYMBOL.findall(text) if symbol]


def search(text: str, opcode: str) -> list[Instruction]:
    """A module's instructions of one kind, to be looked at only. This reads no line that lacks the word."""
    lines = [line for line in _LINE_BREAK.split(text) if opcode in line and line.startswith("  ")]
    instructions = (Instruction(line, Block("")) for line in lines)
    return [each for each in instructions if each.opcode == opcode]


class Instruction:
    """`result` is empty if it has none. The properties read the rest of the line."""

    __slots__ = ("_form", "_start", "block", "opcode", "result", "text")

    def __init__(self, text: str, block: Block) -> None:
        self.block = block
        self._set(text)

    def _set(self, text: str) -> None:
        match = _INSTRUCTION.match(text)
        if not match or match[2] not in FORMS:
            raise Unreadable(text)
        self.text, self._start = text, match.end()
        self.result, self.opcode = match.groups("")
        self._form: Form | None = None

    def __repr__(self) -> str:
        return self.text.strip()

    @property
    def form(self) -> Form:
        """Also has the rarer parts: an atomic's `ordering`, a slot's `space`, and the `indices` into a struct."""
        if not self._form:
            form = Form(self.text, self._start)
            form.instruction(self.opcode)
            self._form = form
        return self._form

    @property
    def flags(self) -> list[str]:
        """The words after the opcode, such as `nsw` and `volatile`. A predicate or an atomic operation is the last."""
        return self.form.flags

    @property
    def type(self) -> str:
        """The type that it works on: what is compared, stored, allocated, indexed or taken apart, else its result's."""
        return self.form.type

    @property
    def operands(self) -> list[Operand]:
        """In the order of the text. A call's are its arguments, and a phi's are values and blocks in turn."""
        return self.form.operands

    @property
    def callee(self) -> str:
        """Of a call: `@name`, a pointer, or `asm`."""
        if direct := _DIRECT_CALL.match(self.text, self._start):  # which saves reading the arguments
            return direct[1]
        return self.form.callee

    @property
    def alignment(self) -> int:
        return self.form.alignment

    @property
    def metadata(self) -> Mapping[str, str]:
        """As in `{"dbg": "!12"}`. `Module.node` reads what a number stands for."""
        return self.form.metadata

    # Changes. A new instruction is given as its line.

    def set_operands(self, values: Mapping[int, str]) -> None:
        """Give new values to the operands at some positions. Their types stay."""
        if not values:
            return
        text, operands = self.text, self.operands
        for index in sorted(values, reverse=True):
            old = operands[index]
            text = text[: old.end - len(old.value)] + values[index] + text[old.end :]
        self._set(text)

    def set_typed_operand(self, index: int, type: str, value: str) -> None:
        """For an operand that is printed with a type of its own, such as an address."""
        old = self.operands[index]
        before = self.text[: old.end]
        assert before.endswith(str(old)), self
        self._set(f"{before.removesuffix(str(old))}{type} {value}{self.text[old.end :]}")

    def rename(self, result: str) -> None:
        """Its users keep the old name, which the caller must define again."""
        self._set(self.text.replace(self.result, result, 1))

    def attach(self, kind: str, node: str = "!{}") -> None:
        """Add metadata, unless it has some of that kind."""
        if kind not in self.metadata:
            self._set(f"{self.text}, !{kind} {node}")

    def insert_before(self, *lines: str) -> None:
        position = self.block.position(self)
        self.block.splice(position, position, lines)

    def insert_after(self, *lines: str) -> None:
        position = self.block.position(self) + 1
        self.block.splice(position, position, lines)

    def replace(self, *lines: str) -> None:
        position = self.block.position(self)
        self.block.splice(position, position + 1, lines)

    def remove(self) -> None:
        self.replace()


class Block:
    def __init__(self, label: str, heading: str | None = None) -> None:
        self.label = label
        self.heading = f"{label[1:]}:" if heading is None else heading  # empty for an entry block with no name
        self.instructions: list[Instruction] = []
        self._last_change = 0

    def __str__(self) -> str:
        body = "\n".join([each.text for each in self.instructions])
        return f"{self.heading}\n{body}" if self.heading else body

    @property
    def successors(self) -> list[str]:
        return [operand.value for operand in self.instructions[-1].operands if operand.type == "label"]

    def position(self, instruction: Instruction) -> int:
        """Changes mostly go forwards, so the search starts at the last one. Else a long block would be quadratic."""
        try:
            return self.instructions.index(instruction, self._last_change)
        except ValueError:
            return self.instructions.index(instruction)

    def splice(self, start: int, end: int, lines: tuple[str, ...]) -> None:
        self.instructions[start:end] = [Instruction(f"  {line.lstrip()}", self) for line in lines]
        self._last_change = start

    def append(self, *lines: str) -> None:
        self.splice(len(self.instructions), len(self.instructions), lines)


class Function:
    """A definition."""

    def __init__(self, heading: str, lines: Iterator[str]) -> None:
        """Takes lines up to the closing brace."""
        self.heading, self.name = heading, symbols(heading)[0]
        self.is_internal = heading.startswith(("define internal ", "define private "))
        self.blocks = self._read_blocks(lines)

    def __str__(self) -> str:
        body = "\n\n".join(map(str, self.blocks))
        return f"{self.heading}\n{body}\n}}"

    def _read_blocks(self, lines: Iterator[str]) -> list[Block]:
        blocks: list[Block] = []
        for line in lines:
            if line.startswith("  "):
                if not blocks:  # with no name, it takes the first number that the parameters leave
                    numbered = [each for each in self.parameters if each.value[1:].isdigit()]
                    blocks.append(Block(f"%{len(numbered)}", heading=""))
                block = blocks[-1]
                block.instructions.append(Instruction(line, block))
            elif label := _LABEL.fullmatch(line):
                blocks.append(Block(f"%{label[1]}", line))
            elif line == "}":
                return blocks
            elif line:
                raise Unreadable(line)
        raise Unreadable(self.heading)

    def _at_parameters(self) -> Form:
        return Form(self.heading, self.heading.index(self.name) + len(self.name))

    @property
    def parameters(self) -> list[Operand]:
        form = self._at_parameters()
        form.expect("(")
        return form.operands_until(")")

    def add_attribute(self, attribute: str) -> None:
        form = self._at_parameters()
        form.brackets()
        form.take(_PLACEMENT)
        self.heading = f"{self.heading[: form.position]} {attribute}{self.heading[form.position :]}"

    def prepend(self, *lines: str) -> None:
        """Put the blocks that some lines make first, so that the old entry is an ordinary block."""
        entry = self.blocks[0]
        entry.heading = entry.heading or f"{entry.label[1:]}:"
        self.blocks[:0] = self._read_blocks(iter([*lines, "}"]))

    # Each of these returns a new list or table, so the function may be changed while that is gone through.

    @property
    def instructions(self) -> list[Instruction]:
        return [each for block in self.blocks for each in block.instructions]

    def find(self, *opcodes: str, flag: str = "") -> list[Instruction]:
        """The instructions that have one of the opcodes, and the flag if one is given."""
        wanted = set(opcodes)
        assert wanted <= FORMS.keys(), opcodes
        found = [each for block in self.blocks for each in block.instructions if each.opcode in wanted]
        if flag:
            return [each for each in found if flag in each.text and flag in each.flags]  # the first test saves reading
        return found

    def calls(self, *prefixes: str) -> list[Instruction]:
        """The calls of functions whose names start so. An intrinsic's name ends in its types, so that finds all."""
        calls = self.find("call")
        return [call for name in prefixes for call in calls if name in call.text and call.callee.startswith(name)]

    def definitions(self) -> Definitions:
        return Definitions((each.result, each) for each in self.instructions if each.result)


class Definitions(dict[str, Instruction]):
    """A function's instructions, by the names of their results."""

    def of(self, operand: Operand) -> Instruction | None:
        """What computes a value. A constant expression is read as an instruction, which is in no function."""
        if operand.is_local:
            return self.get(operand.value)
        text = expression_as_instruction(operand.value)
        return Instruction(f"  {text}", Block("")) if text else None


class Variable:
    def __init__(self, text: str) -> None:
        self.text, self.name = text, symbols(text)[0]

    def __str__(self) -> str:
        return self.text

    @property
    def is_constant(self) -> bool:
        """Whether its value is known: it is constant, and the host does not fill it in."""
        words = re.split(r"[\[<{]", self.text.removeprefix(self.name), maxsplit=1)[0].split()
        return "constant" in words and "externally_initialized" not in words

    def export(self) -> None:
        """Give it external linkage, if it has internal."""
        definition = self.text.removeprefix(f"{self.name} = ")
        self.text = f"{self.name} = {definition.removeprefix('internal ')}"


class Module:
    def __init__(self, text: str) -> None:
        self.functions: list[Function] = []
        self.variables: list[Variable] = []
        self.names: set[str] = set()  # of all that it defines or declares
        self._parts: list[str | Function | Variable] = []
        self._attribute_groups: list[int] = []  # positions among the parts
        self._nodes: dict[str, str] = {}
        self.add(text)

    def __str__(self) -> str:
        return "\n".join(map(str, self._parts))

    def add(self, text: str) -> None:
        """Add declarations, definitions or metadata at the end."""
        lines = iter(_LINE_BREAK.split(text))
        for line in lines:
            part: str | Function | Variable = line
            if line.startswith("!"):
                name, _, node = line.partition(" = ")
                self._nodes[name] = node
            elif line.startswith("define "):
                part = Function(line, lines)
                self.functions.append(part)
                self.names.add(part.name)
            elif line.startswith("@"):
                part = Variable(line)
                self.variables.append(part)
                self.names.add(part.name)
            elif line.startswith("declare "):
                self.names.add(symbols(line)[0])
            elif line.startswith("attributes #"):
                self._attribute_groups.append(len(self._parts))
            elif line and not line.startswith(_OTHER_LINES):
                raise Unreadable(line)
            self._parts.append(part)

    def declare(self, line: str) -> None:
        """Add a function's declaration or a variable, unless the module has one of that name."""
        if symbols(line)[0] not in self.names:
            self.add(line)

    def remove_attribute(self, attribute: str) -> None:
        """Take an attribute that is a quoted key with no value from every function and call."""
        for position in self._attribute_groups:
            self._parts[position] = str(self._parts[position]).replace(f' "{attribute}" ', " ")

    def unused_node(self) -> str:
        """A name for new metadata. LLVM numbers its own from zero."""
        return f"!{len(self._nodes)}"

    def node(self, name: str) -> list[str]:
        """The elements of a tuple of metadata, such as `!7` or `!{i32 0, i32 64}`: typed values, strings and nodes."""
        form = Form(self._nodes.get(name, name).removeprefix("distinct "), 0)
        form.expect("!{")
        elements: list[str] = []
        while not form.accept("}"):
            if elements:
                form.expect(", ")
            is_typed = not form.text.startswith(("!", "null"), form.position)
            elements.append(str(form.operand()) if is_typed else form.value())
        return elements
