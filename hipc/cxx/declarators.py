"""From specifiers and declarators to types [dcl.type, dcl.meaning], and the attributes that change them."""

from __future__ import annotations

from collections.abc import Sequence

from hipc.base.diagnostics import FatalError, SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import classes, constants, enums, expressions, guides, lookup, member_pointers, noexcept, templates
from hipc.model import tree, types
from hipc.model.symbols import Binding, Captured, Scope, Symbol, Template, Variable
from hipc.model.types import (
    AUTO,
    CONST,
    VOID,
    VOLATILE,
    Array,
    Enum,
    Expansion,
    FunctionType,
    Pack,
    Reference,
    Specialization,
    SymbolicExpression,
    SymbolicMember,
    TemplateParameter,
    Type,
    Value,
)
from hipc.parsing import keywords, syntax
from hipc.parsing.cursor import ParseError
from hipc.parsing.spans import Span
from hipc.preprocessor import literals

MAX_OBJECT_SIZE = 1 << 32

_FUNDAMENTAL = {
    tuple(sorted(spelling.split())): type
    for type, spellings in {
        types.VOID: "void",
        types.BOOL: "bool",
        types.CHAR: "char",
        types.SIGNED_CHAR: "signed char",
        types.UNSIGNED_CHAR: "unsigned char",
        types.WCHAR: "wchar_t",
        types.CHAR16: "char16_t",
        types.CHAR32: "char32_t",
        types.SHORT: "short, short int, signed short, signed short int",
        types.UNSIGNED_SHORT: "unsigned short, unsigned short int",
        types.INT: "int, signed, signed int",
        types.UNSIGNED: "unsigned, unsigned int",
        types.LONG: "long, long int, signed long, signed long int",
        types.UNSIGNED_LONG: "unsigned long, unsigned long int",
        types.LONG_LONG: "long long, long long int, signed long long, signed long long int",
        types.UNSIGNED_LONG_LONG: "unsigned long long, unsigned long long int",
        types.INT128: "__int128, signed __int128",
        types.UNSIGNED_INT128: "unsigned __int128",
        types.HALF: "_Float16",
        types.FLOAT: "float",
        types.DOUBLE: "double",
        types.LONG_DOUBLE: "long double",
        AUTO: "auto",
    }.items()
    for spelling in spellings.split(", ")
}

# Any other attribute that hipc does not act on changes no value, and is passed over as compilers do.
_REFUSED_ATTRIBUTES = {"address_space", "alias", "cleanup", "cluster_dims", "enable_if", "mode", "no_unique_address"}


def qualifiers(words: Sequence[str]) -> int:
    const = CONST if "const" in words else 0
    volatile = VOLATILE if "volatile" in words else 0
    return const | volatile


def words_of(typed: syntax.TypeId) -> set[str]:
    """Every specifier of a declaration, wherever it stands and however it is spelled."""
    words = set(typed.specifiers.words)
    for derivation in typed.declarator.derivations:
        if not isinstance(derivation, syntax.ArrayOf):
            words.update(derivation.words)
    for attribute in typed.attributes:
        words.add(keywords.ATTRIBUTE_SPECIFIERS.get(attribute.name, ""))
    return words


def type_of(typed: syntax.TypeId, scope: Scope) -> Type:
    return derive(specified(typed.specifiers, scope), typed, scope)


def specified(specifiers: syntax.Specifiers, scope: Scope) -> Type:
    named = specifiers.type
    words = specifiers.words
    if isinstance(named, syntax.Name):
        type = _named_type(named, scope)
    elif named:
        type = enums.declare(named, scope) if named.key == "enum" else classes.declare(named, scope)
    elif found := _FUNDAMENTAL.get(tuple(sorted(word for word in words if word in keywords.FUNDAMENTAL))):
        type = found
        if found is AUTO and (invented := lookup.resolve(templates.invented_name(specifiers), scope)):
            type = as_type(invented, templates.invented_name(specifiers), scope)
    else:
        spelled = " ".join(word for word in words if word in keywords.FUNDAMENTAL)
        raise SourceError(
            specifiers.where, f"'{spelled}' is not a type" if spelled else "this declaration needs a type"
        )
    return type.qualified(qualifiers(words)) if words else type


def _named_type(name: syntax.Name, scope: Scope) -> Type:
    try:
        symbol = lookup.resolve(name, scope)
        if not isinstance(symbol, Type | Template):
            symbol = lookup.require(name, scope, types_only=True)
        return as_type(symbol, name, scope)
    except (FatalError, ParseError):  # the latter from an alias of a type that only host code has
        if not scope.lenient:
            raise
        return types.UNKNOWN


def as_type(symbol: Symbol, name: syntax.Name, scope: Scope) -> Type:
    """The type that a name stands for, given what its last part was found to be."""
    if isinstance(symbol, Pack):
        return SymbolicExpression(name, scope, [name.text], is_type=True)
    if name.arguments is None:
        if isinstance(symbol, Type):
            return symbol
        if isinstance(symbol, Template):
            return guides.Undeduced(symbol)
    elif isinstance(symbol, SymbolicMember):
        return SymbolicMember(symbol.owner, symbol.name, templates.symbolic_arguments(name, scope))
    elif isinstance(symbol, TemplateParameter):
        return Specialization(symbol, templates.symbolic_arguments(name, scope))
    elif (template := templates.template_of(symbol)) and template.kind in ("class", "alias"):
        return templates.specialize_type(template, templates.written_arguments(name, scope), name.where)
    raise SourceError(name.where, f"'{name}' is not a {'type' if name.arguments is None else 'template of types'}")


def derive(type: Type, typed: syntax.TypeId, scope: Scope) -> Type:
    if typed.attributes:
        type = _apply_attributes(type, typed.attributes, scope)
    for derivation in typed.declarator.derivations:
        type = apply(type, derivation, scope)
    return type


def apply(type: Type, derivation: syntax.PointerTo | syntax.ArrayOf | syntax.FunctionOf, scope: Scope) -> Type:
    where = derivation.where
    if isinstance(derivation, syntax.FunctionOf):
        function, _, inner = function_type(type, derivation, scope)
        return function.promising(noexcept.written(derivation, inner))
    if isinstance(derivation, syntax.ArrayOf):
        if type.bare is VOID or isinstance(type, Reference | FunctionType):
            raise SourceError(where, f"an array cannot hold elements of type '{type}'")
        return type.array(_length(derivation.length, scope) if derivation.length else None)
    if derivation.owner:
        owner = lookup.qualifier(derivation.owner, scope)
        return member_pointers.type_of(type, owner, where, scope).qualified(qualifiers(derivation.words))
    if where.text == "*":
        if isinstance(type, Reference):
            raise SourceError(where, f"there are no pointers to the reference type '{type}'")
        return type.pointer().qualified(qualifiers(derivation.words))
    if type.bare is VOID:
        raise SourceError(where, "there are no references to 'void'")
    return type.reference(rvalue=where.text == "&&")


def _length(node: syntax.Node, scope: Scope) -> int | Type:
    try:
        length = constants.integer(expressions.check(node, scope), scope, "an array's length")
    except expressions.Dependent:
        return templates.symbolic_value(node, [], scope)
    if length < 0:
        raise SourceError(node.where, f"an array cannot have the negative length {length}")
    if length > MAX_OBJECT_SIZE:
        raise FatalError(node.where, f"this array is larger than the limit of {MAX_OBJECT_SIZE >> 30} GiB")
    return length


def function_type(
    result: Type, signature: syntax.FunctionOf, scope: Scope
) -> tuple[FunctionType, list[tuple[Variable, syntax.TypeId]], Scope]:
    """The type, the parameters with the declaration of each, and the scope that holds their names."""
    scope = Scope(scope)
    parameters = []
    for typed in signature.parameters:
        if typed.declarator.pack:
            found, symbolic = lookup.expand(lambda inner: type_of(typed, inner), scope)  # noqa: B023
            variables = [_parameter(typed, each) for each in found]
            if symbolic:
                variables[0].type = Expansion(variables[0].type)
            scope.names[typed.name] = variables[0] if symbolic else Pack("value", tuple(variables))
        else:
            variables = [_parameter(typed, type_of(typed, scope))]
            if typed.name and typed.name in scope.names:
                raise SourceError(typed.where, f"two parameters are named '{typed.name}'")
            scope.names[typed.name] = variables[0]
        parameters += [(variable, typed) for variable in variables]
    if signature.result:
        result = type_of(signature.result, scope)
    if isinstance(result, Array | FunctionType):
        raise SourceError(signature.where, f"a function cannot return '{result}'")
    reference = next((word for word in signature.words if word in ("&", "&&")), "")
    taken = tuple(variable.type.bare for variable, _ in parameters)
    return FunctionType.of(result, taken, signature.variadic, qualifiers(signature.words), reference), parameters, scope


def _parameter(typed: syntax.TypeId, type: Type) -> Variable:
    if type.bare is VOID:
        raise SourceError(typed.where, "a parameter cannot have the type 'void'")
    derivations = typed.declarator.derivations
    outermost = derivations[-1] if derivations else typed.specifiers
    words = frozenset(() if isinstance(outermost, syntax.ArrayOf) else outermost.words)
    if isinstance(type, Array | FunctionType):
        type = type.decayed()
    restricted = tuple(
        depth
        for depth, each in enumerate(reversed(derivations))
        if depth and isinstance(each, syntax.PointerTo) and "__restrict__" in each.words
    )
    return Variable(typed.name, type, typed.where, words=words, restricted=restricted)


def type_operator(name: syntax.Name, operand: Span, scope: Scope) -> Type:
    """`decltype`, `__typeof__` or `__underlying_type`."""
    if operand.texts == ["auto"]:
        return types.DECLTYPE_AUTO
    parser = lookup.parser(operand, scope)
    argument = parser.argument(in_angles=False).value
    while parser.accept(","):
        argument = syntax.Binary(name.where, ",", argument, parser.clause())
    parser.expect_end()
    scope = Scope(scope)
    scope.probing = True
    try:
        type = type_of(argument, scope) if isinstance(argument, syntax.TypeId) else declared_type(argument, scope)
    except expressions.Dependent:
        type = AUTO
    if type.dependent:
        return SymbolicExpression(argument, scope, [name.text, "(", *operand.texts, ")"], is_type=True)
    if name.text == "__underlying_type" and not isinstance(type.bare, Enum):
        raise SourceError(name.where, f"'{type}' is not an enumeration")
    if name.text == "__typeof__":
        return type.referent()
    return types.underlying(type) if name.text == "__underlying_type" else type


def declared_type(node: syntax.Node, scope: Scope, checked: tree.Expression | None = None) -> Type:
    """What `decltype` gives [dcl.type.decltype]."""
    value = checked or expressions.check(node, scope)
    if value.type is types.UNRESOLVED:
        raise SourceError(node.where, "this has no type of its own")
    if isinstance(node, syntax.Name | syntax.Member):
        symbol = lookup.resolve(node, scope) if isinstance(node, syntax.Name) else None
        if isinstance(symbol, Binding):
            return symbol.declared_type
        if isinstance(symbol, Captured):
            return symbol.field.type
        return entity_type(value)
    return value.type if value.category == tree.PRVALUE else value.type.reference(value.category == tree.XVALUE)


def entity_type(value: tree.Expression) -> Type:
    """The declared type of the variable or member that an expression names."""
    named = value.pointer if isinstance(value, tree.Dereference) else value
    if isinstance(named, tree.Load):
        named = named.source
    if isinstance(named, tree.Named):
        return named.variable.type
    if isinstance(named, tree.Member):
        return named.field.type
    return value.type


# ---- Attributes


def attribute_values(attribute: syntax.Attribute, scope: Scope) -> list[int]:
    """An attribute's arguments as integers. A type stands for its alignment."""
    if attribute.arguments is None:
        return []
    values = []
    for argument in lookup.parser(attribute.arguments, scope).arguments(")"):
        if isinstance(argument.value, syntax.TypeId):
            values.append(classes.complete(type_of(argument.value, scope).referent(), argument.where).alignment)
        else:
            value = expressions.check(argument.value, scope)
            values.append(constants.integer(value, scope, f"an argument of '{attribute.where.text}'"))
    return values


def requested_alignment(attributes: Sequence[syntax.Attribute], scope: Scope) -> int:
    alignment = 0
    for attribute in attributes:
        if attribute.name in ("aligned", "alignas", "align"):
            for value in attribute_values(attribute, scope) or [16]:
                if value & (value - 1) or not 0 <= value <= 1 << 16:
                    raise SourceError(attribute.where, f"the alignment {value} is not a power of two up to 65536")
                alignment = max(alignment, value)
    return alignment


def typedef_alignment(typed: syntax.TypeId) -> int:
    """What a declaration takes from the typedef that it names, or 0. Its type must have been worked out just before."""
    name = typed.specifiers.type
    if type(name) is not syntax.Name or not name.alignment:
        return 0
    holds_it = all(isinstance(each, syntax.ArrayOf) for each in typed.declarator.derivations)
    return name.alignment if holds_it else 0


def check_attributes(attributes: Sequence[syntax.Attribute]) -> None:
    for attribute in attributes:
        if attribute.name == "unsupported" and attribute.arguments:
            span = attribute.arguments
            units, _ = literals.string(span.run.tokens[span.start : span.end])
            raise unsupported(attribute.where, bytes(units).decode())
        if attribute.name in _REFUSED_ATTRIBUTES:
            raise unsupported(attribute.where, f"the attribute '{attribute.where.text}'")


_NARROW_FLOATS = ("__fp16", "__bf16")  # which are classes of the library


def _apply_attributes(type: Type, attributes: Sequence[syntax.Attribute], scope: Scope) -> Type:
    check_attributes(attributes)
    for attribute in attributes:
        if attribute.name in ("ext_vector_type", "vector_size"):
            where = attribute.where
            try:
                counts = attribute_values(attribute, scope)
            except expressions.Dependent:
                return SymbolicExpression(None, scope, [attribute.name], is_type=True)
            is_number = type.is_integer or type.is_float or str(type.bare) in _NARROW_FLOATS
            if len(counts) != 1 or counts[0] <= 0 or not (is_number or type.dependent):
                raise SourceError(where, f"'{where.text}' needs a positive size and an arithmetic type")
            classes.complete(type, where)
            count = counts[0] // (type.size or 1) if attribute.name == "vector_size" else counts[0]
            type = vector_of(type.bare, count, where, scope).qualified(type.qualifiers)
    return type


def vector_of(element: Type, count: int, where: Token, scope: Scope) -> Type:
    vector = lookup.in_library("__hipc::ext_vector", scope, where)
    assert isinstance(vector, Template)
    return templates.specialize_type(vector, [element, Value(types.INT, count)], where)
