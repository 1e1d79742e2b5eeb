// Single and multiple inheritance, hiding, and conversions between bases and derived classes.
#include "see.h"

struct Left {
    int left = 1;
    __device__ int name() const { return 10; }
    __device__ int add(int n) const { return left + n; }
};
struct Right {
    double right = 2;
    __device__ int name() const { return 20; }
    __device__ void scale(int k) { right *= k; }
};
struct Both : Left, Right {
    int own = 3;
    __device__ int name() const { return Left::name() + Right::name(); }
    __device__ int add(double) const { return -1; }
};
struct Unhiding : Left { using Left::add; __device__ int add(double) const { return -2; } };
struct Deeper : Both { int left = 4; };
class Private : Right { public: using Right::scale; __device__ int get() const { return right; } };
struct Guarded { protected: int secret = 5; typedef short Small; enum { constant = 6 }; };
struct Opens : Guarded { __device__ int get() const { return secret + sizeof(Small) + constant; } };

struct Top { int n; };
struct ViaA : Top {}; struct ViaB : Top {};
struct Diamond : ViaA, ViaB {};

template <class Derived> struct Twice {
    __device__ int twice() const { return 2 * static_cast<const Derived *>(this)->once(); }
};
struct Concrete : Right, Twice<Concrete> { int n = 21; __device__ int once() const { return n; } };

__device__ double read(const Right &r) { return r.right; }
__device__ int sliced(Left l) { return l.name() + l.left; }

__global__ void test(long long *out, int one) {
    Both both; both.scale(4 * one);
    SEE(both.left); SEE(both.right); SEE(both.own); SEE(both.name()); SEE(both.Right::name()); SEE(read(both));
    SEE(both.add(1)); SEE(both.Left::add(1)); SEE(Unhiding().add(1)); SEE(Unhiding().add(1.0)); SEE(sliced(both));

    Right *right = &both; SEE((char *)right - (char *)&both); SEE(right == &both); SEE(right->name());
    SEE(static_cast<Both *>(right)->own); SEE(static_cast<Both &>(*right).own); SEE(((Both *)right)->own);
    SEE((char *)reinterpret_cast<Right *>(&both) - (char *)&both); SEE((one ? &both : right)->name());
    Both *null = one ? nullptr : &both; right = null; SEE(right == nullptr); SEE(static_cast<Both *>(right) == nullptr);
    Right copy = both; copy.scale(2); SEE(both.right);
    static_cast<Right &>(both) = copy; SEE(both.right); SEE(both.own);

    Deeper deeper; SEE(deeper.left); SEE(deeper.Both::left); SEE(read(deeper)); SEE(deeper.name());
    Private hidden; hidden.scale(3); SEE(hidden.get()); SEE(Opens().get());
    Diamond diamond; diamond.ViaA::n = 1; diamond.ViaB::n = 2;
    SEE(static_cast<ViaB &>(diamond).n); SEE(static_cast<Top *>(static_cast<ViaA *>(&diamond))->n); SEE(sizeof diamond);
    SEE(Concrete().twice());
}
