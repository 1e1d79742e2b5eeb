"""The IR as text, for `--emit ir`. People read this; nothing parses it."""

from __future__ import annotations

from collections.abc import Iterator

from hipc import ir


def ir_text(module: ir.Module) -> str:
    lines = []
    for each in module.globals:
        size = "dynamic" if each.dynamic else each.size
        lines.append(
            f"{each.space} @{each.symbol} size={size} align={each.alignment}"
            + f" data={each.data.hex()}" * bool(each.data)
        )
    for function in module.functions:
        lines += ["", *_function_lines(function)]
    return "\n".join(lines).lstrip("\n") + "\n"


def _function_lines(function: ir.Function) -> Iterator[str]:
    names: dict[object, str] = {block: f"block{number}" for number, block in enumerate(function.blocks)}

    def define(value: ir.Value, hint: str = "") -> str:
        return names.setdefault(value, f"%{hint}{'.' * bool(hint)}{len(names) - len(function.blocks)}")

    def name(value: ir.Value) -> str:
        if isinstance(value, ir.Constant):
            return f"0x{value.value:X}" if isinstance(value.value, int) and value.value > 0xFFFF else str(value.value)
        return f"@{value.symbol}" if isinstance(value, ir.Global | ir.Function) else define(value)

    parameters = ", ".join(f"{each.type} {define(each, each.name)}" for each in function.parameters)
    yield f"{'kernel' if function.kernel else 'function'} {function.result} @{function.symbol}({parameters})"
    for slot in function.slots:
        yield f"  {define(slot, slot.name)} = slot size={slot.size} align={slot.alignment}"
    for block in function.blocks:
        yield f"{names[block]}:"
        for instruction in block.instructions:
            operands = list(map(name, instruction.operands))
            details = {
                key: value for key, value in vars(instruction).items() if key not in ("type", "operands", "where")
            }
            operation = type(instruction).__name__.lower()
            if isinstance(instruction, ir.Primitive):
                operation = details.pop("row").name
                operands = [f"{row.name}={text}" for row, text in zip(instruction.row.operands, operands, strict=True)]
            operation = (
                details.pop("operator", None) or details.pop("predicate", None) or details.pop("kind", operation)
            )
            operands += [names[target] for target in details.pop("targets", ())]
            operands += [
                key if value is True else f"{key}={value!a}"
                for key, value in details.items()
                if value is not False and value is not None
            ]
            result = "" if instruction.type == "void" else f"{define(instruction)} = {instruction.type} "
            yield f"  {result}{operation} {', '.join(operands)}".rstrip()
