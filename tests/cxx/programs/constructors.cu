// Which constructor runs, in what order members are built, and where copies are elided.
#include "see.h"

struct Traced {
    int how;
    __device__ Traced() : how(1) {}
    __device__ Traced(int) : how(2) {}
    __device__ explicit Traced(float) : how(3) {}
    __device__ Traced(int, int) : Traced(0) { how += 40; }
    __device__ Traced(const Traced &other) : how(other.how * 10 + 5) {}
    __device__ Traced &operator=(const Traced &other) { how = other.how * 10 + 6; return *this; }
};
struct Stamp { int at; __device__ Stamp(int &clock) : at(++clock) {} };
struct Ordered : Stamp {
    Stamp first, second;
    int last;
    __device__ Ordered(int &clock) : last(++clock), second(clock), first(clock), Stamp(clock) { ++clock; }
};
struct Implicit { Traced single, several[2]; int plain; };
struct Defaulted {
    int a = 1, b;
    Defaulted() = default;
    __device__ Defaulted(int b) : b(b) {}
    __device__ Defaulted(char) : a(7), b(a) {}
};
struct Anchored { const Anchored *self; __device__ Anchored() : self(this) {} Anchored(const Anchored &) = delete; };
struct Members {
    const int fixed;
    int &alias;
    int cells[3];
    __device__ Members(int &n) : fixed(n), alias(n), cells{n, 2}
    {}
};
struct Inheriting : Traced { using Traced::Traced; int extra = 8; };
struct Outside { int n; __device__ Outside(int n = 12); };
__device__ Outside::Outside(int n) : n{n} {}
struct Converts { __device__ operator Traced() const { return Traced(1, 2); } };

__device__ int by_value(Traced t) { return t.how; }
__device__ Traced made() { return 0; }
__device__ Traced from_reference(const Traced &t) { return t; }
__device__ Anchored anchored() { return Anchored(); }

struct Point { int x, y; __device__ Point(int x, int y) : x(x), y(y) {} };
struct Segment { Point end; __device__ Segment(int n) : end({n, 4}) {} };

__global__ void test(long long *out, int one) {
    Traced a, b(1), c(1.0f), d = 1.0f, e{1, 2}, f = {1, 2}, g{}, h = a;
    SEE(a.how); SEE(b.how); SEE(c.how); SEE(d.how); SEE(e.how); SEE(f.how); SEE(g.how); SEE(h.how);
    SEE(static_cast<Traced>(1.0f).how); SEE(((Traced)1).how); SEE(Traced(Traced(Traced())).how);
    SEE(by_value(a)); SEE(by_value(7)); SEE(by_value(made())); SEE(by_value({1, 2})); SEE(from_reference(b).how);
    a = b; SEE(a.how); a = 3; SEE(a.how); a = {}; SEE(a.how); SEE((one ? b : c).how); SEE((one ? b : Traced()).how);
    Traced converted = Converts(); SEE(converted.how);
    Traced array[3] = {5, b}; SEE(array[0].how); SEE(array[1].how); SEE(array[2].how);

    int clock = 0; Ordered ordered(clock);
    SEE(ordered.at); SEE(ordered.first.at); SEE(ordered.second.at); SEE(ordered.last); SEE(clock);
    Implicit original; original.plain = 4; Implicit copy = original;
    SEE(copy.single.how); SEE(copy.several[one].how); SEE(copy.plain);
    original = copy; SEE(original.several[one].how); SEE(Implicit().plain);
    SEE(Defaulted().b); SEE(Defaulted(5).a); SEE(Defaulted('x').b); SEE(Outside().n);
    Anchored place = anchored(); SEE(place.self == &place);
    Members members(clock); members.alias = 0; SEE(members.fixed); SEE(clock); SEE(members.cells[2]);
    Inheriting inheriting(1, 2); SEE(inheriting.how); SEE(inheriting.extra);
    Point point({one, 2}); SEE(point.y); SEE(Point({3, one}).x); SEE(Segment(one).end.y);
}
