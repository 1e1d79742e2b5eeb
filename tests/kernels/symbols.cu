// Kernels whose symbols exercise the mangling rules. The vendors' compilers say what the symbols are.
struct Plain { int x; };
typedef struct { float y; } Typedefed;
enum Colour { red, green };
enum class Mode : short { fast = -1, exact };
template <class T, int N> struct Tile { T items[N]; };
template <class T> struct Traits { typedef T Type; static constexpr int width = 2; };
template <class... Ts> struct List {};
namespace outer {
struct Item { struct Part { int z; }; };
template <class T> struct Box { T value; };
namespace inner {
__global__ void nested(Item, Item *, Item::Part *, const Item::Part *, Box<Box<Item>> *) {}
template <class T> __global__ void boxed(Box<T> *, Box<T>, T *) {}
template __global__ void boxed<Item>(Box<Item> *, Box<Item>, Item *);
}
__device__ int counter;
}
__constant__ float weights[4];
__device__ float twice(float x) { return 2 * x; }

__global__ void none() {}
extern "C" __global__ void unmangled(int) {}
__global__ void scalars(bool, char, signed char, unsigned char, short, unsigned short, int, unsigned, long,
                        unsigned long, long long, unsigned long long, float, double) {}
__global__ void pointers(float *, const float *, float *__restrict__, float **, const volatile int *, void *const *) {}
__global__ void overloaded(int *out) { *out = outer::counter + weights[1]; }
__global__ void overloaded(Plain, Typedefed, Colour, Mode, Plain *) {}
__global__ void vectors(float4 *, const float4 *, int2, uchar3 *, dim3) {}
__global__ void arrays(float (*)[4], int matrix[2][3], float (*)(float, float), Tile<Tile<int, 2>, 3> *) {}
__global__ void promises(float (*)(float) noexcept, float (*)(float), void (*)() noexcept(false)) {}
__global__ void many(Plain *, Plain **, Plain ***, Colour *, Colour **, Mode *, Mode **, int *, int **, char *, char **,
                     Colour **, char **) {}

template <class T, int N, bool B, Mode M, unsigned long L> __global__ void values(T *, const T *, Tile<T, N> *) {}
template __global__ void values<double, -3 + 7, true, Mode::fast, 9>(double *, const double *, Tile<double, 4> *);
template <class T> __global__ void dependent(typename Traits<T>::Type *, typename Traits<T>::Type) {}
template __global__ void dependent<float>(float *, float);
template <int N> __global__ void computed(Tile<int, N * 2 + 1> *, float (*)[N], Tile<char, sizeof(int)> *) {}
template __global__ void computed<2>(Tile<int, 5> *, float (*)[2], Tile<char, 4> *);
template <class T, class... Ts> __global__ void packs(T, List<Ts...>, Ts *...) {}
template __global__ void packs<int>(int, List<>);
template __global__ void packs<int, Plain, float>(int, List<Plain, float>, Plain *, float *);
template <float (*F)(float)> __global__ void function(float *x) { *x = F(*x); }
template __global__ void function<twice>(float *);
template <template <class> class C, class T> __global__ void higher(C<T> *) {}
template __global__ void higher<outer::Box, int>(outer::Box<int> *);

struct Record { int key; float weight; __device__ int hash(int) const { return key; } };
__global__ void by_member(float Record::*, int (Record::*)(int) const, char, float Record::*) {}
template <class C, class T> __global__ void by_any_member(C *, T C::*) {}
template __global__ void by_any_member(Record *, int Record::*);
template <float Record::*> __global__ void by_fixed_member(Record *) {}
template __global__ void by_fixed_member<&Record::weight>(Record *);
template <int (Record::*)(int) const> __global__ void by_fixed_method(Record *) {}
template __global__ void by_fixed_method<&Record::hash>(Record *);

__global__ void inner_restrict(float *__restrict__ *a, float **b, const float *const __restrict__ *__restrict__ c,
                               float *__restrict__ d[], int *__restrict__ (*e)[2]) {}
template <class T> __global__ void rows(T **a, T *__restrict__ *b, T *__restrict__ *c) {}
template __global__ void rows(int **, int *__restrict__ *, int *__restrict__ *);
