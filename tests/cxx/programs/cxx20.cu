// What hipc takes from C++20: template lambdas, and objects as template arguments.
#include "see.h"

template <int... N> struct Indices {};
struct Shape { int rows, columns; __device__ constexpr int size() const { return rows * columns; } };
struct Tiling { Shape tile; short steps[2]; };
template <Shape S> struct Matrix { float cells[S.size()]; };
template <Tiling T> __device__ int step(int i) { return T.steps[i] * T.tile.rows; }
template <auto V> __device__ int columns() { return V.columns; }
template <Shape S> __device__ int calls() { static int count; return ++count; }

struct Figure { __device__ constexpr virtual int sides() const { return 0; } };
struct Square : Figure { __device__ constexpr int sides() const override { return 4; } };
constexpr int sides_of(const Figure &figure) { return figure.sides(); }

__global__ void test(long long *out, int one) {
    auto size = []<class T>(T) { return sizeof(T); }; SEE(size('a')); SEE(size(1.0));
    auto scaled = [&]<int N>(auto value) { return N * value + one; }; SEE(scaled.operator()<3>(5));
    SEE([&]<int... N>(Indices<N...>) { return ((N * one) + ...); }(Indices<1, 2, 4>()));

    constexpr Shape shape = {2, 3};
    SEE(sizeof(Matrix<shape>)); SEE(columns<shape>()); SEE(step<Tiling{shape, {4, 5}}>(one));
    SEE(__is_same(Matrix<shape>, Matrix<Shape{2, 3}>)); SEE(__is_same(Matrix<shape>, Matrix<Shape{3, 2}>));
    calls<shape>(); SEE(calls<Shape{2, 3}>()); SEE(calls<Shape{}>());
    constexpr int sides = sides_of(Square()); SEE(sides);
}
