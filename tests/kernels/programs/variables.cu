// Variables in device and constant memory: initialised, pointing at each other, and kept from one launch to the next.
struct Polynomial {
    int degree;
    int coefficients[4];
};

__constant__ Polynomial polynomials[2] = {{1, {3, 2}}, {3, {1, 0, -2, 1}}};
__constant__ int bias;
__device__ unsigned long long totals[2];
__device__ unsigned long long *odd_total = &totals[1];
__device__ int launches = 100;

extern "C" __global__ void evaluate(int *out)
{
    static const char digits[] = "0123456789abcdef";
    const int x = threadIdx.x;
    const Polynomial &p = polynomials[x & 1];

    int value = 0;
    for (int i = p.degree; i >= 0; --i) value = value * x + p.coefficients[i];
    out[x] = value + bias + digits[x % 16];

    atomicAdd(x & 1 ? odd_total : totals, (unsigned long long)x << 32);
    if (x == 0) ++launches;
}
