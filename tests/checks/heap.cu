// Each form of `new` and `delete`.
#include "see.h"

#include <cstdlib>
#include <new>

__device__ int ended;
struct Size { int width, height; };
struct Counted { int n = 4; __device__ ~Counted() { ended = ended * 10 + n; } };
struct First { __device__ virtual ~First() { ended = ended * 10 + 1; } };
struct Second { __device__ virtual ~Second() { ended = ended * 10 + 2; } };
struct Both : First, Second { Counted counted; };
struct Pooled {
    int n;
    static __device__ void *operator new(size_t size) { ended = size; return malloc(size); }
    __device__ void operator delete(void *pointer, size_t size) { ended = -size; free(pointer); }
};

__global__ void test(long long *out, int one) {
    int *number = new auto(7), *zeros = new int[3 + one](), *listed = new int[2 + one]{8, 9};
    SEE(*number); SEE(zeros[3]); SEE(listed[1]); SEE(listed[2]);
    delete number; delete[] zeros; ::delete[] listed;
    auto rows = new (std::nothrow) float[one + 1][3]; rows[1][2] = 5; SEE(rows[1][2]); delete[] rows;
    ended = 0; Counted *counted = new Counted[2 + one]; counted[0].n = 1; delete[] counted; SEE(ended);
    Size **table = new Size *[2]; table[1] = new Size{1, 2}; SEE(table[1]->height); delete table[1]; delete[] table;
    ended = 0; Second *second = new Both; delete second; delete (First *)nullptr; SEE(ended);
    Pooled *pooled = new Pooled; SEE(ended); delete pooled; SEE(ended);
    char *bytes = (char *)std::malloc(100); bytes[99] = 3; SEE(bytes[99]); SEE((size_t)bytes % 16); free(bytes); free(nullptr);
    struct alignas(64) Line { int n = 4; __device__ ~Line() { ended += n; } };
    Line *line = new Line, *lines = new Line[one + 1]; SEE((size_t)line % 64); SEE((size_t)lines % 64);
    ended = 0; delete line; delete[] lines; SEE(ended); ::operator delete(::operator new(8), 8);
}
