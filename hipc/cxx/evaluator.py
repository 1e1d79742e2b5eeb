"""An interpreter for the typed tree, which gives constant expressions their values [expr.const].

Objects are bytes, as on the device, so unions, bit-fields and the initial data of globals need no rules of their own.
Any function with a body may run, `constexpr` or not, unless the question is whether an expression is a constant. What
cannot be known at compile time stops the evaluation.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field
from typing import Any, NamedTuple

from hipc.base.diagnostics import FatalError, SourceError
from hipc.base.records import record
from hipc.base.source import Token
from hipc.cxx import arithmetic, functions, variables, virtuals
from hipc.model import tree
from hipc.model.symbols import ClassScope, Function, Variable
from hipc.model.types import BOOL, CONST, SIZE, VOID, Field, Pointer, Reference, Type

MAX_STEPS = 2_000_000
MAX_CALL_DEPTH = 512
MAX_OBJECT_SIZE = 1 << 28


class NotConstant(SourceError):
    pass


class TooCostly(NotConstant, FatalError):
    """An error where a constant is needed. Where one was only hoped for, the device does the work."""


@record
class Storage:
    """An object. With no `data`, its address is known but its value is not."""

    data: bytearray | None
    variable: Variable | None = None
    pointers: dict[int, Address | Function] = field(default_factory=dict)  # by offset; their bytes in `data` are zero
    frozen: bool = False


class Address(NamedTuple):
    storage: Storage
    offset: int


def allocate(type: Type, where: Token) -> Address:
    if type.size > MAX_OBJECT_SIZE:
        raise FatalError(where, f"a constant of type '{type}' is larger than the limit of {MAX_OBJECT_SIZE >> 20} MiB")
    return Address(Storage(bytearray(type.size)), 0)


def storage_of(variable: Variable) -> Storage:
    """A variable as a constant expression sees it from outside."""
    variables.settle(variable)
    if variable.object is None:
        variable.object = storage = Storage(None, variable)
        fixed = variable.type.qualifiers == CONST or isinstance(variable.type, Reference)
        if fixed and variable.initializer:
            try:
                storage.data = allocate(variable.type, variable.where).storage.data
                Evaluator().into(variable.initializer, Address(storage, 0))
            except NotConstant as error:
                storage.data = None
                if "constexpr" in variable.words:
                    variable.object = error
                    raise
        storage.frozen = True
    return variable.object  # type: ignore[no-any-return]


class Evaluator:
    def __init__(self, is_strict: bool = False) -> None:
        self.is_strict = is_strict  # only `constexpr` functions may run
        self.steps = self.depth = 0
        self.frame: dict[Variable, Address] = {}
        self.result: Any = None  # where the running function's result goes, or what it returned
        self.cleanups: list[tree.Expression] = []

    def _step(self, where: Token) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise TooCostly(where, f"this constant expression takes more than {MAX_STEPS:,} steps")

    # ---- Memory

    def _bytes(self, address: Any, size: int, where: Token, writing: bool = False) -> bytearray:
        if not isinstance(address, Address):
            raise NotConstant(where, "this pointer does not point to a constant")
        storage = address.storage
        if storage.data is None or (writing and storage.frozen):
            name = storage.variable.name if storage.variable else ""
            raise NotConstant(where, f"the value of '{name or 'this'}' is not known at compile time")
        if not 0 <= address.offset <= len(storage.data) - size:
            raise NotConstant(where, "this access is outside its object")
        return storage.data

    def read(self, address: Address, type: Type, where: Token, bits: Field | None = None) -> Any:
        if bits and bits.width:
            size = (bits.bit + bits.width + 7) // 8
            unit = int.from_bytes(self._bytes(address, size, where)[address.offset : address.offset + size], "little")
            return arithmetic.wrap(unit >> bits.bit, type, bits.width)
        data = self._bytes(address, type.size, where)
        offset = address.offset
        if offset in address.storage.pointers:
            if not isinstance(type, Pointer):
                raise NotConstant(where, "an address is not a number at compile time")
            return address.storage.pointers[offset]
        return arithmetic.from_bytes(data[offset : offset + type.size], type)

    def write(self, address: Address, type: Type, value: Any, where: Token, bits: Field | None = None) -> None:
        size = (bits.bit + bits.width + 7) // 8 if bits and bits.width else type.size
        data = self._bytes(address, size, where, writing=True)
        offset = address.offset
        address.storage.pointers.pop(offset, None)
        if bits and bits.width:
            mask = ((1 << bits.width) - 1) << bits.bit
            kept = int.from_bytes(data[offset : offset + size], "little") & ~mask
            unit = kept | ((value << bits.bit) & mask)
            data[offset : offset + size] = unit.to_bytes(size, "little")
        elif isinstance(value, Address | Function):
            data[offset : offset + size] = bytes(size)
            address.storage.pointers[offset] = value
        else:
            data[offset : offset + size] = arithmetic.to_bytes(value, type)

    def _copy(self, source: Address, target: Address, size: int, where: Token) -> None:
        data = self._bytes(source, size, where)[source.offset : source.offset + size]
        moved = {
            at - source.offset: each for at, each in source.storage.pointers.items() if 0 <= at - source.offset < size
        }
        self._bytes(target, size, where, writing=True)[target.offset : target.offset + size] = data
        kept = {at: each for at, each in target.storage.pointers.items() if not 0 <= at - target.offset < size}
        target.storage.pointers = kept | {at + target.offset: each for at, each in moved.items()}

    # ---- Expressions

    def evaluate(self, node: tree.Expression, target: Address | None = None) -> Any:
        """A glvalue's address or a scalar's value. A prvalue of class or array type is built at `target`."""
        self._step(node.where)
        method = _EXPRESSIONS.get(type(node))
        if method is None:
            raise NotConstant(node.where, "this can be evaluated only on a device")
        if target is None and not node.category and not node.type.is_scalar and node.type.bare is not VOID:
            target = allocate(node.type, node.where)
        return method(self, node, target)

    def into(self, node: tree.Expression, target: Address, bits: Field | None = None) -> None:
        if node.type.is_scalar:
            self.write(target, node.type, self.evaluate(node), node.where, bits)
        else:
            self.evaluate(node, target)

    def _constant(self, node: tree.Constant, _: None) -> Any:
        return node.value

    def _is_constant_evaluated(self, node: tree.Expression, _: None) -> int:
        return 1

    def _named(self, node: tree.Named, _: None) -> Address:
        return self.frame.get(node.variable) or Address(storage_of(node.variable), 0)

    def _named_function(self, node: tree.NamedFunction, _: None) -> Function:
        return node.function

    def _string(self, node: tree.String, _: None) -> Address:
        return Address(Storage(bytearray(node.data), frozen=True), 0)

    def _dereference(self, node: tree.Dereference, _: None) -> Any:
        return self.evaluate(node.pointer)

    def _address_of(self, node: tree.AddressOf, _: None) -> Any:
        return self.evaluate(node.object)

    def _member(self, node: tree.Member, _: None) -> Any:
        return _moved(self.evaluate(node.object), node.field.offset, node.where)

    def _element(self, node: tree.Element, _: None) -> Any:
        return _moved(self.evaluate(node.array), self.evaluate(node.index) * node.type.size, node.where)

    def _temporary(self, node: tree.Temporary, _: None) -> Address:
        if node.cleanup:
            raise NotConstant(node.where, "a destructor cannot run at compile time")
        address = allocate(node.type, node.where)
        self.into(node.value, address)
        return address

    def _load(self, node: tree.Load, target: Address | None) -> Any:
        source = self.evaluate(node.source)
        if target is None:
            return self.read(source, node.type, node.where, tree.bit_field(node.source))
        if node.type.data_size:
            self._copy(source, target, node.type.size, node.where)
        return None

    def _assign(self, node: tree.Assign, _: None) -> Any:
        if node.type.is_scalar:
            value = self.evaluate(node.value)
            address = self.evaluate(node.target)
            self.write(address, node.type.bare, value, node.where, tree.bit_field(node.target))
        else:
            source = self.evaluate(node.value)
            address = self.evaluate(node.target)
            self._copy(source, address, node.type.data_size, node.where)
        return address

    def _update(self, node: tree.Update, _: None) -> Any:
        operand = self.evaluate(node.operand)
        address = self.evaluate(node.target)
        type = node.type.bare
        bits = tree.bit_field(node.target)
        old = self.read(address, type, node.where, bits)
        new = _binary(node.operator, _convert(old, node.computation, node.where), operand, node.computation, node.where)
        self.write(address, type, _convert(new, type, node.where), node.where, bits)
        return address if node.category else old

    def _unary(self, node: tree.Unary, _: None) -> Any:
        return arithmetic.unary(node.operator, self.evaluate(node.operand), node.type)

    def _binary(self, node: tree.Binary, _: None) -> Any:
        left = self.evaluate(node.left)
        right = self.evaluate(node.right)
        type = node.left.type
        if isinstance(type, Pointer) and isinstance(node.right.type, Pointer):
            left, right = _comparable(left, right, node)
            if node.operator == "-":
                return (left - right) // type.target.size
            return arithmetic.binary(node.operator, left, right, type)
        return _binary(node.operator, left, right, type, node.where)

    def _convert(self, node: tree.Convert, _: None) -> Any:
        value = self.evaluate(node.operand)
        return None if node.type is VOID else _convert(value, node.type, node.where)

    def _bit_cast(self, node: tree.BitCast, target: Address | None) -> Any:
        scratch = allocate(node.type, node.where)
        self.into(node.operand, target or scratch)
        return None if target else self.read(scratch, node.type, node.where)

    def _primitive_call(self, node: tree.PrimitiveCall, _: None) -> Any:
        if node.name not in arithmetic.PRIMITIVES:
            raise NotConstant(node.where, "this can be evaluated only on a device")
        return arithmetic.PRIMITIVES[node.name](node.generic, *[self.evaluate(each) for each in node.arguments])

    def _conditional(self, node: tree.Conditional, target: Address | None) -> Any:
        return self.evaluate(node.if_true if self.evaluate(node.condition) else node.if_false, target)

    def _sequence(self, node: tree.Sequence, target: Address | None) -> Any:
        if self._run_all(node.statements):
            raise NotConstant(node.where, "control leaves this expression")
        return self.evaluate(node.result, target)

    def _initialize(self, node: tree.Initialize, _: None) -> None:
        self.into(node.value, self.evaluate(node.target), tree.bit_field(node.target))

    def _aggregate(self, node: tree.Aggregate, target: Address) -> None:
        if node.this:
            self._bind(node.this, target)
        for part in node.parts:
            self.into(part.value, Address(target.storage, target.offset + part.offset), part.bit_field)

    def _construct(self, node: tree.Construct, target: Address) -> None:
        self._require_constexpr(node.constructor, node.where)
        self._invoke(node.constructor, [target, *[self.evaluate(each) for each in node.arguments]], None, node.where)

    def _call(self, node: tree.Call, target: Address | None) -> Any:
        callee = node.callee if isinstance(node.callee, Function) else self.evaluate(node.callee)
        if not isinstance(callee, Function):
            raise NotConstant(node.where, "this pointer does not point to a function")
        arguments = tree.evaluate_arguments(node, self.evaluate)
        if callee.dispatches:
            return self._invoke(self._thunk(callee, arguments[0], node.where), arguments, target, node.where)
        self._require_constexpr(callee, node.where)
        if not node.type.is_integer or any(type(argument) is not int for argument in arguments):
            return self._invoke(callee, arguments, target, node.where)
        # Given no address, a call can change nothing outside itself.
        results = callee.scope.unit.file.call_results
        key = (callee, *arguments)
        if key not in results:
            results[key] = self._invoke(callee, arguments, target, node.where)
        return results[key]

    def _thunk(self, dispatcher: Function, this: Address, where: Token) -> Function:
        """What a virtual call on this object comes to."""
        mark = self.read(this, SIZE, where)
        for cls in list(dispatcher.scope.unit.file.dynamic_classes):
            if thunk := virtuals.thunks(dispatcher, cls).get(mark):
                return thunk
        raise NotConstant(where, "this virtual call has no function to go to")

    def _require_constexpr(self, function: Function, where: Token) -> None:
        if not self.is_strict or function.in_library or not function.words.isdisjoint({"constexpr", "consteval"}):
            return
        if not isinstance(function.home, ClassScope) or not function.home.owner.is_closure:
            raise NotConstant(where, f"'{function}' is not constexpr")

    def _bind(self, variable: Variable, value: Any) -> None:
        if variable.type.is_scalar or isinstance(variable.type, Reference):
            self.frame[variable] = address = allocate(variable.type, variable.where)
            self.write(address, variable.type.bare, value, variable.where)
        else:
            self.frame[variable] = value

    def _invoke(self, function: Function, arguments: list[Any], target: Address | None, where: Token) -> Any:
        body = functions.body(function, where)
        if body is None:
            raise NotConstant(where, f"'{function}' has no definition to evaluate")
        if self.depth >= MAX_CALL_DEPTH:
            raise TooCostly(where, f"this constant expression nests calls more than {MAX_CALL_DEPTH} deep")
        outer = self.frame, self.result
        self.frame = {}
        self.result = target
        self.depth += 1
        try:
            for parameter, argument in zip(functions.incoming(function), arguments, strict=False):
                self._bind(parameter, argument)
            if self._run(body) != "return" and function.type.result.bare is not VOID:
                raise NotConstant(where, f"'{function}' ends without returning a value")
            return self.result
        except NotConstant as error:
            if self.depth < 4:  # only the outermost calls are listed
                error.notes.append((where, f"in this call of '{function}'"))
            raise
        finally:
            self.frame, self.result = outer
            self.depth -= 1

    # ---- Statements. Each gives "break", "continue" or "return" if it does not end normally.

    def _run_all(self, statements: list[tree.Statement]) -> str | None:
        for statement in statements:
            if jump := self._run(statement):
                return jump
        return None

    def _run(self, node: tree.Statement) -> str | None:
        self._step(node.where)
        match node:
            case tree.Evaluate():
                self.evaluate(node.expression)
            case tree.Declare(variable=variable):
                self.frame[variable] = address = allocate(variable.type, node.where)
                if variable.initializer:
                    self.into(variable.initializer, address)
            case tree.Block():
                return self._run_all(node.statements)
            case tree.If():
                taken = node.if_true if self.evaluate(node.condition) else node.if_false
                return self._run(taken) if taken else None
            case tree.Return():
                self.result = self.evaluate(node.value, self.result) if node.value else None
                return "return"
            case tree.Loop():
                return self._loop(node)
            case tree.Switch(body=tree.Block(statements=statements)):
                label = node.cases.get(self.evaluate(node.value)) or node.cases.get(None)
                if label and label not in statements:
                    raise NotConstant(label.where, "a case inside another statement cannot be evaluated")
                jump = self._run_all(statements[statements.index(label) :]) if label else None
                return None if jump == "break" else jump
            case tree.Break():
                return "break"
            case tree.Continue():
                return "continue"
            case tree.Switch() | tree.Goto() | tree.Defer() | tree.Assembly():
                raise NotConstant(node.where, "this statement cannot be evaluated at compile time")
        return None

    def _loop(self, node: tree.Loop) -> str | None:
        entering = node.tests_last
        while entering or node.condition is None or self.evaluate(node.condition):
            entering = False
            jump = self._run(node.body)
            if jump == "break":
                break
            if jump == "return":
                return jump
            if node.step:
                self.evaluate(node.step)
        return None


_EXPRESSIONS: dict[type, Callable[..., Any]] = {
    tree.Constant: Evaluator._constant,
    tree.IsConstantEvaluated: Evaluator._is_constant_evaluated,
    tree.Named: Evaluator._named,
    tree.NamedFunction: Evaluator._named_function,
    tree.String: Evaluator._string,
    tree.Dereference: Evaluator._dereference,
    tree.AddressOf: Evaluator._address_of,
    tree.Member: Evaluator._member,
    tree.Element: Evaluator._element,
    tree.Temporary: Evaluator._temporary,
    tree.Load: Evaluator._load,
    tree.Assign: Evaluator._assign,
    tree.Update: Evaluator._update,
    tree.Unary: Evaluator._unary,
    tree.Binary: Evaluator._binary,
    tree.Convert: Evaluator._convert,
    tree.BitCast: Evaluator._bit_cast,
    tree.PrimitiveCall: Evaluator._primitive_call,
    tree.Conditional: Evaluator._conditional,
    tree.Sequence: Evaluator._sequence,
    tree.Initialize: Evaluator._initialize,
    tree.Aggregate: Evaluator._aggregate,
    tree.Construct: Evaluator._construct,
    tree.Call: Evaluator._call,
}


def _moved(pointer: Any, offset: int, where: Token) -> Any:
    if isinstance(pointer, Function):
        raise NotConstant(where, "this is arithmetic on the address of a function")
    return Address(pointer.storage, pointer.offset + offset) if isinstance(pointer, Address) else pointer + offset


def _comparable(left: Any, right: Any, node: tree.Binary) -> tuple[int, int]:
    if isinstance(left, int) and isinstance(right, int):
        return left, right
    if isinstance(left, Address) and isinstance(right, Address) and left.storage is right.storage:
        return left.offset, right.offset
    if node.operator not in ("==", "!="):
        raise NotConstant(node.where, "these pointers are not into one object")
    return 0, int(left is not right)


def _binary(symbol: str, left: Any, right: Any, type: Type, where: Token) -> Any:
    if isinstance(type, Pointer):
        return _moved(left, (right if symbol == "+" else -right) * type.target.size, where)
    value = arithmetic.binary(symbol, left, right, type)
    if value is None:
        raise NotConstant(where, "this divides by zero" if symbol in "/%" else f"'{type}' cannot be shifted by {right}")
    return value


def _convert(value: Any, type: Type, where: Token) -> Any:
    if not isinstance(value, Address | Function):
        return arithmetic.convert(value, type)
    if type is not BOOL and not isinstance(type, Pointer):
        raise NotConstant(where, "an address is not a number at compile time")
    return 1 if type is BOOL else value
