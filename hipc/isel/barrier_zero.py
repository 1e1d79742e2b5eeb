"""Stops a kernel in which a named barrier with a count of threads would have to meet `__syncthreads`.

    if (is_producer) asm("bar.arrive 0, 256;");
    else             __syncthreads();

On NVIDIA both come to barrier 0. Elsewhere the first is a counter of `include/cuda/barriers.h` and the second is the
target's own barrier, so they would hang or pair up wrongly. A kernel may still use both, at different times.

In a kernel that may count at barrier 0, each block barrier therefore becomes:

    is_uncounted = 1;                  a warp that spins at the counter sees this, and fails
    barrier();
    is_uncounted = 0;
    assert(arrived == 0);              for a warp that only arrived at the counter, and went on
    barrier();
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis import flow
from hipc.ir import verifier
from hipc.ir.primitives import ORDERS, PRIMITIVES, SCOPES
from hipc.isel.assertions import fail_if
from hipc.simt.flatten import Inliner
from hipc.simt.instructions import is_primitive

_VARIABLE = "__hipc_barrier_zero"  # a `BarrierZero` of include/cuda/barriers.h
_ARRIVED_BITS, _IS_UNCOUNTED_OFFSET = 0xFFFF, 8
_MESSAGE = "only on NVIDIA does this barrier meet a 'bar.arrive' with a count of threads"
_RELAXED_IN_BLOCK = [ir.Constant("i32", SCOPES.index("block")), ir.Constant("i32", ORDERS.index("relaxed"))]


def guard(module: ir.Module) -> None:
    variable = next((each for each in module.globals if each.name == _VARIABLE), None)
    if not variable:
        return
    users = flow.Reaching(module, lambda each: variable in each.operands).functions
    inliner = Inliner(module, _is_barrier)
    for kernel in [function for function in module.functions if function.kernel and function in users]:
        flat = inliner.expand(kernel)
        kernel.blocks, kernel.slots = flat.blocks, flat.slots
        for block in kernel.blocks:
            original, block.instructions = block.instructions, []
            for previous, instruction in zip([None, *original], original, strict=False):
                is_setup = type(previous) is ir.Zero and previous.where is kernel.where  # it clears the counters
                is_guarded = _is_barrier(instruction) and not is_setup
                block.instructions += _guarded(instruction, variable, module) if is_guarded else [instruction]
        verifier.after("guarding barrier 0", kernel)


def _is_barrier(instruction: ir.Instruction) -> bool:
    return is_primitive(instruction, "block_barrier")


def _guarded(barrier: ir.Instruction, variable: ir.Global, module: ir.Module) -> list[ir.Instruction]:
    where = barrier.where
    flag = ir.Offset("ptr", [variable, ir.Constant("i64", _IS_UNCOUNTED_OFFSET)], where, 1)
    raised, lowered = (
        ir.Primitive("void", [flag, ir.Constant("i64", value), *_RELAXED_IN_BLOCK], where, PRIMITIVES["atomic_store"])
        for value in (1, 0)
    )
    word = ir.Primitive("i64", [variable, *_RELAXED_IN_BLOCK], where, PRIMITIVES["atomic_load"])
    arrived = ir.Binary("i64", [word, ir.Constant("i64", _ARRIVED_BITS)], where, "and")
    is_mixed = ir.Compare("i1", [arrived, ir.Constant("i64", 0)], where, "ne")
    check = fail_if(module, is_mixed, _MESSAGE, where)
    # With an unaligned barrier, AMD's waves run every arm of a branch up to its barrier before they wait.
    second = ir.Primitive("void", [], where, PRIMITIVES["unaligned_barrier"])
    return [flag, raised, barrier, lowered, word, arrived, is_mixed, check, second]
