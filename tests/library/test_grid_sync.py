"""Cooperative launches. The emulators run one block at a time, so only the CPU and real GPUs run these kernels."""

import numpy as np
import pytest

import hipc
from tests import devices

SOURCE = """
namespace cg = cooperative_groups;
__global__ void rotate(int *values, int steps, int missing) {
    cg::grid_group grid = cg::this_grid();
    int own = grid.thread_rank(), count = grid.size();
    for (int step = 0; step < steps; step++) {
        int next = values[(own + 65) % count];
        if (step != missing) grid.sync();
        values[own] = next + 1;
        cg::sync(grid);
    }
}
__global__ void valid(int *out) { *out = cg::this_grid().is_valid(); }
"""
RUNNING = devices.parameters(lambda device: device.name in ("cpu32", "cuda", "rocm"))


def check_rotation(module, grid, blocks):
    values = np.arange(64 * blocks, dtype=np.int32)
    expected = np.roll(values, -65 * 5) + 5
    module["rotate"](grid, (16, 4), (values, 5, -1), cooperative=True)
    np.testing.assert_array_equal(values, expected)


@pytest.mark.parametrize("machine", RUNNING)
def test_blocks_wait_for_each_other(machine):
    module = machine.load(SOURCE)
    for grid, blocks in ((7, 7), ((2, 3, 2), 12), (1, 1)):
        check_rotation(module, grid, blocks)
    for cooperative in (True, False):
        out = np.full(1, 9, np.int32)
        module["valid"](1, 1, (out,), cooperative=cooperative)
        assert out[0] == cooperative
    with pytest.raises(hipc.LaunchError, match=r"(?i)cooperative"):
        module["valid"](1 << 20, 64, (out,), cooperative=True)


def test_the_checker_knows_the_barrier_and_a_fault_does_not_spoil_it(cpu):
    module = cpu.load(SOURCE, checks="all")
    values = np.zeros(256, np.int32)
    with pytest.raises(hipc.KernelFault, match="race"):
        module["rotate"](4, 64, (values, 3, 1), cooperative=True)
    with pytest.raises(hipc.KernelFault, match="needs a cooperative launch"):
        module["rotate"](4, 64, (values, 3, -1))
    with pytest.raises(hipc.KernelFault, match="bounds"):
        module["rotate"](4, 64, (values[:200], 3, -1), cooperative=True)
    check_rotation(module, 5, 5)


def test_amds_runtime_is_asked_whether_the_launch_is_cooperative():
    assert b"hidden_multigrid_sync_arg" in hipc.compile(SOURCE, arch="gfx942", filename="k.cu").data


def test_spirv_refuses():
    with pytest.raises(hipc.CompileError, match=r"k\.cu:8:\d+: error: .*grid-wide synchronisation on SPIR-V"):
        hipc.compile(SOURCE, arch="spirv64", filename="k.cu")
