// When destructors run: at the end of a scope, on every jump out of one, and after a full expression.
#include "see.h"

#include <new>

// Reports its number when it is made, and the negative when it is destroyed.
struct Noisy {
    long long *&out;
    int id;
    __device__ Noisy(long long *&out, int id) : out(out), id(id) { SEE(id); }
    __device__ Noisy(const Noisy &other) : out(other.out), id(other.id + 100) { SEE(id); }
    __device__ ~Noisy() { SEE(-id); }
    __device__ explicit operator bool() const { return id % 2; }
};
struct Composite : Noisy {
    Noisy first, second;
    __device__ Composite(long long *&out) : Noisy(out, 10), first(out, 11), second(out, 12) {}
    __device__ ~Composite() { SEE(13); if (id) return; SEE(14); }
};
struct Aggregate { Noisy a, b; };
struct Stepwise {
    int first;
    Noisy second;
    __device__ Stepwise(long long *&out) : first(Noisy(out, 17).id), second(out, 18) {}
};
struct Resets { int &target; __device__ ~Resets() { target = 0; } };

__device__ int leave(long long *&out, int early) {
    Noisy outer(out, 20);
    { Noisy inner(out, 21); if (early) return Noisy(out, 22).id; }
    Noisy late(out, 23);
    return 0;
}
__device__ int result_is_taken_first() { int n = 5; Resets resets{n}; return n; }
__device__ Noisy make(long long *&out, int id) { return Noisy(out, id); }
__device__ int take(Noisy noisy) { return noisy.id; }

__global__ void test(long long *out, int one) {
    { Noisy a(out, 1), b(out, 2); { Noisy c(out, 3); } Noisy d(out, 4); }
    { Noisy array[] = {{out, 5}, {out, 6}, {out, 7}}; }
    { Composite composite(out); }
    { Aggregate aggregate = {{out, 15}, make(out, 16)}; }
    { Stepwise stepwise(out); }
    int n = leave(out, one); SEE(n); n = leave(out, 0); SEE(n); SEE(result_is_taken_first());

    for (Noisy loop(out, 30); loop.id < 33; ++loop.id) {
        Noisy body(out, 35);
        if (loop.id == 30) continue;
        if (loop.id == 30 + one) break;
    }
    n = 41; while (Noisy condition{out, n}) ++n;
    if (Noisy condition{out, 44}) SEE(0); else SEE(45);
    switch (Noisy chosen(out, 46); one) { case 1: { Noisy arm(out, 47); break; } }
    { Noisy a(out, 50); { Noisy b(out, 51); if (one) goto away; } SEE(0); }
away:
    n = 0;
    { back: Noisy repeated(out, 52); if (n++ < one) goto back; }

    make(out, 60); (void)Noisy(out, 61); SEE(62);
    n = (Noisy(out, 63), Noisy(out, 64), 65); SEE(n);
    n = one ? Noisy(out, 66).id : Noisy(out, 67).id;
    n = !one && Noisy(out, 68); n = one && Noisy(out, 69);
    if (Noisy(out, 71)) SEE(72);
    { Noisy original(out, 73); n = take(original); SEE(n); n = take(make(out, 74)); }
    { Noisy chosen = one ? make(out, 75) : make(out, 76); const Noisy &kept = make(out, 77); SEE(78); }

    alignas(Noisy) char storage[sizeof(Noisy)];
    Noisy *placed = new (storage) Noisy(out, 80); SEE(81); placed->~Noisy();
    typedef int Scalar; n.~Scalar();
}
