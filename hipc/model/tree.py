"""The typed tree: what sema makes of syntax, and what lowering and the constant evaluator read.

Nothing is implicit here. Conversions, loads, temporaries, constructor and destructor calls and default arguments are
nodes, and a reference is a pointer. A prvalue of class or array type is not a value but a recipe, which initializes
whatever object it is evaluated into; that is how copies are elided.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field
from typing import TypeVar

from hipc.base.records import record
from hipc.base.source import Token
from hipc.model.symbols import Function, Overloads, Variable
from hipc.model.types import Field, Type

T = TypeVar("T")
PRVALUE, LVALUE, XVALUE = 0, 1, 2


@record
class Expression:
    """An expression's type is never a reference, and a scalar prvalue's is not qualified."""

    where: Token
    type: Type
    category = PRVALUE


# ---- Expressions that designate an object or a function


@record
class Named(Expression):
    """A variable."""

    variable: Variable
    category = LVALUE


@record
class NamedFunction(Expression):
    """A function."""

    function: Function
    category = LVALUE


@record
class String(Expression):
    """A string literal, with its terminator."""

    data: bytes
    category = LVALUE


@record
class Dereference(Expression):
    """`*pointer`."""

    pointer: Expression
    category: int = LVALUE


@record
class Member(Expression):
    """A field or base of an object."""

    object: Expression
    field: Field
    category: int = LVALUE


@record
class Element(Expression):
    """An element of an array. The index is a `long`."""

    array: Expression
    index: Expression
    category: int = LVALUE


@record
class Temporary(Expression):
    """An object made to hold a prvalue. `cleanup` runs after the full expression, or if `extended` with the block."""

    variable: Variable
    value: Expression
    cleanup: Expression | None
    extended: bool = False
    category = XVALUE


@record
class Assign(Expression):
    """`target = value`. The value is evaluated first. For a class it is a glvalue, whose bytes are copied."""

    target: Expression
    value: Expression
    category = LVALUE


@record
class Update(Expression):
    """`target operator= operand`, computed in the type `computation`. As a prvalue it gives the old value."""

    operator: str
    target: Expression
    operand: Expression
    computation: Type
    category: int = LVALUE


# ---- Values


@record
class Constant(Expression):
    """A number in its type's range, or 0 for a null pointer."""

    value: int | float
    is_null_literal: bool = False  # whether it is an integer that converts to a pointer


@record
class Load(Expression):
    """The value of an object. For a class, a copy of its bytes."""

    source: Expression


@record
class AddressOf(Expression):
    """`&object`, or the decay of an array or function."""

    object: Expression


@record
class Unary(Expression):
    """`-`, `~`, or `!` of a bool."""

    operator: str
    operand: Expression


@record
class Binary(Expression):
    """Both operands have one type, except for a shift's count, and for `pointer + long`."""

    operator: str
    left: Expression
    right: Expression


@record
class Convert(Expression):
    """From one scalar type to another, or from anything to void."""

    operand: Expression


@record
class Call(Expression):
    """The callee is a function or a pointer to one. A member function's first argument is `this`.

    An argument of type void is evaluated and not passed.
    """

    callee: Function | Expression
    arguments: list[Expression]
    right_to_left: bool = False  # the order of evaluating the arguments, as for an overloaded assignment
    is_lane_mask: bool = False  # whether the result has a bit for each of 64 lanes


@record
class PrimitiveCall(Expression):
    """A row of `hipc.ir.primitives`, by its name. `generic` is its T."""

    name: str
    arguments: list[Expression]
    generic: Type | None = None


class ImplicitMask(Expression):
    """The mask that a bare warp call leaves out."""


class IsConstantEvaluated(Expression):
    """True to the constant evaluator, false at run time."""


@record
class Print(Expression):
    """`printf`."""

    format: bytes
    arguments: list[Expression]


@record
class BitCast(Expression):
    """The bytes of a prvalue as another type of the same size."""

    operand: Expression


# ---- Recipes for objects


@record
class Construct(Expression):
    """Runs a constructor."""

    constructor: Function
    arguments: list[Expression]


@record
class Part:
    """One subobject of an aggregate."""

    offset: int
    value: Expression
    bit_field: Field | None = None


@record
class Aggregate(Expression):
    """Initializes parts in order. If `zeroed`, the rest is zero. `this` is given the object's address first."""

    parts: list[Part]
    zeroed: bool = False
    this: Variable | None = None
    by_constructor: bool = False  # which makes each part a full expression
    defaulted: Function | None = None  # whose work this is, if that has an exception specification


@record
class Initialize(Expression):
    """Evaluates `value` into the existing storage `target`."""

    target: Expression
    value: Expression


# ---- Sequencing, in any category


@record
class Conditional(Expression):
    """`?:`, and also `&&` and `||`."""

    condition: Expression
    if_true: Expression
    if_false: Expression
    category: int = PRVALUE


@record
class Sequence(Expression):
    """Runs the statements, then is `result`. With `scoped`, what they declare ends when the result has been made."""

    statements: list[Statement]
    result: Expression
    category: int = PRVALUE
    scoped: bool = False
    defaulted: Function | None = None  # as for an aggregate. The statements then declare its arguments


# ---- What has no type until its use gives it one. Neither outlives sema.


@record
class Braced(Expression):
    """`{items}`, each with its designator or an empty string."""

    items: list[Expression]
    designators: list[str]


@record
class Overloaded(Expression):
    """The name of several functions, or of a template. `arguments` are the explicit template arguments."""

    overloads: Overloads
    arguments: list[object] | None


# ---- Statements


@record
class Statement:
    """As it stands, an empty statement."""

    where: Token


@record
class Evaluate(Statement):
    """An expression whose value is dropped."""

    expression: Expression


@record
class Declare(Statement):
    """Starts the life of a local variable, by its initializer."""

    variable: Variable


@record
class Defer(Statement):
    """Evaluates an expression whenever control leaves the enclosing block."""

    cleanup: Expression
    variable: Variable | None = None  # which that destroys


@record
class Block(Statement):
    """`{ statements }`."""

    statements: list[Statement]


@record
class If(Statement):
    """`if`."""

    condition: Expression
    if_true: Statement
    if_false: Statement | None


@record
class Loop(Statement):
    """`for` and `while`, or with `tests_last`, `do`. `unroll` is as for `ir.Jump`."""

    condition: Expression | None
    body: Statement
    step: Expression | None = None
    tests_last: bool = False
    unroll: int | None = None


@record
class Label(Statement):
    """A target for `goto` or `switch`. `blocks` are those around it, outermost first.

    A label of inline PTX has None, since a jump to it leaves no block.
    """

    blocks: tuple[Block, ...] | None = None


@record
class Switch(Statement):
    """`switch`. The key of the default is None."""

    value: Expression
    body: Statement
    cases: dict[int | None, Label] = field(default_factory=dict)


@record
class Goto(Statement):
    """`goto`."""

    label: Label


class Break(Statement):
    """`break`."""


class Continue(Statement):
    """`continue`."""


@record
class Return(Statement):
    """`return`. If `local` is built in place it is the result, and only a constant expression evaluates `value`."""

    value: Expression | None
    local: Variable | None = None


@record
class Assembly(Statement):
    """Inline PTX, as for `ir.Assembly`. Outputs are lvalues and inputs prvalues, each with its constraint."""

    text: str
    outputs: list[tuple[str, Expression]]
    inputs: list[tuple[str, Expression]]
    volatile: bool
    clobbers_memory: bool


def evaluate_arguments(call: Call, evaluate: Callable[[Expression], T]) -> list[T]:
    step = -1 if call.right_to_left else 1
    return [evaluate(argument) for argument in call.arguments[::step]][::step]


def bit_field(expression: Expression) -> Field | None:
    """The bit-field that a glvalue designates, if it is one."""
    while isinstance(expression, Assign | Update):
        expression = expression.target
    return expression.field if isinstance(expression, Member) and expression.field.width else None
