// Two arrays that must stay in memory: one that the source clears, and one that it only fills.
extern "C" __global__ void local_histogram(const unsigned char* in, int* out, int n) {
    int counts[256] = {}, order[512];
    for (int i = 0; i < n; i++) order[i] = counts[in[i] ^ threadIdx.x]++;
    out[threadIdx.x] = order[threadIdx.x % n] + counts[threadIdx.x];
}
