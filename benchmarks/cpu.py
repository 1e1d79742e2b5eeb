"""The CPU target: what compiling and launching cost, how fast kernels run beside PoCL, and what checks cost.

Each kernel is written once, in the C that CUDA and OpenCL share, with a few macros for where they differ.
"""

import timeit
from functools import cache
from typing import NamedTuple

import numpy as np

import hipc
from benchmarks.report import mean, table

CUDA = """
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define SHARED __shared__
#define BARRIER __syncthreads()
#define LOCAL_X threadIdx.x
#define LOCAL_Y threadIdx.y
#define GROUP_X blockIdx.x
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)
#define RSQRT rsqrtf
#define ADD atomicAdd
"""
OPENCL = """
#define KERNEL __kernel void
#define GLOBAL __global
#define SHARED __local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define LOCAL_X get_local_id(0)
#define LOCAL_Y get_local_id(1)
#define GROUP_X get_group_id(0)
#define X get_global_id(0)
#define Y get_global_id(1)
#define RSQRT rsqrt
#define ADD atomic_add
"""
KERNELS = """
KERNEL saxpy(GLOBAL float* y, GLOBAL const float* x, int n) {
    int i = X;
    if (i < n) y[i] += 2.0f * x[i];
}

KERNEL stencil(GLOBAL float* out, GLOBAL const float* in, int n) {
    int x = X, y = Y, i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

KERNEL reduction(GLOBAL float* out, GLOBAL const float* in, int n) {
    SHARED float partial[256];
    int t = LOCAL_X, i = X;
    partial[t] = i < n ? in[i] : 0.0f;
    BARRIER;
    for (int stride = 128; stride > 0; stride >>= 1) {
        if (t < stride) partial[t] += partial[t + stride];
        BARRIER;
    }
    if (t == 0) out[GROUP_X] = partial[0];
}

KERNEL sgemm(GLOBAL float* c, GLOBAL const float* a, GLOBAL const float* b, int n) {
    SHARED float left[16][16], right[16][16];
    int tx = LOCAL_X, ty = LOCAL_Y, column = X, row = Y;
    float sum = 0.0f;
    for (int start = 0; start < n; start += 16) {
        left[ty][tx] = a[row * n + start + tx];
        right[ty][tx] = b[(start + ty) * n + column];
        BARRIER;
        for (int k = 0; k < 16; k++) sum += left[ty][k] * right[k][tx];
        BARRIER;
    }
    c[row * n + column] = sum;
}

KERNEL nbody(GLOBAL float4* out, GLOBAL const float4* bodies, int n) {
    SHARED float4 tile[128];
    float4 self = bodies[X];
    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (int start = 0; start < n; start += 128) {
        tile[LOCAL_X] = bodies[start + LOCAL_X];
        BARRIER;
        for (int j = 0; j < 128; j++) {
            float dx = tile[j].x - self.x, dy = tile[j].y - self.y, dz = tile[j].z - self.z;
            float inverse = RSQRT(dx * dx + dy * dy + dz * dz + 0.01f);
            float strength = tile[j].w * inverse * inverse * inverse;
            ax += dx * strength, ay += dy * strength, az += dz * strength;
        }
        BARRIER;
    }
    out[X].x = ax, out[X].y = ay, out[X].z = az;
}

KERNEL histogram(GLOBAL unsigned* bins, GLOBAL const unsigned char* data, int n) {
    SHARED unsigned counts[256];
    counts[LOCAL_X] = 0;
    BARRIER;
    for (int i = GROUP_X * 16384 + LOCAL_X; i < n && i < (GROUP_X + 1) * 16384; i += 256) ADD(&counts[data[i]], 1u);
    BARRIER;
    ADD(&bins[LOCAL_X], counts[LOCAL_X]);
}
"""
SIZE = 1 << 22
LEVELS = ("none", "basic", "all")


class Case(NamedTuple):
    grid: tuple
    block: tuple
    output: np.ndarray
    inputs: list
    n: int


def _cases():
    rng = np.random.default_rng(0)
    floats = rng.random(SIZE, np.float32)
    matrices, bodies = list(floats[: 2 << 18].reshape(2, -1)), floats[: 4 * 4096]
    return {
        "saxpy": Case((SIZE // 256,), (256,), np.zeros(SIZE, np.float32), [floats], SIZE),
        "stencil": Case((2048 // 32, 2048 // 8), (32, 8), np.zeros(SIZE, np.float32), [floats], 2048),
        "reduction": Case((SIZE // 256,), (256,), np.zeros(SIZE // 256, np.float32), [floats], SIZE),
        "sgemm": Case((32, 32), (16, 16), np.zeros(512 * 512, np.float32), matrices, 512),
        "nbody": Case((32,), (128,), np.zeros_like(bodies), [bodies], 4096),
        "histogram": Case(
            (SIZE // 16384,), (256,), np.zeros(256, np.uint32), [rng.integers(0, 256, SIZE, np.uint8)], SIZE
        ),
    }


def _milliseconds(run, repeats):
    return 1000 * min(timeit.repeat(run, number=1, repeat=repeats))


@cache
def _module(checks):
    return hipc.load(hipc.compile(CUDA + KERNELS, checks=checks))


def _on_hipc(name, case, checks, repeats):
    """The first result, and the time of a later launch, by when the kernel has been optimised."""
    kernel, output = _module(checks)[name], case.output.copy()

    def run():
        kernel(case.grid, case.block, (output, *case.inputs, case.n))

    run()
    return output.copy(), _milliseconds(run, repeats)


def pocl():
    """PoCL's platform, if it is installed along with pyopencl."""
    try:
        import pyopencl
    except ImportError:
        return None
    try:
        return next((found for found in pyopencl.get_platforms() if "Portable Computing" in found.name), None)
    except pyopencl.LogicError:  # there is no platform at all
        return None


def _on_pocl(name, case, repeats):
    import pyopencl as cl

    context = cl.Context(pocl().get_devices(cl.device_type.CPU)[:1])
    queue, kernel = cl.CommandQueue(context), cl.Kernel(cl.Program(context, OPENCL + KERNELS).build(), name)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (case.output, *case.inputs)]

    def run():
        kernel(queue, tuple(np.multiply(case.grid, case.block)), case.block, *buffers, np.int32(case.n)).wait()

    run()
    cl.enqueue_copy(queue, output := np.empty_like(case.output), buffers[0])
    return output, _milliseconds(run, repeats)


def compiling(sources, repeats):
    """The time to compile for the CPU and load the result, at each level of checks."""

    def kernels(source, checks):
        module = hipc.load(hipc.compile(source, checks=checks))
        return [module[name] for name in module]  # a kernel's code may wait until it is looked up

    def milliseconds(source, checks):
        return _milliseconds(lambda: kernels(source, checks), repeats)

    rows = [[name, *(milliseconds(source, checks) for checks in LEVELS)] for name, source in sources.items()]
    _print("Milliseconds to compile for the CPU", LEVELS, rows, len(LEVELS))


def launch(sources, repeats):
    """The time of a launch on the CPU that has next to nothing to do."""
    source = "__global__ void empty() {} __global__ void saxpy(float* y, const float* x, float a) { *y += a * *x; }"
    arguments = {"empty": (), "saxpy": (np.zeros(1, np.float32), np.zeros(1, np.float32), 2.0)}
    modules = [hipc.load(hipc.compile(source, checks=checks)) for checks in LEVELS]

    def microseconds(kernel, args):
        return f"{_milliseconds(lambda: [kernel(1, 1, args) for _ in range(1000)], repeats):.1f}"

    rows = [[name, *(microseconds(module[name], args) for module in modules)] for name, args in arguments.items()]
    table("A launch on the CPU, in microseconds", ["kernel", *LEVELS], rows)


def throughput(sources, repeats):
    """Kernels on the CPU without checks, beside the same in OpenCL on PoCL."""
    rows = []
    for name, case in _cases().items():
        (result, ours), (expected, theirs) = (
            _on_hipc(name, case, "none", 4 * repeats),
            _on_pocl(name, case, 4 * repeats),
        )
        np.testing.assert_allclose(result, expected, rtol=1e-3, atol=1e-2)
        rows.append([name, ours, theirs, theirs / ours])
    _print(
        f"Milliseconds on the CPU, beside PoCL {pocl().version.split()[3]}", ["hipc", "PoCL", "PoCL / hipc"], rows, 1
    )


def checks(sources, repeats):
    """What each level of checks costs."""
    rows = []
    for name, case in _cases().items():
        none, basic = (_on_hipc(name, case, level, 4 * repeats)[1] for level in ("none", "basic"))
        every = _on_hipc(name, case, "all", repeats)[1]
        rows.append([name, none, basic, every, basic / none, every / none])
    _print("Milliseconds with checks", ["none", "basic", "all", "basic / none", "all / none"], rows, 2)


def _print(title, header, rows, ratios):
    means = [f"{mean([row[column] for row in rows]):.2f}" for column in range(-ratios, 0)]
    lines = [[name, *(f"{figure:.2f}" for figure in figures)] for name, *figures in rows]
    table(title, ["kernel", *header], [*lines, ["geometric mean", *[""] * (len(header) - ratios), *means]])
