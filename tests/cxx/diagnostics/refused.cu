struct alignas(32) Overaligned {};
struct Shape : virtual Overaligned {};  // error: hipc does not support virtual base classes
__global__ void child() {}
__device__ int sum(int count, ...) { va_start(list, count); }   // error: hipc does not support reading the arguments of

__global__ void kernel(int *out, const char *format) {
    throw 1;                            // error: hipc does not support exceptions
    try { } catch (...) { }             // error: hipc does not support exceptions
    out[0] = typeid(int) == typeid(long);  // error: hipc does not support run-time type information
    child<<<1, 1>>>();                  // error: hipc does not support device-side launches
    printf(format);                     // error: hipc does not support printf with a format that is not a constant
    thread_local int mine;              // error: hipc does not support thread_local variables
    int table[4] = {[2] = 1};           // error: hipc does not support designators of array elements
    Shape shape;
}

__global__ void variadic(int *out) { out[0] = sum(1, 2); }
