"""What names can mean, and the scopes that hold them. `hipc.cxx.lookup` has the rules for finding them.

A namespace or class is a `Table`. It holds its declarations as unparsed text until one of their names is looked up.
Each has a position in the file. A scope's *horizon* is the last position that it can see, so text that is read late
sees only what stood before it. A scope is *lenient* in host code, where names from unread headers are expected, and
*probing* where ill-formed code is an answer and not an error.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from hipc.base.diagnostics import Diagnostic, FatalError, SourceError, diagnose
from hipc.base.records import record
from hipc.base.source import Token
from hipc.model import types
from hipc.model.types import Argument, Class, Field, FunctionType, Pack, TemplateParameter, Type, Value, spell
from hipc.parsing.outline import CONSTRUCTOR, CONVERSION, DESTRUCTOR
from hipc.targets import Configuration

if TYPE_CHECKING:
    from hipc.model import tree
    from hipc.parsing import syntax
    from hipc.parsing.outline import Declaration
    from hipc.parsing.spans import Span

LIBRARY = 0  # the position of all that the library declares, which thus sees itself and none of the user's code
EVERYTHING = sys.maxsize
MAX_INSTANTIATION_DEPTH = 900

DEVICE_WORDS = frozenset({"__device__", "__global__", "constexpr", "consteval"})


class Index(NamedTuple):
    """One of the device library's namespaces. Declarations are given by number."""

    names: dict[str, list[int]]
    directives: list[int]
    children: dict[str, Any]  # each a plain tuple, as marshal needs
    inlined: list[str]
    head: list[str]  # the text of any attribute


class Library(Protocol):
    """The device library's declarations, as `hipc.library.index` supplies them."""

    root: Index
    out_of_line: dict[str, list[tuple[list[str], int]]]  # by the last part of the name, each with its namespace

    def declaration(self, number: int) -> Declaration: ...


class File:
    """All that one compilation adds to a `Unit`: the user's declarations, and whatever is made from them."""

    def __init__(self, unit: Unit) -> None:
        self.root = Namespace(unit, None, "", None)  # the global namespace, as the user's code sees it
        self.root.inlined.append(unit.library_root)
        self.out_of_line: dict[str, list[Pending]] = {}  # declarations of qualified names, by the last part
        self.adopted: set[tuple[Table, Pending]] = set()  # where those have been tried
        self.instances: dict[tuple[Template, tuple[Argument, ...]], Any] = {}  # of library templates
        self.kernels: dict[Function, Token] = {}  # those to emit, with what asked for each
        self.closures: dict[object, dict[Class, int]] = {}  # the numbers that tell lambdas apart in symbols
        self.call_results: dict[tuple[object, ...], int] = {}  # of constant calls, by the function and its arguments
        self.numbers: dict[str, tree.Constant] = {}  # the meaning of each numeric literal, by its text
        self.winners: dict[object, Candidate] = {}  # of overload resolution, by the candidates and the kind of call
        self.barrier_counts: dict[int, bool] = {}  # whether inline PTX gives each named barrier a count of threads
        self.dynamic_classes: dict[Class, int] = {}  # those that are constructed, each with its number
        self.dispatchers: dict[tuple[Function, str], Function] = {}  # by the virtual function and the action
        # The least alignment that a typedef gives each type. A pointer does not show the typedef, so any may have it.
        self.loosened: dict[Type, int] = {}
        self.warnings: dict[Diagnostic, None] = {}


class Unit:
    """The device library as read for one configuration, and the `file` that is being compiled against it.

    The library is read as it is needed, but nothing of a file is stored in it. So `hipc.library.reuse` can hand it on.
    """

    def __init__(self, configuration: Configuration, library: Library) -> None:
        self.configuration = configuration
        self.library = library
        self.library_declarations: dict[int, Pending] = {}
        self.library_root = Namespace(self, None, "", library.root)
        self.adopted: set[tuple[Table, Pending]] = set()  # as for a file
        self.call_checks: dict[str, CallCheck] = {}  # for users' calls of the library functions with these names
        self.translate_assembly: Callable[[tree.Assembly, Scope], list[tree.Statement]] | None = None  # off NVIDIA
        self.sought_by_library: set[str] = set()  # the names that its templates have looked up by argument
        self.depth = 0  # of the instantiations under way
        self.file = File(self)

    def warn(self, where: Token, message: str) -> None:
        if not where.site.source.in_library:
            self.file.warnings[diagnose("warning", where, message)] = None

    def deepen(self, where: Token) -> None:
        """Enter an instantiation. The caller takes one from `depth` when it is over."""
        if self.depth >= MAX_INSTANTIATION_DEPTH:
            raise FatalError(where, f"templates are instantiated more than {MAX_INSTANTIATION_DEPTH} deep")
        self.depth += 1


@record
class PackCursor:
    """The element that packs stand for while a pattern is expanded. Looking a pack up reveals `length`."""

    index: int
    length: int | None = None
    symbolic: bool = False


class Scope:
    """A block, a list of parameters, or the surroundings of one declaration."""

    directives: Sequence[tuple[int, Namespace]] = ()  # `using namespace`, each with its position

    def __init__(self, parent: Scope, names: dict[str, Symbol] | None = None, *, block: bool = False) -> None:
        self.parent: Scope | None = parent
        self.names = {} if names is None else names
        self.unit: Unit = parent.unit
        self.horizon: int = parent.horizon
        self.function: Function | None = parent.function  # whose body this is in
        self.cursor: PackCursor | None = parent.cursor
        self.lenient: bool = parent.lenient  # whether this is host code, where an unknown name may be a type's
        self.probing: bool = parent.probing  # whether ill-formed code here may be an answer, as in `decltype`
        self.home: Scope = self if block else parent.home  # which receives what is declared here

    @property
    def prefix(self) -> str:
        """What qualifies a name that is declared here."""
        return ""

    def at(self, horizon: int) -> Scope:
        scope = Scope(self)
        scope.horizon = horizon
        return scope

    def add(self, name: str, symbol: Symbol, position: int, signature: object = None) -> None:
        self.names[name] = symbol

    def local(self, name: str) -> Symbol | None:
        """What the name means in the blocks and template headers around here."""
        scope: Scope | None = self
        while scope and name not in scope.names:
            scope = scope.parent
        return scope.names[name] if scope else None

    def frozen(self) -> Scope:
        """A copy that will not see what the enclosing blocks declare later."""
        if isinstance(self, Table) or self.parent is None or self.function is None:
            return self
        frozen = copy(self)
        frozen.parent, frozen.names = self.parent.frozen(), dict(self.names)
        return frozen


@record
class Pending:
    """A declaration that is parsed when one of its names is first needed."""

    declaration: Declaration
    table: Table
    position: int
    started: bool = False


class Table(Scope):
    def __init__(self, parent: Scope) -> None:
        super().__init__(parent, block=True)
        self._empty()

    def _empty(self) -> None:
        self.entries: dict[str, list[tuple[int, Symbol]]] = {}
        self.by_signature: dict[tuple[str, object], list[tuple[int, Symbol]]] = {}  # to find redeclared functions
        self.pending: dict[str, list[Pending]] = {}
        self.pending_directives: list[Pending] = []

    def add(self, name: str, symbol: Symbol, position: int, signature: object = None) -> None:
        """A function's or function template's `signature` is anything on which all its declarations agree."""
        self.entries.setdefault(name, []).append((position, symbol))
        if signature is not None:
            self.by_signature.setdefault((name, signature), []).append((position, symbol))


class HostBlock(Table):
    """A block of host code, whose declarations are read only if a launch depends on them."""


class Namespace(Table):
    def __init__(self, unit: Unit, parent: Namespace | None, name: str, index: Index | None) -> None:
        self.unit, self.parent, self.names, self.home = unit, parent, {}, self
        self.horizon, self.function, self.cursor, self.lenient, self.probing = EVERYTHING, None, None, False, False
        self._empty()
        self.name = name
        self.index = index  # what the library declares here
        self.loaded: set[str] = set()  # the names that have been taken from the index
        self.inlined: list[Namespace] = []  # inline and unnamed namespaces, whose members count as its own
        self.children: dict[str, Namespace] = {}
        self.refusal: str | None = None

    @property
    def prefix(self) -> str:
        return self.parent.prefix + (self.name and f"{self.name}::") if self.parent else ""


class ClassScope(Table):
    def __init__(self, parent: Scope, owner: Class) -> None:
        super().__init__(parent)
        self.function, self.lenient, self.probing = None, False, False
        self.owner = owner
        self.declarations: list[Pending] = []
        self.bases: list[Field] = []
        self.dependent_bases: list[Field] = []  # which an unqualified name does not see into
        self.unknown_base: SourceError | None = None  # host code can use the class all the same
        self.fields: list[Field] = []
        self.friends = Table(self)  # the functions that it defines, for argument-dependent lookup
        self.fields_by_position: dict[int, Field] = {}  # as they are read, which may be out of order
        self.has_virtual_base = False
        self.is_dynamic = False  # whether it has virtual functions, its own or a base's
        self.is_explicit_specialization = False
        self.is_being_completed = False
        # What has been worked out about the class. See `hipc.cxx.special`.
        self.is_plain: bool | None = None
        self.needs_destruction: bool | None = None
        self.special_members: dict[str, list[Candidate]] = {}  # its constructors and assignments, implicit ones too
        # For a lambda without captures: its text, and the static function that it converts to.
        self.lambda_source: tuple[syntax.Lambda, Scope] | None = None
        self.lambda_function: Overloads | None = None
        self.error: SourceError | None = None

    @property
    def prefix(self) -> str:
        return f"{self.owner}::"


@record
class Variable:
    """`storage` is "local", "shared", "constant", "device", or "host" for one that only a constant can be read from."""

    name: str
    type: Type
    where: Token
    storage: str = "local"
    home: Scope | None = None
    words: frozenset[str] = frozenset()
    alignment: int = 0  # as an attribute asks
    has_c_linkage: bool = False
    source: tuple[syntax.Node | Span | None, bool, Scope] | None = None  # an unchecked initializer; true if direct
    initializer: tree.Expression | None = None
    template: Template | None = None
    arguments: tuple[Argument, ...] = ()
    object: Any = None  # its storage during constant evaluation
    concept: Span | None = None  # of a type that is `Concept auto`
    is_result: bool = False  # whether it is built where its function's result goes
    restricted: tuple[int, ...] = ()  # of a parameter: how many levels below its own type each `__restrict__` is


@record
class Function:
    """A function, or the pattern of a function template. The last declaration with a body gives `scope`."""

    name: str
    type: FunctionType
    where: Token
    home: Scope
    words: set[str]  # the specifiers that its declarations have, such as `static` and `__device__`
    scope: Scope  # in which the parameters are declared
    parameters: list[Variable] = field(default_factory=list)
    defaults: dict[int, tuple[syntax.Node, Scope]] = field(default_factory=dict)
    attributes: list[tuple[syntax.Attribute, Scope]] = field(default_factory=list)
    owner: Class | None = None  # if it is called on an object
    is_deleted: bool = False
    is_defaulted: bool = False
    is_pure: bool = False
    dispatches: tuple[Function, str] | None = None  # if it is a dispatcher, as `hipc.cxx.virtuals` makes them
    is_specialized: bool = False  # explicitly, so that its template's body is not its own
    has_c_linkage: bool = False
    text: Span | None = None  # the body
    member_initializers: Span | None = None
    result_concept: Span | None = None  # of a return type that is `Concept auto`
    noexcept: tuple[Span, Scope] | None = None  # the condition of its exception specification
    constraint: tuple[Span, Scope] | None = None  # its trailing requires-clause
    intrinsic: str | None = None  # the LLVM intrinsic that the library declares it to be
    template: Template | None = None
    arguments: tuple[Argument, ...] = ()
    this: Variable | None = None
    body: tree.Statement | None = None
    errors: list[SourceError] | None = None  # None until the body has been looked at
    checker: Any = None  # while the body is being checked
    sets_carry: bool = False  # in inline PTX that has been translated
    needs_carry: Token | None = None  # a statement of that PTX that reads the flag as an earlier one left it

    @property
    def in_library(self) -> bool:
        return self.scope.horizon == LIBRARY

    @property
    def is_kernel(self) -> bool:
        return "__global__" in self.words

    def take_specifiers(self, other: Function) -> None:
        """Add what another declaration of the function says of it."""
        self.words |= other.words
        self.is_deleted |= other.is_deleted
        self.is_defaulted |= other.is_defaulted
        self.has_c_linkage |= other.has_c_linkage

    @property
    def on_device(self) -> bool:
        return self.in_library or self.is_defaulted or not DEVICE_WORDS.isdisjoint(self.words)

    def __str__(self) -> str:
        name = self.name
        if self.owner and name == CONSTRUCTOR:
            name = self.owner.name
        elif self.owner and name == DESTRUCTOR:
            name = f"~{self.owner.name}"
        elif name == CONVERSION:
            name = f"operator {self.type.result}"
        return self.home.prefix + name + (f"<{spell(Pack('', self.arguments))}>" if self.template else "")


@record
class Template:
    """A template of a "class", "function", "variable", "alias" or "concept", or a partial specialization."""

    name: str
    kind: str
    where: Token
    parameters: list[TemplateParameter]
    scope: Scope  # in which the parameters are symbolic. Its parent surrounds the declaration
    head: syntax.TypeId
    declaration: Declaration | None = None
    rest: int = 0  # where the declaration goes on after `head`
    pattern: Function | None = None
    redeclarations: list[Template] = field(default_factory=list)
    partials: list[tuple[tuple[Argument, ...], Template]] = field(default_factory=list)
    guides: list[Template] = field(default_factory=list)
    instances: dict[tuple[Argument, ...], Any] = field(default_factory=dict)

    def instance(self, arguments: tuple[Argument, ...]) -> Any:
        """The one that has been made for these arguments, or None."""
        return self.instances.get(arguments) or self.scope.unit.file.instances.get((self, arguments))

    def remember(self, arguments: tuple[Argument, ...], instance: object) -> None:
        if self.scope.horizon == LIBRARY and not all(map(_is_the_librarys, arguments)):
            self.scope.unit.file.instances[self, arguments] = instance
        else:
            self.instances[arguments] = instance


def _is_the_librarys(argument: object) -> bool:
    """Whether a template argument is made of nothing that the user declared."""
    match argument:
        case types.Fundamental():
            return True
        case types.Qualified():
            return _is_the_librarys(argument.bare)
        case types.Pointer() | types.Reference():
            return _is_the_librarys(argument.target)
        case types.Array():
            return _is_the_librarys(argument.element)
        case Value():
            return isinstance(argument.value, int) and _is_the_librarys(argument.type)
        case Pack():
            return all(map(_is_the_librarys, argument.items))
        case types.Tag() if argument.where.source.in_library and all(map(_is_the_librarys, argument.arguments)):
            if isinstance(argument.home, ClassScope):
                return _is_the_librarys(argument.home.owner)
            return isinstance(argument.home, Namespace)
    return False


@record
class Broken:
    """A declaration that could not be understood. That is an error only if device code needs it."""

    error: SourceError
    is_function: bool = False
    ignorable: bool = False  # whether resolution can do without it: it is for the host, or for a type hipc lacks


@record
class Alias:
    """Stands for the library's overloads of `target`, with a first argument supplied."""

    target: str
    first_argument: Callable[[Token], tree.Expression]


Candidate: TypeAlias = "Function | Template | Alias | Broken"


@record
class Overloads:
    """Everything that a function's name finds."""

    name: str
    candidates: list[Candidate]


@record
class Binding:
    """A name for part of another object: a structured binding, or a member of a block's anonymous union."""

    expression: tree.Expression
    declared_type: Type


@record
class Captured:
    """A name in a lambda's body that is a member of the closure."""

    field: Field


@record
class Builtin:
    """A name that sema gives its meaning: called with the arguments, or with None if it is not called."""

    resolve: Callable[[Token, list[tree.Expression] | None, Scope], tree.Expression]
    axes: Callable[[Token, int], tree.Expression] | None = None  # `.x`, `.y` and `.z`, without building the whole


CallCheck: TypeAlias = "Callable[[list[tree.Expression], Callable[[], tree.Expression], Scope], tree.Expression]"
Symbol: TypeAlias = (
    "Type | Value | Pack | Namespace | Variable | Field | Overloads | Candidate | Binding | Captured | Builtin"
)
