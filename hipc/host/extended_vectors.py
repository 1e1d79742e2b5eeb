"""Rewrites clang's `ext_vector_type`, which g++ would ignore, as the class that stands for it in device code."""

from __future__ import annotations

from hipc.host.text import HostText

ATTRIBUTE_NAMES = frozenset({"ext_vector_type", "__ext_vector_type__"})


def rewrite(host: HostText, at: int) -> None:
    """`typedef float v __attribute__((ext_vector_type(4)));` becomes `using v = __hipc::ext_vector<float, 4>;`."""
    run, texts = host.run, host.run.texts
    attribute, start = at - 3, at
    while texts[start] not in ("typedef", "using", ";", "{", "}"):
        start -= 1
    end = run.find(start, ";")
    is_alone = texts[attribute] == "__attribute__" and run.after(at + 1) + 2 == run.after(attribute + 1)
    if texts[start] not in ("typedef", "using") or not is_alone or run.find(start, ",", ";") != end:
        raise host.error(run.tokens[at], "host code can use ext_vector_type only as the one attribute of a typedef")
    words = [*texts[start + 1 : attribute], *texts[run.after(attribute + 1) : end]]
    name, element = (words[0], words[2:]) if texts[start] == "using" else (words[-1], words[:-1])
    count = host.spelling(at + 1, run.after(at + 1))
    host.replace(start, end, f"using {name} = ::__hipc::ext_vector<{' '.join(element)}, {count}>")
