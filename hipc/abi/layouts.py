"""What the host sees of a kernel or a variable: its symbol, and the layout of its arguments."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from hipc.abi import mangling, signatures
from hipc.abi.signatures import Field, Kernel, Layout
from hipc.base.diagnostics import SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import classes, declarators
from hipc.cxx.layout import align
from hipc.model import types
from hipc.model.symbols import Function, Variable
from hipc.model.types import Array, Class, Pointer, Reference, Type
from hipc.targets import MAX_BLOCK_THREADS

MAX_ARGUMENT_BYTES = 4096
MAX_CUDA_ARGUMENT_BYTES = 32764  # as CUDA has allowed since 12.1, from Volta on


def kernel(function: Function) -> Kernel:
    if function.type.result is not types.VOID:
        raise SourceError(function.where, f"a kernel must return 'void', not '{function.type.result}'")
    parameters = []
    end = 0
    for position, parameter in enumerate(function.parameters):
        shape = layout(parameter.type, parameter.where)
        offset = align(end, shape.alignment)
        parameters.append(Field(parameter.name or f"#{position + 1}", offset, shape))
        end = offset + shape.size
    target = function.scope.unit.configuration.target
    takes_more = target.family == "cpu" or (target.family == "nvptx" and target.generation >= 70)
    if end > (limit := MAX_CUDA_ARGUMENT_BYTES if takes_more else MAX_ARGUMENT_BYTES):
        raise SourceError(function.where, f"this kernel's arguments take {end} bytes, and the limit is {limit}")
    max_threads = min_blocks = None
    for attribute, scope in function.attributes:
        if attribute.name in ("launch_bounds", "amdgpu_flat_work_group_size"):
            values = declarators.attribute_values(attribute, scope)
            if attribute.name == "amdgpu_flat_work_group_size":
                values = values[1:]  # its first argument is the least size
            if not values or values[0] < 0:
                raise SourceError(attribute.where, "launch bounds need a positive number of threads")
            max_threads = min(values[0], MAX_BLOCK_THREADS) or None
            min_blocks = values[1] if len(values) > 1 and values[1] else None
    return Kernel(str(function), mangling.symbol(function), tuple(parameters), max_threads, min_blocks)


def variable(exported: Variable) -> signatures.Variable:
    assert exported.home
    arguments = f"<{types.spell(types.Pack('', exported.arguments))}>" if exported.template else ""
    name = exported.home.prefix + exported.name + arguments
    return signatures.Variable(name, mangling.symbol(exported), layout(exported.type, exported.where))


def layout(type: Type, where: Token, follow: bool = True) -> Layout:
    """With `follow`, the layout of each pointer in it says what that points to."""
    bare = types.underlying(type)
    if isinstance(bare.innermost(), Class):
        with suppress(SourceError):  # a kernel may be handed a pointer to what it never looks into
            classes.complete(bare, where)
    shape = Layout(str(type.without()), "void", bare.size, bare.alignment, bool(type.qualifiers & types.CONST))
    if isinstance(bare, Pointer | Reference):
        return shape._replace(kind="pointer", element=layout(bare.target, where, follow=False) if follow else None)
    if bare is types.LONG_DOUBLE:
        raise unsupported(where, "sharing a long double with the host")
    if bare is types.BOOL:
        return shape._replace(kind="bool")
    if bare.is_float:
        return shape._replace(kind="float")
    if bare.is_scalar:
        return shape._replace(kind="int" if types.is_signed(bare) else "uint")
    if not bare.size:
        return shape
    if isinstance(bare, Array):
        return shape._replace(kind="array", element=layout(bare.element, where, follow))
    return shape._replace(kind="record", fields=tuple(_fields(bare, 0, where, follow)))


def _fields(type: Type, start: int, where: Token, follow: bool) -> Iterator[Field]:
    assert isinstance(type, Class)
    for field in classes.subobjects(type):
        if not field.name:
            yield from _fields(field.type.bare, start + field.offset, where, follow)
        elif field.width is None and field.type.size:
            yield Field(field.name, start + field.offset, layout(field.type, where, follow))
