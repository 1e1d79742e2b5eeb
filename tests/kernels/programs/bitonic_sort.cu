// Sorts each block's keys and says where each came from. Two arrays are carved from the dynamic shared memory.
template <class T>
__device__ inline void swap(T &a, T &b)
{
    T saved = a;
    a = b;
    b = saved;
}

extern "C" __global__ void bitonic_sort(float *keys, unsigned short *origins)
{
    extern __shared__ unsigned char storage[];
    float *key = (float *)storage;
    unsigned short *origin = (unsigned short *)&key[blockDim.x];

    const unsigned tid = threadIdx.x, i = blockIdx.x * blockDim.x + tid;
    key[tid] = keys[i];
    origin[tid] = tid;
    __syncthreads();

    for (unsigned size = 2; size <= blockDim.x; size <<= 1) {
        for (unsigned stride = size >> 1; stride > 0; stride >>= 1) {
            unsigned partner = tid ^ stride;
            bool ascending = (tid & size) == 0;
            if (partner > tid && (key[tid] > key[partner]) == ascending) {
                swap(key[tid], key[partner]);
                swap(origin[tid], origin[partner]);
            }
            __syncthreads();
        }
    }
    keys[i] = key[tid];
    origins[i] = origin[tid];
}
