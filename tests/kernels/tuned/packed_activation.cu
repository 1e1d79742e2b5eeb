// An activation of eight numbers a thread, which are loaded and stored as a whole through a class.
template <int size> struct alignas(16) Packed {
    float items[size];
    __device__ float& operator[](int index) { return items[index]; }
};

extern "C" __global__ void packed_activation(const Packed<8>* __restrict__ in, Packed<8>* __restrict__ out) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    Packed<8> x = in[t], y;
    for (int k = 0; k < 8; k++) y[k] = x[k] * tanhf(logf(1 + expf(x[k]))) + erff(x[k]);
    out[t] = y;
}
