"""Which of LLVM's passes run. Passes are named as `hipc.backend.worker` takes them."""

from __future__ import annotations

import re

from hipc.isel.nvptx.effort import THOROUGH
from hipc.targets import Configuration

# Variables still move into registers: an immediate operand of inline PTX may have passed through one.
_UNOPTIMIZED = ["O0", "sroa", "instruction_combine", "simplify_cfg", "global_dead_code_eliminate"]
_CLEANUP = ["sroa", "simplify_cfg", "instruction_combine"]
_SHORT = [
    *("sroa", "always_inliner", "global_dead_code_eliminate", *_CLEANUP),
    *("loop_rotate", "loop_unroll", *_CLEANUP, "reassociate", "post_order_function_attributes"),
]
_INLINE_HINT = re.compile(r"^(attributes #.*) inlinehint", re.MULTILINE)


def choose(llvm_ir: str, configuration: Configuration) -> tuple[str, list[str]]:
    """The module as the passes should get it, and the passes."""
    family, level = configuration.target.family, configuration.optimization
    if not level:
        return llvm_ir, _UNOPTIMIZED
    if family == "nvptx" and THOROUGH not in llvm_ir:
        return _INLINE_HINT.sub(r"\1 alwaysinline", llvm_ir), _SHORT
    return llvm_ir, [f"O{level if family == 'cpu' else min(level, 2)}"]  # what O3 adds is of no use to a GPU
