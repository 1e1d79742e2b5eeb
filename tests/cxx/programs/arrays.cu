// Arrays of several dimensions, their decay, and references and pointers to them.
#include "see.h"

typedef int Row[3];
struct Wrapped { short cells[2][2]; };
__device__ int corner(int grid[][3], int rows) { return grid[rows - 1][2] + sizeof(grid); }
__device__ int total(const int (&row)[3]) { return row[0] + row[1] + row[2]; }
__device__ Row *second(Row *rows) { return rows + 1; }
__device__ int (&first(int (&grid)[2][3]))[3] { return grid[0]; }
__device__ Wrapped doubled(Wrapped w) { for (int i = 0; i < 4; ++i) w.cells[i / 2][i % 2] *= 2; return w; }

__global__ void test(long long *out, int one) {
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    SEE(grid[one][2]); SEE(**grid); SEE(*grid[1]); SEE((*(grid + one))[1]); SEE(corner(grid, 2)); SEE(total(grid[one]));
    SEE(sizeof grid); SEE(sizeof grid[0]); SEE(sizeof(grid + 0)); SEE(sizeof *&grid); SEE(sizeof(int[4][5]));
    SEE(sizeof(int *[4])); SEE(sizeof(int (*)[4])); SEE(sizeof(0, grid)); SEE(sizeof(one ? grid : grid));
    SEE_TYPE(&grid, int (*)[2][3]); SEE_TYPE(grid[0], int (&)[3]); SEE_TYPE(+grid, int (*)[3]);
    int (*row)[3] = grid; ++row; SEE((*row)[0]); SEE(row[-1][1]); SEE((*second(grid))[2]); SEE(row - grid);
    first(grid)[1] = 20; SEE(grid[0][1]); SEE((char *)(&grid + 1) - (char *)grid);

    int cube[2][3][4];
    for (int i = 0; i < 24 * one; ++i) cube[i / 12][i / 4 % 3][i % 4] = i * i;
    SEE(cube[1][2][3]); SEE(cube[one][0][one]); SEE(&cube[1][1] - &cube[1][0]);

    const int count = 2 + 3; constexpr int twice = count * 2;
    char sized[count][twice]; SEE(sizeof sized);
    long counted[] = {1, 2, 3, 4, 5,}; SEE(sizeof counted / sizeof *counted);
    Row rows[] = {{1}, {2, 3}}; SEE(sizeof rows); SEE(rows[one][1]); SEE(rows[0][2 * one]);
    const Row fixed = {7, 8, 9}; SEE_TYPE(fixed[0], const int &); SEE(fixed[one]);

    Wrapped w = {{{1, 2}, {3, 4}}}, copy = doubled(w);
    SEE(w.cells[1][one]); SEE(copy.cells[1][one]); SEE(doubled(copy).cells[one][0]);
    w = copy; copy.cells[0][0] = 0; SEE(w.cells[0][0]);
}
