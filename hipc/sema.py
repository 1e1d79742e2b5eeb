"""Semantic analysis of one file: it owns the state, decides what is reached, and gives the builtins their meaning.

The rules of C++ itself are in `hipc.cxx`. Nothing is checked until it is reached: `analyze` finds the kernels and the
device's variables, and lowering asks `Program.reach` for each function that they come to call.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from hipc.base.diagnostics import FatalError, SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import (
    assembly,
    classes,
    constants,
    conversions,
    declarations,
    deduction,
    evaluator,
    functions,
    generated,
    lookup,
    namespaces,
    operators,
    printf,
    templates,
    virtuals,
)
from hipc.ir import primitives
from hipc.library import index as library
from hipc.library import reuse
from hipc.model import tree, types
from hipc.model.symbols import (
    EVERYTHING,
    LIBRARY,
    Alias,
    Binding,
    Broken,
    Builtin,
    Function,
    Namespace,
    Overloads,
    Pending,
    Scope,
    Symbol,
    Table,
    Unit,
    Variable,
)
from hipc.model.types import BOOL, INT, UNSIGNED, UNSIGNED_LONG_LONG, VOID, Class, Pointer, Type, Value
from hipc.parsing import outline
from hipc.parsing.dependent_text import DependentText
from hipc.parsing.spans import Run, Span
from hipc.preprocessor import Preprocessed
from hipc.targets import LIBRARY_FLAGS, Configuration

if TYPE_CHECKING:
    from hipc.host.stubs import HostHalf

Arguments = list[tree.Expression]

SHUFFLES = ("__shfl", "__shfl_up", "__shfl_down", "__shfl_xor")
LANE_MASKS = ("__ballot", "__match_any", "__match_all")  # these give a bit for each lane
BARE_WARP_CALLS = (*SHUFFLES, *LANE_MASKS, "__any", "__all")  # each is an alias of its `_sync` form
_REDUCTIONS = tuple(f"__reduce_{operation}" for operation in ("add", "min", "max", "and", "or", "xor"))
_SPIRV_SHUFFLES = tuple(f"__spirv_GroupNonUniformShuffle{form}" for form in ("", "Up", "Down", "Xor"))
_SUBGROUP_SCOPE = 3
_DEVICE_STORAGE = frozenset({"__device__", "__constant__", "__managed__"})

_INDEX_VARIABLES = {
    "threadIdx": ("thread_index", "uint3"),
    "blockIdx": ("block_index", "uint3"),
    "blockDim": ("block_size", "dim3"),
    "gridDim": ("grid_size", "dim3"),
}
# AMD's built-ins whose last arguments must be constants. Each has its template in `include/amd/lane_moves.h`, and the
# numbers of its ordinary and its constant arguments.
_WITH_IMMEDIATES = {
    "__builtin_amdgcn_update_dpp": ("update_dpp", 2, 4),
    "__builtin_amdgcn_mov_dpp": ("mov_dpp", 1, 4),
    "__builtin_amdgcn_mov_dpp8": ("mov_dpp8", 1, 1),
    "__builtin_amdgcn_ds_swizzle": ("ds_swizzle", 1, 1),
    "__builtin_amdgcn_permlane16": ("permlane16", 4, 2),
    "__builtin_amdgcn_permlanex16": ("permlanex16", 4, 2),
    "__hip_move_dpp": ("mov_dpp", 1, 4),
    "__hip_ds_swizzle": ("ds_swizzle_unsigned", 1, 1),
    "__hip_ds_swizzlef": ("ds_swizzle_float", 1, 1),
}
_PRIMITIVE_TYPES = {
    "bool": BOOL, "i32": INT, "u32": UNSIGNED, "u64": UNSIGNED_LONG_LONG, "f32": types.FLOAT, "void": VOID,
    "ptr": VOID.qualified(types.CONST | types.VOLATILE).pointer(),
}  # fmt: skip


class Program:
    """A file's kernels and exported variables, and the errors found so far."""

    def __init__(
        self, unit: Unit, items: list[namespaces.Placed], pendings: list[Pending], text: DependentText, where: Token
    ) -> None:
        self.items = items
        self.unit, self.pendings, self.text, self.where = unit, pendings, text, where
        self.is_relocatable = False  # whether other files may define what this one only declares
        self.variables: list[Variable] = []
        self.errors: list[SourceError] = []

    def reach(self, function: Function, where: Token) -> tree.Statement | None:
        """The body of a function that device code calls, or None for an intrinsic or one that is to be linked in."""
        if function.intrinsic:
            return None
        if function.dispatches:  # lowering gives it a body at the end
            function = function.dispatches[0]
            if function.on_device:
                return None
        body = functions.body(function, where) if function.on_device or not function.text else None
        note = [(function.where, "it is declared here")]
        if not function.on_device:
            raise SourceError(
                where, f"device code cannot call the host function '{function}'; mark it __device__", note
            )
        if body is None and (function.in_library or not self.is_relocatable):
            raise SourceError(where, f"'{function}' is not defined in this file; -dc links a program's files", note)
        return body

    def dynamic_classes(self) -> list[Class]:
        """Those with virtual device functions that the file defines at namespace scope, apart from templates."""
        found = []
        for pending in self.pendings:
            if outline.class_body(pending.declaration) and "template" not in pending.declaration.words:
                for each in declared_by(pending):
                    with suppress(SourceError):  # one of host code's
                        if isinstance(each, Class) and virtuals.dispatchers(classes.complete(each, each.where)):
                            found.append(each)
        return found

    def close(self) -> None:
        """Call when the program has been lowered."""
        if not self.errors:
            reuse.give_back(self.unit, self.items)


def analyze(
    source: Preprocessed,
    start: Token,
    configuration: Configuration,
    instantiate: Sequence[list[Token]] = (),
    host: HostHalf | None = None,
    selection: Sequence[str] = (),
) -> Program:
    """`start` is that of the main file. Given a `selection` of kernels, those that cannot be in it are not read."""
    run = Run(source.tokens)
    if run.forbids_contraction:
        configuration = configuration._replace(contract=False)
    items = list(namespaces.placed(run.whole))
    unit = reuse.take(configuration, items) or _new_unit(configuration)
    pendings = namespaces.enter(items, unit.file.root)
    program = Program(unit, items, pendings, DependentText(run, source.tracker), start)
    roots = [pending for pending in pendings if not _is_left_out(pending.declaration, selection)]
    for pending in roots:
        try:
            _take_root(pending, program)
        except SourceError as error:
            program.errors.append(error)
    if kernel_templates := outline.kernel_templates(pending.declaration for pending in roots):
        from hipc.host import instances

        follow_host_code = partial(instances.find_instantiations, unit, kernel_templates, pendings, program.text)
        if host:
            program.errors += host.choose_instances(unit, run, follow_host_code)
        else:
            follow_host_code()
    for name in instantiate:
        try:
            _instantiate(Run(name).whole, unit)
        except SourceError as error:
            program.errors.append(error)
    if not unit.file.kernels and not program.errors and not host and not selection:
        program.errors.append(_no_kernels(pendings, start))
    return program


def _new_unit(configuration: Configuration) -> Unit:
    unit = Unit(configuration, library.load(configuration.dialect))
    namespaces.open_library(unit.library_root)
    _enter_builtins(unit)
    return unit


# ---- What is reached


def _is_left_out(declaration: outline.Declaration, selection: Sequence[str]) -> bool:
    """A kernel is selected by its full name, a part of that or its symbol, and each of those holds its plain name."""
    if not selection or "__global__" not in declaration.words or not declaration.names:
        return False
    return not any(name in selected for name in declaration.names for selected in selection)


def _take_root(pending: Pending, program: Program) -> None:
    """Read a declaration now if it is of something that the host can name, or is an assertion."""
    declaration, table = pending.declaration, pending.table
    words = declaration.words
    if "static_assert" in words:
        try:
            declarations.declare(declaration, table.at(pending.position))
        except (constants.Required, evaluator.NotConstant):
            raise
        except SourceError as error:  # one about types that only the host knows cannot be judged
            if error.message.startswith("static assertion failed"):
                raise
    elif "__global__" in words:
        if not declaration.names:
            declarations.declare(declaration, table.at(pending.position))
        for symbol in declared_by(pending):
            if (
                isinstance(symbol, Broken)
                and (declaration.body or "template" in words)
                and symbol.error not in program.errors
            ):
                program.errors.append(symbol.error)
            elif isinstance(symbol, Function) and symbol.is_kernel and symbol.text:
                program.unit.file.kernels.setdefault(symbol, symbol.where)
    elif words & _DEVICE_STORAGE and not declaration.body and words.isdisjoint({"template", "constexpr"}):
        _take_variables(pending, program)


def _take_variables(pending: Pending, program: Program) -> None:
    for symbol in declared_by(pending):
        if isinstance(symbol, Variable) and symbol not in program.variables:
            is_defined_here = "extern" not in symbol.words
            if is_defined_here and symbol.storage in ("device", "constant"):
                program.variables.append(symbol)


def declared_by(pending: Pending) -> list[object]:
    """Everything that has one of a declaration's names, where it is declared."""
    home: Namespace | Type | Table = pending.table
    if pending.declaration.owner_end >= 0:
        home = declarations.owner_of(pending)[0]
    if not isinstance(home, Table):
        return []
    found: list[object] = []
    for name in pending.declaration.names:
        declarations.force_everywhere(home, name)
        found += [symbol for position, symbol in lookup.own(home, name, EVERYTHING) if position != LIBRARY]
    return found


def _instantiate(span: Span, unit: Unit) -> None:
    parser = lookup.parser(span, unit.file.root)
    name = parser.name()[0]
    parser.expect_end()
    found = lookup.require(name, unit.file.root)
    explicit = None if name.arguments is None else templates.written_arguments(name, unit.file.root)
    function = deduction.function_of_type(found, explicit, None, name.where) if isinstance(found, Overloads) else None
    if function is None or not function.is_kernel:
        raise SourceError(name.where, f"this is not one instance of a kernel template: give '{name}' all its arguments")
    unit.file.kernels.setdefault(function, name.where)


def _no_kernels(pendings: list[Pending], start: Token) -> SourceError:
    for declaration in (pending.declaration for pending in pendings):
        if {"template", "__global__"} <= declaration.words and declaration.body:
            name = declaration.span.run.tokens[declaration.name_at]
            return SourceError(
                name,
                f"nothing instantiates this kernel template; name an instance with --instantiate '{name.text}<...>'",
            )
    return SourceError(start, "this file defines no __global__ function")


# ---- Builtins, which are entered at file scope and so obey ordinary lookup


def _enter_builtins(unit: Unit) -> None:
    configuration, target = unit.configuration, unit.configuration.target
    facts = {
        **{flag: flag == target.library_flag for flag in LIBRARY_FLAGS},
        "fast_math": configuration.fast_math,
        "contract": configuration.contract,
        "generation": target.generation,
        "cdna": target.cdna,
        "warp_size": configuration.warp_size,
        "wave_size": configuration.wave_size,
    }
    enter = partial(unit.library_root.add, position=LIBRARY)
    for name, value in facts.items():
        enter(primitives.PREFIX + name, Value(BOOL if isinstance(value, bool) else INT, int(value)))
    for row in primitives.PRIMITIVES.values():
        enter(primitives.PREFIX + row.name, Builtin(partial(_called, partial(_primitive, row))))
    for name, resolve in _FUNCTIONS.items():
        enter(name, Builtin(partial(_called, resolve)))
    for name, call in _WITH_IMMEDIATES.items():
        enter(name, Builtin(partial(_called, partial(_with_immediates, *call))))
    std = namespaces.child(unit.library_root, "std", LIBRARY)
    std.add("printf", unit.library_root.entries["printf"][0][1], LIBRARY)
    for name, (primitive, type_name) in _INDEX_VARIABLES.items():
        axis = partial(_axis, primitives.PRIMITIVES[primitive])
        enter(name, Builtin(partial(_index_variable, axis, type_name), axis))

    mask_type = UNSIGNED if (configuration.dialect, configuration.warp_size) == ("cuda", 32) else UNSIGNED_LONG_LONG
    for name in BARE_WARP_CALLS:
        enter(name, Alias(f"{name}_sync", lambda where: tree.ImplicitMask(where, mask_type)))
    for name in (*BARE_WARP_CALLS, *_REDUCTIONS, "__uni"):
        unit.call_checks[f"{name}_sync"] = partial(_warp_call, name)
    unit.call_checks.update({name: partial(_warp_call, name) for name in ("__syncwarp", "__activemask")})
    unit.call_checks.update(dict.fromkeys(_SPIRV_SHUFFLES, _subgroup_call))
    if not facts["nvidia"]:
        unit.translate_assembly = _translate_assembly


def _translate_assembly(statement: tree.Assembly, scope: Scope) -> list[tree.Statement]:
    from hipc.ptx import amd, translation

    if assembly.is_amd(statement):
        return amd.translate(statement, scope)
    return translation.translate(statement, scope)


def _called(
    resolve: Callable[[Token, Arguments, Scope], tree.Expression], where: Token, values: Arguments | None, scope: Scope
) -> tree.Expression:
    if values is None:
        raise SourceError(where, f"the built-in function '{where.text}' can only be called")
    return resolve(where, values, scope)


def _counted(where: Token, values: Arguments, count: int) -> Arguments:
    if len(values) != count:
        raise SourceError(where, f"'{where.text}' takes {count} arguments, not {len(values)}")
    return values


def _primitive(row: primitives.Primitive, where: Token, values: Arguments, scope: Scope) -> tree.Expression:
    generic: Type | None = None
    arguments = []
    for operand, value in zip(row.operands, _counted(where, values, len(row.operands)), strict=True):
        type = _PRIMITIVE_TYPES.get(operand.type)
        if type is None:
            given = value.type.decayed()
            generic = generic or (given.target.bare if operand.type == "T*" and isinstance(given, Pointer) else given)
            if not generic.is_scalar:
                raise SourceError(value.where, f"'{where.text}' cannot work on '{generic}'")
            type = generic if operand.type == "T" else _PRIMITIVE_TYPES["ptr"]
        value = conversions.scalar(value, type, scope)
        if operand.constant:
            value = tree.Constant(value.where, type, constants.value(value, f"the {operand.name} of '{where.text}'"))
        arguments.append(value)
    return tree.PrimitiveCall(where, _PRIMITIVE_TYPES.get(row.result) or generic or VOID, row.name, arguments, generic)


def _with_immediates(
    template: str, ordinary: int, constant: int, where: Token, values: Arguments, scope: Scope
) -> tree.Expression:
    _counted(where, values, ordinary + constant)
    what = f"this argument of '{where.text}'"
    immediates = [constants.value(conversions.scalar(value, INT, scope), what) for value in values[ordinary:]]
    names: dict[str, Symbol] = {f"argument{n}": Binding(value, value.type) for n, value in enumerate(values[:ordinary])}
    text = f"{template}<{', '.join(map(str, immediates))}>({', '.join(names)})"
    return generated.expression(text, "__hipc::amd", names, where, scope)


def _axis(row: primitives.Primitive, where: Token, axis: int) -> tree.Expression:
    return tree.PrimitiveCall(where, UNSIGNED, row.name, [tree.Constant(where, INT, axis)])


def _index_variable(
    axis: Callable[[Token, int], tree.Expression], type_name: str, where: Token, values: Arguments | None, scope: Scope
) -> tree.Expression:
    type = lookup.in_library(type_name, scope, where)
    if values is not None or not isinstance(type, Type):
        raise SourceError(where, f"'{where.text}' is not a function")
    parts = [tree.Part(UNSIGNED.size * index, axis(where, index)) for index in range(3)]
    return tree.Aggregate(where, classes.complete(type, where), parts)


def _printf(where: Token, values: Arguments, scope: Scope) -> tree.Expression:
    text = constants.text(values[0], scope) if values else None
    if text is None:
        raise unsupported(where, "printf with a format that is not a constant string")
    return printf.check(where, text, values[1:], scope)


def _refuse(where: Token, values: Arguments, scope: Scope) -> tree.Expression:
    raise unsupported(where, (constants.text(_counted(where, values, 1)[0], scope) or b"this").decode(errors="replace"))


def _address_of(where: Token, values: Arguments, scope: Scope) -> tree.Expression:
    return operators.address_of(_counted(where, values, 1)[0], where)


_FUNCTIONS: dict[str, Callable[[Token, Arguments, Scope], tree.Expression]] = {
    "printf": _printf,
    "__builtin_printf": _printf,
    "__hipc_unsupported": _refuse,
    "__builtin_addressof": _address_of,
    "__builtin_is_constant_evaluated": lambda where, values, scope: tree.IsConstantEvaluated(where, BOOL),
}


# ---- Warp calls in the user's code


def _warp_call(name: str, values: Arguments, call: Callable[[], tree.Expression], scope: Scope) -> tree.Expression:
    lanes = scope.unit.configuration.warp_size
    if lanes == 64 and values:
        values[0] = _wide_mask(values[0], scope)
    if name in SHUFFLES and len(values) == 4:
        values[3] = _width(conversions.scalar(values[3], INT, scope), lanes, scope)
    result = call()
    if isinstance(result, tree.Call):
        result.is_lane_mask = lanes == 64 and name in (*LANE_MASKS, "__activemask")
    return result


def _wide_mask(mask: tree.Expression, scope: Scope) -> tree.Expression:
    """On 64 lanes, 32 ones mean every lane. Any other mask of 32 bits was written for another warp size."""
    mask = conversions.scalar_operand(mask, scope)
    if mask.type.size == 8:
        return mask
    known = constants.known(mask)
    if known is None or known & 0xFFFFFFFF != 0xFFFFFFFF:
        raise FatalError(
            mask.where, "this mask has 32 bits but a warp has 64 lanes; widen it, or compile with --warp-size 32"
        )
    return tree.Constant(mask.where, UNSIGNED_LONG_LONG, (1 << 64) - 1)


def _width(width: tree.Expression, lanes: int, scope: Scope) -> tree.Expression:
    if not isinstance(width, tree.Constant):
        return width
    count = int(width.value)
    if count <= 0 or count & (count - 1):
        raise FatalError(width.where, f"a shuffle's width must be a power of two, not {count}")
    if count > lanes:
        scope.unit.warn(width.where, f"the width {count} is more than the warp size, and acts as {lanes}")
    return tree.Constant(width.where, INT, min(count, lanes))


def _subgroup_call(values: Arguments, call: Callable[[], tree.Expression], scope: Scope) -> tree.Expression:
    if constants.known(conversions.scalar_operand(values[0], scope)) != _SUBGROUP_SCOPE:
        raise FatalError(values[0].where, f"the execution scope must be the constant Subgroup ({_SUBGROUP_SCOPE})")
    return call()
