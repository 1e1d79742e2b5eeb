// Binding the parts of arrays, structs and tuple-like classes.
#include "see.h"

#include <tuple>

struct Point { int x; float y; };
struct Derived : Point { static constexpr int ignored = 0; };
struct Bits { int low : 4, high : 4; };
struct Referring { int &target; const int fixed; };
struct Members { int a, b; template <int I> __device__ int get() const { return I ? a - b : a + b; } };
namespace geometry {
struct Free { int cells[2]; };
template <int I> __device__ int &get(Free &free) { return free.cells[1 - I]; }
}
namespace std {
template <> struct tuple_size<Members> { static constexpr int value = 2; };
template <size_t I> struct tuple_element<I, Members> { using type = int; };
template <> struct tuple_size<geometry::Free> { static constexpr int value = 2; };
template <size_t I> struct tuple_element<I, geometry::Free> { using type = int; };
}
__device__ Point make(int &calls) { return {++calls, 0.5f}; }

__global__ void test(long long *out, int one) {
    int cells[2] = {one, 2}, calls = 0;
    auto [a, b] = cells; auto &[c, d] = cells; a = 10; d = 20; SEE(cells[0]); SEE(cells[1]); SEE(b); SEE(c);
    Point point = {3, 4.5f};
    auto [x, y] = point; auto &[rx, ry] = point; const auto &[cx, cy] = point;
    rx = 7; SEE(x); SEE(cx); SEE_REAL(y); SEE_TYPE(rx, int); SEE_TYPE(cy, const float); SEE(&ry == &point.y);
    auto &&[made, half] = make(calls); SEE(made); SEE_REAL(half); SEE(calls);
    auto [dx, dy]{Derived{{8, 9}}}; SEE(dx + dy);
    Bits bits = {1, 2}; auto &[low, high] = bits; low = 15; SEE(bits.low); SEE(high);
    auto [target, fixed] = Referring{calls, 5}; target = fixed; SEE(calls); SEE_TYPE(target, int &);

    auto [sum, difference] = Members{7, 3}; SEE(sum); SEE(difference);
    geometry::Free free = {{1, 2}}; auto &[last, first] = free; last = 6; SEE(free.cells[1]); SEE(first);
    Point points[] = {{1, 2}, {3, 4}};
    for (auto &[px, py] : points) px += py;
    if (auto [px, py] = points[one]; px > py) SEE(px);
    int both[2] = {one, 5};
    auto const &[east, west] = both; SEE(east); SEE(west);
}
