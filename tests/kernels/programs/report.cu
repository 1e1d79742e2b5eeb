// Formatted output from some of the threads.
extern "C" __global__ void report(const float *values, int n, float limit)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i == 0) printf("checking %d values\n", n);
    if (i < n && fabsf(values[i]) > limit)
        printf("[%u,%2u] %s: %8.3f (%#llx) 100%%\n", blockIdx.x, threadIdx.x, values[i] < 0 ? "low" : "high", values[i],
               1ull << i);
}
