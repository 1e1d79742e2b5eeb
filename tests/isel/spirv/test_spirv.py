"""What is particular to SPIR-V. The execution tests run on it too, as the devices `spirv32` and `spirv64`."""

import functools
import random
import re
import sys
import types
import warnings

import numpy as np
import pytest

import hipc
from hipc import cli
from hipc.base.source import SourceFile
from hipc.driver import Compilation, Options
from hipc.runtime import opencl
from hipc.simt import in_step
from tests import devices, lanes, programs
from tests.lanes import signed, unsigned
from tests.oracles import spirv_tools
from tests.simt import divergence

DEVICE = devices.DEVICES["spirv32"]
pytestmark = list(DEVICE.marks)


@functools.cache
def load(warp_size=32):
    return DEVICE.load(lanes.read("spirv.cu"), filename="spirv.cu", warp_size=warp_size)


def assembly(body, **options):
    source = f"__global__ void k(int* out, int n) {{ int t = threadIdx.x; {body} }}"
    return spirv_tools.disassemble(hipc.compile(source, arch="spirv64", **options).data)


# Control flow


@pytest.mark.parametrize("warp_size", [32, 64])
def test_a_barrier_waits_only_for_threads_that_have_not_returned(warp_size):
    out, counts, cells, alive = np.zeros((2, 96), np.int32), np.zeros(96, int), np.arange(96), np.ones(96, bool)
    values = cells.copy()
    for round in range(5):
        cells[alive] = values[alive]
        counts[alive] += 0 if round % 2 else alive[1::2].sum()
        values[alive] += np.roll(cells, -33)[alive]
        alive &= np.arange(96) % 7 != round
    load(warp_size)["leave_early"](1, 96, (out, 5))
    np.testing.assert_array_equal(out, [values, counts])


def test_threads_may_reach_a_barrier_less_often_than_others():
    out = np.zeros(150, np.int32)
    load()["uneven_loop"](1, 64, (out, 150))
    assert out.tolist() == [64] * 128 + [22] * 22


@pytest.mark.parametrize(
    ("body", "is_rebuilt"),
    [
        ("for (int i = blockIdx.x; i < n; i += blockDim.x) { if (t < i) out[t]++; __syncthreads(); }", False),
        ("if (blockIdx.x > n) return; __syncthreads(); if (t > n) return; out[t]++;", False),
        ("if (t > n) return; __syncthreads();", True),
        ("assert(t < n); __syncthreads();", True),
        ("assert(n); __syncthreads(); assert(t < n);", False),
        ("[&] { if (n) __syncthreads(); }();", False),
        ("[&] { if (t) __syncthreads(); }();", True),
        ("for (int i = t; i < n; i++) out[i]++; for (int i = 0; i < n; i++) __syncthreads();", False),
        ("int i = 0; while (i < t) i++; if (i > n) __syncthreads();", True),
        ("bool b = false; if (t) b = out[t]++, b = true; if (b) __syncthreads();", True),
    ],
)
def test_only_a_divergent_barrier_costs_a_vote(body, is_rebuilt):
    assert ("OpGroupAny" in assembly(body)) == is_rebuilt


def test_a_struct_that_is_lent_to_a_function_stays_uniform():
    source = """struct Job { int* out; int rounds; };
    __device__ __noinline__ void work(const Job& job) { job.out[threadIdx.x]++; }
    __global__ void k(Job job) { for (int i = 0; i < job.rounds; i++) { work(job); __syncthreads(); } }"""
    assert "OpGroupAny" not in spirv_tools.disassemble(hipc.compile(source, arch="spirv64").data)


def test_threads_that_trap_are_not_waited_for():
    source = """__global__ void k(int* out) {
        assert(threadIdx.x % 5);
        int others = __syncthreads_count(1);
        out[threadIdx.x] = others;
    }"""
    out = np.zeros(70, np.int32)
    with pytest.raises(hipc.KernelFault, match="assertion failed"):
        DEVICE.load(source)["k"](1, 70, (out,))
    assert out.tolist() == [56 if t % 5 else 0 for t in range(70)]


def test_a_jump_into_a_loop():
    def total(t):
        return sum(2 * i + 1 - t % 2 for i in range(3 + t % 3))

    out, mask = np.zeros(128, np.uint64), sum(1 << t for t in range(32) if t % 3)
    load()["into_a_loop"](1, 32, (out, 3))
    assert out[:32].tolist() == [unsigned(mask + total(t)) if t % 3 else 0 for t in range(32)]


def test_a_ballot_before_a_return_sees_the_lanes_of_its_own_iteration():
    out = np.zeros(32, np.uint64)
    load()["before_a_return"](1, 32, (out, 9))
    assert out.tolist() == [0x11111111 << t % 4 for t in range(32)]


@pytest.mark.parametrize(("seed", "rebuilt"), [(0, False), (1, False), (2, True), (25, False), (44, True)])
def test_lanes_part_and_meet_as_on_a_gpu(monkeypatch, seed, rebuilt):
    if rebuilt:  # as if some threads could miss each barrier
        monkeypatch.setattr(in_step, "may_miss_barriers", lambda module: set(module.functions))
        monkeypatch.setattr(in_step, "has_divergent_barrier", lambda kernel: True)
    program, warp_size, out = divergence.generate(seed), 32 << seed % 2, np.zeros((3, 78), np.uint32)
    DEVICE.load(divergence.render(program), warp_size=warp_size)["run"](3, (13, 3, 2), (out,))
    assert out.tolist() == [divergence.model(program, block, 78, warp_size) for block in range(3)]


def test_a_record_with_padding_is_cleared():
    source = """struct Record { long wide; short narrow; signed char bits : 5; };
    __global__ void k(long* out, int n) {
        Record records[1] = {};
        switch (0) { default: records[unsigned(n) % 1].bits = n; }
        out[0] = records[0].bits;
    }"""
    out = np.zeros(1, np.int64)
    DEVICE.load(source)["k"](1, 1, (out, 37))
    assert out[0] == 37 % 2**5


# Arithmetic


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def to_float32(number):
    """Rounded once, which going through a Python float would not be."""
    dropped = max(number.bit_length() - 30, 0)
    return int(np.float32((number >> dropped | bool(number % 2**dropped)) * 2.0**dropped))


def test_wide_and_odd_integers():
    """`a` and `b` are unsigned, and `c` and `d` have the same bits with a sign."""
    rows = {
        "a + b": lambda a, b, c, d: a + b,
        "a - b": lambda a, b, c, d: a - b,
        "a * b": lambda a, b, c, d: a * b,
        "a / b": lambda a, b, c, d: a // b,
        "a % b": lambda a, b, c, d: a % b,
        "c / d": lambda a, b, c, d: quotient(c, d),
        "c % d": lambda a, b, c, d: c - quotient(c, d) * d,
        "a << (b & 127)": lambda a, b, c, d: a << b % 128,
        "a >> (b & 127)": lambda a, b, c, d: a >> b % 128,
        "c >> (b & 127)": lambda a, b, c, d: c >> b % 128,
        "(a < b) | (c <= d) << 1 | (a == b) << 2": lambda a, b, c, d: (a < b) | (c <= d) << 1 | (a == b) << 2,
        "(short)a ^ ~b": lambda a, b, c, d: signed(a, 16) ^ ~b,
        "(S)double(c / 2)": lambda a, b, c, d: int(float(quotient(c, 2))),
        "(U)float(a >> 1)": lambda a, b, c, d: to_float32(a >> 1),
        "(S)(double(c) * 1e40)": lambda a, b, c, d: 0 if c == 0 else 2**127 - (c > 0),
        "splice<3>(a, b)": lambda a, b, c, d: unsigned(a, 64) & ~(2**24 - 1 << 8) | unsigned(b, 24) << 8,
        "splice<7>(a, b)": lambda a, b, c, d: a & 255 | unsigned(b, 56) << 8,
    }
    source = f"""
    using U = unsigned __int128;
    using S = __int128;
    template <int n> __device__ U splice(size_t a, size_t b) {{ memcpy((char*)&a + 1, &b, n); return a; }}
    __global__ void k(const U* in, U* out) {{
        U a = in[2 * threadIdx.x], b = in[2 * threadIdx.x + 1];
        S c = a, d = b;
        out += threadIdx.x * {len(rows)};
        {" ".join(f"*out++ = {row};" for row in rows)}
    }}"""
    draw = random.Random(0)
    edges = [1, 63, 64, 2**64 - 1, 2**64, 2**127 + 1, 2**128 - 1, (2**24 + 1 << 101) + 2]
    pairs = [(a, b) for a in [0, *edges] for b in edges]
    pairs += [
        tuple(unsigned(signed(draw.getrandbits(128), draw.randint(9, 128)), 128) or 1 for _ in "ab") for _ in range(184)
    ]
    data = b"".join(number.to_bytes(16, "little") for pair in pairs for number in pair)
    out = np.zeros((len(pairs), len(rows)), "V16")
    DEVICE.load(source)["k"](1, len(pairs), (np.frombuffer(data, "V16"), out))
    for (a, b), results in zip(pairs, out.tolist(), strict=True):
        expected = {row: unsigned(model(a, b, signed(a, 128), signed(b, 128)), 128) for row, model in rows.items()}
        assert dict(zip(rows, (int.from_bytes(each, "little") for each in results), strict=True)) == expected, (a, b)


def test_large_fills_empty_copies_and_wide_addresses():
    out = np.zeros(1, np.int32)
    load()["awkward_for_llvm"](1, 1, (out, 0))
    assert out[0] == 4 + 3


def test_a_product_fuses_with_the_sum_that_takes_it():
    x, out = np.float32(1 + 2**-12), np.zeros(3, np.float32)
    source = "__global__ void k(float* o, float x) { o[0] = x * x - 1; o[1] = 1 - x * x; o[2] = __fmul_rn(x, x) - 1; }"
    DEVICE.load(source)["k"](1, 1, (out, x))
    assert out.tolist() == [2**-11 + 2**-24, -(2**-11) - 2**-24, 2**-11]


# Arguments and variables


def test_arguments_of_every_kind():
    out = np.zeros(8)
    load()["arguments"](1, 8, (out, True, -2, 1.5, (7, 0.25, (100, 11, 12, 13, 14)), -(2**70), None))
    assert out.tolist() == [value + 100 + t for t, value in enumerate([1, -2, 1.5, 7, 0.25, 12, -(2.0**70), 1])]


def test_arrays_that_overlap_here_overlap_there():
    data = np.zeros(5, np.int32)
    load()["overlap"](1, 1, (data[1:], data[2:]))
    assert data.tolist() == [0, 7, 7, 0, 0]


def test_arrays_that_are_reached_through_stored_pointers_are_copied(capfd):
    source = """struct View { int* data; int size; };
    __device__ int* last;
    __global__ void k(View view, int** table, size_t* seen) {
        view.data[view.size - 1] = table[1][0] + *last;
        ++*last;
        seen[0] = size_t(view.data), seen[1] = size_t(table[1]), seen[2] = size_t(last);
        printf("%d\\n", *last);
    }"""
    module, seen = DEVICE.load(source), np.zeros(3, np.uint64)
    data, row, last = np.zeros(3, np.int32), np.int32([40]), np.int32([2])
    table = np.uint64([0, hipc.address(row)])
    module.write("last", hipc.address(last))
    for _ in range(2):
        module["k"](1, 1, ((data, 3), table, seen))
    assert (data.tolist(), last[0], table[1], capfd.readouterr().out) == ([0, 0, 43], 4, row.ctypes.data, "3\n4\n")
    assert {array.ctypes.data for array in (data, row, last)}.isdisjoint(seen.tolist())


def test_a_pointer_made_from_an_integer_reaches_shared_memory():
    out = np.zeros(8, np.int32)
    load()["through_an_integer"](1, 8, (out, 0))
    assert out.tolist() == [6] * 8


def test_variables_start_with_addresses_and_outlive_a_launch():
    out = np.zeros(3, np.int8)
    for step in range(3):
        load()["follow"](1, 1, (out[step:],))
    assert out.tobytes() == b"wow"
    assert load().read("large").tolist() == [1, 2, 3, *[0] * 39996, 9]


def test_a_constant_larger_than_an_instruction():
    text = "".join(random.Random(0).choices("abcdef", k=70_000))
    out = np.zeros(700, np.int8)
    DEVICE.load(f'__global__ void k(char* o) {{ o[threadIdx.x] = "{text}"[threadIdx.x * 100]; }}')["k"](1, 700, (out,))
    assert out.tobytes().decode() == text[::100]


# Printing and failing


@pytest.mark.parametrize(
    ("bad", "message", "block", "thread"),
    [(70, "assertion failed: value != 70", (1, 0, 0), (6, 0, 0)), (5, "called __trap", (0, 0, 0), (5, 0, 0))],
)
def test_a_thread_that_traps_stops_and_is_named(bad, message, block, thread, capfd):
    out = np.zeros(129, np.int32)
    with pytest.raises(hipc.KernelFault, match=message) as raised:
        load()["fail"](2, (8, 8), (out, bad))
    line = next(n for n, text in enumerate(lanes.read("spirv.cu").splitlines(), 1) if "assert(" in text)
    assert (raised.value.block, raised.value.thread, raised.value.line) == (block, thread, line if bad == 70 else None)
    assert np.flatnonzero(out == 0).tolist() == [0, 1 + bad]
    assert capfd.readouterr().out == f"before {bad:4}|word  |{-(2**40)}\n"
    load()["fail"](2, (8, 8), (out, -1))  # the module can still be used
    assert out[1:].all()


def test_a_full_log_loses_whole_records_and_says_so(monkeypatch, capfd):
    monkeypatch.setattr(opencl, "LOG_ROOM", 1000)
    module = hipc.load(load().binary)
    with pytest.warns(UserWarning, match="the rest is lost"):
        module["flood"](1, 100)
    assert capfd.readouterr().out == "1\n" * (1000 // 36)


def test_printing_a_float_needs_no_doubles(capfd):
    source = '__global__ void k(float* p, int n) { for (int i = 0; i < n; i++) printf("%.40e %.1f\\n", p[i], -2.5); }'
    edges = [0, 1, 2**22 + 1, 2**23 - 1, 2**23, 0x7F7FFFFF, 0x7F800000, 0x7FC00000, 2**31, 2**31 + 5, 0xFF800000]
    values = np.uint32([*edges, *random.Random(0).sample(range(0x7F800000), 20)]).view(np.float32)
    module = DEVICE.load(source)
    assert "Float64" not in spirv_tools.disassemble(module.binary.data)
    module["k"](1, 1, (values, len(values)))
    assert capfd.readouterr().out.splitlines() == [f"{value:.40e} -2.5" for value in values.tolist()]


# Compiling


@pytest.mark.parametrize("warp_size", [32, 64])
def test_warp_operations_are_spirvs_own(warp_size):
    text = assembly("out[t] = __shfl_down(n + t, 1) + __popcll(__ballot(t > n));", warp_size=warp_size)
    assert re.findall(r"OpGroup\w+", text) == ["OpGroupNonUniformShuffle", "OpGroupNonUniformBallot"]
    assert f"SubgroupSize {warp_size}" in text


def test_the_command_line(tmp_path, capfd):
    source, output = programs.DIRECTORY / "softmax.cu", tmp_path / "k.spv"
    assert cli.main([str(source), "--arch", "spirv64", "-O0", "-lineinfo", "-o", str(output), "--report"]) == 0
    spirv_tools.validate(output.read_bytes())
    assert re.search(r"spirv64 .* softmax", "".join(capfd.readouterr()))
    for stage, expected in (("llvm", "define spir_kernel void"), ("asm", "OpEntryPoint Kernel")):
        assert expected in Compilation(SourceFile("k.cu", source.read_text()), Options("spirv64")).emit(stage)


def test_a_module_does_not_depend_on_those_compiled_before_it():
    sources = [programs.SOURCES[name] for name in ("saxpy", "stencil", "spmv")] * 4
    assert len({hipc.compile(source, arch="spirv64").data for source in sources}) == 3


def test_the_clock_advances():
    out = np.zeros(2, np.int64)
    module = DEVICE.load("__global__ void k(long* out) { *out = clock64(); }")
    spirv_tools.run("val", module.binary.data)
    for step in range(2):
        module["k"](1, 1, (out[step:],))
    assert out[0] < out[1]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "__device__ int g(int); __device__ int f(int n) { return g(n); }\n__device__ int g(int n) { return f(n); }",
            "recursion",
        ),
        (
            "__device__ int g(int n) { return n; }\n__device__ int f(int n) { return (n ? g : nullptr)(n); }",
            "function pointers",
        ),
        (
            "__device__ int g(int a, int b) { return a; }\n"
            "__device__ int f(int n) { return hipc::subgroup::reduce(n, g); }",
            "function pointers",
        ),
    ],
)
def test_what_spirv_cannot_express_is_refused_at_the_users_line(source, message):
    with pytest.raises(hipc.CompileError, match=f"does not support {message} in SPIR-V") as raised:
        hipc.compile(f"{source}\n__global__ void k(int* p) {{ *p = f(*p); }}", arch="spirv64")
    assert (raised.value.diagnostics[0].file, raised.value.diagnostics[0].line) == ("kernel.cu", 2)


def test_the_documented_convention_launches_a_kernel_without_hipc():
    source = """extern "C" __global__ void k(int* out, bool negate) {
        extern __shared__ int cells[];
        int rank = threadIdx.y * blockDim.x + threadIdx.x;
        cells[rank] = threadIdx.y * 10 + threadIdx.x + blockIdx.y * 100;
        __syncthreads();
        out[blockIdx.y * 6 + rank] = negate ? -cells[5 - rank] : 0;
    }"""
    cl, context, out = opencl.opencl(), load().device.context, np.zeros(12, np.int32)
    with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
        program = cl.Program(context, hipc.compile(source, arch="spirv64").data).build()
    queue, buffer = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, out.nbytes)
    program.k(queue, (6, 2, 1), (6, 1, 1), buffer, np.uint8(1), None, cl.LocalMemory(24), *np.uint32([3, 2, 1]))
    cl.enqueue_copy(queue, out, buffer)
    assert out.tolist() == [-block - cell for block in (0, 100) for cell in (12, 11, 10, 2, 1, 0)]


# Choosing a device


def test_without_pyopencl_there_is_one_sentence(monkeypatch):
    binary = load().binary
    monkeypatch.setitem(sys.modules, "pyopencl", None)
    monkeypatch.setattr(opencl, "opencl", opencl.opencl.__wrapped__)
    with pytest.raises(hipc.LaunchError, match=r"^running SPIR-V needs pyopencl: pip install pyopencl$"):
        hipc.load(binary)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (None, "none is installed"),
        ({"platform": types.SimpleNamespace(name="Portable Computing Language")}, "PoCL"),
        ({"extensions": "cl_khr_subgroups"}, "lacks cl_intel_required_subgroup_size"),
        ({"single_fp_config": 6}, "flushes denormals"),
        ({"il_version": "SPIR-V_1.0 SPIR-V_1.1"}, "does not take SPIR-V 1.3"),
        ({"il_version": "SPIR-V_1.2 ", "extensions": " ".join(opencl.EXTENSIONS)}, "has no doubles"),
    ],
)
def test_a_device_that_would_give_wrong_values_is_refused(monkeypatch, changes, reason):
    binary, real = load().binary, load().device.context.devices[0]
    facts = {
        name: getattr(real, name)
        for name in ("name", "platform", "extensions", "il_version", "svm_capabilities", "single_fp_config")
    }
    monkeypatch.setattr(opencl, "devices", lambda: [types.SimpleNamespace(**facts | changes)] if changes else [])
    with pytest.raises(hipc.LaunchError, match=f"no OpenCL device can run SPIR-V with subgroups of 32: .*{reason}"):
        hipc.load(binary)


def test_a_device_without_a_clock_is_refused_only_a_binary_that_reads_it():
    real = load().device.context.devices[0]
    facts = {name: getattr(real, name) for name in ("platform", "il_version", "svm_capabilities")}
    device = types.SimpleNamespace(**facts, extensions=" ".join(opencl.EXTENSIONS))
    for value, reason in ("1", None), ("clock64()", "has no clock, which this binary reads"):
        binary = hipc.compile(f"__global__ void k(long* p) {{ *p = {value}; }}", arch="spirv64", fast_math=True)
        assert opencl.objection(device, binary) == reason


def test_a_device_that_gives_another_subgroup_size_is_refused():
    binary = hipc.compile("__global__ void k(int* p) { *p = __ballot(1); }", arch="spirv64")
    with pytest.raises(hipc.LaunchError, match=r"subgroups of 64: .* gives k subgroups of 32"):
        hipc.load(binary._replace(configuration=binary.configuration._replace(warp_size=64)))


def test_a_kernel_that_the_driver_would_run_one_thread_at_a_time_is_refused(monkeypatch):
    monkeypatch.setattr(in_step, "close_side_entrances", lambda function: None)
    loop = "if (threadIdx.x & 1) goto inside; while (i < n) { p[1] += p[0]; inside: i += __any(p[0] + 1); }"
    module = DEVICE.load(f"__global__ void k(int* p, int n) {{ int i = 0; {loop} }}")
    with pytest.raises(hipc.LaunchError, match="its lanes cannot cooperate"):
        module["k"](1, 32, (np.zeros(2, np.int32), 9))
