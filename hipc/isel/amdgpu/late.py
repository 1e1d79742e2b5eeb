"""The instructions for AMD that can be chosen only after LLVM has optimised, by rewriting its output.

A shuffle's operand often becomes constant only when a loop is unrolled. So each shuffle goes through the optimiser as
one call of an intrinsic that means the same, and that none of our architectures has. Here it becomes the moves that
`hipc.isel.amdgpu.lane_moves` plans, or else a `ds_bpermute`.

A conversion to a 32-bit integer saturates in hardware, but LLVM guards its saturating intrinsic with six more
instructions. The plain conversion is one instruction, and is poison out of range. So it stands between two opaque
copies: the code generator can then neither learn that its operand is out of range, nor reason from its result.
"""

from __future__ import annotations

from functools import lru_cache

from hipc.backend.reader import Instruction, Module
from hipc.isel.amdgpu import lane_moves, spaces
from hipc.isel.amdgpu.rewrites import OPAQUE_COPY
from hipc.isel.editing import Editor
from hipc.isel.portable import Portable, source_lane
from hipc.targets import Configuration

SHUFFLE_CARRIERS = {
    "index": "llvm.amdgcn.permlane.bcast",
    "up": "llvm.amdgcn.permlane.up",
    "down": "llvm.amdgcn.permlane.down",
    "xor": "llvm.amdgcn.permlane.xor",
}
_FORMS = {f"@{carrier}": form for form, carrier in SHUFFLE_CARRIERS.items()}


def finish(module: Module, configuration: Configuration) -> None:
    rewriter = _Rewriter(configuration)
    for function in module.functions:
        for call in function.calls(*_FORMS):
            rewriter.replace_shuffle(call)
        for call in function.calls("@llvm.fptosi.sat.i32.", "@llvm.fptoui.sat.i32."):
            rewriter.replace_conversion(call)
        spaces.specialize(function, rewriter)


class Wave(Portable):
    """How warps sit in a wave."""

    @property
    def has_two_warps(self) -> bool:
        return self.configuration.warp_size < self.configuration.wave_size

    def wave_lane(self) -> str:
        lane = self.call("range(i32 0, 33) i32", "llvm.amdgcn.mbcnt.lo", "i32 -1", "i32 0")
        if self.configuration.wave_size == 32:
            return self.assign(f"and i32 {lane}, 31")
        return self.call("range(i32 0, 64) i32", "llvm.amdgcn.mbcnt.hi", "i32 -1", f"i32 {lane}")

    def lane(self) -> str:
        return self.assign(f"and i32 {self.wave_lane()}, 31") if self.has_two_warps else self.wave_lane()


class _Rewriter(Wave, Editor):
    prefix = "%late"

    def replace_shuffle(self, call: Instruction) -> None:
        form = _FORMS[call.callee]
        value, operand, width = (argument.value for argument in call.operands)
        with self.replacing(call):
            self.write(f"{call.result} = bitcast i32 {self.move(form, value, operand, width)} to i32")

    def replace_conversion(self, call: Instruction) -> None:
        opcode = call.callee.split(".")[1]
        (operand,) = call.operands
        if operand.is_local:
            with self.replacing(call):
                hidden = self.call(operand.type, OPAQUE_COPY, str(operand))
                converted = self.assign(f"{opcode} {operand.type} {hidden} to i32")
                self.write(f"{call.result} = call i32 @{OPAQUE_COPY}(i32 {converted})")

    def plan(self, form: str, operand: str, width: str) -> tuple[lane_moves.Step, ...] | None:
        if not operand.lstrip("-").isdigit() or not width.isdigit():
            return None
        warp_size, wave_size = self.configuration.warp_size, self.configuration.wave_size
        sources = _sources(form, int(operand), int(width), warp_size, wave_size, self.configuration.dialect == "cuda")
        return lane_moves.plan(sources, self.target.generation)

    def move(self, form: str, value: str, operand: str, width: str) -> str:
        if (steps := self.plan(form, operand, width)) is not None:
            result = value
            for step in steps:
                result = self.take_step(step, value, result)
            return result
        source = self.source_lane(form, self.lane(), operand, width)
        if self.has_two_warps:
            source = self.assign(f"or i32 {source}, {self.assign(f'and i32 {self.wave_lane()}, 32')}")
        if self.target.generation == 11 and self.configuration.wave_size == 64:
            # There `ds_bpermute` stays in its own half. LLVM adds a second one, over swapped halves and all lanes.
            moved = self.call("i32", "llvm.amdgcn.wave.shuffle", f"i32 {value}", f"i32 {source}")
            return self.assign(f"freeze i32 {moved}")
        return self.call("i32", "llvm.amdgcn.ds.bpermute", f"i32 {self.assign(f'shl i32 {source}, 2')}", f"i32 {value}")

    def take_step(self, step: lane_moves.Step, value: str, before: str) -> str:
        kind, control, _ = step.move
        if kind == "dpp":
            # Like `ds_bpermute`, these read 0 from an inactive lane.
            kept = "poison" if step.rows == step.banks == 15 else before
            operands = kept, value, control, step.rows, step.banks
            moved = self.call("i32", "llvm.amdgcn.update.dpp", *(f"i32 {operand}" for operand in operands), "i1 true")
        elif kind in ("permlane16", "permlanex16"):
            picks = f"i32 {control % 2**32}", f"i32 {control >> 32}"
            moved = self.call("i32", f"llvm.amdgcn.{kind}", "i32 poison", f"i32 {value}", *picks, "i1 false", "i1 true")
        elif kind == "permlane64":
            moved = self.call("i32", "llvm.amdgcn.permlane64", f"i32 {value}")
        else:
            name = "llvm.amdgcn.ds.swizzle" if kind == "swizzle" else "llvm.amdgcn.readlane"
            moved = self.call("i32", name, f"i32 {value}", f"i32 {control}")
        if not step.selected:
            return moved
        chosen = self.call("i1", "llvm.amdgcn.inverse.ballot", f"i{self.configuration.wave_size} {step.selected}")
        return self.assign(f"select i1 {chosen}, i32 {moved}, i32 {before}")


@lru_cache(maxsize=1024)
def _sources(form: str, operand: int, width: int, warp_size: int, wave_size: int, masked: bool) -> tuple[int, ...]:
    """The lane of the wave that each of its lanes reads."""
    warp = [source_lane(form, lane, operand, width, warp_size, masked) for lane in range(warp_size)]
    return tuple(first + lane for first in range(0, wave_size, warp_size) for lane in warp)
