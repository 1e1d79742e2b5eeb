"""The values and instructions with which a pass reaches the CPU's runtime. The checks are written in these."""

from __future__ import annotations

from dataclasses import field

from hipc import ir
from hipc.base.records import record


@record
class Context(ir.Value):
    """A value that code can use without defining it, because the emitter keeps it."""

    type: ir.Type = field()
    name: str


WORKER = Context("ptr", "worker")
THREAD = Context("i64", "thread")  # the thread's number in its block, or 0 in code that runs once for the block
LAUNCH = Context("ptr", "launch")  # only in a kernel's `on_launch`
WARPS = Context("i64", "warps")  # how many a block has. Only in kernels


@record
class SupportCall(ir.Instruction):
    """Calls an LLVM intrinsic, or a function of `support.ll` or `checks.ll`. Operands: the arguments."""

    name: str


@record
class Require(ir.Instruction):
    """Stops the kernel with a fault unless a condition holds. Operands: that i1, then up to four i64 details."""

    site: int


class StopIfHalted(ir.Instruction):
    """Follows a call that may have stopped the kernel by setting the worker's `halted`."""


@record
class SourceLane(ir.Instruction):
    """The lane that a shuffle reads, as an i32. Operands: the shuffle's operand and width."""

    form: str  # index, up, down or xor
