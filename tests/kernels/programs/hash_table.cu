// Counts keys in an open-addressed table, claiming slots by compare-and-swap.
using Key = unsigned long long;
constexpr Key kEmpty = ~0ull;

struct Slot {
    Key key;
    int count;
    int first;
};

class Table {
public:
    __device__ Table(Slot *slots, unsigned capacity) : slots_(slots), capacity_(capacity) {}

    __device__ Slot *claim(Key key)
    {
        unsigned index = mix(key) % capacity_;
        for (unsigned probes = 0; probes < capacity_; ++probes) {
            Key owner = atomicCAS(&slots_[index].key, kEmpty, key);
            if (owner == kEmpty || owner == key) return slots_ + index;
            if (++index == capacity_) index = 0;
        }
        return nullptr;
    }

private:
    static __device__ Key mix(Key key)
    {
        key = (key ^ key >> 31) * 0x9e3779b97f4a7c15ull;
        return key ^ key >> 29;
    }

    Slot *slots_;
    unsigned capacity_;
};

extern "C" __global__ void count_keys(Slot *slots, unsigned capacity, const Key *keys, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (Slot *slot = Table(slots, capacity).claim(keys[i])) {
        atomicAdd(&slot->count, 1);
        atomicMin(&slot->first, i);
    }
}
