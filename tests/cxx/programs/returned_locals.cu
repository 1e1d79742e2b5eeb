// A returned local is built in place of the result, so it is neither copied nor destroyed on the way.
#include "see.h"

struct Log { int copies, destroyed; };
struct Tracked {
    Log *log;
    Tracked *self = this;
    int value;
    __device__ Tracked(Log *log, int value) : log(log), value(value) {}
    __device__ Tracked(const Tracked &other) : log(other.log), self(other.self), value(other.value) { log->copies++; }
    __device__ ~Tracked() { log->destroyed++; }
};

__device__ Tracked plain(Log *log, int) { Tracked made(log, 1); return made; }
__device__ Tracked constant(Log *log, int) { const Tracked made(log, 2); return (made); }
__device__ Tracked twice(Log *log, int one) {
    Tracked made(log, 3), spare(log, 4);
    if (one) return made;
    made.value++;
    return made;
}
__device__ Tracked either(Log *log, int one) {
    Tracked first(log, 5), second(log, 6);
    if (one) return first;
    return second;
}
__device__ Tracked looping(Log *log, int one) {
    Tracked made(log, 7);
    for (int i = 0;; i++) {
        Tracked other(log, i);
        made.value += other.value;
        if (i == 2 * one) return made;
    }
}
__device__ Tracked parameter(Tracked given) { return given; }
__device__ Tracked passed(Log *log, int) { return parameter(Tracked(log, 8)); }
template <class T> __device__ auto deduced(Log *log, T) { Tracked made(log, 9); return made; }

struct Padded { int wide; char narrow; __device__ Padded() : wide(1), narrow(2) {} };
__device__ Padded padded() { Padded made; made.wide = 10; return made; }

#define OBSERVE(make) { Log log{}; { Tracked got = make(&log, one); SEE(got.value); SEE(got.self == &got); } SEE(log.copies); SEE(log.destroyed); }

__global__ void test(long long *out, int one) {
    OBSERVE(plain) OBSERVE(constant) OBSERVE(twice) OBSERVE(either) OBSERVE(looping) OBSERVE(passed) OBSERVE(deduced)
    OBSERVE([](Log *log, int) { Tracked made(log, 11); return made; })
    Padded both[2] = {padded(), padded()};
    SEE(both[0].wide + both[1].narrow);
}
