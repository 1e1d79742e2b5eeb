#include <vector>
int counter;
int on_host(int x) { return x; }
__device__ int elsewhere(int);
__device__ int unreached(int x) { return x + no_such_name; }
__global__ void other() {}

__global__ void calls(int *out) {
    out[0] = on_host(1);                // error: device code cannot call the host function 'on_host'
    out[1] = elsewhere(2);              // error: 'elsewhere' is not defined in this file
}

__global__ void reads(int *out) {
    out[0] = counter;                   // error: device code cannot use the host variable 'counter'
}

__global__ void declares(int *out) {
    __shared__ int flag = 0;            // error: the __shared__ variable 'flag' cannot have an initializer
    std::vector<int> numbers;           // error: 'std::vector'
    other();                            // error: the kernel 'other' cannot be called as a function
}

__global__ void too_much(float *out) {  // error: 'too_much' needs 262144 bytes of __shared__ memory
    __shared__ float tile[256][256];
    out[0] = tile[threadIdx.x][0];
}

__device__ int sometimes(int x) {       // warning: can reach its end without returning a value
    if (x) return 1;
}
__global__ void uses(int *out) { out[0] = sometimes(out[1]); }
