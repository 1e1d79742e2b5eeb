"""The language, one program for each topic in programs/. The right values are g++'s for the same text."""

import pytest

import hipc
from tests.oracles import gxx

PROGRAMS = sorted(gxx.INCLUDE_DIRECTORY.glob("*.cu"))
FRONT_END_ONLY = ("cxx20_concepts", "extensions", "member_pointers")  # which give the back ends nothing new
REFUSED_IN_SPIRV = {"corners": "recursion", "recursion": "recursion", "function_pointers": "function pointers"}


@pytest.mark.skipif(not gxx.available(), reason="g++ is not installed")
@pytest.mark.parametrize(
    "path", [each for each in PROGRAMS if each.stem not in FRONT_END_ONLY], ids=lambda path: path.stem
)
def test_program_agrees_with_gxx(path, family_device):
    if family_device.arch == "spirv64" and path.stem in REFUSED_IN_SPIRV:
        with pytest.raises(hipc.CompileError, match=f"does not support {REFUSED_IN_SPIRV[path.stem]} in SPIR-V"):
            gxx.observe_on(family_device, path.read_text(), path.name)
    else:
        compare(path, family_device)


@pytest.mark.skipif(not gxx.available(), reason="g++ is not installed")
@pytest.mark.parametrize("name", FRONT_END_ONLY)
def test_front_end_program_agrees_with_gxx(name, cpu):
    compare(gxx.INCLUDE_DIRECTORY / f"{name}.cu", cpu)


def compare(path, device):
    source = path.read_text()
    expected = gxx.observe(source, ("-std=c++20" if path.stem.startswith("cxx20") else "-std=c++17",))
    assert expected
    actual = gxx.observe_on(device, source, path.name)
    if difference := gxx.first_difference(source, path.name, actual, expected):
        pytest.fail(difference, pytrace=False)
