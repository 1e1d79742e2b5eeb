"""The body of a virtual call's dispatcher, which `hipc.cxx.virtuals` describes.

It is written last, by lowering or under `-dc` by the linker, since only then are all the classes known.
"""

from __future__ import annotations

from collections.abc import Mapping

from hipc import ir
from hipc.ir.primitives import PRIMITIVES


def define(dispatcher: ir.Function, thunks: Mapping[int, ir.Function]) -> None:
    """Switch on the object's mark. One that is none of these, as that of an object from the host is, traps."""
    where, result = dispatcher.where, dispatcher.result
    this = next(each for each in dispatcher.parameters if each.name == "this")

    def returning(work: ir.Instruction, value: ir.Value) -> ir.Block:
        return ir.Block([work, ir.Return("void", [] if result == "void" else [value], where, [])])

    calls = [ir.Call(result, [thunk, *dispatcher.parameters], where) for thunk in thunks.values()]
    cases = [returning(call, call) for call in calls]
    nothing = ir.Constant(result, 0.0 if result.startswith("f") else 0)
    unknown = returning(ir.Primitive("void", [], where, PRIMITIVES["trap"]), nothing)
    mark = ir.Load("i64", [this], where, size=8, alignment=8)
    switch = ir.Switch("void", [mark, *(ir.Constant("i64", each) for each in thunks)], where, [unknown, *cases])
    dispatcher.blocks = [ir.Block([mark, switch]), *cases, unknown]
