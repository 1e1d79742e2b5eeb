// Each program here checks its own results, and prints "passed".
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define CHECK(...)                                                          \
    do {                                                                    \
        if (!(__VA_ARGS__)) {                                               \
            printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__); \
            exit(1);                                                        \
        }                                                                   \
    } while (0)

template <class T> T *on_device() {
    void *memory;
    CHECK(cudaMalloc(&memory, 64 * sizeof(T)) == cudaSuccess);
    return (T *)memory;
}

template <class T> T fetch(const T *address) {
    T value;
    CHECK(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost) == cudaSuccess);
    return value;
}
