"""The language, one program for each topic in programs/. The right values are g++'s for the same text."""

import pytest

import hipc
from tests.oracles import gxx

PROGRAMS = sorted(gxx.INCLUDE_DIRECTORY.glob("*.cu"))
REFUSED_IN_SPIRV = {"corners": "recursion", "recursion": "recursion", "function_pointers": "function pointers"}


@pytest.mark.skipif(not gxx.available(), reason="g++ is not installed")
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program_agrees_with_gxx(path, family_device):
    source = path.read_text()
    if family_device.arch == "spirv64" and path.stem in REFUSED_IN_SPIRV:
        with pytest.raises(hipc.CompileError, match=f"does not support {REFUSED_IN_SPIRV[path.stem]} in SPIR-V"):
            gxx.observe_on(family_device, source, path.name)
        return
    expected = gxx.observe(source, ("-std=c++20" if path.stem.startswith("cxx20") else "-std=c++17",))
    assert expected
    actual = gxx.observe_on(family_device, source, path.name)
    if difference := gxx.first_difference(source, path.name, actual, expected):
        pytest.fail(difference, pytrace=False)
