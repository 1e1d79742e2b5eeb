"""The IR as text, for `--emit ir`. People read this; nothing parses it."""

from __future__ import annotations

from collections.abc import Iterator

from hipc import ir


def ir_text(module: ir.Module) -> str:
    lines = []
    for each in module.globals:
        size = "dynamic" if each.dynamic else each.size
        data = f" data={each.data.hex()}" if each.data else ""
        lines.append(f"{each.space} @{each.symbol} size={size} align={each.alignment}{data}")
    for function in module.functions:
        lines += ["", *_function_lines(function)]
    return "\n".join(lines).lstrip("\n") + "\n"


class _Names:
    """A function's blocks are numbered in order, and its values as they first appear."""

    def __init__(self, function: ir.Function) -> None:
        self.blocks = {block: f"block{number}" for number, block in enumerate(function.blocks)}
        self.values: dict[ir.Value, str] = {}

    def of(self, value: ir.Value) -> str:
        if isinstance(value, ir.Constant):
            return f"0x{value.value:X}" if isinstance(value.value, int) and value.value > 0xFFFF else str(value.value)
        if isinstance(value, ir.Global | ir.Function):
            return f"@{value.symbol}"
        prefix = f"{value.name}." if isinstance(value, ir.Slot | ir.Parameter) and value.name else ""
        return self.values.setdefault(value, f"%{prefix}{len(self.values)}")


def _function_lines(function: ir.Function) -> Iterator[str]:
    names = _Names(function)
    parameters = ", ".join(f"{each.type} {names.of(each)}" for each in function.parameters)
    yield f"{'kernel' if function.kernel else 'function'} {function.result} @{function.symbol}({parameters})"
    for slot in function.slots:
        yield f"  {names.of(slot)} = slot size={slot.size} align={slot.alignment}"
    for block in function.blocks:
        yield f"{names.blocks[block]}:"
        for instruction in block.instructions:
            yield f"  {_instruction_text(instruction, names)}"


def _instruction_text(instruction: ir.Instruction, names: _Names) -> str:
    """The operation, then its operands, its targets and those of its other fields that are set."""
    operands = [names.of(operand) for operand in instruction.operands]
    fields = {key: value for key, value in vars(instruction).items() if key not in ("type", "operands", "where")}
    operation = type(instruction).__name__.lower()
    for key in ("operator", "predicate", "kind"):
        operation = fields.pop(key, operation)
    if isinstance(instruction, ir.Primitive):
        row = fields.pop("row")
        operation = row.name
        operands = [f"{column.name}={text}" for column, text in zip(row.operands, operands, strict=True)]
    operands += [names.blocks[target] for target in fields.pop("targets", ())]
    for key, value in fields.items():
        if value is True:
            operands.append(key)
        elif value is not False and value is not None:
            operands.append(f"{key}={value!a}")
    result = "" if instruction.type == "void" else f"{names.of(instruction)} = {instruction.type} "
    return f"{result}{operation} {', '.join(operands)}".rstrip()
