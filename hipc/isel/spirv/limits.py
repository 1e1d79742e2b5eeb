"""Refuses what SPIR-V cannot express: a function there has no address, and may not reach itself."""

from __future__ import annotations

from hipc import ir
from hipc.analysis import flow
from hipc.base.diagnostics import SourceError, unsupported


def check(module: ir.Module) -> None:
    _refuse_function_pointers(module)
    _refuse_recursion(module)


def _refuse_function_pointers(module: ir.Module) -> None:
    uses = [each.where for each in module.globals if any(type(to) is ir.Function for to, _ in each.pointers.values())]
    for function in module.functions:
        for instruction in flow.instructions(function.blocks):
            if type(instruction) is ir.Call:
                is_indirect, values = not flow.direct_callee(instruction), instruction.operands[1:]
            else:
                is_indirect, values = False, instruction.operands
            if is_indirect or any(type(value) is ir.Function for value in values):
                uses.append(instruction.where)
    if uses:
        raise unsupported(min(uses, key=lambda where: where.site.source.in_library), "function pointers in SPIR-V")


def _refuse_recursion(module: ir.Module) -> None:
    finished: set[ir.Function] = set()

    def visit(function: ir.Function, callers: set[ir.Function]) -> None:
        for call, callee in _calls(function):
            if callee in callers:
                raise unsupported(call.where, f"recursion in SPIR-V, and this call of '{callee.name}' is recursive")
            if callee not in finished:
                visit(callee, callers | {callee})
        finished.add(function)

    for function in module.functions:
        visit(function, {function})


def trace(error: SourceError, function: ir.Function, module: ir.Module) -> None:
    """If a refusal in `function` points into the library, add the user's call that leads there."""
    if not error.where.site.source.in_library:
        return
    reached = [function]
    for callee in reached:
        for caller in module.functions:
            for call in (call for call, called in _calls(caller) if called is callee and caller not in reached):
                if not call.where.site.source.in_library:
                    error.notes.append((call.where, "it is called here"))
                    return
                reached.append(caller)


def _calls(function: ir.Function) -> list[tuple[ir.Instruction, ir.Function]]:
    calls = (instruction for instruction in flow.instructions(function.blocks) if type(instruction) is ir.Call)
    return [(call, callee) for call in calls if (callee := flow.direct_callee(call))]
