"""Guards the votes and shuffles that a branch splits in two, on targets whose lanes run in step.

    if (lane & 1) x = __any_sync(0xFFFFFFFF, p);
    else          y = __any_sync(0xFFFFFFFF, q);

On NVIDIA these are one vote, because each mask names the lanes of the other arm. A wave runs one arm after the other,
and would hold two. Yet the same text is common and right where whole warps take each arm, which only a run can tell.

So where two arms of a branch reach the same masked operation, a ballot at the branch finds the lanes that went
elsewhere. The functions that an arm calls gather their masks for it, and a call that named one of those lanes fails as
an assertion does. A warning says so beforehand where the branch is seen to depend on the lane.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.graphs import Dominators, postorder
from hipc.analysis.loops import find_loops
from hipc.analysis.masks import Narrowing
from hipc.analysis.storage import Storage
from hipc.base.source import Token
from hipc.ir import verifier
from hipc.ir.primitives import PRIMITIVES
from hipc.isel.assertions import fail_if
from hipc.simt.instructions import EVERY_LANE

MESSAGE = "a mask names lanes that make this call in another branch, and only NVIDIA's lanes can meet there"
_OWN_LANES = ("implicit_mask", "active_mask")  # masks that name no lane of another arm


class Use(NamedTuple):
    """A masked operation that some code reaches, and what its mask is copied from."""

    operation: str
    mask: ir.Value


class Arm(NamedTuple):
    """What only one outcome of a branch leads to: its target, then the blocks that reach a masked operation."""

    blocks: list[ir.Block]
    uses: set[Use]


def guard(module: ir.Module) -> list[tuple[Token, str]]:
    """Add the checks to a module, and return the warnings. No call through a pointer may reach a masked operation."""
    masks = _Masks(module)
    splits = [split for function in module.functions for split in masks.splits(function)]
    if not splits:
        return []
    divergent = Narrowing(module, _is_masked).branches
    splits = [(block, arms) for block, arms in splits if block.instructions[-1] in divergent]
    warnings = [
        (block.instructions[-1].where, f"this branch divides a warp, and the kernel will stop: {MESSAGE}")
        for block, arms in splits
        if _name_each_other(arms) and masks.depends_on_lane(block.instructions[-1].operands[0])
    ]
    if splits:
        _Guards(module, splits).insert()
        verifier.after("guarding split calls", *module.functions)
    return warnings


def _is_masked(instruction: ir.Instruction) -> bool:
    if type(instruction) is not ir.Primitive or instruction.row.name in _OWN_LANES:
        return False
    return any(operand.name == "mask" for operand in instruction.row.operands)


def _shared_operations(arms: list[Arm]) -> set[str]:
    counts = Counter(operation for arm in arms for operation in {use.operation for use in arm.uses})
    return {operation for operation, count in counts.items() if count > 1}


def _name_each_other(arms: list[Arm]) -> bool:
    """Whether two arms give one operation the same mask, made before the branch."""
    counts: Counter[object] = Counter()  # of the arms that have each pair of an operation and a mask
    for arm in arms:
        inside = set(flow.instructions(arm.blocks))
        masks = [use for use in arm.uses if use.mask not in inside]
        counts.update({(operation, mask.value if type(mask) is ir.Constant else mask) for operation, mask in masks})
    return any(count > 1 for count in counts.values())


class _Masks:
    """Follows masks and conditions back through variables and calls."""

    def __init__(self, module: ir.Module) -> None:
        self.masked = flow.Reaching(module, _is_masked)
        self.stored: dict[ir.Value, ir.Value] = {}
        self.read: set[ir.Function] = set()
        self.summaries: dict[ir.Function, set[Use]] = {}

    def splits(self, function: ir.Function) -> Iterator[tuple[ir.Block, list[Arm]]]:
        """Each of the user's branches that has the same operation in several arms, with those arms."""
        if function not in self.masked.functions or function.where.site.source.in_library:
            return
        calling = [block for block in function.blocks if self.masked.is_in([block])]
        if len(calling) < 2:
            return
        self._read(function)
        uses = {block: self._uses([block]) for block in calling}
        predecessors = flow.predecessors(flow.successors(function))
        dominators = Dominators(function.blocks[0], lambda block: block.successors)
        innermost: dict[ir.Block, frozenset[ir.Block]] = {}
        for loop in reversed(find_loops(function)):
            innermost.update(dict.fromkeys(loop.blocks, frozenset(loop.blocks)))
        for block in function.blocks:
            # The way out of a loop is no arm: the lanes that stay will take it too.
            targets = [
                target
                for target in dict.fromkeys(block.successors)
                if set(predecessors[target]) == {block} and target in innermost.get(block, [target])
            ]
            if len(targets) < 2:
                continue
            arms = []
            for target in targets:
                reached = [each for each in calling if dominators.dominates(target, each)]
                arms.append(Arm([target, *reached], {use for each in reached for use in uses[each]}))
            if shared := _shared_operations(arms):
                yield block, [arm for arm in arms if any(use.operation in shared for use in arm.uses)]

    def _read(self, function: ir.Function) -> None:
        if function not in self.read:
            self.read.add(function)
            self.stored.update(Storage(function).stored_once())

    def _uses(self, blocks: list[ir.Block]) -> set[Use]:
        found = []
        for instruction in flow.instructions(blocks):
            if type(instruction) is ir.Primitive and _is_masked(instruction):
                found.append(Use(instruction.row.name, instruction.operand("mask")))
            elif type(instruction) is ir.Call and (callee := flow.direct_callee(instruction)):
                arguments = dict[ir.Value, ir.Value](zip(callee.parameters, instruction.operands[1:], strict=True))
                found += [Use(operation, arguments.get(mask, mask)) for operation, mask in self._summary(callee)]
        traced = {Use(operation, self._origin(mask)) for operation, mask in found}
        return {use for use in traced if not (type(use.mask) is ir.Primitive and use.mask.row.name in _OWN_LANES)}

    def _summary(self, function: ir.Function) -> set[Use]:
        if function not in self.summaries:
            self.summaries[function] = set()  # the answer for a recursive call
            if function in self.masked.functions:
                self._read(function)
                self.summaries[function] = self._uses(function.blocks)
        return self.summaries[function]

    def _origin(self, value: ir.Value) -> ir.Value:
        """What a value is a copy of, at any width."""
        if type(value) is ir.Convert:
            return self._origin(value.operands[0])
        if type(value) is ir.Load and value.operands[0] in self.stored:
            return self._origin(self.stored[value.operands[0]])
        callee = flow.direct_callee(value) if type(value) is ir.Call else None
        if callee and callee.where.site.source.in_library and not callee.parameters and len(callee.blocks) == 1:
            self._read(callee)  # such as `__activemask` or `__lane_id`
            return self._origin(callee.blocks[0].instructions[-1].operands[0])
        return value

    def depends_on_lane(self, condition: ir.Value) -> bool:
        """Whether a value is made from the lane's number by steps that seldom treat a whole warp alike.

        This is a guess that decides only whether to warn. The divergence analysis decides where checks go.
        """

        def sources(value: ir.Value) -> list[ir.Value]:
            if isinstance(value, ir.Binary | ir.Compare) and _may_select_warps(value):
                return []
            if isinstance(value, ir.Binary | ir.Compare | ir.Offset | ir.Load):
                return [self._origin(operand) for operand in value.operands]
            return []

        return any(map(_is_lane, postorder([self._origin(condition)], sources)))


def _is_lane(value: ir.Value) -> bool:
    return ir.is_thread_x(value) or (type(value) is ir.Primitive and value.row.name == "lane_id")


def _may_select_warps(operation: ir.Binary | ir.Compare) -> bool:
    """Like `t / 32`, `t >> 5`, `t & 32`, `t < 64` and `t < n`."""
    name = operation.operator if isinstance(operation, ir.Binary) else operation.predicate
    right = operation.operands[1]
    if type(right) is not ir.Constant:
        return name in ("sdiv", "udiv", "ashr", "lshr", "and", "sub", "slt", "ult", "sge", "uge")
    if name in ("ashr", "lshr"):
        return right.value >= 5
    if name in ("sle", "ule", "sgt", "ugt"):
        return right.value % 32 == 31
    return name in ("sdiv", "udiv", "and", "slt", "ult", "sge", "uge") and right.value > 0 and right.value % 32 == 0


class _Guards:
    """Adds the ballots and the checks."""

    def __init__(self, module: ir.Module, splits: list[tuple[ir.Block, list[Arm]]]) -> None:
        self.module = module
        self.operations = {operation for _, arms in splits for operation in _shared_operations(arms)}
        self.reaching = flow.Reaching(module, self._is_concerned)
        self.ballots: set[ir.Value] = set()
        self.elsewhere: dict[ir.Block, list[ir.Value]] = {}  # the lanes of the other arms, for each branch around it
        for block, arms in splits:
            lanes = [self._ballot(block, arm.blocks[0]) for arm in arms]
            for arm, own in zip(arms, lanes, strict=True):
                for inside in dict.fromkeys(arm.blocks):
                    self.elsewhere.setdefault(inside, []).extend(each for each in lanes if each is not own)
        called = postorder(self._callees(list(self.elsewhere)), lambda function: self._callees(function.blocks))
        self.gathering = set(called)  # these get a last parameter for their masks

    def _is_concerned(self, instruction: ir.Instruction) -> bool:
        return type(instruction) is ir.Primitive and instruction.row.name in (*self.operations, "implicit_mask")

    def _callees(self, blocks: list[ir.Block]) -> list[ir.Function]:
        callees = (flow.direct_callee(each) for each in flow.instructions(blocks) if type(each) is ir.Call)
        return [callee for callee in callees if callee and callee in self.reaching.functions]

    def _ballot(self, block: ir.Block, target: ir.Block) -> ir.Value:
        """Add, before a block's branch, the ballot of the lanes that go to one target."""
        branch = block.instructions.pop()
        assert isinstance(branch, ir.Terminator)
        code, where = block.instructions, branch.where
        subject, *keys = branch.operands
        if type(branch) is ir.Branch:  # which is a switch whose one case is false
            keys = [ir.Constant("i1", 0)]
        is_default = target is branch.targets[0]
        # At most one case matches, so each that leads the other way from the default flips the answer.
        goes: ir.Value = ir.Constant("i1", 1 if is_default else 0)
        for key, case in zip(keys, branch.targets[1:], strict=True):
            if (case is target) != is_default:
                matches = _add(code, ir.Compare("i1", [subject, key], where, "eq"))
                goes = _add(code, ir.Binary("i1", [goes, matches], where, "xor"))
        lanes = _add(code, ir.Primitive("i64", [EVERY_LANE, goes], where, PRIMITIVES["ballot"]))
        self.ballots.add(lanes)
        code.append(branch)
        return lanes

    def insert(self) -> None:
        for function in list(self.module.functions):
            gathered = None
            if function in self.gathering:
                gathered = ir.Parameter("ptr", "masks")
                function.parameters.append(gathered)
            if function not in self.reaching.functions:
                continue
            for block in function.blocks:
                original, block.instructions = block.instructions, []
                for instruction in original:
                    self._rewrite(instruction, block, function, gathered)

    def _rewrite(
        self, instruction: ir.Instruction, block: ir.Block, function: ir.Function, gathered: ir.Value | None
    ) -> None:
        """Append an instruction to its block, with the check of the masks that it uses.

        `gathered` is where this function collects its masks for its caller, if it does.
        """
        code, where, elsewhere = block.instructions, instruction.where, self.elsewhere.get(block, [])
        named = None  # the lanes that the instruction's masks name
        if type(instruction) is ir.Call and flow.direct_callee(instruction) in self.gathering:
            slot = ir.Slot("", 8, 8)
            function.slots.append(slot)
            instruction.operands.append(slot)
            code += [ir.Zero("void", [slot], where, 8, 8), instruction]
            named = _add(code, ir.Load("i64", [slot], where, 8, 8))
        else:
            code.append(instruction)
        if type(instruction) is ir.Primitive and instruction not in self.ballots and (gathered or elsewhere):
            if instruction.row.name == "implicit_mask":  # all ones would name the other arm too
                instruction.row, instruction.operands = PRIMITIVES["active_mask"], []
            elif instruction.row.name in self.operations:
                named = instruction.operand("mask")
        if not named:
            return
        if gathered:
            earlier = _add(code, ir.Load("i64", [gathered], where, 8, 8))
            both = _add(code, ir.Binary("i64", [earlier, named], where, "or"))
            code.append(ir.Store("void", [gathered, both], where, 8, 8))
        for lanes in elsewhere:
            common = _add(code, ir.Binary("i64", [named, lanes], where, "and"))
            overlap = _add(code, ir.Compare("i1", [common, ir.Constant("i64", 0)], where, "ne"))
            code.append(fail_if(self.module, overlap, MESSAGE, where))


def _add(code: list[ir.Instruction], instruction: ir.Instruction) -> ir.Value:
    code.append(instruction)
    return instruction
