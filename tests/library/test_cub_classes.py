"""CUB's exchanges, neighbours, sorts and counts. NVIDIA's own CUB must agree with the same models.

A model works on the tile: all the block's items, in the blocked arrangement.
"""

import pytest

from tests import lanes
from tests.devices import parameters
from tests.lanes import ANY, unsigned
from tests.library.test_asynchronous import CheckedCpu


def tile_of(threads):
    return [item for thread in threads for item in (thread.v, thread.high)]


def blocked(tile, rank):
    return unsigned(tile[2 * rank + 1]) << 32 | unsigned(tile[2 * rank])


def striped(tile, width):
    """The tile that results when each run of threads takes its items in stripes."""
    return [
        tile[rank // width * 2 * width + i * width + rank % width] for rank in range(len(tile) // 2) for i in (0, 1)
    ]


def exchanges(t):
    tile, own = tile_of(t.block), tile_of(t.tile(8))
    for result in (striped(tile, 64), tile[::2] + tile[1::2], striped(tile, t.warp_size), tile[::-1]):
        yield blocked(result, t.rank)
    yield from (blocked(striped(items, 8), t.rank % 8) for items in (own, own[::-1]))


def neighbours(t):
    tile = tile_of(t.block)
    small = [item % 5 for item in tile]
    yield t.block[(t.rank + 5) % 64].v << 32 | t.block[t.rank - 3 if t.rank >= 3 else t.rank].v
    yield blocked(tile[:1] + tile[:-1], t.rank)
    yield blocked([item + tile[0] * (i % 2 == 0) for i, item in enumerate(tile[1:] + tile[-1:])], t.rank)
    yield blocked([a - b for a, b in zip(tile, [0, *tile], strict=False)], t.rank)
    yield blocked([a - b for a, b in zip(tile, [9, *tile[:76], *[0] * 51], strict=True)], t.rank)
    yield blocked([a - b for a, b in zip(tile, [*tile[1:], 9], strict=True)], t.rank)
    yield blocked([a - b for a, b in zip(tile, [*tile[1:77], *[0] * 52], strict=True)], t.rank)
    yield blocked([a != b for a, b in zip(small, [None, *small], strict=False)], t.rank)
    padded = [0, *small, 9]
    rises = [padded[i] < padded[i + 1] and i % 3 != 0 for i in range(129)]
    yield blocked(rises[1:], t.rank)
    yield blocked([head + 2 * tail for head, tail in zip(rises, [*rises[1:-1], 1], strict=False)], t.rank)


def sorts(t):
    tile = tile_of(t.block)
    yield blocked(sorted(tile, key=lambda item: -(item % 5)), t.rank)
    yield blocked(sorted(tile[:78], reverse=True), t.rank) if t.rank < 39 else ANY
    yield blocked(sorted(tile_of(t.tile(8)), reverse=True), t.rank % 8)
    yield blocked(striped(sorted(tile, key=lambda item: item >> 3 & 63), 64), t.rank)
    keys = [(item % 5 - 2) * (-1 if i % 4 == 0 else 1) for i, item in enumerate(tile)]
    yield blocked([tile[i] for i in sorted(range(128), key=lambda i: -keys[i])], t.rank)


def counts_and_transfers(t):
    tile = tile_of(t.block)
    yield t.high << 32 | sum(item % 5 == t.rank % 5 for item in tile)
    yield tile[t.rank] << 32 | tile[t.rank]
    yield blocked(striped(tile_of(t.tile(8))[:11] + [7] * 5, 8), t.rank % 8)
    decoded = [(item, offset) for item in tile for offset in range(item % 5 + 1)]
    yield decoded[2 * t.rank + 4][0] << 32 | decoded[2 * t.rank + 3][1] << 16 | len(decoded)
    loaded = striped(tile, t.warp_size)
    yield blocked((loaded[::2] + loaded[1::2])[:100] + [1] * 28, t.rank)


MODELS = (exchanges, neighbours, sorts, counts_and_transfers)
HARDWARE = parameters(lambda device: device.name in ("cuda", "rocm"))


@pytest.mark.parametrize("device", [pytest.param(CheckedCpu(), id="checked"), *HARDWARE])
def test_every_thread(device):
    for model in MODELS:
        lanes.check(device, lanes.read("cub_classes.cu"), model.__name__, model, block=64)


def test_nvidias_cub_agrees_with_the_models():
    for model in MODELS:
        lanes.check(lanes.NVIDIA, lanes.read("cub_classes.cu"), model.__name__, model, block=64)


def test_the_remaining_names(cpu):
    memory = "__shared__ unsigned m[128]; unsigned a[2] = {v, high};"
    rows = {
        "cub::Equality()(v, 0) + 2 * cub::Inequality()(v, 0) + 4 * cub::Difference()(9, 2)": lambda t: 30,
        f"""{memory} cub::StoreDirectWarpStriped(rank, m, a); __syncthreads(); cub::LoadDirectStriped<64>(rank, m, a);
        result = a[0];""": lambda t: t.v if t.rank < 32 else t.block[t.rank - 32].high,
        f"{memory} cub::StoreDirectBlocked(rank, m, a); result = m[2 * rank + 1];": lambda t: t.high,
    }
    lanes.check_table(cpu, rows)


CHOICES = ("DIRECT", "VECTORIZE", "TRANSPOSE", "STRIPED")
TESTED = {f"WARP_{action}_{choice}" for action in ("LOAD", "STORE") for choice in CHOICES}


@pytest.mark.parametrize("choice", CHOICES)
def test_what_a_warp_stores_it_loads_again(cpu, choice):
    row = f"""__shared__ unsigned m[128]; unsigned a[2] = {{v, high}}, b[2], *own = m + rank / 32 * 64;
    cub::WarpStore<unsigned, 2, cub::WarpStoreAlgorithm(cub::WARP_STORE_{choice})>().Store(own, a);
    cub::WarpLoad<unsigned, 2, cub::WarpLoadAlgorithm(cub::WARP_LOAD_{choice})>().Load(own, b);
    result = u64(b[1]) << 32 | b[0];"""
    lanes.check_table(cpu, {row: lambda t: t.wide})


def test_other_algorithms(cpu):
    rows = {
        """constexpr cub::BlockHistogramAlgorithm algorithm = cub::BLOCK_HISTO_SORT; __shared__ unsigned short bins[4];
        int items[1] = {rank % 4}; cub::BlockHistogram<int, 64, 1, 4, algorithm>().Histogram(items, bins);
        __syncthreads(); result = bins[rank % 4];""": lambda t: 16,
        """constexpr cub::WarpExchangeAlgorithm algorithm = cub::WARP_EXCHANGE_SHUFFLE;
        int a[2] = {2 * lane, 2 * lane + 1};
        using Warp = cub::WarpExchange<int, 2, 32, algorithm>; __shared__ Warp::TempStorage storage[2];
        Warp(storage[rank / 32]).BlockedToStriped(a, a); result = a[1];""": lambda t: 32 + t.lane,
    }
    lanes.check_table(cpu, rows)
