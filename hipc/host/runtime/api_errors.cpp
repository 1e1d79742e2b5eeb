// The names of errors, each thread's last one, and those that stick to a device.

#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "runtime.h"

namespace hipc {
namespace {

struct ErrorRow {
    cudaError_t error;
    const char *cuda_name, *hip_name, *text;
};

#define RENAMED(cuda, hip, text) {cudaError##cuda, "cudaError" #cuda, "hipError" #hip, text}
#define ROW(name, text) RENAMED(name, name, text)

constexpr ErrorRow ERRORS[] = {
    {cudaSuccess, "cudaSuccess", "hipSuccess", "no error"},
    ROW(InvalidValue, "invalid argument"),
    RENAMED(MemoryAllocation, OutOfMemory, "out of memory"),
    RENAMED(InitializationError, NotInitialized, "the driver could not be initialized"),
    RENAMED(CudartUnloading, Deinitialized, "the driver is shutting down"),
    ROW(ProfilerDisabled, "profiler disabled"),
    ROW(ProfilerNotInitialized, "profiler not initialized"),
    ROW(ProfilerAlreadyStarted, "profiler already started"),
    ROW(ProfilerAlreadyStopped, "profiler already stopped"),
    ROW(InvalidConfiguration, "invalid configuration argument"),
    ROW(InvalidPitchValue, "invalid pitch"),
    ROW(InvalidSymbol, "invalid device symbol"),
    ROW(InvalidHostPointer, "invalid host pointer"),
    ROW(InvalidDevicePointer, "invalid device pointer"),
    ROW(InvalidTexture, "invalid texture"),
    ROW(InvalidTextureBinding, "invalid texture binding"),
    ROW(InvalidChannelDescriptor, "invalid channel descriptor"),
    ROW(InvalidMemcpyDirection, "invalid direction for a copy"),
    ROW(AddressOfConstant, "address of constant"),
    ROW(TextureFetchFailed, "texture fetch failed"),
    ROW(TextureNotBound, "texture not bound"),
    ROW(SynchronizationError, "synchronization error"),
    ROW(InvalidFilterSetting, "linear filtering needs a texture that is read as floats"),
    ROW(InvalidNormSetting, "32-bit integers cannot be read as normalised floats"),
    ROW(MixedDeviceExecution, "mixed device execution"),
    ROW(NotYetImplemented, "not yet implemented"),
    ROW(MemoryValueTooLarge, "memory value too large"),
    ROW(InsufficientDriver, "the GPU's driver is missing or too old"),
    ROW(InvalidSurface, "invalid surface"),
    ROW(DuplicateVariableName, "duplicate variable name"),
    ROW(DuplicateTextureName, "duplicate texture name"),
    ROW(DuplicateSurfaceName, "duplicate surface name"),
    ROW(DevicesUnavailable, "the device is busy or unavailable"),
    ROW(IncompatibleDriverContext, "incompatible driver context"),
    ROW(MissingConfiguration, "a kernel was called without a launch configuration"),
    ROW(PriorLaunchFailure, "prior launch failure"),
    ROW(LaunchMaxDepthExceeded, "launch max depth exceeded"),
    ROW(LaunchFileScopedTex, "launch file scoped tex"),
    ROW(LaunchFileScopedSurf, "launch file scoped surf"),
    ROW(SyncDepthExceeded, "sync depth exceeded"),
    ROW(LaunchPendingCountExceeded, "launch pending count exceeded"),
    ROW(InvalidDeviceFunction, "invalid device function"),
    ROW(NoDevice, "there is no device"),
    ROW(InvalidDevice, "invalid device ordinal"),
    ROW(StartupFailure, "startup failure"),
    RENAMED(InvalidKernelImage, InvalidImage, "the device code is invalid"),
    RENAMED(DeviceUninitialized, InvalidContext, "the device has no valid context"),
    ROW(MapBufferObjectFailed, "map buffer object failed"),
    ROW(UnmapBufferObjectFailed, "unmap buffer object failed"),
    RENAMED(NoKernelImageForDevice, NoBinaryForGpu, "the program has no code for this device"),
    RENAMED(ECCUncorrectable, ECCNotCorrectable, "the device's memory has an error that ECC cannot correct"),
    ROW(UnsupportedLimit, "the device has no such limit"),
    ROW(DeviceAlreadyInUse, "device already in use"),
    ROW(PeerAccessUnsupported, "these devices cannot reach each other's memory"),
    RENAMED(InvalidPtx, InvalidKernelFile, "the driver could not compile the device code"),
    ROW(InvalidGraphicsContext, "invalid graphics context"),
    ROW(NvlinkUncorrectable, "nvlink uncorrectable"),
    ROW(JitCompilerNotFound, "jit compiler not found"),
    ROW(UnsupportedPtxVersion, "the driver is too old for this version of PTX"),
    ROW(SharedObjectSymbolNotFound, "shared object symbol not found"),
    ROW(SharedObjectInitFailed, "the device code could not be loaded"),
    ROW(OperatingSystem, "a call to the operating system failed"),
    RENAMED(InvalidResourceHandle, InvalidHandle, "invalid resource handle"),
    ROW(IllegalState, "the resource is not in a state for this call"),
    RENAMED(SymbolNotFound, NotFound, "there is no such symbol"),
    ROW(NotReady, "device not ready"),
    ROW(IllegalAddress, "a kernel made an illegal memory access"),
    ROW(LaunchOutOfResources, "the launch needs more resources than the device has"),
    RENAMED(LaunchTimeout, LaunchTimeOut, "a kernel ran for too long and was stopped"),
    ROW(PeerAccessAlreadyEnabled, "peer access is on already"),
    ROW(PeerAccessNotEnabled, "peer access is not on"),
    ROW(SetOnActiveProcess, "this cannot be set once the device is in use"),
    ROW(ContextIsDestroyed, "the context has been destroyed"),
    ROW(Assert, "device-side assert triggered"),
    ROW(TooManyPeers, "too many peers"),
    ROW(HostMemoryAlreadyRegistered, "some of this host memory is registered already"),
    ROW(HostMemoryNotRegistered, "this host memory is not registered"),
    ROW(HardwareStackError, "a kernel overflowed or corrupted its stack"),
    ROW(IllegalInstruction, "a kernel ran an illegal instruction"),
    ROW(MisalignedAddress, "misaligned address"),
    ROW(InvalidAddressSpace, "a kernel used an address in the wrong space"),
    ROW(InvalidPc, "a kernel jumped to an invalid address"),
    ROW(LaunchFailure, "unspecified launch failure"),
    ROW(CooperativeLaunchTooLarge, "the blocks of this cooperative launch cannot all run at once"),
    ROW(NotPermitted, "operation not permitted"),
    ROW(NotSupported, "operation not supported"),
    ROW(SystemDriverMismatch, "the driver's library and its kernel module do not match"),
    ROW(StreamCaptureUnsupported, "this is not allowed while a stream is capturing"),
    ROW(StreamCaptureInvalidated, "an earlier error spoiled the capture"),
    ROW(StreamCaptureMerge, "this would merge two captures"),
    ROW(StreamCaptureUnmatched, "the capture began in another stream"),
    ROW(StreamCaptureUnjoined, "the capture has work that was not joined back to its first stream"),
    ROW(StreamCaptureIsolation, "a capturing stream cannot wait for work outside the capture"),
    ROW(StreamCaptureImplicit, "the default stream would have to wait for a capturing stream"),
    ROW(CapturedEvent, "the event was last recorded in a capturing stream"),
    ROW(StreamCaptureWrongThread, "the capture began in another thread"),
    ROW(GraphExecUpdateFailure, "the graph has another shape than the instance that it should update"),
    ROW(Unknown, "unknown error"),
};

#undef ROW
#undef RENAMED

ErrorRow error_row(cudaError_t error) {
    for (const ErrorRow& row : ERRORS)
        if (row.error == error) return row;
    const char* text = "unrecognized error code";
    return {error, text, text, text};
}

// After a kernel has failed, every call on its device fails in the same way.
bool is_sticky(cudaError_t error) {
    return error == cudaErrorIllegalAddress || error == cudaErrorLaunchTimeout || error == cudaErrorAssert ||
           (error >= cudaErrorHardwareStackError && error <= cudaErrorLaunchFailure);
}

thread_local cudaError_t last_error;
std::atomic<cudaError_t> sticky_errors[MAX_DEVICES];

}  // namespace

cudaError_t remember(cudaError_t status) {
    if (status != cudaSuccess && status != cudaErrorNotReady) last_error = status;
    if (is_sticky(status)) set_sticky_error(status);
    return status;
}

cudaError_t sticky_error() { return sticky_errors[current_device()]; }

void set_sticky_error(cudaError_t error) { sticky_errors[current_device()] = error; }

std::string shape_text(const unsigned (&shape)[3]) {
    return "(" + std::to_string(shape[0]) + ", " + std::to_string(shape[1]) + ", " + std::to_string(shape[2]) + ")";
}

std::string printable(std::string_view text) {
    std::string result;
    for (unsigned char character : text) {
        char spelling[5] = {char(character)};
        if ((character < ' ' && character != '\n') || character == 127) snprintf(spelling, 5, "\\x%02x", character);
        result += spelling;
    }
    return result;
}

void complain(const std::string& message) {
    fflush(stdout);
    fprintf(stderr, "hipc: error: %s\n", printable(message).c_str());
}

// Destructors must not run: other threads are still running, and this one may hold the runtime's locks.
void stop() {
    fflush(nullptr);
    _exit(1);
}

void stop(const std::string& message) {
    complain(message);
    stop();
}

}  // namespace hipc

using namespace hipc;

cudaError_t cudaPeekAtLastError() { return last_error ? last_error : sticky_error(); }

cudaError_t cudaGetLastError() {
    cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

const char* cudaGetErrorName(cudaError_t error) { return error_row(error).cuda_name; }
const char* cudaGetErrorString(cudaError_t error) { return error_row(error).text; }
const char* hipcHipErrorName(cudaError_t error) { return error_row(error).hip_name; }
