"""Virtual functions [class.virtual].

A dynamic class has the Itanium ABI's layout, but where that has a pointer to a virtual table, hipc keeps a *mark*: a
number for the object's class, plus the offset of this part of it. A virtual call goes to a *dispatcher*, which switches
on the mark to a *thunk*, which moves `this` and calls the final overrider. So no target needs function pointers, and
LLVM can inline the overriders. `hipc.irbuild.dispatch` writes the dispatchers once all the classes are known.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from zlib import crc32

from hipc.base.diagnostics import SourceError
from hipc.base.source import Token, encode
from hipc.cxx import calls, classes, conversions, declarations, functions, heap, special, variables
from hipc.model import tree
from hipc.model.symbols import Broken, Function, Namespace, Scope
from hipc.model.types import CHAR, LONG, SIZE, VOID, Class, Pointer, Reference, Type
from hipc.parsing.outline import CONSTRUCTOR, CONVERSION, DESTRUCTOR

# What a dispatcher does. The last two are a virtual destructor's.
CALL, DESTROY, DELETE = "call", "destroy", "delete"

Path = tuple[tuple[Class, int], ...]  # the classes from an object's own down to a base, each with its offset


# ---- Overriding


def _paths(cls: Class, offset: int = 0, above: Path = ()) -> Iterator[Path]:
    """The way to each dynamic part of a class, the whole included."""
    path = (*above, (cls, offset))
    yield path
    for base in classes.members_of(cls).bases:
        if isinstance(base.type, Class) and classes.is_dynamic(base.type):
            yield from _paths(base.type, offset + base.offset, path)


def _counterpart(cls: Class, function: Function) -> Function | None:
    """The class's own declaration that overrides a function, or is overridden by it."""
    for each in classes.declared(cls, function.name):
        if isinstance(each, Broken) and not each.ignorable:
            raise each.error
        if not isinstance(each, Function) or each.owner is not cls:
            continue
        is_named_alike = function.name != CONVERSION or each.type.result is function.type.result
        if is_named_alike and declarations.same_parameters(each.type, function.type):
            return each
    return None


def _final_overrider(path: Path, function: Function) -> tuple[Function, int]:
    """With the offset of its class."""
    return next((found, offset) for cls, offset in path if (found := _counterpart(cls, function)))


def _is_virtual(function: Function) -> bool:
    assert function.owner
    if not classes.is_dynamic(function.owner) or function.template or function.dispatches:
        return False
    declared = (_counterpart(path[-1][0], function) for path in _paths(function.owner))
    return any(each and "virtual" in each.words for each in declared)


def destructor(type: Type) -> Function | None:
    """The declaration that makes a class's destructor virtual."""
    if isinstance(type.bare, Class) and classes.is_dynamic(type):
        for path in _paths(type.bare):
            for each in classes.declared(path[-1][0], DESTRUCTOR):
                if isinstance(each, Function) and "virtual" in each.words:
                    return each
    return None


def pure_function(type: Type) -> Function | None:
    """One that makes a class abstract."""
    assert isinstance(type.bare, Class)
    for path in _paths(type.bare):
        cls = path[-1][0]
        for pending in classes.members_of(cls).declarations:
            declaration = pending.declaration
            if not declaration.is_function or declaration.span.texts[-3:] != ["=", "0", ";"]:
                continue
            for each in classes.declared(cls, declaration.names[0]):
                if not isinstance(each, Function) or not each.is_pure:
                    continue
                # Every class has a destructor of its own, declared or not.
                if cls is type.bare or (each.name != DESTRUCTOR and _final_overrider(path, each)[0].is_pure):
                    return each
    return None


def require_concrete(type: Type, where: Token) -> None:
    cls = type.innermost()
    is_dynamic = isinstance(cls, Class) and classes.open_members(cls) and classes.is_dynamic(cls)
    if is_dynamic and (function := pure_function(cls)):
        raise SourceError(where, f"'{cls}' is abstract", [(function.where, f"'{function}' is pure")])


# ---- Marks


def marks(cls: Class, where: Token) -> list[tree.Part]:
    """What a constructor stores once the bases are made."""
    if not classes.members_of(cls).is_dynamic:
        return []
    number = enlist(cls)
    offsets = sorted({path[-1][1] for path in _paths(classes.complete(cls, where))})
    return [tree.Part(offset, tree.Constant(where, SIZE, number + offset)) for offset in offsets]


def enlist(cls: Class) -> int:
    """Count a class among those that virtual calls may reach. The result is its number, which all files agree on."""
    numbers = cls.home.unit.file.dynamic_classes
    if cls not in numbers:
        number = (crc32(encode(_identity(cls))) | 1) << 32
        while number in numbers.values():
            number = (number + (2 << 32)) % (1 << 64)
        numbers[cls] = number
    return numbers[cls]


def _identity(cls: Class) -> str:
    """Its name. Where another class could have the same, as a local one can, also the text that defines it."""
    parts = [str(cls), *(_identity(each) for each in cls.arguments if isinstance(each, Class))]
    if _is_private(cls.home):
        where = cls.where.site
        parts += [where.source.text, str(where.offset)]
    return " ".join(parts)


def _is_private(home: Scope) -> bool:
    if home.parent is None:
        return False
    is_unnamed = isinstance(home, Namespace) and not home.name and home is not home.unit.file.root
    return is_unnamed or home.function is not None or _is_private(home.parent)


# ---- Calls


def _like(function: Function) -> Function:
    """A function of the compiler's own, which is called in the same way."""
    made = Function(function.name, function.type, function.where, function.home, {"__device__"}, function.scope)
    made.parameters = [replace(each) for each in function.parameters]
    made.owner, made.errors = function.owner, []
    return made


def _dispatcher(function: Function, action: str) -> Function:
    known = function.scope.unit.file.dispatchers
    if (function, action) not in known:
        made = known[function, action] = _like(function)
        made.dispatches = function, action
        made.words |= function.words & {"noexcept"}
        made.noexcept = function.noexcept
    return known[function, action]


def dispatchers(cls: Class) -> list[Function]:
    """All through which an object of this class can be called."""
    found = []
    for base in dict.fromkeys(path[-1][0] for path in _paths(cls)):
        declared = (each.declaration for each in classes.members_of(base).declarations)
        for name in dict.fromkeys(name for each in declared if each.is_function for name in each.names):
            for each in classes.declared(base, name) if name != CONSTRUCTOR else ():
                if isinstance(each, Function) and each.owner is base and each.on_device and _is_virtual(each):
                    actions = (DESTROY, DELETE) if name == DESTRUCTOR else (CALL,)
                    found += [_dispatcher(each, action) for action in actions]
    return found


def callee(function: Function, object: tree.Expression | None = None) -> Function:
    """What a call of a member function goes to. `object` has been converted to the function's class."""
    if not _is_virtual(function):
        return function
    while isinstance(object, tree.Member) and object.field.is_base:
        object = object.object
    # A variable or a member has just the type that it is declared with, so even one that the host made can be used.
    if isinstance(object, tree.Named | tree.Member | tree.Temporary) and isinstance(object.type.bare, Class):
        paths = [path for path in _paths(object.type.bare) if path[-1][0] is function.owner]
        if all(_final_overrider(path, function)[0] is function for path in paths):
            return function
    return _dispatcher(function, CALL)


def end_life(object: tree.Expression, action: str) -> tree.Expression | None:
    """Destroy or delete the whole object that this is part of. None if its destructor is not virtual."""
    function = destructor(classes.complete(object.type, object.where))
    if function is None or function.owner is None:
        return None
    this = tree.AddressOf(object.where, function.owner.pointer(), conversions.to_base(object, function.owner))
    return tree.Call(object.where, VOID, _dispatcher(function, action), [this])


def _forwarding(source: Function, target: Function, offset: int = 0) -> tree.Expression:
    """The call in which `source` hands its arguments on. A reference is still a pointer here."""
    where = source.where
    passed = [_moved_this(source, offset, VOID)]
    for parameter in source.parameters:
        type = _as_passed(parameter.type)
        if type.is_scalar:
            passed.append(tree.Load(where, type, tree.Named(where, type, parameter)))
        else:
            passed.append(tree.AddressOf(where, type.pointer(), tree.Named(where, type, parameter)))
    return tree.Call(where, _as_passed(target.type.result), target, passed)


def _as_passed(type: Type) -> Type:
    return type.target.pointer() if isinstance(type, Reference) else type.bare


def _moved_this(function: Function, offset: int, target: Type) -> tree.Expression:
    where = function.where
    start = tree.AddressOf(where, CHAR.pointer(), functions.this_object(function, where))
    return conversions.change(
        tree.Binary(where, start.type, "+", start, tree.Constant(where, LONG, offset)), target.pointer()
    )


def thunks(dispatcher: Function, cls: Class) -> dict[int, Function]:
    """What a dispatcher does for the objects of a class, by their marks."""
    assert dispatcher.dispatches
    function, action = dispatcher.dispatches
    where = function.where
    found = {}
    for path in _paths(cls):
        base, offset = path[-1]
        if base is not function.owner:
            continue
        overrider, overrider_offset = _final_overrider(path, function)
        if not overrider.on_device or (action == CALL and overrider.is_pure):
            continue
        thunk = _like(function)
        thunk.words.add("__forceinline__")
        if action == CALL:
            result = _covariant(_forwarding(thunk, overrider, overrider_offset - offset), function.type.result)
        else:
            declare, whole = variables.pin(tree.Dereference(where, cls, _moved_this(thunk, -offset, cls)))
            ended = (
                heap.delete_object(whole, Scope(classes.members_of(cls)))
                if action == DELETE
                else special.destroy(whole)
            )
            result = tree.Sequence(where, VOID, [declare], ended or calls.nothing(where))
        thunk.body = tree.Block(where, [tree.Return(where, result)])
        found[cls.home.unit.file.dynamic_classes[cls] + offset] = thunk
    return found


def _covariant(result: tree.Expression, wanted: Type) -> tree.Expression:
    """An overrider may return a pointer or a reference to a derived class."""
    wanted = _as_passed(wanted)
    if not isinstance(wanted, Pointer) or not isinstance(result.type, Pointer):
        return result
    offset = conversions.base_offset(result.type.target, wanted.target, result.where)
    return conversions.move_pointer(result, offset, wanted)
