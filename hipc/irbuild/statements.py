"""The control flow of lowering: statements, and the destructors that run as control leaves a scope."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from hipc import ir
from hipc.base.source import Token
from hipc.irbuild.builder import Builder, Place, constant, integer, scalar_type
from hipc.model import tree
from hipc.model.symbols import Variable
from hipc.model.types import BOOL
from hipc.targets import Dialect

T = TypeVar("T")


class Cleanup(NamedTuple):
    action: tree.Expression
    ends_with_expression: bool = False
    needed: Place | None = None  # a flag, for a temporary that is made in only one arm of a `?:`
    variable: Variable | None = None  # which the action destroys


class Exit(NamedTuple):
    """Where a jump goes, and how many cleanups are pending there."""

    block: ir.Block
    depth: int


class FlowBuilder(Builder, ABC):
    def __init__(self, function: ir.Function, dialect: Dialect) -> None:
        super().__init__(function, dialect)
        self.result: Place | None = None  # where an aggregate is returned
        self.cleanups: list[Cleanup] = []
        self.open_blocks: list[tuple[tree.Block, int]] = []
        self.breaks: list[Exit] = []
        self.continues: list[Exit] = []
        self.labels: dict[tree.Label, ir.Block] = {}
        self.label_depths: dict[tree.Label, int] = {}
        self.arms = 0  # how many arms of `?:` are open

    @abstractmethod
    def value(self, node: tree.Expression) -> ir.Value: ...

    @abstractmethod
    def place(self, node: tree.Expression) -> Place: ...

    @abstractmethod
    def into(self, node: tree.Expression, place: Place) -> None: ...

    @abstractmethod
    def discard(self, node: tree.Expression) -> None: ...

    @abstractmethod
    def declare(self, variable: Variable) -> None: ...

    # ---- Cleanups

    def defer_temporary(self, action: tree.Expression, extended: bool) -> None:
        needed = self.slot(BOOL) if self.arms else None
        if needed:
            cleared = ir.Store("void", [needed.address, integer("i8", 0)], action.where, 1, 1)
            self.function.blocks[0].instructions.insert(0, cleared)
            self.store(needed, integer("i8", 1), action.where)
        self.cleanups.append(Cleanup(action, not extended, needed))

    def _clean(self, cleanups: list[Cleanup]) -> None:
        for action, _, needed, _ in reversed(cleanups):
            run = ir.Block()
            done = ir.Block()
            where = action.where
            if needed:
                self.branch(self.load(needed, BOOL, where), run, done, where, run)
                self.store(needed, integer("i8", 0), where)
            self.discard(action)
            if needed:
                self.enter(done, where)

    def _close(self, depth: int) -> None:
        if len(self.cleanups) > depth:
            self._clean(self.cleanups[depth:])
            del self.cleanups[depth:]

    def full(self, lower: Callable[[T], object], node: T) -> object:
        """Lower a full expression, then destroy its temporaries."""
        depth = len(self.cleanups)
        result = lower(node)
        if len(self.cleanups) > depth:
            made = self.cleanups[depth:]
            self.cleanups[depth:] = [each for each in made if not each.ends_with_expression]
            self._clean([each for each in made if each.ends_with_expression])
        return result

    def _leave(self, exit: Exit, where: Token) -> None:
        self._clean(self.cleanups[exit.depth :])
        self.jump(exit.block, where)

    # ---- Flow inside expressions

    def either(self, node: tree.Conditional, lower: Callable[[tree.Expression], object]) -> None:
        if_true = ir.Block()
        if_false = ir.Block()
        done = ir.Block()
        self.branch(self.value(node.condition), if_true, if_false, node.where, if_true)
        self.arms += 1
        lower(node.if_true)
        self.jump(done, node.where, if_false)
        lower(node.if_false)
        self.arms -= 1
        self.enter(done, node.where)

    def sequence(self, node: tree.Sequence, lower: Callable[[tree.Expression], T]) -> T:
        depth = len(self.cleanups)
        for statement in node.statements:
            if node.scoped:
                self.statement(statement)
            elif isinstance(statement, tree.Declare):  # these are parts of one full expression
                self.declare(statement.variable)
            elif isinstance(statement, tree.Evaluate):
                self.discard(statement.expression)
            else:
                self.statement(statement)
        result = lower(node.result)
        if node.scoped:
            self._close(depth)
        return result

    def _test(self, condition: tree.Expression, if_true: ir.Block, if_false: ir.Block) -> None:
        """Branch, and go on in `if_true`."""
        value = self.full(self.value, condition)
        assert isinstance(value, ir.Value)
        self.branch(value, if_true, if_false, condition.where, if_true)

    # ---- Statements

    def statement(self, node: tree.Statement) -> None:
        where = node.where
        match node:
            case tree.Evaluate():
                self.full(self.discard, node.expression)
            case tree.Declare():
                self.full(self.declare, node.variable)
            case tree.Block():
                self.open_blocks.append((node, len(self.cleanups)))
                for statement in node.statements:
                    self.statement(statement)
                self._close(self.open_blocks.pop()[1])
            case tree.If():
                self._if(node)
            case tree.Loop():
                self._loop(node)
            case tree.Return():
                self._return(node)
            case tree.Defer():
                self.cleanups.append(Cleanup(node.cleanup, variable=node.variable))
            case tree.Switch():
                self._switch(node)
            case tree.Break():
                self._leave(self.breaks[-1], where)
            case tree.Continue():
                self._leave(self.continues[-1], where)
            case tree.Label():
                self.label_depths[node] = len(self.cleanups)
                self.enter(self._label(node), where)
            case tree.Goto(label=label):
                kept = label.blocks
                left = (depth for block, depth in self.open_blocks if kept is not None and block not in kept)
                depth = min(next(left, len(self.cleanups)), self.label_depths.get(label, len(self.cleanups)))
                self._leave(Exit(self._label(label), depth), where)
            case tree.Assembly():
                self.full(self._assembly, node)

    def _label(self, label: tree.Label) -> ir.Block:
        self.function.has_labels = True
        return self.labels.setdefault(label, ir.Block())

    def _if(self, node: tree.If) -> None:
        if_true = ir.Block()
        if_false = ir.Block()
        self._test(node.condition, if_true, if_false)
        self.statement(node.if_true)
        done = if_false
        if node.if_false:
            done = ir.Block()
            self.jump(done, node.where, if_false)
            self.statement(node.if_false)
        self.enter(done, node.where)

    def _loop(self, node: tree.Loop) -> None:
        head = ir.Block()
        step = ir.Block()
        done = ir.Block()
        where = node.where
        self.enter(head, where)
        if node.condition and not node.tests_last:
            self._test(node.condition, ir.Block(), done)
        self.breaks.append(Exit(done, len(self.cleanups)))
        self.continues.append(Exit(step, len(self.cleanups)))
        self.statement(node.body)
        self.breaks.pop()
        self.continues.pop()
        self.enter(step, where)
        if node.step:
            self.full(self.discard, node.step)
        if node.condition and node.tests_last:
            self._test(node.condition, ir.Block(), done)
        self.end(ir.Jump("void", [], where, [head], node.unroll), done)

    def _switch(self, node: tree.Switch) -> None:
        value = self.full(self.value, node.value)
        done = ir.Block()
        assert isinstance(value, ir.Value)
        cases = {key: self._label(label) for key, label in node.cases.items()}
        default = cases.pop(None, done)
        keys = [constant(node.value.type, key or 0) for key in cases]
        self.end(ir.Switch("void", [value, *keys], node.where, [default, *cases.values()]))
        self.breaks.append(Exit(done, len(self.cleanups)))
        self.statement(node.body)
        self.breaks.pop()
        self.enter(done, node.where)

    def _return(self, node: tree.Return) -> None:
        if node.local and node.local.is_result:
            self._clean([each for each in self.cleanups if each.variable is not node.local])
            self.end(ir.Return("void", [], node.where, []))
            return
        value = None
        result = self.result
        if node.value and result:
            self.full(lambda made: self.into(made, result), node.value)
        elif node.value:
            value = self.full(self.value, node.value)
        self._clean(self.cleanups)
        returned = [value] if isinstance(value, ir.Value) and self.function.result != "void" else []
        self.end(ir.Return("void", list(returned), node.where, []))

    def _assembly(self, node: tree.Assembly) -> None:
        operands = [self.place(each).address for _, each in node.outputs]
        operands += [self.value(each) for _, each in node.inputs]
        outputs = [(constraint, scalar_type(each.type)) for constraint, each in node.outputs]
        inputs = [constraint for constraint, _ in node.inputs]
        self.emit(
            ir.Assembly("void", operands, node.where, node.text, outputs, inputs, node.volatile, node.clobbers_memory)
        )
