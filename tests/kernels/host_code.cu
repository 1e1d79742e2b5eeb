// Every way in which host code instantiates a kernel template. nvcc says which instances there are.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

using namespace std;

template <class T, int N> __global__ void fill(T *out) { out[0] = N; }
template <class T> __global__ void scale(T *out, T factor) { out[0] *= factor; }
template <class Op, class... Ts> __global__ void apply(float *out, Op op, Ts... values) { *out = op(values...); }
template <float (*F)(float)> __global__ void map(float *out) { *out = F(*out); }
template <bool Flag = true> __global__ void defaulted(int *out) { *out = Flag; }
template <int N> __global__ void never_launched(int *out) { *out = N; }
template <> __global__ void fill<char, 0>(char *out) { out[0] = 'x'; }
template __global__ void fill<short, 1>(short *);

namespace kernels {
template <unsigned Block> __global__ void reduce(int *out) { *out = Block; }
}

__device__ float negated(float x) { return -x; }
struct Add {
    __device__ float operator()(float a, int b) const { return a + b; }
    std::string name() const { return "add"; }
};

constexpr int GLOBAL = 3;
#define LAUNCH(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

template <class T, int N> void inner(T *data, FILE *log, cudaStream_t stream = 0) {
    constexpr int twice = 2 * N;
    if constexpr (sizeof(T) == 8) fill<T, twice><<<1, 1, 0, stream>>>(data);
    else fill<T, twice + 1><<<1, 1>>>(data);
}
template <class T> void outer(T *data, const std::vector<T> &host) { inner<T, 10>(data, stdout); }

template <int N> void countdown(int *data) {
    kernels::reduce<N><<<1, N>>>(data);
    if constexpr (N > 32) countdown<N / 2>(data);
}

template <class T> struct Runner {
    std::vector<T> host;
    T *data;
    void run();
    void unused() { never_launched<1><<<1, 1>>>(nullptr); }
    template <int N> void operator()(std::integral_constant<int, N>) { fill<T, N><<<1, 1>>>(data); }
};
template <class T> void Runner<T>::run() { fill<T, 30><<<1, 1>>>(data); }

template <class T> struct Whole { void operator()(T *data); };
template <class T> void Whole<T>::operator()(T *__restrict__ data) { fill<T, 35><<<1, 1>>>(data); }
template struct Whole<float>;

template <class F> void dispatch(int size, F f) {
    if (size > 4) f(std::integral_constant<int, 50>{});
    else f(std::integral_constant<int, 51>{});
}

template <size_t... I> void each(int *data, std::index_sequence<I...>) { (fill<int, 60 + I><<<1, 1>>>(data), ...); }

static void (*const table[])(float *) = {fill<float, 70>, &fill<float, 71>};

template <int N> void launched_elsewhere(int *ints) { fill<int, N><<<1, 1>>>(ints); }
extern template void launched_elsewhere<60>(int *);
extern template void launched_elsewhere<61>(int *);
void calls_both(int *ints) { launched_elsewhere<60>(ints), launched_elsewhere<61>(ints); }
template void launched_elsewhere<61>(int *);

int main(int argc, char **argv) {
    std::vector<double> host(10);
    dim3 gridDim(1), blockDim(32);
    float *floats = nullptr, **indirect = &floats;
    double *doubles;
    int *ints;
    fill<int, GLOBAL><<<gridDim, blockDim>>>(ints);
    const int local = GLOBAL + 1;
    using Real = double;
    typedef unsigned Word;
    fill<Real, local> << <1, 1 >> >(doubles);
    fill<Word, sizeof(Real)><<<1, 1>>>((Word *)ints);
    scale<<<1, 1>>>(*indirect + 1, 2.0f);
    LAUNCH(scale, doubles, host[0]);
    apply<<<1, 1>>>(floats, Add{}, 1.0f, argc);
    map<negated><<<1, 1>>>(floats);
    defaulted<<<1, 1>>>(ints);
    outer(doubles, host);
    outer<float>(floats, {});
    countdown<128>(ints);
    for (int i = 0; i < argc; ++i) {
        switch (i) {
            case 0: { constexpr int local = 20; fill<int, local><<<1, 1>>>(ints); break; }
            default: fill<int, 21><<<1, 1>>>(ints);
        }
    }
    Runner<long> runner;
    runner.run();
    runner(std::integral_constant<int, 31>{});
    void *arguments[] = {&ints};
    cudaLaunchKernel((void *)fill<int, 40>, gridDim, blockDim, arguments, 0, 0);
    auto pointer = fill<int, 41>;
    pointer<<<1, 1>>>(ints);
    [&] { fill<int, 42><<<1, 1>>>(ints); }();
    dispatch(argc, [&](auto size) { fill<int, decltype(size)::value><<<1, 1>>>(ints); });
    each(ints, std::make_index_sequence<2>{});
    table[argc]<<<1, 1>>>(floats);
}

// ---- A local name hides an outer one, however it is declared.
template <int N, class T> __global__ void typed(T *out) { out[0] = N; }
double *shadowed;
void hiding() {
    [](int *shadowed) { typed<1><<<1, 1>>>(shadowed); }(nullptr);
    { float (*shadowed)[4] = nullptr; typed<2><<<1, 1>>>(*shadowed); }
    { [[maybe_unused]] short *shadowed = nullptr; typed<3><<<1, 1>>>(shadowed); }
    { namespace alias = kernels; alias::reduce<5><<<1, 1>>>(nullptr); }
    typed<6><<<1, 1>>>(shadowed);
}

// ---- Containers and allocations reveal what they hold.
void containers() {
    std::vector<short> list(4);
    auto owned = std::make_unique<long[]>(4);
    shared_ptr<char> shared;
    auto allocated = (unsigned *)malloc(4);
    auto made = new float[4];
    typed<10><<<1, 1>>>(list.data());
    typed<11><<<1, 1>>>(&list[0]);
    typed<12><<<1, 1>>>(owned.get());
    typed<13><<<1, 1>>>(shared.get());
    typed<14><<<1, 1>>>(allocated);
    typed<15><<<1, 1>>>(made);
}

// ---- Functions that run though no call names them.
struct Interface { virtual void run() {} };
template <int N> struct Part { Part() { typed<N, int><<<1, 1>>>(nullptr); } };
template <class T> struct Implicit : Interface, Part<20> {
    Part<21> member;
    ~Implicit() { typed<22, T><<<1, 1>>>(nullptr); }
    void run() { typed<23, T><<<1, 1>>>(nullptr); }
    void operator+=(int) { typed<24, T><<<1, 1>>>(nullptr); }
};
struct Outer {
    struct Nested { void go() { typed<25, int><<<1, 1>>>(nullptr); } };
    friend void befriended(Outer) { typed<26, int><<<1, 1>>>(nullptr); }
};
template <class T> struct Derived : std::runtime_error {
    Derived() : runtime_error("") {}
    void go(T *data) { typed<27><<<1, 1>>>(data); }
};
void implicit() {
    Implicit<float> object;
    object += 1;
    Outer::Nested().go();
    befriended(Outer());
    Derived<long> derived;
    derived.go(nullptr);
}
