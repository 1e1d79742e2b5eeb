"""Every public name in a namespace of the library has a test: of its values, or of its refusal.

A name counts as tested if it is in the CUDA text of a test, which is its string literals and the kernels that it reads,
or in the module's `TESTED`, which holds the names that its tables put together. Comments and docstrings do not count.
Operators have no name in such text; they are tested with their classes.
"""

import ast
import importlib
import re
from pathlib import Path

from hipc.library import index as library

TESTS = Path(__file__).parents[1]
REFUSALS = TESTS / "library/test_unsupported.py"
MODULES = {*TESTS.glob("library/*.py"), *TESTS.glob("matrix/*.py"), TESTS / "test_shfl.py"} - {REFUSALS, Path(__file__)}
KERNELS = [*TESTS.glob("library/programs/*.cu"), *TESTS.glob("kernels/*.cu")]


def public_names(dialect):
    """Each with its namespace, and whether its declaration opens with a refusal."""
    loaded = library.load(dialect)
    namespaces = [("", loaded.root)]
    for prefix, index in namespaces:
        namespaces += [
            (f"{name}::", library.Index(*child)) for name, child in index.children.items() if name != "__hipc"
        ]
        for name, numbers in index.names.items():
            if not name.startswith("operator"):
                yield prefix, name, "unsupported" in loaded.declaration(numbers[0]).span.texts[:8]


def words_in(text):
    return set(re.findall(r"\w+", re.sub(r"//.*", "", text)))


def names_in_module(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    module = importlib.import_module(".".join(path.relative_to(TESTS.parent).with_suffix("").parts))
    return words_in("\n".join(text for text in strings if isinstance(text, str))).union(getattr(module, "TESTED", ()))


def test_every_public_name_is_tested():
    by_value = set().union(*map(names_in_module, MODULES), *(words_in(path.read_text()) for path in KERNELS))
    by_refusal = names_in_module(REFUSALS)
    names = {*public_names("cuda"), *public_names("hip")}
    assert {("", "sinf", False), ("std::", "tuple", False), ("", "texCubemapLod", True)} <= names
    untested = [prefix + name for prefix, name, refused in names if name not in (by_refusal if refused else by_value)]
    assert not untested, " ".join(sorted(untested))
