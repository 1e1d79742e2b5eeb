"""Untyped syntax: what `grammar.lark` and the parser produce, and `hipc.cxx` gives a meaning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from typing import Any

from hipc.base.records import record
from hipc.base.source import Token
from hipc.parsing.outline import Declaration
from hipc.parsing.spans import Span


@record
class Node:
    """A piece of syntax."""

    where: Token


@record
class Name(Node):
    """`qualifier::text<arguments>`. With an `operand`, it is `decltype(operand)` or the conversion `operator T`."""

    text: str
    qualifier: Name | None = None
    arguments: list[Argument] | None = None
    operand: Span | TypeId | None = None
    # What the name meant when it was tagged, and in which scope, so that sema need not look again.
    meaning: Any = None
    meant_in: Any = None
    alignment: int = 0  # if it meant a typedef that raises its type's alignment

    def __str__(self) -> str:
        return f"{self.qualifier}::{self.text}" if self.qualifier else self.text


@record
class Argument(Node):
    """A template argument: a type or an expression, perhaps followed by `...`."""

    value: Node
    span: Span
    expands: bool


@record
class Literal(Node):
    """A number, a character, adjacent strings, or a keyword such as `true` or `this`."""

    tokens: list[Token]


@record
class UserLiteral(Node):
    """A literal, and apart from it a suffix such as `_km`."""

    tokens: list[Token]
    suffix: str


@record
class Requires(Node):
    """`requires (parameters) { body }`. The span of the parameters includes their parentheses, if there are any."""

    parameters: Span
    body: Span


@record
class Parenthesized(Node):
    """`(operand)`."""

    operand: Node


@record
class Unary(Node):
    """A prefix operator, or a postfix `++` or `--`."""

    operator: str
    operand: Node
    postfix: bool = False


@record
class Binary(Node):
    """An infix operator, assignment and comma included, or with the operator `[]` a subscript."""

    operator: str
    left: Node
    right: Node


@record
class Conditional(Node):
    """`condition ? if_true : if_false`."""

    condition: Node
    if_true: Node | None
    if_false: Node


@record
class Call(Node):
    """`callee(arguments)`."""

    callee: Node
    arguments: list[Node]


@record
class Member(Node):
    """`object.name` or `object->name`."""

    object: Node
    arrow: bool
    name: Name


@record
class Cast(Node):
    """A named cast, or with the kind `(` a cast in C's style."""

    kind: str
    type: TypeId
    operand: Node


@record
class Initializer(Node):
    """A list in braces or in parentheses."""

    items: list[Node]
    braced: bool


@record
class Construction(Node):
    """`T(...)`, `T{...}` or `(T){...}`."""

    type: TypeId
    initializer: Initializer


@record
class New(Node):
    """`new (placement) type[length] initializer`. For an array, `type` is that of its elements."""

    type: TypeId
    array: ArrayOf | None
    initializer: Initializer | None
    placement: list[Node]
    is_global: bool  # whether it is `::new`


@record
class Designated(Node):
    """`.name = value` in braces."""

    name: str
    value: Node


@record
class Expansion(Node):
    """`pattern...` in a list."""

    pattern: Node


class Dots(Node):
    """The `...` of a fold expression, which parses as an operand."""


@record
class Trait(Node):
    """An operator whose operands are types or are not evaluated: `sizeof`, `alignof`, `sizeof...`, `__is_same`."""

    name: str
    arguments: list[Argument]


@record
class StatementExpression(Node):
    """GNU's `({ ... })`."""

    body: Span


@record
class Capture(Node):
    """One item in a lambda's brackets. The name is empty for the default, `&` or `=`."""

    name: str
    by_reference: bool
    initializer: Node | None = None


@record
class Lambda(Node):
    """`[captures](parameters) { body }`."""

    captures: list[Capture]
    signature: FunctionOf | Span  # left unparsed if it starts with template parameters
    body: Span


@record
class Attribute(Node):
    """Any spelling of an attribute, `alignas` and `__launch_bounds__` included. The name has no outer underscores."""

    name: str
    arguments: Span | None
    index: int  # of its first token


@record
class TagSpecifier(Node):
    """`struct`, `class`, `union` or `enum`, and what follows up to the end of any body."""

    key: str
    name: Name | None
    scoped: bool
    attributes: list[Attribute]
    bases: Span | None  # for an enum, its underlying type
    body: Span | None
    alone: bool  # whether `;` follows, as in a forward declaration
    outline: list[Declaration] | None = None  # of the body, shared by the instances of a template


@record
class Specifiers(Node):
    """The part of a declaration that all its declarators share. `type` is None where the words name the type."""

    words: list[str]
    type: Name | TagSpecifier | None = None


@record
class PointerTo(Node):
    """`*`, `&` or `&&`, and the qualifiers after it. With an `owner`, it is `owner::*`."""

    words: list[str]
    owner: Name | None = None


@record
class ArrayOf(Node):
    """`[length]`."""

    length: Node | None


@record
class FunctionOf(Node):
    """A parameter list and what trails it. `words` holds qualifiers such as `const`, `&&` and `mutable`."""

    parameters: list[TypeId]
    variadic: bool = False
    words: list[str] = field(default_factory=list)
    result: TypeId | None = None
    noexcept: Span | None = None  # what is in the parentheses after `noexcept` or `throw`
    constraint: Span | None = None  # what follows `requires`


@record
class Declarator:
    """`derivations` are in the order in which they apply to the specifiers' type."""

    name: Name | None = None
    derivations: Sequence[PointerTo | ArrayOf | FunctionOf] = ()
    pack: bool = False
    bindings: Sequence[Token] = ()  # in place of a name, those of a structured binding


@record
class TypeId(Node):
    """Specifiers and one declarator: a type-id, a parameter, or a declaration up to its initializer."""

    specifiers: Specifiers
    declarator: Declarator
    attributes: Sequence[Attribute] = ()
    default: Node | None = None

    @property
    def signature(self) -> FunctionOf | None:
        """The parameter list, if this declares a function."""
        derivations = self.declarator.derivations
        return derivations[-1] if derivations and isinstance(derivations[-1], FunctionOf) else None

    @property
    def name(self) -> str:
        return self.declarator.name.text if self.declarator.name else ""

    def attribute(self, name: str) -> Span | None:
        """The arguments of the attribute of that name."""
        return next((each.arguments for each in self.attributes if each.name == name), None)
