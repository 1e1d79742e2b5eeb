"""From the emitter's text to what LLVM's SPIR-V back end compiles rightly.

A driver optimises whatever it loads, and the back end mishandles much of what LLVM's optimiser makes. So at every level
of optimisation, functions are inlined and variables move into registers, and little else is done.
"""

from __future__ import annotations

import re

from hipc.isel import turns
from hipc.isel.spirv import flow, integers
from hipc.isel.spirv.builtins import ORDERS, SCOPES
from hipc.targets import Configuration

PASSES = [
    "always_inliner", "global_dead_code_eliminate", "sroa", "sccp", "simplify_cfg", "sroa", "aggressive_dce",
    "simplify_cfg", "lower_switch", "instruction_namer",
]  # fmt: skip

AFTER_INLINING = {
    # A thread that traps can now simply return.
    r"^  call void @hipc\.exit\(\).*\n  unreachable": "  ret void",
    # Hints that need an extension, and copies of no bytes, which are invalid.
    r"^  call void @llvm\.(?:assume|lifetime|mem.*, i64 0, i1)\b.*\n": "",
}
AT_LAST = {
    r"^(  \S+ = )call (ptr addrspace\(4\)) @hipc\.generic\.\d\((.*)\).*": r"\1addrspacecast \3 to \2",
    # The back end loses track of types when it merges a truncation with an extension. It stops at a `freeze`.
    r"^  (\S+) = (trunc .* to (i\d+))$": r"  \1.cut = \2\n  \1 = freeze \3 \1.cut",
    # Intel's driver assumes that no pointer made from an integer reaches an internal variable.
    r"^(@\S+ = )internal ": r"\1",
}
_FENCE = "@_Z21__spirv_MemoryBarrierii"
# The emitter's marker, a fence for the warp; and the high bits of the block's width.
_TURNS = turns.Spelling(f"call void {_FENCE}({SCOPES['warp']}, {ORDERS['acq_rel']})", "ashr i32 %x, 16", slot_space=0)
_CLEARING = re.compile(r"call void @llvm\.memset[\w.]*\((?P<place>.*), i8 0, i64 (?P<size>\d+),")


def finish(llvm_ir: str, configuration: Configuration, optimize: flow.Optimize) -> str:
    text = _rewrite(optimize(llvm_ir, PASSES), AFTER_INLINING)
    text = flow.restructure(_take_turns(text, optimize), optimize)
    if (legal := integers.legalize(text, configuration)) != text:
        text = optimize(legal, ["sccp", "aggressive_dce"])
    return _rewrite(_copy_zeros(text), AT_LAST)


def _take_turns(text: str, optimize: flow.Optimize) -> str:
    declaration = "" if _FENCE in text else f"declare void {_FENCE}(i32, i32) nounwind convergent\n"
    declared = text + declaration
    if (arranged := turns.arrange(declared, optimize, _TURNS)) == declared:
        return text
    return optimize(arranged, ["lower_switch", "instruction_namer"])


def _copy_zeros(text: str) -> str:
    """The back end would do the same for `llvm.memset`, but aborts if its constants have certain other uses."""
    if not (sizes := [int(clearing["size"]) for clearing in _CLEARING.finditer(text)]):
        return text
    text = _CLEARING.sub(r"call void @llvm.memcpy(\g<place>, ptr addrspace(2) @hipc.zeros, i64 \g<size>,", text)
    return f"{text}\n@hipc.zeros = private addrspace(2) constant [{max(sizes)} x i8] zeroinitializer\n"


def _rewrite(text: str, replacements: dict[str, str]) -> str:
    for pattern, replacement in replacements.items():
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text
