// What the host's compiler sees before a CUDA or HIP file: the keywords, what rewritten code calls, and registration.
#pragma once

// These stay in the preprocessed text, where the rewriting finds them and then takes them out. A stub must keep its
// own symbol and its own code, so it is neither inlined nor merged with another.
#ifdef __clang__
#define __global__ __attribute__((noinline)) __global__
#else
#define __global__ __attribute__((noipa)) __global__
#endif
#define __device__ __device__
#define __host__ __host__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __noinline__ __noinline__

struct CUstream_st;

namespace __hipc {
static CUstream_st *default_stream;  // of this file's launches
}

#ifdef __HIP__
#include "hipc_keywords.h"
#include "vector_types.h"
#else
#include "cuda_runtime.h"
#endif

// nvcc's and hipcc's own headers include these, and programs have come to rely on that.
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdlib>
#include <new>
#include <utility>

#include "hipc_math.h"
#include "hipc_program.h"

// Each stub names this, and hipc then puts the stub's own symbol in its place.
extern "C" __attribute__((visibility("default"))) void __hipc_this_kernel();

namespace __hipc {

static inline void configure(dim3 grid, dim3 block, size_t shared = 0, CUstream_st *stream = nullptr,
                             const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
    if (!stream) stream = default_stream;
    hipcConfiguration configuration{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared, stream, file, line};
    hipcPushConfiguration(&configuration);
}

template <class... Arguments> void launch(void (*stub)(), const Arguments &...arguments) {
    void *addresses[] = {(void *)__builtin_addressof(arguments)..., nullptr};
    size_t sizes[] = {sizeof(Arguments)..., 0};
    hipcLaunch((const void *)stub, addresses, sizes, sizeof...(Arguments));
}

template <size_t Number, class Lambda> struct Numbered : Lambda {
    constexpr Numbered(const Lambda &lambda) : Lambda(lambda) {}
};
template <size_t Number, class Lambda> constexpr Numbered<Number, Lambda> numbered(const Lambda &lambda) {
    return lambda;
}

template <class T> T &managed(T &shadow) { return *(T *)hipcManagedAddress((const void *)&shadow); }

[[noreturn]] inline void called_on_host(const char *name, const char *file = __builtin_FILE(),
                                        int line = __builtin_LINE()) {
    fflush(stdout);
    fprintf(stderr, "%s:%d: error: host code called '%s', which can run only on the device\n", file, line, name);
    abort();
}

// hipc appends these tables to the file's assembly. The files whose device code is linked share one image.
struct Image {
    hipcModule *module;
    const void *data;
    size_t size;
};
struct Entry {
    const void *on_host;
    const char *symbol;
};
struct File {
    Image *image;
    const Entry *entries;  // the kernels, and then the variables
    size_t kernel_count, variable_count, shares_memory;
};
extern "C" __attribute__((visibility("hidden"))) const File __hipc_file;

// This runs before the program's own static constructors, which may launch kernels.
__attribute__((constructor(101))) static void register_file() {
    const File &file = __hipc_file;
    Image &image = *file.image;
    if (file.shares_memory) hipcShareMemory();
    if (!image.module) image.module = hipcRegisterModule(image.data, image.size);
    for (size_t i = 0; i < file.kernel_count + file.variable_count; ++i) {
        auto enter = i < file.kernel_count ? hipcRegisterKernel : hipcRegisterVariable;
        enter(image.module, file.entries[i].on_host, file.entries[i].symbol);
    }
}

__attribute__((destructor(101))) static void unregister_file() {
    Image &image = *__hipc_file.image;
    if (image.module) hipcUnregisterModule(image.module);
    image.module = nullptr;
}

}  // namespace __hipc
