// Keeps the positive elements, with one atomic for each warp. It works at any warp size.
extern "C" __global__ void keep_positive(int *out, int *count, const int *in, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int lane = threadIdx.x % warpSize;
    const bool keep = i < n && in[i] > 0;

    const unsigned long long votes = __ballot_sync(0xffffffff, keep);
    if (votes == 0) return;

    const int leader = __ffsll(votes) - 1;
    int base;
    if (lane == leader) base = atomicAdd(count, __popcll(votes));
    base = __shfl_sync(0xffffffff, base, leader);
    if (keep) out[base + __popcll(votes & ((1ull << lane) - 1))] = in[i];
}
