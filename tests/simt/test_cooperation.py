"""Threads that wait for each other get their turn, and the checks raise no false alarm at them."""

import math
from pathlib import Path

import numpy as np
import pytest

from tests.runtime.support import load_file

BLOCKS, THREADS = 6, 128
VALUES = np.random.default_rng(0).integers(0, 1000, BLOCKS * THREADS, np.int32)


@pytest.fixture(params=[(32, "none", True), (64, "basic", False), (32, "all", True), (64, "all", False)], ids=str)
def module(request):
    warp_size, checks, optimized = request.param
    return load_file(
        Path(__file__).parent / "kernels/cooperation.cu", optimized=optimized, warp_size=warp_size, checks=checks
    )


def zeros(size=1, dtype=np.int32):
    return np.zeros(size, dtype)


def test_warps_wait_for_later_ones(module):
    order, size = zeros(256), module.binary.warp_size
    module["relay"](1, 256, (order,))
    assert order.tolist() == [size * 100 + thread // size for thread in range(256)]


def test_lanes_share_a_lock(module):
    total, plain = zeros(), zeros()
    module["locked"](BLOCKS, THREADS, (zeros(), total, plain))
    assert (total[0], plain[0]) == (VALUES.size, 2 * VALUES.size)


def test_more_blocks_than_cores_wait_for_each_other(module):
    out = zeros(VALUES.size)
    module["grid_barrier"](BLOCKS, THREADS, (zeros(1, np.uint32), zeros(VALUES.size), out))
    assert out.tolist() == list(reversed(range(VALUES.size)))


def test_volatile_stores_keep_a_warp_in_step(module):
    out = zeros(VALUES.size // 64)
    module["lockstep_sum"](out.size, 64, (VALUES, out))
    assert (out == VALUES.reshape(-1, 64).sum(1)).all()


def test_warp_aggregated_atomics(module):
    out, count = zeros(VALUES.size), zeros()
    module["keep_odd"](BLOCKS, THREADS, (VALUES, out, count))
    assert sorted(out[: count[0]]) == sorted(VALUES[VALUES % 2 == 1])


def test_the_last_block_finishes_a_sum(module):
    for _ in range(2):
        total = zeros()
        module["last_block_sums"](BLOCKS, THREADS, (VALUES, zeros(BLOCKS), total))
        assert total[0] == VALUES.sum()


def test_many_threads_store_one_flag(module):
    found, counts = zeros(1, bool), zeros(VALUES.size)
    module["any_odd"](BLOCKS, THREADS, (VALUES, found, counts))
    assert found[0] and counts.all()


def test_a_compare_and_swap_loop(module):
    product = np.ones(1, np.uint32)
    module["multiply_by_swapping"](BLOCKS, THREADS, (product,))
    assert product[0] == math.prod(range(1, 2 * VALUES.size, 2)) % 2**32


def test_warp_operations_behind_recursion_and_pointers(module):
    sums, chosen, size = zeros(VALUES.size), zeros(VALUES.size), module.binary.warp_size
    module["indirect"](BLOCKS, THREADS, (VALUES, sums, chosen))
    assert (sums == VALUES.reshape(-1, size).sum(1).repeat(size)).all()
    assert (chosen == np.where(np.arange(VALUES.size) % 4, -VALUES, size // 4)).all()


def test_a_barrier_after_early_returns(module):
    out = zeros(50)
    module["survivors"](1, 64, (out, 50))
    assert out.tolist() == [thread % 40 * thread + 49 - thread for thread in range(50)]


def test_lanes_meet_at_different_calls(module):
    out = zeros(64)
    module["split_warp_barrier"](1, 64, (out,))
    assert out.tolist() == [2, 1] * 32


def test_pointers_outlive_a_launch(module):
    nodes, total = zeros(64, module["link"].dtype("nodes")), zeros(1, np.int64)
    module["link"](1, 64, (nodes, 64))
    assert nodes["next"].tolist() == [nodes[index:].ctypes.data for index in range(1, 64)] + [0]
    module["walk"](1, 1, (total, nodes))
    assert total[0] == sum(range(64))


def test_a_struct_may_hold_an_address(module):
    out = zeros(40)
    module["fill_view"](1, 64, ((out, out.size),))
    assert out.tolist() == list(range(40))


def test_checks_do_not_show_in_a_pointers_value(module):
    out = zeros(4, np.uint64)
    module["pointer_values"](1, 1, (VALUES, VALUES[1:], out))
    assert out.tolist() == [VALUES.ctypes.data, 1, 0x0011_0000_0000_0005, VALUES.ctypes.data + 4]
