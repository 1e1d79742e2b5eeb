// What hipc refuses by name, and the host runtime's handles, which are harmless where a kernel only carries them.
//
// A refused name that ends in an underscore stands for every undeclared name that begins with it. A refused namespace
// refuses the names that it does not declare.
#pragma once

#define REFUSE(feature, name) [[hipc::unsupported(feature)]] void name();
#define REFUSE_VALUE(feature, name) [[hipc::unsupported(feature)]] extern const int name;
#define REFUSE_TYPE(feature, name) struct [[hipc::unsupported(feature)]] name {};
#define REFUSE_NAMESPACE(feature, name) namespace [[hipc::unsupported(feature)]] name {}

#define REFUSE_MIPMAPS(name) REFUSE("mipmapped textures", name##Lod) REFUSE("mipmapped textures", name##Grad)
REFUSE_MIPMAPS(tex1D)
REFUSE_MIPMAPS(tex2D)
REFUSE_MIPMAPS(tex3D)
REFUSE_MIPMAPS(tex1DLayered)
REFUSE_MIPMAPS(tex2DLayered)
#define REFUSE_CUBEMAP(shape)                      \
    REFUSE_MIPMAPS(tex##shape)                     \
    REFUSE("cubemap surfaces", surf##shape##read)  \
    REFUSE("cubemap surfaces", surf##shape##write)
REFUSE_CUBEMAP(Cubemap)
REFUSE_CUBEMAP(CubemapLayered)
REFUSE("texture gather", tex2Dgather)
REFUSE_TYPE("texture references", texture)
REFUSE_TYPE("surface references", surface)

REFUSE_NAMESPACE("matrix instructions (rocWMMA)", rocwmma)
REFUSE("this form of WMMA", __builtin_amdgcn_wmma_)
REFUSE("matrix instructions (sparse)", __builtin_amdgcn_swmmac_)
REFUSE("this form of MFMA", __builtin_amdgcn_mfma_)
REFUSE("matrix instructions (sparse)", __builtin_amdgcn_smfmac_)

REFUSE_NAMESPACE("this part of Thrust", thrust)
REFUSE_NAMESPACE("CUTLASS", cutlass)
REFUSE_NAMESPACE("CUTLASS", cute)
REFUSE_NAMESPACE("rocPRIM", rocprim)

#define REFUSE_GENERATOR(feature, name) REFUSE_TYPE(feature, name) REFUSE_TYPE(feature, name##_t)
#define REFUSE_RANDOM(feature, prefix)               \
    REFUSE(feature, prefix##_)                       \
    REFUSE_GENERATOR(feature, prefix##StateMRG32k3a) \
    REFUSE_GENERATOR(feature, prefix##StateMtgp32)
#define REFUSE_SOBOL(feature, prefix)                        \
    REFUSE_GENERATOR(feature, prefix##StateSobol32)          \
    REFUSE_GENERATOR(feature, prefix##StateSobol64)          \
    REFUSE_GENERATOR(feature, prefix##StateScrambledSobol32) \
    REFUSE_GENERATOR(feature, prefix##StateScrambledSobol64) \
    REFUSE_TYPE(feature, prefix##DirectionVectors32_t)       \
    REFUSE_TYPE(feature, prefix##DirectionVectors64_t)
REFUSE_RANDOM("this part of cuRAND", curand)
REFUSE_RANDOM("this part of hipRAND", hiprand)
REFUSE_SOBOL("this part of hipRAND", hiprand)
REFUSE("rocRAND", rocrand)
REFUSE("rocRAND", rocrand_)

REFUSE("aligned allocation on the device heap", __nv_aligned_device_malloc)

#define REFUSE_TO_SMALL_FLOATS(vendor, bits, one, two)                     \
    REFUSE("4-bit and 6-bit floats", vendor##_cvt_##one##_to_fp##bits)     \
    REFUSE("4-bit and 6-bit floats", vendor##_cvt_##two##_to_fp##bits##x2)
#define REFUSE_SMALL_FLOATS(vendor, bits)                           \
    REFUSE_TYPE("4-bit and 6-bit floats", vendor##_fp##bits##_)     \
    REFUSE_TYPE("4-bit and 6-bit floats", vendor##_fp##bits##x2_)   \
    REFUSE_TYPE("4-bit and 6-bit floats", vendor##_fp##bits##x4_)   \
    REFUSE("4-bit and 6-bit floats", vendor##_cvt_fp##bits##_)      \
    REFUSE_TO_SMALL_FLOATS(vendor, bits, double, double2)           \
    REFUSE_TO_SMALL_FLOATS(vendor, bits, float, float2)             \
    REFUSE_TO_SMALL_FLOATS(vendor, bits, halfraw, halfraw2)         \
    REFUSE_TO_SMALL_FLOATS(vendor, bits, bfloat16raw, bfloat16raw2) \
    REFUSE("4-bit and 6-bit floats", vendor##_cvt_fp##bits##x2_)
REFUSE_SMALL_FLOATS(__nv, 4)
REFUSE_SMALL_FLOATS(__nv, 6)
REFUSE_SMALL_FLOATS(__hip, 4)
REFUSE_SMALL_FLOATS(__hip, 6)

REFUSE("timed waits and counts of an mbarrier", __mbarrier_)
REFUSE_TYPE("tensor maps", CUtensorMap)

#define REFUSE_CLUSTER(name) REFUSE("thread block clusters", __cluster##name)
REFUSE_CLUSTER(_)
REFUSE_CLUSTER(Dim)
REFUSE_CLUSTER(Idx)
REFUSE_CLUSTER(RelativeBlockIdx)
REFUSE_CLUSTER(RelativeBlockRank)
REFUSE_CLUSTER(SizeInBlocks)

REFUSE("performance counters", __prof_trigger)
REFUSE("performance counters", __pm0)
REFUSE("performance counters", __pm1)
REFUSE("performance counters", __pm2)
REFUSE("performance counters", __pm3)

#define REFUSE_OLD(name) REFUSE("the old functions that take a cudaRoundMode", name)
REFUSE_OLD(dadd)
REFUSE_OLD(dsub)
REFUSE_OLD(dmul)
REFUSE_OLD(double2int)
REFUSE_OLD(double2uint)
REFUSE_OLD(double2ll)
REFUSE_OLD(double2ull)
REFUSE_OLD(ll2double)
REFUSE_OLD(ull2double)
REFUSE_OLD(int2double)
REFUSE_OLD(uint2double)
REFUSE_OLD(float2double)

REFUSE("breakpoints", __brkpt)
REFUSE("128-bit floats", __nv_fp128_)
REFUSE("packed float arithmetic", __ffma2_)
REFUSE("packed float arithmetic", __fadd2_)
REFUSE("packed float arithmetic", __fmul2_)
REFUSE("access properties", __nv_associate_access_property)
REFUSE("the address space of a kernel's arguments", __isGridConstant)
REFUSE("the address space of a kernel's arguments", __cvta_generic_to_grid_constant)
REFUSE("the address space of a kernel's arguments", __cvta_grid_constant_to_generic)
REFUSE("barriers that are numbered by a call", __barrier_sync)
REFUSE("barriers that are numbered by a call", __barrier_sync_count)
REFUSE("barriers that are numbered by a call", __named_sync)
REFUSE("HCC's packed arithmetic", __hip_hc_)
REFUSE("thread block clusters", __isCtaShared)
REFUSE("thread block clusters", __isClusterShared)
REFUSE("thread block clusters", __threadfence_cluster)
REFUSE("thread block clusters", __clusterDimIsSpecified)
REFUSE("thread block clusters", __clusterGridDimInClusters)

namespace cuda {
REFUSE_TYPE("cuda::latch", latch)
REFUSE_TYPE("cuda::counting_semaphore", counting_semaphore)
REFUSE_TYPE("cuda::binary_semaphore", binary_semaphore)
REFUSE_TYPE("cuda::annotated_ptr", annotated_ptr)
}  // namespace cuda

// Both vendors' runtimes, under the same names but for the prefix.
#define RUNTIME_CALL(name) REFUSE("device-side launches and runtime calls", name)
#define RUNTIME_VALUE(name) REFUSE_VALUE("device-side launches and runtime calls", name)
#define RUNTIME_NAMES(vendor, Stream, Event, Graph, GraphExec, Array)     \
    typedef struct Stream *vendor##Stream_t;                              \
    typedef struct Event *vendor##Event_t;                                \
    typedef struct Graph *vendor##Graph_t;                                \
    typedef struct GraphExec *vendor##GraphExec_t;                        \
    typedef struct Array *vendor##Array_t;                                \
    struct vendor##Extent { size_t width, height, depth; };               \
    struct vendor##Pos { size_t x, y, z; };                               \
    struct vendor##PitchedPtr { void *ptr; size_t pitch, xsize, ysize; }; \
    RUNTIME_CALL(vendor##Malloc)                                          \
    RUNTIME_CALL(vendor##Free)                                            \
    RUNTIME_CALL(vendor##MemcpyAsync)                                     \
    RUNTIME_CALL(vendor##MemsetAsync)                                     \
    RUNTIME_CALL(vendor##DeviceSynchronize)                               \
    RUNTIME_CALL(vendor##GetDevice)                                       \
    RUNTIME_CALL(vendor##GetLastError)                                    \
    RUNTIME_CALL(vendor##PeekAtLastError)                                 \
    RUNTIME_CALL(vendor##GetErrorString)                                  \
    RUNTIME_CALL(vendor##StreamCreateWithFlags)                           \
    RUNTIME_CALL(vendor##StreamDestroy)                                   \
    RUNTIME_CALL(vendor##StreamWaitEvent)                                 \
    RUNTIME_CALL(vendor##EventCreateWithFlags)                            \
    RUNTIME_CALL(vendor##EventRecord)                                     \
    RUNTIME_CALL(vendor##EventDestroy)                                    \
    RUNTIME_CALL(vendor##GraphLaunch)                                     \
    RUNTIME_VALUE(vendor##StreamDefault)                                  \
    RUNTIME_VALUE(vendor##StreamNonBlocking)                              \
    RUNTIME_VALUE(vendor##StreamPerThread)                                \
    RUNTIME_VALUE(vendor##EventDisableTiming)                             \
    RUNTIME_VALUE(vendor##MemcpyDeviceToDevice)                           \
    RUNTIME_VALUE(vendor##MemcpyDefault)
RUNTIME_NAMES(cuda, CUstream_st, CUevent_st, CUgraph_st, CUgraphExec_st, cudaArray)
RUNTIME_NAMES(hip, ihipStream_t, ihipEvent_t, ihipGraph, hipGraphExec, hipArray)
RUNTIME_CALL(cudaLaunchDevice)
RUNTIME_CALL(cudaGetParameterBuffer)
RUNTIME_CALL(cudaGetCurrentGraphExec)
RUNTIME_CALL(cudaGraphSetConditional)
RUNTIME_VALUE(cudaStreamTailLaunch)
RUNTIME_VALUE(cudaStreamFireAndForget)
RUNTIME_VALUE(cudaStreamGraphTailLaunch)
RUNTIME_VALUE(cudaStreamGraphFireAndForget)

enum cudaError : unsigned { cudaSuccess };
enum hipError_t : unsigned { hipSuccess };
typedef cudaError cudaError_t;
typedef unsigned long long cudaGraphConditionalHandle;
typedef unsigned long long CUtexObject;
typedef unsigned long long CUsurfObject;
typedef unsigned long long CUdeviceptr;
typedef void *hipDeviceptr_t;
