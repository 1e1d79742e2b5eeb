"""The faults of LLVM 22.1.0 that hipc steers round on AMD alone, one row each.

A row flips one of LLVM's options, takes a feature from AMD's processors, or rewrites the IR. The numbers are those of
reports in llvm/llvm-project.

tests/isel/test_llvm_faults.py has a kernel for each row, and checks that it goes wrong once the row is taken out.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from hipc.backend.reader import Function, Module
from hipc.isel.amdgpu import rewrites
from hipc.targets import Configuration


class Workaround(NamedTuple):
    options: tuple[tuple[str, bool], ...] = ()  # each is set against its default
    features: tuple[str, ...] = ()
    rewrite: Callable[[Function, rewrites.Hider], None] | None = None  # after optimisation, in the order of the rows


WORKAROUNDS = {
    # A lane move is folded into `subrev` and the `rev` shifts, whose other operand the hardware moves (216835), and
    # into instructions that cannot take one (201494).
    "folded_lane_move": Workaround(options=(("amdgpu-dpp-combine", False),)),
    # The mask is dropped from `(x & 0xffffff) * y + z` in 64 bits.
    "masked_product": Workaround(options=(("amdgpu-codegenprepare-mul24", False),)),
    # Where one bit is tested both for 0 and for 1, both tests get the same answer.
    "bit_tested_twice": Workaround(options=(("disable-peephole", True),)),
    # With 16-bit registers, a load into the high half of a pair can lose the low half.
    "high_half_load": Workaround(features=("-real-true16",)),
    # A 16-bit `x >> 8` is folded into its user as a byte that is extended to 32 bits (198491).
    "folded_byte_shift": Workaround(options=(("amdgpu-sdwa-peephole", False),)),
    # On gfx950, logic that uses one value twice gets the wrong truth table (198419, 198556).
    "three_way_logic": Workaround(features=("-bitop3-insts",)),
    # Operations other than sums, and operands wider than bytes, are taken for part of a dot product (198412). The
    # search stops only with the unsigned instruction taken away.
    "inferred_dot_product": Workaround(features=("-dot7-insts",), rewrite=rewrites.sign_unsigned_dots),
    # A division whose operands seem to fit in 24 bits is done in floats, which is inexact near the top of that range.
    # An unsigned operand whose high bits are all ones is also taken for a small one (196418).
    "narrow_division": Workaround(rewrite=rewrites.hide_dividends),
    # `0.0 - x` is folded to `-x`, although the two differ when `x` is zero.
    "zero_minus_zero": Workaround(rewrite=rewrites.hide_zero_minuends),
    # `a < 0 ? a : 0` becomes a minimum, which takes -0 to be the less.
    "minimum_of_zeros": Workaround(rewrite=rewrites.hide_chosen_zeros),
    # A product that is narrowed to half becomes `a * b + 0.0`, which loses the sign of a zero (214544).
    "narrowed_product": Workaround(rewrite=rewrites.hide_narrowed_floats),
    # Once a wide integer is split into halves, `x | -1` is folded to `x` if one half turns out to be all ones (189655).
    "wide_or": Workaround(rewrite=rewrites.hide_wide_disjunctions),
    # In an addition with carry, `(x + y) + 0` is folded to `x + y` although that changes the carry out (204362).
    "carry": Workaround(rewrite=rewrites.hide_carries),
    # Where bytes are packed into a word, those that an arithmetic shift filled with the sign become zeros (198708).
    "packed_sign_bytes": Workaround(rewrite=rewrites.hide_sign_bytes),
    # In `x < k || x > k ? y : k`, the last `k` is replaced by `x`, which may be a NaN.
    "ordered_inequality": Workaround(rewrite=rewrites.hide_ordered_inequalities),
    # The structuriser hoists a cheap operand of a phi out of an `else` block. Where the flow is more than a plain `if`
    # and `else`, lanes then get the value of a path that they did not take. The option keeps the new blocks apart.
    "hoisted_phi_operand": Workaround(rewrite=rewrites.split_edges, options=(("disable-cgp-branch-opts", True),)),
}


def rewrite(module: Module, configuration: Configuration) -> None:
    hider = rewrites.Hider(configuration)
    for function in module.functions:
        for workaround in WORKAROUNDS.values():
            if workaround.rewrite:
                workaround.rewrite(function, hider)
