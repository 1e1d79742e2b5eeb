"""C++ types and template arguments. Types are interned, so two are the same type exactly when they are one object.

`const T` is a `Qualified` around `T`, and every type's `bare` is itself without that wrapper. The symbolic types at the
end occur only in the patterns of templates, which are matched against and mangled but never substituted into.
"""

from __future__ import annotations

from dataclasses import field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

from hipc.base.diagnostics import FatalError
from hipc.base.records import record
from hipc.base.source import Token

if TYPE_CHECKING:
    from hipc.model.symbols import ClassScope, Scope, Table, Template
    from hipc.parsing import syntax
    from hipc.parsing.spans import Span

MAX_NAME_LENGTH = 250_000  # a template that recurses can double it at each level

CONST, VOLATILE = 1, 2
RESTRICT = 4  # only on the types that `hipc.abi.mangling` makes for itself


class Type:
    qualifiers = 0
    dependent = False
    is_integer = False  # bool and the character types included; enumerations are not
    is_float = False
    is_scalar = False
    size = 0  # 0 while the type is incomplete
    alignment = 1

    def __init__(self) -> None:
        self.bare = self
        self._derived: dict[object, Any] = {}

    def __str__(self) -> str:
        return spell(self)

    @property
    def data_size(self) -> int:
        """The size without any tail padding in which a derived class may keep members. 0 for an empty class."""
        return self.bare.unpadded_size if isinstance(self.bare, Class) else self.size

    def qualified(self, qualifiers: int) -> Type:
        qualifiers |= self.qualifiers
        if qualifiers == self.qualifiers or isinstance(self, Reference | FunctionType):
            return self
        if isinstance(self, Array):
            return self.element.qualified(qualifiers).array(self.length)
        derived = self.bare._derived
        return derived.get(qualifiers) or derived.setdefault(qualifiers, Qualified(self.bare, qualifiers))  # type: ignore[no-any-return]

    def without(self, qualifiers: int = CONST | VOLATILE) -> Type:
        """Unlike `bare`, this reaches the elements of an array."""
        if not self.qualifiers:
            return self
        if isinstance(self, Array):
            return self.element.without(qualifiers).array(self.length)
        return self.bare.qualified(self.qualifiers & ~qualifiers)

    def pointer(self) -> Pointer:
        return self._derived.get("*") or self._derived.setdefault("*", Pointer(self))  # type: ignore[no-any-return]

    def reference(self, rvalue: bool = False) -> Reference:
        if isinstance(self, Reference):
            return self.target.reference(rvalue and self.rvalue)
        key = "&&" if rvalue else "&"
        return self._derived.get(key) or self._derived.setdefault(key, Reference(self, rvalue))  # type: ignore[no-any-return]

    def array(self, length: int | Type | None) -> Array:
        if self.dependent or isinstance(length, Type):
            return Array(self, length)
        return self._derived.get((length,)) or self._derived.setdefault((length,), Array(self, length))  # type: ignore[no-any-return]

    def decayed(self) -> Type:
        if isinstance(self, Array):
            return self.element.pointer()
        return self.pointer() if isinstance(self, FunctionType) else self.bare

    def referent(self) -> Type:
        return self.target if isinstance(self, Reference) else self

    def innermost(self) -> Type:
        """The type of an array's elements, however many dimensions it has."""
        return self.element.innermost() if isinstance(self, Array) else self.bare


class Qualified(Type):
    def __init__(self, bare: Type, qualifiers: int) -> None:
        super().__init__()
        self.bare, self.qualifiers, self.dependent = bare, qualifiers, bare.dependent
        self.is_integer, self.is_float, self.is_scalar = bare.is_integer, bare.is_float, bare.is_scalar

    size = property(lambda self: self.bare.size)
    alignment = property(lambda self: self.bare.alignment)


class Fundamental(Type):
    def __init__(self, name: str, code: str, kind: str, size: int, rank: int = 0) -> None:
        super().__init__()
        self.name, self.code, self.rank = name, code, rank  # `code` is the mangled name
        self.size, self.alignment = size, size or 1
        self.is_integer, self.is_float, self.is_scalar = kind in ("signed", "unsigned"), kind == "float", size > 0
        self.signed = kind == "signed"


VOID = Fundamental("void", "v", "void", 0)
NULLPTR = Fundamental("std::nullptr_t", "Dn", "pointer", 8)
BOOL = Fundamental("bool", "b", "unsigned", 1, 0)
CHAR = Fundamental("char", "c", "signed", 1, 1)
SIGNED_CHAR = Fundamental("signed char", "a", "signed", 1, 1)
UNSIGNED_CHAR = Fundamental("unsigned char", "h", "unsigned", 1, 1)
SHORT = Fundamental("short", "s", "signed", 2, 2)
UNSIGNED_SHORT = Fundamental("unsigned short", "t", "unsigned", 2, 2)
CHAR16 = Fundamental("char16_t", "Ds", "unsigned", 2, 2)
CHAR32 = Fundamental("char32_t", "Di", "unsigned", 4, 2)
WCHAR = Fundamental("wchar_t", "w", "signed", 4, 2)
INT = Fundamental("int", "i", "signed", 4, 3)
UNSIGNED = Fundamental("unsigned int", "j", "unsigned", 4, 3)
LONG = Fundamental("long", "l", "signed", 8, 4)
UNSIGNED_LONG = Fundamental("unsigned long", "m", "unsigned", 8, 4)
LONG_LONG = Fundamental("long long", "x", "signed", 8, 5)
UNSIGNED_LONG_LONG = Fundamental("unsigned long long", "y", "unsigned", 8, 5)
INT128 = Fundamental("__int128", "n", "signed", 16, 6)
UNSIGNED_INT128 = Fundamental("unsigned __int128", "o", "unsigned", 16, 6)
HALF = Fundamental("_Float16", "DF16_", "float", 2, 7)
FLOAT = Fundamental("float", "f", "float", 4, 8)
DOUBLE = Fundamental("double", "d", "float", 8, 9)
LONG_DOUBLE = Fundamental("long double", "e", "float", 16, 10)
UNRESOLVED = Fundamental("<no type>", "", "void", 0)  # of a braced list or a set of overloads
UNKNOWN = Fundamental("<a host type>", "", "void", 0)  # one that host code has from a header that was not read

SIZE = UNSIGNED_LONG
TO_UNSIGNED = {
    CHAR: UNSIGNED_CHAR, SHORT: UNSIGNED_SHORT, INT: UNSIGNED, LONG: UNSIGNED_LONG, LONG_LONG: UNSIGNED_LONG_LONG,
    INT128: UNSIGNED_INT128,
}  # fmt: skip


class Pointer(Type):
    is_scalar = True
    size = alignment = 8

    def __init__(self, target: Type) -> None:
        super().__init__()
        self.target, self.dependent = target, target.dependent


class Reference(Type):
    size = alignment = 8

    def __init__(self, target: Type, rvalue: bool) -> None:
        super().__init__()
        self.target, self.rvalue, self.dependent = target, rvalue, target.dependent


class Array(Type):
    """The length is None if it is unknown, and symbolic in a pattern."""

    def __init__(self, element: Type, length: int | Type | None) -> None:
        super().__init__()
        self.element, self.length, self.qualifiers = element, length, element.qualifiers
        self.dependent = element.dependent or isinstance(length, Type)
        self.count = length if isinstance(length, int) else 0

    size = property(lambda self: self.element.size * self.count)
    alignment = property(lambda self: self.element.alignment)


class FunctionType(Type):
    """`this_qualifiers` and `this_reference` ("", "&" or "&&") are what trails a member function's parameters."""

    _interned: ClassVar[WeakValueDictionary[object, FunctionType]] = WeakValueDictionary()

    result: Type
    parameters: tuple[Type, ...]
    variadic: bool
    this_qualifiers: int
    this_reference: str
    # Whether it is `noexcept`, or a template's condition for that. A `Function` keeps its own apart from its type.
    promise: bool | Type

    @classmethod
    def of(
        cls,
        result: Type,
        parameters: tuple[Type, ...],
        variadic: bool = False,
        qualifiers: int = 0,
        reference: str = "",
        promise: bool | Type = False,
    ) -> FunctionType:
        # The key holds no type, or the table would keep every compilation's classes alive.
        key = (id(result), variadic, qualifiers, reference, id(promise), *map(id, parameters))
        if (self := cls._interned.get(key)) is None:
            self = cls._interned[key] = cls()
            self.result, self.parameters, self.variadic = result, parameters, variadic
            self.this_qualifiers, self.this_reference = qualifiers, reference
            self.promise = promise
            self.dependent = isinstance(promise, Type) or any(each.dependent for each in (result, *parameters))
        return self

    def returning(self, result: Type) -> FunctionType:
        trailer = self.this_qualifiers, self.this_reference
        return FunctionType.of(result, self.parameters, self.variadic, *trailer, self.promise)

    def promising(self, promise: bool | Type) -> FunctionType:
        trailer = self.this_qualifiers, self.this_reference
        return FunctionType.of(self.result, self.parameters, self.variadic, *trailer, promise)


class AlignedTypedef(Type):
    """What the name of a typedef that raises alignment finds. Lookup unwraps it, so it is no expression's type."""

    def __init__(self, target: Type, alignment: int) -> None:
        super().__init__()
        self.target, self.alignment = target, alignment


class Tag(Type):
    """A class or an enumeration. An unnamed one takes the name of its first typedef."""

    template: Template | None = None
    arguments: tuple[Argument, ...] = ()

    def __init__(self, name: str, where: Token, home: Scope) -> None:
        super().__init__()
        self.name, self.where, self.home = name, where, home


class Enum(Tag):
    is_scalar = True
    scoped = False
    fixed = False  # whether the underlying type was written
    underlying = INT
    promoted = INT
    members: Table


class Class(Tag):
    is_union = False
    definition: tuple[syntax.TagSpecifier, Scope] | None = None  # its text, and the scope to read that in
    members: ClassScope | None = None  # set when the definition is first looked into
    unpadded_size = 0
    is_closure = False


@record
class Field:
    """A data member, or with no `name` a base class, an anonymous union or padding bits."""

    name: str
    type: Type
    where: Token
    owner: Class
    offset: int = 0
    width: int | None = None  # of a bit-field, which starts `bit` bits after `offset`
    bit: int = 0
    alignment: int = 0  # as an attribute asks
    typedef_alignment: int = 0  # as the typedef that names its type asks, which packing overrides
    packed: bool = False
    mutable: bool = False
    is_base: bool = False
    access: str = "public"  # of a base. A member's is that of its declaration
    default: tuple[syntax.Node, bool] | None = None  # its initializer, and whether that is direct
    within: Field | None = None  # the anonymous union or struct through which an enclosing class sees it


# ---- Template arguments


class Value(NamedTuple):
    """An enumerator or a non-type template argument: a number, or the function or variable that is pointed to."""

    type: Type
    value: Any


class Pack(NamedTuple):
    kind: str  # "type", "value" or "template"
    items: tuple[Any, ...]


Argument: TypeAlias = "Type | Value | Template | Pack"


class Symbolic(Type):
    dependent = True


@record
class TemplateParameter(Symbolic):
    """Of any kind. `level` counts the template headers around it that are still symbolic."""

    name: str
    kind: str
    position: int
    pack: bool
    level: int = 0
    declaration: syntax.TypeId | None = None  # of a value
    default: tuple[syntax.Argument, Template | None] | None = None  # with the declaration that gave it, if another
    constraints: tuple[Span, ...] = ()  # from its concept. The last parameter also has the header's requires-clause
    bare: Type = field(init=False)

    def __post_init__(self) -> None:
        super().__init__()


AUTO = TemplateParameter("auto", "type", 0, False)
DECLTYPE_AUTO = TemplateParameter("decltype(auto)", "type", 0, False)


class Specialization(Symbolic):
    """`template<arguments>`, where either is symbolic."""

    def __init__(self, template: Template | Type, arguments: tuple[Argument, ...]) -> None:
        super().__init__()
        self.template, self.arguments = template, arguments


class SymbolicMember(Symbolic):
    """`owner::name<arguments>`."""

    def __init__(self, owner: Type, name: str, arguments: tuple[Argument, ...] | None = None) -> None:
        super().__init__()
        self.owner, self.name, self.arguments = owner, name, arguments


class SymbolicExpression(Symbolic):
    """A value, or with `is_type` a `decltype`, that waits for template arguments."""

    def __init__(self, node: syntax.Node | None, scope: Scope, words: list[str], is_type: bool = False) -> None:
        super().__init__()
        self.node, self.scope, self.words, self.is_type = node, scope, words, is_type


class Expansion(Symbolic):
    """`pattern...`."""

    def __init__(self, pattern: Argument) -> None:
        super().__init__()
        self.pattern = pattern


def flatten(arguments: tuple[Argument, ...]) -> tuple[Argument, ...]:
    return tuple(item for each in arguments for item in (each.items if isinstance(each, Pack) else (each,)))


def is_dependent(argument: object) -> bool:
    if isinstance(argument, Pack):
        return any(map(is_dependent, argument.items))
    return isinstance(argument, Type) and argument.dependent


def underlying(type: Type) -> Type:
    """An enumeration's integer type. Any other type stands for itself."""
    return type.bare.underlying if isinstance(type.bare, Enum) else type.bare


def is_signed(type: Type) -> bool:
    type = underlying(type)
    return isinstance(type, Fundamental) and type.signed


# ---- Spelling


def _qualifier_words(qualifiers: int) -> list[str]:
    words = {CONST: "const", VOLATILE: "volatile", RESTRICT: "__restrict__"}
    return [word for bit, word in words.items() if qualifiers & bit]


def spell(argument: Argument, declarator: str = "", by_position: bool = False) -> str:
    """As C++ writes it. `by_position` numbers template parameters, so that equivalent patterns are spelled alike."""

    def inner(each: Argument, declarator: str = "") -> str:
        return spell(each, declarator, by_position)

    def listed(arguments: tuple[Argument, ...] | None) -> str:
        return "" if arguments is None else f"<{', '.join(map(inner, flatten(arguments)))}>"

    match argument:
        case Qualified(bare=bare):
            words = " ".join(_qualifier_words(argument.qualifiers))
            if isinstance(bare, Pointer):
                return inner(bare, f"{words} {declarator}".rstrip())
            return f"{words} {inner(bare, declarator)}"
        case Pointer(target=target) | Reference(target=target):
            mark = "*"
            if isinstance(argument, Reference):
                mark = "&&" if argument.rvalue else "&"
            return inner(
                target, f"({mark}{declarator})" if isinstance(target, Array | FunctionType) else mark + declarator
            )
        case Array(length=None):
            return inner(argument.element, f"{declarator}[]")
        case Array(length=length):
            bound = inner(length) if isinstance(length, Type) else length
            return inner(argument.element, f"{declarator}[{bound}]")
        case FunctionType():
            parameters = ", ".join(map(inner, argument.parameters))
            if argument.variadic:
                parameters += ", ..." if parameters else "..."
            trailer = "".join(f" {word}" for word in _qualifier_words(argument.this_qualifiers))
            trailer += argument.this_reference
            if argument.promise:
                trailer += (
                    f" noexcept({inner(argument.promise)})" if isinstance(argument.promise, Type) else " noexcept"
                )
            return inner(argument.result, f"{declarator}({parameters}){trailer}")
        case Tag():
            name = (
                argument.home.prefix
                + (argument.name or "(unnamed)")
                + listed(argument.arguments if argument.template else None)
            )
            if len(name) > MAX_NAME_LENGTH:
                raise FatalError(argument.where, f"an instance has a name of over {MAX_NAME_LENGTH:,} characters")
        case TemplateParameter():
            name = f"${argument.level}.{argument.position}" if by_position and argument is not AUTO else argument.name
        case Specialization():
            name = inner(argument.template) + listed(argument.arguments)
            if by_position and not isinstance(argument.template, Type):
                name = argument.template.scope.home.prefix + name  # two namespaces may each have a template so named
        case SymbolicMember():
            name = f"{inner(argument.owner)}::{argument.name}{listed(argument.arguments)}"
        case SymbolicExpression():
            found = (argument.scope.local(word) if by_position else None for word in argument.words)
            pairs = zip(argument.words, found, strict=True)
            name = " ".join(inner(each) if isinstance(each, Type | Value) else word for word, each in pairs)
        case Expansion():
            name = inner(argument.pattern) + "..."
        case Pack():
            name = ", ".join(map(inner, argument.items))
        case Value(type=kind, value=value):
            if kind is BOOL:
                return "true" if value else "false"
            return getattr(value, "name", None) or (f"({kind}){value}" if isinstance(kind, Enum) else str(value))
        case _:
            name = getattr(argument, "name")  # noqa: B009 (a fundamental type or a template)
    return f"{name} {declarator}" if declarator and not declarator.startswith("[") else name + declarator
