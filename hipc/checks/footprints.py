"""What a kernel does to each array argument, so that a launch can tell which of them need watching for races.

Most arrays are only read, or each thread has its own element. Whether it has depends on the launch's shape and numbers,
so the offset is kept as a polynomial, which `hipc.runtime.detector` evaluates. It is right modulo 2**32, however the
kernel's integers wrap, widen or narrow.
"""

from __future__ import annotations

from collections import Counter

from hipc import ir
from hipc.abi.cpu import FACTORS, Footprint, Use
from hipc.analysis.flow import instructions
from hipc.analysis.loops import induction
from hipc.analysis.storage import Storage
from hipc.checks.instrument import Check, is_shareable
from hipc.checks.objects import is_array
from hipc.ir import signed
from hipc.ir.primitives import ORDERS
from hipc.simt.instructions import is_atomic, is_primitive

# A term's factors are numbered: first as in FACTORS, and then the kernel's parameters.
Polynomial = dict[tuple[int, ...], int]
MAX_DEPTH = 12
MAX_TERMS = 32


class Unknown(Exception):
    """An address is no polynomial."""


def footprints(kernel: ir.Function, module: ir.Module) -> tuple[dict[str, Footprint], bool]:
    """Each array's footprint, by its parameter's number, and whether blocks can affect each other only through them."""
    functions = [kernel, *(function for function in module.functions if not function.kernel)]
    code = [instruction for function in functions for instruction in instructions(function.blocks)]
    checks = [check for check in code if isinstance(check, Check)]
    lost = [check for check in checks if check.lost]
    has_fences = any(map(_orders_memory, code))
    found, storage = {}, Storage(kernel)
    for number, array in enumerate(kernel.parameters):
        if is_array(array):
            own = [check for check in checks if check.origin is array] + lost
            writes = any(Use.WRITE in check.use for check in own)
            atomic = not has_fences and all(check.use & (Use.ATOMIC | Use.LIMITED) == Use.ATOMIC for check in own)
            found[str(number)] = Footprint(writes, atomic, *_Offsets(kernel, storage).layout(own))
    variables = [check for check in checks if isinstance(check.origin, ir.Global) and check.origin.space != "shared"]
    writes_variable = any(Use.WRITE in check.use and is_shareable(check.origin) for check in variables)
    return found, not (lost or has_fences or writes_variable)


def _orders_memory(instruction: ir.Instruction) -> bool:
    if not is_atomic(instruction) and not is_primitive(instruction, "fence"):
        return False
    order = instruction.operand("order")
    return isinstance(order, ir.Constant) and order.value != ORDERS.index("relaxed")


class _Offsets:
    """Works out the offsets of the accesses to one array."""

    def __init__(self, kernel: ir.Function, storage: Storage) -> None:
        self.kernel = kernel
        self.storage = storage
        self.counter: ir.Value | None = None  # the one variable whose steps the factor "trip" counts

    def layout(self, checks: list[Check]) -> tuple[int, list[tuple[int, tuple[int, ...]]]]:
        """The width and terms of a footprint, if the accesses differ only by constants."""
        starts, ends, shapes = [], [], []
        try:
            for check in checks:
                if check.lost or not isinstance(check.size, ir.Constant):
                    raise Unknown
                terms = self.offset(check.address, check.origin)
                start = terms.pop((), 0)
                shapes.append(terms)
                starts.append(start)
                ends.append(start + int(check.size.value))
        except Unknown:
            return 0, []
        if not shapes or any(terms != shapes[0] for terms in shapes):
            return 0, []
        return max(ends) - min(starts), [(number, factors) for factors, number in shapes[0].items()]

    def offset(self, address: ir.Value, array: ir.Value) -> Polynomial:
        if address is array:
            return {}
        if not isinstance(address, ir.Offset):
            raise Unknown
        step = _product(self.polynomial(address.operands[1], MAX_DEPTH), {(): address.stride})
        return _sum(self.offset(address.operands[0], array), step)

    def polynomial(self, value: ir.Value, depth: int) -> Polynomial:
        if value.type not in ("i32", "i64") or not depth:
            raise Unknown
        match value:
            case ir.Constant():
                return {(): signed(value)}
            case ir.Parameter():
                return {(len(FACTORS) + self.kernel.parameters.index(value),): 1}
            case ir.Primitive(operands=[ir.Constant(value=axis)]) if f"{value.row.name}.{axis}" in FACTORS:
                return {(FACTORS.index(f"{value.row.name}.{axis}"),): 1}
            case ir.Load(operands=[slot]) if self.counter in (None, slot) and (found := induction(slot, self.storage)):
                self.counter = slot
                first, step = self.polynomial(found.first, depth - 1), self.polynomial(found.step, depth - 1)
                return _sum(first, _product(step, {(FACTORS.index("trip"),): 1}))
            case ir.Convert(kind="sext" | "zext" | "trunc"):
                return self.polynomial(value.operands[0], depth - 1)
            case ir.Binary(operator="add" | "sub" | "mul"):
                left, right = (self.polynomial(operand, depth - 1) for operand in value.operands)
                if value.operator == "mul":
                    return _product(left, right)
                return _sum(left, right if value.operator == "add" else _product(right, {(): -1}))
        raise Unknown


def _sum(*polynomials: Polynomial) -> Polynomial:
    total: Counter[tuple[int, ...]] = Counter()
    for polynomial in polynomials:
        total.update(polynomial)
    if len(total) > MAX_TERMS:
        raise Unknown
    return dict(total)


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    return _sum(*({tuple(sorted(first + second)): left[first] * right[second]} for first in left for second in right))
