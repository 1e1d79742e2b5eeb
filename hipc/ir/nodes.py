"""A thin, target-neutral IR. `hipc.lower` builds it, `hipc.ir.printing` prints it and `hipc.isel` turns it into LLVM's.

Values are scalars, each assigned once. There are no phi nodes: variables, aggregates and the results of `?:` live in
slots, which LLVM promotes. Every pointer is generic and 64 bits wide; only slots and globals name an address space.
Between device functions an aggregate travels as a pointer to the caller's copy, and is returned through a first
parameter.

A function's blocks are in source order. The first is the entry, every one is reachable, and each ends in one
terminator. Apart from `goto`, the only edge that leads backwards is the `Jump` that ends a loop's last block.
"""

from __future__ import annotations

from dataclasses import field
from typing import Literal, NamedTuple

from hipc.abi.signatures import Kernel, Variable
from hipc.base.records import record
from hipc.base.source import Token
from hipc.ir import primitives

# In memory an i1 is a byte that holds 0 or 1, and lowering converts. Only a slot that a pass adds may hold an i1.
Type = Literal["void", "i1", "i8", "i16", "i32", "i64", "i128", "f16", "f32", "f64", "ptr"]
Space = Literal["global", "constant", "shared"]

SIZES: dict[Type, int] = {
    "i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "i128": 16, "f16": 2, "f32": 4, "f64": 8, "ptr": 8,
}  # fmt: skip


class Value:
    type: Type = "ptr"


@record
class Constant(Value):
    """An integer or pointer as its unsigned bit pattern, or a float that its type can hold exactly."""

    type: Type = field()
    value: int | float
    unset_variable: Token | None = None  # its name, if this is only the zero that spares it from starting undefined


def signed(constant: Constant) -> int:
    """An integer constant, read as two's complement."""
    bits, value = 8 * SIZES[constant.type], int(constant.value)
    return value - (1 << bits) if value >> (bits - 1) else value


@record
class Slot(Value):
    """The address of a thread's own storage, live for one call."""

    name: str  # the variable's, or empty for a temporary
    size: int
    alignment: int
    holds_array: bool = False
    shadow_size: int = 0  # how many of its bytes, the last, are the checker's


@record
class Global(Value):
    """The address of a variable that outlives a call."""

    symbol: str
    name: str
    space: Space
    size: int
    alignment: int
    where: Token
    data: bytes = b""  # the initial bytes; the rest is zero. Shared memory starts with no value
    pointers: dict[int, tuple[Global | Function, int]] = field(default_factory=dict)  # offset: (target, addend)
    read_only: bool = False  # not even the host writes it
    dynamic: bool = False  # `extern __shared__`: sized by the launch, and all such arrays start at one address
    exported: Variable | None = None  # set if the host can find it by its symbol
    is_managed: bool = False  # `__managed__`
    padding: bytes = b""  # of a shared variable, as `hipc.irbuild.unset.padding` gives it


@record
class Parameter(Value):
    """With `by_value`, a kernel takes an aggregate of that size and alignment; the value is its own copy's address."""

    type: Type = field()
    name: str
    restrict: bool = False
    by_value: tuple[int, int] | None = None
    vector: tuple[Type, int] | None = None  # the element and length of the vector it points to, for an LLVM intrinsic


@record
class Instruction(Value):
    """Operands are kept in one list so that an analysis need not know each kind of instruction."""

    type: Type = field()
    operands: list[Value]
    where: Token


@record
class Binary(Instruction):
    """add sub mul sdiv udiv srem urem and or xor shl lshr ashr fadd fsub fmul fdiv. A shift's count is in range."""

    operator: str
    no_overflow: bool = False  # signed overflow is undefined


class Negate(Instruction):
    """Flips the sign of a float."""


@record
class Compare(Instruction):
    """Integers and pointers: eq ne slt sle sgt sge ult ule ugt uge. Floats: oeq une olt ole ogt oge."""

    predicate: str


@record
class Convert(Instruction):
    """trunc zext sext fptrunc fpext sitofp uitofp ptrtoint inttoptr bitcast, and fptosi fptoui, which saturate."""

    kind: str


class Select(Instruction):
    """Operands: condition, value if true, value if false."""


class Member(NamedTuple):
    """An array in a struct."""

    name: str
    size: int


@record
class Offset(Instruction):
    """Operands: a pointer, and an i64 index that is multiplied by `stride` bytes."""

    stride: int
    member: Member | None = None  # for the checker: the array that this subscripts, which no access may leave


@record
class Access(Instruction):
    """An instruction that reads or writes memory. Each of its addresses has this alignment."""

    size: int
    alignment: int
    volatile: bool = False


class Load(Access):
    """Operands: address."""


class Store(Access):
    """Operands: address, value."""


class Copy(Access):
    """Operands: destination, source. They are equal or do not overlap."""


@record
class Zero(Access):
    """Operands: address."""

    is_unasked: bool = False  # whether it only spares a variable from starting undefined
    variable: str = ""  # its name, and its padding as `hipc.irbuild.unset.padding` gives it
    padding: bytes = b""


class Call(Instruction):
    """Operands: a `Function` or a pointer to one, then the arguments."""


@record
class Primitive(Instruction):
    """A row of `hipc.ir.primitives`. Operands are in the row's order, and those marked constant are `Constant`s."""

    row: primitives.Primitive
    signed: bool = False  # whether the row's T is a signed integer

    def operand(self, name: str) -> Value:
        return self.operands[[operand.name for operand in self.row.operands].index(name)]

    def immediate(self, name: str) -> int:
        """An operand that the row marks constant."""
        operand = self.operand(name)
        assert isinstance(operand, Constant)
        return int(operand.value)


def is_thread_x(value: Value) -> bool:
    """Whether it is `threadIdx.x`, which counts up from each lane to the next."""
    if not isinstance(value, Primitive) or value.row.name != "thread_index":
        return False
    axis = value.operand("axis")
    return isinstance(axis, Constant) and axis.value == 0


@record
class Print(Instruction):
    """`printf`, with an i32 result. Operands are the promoted arguments: i32, i64, f64 or ptr."""

    format: bytes


@record
class Assembly(Instruction):
    """Inline PTX. Operands: an address for each output, which is stored there, then the inputs.

    `text` names them %0, %1 and so on, outputs first, and `%%` is a percent sign. A constraint is one of `h r l f d n`,
    or for an input the number of the output that shares its register.
    """

    text: str
    outputs: list[tuple[str, Type]]
    inputs: list[str]
    volatile: bool
    clobbers_memory: bool


class Observer(Instruction):
    """What a pass adds to look at its operands. It neither follows nor keeps the addresses among them."""


@record
class Terminator(Instruction):
    """The last instruction of a block."""

    targets: list[Block]


@record
class Jump(Terminator):
    """A loop's back edge carries its `#pragma unroll`: a count, where 1 forbids unrolling, or 0 for no count."""

    unroll: int | None = None
    is_counted: bool = False  # whether the loop is known to end, so that LLVM may work out its length


class Branch(Terminator):
    """Operands: an i1. Targets: if true, if false."""


class Switch(Terminator):
    """Operands: the value, then a `Constant` for each case. Targets: the default, then each case."""


class Return(Terminator):
    """Operands: the result, if there is one."""


ARITHMETIC = (Binary, Negate, Compare, Convert, Select, Offset)  # the result depends on the operands alone


@record
class Block:
    """Straight-line code."""

    instructions: list[Instruction] = field(default_factory=list)

    @property
    def successors(self) -> list[Block]:
        terminator = self.instructions[-1]
        assert isinstance(terminator, Terminator)
        return terminator.targets


@record
class Function(Value):
    """As a value, its address. One with no blocks is an LLVM intrinsic that the library declared for this target."""

    symbol: str
    name: str
    result: Type
    parameters: list[Parameter]
    where: Token
    slots: list[Slot] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    inline: Literal["always", "never", "default"] = "default"
    kernel: Kernel | None = None
    has_labels: bool = False  # of `goto` or `switch`, which can jump past a declaration
    returns_after_stops: bool = False  # a `Return` follows each trap, or a jump that a scheduler has put in its place


@record
class Module:
    """The kernels of one file and all that they reach."""

    where: Token  # the start of the file, for faults that have no better place
    functions: list[Function] = field(default_factory=list)
    globals: list[Global] = field(default_factory=list)
    # Only for a part that `hipc.backend.partition` has cut from a file's module:
    number: int | None = None  # which keeps its private names apart from those of the other parts
    imported: set[Global] = field(default_factory=set)  # those of `globals` that another part defines
