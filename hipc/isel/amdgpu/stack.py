"""Guards the stack of an AMD kernel that recurses or calls through a pointer, whose depth no compiler can know.

The GPU checks nothing: beyond one wave's scratch memory lies another's. So each function that may lead to such a call
starts by checking that the largest of its callees still fits in the stack that the launch was given. The check comes
before the call because a callee saves registers in its frame at once.

The checks are added to optimised IR, because the optimiser turns many such calls into loops or direct calls.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

from hipc import ir
from hipc.analysis import flow, graphs
from hipc.backend import reader
from hipc.backend.forms import split_sequence
from hipc.isel.amdgpu import faults
from hipc.isel.writer import Writer
from hipc.targets import Configuration

Node = TypeVar("Node")

STACK_SIZE = 24  # its offset in the dispatch packet
SAVED_REGISTERS = 1024  # the bytes of a frame that are allowed for them, since they are not yet allocated

_FLOAT_SIZES = {"half": 2, "bfloat": 2, "float": 4, "double": 8}


def may_overflow(module: ir.Module) -> bool:
    """Whether `guard` may need `faults.DEFINITION`."""
    callees = {
        function: [flow.direct_callee(each) for each in flow.instructions(function.blocks) if type(each) is ir.Call]
        for function in module.functions
    }
    return len(_bounded(callees)) < len(callees)


def _bounded(callees: Mapping[Node, Sequence[Node | None]]) -> list[Node]:
    """The functions that lead to no recursion and no call through a pointer, each after all that it calls."""
    bounded: dict[Node | None, Node] = {}
    for function in graphs.postorder(callees, lambda caller: [each for each in callees[caller] if each is not None]):
        if all(callee in bounded for callee in callees[function]):
            bounded[function] = function
    return list(bounded.values())


def guard(module: reader.Module, configuration: Configuration) -> None:
    defined = {function.name: function for function in module.functions}
    callees = {function: _callees(function, defined) for function in module.functions}
    if not any(callees.values()):
        return
    bounded = _bounded(callees)

    # The stack that a call takes before the next check, or before it returns. None is a call through a pointer.
    needs: dict[reader.Function | None, int] = {function: _frame_size(function) for function in module.functions}
    for function in bounded:
        needs[function] += max((needs[callee] for callee in callees[function]), default=0)
        function.add_attribute("norecurse")  # or LLVM would give its kernel a whole stack
    if any(None in each for each in callees.values()):
        needs[None] = max((needs[defined[name]] for name in _addresses_taken(module) & defined.keys()), default=0)

    for function in module.functions:
        if function not in bounded:
            _add_check(function, max(needs[callee] for callee in callees[function]), configuration)
    if len(bounded) < len(module.functions):
        module.declare(faults.DECLARATION)
        module.remove_attribute("amdgpu-no-dispatch-ptr")


def _callees(function: reader.Function, defined: Mapping[str, reader.Function]) -> list[reader.Function | None]:
    """None stands for a call through a pointer. Intrinsics and inline assembly take no stack, and are left out."""
    callees: list[reader.Function | None] = []
    for callee in (call.callee for call in function.find("call")):
        if callee in defined:
            callees.append(defined[callee])
        elif callee != "asm" and not callee.startswith("@"):
            callees.append(None)
    return callees


def _frame_size(function: reader.Function) -> int:
    return SAVED_REGISTERS + sum(_size(slot.type) + slot.alignment for slot in function.find("alloca"))


def _size(type: str) -> int:
    """Of a number or a pointer, or of arrays and vectors of one. The emitter's slots hold no structs."""
    if type.startswith("i"):
        return math.ceil(int(type[1:]) / 8)
    if type.startswith("ptr"):
        return 8
    if type in _FLOAT_SIZES:
        return _FLOAT_SIZES[type]
    length, element = split_sequence(type)
    return length * _size(element)


def _addresses_taken(module: reader.Module) -> set[str]:
    """The symbols that stand anywhere but as the callee of a call."""
    taken = {symbol for variable in module.variables for symbol in reader.symbols(variable.text)}
    for function in module.functions:
        for instruction in function.instructions:
            taken.update(symbol for operand in instruction.operands for symbol in reader.symbols(operand.value))
    return taken


def _add_check(function: reader.Function, need: int, configuration: Configuration) -> None:
    """The check starts a new entry block. That takes over the slots, which are static only there."""
    slots = function.find("alloca")
    for slot in slots:
        slot.remove()
    writer = _Checker(configuration)
    writer.check(need, function.blocks[0].label)
    function.prepend("stack.entry:", *(slot.text for slot in slots), *writer.lines)


class _Checker(Writer):
    prefix = "%stack"

    def label(self) -> str:
        return f"stack.{super().label()}"

    def check(self, need: int, first_block: str) -> None:
        top = self.assign(f"ptrtoint ptr addrspace(5) {self.call('ptr addrspace(5)', 'llvm.stacksave')} to i32")
        if self.target.unit.has_flat_scratch:
            # LLVM divides the stack pointer by the wave's size even here, where it already counts one lane's bytes.
            top = self.assign(f"mul i32 {top}, {self.configuration.wave_size}")
        packet = self.call("align 4 ptr addrspace(4)", "llvm.amdgcn.dispatch.ptr")
        address = self.assign(f"getelementptr i8, ptr addrspace(4) {packet}, i64 {STACK_SIZE}")
        size = self.assign(f"load i32, ptr addrspace(4) {address}, align 4, !invariant.load !{{}}")
        with self.only_if(self.assign(f"icmp ugt i32 {self.assign(f'add i32 {top}, {need}')}, {size}")):
            faults.overflow(self)
        self.write(f"br label {first_block}")
