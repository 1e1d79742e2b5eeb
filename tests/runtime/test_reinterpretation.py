"""An argument arrives with its value, or is refused. Its bits are never taken for something else."""

from collections import namedtuple

import numpy as np
import pytest

import hipc
from tests.runtime.support import load

SOURCE = """
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>
struct Point { float x, y; };
struct Segment { Point from, to; };
struct Flags { unsigned count; bool on; };
struct Handle { unsigned long long* words; };
__device__ __nv_bfloat16 brain;
__device__ float grid[2][3];
__global__ void halves(__half a, __nv_bfloat16 b, float* out) { out[0] = a, out[1] = b, out[2] = brain; }
__global__ void length(Segment segment, float* out) { *out = segment.to.y - segment.from.x; }
template <class T> __global__ void take(T value) {}
"""
POINT, SWAPPED = np.dtype([("x", "f4"), ("y", "f4")]), np.dtype([("y", "f4"), ("x", "f4")])
FLAGS = np.dtype([("count", "i4"), ("on", "u1")], align=True)
REFUSED = [
    ("Point", namedtuple("Swapped", "y x")(1, 2), "the field 'y' is out of place"),
    ("Point", np.zeros((), SWAPPED), "its field 'y' is not where"),
    ("Point*", np.zeros(4, SWAPPED), "its field 'y' is not where"),
    ("float2*", np.zeros(4, SWAPPED), "its field 'y' is not where"),
    ("Segment", np.zeros((), [("to", POINT), ("from", POINT)]), "its field 'to' is not where"),
    ("Segment*", np.zeros(1, [("from", POINT), ("to", SWAPPED)]), "its field 'y' is not where"),
    ("Flags", np.array((-1, 0), FLAGS), "at .count cannot hold -1"),
    ("Flags", np.array((1, 2), FLAGS), "at .on cannot hold 2"),
    ("uint2", np.int32([1, -2]), "at .y cannot hold -2"),
    ("int1", np.uint32(2**31), "at .x cannot hold"),
    ("Handle", np.uint64([5]), "holds a pointer"),
    ("__half", np.int16([3]), "not 2 of int16"),
    ("__half2", np.int16([1, 2]), "not 4 of int16"),
    ("__half*", np.int16([1, 2]), "not of int16"),
    ("__half*", np.zeros(2, "V2"), "needs an array of float16"),
    ("__nv_bfloat16*", np.int16([1, 2]), "not of int16"),
    ("__nv_fp8_e4m3", np.uint8(3), "could be taken for its bits"),
    ("__nv_fp8_e4m3*", np.zeros(2, [("float8_e5m2", "V1")]), "float8_e5m2"),
    ("const bool*", np.uint8([0, 2]), "more than 0 and 1"),
    ("float2*", np.zeros(2, ">c8"), "not of >c8"),
]
ACCEPTED = [
    ("Point*", np.zeros(2, [("a", "f4"), ("b", "f4")])),
    ("Segment*", np.zeros(2, POINT)),
    ("float*", np.zeros(2, SWAPPED)),
    ("Flags", np.array((5, 1), FLAGS)),
    ("const bool*", np.uint8([0, 1])),
    ("__half2*", np.uint16([1, 2])),
    ("__nv_fp8_e4m3*", np.zeros(2, [("float8_e4m3fn", "V1")])),
    ("__nv_fp8x4_e4m3*", np.uint32([1])),
]


@pytest.fixture
def module():
    return load(SOURCE, instantiate=tuple(sorted({f"take<{type}>" for type, *_ in REFUSED + ACCEPTED})))


@pytest.mark.parametrize("three", [np.int16(3), np.uint16(3), np.array(3, np.int16), np.float16(3), np.float64(3), 3])
def test_any_number_is_a_number_to_a_half(module, three):
    out = np.zeros(3, np.float32)
    module.write("brain", three)
    module.write("brain", module.read("brain"))
    module["halves"](1, 1, (three, three, out))
    assert out.tolist() == [3, 3, 3]


@pytest.mark.parametrize(("type", "value", "words"), REFUSED)
def test_what_would_change_its_meaning_is_refused(module, type, value, words):
    with pytest.raises(hipc.LaunchError, match=words):
        module[f"take<{type}>"](1, 1, (value,))


@pytest.mark.parametrize(("type", "value"), ACCEPTED)
def test_what_keeps_it_is_passed_as_it_is(module, type, value):
    (argument,) = module[f"take<{type}>"].convert((value,))
    assert argument is value or argument == value.tobytes()


def test_fields_go_by_their_offsets_and_not_the_order_of_their_names(module):
    point, out = np.dtype({"names": ["y", "x"], "formats": ["f4", "f4"], "offsets": [4, 0]}), np.zeros(1, np.float32)
    module["length"](1, 1, (np.array(((0, 1), (8, 0)), [("from", point), ("to", point)]), out))
    assert out[0] == 7


def test_a_variable_refuses_an_array_of_another_shape(module):
    with pytest.raises(hipc.LaunchError, match=r"the shape \(2, 3\), not \(3, 2\)"):
        module.write("grid", np.zeros((3, 2), np.float32))


def test_a_wrapper_takes_the_values_of_its_one_member():
    module = load("__global__ void k(std::span<int> out, std::array<int, 2> pair) { out.back() = pair[1]; }")
    out = np.zeros(3, np.int32)
    module["k"](1, 1, ((out, 2), [4, 5]))
    assert out.tolist() == [0, 5, 0]
