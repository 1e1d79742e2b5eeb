template <class T> __device__ T twice(T value) {
    return value * 2;                   // error: '*' cannot be applied to 'int *' and 'int'
}
template <class T> __device__ T larger(T a, T b) { return a > b ? a : b; }
template <int N> struct Endless { static constexpr int value = Endless<N + 1>::value; };  // error: more than 900 deep
constexpr int forever(int n) { while (true) n ^= 1; }  // error: takes more than 2,000,000 steps
template <class T, class U> struct Choice;             // error: no specialization of 'Choice' is the best
template <class T> struct Choice<T, int> {};
template <class U> struct Choice<int, U> {};

__global__ void kernel(int *out) {
    larger(1, 2.0);                     // error: no 'larger' can be called with (int, double)
    Endless<int> wrong;                 // error: template argument 1 of 'Endless' must be a constant
    out[0] = Endless<0>::value;
    constexpr int stuck = forever(0);
    Choice<int, int> both;
}

__global__ void instantiates(int *out) { twice(out); }

// What fails inside the library is reported where the user called it.
__global__ void library(int *out) {
    out[0] = std::get<3>(std::array<int, 2>{});  // error: static assertion failed
}

template <class T> struct Kind;
template <> struct Kind<auto> {};       // error: 'Kind<auto>' is not a class that can be specialized
__global__ void specializes() { Kind<int> kind; }
