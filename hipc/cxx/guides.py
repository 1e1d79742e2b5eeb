"""Class template argument deduction [over.match.class.deduct].

The guides are tried by kind: a copy, then the written guides, then those that constructors imply. Within a kind they
must agree, so where the standard would rank them and hipc does not, the result is an error and never another type.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from hipc.base.diagnostics import SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import declarations, declarators, deduction, initializers, lookup, templates
from hipc.model import tree
from hipc.model.symbols import Broken, Function, Scope, Table, Template
from hipc.model.types import VOID, Class, Expansion, Symbolic, TemplateParameter, Type, flatten
from hipc.parsing import outline, syntax


class Undeduced(Symbolic):
    """A class template's name where a type is wanted."""

    def __init__(self, template: Template) -> None:
        super().__init__()
        self.template = template
        self.name = template.name


def deduce(type: Type, values: Sequence[tree.Expression], where: Token, scope: Scope) -> Type:
    assert isinstance(type.bare, Undeduced)
    template = type.bare.template
    declarations.force_everywhere(template.scope.home, template.name)
    whole = values[0] if len(values) == 1 and isinstance(values[0], tree.Braced) else None
    if whole:
        values = whole.items
    source = values[0].type.bare if len(values) == 1 else None
    if isinstance(source, Class) and source.template is template:
        return source.qualified(type.qualifiers)
    for candidates in (_written(template, values, where), _implied(template, values, where)):
        found = []
        for candidate in dict.fromkeys(candidates):
            with suppress(SourceError):
                if whole:
                    initializers.initialize(candidate, whole, scope, direct=True)
                else:
                    initializers.from_arguments(candidate, values, where, scope)
                found.append(candidate)
        if len(found) > 1:
            raise SourceError(where, f"this could be '{found[0]}' or '{found[1]}'; write the template arguments")
        if found:
            return found[0].qualified(type.qualifiers)
    raise SourceError(where, f"cannot deduce the arguments of the template '{template.name}'")


def _written(template: Template, values: Sequence[tree.Expression], where: Token) -> Iterator[Type]:
    home = template.scope.home
    # Among the names of the template's scope is any guide that is not a template, or that could not be read.
    if isinstance(home, Table) and any(
        isinstance(each, Function | Broken) for _, each in lookup.own(home, template.name)
    ):
        raise unsupported(where, f"deducing the arguments of '{template.name}' with such a deduction guide")
    for guide in template.guides:
        with suppress(SourceError):
            type = deduction.for_call(guide, None, values, where).type
            if len(type.parameters) == len(values):
                yield type.result


def _implied(template: Template, values: Sequence[tree.Expression], where: Token) -> Iterator[Type]:
    for defining in (template, *template.redeclarations):
        tag = defining.head.specifiers.type
        if not isinstance(tag, syntax.TagSpecifier) or not tag.body:
            continue
        for member in outline.outline(tag.body, template.name):
            if isinstance(member, outline.Declaration) and outline.CONSTRUCTOR in member.names and member.is_function:
                with suppress(SourceError):
                    yield _from_constructor(template, defining, member, values, where)


def _from_constructor(
    template: Template, defining: Template, member: outline.Declaration, values: Sequence[tree.Expression], where: Token
) -> Type:
    parser = lookup.parser(member.span, defining.scope, member.name_at)
    own: list[TemplateParameter] = []
    scope = defining.scope
    if parser.peek() == "template":
        own, scope = templates.header(parser, scope)
    signature = parser.typed("declaration").signature
    if signature is None:
        raise parser.expected("a constructor")
    patterns = declarators.function_type(VOID, signature, scope)[0].parameters
    if len(values) > len(patterns) and Expansion not in map(type, patterns):
        raise SourceError(where, "too many arguments")
    deducer = deduction.Deducer([*defining.parameters, *own])
    deducer.match_call(patterns, values)
    arguments = templates.with_defaults(defining, deduction.converted(defining, deducer.bindings, where), where)
    return templates.specialize_type(template, flatten(arguments), where)
