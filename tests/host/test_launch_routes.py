"""However host code comes to a kernel template, the instance is compiled or a warning says that it may be missing."""

import re
import subprocess

import pytest

import hipc
from tests.oracles import ptxas

HEADERS = "algorithm functional future iostream memory thread variant vector"
PRELUDE = """
template <class T> __global__ void k(T *) {}
__global__ void other() {}
template <class T> int launch(T *data) { k<<<1, 1>>>(data); return 0; }
float *floats;
int *ints;
"""
FUNCTOR = "struct F { template <class T> void operator()(T *data) const { k<<<1, 1>>>(data); } };\n"
JOB = "struct Job { template <class T> Job(T *data) { k<<<1, 1>>>(data); } };\n"
RUNNER = "template <class T> struct Runner { void run() { k<T><<<1, 1>>>(nullptr); } };\n"
OWNER = "template <class T> struct Owner { Owner(T *data) { k<<<1, 1>>>(data); } };\n"

# Each of these makes k<float>.
FOLLOWED = [
    "void f() { std::thread t(launch<float>, floats); }",
    "void f() { std::thread(&launch<float>, floats).join(); }",
    "void f() { std::thread t([] { launch(floats); }); }",
    "void f() { auto done = std::async(std::launch::async, launch<float>, floats); }",
    RUNNER + "void f(Runner<float> r) { std::thread t(&Runner<float>::run, &r); }",
    RUNNER + "void f() { auto r = std::make_shared<Runner<float>>(); r->run(); }",
    OWNER + "void f() { std::make_shared<Owner<float>>(floats); }",
    OWNER + "void f() { std::vector<Owner<float>> all; all.emplace_back(floats); }",
    OWNER + "void f(std::vector<Owner<float>> &all) { all.emplace_back(floats); }",
    OWNER + "Owner<float> f() { return {floats}; }",
    OWNER + "struct S { void f(std::vector<Owner<float>> &all) { all.emplace_back(floats); } }; auto p = &S::f;",
    OWNER + "template <class T> Owner<T> make(T *data) { return data; } void f() { make(floats); }",
    OWNER + "Owner<float> global(floats);",
    FUNCTOR + "void f() { F()(floats); }",
    FUNCTOR + "template <class G> void call(G &&g) { std::forward<G>(g)(floats); } void f() { call(F()); }",
    FUNCTOR + "F global; void f() { global(floats); }",
    "auto global = [](auto *data) { launch(data); }; void f() { global(floats); }",
    "void f(int = launch(floats)); void g() { f(); }",
    "void f(int n = launch(floats)) {} void g() { f(); }",
    "struct S { void f(int n = launch(floats)) {} }; void g() { S().f(); }",
    "template <class T> void f(T *, int = launch<T>(nullptr)) {} void g() { f(floats); }",
    "struct S { int n; S() : n(launch(floats)) {} } s;",
    "template <class T> struct S { int n; S() : n(launch<T>(nullptr)) {} }; S<float> s;",
    "struct S { static int n; }; int S::n = launch(floats);",
    "struct S { static int n; }; int S::n(launch(floats));",
    "template <class T> struct S { static inline int n = launch<T>(nullptr); }; int f() { return S<float>::n; }",
    "template <class T> struct S { friend std::ostream &operator<<(std::ostream &out, S) { launch<T>(nullptr);"
    "return out; } }; void f() { std::cout << S<float>(); }",
    "template <class T> struct S { T *begin() { launch<T>(nullptr); return 0; } T *end() { return 0; } };"
    "void f(S<float> s) { for (float x : s) {} }",
    "#ifdef __CUDA_ARCH__\n#define CHECK(x) x\n#endif\n#define GO launch(floats)\nvoid f() { CHECK(GO); }",
    "#ifdef __CUDA_ARCH__\n#else\nvoid unrelated() { rand(); }\n#endif\nvoid f() { launch(floats); }",
]
# These make it too, but a conversion could reach the constructor unseen.
CONSTRUCTED = [
    JOB + "void f() { Job job(floats); }",
    JOB + "void f() { Job job{floats}; }",
    JOB + "void f() { Job job = floats; }",
    JOB + "void f() { new Job(floats); }",
    JOB + "void f() { std::shared_ptr<Job> job = std::make_shared<Job>(floats); }",
    "struct Job { template <class T> Job(T *); }; template <class T> Job::Job(T *data) { launch(data); }"
    "void f() { std::make_unique<Job>(floats); }",
]
REPORTED = [
    FUNCTOR + "template <class G> void call(G &&g) { static_cast<G &&>(g)(floats); } void f() { call(F()); }",
    FUNCTOR + "void f() { std::thread t(F(), floats); }",
    FUNCTOR + "void f() { F()(ints); std::thread t(F(), floats); }",
    FUNCTOR + "void f(std::vector<float *> all) { F each; each(ints); std::for_each(all.begin(), all.end(), each); }",
    FUNCTOR + "void f() { std::function<void(float *)> g = F(); }",
    FUNCTOR + "void f() { F()(ints); std::function<void(float *)> g = F(); }",
    "void f(std::variant<float *> v) { std::visit([](auto *data) { launch(data); }, v); }",
    "void f(std::variant<float *> v) { auto g = [](auto *data) { launch(data); }; g(ints); std::visit(g, v); }",
    "void f(float **all) { std::for_each(all, all + 1, [](auto data) { k<<<1, 1>>>(data); }); }",
    JOB + "void f(std::vector<Job> &all) { all.emplace_back(floats); }",
    JOB + "std::vector<Job> all; void g() { Job job(ints); } void f() { all.emplace_back(floats); }",
    JOB + "void take(Job); void f() { take(floats); }",
    JOB + "void take(Job); void f() { Job job(ints); take(floats); }",
    JOB + "void f() { Job job(ints); job = floats; }",
    JOB + "struct Holder { Job job; Holder() : job(floats) {} }; void f() { Job job(ints); Holder holder; }",
    "struct Job { int n; template <class T> Job(T *data) : n(launch(data)) {} }; Job f() { return floats; }",
    OWNER + "void f() { Owner owner(floats); }",
    OWNER + "void f() { Owner owner{floats}; }",
    "template <class T> struct S { static int n; }; template <class T> int S<T>::n = launch<T>(nullptr);"
    "int f() { return S<float>::n; }",
    "template <class T> int n = launch<T>(nullptr); int f() { return n<float>; }",
    "template <class T> struct S {}; template <class T> std::ostream &operator<<(std::ostream &out, S<T>) {"
    "launch<T>(nullptr); return out; } void f() { std::cout << S<float>(); }",
    "struct S { template <class T> S &operator<<(T *data) { k<<<1, 1>>>(data); return *this; } };"
    "void f() { S() << floats; }",
    "struct S { template <class T> operator T *() { launch<T>(nullptr); return 0; } }; float *f() { return S(); }",
    "void f() { std::thread t(launch<std::variant_alternative_t<0, std::variant<float>>>, floats); }",
    "template <class T> struct S {}; template <class T> void swap(S<T> &, S<T> &) { launch<T>(nullptr); }"
    "void f(S<float> *all) { std::reverse(all, all + 2); }",
    "void f() { int (*g)(float *) = launch; }",
    "void f() { int (*g)(float *) = &launch; }",
]
HOST_BRANCHES = [
    "void f() {\n#ifdef __CUDA_ARCH__\n#else\nk<<<1, 1>>>(floats);\n#endif\n}",
    "#if !defined(__CUDA_ARCH__)\nvoid f() { launch(floats); }\n#endif",
    "#define GO launch(floats)\nvoid f() {\n#if __CUDA_ARCH__ == 0\nGO;\n#endif\n}",
    "#ifndef __CUDA_ARCH__\n#define GO launch(floats)\n#else\n#define GO\n#endif\nvoid f() { GO; }",
    "#ifdef __CUDA_ARCH__\n#define DEVICE\n#endif\n#ifndef DEVICE\nvoid f() { launch(floats); }\n#endif",
    "#include <hip/hip_runtime.h>\n#if !__HIP_DEVICE_COMPILE__\nvoid f() { launch(floats); }\n#endif",
    "#ifdef __CUDA_ARCH__\n#define HOST(x)\n#else\n#define HOST(x) x\n#endif\nvoid f() { HOST(launch(floats)); }",
    "#include <nv/target>\nvoid f() { NV_IF_TARGET(NV_IS_HOST, (launch(floats);)) }",
]


def compiled(text):
    binary = hipc.compile(PRELUDE + text)
    return [kernel.name for kernel in binary.kernels], [warning.message for warning in binary.warnings]


@pytest.mark.parametrize("text", FOLLOWED)
def test_a_route_is_followed(text):
    assert compiled(text) == (["other", "k<float>"], [])


@pytest.mark.parametrize("text", CONSTRUCTED + REPORTED + HOST_BRANCHES)
def test_a_route_that_is_not_followed_is_reported(text):
    _, warnings = compiled(text)
    assert warnings
    assert all("--instantiate" in each for each in warnings)


@pytest.mark.parametrize(
    "text",
    [
        RUNNER + "Runner<float> never_run;",
        "template <class T> int n = launch<T>(nullptr);",
        "void f() { if constexpr (false) k<<<1, 1>>>(floats); }",
        "#if __CUDA_ARCH__ >= 900\ntemplate <> __global__ void k<char>(char *) {}\n#endif",
        "#if 0\nvoid f() { launch(floats); }\n#endif",
        "struct Plain { void launch(int); }; void f(Plain p) { int launch = 0; p.launch(launch); }",
    ],
)
def test_a_launch_that_makes_no_instance_is_passed_in_silence(text):
    assert compiled(text) == (["other"], [])


@pytest.mark.parametrize("text", CONSTRUCTED)
def test_a_constructor_template_is_followed_where_its_class_is_named(text):
    assert compiled(text)[0] == ["other", "k<float>"]


@pytest.mark.parametrize(("inner", "count"), [("void f() { launch(floats); }", 1), ("void f() { rand(); }", 0)])
def test_a_header_of_the_host_branch_is_searched_for_launches(tmp_path, inner, count):
    (tmp_path / "outer.h").write_text('#include <vector>\n#include "outer.h"\n#include "inner.h"\n')
    (tmp_path / "inner.h").write_text(inner)
    source = PRELUDE + "#ifndef __CUDA_ARCH__\n#include <outer.h>\n#endif\n"
    warnings = hipc.compile(source, include_dirs=[tmp_path]).warnings
    assert [each.file for each in warnings] == count * [str(tmp_path / "inner.h")]


def test_nvcc_makes_the_instance_by_each_route(tmp_path):
    if not (nvcc := ptxas.find("nvcc")):
        pytest.skip("nvcc is not installed")
    texts = [text for text in FOLLOWED + CONSTRUCTED + REPORTED if "#" not in text]
    lines = [f"#include <{name}>" for name in HEADERS.split()]
    lines += [f"namespace case{index} {{ {PRELUDE} {text} }}" for index, text in enumerate(texts)]
    (tmp_path / "k.cu").write_text("\n".join(lines))
    subprocess.run([nvcc, "-w", "-std=c++17", "-ptx", "-arch=sm_90", "k.cu"], cwd=tmp_path, check=True)
    made = re.findall(r"\.entry _ZN\d+case(\d+)1kIfE", (tmp_path / "k.ptx").read_text())
    assert len(set(made)) == len(texts)
