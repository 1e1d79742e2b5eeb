// Built with --default-stream per-thread, and linked with the same file built without. nvcc can build it too.
#include <cuda_runtime.h>
#include <stdio.h>

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
__managed__ int total = 5, digits[3] = {1, 2, 3};
__managed__ int unseen = 100;  // by host code

__global__ void add(const int* amount) { total += *amount + digits[2] + unseen++; }

cudaError_t capture_in_legacy_file();

int main() {
    int *amount, value = 10;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaMalloc(&amount, sizeof value);
    ::cudaMemcpy(amount, &value, sizeof value, cudaMemcpyHostToDevice);
    cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal);
    add<<<1, 1>>>(amount);
    cudaMemsetAsync(amount, 0, sizeof value);
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaStreamSynchronize(cudaStreamLegacy);
    printf("%d", total);

    digits[2] = 30;
    cudaGraphInstantiate(&instance, graph);
    cudaGraphLaunch(instance, 0);
    cudaGraphLaunch(instance, cudaStreamPerThread);
    cudaStreamSynchronize(0);
    cudaMemcpyFromSymbol(&value, total, sizeof value);
    printf(" %d %d %s", total, value, cudaGetErrorName(cudaGetLastError()));
    printf(" %s\n", cudaGetErrorName(capture_in_legacy_file()));
}
#else
cudaError_t capture_in_legacy_file() { return cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal); }
#endif
