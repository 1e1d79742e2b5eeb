// Each thread sums every so many numbers, and counts their set bits one by one.
extern "C" __global__ void strided_sum(const int* in, int* sums, int* bits, int n) {
    int t = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x, sum = 0, count = 0;
    for (int i = t; i < n; i += stride) sum += in[i];
    sums[t] = sum;
    for (unsigned rest = sum; rest; count++) rest &= rest - 1;
    bits[t] = count;
}
