// Checks the runtime API against CUDA's documentation. nvcc can build it too. Each argument names a part to run.
#include <cuda_runtime.h>
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static int failures;

static void expect(long long value, long long wanted, const char* text, int line) {
    if (value == wanted) return;
    printf("line %d: %s is %lld, not %lld\n", line, text, value, wanted);
    failures++;
}

#define EQUAL(value, wanted) expect((long long)(value), (long long)(wanted), #value, __LINE__)
#define OK(call) EQUAL(call, cudaSuccess)
#define FAILS(call, error) (EQUAL(call, error), EQUAL(cudaGetLastError(), error), OK(cudaGetLastError()))
#define LAUNCH_FAILS(error) \
    (EQUAL(cudaPeekAtLastError(), error), EQUAL(cudaGetLastError(), error), OK(cudaGetLastError()))

struct Mixed {
    char small;
    double large;
    int* out;
};

__device__ int counter = 7;
__constant__ int table[4] = {1, 2, 3, 4};

__global__ void add(int* values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void times(int* value, int factor) { *value *= factor; }
__global__ void mixed(char first, Mixed second, bool third) {
    *second.out = first + second.small + second.large + third;
}
__global__ void neighbours(int* middle) { middle[0] = middle[-1] + middle[1]; }
__global__ void look_up(int* out) { *out = counter++ + table[2]; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void say(int number) { printf("device %d %5.2f %s %llx%%\n", number, number / 4.0, "text", 1ull << 40); }
__global__ void fail(int value) { assert(value == 1); }

__global__ void staged(int* out, int last) {
    __shared__ int fixed[8];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x] = 2;
    dynamic[last - threadIdx.x] = 3;
    __syncthreads();
    if (threadIdx.x == 0) *out = fixed[7] * dynamic[last - 7];
}

struct Node {
    Node* next;
    int value;
};

__global__ void join(Node* first, Node* second, int** out) {
    *first = {second, 1}, *second = {nullptr, 2}, *out = &counter;
}
__global__ void count_from_one(int* values) { values[1 + threadIdx.x] = 1 + threadIdx.x; }

__global__ void walk(Node* node, int* out) {
    for (; node; node = node->next) *out += node->value;
}

static int* device_ints(int count, int first) {
    int *pointer, values[64];
    for (int i = 0; i < count; i++) values[i] = first + i;
    OK(cudaMalloc(&pointer, count * sizeof(int)));
    OK(cudaMemcpy(pointer, values, count * sizeof(int), cudaMemcpyHostToDevice));
    return pointer;
}

static int fetch(const int* pointer) {
    int value = -1;
    OK(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

static void devices() {
    int count = 0, value = -1, version = 0;
    cudaDeviceProp properties;
    OK(cudaGetDeviceCount(&count));
    FAILS(cudaSetDevice(count), cudaErrorInvalidDevice);
    FAILS(cudaGetDeviceProperties(&properties, -1), cudaErrorInvalidDevice);
    OK(cudaSetDevice(0));
    OK(cudaGetDevice(&value));
    EQUAL(value, 0);
    OK(cudaGetDeviceProperties(&properties, 0));
    EQUAL(properties.warpSize, 32);
    EQUAL(properties.maxThreadsPerBlock, 1024);
    EQUAL(properties.name[0] != 0 && properties.totalGlobalMem > 1 << 20, true);
    OK(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0));
    EQUAL(value > 0 && value == properties.multiProcessorCount, true);
    OK(cudaDriverGetVersion(&version));
    EQUAL(version > 0, true);
    char bus[16], wanted[16];
    snprintf(wanted, sizeof wanted, "%04X:%02X:%02X.0", properties.pciDomainID, properties.pciBusID,
             properties.pciDeviceID);
    OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
    EQUAL(strcmp(bus, wanted), 0);
    OK(cudaDeviceGetByPCIBusId(&(value = -1), bus));
    EQUAL(value, 0);
    OK(cudaChooseDevice(&(value = -1), &properties));
    EQUAL(value, 0);
    cudaSharedMemConfig bank_size;
    OK(cudaDeviceGetSharedMemConfig(&bank_size));
    EQUAL(bank_size, cudaSharedMemBankSizeFourByte);
    FAILS(cudaDeviceGetP2PAttribute(&value, cudaDevP2PAttrAccessSupported, 0, count), cudaErrorInvalidDevice);
    size_t limit = 0;
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
    EQUAL(limit, 4096);
    EQUAL(strcmp(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation"), 0);
    EQUAL(strcmp(cudaGetErrorString(cudaSuccess), "no error"), 0);
}

static void memory() {
    int *first = device_ints(8, 10), *second = device_ints(8, 0), *pinned, *managed, *mapped, *pooled, value;
    EQUAL((size_t)first % 256, 0);
    OK(cudaMemcpy(second + 1, first + 4, 8, cudaMemcpyDeviceToDevice));
    OK(cudaMemset(second + 3, 0x101, 3));
    OK(cudaMemcpy(&value, second + 2, 4, cudaMemcpyDefault));
    EQUAL(value, 15);
    EQUAL(fetch(second + 3), 0x010101);
    neighbours<<<1, 1>>>(first + 4);
    EQUAL(fetch(first + 4), 13 + 15);

    OK(cudaHostAlloc(&pinned, 4, cudaHostAllocMapped));
    OK(cudaMallocManaged(&managed, 4));
    OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    *pinned = 3, *managed = 4;
    times<<<1, 1>>>(mapped, 5);
    times<<<1, 1>>>(managed, 5);
    OK(cudaDeviceSynchronize());
    EQUAL(*pinned, 15);
    EQUAL(*managed, 20);

    alignas(4096) static int registered[1024] = {6};
    OK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&mapped, registered, 0));
    times<<<1, 1>>>(mapped, 7);
    OK(cudaDeviceSynchronize());
    EQUAL(registered[0], 42);
    OK(cudaHostUnregister(registered));

    const void* pointers[] = {&value, pinned, first + 1, managed};
    for (int type = cudaMemoryTypeUnregistered; type <= cudaMemoryTypeManaged; type++) {
        cudaPointerAttributes attributes;
        OK(cudaPointerGetAttributes(&attributes, pointers[type]));
        EQUAL(attributes.type, type);
    }

    OK(cudaMallocAsync(&pooled, 4, 0));
    OK(cudaMemsetAsync(pooled, 0, 4));
    add<<<1, 1>>>(pooled, 9);
    EQUAL(fetch(pooled), 9);
    OK(cudaFreeAsync(pooled, 0));

    OK(cudaFree(first));
    OK(cudaFree(second));
    OK(cudaFree(managed));
    OK(cudaFreeHost(pinned));
    OK(cudaFree(nullptr));
    OK(cudaMalloc(&first, 0));
    EQUAL(first, 0);
    FAILS(cudaMalloc(&first, (size_t)1 << 60), cudaErrorMemoryAllocation);
    FAILS(cudaMemcpy(&value, &value, 4, (cudaMemcpyKind)9), cudaErrorInvalidMemcpyDirection);
}

// Addresses that kernels have stored, and one that starts outside its allocation.
static void pointers() {
    Node *first, *second;
    int *values = device_ints(4, 0), **stored, *variable;
    OK(cudaMalloc(&first, sizeof(Node)));
    OK(cudaMalloc(&second, sizeof(Node)));
    OK(cudaMalloc(&stored, sizeof(int*)));
    OK(cudaGetSymbolAddress((void**)&variable, counter));
    count_from_one<<<1, 4>>>(values - 1);
    join<<<1, 1>>>(first, second, stored);
    walk<<<1, 1>>>(first, values + 3);
    EQUAL(fetch(values + 3), 4 + 1 + 2);
    OK(cudaMemcpy(&values, stored, sizeof values, cudaMemcpyDeviceToHost));
    EQUAL(values, variable);
}

// In all, this allocates many times what the device has. What stays allocated meanwhile must keep its contents.
static void turnover() {
    size_t available, total;
    OK(cudaMemGetInfo(&available, &total));
    int* kept[100];
    for (int round = 0; round < 100; round++) {
        char* large;
        kept[round] = device_ints(1, round);
        OK(cudaMalloc(&large, total / 8));
        OK(cudaMemset(large, 255, 4096));
        OK(cudaMemset(large + total / 8 - 4096, 255, 4096));
        OK(cudaFree(large));
    }
    for (int round = 0; round < 100; round++) EQUAL(fetch(kept[round]), round);
}

static void pitched() {
    char rows[2][3][4], back[2][3][4] = {}, *plane;
    for (int i = 0; i < 24; i++) ((char*)rows)[i] = i;
    size_t pitch;
    OK(cudaMallocPitch(&plane, &pitch, 4, 3));
    OK(cudaMemcpy2D(plane, pitch, rows, 4, 4, 3, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(plane + pitch + 1, pitch, 99, 2, 2));
    OK(cudaMemcpy2DAsync(back, 4, plane, pitch, 4, 3, cudaMemcpyDeviceToHost));
    OK(cudaDeviceSynchronize());
    EQUAL(memcmp(back, "\0\1\2\3\4cc\7\10cc\13", 12), 0);
    FAILS(cudaMemcpy2D(plane, pitch, rows, 2, 4, 3, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);

    cudaPitchedPtr volume;
    OK(cudaMalloc3D(&volume, make_cudaExtent(4, 3, 2)));
    OK(cudaMemset3D(volume, 77, make_cudaExtent(4, 3, 2)));
    cudaMemcpy3DParms in = {}, out = {};
    in.srcPtr = make_cudaPitchedPtr(rows, 4, 4, 3), in.srcPos = make_cudaPos(1, 1, 0);
    in.dstPtr = volume, in.extent = make_cudaExtent(2, 2, 2), in.kind = cudaMemcpyHostToDevice;
    out.srcPtr = volume, out.dstPtr = make_cudaPitchedPtr(back, 4, 4, 3);
    out.extent = make_cudaExtent(4, 3, 2), out.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&in));
    OK(cudaMemcpy3D(&out));
    for (int z = 0; z < 2; z++)
        for (int y = 0; y < 3; y++)
            for (int x = 0; x < 4; x++) EQUAL(back[z][y][x], x < 2 && y < 2 ? rows[z][y + 1][x + 1] : 77);
}

static void symbols() {
    int *out = device_ints(1, 0), value = 30, *address;
    size_t size;
    OK(cudaMemcpyToSymbol(table, &value, 4, 8));
    look_up<<<1, 1>>>(out);
    EQUAL(fetch(out), 37);
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    EQUAL(value, 8);
    OK(cudaGetSymbolSize(&size, table));
    EQUAL(size, 16);
    OK(cudaGetSymbolAddress((void**)&address, counter));
    times<<<1, 1>>>(address, 3);
    EQUAL(fetch(address), 24);
    FAILS(cudaMemcpyToSymbol(value, &value, 4), cudaErrorInvalidSymbol);

    OK(cudaDeviceReset());
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    EQUAL(value, 7);
}

static void doubled(void* value) { *(int*)value *= 2; }
static void incremented(cudaStream_t, cudaError_t status, void* value) { *(int*)value += 1 + status; }

static void streams() {
    cudaStream_t first, second;
    cudaEvent_t start, end;
    int *value = device_ints(1, 1), *result;
    unsigned flags;
    float milliseconds = -1;
    OK(cudaMallocHost(&result, 4));
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaStreamGetFlags(second, &flags));
    EQUAL(flags, cudaStreamNonBlocking);
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    OK(cudaEventRecord(start, first));
    add<<<1, 1, 0, first>>>(value, 2);
    OK(cudaEventRecord(end, first));
    OK(cudaStreamWaitEvent(second, end));
    times<<<1, 1, 0, second>>>(value, 5);
    OK(cudaMemcpyAsync(result, value, 4, cudaMemcpyDeviceToHost, second));
    OK(cudaLaunchHostFunc(second, doubled, result));
    OK(cudaStreamAddCallback(second, incremented, result, 0));
    OK(cudaStreamSynchronize(second));
    EQUAL(*result, 31);
    OK(cudaStreamQuery(second));
    OK(cudaEventSynchronize(end));
    OK(cudaEventQuery(end));
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    EQUAL(milliseconds >= 0, true);
    OK(cudaEventDestroy(start));
    OK(cudaEventDestroy(end));
    OK(cudaStreamDestroy(first));
    OK(cudaStreamDestroy(second));
}

static void graphs() {
    cudaStream_t first, second;
    cudaEvent_t fork, join;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamCaptureStatus status;
    int* value = device_ints(1, 1);
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreate(&second));
    OK(cudaEventCreate(&fork));
    OK(cudaEventCreate(&join));
    OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    for (int amount = 1; amount <= 2; amount++) add<<<1, 1, 0, first>>>(value, amount);
    OK(cudaEventRecord(fork, first));
    OK(cudaStreamWaitEvent(second, fork));
    OK(cudaStreamIsCapturing(second, &status));
    EQUAL(status, cudaStreamCaptureStatusActive);
    times<<<1, 1, 0, second>>>(value, 10);
    OK(cudaEventRecord(join, second));
    OK(cudaStreamWaitEvent(first, join));
    OK(cudaStreamEndCapture(first, &graph));
    EQUAL(fetch(value), 1);
    size_t count;
    OK(cudaGraphGetNodes(graph, nullptr, &count));
    EQUAL(count, 3);
    OK(cudaGraphInstantiate(&instance, graph));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphUpload(instance, first));
    OK(cudaGraphLaunch(instance, first));
    OK(cudaGraphLaunch(instance, first));
    EQUAL(fetch(value), 430);
    OK(cudaGraphExecDestroy(instance));
}

static void nodes() {
    cudaGraph_t graph, clone;
    cudaGraphExec_t instance;
    cudaGraphNode_t fill, sum, product, copy, call, spare;
    int *values = device_ints(3, 9), *result, operand = 3;
    OK(cudaMallocHost(&result, 12));
    void* arguments[] = {&values, &operand};
    cudaKernelNodeParams multiplying = {(void*)times, 1, 1, 0, arguments}, adding = {(void*)add, 1, 2, 0, arguments};
    cudaMemsetParams filling = {values, 0, 0x102, 4, 2, 1};
    cudaHostNodeParams negating = {[](void* value) { *(int*)value *= -1; }, result};
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&product, graph, nullptr, 0, &multiplying));  // added first, but run third
    operand = 10;
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
    OK(cudaGraphAddKernelNode(&sum, graph, &fill, 1, &adding));
    OK(cudaGraphAddDependencies(graph, &sum, &product, nullptr, 1));
    OK(cudaGraphAddMemcpyNode1D(&copy, graph, &product, 1, result, values, 12, cudaMemcpyDeviceToHost));
    OK(cudaGraphAddHostNode(&call, graph, &copy, 1, &negating));
    OK(cudaGraphInstantiate(&instance, graph));
    auto outcome = [&] {
        OK(cudaGraphLaunch(instance, 0));
        OK(cudaDeviceSynchronize());
        return result[0];
    };
    EQUAL(outcome(), -(0x102 + 10) * 3);
    EQUAL(result[1], 0x102 + 10);
    EQUAL(result[2], 11);
    OK(cudaGraphExecKernelNodeSetParams(instance, product, &multiplying));
    EQUAL(outcome(), -(0x102 + 10) * 10);

    cudaGraphExecUpdateResultInfo update;
    operand = 1;
    OK(cudaGraphKernelNodeSetParams(sum, &adding));
    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphExecUpdate(instance, clone, &update));
    EQUAL(outcome(), -(0x102 + 1) * 3);
    OK(cudaGraphAddEmptyNode(&spare, clone, nullptr, 0));
    FAILS(cudaGraphExecUpdate(instance, clone, &update), cudaErrorGraphExecUpdateFailure);
    EQUAL(update.result, cudaGraphExecUpdateErrorTopologyChanged);
    OK(cudaGraphExecDestroy(instance));
    OK(cudaGraphDestroy(clone));
    OK(cudaGraphDestroy(graph));

    cudaLaunchConfig_t launch = {1, 1};
    OK(cudaLaunchKernelEx(&launch, times, values + 2, 2.0));  // the double becomes an int
    EQUAL(fetch(values + 2), 22);
}

// What a launch allocates outlives the graph, until it is freed.
static void allocating() {
    cudaGraph_t graph, other;
    cudaGraphExec_t instance, freeing;
    cudaGraphNode_t allocation, fill, release;
    cudaMemAllocNodeParams wanted = {};
    wanted.poolProps.allocType = cudaMemAllocationTypePinned;
    wanted.poolProps.location = {cudaMemLocationTypeDevice, 0};
    wanted.bytesize = 4;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &wanted));
    int* value = (int*)wanted.dptr;
    cudaMemsetParams filling = {value, 0, 1, 1, 4, 1};
    OK(cudaGraphAddMemsetNode(&fill, graph, &allocation, 1, &filling));
    OK(cudaGraphInstantiate(&instance, graph));
    OK(cudaGraphCreate(&other, 0));
    OK(cudaGraphAddMemFreeNode(&release, other, nullptr, 0, value));
    OK(cudaGraphInstantiate(&freeing, other));
    OK(cudaGraphLaunch(instance, 0));
    OK(cudaFreeAsync(value, 0));
    OK(cudaGraphLaunch(instance, 0));
    OK(cudaGraphLaunch(freeing, 0));
    OK(cudaGraphLaunch(instance, 0));
    OK(cudaGraphExecDestroy(instance));
    OK(cudaGraphExecDestroy(freeing));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphDestroy(other));
    EQUAL(fetch(value), 0x01010101);
    OK(cudaFree(value));
    size_t held = 1;
    OK(cudaDeviceGraphMemTrim(0));
    OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &held));
    EQUAL(held, 0);

    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&value, 4, stream));
    OK(cudaMemsetAsync(value, 2, 4, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&instance, graph));
    OK(cudaGraphLaunch(instance, stream));
    EQUAL(fetch(value), 0x02020202);
    OK(cudaFree(value));
}

static void kernels() {
    int *out = device_ints(64, 0), amount = 100, blocks = 0, threads = 0;
    mixed<<<1, 1>>>(1, Mixed{2, 4.0, out}, true);
    EQUAL(fetch(out), 8);
    void* arguments[] = {&out, &amount};
    OK(cudaLaunchKernel(add, 2, 32, arguments));
    OK(cudaLaunchCooperativeKernel(add, 1, 64, arguments));
    EQUAL(fetch(out + 63), 263);
    staged<<<1, 8, 32>>>(out, 7);
    EQUAL(fetch(out), 6);

    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, bounded));
    EQUAL(attributes.maxThreadsPerBlock, 64);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 1024, 0));
    EQUAL(blocks == 1 || blocks == 2, true);
    OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded));
    EQUAL(threads, 64);
    OK(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    OK(cudaMemset(out, 0, 4));
    staged<<<1, 8, 60000>>>(out, 14999);
    EQUAL(fetch(out), 6);

    add<<<0, 1>>>(out, 1);
    LAUNCH_FAILS(cudaErrorInvalidConfiguration);
    add<<<1, dim3(32, 33)>>>(out, 1);
    LAUNCH_FAILS(cudaErrorInvalidConfiguration);
    add<<<dim3(1, 70000), 1>>>(out, 1);
    LAUNCH_FAILS(cudaErrorInvalidConfiguration);
    bounded<<<1, 65>>>();
    LAUNCH_FAILS(cudaErrorInvalidValue);
    EQUAL(fetch(out), 6);
}

// The default stream runs one kernel at a time, whichever thread launched it.
static void* count_up(void* value) {
    OK(cudaGetLastError());
    for (int i = 0; i < 20; i++) {
        int* scratch = device_ints(1, 0);
        add<<<1, 1>>>((int*)value, 1);
        OK(cudaFree(scratch));
    }
    return nullptr;
}

static void threads() {
    int* value = device_ints(1, 0);
    pthread_t others[4];
    cudaSetDevice(-1);
    for (pthread_t& other : others) pthread_create(&other, nullptr, count_up, value);
    for (pthread_t other : others) pthread_join(other, nullptr);
    EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    EQUAL(fetch(value), 80);
}

static void printing() {
    printf("before\n");
    say<<<1, 1>>>(3);
    OK(cudaDeviceSynchronize());
    printf("after\n");
}

// What only NVIDIA's driver or the CPU can refuse. With checks, some of these would end the program.
static void refusals() {
    int *values = device_ints(4, 0), host[8];
    FAILS(cudaMemcpy(host, values, 1 << 30, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    FAILS(cudaMemcpyToSymbol(table, host, 32), cudaErrorInvalidValue);
    FAILS(cudaMemset(host, 0, 4), cudaErrorInvalidValue);
    FAILS(cudaFree(host), cudaErrorInvalidValue);
    FAILS(cudaFree(values + 1), cudaErrorInvalidValue);
    FAILS(cudaFreeHost(values), cudaErrorInvalidValue);
    FAILS(cudaHostUnregister(host), cudaErrorHostMemoryNotRegistered);
    staged<<<1, 8, 48 * 1024>>>(values, 7);
    LAUNCH_FAILS(cudaErrorInvalidValue);
    FAILS(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20), cudaErrorInvalidValue);
    FAILS(cudaLaunchCooperativeKernel(bounded, 1 << 20, 64, nullptr), cudaErrorCooperativeLaunchTooLarge);

    cudaEvent_t unrecorded, untimed;
    float milliseconds;
    OK(cudaEventCreate(&unrecorded));
    OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    OK(cudaEventRecord(untimed));
    OK(cudaDeviceSynchronize());
    FAILS(cudaEventElapsedTime(&milliseconds, unrecorded, unrecorded), cudaErrorInvalidResourceHandle);
    FAILS(cudaEventElapsedTime(&milliseconds, untimed, untimed), cudaErrorInvalidResourceHandle);

    cudaStream_t first, second;
    cudaGraph_t graph;
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreate(&second));
    FAILS(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal), cudaErrorStreamCaptureUnsupported);
    FAILS(cudaStreamEndCapture(first, &graph), cudaErrorIllegalState);
    OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    FAILS(cudaStreamSynchronize(first), cudaErrorStreamCaptureUnsupported);
    FAILS(cudaStreamEndCapture(first, &graph), cudaErrorStreamCaptureInvalidated);
    OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    FAILS(cudaMemcpy(host, values, 4, cudaMemcpyDeviceToHost), cudaErrorStreamCaptureImplicit);
    FAILS(cudaStreamEndCapture(first, &graph), cudaErrorStreamCaptureInvalidated);
    OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    OK(cudaEventRecord(untimed, first));
    OK(cudaStreamWaitEvent(second, untimed));
    add<<<1, 1, 0, second>>>(values, 1);
    FAILS(cudaStreamEndCapture(first, &graph), cudaErrorStreamCaptureUnjoined);

    OK(cudaFree(values));
    FAILS(cudaFree(values), cudaErrorInvalidValue);
}

static void sticky() {
    int* pointer;
    fail<<<1, 1>>>(1);
    OK(cudaDeviceSynchronize());
    fail<<<1, 1>>>(2);
    EQUAL(cudaDeviceSynchronize(), cudaErrorAssert);
    EQUAL(cudaGetLastError(), cudaErrorAssert);
    EQUAL(cudaMalloc(&pointer, 4), cudaErrorAssert);
    EQUAL(cudaDeviceSynchronize(), cudaErrorAssert);
}

int main(int count, char** words) {
#define PART(name)  \
    {               \
        #name, name \
    }
    struct {
        const char* name;
        void (*run)();
    } parts[] = {PART(devices),  PART(pointers), PART(turnover), PART(memory),  PART(pitched),
                 PART(symbols),  PART(streams),  PART(graphs),   PART(kernels), PART(threads),
                 PART(printing), PART(refusals), PART(sticky),   PART(nodes),   PART(allocating)};
    for (int index = 1; index < count; index++)
        for (auto part : parts)
            if (!strcmp(part.name, words[index])) {
                part.run();
                printf("%s: %d failures\n", part.name, failures);
            }
    return failures != 0;
}
