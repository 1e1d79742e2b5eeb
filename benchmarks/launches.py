"""What a launch costs the host on an NVIDIA GPU, beside CuPy's. It needs CuPy and PyTorch for CUDA.

python -m benchmarks.launches
"""

import time

import hipc

SOURCE = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}"""
SIZE = 256
LAUNCHES = 500  # few enough that the driver's queue never fills
ROUNDS = 9


def microseconds(launch, wait):
    """The median round."""
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for _ in range(LAUNCHES):
            launch()
        times.append((time.perf_counter() - start) / LAUNCHES * 1e6)
        wait()
    return sorted(times)[ROUNDS // 2]


def main():
    import cupy
    import torch

    ours = hipc.load(hipc.compile(SOURCE, arch="native"))["saxpy"]
    theirs = cupy.RawKernel(SOURCE, "saxpy")
    x, y, stream = cupy.ones(SIZE, cupy.float32), cupy.zeros(SIZE, cupy.float32), cupy.cuda.Stream(non_blocking=True)
    tensors, torch_stream = (torch.ones(SIZE, device="cuda"), torch.zeros(SIZE, device="cuda")), torch.cuda.Stream()
    rows = {
        "CuPy": lambda: theirs((1,), (SIZE,), (cupy.float32(1), x, y, cupy.int32(SIZE)), stream=stream),
        "hipc, CuPy's arrays on a stream": lambda: ours(1, SIZE, (1.0, x, y, SIZE), stream=stream),
        "hipc, tensors on a stream": lambda: ours(1, SIZE, (1.0, *tensors, SIZE), stream=torch_stream),
        "hipc, CuPy's arrays, waiting": lambda: ours(1, SIZE, (1.0, x, y, SIZE)),
    }
    torch.cuda.synchronize()
    print(torch.cuda.get_device_name())
    for name, launch in rows.items():
        print(f"{name:34}{microseconds(launch, torch.cuda.synchronize):6.1f} µs")
    assert (y == 3 * ROUNDS * LAUNCHES).all() and (tensors[1] == ROUNDS * LAUNCHES).all()


if __name__ == "__main__":
    main()
