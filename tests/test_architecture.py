"""The shape of the source: imports point one way, and the grammar has no conflict."""

import ast
import logging
import subprocess
import sys
from pathlib import Path

import lark

import hipc
from hipc.parsing import tables

PACKAGE = Path(hipc.__file__).parent

# A module may import those of its own layer and the layers before it.
LAYERS = [
    "version records cache interpreter source diagnostics targets signatures primitives formats",
    "lexer literals preprocessor",
    "parsing library",
    "types symbols tree",
    "cxx",
    "reuse sema guesses",
    "ir mangling abi ir_builder statics empty_kernels lower_flow lower printing",
    "isel",
    "backend",
    "binary runtime",
    "driver api testing rendering command cli __init__ __main__",
]
RANKS = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "hipc":
            yield from node.module.split(".")[1:2] or [alias.name for alias in node.names]


def test_imports_point_one_way():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path in PACKAGE.rglob("*.py")
        for name in imported(path)
        if RANKS[name] > RANKS[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
    ]
    assert upward == []


def test_the_grammar_has_no_conflict(caplog):
    """Lark settles a shift/reduce conflict in silence, unless it is asked to log."""
    with caplog.at_level(logging.DEBUG, lark.logger.name):
        tables.build(debug=True)
    assert [record.getMessage() for record in caplog.records if "conflict" in record.getMessage().lower()] == []


def test_a_clean_compile_imports_neither_rich_nor_numpy(tmp_path):
    (tmp_path / "k.cu").write_text("__global__ void k(float *x) { *x = expf(*x); }")
    program = "import sys; from hipc import cli; print(cli.main(sys.argv[1:]), {'rich', 'numpy'} & set(sys.modules))"
    command = [sys.executable, "-c", program, tmp_path / "k.cu", "--arch", "gfx942", "-o", tmp_path / "k.hsaco"]
    assert subprocess.run(command, capture_output=True, text=True, cwd=PACKAGE.parent).stdout == "0 set()\n"
