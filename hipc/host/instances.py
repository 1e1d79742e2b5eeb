"""Follows host code just far enough to learn which kernel templates it instantiates.

Take

    template <class T, int N> __global__ void scale(T *data) { ... }
    template <class T> void launch(T *data) { scale<T, 4><<<1, 32>>>(data); }
    int main() { std::ifstream file("in"); float *data; launch(data); }

1. `hipc.host.routes` finds, from the text alone, the names that *lead* to a kernel template: `scale` and `launch`.
2. The walk starts at each ordinary function that holds a leading name, here `main`. Its local declarations are only
   indexed, to be read on demand as a namespace's are. Nothing asks for `file`, so its unknown type does no harm.
3. The call of `launch` is resolved by the same rules as device code. That reads the declaration of `data`, and
   deduces `launch<float>`.
4. The body of that instance is walked in turn, with `T` bound to `float`. Its launch resolves to `scale<float, 4>`,
   which joins the unit's kernels.

Host code is never checked. An argument that cannot be understood has the type `UNKNOWN`, which fits any parameter and
reveals nothing; `unchecked` reads such text. Where the walk loses track of a launch, `missed_launches` warns.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.cxx import (
    classes,
    declarations,
    declarators,
    deduction,
    expressions,
    lookup,
    namespaces,
    overloads,
    templates,
)
from hipc.host import routes, unchecked
from hipc.host.missed_launches import MissedLaunches
from hipc.host.routes import CALL
from hipc.model import tree, types
from hipc.model.symbols import (
    LIBRARY,
    MAX_INSTANTIATION_DEPTH,
    Candidate,
    Function,
    HostBlock,
    Overloads,
    Pending,
    Scope,
    Symbol,
    Template,
    Unit,
)
from hipc.model.types import UNKNOWN, Class, Type
from hipc.parsing import outline, syntax
from hipc.parsing.cursor import Cursor
from hipc.parsing.dependent_text import DependentText
from hipc.parsing.outline import CONSTRUCTOR, Declaration
from hipc.parsing.spans import Run, Span

_MAKERS = ("make_shared", "make_unique")  # which pass their arguments to the constructor of the class that they name
_FORWARDERS = frozenset({"forward", "move", "as_const", "addressof"})  # which give back their argument uncalled
_CALLED_UNSEEN = ("begin", "end")  # by a range `for`
_LAUNCHERS = {"hipLaunchKernelGGL": 4, "hipExtLaunchKernelGGL": 7}  # with how many arguments precede the kernel's


def find_instantiations(unit: Unit, kernels: set[str], pendings: list[Pending], text: DependentText) -> None:
    on_host = [
        each
        for each in pendings
        if "__host__" in each.declaration.words or each.declaration.words.isdisjoint({"__device__", "__global__"})
    ]
    _Walker(unit, routes.Routes(kernels, [each.declaration for each in on_host]), text.run).walk(on_host, text)


class _Walker:
    def __init__(self, unit: Unit, found: routes.Routes, run: Run) -> None:
        self.unit = unit
        self.routes = found
        self.missed = MissedLaunches(unit, found, run)
        self.walked: set[object] = set()
        self.elsewhere: set[Function] = set()  # what `extern template` leaves to another file
        self.endless: set[Token] = set()  # the templates whose recursion went past the limit
        self.depth = 0

    def walk(self, pendings: list[Pending], text: DependentText) -> None:
        for function in self.routes.nameless:
            assert function.body
            if function.names[0] in (CALL, routes.SWAP):
                self.missed.expect(function.body, "no call of the function template around it could be followed")
            elif function.names[0] == CONSTRUCTOR:
                reason = "hipc follows a constructor template only where its class is named"
                self.missed.report_uses(routes.after_parameters(function), reason)
            else:
                self.missed.report_uses(function.body, "hipc does not follow the uses of an operator template")
        for pending in pendings:
            if self.routes.has_roaming_objects or self.routes.leads(pending.declaration.span):
                self._expect_launches(pending.declaration)
                with suppress(SourceError):
                    self._root(pending)
        self.missed.report_unvisited()
        for where, macro in self.routes.hidden_launches(text):
            self.missed.report(where, f"{macro} hides it from device code")

    def _matters(self, span: Span) -> bool:
        return self.routes.follows_objects or self.routes.leads(span)

    def _expect_launches(self, declaration: Declaration) -> None:
        """An ordinary function's launches exist whether or not hipc can make sense of the class that it is in."""
        for each, in_template in outline.with_members(declaration):
            if each.body and not in_template:
                self.missed.expect(each.body, "the code around it could not be followed")

    # ---- Declarations

    def _root(self, pending: Pending) -> None:
        """Walk a declaration at namespace scope. A template is walked only through its instances."""
        declaration = pending.declaration
        scope = pending.table.at(pending.position)
        scope.lenient = True
        texts = declaration.span.run.texts
        start = declaration.span.start
        is_extern = texts[start : start + 2] == ["extern", "template"]
        if is_extern:
            start += 1
        if texts[start] == "template" and texts[start + 1] != "<":
            self._explicit_instantiation(declaration, start + 1, scope, is_extern)
        elif texts[start] != "template" or texts[start + 2] == ">":  # no template, or an explicit specialization
            if declaration.owner_end >= 0 and isinstance(owner := declarations.owner_of(pending)[0], Class):
                scope = classes.require_members(owner, declaration.span.where).at(pending.position)
                scope.lenient = True
            self._definition(declaration, scope)

    def _explicit_instantiation(self, declaration: Declaration, start: int, scope: Scope, is_extern: bool) -> None:
        """`start` is the index after the keyword `template`."""
        span = Span(declaration.span.run, start, declaration.span.end)
        typed = lookup.parser(span, scope, declaration.name_at).typed("declaration")
        if typed.signature:
            instance = templates.named_instance(declarations.build_function(typed, scope), typed, scope)
            if is_extern:
                self.elsewhere.add(instance)
            else:
                self.elsewhere.discard(instance)
                self._function(instance)
        elif not is_extern:
            self._members(declarators.type_of(typed, scope).bare, every=True)

    def _definition(self, declaration: Declaration, scope: Scope) -> None:
        """Walk a declaration that has no template parameters."""
        span = declaration.span
        if declaration.is_function:
            parser = lookup.parser(span, scope, declaration.name_at)
            if parser.peek() == "template":
                parser.at += 3  # over `template <>`
            with suppress(SourceError):
                function = declarations.build_function(parser.typed("declaration"), scope)
                scope = Scope(function.scope)
                scope.function = function
            # The head may hold default arguments and members' initializers, or be a variable's initializer after all.
            head_end = declaration.body.start - 1 if declaration.body else span.end
            if self.routes.leads(head := Span(span.run, span.start, head_end)):
                self._expressions(Span(span.run, span.start, declaration.name_at), scope)
                self._expressions(Span(span.run, routes.parameters(declaration).start, head.end), scope)
            if declaration.body:
                self._block(declaration.body, scope)
        elif outline.class_body(declaration) and "template" not in declaration.words:
            if declaration.names:
                self._members(lookup.unqualified(declaration.names[0], scope, span.where), every=True)
        else:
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
        if not cls.definition:
            return
        for declaration in cls.definition[0].outline or ():
            name = declaration.names[0] if declaration.names else ""
            if "friend" in declaration.words or not declaration.is_function:
                if "template" not in declaration.words and (every or not outline.class_body(declaration)):
                    self._definition(declaration, scope)
            elif every or members.unknown_base or _runs_unnamed(name, cls):
                for function in classes.declared(cls, name):
                    if isinstance(function, Function):
                        self._function(function)

    def _function(self, function: Function) -> None:
        is_here = not function.in_library and function not in self.elsewhere
        if not is_here or function in self.walked or function.where in self.endless:
            return
        if self.depth >= MAX_INSTANTIATION_DEPTH:
            self.endless.add(function.where)
            self.missed.report(function.where, f"its instances nest more than {MAX_INSTANTIATION_DEPTH} deep")
            return
        self.walked.add(function)
        with suppress(SourceError):
            declarations.find_definition(function)
        scope = Scope(function.scope)
        scope.function = function
        scope.lenient = True
        self.depth += 1
        for type in (function.type.result, *function.type.parameters):
            self._signature_type(type)
        defaults = [self.routes.defaults.get(node.where) for node, _ in function.defaults.values()]
        for span in filter(None, [*defaults, function.member_initializers]):
            self._expressions(span, scope)
        if function.text and self._matters(function.text):
            self._block(function.text, scope)
        self.depth -= 1

    def _signature_type(self, type: object) -> None:
        """A function may make objects of the classes in its signature, as `emplace_back` does, without naming them."""
        match type:
            case types.Qualified(bare=inner) | types.Pointer(target=inner) | types.Reference(target=inner):
                self._signature_type(inner)
            case Class() if type.name in self.routes.leading:
                with suppress(SourceError):
                    self._members(type, every=False)
            case Class() if type.where.source.in_library:
                for argument in type.arguments:
                    self._signature_type(argument)

    # ---- Statements

    def _block(self, span: Span, scope: Scope) -> None:
        cursor = Cursor(span)
        table = HostBlock(scope)
        while not cursor.done:
            start = cursor.at
            with suppress(SourceError):
                self._statement(cursor, table)
            cursor.at = max(cursor.at, start + 1)

    def _statement(self, cursor: Cursor, table: HostBlock) -> None:
        text = cursor.peek()
        run = cursor.run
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
            self._control_statement(cursor, table)
        else:
            self._simple(cursor, table)

    def _control_statement(self, cursor: Cursor, table: HostBlock) -> None:
        """A keyword, a header in parentheses and a body. Of an `if constexpr`, only the arm that is taken counts."""
        keyword = cursor.take().text
        is_constexpr = cursor.accept("constexpr")
        inner = HostBlock(table)
        header = cursor.group("(")
        condition = unchecked.constant_condition(header, inner) if is_constexpr else None
        parts = Cursor(header)
        while not parts.done:
            self._simple(parts, inner)
        self._arm(cursor, inner, is_discarded=condition is False)
        if keyword == "if" and cursor.accept("else"):
            self._arm(cursor, inner, is_discarded=condition is True)

    def _arm(self, cursor: Cursor, table: HostBlock, is_discarded: bool) -> None:
        if is_discarded:
            start = cursor.at
            cursor.skip_statement()
            self.missed.visited.update(range(start, cursor.at))
        else:
            self._statement(cursor, HostBlock(table))

    def _simple(self, cursor: Cursor, table: HostBlock) -> None:
        """A declaration or an expression, up to its semicolon."""
        span = cursor.until(";")
        cursor.at += 1
        run = span.run
        found = outline.scan(span.run, span.start)
        if outline.is_declaration(found):
            found.is_function = False
            found.name_at = -1
            namespaces.postpone(found, table, table.horizon)
        elif "auto" in span.texts[:2] and run.texts[bracket := run.find(span.start, "[", "=", ":", ";")] == "[":
            unchecked.declare_unknown(run.inside(bracket), table)  # structured bindings
        if self.routes.follows_objects:
            equals = run.find(span.start, "=", ";")
            if "function" in run.texts[span.start : equals]:  # a `std::function` is initialized
                self._escape(Span(run, min(equals + 1, span.end), span.end), table)
        self._expressions(span, table)

    # ---- Expressions

    def _expressions(self, span: Span, scope: Scope) -> None:
        run = span.run
        at = span.start
        if not self._matters(span):
            return
        while at < span.end:
            text = run.texts[at]
            following = at + 1
            if text == "[" and (body := routes.generic_lambda(run, at)):
                following = body.end + 1  # it is walked when it is called
                self.missed.expect(body, "no call of the generic lambda around it could be followed")
            elif (
                text == "[" and routes.opens_lambda(run, at) and run.texts[brace := run.find(at, "{", ",", ";")] == "{"
            ):
                self._block(run.inside(brace), unchecked.lambda_scope(Span(run, at, brace), scope))
                following = run.after(brace)
            elif text == "{" and ";" in run.inside(at).texts:
                self._block(run.inside(at), scope)
                following = run.after(at)
            elif text in self.routes.leading and run.texts[at - 1] != "~":
                self._mention(at, run, scope)
            elif text == "(" and self.routes.follows_objects and (start := unchecked.operand_start(run, at)) < at:
                self._any_call(Span(run, start, at), run.inside(at), scope)
            at = following

    def _any_call(self, callee: Span, arguments: Span, scope: Scope) -> None:
        """A call that may be of a function object, or may give one to code that hipc cannot follow."""
        with suppress(SourceError):
            if self._call(callee, arguments, scope):
                return
        is_cast = callee.texts[0] == "<"
        if self.routes.has_generic_objects and not is_cast and _FORWARDERS.isdisjoint(callee.texts):
            self._escape(arguments, scope)

    def _escape(self, values: Span, scope: Scope) -> None:
        """Report the launches in these values' templates of `operator()`, which unread code may now call."""
        for value in unchecked.values(values, scope):
            cls = value.type.bare
            if not isinstance(cls, Class) or cls.where.source.in_library:
                continue
            with suppress(SourceError):
                if not classes.open_members(cls):
                    continue
                for each in classes.declared(cls, CALL):
                    if isinstance(each, Template) and each.pattern and each.pattern.text:
                        self.missed.report_uses(each.pattern.text, "it is called by code that hipc does not read")

    def _mention(self, at: int, run: Run, scope: Scope) -> None:
        """Follow the leading name at this index, which may be a class's or a function's."""
        self.missed.visited.add(at)
        where = run.tokens[at]
        start = unchecked.operand_start(run, at + 1)
        end = run.after_template_arguments(at + 1)
        for initializer in self.routes.initializers.get(where.text, ()):
            self.missed.expect(initializer, "hipc does not follow the initializer of a template's variable")
        try:
            if start == at or run.texts[at - 1] == "::":
                parser = lookup.parser(Span(run, start, end), scope)
                name, kind = parser.name()
                symbol = lookup.resolve(name, scope)
                if isinstance(symbol, Template) and symbol.kind == "class" and name.arguments is None:
                    self.missed.report(where, "its template arguments are not written out")
                    return
                if kind == "type":
                    cls = declarators.as_type(lookup.require(name, scope), name, scope).bare
                    self._members(cls, every=False)
                    self._construct(cls, Span(run, start, end), scope)
                    return
                if name.qualifier and where.text in self.routes.initializers:  # a static member, perhaps
                    self._members(lookup.qualifier(name.qualifier, scope), every=False)
                end = parser.at
            lookup.expand(lambda inner: self._use(Span(run, start, end), inner), scope)  # it may be in a fold
        except SourceError as error:
            is_use = run.texts[end] == "(" or run.texts[at + 1] == "<" or run.texts[start - 1] == "&"
            if where.text in self.routes.kernels or is_use:
                self.missed.report(where, error.message)

    def _construct(self, cls: Type, name: Span, scope: Scope) -> None:
        """Follow `T(...)`, `T object(...)` or `make_shared<T>(...)` into a constructor template."""
        run = name.run
        at = name.end
        if not self.routes.has_constructors or not isinstance(cls, Class):
            return
        if run.is_identifier(at) or (run.texts[at] == ">" and run.texts[name.start - 2] in _MAKERS):
            at += 1
        if run.texts[at] in ("(", "{"):
            arguments = run.inside(at)
        elif run.texts[at] == "=" and at > name.end:
            arguments = Span(run, at + 1, run.find(at, ";", ","))
        else:
            return
        found = Overloads(CONSTRUCTOR, classes.declared(cls, CONSTRUCTOR))
        if any(isinstance(each, Template) for each in found.candidates):
            for function in self._chosen(found, None, None, unchecked.values(arguments, scope), name.where, scope):
                self._function(function)

    def _use(self, callee: Span, scope: Scope) -> None:
        """A function's name, which may be launched, called, or only have its address taken."""
        run = callee.run
        before = callee.start - 1
        after = callee.end
        while run.texts[before] == "(" and run.partners[before] == after:
            before = before - 1
            after = after + 1
        if run.texts[before] == "(" and run.texts[before - 1] in _LAUNCHERS:
            self._call(callee, Span(run, after + 1, run.partners[before]), scope, _LAUNCHERS[run.texts[before - 1]])
            return
        if run.texts[after] == "<<":
            after = unchecked.after_launch(run, after)
        is_called = run.texts[after] == "(" and (after == callee.end or not run.is_identifier(before))
        self._call(callee, run.inside(after) if is_called else None, scope)

    def _call(self, callee: Span, arguments: Span | None, scope: Scope, skipped: int = 0) -> bool:
        """Resolve a call, and walk or record what it calls. False if that is not the file's own code.

        `arguments` is None where only the address is taken. The first `skipped` of them are not the callee's.
        """
        node = lookup.parser(callee, scope).expression()
        object = None
        name: syntax.Name | None = None
        symbol: Symbol | None = None
        if isinstance(node, syntax.Member):
            name = node.name
            object = expressions.accessed_object(node, scope)
            symbol = expressions.member_symbol(object, name, scope)
        elif isinstance(node, syntax.Name):
            name = node
            symbol = lookup.require(name, scope)
        if not isinstance(symbol, Overloads) or not name:  # then it may be a function object
            object = expressions.check(node, scope)
            name = syntax.Name(node.where, CALL)
            if not isinstance(object.type.bare, Class) or arguments is None:
                return False
            symbol = expressions.member_symbol(object, name, scope)
        if not isinstance(symbol, Overloads) or all(map(_is_in_library, symbol.candidates)):
            return False
        if not any(map(_is_walked_by_call, symbol.candidates)):
            return True
        if len(symbol.candidates) == 1 and isinstance(only := symbol.candidates[0], Function):
            self._function(only)
            return True
        values = None if arguments is None else unchecked.values(arguments, scope)[skipped:]
        explicit = None if name.arguments is None else templates.written_arguments(name, scope)
        for function in self._chosen(symbol, explicit, object, values, name.where, scope):
            if not function.is_kernel:
                self._function(function)
            elif not _is_known(function):
                raise SourceError(name.where, f"it would be '{function}'")
            else:
                self.unit.file.kernels.setdefault(function, name.where)
        return True

    def _chosen(
        self,
        found: Overloads,
        explicit: list[object] | None,
        object: tree.Expression | None,
        values: list[tree.Expression] | None,
        where: Token,
        scope: Scope,
    ) -> Iterable[Function]:
        """The overloads that a call may mean. There can be several, since an `UNKNOWN` argument fits them all."""
        if values is None:
            function = deduction.function_of_type(found, explicit, None, where)
            if function is None:
                self.missed.report(where, "its template arguments are not all given")
            return [function] if function else []
        resolution = overloads.Resolution(values, where, scope, object, explicit).consider(found.candidates)
        if not resolution.viable:
            generic = [each for each in found.candidates if isinstance(each, Template)]
            if len(generic) == 1:  # the arguments of a program that compiles must fit, whatever hipc makes of them
                return [deduction.for_call(generic[0], explicit, values, where)]
            resolution.best(found.name)  # raises the error that says why none fits
        return [each.function for each in resolution.undominated()]


def _is_known(kernel: Function) -> bool:
    """Whether it is free of stand-ins for the types of host code."""
    stands_in = UNKNOWN.name in str(kernel) or lookup.HOST_SHAPES in str(kernel)
    return not stands_in and not any(map(types.is_dependent, kernel.arguments))


def _runs_unnamed(name: str, cls: Class) -> bool:
    """Whether a member function can run though no call names it: an operator, a constructor, or an override."""
    return not name.isidentifier() or name in _CALLED_UNSEEN or _is_virtual(name, cls)


def _is_virtual(name: str, cls: Type) -> bool:
    assert isinstance(cls, Class)
    is_own = any("virtual" in each.words for each in classes.declares(cls, name))
    return is_own or any(_is_virtual(name, base.type) for base in classes.members_of(cls).bases)


def _is_in_library(candidate: Candidate) -> bool:
    return isinstance(candidate, Function | Template) and candidate.scope.horizon == LIBRARY


def _is_walked_by_call(candidate: Candidate) -> bool:
    """An ordinary function has been walked already if it needs to be, and the library launches nothing."""
    if _is_in_library(candidate):
        return False
    return not isinstance(candidate, Function) or bool(candidate.owner) or templates.is_instantiated(candidate.scope)
