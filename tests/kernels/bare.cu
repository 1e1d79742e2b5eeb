// Each warp function under its name without `_sync`.
#include "lanes.h"

KERNEL(bare) {
    int same;
    out[0] = __shfl(v, warpSize - 1);
    out[1] = __shfl_up(v, 1);
    out[2] = __shfl_down(wide, 2, 8);
    out[3] = __shfl_xor(v, warpSize / 2);
    out[4] = __ballot(v & 1);
    out[5] = __any(lane == warpSize - 1);
    out[6] = __all(lane != warpSize - 1);
    out[7] = __match_any(v & 1);
    out[8] = __match_all(rank / warpSize, &same);
    if (lane & 1) out[9] = __shfl_xor(v, 2);
}
