"""Virtual calls on objects that device code did not make. programs/virtuals.cu has the ordinary cases."""

import numpy as np
import pytest

import hipc

SOURCE = """
struct Scale { int factor; __device__ virtual int apply(int n) const { return factor * n; } };
struct Holder { Scale scale; };
__global__ void by_member(void *holder, int *out) { *out = ((Holder *)holder)->scale.apply(3); }
__global__ void by_pointer(void *scale, int *out) { *out = ((Scale *)scale)->apply(3); }
"""


def test_an_object_from_the_host_works_only_where_its_class_is_certain(cpu):
    module = cpu.load(SOURCE)
    scale, out = np.array([0x1234, 5], np.int64), np.zeros(1, np.int32)
    module["by_member"]((1,), (1,), (scale, out))
    assert out[0] == 15
    with pytest.raises(hipc.KernelFault, match="trap"):
        module["by_pointer"]((1,), (1,), (scale, out))
