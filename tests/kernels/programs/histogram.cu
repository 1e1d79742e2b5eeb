// A histogram of bytes, counted first in shared memory.
#define BINS 256

extern "C" __global__ void histogram(const unsigned char *data, long long size, unsigned int *bins)
{
    __shared__ unsigned int local[BINS];
    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) local[bin] = 0;
    __syncthreads();

    long long i = threadIdx.x + blockIdx.x * blockDim.x;
    while (i < size) {
        atomicAdd(&local[data[i]], 1);
        i += blockDim.x * gridDim.x;
    }
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x)
        if (local[bin]) atomicAdd(&bins[bin], local[bin]);
}
