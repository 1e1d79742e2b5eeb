// A sparse matrix in CSR form times a vector, with eight threads for each row.
#define GROUP 8

extern "C" __global__ void spmv(int rows, const int *__restrict__ offsets, const int *__restrict__ columns,
                                const double *__restrict__ entries, const double *__restrict__ x,
                                double *__restrict__ y)
{
    const int thread = blockDim.x * blockIdx.x + threadIdx.x;
    const int row = thread / GROUP, member = thread % GROUP;

    double sum = 0.0;
    if (row < rows)
        for (int j = offsets[row] + member; j < offsets[row + 1]; j += GROUP) sum += entries[j] * __ldg(&x[columns[j]]);

    for (int offset = GROUP / 2; offset > 0; offset >>= 1) sum += __shfl_down_sync(0xffffffff, sum, offset, GROUP);
    if (row < rows && member == 0) y[row] = sum;
}
