"""Follows host code just far enough to learn which kernel templates it instantiates.

Host code is never checked. A name *leads* to a kernel if it is a kernel template's, or that of a template whose text
holds a name that leads to one. Every ordinary function that holds such a name is walked: its local declarations are
indexed, to be read on demand as a namespace's are, and only the calls of leading names are resolved, by the same rules
as device code. An argument that cannot be understood has the type `UNKNOWN`, which fits any parameter and reveals
nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from hipc import tree, types
from hipc.cxx import (
    classes,
    constants,
    declarations,
    declarators,
    deduction,
    expressions,
    lookup,
    namespaces,
    overloads,
    templates,
)
from hipc.diagnostics import SourceError
from hipc.parsing import keywords, outline, syntax
from hipc.parsing.cursor import Cursor
from hipc.parsing.outline import Declaration
from hipc.parsing.spans import Run, Span
from hipc.source import Token
from hipc.symbols import (
    LIBRARY,
    MAX_INSTANTIATION_DEPTH,
    Candidate,
    Function,
    HostBlock,
    Overloads,
    Pending,
    Scope,
    Template,
    Unit,
    Variable,
)
from hipc.types import UNKNOWN, Class, Type

_CALL = "operator()"
_LAUNCHERS = {"hipLaunchKernelGGL": 4, "hipExtLaunchKernelGGL": 7}  # with how many arguments precede the kernel's


def find_instantiations(unit: Unit, pendings: list[Pending]) -> None:
    kernels = {
        name
        for each in pendings
        if {"template", "__global__"} <= each.declaration.words
        for name in each.declaration.names
    }
    if kernels:
        _Walker(unit, kernels, [each for each in pendings if "__global__" not in each.declaration.words]).run()


def _class_body(declaration: Declaration) -> Span | None:
    span = declaration.span
    brace = span.run.find(span.start, "{", ";")
    is_class = not declaration.is_function and not keywords.CLASS_KEYS.isdisjoint(span.run.texts[span.start : brace])
    return span.run.inside(brace) if is_class and span.run.texts[brace] == "{" else None


def _with_members(declaration: Declaration, in_template: bool = False) -> Iterator[tuple[Declaration, bool]]:
    """A declaration and those nested in it, each with whether it is part of a template."""
    in_template |= "template" in declaration.words
    yield declaration, in_template
    if body := _class_body(declaration):
        for member in outline.outline(body, declaration.names[0] if declaration.names else ""):
            if isinstance(member, Declaration):
                yield from _with_members(member, in_template)


def _names(declaration: Declaration) -> set[str]:
    """What it declares, and for a member that is defined outside its class, the class."""
    owner = [declaration.span.run.texts[declaration.name_at]] if declaration.owner_end >= 0 else []
    return {*declaration.names, *owner}


def _declare_unknown(names: Span, table: HostBlock) -> None:
    """Hide any outer meaning of the names in a list, which may have initializers."""
    run = names.run
    for at in range(names.start, names.end):
        if run.is_identifier(at) and run.texts[at - 1] in ("[", ",", "&"):
            table.add(run.texts[at], Variable(run.texts[at], UNKNOWN, run.tokens[at]), table.horizon)


def _lambda_scope(head: Span, scope: Scope) -> Scope:
    parser, table = lookup.parser(head, scope), HostBlock(scope)
    captures = parser.group("[")
    for at in range(captures.start + 1, captures.end):
        if head.run.texts[at] == "=":
            _declare_unknown(Span(head.run, at - 1, at), table)
    with suppress(SourceError):
        return declarators.function_type(UNKNOWN, parser.lambda_signature(), table)[2]
    return table


def _opens_lambda(run: Run, at: int) -> bool:
    return run.texts[at] == "[" and not run.is_identifier(at - 1) and run.texts[at - 1] not in (")", "]", "auto")


def _opens_generic_lambda(run: Run, at: int) -> bool:
    if not _opens_lambda(run, at):
        return False
    after = run.after(at)
    return run.texts[after] == "<" or (run.texts[after] == "(" and "auto" in run.inside(after).texts)


class _Walker:
    def __init__(self, unit: Unit, kernels: set[str], pendings: list[Pending]) -> None:
        self.unit, self.kernels, self.leading = unit, kernels, set(kernels)
        self.walked: set[object] = set()
        self.elsewhere: set[Function] = set()  # what `extern template` leaves to another file
        self.uncalled: dict[int, Token] = {}  # kernels' names in generic lambdas, by index
        self.mentioned: set[int] = set()
        self.endless: set[Token] = set()  # the templates whose recursion went past the limit
        self.depth = 0
        self.pendings = [
            each
            for each in pendings
            if "__device__" not in each.declaration.words or "__host__" in each.declaration.words
        ]
        everything = [each for pending in self.pendings for each in _with_members(pending.declaration)]
        generic = [(each, set(each.span.texts)) for each, in_template in everything if in_template]
        while found := [
            each for each, words in generic if not self.leading.isdisjoint(words) and not self.leading >= _names(each)
        ]:
            self.leading.update(name for each in found for name in _names(each))
        # A function object may be called under any name, so with one about, every call must be looked at.
        self.follows_objects = _CALL in self.leading or any(
            self._leads(each.span)
            and any(_opens_generic_lambda(each.span.run, at) for at in range(each.span.start, each.span.end))
            for each, _ in everything
        )

    def _leads(self, span: Span) -> bool:
        return not self.leading.isdisjoint(span.texts)

    def run(self) -> None:
        for pending in self.pendings:
            if self._leads(pending.declaration.span):
                with suppress(SourceError):
                    self._root(pending)
        for index in sorted(self.uncalled.keys() - self.mentioned):
            self._unresolved(self.uncalled[index], "no call of the generic lambda around it could be followed")

    def _root(self, pending: Pending) -> None:
        declaration, scope = pending.declaration, pending.table.at(pending.position)
        scope.lenient = True
        texts, start = declaration.span.run.texts, declaration.span.start
        is_extern = texts[start : start + 2] == ["extern", "template"]
        start += is_extern
        if texts[start] == "template" and texts[start + 1] != "<":
            parser = lookup.parser(
                Span(declaration.span.run, start + 1, declaration.span.end), scope, declaration.name_at
            )
            typed = parser.typed("declaration")
            if typed.signature:
                instance = templates.named_instance(declarations.build_function(typed, scope), typed, scope)
                if is_extern:
                    self.elsewhere.add(instance)
                else:
                    self.elsewhere.discard(instance)
                    self._function(instance)
            elif not is_extern:
                self._members(declarators.type_of(typed, scope).bare, every=True)
        elif texts[start] != "template" or texts[start + 2] == ">":
            if declaration.owner_end >= 0 and isinstance(owner := declarations.owner_of(pending)[0], Class):
                scope = classes.require_members(owner, declaration.span.where).at(pending.position)
                scope.lenient = True
            self._definition(declaration, scope)

    def _definition(self, declaration: Declaration, scope: Scope) -> None:
        """Walk a declaration that has no template parameters."""
        span = declaration.span
        if declaration.body:
            parser = lookup.parser(span, scope, declaration.name_at)
            parser.at += 3 * (parser.peek() == "template")
            with suppress(SourceError):
                function = declarations.build_function(parser.typed("declaration"), scope)
                scope = Scope(function.scope)
                scope.function = function
            self._block(declaration.body, scope)
        elif _class_body(declaration) and "template" not in declaration.words:
            self._members(
                lookup.unqualified(declaration.names[0], scope, span.where) if declaration.names else None, every=True
            )
        elif not declaration.is_function:
            self._expressions(span, scope)

    def _members(self, cls: object, every: bool) -> None:
        """A class's functions: all of them, or those that an object may run though no call names them."""
        if not isinstance(cls, Class) or (cls, every) in self.walked or not (members := classes.open_members(cls)):
            return
        self.walked.add((cls, every))
        scope = Scope(members)
        scope.lenient = True
        for base in members.bases:
            self._members(base.type, every=False)
        for declaration in (cls.definition and cls.definition[0].outline) or ():
            name = "".join(declaration.names[:1])
            if "friend" in declaration.words or not declaration.is_function:
                if "template" not in declaration.words and (every or classes.is_field(declaration)):
                    self._definition(declaration, scope)
            elif every or members.unknown_base or not name.isidentifier() or _is_virtual(name, cls):
                for function in classes.declared(cls, name):
                    if isinstance(function, Function):
                        self._function(function)

    def _function(self, function: Function) -> None:
        is_here = not function.in_library and function not in self.elsewhere
        if not is_here or function in self.walked or function.where in self.endless:
            return
        if self.depth >= MAX_INSTANTIATION_DEPTH:
            self.endless.add(function.where)
            self._unresolved(function.where, f"its instances nest more than {MAX_INSTANTIATION_DEPTH} deep")
        else:
            self.walked.add(function)
            with suppress(SourceError):
                declarations.find_definition(function)
            if function.text and (self.follows_objects or self._leads(function.text)):
                scope = Scope(function.scope)
                scope.function, scope.lenient = function, True
                self.depth += 1
                self._block(function.text, scope)
                self.depth -= 1

    # ---- Statements

    def _block(self, span: Span, scope: Scope) -> None:
        cursor, table = Cursor(span), HostBlock(scope)
        while not cursor.done:
            start = cursor.at
            with suppress(SourceError):
                self._statement(cursor, table)
            cursor.at = max(cursor.at, start + 1)

    def _statement(self, cursor: Cursor, table: HostBlock) -> None:
        text, run = cursor.peek(), cursor.run
        if text in ("#pragma", "do", "try", "else", ";"):
            cursor.at += 1
            if text != ";":
                self._statement(cursor, table)
        elif text == "{":
            self._block(cursor.group("{"), table)
        elif text in ("case", "default") or (cursor.peek(1) == ":" and run.is_identifier(cursor.at)):
            cursor.until(":")
            cursor.at += 1
        elif text in ("if", "for", "while", "switch", "catch"):
            cursor.at += 1
            at_compile_time, inner = cursor.accept("constexpr"), HostBlock(table)
            header, taken = Cursor(cursor.group("(")), None
            if at_compile_time:
                with suppress(SourceError):
                    taken = constants.truth(self._value(Span(run, header.at, header.end), inner), inner, "")
            while not header.done:
                self._simple(header, inner)
            for arm in (True, False):
                cursor.skip_statement() if taken == (not arm) else self._statement(cursor, HostBlock(inner))
                if not (arm and text == "if" and cursor.accept("else")):
                    break
        else:
            self._simple(cursor, table)

    def _simple(self, cursor: Cursor, table: HostBlock) -> None:
        span = cursor.until(";")
        cursor.at += 1
        run, found = span.run, outline.scan(span.run, span.start)
        if outline.is_declaration(found):
            found.is_function, found.name_at = False, -1
            namespaces.postpone(found, table, table.horizon)
        elif "auto" in span.texts[:2] and run.texts[bracket := run.find(span.start, "[", "=", ":", ";")] == "[":
            _declare_unknown(run.inside(bracket), table)  # structured bindings
        self._expressions(span, table)

    # ---- Expressions

    def _expressions(self, span: Span, scope: Scope) -> None:
        run, at = span.run, span.start
        if not self.follows_objects and not self._leads(span):
            return
        while at < span.end:
            text, following = run.texts[at], at + 1
            if _opens_generic_lambda(run, at):
                body = run.inside(run.find(at, "{"))
                following = body.end + 1  # it is walked when it is called
                self.uncalled.update(
                    (each, run.tokens[each]) for each in range(body.start, body.end) if run.texts[each] in self.kernels
                )
            elif _opens_lambda(run, at) and run.texts[brace := run.find(at, "{", ",", ";")] == "{":
                self._block(run.inside(brace), _lambda_scope(Span(run, at, brace), scope))
                following = run.after(brace)
            elif text == "{" and ";" in run.inside(at).texts:
                self._block(run.inside(at), scope)
                following = run.after(at)
            elif text in self.leading and not (text == _CALL or run.texts[at - 1] == "~"):
                self._mention(at, run, scope)
            elif text == "(" and self.follows_objects and (start := _operand_start(run, at)) < at:
                with suppress(SourceError):
                    self._call(Span(run, start, at), run.inside(at), scope)
            at = following

    def _mention(self, at: int, run: Run, scope: Scope) -> None:
        self.mentioned.add(at)
        where, start = run.tokens[at], _operand_start(run, at + 1)
        end = (run.texts[at + 1] == "<" and run.after_angles(at + 1)) or at + 1
        try:
            if start == at or run.texts[at - 1] == "::":
                parser = lookup.parser(Span(run, start, end), scope)
                name, kind = parser.name()
                if kind == "type":
                    return self._members(declarators.as_type(lookup.require(name, scope), name, scope), every=False)
                end = parser.at
            lookup.expand(lambda inner: self._use(Span(run, start, end), inner), scope)  # it may be in a fold
        except SourceError as error:
            if where.text in self.kernels or run.texts[end] == "(":
                self._unresolved(where, error.message)
        return None

    def _use(self, callee: Span, scope: Scope) -> None:
        """A function's name, which may be launched, called, or only have its address taken."""
        run, before, after = callee.run, callee.start - 1, callee.end
        while run.texts[before] == "(" and run.partners[before] == after:
            before, after = before - 1, after + 1
        if run.texts[before] == "(" and run.texts[before - 1] in _LAUNCHERS:
            self._call(callee, Span(run, after + 1, run.partners[before]), scope, _LAUNCHERS[run.texts[before - 1]])
            return
        after = _after_launch(run, after) if run.texts[after] == "<<" else after
        is_called = run.texts[after] == "(" and (after == callee.end or not run.is_identifier(before))
        self._call(callee, run.inside(after) if is_called else None, scope)

    def _unresolved(self, where: Token, reason: str) -> None:
        name = where.text if where.text in self.kernels else "kernel"
        advice = f"name each with --instantiate '{name}<...>'"
        self.unit.warn(
            where,
            f"cannot tell which kernels this '{where.text}' instantiates ({reason}); {advice}",
        )

    def _value(self, span: Span, scope: Scope) -> tree.Expression:
        parser = lookup.parser(span, scope)
        node = parser.clause()
        parser.expect_end()
        return expressions.check(node, scope)

    def _values(self, span: Span, scope: Scope) -> list[tree.Expression]:
        values, cursor, run = [], Cursor(span), span.run
        while not cursor.done:
            start, parser = cursor.at, lookup.parser(Span(run, cursor.at, span.end), scope)
            cursor.list_item()
            found = [tree.Expression(run.tokens[start], UNKNOWN)]
            with suppress(SourceError):
                node = parser.clause()
                expands = parser.accept("...")
                if parser.peek() in (",", ")"):
                    cursor.at = parser.at
                    found = expressions.expand(node, scope) if expands else [expressions.check(node, scope)]
            values += found
            cursor.at += 1
        return values

    def _call(self, callee: Span, arguments: Span | None, scope: Scope, skipped: int = 0) -> None:
        parser = lookup.parser(callee, scope)
        node, object = parser.expression(), None
        name = node.name if isinstance(node, syntax.Member) else node if isinstance(node, syntax.Name) else None
        if isinstance(node, syntax.Member):
            object = expressions.accessed_object(node, scope)
            symbol = expressions.member_symbol(object, node.name, scope)
        else:
            symbol = lookup.require(name, scope) if name else Overloads("", [])
        if not isinstance(symbol, Overloads) or not name:
            object, name = expressions.check(node, scope), syntax.Name(node.where, _CALL)
            if not isinstance(object.type.bare, Class) or arguments is None:
                return
            symbol = expressions.member_symbol(object, name, scope)
        if not isinstance(symbol, Overloads) or not any(map(_is_walked_by_call, symbol.candidates)):
            return
        if len(symbol.candidates) == 1 and isinstance(only := symbol.candidates[0], Function):
            self._function(only)
            return
        values = None if arguments is None else self._values(arguments, scope)[skipped:]
        explicit = None if name.arguments is None else templates.written_arguments(name, scope)
        for function in self._chosen(symbol, explicit, object, values, name.where, scope):
            if "__global__" not in function.words:
                self._function(function)
            elif not _is_known(function):
                raise SourceError(name.where, f"it would be '{function}'")
            else:
                self.unit.kernels.setdefault(function, name.where)

    def _chosen(
        self,
        found: Overloads,
        explicit: list[object] | None,
        object: tree.Expression | None,
        values: list[tree.Expression] | None,
        where: Token,
        scope: Scope,
    ) -> Iterable[Function]:
        if values is None:
            function = deduction.function_of_type(found, explicit, None, where)
            if function is None:
                raise SourceError(where, "its template arguments are not all given")
            return [function]
        resolution = overloads.Resolution(values, where, scope, object, explicit).consider(found.candidates)
        if not resolution.viable:
            generic = [each for each in found.candidates if isinstance(each, Template)]
            if len(generic) == 1:  # the arguments of a program that compiles must fit, whatever hipc makes of them
                return [deduction.for_call(generic[0], explicit, values, where)]
            resolution.best(found.name)
        return [each.function for each in resolution.undominated()]


def _is_known(kernel: Function) -> bool:
    """Whether it is free of stand-ins for the types of host code."""
    stands_in = UNKNOWN.name in str(kernel) or lookup.HOST_SHAPES in str(kernel)
    return not stands_in and not any(map(types.is_dependent, kernel.arguments))


def _is_virtual(name: str, cls: Type) -> bool:
    assert isinstance(cls, Class)
    is_own = any("virtual" in each.words for each in classes.declares(cls, name))
    return is_own or any(_is_virtual(name, base.type) for base in classes.members_of(cls).bases)


def _is_walked_by_call(candidate: Candidate) -> bool:
    """An ordinary function has been walked already if it needs to be, and the library launches nothing."""
    if isinstance(candidate, Function | Template) and candidate.scope.horizon == LIBRARY:
        return False
    return not isinstance(candidate, Function) or bool(candidate.owner) or templates.is_instantiated(candidate.scope)


def _after_launch(run: Run, at: int) -> int:
    while run.texts[at : at + 4] != [">", ">", ">", "("] and run.texts[at] not in (";", ")", "}", ""):
        at = run.after(at)
    return at + 3 * (run.texts[at] == ">")


def _operand_start(run: Run, end: int) -> int:
    """Where the postfix expression that ends just before `end` starts."""
    texts, at = run.texts, end
    while True:
        closer = texts[at - 1]
        if closer in (")", "]", "}", ">"):
            opener = at - 2
            while (
                opener > 0
                and texts[opener] != ";"
                and at != (run.after_angles(opener) if texts[opener] == "<" else run.after(opener))
            ):
                opener -= 1
            if texts[opener] not in ("(", "[", "{", "<") or (
                closer == "}" and not (run.is_identifier(opener - 1) or texts[opener - 1] == ">")
            ):
                return at
            at = opener
        elif run.is_identifier(at - 1) or closer in ("this", "operator"):
            at -= 1 + (texts[at - 2] == "template")
            if texts[at - 1] not in (".", "->", "::"):
                return at
            at -= 1
        else:
            return at
