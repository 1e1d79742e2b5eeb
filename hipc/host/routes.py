"""The routes by which host code might come to a kernel template, as far as its text alone shows them.

A name *leads* to a kernel if it is a kernel template's, or that of a template whose text holds a name that leads to
one. In

    template <class T> void launch(T *data) { scale<<<1, 1>>>(data); }
    struct Job { template <class T> Job(T *data) { launch(data); } };

`scale` and `launch` lead, and so does `Job`, whose constructor has no name of its own. `instances` follows
these names.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from hipc.base.source import Token
from hipc.parsing import outline
from hipc.parsing.cursor import Cursor
from hipc.parsing.dependent_text import DependentText
from hipc.parsing.outline import CONSTRUCTOR, Declaration
from hipc.parsing.spans import Run, Span
from hipc.preprocessor.host_only import HostOnlyText

CALL = "operator()"
SWAP = "swap"  # which the standard library's algorithms call


class Routes:
    def __init__(self, kernels: set[str], declarations: list[Declaration]) -> None:
        self.kernels, self.leading = kernels, set(kernels)
        everything = [each for declaration in declarations for each in outline.with_members(declaration)]
        generic = [each for each, in_template in everything if in_template]
        self._spread([(_names(each), set(each.span.texts)) for each in generic], everything)
        generic = [each for each in generic if self.leads(each.span)]
        # The function templates that run though no call names them: constructors, conversions, operators and `swap`.
        self.nameless = [
            each for each in generic if _is_nameless_template(each) and any(self.uses(after_parameters(each)))
        ]
        self.has_constructors = any(CONSTRUCTOR in each.names for each in self.nameless)
        self.initializers: dict[str, list[Span]] = defaultdict(list)  # of the variables that templates make
        self.defaults: dict[Token, Span] = {}  # the default arguments that may lead, by each of their tokens
        for each, _ in everything:
            if each.is_function and self.leads(parameters(each)):
                for span in _default_arguments(each):
                    self.defaults.update(dict.fromkeys(span.run.tokens[span.start : span.end], span))
        for each in generic:
            if _is_variable(each):
                run = each.span.run
                start = min(run.find(each.name_at, "=", "{", ";"), each.span.end)
                self.initializers[each.names[0]].append(Span(run, start, each.span.end))
        # A function object may be called under any name, so with one about, every call must be looked at.
        holders = [each for each in declarations if self.leads(each.span) and any(map(self.leads, _lambdas(each.span)))]
        self.follows_objects = CALL in self.leading or bool(holders)
        has_call_templates = any(CALL in each.names for each in self.nameless)
        self.has_generic_objects = has_call_templates or bool(holders)
        # These can even be called from a function that holds no leading name.
        self.has_roaming_objects = has_call_templates or any(not each.body for each in holders)

    def _spread(self, generic: list[tuple[set[str], set[str]]], everything: list[tuple[Declaration, bool]]) -> None:
        """`generic` has the names and the words of each template. A class leads if a nameless member does."""
        for declaration, in_template in everything:
            body = None if in_template else outline.class_body(declaration)
            if body and "template" in body.texts:
                for member, _ in outline.with_members(declaration):
                    if CONSTRUCTOR in member.names and _is_nameless_template(member):
                        generic.append((set(declaration.names[:1]), set(member.span.texts)))
        while found := [
            names for names, words in generic if not self.leading.isdisjoint(words) and not self.leading >= names
        ]:
            self.leading.update(*found)

    def leads(self, span: Span) -> bool:
        return not self.leading.isdisjoint(span.texts)

    def uses(self, span: Span) -> Iterator[int]:
        """Where the text has a kernel's name, or what looks like a use of another name that leads to one."""
        if not self.leads(span):
            return
        texts = span.run.texts
        for at in range(span.start, span.end):
            if texts[at] in self.kernels or (texts[at] in self.leading and texts[at + 1] in ("<", "(")):
                yield at

    def hidden_launches(self, text: DependentText) -> Iterator[tuple[Token, str]]:
        """The uses that were skipped because a macro such as `__CUDA_ARCH__` is defined, each with that macro."""
        for tokens, macro in HostOnlyText(text.tracker, self.leading).pieces():
            texts = ["", *(token.text for token in tokens), ""]
            for before, token, after in zip(texts, tokens, texts[2:], strict=False):
                words = text.tracker.expansions(token.text)
                is_use = token.text in self.kernels or after in ("<", "(") or len(words) > 1
                if is_use and before != "void" and not self.leading.isdisjoint(words):
                    yield token, macro


def opens_lambda(run: Run, at: int) -> bool:
    return run.texts[at] == "[" and not run.is_identifier(at - 1) and run.texts[at - 1] not in (")", "]", "auto")


def generic_lambda(run: Run, at: int) -> Span | None:
    """The body of the generic lambda that starts here, if one does."""
    if not opens_lambda(run, at):
        return None
    after = run.after(at)
    is_generic = run.texts[after] == "<" or (run.texts[after] == "(" and "auto" in run.inside(after).texts)
    return run.inside(brace) if is_generic and run.texts[brace := run.find(at, "{")] == "{" else None


def _lambdas(span: Span) -> Iterator[Span]:
    """The bodies of its generic lambdas."""
    run = span.run
    return filter(None, (generic_lambda(run, at) for at in range(span.start, span.end) if run.texts[at] == "["))


def parameters(function: Declaration) -> Span:
    run, at = function.span.run, function.name_at
    if CALL in function.names:
        at = run.after(run.find(at, "("))
    at = run.find(at, "(", ";")
    return run.inside(at) if run.texts[at] == "(" else Span(run, at, at)


def after_parameters(function: Declaration) -> Span:
    return Span(function.span.run, parameters(function).end, function.span.end)


def _default_arguments(function: Declaration) -> Iterator[Span]:
    cursor = Cursor(parameters(function))
    while cursor.until("=") and not cursor.done:
        start = cursor.at + 1
        cursor.list_item()
        yield Span(cursor.run, start, cursor.at)


def _names(declaration: Declaration) -> set[str]:
    """What it declares, and for a member that is defined outside its class, the class."""
    owner = [declaration.span.run.texts[declaration.name_at]] if declaration.owner_end >= 0 else []
    return {*declaration.names, *owner}


def _is_variable(declaration: Declaration) -> bool:
    is_type = outline.class_body(declaration) or not declaration.words.isdisjoint({"using", "typedef"})
    return declaration.name_at >= 0 and not declaration.is_function and not is_type


def _is_nameless_template(declaration: Declaration) -> bool:
    name = "".join(declaration.names[:1])
    if not declaration.body or not name or (name.isidentifier() and name != SWAP):
        return False
    texts, start, name_at = declaration.span.run.texts, declaration.span.start, declaration.name_at
    headers = sum(texts[at] == "template" and texts[at + 2] != ">" for at in range(start, name_at))
    of_its_class = 1 if "<" in texts[name_at : max(declaration.owner_end, 0)] else 0
    return headers > of_its_class
