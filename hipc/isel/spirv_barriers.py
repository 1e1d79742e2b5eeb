"""`__syncthreads` where some threads may have returned, or go round a loop less often than others.

CUDA's barrier waits for the threads that are left. OpenCL's is undefined unless all of them reach the very same call.
So a kernel in which that is not certain is rebuilt around a single barrier. A thread notes where it is to go on, and
goes there. One that has returned keeps coming back, until all have.

This works on LLVM's text, after every function has been inlined.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise

from hipc import ir
from hipc.isel import flow

Optimize = Callable[[str, list[str]], str]  # runs LLVM's passes over a module

GROUP_ANY = "@_Z16__spirv_GroupAnyib"
RUNNING, RETURNED = 0, -1  # a thread's other states are the numbers of barriers

_BARRIER = re.compile(r"  call void @_Z22__spirv_ControlBarrieriii\(i32 2,.*")
_KERNEL = re.compile(r"^(define .*\n)((?:.*\n)+?)(?=})", re.MULTILINE)
_BLOCK = re.compile(r"^([\w.]+):.*\n((?:  .*\n)+)", re.MULTILINE)
_NAME = re.compile(r"%[\w.]+")
# What may differ between the threads of a block, whatever its operands. Another thread may be writing what is loaded.
_VARYING = re.compile(r"= (?:alloca|load .*addrspace|call .*__spirv_(?!BuiltInWorkgroupId|BuiltInNumWorkgroups|ocl_))")
_RESUMPTION = "resume."


def unify(llvm_ir: str, optimize: Optimize) -> str:
    marked = _KERNEL.sub(lambda match: match[1] + _mark(match[2]), llvm_ir)
    if marked == llvm_ir:
        return llvm_ir
    in_memory = optimize(marked, ["register_to_memory"])  # so that no value lives across the edges that are moved
    rebuilt = _KERNEL.sub(lambda match: match[1] + _rebuild(match[2]), in_memory)
    declaration = f"declare i1 {GROUP_ANY}(i32, i1) convergent nounwind\n"
    return optimize(rebuilt + declaration, ["sroa", "lower_switch", "instruction_namer"])


class _Graph:
    """A function's blocks, as `hipc.isel.flow` takes them."""

    def __init__(self, body: str) -> None:
        self.texts: dict[str, str] = dict(_BLOCK.findall(body))
        self.blocks = {label: ir.Block() for label in self.texts}
        self.labels = {block: label for label, block in self.blocks.items()}
        self.edges = {
            self.blocks[label]: [self.blocks[target] for target in re.findall(r"label %([\w.]+)", text)]
            for label, text in self.texts.items()
        }
        self.predecessors = flow.reverse(self.edges)

    def divergent(self) -> set[str]:
        """The blocks that some threads of a block may run, and others not."""
        lines = {block: self.texts[label].splitlines() for block, label in self.labels.items()}
        users: dict[str, list[tuple[ir.Block, str]]] = {}
        for block in lines:
            for line in lines[block]:
                for name in _NAME.findall(line.rpartition(" = ")[2]):
                    users.setdefault(name, []).append((block, line))
        pending = [(block, line) for block in lines for line in lines[block] if _VARYING.search(line)]
        meeting_points, found = flow.meeting_points(self.edges), set[ir.Block]()
        while pending:
            block, line = pending.pop()
            if line.startswith("  br ") and block not in found:
                join = meeting_points[block]
                region = flow.reachable(self.edges, self.edges[block], avoiding=[join]) - found
                found |= region
                pending += [(inside, line) for inside in region for line in lines[inside]]
                pending += [(join, line) for line in lines[join] if " = phi " in line] if join else []
            else:
                pending += users.pop(line.split()[0], [])
        return {self.labels[block] for block in found}

    def headers(self, label: str) -> list[str]:
        """The first block of each loop around a block, from the outermost."""
        block, found = self.blocks[label], list[ir.Block]()
        while cycle := (
            flow.reachable(self.edges, self.edges[block], avoiding=found)
            & flow.reachable(self.predecessors, self.predecessors[block], avoiding=found)
        ):
            found.append(next(each for each in self.edges if each in cycle and set(self.predecessors[each]) - cycle))
        return [self.labels[header] for header in found]


def _mark(body: str) -> str:
    """If a barrier is divergent, start a new block after each."""
    if not _BARRIER.search(body):
        return body
    graph = _Graph(body)
    if not any(_BARRIER.search(graph.texts[label]) for label in graph.divergent()):
        return body
    pieces, last_labels = [], {}
    for label, text in graph.texts.items():
        pieces.append(f"{label}:")
        for line in text.splitlines():
            pieces.append(line)
            if _BARRIER.match(line):
                last_labels[label] = resumption = f"{_RESUMPTION}{len(pieces)}"
                pieces += [f"  br label %{resumption}", f"{resumption}:"]
    return re.sub(r"%([\w.]+) ]", lambda match: f"%{last_labels.get(match[1], match[1])} ]", "\n".join([*pieces, ""]))


def _rebuild(body: str) -> str:
    """A thread goes back into a loop through its first block. A driver cannot vectorise a loop with other entrances."""
    if f"\n{_RESUMPTION}" not in body:
        return body
    graph = _Graph(body)
    texts, entry = graph.texts, next(iter(graph.texts))
    turns = {"dispatch": [f"i32 {RETURNED}, label %meet"]}  # at each block on the way back, where each state goes next
    for state, label in enumerate((label for label in texts if re.fullmatch(rf"{_RESUMPTION}\d+", label)), 1):
        way = ["dispatch", *graph.headers(label), label]
        for here, following in pairwise(way):
            turns.setdefault(here, []).append(f"i32 {state}, label %{following}")
        before = graph.labels[graph.predecessors[graph.blocks[label]][0]]
        barrier = _BARRIER.findall(texts[before])[0]
        texts[before] = texts[before].replace(barrier + "\n", "").replace(f"  br label %{label}\n", _leave(state))
        texts[label] = f"  store i32 {RUNNING}, ptr %state\n{texts[label]}"

    lines = texts.pop(entry).splitlines(keepends=True)
    slots = "".join(line for line in lines if " = alloca " in line)
    texts = {"dispatch": "".join(line for line in lines if " = alloca " not in line), **texts}
    pieces = [f"{entry}:\n{slots}  %state = alloca i32\n  store i32 {RUNNING}, ptr %state\n  br label %dispatch\n"]
    for label, text in texts.items():
        pieces.append(f"{label}:\n")
        if label in turns:
            pieces.append(f"  %{label}.state = load i32, ptr %state\n")
            pieces.append(f"  switch i32 %{label}.state, label %{label}.on [{' '.join(turns[label])}]\n{label}.on:\n")
        pieces.append(text.replace("  ret void\n", _leave(RETURNED)))
    return f"""{"".join(pieces)}meet:
{barrier}
  %meet.state = load i32, ptr %state
  %meet.alive = icmp ne i32 %meet.state, {RETURNED}
  %meet.any = call i1 {GROUP_ANY}(i32 2, i1 %meet.alive)
  br i1 %meet.any, label %dispatch, label %finish
finish:
  ret void
"""


def _leave(state: int) -> str:
    return f"  store i32 {state}, ptr %state\n  br label %meet\n"
