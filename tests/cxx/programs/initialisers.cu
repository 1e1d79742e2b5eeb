// Aggregate, value and list initialisation, brace elision, and default member initialisers.
#include "see.h"

struct Pair { int a, b; };
struct Nested { Pair first; int cells[3]; Pair last; };
struct Named { char name[6]; int id; };
struct Defaults { int a = 4, b = a * 2; float c{1.5f}; int d; };
struct Built { int value; __device__ Built() : value(9) {} __device__ Built(int v) : value(v + 100) {} };
struct Holder { Built built[3]; int after; };
struct Extended : Pair { int c; };
struct Empty {};
__device__ Pair make(int a) { return {a, a + 1}; }
__device__ int sum(Pair p) { return p.a + p.b; }

__global__ void test(long long *out, int one) {
    Nested full = {{1, 2}, {3, 4, 5}, {6, 7}}, flat = {1, 2, 3, 4, 5, 6}, partial = {{one}, {2}}, none = {};
    SEE(full.last.b); SEE(flat.cells[2]); SEE(flat.last.a); SEE(flat.last.b);
    SEE(partial.first.b); SEE(partial.cells[0]); SEE(partial.cells[one]); SEE(partial.last.a); SEE(none.cells[one]);
    Nested mixed = {make(8), 1, 2, 3, full.first}; SEE(mixed.first.b); SEE(mixed.cells[0]); SEE(mixed.last.b);
    int grid[][2] = {1, 2, 3, 4, 5}; SEE(sizeof grid); SEE(grid[2][0]); SEE(grid[2][one]);
    Pair pairs[3] = {1, 2, {3}}; SEE(pairs[0].b); SEE(pairs[one].a); SEE(pairs[2].a);
    int large[100] = {5}; SEE(large[0]); SEE(large[99 * one]);

    char text[] = "abc", padded[8] = "xy", braced[] = {"q"}, lines[2][4] = {"one", "2"};
    SEE(sizeof text); SEE(text[2]); SEE(padded[7 * one]); SEE(sizeof braced); SEE(lines[0][2]); SEE(lines[one][3]);
    Named named[] = {"ab", 1, {"cde", 2}}; SEE(named[0].id); SEE(named[one].name[2]); SEE(named[0].name[5]);

    int zero{}, braces{3}, equals = {4}, parentheses(5); SEE(zero + braces + equals + parentheses);
    SEE(Pair().a); SEE(Pair{}.b); SEE(Pair{1, 2}.b); SEE(sum({3, 4})); SEE(sum({})); SEE(make(one).b);
    Pair copy{full.last}; SEE(copy.b); copy = {8, 9}; SEE(copy.a); copy = {}; SEE(copy.b);
    copy = {1, 2}; copy = {copy.b, copy.a}; SEE(copy.a); SEE(copy.b);
    Pair designated = {.a = 1, .b = 2}, skipped = {.b = 3}; SEE(designated.b); SEE(skipped.a); SEE(skipped.b);

    Defaults plain, given = {10}, value = Defaults(); SEE(plain.b); SEE_REAL(plain.c); SEE(given.b); SEE(given.d);
    SEE(value.d);
    Holder holder = {{1, Built(2)}, 5}; SEE(holder.built[0].value); SEE(holder.built[2].value); SEE(holder.after);
    Extended extended = {{1, 2}, 3}, elided{4, 5, 6}; SEE(extended.b); SEE(extended.c); SEE(elided.b);
    struct { Empty empty; int n; } with_empty = {{}, 3}; SEE(with_empty.n);

    int step = 0, ordered[3] = {++step, ++step * 10, ++step * 100}; SEE(ordered[0] + ordered[1] + ordered[2]);
    for (int i = 0; i < 2 * one; ++i) { int fresh[2] = {}; SEE(fresh[one]); fresh[one] = 5; }
}
