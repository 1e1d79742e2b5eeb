"""What the CPU keeps once for a block, and what once for each thread.

A slot or a value that does not vary is kept once. That is what lets LLVM see that `shared[threadIdx.x + stride]` is a
run of adjacent elements.
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis.divergence import Divergence
from hipc.analysis.storage import Storage

MAX_COPIED_SIZE = 64  # of a slot that each region loads on entry and stores on exit


class Uniformity(Divergence):
    """Divergence within a block, where each thread has its own copy of a slot that cannot stay in registers."""

    def __init__(self, kernel: ir.Function, storage: Storage) -> None:
        per_thread = [slot for slot in kernel.slots if slot.size > MAX_COPIED_SIZE or not storage.is_simple(slot)]
        super().__init__(kernel, "block", storage, assumed=per_thread)
