"""Inline PTX gives the same values on every target, or is refused by name. On NVIDIA it is passed through."""

import re

import pytest

import hipc
from tests import lanes
from tests.devices import DEVICES, parameters
from tests.lanes import signed, unsigned
from tests.oracles import ptxas
from tests.ptx import forms as ptx_forms

needs_ptxas = pytest.mark.skipif(not ptxas.available(), reason="ptxas is not installed")


@needs_ptxas
@pytest.mark.parametrize("device", parameters(lambda device: device.warp_size == 32 and device.name != "ptx"))
def test_every_row_of_the_table_agrees_with_the_interpreter(device):
    rows = ptx_forms.forms_by_row()
    assert all(rows), "ptxas accepts no form of some row"
    if device.arch != "cpu":  # these repeat the comparisons of a plain `setp`, or the arithmetic of `vsub4`
        rows = [forms for forms in rows if not re.match(r"v(?!ote|sub4)|set\.|setp.*\.(and|or|xor)", forms[0].mnemonic)]
    assert not list(ptx_forms.differences(device, tuple(forms[0] for forms in rows)))


def word(text, *inputs, constraint="r"):
    """A row in which %0 is the result, and the inputs follow."""
    type = {"r": "unsigned", "l": "u64", "f": "float", "d": "double"}[constraint]
    return f'{type} x; asm volatile("{text}" : "={constraint}"(x) : {", ".join(inputs)}); result = bits_of(x);'


V, HIGH, WIDE = '"r"(v)', '"r"(high)', '"l"(wide)'
PRELUDE = """
template <int table> __device__ unsigned lop3(unsigned a, unsigned b, unsigned c) {
    unsigned d;
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(d) : "r"(a), "r"(b), "r"(c), "n"(table));
    return d;
}
__device__ __align__(32) u64 memory[64][4];
"""

# The interpreter does not compute these.
UNINTERPRETED = {
    word("add.s32 %0, %1, -(0x10 << 2) + 010 + 0b11 + 2U;", V): lambda t: unsigned(t.v - 51),
    word('.pragma \\"nounroll\\"; pmevent 3; cvt.rna.satfinite.tf32.f32 %0, 0fFF7FFFFF;'): lambda t: 0xFF7FE000,
    """u64 *p = memory[rank], other;
    asm volatile("{ .reg .b64 policy; createpolicy.range.L2::evict_last.L2::evict_first.b64 policy, [%2], 32, 64;"
        "st.global.cs.L2::cache_hint.v2.u64 [%2], {%3, 5}, policy; red.global.add.L2::cache_hint.u64 [%2+8], 2, policy;"
        "ld.global.cg.L2::cache_hint.v2.u64 {%0, %1}, [%2], policy; }"
        : "=l"(result), "=l"(other) : "l"(p), "l"(wide) : "memory");
    result += other;""": lambda t: t.wide + 7,
    """u64* p = memory[rank];
    asm volatile("st.mmio.relaxed.sys.u64 [%1], %2; ld.mmio.relaxed.sys.u64 %0, [%1];"
        : "=l"(result) : "l"(p), "l"(wide) : "memory");""": lambda t: t.wide,
}

SYNTAX = {
    "lop3<(0xF0 & 0xCC) | 0xAA>(v, 0xF000F, 0x64006400)": lambda t: t.v & 0xF000F | 0x64006400,
    word("add.s64 %0, %1, %2;", WIDE, '"n"(-5000000000)', constraint="l"): lambda t: t.wide - 5000000000,
    word("add.f32 %0, 0f3F800000, -2.5e-1;", constraint="f"): lambda t: 0x3F400000,
    word("mul.f64 %0, 0d4000000000000000, 1.5;", constraint="d"): lambda t: 0x4008000000000000,
    word("mov.b32 %0, 0f3F800000; // one\\n /* ; } */"): lambda t: 0x3F800000,
    word("mov.b64 %0, {%2, %1};", V, HIGH, constraint="l"): lambda t: t.v << 32 | t.high,
    word("mov.b64 {_, %0}, %1;", WIDE): lambda t: t.high,
    word("{.reg .b16 h<4>; mov.b64 {h0,h1,h2,h3}, %1; mov.b32 %0, {h3,h0};}", WIDE): (
        lambda t: unsigned(t.v << 16) | t.high >> 16
    ),
    word("{.reg .u32 t; mov.u32 t, %1; {.reg .u32 t; mov.u32 t, 5;} add.u32 %0, t, 1;}", V): lambda t: unsigned(
        t.v + 1
    ),
    word("{.reg .pred %%p; setp.lt.u32 %%p, %1, %2; @%%p mov.u32 %0, 1; @!%%p mov.u32 %0, 2;}", V, HIGH): (
        lambda t: 1 if t.v < t.high else 2
    ),
    word("{.reg .pred p, q; setp.lt.s32 q, %1, 0; setp.lt.and.s32 p, %2, 0, !q; selp.u32 %0, 1, 0, p;}", V, HIGH): (
        lambda t: signed(t.high) < 0 <= signed(t.v)
    ),
    word(
        "{.reg .pred p; setp.lt.u32 p, %1, %2; mov.u32 %0, 1; @p bra L%=; { bra L; L: } mov.u32 %0, 2; L%=: }", V, HIGH
    ): (lambda t: 1 if t.v < t.high else 2),
    """struct Guard { u64& to; __device__ ~Guard() { to *= 2; } }; unsigned x = 0; result = 0;
    { Guard guard{result};
      asm("{ .reg .pred p; bra START; AGAIN: .reg .u32 n; add.u32 %0, %0, n; sub.u32 n, n, 1; bra TEST;"
          "START: and.b32 n, %1, 7; TEST : setp.ne.u32 p, n, 0; @p bra AGAIN; }" : "+r"(x) : "r"(v));
      result = 1 + result + x; }""": lambda t: 2 + 2 * sum(range(t.v % 8 + 1)),
    word("cvt.s8.s32 %0, %1;", V): lambda t: unsigned(signed(t.v, 8)),
    word("cvt.u32.u16 %0, %1;", WIDE): lambda t: t.v & 0xFFFF,
    'unsigned x = v; asm("sub.u32 %0, %0, %1;" : "+r"(x) : "r"(high)); result = x;': lambda t: unsigned(t.v - t.high),
    word("sub.u32 %0, %2, %1;", HIGH, '"0"(v)'): lambda t: unsigned(t.v - t.high),
    'asm("not.b64 %[to], %[from];" : [to] "=l"(result) : [from] "l"(wide));': lambda t: ~t.wide,
    'int n = 0; u64 x[2] = {wide, 1}; asm("add.u64 %0, %0, 1;" : "+l"(x[n++])); result = x[0] + n;': lambda t: (
        t.wide + 2
    ),
    'result = wide; asm volatile("" : "+l"(result) : : "memory");': lambda t: t.wide,
    'asm(".reg .u64 kept; mov.u64 kept, %0;" : : "l"(wide)); asm volatile("add.u64 %0, kept, 1;" : "=l"(result));': (
        lambda t: t.wide + 1
    ),
    """unsigned x[2] = {v, high};
    asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(x[0]) : "r"(high));
    if (rank >= 0) { asm volatile("addc.u32 %0, %0, %1;" : "+r"(x[1]) : "r"(v)); }
    result = u64(x[1]) << 32 | x[0];""": lambda t: t.wide + (t.v << 32 | t.high),
}

REGISTERS = {
    word("mov.u32 %0, %%laneid;"): lambda t: t.lane,
    # It names the place where a warp runs, which need not be its index in the block.
    """__shared__ unsigned ids[64]; asm volatile("mov.u32 %0, %warpid;" : "=r"(ids[rank])); __syncthreads();
    result = ids[rank] == ids[rank ^ 31] && ids[rank] != ids[rank ^ 32];""": lambda t: 1,
    word("mov.u32 %0, WARP_SZ;"): lambda t: 32,
    word("mov.u32 %0, %%lanemask_eq;"): lambda t: 1 << t.lane,
    word("mov.u32 %0, %%lanemask_lt;"): lambda t: t.ballot(lambda other: other.lane < t.lane),
    word("mov.u32 %0, %%lanemask_le;"): lambda t: t.ballot(lambda other: other.lane <= t.lane),
    word("mov.u32 %0, %%lanemask_gt;"): lambda t: t.ballot(lambda other: other.lane > t.lane),
    word("mov.u32 %0, %%lanemask_ge;"): lambda t: t.ballot(lambda other: other.lane >= t.lane),
    word("mov.u32 %0, %%tid.x;"): lambda t: t.rank % 8,
    word("mov.u32 %0, %%tid.y;"): lambda t: t.rank // 8 % 4,
    word("mov.u32 %0, %%ntid.z;"): lambda t: 2,
    word("mov.u32 %0, %%ctaid.x;"): lambda t: 0,
    word("mov.u32 %0, %%nctaid.y;"): lambda t: 1,
    'u64 a, b; asm volatile("mov.u64 %0, %%clock64; mov.u64 %1, %%clock64;" : "=l"(a), "=l"(b)); result = a <= b;': (
        lambda t: 1
    ),
    word("{.reg .pred p; shfl.sync.up.b32 %0|p, %1, 2, 0x1800, -1; @p add.u32 %0, %0, %1;}", V): (
        lambda t: unsigned(t.v + t.warp[t.lane - 2].v * (t.lane % 8 >= 2))
    ),
}

SHARED = "__shared__ __align__(16) unsigned s[64][4]; unsigned a = __cvta_generic_to_shared(s[rank]);"
MEMORY = {
    """u64* p = memory[rank]; unsigned x[4];
    asm volatile("st.global.v2.u64 [%0+16], {%1, 7};" : : "l"(p) "l"(wide) : "memory");
    asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4 + -16];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "l"(p + 4) : "memory");
    result = u64(x[0] + x[3]) << 32 | x[1] ^ x[2];""": lambda t: t.v << 32 | t.high ^ 7,
    """u64* p = memory[rank]; int x, y;
    asm volatile("st.cs.v4.u8 [%0+%3], {%1, %2, 3, 4};" : : "l"(p), "r"(v), "r"(high), "n"(4) : "memory");
    asm volatile("ld.relaxed.gpu.v2.s8 {%0, %1}, [%2+4];" : "=r"(x), "=r"(y) : "l"(p) : "memory");
    result = x * 1000 + y;""": lambda t: signed(t.v, 8) * 1000 + signed(t.high, 8),
    f"""{SHARED}
    asm volatile("st.shared.v4.b32 [%0], {{%1, %2, 0, %1}}; bar.sync 0;" : : "r"(a), "r"(v), "r"(high) : "memory");
    result = u64(s[rank ^ 33][1]) << 32 | s[rank ^ 33][3];""": lambda t: t.block[t.rank ^ 33].wide,
    f"""{SHARED} s[rank][2] = v; s[rank][3] = high; __syncthreads();
    asm volatile("ld.shared.b64 %0, [%1+8];" : "=l"(result) : "r"(a + (rank & 1 ? -16 : 16)) : "memory");""": (
        lambda t: t.block[t.rank ^ 1].wide
    ),
    f"""{SHARED} s[rank][0] = v; __syncthreads();
    asm volatile("{{ .reg .u64 a; cvta.to.shared.u64 a, %0; red.shared.add.u32 [a], 1; }}"
                 : : "l"(s[rank & 3]) : "memory");
    __syncthreads(); result = s[rank][0];""": lambda t: unsigned(t.v + 16 * (t.rank < 4)),
    f"""{SHARED} s[rank][0] = v; unsigned* p;
    asm("{{ .reg .u64 a; cvt.u64.u32 a, %1; cvta.shared.u64 %0, a; }}" : "=l"(p) : "r"(a));
    *p += a % 16 + 1; result = s[rank][0];""": lambda t: unsigned(t.v + 1),
    """u64* p = memory[rank]; *p = wide; asm("cvta.to.global.u64 %0, %0;" : "+l"(p));
    asm volatile("ld.global.u64 %0, [%1];" : "=l"(result) : "l"(p) : "memory");""": lambda t: t.wide,
}


def test_what_people_write(family_device):
    rows = SYNTAX | REGISTERS | MEMORY | ({} if family_device is DEVICES["ptx"] else UNINTERPRETED)
    lanes.check_table(family_device, rows, PRELUDE, block=(8, 4, 2))


@pytest.mark.parametrize("name", ["cpu32", "gfx1100"])
def test_the_space_of_an_address(name):
    text = (
        "{.reg .pred p, q; isspacep.shared p, %1; isspacep.global q, %1; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2;}"
    )
    row = "__shared__ u64 s; u64* p = rank % 2 ? &s : memory[0];" + word(text, '"l"(p)')
    lanes.check_table(DEVICES[name], {row: lambda t: 1 if t.rank % 2 else 2}, PRELUDE)


def test_a_constant_operand_keeps_the_sign_of_zero():
    row = 'float f; asm("mov.f32 %0, %1;" : "=f"(f) : "n"(-0.0f)); result = __float_as_uint(f);'
    lanes.check_table(DEVICES["cpu32"], {row: lambda t: 0x80000000}, PRELUDE, block=(8, 4, 2))


@needs_ptxas
def test_ptxas_accepts_what_people_write():
    rows = UNINTERPRETED | SYNTAX | REGISTERS | MEMORY
    body = "".join(f"{{ {row if ';' in row else f'result = {row};'} }}" for row in rows)
    source = (
        f'#include "lanes.h"\n{PRELUDE} KERNEL(k) {{ volatile u64& kept = *out; u64 result; {body} kept = result; }}'
    )
    assert ptxas.assemble(
        hipc.compile(source, arch="sm_90", filename="k.cu", include_dirs=[str(lanes.KERNELS)]).data
    ).cubin


def compile_statement(statement, arch="gfx1100", filename="k.cu"):
    return hipc.compile(f"__global__ void k(int* p, int n) {{\n{statement}\n}}", arch=arch, filename=filename)


REFUSED = {
    'asm("add.u32 %0, %0, 1; cp.async.bulk.commit_group;" : "+r"(n));': "instruction 'cp.async.bulk.commit_group'",
    'asm("ld.const.u32 %0, [%0];" : "+r"(n));': "instruction 'ld.const.u32'",
    'asm("cvt.rs.f16x2.f32 %0, %0, %0, %0;" : "+r"(n));': "instruction 'cvt.rs.f16x2.f32'",
    'asm("add.cc.sat.s32 %0, %0, 1;" : "+r"(n));': "instruction 'add.cc.sat.s32'",
    'asm("bar.sync 1, 64, 2;");': "'bar.sync' with 3 operands",
    'asm("bar.arrive 1, 64;"); asm("bar.sync 1;");': "barrier 1 both with and without a count",
    'asm("again:"); asm("bra again;");': "'again', which is not a label of the same 'asm' statement",
    'asm("{ inner: } bra inner;");': "'inner', which is not a label",
    'asm("twice: twice:");': "the label 'twice' appears twice",
    'asm("mov.u32 %0, %%smid;" : "=r"(n));': "'%smid'",
    'asm("addc.u32 %0, %0, 1;" : "+r"(n));': "'addc.u32' without an earlier '.cc'",
    'asm("add.cc.u32 %0, %0, 1;" : "+r"(n)); [&] { asm("addc.u32 %0, %0, 1;" : "+r"(n)); }();': "without an earlier",
    'asm("add.cc.u32 %0, %0, 1;" : "+r"(n)); [&] { asm("add.cc.u32 %0, %0, 2;" : "+r"(n)); }();'
    'asm("addc.u32 %0, %0, 1;" : "+r"(n));': "keeping PTX's carry flag",
    'asm("{ .reg .u32 t;"); asm("}");': "spans several 'asm' statements",
    'asm(".reg .v2 .u32 t;");': "the PTX declaration '.reg .v2 .u32 t'",
    'asm("add.u64 %0, %0, 1;" : "+r"(n));': "'%0' of 'add.u64' has 32 bits, not 64",
    'asm("ld.u32 %0, [%0];" : "+r"(n));': "'%0' of 'ld.u32' has 32 bits, not 64",
    'asm("add.f32 %0, %0, 1;" : "+r"(n));': "'1' of 'add.f32' is not a constant of the type 'f32'",
    'asm("ld.v2.u32 %0, [%1];" : "=r"(n) : "l"(p));': "wrong number of elements",
    'asm("add.u32 %0, %0, n + 1;" : "+r"(n));': "'n + 1' of 'add.u32' is not understood",
    'asm("" : "=r"(n) : "0"(p));': "does not fit the constraint 'r'",
    'struct { int bits : 3; } s; asm("mov.u32 %0, 1;" : "=r"(s.bits));': "a bit-field",
}


@pytest.mark.parametrize("statement", REFUSED)
def test_the_rest_is_refused_by_name(statement):
    with pytest.raises(hipc.CompileError, match=rf"^k\.cu:2:\d+: error: .*{re.escape(REFUSED[statement])}"):
        compile_statement(statement)


@pytest.mark.parametrize("text", ["mov.u32 %0, %%lanemask_lt;", "shfl.sync.idx.b32 %0, %0, 0, 31, -1;"])
def test_a_warp_of_64_lanes_is_not_ptxs(text):
    with pytest.raises(hipc.CompileError, match="--warp-size 32"):
        compile_statement(f'asm("{text}" : "+r"(n));', "gfx942", "k.hip")


def test_a_memory_clobber_keeps_a_load_in_its_loop():
    load = 'asm volatile("ld.global.u32 %0, [%1];" : "=r"(n) : "l"(p) : "memory");'
    assembly = lanes.emit(f"__global__ void k(int* p, int n) {{ do {load} while (!n); }}", "asm", "gfx1100")
    assert re.search(r"(?s)(\.LBB\w+):.*load.*s_cbranch\w+ \1", assembly)


def test_a_fault_is_reported_at_the_statement():
    kernel = hipc.load(compile_statement('if (n) asm("trap;");', "cpu"))["k"]
    kernel((1,), (1,), (None, 0))
    with pytest.raises(hipc.KernelFault) as raised:
        kernel((1,), (1,), (None, 1))
    assert (raised.value.kind, raised.value.line) == ("trap", 2)
