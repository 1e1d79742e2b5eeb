"""The IR of a piece of source, for tests of the verifier and the analyses."""

from hipc.driver import Compilation, Options
from hipc.preprocessor import source_from


def lowered(text):
    return Compilation(source_from("k.cu", text), Options("sm_90"))._lower()[0]


def named(things, name):
    """The function, slot or parameter with that name."""
    (found,) = (each for each in things if each.name == name)
    return found
