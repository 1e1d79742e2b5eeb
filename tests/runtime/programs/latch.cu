// A kernel that holds up its stream until the host lets it go.
__global__ void wait_for(volatile int* latch) {
    while (!*latch) {}
}

int main() {
    int* latch;
    cudaMallocHost(&latch, sizeof *latch);
    *latch = 0;
    wait_for<<<1, 1>>>(latch);
    *latch = 1;
    cudaDeviceSynchronize();
}
