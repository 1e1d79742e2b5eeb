// The argument names a mistake to make. A comment of that name is on each line that the report must mention.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct Holder {
    int* values;
};

__device__ int variable[4];

__global__ void fill(int* out) { out[threadIdx.x] = 1; }  // overrun host_pointer freed_in_kernel by_pointer in_graph
__global__ void fill_held(Holder holder) { holder.values[threadIdx.x] = 1; }  // held_host_pointer held_freed
__global__ void check(int value) { assert(value == 1); }  // assertion
__global__ void race(int* out) { *out = threadIdx.x; }  // race
__global__ void add(int* out) { atomicAdd(out + threadIdx.x, 1); }  // not_cleared copied_unwritten
__global__ void add_held(Holder holder) { holder.values[threadIdx.x] += 1; }  // held_not_cleared

int main(int, char** words) {
    auto is = [&](const char* name) { return !strcmp(words[1], name); };
    int host[64] = {}, *device, *freed, *managed;
    cudaMalloc(&device, 32);  // host_reads host_writes long_copy long_fill swapped
    cudaMalloc(&freed, 32);  // double_free freed_in_kernel held_freed freed_in_copy
    cudaMallocManaged(&managed, 32);  // freed_managed
    cudaFree(freed);  // double_free freed_in_kernel held_freed freed_in_copy
    cudaFree(managed);  // freed_managed
    fill<<<1, 8>>>(device);
    printf("started\n");

    if (is("overrun")) fill<<<1, 9>>>(device);  // overrun
    if (is("host_pointer")) fill<<<1, 8>>>(host);  // host_pointer
    if (is("held_host_pointer")) fill_held<<<1, 8>>>(Holder{host});  // held_host_pointer
    if (is("freed_in_kernel")) fill<<<1, 8>>>(freed);  // freed_in_kernel
    if (is("held_freed")) fill_held<<<1, 8>>>(Holder{freed});  // held_freed
    if (is("assertion")) check<<<1, 1>>>(2);  // assertion
    if (is("race")) race<<<1, 64>>>(device);  // race
    if (is("not_cleared") || is("held_not_cleared") || is("copied_unwritten")) {
        int* counts;
        cudaMalloc(&counts, 32);
        cudaMemset(counts, 0, 8);
        cudaMemcpy(counts + 2, host, 8, cudaMemcpyHostToDevice);
        cudaMemcpy(counts + 4, device, 8, cudaMemcpyDeviceToDevice);
        cudaMemcpy(device, counts, 32, cudaMemcpyDeviceToDevice);
        if (is("not_cleared")) add<<<1, 8>>>(counts);  // not_cleared
        if (is("held_not_cleared")) add_held<<<1, 8>>>(Holder{counts});  // held_not_cleared
        if (is("copied_unwritten")) add<<<1, 8>>>(device);  // copied_unwritten
    }
    if (is("host_reads")) printf("%d\n", device[1]);  // host_reads
    if (is("after_many_launches")) {
        for (int round = 0; round < 20000; round++) fill<<<1, 8>>>(device);
        cudaDeviceSynchronize();
        printf("%d\n", device[1]);  // after_many_launches
    }
    if (is("host_writes")) *(volatile int*)device = 1;  // host_writes
    if (is("freed_managed")) printf("%d\n", managed[1]);  // freed_managed
    if (is("double_free")) cudaFree(freed);  // double_free
    if (is("freed_in_copy")) cudaMemcpy(host, freed, 4, cudaMemcpyDeviceToHost);  // freed_in_copy
    if (is("long_copy")) cudaMemcpy(device + 1, host, 32, cudaMemcpyHostToDevice);  // long_copy
    if (is("long_fill")) cudaMemset(device, 0, 33);  // long_fill
    if (is("long_symbol")) cudaMemcpyToSymbol(variable, host, 20);  // long_symbol
    if (is("swapped")) cudaMemcpy(device, host, 32, cudaMemcpyDeviceToHost);  // swapped
    if (is("backwards")) cudaMemcpy(host, device, 32, cudaMemcpyHostToDevice);  // backwards
    if (is("short_host")) {
        char* pages = (char*)mmap(nullptr, 1 << 17, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(pages, 1 << 16, PROT_READ | PROT_WRITE);
        cudaMemcpy(pages + (1 << 16) - 16, device, 32, cudaMemcpyDeviceToHost);  // short_host
    }
    if (is("by_pointer")) {
        void* arguments[] = {&device};
        cudaLaunchKernel(fill, 1, 9, arguments);  // by_pointer
    }
    if (is("in_graph")) {
        cudaGraph_t graph;
        cudaGraphExec_t instance;
        cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
        fill<<<1, 8, 0, cudaStreamPerThread>>>(device);  // in_graph
        cudaStreamEndCapture(cudaStreamPerThread, &graph);
        cudaGraphInstantiate(&instance, graph);
        cudaFree(device);
        cudaGraphLaunch(instance, 0);
    }
    for (int round = 0; round < 3; round++) {
        if (is("large_block")) fill<<<1, 2048>>>(device);  // large_block
        if (is("foreign_free")) cudaFree(host);  // foreign_free
    }
    if (is("own_crash")) *(volatile int*)strtoul("8", nullptr, 10) = 1;
    printf("finished\n");
}
