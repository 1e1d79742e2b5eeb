"""Templates [temp]: their declarations, arguments and instances.

Nothing is substituted into a type or a tree. To instantiate is to give the same syntax its meaning again, in a scope
where the parameters' names stand for the arguments; a substitution failure is then an ordinary `SourceError`. Only
deduction needs to see a template with symbolic parameters, and that pattern is made the same way.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from hipc.base.diagnostics import FatalError, SourceError
from hipc.base.source import Token
from hipc.cxx import (
    constants,
    constraints,
    declarations,
    declarators,
    deduction,
    expressions,
    guides,
    initializers,
    lookup,
    variables,
)
from hipc.model import tree
from hipc.model.symbols import (
    EVERYTHING,
    LIBRARY,
    ClassScope,
    Function,
    Namespace,
    Overloads,
    Scope,
    Symbol,
    Table,
    Template,
    Variable,
)
from hipc.model.types import (
    Argument,
    Class,
    Expansion,
    Pack,
    Specialization,
    SymbolicExpression,
    SymbolicMember,
    TemplateParameter,
    Type,
    Value,
    flatten,
    is_dependent,
    spell,
)
from hipc.parsing import keywords, syntax
from hipc.parsing.outline import Declaration
from hipc.parsing.parser import CONSTRAINT, Parser
from hipc.parsing.spans import Span

Bindings: TypeAlias = "dict[TemplateParameter, Argument]"


class ArgumentScope(Scope):
    """Where template parameters are named, whether they are symbolic or bound."""

    symbolic = False
    template_name = ""  # once they are bound, so that a class can tell its friends


def is_instantiated(scope: Scope | None) -> bool:
    while scope and not isinstance(scope, ArgumentScope):
        scope = scope.parent
    return scope is not None


def mentions_parameter(words: Iterable[str], scope: Scope | None) -> bool:
    """Whether any of these names is declared by, or inside, a template around here."""
    inside: set[str] = set()
    while scope and is_instantiated(scope):
        inside.update(scope.names)
        if isinstance(scope, Table):
            inside.update(scope.entries, scope.pending)
        scope = scope.parent
    return not inside.isdisjoint(words)


def template_of(symbol: object) -> Template | None:
    """A class's own name, inside it, can stand for its template."""
    if isinstance(symbol, Class):
        return symbol.template
    return symbol if isinstance(symbol, Template) else None


# ---- Declaring


def symbolic_scope(scope: Scope) -> tuple[ArgumentScope, int]:
    """A scope for a new header's parameters, and their level."""
    inner, level = ArgumentScope(scope), 0
    inner.symbolic = True
    outer: Scope | None = scope
    while outer:
        if isinstance(outer, ArgumentScope) and outer.symbolic:
            level += 1
        outer = outer.parent
    return inner, level


def header(parser: Parser, scope: Scope) -> tuple[list[TemplateParameter], ArgumentScope]:
    """Read `template <...>`, and leave the parser in the scope of its parameters."""
    parser.accept("template")
    parser.expect("<")
    inner, level = symbolic_scope(scope)
    parser.scope = lookup.Names(inner)
    parameters: list[TemplateParameter] = []
    while not parser.accept(">"):
        if parameters:
            parser.expect("," if parser.peek() == "," else ">")
        kind, typed, concept = "type", None, None
        if parser.peek() == "template":
            header(parser, inner)
            parser.scope, kind = lookup.Names(inner), "template"
        follower = parser.peek(2 if parser.run.is_identifier(parser.at + 1) else 1)
        is_type = parser.peek() in ("class", "typename") and follower in (",", ">", "=", "...")
        if is_type:
            parser.take()
        if is_type or (concept := _type_constraint(parser, inner)):
            pack = parser.accept("...")
            name = parser.take().text if parser.run.is_identifier(parser.at) else ""
        else:
            kind, typed = "value", parser.typed()
            name, pack = typed.name, typed.declarator.pack
        parameter = TemplateParameter(name, kind, len(parameters), pack, level, typed)
        concept = typed.attribute(CONSTRAINT) if typed else concept
        if concept:
            parameter.name = name = name or f"(parameter {len(parameters) + 1})"
            parameter.constraints = (constraints.applied(concept, name, pack, is_value=kind == "value"),)
        if parser.accept("="):
            parameter.default = parser.argument(), None
        parameters.append(parameter)
        inner.names[name] = parameter
    if parameters and parser.accept("requires"):
        parameters[-1].constraints += (parser.constraint(),)
    return parameters, inner


def _type_constraint(parser: Parser, scope: Scope) -> Span | None:
    """Step over the concept in `template <Concept<arguments> T>`, if one is next."""
    start = end = parser.at
    if parser.texts[start] in keywords.FUNDAMENTAL:
        return None
    while parser.texts[end] == "::" or (parser.run.is_identifier(end) and parser.texts[end + 1] == "::"):
        end += 1
    if not parser.run.is_identifier(end):
        return None
    end = parser.run.after_template_arguments(end + 1)
    if parser.texts[end] not in ("::", "auto"):
        name, kind = parser.name()
        symbol = lookup.resolve(name, scope) if kind == "template" else None
        if isinstance(symbol, Template) and symbol.kind == "concept":
            return Span(parser.run, start, parser.at)
    parser.at = start
    return None


def has_auto_parameter(signature: syntax.FunctionOf) -> bool:
    return "auto" in [word for typed in signature.parameters for word in typed.specifiers.words]


def invent_parameters(signature: syntax.FunctionOf, parameters: list[TemplateParameter], inner: Scope) -> None:
    """Add a template parameter for each `auto` among a function's parameters. `inner` is the header's scope."""
    for typed in signature.parameters:
        if "auto" in typed.specifiers.words:
            assert inner.parent
            name, pack = invented_name(typed.specifiers).text, typed.declarator.pack
            parameter = TemplateParameter(name, "type", len(parameters), pack, symbolic_scope(inner.parent)[1])
            if concept := typed.attribute(CONSTRAINT):
                parameter.constraints = (constraints.applied(concept, name, pack),)
            inner.names[name] = parameter
            parameters.append(parameter)


def invented_name(specifiers: syntax.Specifiers) -> syntax.Name:
    """The name of the template parameter that `auto` stands for in a function's parameter."""
    return syntax.Name(specifiers.where, f"auto:{id(specifiers)}")


def declare(parser: Parser, declaration: Declaration, scope: Scope) -> None:
    is_extern = parser.accept("extern")
    if parser.peek(1) != "<":
        parser.take()
        head = parser.typed("declaration")
        if head.signature and not is_extern:
            _emit_if_kernel(named_instance(declarations.build_function(head, scope), head, scope), head.where)
        return
    parameters, inner = header(parser, scope)
    if parser.peek() == "concept" and parser.peek(2) == "=":
        _declare_concept(parser, declaration, parameters, inner)
        return
    alias = declarations.alias_declaration(parser) if parser.accept("using") else None
    typed = alias or parser.typed("declaration")
    _declare(parser, declaration, typed, "alias" if alias else _kind_of(typed), parameters, inner)


def declare_abbreviated(parser: Parser, declaration: Declaration, typed: syntax.TypeId, scope: Scope) -> None:
    """A function with no template header, which its `auto` parameters make a template."""
    _declare(parser, declaration, typed, "function", [], symbolic_scope(scope)[0])


def _declare_concept(
    parser: Parser, declaration: Declaration, parameters: list[TemplateParameter], inner: Scope
) -> None:
    assert inner.parent
    parser.expect("concept")
    name = parser.identifier()
    parser.expect("=")
    head = syntax.TypeId(name, syntax.Specifiers(name, ["bool"]), syntax.Declarator())
    _enter(Template(name.text, "concept", name, parameters, inner, head, declaration, parser.at), inner.parent)


def _declare(
    parser: Parser,
    declaration: Declaration,
    typed: syntax.TypeId,
    kind: str,
    parameters: list[TemplateParameter],
    inner: Scope,
) -> None:
    """`inner` is the scope of the parameters."""
    scope = inner.parent
    assert scope
    if kind == "function" and typed.signature:
        invent_parameters(typed.signature, parameters, inner)
    tag = typed.specifiers.type
    name = tag.name if kind == "class" and isinstance(tag, syntax.TagSpecifier) else typed.declarator.name
    if name is None:
        raise SourceError(typed.where, "this template declares nothing")
    declarators.check_attributes([*typed.attributes, *(tag.attributes if isinstance(tag, syntax.TagSpecifier) else ())])
    template = Template(name.text, kind, name.where, parameters, inner, typed, declaration, parser.at)
    if (
        kind == "function"
        and typed.specifiers.type is None
        and typed.signature
        and typed.signature.result
        and "auto" not in typed.specifiers.words
    ):
        template.pattern = _function(template, inner)
        for guided in declarations.earlier_declarations(name.text, scope):
            if isinstance(guided, Template):
                guided.guides.append(template)
        return
    if kind == "function":
        template.pattern = function = _function(template, inner if parameters else scope)
        template.name = function.name
        if not parameters:
            _specialize_explicitly(named_instance(function, typed, scope), function)
            return
    if kind != "function" and name.arguments is not None:
        _declare_specialization(template, name, scope)
    else:
        _enter(template, scope)


def _kind_of(typed: syntax.TypeId) -> str:
    if typed.signature:
        return "function"
    return "variable" if typed.name else "class"


def _enter(template: Template, scope: Scope) -> None:
    if template.pattern and "friend" in template.pattern.words and isinstance(scope.home, ClassScope):
        scope.home.friends.add(template.name, template, LIBRARY)
        return
    signature = spell(template.pattern.type, by_position=True) if template.pattern else None
    for earlier in declarations.earlier_declarations(template.name, scope, signature):
        if isinstance(earlier, Template) and earlier.scope.home is scope.home and _key(earlier) == _key(template):
            earlier.redeclarations.append(template)
            scope.unit.file.winners.clear()  # new default arguments may let it win a call that it could not take before
            for parameter, again in zip(earlier.parameters, template.parameters, strict=False):
                parameter.default = parameter.default or (again.default and (again.default[0], template))
            if earlier.pattern and template.pattern:
                earlier.pattern.take_specifiers(template.pattern)
            return
    scope.home.add(template.name, template, scope.horizon, signature)


def _key(template: Template) -> object:
    """Equal for two declarations of one template [temp.over.link]."""
    if not template.pattern:
        return template.kind
    values = [
        each.declaration and declarators.type_of(each.declaration, template.scope) for each in template.parameters
    ]
    spelled = [each and spell(each, by_position=True) for each in (*values, template.pattern.type)]
    demanded = constraints.spelling(template.parameters, template.pattern.constraint)
    return [(each.kind, each.pack) for each in template.parameters], spelled, demanded


def _declare_specialization(partial: Template, name: syntax.Name, scope: Scope) -> None:
    # Later specializations stay unread, since they may name the very declaration that has led here.
    horizon = scope.horizon if isinstance(scope.home, Namespace) else EVERYTHING
    found = lookup.own(scope.home, name.text, horizon) if isinstance(scope.home, Table) else []
    primary = next((symbol for _, symbol in reversed(found) if isinstance(symbol, Template)), None)
    if primary is None:
        raise lookup.undeclared(name, scope)
    arguments = complete_arguments(primary, written_arguments(name, partial.scope), name.where)
    tag = partial.head.specifiers.type
    if partial.parameters or primary.kind == "variable":
        if not isinstance(tag, syntax.TagSpecifier) or tag.body:
            primary.partials.append((flatten(arguments), partial))
    elif isinstance(tag, syntax.TagSpecifier) and tag.body:
        instance = specialize_type(primary, flatten(arguments), name.where)
        if not isinstance(instance, Class):
            raise SourceError(name.where, f"'{instance}' is not a class that can be specialized")
        instance.definition, instance.where = (tag, scope), name.where


def named_instance(function: Function, typed: syntax.TypeId, scope: Scope) -> Function:
    """The instance that an explicit specialization or instantiation is about."""
    name = typed.declarator.name
    assert name
    found = lookup.own(scope.home, function.name) if isinstance(scope.home, Table) else []
    if name.qualifier and isinstance(known := lookup.require(name, scope), Overloads):
        found = [(0, each) for each in known.candidates]
    explicit = None if name.arguments is None else written_arguments(name, scope)
    candidates = [symbol for _, symbol in found if isinstance(symbol, Template | Function)]
    candidates = [each for each in candidates if isinstance(each, Template)] or candidates
    instance = deduction.function_of_type(Overloads(name.text, list(candidates)), explicit, function.type, name.where)
    if instance is None:
        raise SourceError(name.where, f"no template '{name.text}' has an instance of type '{function.type}'")
    return instance


def _specialize_explicitly(instance: Function, specialization: Function) -> None:
    instance.text = None
    instance.is_deleted, instance.is_specialized = False, True
    declarations.merge(instance, specialization)
    if specialization.text:
        _emit_if_kernel(instance, specialization.where)


def _emit_if_kernel(function: Function, where: Token) -> None:
    if function.is_kernel:
        function.scope.unit.file.kernels.setdefault(function, where)


# ---- Arguments


def written_arguments(name: syntax.Name, scope: Scope) -> list[object]:
    """A name's template arguments. A value is still an expression, since its parameter's type is not known yet."""
    found: list[object] = []
    for argument in name.arguments or ():
        if argument.expands:
            items, symbolic = lookup.expand(lambda inner: _written(argument, inner), scope)  # noqa: B023
            found += [Expansion(_symbolic(items[0], scope))] if symbolic else items
        else:
            found.append(_written(argument, scope))
    return found


def symbolic_arguments(name: syntax.Name, scope: Scope) -> tuple[Argument, ...]:
    """The same, for a template that is not known yet."""
    return tuple(_symbolic(each, scope) for each in written_arguments(name, scope))


def _symbolic(written: object, scope: Scope) -> Argument:
    if isinstance(written, tree.Expression):
        return constants.template_value(written, written.type.decayed(), scope)
    return written  # type: ignore[return-value]


def _written(argument: syntax.Argument, scope: Scope) -> object:
    node = argument.value
    if isinstance(node, syntax.TypeId):
        name = node.specifiers.type
        if isinstance(name, syntax.Name) and name.arguments is None and not node.declarator.derivations:
            symbol = lookup.resolve(name, scope)
            if isinstance(symbol, Template):
                return symbol
        return declarators.type_of(node, scope)
    try:
        if isinstance(node, syntax.Name) and node.arguments is None and node.qualifier:
            symbol = lookup.resolve(node, scope)
            if isinstance(symbol, Template) and symbol.kind != "variable":  # `T::template name`, now that T is known
                return symbol
        return expressions.check(node, scope)
    except expressions.Dependent:
        return symbolic_value(node, argument.span.texts, scope)


def symbolic_value(node: syntax.Node, words: list[str], scope: Scope) -> Type:
    symbol = lookup.resolve(node, scope) if isinstance(node, syntax.Name) else None
    return (
        symbol
        if isinstance(symbol, Type) and not isinstance(symbol, SymbolicMember)
        else SymbolicExpression(node, scope, words)
    )


def bind(template: Template, arguments: Sequence[Argument]) -> Scope:
    """The scope of an instance."""
    assert template.scope.parent
    names: dict[str, Symbol] = {each.name: value for each, value in zip(template.parameters, arguments, strict=False)}
    scope = ArgumentScope(template.scope.parent, names)
    scope.probing, scope.template_name = True, template.name
    return scope


def assign_arguments(template: Template, written: Sequence[object], where: Token) -> Bindings:
    """Give the written arguments to the parameters in order. A pack takes all that are left."""
    bindings: Bindings = {}
    for position, parameter in enumerate(template.parameters[: len(written)]):
        earlier = list(bindings.values())
        if parameter.pack:
            items = [convert_argument(each, parameter, template, earlier, where) for each in written[position:]]
            return bindings | {parameter: Pack(parameter.kind, tuple(items))}
        bindings[parameter] = convert_argument(written[position], parameter, template, earlier, where)
    if len(written) > len(bindings):
        raise SourceError(where, f"too many template arguments for '{template.name}'")
    return bindings


def with_defaults(template: Template, bindings: Bindings, where: Token) -> tuple[Argument, ...]:
    arguments: list[Argument] = []
    for parameter in template.parameters:
        if parameter in bindings:
            argument = bindings[parameter]
        elif parameter.default:
            default, giver = parameter.default
            argument = convert_argument(
                _written(default, bind(giver or template, arguments)), parameter, template, arguments, where
            )
        elif parameter.pack:
            argument = Pack(parameter.kind, ())
            if parameter.declaration:  # `enable_if_t<...>...` must still be well-formed
                with suppress(expressions.Dependent):
                    declarators.type_of(parameter.declaration, bind(template, arguments))
        else:
            raise SourceError(where, f"no argument for the template parameter '{parameter.name}' of '{template.name}'")
        arguments.append(argument)
    return tuple(arguments)


def complete_arguments(template: Template, written: Sequence[object], where: Token) -> tuple[Argument, ...]:
    return with_defaults(template, assign_arguments(template, written, where), where)


def convert_argument(
    written: object, parameter: TemplateParameter, template: Template, earlier: Sequence[Argument], where: Token
) -> Argument:
    if isinstance(written, Type) and written.dependent:
        return written
    if parameter.kind == "type" and isinstance(written, Type):
        return written
    if parameter.kind == "template" and (found := template_of(written)):
        return found
    if parameter.declaration and isinstance(written, tree.Expression | Value):
        scope = bind(template, earlier)
        value = expressions.value_of(written, where) if isinstance(written, Value) else written
        type = declarators.type_of(parameter.declaration, scope).decayed()
        if isinstance(type, guides.Undeduced):
            type = guides.deduce(type, [value], where, scope)
        elif type.dependent:
            type = (
                value.type.decayed()
                if any(map(is_dependent, earlier))
                else deduction.placeholder(type, value, None, scope)
            )
        return constants.template_value(initializers.initialize(type, value, scope), type, scope, value)
    wanted = {"type": "a type", "value": "a constant", "template": "a template"}[parameter.kind]
    raise SourceError(where, f"template argument {parameter.position + 1} of '{template.name}' must be {wanted}")


# ---- Instances


def specialize_type(template: Template, written: Sequence[object], where: Token) -> Type:
    pairs = zip(written, template.parameters, strict=False)
    if any(isinstance(argument, Expansion) and not parameter.pack for argument, parameter in pairs):
        return Specialization(template, tuple(_symbolic(each, template.scope) for each in written))
    arguments = complete_arguments(template, written, where)
    type: Type | None = template.instance(arguments)
    if type:
        return type
    constraints.require(template, arguments, where)
    if template.kind == "alias":
        template.scope.unit.deepen(where)
        try:
            type = declarators.type_of(template.head, bind(template, arguments))
        finally:
            template.scope.unit.depth -= 1
    elif any(map(is_dependent, arguments)):
        return Specialization(template, flatten(arguments))
    else:
        type = Class(template.name, template.where, template.scope.home)
        type.template, type.arguments = template, arguments
    template.remember(arguments, type)
    return type


class _Match(NamedTuple):
    """A partial specialization that fits, and the scope in which its parameters are bound."""

    pattern: tuple[Argument, ...]
    partial: Template
    scope: Scope


def _is_better(one: _Match, other: _Match) -> bool:
    if deduction.is_more_specialized(one.partial, one.pattern, other.partial, other.pattern):
        return True
    if deduction.match_arguments(other.partial.parameters, other.pattern, one.pattern) is None:
        return False
    return constraints.is_more_constrained(
        constraints.of_template(one.partial, one.scope), constraints.of_template(other.partial, other.scope)
    )


def _select(template: Template, arguments: tuple[Argument, ...], where: Token) -> tuple[Template, Scope]:
    """The most specialized of a class's or variable's templates that matches [temp.spec.partial.match]."""
    declarations.raise_broken(template.scope.home, template.name)
    matches = []
    for pattern, partial in template.partials:
        tag = partial.head.specifiers.type
        name = tag.name if isinstance(tag, syntax.TagSpecifier) else partial.head.declarator.name
        assert name
        if (bindings := deduction.match_arguments(partial.parameters, pattern, flatten(arguments))) is not None:
            try:
                deduced = with_defaults(partial, deduction.converted(partial, bindings, where), where)
                scope = bind(partial, deduced)
                if complete_arguments(template, written_arguments(name, scope), where) == arguments:
                    constraints.require(partial, deduced, where)
                    matches.append(_Match(pattern, partial, scope))
            except FatalError:
                raise
            except SourceError:
                continue
    for match in matches:
        if all(rival is match or _is_better(match, rival) for rival in matches):
            return match.partial, match.scope
    if matches:
        notes = [(partial.where, "this one matches") for _, partial, _ in matches]
        raise FatalError(
            where, f"no specialization of '{template.name}' is the best for <{spell(Pack('', arguments))}>", notes
        )
    defining = [each for each in template.redeclarations if _has_definition(each)] or [template]
    return defining[-1], bind(defining[-1], arguments)


def _has_definition(template: Template) -> bool:
    tag = template.head.specifiers.type
    if template.kind == "class":
        return isinstance(tag, syntax.TagSpecifier) and tag.body is not None
    return template.declaration is not None and template.declaration.span.run.texts[template.rest] != ";"


def select_class(cls: Class, template: Template) -> tuple[syntax.TagSpecifier, Scope] | None:
    chosen, scope = _select(template, cls.arguments, cls.where)
    tag = chosen.head.specifiers.type
    return (tag, scope) if isinstance(tag, syntax.TagSpecifier) and tag.body else None


def _rest(template: Template, scope: Scope) -> Parser:
    assert template.declaration
    parser = lookup.parser(template.declaration.span, scope)
    parser.at = template.rest
    return parser


def specialize_variable(template: Template, written: Sequence[object], where: Token) -> Variable:
    if any(map(is_dependent, written)):
        raise expressions.Dependent(where)
    arguments = complete_arguments(template, written, where)
    variable: Variable | None = template.instance(arguments)
    if variable is None:
        constraints.require(template, arguments, where)
        declarations.force_everywhere(template.scope.home, template.name)
        chosen, scope = _select(template, arguments, where)
        variable = variables.build(chosen.head, declarators.type_of(chosen.head, scope), scope)
        variable.template, variable.arguments = template, arguments
        variable.source = *variables.read_initializer(_rest(chosen, scope)), scope
        template.remember(arguments, variable)
    return variable


def _function(template: Template, scope: Scope) -> Function:
    function = declarations.build_function(template.head, scope)
    if template.declaration:
        declarations.read_function_rest(_rest(template, scope), function, template.declaration)
    elif template.pattern:  # a generic lambda
        function.text, function.words = template.pattern.text, set(template.pattern.words)
    return function


def specialize_function(template: Template, arguments: tuple[Argument, ...]) -> Function:
    function: Function | None = template.instance(arguments)
    if function is None:
        constraints.require(template, arguments, template.where)
        unit = template.scope.unit
        unit.deepen(template.where)
        try:
            function = _function(template, bind(template, arguments))
        finally:
            unit.depth -= 1
        function.template, function.arguments = template, arguments
        if template.pattern:
            function.take_specifiers(template.pattern)
        for again in template.redeclarations:
            if again.pattern and again.pattern.defaults:
                function.defaults |= _function(again, bind(again, arguments)).defaults
        template.remember(arguments, function)
    return function


def find_definition(function: Function, template: Template) -> None:
    for again in template.redeclarations:
        if _has_definition(again) and not function.is_specialized:
            declarations.merge(function, _function(again, bind(again, function.arguments)))
