// Operations that C++ leaves undefined and that GPU code relies on.
#include "lanes.h"

KERNEL(shifts) {
    unsigned count = rank;
    out[0] = (1u << count) - 1;
    out[1] = v >> count;
    out[2] = (int)v >> count;
    out[3] = wide << count;
    out[4] = (long long)wide >> count;
}

KERNEL(saturation) {
    float value = from_bits<float>(v);
    out[0] = (int)value;
    out[1] = (unsigned)value;
    out[2] = (int)(double)value;
}
