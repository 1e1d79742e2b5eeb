"""The operations that C++ cannot express. The device library is written over them, and each target implements them.

The library calls the row `ballot` as `__hipc_ballot`. Sema converts the arguments to the row's types, lowering emits
an `ir.Primitive`, and `hipc.isel` implements it or refuses it by name.

A row's types are `bool`, `i32`, `u32`, `u64`, `f32`, `ptr`, `void` and `T`. `T` is the type of the first such argument,
or what the first argument points to for `T*`. An operand marked `!` is a constant expression.

A lane is numbered within its warp, and a mask has one bit for each, lane 0 lowest. That holds where a wave carries two
warps as well. Bits of a mask beyond the warp's size are ignored.

The analyses know a primitive only by the columns of its row, so a new row needs no change to them.
"""

from typing import Literal, NamedTuple

PREFIX = "__hipc_"

# The values of the `scope` and `order` operands.
SCOPES = ("warp", "block", "device", "system")
ORDERS = ("relaxed", "acquire", "release", "acq_rel", "seq_cst")

# How the result differs between the threads that run a primitive together.
Varies = Literal[
    "never",
    "with_operands",
    "by_warp",  # lanes of one warp that give the same mask get the same result
    "by_thread",  # also for an action that each thread must take for itself
]

# What a primitive does besides giving a result.
Effect = Literal[
    "none",
    "read",  # these three access the memory that the first operand points to
    "write",
    "update",  # a read and a write
    "barrier",
    "fence",
    "sleep",
    "clock",  # reads the time
    "stop",  # ends the kernel with a fault
    "note",  # tells the CPU's checker something, and does nothing else
    "promise",  # tells the optimiser what cannot happen
]


class Operand(NamedTuple):
    name: str
    type: str
    constant: bool


class Primitive(NamedTuple):
    name: str
    result: str
    operands: tuple[Operand, ...]
    varies: Varies
    effect: Effect
    convergent: bool = False  # it communicates with other threads, so it matters which of them arrive together
    cheap: bool = False  # it is pure, and computing it again costs less than keeping its result

    @property
    def pure(self) -> bool:
        """Whether a thread can compute it at any time, or not at all."""
        return self.effect == "none" and not self.convergent

    @property
    def atomic(self) -> bool:
        return self.effect in ("read", "write", "update") and self.operands[-1].name == "order"


def _rows(
    names: str,
    result: str,
    operands: str,
    varies: Varies,
    effect: Effect,
    convergent: bool = False,
    cheap: bool = False,
) -> list[Primitive]:
    pairs = [operand.split() for operand in operands.split(",") if operand]
    parsed = tuple(Operand(name.rstrip("!"), kind, name.endswith("!")) for kind, name in pairs)
    return [Primitive(name, result, parsed, varies, effect, convergent, cheap) for name in names.split()]


def _arithmetic(names: str, result: str, operands: str, cheap: bool = False) -> list[Primitive]:
    return _rows(names, result, operands, "with_operands", "none", cheap=cheap)


def _across_lanes(names: str, result: str, operands: str, varies: Varies) -> list[Primitive]:
    return _rows(names, result, operands, varies, "none", convergent=True)


def _atomics(names: str, result: str, operands: str, effect: Effect) -> list[Primitive]:
    return _rows(names, result, f"{operands}, i32 scope!, i32 order!", "by_thread", effect)


PRIMITIVES = {
    row.name: row
    for row in (
        # Where a thread is. The axis is 0, 1 or 2.
        *_rows("thread_index", "u32", "i32 axis!", "by_thread", "none", cheap=True),
        *_rows("block_index block_size grid_size", "u32", "i32 axis!", "never", "none", cheap=True),
        *_rows("lane_id", "u32", "", "by_thread", "none", cheap=True),
        # Zero unless the launch is cooperative. The CPU numbers such launches, from 1. NVIDIA has its own way to ask.
        *_rows("cooperative_launch", "u64", "", "never", "none"),
        # Both barriers also order memory among the threads that take part.
        *_rows("block_barrier", "void", "", "never", "barrier", convergent=True),
        # For the CPU and AMD: a block barrier that threads may reach from different places.
        *_rows("unaligned_barrier", "void", "", "never", "barrier", convergent=True),
        *_rows("warp_barrier", "void", "u64 mask", "by_warp", "barrier", convergent=True),
        # The mask of a bare warp call: every lane that reaches it. Lowering gives it the operand 0xFFFFFFFF.
        *_across_lanes("implicit_mask", "u64", "u32 mask!", "by_warp"),
        *_across_lanes("active_mask", "u64", "", "by_thread"),
        # Votes range over the lanes that are both named and executing.
        *_across_lanes("ballot", "u64", "u64 mask, bool predicate", "by_warp"),
        *_across_lanes("any all", "bool", "u64 mask, bool predicate", "by_warp"),
        # The four shuffles of the manual's warp page, with the dialect's rule for a large operand.
        *_across_lanes(
            "shuffle_index shuffle_up shuffle_down shuffle_xor",
            "u32",
            "u64 mask, u32 value, i32 operand, i32 width",
            "by_thread",
        ),
        # As shuffle_index over the whole warp, where all the warp's executing lanes name the same executing lane.
        *_across_lanes("broadcast", "u32", "u64 mask, u32 value, i32 lane", "by_warp"),
        # For matrix operations on the CPU. A whole warp copies `size` bytes of each lane into a table, lane 0 first,
        # which lasts until the warp runs the same `publish` again. `published` reads it as an array of T.
        *_across_lanes("publish", "u64", "u64 mask, ptr object, u32 size!, bool orders_memory!", "by_warp"),
        *_rows("published", "T", "u64 table, i32 index, T example", "by_thread", "none"),
        # The checker faults unless a row of a matrix in memory has this alignment.
        *_rows("check_matrix_row", "void", "u64 address, u32 alignment!", "by_thread", "promise"),
        # Atomics on 32- and 64-bit integers return the old value. Load, store, exchange and add take floats as well.
        *_atomics("atomic_load", "T", "T* address", "read"),
        *_atomics("atomic_store", "void", "T* address, T value", "write"),
        *_atomics(
            "atomic_exchange atomic_add atomic_and atomic_or atomic_xor atomic_min atomic_max",
            "T",
            "T* address, T value",
            "update",
        ),
        *_atomics("atomic_add_unsafe", "T", "T* address, T value", "update"),  # may be lost on fine-grained memory
        *_atomics("atomic_increment atomic_decrement", "u32", "T* address, u32 limit", "update"),  # these wrap
        *_atomics("atomic_compare_exchange", "T", "T* address, T expected, T value", "update"),
        *_rows("fence", "void", "i32 scope!, i32 order!", "by_thread", "fence"),
        # Memory. The two hinted accesses take a scalar.
        *_rows("load_read_only load_streaming", "T", "T* address", "with_operands", "read"),
        *_rows("store_streaming", "void", "T* address, T value", "by_thread", "write"),
        # On AMD and NVIDIA: between a pointer into shared memory and its address there.
        *_arithmetic("shared_address", "u32", "ptr pointer"),
        *_arithmetic("shared_pointer", "ptr", "u32 address"),
        *_arithmetic("is_shared is_private", "bool", "u64 address"),  # on the CPU
        *_rows("copy_bytes move_bytes", "void", "ptr destination, ptr source, u64 size", "by_thread", "write"),
        *_rows("fill_bytes", "void", "ptr destination, i32 byte, u64 size", "by_thread", "write"),
        *_rows("note_copy", "void", "i32 event!, u64 value, u64 size", "by_thread", "note"),  # see checks/copies.cu
        # Integers of any width. A count of zeros in 0 is the width. Minimum and maximum follow T's signedness.
        *_arithmetic("population_count leading_zeros trailing_zeros reverse_bits reverse_bytes", "T", "T value"),
        *_arithmetic("multiply_high", "T", "T left, T right"),
        *_arithmetic("funnel_left funnel_right", "T", "T high, T low, T count"),  # the count is taken modulo the width
        # Integers and floats. Of a number and a NaN, both give the number.
        *_arithmetic("minimum maximum", "T", "T left, T right"),
        # Floats of any width, correctly rounded to nearest. The `_rounded` ones never fuse and ignore fast math.
        *_arithmetic("absolute floor ceil truncate round_even sqrt sqrt_rounded", "T", "T value"),
        *_arithmetic("copy_sign add_rounded multiply_rounded divide_rounded", "T", "T left, T right"),
        *_arithmetic("fma", "T", "T left, T right, T addend", cheap=True),
        # The hardware's single approximate instruction, which may flush denormal operands and results.
        *_arithmetic("native_exp2 native_log2 native_reciprocal native_rsqrt native_sqrt", "f32", "f32 value"),
        *_arithmetic("native_sin native_cos", "f32", "f32 radians"),
        # Whether the optimiser knows the value, after inlining and unrolling.
        *_arithmetic("is_constant", "bool", "T value"),
        *_rows("assume", "void", "bool condition", "by_thread", "promise"),
        *_rows("unreachable", "void", "", "by_thread", "promise"),
        *_rows("clock", "u64", "", "by_thread", "clock"),
        *_rows("sleep", "void", "u32 nanoseconds", "by_thread", "sleep"),
        *_rows("trap", "void", "", "by_thread", "stop"),
        # Reports a failed `assert` in the target's way, and stops the kernel. The pointers are to string literals.
        *_rows("assert_fail", "void", "ptr condition, ptr file, u32 line, ptr function", "by_thread", "stop"),
    )
}
