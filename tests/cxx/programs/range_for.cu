// Range-based for over arrays, classes, ranges found by their namespace, and braced lists.
#include "see.h"

#include <initializer_list>

struct Span {
    int *first, *last;
    __device__ int *begin() const { return first; }
    __device__ int *end() const { return last; }
};
namespace steps {
struct Range { int stop, step; };
struct Stop { int at; };
struct Cursor {
    int at, step;
    __device__ int operator*() const { return at; }
    __device__ void operator++() { at += step; }
    __device__ bool operator!=(Stop stop) const { return at < stop.at; }
};
__device__ Cursor begin(Range r) { return {0, r.step}; }
__device__ Stop end(Range r) { return {r.stop}; }
}
struct Owner {
    int cells[2], *destroyed;
    __device__ ~Owner() { ++*destroyed; }
    __device__ const int *begin() const { return cells; }
    __device__ const int *end() const { return cells + 2; }
};
__device__ Span counted(int *cells, int &calls) { ++calls; return {cells, cells + 3}; }
__device__ int total(std::initializer_list<int> values) {
    int sum = 0;
    for (int v : values) sum += v;
    return sum * 10 + values.size();
}
struct Listed {
    int how;
    __device__ Listed(int, int) : how(1) {}
    __device__ Listed(std::initializer_list<int>) : how(2) {}
    __device__ Listed() : how(3) {}
};

__global__ void test(long long *out, int one) {
    int cells[4] = {1, 2, 3, 4}, grid[2][2] = {{1, 2}, {3, 4}}, calls = 0;
    for (int v : cells) v = 0;
    for (auto &v : cells) v *= 10 * one;
    for (const auto &v : cells) { if (v == 20) continue; if (v == 40) break; SEE(v); }
    for (auto &row : grid) for (double v : row) SEE_REAL(v / 2);
    for (char c : "ab") SEE(c);
    for (int &v : counted(cells, calls)) ++v;
    SEE(calls); SEE(cells[2]); SEE(cells[3]);
    for (int v : Span{cells, cells}) SEE(v);
    for (auto &&v : steps::Range{10 * one, 4}) SEE(v);
    int destroyed = 0;
    for (int v : Owner{{5, 6}, &destroyed}) SEE(v + destroyed);
    SEE(destroyed);

    for (int v : {one, 5, 25}) SEE(v);
    auto list = {1.5, 2.5}; SEE(list.size()); SEE_REAL(list.begin()[one]); SEE(total({one, 'a', 3})); SEE(total({}));
    SEE(Listed(1, 2).how); SEE(Listed{1, 2}.how); SEE(Listed{}.how);
}
