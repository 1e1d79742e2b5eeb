// The SHA-256 digest of messages short enough for one block, one for each thread.
typedef unsigned char u8;
typedef unsigned int u32;

#define ROTR(x, n) (((x) >> (n)) | ((x) << (32 - (n))))
#define CHOOSE(x, y, z) (((x) & (y)) ^ (~(x) & (z)))
#define MAJORITY(x, y, z) (((x) & (y)) ^ ((x) & (z)) ^ ((y) & (z)))
#define SUM0(x) (ROTR(x, 2) ^ ROTR(x, 13) ^ ROTR(x, 22))
#define SUM1(x) (ROTR(x, 6) ^ ROTR(x, 11) ^ ROTR(x, 25))
#define SIGMA0(x) (ROTR(x, 7) ^ ROTR(x, 18) ^ ((x) >> 3))
#define SIGMA1(x) (ROTR(x, 17) ^ ROTR(x, 19) ^ ((x) >> 10))

__constant__ u32 K[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

extern "C" __global__ void sha256(u32 *digests, const u8 *messages, const int *lengths, int stride)
{
    const int id = blockIdx.x * blockDim.x + threadIdx.x;
    const u8 *message = messages + id * stride;
    const int length = lengths[id];

    u32 w[16];
#pragma unroll
    for (int i = 0; i < 16; i++) {
        u32 word = 0;
#pragma unroll 1
        for (int j = 4 * i; j < 4 * i + 4; j++) word = word << 8 | (j < length ? message[j] : j == length ? 0x80 : 0);
        w[i] = word;
    }
    w[15] = length * 8;

    const u32 initial[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                            0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    u32 a = initial[0], b = initial[1], c = initial[2], d = initial[3];
    u32 e = initial[4], f = initial[5], g = initial[6], h = initial[7];

#pragma unroll
    for (int i = 0; i < 64; i++) {
        if (i >= 16) w[i & 15] += SIGMA1(w[(i - 2) & 15]) + w[(i - 7) & 15] + SIGMA0(w[(i - 15) & 15]);
        u32 t1 = h + SUM1(e) + CHOOSE(e, f, g) + K[i] + w[i & 15];
        u32 t2 = SUM0(a) + MAJORITY(a, b, c);
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }

    const u32 state[8] = {a, b, c, d, e, f, g, h};
    for (int i = 0; i < 8; i++) digests[id * 8 + i] = __byte_perm(initial[i] + state[i], 0, 0x0123);
}
