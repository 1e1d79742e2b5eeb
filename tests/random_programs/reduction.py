"""Shrinks a many-lane program that goes wrong, one statement or operand at a time, for as long as it still does."""

from dataclasses import replace

import numpy as np

from tests.random_programs import comparison
from tests.random_programs.tree import THREAD, Branch, Expression, Indeterminate, Loop, Store, load

PARTS = {Branch: ("then", "otherwise"), Loop: ("before", "after")}


def simpler_expressions(expression, as_input):
    if expression.operands in ((), (THREAD,)):
        return
    yield as_input(expression)
    for index, operand in enumerate(expression.operands):
        for simpler in simpler_expressions(operand, as_input):
            operands = (*expression.operands[:index], simpler, *expression.operands[index + 1 :])
            yield Expression(expression.operation, operands)


def simpler_statements(statement, as_input):
    if type(statement) in PARTS:
        for part in PARTS[type(statement)]:
            for block in simpler_blocks(getattr(statement, part), as_input):
                yield replace(statement, **{part: block})
        for condition in simpler_expressions(statement.condition, as_input):
            yield replace(statement, condition=condition)
        return
    if type(statement) is Store:
        yield from (replace(statement, value=operand) for operand in statement.value.operands)
    yield from (replace(statement, value=value) for value in simpler_expressions(statement.value, as_input))


def simpler_blocks(block, as_input):
    for index in reversed(range(len(block))):
        yield block[:index] + block[index + 1 :]
    for index, statement in enumerate(block):
        for simpler in simpler_statements(statement, as_input):
            yield (*block[:index], simpler, *block[index + 1 :])


def simpler_programs(program):
    """An operand gives way to a new input, which holds the values that the operand has at the program's end."""
    machine, inputs = program.model(), list(program.inputs)

    def as_input(expression):
        with np.errstate(all="ignore"):
            values = expression.evaluate(machine).values
        inputs.append((expression.type, values))
        return Expression(load(expression.type, len(inputs) - 1, values), (THREAD,))

    for statements in simpler_blocks(program.statements, as_input):
        yield replace(program, statements=statements, inputs=tuple(inputs))


def failure(device, program):
    try:
        expected = program.model().outputs
    except (Indeterminate, KeyError):  # the latter if a variable has lost its declaration
        return None
    return comparison.outcomes(device, [(program, expected)])[0]


def reduce(device, program):
    """The smallest program that was found to go wrong, and how it does."""
    message = failure(device, program)
    while message:
        attempts = ((simpler, failure(device, simpler)) for simpler in simpler_programs(program))
        if not (smaller := next((attempt for attempt in attempts if attempt[1]), None)):
            break
        program, message = smaller
    return program, message
