"""Tracks undefined values: those of unset locals, of unwritten shared and device memory, and of idle lanes.

Each value that `hipc.checks.suspects` finds may be one gets a `Shadow`, worked out beside it. Making, copying or
discarding an undefined value is no fault. It is one when the value is used as an address, decides a branch, is printed,
or is stored to global memory.

Memory has two planes of shadow, each as large as itself: the masks lie at some distance after the bytes, and the causes
as far again. A slot grows to hold its own. Global memory has only masks, and only if `cudaMalloc` gave it.

A library function is one operation to its user, so a branch in it on an undefined value is no fault. Instead the call
has a *doubt*, which makes undefined whatever it stores or returns from then on.

This pass runs on whole functions, after `instrument`. What it cannot yet say in plain IR it leaves to
`hipc.checks.shadow_memory`.
"""

from __future__ import annotations

from hipc import ir
from hipc.abi.cpu import COMPUTED
from hipc.analysis.flow import instructions
from hipc.analysis.storage import Storage
from hipc.checks.builder import constant
from hipc.checks.instrument import Check, Tag, Untag
from hipc.checks.shadow_memory import Causes, Misuse, Offer, Planes, Receive, ShadowMemory
from hipc.checks.shadows import Shadow, ShadowBuilder, mask_type, ones
from hipc.checks.suspects import Suspects, is_library_table, library_call
from hipc.ir import verifier
from hipc.irbuild.unset import kept_bits
from hipc.simt.instructions import DIVISIONS, has_body, is_atomic, is_collective, is_primitive, is_shuffle

STORED = "stored to global memory"
# The mask of a good pointer that the library chose in doubt, as `std::max` does. What it leads to is undefined.
DOUBTFUL_POINTER = 1 << 63
RESULT_MASK_SIZE = 16  # a call's result has its mask and then its cause in a slot of the caller's


def track(module: ir.Module, tracks_arrays: bool) -> Causes:
    """`tracks_arrays` says that the runtime keeps a shadow of the memory that it allocates."""
    suspects, causes = Suspects(module, tracks_arrays), Causes(module)
    functions = [function for function in module.functions if function.blocks]
    parameters = {function: function.parameters for function in functions}
    trackers = [_Tracker(function, parameters, suspects, causes) for function in functions]
    for tracker in trackers:
        tracker.run()
    verifier.after("tracking undefined values", *functions)
    return causes


def _is_access(instruction: ir.Instruction) -> bool:
    is_bulk = is_primitive(instruction, "copy_bytes", "move_bytes", "fill_bytes", "publish")
    return is_bulk or isinstance(instruction, ir.Access) or is_atomic(instruction)


class _Tracker:
    def __init__(
        self,
        function: ir.Function,
        parameters: dict[ir.Function, list[ir.Parameter]],
        suspects: Suspects,
        causes: Causes,
    ) -> None:
        """`parameters` has those that each function had before it got more for their shadows."""
        self.function = function
        self.parameters = parameters
        self.suspects = suspects
        self.causes = causes
        self.code = ShadowBuilder([], function.where)
        self.memory = ShadowMemory(function, Storage(function), suspects, causes, self.code)
        self.shadows: dict[ir.Value, Shadow | None] = {}
        self.doubts: dict[object, ir.Slot] = {}  # the cause, or 0, for each library call
        self.checks: list[ir.Instruction] = []  # those of the next access, which wait until its address is judged
        self.insertions: set[ir.Value] = set()  # the `&` and `|` that put bits into a word, which is no use of it
        for store in instructions(function.blocks):
            if kept := kept_bits(store):
                self.insertions.update([kept, store.operands[1]])
        self.result = ir.Parameter("ptr", "")
        for parameter in parameters[function]:
            if parameter in suspects:
                added = ir.Parameter(mask_type(parameter.type), ""), ir.Parameter("i32", "")
                self.shadows[parameter] = Shadow(*added)
                function.parameters = [*function.parameters, *added]
        if function in suspects:
            function.parameters = [*function.parameters, self.result]

    def run(self) -> None:
        code = self.code
        for block in self.function.blocks:
            body, block.instructions = block.instructions, []
            code.start(block)
            for instruction in body:
                code.where = instruction.where
                self.visit(instruction)
        self.function.blocks[0].instructions[:0] = self.memory.prologue

    def shadow(self, value: ir.Value) -> Shadow | None:
        if isinstance(value, ir.Constant) and (name := value.unset_variable):
            cause = self.causes.of_local(self.function, name, name.text)
            return Shadow(ones(mask_type(value.type)), constant("i32", cause))
        return self.shadows.get(value)

    def visit(self, instruction: ir.Instruction) -> None:
        code, operands = self.code, instruction.operands
        call = library_call(self.function, instruction)
        if call and call in self.suspects and call not in self.doubts:  # this is where the call begins
            self.doubts[call] = self.memory.add_slot(4)
            code.store(self.doubts[call], constant("i32", 0))
        if isinstance(instruction, Check):
            if (address := self.shadow(instruction.address)) and not (call and is_library_table(instruction.origin)):
                is_wild = code.compare("ne", code.binary("and", address.mask, ~DOUBTFUL_POINTER), 0)
                code.add(Misuse("void", [is_wild, address.cause], code.where, "used as an address"))
            self.require_defined(instruction.size, "used as a size")
            self.shadows[instruction] = self.shadow(instruction.address)
            self.checks.append(instruction)
        elif _is_access(instruction):
            self.visit_access(instruction, call)
        elif isinstance(instruction, ir.Call) and has_body(instruction):
            self.visit_call(instruction)
        elif isinstance(instruction, ir.Terminator):
            self.visit_terminator(instruction, call)
        elif is_collective(instruction):
            self.visit_collective(instruction)
        elif isinstance(instruction, ir.Print):
            for operand in operands:
                self.require_defined(operand, "printed")
            code.add(instruction)
        else:
            if isinstance(instruction, ir.Binary) and instruction.operator in DIVISIONS:
                self.spare_divisor(instruction)
            code.add(instruction)
            if instruction.type != "void" and instruction in self.suspects:
                self.shadows[instruction] = self.of_result(instruction)

    def spare_divisor(self, division: ir.Binary) -> None:
        """An undefined divisor makes the quotient undefined. That it happens to be zero here is no fault."""
        dividend, divisor = division.operands
        if shadow := self.shadow(divisor):
            spared = self.code.select(self.code.is_undefined(shadow), constant(divisor.type, 1), divisor)
            self.shadows[spared] = shadow
            division.operands = [dividend, spared]

    def of_result(self, instruction: ir.Instruction) -> Shadow | None:
        shadows = [self.shadow(operand) for operand in instruction.operands]
        if isinstance(instruction, Tag | Untag):
            return shadows[0]
        if isinstance(instruction, ir.Binary) and instruction in self.insertions:
            return self.code.of_binary(instruction.operator, instruction.operands, *shadows)
        return self.code.of_arithmetic(instruction, shadows)

    def require_defined(self, value: ir.Value, use: str) -> None:
        if shadow := self.shadow(value):
            self.code.add(Misuse("void", [self.code.is_undefined(shadow), shadow.cause], self.code.where, use))

    def with_doubt(self, value: ir.Value, call: object) -> Shadow | None:
        code, shadow = self.code, self.shadow(value)
        if call not in self.doubts:
            return shadow
        doubt = code.load("i32", self.doubts[call])
        if value.type != "ptr":
            return code.union(shadow, code.whole(value.type, Shadow(doubt, doubt)))
        mask = code.select(code.compare("ne", doubt, 0), constant("i64", DOUBTFUL_POINTER), 0)
        return code.union(shadow, Shadow(mask, doubt))

    # Control

    def visit_terminator(self, terminator: ir.Terminator, call: object) -> None:
        code = self.code
        value = terminator.operands[0] if terminator.operands else None
        if value and isinstance(terminator, ir.Return):
            if self.function in self.suspects:
                mask, cause = self.materialize(self.with_doubt(value, call), value.type)
                code.store(self.result, code.resize(mask, "i8") if mask.type == "i1" else mask)
                code.store(code.offset(self.result, RESULT_MASK_SIZE), cause)
        elif value and not call:
            self.require_defined(value, "used to decide a branch")
        elif value and call in self.doubts and (shadow := code.computed(self.shadow(value))):
            doubt = self.doubts[call]
            code.store(doubt, code.select(code.is_undefined(shadow), shadow.cause, code.load("i32", doubt)))
        code.add(terminator)

    @staticmethod
    def materialize(shadow: Shadow | None, type: ir.Type) -> Shadow:
        return shadow or Shadow(constant(mask_type(type), 0), constant("i32", 0))

    def visit_call(self, call: ir.Call) -> None:
        code, (callee, *arguments) = self.code, call.operands
        assert isinstance(callee, ir.Function)
        for argument, parameter in zip(arguments, self.parameters[callee], strict=True):
            if parameter in self.suspects:
                call.operands = [*call.operands, *self.materialize(self.shadow(argument), argument.type)]
        code.add(call)
        if callee in self.suspects:
            result = self.memory.add_slot(RESULT_MASK_SIZE + 4)
            call.operands = [*call.operands, result]
            type = mask_type(call.type)
            mask = code.resize(code.load("i8" if type == "i1" else type, result), type)
            self.shadows[call] = Shadow(mask, code.load("i32", code.offset(result, RESULT_MASK_SIZE)))

    def visit_collective(self, operation: ir.Primitive) -> None:
        code, where = self.code, operation.where
        is_vote = is_primitive(operation, "ballot", "any", "all")
        if is_vote or is_shuffle(operation) or is_primitive(operation, "warp_barrier"):
            self.require_defined(operation.operand("mask"), "used as a mask of lanes")
        if not is_vote and not is_shuffle(operation):
            code.add(operation)
            return
        offered = self.shadow(operation.operand("predicate" if is_vote else "value"))
        channel = object() if offered else None
        if offered:
            code.add(Offer("void", [code.resize(offered.mask, "i32"), code.cause_byte(offered)], where, channel))
        code.add(operation)
        if is_vote and not offered:
            return
        idle = 0 if is_vote else self.causes.of_shuffle(self.function, where) | COMPUTED
        mask = code.add(Receive("i64" if is_vote else "i32", [], where, channel, "mask", idle))
        received = Shadow(mask, code.add(Receive("i32", [], where, channel, "cause", idle)))
        if is_primitive(operation, "any", "all"):
            self.shadows[operation] = code.computed(code.whole("i1", received))
        else:
            lane = code.computed(code.whole(mask.type, *map(self.shadow, operation.operands[2:])))
            self.shadows[operation] = code.union(received, lane)

    # Memory

    def visit_access(self, access: ir.Instruction, call: object) -> None:
        """A shadow is written before its bytes and read after them, for a thread on another core to see it in time."""
        code, memory, operands = self.code, self.memory, access.operands
        stored = None
        if isinstance(access, ir.Store) and access not in self.suspects.overwritten:
            stored = self.with_doubt(operands[1], call)
        for check in self.checks:
            code.add(check)
        self.checks = []
        if is_primitive(access, "publish"):  # other lanes take what they read of a matrix to be defined
            code.add(access)
            return
        target = memory.planes(operands[0])
        if is_atomic(access):
            self.visit_atomic(access, target)
            return
        size = constant("i64", access.size) if isinstance(access, ir.Access) else operands[2]
        if isinstance(access, ir.Load):
            code.add(access)
            if access in self.suspects:
                loaded = memory.load(target, access.type)
                self.shadows[access] = code.union(loaded, code.whole(access.type, self.shadow(operands[0])))
            return
        if isinstance(access, ir.Store):
            self.store(target, stored, operands[1].type)
        elif isinstance(access, ir.Zero) and access.is_unasked and access not in self.suspects.overwritten:
            memory.unset(target, access)
        elif isinstance(access, ir.Zero) or is_primitive(access, "fill_bytes"):
            memory.define(target, size)
        else:
            source = memory.planes(operands[1])
            if target.is_global and (cause := memory.misuse_by_copying(source, size)):
                is_misuse = code.binary("and", code.compare("ne", cause, 0), target.is_global)
                code.add(Misuse("void", [is_misuse, cause], code.where, STORED))
            memory.copy(target, source, size)
        code.add(access)

    def store(self, target: Planes, shadow: Shadow | None, type: ir.Type) -> None:
        code = self.code
        if shadow and target.is_global:
            is_misuse = code.binary("and", code.misuse_by_storing(shadow), target.is_global)
            code.add(Misuse("void", [is_misuse, shadow.cause], code.where, STORED))
        self.memory.store(target, shadow, type)

    def visit_atomic(self, atomic: ir.Primitive, target: Planes) -> None:
        code, name = self.code, atomic.row.name.removeprefix("atomic_")
        _, *values, _, _ = atomic.operands
        shadows = [self.shadow(value) for value in values]
        type = values[-1].type if values else atomic.type
        if name in ("store", "exchange"):
            if name == "exchange":
                self.shadows[atomic] = self.memory.load(target, type)
            self.store(target, shadows[0], type)
            code.add(atomic)
            return
        code.add(atomic)
        old = self.shadows[atomic] = self.memory.load(target, type)
        if name == "compare_exchange":
            swapped = code.choose(code.compare("eq", atomic, values[0]), shadows[1], None)
            self.store(target, code.union(code.computed(code.whole(type, old, shadows[0])), swapped), type)
        elif name != "load":
            operator = f"f{name}" if type[0] == "f" else name
            self.store(target, code.computed(code.of_binary(operator, [atomic, values[0]], old, shadows[0])), type)
