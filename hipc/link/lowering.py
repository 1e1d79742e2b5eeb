"""Lowers a file for linking: its kernels, and also every function that another file may call."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from hipc import ir, lower, sema
from hipc.base.diagnostics import SourceError
from hipc.cxx import classes, declarations, virtuals
from hipc.link.container import Relocatable
from hipc.model import types
from hipc.model.symbols import ClassScope, Function, Namespace, Pending, Scope, Variable

_INLINE = frozenset({"inline", "__forceinline__", "constexpr"})


def relocatable(program: sema.Program) -> Relocatable:
    """Errors are added to the program's."""
    program.is_relocatable = True
    lowering = _Lowering(program)
    lower.lower(program, lowering)
    result = Relocatable(lowering.module, program.unit.configuration, {}, {}, set(), {})
    for function, made in lowering.functions.items():
        if function.in_library or function.is_kernel:
            continue
        if function.dispatches:
            called, action = function.dispatches
            result.dispatchers[made] = f"{action} {_function_name(called)}", lowering.dispatchers[function]
        elif not function.body:
            result.references[made] = _function_name(function)
        elif function in lowering.exported:
            result.definitions[_function_name(function)] = made
    for variable, place in lowering.statics.known.items():
        if isinstance(variable, Variable) and variable.storage in ("device", "constant"):
            _enter_variable(variable, place, result)
    return result


class _Lowering(lower.ModuleLowering):
    def __init__(self, program: sema.Program) -> None:
        super().__init__(program)
        self.exported = [function for pending in program.pendings for function in _exported(pending)]

    def finish(self) -> None:
        """Add what other files may call. The dispatchers are left for the linker to complete."""
        for function in self.exported:
            self._export(function)
        classes = self.program.unit.file.dynamic_classes
        done: set[types.Class] = set()
        while fresh := [cls for cls in classes if cls not in done]:
            done.update(fresh)
            for cls in fresh:
                with suppress(SourceError):  # a member that cannot be read cannot be called either
                    for dispatcher in virtuals.dispatchers(cls):
                        self.attempt(dispatcher)
            self._add_thunks(self._export)

    def _export(self, function: Function) -> bool:
        """One that no kernel here reaches may be of no use to any, so a fault in it counts only if it is linked in."""
        if self.program.errors:
            return False
        if error := self.attempt(function):
            self.program.unit.warn(function.where, f"'{function}' is left out: {error.message}")
        return error is None


def _exported(pending: Pending) -> Iterator[Function]:
    declaration, words = pending.declaration, pending.declaration.words
    if not declaration.body or "__device__" not in words or words & {"__global__", "template", *_INLINE}:
        return
    with suppress(SourceError):
        owner = declarations.owner_of(pending)[0] if declaration.owner_end >= 0 else None
        if isinstance(owner, types.Class):
            classes.require_members(owner, declaration.span.where)
            found: list[object] = [*classes.declared(owner, declaration.names[0])]
        else:
            found = sema.declared_by(pending)
        for function in found:
            if isinstance(function, Function) and not _is_private(function):
                declarations.find_definition(function)
                if function.text and function.text.start == declaration.body.start:
                    yield function


def _is_private(entity: Function | Variable) -> bool:
    if "static" in entity.words and isinstance(entity.home, Namespace):
        return True
    scope: Scope | None = entity.home
    while scope:
        if isinstance(scope, Namespace) and scope.parent and not scope.name:
            return True
        if isinstance(scope, ClassScope) and scope.owner.is_closure:
            return True
        scope = scope.parent
    return False


def _function_name(function: Function) -> str:
    if function.has_c_linkage:
        return function.name
    type = function.type
    return f"{function}({', '.join(map(str, type.parameters))}){type.this_qualifiers}{type.this_reference}"


def _enter_variable(variable: Variable, place: ir.Global, result: Relocatable) -> None:
    function = variable.home.function if variable.home else None
    if function:  # a static variable of an inline function is one variable, however many files have the function
        if not function.in_library and not _is_private(function) and "(lambda)" not in str(function):
            line = variable.where.site.source.position(variable.where.site.offset)
            result.definitions[f"{_function_name(function)}::{variable.name} at {line}"] = place
            result.may_repeat.add(place)
    elif variable.where.source.in_library:  # the device heap, which the files share
        result.definitions[variable.name] = place
        result.may_repeat.add(place)
    elif place.exported and "extern" in variable.words and not variable.initializer:
        result.references[place] = place.exported.name
    elif place.exported and not _is_private(variable):
        result.definitions[place.exported.name] = place
        if variable.template or variable.words & _INLINE:
            result.may_repeat.add(place)
