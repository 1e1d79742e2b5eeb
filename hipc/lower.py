"""Lowering: from the typed tree to `hipc.ir`, for the kernels and whatever they reach.

This file walks the call graph and the expressions. In `hipc.irbuild`, `builder` has the scalar operations, `statements`
the statements and cleanups, and `statics` the globals. A bare warp call gets its mask here, so isel sees one form of
each operation.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NoReturn

from hipc import ir
from hipc.abi import layouts
from hipc.base.diagnostics import MAX_ERRORS, SourceError, unsupported
from hipc.base.source import Token
from hipc.cxx import classes, evaluator, functions, virtuals
from hipc.ir import verifier
from hipc.ir.primitives import PRIMITIVES
from hipc.irbuild import dispatch, empty_kernels, guesses, speculation, unset
from hipc.irbuild.builder import Place, constant, integer, is_aggregate, scalar_type
from hipc.irbuild.statements import FlowBuilder
from hipc.irbuild.statics import Statics, prepare_shared
from hipc.model import tree, types
from hipc.model.symbols import Function, Variable
from hipc.model.types import CONST, VOID, VOLATILE
from hipc.sema import Program

IMPLICIT_MASK = 0xFFFFFFFF
_NOTHING = ir.Constant("void", 0)
_TABLE_SIZE = 64  # bytes, from which a local constant is kept as a global and not built by each thread


def lower(program: Program, lowering: ModuleLowering | None = None) -> tuple[ir.Module, list[Function]]:
    """The module, and the functions that it was made from. Errors are added to the program's."""
    lowering = lowering or ModuleLowering(program)
    lowering.run()
    guesses.report(program, lowering.functions)
    if not program.errors:
        empty_kernels.make_fault(program, lowering.functions)
        verifier.after("lowering", *lowering.module.functions)
    return lowering.module, list(lowering.functions)


def _vector(type: types.Type) -> tuple[ir.Type, int]:
    """The element and the length of an `ext_vector`, the only aggregate that the library passes to an intrinsic."""
    assert isinstance(type.bare, types.Class) and type.bare.arguments
    element = type.bare.arguments[0]
    assert isinstance(element, types.Type)
    return scalar_type(element), type.size // element.size


class ModuleLowering:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.configuration = program.unit.configuration
        self.module = ir.Module(program.where)
        is_checked_program = self.configuration.in_whole_program and self.configuration.checks != "none"
        exports_heap = is_checked_program and not program.is_relocatable
        self.statics = Statics(self.module, self.function, program.is_relocatable, exports_heap)
        self.functions: dict[Function, ir.Function] = {}
        self.waiting: list[tuple[Function, list[tuple[Token, str]], int]] = []  # each with its trail and depth
        self.dispatchers: dict[Function, dict[int, ir.Function]] = {}  # of virtual calls, with their thunks by mark
        self.dispatched: set[tuple[Function, types.Class]] = set()  # each with the classes whose thunks it has
        self.patterns: set[Token] = set()  # where those functions are written: only a template's comes up twice
        self.trail: list[tuple[Token, str]] = []  # the calls that led to the function being lowered
        self.uses: dict[ir.Value, set[ir.Value]] = defaultdict(set)  # the functions and globals that each one names

    def run(self) -> None:
        for kernel, where in list(self.program.unit.file.kernels.items()):
            self._guarded(self.function, kernel, where)
            self._drain()
        for variable in self.program.variables:
            try:
                self.statics.variable(variable, variable.where)
            except SourceError as error:  # had a kernel used it, that would have failed already
                self.program.unit.warn(variable.where, f"'{variable.name}' is left out: {error.message}")
            self._drain()
        self._add_thunks(self._reach)
        self.finish()
        for function in self.functions:
            if function.needs_carry:
                self._guarded(self._check_carry, function, function.needs_carry)
        symbols: dict[str, ir.Function] = {}
        for made in self.module.functions:
            if made.kernel and symbols.setdefault(made.symbol, made) is not made:
                self.program.errors.append(SourceError(made.where, f"two kernels have the symbol '{made.symbol}'"))
            elif made.kernel:
                self._guarded(prepare_shared, made, self._reached_from(made), self.configuration.target)

    def finish(self) -> None:
        """Complete the virtual calls. In a whole program, another file may make objects of the classes here."""
        if self.dispatchers and self.configuration.in_whole_program:
            for cls in self.program.dynamic_classes():
                virtuals.enlist(cls)
            self._add_thunks(lambda thunk: self.attempt(thunk) is None)
        for dispatcher, thunks in self.dispatchers.items():
            dispatch.define(self.functions[dispatcher], thunks)
            self.uses[self.functions[dispatcher]].update(thunks.values())

    def _add_thunks(self, lower_thunk: Callable[[Function], bool]) -> None:
        """An overrider may construct more classes and make more virtual calls, so this goes on until none does."""
        classes = self.program.unit.file.dynamic_classes
        while fresh := [pair for pair in product(self.dispatchers, classes) if pair not in self.dispatched]:
            self.dispatched.update(fresh)
            for dispatcher, cls in fresh:
                self._guarded(self._add_thunks_of, dispatcher, cls, lower_thunk)

    def _add_thunks_of(self, dispatcher: Function, cls: types.Class, lower_thunk: Callable[[Function], bool]) -> None:
        for mark, thunk in virtuals.thunks(dispatcher, cls).items():
            if lower_thunk(thunk):
                self.dispatchers[dispatcher][mark] = self.functions[thunk]

    def _reach(self, function: Function) -> bool:
        self._guarded(self.function, function, function.where)
        self._drain()
        return function in self.functions

    def attempt(self, function: Function) -> SourceError | None:
        """Lower a function that may never be called. If that fails, undo all of it and return the first error."""
        errors = self.program.errors
        if errors:
            return errors[0]
        tables: list[dict[Any, Any]] = [self.functions, self.dispatchers, self.statics.known]
        sizes = [len(table) for table in tables]
        function_count, global_count = len(self.module.functions), len(self.module.globals)
        self._reach(function)
        if not errors:
            return None
        for table, size in zip(tables, sizes, strict=True):
            while len(table) > size:
                table.popitem()
        del self.module.functions[function_count:], self.module.globals[global_count:]
        first = errors[0]
        errors.clear()
        self.waiting.clear()
        return first

    def _drain(self) -> None:
        while self.waiting and len(self.program.errors) < MAX_ERRORS:
            function, self.trail, self.program.unit.depth = self.waiting.pop()
            self._guarded(FunctionLowering(self, function).run)
        self.trail = []
        self.program.unit.depth = 0

    def _guarded(self, step: Callable[..., object], *arguments: object) -> None:
        try:
            step(*arguments)
        except SourceError as error:
            self.report(error)

    def report(self, error: SourceError) -> None:
        """Record an error, with the calls that explain it if it lies in a template or in the library."""
        others = error.function.errors[1:] if isinstance(error, functions.FaultyBody) and error.function.errors else []
        if isinstance(error, functions.FaultyBody) and not error.function.template and not error.function.in_library:
            error.notes.pop()
        for each in (error, *others):
            # A further error in the library is explained by the first one's last note, which is the use.
            use = error.notes[-1:] if each is not error and each.where.source.in_library else []
            each.notes = [*each.notes, *use, *self.trail]
            self.program.errors.append(each)

    def function(self, function: Function, where: Token) -> ir.Function:
        """Declare a function that has been reached, and queue its body."""
        if function not in self.functions:
            body = self.program.reach(function, where)
            made = self.functions[function] = self._declare(function)
            self.module.functions.append(made)
            if function.dispatches:
                self.dispatchers[function] = {}
            elif body:
                explains = function.template or function.in_library
                trail = [(where, f"in '{function}', which is used here"), *self.trail[:8]] if explains else []
                depth = self.program.unit.depth
                if function.where in self.patterns:  # another instance of the same template
                    depth += 1
                self.waiting.append((function, trail, depth))
                self.patterns.add(function.where)
        return self.functions[function]

    def _declare(self, function: Function) -> ir.Function:
        result = function.type.result
        is_kernel = function.is_kernel
        parameters = [ir.Parameter("ptr", "result", restrict=True)] if is_aggregate(result) else []
        for variable in functions.incoming(function):
            type = variable.type
            kind = "i8" if is_kernel and scalar_type(type) == "i1" else scalar_type(type)
            by_value = (type.size, type.alignment) if is_kernel and is_aggregate(type) else None
            parameters.append(
                ir.Parameter(kind, variable.name, "__restrict__" in variable.words and kind == "ptr", by_value)
            )
        if function.intrinsic:
            given = [result] if is_aggregate(result) else []
            given += [variable.type for variable in functions.incoming(function)]
            for parameter, type in zip(parameters, given, strict=True):
                parameter.vector = _vector(type) if is_aggregate(type) else None
        symbol = function.intrinsic or f"{re.sub(r'[^0-9A-Za-z_]+', '', function.name)}.{len(self.module.functions)}"
        made = ir.Function(
            symbol, str(function), "void" if is_aggregate(result) else scalar_type(result), parameters, function.where
        )
        if is_kernel:
            made.kernel = layouts.kernel(function)
            made.symbol = made.kernel.symbol
        elif "__noinline__" in function.words:
            made.inline = "never"
        elif function.in_library or "__forceinline__" in function.words:
            made.inline = "always"
        return made

    def _reached_from(self, function: ir.Function) -> set[ir.Value]:
        reached: set[ir.Value] = set()
        waiting: list[ir.Value] = [function]
        while waiting:
            user = waiting.pop()
            used = {each for each, _ in user.pointers.values()} if isinstance(user, ir.Global) else self.uses[user]
            waiting += used - reached
            reached |= used
        return reached

    def _check_carry(self, function: Function, where: Token) -> None:
        """Translated PTX has a carry flag for each function, where the hardware has one for all."""
        reached = self._reached_from(self.functions[function])
        for other, made in self.functions.items():
            if other.sets_carry and made in reached:
                raise unsupported(where, f"keeping PTX's carry flag here while '{other}' may change it")


class FunctionLowering(FlowBuilder):
    """A glvalue is lowered to its `place`, a scalar to its `value`, and any other prvalue `into` a place."""

    def __init__(self, module: ModuleLowering, source: Function) -> None:
        super().__init__(module.functions[source], module.configuration.dialect)
        self.module = module
        self.source = source
        self.uses = module.uses[self.function]
        self.variables: dict[Variable, Place] = {}
        self.unset: dict[ir.Value, ir.Instruction] = {}  # what declares each slot that has no initialiser
        self.reads = unset.Reads({}, set())

    def run(self) -> None:
        source = self.source
        parameters = self.function.parameters
        result = source.type.result
        where = source.where
        if is_aggregate(result):
            self.result = Place(parameters[0], result.alignment)
            parameters = parameters[1:]
        for variable, parameter in zip(functions.incoming(source), parameters, strict=True):
            if is_aggregate(variable.type):
                self.variables[variable] = Place(parameter, variable.type.alignment)
            else:
                self.store(self._allocate(variable), parameter, variable.where)
        assert source.body
        self.statement(source.body)
        last = self.function.blocks[-1]
        # A call may trap, and then the end is never reached.
        ends_in_call = bool(last.instructions) and isinstance(last.instructions[-1], ir.Call | ir.Primitive)
        self.emit(ir.Return("void", [] if self.function.result == "void" else [constant(result, 0)], where, []))
        self.drop_unreachable()
        if result.bare is not VOID and self.function.blocks[-1] is last and not ends_in_call:
            self.module.program.unit.warn(where, f"'{source}' can reach its end without returning a value")
        if self.unset:
            for slot, read in unset.unset_reads(self.function, self.unset, self.reads):
                self.module.program.unit.warn(read, f"'{slot.name}' is read here before it is set")

    def _allocate(self, variable: Variable) -> Place:
        place = self.variables[variable] = self.slot(variable.type, variable.name, variable.alignment)
        return place

    def declare(self, variable: Variable) -> None:
        type = variable.type
        value = variable.initializer
        where = variable.where
        is_table = type.qualifiers == CONST and type.size >= _TABLE_SIZE and isinstance(value, tree.Aggregate)
        if variable.is_result:
            assert self.result
            place = self.variables[variable] = self.result
            size = type.data_size  # the result may be a base, whose tail padding holds other members
        elif is_table and evaluator.storage_of(variable).data is not None:
            return
        else:
            place = self._allocate(variable)
            size = type.size
        is_filled = isinstance(value, tree.Load) or (isinstance(value, tree.Aggregate) and value.zeroed)
        if value is None and type.is_scalar:
            zero = constant(type, 0)  # never undefined: one lane's value may be broadcast over it
            zero.unset_variable = where.respelled(where.kind, variable.name)
            if zero.type == "i1":
                zero.type = "i8"
            self.store(place, zero, where)
        elif is_aggregate(type) and not is_filled:
            self._clear_unasked(place, type, size, variable.name, where)
        if value:
            self.into(value, place._replace(volatile=bool(type.qualifiers & VOLATILE)))
        elif size and not self.source.in_library:
            self.unset[place.address] = self.instructions[-1]

    def _clear_unasked(self, place: Place, type: types.Type, size: int, name: str, where: Token) -> None:
        if size:
            padding = unset.padding(type) if self.module.configuration.checks == "all" else b""
            self.emit(ir.Zero("void", [place.address], where, size, place.alignment, False, True, name, padding))

    def _reached(self, function: Function, where: Token) -> ir.Value:
        try:
            made = self.module.function(function, where)
        except SourceError as error:  # go on, to find the errors in the other calls
            self.module.report(error)
            return ir.Constant("ptr", 0)
        self.uses.add(made)
        return made

    # ---- Glvalues

    def place(self, node: tree.Expression) -> Place:
        place = _PLACES[type(node)](self, node)
        return place._replace(volatile=True) if node.type.qualifiers & VOLATILE else place

    def _unevaluable(self, node: tree.Expression) -> NoReturn:
        raise SourceError(node.where, f"'{node.where.text}' needs an object here")

    def _named(self, node: tree.Named) -> Place:
        if node.variable in self.variables:
            return self.variables[node.variable]
        made = self.module.statics.variable(node.variable, node.where)
        self.uses.add(made)
        return Place(made, made.alignment)

    def _dereference(self, node: tree.Dereference) -> Place:
        if type(node.pointer) is tree.AddressOf and node.pointer.object.type is node.type:
            return self.place(node.pointer.object)
        return self._pointed_to(self.value(node.pointer), node.type)

    def _pointed_to(self, pointer: ir.Value, type: types.Type) -> Place:
        loosened = self.module.program.unit.file.loosened
        if loosened and not self.source.in_library:
            return Place(pointer, loosened.get(type.innermost(), type.alignment))
        return Place(pointer, type.alignment)

    def _member(self, node: tree.Member) -> Place:
        return self.offset(self.place(node.object), node.field.offset, node.where, tree.bit_field(node))

    def _element(self, node: tree.Element) -> Place:
        array = self.place(node.array)
        index = self.value(node.index)
        stride = node.type.size
        step = stride * int(index.value) if isinstance(index, ir.Constant) else stride
        address = self.emit(ir.Offset("ptr", [array.address, index], node.where, stride, self._bound(node, index)))
        return Place(address, min(array.alignment, step & -step or array.alignment), array.volatile)

    def _bound(self, node: tree.Element, index: ir.Value) -> ir.Member | None:
        """A struct's last member may be meant to run on, and `&s.a[0]` may stand for all that follows."""
        member = node.array
        if self.module.configuration.checks != "all" or not isinstance(member, tree.Member) or self.source.in_library:
            return None
        field, size = member.field, member.type.size
        is_first_element = isinstance(index, ir.Constant) and index.value == 0
        is_last = all(other.offset < field.offset + size for other in classes.subobjects(field.owner))
        return None if is_first_element or is_last or not size else ir.Member(field.name, size)

    def _temporary(self, node: tree.Temporary) -> Place:
        place = self._allocate(node.variable)
        if is_aggregate(node.type) and isinstance(node.value, tree.Call | tree.Construct):
            self._clear_unasked(place, node.type, node.type.size, "", node.where)
        self.into(node.value, place)
        if node.cleanup:
            self.defer_temporary(node.cleanup, node.extended)
        return place

    def _assign(self, node: tree.Assign) -> tuple[Place, ir.Value]:
        if not node.type.is_scalar:
            source = self.place(node.value)
            place = self.place(node.target)
            self.copy(place, source, node.type.data_size, node.where)
            return place, _NOTHING
        value = self.value(node.value)
        place = self.place(node.target)
        self.store(place, value, node.where)
        return place, value

    def _update(self, node: tree.Update) -> tuple[Place, ir.Value]:
        operand = self.value(node.operand)
        place = self.place(node.target)
        type = node.type.bare
        where = node.where
        old = self.load(place, type, where)
        new = self.binary(
            node.operator, self.convert(old, type, node.computation, where), operand, node.computation, where
        )
        new = self.convert(new, node.computation, type, where)
        self.store(place, new, where)
        return place, new if node.category else old

    def _conditional_place(self, node: tree.Conditional) -> Place:
        chosen = self.slot(node.type.pointer())
        pointer = node.type.pointer()
        self.either(node, lambda arm: self.store(chosen, self.place(arm).address, node.where))
        return self._pointed_to(self.load(chosen, pointer, node.where), node.type)

    # ---- Scalars

    def value(self, node: tree.Expression) -> ir.Value:
        return _VALUES[type(node)](self, node)

    def discard(self, node: tree.Expression) -> None:
        if node.category:
            self.place(node)
        elif is_aggregate(node.type):
            self.into(node, self.slot(node.type))
        else:
            self.value(node)

    def _load(self, node: tree.Load) -> ir.Value:
        source = node.source
        if isinstance(source, tree.Assign | tree.Update) and not tree.bit_field(source):
            # The value is what was stored: reading it back could see another thread's.
            _, stored = self._assign(source) if isinstance(source, tree.Assign) else self._update(source)
            return stored
        return self.load(self.place(source), node.type, source.where)

    def _unary(self, node: tree.Unary) -> ir.Value:
        value = self.value(node.operand)
        where = node.where
        if node.operator != "-":
            return self.operate("xor", value, integer(value.type, -1), where)
        if node.type.is_float:
            return self.emit(ir.Negate(value.type, [value], where))
        return self.operate("sub", integer(value.type, 0), value, where)

    def _binary(self, node: tree.Binary) -> ir.Value:
        return self.binary(node.operator, self.value(node.left), self.value(node.right), node.left.type, node.where)

    def _convert(self, node: tree.Convert) -> ir.Value:
        if node.type is VOID:
            self.discard(node.operand)
            return _NOTHING
        return self.convert(self.value(node.operand), node.operand.type, node.type, node.where)

    def _conditional(self, node: tree.Conditional) -> ir.Value:
        if node.type.bare is VOID:
            self.either(node, self.discard)
            return _NOTHING
        if self._needs_no_branch(node):
            condition = self.value(node.condition)
            start = len(self.instructions)
            operands = [condition, self.value(node.if_true), self.value(node.if_false)]
            if self.unset:
                self.reads.speculative.update(self.instructions[start:])
            return self.emit(ir.Select(operands[1].type, operands, node.where))
        result = self.slot(node.type)
        self.either(node, lambda arm: self.store(result, self.value(arm), node.where))
        return self.load(result, node.type, node.where)

    def _needs_no_branch(self, node: tree.Conditional) -> bool:
        if self.module.configuration.checks == "all" and not self.source.in_library:
            return speculation.only_computes(node, self.variables)
        return speculation.is_plain(node.if_true, self.variables) and speculation.is_plain(
            node.if_false, self.variables
        )

    def _call(self, node: tree.Call, result: Place | None = None) -> ir.Value:
        if isinstance(node.callee, Function):
            callee = self._reached(node.callee, node.where)
        else:
            callee = self.value(node.callee)
        arguments = [each for each in tree.evaluate_arguments(node, self.value) if each is not _NOTHING]
        if result:
            call = self.emit(ir.Call("void", [callee, result.address, *arguments], node.where))
        else:
            call = self.emit(ir.Call(scalar_type(node.type), [callee, *arguments], node.where))
        if self.unset:
            places = [self.variables[each] for each in unset.read_by(node) if each in self.variables]
            self.reads.by_calls[call] = [place.address for place in places]
        return call

    def _primitive(self, node: tree.PrimitiveCall) -> ir.Value:
        arguments = [self.value(each) for each in node.arguments]
        signed = bool(node.generic and types.is_signed(node.generic))
        return self.emit(ir.Primitive(scalar_type(node.type), arguments, node.where, PRIMITIVES[node.name], signed))

    def _implicit_mask(self, node: tree.ImplicitMask) -> ir.Value:
        """`__shfl(v, 0)` becomes `__shfl_sync(0xFFFFFFFF, v, 0)`, where that means every lane that gets here."""
        mask = self.emit(ir.Primitive("i64", [integer("i32", IMPLICIT_MASK)], node.where, PRIMITIVES["implicit_mask"]))
        return self.resize(mask, scalar_type(node.type), False, node.where)

    def _bit_cast(self, node: tree.BitCast) -> ir.Value:
        source = node.operand.type
        target = node.type
        if source.is_scalar and not {scalar_type(source), scalar_type(target)} & {"i1", "ptr"} and source.size <= 8:
            value = self.value(node.operand)
            if value.type == scalar_type(target):
                return value
            return self.emit(ir.Convert(scalar_type(target), [value], node.where, "bitcast"))
        return self.load(self._bits_of(node), target, node.where)

    def _bits_of(self, node: tree.BitCast) -> Place:
        place = self.slot(node.operand.type, alignment=node.type.alignment)
        self.into(node.operand, place)
        return place

    def _initialize(self, node: tree.Initialize) -> ir.Value:
        self.into(node.value, self.place(node.target))
        return _NOTHING

    # ---- Objects

    def into(self, node: tree.Expression, place: Place) -> None:
        where = node.where
        if node.type.is_scalar:
            self.store(place, self.value(node), where)
            return
        size = node.type.data_size
        match node:
            case tree.Load():
                self.copy(place, self.place(node.source), size, where)
            case tree.Aggregate():
                if node.zeroed:
                    self.zero(place, size, where)
                if node.this:
                    self.store(self._allocate(node.this), place.address, where)
                for part in node.parts:
                    make = partial(self.into, place=self.offset(place, part.offset, where, part.bit_field))
                    if node.by_constructor:
                        self.full(make, part.value)
                    else:
                        make(part.value)
            case tree.Construct():
                callee = self._reached(node.constructor, where)
                arguments = [each for each in map(self.value, node.arguments) if each is not _NOTHING]
                self.emit(ir.Call("void", [callee, place.address, *arguments], where))
            case tree.Call() if place.alignment < node.type.alignment:  # a member of a packed struct
                aligned = self.slot(node.type)
                self._call(node, aligned)
                self.copy(place, aligned, size, where)
            case tree.Call():
                self._call(node, place)
            case tree.Conditional():
                self.either(node, lambda arm: self.into(arm, place))
            case tree.Sequence():
                self.sequence(node, lambda result: self.into(result, place))
            case tree.BitCast():
                self.copy(place, self._bits_of(node), size, where)
            case _:
                self._unevaluable(node)


_PLACES: dict[type, Callable[..., Place]] = {
    tree.Named: FunctionLowering._named,
    tree.Dereference: FunctionLowering._dereference,
    tree.Member: FunctionLowering._member,
    tree.Element: FunctionLowering._element,
    tree.Temporary: FunctionLowering._temporary,
    tree.Conditional: FunctionLowering._conditional_place,
    tree.Assign: lambda self, node: self._assign(node)[0],
    tree.Update: lambda self, node: self._update(node)[0],
    tree.Sequence: lambda self, node: self.sequence(node, self.place),
    tree.String: lambda self, node: Place(self.module.statics.string(node), node.type.alignment),
    tree.NamedFunction: lambda self, node: Place(self._reached(node.function, node.where), 1),
}
_VALUES: dict[type, Callable[..., ir.Value]] = {
    tree.Expression: FunctionLowering._unevaluable,
    tree.Load: FunctionLowering._load,
    tree.Unary: FunctionLowering._unary,
    tree.Binary: FunctionLowering._binary,
    tree.Convert: FunctionLowering._convert,
    tree.Conditional: FunctionLowering._conditional,
    tree.Call: FunctionLowering._call,
    tree.PrimitiveCall: FunctionLowering._primitive,
    tree.ImplicitMask: FunctionLowering._implicit_mask,
    tree.BitCast: FunctionLowering._bit_cast,
    tree.Initialize: FunctionLowering._initialize,
    tree.Constant: lambda self, node: constant(node.type, node.value),
    tree.AddressOf: lambda self, node: self.place(node.object).address,
    tree.Update: lambda self, node: self._update(node)[1],
    tree.Sequence: lambda self, node: self.sequence(node, self.value),
    tree.IsConstantEvaluated: lambda self, node: integer("i1", 0),
    tree.Print: lambda self, node: self.emit(
        ir.Print("i32", [self.value(each) for each in node.arguments], node.where, node.format)
    ),
}
