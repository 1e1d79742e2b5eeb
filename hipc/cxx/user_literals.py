"""User-defined literals [lex.ext], as calls of their literal operators."""

from __future__ import annotations

from hipc.base.diagnostics import SourceError, unsupported
from hipc.base.source import CHARACTER, STRING, encode
from hipc.cxx import calls, expressions, lookup
from hipc.model import tree, types
from hipc.model.symbols import Function, Overloads, Scope, Template
from hipc.parsing import syntax


def check(node: syntax.UserLiteral, scope: Scope) -> tree.Expression:
    where, token = node.where, node.tokens[0]
    name = f'operator""{node.suffix}'
    found = lookup.unqualified(name, scope, where)
    if not isinstance(found, Overloads):
        raise SourceError(where, f"there is no literal operator for the suffix '{node.suffix}'")
    templates = [each for each in found.candidates if isinstance(each, Template)]
    if token.kind in (STRING, CHARACTER):
        values = [expressions.check(syntax.Literal(token, node.tokens), scope)]
        if isinstance(values[0].type, types.Array):
            if templates and len(templates) == len(found.candidates):
                raise unsupported(where, "a literal operator template for strings")
            values.append(tree.Constant(where, types.SIZE, values[0].type.count - 1))
        return calls.resolve(found, None, values, where, scope)

    # A number goes to the operator that takes its value, else to one that takes its spelling.
    taken = {each.type.parameters for each in found.candidates if isinstance(each, Function)}
    is_real = "." in token.text or ("p" if token.text[:2].lower() == "0x" else "e") in token.text.lower()
    type, suffix = (types.LONG_DOUBLE, "L") if is_real else (types.UNSIGNED_LONG_LONG, "ULL")
    if (type,) in taken:
        value = expressions.number(token.respelled(token.kind, token.text + suffix))
        return calls.resolve(found, None, [value], where, scope)
    spelling = encode(token.text)
    if templates:
        return calls.resolve(found, None, [], where, scope, [types.Value(types.CHAR, each) for each in spelling])
    return calls.resolve(found, None, [expressions.string(spelling, where)], where, scope)
