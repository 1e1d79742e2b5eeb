"""Tags tokens and feeds them to the LALR automaton, one piece of a declaration or statement at a time.

Where C++ is ambiguous the tag decides, and the tag comes from two sources: sema, which knows what a name means in the
current scope, and the automaton's state, which knows whether an operand, a type or a declarator can come next.
Constructs that hinge on such a decision (qualified names with template arguments, casts, parameter lists) are read
here, by recursion, and reach the grammar as one token.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any, Literal, Protocol, TypeVar

from hipc.base.diagnostics import FatalError, SourceError, unsupported
from hipc.base.source import CHARACTER, NAME, NUMBER, PUNCTUATOR, STRING, Token
from hipc.parsing import keywords, syntax, tables
from hipc.parsing.callbacks import Tagged
from hipc.parsing.cursor import Cursor, ParseError
from hipc.parsing.outline import CONVERSION, DESTRUCTOR, operator_name
from hipc.parsing.spans import MAX_NESTING, Span

T = TypeVar("T")

# A "type" is only ever followed by `<` if it is a template. A "template" is one of functions or variables.
Kind = Literal["type", "template", "value", "unknown"]


class Oracle(Protocol):
    """What the parser asks of sema, about the scope that it is reading."""

    lenient: bool  # whether an unknown name is taken for a type's where only a type can stand

    def classify(self, name: syntax.Name) -> Kind: ...

    def is_member_template(self, access: syntax.Member) -> bool: ...

    def undeclared(self, name: syntax.Name) -> SourceError: ...

    def with_parameter(self, parameter: syntax.TypeId) -> Oracle: ...


_TERMINALS = {
    text: terminal
    for terminal, texts in {
        "FUNDAMENTAL": keywords.FUNDAMENTAL,
        "SPECIFIER": keywords.SPECIFIERS - {"explicit"},
        "BINARY": ("/", "%", "<", "<=", ">=", "==", "!=", "^", "|", "||", ".*", "->*"),
        "COMPOUND": ("+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="),
        "SIGN": "+-",
        "NOT": "!",
        "STEP": ("++", "--"),
        "AMPERSANDS": ("&", "&&"),
        "STAR": "*",
        "ARROW": ("->",),
        "DOT": ".",
        "DOTS": ("...",),
        "COMMA": ",",
        "EQUALS": "=",
        "QUESTION": "?",
        "COLON": ":",
        "BRACE": "{",
        "CLOSE": ")",
        "CLOSE_BRACE": "}",
        "CLOSE_BRACKET": "]",
        "(the end)": (";", ""),
    }.items()
    for text in texts
}
_WANTED = {
    "PRIMARY": "an expression", "TYPE": "a type", "CLOSE": "')'", "CLOSE_BRACKET": "']'", "CLOSE_BRACE": "'}'",
    "COLON": "':'", "NAME": "a name", "PARAMETERS": "'('", "OPEN": "'('", "EQUALS": "'='",
}  # fmt: skip
CONSTRAINT = "(constraint)"  # the attribute that stands for the concept in `Concept auto`
_PLACEHOLDERS = ("auto", "decltype")
_STARTS_NAME = keywords.TYPE_OPERATORS | {"::", "operator"}
# How many operands can be types, where the others are values that may look like types: `float(int(x))`.
_TYPE_OPERANDS = {"__builtin_bit_cast": 1, "noexcept": 0}
_TRAILING_WORDS = keywords.SPECIFIERS | {"&", "&&", "noexcept", "throw", "override", "final"}


class Parser(Cursor):
    def __init__(self, span: Span, scope: Oracle, name_at: int = -1) -> None:
        super().__init__(span)
        self.scope = scope
        self.name_at = name_at  # the start of a name that is known to be a declarator's
        self.unknown: syntax.Name | None = None  # an undeclared name, which is the likely cause of a syntax error
        self._automaton = tables.automaton()
        self._attributes: list[syntax.Attribute] = []
        self._depth = 0
        # Ambiguous text is read twice. Remembering names and failed attempts keeps the cost linear as it nests.
        self._names: dict[int, tuple[syntax.Name, Kind, int]] = {}
        self._failed: set[tuple[int, str]] = set()

    # ---- Pieces

    def expression(self) -> syntax.Node:
        return self._parse("expression")  # type: ignore[no-any-return]

    def clause(self) -> syntax.Node:
        """An expression without a comma operator, or a list in braces."""
        return self._parse("clause")  # type: ignore[no-any-return]

    def operand(self, in_angles: bool = False) -> syntax.Node:
        return self._parse("operand", in_angles)  # type: ignore[no-any-return]

    def initializer(self) -> syntax.Initializer:
        return self._parse("initializer")  # type: ignore[no-any-return]

    def typed(self, start: str = "typed") -> syntax.TypeId:
        """Specifiers and a declarator, with any attributes among them."""
        outer = self._attributes
        self._attributes = []
        try:
            typed: syntax.TypeId = self._parse(start)
            typed.attributes = self._attributes
        finally:
            self._attributes = outer
        return typed

    def next_declarator(self, first: syntax.TypeId, first_name_at: int) -> syntax.TypeId:
        """What follows a comma in the declaration that began with `first`."""
        self._attributes = [attribute for attribute in first.attributes if attribute.index < first_name_at]
        declarator = syntax.Declarator() if self.peek() == ":" else self._parse("declarator")
        return syntax.TypeId((declarator.name or first).where, first.specifiers, declarator, self._attributes)

    def type_id(self) -> syntax.TypeId:
        typed = self.typed()
        if typed.declarator.name:
            raise ParseError(typed.where, f"expected only a type, without the name '{typed.name}'")
        return typed

    def parameter(self, in_angles: bool = False) -> syntax.TypeId:
        parameter = self.typed()
        if self.accept("="):
            parameter.default = self._value(in_angles)
        return parameter

    def argument(self, in_angles: bool = True, may_be_type: bool = True) -> syntax.Argument:
        """A type if the tokens can be one, else an expression."""
        start = self.at
        where = self.token
        typed = self.attempt(self._type_argument) if may_be_type and self.starts_type() else None
        value = typed or self._value(in_angles)
        span = Span(self.run, start, self.at)
        expands = bool(typed and typed.declarator.pack) or self.accept("...")
        return syntax.Argument(where, value, span, expands)

    def _value(self, in_angles: bool) -> syntax.Node:
        """An item of a list. Between angle brackets, a `>` ends it."""
        return self.operand(in_angles) if in_angles else self.clause()

    def arguments(self, closer: str, types: int | None = None) -> list[syntax.Argument]:
        """The rest of a list after its opening bracket. Only the first `types` items can be types."""
        found: list[syntax.Argument] = []
        while not self.accept(closer):
            if found:
                self._comma_before(closer)
            found.append(self.argument(closer == ">", may_be_type=types is None or len(found) < types))
        return found

    def _comma_before(self, closer: str) -> None:
        """Step over the comma between two items. Without one, the error asks for the list's closing bracket."""
        if not self.accept(","):
            raise self.expected(f"'{closer}'")

    def attempt(self, read: Callable[[], T]) -> T | None:
        """Read something if it is there, and otherwise stay put."""
        key = self.at, read.__name__
        if key not in self._failed:
            try:
                return read()
            except ParseError:
                self._failed.add(key)
                self.at = key[0]
        return None

    def starts_type(self, ahead: int = 0) -> bool:
        start = self.at
        text = self.texts[start + ahead]
        if text in keywords.STARTS_TYPE or (text == "[" and self.texts[start + ahead + 1] == "["):
            return True
        if text not in _STARTS_NAME and not self.run.is_identifier(start + ahead):
            return False
        if text == "::" and self.texts[start + ahead + 1] in ("new", "delete"):
            return False
        self.at += ahead
        kind = self.name()[1]
        follower = self.peek()
        self.at = start
        return kind == "type" or (kind == "template" and follower in _PLACEHOLDERS)

    def expected(self, what: str) -> SourceError:
        if self.unknown is None:
            return super().expected(what)
        error = self.scope.undeclared(self.unknown)
        return ParseError(error.where, error.message, error.notes)

    # ---- Feeding the automaton

    def _parse(self, start: str, in_angles: bool = False) -> Any:
        """Feed tokens for as long as the rule `start` accepts them, and return the syntax that was built."""
        automaton = self._automaton
        states = automaton.states
        stack = [automaton.starts[start]]
        values: list[Any] = []
        texts = self.texts
        tokens = self.tokens
        partners = self.run.partners
        enders = (")", ">") if in_angles else (")",)
        bracketed_until = 0  # before this index the parser is inside brackets, where no ender counts
        while True:
            at = self.at
            text = texts[at]
            acceptable = states[stack[-1]]
            if at >= bracketed_until:
                if text in enders or at >= self.end:
                    break
                bracketed_until = partners.get(at, -1) + 1
            if text in _TERMINALS:
                self.at = at + 1
                tagged: Tagged | None = Tagged(_TERMINALS[text], tokens[at])
            else:
                tagged = self._tag(text, acceptable, values)
            # LALR's merged lookaheads let a token cause reductions before it fails.
            if tagged and not automaton.feed(stack, values, tagged):
                break
        self.at = at
        automaton.feed(stack, values, tables.END)
        if stack[-1] == automaton.ends[start]:
            return values[-1]
        acceptable = states[stack[-1]]
        closer = _TERMINALS[texts[self.run.find(at)]]
        wanted = next((each for each in ("PRIMARY", "TYPE", closer, *_WANTED) if each in acceptable), "PRIMARY")
        raise self.expected(_WANTED[wanted])

    def _tag(self, text: str, acceptable: Container[str], values: list[Any]) -> Tagged | None:
        """Take the next token, with all that it must be read with. None for what the grammar does not see."""
        token = self.tokens[self.at]
        if (token.kind == NAME and text not in keywords.RESERVED) or text in _STARTS_NAME:
            return self._tag_name(acceptable, values)
        if text == "(":
            return self._tag_parenthesis(acceptable)
        if text in keywords.ATTRIBUTES or (text == "[" and self.peek(1) == "["):
            self._attributes += self.attributes()
            return None
        if text == "explicit":
            return self._tag_explicit()
        if text == "[" and "PARAMETERS" in acceptable and self._follows_auto():
            return Tagged("BINDINGS", self._bindings())
        if text in ("~", "template") and "PRIMARY" not in acceptable:
            return self._tag_name(acceptable, values)
        if text in keywords.CLASS_KEYS and "TYPE" in acceptable:
            return Tagged("TYPE", self._tag_specifier())
        if "PRIMARY" in acceptable and (tagged := self._tag_operand(text)):
            return tagged
        self.at += 1
        if text == "typename":
            return Tagged("TYPE", self.name()[0])
        if text == ">":
            if self.tokens[self.at] is token and token.text == ">>":  # a run holds `>>` twice
                self.at += 1
                return Tagged("BINARY", token)
            return Tagged("BINARY", token.respelled(PUNCTUATOR, ">"))
        if text == "<<" and self.peek() == "<":
            raise unsupported(token, "device-side launches")
        if text in keywords.REFUSED and ("PRIMARY" in acceptable or token.kind != NAME or text == "_Complex"):
            raise unsupported(token, keywords.REFUSED[text])
        if text == "#pragma":
            return None
        return Tagged({"<<": "BINARY", "[": "BRACKET", "~": "NOT", "sizeof": "SIZEOF"}.get(text, ""), token)

    def _tag_explicit(self) -> Tagged | None:
        """With a condition, it is kept as an attribute."""
        at = self.at
        token = self.take()
        if self.peek() != "(":
            return Tagged("SPECIFIER", token)
        self._attributes.append(syntax.Attribute(token, "explicit", self.group("("), at))
        return None

    def _follows_auto(self) -> bool:
        at = self.at - 1
        while self.texts[at] in ("&", "&&", "const", "volatile"):
            at -= 1
        return self.texts[at] == "auto"

    def _tag_parenthesis(self, acceptable: Container[str]) -> Tagged:
        if "CAST" in acceptable:
            where = self.token
            if self.peek(1) == "{":
                inside = Cursor(self.group("("))
                body = inside.group("{")
                inside.expect_end()
                return Tagged("PRIMARY", syntax.StatementExpression(where, body))
            if self.starts_type(1) and (target := self.attempt(self._parenthesized_type)):
                return Tagged("CAST", (where, target))
        elif "PARAMETERS" in acceptable:
            is_declared = self.name_at >= 0 and self.run.find(self.name_at, "(") == self.at
            plausible = self.peek(1) in (")", "...") or self.starts_type(1) or (is_declared and self.scope.lenient)
            if plausible and (signature := self.attempt(self._signature)):
                return Tagged("PARAMETERS", signature)
        return Tagged("OPEN", self.take())

    def _tag_operand(self, text: str) -> Tagged | None:
        start = self.at
        token = self.token
        if (token.kind == NUMBER and "_" not in text) or text in keywords.CONSTANTS:
            self.at += 1
            return Tagged("PRIMARY", syntax.Literal(token, [token]))
        if token.kind in (NUMBER, CHARACTER, STRING):
            return Tagged("PRIMARY", self._literal())
        if text == "[":
            if self.texts[self.run.after(start)] == "=":
                raise unsupported(token, "designators of array elements")
            return Tagged("PRIMARY", self._lambda())
        if text == "new":
            return Tagged("PRIMARY", self._new())
        if text == "delete":
            return self._delete()
        if text in keywords.NAMED_CASTS:
            self.at += 1
            self.expect("<")
            target = self.type_id()
            self.expect(">")
            return Tagged("NAMED_CAST", (token, target))
        if text == "sizeof":
            self.at += 1
            if self.accept("..."):
                text = "sizeof..."
            elif self.peek() == "(" and self.starts_type(1) and self.attempt(self._parenthesized_type) is not None:
                self.at = start + 1
            else:
                self.at = start
                return None
        elif text in ("alignof", "noexcept") or text in keywords.TRAITS:
            self.at += 1
        else:
            return None
        self.expect("(")
        return Tagged("PRIMARY", syntax.Trait(token, text, self.arguments(")", _TYPE_OPERANDS.get(text))))

    def _literal(self) -> syntax.Node:
        """A character, adjacent strings, or a number with a user's suffix."""
        first = self.take()
        if first.kind == NUMBER:
            digits, _, suffix = first.text.partition("_")
            return syntax.UserLiteral(first, [first.respelled(NUMBER, digits)], f"_{suffix}")
        tokens = [first]
        suffix = ""
        while True:
            if self.peek().startswith("_") and self.run.is_identifier(self.at) and not self.token.spaced:
                suffix = self.take().text
            if first.kind != STRING or self.token.kind != STRING:
                break
            tokens.append(self.take())
        return syntax.UserLiteral(first, tokens, suffix) if suffix else syntax.Literal(first, tokens)

    # ---- Names

    def _tag_name(self, acceptable: Container[str], values: list[Any]) -> Tagged | None:
        at = self.at
        if self.texts[at - 1] in (".", "->") and "TYPE" not in acceptable:
            return Tagged("NAME", self._member_name(values))
        if self.texts[at] == "requires" and at != self.name_at and (tagged := self._tag_requires(acceptable)):
            return tagged
        if "NAME" not in acceptable and "TYPE" not in acceptable:
            return Tagged("", None)
        if self.texts[at] == "::" and self.peek(1) == "new":
            return Tagged("PRIMARY", self._new())
        if self.texts[at] == "::" and self.peek(1) == "delete":
            return self._delete()
        if at == self.name_at or "TYPE" not in acceptable:
            name, kind = self.declared_name(), "value"
        else:
            name, kind = self.name()
        if self.texts[self.at] == "::" and self.peek(1) == "*":
            self.at += 1
            return Tagged("MEMBER_STAR", (self.take(), name))
        if kind == "template" and self.peek() in _PLACEHOLDERS:  # a concept's name
            self._attributes.append(syntax.Attribute(name.where, CONSTRAINT, Span(self.run, at, self.at), at))
            return None
        if kind == "unknown" and self.scope.lenient and "PRIMARY" not in acceptable:
            self._skip_rest_of_name()
            kind = "type"
        return Tagged("TYPE" if kind == "type" else "NAME", name)

    def _tag_requires(self, acceptable: Container[str]) -> Tagged | None:
        """None where `requires` is an ordinary name, as it may be before C++20."""
        start = self.at + 1
        if "PRIMARY" not in acceptable:  # a requires-clause ends a trailing return type
            return None if self.texts[start] in (";", ",", ")", "=", "[") else Tagged("", None)
        brace = self.run.after(start) if self.texts[start] == "(" else start
        if self.texts[brace] != "{":
            return None
        where = self.token
        self.at = brace
        return Tagged("PRIMARY", syntax.Requires(where, Span(self.run, start, brace), self.group("{")))

    def _skip_rest_of_name(self) -> None:
        """Step over the template arguments and members that follow an unknown name."""
        while True:
            if self.peek() == "::":
                self.at += 2
            elif self.peek() == "<" and (end := self.run.after_angles(self.at)):
                self.at = end
            else:
                return

    def name(self) -> tuple[syntax.Name, Kind]:
        """A name in use, and what it means."""
        start = self.at
        if start in self._names:
            name, kind, self.at = self._names[start]
        else:
            name = self.declared_name()
            kind = self.scope.classify(name)
            self._names[start] = name, kind, self.at
        if kind == "unknown" and self.peek() != "(":
            self.unknown = self.unknown or name
        return name, kind

    def declared_name(self) -> syntax.Name:
        """A name whose last part need not be known."""
        at = self.at
        if self.texts[at + 1] not in ("<", "::") and self.run.is_identifier(at) and self.texts[at] not in _STARTS_NAME:
            self.at = at + 1
            return syntax.Name(self.tokens[at], self.texts[at])
        qualifier = syntax.Name(self.take(), "") if self.peek() == "::" else None
        while True:
            is_template = self.accept("template")
            name = self._simple_name(qualifier)
            if self.peek() == "<" and (is_template or self._is_template(name)):
                name = self._with_arguments(name)
            if self.peek() != "::" or name.text == CONVERSION or self.peek(1) == "*":
                return name
            self.at += 1
            qualifier = name

    def _is_template(self, name: syntax.Name) -> bool:
        """An unknown name in `name<...>(` is a template's, for argument-dependent lookup to find [temp.names]."""
        kind = self.scope.classify(name)
        if kind == "unknown" and name.qualifier is None and not self.scope.lenient:
            return self.texts[self.run.after_angles(self.at) or self.at] == "("
        return kind in ("type", "template")

    def _simple_name(self, qualifier: syntax.Name | None) -> syntax.Name:
        where = self.token
        text = self.peek()
        if text == "operator":
            text, self.at = operator_name(self.texts, self.at)
            return syntax.Name(where, text, qualifier, None, self.typed("simple_type") if text == CONVERSION else None)
        if text in keywords.TYPE_OPERATORS:
            self.at += 1
            return syntax.Name(where, text, qualifier, None, self.group("("))
        if self.accept("~"):
            self.identifier()
            self.at = self.run.after_template_arguments(self.at)
            return syntax.Name(where, DESTRUCTOR, qualifier)
        return syntax.Name(self.identifier(), text, qualifier)

    def _with_arguments(self, name: syntax.Name) -> syntax.Name:
        self._depth += 1
        try:
            if self._depth > MAX_NESTING:
                raise FatalError(self.token, f"template arguments are nested more than {MAX_NESTING} deep")
            self.expect("<")
            return syntax.Name(name.where, name.text, name.qualifier, self.arguments(">"))
        finally:
            self._depth -= 1

    def _member_name(self, values: list[Any]) -> syntax.Name:
        if self.peek() == "template" or self.peek(1) == "::":
            return self.declared_name()
        start = self.at
        name = self._simple_name(None)
        end = self.run.after_angles(self.at) if self.peek() == "<" else None
        if end and self.texts[end] == "::":
            self.at = start
            return self.declared_name()
        # Typing the object is slow, so it is done only if a call could follow: `a.b < c > (d)`.
        if end and self.texts[end] == "(" and len(values) > 1 and isinstance(values[-2], syntax.Node):
            access = syntax.Member(name.where, values[-2], self.texts[start - 1] == "->", name)
            if self.scope.is_member_template(access):
                return self._with_arguments(name)
        return name

    # ---- What reaches the grammar as one token

    def _parenthesized_type(self) -> syntax.TypeId:
        self.expect("(")
        typed = self.type_id()
        if typed.signature:  # `(T())` makes a value
            raise self.expected("an expression")
        self.expect(")")
        return typed

    def _type_argument(self) -> syntax.TypeId:
        typed = self.type_id()
        if self.peek() not in (",", ">", ")", "...") and not self.done:
            raise self.expected("'>'")
        return typed

    def _signature(self) -> syntax.FunctionOf:
        signature = syntax.FunctionOf(self.take(), [])
        if self.peek() == "void" and self.peek(1) == ")":
            self.at += 1
        outer = self.scope
        try:
            while not self.accept(")"):
                if signature.parameters or signature.variadic:
                    self._comma_before(")")
                if self.accept("..."):
                    signature.variadic = True
                else:
                    signature.parameters.append(self.parameter())
                    last = signature.parameters[-1]
                    if last.declarator.pack and last.specifiers.type is None and "auto" not in last.specifiers.words:
                        last.declarator.pack, signature.variadic = False, True  # `int...` is `int, ...`
                    self.scope = self.scope.with_parameter(last)
            return self._trailer(signature)
        finally:
            self.scope = outer

    def _trailer(self, signature: syntax.FunctionOf) -> syntax.FunctionOf:
        while True:
            self._attributes += self.attributes()
            if self.peek() in _TRAILING_WORDS:
                signature.words.append(self.peek())
                self.at += 1
                if signature.words[-1] in ("noexcept", "throw") and self.peek() == "(":
                    signature.noexcept = self.group("(")
            elif self.accept("->"):
                signature.result = self.typed()
            elif self.accept("requires"):
                signature.constraint = self.constraint()
            else:
                return signature

    def _bindings(self) -> list[Token]:
        names = Cursor(self.group("["))
        found = [names.identifier()]
        while names.accept(","):
            found.append(names.identifier())
        names.expect_end()
        return found

    def _tag_specifier(self) -> syntax.TagSpecifier:
        key = self.take()
        scoped = key.text == "enum" and (self.accept("class") or self.accept("struct"))
        attributes = self.attributes()
        name = self.declared_name() if self.peek() == "::" or self.run.is_identifier(self.at) else None
        self.accept("final")
        bases = self.until("{", ";") if self.accept(":") else None
        body = self.group("{") if self.peek() == "{" or not name else None
        while body and self.peek() in ("__attribute__", "__align__"):
            attributes += self.attributes()
        where = name.where if name else key
        return syntax.TagSpecifier(where, key.text, name, scoped, attributes, bases, body, self.peek() == ";")

    def _lambda(self) -> syntax.Lambda:
        where = self.take()
        captures: list[syntax.Capture] = []
        while not self.accept("]"):
            if captures:
                self._comma_before("]")
            token = self.token
            by_reference = self.accept("&")
            if self.peek() in (",", "]") or self.accept("="):
                captures.append(syntax.Capture(token, "", by_reference))
            elif self.accept("this") or (self.accept("*") and self.accept("this")):
                captures.append(syntax.Capture(token, "this", token.text != "*"))
            else:
                name = self.identifier()
                self.accept("...")
                has_value = self.accept("=") or self.peek() in ("(", "{")
                captures.append(syntax.Capture(name, name.text, by_reference, self.clause() if has_value else None))
        signature = self._up_to_lambda_body() if self.peek() == "<" else self.lambda_signature()
        return syntax.Lambda(where, captures, signature, self.group("{"))

    def _up_to_lambda_body(self) -> Span:
        start = self.at
        self.until("{", "requires")
        while self.accept("requires"):
            self.constraint()
            self.until("{", "requires")
        return Span(self.run, start, self.at)

    def lambda_signature(self) -> syntax.FunctionOf:
        signature = self._trailer(syntax.FunctionOf(self.token, []))
        return self._signature() if self.peek() == "(" else signature

    def _new(self) -> syntax.Node:
        is_global = self.accept("::")
        where = self.take()
        if self.peek() != "(" and self.scope.lenient:  # of host code's `new`, only the type matters
            star = syntax.PointerTo(where.respelled(PUNCTUATOR, "*"), [])
            target = syntax.TypeId(where, self.typed("simple_type").specifiers, syntax.Declarator(None, [star]))
            while self.peek() in ("(", "[", "{"):
                self.at = self.run.after(self.at)
            return syntax.Cast(where, "(", target, syntax.Dots(where))
        placement = self.initializer().items if self.peek() == "(" and not self._is_parenthesized_type() else []
        target = self._parenthesized_type() if self.peek() == "(" else self.typed("simple_type")
        lengths: list[syntax.Node | None] = []
        while self.accept("["):
            lengths.append(None if self.peek() == "]" else self.expression())
            self.expect("]")
        inner = [syntax.ArrayOf(where, length) for length in reversed(lengths[1:])]
        target.declarator.derivations = [*target.declarator.derivations, *inner]
        array = syntax.ArrayOf(where, lengths[0]) if lengths else None
        initializer = self.initializer() if self.peek() in ("(", "{") else None
        return syntax.New(where, target, array, initializer, placement, is_global)

    def _is_parenthesized_type(self) -> bool:
        start = self.at
        found = self.attempt(self._parenthesized_type) if self.starts_type(1) else None
        self.at = start
        return found is not None

    def _delete(self) -> Tagged:
        """The operator, spelled as one token."""
        spelling = "::delete" if self.accept("::") else "delete"
        where = self.take()
        if self.peek() == "[" and self.peek(1) == "]":
            self.at += 2
            spelling += "[]"
        return Tagged("NOT", where.respelled(PUNCTUATOR, spelling))
