"""The run-time checks that hipc's own passes add to a module, which fail as a user's `assert` does."""

from __future__ import annotations

from hipc import ir
from hipc.base.source import Token, encode
from hipc.ir.primitives import PRIMITIVES


def fail_if(module: ir.Module, is_wrong: ir.Value, message: str, where: Token) -> ir.Call:
    """A call that stops the kernel if an i1 is true. The function that it calls is added to the module."""
    condition = ir.Parameter("i1", "is_wrong")
    source = where.site.source
    line = ir.Constant("i32", source.position(where.site.offset)[0])
    operands = [_text(module, message, where), _text(module, source.name, where), line, _text(module, "", where)]
    done = ir.Block([ir.Return("void", [], where, [])])
    fail = ir.Block([ir.Primitive("void", operands, where, PRIMITIVES["assert_fail"])])
    fail.instructions.append(ir.Jump("void", [], where, [done]))
    test = ir.Block([ir.Branch("void", [condition], where, [fail, done])])
    symbol = f"assertion.{len(module.functions)}"
    function = ir.Function(symbol, symbol, "void", [condition], where, [], [test, fail, done], "always")
    module.functions.append(function)
    return ir.Call("void", [function, is_wrong], where)


def _text(module: ir.Module, text: str, where: Token) -> ir.Value:
    data = encode(text) + b"\0"
    made = ir.Global(f"assertion.g{len(module.globals)}", "", "global", len(data), 1, where, data, read_only=True)
    module.globals.append(made)
    return made
