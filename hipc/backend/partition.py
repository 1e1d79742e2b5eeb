"""Cuts the emitter's text into modules that can be compiled side by side.

Private functions and constants are copied into each part that needs them, under a name of that part's own. The first
part defines the exported variables that hold no address, and the others only refer to them. Kernels that share any
other variable stay together. The cut depends on the text alone, so the output is the same on any number of cores.
"""

from __future__ import annotations

import re

# A part costs LLVM some milliseconds however little it holds, so it must hold this much IR, in characters.
MIN_PART_SIZE = 6_000
MAX_PARTS = 8

_NAME = r'@(?:"[^"]*"|[\w.$]+)'
_DEFINITION = re.compile(rf"^(?:define ([^@]*)({_NAME})(?:.*\n)+?}}|({_NAME}) = ([^\[<\n]*).*)$", re.MULTILINE)
_NAME_OR_STRING = re.compile(rf'{_NAME}|"[^"]*"')
_INDIRECT_CALL = re.compile(r"call \S+ %")


def partition(llvm_ir: str) -> list[str]:
    # What a call through a pointer needs in registers is worked out from the whole module.
    if len(llvm_ir) < 2 * MIN_PART_SIZE or llvm_ir.count("_kernel ") < 2 or _INDIRECT_CALL.search(llvm_ir):
        return [llvm_ir]
    texts, qualifiers = {}, {}
    for match in _DEFINITION.finditer(llvm_ir):
        name = match[2] or match[3]
        texts[name], qualifiers[name] = match[0], (match[1] or match[4] or "").split()
    references = {name: texts.keys() & _NAME_OR_STRING.findall(text) for name, text in texts.items()}
    private = {name for name, words in qualifiers.items() if "internal" in words}
    shared_memory = {name for name, words in qualifiers.items() if "addrspace(3)" in words}
    plain = {name for name, text in texts.items() if text[0] == "@" and references[name] == {name}}
    exported = plain - private - shared_memory
    single = {name for name, words in qualifiers.items() if name not in private or "global" in words}
    single -= shared_memory | exported

    # Each group is closed under references, and no two have one of `single` in common.
    owners: dict[str, set[str]] = {}
    for root in filter(single.__contains__, texts):
        group, pending = set(), [root]
        while pending:
            if (name := pending.pop()) not in group:
                group.add(name)
                pending += owners.get(name) or references[name]
        owners.update(dict.fromkeys(group & single, group))
    groups = list({id(owners[name]): owners[name] for name in texts if name in owners}.values())

    def size(names: set[str]) -> int:
        return sum(len(texts[name]) for name in names - plain)

    count = min(MAX_PARTS, len(groups), sum(map(size, groups)) // MIN_PART_SIZE)
    if count < 2:
        return [llvm_ir]
    parts: list[set[str]] = [set() for _ in range(count)]
    sizes = [0] * count
    for group in sorted(groups, key=size, reverse=True):
        least = sizes.index(min(sizes))
        sizes[least] += size(group - parts[least])
        parts[least] |= group

    parts[0] |= exported
    common = _DEFINITION.sub("", llvm_ir)
    modules = []
    for index, part in enumerate(parts):
        renamed = {name: name[:-1] + f'.{index}"' if name[-1] == '"' else f"{name}${index}" for name in part & private}
        borrowed = {name: texts[name].replace(" = ", " = available_externally ", 1) for name in exported if index}
        text = "\n".join(borrowed.get(name, text) for name, text in texts.items() if name in part)
        modules.append(common + _NAME_OR_STRING.sub(lambda match: renamed.get(match[0], match[0]), text))  # noqa: B023
    return modules
