"""Guards the stack of an AMD kernel that recurses or calls through a pointer, whose depth no compiler can know.

The GPU checks nothing: beyond one wave's scratch memory lies another's. So each function that may lead to such a call
starts by checking that the largest of its callees still fits in the stack that the launch was given. The check comes
before the call because a callee saves registers in its frame at once.

The checks are added to optimised IR, because the optimiser turns many such calls into loops or direct calls.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from hipc import ir
from hipc.analysis import flow, graphs
from hipc.isel.amdgpu import faults
from hipc.isel.writer import Writer
from hipc.targets import Configuration

Node = TypeVar("Node")

STACK_SIZE = 24  # its offset in the dispatch packet
SAVED_REGISTERS = 1024  # the bytes of a frame that are allowed for them, since they are not yet allocated

_NAME = r'"[^"\n]*"|[\w$.-]+'
_FUNCTION = re.compile(rf"^(?P<heading>define [^@\n]*(?P<name>@(?:{_NAME})).*\n)(?P<body>(?:.*\n)*?)(?=\}}$)", re.M)
_CALLEE = re.compile(rf'^  (?:%\S+ = )?(?:\w+ )?call [^@%"\n]*([@%](?:{_NAME}))\(', re.M)
_SLOT = re.compile(r"^  %\S+ = alloca (?P<type>.*), align (?P<alignment>\d+).*\n", re.M)
_LAST_ATTRIBUTES = re.compile(r" #\d+(?= (?:!dbg !\d+ )?\{\n)")
_WORD_SIZES = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "ptr": 8}


class _Function(NamedTuple):
    frame: int  # bytes
    callees: list[str | None]  # None is a call through a pointer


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


def guard(llvm_ir: str, configuration: Configuration) -> str:
    if "\ndefine internal " not in llvm_ir and not re.search(r"call [^@%\n]*%\S+\(", llvm_ir):
        return llvm_ir
    bodies = {match["name"]: match["body"] for match in _FUNCTION.finditer(llvm_ir)}
    functions = {name: _read(body, bodies) for name, body in bodies.items()}
    bounded = _bounded({name: function.callees for name, function in functions.items()})

    # The stack that a call takes before the next check, or before it returns.
    needs: dict[str | None, int] = {name: function.frame for name, function in functions.items()}
    for name in bounded:
        needs[name] += max((needs[callee] for callee in functions[name].callees), default=0)
    needs[None] = max((needs[name] for name in functions if _has_address_taken(name, llvm_ir)), default=0)

    def rewrite(match: re.Match[str]) -> str:
        if match["name"] in bounded:
            # LLVM takes any other function for recursive, and would give its kernel a whole stack.
            return _LAST_ATTRIBUTES.sub(r" norecurse\g<0>", match["heading"]) + match["body"]
        need = max(needs[callee] for callee in functions[match["name"]].callees)
        return match["heading"] + _checked(match["body"], need, configuration)

    llvm_ir = _FUNCTION.sub(rewrite, llvm_ir)
    if len(bounded) == len(functions):
        return llvm_ir
    if f"\n@{faults.SYMBOL} = " not in llvm_ir:
        llvm_ir += f"\n{faults.DECLARATION}\n"
    return re.sub(r'(?m)^(attributes #.*) "amdgpu-no-dispatch-ptr"', r"\1", llvm_ir)


def _read(body: str, defined: Mapping[str, str]) -> _Function:
    slots = sum(_size(slot["type"]) + int(slot["alignment"]) for slot in _SLOT.finditer(body))
    callees = (callee for callee in _CALLEE.findall(body) if callee[0] == "%" or callee in defined)
    return _Function(slots + SAVED_REGISTERS, [None if callee[0] == "%" else callee for callee in callees])


def _size(type: str) -> int:
    """Of a number or a pointer, or of arrays and vectors of one. The emitter's slots hold no structs."""
    *counts, element = re.findall(r"(?<![\w(])(?!x|addrspace)\w+", type)
    return math.prod(map(int, counts)) * (_WORD_SIZES.get(element) or math.ceil(int(element[1:]) / 8))


def _has_address_taken(name: str, llvm_ir: str) -> bool:
    return bool(re.search(rf"{re.escape(name)}(?![\w$.(-])", llvm_ir))


def _checked(body: str, need: int, configuration: Configuration) -> str:
    """The body, after a new entry block. That takes over the slots, which are static only there."""
    writer = _Checker(configuration)
    slots = "".join(slot[0] for slot in _SLOT.finditer(body))
    if body.startswith("  "):
        body = f"0:\n{body}"  # the number that an entry block has when it has no name
    writer.check(need, first_block=body.partition(":")[0])
    return "stack.entry:\n" + slots + "\n".join(writer.lines) + "\n" + _SLOT.sub("", body)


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
        self.write(f"br label %{first_block}")
