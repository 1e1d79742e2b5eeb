int ordinary() { return 1; }
static_assert(ordinary() == 1, "");     // error: a static assertion must be a constant
__device__ std::integral auto half() { return 0.5; }  // error: 'double' does not satisfy 'std :: integral'
__device__ auto third() -> std::integral auto { return 0.3; }  // error: does not satisfy
__global__ void deduces(int *out) { half(); third(); *out = 2147483647 + 1; }  // warning: this overflows 'int'
__global__ void constrains(float *out) {
    std::integral auto *pointer = out;  // error: 'float' does not satisfy
}
