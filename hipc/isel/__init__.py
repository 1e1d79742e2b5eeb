"""Instruction selection and code generation: from `hipc.ir`, through the text of an LLVM module, to bytes.

Each family of targets has a folder that holds all that is particular to it. The folder's `generator.py` is its one
entrance, a subclass of `hipc.isel.generator.Generator`. The files beside the folders hold what targets share.
"""

from __future__ import annotations

from importlib import import_module

from hipc.isel.generator import Generator
from hipc.targets import Configuration


def generator_for(configuration: Configuration) -> Generator:
    """A compilation imports only its own target's folder."""
    family = configuration.target.family
    kind: type[Generator] = getattr(import_module(f"hipc.isel.{family}.generator"), f"{family.title()}Generator")
    return kind(configuration)
