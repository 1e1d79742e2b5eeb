"""A few random programs against g++. `python -m tests.random_programs` runs as many as wanted."""

import pytest

from tests import random_programs
from tests.oracles import gxx

pytestmark = pytest.mark.skipif(not gxx.available(), reason="g++ is not installed")


@pytest.mark.parametrize("seed", range(1, 5))
def test_on_the_cpu(cpu, seed):
    assert random_programs.difference(cpu, seed) is None


@pytest.mark.parametrize("seed", range(2))
def test_on_every_device(family_device, seed):
    assert random_programs.difference(family_device, seed) is None


@pytest.mark.parametrize("seed", range(2))
def test_a_program_has_no_undefined_behaviour(seed):
    source = random_programs.generate(seed)
    checked = ("-std=c++17", "-O1", "-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error")
    assert gxx.observe(source, checked) == gxx.observe(source)
