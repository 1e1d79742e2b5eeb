"""Declarations [dcl.dcl]: reading one, entering its names, and joining it with earlier ones of the same entity."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from hipc.base.diagnostics import FatalError, SourceError, unsupported
from hipc.base.source import STRING, Token, decode
from hipc.cxx import (
    classes,
    constants,
    declarators,
    deduction,
    expressions,
    lookup,
    namespaces,
    templates,
    variables,
)
from hipc.model.symbols import (
    DEVICE_WORDS,
    EVERYTHING,
    LIBRARY,
    Broken,
    ClassScope,
    Function,
    Namespace,
    Overloads,
    Pending,
    Scope,
    Symbol,
    Table,
    Template,
    Variable,
)
from hipc.model.types import VOID, AlignedTypedef, Class, Enum, FunctionType, Tag, TemplateParameter, Type
from hipc.parsing import syntax
from hipc.parsing.outline import CONSTRUCTOR, CONVERSION, DESTRUCTOR, Declaration
from hipc.parsing.parser import CONSTRAINT, Parser
from hipc.parsing.spans import Span
from hipc.preprocessor import literals

_ALLOCATION_FUNCTIONS = frozenset({"operator new", "operator new[]", "operator delete", "operator delete[]"})

# ---- Declarations that have waited


def force(table: Table, name: str, horizon: int) -> None:
    """Read the waiting declarations of a name. They stay listed meanwhile, since one may need another."""
    waiting = table.pending[name]
    for pending in waiting:
        if not pending.started and pending.position <= horizon:
            read(pending)
    if all(pending.started for pending in waiting):
        table.pending.pop(name, None)


def read(pending: Pending) -> None:
    if not pending.started:
        pending.started = True
        scope = pending.table.at(pending.table.horizon if isinstance(pending.table, ClassScope) else pending.position)
        _read_tolerantly(pending.declaration, scope, pending.declaration.span.start, pending.table)


def _read_tolerantly(declaration: Declaration, scope: Scope, start: int, table: Table) -> None:
    """A declaration that fails leaves its error under its names, to be raised if they are needed."""
    is_function = declaration.is_function and "typedef" not in declaration.words
    on_host = is_function and scope.horizon != LIBRARY and DEVICE_WORDS.isdisjoint(declaration.words)
    scope.lenient |= on_host
    before = {name: len(table.entries.get(name, ())) for name in declaration.names}
    scope.unit.deepen(declaration.span.where)
    try:
        declare(declaration, scope, start)
    except SourceError as error:
        # No argument can have a type that hipc refuses, or one from a namespace of host code.
        foreign = error.message.startswith("hipc does not support") or getattr(error, "qualified", False)
        for name, count in before.items():
            if len(table.entries.get(name, ())) == count:
                table.add(name, Broken(error, is_function, on_host or foreign), scope.horizon)
    finally:
        scope.unit.depth -= 1


def force_everywhere(home: Scope, name: str) -> None:
    """Read every declaration of an entity, those after the point of use and those outside its class included."""
    if not isinstance(home, Table):
        return
    lookup.own(home, name)
    outside = []
    for pending in namespaces.out_of_line(home.unit, name):
        adopted = home.unit.adopted if pending.position == LIBRARY == home.horizon else home.unit.file.adopted
        if (home, pending) not in adopted:
            adopted.add((home, pending))
            outside.append(pending)
    # An explicit specialization comes last, and replaces the general definition.
    for pending in sorted(outside, key=lambda pending: pending.declaration.span.texts[:3] == ["template", "<", ">"]):
        with suppress(SourceError):  # an owner that cannot be understood is not this one
            if adoption := _adopt(pending, home):
                _read_tolerantly(pending.declaration, *adoption, home)


def owner_of(pending: Pending) -> tuple[Namespace | Type, list[tuple[list[TemplateParameter], int]]]:
    """What qualifies an out-of-line declaration's name, and the template headers, each with its end."""
    declaration, scope = pending.declaration, pending.table.at(pending.position)
    parser, headers = lookup.parser(declaration.span, scope), []
    while parser.peek() == "template" and parser.peek(1) == "<":
        parameters, scope = templates.header(parser, scope)
        headers.append((parameters, parser.at))
    parser.at = declaration.name_at
    name = parser.declared_name()
    return lookup.qualifier(name.qualifier or name, scope), headers


def _adopt(pending: Pending, home: Table) -> tuple[Scope, int] | None:
    """If a qualified declaration is of a member of `home`, the scope to read it in and where to start."""
    owner, headers = owner_of(pending)
    scope, start = home.at(pending.position), pending.declaration.span.start
    if not isinstance(home, ClassScope):
        return (scope, start) if owner is home else None
    depth = 0
    enclosing: Scope | None = home
    while enclosing:
        if isinstance(enclosing, ClassScope) and enclosing.owner.template:
            depth += 1
        enclosing = enclosing.parent
    if isinstance(owner, Namespace) or (owner is not home.owner and not owner.dependent):
        return None
    if owner is home.owner and home.is_explicit_specialization:
        depth -= 1  # the members of an explicit specialization are defined without its `template <>`
    parameters = [parameter for listed, _ in headers[:depth] for parameter in listed]
    bindings = deduction.match_owner(parameters, owner, home.owner)
    if bindings is None:
        return None
    scope.names.update({parameter.name: argument for parameter, argument in bindings.items()})
    return scope, headers[:depth][-1][1] if headers[:depth] else start


# ---- One declaration


def declare(declaration: Declaration, scope: Scope, start: int | None = None) -> None:
    span = declaration.span
    parser = lookup.parser(span, scope, declaration.name_at)
    parser.at = span.start if start is None else start
    if "friend" in declaration.words and not declaration.defines_function:
        return  # the befriended function has a declaration of its own
    if parser.peek() == "template" or (parser.peek(), parser.peek(1)) == ("extern", "template"):
        templates.declare(parser, declaration, scope)
    elif not declare_alias_or_assertion(parser, scope):
        first = parser.typed("declaration")
        if first.signature and templates.has_auto_parameter(first.signature):
            templates.declare_abbreviated(parser, declaration, first, scope)
            return
        for _ in simple(parser, first, scope, declaration):
            pass


def declare_alias_or_assertion(parser: Parser, scope: Scope) -> bool:
    """Read a declaration that starts with `using`, `namespace` or `static_assert`, if that is what comes next."""
    if parser.peek() == "static_assert":
        _static_assert(parser, scope)
    elif parser.accept("namespace"):
        alias = parser.identifier()
        parser.expect("=")
        add(alias.text, lookup.qualifier(parser.declared_name(), scope), alias, scope)
    elif parser.accept("using"):
        _using(parser, scope)
    else:
        return False
    parser.expect(";")
    return True


def _static_assert(parser: Parser, scope: Scope) -> None:
    where = parser.take()
    parser.expect("(")
    condition = parser.clause()
    message = f": {decode(string(parser))}" if parser.accept(",") else ""
    parser.expect(")")
    if not constants.truth(expressions.check(condition, scope), scope, "a static assertion", strictly=True):
        raise FatalError(where, f"static assertion failed{message}")


def string(parser: Parser) -> bytes:
    start = parser.at
    while parser.token.kind == STRING:
        parser.at += 1
    if parser.at == start:
        raise parser.expected("a string")
    units, prefix = literals.string(parser.tokens[start : parser.at])
    if prefix not in ("", "u8"):
        raise SourceError(parser.tokens[start], "expected a narrow string")
    return bytes(units)


def _using(parser: Parser, scope: Scope) -> None:
    if parser.accept("namespace"):
        name = parser.declared_name()
        with suppress(lookup.Undeclared):  # host code's, which offers no names
            namespace = lookup.qualifier(name, scope)
            if not isinstance(namespace, Namespace):
                raise SourceError(name.where, f"'{name}' is not a namespace")
            scope.home.directives = [*scope.home.directives, (scope.horizon, namespace)]
    elif parser.accept("enum"):
        name = parser.declared_name()
        enum = lookup.qualifier(name, scope)
        if not isinstance(enum, Enum) or not isinstance(enum.members, Table) or isinstance(scope.home, Table):
            raise unsupported(name.where, "'using enum' outside a function, or of what is no enumeration")
        for text, [(_, value)] in enum.members.entries.items():
            add(text, value, name.where, scope)
    elif alias := alias_declaration(parser):
        declare_typedef(alias, declarators.type_of(alias, scope), scope)
    else:
        _using_declarator(parser, scope)
        while parser.accept(","):
            _using_declarator(parser, scope)


def alias_declaration(parser: Parser) -> syntax.TypeId | None:
    """`name = type` after `using`, as the typedef that it amounts to."""
    if parser.peek(1) not in ("=", "[", "__attribute__"):
        return None
    name, attributes = parser.identifier(), parser.attributes()
    parser.expect("=")
    typed = parser.type_id()
    typed.where, typed.declarator.name = name, syntax.Name(name, name.text)
    typed.attributes = [*attributes, *typed.attributes]
    return typed


def _using_declarator(parser: Parser, scope: Scope) -> None:
    parser.accept("typename")
    name = parser.declared_name()
    if name.qualifier is None:
        raise SourceError(name.where, "a using-declaration needs a qualified name")
    inherits = name.text == name.qualifier.text and isinstance(scope.home, ClassScope)

    def introduce(inner: Scope) -> None:
        assert name.qualifier
        if inherits and isinstance(base := lookup.qualifier(name.qualifier, inner), Class):
            symbol: Symbol = Overloads(CONSTRUCTOR, classes.inheritable_constructors(base, name.where))
        else:
            symbol = lookup.require(name, inner)
        if name.alignment and isinstance(symbol, Type):
            symbol = AlignedTypedef(symbol, name.alignment)
        if isinstance(symbol, Overloads) and isinstance(scope.home, Table):
            for candidate in symbol.candidates:
                scope.home.add(symbol.name, candidate, scope.horizon)
        else:
            add(name.text, symbol, name.where, scope)

    if parser.accept("..."):
        lookup.expand(introduce, scope)
    else:
        introduce(scope)


def add(name: str, symbol: Symbol, where: Token, scope: Scope) -> None:
    """Enter a name. In a block, that is also where redeclarations are caught and functions overloaded."""
    home = scope.home
    if not isinstance(home, Table):
        earlier = home.names.get(name)
        symbol = Overloads(name, [symbol]) if isinstance(symbol, Function) else symbol
        if isinstance(earlier, Overloads) and isinstance(symbol, Overloads):
            symbol = Overloads(name, list(dict.fromkeys(earlier.candidates + symbol.candidates)))
        elif earlier is not None and earlier is not symbol and not isinstance(earlier, Tag | Broken):
            raise SourceError(where, f"'{name}' is declared twice in this block")
    home.add(name, symbol, scope.horizon)


def earlier_declarations(name: str, scope: Scope, signature: object = None) -> list[Symbol]:
    """What a new declaration might be declaring again. The user's never redeclares the library's."""
    home = scope.home
    if not isinstance(home, Table):
        return [home.names[name]] if name in home.names else []
    own = isinstance(home, ClassScope)
    entries = home.entries.get(name, ()) if signature is None else home.by_signature.get((name, signature), ())
    return [symbol for position, symbol in entries if own or (position == LIBRARY) == (scope.horizon == LIBRARY)]


def simple(parser: Parser, first: syntax.TypeId, scope: Scope, declaration: Declaration | None) -> Iterator[Variable]:
    """Read the declarators that start with `first`. Each variable is given before the next declarator is parsed."""
    untyped = first.name in (CONSTRUCTOR, DESTRUCTOR, CONVERSION) or _is_constructor(first, scope)
    base = VOID if untyped else declarators.specified(first.specifiers, scope)
    typed, first_name_at = first, next((at for at in range(parser.at, 0, -1) if parser.tokens[at] is first.where), 0)
    if declaration and declaration.is_function and not first.signature and (declaration.body or parser.unknown):
        if isinstance(tag := first.specifiers.type, syntax.TagSpecifier) and tag.body:
            raise SourceError(parser.tokens[tag.body.end], f"expected ';' after this {tag.key}")
        raise parser.expected("a list of parameters")
    while True:
        if "typedef" in first.specifiers.words:
            declare_typedef(typed, declarators.derive(base, typed, scope), scope)
        elif typed.signature and typed.name:
            function = build_function(typed, scope, base)
            read_function_rest(parser, function, declaration)
            declare_function(function, scope)
            if function.text or (declaration and declaration.body):
                return
        elif isinstance(scope.home, ClassScope) and "static" not in first.specifiers.words and not _qualified(typed):
            classes.declare_field(parser, typed, declarators.derive(base, typed, scope), scope)
        elif typed.name or classes.is_anonymous(first):
            yield variables.declare(parser, typed, declarators.derive(base, typed, scope), scope, declaration)
        if not parser.accept(","):
            parser.expect(";")
            return
        typed = parser.next_declarator(first, first_name_at)


def _qualified(typed: syntax.TypeId) -> bool:
    return bool(typed.declarator.name and typed.declarator.name.qualifier)


def _is_constructor(typed: syntax.TypeId, scope: Scope) -> bool:
    home = scope.home
    return isinstance(home, ClassScope) and typed.signature is not None and typed.name == home.owner.name


def declare_typedef(typed: syntax.TypeId, type: Type, scope: Scope) -> None:
    alignment = declarators.requested_alignment(typed.attributes, scope)
    alignment = alignment or declarators.typedef_alignment(typed)
    if isinstance(type, Tag) and not type.name:
        type.name = typed.name
    if alignment and alignment != classes.complete(type, typed.where).alignment:
        if alignment < type.alignment:
            loosened, element = scope.unit.file.loosened, type.innermost()
            loosened[element] = min(alignment, loosened.get(element, alignment))
        type = AlignedTypedef(type, alignment)
    if typed.name:
        add(typed.name, type, typed.where, scope)


# ---- Functions


def build_function(typed: syntax.TypeId, scope: Scope, base: Type | None = None) -> Function:
    """The function that a declarator describes. For a template, this runs again with each set of arguments."""
    name, signature, declared = typed.name, typed.signature, typed.declarator.name
    if not (signature and declared):
        raise SourceError(typed.where, "expected the declaration of a function")
    if _is_constructor(typed, scope):
        name = CONSTRUCTOR
    if isinstance(declared.operand, syntax.TypeId):
        result = declarators.type_of(declared.operand, scope)
    elif name in (CONSTRUCTOR, DESTRUCTOR) or (signature.result and not typed.declarator.derivations[:-1]):
        result = VOID
    else:
        result = base or declarators.specified(typed.specifiers, scope)
        for derivation in typed.declarator.derivations[:-1]:
            result = declarators.apply(result, derivation, scope)
    declarators.check_attributes(typed.attributes)
    type, parameters, inner = declarators.function_type(result, signature, scope)
    words, home = declarators.words_of(typed), scope.home
    if name in (CONSTRUCTOR, DESTRUCTOR, CONVERSION) and "static" in words:
        raise SourceError(typed.where, "a constructor, destructor or conversion function cannot be static")
    if (condition := typed.attribute("explicit")) and _holds(condition, inner):
        words.add("explicit")
    if name in _ALLOCATION_FUNCTIONS and isinstance(home, ClassScope):
        words.add("static")
    if "friend" in words:
        home = enclosing_namespace(scope)
    function = Function(name, type, typed.where, home, words, inner, [variable for variable, _ in parameters])
    function.defaults = {index: (each.default, inner) for index, (_, each) in enumerate(parameters) if each.default}
    function.attributes = [(attribute, scope) for attribute in typed.attributes]
    if concept := (signature.result or typed).attribute(CONSTRAINT):
        function.result_concept = concept
    if signature.noexcept:
        function.noexcept = signature.noexcept, inner
    if signature.constraint:
        function.constraint = signature.constraint, inner
    if isinstance(home, ClassScope) and "static" not in words:
        function.owner = home.owner
        inner.function = function  # a trailing return type may use `this`
    return function


def _holds(condition: Span, scope: Scope) -> bool:
    """That of `explicit(condition)`. A template's own is judged for each instance."""
    try:
        return constants.truth(expressions.check(lookup.parser(condition, scope).expression(), scope), scope, "this")
    except expressions.Dependent:
        return False


def enclosing_namespace(scope: Scope) -> Namespace:
    while not isinstance(scope, Namespace):
        assert scope.parent
        scope = scope.parent
    return scope


def read_function_rest(parser: Parser, function: Function, declaration: Declaration | None) -> None:
    """Read what follows a function's declarator."""
    if declaration and declaration.c_linkage:
        function.has_c_linkage = True
    if parser.accept("asm"):
        parser.expect("(")
        function.intrinsic = decode(string(parser))
        parser.expect(")")
        if not function.in_library:
            raise unsupported(function.where, "assembler names for functions")
    if parser.accept("="):
        word = parser.take().text
        function.is_deleted, function.is_defaulted = word == "delete", word == "default"
        function.is_pure = word == "0"
    elif declaration and declaration.body:
        if parser.accept(":"):
            function.member_initializers = Span(parser.run, parser.at, declaration.body.start - 1)
        elif parser.at != declaration.body.start - 1:
            raise parser.expected("'{'")
        function.text = declaration.body


def declare_function(function: Function, scope: Scope) -> None:
    if "friend" in function.words and isinstance(scope.home, ClassScope):
        scope.home.friends.add(function.name, function, LIBRARY)
        return
    if not isinstance(scope.home, Table):  # a block's declaration refers to the namespace's function
        function.home = enclosing_namespace(scope)
        known = [symbol for _, symbol in lookup.own(function.home, function.name, EVERYTHING)]
        same = next((each for each in known if isinstance(each, Function) and _redeclares(function, each)), function)
        add(function.name, same, function.where, scope)
        return
    for earlier in earlier_declarations(function.name, scope, function.type.parameters):
        if not isinstance(earlier, Function) or earlier.home is not function.home:
            continue
        if earlier.in_library == function.in_library and _redeclares(function, earlier):
            if earlier.text and function.text and earlier.scope.home is scope.home and function.owner is None:
                earlier.errors = [_redefinition(function.where, earlier)]
            merge(earlier, function)
            return
    scope.home.add(function.name, function, scope.horizon, function.type.parameters)


def _redefinition(where: Token, earlier: Function) -> SourceError:
    return SourceError(where, f"'{earlier}' is defined twice", [(earlier.where, "the other definition is here")])


def _redeclares(function: Function, earlier: Function) -> bool:
    is_apart = (earlier.text and function.text) or "__host__" in (function if earlier.on_device else earlier).words
    if earlier.on_device != function.on_device and is_apart:
        return False  # HIP lets the host and the device each have their own
    if (function.constraint and function.constraint[0].texts) != (earlier.constraint and earlier.constraint[0].texts):
        return False
    return same_parameters(function.type, earlier.type) and (
        function.name != CONVERSION or function.type.result is earlier.type.result
    )


def same_parameters(one: FunctionType, other: FunctionType) -> bool:
    return one.returning(VOID) is other.returning(VOID)


def merge(function: Function, again: Function) -> None:
    """Add what another declaration of a function says."""
    function.take_specifiers(again)
    if again.defaults:  # with which it may win a call that it could not take before
        function.defaults = again.defaults | function.defaults
        function.scope.unit.file.winners.clear()
    function.attributes = function.attributes + again.attributes
    if again.text:
        function.where, function.scope, function.parameters = again.where, again.scope, again.parameters
        function.text, function.member_initializers = again.text, again.member_initializers


def find_definition(function: Function) -> None:
    """Bring a function's body to it, wherever in the file that is."""
    force_everywhere(function.home, function.name)
    if isinstance(function.template, Template):
        templates.find_definition(function, function.template)
    if not function.text:
        raise_broken(function.home, function.name)


def raise_broken(home: Scope, name: str) -> None:
    """A declaration of this name that could not be read may be the very one that is needed."""
    if isinstance(home, Table):
        for _, symbol in home.entries.get(name, ()):
            if isinstance(symbol, Broken) and not symbol.ignorable:
                raise symbol.error
