"""Whole programs: building them as nvcc's and hipcc's users do, and running them on the CPU."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from hipc import cli
from hipc.link import container
from tests.oracles import ptxas

pytestmark = pytest.mark.skipif(not shutil.which("c++"), reason="there is no C++ compiler")

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / "tests/host/programs"

# Prints what `launch` has left in an int on the device.
MAIN = """\
#include <cstdio>
#include <cuda_runtime.h>
void launch(int *out);
int main() {
    int *out, value = 0;
    cudaMalloc(&out, sizeof value);
    launch(out);
    cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
    printf("%d\\n", value);
}
"""
LAUNCH = "void launch(int *out) { kernel<<<1, 1>>>(out); }\n"
SEVEN = "__global__ void kernel(int *out) { *out = 7; }\n" + LAUNCH


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HIPC_ARCH", "cpu")
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    Path("main.cpp").write_text(MAIN)


@pytest.fixture
def hipc(capfd):
    def run(line, status=0):
        """All that the command printed."""
        actual = cli.main(shlex.split(line))
        printed = "".join(capfd.readouterr())
        assert actual == status, printed
        return printed

    return run


def write(**files):
    for name, text in files.items():
        Path(".".join(name.rsplit("_", 1))).write_text(text)


def output_of(*command, **environment):
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stdout + done.stderr
    return done.stdout


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


@pytest.mark.parametrize(
    "name",
    ["launches.cu", "templates.cu", "lambdas.cu", "variables.cu", "library.cu", "cub_algorithms.cu", "dialect.hip"],
)
def test_a_program_passes_its_own_checks(hipc, name):
    assert hipc(f"run {PROGRAMS / name} -Wall -Wextra -Werror -O2") == "passed\n"


@pytest.mark.parametrize("name", ["templates.cu", "lambdas.cu"])
def test_clang_as_the_hosts_compiler(hipc, name):
    need("clang++-22")
    assert hipc(f"run {PROGRAMS / name} -ccbin clang++-22 -w") == "passed\n"


def test_thrust_runs_on_its_own_back_end(hipc, monkeypatch):
    monkeypatch.setenv("CUDA_HOME", str(ptxas.WHEELS))
    if not (ptxas.WHEELS / "include/cccl/thrust").is_dir():
        pytest.skip("Thrust is not installed")
    assert hipc(f"run {PROGRAMS / 'thrust_algorithms.cu'}") == "passed\n"


def test_the_example(hipc):
    assert hipc(f"run {ROOT / 'examples/vector_add.cu'}") == "1 + 2 = 3\n"


def test_run_passes_on_the_arguments_and_the_status_and_leaves_no_file(hipc):
    write(a_cu='int main(int count, char **words) { printf("%s|%s", words[1], words[2]); return 40 + count; }')
    assert hipc("run a.cu -- -o 'two words'", status=43) == "-o|two words"
    assert sorted(os.listdir()) == ["a.cu", "main.cpp"]


def test_objects_archives_and_c_files_link_in_the_order_given(hipc):
    need("ar")
    kernel = 'extern "C" int root(int);\n__global__ void kernel(int *out, int x) { *out = x; }\n'
    write(k_cu=kernel + "void launch(int *out) { kernel<<<1, 1>>>(out, root(81)); }")
    write(root_c="#include <math.h>\nint root(int new) { return sqrt(new); }")
    hipc("-c k.cu root.c -std=c++11 -arch=sm_35 -MD")
    assert Path("k.d").read_text().split() == ["k.o:", "\\", "k.cu"]
    hipc("-lib k.o root.o -o libk.a")
    hipc("main.cpp -L. -lk -lm -lcudart -o app")
    assert output_of("./app") == "9\n"


def test_plain_c_and_cxx_have_the_types_that_kernels_do(hipc):
    names = [f"{kind}{count}" for kind in ("uchar", "short", "float", "double") for count in (1, 2, 3, 4)]
    layouts = ", ".join(f"sizeof({name}), __alignof__({name})" for name in names)
    made = "float3 made(void) { return make_float3(1, 4, 9); }"
    write(a_c=f"#include <cuda_runtime.h>\nint in_c[] = {{{layouts}}};\n{made}")
    write(
        b_cpp=f"""#include <cuda_fp16.h>
        #include <string.h>
        extern "C" int in_c[];
        extern "C" float3 made();
        float rsqrtf(float x);
        int own[] = {{{layouts}}};
        int main() {{ return memcmp(own, in_c, sizeof own) ? 1 : 14 * float(hrsqrt(half(made().y))); }}"""
    )
    hipc("run a.c b.cpp", status=7)


def test_a_suffix_may_be_in_capitals(hipc):
    write(SEVEN_CU=SEVEN, MAIN_C=MAIN)
    assert hipc("run SEVEN.CU MAIN.C") == "7\n"


def test_a_shared_library(hipc):
    write(k_cu=SEVEN)
    hipc("k.cu -shared -o libk.so")
    hipc("main.cpp -L . -lk -Xlinker -rpath,. -o app")
    assert output_of("./app") == "7\n"


def test_the_special_functions_are_there_for_a_file_that_names_one(hipc):
    write(a_cu="int main() { return std::legendre(2, 1) + std::riemann_zeta(0) * -4; }")
    hipc("run a.cu", status=3)


def test_flags_reach_the_hosts_compiler(hipc):
    write(a_cu='int main() { printf("%d %d %d", _OPENMP > 0, __OPTIMIZE_SIZE__, __SSP_STRONG__); }')
    assert hipc("run a.cu -Xcompiler -fopenmp,-fstack-protector-strong -Os") == "1 1 3"


def test_files_keep_their_own_variables_and_static_kernels(hipc):
    text = "__device__ int x;\nstatic __global__ void kernel(int *out) { *out = *out * 10 + x; }\n"
    text += "void %s(int *out) { int v = %d; %s cudaMemcpyToSymbol(x, &v, 4); kernel<<<1, 1>>>(out); }"
    write(a_cu=text % ("first", 1, "cudaMemset(out, 0, 4);"))
    write(b_cu="void first(int *);\n" + text % ("launch", 2, "first(out);"))
    assert hipc("run main.cpp a.cu b.cu") == "12\n"


LINKED = {
    "both_h": """
        struct Pair { int a, b; __device__ Pair(int a); __device__ int sum() const; };
        extern __constant__ int table[2];
        __device__ int lane_sum(int);
        inline __device__ int calls() { static int count; return ++count; }
        template <int N> __global__ void add(int *out) { *out += N; }
    """,
    "a_cu": """
        #include "both.h"
        static __device__ int own = 10;
        static __global__ void kernel(int *out) {
            int sum = lane_sum(threadIdx.x);
            if (threadIdx.x == 0) *out = sum + Pair(own).sum() + table[1] + calls();
        }
        void second(int *out);
        void launch(int *out) {
            int value = 1000;
            cudaMemcpyToSymbol(table, &value, 4, 4);
            kernel<<<1, 4>>>(out);
            add<100><<<1, 1>>>(out);
            second(out);
        }
    """,
    "b_cu": """
        #include "both.h"
        __constant__ int table[2];
        static __device__ int own = 20;
        __device__ Pair::Pair(int a) : a(a), b(own) {}
        __device__ int Pair::sum() const { return a + b; }
        __device__ int lane_sum(int x) {
            __shared__ int all[4];
            all[threadIdx.x] = x;
            __syncthreads();
            return all[0] + all[1] + all[2] + all[3];
        }
        static __global__ void kernel(int *out) { *out += 10000 * calls(); }
        void second(int *out) { kernel<<<1, 1>>>(out); add<100><<<1, 1>>>(out); }
    """,
}


def test_device_code_links_across_files(hipc):
    write(**LINKED)
    hipc("-dc a.cu b.cu")
    hipc("-dlink a.o b.o -o linked.o")
    hipc("main.cpp a.o b.o linked.o -o app")
    assert output_of("./app") == f"{6 + 30 + 1000 + 1 + 200 + 20000}\n"
    assert re.search(r"a.cu:5:\d+: error: no file .* defines 'lane_sum'", hipc("main.cpp a.o -o app", status=1))


SHAPES = {
    "shapes_h": """
        struct Shape { __device__ virtual int area() const = 0; __device__ virtual ~Shape() {} };
        struct Square : Shape { int side = 3; __device__ int area() const { return side * side; } };
        struct Later : Shape { __device__ int area() const; };
        void make(Shape **shapes);
    """,
    "a_cu": """
        #include <cstdio>
        #include "shapes.h"
        namespace { struct Own : Shape { __device__ int area() const { return 100; } }; }
        __global__ void use(Shape **shapes) {
            shapes[COUNT] = new Own;
            for (int i = 0; i <= COUNT; ++i) printf("%d ", shapes[i]->area());
            for (int i = 0; i <= COUNT; ++i) delete shapes[i];
        }
        int main() {
            Shape **shapes;
            cudaMalloc(&shapes, 64);
            make(shapes);
            use<<<1, 1>>>(shapes);
            return cudaDeviceSynchronize();
        }
    """,
    "b_cu": """
        #include "shapes.h"
        namespace { struct Own : Shape { __device__ int area() const { return 200; } }; }
        __device__ int Later::area() const { return 7; }
        __global__ void fill(Shape **shapes) { shapes[0] = new Square; shapes[1] = new Later; shapes[2] = new Own; }
        void make(Shape **shapes) { fill<<<1, 1>>>(shapes); }
    """,
}


@pytest.mark.parametrize(("flags", "areas"), [("-rdc=true -DCOUNT=3", "9 7 200 100 "), ("-DCOUNT=1", "9 100 ")])
def test_a_virtual_call_reaches_an_object_from_another_file(hipc, flags, areas):
    write(**SHAPES)
    hipc(f"{flags} a.cu b.cu -o app")
    assert output_of("./app") == areas


@pytest.mark.parametrize("arch", ["gfx942", "sm_90"])
def test_linked_device_code_builds_for_a_gpu(hipc, monkeypatch, arch):
    monkeypatch.setenv("HIPC_ARCH", arch)
    write(**LINKED)
    hipc("-rdc=true main.cpp a.cu b.cu -o app")
    assert Path("app").read_bytes().count(arch.encode()) > 0
    assert container.MAGIC not in Path("app").read_bytes()


def test_relocatable_code_of_another_version_or_setting_is_refused(hipc, monkeypatch):
    write(**LINKED)
    hipc("-dc a.cu")
    hipc("-dc b.cu --use_fast_math")
    assert "needs the same choice of fast math" in hipc("a.o b.o -o app", status=1)
    monkeypatch.setattr(container, "FORMAT", container.FORMAT + 1)
    assert re.search("a.o.*another version of hipc.*rebuild it", hipc("a.o b.o -o app", status=1))


def test_a_host_error_is_at_the_users_line(hipc):
    write(a_cu="__global__ void k(int) {\n\n\n}\nint main() {\n  k<<<1,\n 1>>>(0);\n  missing();\n}")
    assert re.search(r"a.cu:8:3: error: .missing.", hipc("a.cu -o app", status=1))
    assert not Path("app").exists()


def test_calling_device_code_from_the_host_stops_the_program(hipc):
    write(a_cu="__host__ __device__ int lane() { return threadIdx.x; }\nint main() { return lane(); }")
    assert "a.cu:1: error: host code called 'lane'" in hipc("run a.cu", status=134)


@pytest.mark.parametrize(
    ("source", "flags", "status", "message"),
    [
        ("\n#include <cublas_v2.h>", "", 1, "a.cu:2:10: error: <cublas_v2.h>: hipc does not support cuBLAS"),
        ("#include <cublas_v2.h>", "--arch sm_90", 1, "hipc does not come with cuBLAS"),
        ("int main() {}", "--arch sm_90 -lcublas_static", 2, "link the shared library"),
        (
            "__managed__ int n;\n__device__ int *p = &n;",
            "--arch sm_90",
            1,
            "__managed__ variable 'n' is not a constant",
        ),
        ("#include <thrust/sort.h>", "", 1, "name the folder that holds it with -I"),
        ("int main() {}", "-lcufft", 2, "hipc does not support cuFFT"),
        ("#include <cub/cub.cuh>\ncub::DeviceScan scan;", "--arch sm_90", 1, "run only on the CPU"),
        ("int main() { k<<<1, 1>>(); }", "", 1, "a.cu:1:1: error: expected '>>>'"),
        ("int main() {\n", "", 1, "a.cu:1:1: error: this '{' is never closed"),
        ("int main() {}", "--arch spirv64", 2, "cannot run on SPIR-V"),
        ("int main() {}", "-ccbin no-such-compiler", 2, "needs a C++ compiler"),
        ("int main() {}", "missing.o", 1, "missing.o"),
        ("#ifndef __CUDA_ARCH__\n__global__ void k() {}\n#endif", "", 1, "host code uses the kernel 'k()'"),
    ],
)
def test_refusals(hipc, monkeypatch, source, flags, status, message):
    monkeypatch.delenv("HIPC_ARCH")
    write(a_cu=source)
    assert message in hipc(f"a.cu -o app {flags}", status=status)


def test_a_toolkit_s_library_is_found_for_nvidia_and_sees_hipc_s_headers(hipc, monkeypatch):
    monkeypatch.delenv("HIPC_ARCH")
    for folder in ("include/crt", "lib64"):
        Path(folder).mkdir(parents=True)
    Path("include/crt/host_defines.h").touch()
    Path("include/driver_types.h").write_text("enum cudaError { cudaSuccess };\n")
    Path("include/cufft.h").write_text('#include "driver_types.h"\nextern "C" int cufftAnswer(cudaStream_t);\n')
    write(fft_c="int cufftAnswer(void *stream) { return 0; }")
    write(a_cu="#include <cufft.h>\nint main() { return cufftAnswer(0); }")
    output_of("cc", "-shared", "-fPIC", "fft.c", "-o", "lib64/libcufft.so")
    hipc("-c a.cu --arch sm_90")
    hipc("a.o -lcufft -o app")
    output_of("./app", LD_LIBRARY_PATH="lib64")
    assert "cuFFT except on an NVIDIA GPU" in hipc("-c a.cu --arch cpu", status=1)


def test_make_with_hipc_as_every_compiler():
    need("make")
    write(k_cu=SEVEN)
    rules = "app: k.o main.o\n\t$(CXX) -arch=sm_60 $^ -o $@\nk.o: k.cu\n\t$(CXX) -arch=sm_60 -c $< -o $@\n"
    Path("Makefile").write_text(rules)
    output_of("make", f"CXX={sys.executable} -m hipc")
    assert output_of("./app") == "7\n"


def test_cmake():
    need("cmake", "ninja")
    Path("headers").mkdir()
    Path("headers/value.h").write_text("#define VALUE (BASE + 2)\n")
    write(k_cu='#include "value.h"\n' + SEVEN.replace("7", "VALUE"))
    write(
        CMakeLists_txt="""
        cmake_minimum_required(VERSION 3.21)
        project(example CXX)
        find_package(hipc REQUIRED)
        hipc_add_executable(app k.cu main.cpp ARCH cpu OPTIONS --checks all)
        target_include_directories(app PRIVATE headers)
        target_compile_definitions(app PRIVATE BASE=40)
    """
    )
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    output_of("cmake", "-GNinja", "-Bbuild", "-DCMAKE_BUILD_TYPE=Release", f"-Dhipc_DIR={ROOT}/hipc/cmake", PATH=path)
    output_of("ninja", "-Cbuild")
    assert output_of("build/app") == "42\n"
    assert "value.h" in output_of("ninja", "-Cbuild", "-tdeps")
