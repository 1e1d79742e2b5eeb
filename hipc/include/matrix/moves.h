// PTX's `ldmatrix`, `stmatrix` and `movmatrix`, on targets other than NVIDIA's.
//
// They move 8 x 8 matrices of 16-bit elements. In registers, a lane has the elements 2 member and 2 member + 1 of the
// row `quad`. In shared memory, the lane 8 m + r gives the address of the row r of the matrix m.
#pragma once

namespace __hipc::matrix {

constexpr int ROW_ALIGNMENT = 16;

// The rows that a warp's lanes point to.
struct Rows {
    Lanes<unsigned, 1, true> addresses;

    Rows(const void* own) : addresses(Registers<unsigned, 1>{unsigned(size_t(own))}) {}

    template <class T> T* at(int matrix, int row) const {
        unsigned address = addresses.read(8 * matrix + row, 0);
        if constexpr (__hipc_cpu) __hipc_check_matrix_row(address, ROW_ALIGNMENT);
        return static_cast<T*>(shared_pointer(address));
    }
};

template <int count, bool transposes> Registers<unsigned, count> load_matrices(const void* own_row) {
    Rows rows(own_row);
    Registers<unsigned, count> words;
#pragma unroll
    for (int m = 0; m < count; ++m) {
        if constexpr (transposes) {
            unsigned low = rows.at<uint16_t>(m, 2 * member())[quad()];
            unsigned high = rows.at<uint16_t>(m, 2 * member() + 1)[quad()];
            words.at[m] = high << 16 | low;
        } else {
            words.at[m] = rows.at<unsigned>(m, quad())[member()];
        }
    }
    converge();
    return words;
}

template <int count, bool transposes> void store_matrices(void* own_row, Registers<unsigned, count> words) {
    Rows rows(own_row);
#pragma unroll
    for (int m = 0; m < count; ++m) {
        if constexpr (transposes) {
            rows.at<uint16_t>(m, 2 * member())[quad()] = words.at[m];
            rows.at<uint16_t>(m, 2 * member() + 1)[quad()] = words.at[m] >> 16;
        } else {
            rows.at<unsigned>(m, quad())[member()] = words.at[m];
        }
    }
    converge();
}

unsigned transposed(unsigned word) {
    Lanes<unsigned, 1> words = Registers<unsigned, 1>{word};
    int source = 8 * member() + (quad() >> 1), shift = 16 * (quad() & 1);
    unsigned low = words.read(source, 0) >> shift, high = words.read(source + 4, 0) >> shift;
    return high << 16 | (low & 0xFFFF);
}

}  // namespace __hipc::matrix
