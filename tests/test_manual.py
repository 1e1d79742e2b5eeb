"""The manual's examples run, and its links lead somewhere."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

import hipc
from tests import devices

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", ["python-api.md", "checking.md", pytest.param("spirv.md", marks=devices.DEVICES["spirv32"].marks)]
)
def test_the_python_examples_run_and_print_what_is_shown(page, capsys):
    examples = blocks(page, "python")
    if not find_spec("torch"):  # the plain install for tests lacks it
        examples = [example for example in examples if "import torch" not in example]
    exec("".join(examples), {})  # they hold assertions of their own
    assert capsys.readouterr().out == "".join(blocks(page, "text"))


@pytest.mark.parametrize("arch", ["gfx942", "sm_90", "spirv64", "cpu"])
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "cuda")])
def test_the_kernels_compile_without_a_warning(page, arch):
    for source in blocks(page, "cuda"):
        assert hipc.compile(source, arch=arch).warnings == ()


def test_the_readme_shows_the_example_that_is_tested():
    assert blocks("README.md", "cuda") == [(ROOT / "examples/warp_sum.cu").read_text()]
    assert blocks("README.md", "python") == [(ROOT / "examples/test_warp_sum.py").read_text()]


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for name, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", PAGES[page].read_text()):
        headings = re.findall(r"^#+ (.*)", (PAGES[page].parent / name).read_text(), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\(docs/([\w.-]+)\)", PAGES["README.md"].read_text())) == PAGES.keys() - {"README.md"}
