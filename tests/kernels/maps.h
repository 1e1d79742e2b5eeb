// Composing maps `x -> scale * x + offset` is associative and does not commute, so it shows the order of a fold.
#pragma once

struct Map {
    unsigned scale, offset;
};

struct Then {
    __device__ Map operator()(Map f, Map g) const { return {f.scale * g.scale, f.offset * g.scale + g.offset}; }
};

// A thread's own map. `compose` in tests/lanes.py is the model.
#define MAP from_bits<Map>(wide | 1)
