// What the code that hipc generates for a program's host half calls in the runtime. Programs do not call it themselves.
#pragma once

#include <stddef.h>

struct CUstream_st;
struct hipcModule;

extern "C" {

// A file's constructor registers its device code, and then each kernel and variable by its address on the host.
//
// `image` is the result of `hipc.runtime.images.pack`, at any alignment. It holds the code for each architecture (PTX,
// an AMD code object, or a shared library for the CPU) and the signatures. `symbol` is the name in the device
// code. Both must stay valid until the module is unregistered.
hipcModule* hipcRegisterModule(const void* image, size_t size);
void hipcRegisterKernel(hipcModule* module, const void* stub, const char* symbol);
void hipcRegisterVariable(hipcModule* module, const void* variable, const char* symbol);
void hipcUnregisterModule(hipcModule* module);  // before a shared library is unloaded

// `kernel<<<grid, block, shared, stream>>>(arguments)` pushes its configuration and then calls the stub. Each thread
// has a stack of them, since an argument may itself launch a kernel.
struct hipcConfiguration {
    unsigned grid[3], block[3];
    size_t shared;
    CUstream_st* stream;
    const char* file;  // of the launch, for reports
    int line;
};
void hipcPushConfiguration(const hipcConfiguration* configuration);

// A stub's body: pops a configuration and launches. An error is left for `cudaGetLastError`. `sizes` has the size of
// each argument as the host compiler sees it, and the program stops if the device code disagrees.
void hipcLaunch(const void* stub, void** arguments, const size_t* sizes, size_t count);

// Where host code finds a registered `__managed__` variable.
void* hipcManagedAddress(const void* variable);

// On the CPU, lets host code use device memory and kernels use host memory, as Thrust's C++ back end does.
void hipcShareMemory(void);
}
