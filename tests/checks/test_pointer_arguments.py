"""A pointer argument that is not the start of its array. Only launches from C++ pass one."""

import ctypes

import numpy as np
import pytest

import hipc
from hipc.abi import cpu as abi
from hipc.runtime.cpu import CpuDevice, RaceCheckedRun, Run

SHIFTED = """
__device__ __noinline__ void set(int* x, int i) { x[i] = 1; }
extern "C" __global__ void direct(int* x, int shift) { x[int(threadIdx.x) + shift] = 1; }
extern "C" __global__ void through_a_call(int* x, int shift) { set(x, int(threadIdx.x) + shift); }
"""


@pytest.mark.parametrize(("checks", "run"), [("basic", Run), ("all", RaceCheckedRun)])
def test_a_pointer_argument_reaches_its_whole_array_wherever_it_points(checks, run):
    device = CpuDevice(hipc.compile(SHIFTED, checks=checks))

    def launch(kernel, array, position, shift):
        start = array.ctypes.data
        pointer = abi.PointerArgument(start + 4 * position, array.nbytes, array.nbytes, start)
        header = abi.Launch(limit=1, chunk=1, grid=(1, 1, 1), shape=(4, 1, 1))
        number = bytes(ctypes.c_int32(shift))
        data = bytearray(bytes(header) + bytes(pointer) + number)
        run(device, kernel, abi.Launch.from_buffer(data), False, [array, number]).perform()

    for kernel in ("direct", "through_a_call"):
        device.look_up(kernel)
        for position in (-1, 0, 3, 8):
            for first in range(-1, 6):
                memory = np.zeros(24, np.int32)
                if 0 <= first <= 4:
                    launch(kernel, memory[8:16], position, first - position)
                    assert np.flatnonzero(memory).tolist() == list(range(8 + first, 12 + first))
                else:
                    with pytest.raises(hipc.KernelFault, match=f"index {-1 if first < 0 else 8} of parameter 'x'"):
                        launch(kernel, memory[8:16], position, first - position)
                    assert not memory[:8].any() and not memory[16:].any()
