"""Each file in diagnostics/ says what it should draw, in a comment on the offending line. Anything else fails."""

import re
from pathlib import Path

import pytest

import hipc

FILES = sorted(Path(__file__).with_name("diagnostics").iterdir())


def failure(source, filename="k.cu", arch="gfx942"):
    with pytest.raises(hipc.CompileError) as caught:
        hipc.compile(source, arch=arch, filename=filename)
    return caught.value.diagnostics


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_file_draws_exactly_the_diagnostics_written_in_it(path):
    source = path.read_text()
    expected = {
        number: match.groups()
        for number, line in enumerate(source.splitlines(), 1)
        if (match := re.search(r"// (error|warning): (.*)", line))
    }
    unexpected = []
    for each in failure(source, path.name):
        severity, words = expected.get(each.line, ("", ""))
        if (each.file, each.severity) == (path.name, severity) and words in each.message:
            del expected[each.line]
        else:
            unexpected.append(each.heading)
    assert (unexpected, expected) == ([], {})


def test_an_error_has_a_location_a_line_and_a_caret():
    (error,) = failure("__global__ void k(int *out) {\n\tout[0] = missing;\n}")
    assert str(error).splitlines() == [
        "k.cu:2:11: error: use of undeclared name 'missing'",
        "      out[0] = missing;",
        "               ^~~~~~~",
    ]


def test_the_caret_allows_for_wide_characters():
    (error,) = failure("__global__ void k() { /* 日本 */ 語; }")
    assert error.excerpt[1] == " " * len("__global__ void k() { /* 1122 */ ") + "^~"


def test_an_operator_that_is_missing_is_not_explained_by_the_librarys():
    (error,) = failure("struct V {};\n__global__ void k(V v) { v + 1; }")
    assert (error.message, error.notes) == ("no 'operator+' can be called with (V, int)", ())


def test_notes_lead_through_macros_includes_and_instantiations(tmp_path):
    (tmp_path / "helper.h").write_text(
        "#define GET(v) v.size\ntemplate <class T> __device__ int f(T v) { return GET(v); }\n"
    )
    (error,) = failure('#include "helper.h"\n__global__ void k(int *out) { *out = f(1.5f); }', str(tmp_path / "k.cu"))
    notes = [(Path(note.file).name, note.line, note.message) for note in error.notes]
    assert (Path(error.file).name, error.line) == ("helper.h", 2)
    assert notes[:2] == [("helper.h", 1, "expanded from macro 'GET'"), ("k.cu", 2, "in 'f<float>', which is used here")]
    assert notes[2][:2] == ("k.cu", 1)


def test_each_rejected_candidate_has_its_reason():
    source = "__device__ void f(int *);\n__device__ void f(int, int);\n__global__ void k() { f(1.5f); }"
    (error,) = failure(source)
    assert [(note.line, note.message) for note in error.notes] == [
        (1, "'f(int *)' does not fit: cannot convert 'float' to 'int *'"),
        (2, "'f(int, int)' does not fit: it takes more arguments"),
    ]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("", "no __global__ function"),
        ("int main() { return 0; }", "no __global__ function"),
        ("template <int N> __global__ void k() {}", "--instantiate 'k<...>'"),
        ("__global__ void k() { if (1) { }", "never closed"),
        ("__global__ void k() { (] }", "expected ')' before ']'"),
        ("__global__ void k(Missing *p) {}", "undeclared name 'Missing'"),
        ("__global__ void k() {}\n__global__ void k() {}", "defined twice"),
        ('__global__ void k() {}\nstatic_assert(sizeof(long) == 4, "");', "static assertion failed"),
        ("__global__ void k() {}\nstatic_assert(1 / 0 == 1);", "must be a constant"),
        ("__global__ void k() {}\nint n; namespace a { static_assert(n); }", "must be a constant"),
        ("struct Big { char bytes[5000]; };\n__global__ void k(Big b) {}", "the limit is 4096"),
    ],
)
def test_a_file_that_yields_no_sound_kernel_is_refused(source, words):
    assert words in failure(source)[-1].message
