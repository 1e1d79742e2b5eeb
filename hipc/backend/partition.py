"""Cuts an `ir.Module` down to chosen kernels, or into parts that can be compiled side by side.

Private functions, private constants and shared memory are copied into each part that needs them. The first part
defines the exported variables that hold no address, and the others import them. Kernels that share any other variable,
or the address of a function, stay together. The cut depends on the IR alone, so the output is the same on any number
of cores.
"""

from __future__ import annotations

from collections.abc import Iterable

from hipc import ir
from hipc.analysis import flow, graphs

# A part costs LLVM some milliseconds however little it holds, so it must hold this many instructions.
MIN_PART_SIZE = 160
MAX_PARTS = 8

Entity = ir.Function | ir.Global


def cut_down(module: ir.Module, roots: Iterable[Entity]) -> ir.Module:
    """A module of these kernels and variables and all that they reach. It shares its nodes with the one given."""
    return _subset(module, set(graphs.postorder(roots, _references)))


def partition(module: ir.Module) -> list[ir.Module]:
    """One module or more, which hold each kernel once between them."""
    kernels = [function for function in module.functions if function.kernel]
    if len(kernels) < 2 or _size(module.functions) < 2 * MIN_PART_SIZE:
        return [module]
    blocks = [block for function in module.functions for block in function.blocks]
    calls = [each for each in flow.instructions(blocks) if type(each) is ir.Call]
    if not all(map(flow.direct_callee, calls)):  # a call through a pointer needs the registers of the whole module
        return [module]

    importable = {each for each in module.globals if each.exported and not each.pointers}
    unique: list[Entity] = [*kernels, *(each for each in module.globals if each not in importable and _is_unique(each))]
    address_taken = flow.address_taken(module)
    unique += [function for function in module.functions if function in address_taken]
    groups = _groups(module, unique)
    count = min(MAX_PARTS, len(groups), sum(map(_size, groups)) // MIN_PART_SIZE)
    if count < 2:
        return [module]

    contents = _balance(groups, count)
    contents[0] |= importable
    # The arrays of dynamic shared memory are one, so each part must know the alignment of all.
    dynamic = {each for each in module.globals if each.dynamic}
    parts = [_subset(module, members | dynamic) for members in contents]
    for number, part in enumerate(parts):
        part.number = number
        if number > 0:
            part.imported = importable.intersection(part.globals)
    return parts


def _is_unique(variable: ir.Global) -> bool:
    """Whether a second copy would change what the program does."""
    if variable.space == "shared":
        return False
    return variable.exported is not None or (variable.space == "global" and not variable.read_only)


def _groups(module: ir.Module, unique: list[Entity]) -> list[set[Entity]]:
    """Sets that hold all that their members refer to, of which no two have one of `unique` in common."""
    entities: list[Entity] = [*module.functions, *module.globals]
    references = {entity: _references(entity) for entity in entities}
    uniques = set(unique)
    group_of: dict[Entity, set[Entity]] = {}
    for root in unique:
        group = set(graphs.postorder([root], references.__getitem__))
        for member in group & group_of.keys():
            group |= group_of[member]
        for member in group & uniques:
            group_of[member] = group
    distinct = {id(group_of[root]): group_of[root] for root in unique}
    return list(distinct.values())


def _balance(groups: list[set[Entity]], count: int) -> list[set[Entity]]:
    """Deal out the groups, largest first, each to the part that is then the smallest."""
    parts: list[set[Entity]] = [set() for _ in range(count)]
    sizes = [0] * count
    for group in sorted(groups, key=_size, reverse=True):
        smallest = sizes.index(min(sizes))
        sizes[smallest] += _size(group - parts[smallest])
        parts[smallest] |= group
    return parts


def _references(entity: Entity) -> list[Entity]:
    if isinstance(entity, ir.Global):
        return [target for target, _ in entity.pointers.values()]
    kinds = ir.Function, ir.Global
    users = flow.instructions(entity.blocks)
    return list({each for user in users for each in user.operands if isinstance(each, kinds)})


def _size(entities: Iterable[Entity]) -> int:
    return sum(len(block.instructions) for each in entities if isinstance(each, ir.Function) for block in each.blocks)


def _subset(module: ir.Module, members: set[Entity]) -> ir.Module:
    """Keeps the module's order, since a set's changes from run to run."""
    functions = [each for each in module.functions if each in members]
    return ir.Module(module.where, functions, [each for each in module.globals if each in members])
