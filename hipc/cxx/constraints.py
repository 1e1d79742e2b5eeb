"""Concepts and constraints [temp.constr], and requires-expressions [expr.prim.req].

A constraint stays as text. It is cut at its `&&` and `||` before anything is parsed, since an operand may make no sense
for the arguments at hand, and each atom is then read in the scope where the parameters stand for those arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import product

from hipc.base.diagnostics import FatalError, SourceError
from hipc.base.source import NAME, PUNCTUATOR, Token
from hipc.cxx import constants, conversions, declarators, expressions, lookup, noexcept, templates
from hipc.model import tree, types
from hipc.model.symbols import Function, Scope, Template, Variable
from hipc.model.types import BOOL, VOID, Argument, TemplateParameter, Type
from hipc.parsing import syntax
from hipc.parsing.parser import Parser
from hipc.parsing.spans import Run, Span

Constraint = tuple[Span, Scope]
Clauses = list[frozenset[Hashable]]  # a normal form: each clause is a set of atoms

MAX_CLAUSES = 4096
_IN_CONSTRAINT = "(in constraint)"  # a name that the scope of each has


# ---- Writing them down


def applied(concept: Span, name: str, is_pack: bool = False, is_value: bool = False) -> Span:
    """The constraint that `Concept<arguments> name` stands for: `Concept<name, arguments>`.

    It is a value's type that is constrained.
    """
    where = concept.where
    originals = concept.run.tokens[concept.start : concept.end]
    tokens = [token.respelled(token.kind, text) for token, text in zip(originals, concept.texts, strict=True)]

    def marks(text: str) -> list[Token]:
        return [where.respelled(PUNCTUATOR, each) for each in text.split()]

    opening = concept.texts.index("<") if "<" in concept.texts else len(tokens)
    arguments = tokens[opening + 1 : -1]
    if arguments:
        arguments = marks(",") + arguments
    subject = [where.respelled(NAME, name)]
    if is_value:
        subject = [where.respelled(NAME, "decltype"), *marks("("), *subject, *marks(")")]
    tokens = [*tokens[:opening], *marks("<"), *subject, *arguments, *marks(">")]
    if is_pack:
        tokens = marks("(") + tokens + marks("&& ... )")
    return Run(tokens).whole


def spelling(parameters: Sequence[TemplateParameter], trailing: Constraint | None = None) -> list[object]:
    """Equal for two declarations of one entity, whatever they call their template parameters."""
    spans = [span for parameter in parameters for span in parameter.constraints]
    if trailing:
        spans.append(trailing[0])
    if not spans:
        return []
    positions: dict[str, object] = {parameter.name: parameter.position for parameter in parameters}
    return [positions.get(text, text) for span in spans for text in span.texts]


def of_template(template: Template, scope: Scope) -> list[Constraint]:
    return [(span, scope) for parameter in template.parameters for span in parameter.constraints]


def of_function(function: Function) -> list[Constraint]:
    found = []
    if function.template and any(parameter.constraints for parameter in function.template.parameters):
        found = of_template(function.template, templates.bind(function.template, function.arguments))
    return [*found, function.constraint] if function.constraint else found


def _split(span: Span) -> tuple[str, list[Span]]:
    """A constraint's outermost operator and its operands. An atom has no operator, and is its own operand."""
    run = span.run
    cuts: dict[str, list[int]] = {"||": [], "&&": []}
    at = span.start
    while at < span.end:
        text = run.texts[at]
        if text in ("?", ",", "..."):
            return "", [span]
        if text in cuts:
            cuts[text].append(at)
        # A comparison that is taken for a list of arguments only makes an atom larger.
        end = run.after_angles(at) if text == "<" and run.tokens[at - 1].kind == NAME else None
        at = end if end and end <= span.end else run.after(at)
    for operator, places in cuts.items():
        if places:
            starts = [span.start] + [place + 1 for place in places]
            return operator, [Span(run, start, end) for start, end in zip(starts, [*places, span.end], strict=True)]
    if run.texts[span.start] == "(" and run.after(span.start) == span.end and "..." not in span.texts:
        return _split(run.inside(span.start))
    return "", [span]


# ---- Satisfaction


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        return bool(attempt())
    except (FatalError, expressions.Dependent):
        raise
    except SourceError:
        return False


def _probing(scope: Scope) -> Scope:
    inner = Scope(scope, {_IN_CONSTRAINT: BOOL})
    inner.probing = True
    return inner


def is_in(scope: Scope) -> bool:
    """Whether the scope is a constraint's, and so is C++20's."""
    return scope.local(_IN_CONSTRAINT) is not None


def accepts(concept: Span, type: Type, scope: Scope) -> bool:
    """Whether a type satisfies `Concept` or `Concept<arguments>`."""
    return is_satisfied(applied(concept, "(type)"), Scope(scope, {"(type)": type}))


def is_satisfied(span: Span, scope: Scope) -> bool:
    operator, operands = _split(span)
    if operator:
        combine = all if operator == "&&" else any
        return combine(is_satisfied(operand, scope) for operand in operands)
    return _succeeds(lambda: _atom(operands[0], _probing(scope)))


def _atom(span: Span, scope: Scope) -> bool:
    parser = lookup.parser(span, scope)
    node = parser.expression()
    parser.expect_end()
    value = expressions.check(node, scope)
    if value.type.bare is not BOOL:
        raise FatalError(value.where, f"a constraint must have the type 'bool', not '{value.type}'")
    return constants.truth(value, scope, "a constraint")


def require(template: Template, arguments: Sequence[Argument], where: Token) -> None:
    """Raise a substitution failure unless the arguments satisfy the constraints of a template's header."""
    for parameter in template.parameters:
        for span in parameter.constraints:
            if not any(map(types.is_dependent, arguments)) and not _holds(span, template, arguments):
                raise SourceError(where, unsatisfied(span))


def unsatisfied(span: Span) -> str:
    return f"the constraint '{' '.join(span.texts)}' is not satisfied"


def _holds(span: Span, template: Template, arguments: Sequence[Argument]) -> bool:
    unit = template.scope.unit
    unit.deepen(span.where)
    try:
        return is_satisfied(span, templates.bind(template, arguments))
    finally:
        unit.depth -= 1


def _definition(concept: Template) -> Span:
    assert concept.declaration
    span = concept.declaration.span
    return Span(span.run, concept.rest, span.end - 1)


def check_concept(concept: Template, name: syntax.Name, scope: Scope) -> tree.Expression:
    """`Concept<arguments>` as an expression."""
    written = templates.written_arguments(name, scope)
    if any(map(types.is_dependent, written)):
        raise expressions.Dependent(name.where)
    arguments = templates.complete_arguments(concept, written, name.where)
    answer = concept.instance(arguments)
    if answer is None:
        answer = types.Value(BOOL, int(_holds(_definition(concept), concept, arguments)))
        concept.remember(arguments, answer)
    return tree.Constant(name.where, BOOL, answer.value)


# ---- Requires-expressions


def check_requires(node: syntax.Requires, scope: Scope) -> tree.Expression:
    for word in (*node.parameters.texts, *node.body.texts):
        symbol = scope.local(word)
        if types.is_dependent(symbol.type if isinstance(symbol, Variable) else symbol):
            raise expressions.Dependent(node.where)
    return tree.Constant(node.where, BOOL, int(_succeeds(lambda: _meets_all(node, _probing(scope)))))


def _meets_all(node: syntax.Requires, scope: Scope) -> bool:
    if node.parameters.texts:
        signature = lookup.parser(node.parameters, scope).lambda_signature()
        scope = declarators.function_type(VOID, signature, scope)[2]
    parser = lookup.parser(node.body, scope)
    while not parser.done:
        if not _meets(parser, scope):
            return False
        parser.expect(";")
    return True


def _meets(parser: Parser, scope: Scope) -> bool:
    """Read one requirement. An ill-formed one raises its error."""
    if parser.accept("requires"):
        return is_satisfied(parser.until(";"), scope)
    if parser.peek() == "typename" and (typed := _type_requirement(parser)):
        declarators.type_of(typed, scope)
        return True
    if parser.peek() != "{":
        conversions.discard(expressions.check(parser.expression(), scope))
        return True
    node = syntax.Parenthesized(parser.token, lookup.parser(parser.group("{"), scope).expression())
    value = expressions.check(node, scope)
    if parser.accept("noexcept") and noexcept.may_throw(value):
        return False
    if not parser.accept("->"):
        return True
    return accepts(parser.until(";"), declarators.declared_type(node, scope, value), scope)


def _type_requirement(parser: Parser) -> syntax.TypeId | None:
    """`typename T::type;`. None for an expression that starts the same way, such as `typename T::type(1);`."""
    start = parser.at
    parser.expect("typename")
    parser.declared_name()
    is_whole = parser.peek() == ";"
    parser.at = start
    return parser.type_id() if is_whole else None


# ---- Subsumption


def is_more_constrained(one: list[Constraint], other: list[Constraint]) -> bool:
    """[temp.constr.order]"""
    return bool(one) and _subsumes(one, other) and not _subsumes(other, one)


def _subsumes(one: list[Constraint], other: list[Constraint]) -> bool:
    """Each way of satisfying the first must share an atom with each demand of the second."""
    ways = _combined([_normal_form(*each, "||") for each in one], "&&", "||")
    demands = _combined([_normal_form(*each, "&&") for each in other], "&&", "&&")
    return all(way & demand for way in ways for demand in demands)


def _combined(forms: list[Clauses], operator: str, between: str) -> Clauses:
    """The normal form of operands that `operator` joins. `between` is the operator between a form's clauses."""
    if operator == between:
        return [clause for form in forms for clause in form]
    clauses: Clauses = [frozenset()]
    for form in forms:
        clauses = list({left | right for left, right in product(clauses, form)})
    return clauses


def _normal_form(span: Span, scope: Scope, between: str) -> Clauses:
    operator, operands = _split(span)
    if operator:
        clauses = _combined([_normal_form(operand, scope, between) for operand in operands], operator, between)
        if len(clauses) > MAX_CLAUSES:
            raise FatalError(span.where, f"this constraint's normal form has more than {MAX_CLAUSES:,} clauses")
        return clauses
    atom = operands[0]
    if definition := _named_concept(atom, scope):
        return _normal_form(*definition, between)
    # Two atoms are the same if they are one piece of text, given the same arguments.
    meanings = [scope.local(word) for word in atom.texts]
    arguments = [each for each in meanings if isinstance(each, types.Type | types.Value | types.Pack)]
    return [frozenset({(atom.where, *arguments)})]


def _named_concept(atom: Span, scope: Scope) -> Constraint | None:
    """The definition of the concept that an atom names, if that is all that it does."""
    parser = lookup.parser(atom, scope)
    try:
        name = parser.declared_name()
        concept = lookup.resolve(name, scope)
        if not (parser.done and isinstance(concept, Template) and concept.kind == "concept"):
            return None
        arguments = templates.complete_arguments(concept, templates.written_arguments(name, scope), name.where)
    except SourceError:
        return None
    return _definition(concept), templates.bind(concept, arguments)


def eligible(functions: list[Function]) -> list[Function]:
    """Those functions that neither their own constraints nor a rival's stricter ones rule out."""
    if not any(map(of_function, functions)):
        return functions
    satisfied = [each for each in functions if not each.constraint or is_satisfied(*each.constraint)]
    return [each for each in satisfied if not any(is_preferred(rival, each) for rival in satisfied)]


def is_preferred(one: Function, other: Function) -> bool:
    """Whether constraints decide for the first of two functions, which they can only if the parameters agree."""
    if one.type.parameters != other.type.parameters:
        return False
    mine = of_function(one)
    return bool(mine) and is_more_constrained(mine, of_function(other))
