"""What differs for AMD's GPUs. Shuffles are finished after optimisation, by `hipc.isel.amdgpu.late`.

A wave of 64 lanes may hold two warps of 32. Nothing here may then treat a value that is uniform in a warp as uniform.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

from hipc import ir
from hipc.isel.amdgpu import faults, stack
from hipc.isel.amdgpu.late import SHUFFLE_CARRIERS, Wave
from hipc.isel.amdgpu.printf import BufferedPrintf, hidden_argument
from hipc.isel.portable import INTRINSICS
from hipc.isel.reconvergence import Reconverging
from hipc.isel.writer import TYPES, constant
from hipc.targets import MAX_BLOCK_THREADS, Configuration

GRID_SIZE, BLOCK_SIZE = 0, 12  # offsets among the hidden arguments
AXES = ("x", "y", "z")

KEYS_PER_PART = 2**32  # of formats. The parts of a file share one table of them, whose keys have 64 bits
MIN_REGISTERS = 16  # a lower limit is raised, as ptxas raises one
MAX_SLEEP = 1_000_000  # nanoseconds, as in CUDA
SLEEP_STEP = 32  # roughly the nanoseconds of `s_sleep 1`, which is 64 cycles


class AmdgpuEmitter(Wave, Reconverging):
    triple = "amdgcn-amd-amdhsa"
    spaces: Mapping[ir.Space, int] = {"global": 1, "shared": 3, "constant": 4}
    slot_space = 5
    kernel_convention = "amdgpu_kernel "
    exported_linkage = "protected "  # which spares a table of addresses
    sync_scopes: Mapping[str, str] = {"warp": "wavefront", "block": "workgroup", "device": "agent"}
    intrinsics: Mapping[str, str] = INTRINSICS | {
        "native_exp2": "llvm.amdgcn.exp2",
        "native_log2": "llvm.amdgcn.log",
        "native_reciprocal": "llvm.amdgcn.rcp",
        "native_rsqrt": "llvm.amdgcn.rsq",
        "native_sqrt": "llvm.amdgcn.sqrt",
    }

    def __init__(self, module: ir.Module, configuration: Configuration) -> None:
        super().__init__(module, configuration)
        self.module_flags.append('i32 1, !"amdhsa_code_object_version", i32 500')  # the next needs ROCm 6.3
        self.printf = BufferedPrintf(self, first_key=(module.number or 0) * KEYS_PER_PART + 1)

    def finish(self) -> None:
        self.printf.finish()
        if stack.may_overflow(self.module):
            self.declare(faults.DEFINITION)

    # Functions

    def attributes(self, function: ir.Function) -> list[str]:
        # A kernel that asks for these cannot be launched where PCIe has no atomics.
        attributes = [*super().attributes(function), '"amdgpu-no-hostcall-ptr"', '"amdgpu-no-heap-ptr"']
        if registers := self.configuration.max_registers:
            registers = max(registers, MIN_REGISTERS)
            if self.target.unit.has_unified_registers:
                registers //= 2  # LLVM doubles the number
            attributes.append(f'"amdgpu-num-vgpr"="{registers}"')
        if kernel := function.kernel:
            threads = kernel.max_threads or MAX_BLOCK_THREADS
            attributes += [f'"amdgpu-flat-work-group-size"="1,{threads}"', '"uniform-work-group-size"="true"']
            if waves := kernel.min_blocks:
                if self.configuration.dialect == "cuda":  # which counts blocks on all four SIMDs, not waves on one
                    waves = math.ceil(waves * math.ceil(threads / self.configuration.wave_size) / 4)
                attributes.append(f'"amdgpu-waves-per-eu"="{waves}"')
        return attributes

    def parameter_type(self, parameter: ir.Parameter) -> str:
        if parameter.by_value:
            size, alignment = parameter.by_value
            return f"ptr addrspace(4) byref([{size} x i8]) align {alignment}"
        if self.function.kernel and parameter.type == "ptr":
            return "ptr addrspace(1) noalias" if parameter.restrict else "ptr addrspace(1)"
        return super().parameter_type(parameter)

    def prologue(self, function: ir.Function) -> None:
        super().prologue(function)
        if function.kernel:
            for parameter in function.parameters:
                self.adopt_argument(parameter, "ptr addrspace(4)")

    def emit_call(self, call: ir.Call) -> str | None:
        """The IR passes a vector by its address, and a matrix intrinsic takes and gives it by value."""
        callee = call.operands[0]
        if not isinstance(callee, ir.Function) or not any(parameter.vector for parameter in callee.parameters):
            return super().emit_call(call)
        result_type, result_address, arguments = TYPES[call.type], None, []
        for parameter, argument in zip(callee.parameters, call.operands[1:], strict=True):
            if not parameter.vector:
                arguments.append(self.typed(argument))
                continue
            element, length = parameter.vector
            type = f"<{length} x {TYPES[element]}>"
            if parameter.restrict:  # as only the address of the result is
                result_type, result_address = type, self.typed(argument)
            else:
                arguments.append(f"{type} {self.assign(f'load {type}, {self.typed(argument)}')}")
        result = self.call(result_type, callee.symbol, *arguments)
        if not result_address:
            return result
        self.write(f"store {result_type} {result}, {result_address}")
        return None

    def never(self) -> str:
        """With a side effect, or LLVM would reuse one result, and learn it from an earlier loop's exit."""
        zero = self.assign('call i32 asm sideeffect "", "=s,0"(i32 0) nounwind memory(inaccessiblemem: readwrite)')
        return self.assign(f"icmp ne i32 {zero}, 0")

    def mark(self) -> None:
        self.call("void", "llvm.amdgcn.wave.barrier")  # which emits no code

    def primitive_opaque(self, primitive: ir.Primitive) -> str:
        value = self.typed(primitive.operands[0])
        return self.assign(f'call i32 asm sideeffect "", "=v,0"({value}) nounwind memory(inaccessiblemem: readwrite)')

    def primitive_block_any(self, primitive: ir.Primitive) -> str:
        """A thread that is done need not keep coming to the barrier, so each answers for itself."""
        return self.value(primitive.operands[0])

    # Threads and warps

    def primitive_thread_index(self, primitive: ir.Primitive) -> str:
        return self.call("i32", f"llvm.amdgcn.workitem.id.{self.choice(primitive, 'axis', AXES)}")

    def primitive_block_index(self, primitive: ir.Primitive) -> str:
        return self.call("i32", f"llvm.amdgcn.workgroup.id.{self.choice(primitive, 'axis', AXES)}")

    def primitive_block_size(self, primitive: ir.Primitive) -> str:
        offset = BLOCK_SIZE + 2 * AXES.index(self.choice(primitive, "axis", AXES))
        size = hidden_argument(self, "i16", offset, f", !range !{{i16 1, i16 {MAX_BLOCK_THREADS + 1}}}")
        return self.assign(f"zext i16 {size} to i32")

    def primitive_grid_size(self, primitive: ir.Primitive) -> str:
        return hidden_argument(self, "i32", GRID_SIZE + 4 * AXES.index(self.choice(primitive, "axis", AXES)))

    def barrier(self, scope: str, intrinsic: str) -> None:
        """The intrinsics order no memory by themselves."""
        self.fence(scope, "release")
        self.call("void", intrinsic)
        self.fence(scope, "acquire")

    def primitive_block_barrier(self, primitive: ir.Primitive) -> None:
        self.barrier("block", "llvm.amdgcn.s.barrier")

    primitive_unaligned_barrier = primitive_block_barrier

    def primitive_warp_barrier(self, primitive: ir.Primitive) -> None:
        self.barrier("warp", "llvm.amdgcn.wave.barrier")

    def ballot(self, vote: ir.Primitive, mask: str, predicate: str) -> str:
        word = f"i{self.configuration.wave_size}"
        lanes = self.call(word, "llvm.amdgcn.ballot", f"i1 {predicate}")
        if self.has_two_warps:
            # The count of the first 32 lanes that lie below this one is 32 in the second warp, and less in the first.
            first = self.assign(f"and i32 {self.call('i32', 'llvm.amdgcn.mbcnt.lo', 'i32 -1', 'i32 0')}, 32")
            shifted = self.assign(f"lshr i64 {lanes}, {self.assign(f'zext i32 {first} to i64')}")
            lanes = self.assign(f"trunc i64 {shifted} to i32")
        if self.configuration.warp_size == 32:
            lanes = self.assign(f"zext i32 {lanes} to i64")
        return self.assign(f"and i64 {lanes}, {mask}")

    def shuffle(self, shuffle: ir.Primitive, form: str) -> str:
        return self.call("i32", SHUFFLE_CARRIERS[form], *map(self.typed, shuffle.operands[1:]))

    def read_lane(self, shuffle: ir.Primitive, lane: str) -> str:
        """Only a broadcast comes here, so the lane is uniform in the warp."""
        value = self.typed(shuffle.operand("value"))
        if self.has_two_warps:
            return self.call("i32", SHUFFLE_CARRIERS["index"], value, f"i32 {lane}", "i32 32")
        return self.assign(f"freeze i32 {self.call('i32', 'llvm.amdgcn.readlane', value, f'i32 {lane}')}")

    # Everything else

    def primitive_cooperative_launch(self, primitive: ir.Primitive) -> str:
        """The hidden argument `multigrid_sync_arg`, which the runtime sets only for a cooperative launch."""
        hidden = self.call("align 8 dereferenceable(256) ptr addrspace(4)", "llvm.amdgcn.implicitarg.ptr")
        address = self.assign(f"getelementptr inbounds i8, ptr addrspace(4) {hidden}, i64 88")
        return self.assign(f"load i64, ptr addrspace(4) {address}, align 8")

    def atomic_metadata(self, primitive: ir.Primitive) -> str:
        """Without this LLVM is always right, and falls back on a loop where the instruction could be lost."""
        unsafe = self.configuration.unsafe_fp_atomics and self.scope(primitive) != "system"
        if not unsafe and primitive.row.name != "atomic_add_unsafe":
            return ""
        promises = ["no.fine.grained.memory"]
        if primitive.type == "f32":
            promises.append("ignore.denormal.mode")
        return "".join(f", !amdgpu.{promise} !{{}}" for promise in promises)

    def primitive_native_sin(self, primitive: ir.Primitive) -> str:
        per_radian = f"fptrunc double {constant('f64', 1 / math.tau)} to {TYPES['f32']}"
        turns = self.assign(f"fmul {self.typed(primitive.operands[0])}, {self.assign(per_radian)}")
        return self.call("float", f"llvm.amdgcn.{primitive.row.name.removeprefix('native_')}", f"float {turns}")

    primitive_native_cos = primitive_native_sin

    def primitive_sleep(self, primitive: ir.Primitive) -> None:
        self.declare(f"""define internal void @hipc.sleep(i32 %asked) alwaysinline nounwind {{
start:
  %total = call i32 @llvm.umin(i32 %asked, i32 {MAX_SLEEP})
  br label %nap
nap:
  %slept = phi i32 [0, %start], [%next, %nap]
  call void @llvm.amdgcn.s.sleep(i32 1)
  %next = add i32 %slept, {SLEEP_STEP}
  %more = icmp ult i32 %next, %total
  br i1 %more, label %nap, label %done
done:
  ret void
}}""")
        self.call("void", "hipc.sleep", self.typed(primitive.operands[0]))

    def emit_print(self, call: ir.Print) -> str:
        return self.printf.write(call.format, call.operands)

    def primitive_trap(self, primitive: ir.Primitive) -> None:
        faults.fail(self, primitive, is_disguised=self.function.returns_after_stops)

    primitive_assert_fail = primitive_trap
