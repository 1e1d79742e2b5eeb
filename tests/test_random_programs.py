"""A few random programs of each kind. `python -m tests.random_programs` runs as many as wanted."""

from types import SimpleNamespace

import pytest

from tests.oracles import gxx
from tests.random_programs import comparison, many_lanes, one_thread, reduction

needs_gxx = pytest.mark.skipif(not gxx.available(), reason="g++ is not installed")


@needs_gxx
@pytest.mark.parametrize("seed", range(1, 5))
def test_one_thread_on_the_cpu(cpu, seed):
    assert one_thread.difference(cpu, seed) is None


@needs_gxx
@pytest.mark.parametrize("seed", range(2))
def test_one_thread_on_every_device(family_device, seed):
    assert one_thread.difference(family_device, seed) is None


@needs_gxx
@pytest.mark.parametrize("seed", range(2))
def test_a_program_has_no_undefined_behaviour(seed):
    source = one_thread.generate(seed)
    checked = ("-std=c++17", "-O1", "-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error")
    assert gxx.observe(source, checked) == gxx.observe(source)


def test_many_lanes_on_every_device(device):
    assert dict(comparison.differences(device, range(8))) == {}


def test_the_model_knows_most_values(cpu):
    """A lane that the model does not know is not compared."""
    known = [lanes.known for seed in range(50) for _, lanes in many_lanes.generate(cpu, seed)[1].values()]
    assert sum(each.mean() for each in known) > 0.9 * len(known)


def test_a_wrong_shuffle_is_found_and_isolated(cpu):
    def load_wrongly(source, filename):
        return cpu.load(source.replace("__shfl_up", "__shfl_down"), filename)

    faulty = SimpleNamespace(name=cpu.name, warp_size=cpu.warp_size, load=load_wrongly)
    seed, _ = next(comparison.differences(faulty, range(20), per_file=1))
    program, message = reduction.reduce(faulty, many_lanes.generate(faulty, seed)[0])
    assert "threads differ" in message
    assert program.kernel().count("__shfl") == 1
    assert "__shfl_up" in program.kernel()
