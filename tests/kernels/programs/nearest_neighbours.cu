// The nearest points to each query, kept in a small sorted array that is indexed at run time.
#define MAX_K 16

struct Candidate {
    float distance;
    int index;
};

__device__ __noinline__ float squared_distance(const float *a, const float *b, int dimensions)
{
    float sum = 0;
    for (const float *end = a + dimensions; a != end; ++a, ++b) sum += (*a - *b) * (*a - *b);
    return sum;
}

extern "C" __global__ void nearest(int *out, const float *queries, const float *points, int n, int dimensions, int k)
{
    const int q = blockIdx.x * blockDim.x + threadIdx.x;
    Candidate best[MAX_K];
    int size = 0;

    for (int p = 0; p < n; p++) {
        Candidate candidate = {squared_distance(queries + q * dimensions, points + p * dimensions, dimensions), p};
        if (size == k && candidate.distance >= best[k - 1].distance) continue;
        int slot = size < k ? size++ : k - 1;
        for (; slot > 0 && best[slot - 1].distance > candidate.distance; slot--) best[slot] = best[slot - 1];
        best[slot] = candidate;
    }
    for (int i = 0; i < size; i++) out[q * k + i] = best[i].index;
}
