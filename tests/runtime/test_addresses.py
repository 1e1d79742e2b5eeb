"""Pointers in memory: they are bounded, and their bits are the plain address."""

import numpy as np
import pytest

import hipc
from hipc.testing import WarpSizeMismatch, compare_warp_sizes
from tests.runtime.support import load

SOURCE = """
struct View { int* data; int size; };
struct Pair { View views[2]; const float* scale; };
__device__ int* target;
__global__ void in_struct(View view, int i) { view.data[i] = 1; }
__global__ void in_table(int** table, int i) { table[threadIdx.x][i] = 1; }
__global__ void in_records(const View* views, int i) { views->data[i] = 1; }
__global__ void in_variable(int i) { target[i] = 1; }
__global__ void in_integer(size_t address, int i) { ((int*)address)[i] = 1; }
__global__ void nested(Pair pair) { pair.views[1].data[0] = pair.views[0].data[1] * *pair.scale; }
__global__ void lanes(View view) { view.data[0] = warpSize; }
"""


def launch(module, way, array, index):
    if way == "in_variable":
        module.write("target", array)
        return module[way](1, 1, (index,))
    if way == "in_struct":
        return module[way](1, 1, ((array, array.size), index))
    address = hipc.address(array)
    holders = {
        "in_table": np.uint64([address]),
        "in_records": np.array([(address, 0)], module["in_records"].dtype("views")),
        "in_integer": address,
    }
    return module[way](1, 1, (holders[way], index))


@pytest.mark.parametrize("checks", ["basic", "all"])
@pytest.mark.parametrize("way", ["in_struct", "in_table", "in_records", "in_variable", "in_integer"])
def test_an_array_behind_a_pointer_is_bounded(way, checks):
    module, memory = load(SOURCE, checks=checks), np.zeros((3, 8), np.int32)
    for index in (8, -1, 10**6):
        with pytest.raises(hipc.KernelFault, match=f"index {index} of an array .* which has 8 elements"):
            launch(module, way, memory[1], index)
    launch(module, way, memory[1], 7)
    assert np.flatnonzero(memory).tolist() == [15]


def test_each_of_many_rows_has_its_own_bounds():
    memory, kernel = np.zeros((100, 4), np.int32), load(SOURCE)["in_table"]
    table = np.uint64([hipc.address(row) for row in memory])[::-1].copy()
    kernel(1, 100, (table, 3))
    with pytest.raises(hipc.KernelFault, match="index 4 of"):
        kernel(1, 100, (table, 4))
    assert (memory == [0, 0, 0, 1]).all()


def test_an_address_in_no_known_array_is_a_fault():
    module, array = load(SOURCE), np.zeros(8, np.int32)
    module["in_struct"](1, 1, ((array, 8), 0))  # which makes it known to that launch alone
    for address in (array.ctypes.data, hipc.address(np.zeros(8, np.int32))):
        with pytest.raises(hipc.KernelFault, match=r"(?s)none of the kernel's arrays.*hipc\.address"):
            module["in_struct"](1, 1, ((address, 8), 1))
    load(SOURCE, checks="none")["in_struct"](1, 1, ((array.ctypes.data, 8), 2))
    assert array[:3].tolist() == [1, 0, 1]


def test_an_address_may_be_offset_and_a_read_only_array_stays_so():
    kernel, array = load(SOURCE)["in_integer"], np.zeros(4, np.int32)
    kernel(1, 1, (hipc.address(array) + 16, -1))
    kernel(1, 1, (hipc.address(array) - 4, 1))
    assert array.tolist() == [1, 0, 0, 1]
    frozen = np.frombuffer(bytes(16), np.int32)
    with pytest.raises(hipc.KernelFault, match="read-only"):
        kernel(1, 1, (hipc.address(frozen), 0))


def test_threads_race_behind_a_pointer_too():
    source = "struct View { int* data; }; __global__ void k(View view) { view.data[2] = threadIdx.x; }"
    with pytest.raises(hipc.KernelFault, match="race: write of index 2 of an array"):
        load(source, checks="all")["k"](1, 2, ((np.zeros(4, np.int32),),))


def test_an_array_in_a_struct_is_checked_as_a_parameter_is():
    nested, (first, second) = load(SOURCE)["nested"], np.int32([[0, 6], [0, 0]])
    nested(1, 1, (([(first, 2), (second, 2)], np.frombuffer(np.float32(7).tobytes(), np.float32)),))
    assert second[0] == 42
    for wrong, words in [(np.zeros(2), "not of float64"), (np.int32([0] * 4)[::2], "C-contiguous"), (1.5, "not float")]:
        with pytest.raises(hipc.LaunchError, match=rf"'pair' .* at \.views at \[1\] at \.data .*{words}"):
            nested(1, 1, (([(first, 2), (wrong, 2)], None),))


def test_address_refuses_what_no_kernel_can_follow():
    for wrong, error in [([1], TypeError), (np.zeros(4)[::2], ValueError), (np.zeros(2, object), ValueError)]:
        with pytest.raises(error, match="address takes"):
            hipc.address(wrong)


def test_warp_sizes_are_compared_behind_pointers():
    array = np.zeros(1, np.int32)
    with pytest.raises(WarpSizeMismatch, match=r"view\.data\[0\] is 32 with 32 lanes and 64"):
        compare_warp_sizes(SOURCE, "lanes", 1, 1, ((array, 1),))
    with pytest.raises(WarpSizeMismatch, match="is 32 with 32 lanes and 64"):
        compare_warp_sizes(SOURCE, "lanes", 1, 1, ((hipc.address(array), 1),))
    assert array[0] == 0


BITS = """
using u64 = unsigned long long;
struct Inner { char* pointer; };
struct Outer { int tag; Inner inner; };
union Pun { char* pointer; u64 bits; unsigned halves[2]; };
__device__ __noinline__ char* lose(char* pointer) { return pointer; }
__device__ __noinline__ u64 peek(const void* place) { return *(const u64*)place; }
__device__ __noinline__ void put(char** place, char* pointer) { *place = pointer; }
__device__ __noinline__ Outer wrap(char* pointer) { return {0, {pointer}}; }

__device__ void show(u64* out, char* p, u64 expected) {
    __shared__ Pun shared;
    Pun pun = {p};
    char* many[2] = {p, p};
    out[0] = __builtin_bit_cast(u64, p);
    out[1] = pun.bits;
    out[2] = u64(pun.halves[1]) << 32 | pun.halves[0];
    memcpy(out + 3, &p, 8);
    *(Outer*)(out + 4) = wrap(p), out[4] = peek(&p);
    put((char**)out + 6, p);
    shared.pointer = p, out[7] = shared.bits;
    out[8] = peek(many + out[15]);
    out[9] = (u64)__shfl((u64)p, 0);
    out[10] = __builtin_bit_cast(u64, __shfl(Inner{p}, 0));
    Inner first = {p}, second = first;
    Outer third = {0, second};
    out[11] = __builtin_bit_cast(u64, third.inner);
    Pun patched = {p};
    patched.halves[1] = expected >> 32, out[12] = (u64)patched.pointer;
    out[13] = expected;
}

__global__ void bits(u64* out, char* array, long offset, u64 address) {
    __shared__ char shared[8];
    char local[8];
    show(out, array + offset, address + offset);
    show(out + 16, lose(array) + offset, address + offset);
    show(out + 32, lose(array + offset), address + offset);
    show(out + 48, local + offset, (u64)local + offset);
    show(out + 64, lose(shared + offset), (u64)shared + offset);
}

__global__ void counted(u64* out, char* array) {
    out[threadIdx.x] = (u64)lose((char*)((u64)array | u64(threadIdx.x) << 48));
}

struct Range { int *first, *last; };
__device__ __noinline__ int ends(const Range& range) { return range.first[2] + range.last[-1]; }
__global__ void strays(int* out, int* before, int* array, int* after) { *out = ends({array - 2, array + 4}); }
"""


@pytest.mark.parametrize("optimized", [False, True])
def test_no_view_of_a_pointer_shows_the_checks(optimized):
    kernel = load(BITS, optimized)["bits"]
    for array, offset in [(np.zeros(8, np.int8), offset) for offset in (0, 8, -3, 1000)] + [(None, 4)]:
        out = np.zeros((5, 16), np.uint64)
        kernel(1, 1, (out, array, offset, 0 if array is None else array.ctypes.data))
        assert (out[:, :13] == out[:, 13:14]).all()


def test_a_program_may_keep_its_own_bits_above_an_address():
    array, out = np.zeros(8, np.int8), np.zeros(64, np.uint64)
    load(BITS)["counted"](1, 64, (out, array))
    assert out.tolist() == [array.ctypes.data | count << 48 for count in range(64)]


def test_a_stored_pointer_that_lies_in_a_neighbour_still_reaches_its_own_array():
    out = np.zeros(1, np.int32)
    load(BITS)["strays"](1, 1, (out, *np.arange(12, dtype=np.int32).reshape(3, 4)))
    assert out[0] == 4 + 7
