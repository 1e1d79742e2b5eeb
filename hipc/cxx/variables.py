"""Variables: where each is stored, and its initializer, which outside a function is checked only when needed."""

from __future__ import annotations

from hipc.base.diagnostics import SourceError, unsupported
from hipc.cxx import classes, declarations, declarators, deduction, expressions, guides, initializers, lookup, virtuals
from hipc.model import tree
from hipc.model.symbols import LIBRARY, HostBlock, Scope, Table, Variable
from hipc.model.types import CONST, VOID, Array, FunctionType, Reference, Type
from hipc.parsing import syntax
from hipc.parsing.outline import Declaration
from hipc.parsing.parser import CONSTRAINT, Parser
from hipc.parsing.spans import Span

_STORAGE = {"__shared__": "shared", "__constant__": "constant", "__device__": "device", "__managed__": "device"}


def read_initializer(parser: Parser) -> tuple[syntax.Node | None, bool]:
    """An initializer, if one is next, and whether it is direct."""
    if parser.accept("="):
        return parser.clause(), False
    return parser.initializer() if parser.peek() in ("(", "{") else None, True


def build(typed: syntax.TypeId, type: Type, scope: Scope) -> Variable:
    words = frozenset(declarators.words_of(typed))
    if type.bare is VOID:
        raise SourceError(typed.where, f"the variable '{typed.name}' cannot have the type 'void'")
    if isinstance(type, FunctionType):
        raise unsupported(typed.where, "declaring a function by a typedef")
    if "thread_local" in words:
        raise unsupported(typed.where, "thread_local variables")
    storage = next((storage for word, storage in _STORAGE.items() if word in words), None)
    if isinstance(scope.home, Table) and not isinstance(scope.home, HostBlock):
        storage = storage or ("device" if scope.horizon == LIBRARY and "constexpr" not in words else "host")
    else:
        storage = storage or ("device" if "static" in words else "local")
    if "constexpr" in words:
        type = type.qualified(CONST)
    alignment = max(declarators.requested_alignment(typed.attributes, scope), declarators.typedef_alignment(typed))
    return Variable(
        typed.name, type, typed.where, storage, scope.home, words, alignment, concept=typed.attribute(CONSTRAINT)
    )


def declare(
    parser: Parser, typed: syntax.TypeId, type: Type, scope: Scope, declaration: Declaration | None
) -> Variable:
    variable = build(typed, type, scope)
    if declaration and declaration.c_linkage:
        variable.has_c_linkage = True
    if not typed.name:
        classes.expose_anonymous(variable, scope)
    elif isinstance(scope.home, Table):
        variable = _join(variable, scope)
    elif "extern" in variable.words and variable.storage != "shared":
        outer = lookup.member(declarations.enclosing_namespace(scope), typed.name, typed.where, scope)
        if not isinstance(outer, Variable):
            raise SourceError(typed.where, f"'{typed.name}' is not defined in this file")
        declarations.add(typed.name, outer, typed.where, scope)
        return outer
    else:
        declarations.add(typed.name, variable, typed.where, scope)
    if isinstance(scope.home, HostBlock) and declaration and len(declaration.names) == 1:
        variable.source = parser.until(";"), False, scope  # most often only its type matters
        return variable
    try:
        node, direct = read_initializer(parser)
    except SourceError as error:
        variable.object = error  # it has its name already, but no value
        raise
    if node or (variable.source is None and variable.initializer is None):
        variable.source = node, direct, scope
    return variable


def _join(variable: Variable, scope: Scope) -> Variable:
    for earlier in declarations.earlier_declarations(variable.name, scope):
        if isinstance(earlier, Variable):
            earlier.words |= variable.words
            if "extern" not in variable.words:  # this one is the definition
                earlier.words -= {"extern"}
            earlier.has_c_linkage |= variable.has_c_linkage
            earlier.alignment = max(earlier.alignment, variable.alignment)
            earlier.storage = variable.storage if earlier.storage == "host" else earlier.storage
            if isinstance(earlier.type, Array) and earlier.type.length is None:
                earlier.type = variable.type
            return earlier
    scope.home.add(variable.name, variable, scope.horizon)
    return variable


def settle(variable: Variable) -> None:
    """Check a variable's initializer, which may also complete its type."""
    if isinstance(variable.object, SourceError):
        raise variable.object
    if variable.source is None:
        return
    if isinstance(variable.home, Table):
        declarations.force_everywhere(variable.home, variable.name)
    (node, direct, scope), variable.source = variable.source, None
    scope.unit.deepen(variable.where)
    try:
        if isinstance(node, Span):
            node, direct = read_initializer(lookup.parser(node, scope))
        _initialize(variable, node, direct, scope)
    except SourceError as error:
        variable.object = error
        raise
    finally:
        scope.unit.depth -= 1


def _initialize(variable: Variable, node: syntax.Node | None, direct: bool, scope: Scope) -> None:
    where, type = variable.where, variable.type
    if not type.is_scalar:
        virtuals.require_concrete(type, where)
    if node is None:
        if type.dependent or (isinstance(type, Reference) and "extern" not in variable.words):
            raise SourceError(where, f"'{variable.name}' needs an initializer")
        if "extern" in variable.words or ("static" in variable.words and variable.storage == "host"):
            classes.complete(type.innermost(), where)
        elif variable.storage == "shared":  # no constructor runs, as with the vendors
            classes.complete(type, where)
        else:
            variable.initializer = initializers.default(classes.complete(type, where), where, scope)
        return
    if variable.storage == "shared":
        raise SourceError(where, f"the __shared__ variable '{variable.name}' cannot have an initializer")
    parenthesized = isinstance(node, syntax.Initializer) and not node.braced
    values = expressions.check_list(node.items, scope) if parenthesized else [expressions.check(node, scope)]  # type: ignore[attr-defined]
    if isinstance(type.bare, guides.Undeduced):
        variable.type = type = guides.deduce(type, values, where, scope)
    elif type.dependent:
        if len(values) != 1:
            raise SourceError(where, f"the type of '{variable.name}' can be deduced only from one value")
        if direct and isinstance(values[0], tree.Braced) and len(values[0].items) == 1:
            values = values[0].items
        variable.type = type = deduction.placeholder(type, values[0], node, scope, variable.concept)
    if parenthesized:
        value = initializers.from_arguments(type, values, where, scope)
    else:
        value = initializers.initialize(type, values[0], scope, direct)
    if isinstance(type, Array):
        variable.type = value.type.qualified(type.qualifiers)
    extend_lifetimes(value)
    variable.initializer = value


def extend_lifetimes(value: tree.Expression) -> None:
    """A temporary that a variable's reference is bound to lives as long as the variable [class.temporary]."""
    match value:
        case tree.AddressOf(object=inner) | tree.Member(object=inner) | tree.Element(array=inner):
            extend_lifetimes(inner)
        case tree.Dereference(pointer=tree.AddressOf() as inner) | tree.Sequence(result=inner):
            extend_lifetimes(inner)
        case tree.Temporary():
            value.extended = True
            extend_lifetimes(value.value)
        case tree.Aggregate():
            for part in value.parts:
                extend_lifetimes(part.value)


def hidden(name: str, value: tree.Expression) -> tuple[tree.Declare, tree.Expression]:
    """A variable of the compiler's own that holds a scalar, and an expression that reads it."""
    variable = Variable(name, value.type, value.where, initializer=value)
    read = tree.Load(value.where, value.type, tree.Named(value.where, value.type, variable))
    return tree.Declare(value.where, variable), read


def pin(object: tree.Expression) -> tuple[tree.Declare, tree.Expression]:
    """Evaluate a glvalue once, so that the returned expression can name it many times."""
    declare, pointer = hidden("", tree.AddressOf(object.where, object.type.pointer(), object))
    return declare, tree.Dereference(object.where, object.type, pointer, object.category)
