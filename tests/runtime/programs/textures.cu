// Arrays, textures and surfaces through the runtime API. It is valid for nvcc too.
#include <initializer_list>

#include "../../host/programs/check.h"

#define OK(call) CHECK((call) == cudaSuccess)

enum Shape { FETCH, PLANE, VOLUME, LAYERS, CUBE, SECOND_CUBE };

__global__ void sample(cudaTextureObject_t texture, Shape shape, float3 at, float* out) {
    if (shape == FETCH) *out = tex1Dfetch<float>(texture, at.x);
    if (shape == PLANE) *out = tex2D<float>(texture, at.x, at.y);
    if (shape == VOLUME) *out = tex3D<float>(texture, at.x, at.y, at.z);
    if (shape == LAYERS) *out = tex2DLayered<float>(texture, at.x, at.y, at.z);
    if (shape == CUBE) *out = texCubemap<float>(texture, at.x, at.y, at.z);
    if (shape == SECOND_CUBE) texCubemapLayered(out, texture, at.x, at.y, at.z, 1);
}

__global__ void negate(cudaSurfaceObject_t surface) {
    int x = threadIdx.x * sizeof(float), y = threadIdx.y;
    surf2Dwrite(-surf2Dread<float>(surface, x, y), surface, x, y);
}

float sampled(const cudaResourceDesc& resource, const cudaTextureDesc& sampling, Shape shape, float3 at) {
    static float* out = on_device<float>();
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    sample<<<1, 1>>>(texture, shape, at, out);
    float value = fetch(out);
    OK(cudaDestroyTextureObject(texture));
    return value;
}

cudaResourceDesc resource_of(cudaArray_t array) {
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    return resource;
}

float counting[48];
const cudaChannelFormatDesc FLOATS = cudaCreateChannelDesc<float>();

void planes() {
    cudaArray_t array;
    OK(cudaMallocArray(&array, &FLOATS, 4, 4, cudaArraySurfaceLoadStore));
    OK(cudaMemcpy2DToArray(array, 0, 0, counting, 24, 16, 4, cudaMemcpyHostToDevice));  // a texel is x + 6 y
    cudaResourceDesc resource = resource_of(array);
    cudaTextureDesc sampling = {};
    CHECK(sampled(resource, sampling, PLANE, {9, 1}) == 9);  // wrapping needs normalised coordinates, so this clamps
    sampling.normalizedCoords = 1;
    CHECK(sampled(resource, sampling, PLANE, {1.3f, 0.3f}) == 7);
    sampling.filterMode = cudaFilterModeLinear;
    sampling.addressMode[0] = cudaAddressModeBorder;
    sampling.borderColor[0] = 100;
    CHECK(sampled(resource, sampling, PLANE, {0, 0.375f}) == 53);

    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, &resource));
    negate<<<1, dim3(4, 4)>>>(surface);
    OK(cudaMemcpyToArray(array, 12, 0, counting + 10, 24, cudaMemcpyHostToDevice));
    float back[10];
    const float expected[10] = {-1, -2, 10, 11, 12, 13, 14, 15, -13, -14};
    OK(cudaMemcpyFromArray(back, array, 4, 0, sizeof back, cudaMemcpyDeviceToHost));
    for (int i = 0; i < 10; i++) CHECK(back[i] == expected[i]);
    CHECK(cudaMemcpy2DToArray(array, 4, 0, counting, 24, 16, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaFreeArray(array));
}

void volumes() {
    for (bool is_layered : {false, true}) {
        cudaMemcpy3DParms copy = {};
        copy.extent = make_cudaExtent(4, 3, 2);
        OK(cudaMalloc3DArray(&copy.dstArray, &FLOATS, copy.extent, is_layered ? cudaArrayLayered : 0));
        copy.srcPtr = make_cudaPitchedPtr(counting, 16, 4, 3);
        copy.kind = cudaMemcpyHostToDevice;
        OK(cudaMemcpy3D(&copy));
        cudaTextureDesc sampling = {};
        sampling.filterMode = cudaFilterModeLinear;
        float value = sampled(resource_of(copy.dstArray), sampling, is_layered ? LAYERS : VOLUME, {1, 1.5f, 1});
        CHECK(value == (is_layered ? 16.5f : 10.5f));
        OK(cudaFreeArray(copy.dstArray));
    }
}

// By the guide's table, each direction meets the top right texel of its face.
void cubes() {
    const float3 directions[6] = {{2, 1, -1}, {-2, 1, 1}, {1, 2, -1}, {1, -2, 1}, {1, 1, 2}, {-1, 1, -2}};
    for (int cubes : {1, 2}) {
        cudaMemcpy3DParms copy = {};
        copy.extent = make_cudaExtent(2, 2, 6 * cubes);
        unsigned flags = cubes == 1 ? cudaArrayCubemap : cudaArrayCubemap | cudaArrayLayered;
        OK(cudaMalloc3DArray(&copy.dstArray, &FLOATS, copy.extent, flags));
        copy.srcPtr = make_cudaPitchedPtr(counting, 8, 2, 2);
        copy.kind = cudaMemcpyHostToDevice;
        OK(cudaMemcpy3D(&copy));
        for (int face = 0; face < 6; face++) {
            float value = sampled(resource_of(copy.dstArray), {}, cubes == 1 ? CUBE : SECOND_CUBE, directions[face]);
            CHECK(value == 24 * (cubes - 1) + 4 * face + 1);
        }
        OK(cudaFreeArray(copy.dstArray));
    }
}

void memory() {
    cudaResourceDesc rows = {}, line = {};
    rows.resType = cudaResourceTypePitch2D;
    rows.res.pitch2D = {nullptr, FLOATS, 4, 3, 0};
    OK(cudaMallocPitch(&rows.res.pitch2D.devPtr, &rows.res.pitch2D.pitchInBytes, 16, 3));
    OK(cudaMemcpy2D(rows.res.pitch2D.devPtr, rows.res.pitch2D.pitchInBytes, counting, 16, 16, 3, cudaMemcpyHostToDevice));
    CHECK(sampled(rows, {}, PLANE, {1, 2}) == 9);

    line.resType = cudaResourceTypeLinear;
    line.res.linear = {rows.res.pitch2D.devPtr, FLOATS, 12};
    CHECK(sampled(line, {}, FETCH, {2}) == 2 && sampled(line, {}, FETCH, {3}) == 0);
}

void bytes() {
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindUnsigned);
    CHECK(cudaMallocArray(&array, &format, 2, 1) == cudaErrorInvalidChannelDescriptor);
    format = cudaCreateChannelDesc<uchar1>();
    OK(cudaMallocArray(&array, &format, 2, 1));
    OK(cudaMemcpy2DToArray(array, 0, 0, "\x01\xFF", 2, 2, 1, cudaMemcpyHostToDevice));
    cudaResourceDesc resource = resource_of(array);
    cudaTextureDesc sampling = {};
    sampling.filterMode = cudaFilterModeLinear;
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr) == cudaErrorInvalidFilterSetting);
    sampling.readMode = cudaReadModeNormalizedFloat;
    CHECK(sampled(resource, sampling, PLANE, {1.5f, 0}) == 1);
}

int main() {
    for (int i = 0; i < 48; i++) counting[i] = i;
    planes();
    volumes();
    cubes();
    memory();
    bytes();
    puts("passed");
}
