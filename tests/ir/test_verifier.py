"""Each case breaks one rule in IR that was sound, and the verifier must say which."""

import pytest

import hipc
from hipc import ir
from hipc.analysis.flow import instructions
from hipc.ir import verifier
from hipc.simt import forwarding
from tests.ir.lowered import lowered, named

SOURCE = """__device__ int twice(int v) { return v + v; }
__global__ void k(int *p, float f, int n) {
    if (n < 3) p[0] = twice(threadIdx.x); else p[1] = n * 7;
    switch (n) { case 1: p[2] = -f; break; case 2: p[3] = f > 0 ? n : 4; }
    printf("%d", n);
    asm("mov.b32 %0, %1;" : "=r"(p[4]) : "r"(n));
}"""
WIDE, FLOAT = ir.Constant("i64", 1), ir.Constant("f32", 1.0)


@pytest.fixture
def kernel():
    function = named(lowered(SOURCE).functions, "k")
    verifier.verify(function)
    return function


def first(function, kind):
    return next(each for each in instructions(function.blocks) if type(each) is kind)


def rejects(function, complaint):
    with pytest.raises(verifier.BrokenIR, match=complaint):
        verifier.verify(function)


KINDS = [
    ir.Binary, ir.Negate, ir.Compare, ir.Convert, ir.Select, ir.Offset, ir.Load, ir.Store, ir.Call, ir.Primitive,
    ir.Assembly, ir.Jump, ir.Branch, ir.Switch, ir.Return,
]  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
def test_an_operand_too_many(kernel, kind):
    first(kernel, kind).operands.append(WIDE)
    rejects(kernel, "do not fit its kind")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in (ir.Jump, ir.Return)])
def test_no_operands(kernel, kind):
    first(kernel, kind).operands.clear()
    rejects(kernel, "do not fit its kind")


@pytest.mark.parametrize(
    ("kind", "index", "operand"),
    [
        (ir.Binary, 1, WIDE), (ir.Negate, 0, WIDE), (ir.Compare, 0, WIDE), (ir.Select, 0, WIDE), (ir.Select, 2, FLOAT),
        (ir.Offset, 1, FLOAT), (ir.Load, 0, WIDE), (ir.Store, 0, WIDE), (ir.Store, 1, FLOAT), (ir.Call, 1, WIDE),
        (ir.Primitive, 0, WIDE), (ir.Print, 0, FLOAT), (ir.Assembly, 0, WIDE), (ir.Branch, 0, WIDE),
        (ir.Switch, 1, WIDE), (ir.Switch, 1, ir.Constant("i32", 2)), (ir.Convert, 0, ir.Constant("ptr", 0)),
    ],
)  # fmt: skip
def test_a_wrong_operand(kernel, kind, index, operand):
    first(kernel, kind).operands[index] = operand
    rejects(kernel, "do not fit its kind")


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        (ir.Binary, "operator", "fmul"), (ir.Compare, "predicate", "olt"), (ir.Convert, "kind", "fpext"),
        (ir.Load, "size", 3), (ir.Load, "alignment", 3), (ir.Primitive, "type", "f32"), (ir.Call, "type", "i64"),
    ],
)  # fmt: skip
def test_a_wrong_field(kernel, kind, field, value):
    setattr(first(kernel, kind), field, value)
    rejects(kernel, "do not fit its kind")


def test_an_axis_that_is_not_constant(kernel):
    first(kernel, ir.Primitive).operands = [named(kernel.parameters, "n")]
    rejects(kernel, "thread_index")


@pytest.mark.parametrize("constant", [ir.Constant("i32", -1), ir.Constant("i32", 2**32), ir.Constant("f32", 1)])
def test_a_constant_out_of_range(kernel, constant):
    first(kernel, ir.Binary).operands[1] = constant
    rejects(kernel, "constant does not fit")


def test_a_value_from_the_other_arm(kernel):
    first(kernel, ir.Binary).operands[0] = first(kernel, ir.Call)
    rejects(kernel, "does not dominate")


def test_a_use_before_its_definition(kernel):
    product = first(kernel, ir.Binary)
    product.operands[0] = product
    rejects(kernel, "not defined earlier")


def test_a_slot_of_another_function(kernel):
    kernel.slots.pop(0)
    rejects(kernel, "not defined earlier")


def test_an_instruction_in_two_places(kernel):
    kernel.blocks[1].instructions.insert(0, kernel.blocks[0].instructions[0])
    rejects(kernel, "appears twice")


def test_a_block_without_a_terminator(kernel):
    kernel.blocks[-1].instructions.pop()
    rejects(kernel, "only terminator")


def test_a_terminator_within_a_block(kernel):
    kernel.blocks[0].instructions.insert(0, ir.Return("void", [], kernel.where, []))
    rejects(kernel, "only terminator")


def test_a_target_outside_the_function(kernel):
    kernel.blocks.pop()
    rejects(kernel, "jumps out")


def test_an_unreachable_block(kernel):
    kernel.blocks.append(ir.Block([ir.Return("void", [], kernel.where, [])]))
    rejects(kernel, "unreachable")


def test_every_test_names_a_pass_that_breaks_the_ir(monkeypatch):
    monkeypatch.setattr(forwarding, "is_pure", lambda instruction: True)  # so that even terminators are swept away
    with pytest.raises(verifier.BrokenIR, match="after forwarding, in 'k'"):
        hipc.compile("__global__ void k(int *p) { *p = 1; }", arch="cpu")
