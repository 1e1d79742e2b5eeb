/* Stands in for libcuda.so.1, or with -DHIP for libamdhip64.so. Its device memory is the heap, seen through a shifted
   address so that a host address in a device's place is caught. One kernel is
   step(char c, const int* in, int* out, double d), which sets out[i] = in[i] + c + d + counter in order of i.
   In gather(Rows rows), struct Rows { const int** table; int* out; }, out[i] = table[i][0] + *bias, and then
   table[i] and bias each move on by one element.

   With -DVENDOR_HEADER it includes the vendor's header, so that the compiler checks each definition against it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HIP
#define NAME(cuda, hip) hip
#define END ((void*)3)
#else
#define NAME(cuda, hip) cuda
#define END ((void*)0)
#endif

#if defined(VENDOR_HEADER) && defined(HIP)
#include <hip/hip_runtime_api.h>
typedef hipError_t Status;
typedef hipModule_t Module;
typedef hipFunction_t Function;
typedef hipStream_t Stream;
typedef hipDeviceptr_t Address;
#elif defined(VENDOR_HEADER)
#include <cuda.h>
typedef CUresult Status;
typedef CUmodule Module;
typedef CUfunction Function;
typedef CUstream Stream;
typedef CUdeviceptr Address;
#else
typedef int Status, CUdevice, CUdevice_attribute, CUfunction_attribute, CUjit_option;
typedef void *Module, *Function, *Stream, *Address, *CUcontext;
#endif

enum { INVALID_VALUE = 1, NO_DEVICE = 100, INVALID_CONTEXT = 201, INVALID_PTX = 218, NOT_FOUND = 500,
       ILLEGAL_ADDRESS = 700 };
#define SHIFT (1ull << 60)
#define HOST(address) ((void*)((uintptr_t)(address) - SHIFT))
#define DEVICE(pointer) ((Address)((uintptr_t)(pointer) + SHIFT))
#define ON_DEVICE(address) ((uintptr_t)(address) >= SHIFT)

int devices = 1, allocations, modules, counter, fault, contexts = NAME(0, 1), shared_allowed = 48 << 10;
int waits;
Stream last_stream;
unsigned shape[7];
int* bias;

Status NAME(cuInit, hipInit)(unsigned flags) { return flags ? INVALID_VALUE : devices ? 0 : NO_DEVICE; }
Status NAME(cuDeviceGetCount, hipGetDeviceCount)(int* count) { return *count = devices, 0; }
Status NAME(cuCtxSynchronize, hipDeviceSynchronize)(void) { return waits++, fault; }
Status NAME(cuModuleUnload, hipModuleUnload)(Module module) { return modules--, 0; }
Status NAME(cuMemFree_v2, hipFree)(Address address) { return free(HOST(address)), allocations--, 0; }

Status NAME(cuModuleGetFunction, hipModuleGetFunction)(Function* function, Module module, const char* name) {
    if (!strcmp(name, "gather")) return *function = (Function)DEVICE(&bias), 0;
    return *function = (Function)DEVICE(shape), HOST(module) == &modules && !strcmp(name, "step") ? 0 : NOT_FOUND;
}

Status NAME(cuModuleGetGlobal_v2, hipModuleGetGlobal)(Address* address, size_t* size, Module module, const char* name) {
    if (!strcmp(name, "bias")) return *address = DEVICE(&bias), *size = sizeof bias, 0;
    return *address = DEVICE(&counter), *size = sizeof counter, strcmp(name, "counter") ? NOT_FOUND : 0;
}

Status NAME(cuMemAlloc_v2, hipMalloc)(Address* address, size_t size) {
    if (!contexts || !size) return INVALID_VALUE;
    return *address = DEVICE(aligned_alloc(256, (size + 255) & ~255)), allocations++, 0;
}

Status NAME(cuMemcpyHtoD_v2, hipMemcpyHtoD)(Address to, NAME(const void*, void*) from, size_t size) {
    return ON_DEVICE(to) && !ON_DEVICE(from) ? memcpy(HOST(to), from, size), 0 : INVALID_VALUE;
}

Status NAME(cuMemcpyDtoH_v2, hipMemcpyDtoH)(void* to, Address from, size_t size) {
    return ON_DEVICE(from) && !ON_DEVICE(to) ? memcpy(to, HOST(from), size), 0 : INVALID_VALUE;
}

static int gather(unsigned threads, void** rows) {
    if (!ON_DEVICE(rows[0]) || !ON_DEVICE(rows[1]) || !ON_DEVICE(bias)) return ILLEGAL_ADDRESS;
    int **table = HOST(rows[0]), *out = HOST(rows[1]);
    for (unsigned i = 0; i < threads; i++) {
        if (!ON_DEVICE(table[i])) return ILLEGAL_ADDRESS;
        out[i] = *(int*)HOST(table[i]++) + *(int*)HOST(bias);
    }
    return bias++, 0;
}

Status NAME(cuLaunchKernel, hipModuleLaunchKernel)(Function function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
        unsigned by, unsigned bz, unsigned shared, Stream stream, void** parameters, void** extra) {
    struct { char c; int *in, *out; double d; } arguments;
    last_stream = stream;
    if (HOST(function) == &bias) return fault = gather(bx, extra[1]), 0;
    if (HOST(function) != shape || parameters || !contexts || NAME(shared > shared_allowed, 0)) return INVALID_VALUE;
    if (extra[0] != (void*)1 || extra[2] != (void*)2 || extra[4] != END) return INVALID_VALUE;
    if (*(size_t*)extra[3] != sizeof arguments) return INVALID_VALUE;
    memcpy(&arguments, extra[1], sizeof arguments);
    memcpy(shape, (unsigned[]){gx, gy, gz, bx, by, bz, shared}, sizeof shape);
    if (!ON_DEVICE(arguments.in) || !ON_DEVICE(arguments.out)) return fault = ILLEGAL_ADDRESS, 0;
    for (unsigned i = 0; i < bx; i++)
        ((int*)HOST(arguments.out))[i] = ((int*)HOST(arguments.in))[i] + arguments.c + arguments.d + counter;
    return 0;
}

Status NAME(cuLaunchCooperativeKernel, hipModuleLaunchCooperativeKernel)(Function function, unsigned gx, unsigned gy,
        unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, Stream stream, void** parameters) {
    int *in = *(int**)parameters[1], *out = *(int**)parameters[2];
    if (HOST(function) != shape || !contexts || !ON_DEVICE(in) || !ON_DEVICE(out)) return INVALID_VALUE;
    for (unsigned i = 0; i < bx; i++)
        ((int*)HOST(out))[i] = ((int*)HOST(in))[i] * *(char*)parameters[0] * *(double*)parameters[3];
    return 0;
}

#ifdef HIP
Status hipGetDevice(int* device) { return *device = 0, 0; }
Status hipSetDevice(int device) { return device ? INVALID_VALUE : 0; }
const char* hipGetErrorName(Status status) { return status == NO_DEVICE ? "hipErrorNoDevice" : "hipErrorOther"; }

Status hipModuleLoadData(Module* module, const void* image) {
    if (memcmp(image, "\177ELF", 4)) return INVALID_VALUE;
    return *module = (Module)DEVICE(&modules), modules++, 0;
}
#else
int context_device;

Status cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, 0; }
Status cuCtxGetDevice(CUdevice* device) { return *device = context_device, contexts ? 0 : INVALID_CONTEXT; }
Status cuCtxGetCurrent(CUcontext* context) { return *context = contexts ? (CUcontext)DEVICE(&contexts) : 0, 0; }
Status cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) { return *context = (CUcontext)DEVICE(&contexts), 0; }
Status cuCtxPushCurrent_v2(CUcontext context) { return HOST(context) == &contexts ? contexts++, 0 : INVALID_CONTEXT; }
Status cuCtxPopCurrent_v2(CUcontext* context) { return contexts--, 0; }

Status cuModuleLoadDataEx(Module* module, const void* image, unsigned count, CUjit_option* options, void** values) {
    if (!contexts) return INVALID_CONTEXT;
    if (count != 2 || options[0] != 5 || options[1] != 6) return INVALID_VALUE;
    if (!strstr(image, "frobnicate")) return *module = (Module)DEVICE(&modules), modules++, 0;
    snprintf(values[0], (size_t)values[1], "line 9; error : Not a name of any known instruction: 'frobnicate'\nfatal\33");
    return INVALID_PTX;
}

Status cuGetErrorName(Status status, const char** name) {
    *name = status == NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : status == INVALID_PTX ? "CUDA_ERROR_INVALID_PTX" : "CUDA_ERROR_OTHER";
    return 0;
}

Status cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    *value = attribute == 75 ? 8 + device : attribute == 76 ? 8 : attribute == 97 ? 99 << 10 : -1;
    return *value < 0 ? INVALID_VALUE : 0;
}

Status cuFuncSetAttribute(Function function, CUfunction_attribute attribute, int value) {
    return attribute == 8 ? shared_allowed = value, 0 : INVALID_VALUE;
}

#ifndef VENDOR_HEADER /* The mock has no texture unit. */
#define LACKING(name) Status name() { return INVALID_VALUE; }
LACKING(cuArray3DCreate_v2) LACKING(cuArrayDestroy) LACKING(cuMemcpy3D_v2)
LACKING(cuTexObjectCreate) LACKING(cuTexObjectDestroy) LACKING(cuSurfObjectCreate) LACKING(cuSurfObjectDestroy)
#endif
#endif
