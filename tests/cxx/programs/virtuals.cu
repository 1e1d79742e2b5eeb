// Virtual functions, virtual destructors included.
#include "see.h"

#include <new>
#include <type_traits>

__device__ int ended;
struct Size { int width, height; };
struct Shape {
    int built_as = id();
    __device__ virtual ~Shape() { ended = ended * 10 + id(); }
    __device__ virtual int id() const { return 1; }
    __device__ virtual int area(int scale = 2) const = 0;
    __device__ virtual Size grown(Size size, int &calls) { ++calls; return size; }
    __device__ int twice() const { return 2 * area(); }
};
struct Plain { char letter = 'p'; };
struct Named {
    char initial = 'n';
    __device__ virtual int name() { return initial; }
    __device__ virtual Named *self() { return this; }
    __device__ virtual int operator()(int n) { return n; }
    virtual ~Named() = default;
};
struct Square : Plain, Shape, Named {
    short side;
    __device__ Square(int side) : side(side) {}
    __device__ ~Square() { ended = ended * 10 + id(); }
    __device__ int id() const override { return 2; }
    __device__ int area(int scale = 3) const override { return side * side * scale; }
    __device__ int name() override { return side + Named::name(); }
    __device__ Square *self() override { return this; }
};
template <int N> struct Stack final : Square {
    __device__ Stack() : Square(N) {}
    __device__ int id() const { return 3; }
    __device__ Size grown(Size size, int &calls) { return Square::grown({size.width + N, side}, calls); }
    __device__ int operator()(int n) { return n * N; }
};
struct Left : Named { __device__ int name() { return 'l'; } };
struct Right : Named { __device__ int name() { return 'r'; } };
struct Both : Left, Right {};
struct Constant { __device__ virtual int value() const { return 11; } };
__device__ Constant constant;

__global__ void test(long long *out, int one) {
    SEE(sizeof(Shape)); SEE(sizeof(Square)); SEE(sizeof(Both)); SEE(alignof(Named));
    SEE(std::is_abstract_v<Shape>); SEE(std::is_abstract_v<Square>); SEE(std::is_polymorphic_v<Both>);
    SEE(std::is_trivially_copyable_v<Constant>); SEE(std::has_virtual_destructor_v<Left>); SEE(std::is_empty_v<Constant>);
    {
        Square square(3); Stack<5> stack;
        SEE((char *)&square.letter - (char *)&square); SEE((char *)&square.side - (char *)&square);
        Shape &shape = one ? (Shape &)stack : square;
        Named *named = one ? &stack : &square;
        int calls = 0;
        SEE(shape.built_as); SEE(shape.id()); SEE(shape.area()); SEE(stack.area()); SEE(shape.twice()); SEE(shape.Shape::id());
        SEE(shape.grown({1, 2}, calls).width); SEE(calls); SEE(named->name()); SEE(named->self() == named); SEE((*named)(2));
        SEE((shape.*&Shape::id)());
        Square sliced = stack; square = stack;
        SEE(((Shape &)sliced).id()); SEE(((Shape &)square).id()); SEE(square.side);
    }
    SEE(ended);
    Both both;
    Named *parts[] = {(Left *)&both, (Right *)&both};
    SEE(parts[one]->name()); SEE(parts[one - 1]->name()); SEE((&constant + one - 1)->value());

    ended = 0; alignas(Square) char room[sizeof(Square)];
    Shape *placed = new (room) Square(1); placed->~Shape(); SEE(ended);
}
