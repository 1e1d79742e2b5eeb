"""Other people's header libraries, compiled as they are. The right values are g++'s for the same text."""

from pathlib import Path

import pytest

import hipc
from tests.oracles import gxx

# For each program in libraries/, the folder that Debian's package needs on the include path, and a header in it.
LIBRARIES = {"glm": ("/usr/include", "glm/glm.hpp"), "eigen": ("/usr/include/eigen3", "Eigen/Dense")}


@pytest.mark.skipif(not gxx.available(), reason="g++ is not installed")
@pytest.mark.parametrize("name", LIBRARIES)
def test_library_agrees_with_gxx(name, cpu):
    folder, header = LIBRARIES[name]
    if not Path(folder, header).exists():
        pytest.skip(f"{header} is not installed")
    path = Path(__file__).with_name("libraries") / f"{name}.cu"
    source = path.read_text()
    expected = gxx.observe(source, ("-std=c++17", f"-I{folder}"))
    actual = gxx.observe_on(cpu, source, path.name, folder)
    if difference := gxx.first_difference(source, path.name, actual, expected):
        pytest.fail(difference, pytrace=False)


def test_a_macro_may_expand_to_an_unroll_pragma_as_in_cute():
    loop = "__global__ void k(int *p, int n) {{\n{}\nfor (int i = 0; i < n; ++i) p[i * i] += i; }}"
    expanded = "#define UNROLL #pragma unroll 2\n" + loop.format("UNROLL")
    assert hipc.compile(expanded, arch="sm_90").data == hipc.compile(loop.format("#pragma unroll 2"), arch="sm_90").data
