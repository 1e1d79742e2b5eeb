"""Inlining, from the leaves of the call graph up. The results are copies: the module that is given is left alone.

A function in which threads interact must be inlined, because a thread can be stopped only in the function that is cut.
Others are inlined if small, which shows the later passes where pointers come from. `hipc.simt.inlined` says what
becomes of the locations.

For the CPU, `flatten` also does away with function pointers. A function's address becomes a small number, and a call
through a pointer becomes a switch over direct calls. So such a call can be inlined, and a wild pointer is a fault
rather than a crash.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping

from hipc import ir
from hipc.analysis.flow import direct_callee, instructions
from hipc.analysis.graphs import postorder
from hipc.analysis.storage import Storage
from hipc.base.source import Token
from hipc.ir import verifier
from hipc.simt.direct_calls import possible_callees
from hipc.simt.forwarding import forward
from hipc.simt.inlined import InlinedCall, Relocation
from hipc.simt.instructions import (
    UNALIGNED_BARRIER,
    Fail,
    LineMarker,
    duplicate,
    is_atomic,
    is_collective,
    is_primitive,
    length,
    load,
    store,
    temporary,
)
from hipc.simt.rolling import roll_calls

MAX_INLINED_LENGTH = 400
# Recursion through a barrier or a warp operation is unrolled, until one of these is passed.
MAX_UNROLLED_DEPTH = 24
MAX_UNROLLED_LENGTH = 1500
MAX_REPEATED_LENGTH = 2000  # past this, a function's successive calls share one inlined copy
FUNCTION_ALIGNMENT = 16


def flatten(module: ir.Module, marks_lines: bool = False) -> ir.Module:
    inliner = _CpuInliner(module)
    inliner.marks_lines = marks_lines
    kernels = [inliner.flat(function) for function in module.functions if function.kernel]
    for kernel in kernels:
        _copy_changed_parameters(kernel)

    def callees(function: ir.Function) -> list[ir.Function]:
        found = []
        for call in instructions(function.blocks):
            if isinstance(call, ir.Call) and isinstance(callee := call.operands[0], ir.Function) and callee.blocks:
                call.operands[0] = callee = inliner.flat(callee)
                found.append(callee)
        return found

    functions = postorder(kernels, callees)
    verifier.after("flattening", *functions)
    return ir.Module(module.where, functions, module.globals)


def function_addresses(module: ir.Module) -> dict[ir.Value, ir.Constant]:
    """The number that stands for each function whose address is taken."""
    taken: list[ir.Value] = [target for variable in module.globals for target, _ in variable.pointers.values()]
    for function in module.functions:
        for instruction in instructions(function.blocks):
            taken += instruction.operands[1:] if isinstance(instruction, ir.Call) else instruction.operands
    functions = dict.fromkeys(value for value in taken if isinstance(value, ir.Function))
    return {value: ir.Constant("ptr", FUNCTION_ALIGNMENT * number) for number, value in enumerate(functions, 1)}


class Inliner:
    """Inlines each function that reaches an atomic, a volatile access or a `must_inline`, unless it is recursive."""

    addresses: Mapping[ir.Value, ir.Constant] = {}  # the numbers that replace functions' addresses, if any do
    marks_lines = False

    def __init__(self, module: ir.Module, must_inline: Callable[[ir.Instruction], bool]) -> None:
        self.done: dict[ir.Function, ir.Function] = {}
        callees = {
            function: [callee for call in instructions(function.blocks) for callee in self.callees(call)]
            for function in module.functions
        }
        self.reached = {
            function: postorder(direct, lambda f: callees.get(f, ())) for function, direct in callees.items()
        }
        self.required = {
            function
            for function in module.functions
            if any(_may_communicate(each) or must_inline(each) for each in instructions(function.blocks))
        }

    def callees(self, call: ir.Instruction) -> list[ir.Function]:
        if isinstance(call, ir.Call) and isinstance(callee := call.operands[0], ir.Function):
            return [callee]
        return []

    def reaches(self, function: ir.Function, functions: Collection[ir.Function]) -> bool:
        return function in functions or any(callee in functions for callee in self.reached[function])

    def is_recursive(self, function: ir.Function) -> bool:
        return function in self.reached[function]

    def flat(self, function: ir.Function) -> ir.Function:
        """The function with all that should be inlined inlined. The calls left in it name the original functions."""
        if function not in self.done:
            self.done[function] = self.expand(function)
        return self.done[function]

    def inlines(self, callee: ir.Value) -> bool:
        if not isinstance(callee, ir.Function) or not callee.blocks or self.is_recursive(callee):
            return False
        if self.reaches(callee, self.required):
            return True
        return callee.inline != "never" and length(self.flat(callee).blocks) <= MAX_INLINED_LENGTH

    def expand(self, function: ir.Function) -> ir.Function:
        result = duplicate(function)
        result.slots, result.blocks = [], [ir.Block()]
        _Copier(self, result).body(function, dict(self.addresses), None)
        forward(result)
        return result

    def translate(self, instruction: ir.Instruction) -> ir.Instruction:
        """What stands for an instruction in a copy."""
        return instruction


class _Verbatim(Inliner):
    """Copies a function, and inlines nothing."""

    def __init__(self) -> None:
        pass

    def inlines(self, callee: ir.Value) -> bool:
        return False


class _CpuInliner(Inliner):
    """The CPU can cut only a kernel, so it inlines every barrier and warp operation, even through recursion."""

    def __init__(self, module: ir.Module) -> None:
        self.addresses = function_addresses(module)
        super().__init__(module, is_collective)
        self.collective = {f for f in module.functions if any(map(is_collective, instructions(f.blocks)))}

    def callees(self, call: ir.Instruction) -> list[ir.Function]:
        if not isinstance(call, ir.Call) or isinstance(call.operands[0], ir.Function):
            return super().callees(call)
        return possible_callees(call, (each for each in self.addresses if isinstance(each, ir.Function)))

    def flat(self, function: ir.Function) -> ir.Function:
        if function not in self.done and self.is_recursive(function) and self.reaches(function, self.collective):
            self.unroll([other for other in self.reached[function] if function in self.reached.get(other, ())])
        result = super().flat(function)
        self.done[result] = result
        return result

    def expand(self, function: ir.Function) -> ir.Function:
        counts = Counter(direct_callee(each) for each in instructions(function.blocks) if type(each) is ir.Call)
        large = [callee for callee, count in counts.items() if callee and count > 1 and self.is_large(callee)]
        if large:
            function = _Verbatim().expand(function)
            for callee in large:
                roll_calls(function, callee)
            verifier.after("rolling calls", function)
        return super().expand(function)

    def is_large(self, callee: ir.Function) -> bool:
        """Whether it is to be inlined, though each copy is costly."""
        if self.is_recursive(callee) or not self.inlines(callee):
            return False
        return length(self.flat(callee).blocks) > MAX_REPEATED_LENGTH

    def unroll(self, cycle: list[ir.Function]) -> None:
        message = "recursion through a barrier or a warp operation is too deep for the CPU target"
        for function in cycle:
            body = ir.Block([Fail("void", [], function.where, message), ir.Return("void", [], function.where, [])])
            self.done[function] = ir.Function(
                "", function.name, "void", function.parameters, function.where, blocks=[body]
            )
        for _ in range(MAX_UNROLLED_DEPTH):
            self.done.update({function: self.expand(function) for function in cycle})
            if any(length(self.done[function].blocks) > MAX_UNROLLED_LENGTH for function in cycle):
                break

    def inlines(self, callee: ir.Value) -> bool:
        if not isinstance(callee, ir.Function):
            return True
        return bool(callee.blocks) and (self.reaches(callee, self.collective) or super().inlines(callee))

    def translate(self, instruction: ir.Instruction) -> ir.Instruction:
        """A hint for a GPU's caches means nothing here, and every later pass knows loads and stores."""
        if is_primitive(instruction, "unaligned_barrier"):
            return ir.Primitive("void", [], instruction.where, UNALIGNED_BARRIER)
        if not is_primitive(instruction, "load_read_only", "load_streaming", "store_streaming"):
            return instruction
        if instruction.row.effect == "write":
            size = ir.SIZES[instruction.operands[1].type]
            return ir.Store("void", instruction.operands, instruction.where, size, size)
        size = ir.SIZES[instruction.type]
        return ir.Load(instruction.type, instruction.operands, instruction.where, size, size)


def _may_communicate(instruction: ir.Instruction) -> bool:
    return is_atomic(instruction) or (isinstance(instruction, ir.Access) and instruction.volatile)


def _is_assignment(instruction: ir.Instruction) -> bool:
    """Whether the user's code stores to a local, other than to receive a parameter."""
    match instruction:
        case ir.Store(operands=[ir.Slot(name=name), value]) if name and not instruction.where.site.source.in_library:
            return not (isinstance(value, ir.Parameter) and value.name == name)
    return False


class _Copier:
    """Appends to the last block of a function."""

    def __init__(self, inliner: Inliner, function: ir.Function) -> None:
        self.inliner = inliner
        self.function = function

    def add(self, instruction: ir.Instruction) -> ir.Instruction:
        self.function.blocks[-1].instructions.append(instruction)
        return instruction

    def body(self, source: ir.Function, values: dict[ir.Value, ir.Value], exit: _Exit | None) -> None:
        """Copy the function itself, or with an `exit`, a flat callee in place of a call."""
        slots = [duplicate(slot) for slot in source.slots]
        self.function.slots += slots
        values.update(zip(source.slots, slots, strict=True))
        blocks = {block: ir.Block() for block in source.blocks}
        relocation = Relocation(InlinedCall(source, exit.call.where)) if exit else None
        if any(source.blocks[0] in block.successors for block in source.blocks):
            self.jump(blocks[source.blocks[0]], source.where)
            self.function.blocks.append(blocks[source.blocks[0]])
        for block in source.blocks:
            if block is not source.blocks[0]:
                self.function.blocks.append(blocks[block])
            for original in block.instructions:
                instruction = duplicate(original)
                instruction.operands = [values.get(operand, operand) for operand in original.operands]
                if self.inliner.marks_lines and not exit and _is_assignment(original):
                    self.add(LineMarker("void", [], original.where))
                if relocation:
                    instruction.where = relocation.place(original.where)
                if exit and isinstance(instruction, ir.Return):
                    self.leave(exit, instruction.operands, instruction, len(blocks) > 1)
                elif isinstance(instruction, ir.Terminator):
                    instruction.targets = [blocks[target] for target in instruction.targets]
                    self.add(instruction)
                elif isinstance(instruction, ir.Call) and not exit:
                    if isinstance(original.operands[0], ir.Function):
                        instruction.operands[0] = original.operands[0]
                    values[original] = self.call(instruction)
                else:
                    values[original] = self.add(self.inliner.translate(instruction))

    def jump(self, target: ir.Block, where: Token) -> None:
        self.add(ir.Jump("void", [], where, [target]))

    def leave(self, exit: _Exit, results: list[ir.Value], near: ir.Instruction, jumps: bool) -> None:
        if results and exit.result:
            self.add(store(exit.result, results[0], near))
        if jumps:
            self.jump(exit.block, exit.call.where)

    def call(self, call: ir.Call) -> ir.Value:
        callee, *arguments = call.operands
        if not self.inliner.inlines(callee):
            return self.add(call)
        exit = _Exit(call)
        if isinstance(callee, ir.Function):
            callee = self.inliner.flat(callee)
            self.body(callee, dict(zip(callee.parameters, arguments, strict=True)), exit)
        else:
            self.dispatch(exit)
        last = self.function.blocks[-1].instructions
        if last and isinstance(last[-1], ir.Terminator):
            self.function.blocks.append(exit.block)
        if not exit.result:
            return call
        self.function.slots.append(exit.result)
        return self.add(load(call.type, exit.result, call))

    def dispatch(self, exit: _Exit) -> None:
        call, where = exit.call, exit.call.where
        cases = {callee: ir.Block() for callee in self.inliner.callees(call)}
        numbers = [ir.Constant("i64", self.inliner.addresses[callee].value) for callee in cases]
        number, wild = self.add(ir.Convert("i64", call.operands[:1], where, "ptrtoint")), ir.Block()
        self.add(ir.Switch("void", [number, *numbers], where, [wild, *cases.values()]))
        self.function.blocks.append(wild)
        self.add(Fail("void", [], where, "call through a pointer that is null or points to no function of this type"))
        self.jump(exit.block, where)
        for callee, block in cases.items():
            self.function.blocks.append(block)
            self.leave(exit, [self.call(ir.Call(call.type, [callee, *call.operands[1:]], where))], call, True)


class _Exit:
    """Where the code that replaces a call leaves its result and goes on."""

    def __init__(self, call: ir.Call) -> None:
        self.call = call
        self.block = ir.Block()
        self.result = None if call.type == "void" else temporary(call.type)


def _copy_changed_parameters(kernel: ir.Function) -> None:
    """All threads share the launch's copy of a struct, unless they may change it."""
    storage = Storage(kernel)
    for parameter in kernel.parameters:
        changed = parameter in storage.escaped or any(touch.writes for touch in storage.touches[parameter])
        if parameter.by_value and changed:
            slot = ir.Slot(parameter.name, *parameter.by_value)
            kernel.slots.append(slot)
            for instruction in instructions(kernel.blocks):
                instruction.operands = [slot if operand is parameter else operand for operand in instruction.operands]
            kernel.blocks[0].instructions.insert(0, ir.Copy("void", [slot, parameter], kernel.where, slot.size, 1))
