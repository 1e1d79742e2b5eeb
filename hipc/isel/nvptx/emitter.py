"""What differs for NVIDIA's PTX."""

from __future__ import annotations

import re
from collections.abc import Mapping

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.masks import Narrowing
from hipc.analysis.storage import root_of
from hipc.base.diagnostics import unsupported
from hipc.isel.emitter import Emitter, is_private
from hipc.isel.portable import INTRINSICS, atomic_operation
from hipc.isel.writer import TYPES, quote
from hipc.targets import Configuration

REGISTERS = {"thread_index": "tid", "block_index": "ctaid", "block_size": "ntid", "grid_size": "nctaid"}
SHUFFLE_MODES = {"index": "idx", "up": "up", "down": "down", "xor": "bfly"}

# PTX's own atomic operations, by LLVM's name, with the letter of their type.
ATOMICS = {
    "xchg": "exch.b", "add": "add.u", "fadd": "add.f", "and": "and.b", "or": "or.b", "xor": "xor.b",
    "min": "min.s", "max": "max.s", "umin": "min.u", "umax": "max.u", "uinc_wrap": "inc.u", "udec_wrap": "dec.u",
}  # fmt: skip
ROUNDED = {"fadd": "add", "fsub": "add", "fmul": "mul"}  # what can fuse, and the instruction that does it unfused
CONSTRAINTS = {"f16": "h", "i32": "r", "i64": "l", "ptr": "l", "f32": "f", "f64": "d"}

# The parts of `llvm.nvvm.f2ui.rz` and its kin, which are single saturating instructions.
CONVERSION_SOURCES = {"f32": "f", "f64": "d"}
CONVERSION_RESULTS = {
    ("fptosi", "i32"): "i",
    ("fptoui", "i32"): "ui",
    ("fptosi", "i64"): "ll",
    ("fptoui", "i64"): "ull",
}

IDENTIFIER = re.compile(r"[A-Za-z][\w$]*|[_$][\w$]+", re.ASCII)
COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
NARROWED = "%narrowed"  # a hidden parameter: whether the caller came by a lane-dependent branch

MAX_JOINED_ACCESSES = 1024  # of one block, that LLVM may look through for neighbours


class NvptxEmitter(Emitter):
    triple = "nvptx64-nvidia-cuda"
    spaces: Mapping[ir.Space, int] = {"global": 1, "shared": 3, "constant": 4}
    kernel_convention = "ptx_kernel "
    debug_kind = "DebugDirectivesOnly"  # a DWARF section would make ptxas turn off its optimiser
    sync_scopes: Mapping[str, str] = {"warp": "block", "block": "block", "device": "device"}
    intrinsics: Mapping[str, str] = INTRINSICS | {
        "native_exp2": "llvm.nvvm.ex2.approx.ftz",
        "native_log2": "llvm.nvvm.lg2.approx.ftz.f",
        "native_reciprocal": "llvm.nvvm.rcp.approx.ftz.f",
        "native_rsqrt": "llvm.nvvm.rsqrt.approx.ftz.f",
        "native_sqrt": "llvm.nvvm.sqrt.approx.ftz.f",
        "native_sin": "llvm.nvvm.sin.approx.ftz.f",
        "native_cos": "llvm.nvvm.cos.approx.ftz.f",
        "sleep": "llvm.nvvm.nanosleep",
    }

    def __init__(self, module: ir.Module, configuration: Configuration) -> None:
        super().__init__(module, configuration)
        self.divergence = Narrowing(module)
        self.private_suffix = "" if module.number is None else f"${module.number}"  # parts are joined into one file
        self.contraction = ""  # see `emit_binary`
        self.print_buffer = ""
        self.formats: dict[bytes, str] = {}

    # Functions

    def symbol(self, entity: ir.Function | ir.Global) -> str:
        if is_private(entity):
            # The last `$` keeps a private name clear of PTX's own words, and of `vprintf`.
            escaped = re.sub(r"\W", lambda match: f"${ord(match[0]):x}$", entity.symbol, flags=re.ASCII)
            name = f"{escaped}$" if escaped.startswith("_") else f"_{escaped}$$"
            return f"@{name}{self.private_suffix}"
        is_intrinsic = isinstance(entity, ir.Function) and not entity.blocks
        if not is_intrinsic and not IDENTIFIER.fullmatch(entity.symbol):
            raise unsupported(entity.where, f"the name '{entity.name}' in PTX, whose symbols are ASCII identifiers")
        return super().symbol(entity)

    def attributes(self, function: ir.Function) -> list[str]:
        attributes = super().attributes(function)
        if kernel := function.kernel:
            # As in nvcc, launch bounds take the place of the limit on the command line.
            registers = None if kernel.max_threads else self.configuration.max_registers
            blocks = kernel.min_blocks if self.configuration.dialect == "cuda" else None  # HIP's counts waves
            limits = {"maxntid": kernel.max_threads, "minctasm": blocks, "maxnreg": registers}
            attributes += [f'"nvvm.{name}"="{limit}"' for name, limit in limits.items() if limit]
        return attributes

    def parameters(self, function: ir.Function) -> list[str]:
        parameters = super().parameters(function)
        if function in self.divergence.inheriting:
            parameters.append(f"i1 {NARROWED}")
        return parameters

    def parameter_type(self, parameter: ir.Parameter) -> str:
        if parameter.by_value:
            size, alignment = parameter.by_value
            return f"ptr byval([{size} x i8]) align {alignment}"
        return super().parameter_type(parameter)

    def arguments(self, call: ir.Call) -> list[str]:
        arguments = super().arguments(call)
        if call.operands[0] in self.divergence.inheriting:
            arguments.append(f"i1 {self.is_narrowed(call)}")
        return arguments

    def prologue(self, function: ir.Function) -> None:
        super().prologue(function)
        prints = [call for call in flow.instructions(function.blocks) if type(call) is ir.Print and call.operands]
        size = max((_print_offsets(call)[-1] + ir.SIZES[call.operands[-1].type] for call in prints), default=0)
        self.print_buffer = self.allocate(size, 8) if size else "null"

    # Threads and warps

    def primitive_thread_index(self, primitive: ir.Primitive) -> str:
        axis = self.choice(primitive, "axis", ("x", "y", "z"))
        return self.call("i32", f"llvm.nvvm.read.ptx.sreg.{REGISTERS[primitive.row.name]}.{axis}")

    primitive_block_index = primitive_block_size = primitive_grid_size = primitive_thread_index

    def lane(self) -> str:
        return self.call("i32", "llvm.nvvm.read.ptx.sreg.laneid")

    def mask(self, primitive: ir.Primitive) -> str:
        return "i32 " + self.assign(f"trunc {self.typed(primitive.operand('mask'))} to i32")

    def is_narrowed(self, instruction: ir.Instruction) -> str:
        if instruction in self.divergence.narrowed:
            return "true"
        return NARROWED if self.function in self.divergence.inheriting else "false"

    def primitive_implicit_mask(self, primitive: ir.Primitive) -> str:
        everyone, narrowed = super().primitive_implicit_mask(primitive), self.is_narrowed(primitive)
        if narrowed != NARROWED:
            return self.primitive_active_mask(primitive) if narrowed == "true" else everyone
        # A branch, because `activemask` would be left behind when a select of it is folded.
        before, inside, after = self.label(), self.label(), self.label()
        self.write(f"br label %{before}")
        self.start(before)
        self.write(f"br i1 {NARROWED}, label %{inside}, label %{after}")
        self.start(inside)
        active = self.primitive_active_mask(primitive)
        self.write(f"br label %{after}")
        self.start(after)
        return self.assign(f"phi i64 [{everyone}, %{before}], [{active}, %{inside}]")

    def primitive_active_mask(self, primitive: ir.Primitive) -> str:
        return self.assign(f"zext i32 {self.call('i32', 'llvm.nvvm.activemask')} to i64")

    def primitive_block_barrier(self, primitive: ir.Primitive) -> None:
        self.call("void", "llvm.nvvm.barrier.cta.sync.aligned.all", "i32 0")

    def primitive_warp_barrier(self, primitive: ir.Primitive) -> None:
        self.call("void", "llvm.nvvm.bar.warp.sync", self.mask(primitive))

    def vote(self, primitive: ir.Primitive, result: str) -> str:
        predicate = self.typed(primitive.operand("predicate"))
        return self.call(result, f"llvm.nvvm.vote.{primitive.row.name}.sync", self.mask(primitive), predicate)

    def primitive_ballot(self, primitive: ir.Primitive) -> str:
        return self.assign(f"zext i32 {self.vote(primitive, 'i32')} to i64")

    def primitive_any(self, primitive: ir.Primitive) -> str:
        return self.vote(primitive, "i1")

    primitive_all = primitive_any

    def shuffle(self, shuffle: ir.Primitive, form: str) -> str:
        if self.configuration.dialect == "hip" and form != "index":
            return super().shuffle(shuffle, form)  # the instruction has CUDA's rule for a large operand
        # The last operand holds the bits of a lane that name its segment, and then the last lane that can be read.
        width = self.operand(shuffle, "width")
        segment = self.assign(f"shl i32 {self.assign(f'sub i32 32, {width}')}, 8")
        control = self.assign(f"or i32 {segment}, {0 if form == 'up' else 31}")
        return self.shuffle_instruction(shuffle, form, self.operand(shuffle, "operand"), control)

    def read_lane(self, shuffle: ir.Primitive, lane: str) -> str:
        return self.shuffle_instruction(shuffle, "index", lane, "31")

    def shuffle_instruction(self, shuffle: ir.Primitive, form: str, operand: str, control: str) -> str:
        arguments = self.mask(shuffle), self.typed(shuffle.operand("value")), f"i32 {operand}", f"i32 {control}"
        return self.call("i32", f"llvm.nvvm.shfl.sync.{SHUFFLE_MODES[form]}.i32", *arguments)

    # Memory and arithmetic

    def read_modify_write(self, primitive: ir.Primitive) -> str:
        """LLVM drops the scope and the order of an `atomicrmw`, and writes a relaxed one for the whole device."""
        scope, order, type = self.scope(primitive), self.order(primitive), primitive.type
        if order in ("release", "acq_rel", "seq_cst"):
            self.fence(scope, order)
        operation = ATOMICS.get(atomic_operation(primitive) or "")
        if scope == "system" and operation and type in CONSTRAINTS:
            operation = operation.replace("add.f", "add.noftz.f") if type == "f16" else operation
            text = f"atom.sys.{operation}{8 * ir.SIZES[type]} $0, [$1], $2;"
            constraints = f"={CONSTRAINTS[type]},l,{CONSTRAINTS[type]},~{{memory}}"
            operands = ", ".join(map(self.typed, primitive.operands[:2]))
            result = self.assign(f'call {TYPES[type]} asm sideeffect "{text}", "{constraints}"({operands})')
        else:
            result = super().read_modify_write(primitive)
        if order in ("acquire", "acq_rel", "seq_cst"):
            self.fence(scope, "acquire")
        return result

    def emit_load(self, load: ir.Load) -> str:
        """Only the host writes a constant, so nvcc takes a pointer in one to be global, unless its initialiser says."""
        variable = root_of(load.operands[0])
        is_from_host = type(variable) is ir.Global and variable.space == "constant" and not variable.pointers
        if load.type != "ptr" or load.volatile or not is_from_host:
            return super().emit_load(load)
        pointer = self.assign(f"load ptr addrspace(1), {self.typed(load.operands[0])}, align {load.alignment}")
        return self.assign(f"addrspacecast ptr addrspace(1) {pointer} to ptr")

    def primitive_load_read_only(self, primitive: ir.Primitive) -> str:
        address = self.assign(f"addrspacecast {self.typed(primitive.operands[0])} to ptr addrspace(1)")
        return self.assign(f"load {TYPES[primitive.type]}, ptr addrspace(1) {address}, !invariant.load !{{}}")

    def emit_block(self, block: ir.Block) -> None:
        """LLVM's search for adjacent accesses is quadratic, but stops at a call. So a huge block gets empty ones."""
        self.start(self.labels[block])
        accesses = 0
        for instruction in block.instructions:
            if isinstance(instruction, ir.Access) and type(instruction.operands[0]) is ir.Offset:
                if accesses == MAX_JOINED_ACCESSES:
                    self.write('call void asm sideeffect "", ""() nounwind memory(inaccessiblemem: readwrite)')
                    accesses = 0
                accesses += 1
            self.emit_instruction(instruction)

    def emit_binary(self, binary: ir.Binary) -> str:
        """Products fuse as in nvcc, so that results agree to the last bit as often as they can.

        The back end fuses a product whose every use is an addition, and leaves differences to ptxas. Of two products
        in a sum it fuses the first, once reassociation has put the one with the older operands there. LLVM's `contract`
        flag would fuse more than that, so no instruction has it, and one that must not fuse names its rounding.
        """
        if binary.operator in ROUNDED and not self.configuration.contract:
            return self.rounded(binary.operator, *binary.operands)
        return super().emit_binary(binary)

    def rounded(self, operator: str, left: ir.Value, right: ir.Value) -> str:
        if operator not in ROUNDED:
            return super().rounded(operator, left, right)
        type, name, second = TYPES[left.type], ROUNDED[operator], self.value(right)
        if operator == "fsub":
            second = self.assign(f"fneg {type} {second}")
        operands = self.typed(left), f"{type} {second}"
        if left.type == "f16":  # for which there is no intrinsic
            callee = f'asm "{name}.rn.f16 $0, $1, $2;", "=h,h,h"'
            return self.assign(f"call half {callee}({', '.join(operands)}) nounwind willreturn memory(none)")
        single = "ftz.f" if self.configuration.fast_math else "f"
        suffix = "d" if left.type == "f64" else single
        return self.call(type, f"llvm.nvvm.{name}.rn.{suffix}", *operands)

    def emit_convert(self, convert: ir.Convert) -> str:
        source = CONVERSION_SOURCES.get(convert.operands[0].type)
        if source and (result := CONVERSION_RESULTS.get((convert.kind, convert.type))):
            return self.call(convert.type, f"llvm.nvvm.{source}2{result}.rz", self.typed(convert.operands[0]))
        return super().emit_convert(convert)

    # Calls into the driver

    def declare_heap(self) -> None:
        """The driver supplies these two, which the library calls as it does an intrinsic."""
        for function in self.module.functions:
            if function.symbol == "malloc" and not function.blocks:
                self.declare("declare ptr @malloc(i64) nounwind")
            elif function.symbol == "free" and not function.blocks:
                self.declare("declare void @free(ptr) nounwind")

    def emit_print(self, call: ir.Print) -> str:
        if call.format not in self.formats:
            self.formats[call.format] = name = f"@__hipc_format_{len(self.formats)}{self.private_suffix}"
            text = f"[{len(call.format) + 1} x i8] c{quote(call.format + bytes(1))}"
            self.declare(f"{name} = internal addrspace(1) constant {text}")
        for argument, offset in zip(call.operands, _print_offsets(call), strict=True):
            address = self.assign(f"getelementptr inbounds i8, ptr {self.print_buffer}, i64 {offset}")
            self.write(f"store {self.typed(argument)}, ptr {address}")
        self.declare("declare i32 @vprintf(ptr, ptr) nounwind")
        format = self.generic(self.formats[call.format], self.spaces["global"])
        return self.call("i32", "vprintf", f"ptr {format}", f"ptr {self.print_buffer}")

    def primitive_assert_fail(self, primitive: ir.Primitive) -> None:
        self.declare("declare void @__assertfail(ptr, ptr, i32, ptr, i64) cold nounwind")
        self.call("void", "__assertfail", *map(self.typed, primitive.operands), "i64 1")  # the size of a character

    def emit_assembly(self, assembly: ir.Assembly) -> None:
        def respell(match: re.Match[str]) -> str:
            return f"${{{match[1]}}}" if match[1] else {"$": "$$", "%%": "%", "%=": "${:uid}"}[match[0]]

        # NVIDIA's assembler refuses any byte outside ASCII, even in a comment.
        text = COMMENT.sub(lambda comment: comment[0].encode("ascii", "replace").decode(), assembly.text)
        if not text.isascii():
            raise unsupported(assembly.where, "characters outside ASCII in inline PTX, except in its comments")
        text = quote(re.sub(r"%(\d+)|%[%=]|\$", respell, text))
        types, inputs = [TYPES[type] for _, type in assembly.outputs], assembly.operands[len(assembly.outputs) :]
        constraints = [f"={letter}" for letter, _ in assembly.outputs] + assembly.inputs
        if assembly.clobbers_memory:
            constraints.append("~{memory}")
        has_effects = assembly.volatile or not types
        # The text may hold a warp instruction or a barrier, so it is always convergent.
        attributes = "convergent nounwind" + (" memory(none)" if not (has_effects or assembly.clobbers_memory) else "")
        result = types[0] if types else "void"
        if len(types) > 1:
            result = f"{{{', '.join(types)}}}"
        keyword = "asm sideeffect" if has_effects else "asm"
        callee = f'{keyword} {text}, "{",".join(constraints)}"'
        instruction = f"call {result} {callee}({', '.join(map(self.typed, inputs))}) {attributes}"
        if not types:
            self.write(instruction)
            return
        outputs = self.assign(instruction)
        for index, (type, address) in enumerate(zip(types, assembly.operands, strict=False)):
            output = self.assign(f"extractvalue {result} {outputs}, {index}") if len(types) > 1 else outputs
            self.write(f"store {type} {output}, {self.typed(address)}")


def _print_offsets(call: ir.Instruction) -> list[int]:
    """Where `vprintf` looks for each argument in its buffer."""
    offsets, end = [], 0
    for argument in call.operands:
        size = ir.SIZES[argument.type]
        offsets.append(end + -end % size)
        end = offsets[-1] + size
    return offsets
