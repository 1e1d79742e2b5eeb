"""Runs a linked .hsaco for gfx942, gfx950, gfx1100 or gfx1200, with NumPy across the lanes of a wave.

`loader` plays ROCm's part and `wave` holds the machine's state. `decoder` names an instruction and splits its fields,
and `scalar`, `vector`, `crosslane` or `access` turns it into a function of a wave.

Time is not modelled: memory operations finish at once, so a missing wait or cache flush does not show. Approximate
instructions such as `v_rcp_f32` give the correctly rounded result, which hardware need not.
"""

from tests.emulators.amd.loader import Module

__all__ = ["Module"]
