"""Guards the votes and shuffles that a branch splits in two, on targets whose lanes run in step.

    if (lane & 1) x = __any_sync(0xFFFFFFFF, p);
    else          y = __any_sync(0xFFFFFFFF, q);

On NVIDIA these are one vote, because each mask names the lanes of the other arm. A wave runs one arm after the other,
and would hold two. Yet the same text is common and right where whole warps take each arm, which only a run can tell.

So where two arms of a branch reach the same masked operation, a ballot at the branch finds the lanes that went
elsewhere. The functions that an arm calls gather their masks for it, and a call that named one of those lanes fails as
an assertion does. A warning says so beforehand where the branch is seen to depend on the lane.

Two `if` statements in a row can split a call too, as can two rounds of a loop or two calls of a function. There a lane
notes when its mask names lanes that skipped the arm. If those name it in a later arm that parts the warp again, they
fail in the same way.
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.graphs import postorder, reverse
from hipc.analysis.masks import Narrowing
from hipc.base.source import Token
from hipc.ir import verifier
from hipc.ir.primitives import PRIMITIVES
from hipc.isel.arms import Fork, Masks, is_masked, name_each_other, shared_operations
from hipc.isel.assertions import fail_if
from hipc.simt.instructions import EVERY_LANE

MESSAGE = "a mask names lanes that make this call in another branch, and only NVIDIA's lanes can meet there"
_NO_LANES = ir.Constant("i64", 0)


def guard(module: ir.Module) -> list[tuple[Token, str]]:
    """Add the checks to a module, and return the warnings. No call through a pointer may reach a masked operation."""
    masks = Masks(module)
    forks = {function: found for function in module.functions if (found := list(masks.forks(function)))}
    if not forks:
        return []
    divergent = Narrowing(module, is_masked).branches
    splits, one_armed = [], {}
    for function, found in forks.items():
        parting = [fork for fork in found if fork.branch in divergent]
        for block, arms in parting:
            if shared := shared_operations(arms):
                splits.append(Fork(block, [arm for arm in arms if arm.operations & shared]))
        if lone := [fork for fork in parting if len(fork.arms) == 1]:
            one_armed[function] = lone
    # An arm that lanes can skip on their way out of a function may take turns with any arm of its callers'.
    sharing = _with_callers(module, [each for each in one_armed if not each.kernel and masks.can_be_skipped(each)])
    turns = {
        function: successive
        for function, lone in one_armed.items()
        if (successive := lone if function in sharing else masks.in_turn(function, lone))
    }
    warnings = [
        (fork.branch.where, f"this branch divides a warp, and the kernel will stop: {MESSAGE}")
        for fork in splits
        if name_each_other(fork.arms) and masks.depends_on_lane(fork.branch.operands[0])
    ]
    if splits or turns:
        guards = _Guards(module)
        for fork in splits:
            guards.add_split(fork)
        guards.add_notes(sharing.union(turns), sharing)
        for function, successive in turns.items():
            guards.add_turns(function, successive)
        guards.insert()
        verifier.after("guarding split calls", *module.functions)
    return warnings


def _direct_callees(blocks: list[ir.Block]) -> list[ir.Function]:
    callees = (flow.direct_callee(each) for each in flow.instructions(blocks) if type(each) is ir.Call)
    return [callee for callee in callees if callee]


def _with_callers(module: ir.Module, functions: list[ir.Function]) -> set[ir.Function]:
    if not functions:
        return set()
    callers = reverse(module.functions, lambda function: _direct_callees(function.blocks))
    return set(postorder(functions, callers.__getitem__))


class _Guards:
    """Adds the ballots and the checks."""

    def __init__(self, module: ir.Module) -> None:
        self.module = module
        self.operations: set[str] = set()
        self.ballots: set[ir.Value] = set()
        self.elsewhere: dict[ir.Block, list[ir.Value]] = {}  # the lanes of the other arms, for each branch around it
        self.skipping: dict[ir.Block, list[ir.Value]] = {}  # the lanes that took no arm, for each `if` around it
        self.missed: dict[ir.Function, ir.Value] = {}  # the lanes that a thread has named while they skipped its arm

    def add_split(self, fork: Fork) -> None:
        self.operations |= shared_operations(fork.arms)
        lanes = [self._ballot(fork.block, arm.blocks[0]) for arm in fork.arms]
        for arm, own in zip(fork.arms, lanes, strict=True):
            for inside in dict.fromkeys(arm.blocks):
                self.elsewhere.setdefault(inside, []).extend(each for each in lanes if each is not own)

    def add_notes(self, functions: set[ir.Function], sharing: set[ir.Function]) -> None:
        """Give each function a place for `missed`. Those in `sharing` are passed their kernel's."""
        for function in functions:
            if function in sharing and not function.kernel:
                self.missed[function] = parameter = ir.Parameter("ptr", "missed")
                function.parameters.append(parameter)
            else:
                self.missed[function] = slot = ir.Slot("", 8, 8)
                function.slots.append(slot)
                function.blocks[0].instructions.insert(0, ir.Zero("void", [slot], function.where, 8, 8))
            for call in flow.instructions(function.blocks):
                if type(call) is ir.Call and flow.direct_callee(call) in sharing:
                    call.operands.append(self.missed[function])

    def add_turns(self, function: ir.Function, forks: list[Fork]) -> None:
        missed = self.missed[function]
        for block, (arm,) in forks:
            self.operations |= arm.operations
            taking = self._ballot(block, arm.blocks[0])
            code = block.instructions
            branch = code.pop()
            where = branch.where
            present = _add(code, ir.Primitive("i64", [], where, PRIMITIVES["active_mask"]))
            skipping = _add(code, ir.Binary("i64", [present, taking], where, "xor"))
            own = _add(code, ir.Load("i64", [missed], where, 8, 8))
            has_missed = _add(code, ir.Compare("i1", [own, _NO_LANES], where, "ne"))
            waiting = self._vote(code, has_missed, where)
            # Lanes that took the earlier arm together have met there, and an arm that all take parts nobody.
            is_whole = _add(code, ir.Compare("i1", [skipping, _NO_LANES], where, "eq"))
            is_excused = _add(code, ir.Binary("i1", [has_missed, is_whole], where, "or"))
            elsewhere = _add(code, ir.Select("i64", [is_excused, _NO_LANES, waiting], where))
            code.append(branch)
            for inside in dict.fromkeys(arm.blocks):
                self.elsewhere.setdefault(inside, []).append(elsewhere)
                self.skipping.setdefault(inside, []).append(skipping)

    def _is_concerned(self, instruction: ir.Instruction) -> bool:
        return type(instruction) is ir.Primitive and instruction.row.name in (*self.operations, "implicit_mask")

    def _callees(self, blocks: list[ir.Block]) -> list[ir.Function]:
        return [callee for callee in _direct_callees(blocks) if callee in self.reaching.functions]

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
        lanes = self._vote(code, goes, where)
        code.append(branch)
        return lanes

    def _vote(self, code: list[ir.Instruction], condition: ir.Value, where: Token) -> ir.Value:
        lanes = _add(code, ir.Primitive("i64", [EVERY_LANE, condition], where, PRIMITIVES["ballot"]))
        self.ballots.add(lanes)
        return lanes

    def insert(self) -> None:
        self.reaching = flow.Reaching(self.module, self._is_concerned)
        called = postorder(self._callees(list(self.elsewhere)), lambda function: self._callees(function.blocks))
        self.gathering = set(called)  # these get a last parameter for their masks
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
            _gather(code, gathered, named, where)
        for lanes in elsewhere:
            common = _add(code, ir.Binary("i64", [named, lanes], where, "and"))
            overlap = _add(code, ir.Compare("i1", [common, _NO_LANES], where, "ne"))
            code.append(fail_if(self.module, overlap, MESSAGE, where))
        for lanes in self.skipping.get(block, []):
            _gather(code, self.missed[function], _add(code, ir.Binary("i64", [named, lanes], where, "and")), where)


def _gather(code: list[ir.Instruction], address: ir.Value, lanes: ir.Value, where: Token) -> None:
    """Add lanes to the mask at an address."""
    earlier = _add(code, ir.Load("i64", [address], where, 8, 8))
    both = _add(code, ir.Binary("i64", [earlier, lanes], where, "or"))
    code.append(ir.Store("void", [address, both], where, 8, 8))


def _add(code: list[ir.Instruction], instruction: ir.Instruction) -> ir.Value:
    code.append(instruction)
    return instruction
