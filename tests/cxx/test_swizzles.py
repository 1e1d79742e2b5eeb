"""Swizzles of `ext_vector_type`, which g++ lacks. NumPy's indexing is the model."""

import numpy as np
import pytest

import hipc

VECTORS = """
typedef int int2v __attribute__((ext_vector_type(2)));
typedef int int4v __attribute__((ext_vector_type(4)));
typedef int int8v __attribute__((ext_vector_type(8)));
"""


def test_swizzles_read_and_write_the_elements_that_they_name(cpu):
    source = """__global__ void run(int8v *in, int4v *out) {
        out[0] = in->s7031; out[1] = in->hi.wzyx; out[2] = in->odd; out[3] = in->lo.rrga + in->even;
        int4v v = in->lo;
        v.yx = v.xy; out[4] = v;
        v.hi += int2v{100, 200}; v.a *= 2; out[5] = v;
    }"""
    given, out = np.arange(10, 18, dtype=np.int32), np.zeros((6, 4), np.int32)
    cpu.load(VECTORS + source)["run"]((1,), (1,), (given, out))
    swapped = given[[1, 0, 2, 3]]
    reads = [given[[7, 0, 3, 1]], given[:3:-1], given[1::2], given[[0, 0, 1, 3]] + given[::2]]
    np.testing.assert_array_equal(out, [*reads, swapped, np.add(swapped, [0, 0, 100, 200]) * [1, 1, 1, 2]])


@pytest.mark.parametrize("statement", ["v->xx = v->xy", "v->xy.x = 1", "v->zw.yx = v->xy", "v->xy = v->s48"])
def test_a_swizzle_that_cannot_be_honoured_is_an_error(statement):
    with pytest.raises(hipc.CompileError):
        hipc.compile(f"{VECTORS} __global__ void run(int4v *v) {{ {statement}; }}", arch="cpu")


def test_vectors_are_splatted(cpu):
    source = "__global__ void run(int4v *out) { int4v sevens = 7; *out = sevens + (int4v)(2.5f); }"
    out = np.zeros(4, np.int32)
    cpu.load(VECTORS + source)["run"]((1,), (1,), (out,))
    assert out.tolist() == [9, 9, 9, 9]
