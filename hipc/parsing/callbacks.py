"""The callbacks that build syntax as the automaton reduces. Each is named after a rule or alias of `grammar.lark`."""

from __future__ import annotations

from typing import Any

from hipc.parsing import syntax
from hipc.parsing.keywords import ALIASES

Children = list[Any]

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %", ".* ->*")
PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}


class Tagged:
    """What the automaton is fed: a terminal's name, and the token or the finished syntax that it stands for."""

    __slots__ = ("type", "value")

    def __init__(self, terminal: str, value: Any) -> None:
        self.type = terminal
        self.value = value


def _words(*groups: list[Tagged] | None) -> list[str]:
    return [ALIASES.get(word.value.text, word.value.text) for group in groups if group for word in group]


def tagged(children: Children) -> Any:
    return children[0].value


def only(children: Children) -> Any:
    """For a rule that has no alias, and keeps one child."""
    return children[0]


def first(children: Children) -> Children:
    return children


def append(children: Children) -> Any:
    children[0].append(children[1])
    return children[0]


def binary(children: Children) -> syntax.Node:
    left, operator, right = children
    return syntax.Binary(operator.value, operator.value.text, left, right)


def ranked(children: Children) -> Any:
    """Hang a further operator and operand on the right edge of the tree, below every operator that binds less."""
    root, operator, right = children
    level = PRECEDENCE[operator.value.text]
    parent = None
    left = root
    while type(left) is syntax.Binary and PRECEDENCE.get(left.operator, level) < level:
        parent = left
        left = left.right
    node = syntax.Binary(operator.value, operator.value.text, left, right)
    if parent is None:
        return node
    parent.right = node
    return root


def conditional(children: Children) -> syntax.Node:
    condition, question, if_true, if_false = children
    return syntax.Conditional(question.value, condition, if_true, if_false)


def prefix(children: Children) -> syntax.Node:
    operator, operand = children
    return syntax.Unary(operator.value, operator.value.text, operand)


def postfix(children: Children) -> syntax.Node:
    operand, operator = children
    return syntax.Unary(operator.value, operator.value.text, operand, postfix=True)


def size_of(children: Children) -> syntax.Node:
    keyword, operand = children
    return syntax.Unary(keyword.value, "sizeof", operand)


def cast(children: Children) -> syntax.Node:
    token, target = children[0].value
    return syntax.Cast(token, token.text, target, children[1])


def dots(children: Children) -> syntax.Node:
    return syntax.Dots(children[0].value)


def parenthesized(children: Children) -> syntax.Node:
    return syntax.Parenthesized(children[0].value, children[1])


def construction(children: Children) -> syntax.Node:
    head, initializer = children
    if head.type == "CAST":
        where, target = head.value
        return syntax.Construction(where, target, initializer)
    build = named_specifiers if head.type == "TYPE" else fundamental_specifiers
    target = typed([build([None, head, None]), None])
    return syntax.Construction(target.where, target, initializer)


def call(children: Children) -> syntax.Node:
    callee, _, items = children
    return syntax.Call(callee.where, callee, items or [])


def subscript(children: Children) -> syntax.Node:
    array, bracket, index = children
    return syntax.Binary(bracket.value, "[]", array, index)


def member(children: Children) -> syntax.Node:
    operand, operator, name = children
    return syntax.Member(name.value.where, operand, operator.type == "ARROW", name.value)


def arguments(children: Children) -> syntax.Node:
    return syntax.Initializer(children[0].value, children[1] or [], braced=False)


def braced(children: Children) -> syntax.Node:
    return syntax.Initializer(children[0].value, children[1] or [], braced=True)


def expansion(children: Children) -> syntax.Node:
    return syntax.Expansion(children[1].value, children[0])


def designated(children: Children) -> syntax.Node:
    _, name, value = children
    return syntax.Designated(name.value.where, name.value.text, value)


def typed(children: Children) -> syntax.TypeId:
    specifiers = children[0]
    declarator = children[1] or syntax.Declarator()
    return syntax.TypeId((declarator.name or specifiers).where, specifiers, declarator)


def untyped(children: Children) -> syntax.TypeId:
    words, name, parameters = children
    return typed([syntax.Specifiers(name.value.where, _words(words)), function([named([name]), parameters])])


def named_specifiers(children: Children) -> syntax.Specifiers:
    before, name, after = children
    return syntax.Specifiers(name.value.where, _words(before, after), name.value)


def fundamental_specifiers(children: Children) -> syntax.Specifiers:
    before, word, after = children
    return syntax.Specifiers(word.value, _words(before, [word], after))


def pointer(children: Children) -> syntax.Node:
    return syntax.PointerTo(children[0].value, _words(children[1]))


def member_pointer(children: Children) -> syntax.Node:
    star, owner = children[0].value
    return syntax.PointerTo(star, _words(children[1]), owner)


def named(children: Children) -> syntax.Declarator:
    return syntax.Declarator(children[0].value)


def bindings(children: Children) -> syntax.Declarator:
    return syntax.Declarator(bindings=children[0].value)


def pack(children: Children) -> syntax.Declarator:
    name = children[1]
    return syntax.Declarator(name.value if name else None, pack=True)


def _derive(declarator: syntax.Declarator | None, derivation: Any) -> syntax.Declarator:
    declarator = declarator or syntax.Declarator()
    declarator.derivations = [derivation, *declarator.derivations]
    return declarator


def indirect(children: Children) -> syntax.Declarator:
    return _derive(children[1], children[0])


def array(children: Children) -> syntax.Declarator:
    declarator, bracket, length = children
    return _derive(declarator, syntax.ArrayOf(bracket.value, length))


def function(children: Children) -> syntax.Declarator:
    return _derive(children[0], children[1].value)
