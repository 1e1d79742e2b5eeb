"""The reader of LLVM's text. LLVM itself prints the sample, and says what its opcodes and operands are."""

import math

import pytest
from llvmlite import binding as llvm

from hipc.backend import reader
from hipc.backend.forms import FORMS, Unreadable

SAMPLE = r"""
@table = internal addrspace(1) global [4 x i32] zeroinitializer
@"odd, (name" = global ptr @leaf
@text = constant [12 x i8] c"@sample, ]\0A\00"
declare i32 @printf(ptr, ...)

define internal fastcc i32 @leaf(i32 %0, ptr noalias align 4 %p) unnamed_addr nounwind "key" {
  br label %2
2:
  %3 = phi i32 [%0, %1], [%3, %2]
  br label %2
}

define float @sample(i32 %a, float %f, ptr %p, <2 x half> %h) {
"entry: ;":
  %slot = alloca [3 x <2 x i8>], align 2, addrspace(5)
  %"a = b" = add nuw nsw i32 %a, -7
  %sum = fadd nsz contract <2 x half> %h, <half -0.0, half poison>
  %less = fcmp nnan olt float %f, 0x7FF0000000000000
  %same = icmp samesign ult i32 %a, ptrtoint (ptr @leaf to i32)
  %chosen = select i1 %less, <2 x i64> splat (i64 3), <2 x i64> zeroinitializer
  %wide = zext nneg i32 %a to i128
  %minus = fneg float 2.5
  %frozen = freeze i1 true
  %at = getelementptr inbounds nuw { i8, [2 x i32] }, ptr %p, i32 %a, i32 1, i64 1
  %got = load volatile i32, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i64 4), align 4, !range !0
  store atomic i32 %a, ptr @"odd, (name" syncscope("agent") release, align 8
  %old = atomicrmw volatile fadd ptr %p, float %f monotonic, align 4
  %pair = cmpxchg weak ptr %p, i32 0, i32 %a syncscope("one, two") acq_rel acquire, align 4
  %won = extractvalue { i32, i1 } %pair, 1
  %again = insertvalue { i32, i1 } { i32 1, i1 undef }, i1 %won, 1
  %half = extractelement <2 x half> %h, i64 1
  %both = insertelement <2 x half> poison, half 0xH7C00, i32 0
  %mixed = shufflevector <2 x half> %h, <2 x half> %both, <2 x i32> <i32 3, i32 0>
  fence syncscope("workgroup") acquire
  fence seq_cst
  %r = tail call fastcc range(i32 0, 9) i32 @leaf(i32 noundef range(i32 -1, 5) 3, ptr nonnull align 4 %p) nounwind
  %printed = call i32 (ptr, ...) @printf(ptr @text, double 1.0e300)
  %zero = call i32 asm sideeffect "a, (b", "=s,0"(i32 0)
  call void %p()
  switch i32 %a, label %end [i32 1, label %never  i32 -2, label %end], !annotation !1
never:
  unreachable
end:
  %merged = phi nsz float [%f, %"entry: ;"], [%f, %"entry: ;"]
  ret float %merged
}
!0 = !{i32 0, i32 64}
!1 = !{!"a, b"}
"""


def printed(text):
    module = llvm.parse_assembly(text)
    module.verify()
    return str(module)


@pytest.fixture
def module():
    return reader.Module(printed(SAMPLE))


def test_what_is_read_is_printed_back(module):
    assert str(module) == printed(SAMPLE)


def test_opcodes_and_operands_are_those_that_llvm_has(module):
    theirs = llvm.parse_assembly(SAMPLE)
    for function in module.functions:
        blocks = theirs.get_function(function.name[1:]).blocks
        for block, their_block in zip(function.blocks, blocks, strict=True):
            for ours, their in zip(block.instructions, their_block.instructions, strict=True):
                assert ours.opcode == their.opcode
                types, their_types = [each.type for each in ours.operands], [str(each.type) for each in their.operands]
                if ours.opcode in ("phi", "switch", "call", "shufflevector", "alloca"):  # LLVM lists others
                    assert types[:1] == their_types[: len(types[:1])]
                else:
                    assert types == their_types


def test_the_parts_of_instructions(module):
    leaf, sample = module.functions
    named = sample.definitions()
    assert (leaf.is_internal, sample.is_internal) == (True, False)
    assert [block.label for block in leaf.blocks] == ["%1", "%2"]
    assert [(each.value, each.attributes) for each in leaf.parameters] == [("%0", ""), ("%p", "noalias align 4")]
    assert sample.blocks[0].successors == ["%end", "%never", "%end"]
    assert [each.value for each in named["%merged"].operands] == ["%f", '%"entry: ;"'] * 2
    assert named['%"a = b"'].flags == ["nuw", "nsw"]
    assert named["%less"].flags == ["nnan", "olt"]
    assert named["%old"].flags == ["volatile", "fadd"]
    assert named["%pair"].form.ordering == 'syncscope("one, two") acq_rel acquire'
    assert (named["%slot"].type, named["%slot"].alignment, named["%slot"].form.space) == ("[3 x <2 x i8>]", 2, 5)
    assert [named[name].type for name in ("%wide", "%chosen", "%less")] == ["i128", "<2 x i64>", "float"]
    assert [call.callee for call in sample.find("call")] == ["@leaf", "@printf", "asm", "%p"]
    assert [str(each) for each in sample.calls("@le")[0].operands] == ["i32 3", "ptr %p"]
    assert str(named.of(named["%got"].operands[0]).operands[0]) == "ptr addrspace(1) @table"
    assert [reader.symbols(each.text)[1:] for each in module.variables] == [[], ["@leaf"], []]


def test_constants_and_metadata(module):
    sample = module.functions[1]
    named = sample.definitions()
    assert [each.numbers for each in named["%chosen"].operands] == [[], [3], [0]]
    assert named["%less"].operands[1].numbers == named["%both"].operands[1].numbers == [math.inf]
    assert repr(named["%sum"].operands[1].numbers) == "[-0.0]"
    assert named["%printed"].operands[1].numbers == [1e300]
    assert named["%same"].operands[1].numbers == []
    assert module.node(named["%got"].metadata["range"]) == ["i32 0", "i32 64"]
    assert module.node(sample.find("switch")[0].metadata["annotation"]) == ['!"a, b"']


def test_changes_give_what_the_same_edits_of_the_source_do(module):
    leaf, sample = module.functions
    named = sample.definitions()
    named["%r"].set_operands({0: "%a", 1: "@text"})
    named["%got"].set_typed_operand(0, "ptr", "%p")
    named["%wide"].insert_before("%first = mul i32 %a, 2")
    named["%wide"].rename("%wider")
    named["%wide"].insert_after("%second = mul i32 %a, 3")
    named["%minus"].replace("%minus = fneg float %f")
    named["%frozen"].remove()
    named["%slot"].attach("mine")
    named["%got"].attach("range", "!{i32 1, i32 2}")
    leaf.add_attribute("norecurse")
    module.remove_attribute("key")
    module.variables[0].export()
    module.declare("declare i32 @printf(ptr, ...)")
    module.declare("declare void @other()")
    expected = SAMPLE + "declare void @other()"
    for old, new in {
        "5) 3, ptr nonnull align 4 %p": "5) %a, ptr nonnull align 4 @text",
        "%wide = zext nneg i32 %a to i128": "%first = mul i32 %a, 2 %wider = zext nneg i32 %a to i128",
        "%minus = fneg float 2.5": "%second = mul i32 %a, 3 %minus = fneg float %f",
        "ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i64 4)": "ptr %p",
        "%frozen = freeze i1 true": "",
        "addrspace(5)": "addrspace(5), !mine !{}",
        '"key"': "norecurse",
        "= internal addrspace": "= addrspace",
    }.items():
        expected = expected.replace(old, new)
    assert printed(str(module)) == printed(expected)


def test_a_search_finds_only_instructions():
    assert [each.result for each in reader.search(printed(SAMPLE), "fadd")] == ["%sum"]


@pytest.mark.parametrize(
    "line",
    [
        "%x = va_arg ptr %p, i32",
        "%x = add fresh i32 %a, 1",
        "%x = add i32 %a, 1, 2",
        "%x = add i32 %a, mul (i32 1, i32 2)",
        "%x = fadd fp128 %a, %b",
        "%x = select i1 %c, i32 %a",
        "%x = load i32, ptr %p, align 4, fresh",
        "%x = call i32 @f(i32 fresh %a)",
        "%x = call i32 @f(i32 %a",
        "%x = zext i8 %a into i32",
        "switch i32 %a, label %b [",
    ],
)
def test_an_unknown_instruction_is_refused(line):
    with pytest.raises(Unreadable, match="cannot read"):
        _ = reader.Module(f"define void @f() {{\n  {line}\n}}").functions[0].instructions[0].operands


@pytest.mark.parametrize("text", ['module asm "nop"', "define void @f() {\nfresh\n}", "define void @f() {\n  ret void"])
def test_an_unknown_line_is_refused(text):
    with pytest.raises(Unreadable):
        reader.Module(text)


def test_the_sample_has_every_form(module):
    used = {FORMS[each.opcode] for function in module.functions for each in function.instructions}
    assert used == set(FORMS.values())
