"""Large inputs below the stated limits work, and those past them get a located error."""

import subprocess
import sys

import numpy as np
import pytest

import hipc
from tests.devices import DEVICES

N = 5000


def run(cpu, body, before="", x=3):
    out = np.zeros(1, np.int64)
    cpu.load(f"{before}\n__global__ void k(long long *out, int x) {{ {body} }}")["k"](1, 1, (out, x))
    return out[0]


@pytest.mark.parametrize("name", ["cpu32", "gfx942"])
def test_an_expression_of_5000_terms(name):
    assert run(DEVICES[name], "*out = " + " + ".join(f"(x ^ {i})" for i in range(N)) + ";") == sum(
        3 ^ i for i in range(N)
    )


def test_a_sum_of_1500_elements_in_one_block():
    source = f"__global__ void k(int *out, int *x) {{ *out = {' + '.join(f'x[{i}]' for i in range(1500))}; }}"
    out, x = np.zeros(1, np.int32), np.arange(1500, dtype=np.int32) ** 2
    DEVICES["ptx"].load(source)["k"](1, 1, (out, x))
    assert out[0] == x.sum()


def test_a_chain_of_1000_branches(cpu):
    assert run(cpu, " else ".join(f"if (x == {i}) *out = {i * i};" for i in range(1000)), x=987) == 987 * 987


def test_a_table_of_100000_elements(cpu):
    table = ", ".join(str(i * 7 % 1009) for i in range(100_000))
    assert run(cpu, "*out = table[x];", f"__device__ const int table[] = {{{table}}};", 99_998) == 99_998 * 7 % 1009


def test_a_file_of_50000_lines(cpu):
    functions = "\n".join(
        f"__device__ int f{i}(int x)\n{{\n    int y = x + {i};\n    return y;\n}}" for i in range(10_000)
    )
    assert run(cpu, "*out = f0(x) + f9999(x);", functions) == 3 + 10_002


def test_deep_templates_and_constant_recursion(cpu):
    before = """template <int N> struct Sum { static constexpr int value = N + Sum<N - 1>::value; };
        template <> struct Sum<0> { static constexpr int value = 0; };
        constexpr int sum(int n) { return n ? n + sum(n - 1) : 0; }"""
    assert run(cpu, "constexpr int deep = sum(500); *out = Sum<800>::value + deep;", before) == 320_400 + 125_250


def test_brackets_nested_250_deep(cpu):
    assert run(cpu, f"*out = {'(int(' * 125}x{'))' * 125};") == 3


def test_a_chain_of_2000_calls_is_no_instantiation(cpu):
    functions = "".join(f"__device__ int f{i + 1}(int x) {{ return f{i}(x) + 1; }}" for i in range(2000))
    assert run(cpu, "*out = f2000(x);", "__device__ int f0(int x) { return x; }" + functions) == 2003


COUNTDOWN = """template <int N> __global__ void k() {}
    template <int N> void launch() { k<N><<<1, 1>>>(); if constexpr (N != 1) launch<N - 1>(); }
    int main() { launch<%d>(); }"""


def test_host_templates_are_followed_as_deep_as_any():
    binary = hipc.compile(COUNTDOWN % 300, arch="sm_90")
    assert {kernel.name for kernel in binary.kernels} == {f"k<{n + 1}>" for n in range(300)}


def test_endless_host_templates_draw_a_warning():
    (warning,) = hipc.compile(COUNTDOWN.replace("k<N>", "k<0>") % 0, arch="sm_90").warnings
    assert "nest more than 900 deep" in warning.message


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ("__device__ static int f() { return A<T, N + 1>::f(); }", "more than 900 deep"),
        ("__device__ static int f() { return A<T, N + 1>::f() + A<T *, N + 1>::f(); }", "more than 900 deep"),
        ("__device__ static int f() { return A<Two<T, T>, N>::f(); }", "name of over 250,000 characters"),
        ("static constexpr int n = A<Two<T, T>, N>::n; __device__ static int f() { return n; }", "250,000|900 deep"),
    ],
)
def test_endless_instantiation_is_an_error(definition, words):
    source = f"""template <class, class> struct Two {{}};
        template <class T, int N> struct A {{ {definition} }};
        __global__ void k(int *out) {{ *out = A<int, 0>::f(); }}"""
    with pytest.raises(hipc.CompileError, match=words):
        hipc.compile(source)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (f"*out = {'(' * 300}1{')' * 300};", "nested more than 256 deep"),
        (f"{'Box<' * 300}int{'>' * 300} box;", "nested more than 256 deep"),
        ("if (*out) " * 6000 + ";", "nested more than 5,000 deep"),
        ("*out = " + "-" * 100_000 + "*out;", "nested too deeply"),
        ("char big[1ll << 40];", "larger than the limit of 4 GiB"),
        ("double big[1 << 20][1 << 20];", "larger than the limit of 4 GiB"),
        ("constexpr int never = down(0);", "nests calls more than 512 deep"),
    ],
    ids=lambda text: text[:20],
)
def test_past_a_limit_there_is_a_clear_error(body, words):
    before = "template <class T> struct Box {};\nconstexpr int down(int n) { return down(n + 1); }\n"
    limit = sys.getrecursionlimit()
    with pytest.raises(hipc.CompileError) as caught:
        hipc.compile(f"{before}__global__ void k(int *out) {{ {body.replace('--', '-~')} }}")
    assert words in caught.value.diagnostics[0].message
    assert sys.getrecursionlimit() == limit


def test_recursion_through_c_meets_the_limit_before_the_end_of_the_stack():
    """A frame that is entered from C, as a generator's or a key function's is, also takes room on the C stack."""
    script = """if True:
        import threading
        from hipc.base.interpreter import run_deeply
        def generator(): yield from generator()
        def ordered(_=None): return sorted([1], key=ordered)
        def main():
            for work in (lambda: list(generator()), ordered):
                try: run_deeply(work)
                except RecursionError: print("refused")
        threading.stack_size(1 << 18)
        threading.Thread(target=main).start()"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "refused\nrefused\n")
