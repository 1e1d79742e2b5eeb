"""Control flow that CUDA allows and OpenCL does not. This works on LLVM's text, once every function is inlined.

CUDA's barrier waits for the threads that have not returned. OpenCL's is undefined unless all of them reach the very
same call. So a kernel in which that is not certain is rebuilt around a single barrier. A thread notes where it is to go
on, and goes there. One that has returned keeps coming back, until all have.

That makes jumps into the middle of loops, as `goto` can. OpenCL lets a driver refuse such a loop, and Intel's cannot
vectorise it. So these jumps go to the loop's first block instead, which sends them on.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import count

from hipc import ir
from hipc.analysis import flow

Optimize = Callable[[str, list[str]], str]  # runs LLVM's passes over a module

GROUP_ANY = "@_Z16__spirv_GroupAnyib"
RETURNED = -1  # a thread's other states are the numbers of barriers, and 0 while it runs

_BARRIER = re.compile(r"  call void @_Z22__spirv_ControlBarrieriii\(i32 2,.*\n")
_RESUMPTION = re.compile(r"  br label %resume\.(\d+)\n")
_BODY = re.compile(r"(?<= \{\n)(?:.*\n)+?(?=}\n)")
_BLOCK = re.compile(r"^([\w.]+):.*\n((?:  .*\n)+)", re.MULTILINE)
_NAME = re.compile(r"%[\w.]+")
# What may differ between the threads of a block, whatever its operands. Another thread may be writing what is loaded.
_VARYING = re.compile(
    r"= (?:alloca|load .*addrspace|call .*__spirv_(?!BuiltInWorkgroupId|BuiltInNumWorkgroups|ocl_|.*Ballot.*i1 false))"
)


def restructure(llvm_ir: str, optimize: Optimize) -> str:
    marked = _BODY.sub(lambda match: _cut_at_barriers(match[0]), llvm_ir)
    if marked == llvm_ir and not any(_Graph(body).side_entrances() for body in _BODY.findall(llvm_ir)):
        return llvm_ir
    in_memory = optimize(marked, ["register_to_memory"])  # so that no value lives across the edges that are moved
    rebuilt = _BODY.sub(lambda match: _close_side_entrances(_gather_barriers(match[0])), in_memory)
    declaration = f"declare i1 {GROUP_ANY}(i32, i1) convergent nounwind\n"
    return optimize(rebuilt + declaration, ["sroa", "lower_switch", "instruction_namer"])


class _Graph:
    """A function's blocks, as `hipc.analysis.flow` takes them."""

    def __init__(self, body: str) -> None:
        found = _BLOCK.findall(body)
        blocks = {label: ir.Block() for label, _ in found}
        self.labels = {block: label for label, block in blocks.items()}
        self.texts: dict[ir.Block, str] = {blocks[label]: text for label, text in found}
        self.edges = {
            block: [blocks[target] for target in re.findall(r"label %([\w.]+)", text)]
            for block, text in self.texts.items()
        }
        self.entry = next(iter(self.edges))

    def __str__(self) -> str:
        return "".join(f"{self.labels[block]}:\n{text}" for block, text in self.texts.items())

    def divergent(self) -> set[ir.Block]:
        """The blocks that some threads of a work-group may run, and others not."""
        lines = {block: text.splitlines() for block, text in self.texts.items()}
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
        return found

    def side_entrances(self) -> tuple[ir.Block, list[tuple[ir.Block, ir.Block]]] | None:
        """The first block of some loop that has other entrances, and the edges that lead in through those."""
        predecessors, numbers = flow.predecessors(self.edges), dict[ir.Block, int]()

        def search(first: ir.Block) -> tuple[ir.Block, list[tuple[ir.Block, ir.Block]]] | None:
            """Depth first. A loop lies among the blocks that are numbered while its first is being searched."""
            number = numbers[first] = len(numbers)
            for successor in self.edges[first]:
                if successor not in numbers and (found := search(successor)):
                    return found
            loop, entrances, pending = {first}, [], [first]
            while pending:
                block = pending.pop()
                for source in predecessors[block]:
                    if numbers.get(source, -1) < number:
                        entrances += [(source, block)] * (block is not first)
                    elif source not in loop:
                        loop.add(source)
                        pending.append(source)
            return (first, entrances) if entrances else None

        return search(self.entry)


def _cut_at_barriers(body: str) -> str:
    """If a barrier is divergent, start a new block after each."""
    if not _BARRIER.search(body):
        return body
    graph = _Graph(body)
    if not any(_BARRIER.search(graph.texts[block]) for block in graph.divergent()):
        return body
    pieces, last_labels, numbers = [], {}, count(1)
    for block, text in graph.texts.items():
        pieces.append(f"{graph.labels[block]}:\n")
        for line in text.splitlines(keepends=True):
            pieces.append(line)
            if _BARRIER.match(line):
                last_labels[graph.labels[block]] = label = f"resume.{next(numbers)}"
                pieces.append(f"  br label %{label}\n{label}:\n")
    return re.sub(r"%([\w.]+) ]", lambda match: f"%{last_labels.get(match[1], match[1])} ]", "".join(pieces))


def _gather_barriers(body: str) -> str:
    if not (states := _RESUMPTION.findall(body)):
        return body

    def leave(state: int | str) -> str:
        return f"  store i32 {state}, ptr %state\n  br label %meet\n"

    barrier, body = _BARRIER.findall(body)[0], _RESUMPTION.sub(lambda match: leave(match[1]), _BARRIER.sub("", body))
    lines = body.replace("  ret void\n", leave(RETURNED)).splitlines(keepends=True)
    cases = " ".join(f"i32 {state}, label %resume.{state}" for state in states)
    return f"""prepare:
{"".join(line for line in lines if " = alloca " in line)}  %state = alloca i32
  store i32 0, ptr %state
  br label %dispatch
dispatch:
{_switch("state", body.partition(":")[0], f"{cases} i32 {RETURNED}, label %returned")}
returned:
{leave(RETURNED)}
{"".join(line for line in lines if " = alloca " not in line)}meet:
{barrier}  %meet.state = load i32, ptr %state
  %meet.alive = icmp ne i32 %meet.state, {RETURNED}
  %meet.any = call i1 {GROUP_ANY}(i32 2, i1 %meet.alive)
  br i1 %meet.any, label %dispatch, label %finish
finish:
  ret void
"""


def _close_side_entrances(body: str) -> str:
    names = (f"way.{number}" for number in count())
    while found := (graph := _Graph(body)).side_entrances():
        (first, entrances), way, texts, labels = found, next(names), graph.texts, graph.labels
        detours = cases = ""
        for number, (source, target) in enumerate(dict.fromkeys(entrances), 1):
            texts[source] = re.sub(rf"%{re.escape(labels[target])}(?![\w.])", f"%{way}.{number}", texts[source])
            detours += f"{way}.{number}:\n  store i32 {number}, ptr %{way}\n  br label %{labels[first]}\n"
            cases += f" i32 {number}, label %{labels[target]}"
        texts[graph.entry] = f"  %{way} = alloca i32\n  store i32 0, ptr %{way}\n{texts[graph.entry]}"
        texts[first] = f"{_switch(way, f'{way}.on', cases)}\n{way}.on:\n{texts[first]}"
        body = f"{graph}{detours}"
    return body


def _switch(variable: str, otherwise: str, cases: str) -> str:
    """Go where a variable says, and clear it.

    A driver that knew its value on some edge would jump straight there, and so into a loop again. It does not know that
    the high bits of `%x`, the block's width, are zero.
    """
    return f"""  %{variable}.value = load i32, ptr %{variable}
  %{variable}.zero = ashr i32 %x, 16
  %{variable}.hidden = add i32 %{variable}.value, %{variable}.zero
  store i32 0, ptr %{variable}
  switch i32 %{variable}.hidden, label %{otherwise} [{cases}]"""
