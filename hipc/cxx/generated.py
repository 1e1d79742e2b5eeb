"""C++ text that the compiler writes for itself, such as the meaning of an assembly instruction."""

from __future__ import annotations

from hipc.base.source import SourceFile, Token
from hipc.cxx import expressions, lookup
from hipc.model import tree
from hipc.model.symbols import LIBRARY, Namespace, Scope, Symbol
from hipc.parsing.spans import Run
from hipc.preprocessor import lexer


def expression(text: str, namespace: str, names: dict[str, Symbol], where: Token, user: Scope) -> tree.Expression:
    """The meaning of an expression that sees a namespace of the library and `names`, and is located at `where`."""
    home = lookup.in_library(namespace, user, where)
    assert isinstance(home, Namespace)
    scope = Scope(home, names).at(LIBRARY)
    tokens = [where.respelled(token.kind, token.text) for token in lexer.tokenize(SourceFile("", text))]
    return expressions.check(lookup.parser(Run(tokens).whole, scope).expression(), scope)
