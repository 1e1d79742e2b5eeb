"""The value of an `#if` line whose macros have been expanded.

Operators wait on a stack, so no depth of parentheses recurses. Both sides of `&&`, `||` and `?:` are therefore always
computed, and a division by zero is carried as part of the value until it is known to count. So are the causes that the
value depends on: `defined(_WIN32) && __CUDA_ARCH__ > 700` has none.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import NamedTuple

from hipc.base.diagnostics import SourceError
from hipc.base.source import CHARACTER, NAME, NUMBER, Token
from hipc.preprocessor import literals
from hipc.preprocessor.dependence import Causes, merged


class _Value(NamedTuple):
    number: int
    unsigned: bool = False
    division_by_zero: Token | None = None
    causes: Causes = ()


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_UNARY: dict[str, Callable[[int], int]] = {"+": operator.pos, "-": operator.neg, "~": operator.inv, "!": operator.not_}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "*": operator.mul,
    "/": _quotient,
    "%": lambda left, right: left - _quotient(left, right) * right,
    "+": operator.add,
    "-": operator.sub,
    "&": operator.and_,
    "^": operator.xor,
    "|": operator.or_,
}
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_LEVELS = (",", "? :", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_OPEN = 0  # the precedence of `(` and `?`, which stay on the stack until their partners arrive
_PREFIX = len(_LEVELS) + 1


def evaluate(directive: Token, tokens: list[Token], causes_of: Callable[[Token], Causes]) -> tuple[bool, Causes]:
    values: list[_Value] = []
    waiting: list[tuple[int, Token]] = []

    def reduce(minimum: int) -> None:
        while waiting and waiting[-1][0] >= minimum:
            precedence, token = waiting.pop()
            right = values.pop()
            if precedence == _PREFIX:
                unsigned = right.unsigned and token.text != "!"
                result = _wrap(_UNARY[token.text](int(right.number)), unsigned, right.division_by_zero)
                causes = right.causes
            elif token.text == ":":
                left = values.pop()
                condition = values.pop()
                result = _choose(condition, left, right)
                causes = merged(condition.causes, left.causes, right.causes)
            else:
                left = values.pop()
                result = _binary(token, left, right)
                causes = _binary_causes(token.text, left, right)
            values.append(result._replace(causes=causes))

    wants_operand = True
    for token in tokens:
        text = token.text
        if wants_operand and (text == "(" or text in _UNARY):
            waiting.append((_OPEN if text == "(" else _PREFIX, token))
        elif wants_operand:
            values.append(_operand(token)._replace(causes=causes_of(token)))
            wants_operand = False
        elif text in (")", ":"):
            reduce(_OPEN + 1)
            if not waiting or waiting.pop()[1].text != ("(" if text == ")" else "?"):
                raise SourceError(token, f"unmatched '{text}' in #{directive.text}")
            if text == ":":
                waiting.append((_PRECEDENCE[text], token))
                wants_operand = True
        elif text == "?":
            reduce(_PRECEDENCE[text] + 1)  # it groups from the right, so an earlier `?:` keeps waiting
            waiting.append((_OPEN, token))
            wants_operand = True
        elif text in _PRECEDENCE:
            reduce(_PRECEDENCE[text])
            waiting.append((_PRECEDENCE[text], token))
            wants_operand = True
        else:
            raise SourceError(token, f"expected an operator before '{text}' in #{directive.text}")
    if wants_operand:
        raise SourceError(tokens[-1] if tokens else directive, f"expected a value at the end of #{directive.text}")
    reduce(_OPEN + 1)
    if waiting:
        raise SourceError(waiting[-1][1], f"unmatched '{waiting[-1][1].text}' in #{directive.text}")
    if division := values[0].division_by_zero:
        raise SourceError(division, f"division by zero in #{directive.text}")
    return values[0].number != 0, values[0].causes


def _operand(token: Token) -> _Value:
    if token.kind == NAME:
        return _Value(token.text == "true")
    if token.kind == CHARACTER:
        value, prefix = literals.character(token)
        return _Value(value, prefix in ("u", "U"))
    if token.kind == NUMBER and isinstance(literal := literals.number(token), literals.Integer):
        return _Value(literal.value, literal.unsigned or literal.value >= 1 << 63)
    raise SourceError(token, f"expected an integer in a preprocessor condition, not '{token.text}'")


def _wrap(number: int, unsigned: bool, division_by_zero: Token | None) -> _Value:
    bias = 0 if unsigned else 1 << 63
    return _Value((number + bias) % (1 << 64) - bias, unsigned, division_by_zero)


def _choose(condition: _Value, left: _Value, right: _Value) -> _Value:
    chosen = left if condition.number else right
    return _wrap(chosen.number, left.unsigned or right.unsigned, condition.division_by_zero or chosen.division_by_zero)


def _decides(symbol: str, operand: _Value) -> bool:
    """Whether an operand of `&&` or `||` fixes the result by itself."""
    return operand.number != 0 if symbol == "||" else operand.number == 0


def _binary_causes(symbol: str, left: _Value, right: _Value) -> Causes:
    if symbol in ("&&", "||") and any(_decides(symbol, side) and not side.causes for side in (left, right)):
        return ()
    return merged(left.causes, right.causes)


def _binary(token: Token, left: _Value, right: _Value) -> _Value:
    symbol = token.text
    fault = left.division_by_zero or right.division_by_zero
    if symbol in ("&&", "||"):
        if _decides(symbol, left):
            return _Value(left.number != 0, False, left.division_by_zero)
        return _Value(right.number != 0, False, fault)
    if symbol == ",":
        return _Value(right.number, right.unsigned, fault)
    if symbol in ("<<", ">>"):
        count = max(-64, min(right.number if symbol == "<<" else -right.number, 64))
        return _wrap(left.number << count if count > 0 else left.number >> -count, left.unsigned, fault)
    unsigned = left.unsigned or right.unsigned
    first = left.number % (1 << 64) if unsigned else left.number
    second = right.number % (1 << 64) if unsigned else right.number
    if symbol in _COMPARISONS:
        return _Value(_COMPARISONS[symbol](first, second), False, fault)
    if symbol in "/%" and not second:
        return _Value(0, unsigned, fault or token)
    return _wrap(_ARITHMETIC[symbol](first, second), unsigned, fault)
