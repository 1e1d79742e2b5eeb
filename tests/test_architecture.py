"""The shape of the source: imports point one way, and the grammar has no conflict."""

import ast
import logging
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import lark

import hipc
from hipc.parsing import tables

PACKAGE = Path(hipc.__file__).parent

FOLDERS = sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))
MODULES = sorted(path.stem for path in PACKAGE.glob("*.py"))


def imports(layer):
    """The other layers that a folder or a module imports."""
    paths = (PACKAGE / layer).rglob("*.py") if layer in FOLDERS else [PACKAGE / f"{layer}.py"]
    found = set()
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.ImportFrom) and node.module == "hipc":
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("hipc."):
            found.add(node.module.split(".")[1])
    return found & {*FOLDERS, *MODULES} - {layer}


def test_the_folders_are_layers():
    """Their order is that of their imports, and the manual must give one that those allow."""
    graph = {layer: imports(layer) for layer in FOLDERS + MODULES if not layer.startswith("__")}
    TopologicalSorter(graph).prepare()  # which names any cycle
    table = (PACKAGE.parent / "docs/architecture.md").read_text().split("| Layer |")[1].split("\n\n")[0]
    order = [name for row in table.splitlines()[2:] for name in re.findall(r"`(\w+)/?`", row.split("|")[1])]
    assert sorted(order) == sorted(graph)
    assert [(layer, used) for layer in order for used in graph[layer] if order.index(used) > order.index(layer)] == []


def test_few_modules_stand_outside_the_folders():
    assert len(MODULES) <= 12


def test_the_grammar_has_no_conflict(caplog):
    """Lark settles a shift/reduce conflict in silence, unless it is asked to log."""
    with caplog.at_level(logging.DEBUG, lark.logger.name):
        tables.build(debug=True)
    assert [record.getMessage() for record in caplog.records if "conflict" in record.getMessage().lower()] == []


def test_a_clean_compile_imports_no_package_that_it_can_do_without(tmp_path):
    (tmp_path / "k.cu").write_text("__global__ void k(float *x) { *x = expf(*x); }")
    tables.automaton()  # so that they are in the cache
    loaded = "{'lark', 'subprocess', 'logging', 'rich', 'numpy', 'msgpack'} & set(sys.modules)"
    program = f"import sys; from hipc import cli; print(cli.main(sys.argv[1:]), {loaded})"
    command = [sys.executable, "-c", program, tmp_path / "k.cu", "--arch", "gfx942", "-o", tmp_path / "k.hsaco"]
    assert subprocess.run(command, capture_output=True, text=True, cwd=PACKAGE.parent).stdout == "0 set()\n"
