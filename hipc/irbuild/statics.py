"""Objects that outlive a call, as IR globals: device variables, shared memory, constants and string literals."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from hipc import ir
from hipc.abi import layouts
from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.cxx import classes, evaluator
from hipc.cxx.layout import align
from hipc.ir.primitives import PRIMITIVES
from hipc.irbuild.unset import padding
from hipc.model import tree
from hipc.model.symbols import Function, Namespace, Variable
from hipc.model.types import Array
from hipc.targets import DIALECT_SHARED_LIMITS, Configuration, Target

_SPACES: dict[str, ir.Space] = {"shared": "shared", "constant": "constant"}
_NAMED_BARRIERS = ("__hipc_named_barriers", "__hipc_barrier_zero")  # in include/cuda/barriers.h
HEAP = "__hipc_heap"  # the variable of `include/core/heap.h`


class Statics:
    def __init__(
        self,
        module: ir.Module,
        function: Callable[[Function, Token], ir.Function],
        is_relocatable: bool,
        exports_heap: bool,
    ) -> None:
        self.exports_heap = exports_heap  # so that the checks of other files' kernels know its blocks for device memory
        self.is_relocatable = is_relocatable
        self.module = module
        self.function = function
        self.known: dict[object, ir.Global] = {}

    def _add(self, key: object, name: str, space: ir.Space, size: int, alignment: int, where: Token) -> ir.Global:
        made = self.known[key] = ir.Global(
            f"{name or 'constant'}.g{len(self.known)}", name, space, size, alignment, where
        )
        self.module.globals.append(made)
        return made

    def string(self, node: tree.String) -> ir.Global:
        key = node.data, node.type.alignment
        if key not in self.known:
            made = self._add(key, "", "global", len(node.data), node.type.alignment, node.where)
            made.data = node.data
            made.read_only = True
        return self.known[key]

    def variable(self, variable: Variable, where: Token) -> ir.Global:
        """`where` is the use. A host's or another function's variable can be had only if it is a constant."""
        if variable in self.known:
            return self.known[variable]
        storage = evaluator.storage_of(variable)
        type = variable.type
        name = variable.name
        note = [(variable.where, "it is declared here")]
        is_copy = variable.storage in ("host", "local")
        if is_copy and storage.data is None:
            whose = "the host variable" if variable.storage == "host" else "another function's variable"
            raise SourceError(where, f"device code cannot use {whose} '{name}', which is not a constant", note)
        dynamic = variable.storage == "shared" and "extern" in variable.words
        is_elsewhere = "extern" in variable.words and not dynamic and not variable.initializer
        if is_elsewhere and not self.is_relocatable:
            raise SourceError(where, f"'{name}' is not defined in this file; -dc links a program's files", note)
        classes.complete(
            type.element if (dynamic or is_elsewhere) and isinstance(type, Array) else type, variable.where
        )
        if storage.data is None and variable.initializer:
            storage = _initial_value(variable, variable.initializer)
        space = _SPACES.get(variable.storage, "global")
        alignment = max(type.alignment, variable.alignment)
        made = self._add(variable, name, space, 0 if dynamic else type.size, alignment, variable.where)
        made.dynamic = dynamic
        made.is_managed = "__managed__" in variable.words
        if space == "shared" and not dynamic:
            made.padding = padding(type)
        is_named = isinstance(variable.home, Namespace) and not variable.where.site.source.in_library
        if (is_named and not is_copy and space != "shared") or (name == HEAP and self.exports_heap):
            made.exported = layouts.variable(variable)
            made.symbol = made.exported.symbol
        # The host may write a `__constant__` variable even if it is const.
        made.read_only = space != "constant" and evaluator.storage_of(variable).data is not None
        self._fill(made, storage)
        return made

    def _fill(self, made: ir.Global, storage: evaluator.Storage) -> None:
        made.data = bytes(storage.data or b"").rstrip(b"\0")
        for offset, target in sorted(storage.pointers.items()):
            if isinstance(target, Function):
                made.pointers[offset] = self.function(target, made.where), 0
            else:
                made.pointers[offset] = self._object(target.storage, made.where), target.offset

    def _object(self, storage: evaluator.Storage, where: Token) -> ir.Global:
        if storage.variable:
            if storage.variable.storage == "shared":
                raise SourceError(where, "the address of a __shared__ variable is not a constant")
            return self.variable(storage.variable, where)
        if storage not in self.known:
            made = self._add(storage, "", "global", len(storage.data or b""), 16, where)
            made.read_only = storage.frozen
            self._fill(made, storage)
        return self.known[storage]


def _initial_value(variable: Variable, initializer: tree.Expression) -> evaluator.Storage:
    address = evaluator.allocate(variable.type, variable.where)
    address.storage.variable = variable
    try:
        evaluator.Evaluator().into(initializer, address)
    except evaluator.NotConstant as error:
        message = f"'{variable.name}' must have a constant initializer, since no code runs to make it"
        raise SourceError(variable.where, message, [(error.where, error.message), *error.notes]) from None
    return address.storage


def prepare_shared(kernel: ir.Function, reached: Iterable[ir.Value], target: Target) -> None:
    """Count and set up the `__shared__` memory that a kernel needs for all that it reaches."""
    shared = [each for each in reached if isinstance(each, ir.Global) and each.space == "shared"]
    _count_shared(kernel, shared, target)
    for each in shared:
        if each.name in _NAMED_BARRIERS:
            _clear_at_start(kernel, each)


def _clear_at_start(kernel: ir.Function, variable: ir.Global) -> None:
    """A kernel comes here again when it is linked."""
    entry = kernel.blocks[0].instructions
    if not any(type(each) is ir.Zero and each.operands[0] is variable for each in entry):
        clear = ir.Zero("void", [variable], kernel.where, variable.size, variable.alignment)
        entry[:0] = [clear, ir.Primitive("void", [], kernel.where, PRIMITIVES["block_barrier"])]


def _count_shared(kernel: ir.Function, shared: list[ir.Global], target: Target) -> None:
    total = 0
    for each in sorted(shared, key=lambda each: (-each.alignment, each.symbol)):
        total = align(total, each.alignment) + each.size
    if total > target.static_shared_limit:
        notes = [
            (each.where, f"'{each.name}' takes {each.size} bytes")
            for each in sorted(shared, key=lambda each: (-each.size, each.symbol))[:3]
        ]
        limit = f"{target.name} has {target.static_shared_limit}"
        raise SourceError(kernel.where, f"'{kernel.name}' needs {total} bytes of __shared__ memory, and {limit}", notes)
    assert kernel.kernel
    kernel.kernel = kernel.kernel._replace(static_shared=total)


def shared_memory_warnings(module: ir.Module, configuration: Configuration) -> Iterator[tuple[Token, str]]:
    """A target may have more `__shared__` memory than the GPUs that the source was written for."""
    if configuration.target.vendor_dialect == configuration.dialect:
        return
    gpus, limit = DIALECT_SHARED_LIMITS[configuration.dialect]
    for function in module.functions:
        if function.kernel and (size := function.kernel.static_shared) > limit:
            needs = f"'{function.name}' needs {size} bytes of static __shared__ memory"
            yield function.where, f"{needs}, and {gpus} allow {limit}"
