"""What is not reported, the warnings that the compiler gives, and the calls that a report names."""

import re
from pathlib import Path

import numpy as np
import pytest

import hipc
from tests.runtime.support import load

IDIOMS = Path(__file__).with_name("idioms.cu").read_text()


@pytest.mark.parametrize("kernel", re.findall(r"^KERNEL\((\w+)\)", IDIOMS, re.M))
def test_a_correct_idiom_draws_no_report(kernel):
    module, values, out = load(IDIOMS, checks="all"), np.arange(128, dtype=np.int32), np.zeros(128, np.int32)
    module[kernel](2, 64, (values, out))
    assert out.tolist() == values.tolist()
    assert not module.binary.warnings


def warnings(body, arch="gfx942", **options):
    source = f"""struct Pair {{ int a, b; }}; struct Bits {{ int a : 3, b : 4; }};
    __device__ void set(int& x) {{ x = 1; }}
    __global__ void k(int* out, int n) {{ {body} }}"""
    return [each.message for each in hipc.compile(source, arch=arch, **options).warnings]


@pytest.mark.parametrize(
    "body",
    [
        "int x; *out = x;",
        "int x; for (int i = 0; i < n; i++) x += i; *out = x;",
        "int x; while (n--) if (n % 2) x++; else x--; *out = x;",
        "int x; *out = x; set(x);",
        "int x[4]; for (int i = 0; i < n; i++) x[i % 4] += i; *out = x[0];",
        "Pair x; x.a = 0; x.b += n; *out = x.a + x.b;",
        "int* x; *x = 1;",
        "int x; while (n--) x = std::max(x, out[n]); *out = x;",
        "__half2 x; while (n--) x = __hadd2(x, __half2(1, 2)); *out = x.x;",
        "struct Sum { int n; __device__ void operator+=(int m) { n += m; } }; Sum x; x += n; *out = x.n;",
        "while (n--) { bool x; if (x) *out = 1; x = true; }",
    ],
)
def test_a_read_that_is_certainly_unset_is_warned_of(body):
    assert warnings(body) == ["'x' is read here before it is set"]


@pytest.mark.parametrize(
    "body",
    [
        "int x; if (n) x = 1; *out = __shfl(x, 0);",
        "int x; for (int i = 0; i < n; i++) { if (i) out[i] = x; x = i; }",
        "int x; while (n--) { x = out[n]; if (x) break; } *out = x;",
        "int x; set(x); *out = x;",
        "int x; for (int i = 0; i < n; i++) { out[i] = i ? x : 0; x = i; }",
        "std::array<int, 2> x; for (int& each : x) each = std::size(x); *out = std::get<0>(x);",
        "__half2 x; x.x = 1; *out = __hadd2(x, x).x;",
        "int x; int* p = &x; *p = 1; *out = x;",
        "int x; auto f = [&] { x = 1; }; f(); *out = x;",
        "int x[4]; for (int i = 0; i < 4; i++) x[i] = i; *out = x[2];",
        "Pair x, y = x; y.a = 1; *out = y.a;",
        "Bits x; x.a = 1; x.b = 2; *out = x.a;",
        'int x; asm("mov.u32 %0, 1;" : "=r"(x)); *out = x;',
        "int x; (void)x; *out = sizeof(x);",
        "int x; goto set; use: *out = x; return; set: x = 1; goto use;",
    ],
)
def test_one_that_may_be_set_is_not(body):
    assert warnings(body) == []


@pytest.mark.parametrize(("filename", "limit"), [("k.cu", 48 << 10), ("k.hip", 64 << 10)])
def test_more_shared_memory_than_the_dialects_gpus_have_is_warned_of(filename, limit):
    body = "__shared__ char s[SIZE]; s[n] = 1; *out = s[0];"
    assert warnings(body, "cpu", filename=filename, defines={"SIZE": limit}) == []
    (message,) = warnings(body, "cpu", filename=filename, defines={"SIZE": limit + 1})
    assert f"needs {limit + 1} bytes" in message and message.endswith(f"allow {limit}")


CALLS = """__device__ void inner(int* out, int i) { atomicAdd(out + i, 1); }
__device__ INLINING void middle(int* out, int i) {
    inner(out, i);
}
__device__ void outer(int* out, int i) { middle(out, i); }
__global__ void k(int* out) {
    outer(out, 0);
    outer(out, 1);
}"""


@pytest.mark.parametrize("inlining", ["", "__noinline__"])
@pytest.mark.parametrize("checks", ["basic", "all"])
def test_a_report_names_the_chain_of_calls(inlining, checks):
    with pytest.raises(hipc.KernelFault) as caught:
        load(CALLS.replace("INLINING", inlining), checks=checks)["k"](1, 1, (np.zeros(1, np.int32),))
    calls = re.findall(r"k.cu:(\d+):\d+: note: in '(\w+)', called from here", str(caught.value))
    assert (caught.value.line, calls) == (1, [("3", "inner"), ("5", "middle"), ("8", "outer")])
