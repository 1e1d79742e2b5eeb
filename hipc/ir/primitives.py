"""The operations that C++ cannot express. The device library is written over them, and each target implements them.

The library calls the row `ballot` as `__hipc_ballot`. Sema converts the arguments to the row's types, lowering emits
an `ir.Primitive`, and `hipc.isel` implements it or refuses it by name.

A row's types are `bool`, `i32`, `u32`, `u64`, `f32`, `ptr`, `void` and `T`. `T` is the type of the first such argument,
or what the first argument points to for `T*`. An operand marked `!` is a constant expression.

A lane is numbered within its warp, and a mask has one bit for each, lane 0 lowest. That holds where a wave carries two
warps as well. Bits of a mask beyond the warp's size are ignored.
"""

from typing import NamedTuple

PREFIX = "__hipc_"

# The values of the `scope` and `order` operands.
SCOPES = ("warp", "block", "device", "system")
ORDERS = ("relaxed", "acquire", "release", "acq_rel", "seq_cst")


class Operand(NamedTuple):
    name: str
    type: str
    constant: bool


class Primitive(NamedTuple):
    name: str
    result: str
    operands: tuple[Operand, ...]
    convergent: bool  # whether it communicates with other threads, so that it matters which of them arrive together


def _rows(names: str, result: str, operands: str = "", convergent: bool = False) -> list[Primitive]:
    pairs = [operand.split() for operand in operands.split(",") if operand]
    parsed = tuple(Operand(name.rstrip("!"), kind, name.endswith("!")) for kind, name in pairs)
    return [Primitive(name, result, parsed, convergent) for name in names.split()]


_ATOMIC = "i32 scope!, i32 order!"

PRIMITIVES = {
    row.name: row
    for row in (
        # Where a thread is. The axis is 0, 1 or 2.
        *_rows("thread_index block_index block_size grid_size", "u32", "i32 axis!"),
        *_rows("lane_id", "u32"),
        # Both barriers also order memory among the threads that take part.
        *_rows("block_barrier", "void", convergent=True),
        *_rows("warp_barrier", "void", "u64 mask", convergent=True),
        # The mask of a bare warp call: every lane that reaches it. Lowering gives it the operand 0xFFFFFFFF.
        *_rows("implicit_mask", "u64", "u32 mask!", convergent=True),
        *_rows("active_mask", "u64", convergent=True),
        # Votes range over the lanes that are both named and executing.
        *_rows("ballot", "u64", "u64 mask, bool predicate", convergent=True),
        *_rows("any all", "bool", "u64 mask, bool predicate", convergent=True),
        # The four shuffles of the manual's warp page, with the dialect's rule for a large operand.
        *_rows(
            "shuffle_index shuffle_up shuffle_down shuffle_xor",
            "u32",
            "u64 mask, u32 value, i32 operand, i32 width",
            convergent=True,
        ),
        # As shuffle_index over the whole warp, where all the warp's executing lanes name the same executing lane.
        *_rows("broadcast", "u32", "u64 mask, u32 value, i32 lane", convergent=True),
        # Atomics on 32- and 64-bit integers return the old value. Load, store, exchange and add take floats as well.
        *_rows("atomic_load", "T", f"T* address, {_ATOMIC}"),
        *_rows("atomic_store", "void", f"T* address, T value, {_ATOMIC}"),
        *_rows(
            "atomic_exchange atomic_add atomic_and atomic_or atomic_xor atomic_min atomic_max",
            "T",
            f"T* address, T value, {_ATOMIC}",
        ),
        *_rows("atomic_add_unsafe", "T", f"T* address, T value, {_ATOMIC}"),  # may be lost on fine-grained memory
        *_rows("atomic_increment atomic_decrement", "u32", f"T* address, u32 limit, {_ATOMIC}"),  # these wrap
        *_rows("atomic_compare_exchange", "T", f"T* address, T expected, T value, {_ATOMIC}"),
        *_rows("fence", "void", _ATOMIC),
        # Memory. The two hinted accesses take a scalar.
        *_rows("load_read_only load_streaming", "T", "T* address"),
        *_rows("store_streaming", "void", "T* address, T value"),
        *_rows("copy_bytes move_bytes", "void", "ptr destination, ptr source, u64 size"),
        *_rows("fill_bytes", "void", "ptr destination, i32 byte, u64 size"),
        # Integers of any width. A count of zeros in 0 is the width. Minimum and maximum follow T's signedness.
        *_rows("population_count leading_zeros trailing_zeros reverse_bits reverse_bytes", "T", "T value"),
        *_rows("multiply_high", "T", "T left, T right"),
        *_rows("funnel_left funnel_right", "T", "T high, T low, T count"),  # the count is taken modulo the width
        # Integers and floats. Of a number and a NaN, both give the number.
        *_rows("minimum maximum", "T", "T left, T right"),
        # Floats of any width, correctly rounded to nearest. The `_rounded` ones never fuse and ignore fast math.
        *_rows("absolute floor ceil truncate round_even sqrt sqrt_rounded", "T", "T value"),
        *_rows("copy_sign add_rounded multiply_rounded divide_rounded", "T", "T left, T right"),
        *_rows("fma", "T", "T left, T right, T addend"),
        # The hardware's single approximate instruction, which may flush denormal operands and results.
        *_rows("native_exp2 native_log2 native_reciprocal native_rsqrt native_sqrt", "f32", "f32 value"),
        *_rows("native_sin native_cos", "f32", "f32 radians"),
        # Whether the optimiser knows the value, after inlining and unrolling.
        *_rows("is_constant", "bool", "T value"),
        *_rows("assume", "void", "bool condition"),
        *_rows("clock", "u64"),
        *_rows("sleep", "void", "u32 nanoseconds"),
        *_rows("trap unreachable", "void"),
        # Reports a failed `assert` in the target's way, and stops the kernel. The pointers are to string literals.
        *_rows("assert_fail", "void", "ptr condition, ptr file, u32 line, ptr function"),
    )
}
