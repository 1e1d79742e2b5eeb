"""Statements [stmt.stmt]. Each is parsed and checked before the next is looked at, so the parser knows every name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from hipc.base.diagnostics import MAX_ERRORS, FatalError, SourceError
from hipc.base.source import Pragma, Token
from hipc.cxx import (
    assembly,
    calls,
    casts,
    constants,
    conversions,
    declarations,
    declarators,
    deduction,
    evaluator,
    expressions,
    initializers,
    lookup,
    ranges,
    special,
    variables,
)
from hipc.model import tree
from hipc.model.symbols import Broken, Function, Scope, Variable
from hipc.model.types import VOID, VOLATILE, Class, Enum, Reference
from hipc.parsing import outline, syntax
from hipc.parsing.cursor import MissingSemicolon
from hipc.parsing.parser import Parser
from hipc.parsing.spans import Run, Span

MAX_NESTING = 5000
MAX_CASE_RANGE = 4096

Statements = list[tree.Statement]


class AlreadyReported(FatalError):
    """A use of a name whose declaration failed."""


class Checker:
    """Checks the statements of one function."""

    parser: Parser
    scope: Scope

    def __init__(self, function: Function) -> None:
        self.function = function
        self.declared_result = function.type.result  # with any `auto` still in it
        self.labels: dict[str, tree.Label] = {}
        self.blocks: list[tree.Block] = []
        self.enclosing: list[tree.Loop | tree.Switch] = []
        self.unroll: int | None = None  # what a pragma asks of the next loop
        self.returned: set[Variable] = set()  # the locals that could be built in place of the result
        self.displaced: set[Variable] = set()  # those in whose lifetime something else is returned

    def function_body(self, span: Span, scope: Scope) -> tree.Block:
        self.parser = lookup.parser(span, scope)
        self.scope = scope
        block = self._block_of(span)
        for name, label in self.labels.items():
            if label.blocks is None:
                raise SourceError(label.where, f"there is no label '{name}' in this function")
        for variable in self.returned - self.displaced:
            variable.is_result = True
        return block

    @contextmanager
    def _nested(self, where: Token) -> Iterator[tree.Block]:
        """A new scope, and the block that its variables live in."""
        if len(self.blocks) > MAX_NESTING:
            raise FatalError(where, f"statements are nested more than {MAX_NESTING:,} deep")
        outer = self.scope, self.parser.scope
        self.scope = Scope(self.scope, block=True)
        if self.blocks and not outer[0].names and not outer[0].directives:
            self.scope.parent = outer[0].parent  # a lookup need not walk through blocks that declare nothing
        self.parser.scope = lookup.Names(self.scope)
        self.blocks.append(tree.Block(where, []))
        try:
            yield self.blocks[-1]
        finally:
            self.blocks.pop()
            self.scope, self.parser.scope = outer

    def _block_of(self, span: Span) -> tree.Block:
        with self._nested(span.where) as block:
            self.parser.at = span.start
            while self.parser.at < span.end:
                block.statements += self._recovering()
        self.parser.at = span.end + 1
        return block

    def _recovering(self) -> Statements:
        """After an error, go on with the next statement."""
        parser = self.parser
        start = self.parser.at
        errors = self.function.errors
        assert errors is not None
        parser.unknown = None
        try:
            return self.statement()
        except SourceError as error:
            if len(errors) >= MAX_ERRORS or self.scope.unit.depth > 50:
                raise
            if not isinstance(error, AlreadyReported):
                errors.append(error)
            parser.at = start
            self._mark_broken(outline.scan(parser.run, start), error)
            parser.skip_statement()
            if isinstance(error, MissingSemicolon) and parser.texts[start] not in ("if", "for", "do", "switch"):
                parser.at = min(parser.at, error.resume)
            parser.at = max(parser.at, start + 1)
            return []

    def _mark_broken(self, failed: outline.Declaration, error: SourceError) -> None:
        """Keep later uses of what a failed statement declares from raising further errors."""
        if not outline.is_declaration(failed):
            return
        for name in failed.names:
            declared = self.scope.names.get(name)
            if (
                not isinstance(declared, Variable)
                or declared.type.dependent
                or isinstance(declared.object, SourceError)
            ):
                self.scope.names[name] = Broken(AlreadyReported(error.where, error.message))

    def statement(self) -> Statements:
        parser = self.parser
        where = parser.token
        text = parser.peek()
        if text in _BY_KEYWORD:
            parser.at += 1
            return _BY_KEYWORD[text](self, where)
        if (text == "[" and parser.peek(1) == "[") or (
            text == "__attribute__" and parser.texts[parser.run.after(parser.at + 1)] == ";"
        ):
            start = parser.at
            if parser.attributes() and not parser.starts_type():
                return self.statement()
            parser.at = start
        if parser.peek(1) == ":" and parser.run.is_identifier(parser.at):
            parser.at += 2
            return self._place(self._label(where), where)
        if declarations.declare_alias_or_assertion(parser, self.scope):
            return []
        if head := self._declaration_head(("=", "(", "{", ",", ";")):
            return self._declaration(head)
        value = self._expression()
        parser.expect(";")
        return [tree.Evaluate(where, conversions.discard(value))]

    def _expression(self) -> tree.Expression:
        return expressions.check(self.parser.expression(), self.scope)

    def _substatement(self) -> tree.Statement:
        if self.parser.peek() == "{":
            return self._block_of(self.parser.group("{"))
        with self._nested(self.parser.token) as block:
            block.statements += self.statement()
        return block

    # ---- Declarations

    def _declaration_head(self, followers: tuple[str, ...]) -> syntax.TypeId | None:
        """What can be a declaration is one [stmt.ambig]."""
        parser = self.parser
        start = self.parser.at
        if not parser.starts_type():
            return None
        if parser.peek() in _ONLY_DECLARES:
            return parser.typed()
        head = parser.attempt(parser.typed)
        # Only a name in parentheses leaves doubt: `T(x).f()` is an expression.
        is_certain = parser.peek() in followers or parser.texts[parser.at - 1] not in (")", "]")
        if head and (head.name or head.declarator.bindings) and is_certain:
            return head
        parser.at = start
        return None

    def _declaration(self, head: syntax.TypeId) -> Statements:
        if head.declarator.bindings:
            node, direct = variables.read_initializer(self.parser)
            self.parser.expect(";")
            if node is None:
                raise SourceError(head.where, "a structured binding needs an initializer")
            if direct and isinstance(node, syntax.Initializer) and len(node.items) == 1:
                node = node.items[0]
            return ranges.declare(head, expressions.check(node, self.scope), self.scope)
        return [
            each for variable in declarations.simple(self.parser, head, self.scope, None) for each in begin(variable)
        ]

    def _condition(self) -> tuple[Statements, tree.Expression]:
        """An expression, or a declaration and the variable's value."""
        head = self._declaration_head(("=", "{"))
        if head is None:
            return [], self._expression()
        if not head.name or self.parser.peek() not in ("=", "{"):
            raise SourceError(head.where, "a declaration in a condition needs a name and an initializer")
        variable = variables.declare(self.parser, head, declarators.type_of(head, self.scope), self.scope, None)
        return begin(variable), expressions.variable(variable, head.where)

    def _header(self, block: tree.Block) -> tree.Expression:
        """`(initializer; condition)`, after `if` or `switch`."""
        parser = self.parser
        parser.expect("(")
        if parser.texts[parser.run.find(parser.at, ";")] == ";":
            block.statements += self.statement()
        declared, value = self._condition()
        block.statements += declared
        parser.expect(")")
        return value

    # ---- Selection

    def _if(self, where: Token) -> Statements:
        parser = self.parser
        at_compile_time = parser.accept("constexpr")
        with self._nested(where) as block:
            value = self._header(block)
            if not at_compile_time:
                condition = conversions.condition(value, self.scope)
                if_true = self._substatement()
                if_false = self._substatement() if parser.accept("else") else None
                block.statements.append(tree.If(where, condition, if_true, if_false))
            elif constants.truth(value, self.scope, "the condition of 'if constexpr'"):
                block.statements.append(self._substatement())
                if parser.accept("else"):
                    parser.skip_statement()
            else:
                parser.skip_statement()
                if parser.accept("else"):
                    block.statements.append(self._substatement())
        return [block]

    def _switch(self, where: Token) -> Statements:
        with self._nested(where) as block:
            value = conversions.promote(conversions.scalar_operand(self._header(block), self.scope))
            if not value.type.is_integer and not isinstance(value.type, Enum):
                raise SourceError(value.where, f"cannot switch on '{value.type}'")
            block.statements.append(self._with_body(tree.Switch(where, value, tree.Statement(where))))
        return [block]

    def _case(self, where: Token) -> Statements:
        switch = next((each for each in reversed(self.enclosing) if isinstance(each, tree.Switch)), None)
        if switch is None:
            raise SourceError(where, f"this '{where.text}' is not in a switch")
        keys: Sequence[int | None] = [None]
        if where.text == "case":
            first = self._case_value(switch)
            last = self._case_value(switch) if self.parser.accept("...") else first
            if last - first >= MAX_CASE_RANGE:
                raise FatalError(where, f"a range of cases can have at most {MAX_CASE_RANGE:,} values")
            keys = range(first, last + 1)
        self.parser.expect(":")
        if not switch.cases.keys().isdisjoint(keys):
            raise SourceError(where, "this case appears twice")
        label = tree.Label(where)
        switch.cases.update(dict.fromkeys(keys, label))
        return self._place(label, where)

    def _case_value(self, switch: tree.Switch) -> int:
        value = conversions.scalar_operand(expressions.check(self.parser.operand(), self.scope), self.scope)
        constants.integer(value, self.scope, "a case")
        return int(constants.value(conversions.change(value, switch.value.type), "a case"))

    def _label(self, name: Token) -> tree.Label:
        return self.labels.setdefault(name.text, tree.Label(name))

    def _place(self, label: tree.Label, where: Token) -> Statements:
        if label.blocks is not None:
            raise SourceError(where, f"the label '{where.text}' appears twice")
        label.blocks = tuple(self.blocks)
        return [label] if self.parser.peek() == "}" else [label, *self.statement()]

    # ---- Loops

    def _pragma(self, where: Token) -> Statements:
        assert isinstance(where, Pragma)
        directive, *count = where.words
        self.unroll = 1 if directive.text == "nounroll" else 0
        if count:
            parser = lookup.parser(Run(count).whole, self.scope)
            asked = constants.integer(expressions.check(parser.expression(), self.scope), self.scope, "an unroll count")
            self.unroll = min(max(asked, 1), (1 << 31) - 1)
        if self.parser.peek() not in ("for", "while", "do", "#pragma"):
            self.unroll = None
        return [] if self.parser.peek() == "}" else self.statement()

    def _loop(self, where: Token) -> tree.Loop:
        loop = tree.Loop(where, None, tree.Statement(where), unroll=self.unroll)
        self.unroll = None
        return loop

    def _with_body(self, statement: tree.Loop | tree.Switch) -> tree.Statement:
        self.enclosing.append(statement)
        try:
            statement.body = self._substatement()
        finally:
            self.enclosing.pop()
        return statement

    def _while(self, where: Token) -> Statements:
        self.parser.expect("(")
        return [self._tested_loop(self._loop(where), has_step=False)]

    def _for(self, where: Token) -> Statements:
        parser = self.parser
        loop = self._loop(where)
        parser.expect("(")
        with self._nested(where) as block:
            if self._has_semicolon():
                block.statements += self.statement()
                if self._has_semicolon():  # else that was the initializer of a range `for`
                    block.statements.append(self._tested_loop(loop, has_step=True))
                    return [block]
            head = parser.typed()
            parser.expect(":")
            sequence = expressions.check(parser.clause(), self.scope)
            parser.expect(")")
            setup, element = ranges.iterate(sequence, loop, self.scope)
            with self._nested(where) as body:
                body.statements += ranges.declare(head, element, self.scope)
                self._with_body(loop)
                body.statements.append(loop.body)
            loop.body = body
            block.statements += [*setup, loop]
        return [block]

    def _has_semicolon(self) -> bool:
        """Whether one comes before the bracket that closes the statement's header."""
        return self.parser.texts[self.parser.run.find(self.parser.at, ";")] == ";"

    def _tested_loop(self, loop: tree.Loop, has_step: bool) -> tree.Statement:
        parser = self.parser
        where = loop.where
        with self._nested(where) as body:
            if not has_step or parser.peek() != ";":
                declared, value = self._condition()
                loop.condition = conversions.condition(value, self.scope)
                if declared:  # the variable is made afresh on each round
                    body.statements += [
                        *declared,
                        tree.If(where, loop.condition, tree.Statement(where), tree.Break(where)),
                    ]
                    loop.condition = None
            if has_step:
                parser.expect(";")
                loop.step = None if parser.peek() == ")" else conversions.discard(self._expression())
            parser.expect(")")
            self._with_body(loop)
            body.statements.append(loop.body)
        loop.body = body
        return loop

    def _do(self, where: Token) -> Statements:
        loop = self._loop(where)
        self._with_body(loop)
        self.parser.expect("while")
        self.parser.expect("(")
        loop.condition = conversions.condition(self._expression(), self.scope)
        loop.tests_last = True
        self.parser.expect(")")
        self.parser.expect(";")
        return [loop]

    # ---- Jumps

    def _leave(self, where: Token) -> Statements:
        self.parser.expect(";")
        if where.text == "break":
            if not self.enclosing:
                raise SourceError(where, "this 'break' is not in a loop or a switch")
            return [tree.Break(where)]
        if not any(isinstance(each, tree.Loop) for each in self.enclosing):
            raise SourceError(where, "this 'continue' is not in a loop")
        return [tree.Continue(where)]

    def _goto(self, where: Token) -> Statements:
        label = self._label(self.parser.identifier())
        self.parser.expect(";")
        return [tree.Goto(where, label)]

    def _return(self, where: Token) -> Statements:
        parser = self.parser
        function = self.function
        scope = self.scope
        if parser.peek() == ";":
            node = None
        elif parser.peek() == "{":
            node = parser.clause()
        else:
            node = parser.expression()
        parser.expect(";")
        value = expressions.check(node, scope) if node else calls.nothing(where)
        if self.declared_result.dependent:
            deduced = (
                VOID
                if value.type.bare is VOID
                else deduction.placeholder(self.declared_result, value, node, scope, function.result_concept)
            )
            if not function.type.result.dependent and function.type.result is not deduced:
                raise SourceError(
                    where, f"this returns '{deduced}', but an earlier return gave '{function.type.result}'"
                )
            function.type = function.type.returning(deduced)
        type = function.type.result
        if (type.bare is VOID) != (value.type.bare is VOID):
            raise SourceError(where, f"'{function}' must return {'nothing' if type.bare is VOID else 'a value'}")
        if type.bare is VOID:
            return [tree.Return(where, value if node else None)]
        if not isinstance(type.bare, Class):
            return [tree.Return(where, initializers.initialize(type, value, scope))]
        local = self._returned_local(value, type.bare)
        if isinstance(value, tree.Named) and value.variable.storage == "local":
            moved = casts.cast("static_cast", value.type.reference(rvalue=True), value, where, scope)
            if not special.is_plain(value.type, where) and conversions.implicit(moved, type, scope):
                value = moved  # [class.copy.elision]
        return [tree.Return(where, initializers.initialize(type, value, scope), local)]

    def _returned_local(self, value: tree.Expression, cls: Class) -> Variable | None:
        """The variable that a `return` names, if it may be built in place. The rule is clang's."""
        statements = (each for block in self.blocks for each in block.statements)
        living = {each.variable for each in statements if isinstance(each, tree.Declare)}
        local = None
        is_alike = value.type.bare is cls and not value.type.qualifiers & VOLATILE
        if is_alike and isinstance(value, tree.Named) and value.variable in living:
            local = value.variable
            if local.alignment <= cls.alignment:
                self.returned.add(local)
        self.displaced |= living - {local}
        return local

    def _compound(self, where: Token) -> Statements:
        self.parser.at -= 1
        return [self._block_of(self.parser.group("{"))]

    def statement_expression(self, span: Span, scope: Scope) -> tree.Expression:
        outer = self.parser, self.scope
        self.parser = lookup.parser(span, scope)
        self.scope = scope
        try:
            block = self._block_of(span)
        finally:
            self.parser, self.scope = outer
        last = block.statements[-1] if block.statements else None
        result = calls.nothing(span.where)
        if isinstance(last, tree.Evaluate):
            value = last.expression.value if isinstance(last.expression, tree.Temporary) else last.expression
            result = value if value.type.bare is VOID else initializers.initialize(value.type.decayed(), value, scope)
            block.statements.pop()
        return tree.Sequence(span.where, result.type, block.statements, result, scoped=True)


_ONLY_DECLARES = frozenset(
    {"const", "static", "extern", "typedef", "constexpr", "struct", "class", "union", "enum", "__shared__"}
)
_BY_KEYWORD: dict[str, Callable[[Checker, Token], Statements]] = {
    ";": lambda checker, where: [],
    "{": Checker._compound,
    "#pragma": Checker._pragma,
    "asm": lambda checker, where: assembly.check(checker.parser, where, checker.scope),
    "break": Checker._leave,
    "case": Checker._case,
    "continue": Checker._leave,
    "default": Checker._case,
    "do": Checker._do,
    "for": Checker._for,
    "goto": Checker._goto,
    "if": Checker._if,
    "return": Checker._return,
    "switch": Checker._switch,
    "while": Checker._while,
}


def check_expression(node: syntax.StatementExpression, scope: Scope) -> tree.Expression:
    if scope.function is None or scope.function.checker is None:
        raise SourceError(node.where, "a statement expression must be inside a function")
    checker: Checker = scope.function.checker
    return checker.statement_expression(node.body, scope)


def begin(variable: Variable) -> Statements:
    """The statements that start the life of a variable just declared in a block, and arrange for its end."""
    variables.settle(variable)
    where = variable.where
    if "constexpr" in variable.words:
        evaluator.storage_of(variable)
    if variable.storage != "local":
        return []
    cleanup = None
    if not isinstance(variable.type, Reference):
        cleanup = special.destroy(tree.Named(where, variable.type, variable))
    if cleanup is None:
        return [tree.Declare(where, variable)]
    return [tree.Declare(where, variable), tree.Defer(where, cleanup, variable)]
