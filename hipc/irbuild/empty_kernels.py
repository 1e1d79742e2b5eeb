"""Finds the kernels that a test of the architecture has left with nothing to do, and makes them fault.

Off NVIDIA, `__CUDA_ARCH__` is a level that hipc chose. Code under `#if __CUDA_ARCH__ >= 900` is then dropped on a GPU
that its author never considered, and a kernel that held nothing else would seem to succeed. Such a kernel is known by
two signs: its text hinges on a macro of the target, and it changes nothing that outlives it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.storage import Storage, base_of
from hipc.ir.primitives import PRIMITIVES
from hipc.model.symbols import Function
from hipc.parsing.dependent_text import Stretch
from hipc.parsing.spans import Span
from hipc.preprocessor.dependence import Cause
from hipc.sema import Program


def make_fault(program: Program, functions: Mapping[Function, ir.Function]) -> None:
    configuration = program.unit.configuration
    if configuration.target.vendor_dialect == "cuda":
        return  # the macros are nvcc's own, so the kernel is as its author built it
    is_hipcc = configuration.target.vendor_dialect == configuration.dialect == "hip"
    found = program.text.stretches(lambda cause: cause.varies_by_target and not (is_hipcc and _is_amds(cause)))
    guards = [each for each in found if each.dependence.skipped or not each.dependence.is_conditional]
    if not guards or not _first_touching(guards, list(functions), program):
        return
    sources = {made: function for function, made in functions.items()}
    for kernel in (each for each in sources if each.kernel):
        effects = _Effects()
        if effects.of(kernel):
            continue
        if guard := _first_touching(guards, [sources[each] for each in effects.known], program):
            program.unit.warn(
                guard.dependence.where,
                f"this use of {guard.cause.where.text} leaves the kernel '{kernel.name}' with nothing to do "
                f"on {configuration.target.name}, so launching it is a fault",
            )
            trap = ir.Primitive("void", [], guard.dependence.where, PRIMITIVES["trap"])
            kernel.blocks[0].instructions.insert(0, trap)


def _is_amds(cause: Cause) -> bool:
    return not cause.where.text.startswith(("__CUDA", "__NV", "NV_"))


def _first_touching(guards: list[Stretch], functions: list[Function], program: Program) -> Stretch | None:
    texts = list(_texts(functions, program))
    return next((each for each in guards if any(map(each.touches, texts))), None)


def _texts(functions: list[Function], program: Program) -> Iterator[Span]:
    """The functions' bodies with their braces, and the constants and classes outside them that they name."""
    words = set()
    for function in functions:
        if function.text and not function.in_library:
            words.update(function.text.texts)
            yield Span(function.text.run, function.text.start - 1, function.text.end + 1)
    for pending in program.pendings:
        if not pending.declaration.body and not words.isdisjoint(pending.declaration.names):
            yield pending.declaration.span


class _Effects:
    """What each function may change, as the set of its parameters that it writes through.

    The function itself is in the set if it may change anything else.
    """

    def __init__(self) -> None:
        self.known: dict[ir.Function, set[ir.Value]] = {}

    def of(self, function: ir.Function) -> set[ir.Value]:
        if function not in self.known:
            self.known[function] = {function}  # which is the answer for recursion, and for LLVM's intrinsics
            if function.blocks:
                self.known[function] = self._find(function)
        return self.known[function]

    def _find(self, function: ir.Function) -> set[ir.Value]:
        contents = Storage(function).stored_once()
        changed: set[ir.Value] = set()
        for instruction in flow.instructions(function.blocks):
            for address in self._written(instruction):
                base = base_of(address, contents)
                if isinstance(base, ir.Parameter):
                    changed.add(base)
                elif not _ends_with_block(base):
                    return {function}
        return changed

    def _written(self, instruction: ir.Instruction) -> list[ir.Value]:
        """The addresses that it writes through. An effect with no address is given as the instruction itself."""
        operands = instruction.operands
        if isinstance(instruction, ir.Store | ir.Copy | ir.Zero):
            return operands[:1]
        if isinstance(instruction, ir.Call):
            callee, *arguments = operands
            if not isinstance(callee, ir.Function) or callee in self.of(callee):
                return [instruction]
            pairs = zip(callee.parameters, arguments, strict=True)
            return [argument for parameter, argument in pairs if parameter in self.of(callee)]
        if isinstance(instruction, ir.Primitive):
            if instruction.row.effect in ("stop", "sleep", "clock"):  # a kernel may be launched just to take time
                return [instruction]
            return operands[:1] if instruction.row.effect in ("write", "update") else []
        return [instruction] if isinstance(instruction, ir.Print | ir.Assembly) else []


def _ends_with_block(address: ir.Value) -> bool:
    return isinstance(address, ir.Slot) or (isinstance(address, ir.Global) and address.space == "shared")
