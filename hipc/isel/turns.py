"""Lets the lanes of a wave take turns at a lock, on targets where they run in step. This works on optimised LLVM text.

In `while (!try_lock()); work(); unlock();` the lane that gets the lock waits at the loop's exit for the others, which
wait for it. Writing the release inside the loop does not help, because the optimiser moves it out again. So all from
the loop to the release, which `hipc.isel.spinning` finds, goes into one new loop:

    state = where the lane came in;
    do switch (state) {
        case TRY: if (try_lock()) { work(); unlock(); state = where it goes on; }
    } while (state is inside);

The state is hidden and the new blocks hold convergent calls, so that no later pass can thread a jump through them.

Lanes cannot take turns across a call that they must reach together, such as `__syncwarp`. But one lane may hold a lock
across it for its whole warp. So where a wave holds two warps, they run such a stretch one after the other.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from hipc.analysis.graphs import postorder
from hipc.isel import spinning
from hipc.isel.spinning import LABEL, READ, TARGET, WRITE

Optimize = Callable[[str, list[str]], str]  # runs LLVM's passes over a module

_FUNCTION = re.compile(
    rf"^(?P<head>define [^@\n]*(?P<name>@(?:{LABEL})).*\n)(?P<body>(?:.*\n)+?)(?=}}\n)", re.MULTILINE
)
_SIGNATURE = re.compile(rf"^(?:define|declare) [^@\n]*(@(?:{LABEL}))\(.* #(\d+)", re.MULTILINE)
_ATTRIBUTES = re.compile(r"^attributes #(\d+) = \{(.*)\}", re.MULTILINE)
_CALLEE = re.compile(rf"call [^@\n]*(@(?:{LABEL}))\(")
_BLOCK = re.compile(r"^(piece\.\d+):.*\n(?:  .*\n)+", re.MULTILINE)
# In SPIR-V these are convergent only so that LLVM leaves them in place.
_SOLITARY = re.compile("__spirv_(?:Atomic|MemoryBarrier|ReadClock)")
# Where the two warps of a wave must both be: a barrier, a call that may hold one, and a loop for taking turns.
_WAVE_MEETING = re.compile(rf"@llvm\.amdgcn\.s\.barrier|call [^@\n]* (?:%|@(?!llvm\.))(?:{LABEL})\(|%turn\.in\d+ =")
_INLINING = ["always_inliner", "global_dead_code_eliminate", "sroa", "instruction_combine", "simplify_cfg"]


class Spelling(NamedTuple):
    """How a target writes the new loop."""

    marker: str  # a convergent call that does no harm
    zero: str  # an instruction that gives 0, which no later pass can know
    slot_space: int
    second_warp: str = ""  # if a wave holds two, lines that set `%NAME` in the second while the first is executing


def arrange(llvm_ir: str, optimize: Optimize, spelling: Spelling) -> str:
    if not READ.search(llvm_ir):
        return llvm_ir
    inlined = _inline_accesses(llvm_ir, optimize)
    arranged = _arrange(inlined, optimize, spelling, _meeting_calls(inlined, spelling.marker), of_warps=False)
    if spelling.second_warp and spinning.CLAIM.search(arranged):
        arranged = _arrange(arranged, optimize, spelling, _WAVE_MEETING, of_warps=True)
    return llvm_ir if arranged is inlined else arranged


def _arrange(llvm_ir: str, optimize: Optimize, spelling: Spelling, meeting: re.Pattern[str], of_warps: bool) -> str:
    regions: dict[str, list[spinning.Region]] = {}
    edges: dict[str, dict[str, list[str]]] = {}

    def cut(match: re.Match[str]) -> str:
        if not READ.search(match["body"]):
            return match[0]
        function = spinning.Function(match["body"], meeting)
        if not (found := function.regions(of_warps)):
            return match[0]
        regions[match["name"]], edges[match["name"]] = found, function.edges
        return f"{match['head']}{function}"

    def rebuild(match: re.Match[str]) -> str:
        if match["name"] not in regions:
            return match[0]
        return match["head"] + _rebuild(match["body"], edges[match["name"]], regions[match["name"]], spelling, of_warps)

    pieces = _FUNCTION.sub(cut, llvm_ir)
    if not regions:
        return llvm_ir
    in_memory = optimize(pieces, ["register_to_memory"])  # so that no value lives across the edges that are moved
    return optimize(_FUNCTION.sub(rebuild, in_memory), ["sroa", "dead_code_elimination"])


def _inline_accesses(llvm_ir: str, optimize: Optimize) -> str:
    """Inline what is left of the functions that may take or release a lock, `__noinline__` or not."""
    if "\ndefine internal " not in llvm_ir:
        return llvm_ir
    functions = [match for match in _FUNCTION.finditer(llvm_ir) if match["head"].startswith("define internal ")]
    callees = {match["name"]: _CALLEE.findall(match["body"]) for match in functions}
    accessing = [match["name"] for match in functions if READ.search(match["body"]) or WRITE.search(match["body"])]
    if not accessing:
        return llvm_ir
    wanted = postorder(accessing, lambda callee: [caller for caller in callees if callee in callees[caller]])
    calls = re.compile(rf"(call [^@\n]*(?:{'|'.join(map(re.escape, wanted))})\(.*\))(?: #\d+)?(?=$|, !)", re.MULTILINE)
    return optimize(calls.sub(r"\1 alwaysinline", llvm_ir), _INLINING)


def _meeting_calls(llvm_ir: str, marker: str) -> re.Pattern[str]:
    """The calls that lanes must reach together: markers, convergent functions, and any through a pointer."""
    groups = dict(_ATTRIBUTES.findall(llvm_ir))
    names = [name for name, group in _SIGNATURE.findall(llvm_ir) if " convergent " in groups[group]]
    calls = [re.escape(f"{name}(") for name in names if not _SOLITARY.search(name)]
    return re.compile("|".join([re.escape(marker), rf"call [^@\n]* %(?:{LABEL})\(", *calls]))


def _rebuild(
    body: str, edges: dict[str, list[str]], regions: list[spinning.Region], spelling: Spelling, of_warps: bool
) -> str:
    """`edges` are from before LLVM put blocks of its own on some of them, so a target is known by its position."""
    marker, zero, space, second_warp = spelling
    turn = "shift" if of_warps else "turn"  # which starts each new name
    owners = {label: number for number, region in enumerate(regions) for label in region.blocks}
    inward: list[list[str]] = [[] for _ in regions]  # for each region, the cases of its two switches
    outward: list[list[str]] = [[] for _ in regions]
    state, added = f"ptr addrspace({space}) %{turn}.state", list[str]()

    def detour(target: str, through: str, cases: list[str]) -> str:
        label = f"{turn}.{len(added)}"
        cases.append(f"i32 {len(added)}, label %{target}")
        added.append(f"{label}:\n  store i32 {len(added)}, {state}\n  br label %{through}\n")
        return label

    def route(source: str, target: str, way: str) -> str:
        left, entered = owners.get(source), owners.get(target)
        if left is not None and (source, target) in regions[left].pauses:
            return detour(way, f"{turn}.end{left}", inward[left])
        if entered is not None and entered != left:
            way = detour(way, f"{turn}.enter{entered}", inward[entered])
        if left is not None and left != entered:
            way = detour(way, f"{turn}.end{left}", outward[left])
        return way

    def reroute(block: re.Match[str]) -> str:
        if block[1] in owners and not edges[block[1]]:  # a trap, which stays in the loop only if it seems to go on
            return block[0].replace("  unreachable", f"  br label %{turn}.end{owners[block[1]]}")
        targets = iter(edges[block[1]])
        return TARGET.sub(lambda way: route(block[1], next(targets), way[0]), block[0])

    label, _, rest = _BLOCK.sub(reroute, body).partition("\n")
    for number in range(len(regions)):
        first, *others = inward[number]
        start = f"{turn}.start{number}"
        test = second_warp.replace("NAME", f"{turn}.waits{number}")
        wait = f"{test}\n  br i1 %{turn}.waits{number}, label %{turn}.end{number}, label %{start}.on\n{start}.on:"
        added.append(f"""{turn}.enter{number}:
  {marker}
  br label %{start}
{start}:
  {marker}{wait if of_warps else ""}
  %{turn}.from{number} = load i32, {state}
  %{turn}.in{number} = add i32 %{turn}.from{number}, %{turn}.zero
  switch i32 %{turn}.in{number}, {first.partition(", ")[2]} [{" ".join(others)}]
{turn}.end{number}:
  {marker}
  %{turn}.to{number} = load i32, {state}
  %{turn}.out{number} = add i32 %{turn}.to{number}, %{turn}.zero
  switch i32 %{turn}.out{number}, label %{start} [{" ".join(outward[number])}]
""")
    return f"{label}\n  %{turn}.state = alloca i32, addrspace({space})\n  %{turn}.zero = {zero}\n{rest}{''.join(added)}"
