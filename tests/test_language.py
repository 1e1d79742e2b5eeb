"""The language, one program for each topic in tests/language/. The right values are g++'s for the same text."""

import pytest

from tests.oracles import gxx

PROGRAMS = sorted(gxx.INCLUDE_DIRECTORY.glob("*.cu"))


@pytest.mark.skipif(not gxx.available(), reason="g++ is not installed")
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program_agrees_with_gxx(path, family_device):
    source = path.read_text()
    expected = gxx.observe(source, ("-std=c++20" if path.stem == "cxx20" else "-std=c++17",))
    assert expected
    actual = gxx.observe_on(family_device, source, path.name)
    if difference := gxx.first_difference(source, path.name, actual, expected):
        pytest.fail(difference, pytrace=False)
