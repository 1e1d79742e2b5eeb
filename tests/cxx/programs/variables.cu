// Device and constant variables, static locals, and the constants of host code.
#include "see.h"

struct Entry { char key; double weight; short cells[2]; };
struct Built { int n; __device__ constexpr Built(int n) : n(n * 2) {} };
const int host_constant = 12;
static const float host_real = 0.25f;
constexpr Entry host_entry = {'h', 1.5, {1, 2}};

__device__ int zeroed[4], counter = host_constant;
__device__ Entry entries[] = {{'a', 0.5, {1}}, {'b'}, host_entry};
__device__ int *pointer = &zeroed[2];
__device__ const char *names[] = {"zero", "one"};
__device__ char text[8] = "abc";
__device__ Built built(21);
__device__ union { float real; unsigned bits; } pun = {1.0f};
__device__ struct { unsigned a : 3; int b : 7; } bits = {5, -9};
__constant__ float weights[2][2] = {{1, 2}, {3, host_real}};
static __device__ constexpr int squares[] = {0, 1, 4, 9};
namespace inner { __device__ long counter = -1; }
extern __device__ int declared_first;
__device__ int declared_first = 3;

__device__ int next_id() { static int id = 100; return id++; }
__device__ int other_id() { static int id; return id++; }
__device__ int lookup(int i) { static const int table[] = {5, 6, 7}; return table[i]; }

__global__ void test(long long *out, int one) {
    SEE(host_constant); SEE_REAL(host_real); SEE(host_entry.key); SEE(zeroed[3 * one]); SEE(counter++); SEE(counter);
    SEE(entries[0].cells[0]); SEE(entries[one].key); SEE_REAL(entries[one].weight); SEE_REAL(entries[2 * one].weight);
    *pointer = 8; SEE(zeroed[2]); SEE(names[one][2]); SEE(text[one]); SEE(text[7]); SEE(built.n); SEE(pun.bits);
    SEE(bits.a); SEE(bits.b); SEE_REAL(weights[one][one]);
    SEE(squares[3 * one]); SEE(inner::counter); SEE(declared_first);
    next_id(); SEE(next_id()); SEE(other_id()); SEE(lookup(one));
}
