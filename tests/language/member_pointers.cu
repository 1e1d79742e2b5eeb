// Pointers to data members and to member functions.
#include "see.h"

struct Base { int first; };
struct Point : Base {
    int x, y;
    __device__ int sum(int k) const { return x + y + k; }
    __device__ int difference(int k) const { return x - y + k; }
};
template <int Point::*Member> __device__ int read(const Point &p) { return p.*Member; }
template <class C, class T> __device__ T &member(C &object, T C::*which) { return object.*which; }

__global__ void test(long long *out, int one) {
    Point point = {{1}, 20, 3}, *pointer = &point;
    int Point::*field = one ? &Point::y : &Point::x, Point::*none = nullptr;
    SEE(point.*field); pointer->*field = 4; SEE(point.y); SEE(field == &Point::x); SEE(!none);
    field = &Base::first; SEE(point.*field); SEE(!field); SEE(read<&Point::x>(point)); SEE(++member(point, &Point::x));
    int (Point::*method)(int) const = one ? &Point::difference : &Point::sum;
    SEE((point.*method)(100)); SEE((pointer->*&Point::sum)(100));
}
