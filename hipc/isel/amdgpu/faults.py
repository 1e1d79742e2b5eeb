"""How a kernel on an AMD GPU reports a failed assertion, a trap or an overflow of its stack.

ROCm answers a trap by aborting the process, before it has read the printf buffer. So the first thread to fail fills in
the variable `__hipc_fault`, and if a host has said there that it is watching, the wave merely ends. `hipc.runtime.rocm`
is such a host. With any other the wave traps, since a failure must not pass for a result.
"""

from __future__ import annotations

from struct import Struct

from hipc import ir
from hipc.backend.reader import Module
from hipc.isel.writer import Writer

SYMBOL = "__hipc_fault"
# Whether a host watches, the cause, the line, the block's index and the thread's, and then the addresses of the file's
# name and the condition's text. Those count from the record's own, so that the host finds the texts in the code object.
RECORD = Struct("<9I2i")
CAUSE, LINE, BLOCK, THREAD, FILE, CONDITION = 4, 8, 12, 24, 36, 40
ASSERTION, TRAP, STACK_OVERFLOW = 1, 2, 3

# Each part of a file that can fail defines the record, and the linker keeps the first.
DEFINITION = (
    f"@{SYMBOL} = protected addrspace(1) externally_initialized global [{RECORD.size} x i8] zeroinitializer, align 4"
)
DECLARATION = f"@{SYMBOL} = external protected addrspace(1) global [{RECORD.size} x i8], align 4"

# The optimiser knows that these do not return, and would move them out of the loop in which lanes take turns at a lock.
# A lane that fails with the lock held would then wait for the others. So there they pass for an intrinsic that returns.
ENDINGS = ("llvm.trap", "llvm.amdgcn.endpgm")
DISGUISE = "llvm.amdgcn.s.sethalt"


def _field(offset: int) -> str:
    return f"ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @{SYMBOL}, i32 {offset})"


def _is_first(writer: Writer, cause: int) -> str:
    """Record the cause unless there is one, and say whether it was recorded."""
    # LLVM must not hoist this out of two branches, or one might end the wave before the other has filled in the record.
    writer.call("void", "llvm.amdgcn.wave.barrier")
    outcome = writer.assign(f'cmpxchg {_field(CAUSE)}, i32 0, i32 {cause} syncscope("agent") monotonic monotonic')
    return writer.assign(f"extractvalue {{i32, i1}} {outcome}, 1")


def _stop(writer: Writer, is_disguised: bool = False) -> None:
    # One lane stops its whole wave, so all must wait here for the one that fills in the record.
    writer.call("void", "llvm.amdgcn.wave.barrier")
    writer.write("fence release")
    watching = writer.assign(f"load volatile i32, {_field(0)}")
    with writer.only_if(writer.assign(f"icmp eq i32 {watching}, 0")):
        _end_wave(writer, "llvm.trap", is_disguised)
    _end_wave(writer, "llvm.amdgcn.endpgm", is_disguised)


def _end_wave(writer: Writer, intrinsic: str, is_disguised: bool) -> None:
    if is_disguised:
        writer.call("void", DISGUISE, f"i32 {ENDINGS.index(intrinsic)}")
    else:
        writer.call("void", intrinsic)


def reveal(module: Module) -> None:
    """Put the real endings in place of the disguised ones, after optimisation."""
    for function in module.functions:
        for call in function.calls(f"@{DISGUISE}"):
            call.replace(f"call void @{ENDINGS[int(call.operands[0].value)]}()")


def overflow(writer: Writer) -> None:
    """Says nothing of the thread, since by now LLVM has decided which functions are told their thread's index."""
    _is_first(writer, STACK_OVERFLOW)
    _stop(writer)


def fail(writer: Writer, primitive: ir.Primitive, is_disguised: bool) -> None:
    """For `assert_fail` and `trap`."""
    writer.declare(DEFINITION)
    is_assertion = primitive.row.name == "assert_fail"
    with writer.only_if(_is_first(writer, ASSERTION if is_assertion else TRAP)):
        for start, unit in (BLOCK, "workgroup"), (THREAD, "workitem"):
            for index, axis in enumerate("xyz"):
                position = writer.call("i32", f"llvm.amdgcn.{unit}.id.{axis}")
                writer.write(f"store i32 {position}, {_field(start + 4 * index)}")
        if is_assertion:
            writer.write(f"store {writer.typed(primitive.operand('line'))}, {_field(LINE)}")
            for offset, name in (FILE, "file"), (CONDITION, "condition"):
                address = writer.assign(f"ptrtoint {writer.typed(primitive.operand(name))} to i32")
                distance = writer.assign(f"sub i32 {address}, ptrtoint ({_field(0)} to i32)")
                writer.write(f"store i32 {distance}, {_field(offset)}")
    _stop(writer, is_disguised)
