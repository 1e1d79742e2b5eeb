"""`new` and `delete` [expr.new, expr.delete]. The library's `operator new` gives null when the heap is full."""

from __future__ import annotations

from hipc.base.diagnostics import SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import (
    calls,
    classes,
    conversions,
    expressions,
    initializers,
    lookup,
    operators,
    special,
    variables,
    virtuals,
)
from hipc.model import tree
from hipc.model.symbols import Function, Overloads, Scope
from hipc.model.types import BOOL, CHAR, LONG, SIZE, VOID, Array, Class, Pointer, Type
from hipc.parsing import syntax

HEAP_ALIGNMENT = 16

Statements = list[tree.Statement]


def _functions(name: str, type: Type, is_global: bool, where: Token, scope: Scope) -> Overloads:
    """A class's own allocation or deallocation functions, or else the global ones."""
    cls = type.innermost()
    found = lookup.member(cls, name, where, scope) if isinstance(cls, Class) and not is_global else None
    found = found or lookup.member(scope.unit.file.root, name, where, scope)
    assert isinstance(found, Overloads)
    return found


def _takes_size(found: Overloads) -> bool:
    """Whether the usual one of these deallocation functions is told the size."""
    forms = {each.type.parameters[1:] for each in found.candidates if isinstance(each, Function)}
    return () not in forms and (SIZE,) in forms


def _cookie_size(element: Type, is_global: bool, where: Token, scope: Scope) -> int:
    """The room before an array for its length, which `delete[]` may need (Itanium C++ ABI, section 2.7)."""
    if special.needs_destruction(element) or _takes_size(
        _functions("operator delete[]", element, is_global, where, scope)
    ):
        return max(SIZE.size, element.alignment)
    return 0


def _size(count: int, where: Token) -> tree.Expression:
    return tree.Constant(where, SIZE, count)


def _bytes_on(pointer: tree.Expression, offset: int, type: Type) -> tree.Expression:
    start = conversions.change(pointer, CHAR.pointer())
    moved = tree.Binary(pointer.where, start.type, "+", start, tree.Constant(pointer.where, LONG, offset))
    return conversions.change(moved, type.pointer())


def _length_before(first: tree.Expression) -> tree.Expression:
    return tree.Dereference(first.where, SIZE, _bytes_on(first, -SIZE.size, SIZE))


def _store(target: tree.Expression, value: tree.Expression) -> tree.Statement:
    return tree.Evaluate(target.where, tree.Initialize(target.where, VOID, target, value))


def _unless_null(pointer: tree.Expression, statements: Statements) -> tree.Statement:
    """As an expression, so that the temporaries in it last as long as the full expression does."""
    where, nothing = pointer.where, calls.nothing(pointer.where)
    work = tree.Sequence(where, VOID, statements, nothing)
    return tree.Evaluate(where, conversions.choose(conversions.change(pointer, BOOL), work, nothing, where))


def _array_bytes(length: tree.Expression, element: Type, cookie: int) -> tree.Expression:
    """A size that would overflow becomes one that no heap can give."""
    where, most = length.where, (1 << 64) - 1
    fits = tree.Binary(where, BOOL, "<=", length, _size((most - cookie) // max(element.size, 1), where))
    data = tree.Binary(where, SIZE, "*", length, _size(element.size, where))
    return conversions.choose(
        fits, tree.Binary(where, SIZE, "+", data, _size(cookie, where)), _size(most, where), where
    )


# ---- new


def check_new(node: syntax.New, scope: Scope) -> tree.Expression:
    where = node.where
    type = expressions.deduced_type(node.type, None if node.array else node.initializer, scope)
    virtuals.require_concrete(classes.complete(type, where), where)
    placement = expressions.check_list(node.placement, scope)
    if node.array or isinstance(type, Array):
        return _new_array(node, type, placement, scope)
    address = _allocate("operator new", node, type, _size(type.size, where), placement, scope)
    declare, pointer = variables.hidden("", conversions.change(address, type.pointer()))
    if node.initializer:
        value: tree.Expression | None = expressions.construct(type, node.initializer, where, scope)
    else:
        value = initializers.default(type, where, scope)
    steps = [_store(tree.Dereference(where, type, pointer), value)] if value else []
    if steps and not _is_in_place(placement):
        steps = [_unless_null(pointer, steps)]
    return tree.Sequence(where, pointer.type, [declare, *steps], pointer)


def _is_in_place(placement: list[tree.Expression]) -> bool:
    return len(placement) == 1 and isinstance(placement[0].type.decayed(), Pointer)


def _allocate(
    name: str, node: syntax.New, type: Type, size: tree.Expression, placement: list[tree.Expression], scope: Scope
) -> tree.Expression:
    found = _functions(name, type, node.is_global, node.where, scope)
    address = calls.resolve(found, None, [size, *placement], node.where, scope)
    if _is_too_loose(address, type) and not _is_in_place(placement):
        return _call_library("allocate_aligned", [size, _size(type.alignment, node.where)], scope)
    return address


def _is_too_loose(call: tree.Expression, type: Type) -> bool:
    """Whether it is of the library's `operator new` or `delete`, whose blocks are not aligned enough for the type."""
    is_the_librarys = isinstance(call, tree.Call) and isinstance(call.callee, Function) and call.callee.in_library
    return is_the_librarys and type.alignment > HEAP_ALIGNMENT


def _call_library(name: str, values: list[tree.Expression], scope: Scope) -> tree.Expression:
    found = lookup.in_library(f"__hipc::{name}", scope, values[0].where)
    assert isinstance(found, Overloads)
    return calls.resolve(found, None, values, values[0].where, scope)


def _new_array(node: syntax.New, element: Type, placement: list[tree.Expression], scope: Scope) -> tree.Expression:
    where, initializer = node.where, node.initializer
    if initializer and initializer.items and not initializer.braced:
        raise SourceError(where, "an array's initializer needs braces")
    written = None
    if node.array is None:  # the array is in a typedef
        assert isinstance(element, Array)
        written, element = _size(element.count, where), element.element
    elif node.array.length:
        written = conversions.scalar(expressions.check(node.array.length, scope), SIZE, scope)
    listed = (
        expressions.construct(element.array(None), initializer, where, scope)
        if initializer and initializer.items
        else None
    )
    listed_count = listed.type.count if listed and isinstance(listed.type, Array) else 0
    if written is None and listed is None:
        raise SourceError(where, "this array needs a length")
    if isinstance(written, tree.Constant) and written.value < listed_count:
        raise SourceError(where, "too many initializers for this array")

    cookie = 0 if _is_in_place(placement) else _cookie_size(element, node.is_global, where, scope)
    declare_length, length = variables.hidden("", written or _size(listed_count, where))
    address = _allocate("operator new[]", node, element, _array_bytes(length, element, cookie), placement, scope)
    declare_first, first = variables.hidden("", conversions.move_pointer(address, cookie, element.pointer()))
    steps = [_store(_length_before(first), length)] if cookie else []
    if listed:
        steps.append(_store(tree.Dereference(where, listed.type, first), listed))
    if not listed or (written and not (isinstance(written, tree.Constant) and written.value == listed_count)):
        rest = initializers.zero(element, where, scope) if initializer else initializers.default(element, where, scope)
        if rest:
            declare_index, index = variables.hidden("", _size(listed_count, where))
            body = _store(operators.subscript(first, index, where, scope), rest)
            steps += [
                declare_index,
                tree.Loop(where, tree.Binary(where, BOOL, "<", index, length), body, _step("+", index)),
            ]
    return tree.Sequence(where, first.type, [declare_length, declare_first, _unless_null(first, steps)], first)


def _step(operator: str, index: tree.Expression) -> tree.Expression:
    assert isinstance(index, tree.Load)
    return tree.Update(index.where, SIZE, operator, index.source, _size(1, index.where), SIZE)


# ---- delete


def check_delete(spelling: str, operand: tree.Expression, where: Token, scope: Scope) -> tree.Expression:
    """`spelling` is the operator's: `delete`, with `::` before it or `[]` after it."""
    pointer = conversions.scalar_operand(operand, scope)
    if not isinstance(pointer.type, Pointer):
        raise SourceError(where, f"'delete' needs a pointer, not '{operand.type}'")
    type = pointer.type.target
    if type.bare is not VOID:
        classes.complete(type, where)
    is_global = spelling.startswith("::")
    declare, pointer = variables.hidden("", pointer)
    object = tree.Dereference(where, type, pointer)
    if spelling.endswith("[]"):
        steps = _delete_array(pointer, type, is_global, scope)
    elif virtuals.destructor(type):
        if is_global:
            raise unsupported(where, "'::delete' of a class with a virtual destructor")
        steps = [tree.Evaluate(where, virtuals.end_life(object, virtuals.DELETE) or calls.nothing(where))]
    else:
        steps = [tree.Evaluate(where, delete_object(object, scope, is_global))]
    return tree.Sequence(where, VOID, [declare, _unless_null(pointer, steps)], calls.nothing(where))


def _release(
    found: Overloads, type: Type, address: tree.Expression, size: tree.Expression, scope: Scope
) -> tree.Expression:
    address = conversions.change(address, VOID.pointer())
    freed = calls.resolve(found, None, [address, size] if _takes_size(found) else [address], address.where, scope)
    return _call_library("release_aligned", [address], scope) if _is_too_loose(freed, type) else freed


def delete_object(object: tree.Expression, scope: Scope, is_global: bool = False) -> tree.Expression:
    """Destroy and free a whole object, which may be named many times."""
    where, type = object.where, object.type
    found = _functions("operator delete", type, is_global, where, scope)
    freed = _release(found, type, tree.AddressOf(where, type.pointer(), object), _size(type.size, where), scope)
    return tree.Sequence(where, VOID, [tree.Evaluate(where, special.destroy(object) or calls.nothing(where))], freed)


def _delete_array(first: tree.Expression, element: Type, is_global: bool, scope: Scope) -> Statements:
    where = first.where
    found = _functions("operator delete[]", element, is_global, where, scope)
    cookie = _cookie_size(element, is_global, where, scope)
    if not cookie:
        return [tree.Evaluate(where, _release(found, element, first, _size(0, where), scope))]
    length = conversions.rvalue(_length_before(first))
    declare, index = variables.hidden("", length)
    steps: Statements = [declare]
    if ended := special.destroy(operators.subscript(first, index, where, scope)):
        body = tree.Block(where, [tree.Evaluate(where, _step("-", index)), tree.Evaluate(where, ended)])
        steps.append(tree.Loop(where, conversions.change(index, BOOL), body))
    freed = _release(found, element, _bytes_on(first, -cookie, VOID), _array_bytes(length, element, cookie), scope)
    return [*steps, tree.Evaluate(where, freed)]
