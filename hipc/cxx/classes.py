"""Classes [class]: their definitions, bases and members.

A class is looked into in two steps. Naming a member *opens* it: its bases are resolved and its body is outlined.
Needing its size *completes* it: the data members are read and `layout` places them. A member function is read only when
its name is looked up, so a struct that the host and the device share may have methods that only the host could compile.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from hipc.base.diagnostics import FatalError, SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import constants, declarations, declarators, expressions, layout, lookup, namespaces, templates, variables
from hipc.model import tree
from hipc.model.symbols import (
    LIBRARY,
    Binding,
    Broken,
    Candidate,
    ClassScope,
    Function,
    Pending,
    Scope,
    Table,
    Variable,
)
from hipc.model.types import VOID, Array, Class, Field, FunctionType, Symbolic, Type
from hipc.parsing import syntax
from hipc.parsing.outline import CONSTRUCTOR, Declaration, outline
from hipc.parsing.parser import Parser
from hipc.parsing.spans import Span

T = TypeVar("T", bound=Type)
_NOT_FIELDS = frozenset({"static", "typedef", "using", "friend", "template", "static_assert"})


def has_attribute(attributes: Sequence[syntax.Attribute], name: str) -> bool:
    return any(attribute.name == name for attribute in attributes)


# ---- Declaring


def declare(specifier: syntax.TagSpecifier, scope: Scope) -> Type:
    name = specifier.name
    declarators.check_attributes(specifier.attributes)
    if name and not specifier.body:
        # `struct float4;` means the library's, but a definition makes the user's own.
        found = lookup.resolve(name, scope, types_only=True)
        declares = specifier.alone and name.arguments is None
        if found is not None and (not declares or (isinstance(found, Class) and _is_home_of(found, scope))):
            return declarators.as_type(found, name, scope)
        while not specifier.alone and isinstance(scope.home, ClassScope) and scope.home.parent:
            scope = scope.home.parent  # a class that a member's type first mentions belongs outside
    earlier = declarations.earlier_declarations(name.text, scope) if name else []
    cls = next((each for each in earlier if isinstance(each, Class) and each.home is scope.home), None)
    if cls is None:
        cls = Class(name.text if name else "", specifier.where, scope.home)
        if name:
            declarations.add(name.text, cls, name.where, scope)
    elif specifier.body and cls.definition:
        raise SourceError(specifier.where, f"'{cls}' is defined twice", [(cls.where, "the other definition is here")])
    if specifier.body:
        cls.definition, cls.where = (specifier, scope.frozen()), specifier.where
    return cls


def _is_home_of(cls: Class, scope: Scope) -> bool:
    """The file's global namespace stands for the library's too."""
    return cls.home is scope.home or (cls.home.parent is None and scope.home.parent is None)


def is_anonymous(typed: syntax.TypeId) -> bool:
    """Whether this is `union { ... };`, whose members belong to the enclosing scope."""
    tag = typed.specifiers.type
    return isinstance(tag, syntax.TagSpecifier) and tag.key != "enum" and not tag.name and not typed.name


def declare_field(parser: Parser, typed: syntax.TypeId, type: Type, scope: Scope) -> None:
    members = scope.home
    assert isinstance(members, ClassScope)
    field = Field(typed.name, type, typed.where, members.owner, mutable="mutable" in typed.specifiers.words)
    if parser.accept(":"):
        field.width = constants.integer(expressions.check(parser.operand(), scope), scope, "a bit-field's width")
        least = 1 if typed.name else 0
        if not type.is_scalar or type.is_float or not least <= field.width <= 8 * type.size:
            raise SourceError(typed.where, f"a bit-field of type '{type}' cannot be {field.width} bits wide")
    elif not typed.name and not is_anonymous(typed):
        return
    attributes = [*typed.attributes, *parser.attributes()]
    field.alignment = declarators.requested_alignment(attributes, scope)
    field.typedef_alignment = declarators.typedef_alignment(typed)
    field.packed = has_attribute(attributes, "packed")
    node, direct = variables.read_initializer(parser)
    field.default = (node, direct) if node else None
    members.fields_by_position[parser.at] = field
    if typed.name:
        members.add(typed.name, field, scope.horizon)
    elif field.width is None:
        for inner in _named_fields(type, typed.where):
            members.add(inner.name, _seen_through(inner, field), scope.horizon)


def _named_fields(type: Type, where: Token) -> list[Field]:
    entries = members_of(complete(type, where)).entries
    return [symbol for found in entries.values() for _, symbol in found if isinstance(symbol, Field)]


def _seen_through(field: Field, anonymous: Field) -> Field:
    return replace(field, within=_seen_through(field.within, anonymous) if field.within else anonymous)


def expose_anonymous(variable: Variable, scope: Scope) -> None:
    """Give a block's anonymous union its members' names."""
    whole = tree.Named(variable.where, variable.type, variable)
    for field in _named_fields(variable.type, variable.where):
        declarations.add(
            field.name, Binding(expressions.field_of(whole, field, field.where), field.type), field.where, scope
        )


# ---- Opening


def members_of(type: Type) -> ClassScope:
    """The members of a class that is known to be open."""
    assert isinstance(type.bare, Class) and type.bare.members
    return type.bare.members


def require_members(cls: Class, where: Token) -> ClassScope:
    try:
        members = open_members(cls)
    except SourceError as error:
        raise lookup.blame(error, where, f"in '{cls}', which is needed here") from None
    if members is None:
        raise SourceError(where, f"'{cls}' is declared but not defined", [(cls.where, "it is declared here")])
    return members


def open_members(cls: Class) -> ClassScope | None:
    """None if the class has no definition."""
    if cls.members:
        if cls.members.error:
            raise cls.members.error
        return cls.members
    unit = cls.home.unit
    unit.deepen(cls.where)
    try:
        if cls.template or not cls.definition:
            declarations.force_everywhere(cls.home, cls.name)
        explicit = cls.definition is not None
        if cls.template and not explicit:
            cls.definition = templates.select_class(cls, cls.template)
        if cls.definition and not cls.members:
            cls.members = ClassScope(cls.definition[1], cls)
            cls.members.is_explicit_specialization = explicit and cls.template is not None
            _open(cls.members, cls.definition[0])
    except SourceError as error:
        # What fails inside a class is not in the immediate context of any substitution [temp.deduct].
        fatal = error if isinstance(error, FatalError) else FatalError(error.where, error.message, error.notes)
        if cls.members:
            cls.members.error = fatal
        raise fatal from None
    finally:
        unit.depth -= 1
    return cls.members


def _open(members: ClassScope, specifier: syntax.TagSpecifier) -> None:
    cls, body = members.owner, specifier.body
    assert body and members.parent
    declarators.check_attributes(specifier.attributes)
    cls.is_union = specifier.key == "union"
    if specifier.name:
        members.names[cls.name] = cls
    access = "private" if specifier.key == "class" else "public"
    if specifier.bases:
        _read_bases(specifier.bases, members, members.parent, access)
    if specifier.outline is None:
        found = outline(body, specifier.name.text if specifier.name else "", access)
        specifier.outline = [each for each in found if isinstance(each, Declaration)]
    members.is_dynamic = any(is_dynamic(base.type) for base in members.bases)
    for declaration in specifier.outline:
        members.is_dynamic |= "virtual" in declaration.words
        if "friend" not in declaration.words:
            members.declarations.append(namespaces.postpone(declaration, members, LIBRARY))
        elif declaration.defines_function:
            pending = Pending(declaration, members, LIBRARY)
            for name in declaration.names:
                members.friends.pending.setdefault(name, []).append(pending)
    if specifier.name:
        members.add(cls.name, cls, members.horizon)
    for pending in members.declarations:
        if not pending.declaration.names and not pending.declaration.is_function and not pending.started:
            pending.started = True  # anonymous unions, padding and assertions
            declarations.declare(pending.declaration, Scope(members))


def _read_bases(span: Span, members: ClassScope, scope: Scope, default_access: str) -> None:
    parser = lookup.parser(span, scope)
    while not parser.done:
        access = default_access
        while parser.peek() in ("public", "private", "protected", "virtual"):
            if parser.accept("virtual"):
                members.has_virtual_base = True
            else:
                access = parser.take().text
        start = parser.at
        try:
            _read_base(parser, members, scope, access)
        except FatalError as error:
            members.unknown_base, parser.at = error, start
            parser.list_item()
        if not parser.done:
            parser.expect(",")


def _read_base(parser: Parser, members: ClassScope, scope: Scope, access: str) -> None:
    start = parser.at
    name = parser.declared_name()
    dependent = templates.mentions_parameter(parser.texts[start : parser.at], scope)

    def base_type(inner: Scope) -> Type:
        return declarators.as_type(lookup.require(name, inner, types_only=True), name, inner).bare

    for base in lookup.expand(base_type, scope)[0] if parser.accept("...") else [base_type(scope)]:
        if not isinstance(base, Class) or base is members.owner:
            raise SourceError(name.where, f"'{base}' cannot be a base class")
        members.unknown_base = require_members(base, name.where).unknown_base or members.unknown_base
        members.bases.append(Field("", base, name.where, members.owner, is_base=True, access=access))
        if dependent:
            members.dependent_bases.append(members.bases[-1])


# ---- Completing


def complete(type: T, where: Token) -> T:
    """Require that objects of this type can exist."""
    if 0 < type.size <= declarators.MAX_OBJECT_SIZE:
        return type
    bare = type.bare
    if isinstance(bare, Class):
        members = require_members(bare, where)
        if members.is_being_completed:
            raise SourceError(where, f"'{bare}' is not complete until the end of its definition")
        members.is_being_completed = True
        try:
            _read_fields(members)
            layout.lay_out(bare, members)
        except SourceError as error:
            raise lookup.blame(error, where, f"in '{bare}', which is needed here") from None
        finally:
            members.is_being_completed = False
    elif isinstance(bare, Array) and bare.length is not None:
        complete(bare.element, where)
    elif bare is VOID or isinstance(bare, Array | FunctionType | Symbolic) or not bare.is_scalar:
        raise SourceError(where, f"the type '{type}' has no size")
    if type.size > declarators.MAX_OBJECT_SIZE:
        raise FatalError(where, f"'{type}' is larger than the limit of {declarators.MAX_OBJECT_SIZE >> 30} GiB")
    return type


def _read_fields(members: ClassScope) -> None:
    if members.unknown_base:
        raise members.unknown_base
    if members.has_virtual_base:
        raise unsupported(members.owner.where, "virtual base classes")
    for pending in members.declarations:
        declaration = pending.declaration
        if is_field(declaration) or _may_hide_a_field(declaration):
            declarations.read(pending)
            for _, symbol in (entry for name in declaration.names for entry in members.entries.get(name, ())):
                if isinstance(symbol, Broken):
                    raise symbol.error
    members.fields = [field for _, field in sorted(members.fields_by_position.items())]


# ---- Questions


def is_dynamic(type: Type) -> bool:
    """Whether this is a class with virtual functions. It must be open."""
    return isinstance(type.bare, Class) and members_of(type).is_dynamic


def declared(cls: Class, name: str) -> list[Candidate]:
    """A class's own member functions of this name."""
    return lookup.callables(lookup.own(members_of(cls), name))


def declares(cls: Class, name: str) -> list[Declaration]:
    """The same, unparsed."""
    return [each.declaration for each in members_of(cls).declarations if name in each.declaration.names]


def inheritable_constructors(base: Class, where: Token) -> list[Candidate]:
    require_members(base, where)
    return [each for each in declared(base, CONSTRUCTOR) if not (isinstance(each, Function) and takes_itself(each))]


def takes_itself(function: Function) -> bool:
    """Whether a constructor or assignment operator is one that copies or moves."""
    parameters = function.type.parameters
    required = len(parameters) - len(function.defaults.keys() - {0})
    return required == 1 and parameters[0].referent().bare is function.owner


def subobjects(cls: Class) -> list[Field]:
    """Bases, then members, in the order of their construction."""
    members = members_of(cls)
    return members.bases + [field for field in members.fields if field.name or field.width is None]


def base_path(derived: Type, base: Type) -> list[Field] | None:
    """The bases that lead from one class to another, or None if it is not derived from it."""
    derived, base = derived.bare, base.bare
    if derived is base:
        return []
    members = isinstance(derived, Class) and isinstance(base, Class) and open_members(derived)
    if not members:
        return None
    for field in members.bases:
        if (rest := base_path(field.type, base)) is not None:
            return [field, *rest]
    return None


def enclosing_class(scope: Scope | None) -> Class | None:
    while scope and not isinstance(scope, Table):
        scope = scope.parent
    return scope.owner if isinstance(scope, ClassScope) else None


def is_field(declaration: Declaration) -> bool:
    return not declaration.is_function and _NOT_FIELDS.isdisjoint(declaration.words)


def _may_hide_a_field(declaration: Declaration) -> bool:
    """What only looks like a function: `int f(), x;`, `int (x)[2];`, or `UNKNOWN_MACRO(8) int x;`."""
    if not declaration.is_function or not _NOT_FIELDS.isdisjoint(declaration.words):
        return False
    names, at, span = declaration.names, declaration.name_at, declaration.span
    is_typeless = at == span.start and names[0].isidentifier()
    return len(names) > 1 or is_typeless or span.run.texts[at - 1] == "("


def has_field(field: Field, name: str) -> bool:
    """Whether a field has this name, or is an anonymous union or struct with a member that does."""
    if field.name or field.is_base:
        return field.name == name
    return any(inner.name == name for inner in _named_fields(field.type, field.where))
