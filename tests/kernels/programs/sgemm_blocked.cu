// C = alpha * A * B + beta * C, with a tile of results in each thread's registers. The tiles divide the matrices.
namespace gemm {

template <int BM_, int BN_, int BK_, int TM_, int TN_>
struct Shape {
    static constexpr int BM = BM_, BN = BN_, BK = BK_, TM = TM_, TN = TN_;
    static constexpr int kThreads = (BM / TM) * (BN / TN);
    static_assert(BK % 4 == 0 && TN % 4 == 0, "rows move as float4");
};

__device__ __forceinline__ float4 load4(const float *p) { return *reinterpret_cast<const float4 *>(p); }
__device__ __forceinline__ void store4(float *p, float4 v) { *reinterpret_cast<float4 *>(p) = v; }

template <typename S>
__device__ void multiply(int N, int K, float alpha, const float *__restrict__ A, const float *__restrict__ B,
                         float beta, float *__restrict__ C)
{
    __shared__ __align__(16) float As[S::BK][S::BM];  // transposed, so that a thread reads consecutive words
    __shared__ __align__(16) float Bs[S::BK][S::BN];

    const int threadCol = threadIdx.x % (S::BN / S::TN);
    const int threadRow = threadIdx.x / (S::BN / S::TN);
    A += blockIdx.y * S::BM * K;
    B += blockIdx.x * S::BN;
    C += blockIdx.y * S::BM * N + blockIdx.x * S::BN;

    float results[S::TM][S::TN] = {};
    float a[S::TM], b[S::TN];

    for (int k0 = 0; k0 < K; k0 += S::BK) {
#pragma unroll
        for (int pass = 0; pass < S::BM * S::BK / 4 / S::kThreads; ++pass) {
            const unsigned i = pass * S::kThreads + threadIdx.x;
            const int row = i / (S::BK / 4), col = i % (S::BK / 4) * 4;
            const float4 v = load4(&A[row * K + k0 + col]);
            As[col + 0][row] = v.x;
            As[col + 1][row] = v.y;
            As[col + 2][row] = v.z;
            As[col + 3][row] = v.w;
        }
#pragma unroll
        for (int pass = 0; pass < S::BK * S::BN / 4 / S::kThreads; ++pass) {
            const unsigned i = pass * S::kThreads + threadIdx.x;
            const int row = i / (S::BN / 4), col = i % (S::BN / 4) * 4;
            store4(&Bs[row][col], load4(&B[(k0 + row) * N + col]));
        }
        __syncthreads();

#pragma unroll
        for (int k = 0; k < S::BK; ++k) {
            for (int i = 0; i < S::TM; ++i) a[i] = As[k][threadRow * S::TM + i];
            for (int j = 0; j < S::TN; ++j) b[j] = Bs[k][threadCol * S::TN + j];
            for (int i = 0; i < S::TM; ++i)
                for (int j = 0; j < S::TN; ++j) results[i][j] += a[i] * b[j];
        }
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < S::TM; ++i) {
#pragma unroll
        for (int j = 0; j < S::TN; j += 4) {
            float *target = &C[(threadRow * S::TM + i) * N + threadCol * S::TN + j];
            float4 c = load4(target);
            c.x = alpha * results[i][j + 0] + beta * c.x;
            c.y = alpha * results[i][j + 1] + beta * c.y;
            c.z = alpha * results[i][j + 2] + beta * c.z;
            c.w = alpha * results[i][j + 3] + beta * c.w;
            store4(target, c);
        }
    }
}

using Medium = Shape<64, 64, 8, 8, 8>;

}  // namespace gemm

extern "C" __global__ void __launch_bounds__(gemm::Medium::kThreads)
sgemm_blocked(int N, int K, float alpha, const float *__restrict__ A, const float *__restrict__ B, float beta,
              float *__restrict__ C)
{
    gemm::multiply<gemm::Medium>(N, K, alpha, A, B, beta, C);
}
