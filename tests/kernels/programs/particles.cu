// Structures as arguments and in memory, with padding, nesting, an array member and small scalars beside them.
enum class Boundary : unsigned char { Open, Reflect, Wrap };

struct Box {
    float low[3], high[3];
};

struct Settings {
    Boundary boundary;
    double dt;
    Box box;
    short steps;
};

typedef struct {
    float position[3];
    float velocity[3];
    bool frozen;
    unsigned short hits;
} Particle;

__device__ bool confine(float &x, float &v, float low, float high, Boundary boundary)
{
    if (x >= low && x <= high) return false;
    switch (boundary) {
    case Boundary::Reflect:
        x = 2 * (x < low ? low : high) - x;
        v = -v;
        break;
    case Boundary::Wrap:
        x += x < low ? high - low : low - high;
        break;
    default:
        return false;
    }
    return true;
}

extern "C" __global__ void advance(signed char axis, Settings settings, bool thaw, Particle *particles, size_t count)
{
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i >= count) return;
    Particle p = particles[i];
    if (p.frozen && !thaw) return;
    while (settings.steps-- > 0) {
        p.position[axis] += p.velocity[axis] * settings.dt;
        p.hits += confine(p.position[axis], p.velocity[axis], settings.box.low[axis], settings.box.high[axis],
                          settings.boundary);
    }
    particles[i] = p;
}
