// Both halves must agree on which lambda is which, and on where each capture lies.
#include <algorithm>

#include "check.h"

template <class F> __global__ void call(F f) { f(threadIdx.x); }
template <class F> void for_each(int count, F f) { call<<<1, count>>>(f); }

template <class T> void fill(T *out, T value) {
    for_each(2, [=] __device__(int i) { out[i] = value; });
}

struct Scaler {
    int factor;
    void scale(int *data) {
        int factor = this->factor;
        for_each(1, [=] __device__(int i) { data[i] *= factor; });
    }
};

int main() {
    int *out = on_device<int>();
    int unused[] = {2, 1};
    std::sort(unused, unused + 2, [](int a, int b) { return a < b; });

    char small = 1;
    double large = 20;
    const int constant = 300;
    int shadowed = -1;
    auto first = [=] __device__(int i) {
        int shadowed = 4000;
        out[i] = small + large + constant + shadowed + __popc(0);
    };
    auto second = [=, extra = 5] __host__ __device__(int i) { out[i] = extra + shadowed; };
    for_each(1, second);
    CHECK(fetch(out) == 4);
    for_each(1, first);
    CHECK(fetch(out) == 4321);

    auto inner = [=] __device__(int i) { return large + small + i; };
    for_each(2, [=] __device__(int i) { out[i] = inner(i); });
    CHECK(fetch(out + 1) == 22);

    double *reals = on_device<double>();
    fill(out, 3);
    fill(reals, 0.5);
    CHECK(fetch(out + 1) == 3 && fetch(reals + 1) == 0.5);
    Scaler{7}.scale(out);
    CHECK(fetch(out) == 21);
    puts("passed");
}
