__global__ void masks(int *out, unsigned mask) {
    out[0] = __shfl_sync(0xffffffff, out[0], 0);
    out[1] = __shfl_sync(0xffff, out[1], 0);     // error: --warp-size 32
    out[2] = __any_sync(mask, 1);                // error: --warp-size 32
    out[3] = __shfl_xor(out[3], 1, 24);          // error: a shuffle's width must be a power of two, not 24
}

__global__ void narrowing(int *out) {
    unsigned votes = __ballot(out[0]);           // warning: loses its upper half
    out[0] = votes + (unsigned)__ballot(out[1]) + !__ballot(out[2]);
    out[1] = __shfl_down(out[1], 1, 128);        // warning: acts as 64
}
