struct Incomplete;
struct Pair { int first, second; };
enum class Mode { fast, exact };
__device__ void takes(float *, int) {}
__device__ void either(long) {}
__device__ void either(double) {}
__device__ int gone(int) = delete;

__global__ void kernel(const int *in, float *out, Incomplete *opaque, int n) {
    in[0] = 1;                          // error: cannot assign to a 'const int'
    float *alias = in;                  // error: cannot convert 'const int *' to 'float *'
    out[0] = out[1] % 2;                // error: '%' cannot be applied to 'float' and 'int'
    out[1] = sizeof *opaque;            // error: 'Incomplete' is declared but not defined
    int mode = Mode::fast;              // error: cannot convert 'Mode' to 'int'
    Pair pair = {1, 2, 3};              // error: too many initializers for 'Pair'
    float table[n];                     // error: an array's length must be a constant
    takes(out);                         // error: no 'takes' can be called with (float *)
    either(n);                          // error: the call of 'either' with (int) is ambiguous
    gone(1);                            // error: 'gone' is deleted
    int &bound = 3;                     // error: 'int &' cannot refer to a temporary of type 'int'
    n + 1 = 2;                          // error: this cannot be assigned to
    static_assert(sizeof(int) == 8, "need wide ints");  // error: static assertion failed: need wide ints
    constexpr int never = 1 / (n - n);  // error: not known at compile time
    return 1;                           // error: 'kernel' must return nothing
}

__global__ int returns_a_value() { return 1; }  // error: a kernel must return 'void', not 'int'

struct Still { __device__ static Still(int) {} };  // error: a constructor, destructor or conversion function cannot be static
__global__ void constructs() { Still still = 1; }
