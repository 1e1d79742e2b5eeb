// All-pairs gravity. A body's mass is in w, and the bodies pass through dynamic shared memory a tile at a time.
__device__ float3 attract(float4 self, float4 other, float3 acceleration, float softening)
{
    float3 r = {other.x - self.x, other.y - self.y, other.z - self.z};
    float inverse = rsqrtf(r.x * r.x + r.y * r.y + r.z * r.z + softening);
    float strength = other.w * inverse * inverse * inverse;
    acceleration.x += r.x * strength;
    acceleration.y += r.y * strength;
    acceleration.z += r.z * strength;
    return acceleration;
}

extern "C" __global__ void accelerate(const float4 *bodies, float3 *velocities, int n, float dt, float softening)
{
    extern __shared__ float4 tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 self = bodies[min(i, n - 1)];
    float3 acceleration = {0.0f, 0.0f, 0.0f};

    for (int start = 0; start < n; start += blockDim.x) {
        int j = start + threadIdx.x;
        tile[threadIdx.x] = j < n ? bodies[j] : make_float4(0.0f, 0.0f, 0.0f, 0.0f);
        __syncthreads();
#pragma unroll 4
        for (int k = 0; k < blockDim.x; k++) acceleration = attract(self, tile[k], acceleration, softening);
        __syncthreads();
    }
    if (i < n) {
        velocities[i].x += acceleration.x * dt;
        velocities[i].y += acceleration.y * dt;
        velocities[i].z += acceleration.z * dt;
    }
}
