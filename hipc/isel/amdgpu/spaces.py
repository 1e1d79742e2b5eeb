"""Faster accesses for AMD, where a function's optimised text shows which memory an address leads to.

An atomic other than an integer add, an exchange or a compare-and-swap can be lost on its way to the host's memory, so
LLVM makes a loop of it. A module's own variables are in the device's memory, and an atomic on one is marked so.

LLVM leaves a volatile access generic, which is the slowest kind. Here it is given its address space.
"""

from __future__ import annotations

import re

# The address that an instruction starts from: a value, or the variable in a constant expression.
_BASE = r"(?P<path>(?:(?!inttoptr|null)[^%@\n])*)(?P<base>@|%[\w.]+)"
_DERIVED_ADDRESS = re.compile(rf"\n  (?P<result>%\S+) = (?:getelementptr|addrspacecast) {_BASE}")
_ATOMIC = re.compile(rf"\n  %\S+ = atomicrmw {_BASE}.*")
_VOLATILE = re.compile(
    rf"\n(?P<start>  (?:%\S+ = load|store) volatile [^,\n]*, )(?P<address>ptr (?!addrspace\(){_BASE}.*?)(?=, align)"
)
_SPACE = re.compile(r"ptr addrspace\([13]\) $")


def specialize(function: str) -> str:
    if "atomicrmw" not in function and " volatile " not in function:
        return function
    derived = {address["result"]: address for address in _DERIVED_ADDRESS.finditer(function)}

    def origin(address: re.Match[str]) -> re.Match[str]:
        while address["base"] in derived:
            address = derived[address["base"]]
        return address

    def mark(atomic: re.Match[str]) -> str:
        if origin(atomic)["base"] != "@" or "!amdgpu.no.fine" in atomic[0]:
            return atomic[0]
        return atomic[0] + ", !amdgpu.no.fine.grained.memory !{}"

    def place(access: re.Match[str]) -> str:
        if not (space := _SPACE.search(origin(access)["path"])):
            return access[0]
        name = f"%placed{access.start()}"
        return f"\n  {name} = addrspacecast {access['address']} to {space[0]}\n{access['start']}{space[0]}{name}"

    return _VOLATILE.sub(place, _ATOMIC.sub(mark, function))
