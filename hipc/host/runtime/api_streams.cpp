// Streams, events and host callbacks.

#include "runtime.h"

namespace hipc {
namespace {

struct StreamCallback {
    cudaStream_t stream;
    cudaStreamCallback_t function;
    void* data;
};

void call_stream_callback(void* argument) {
    auto* callback = static_cast<StreamCallback*>(argument);
    callback->function(callback->stream, cudaSuccess, callback->data);
    delete callback;
}

bool is_built_in(cudaStream_t stream) { return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread; }

// The body of a call on an event.
template <class Body>
cudaError_t on_event(cudaEvent_t event, Body body) {
    return api([&] { return event ? body() : cudaErrorInvalidResourceHandle; });
}

thread_local int calls_per_thread;  // in progress, from files whose default stream is the thread's own

}  // namespace

// ROCm 6.2 takes `cudaStreamLegacy` for a stream's address, so the device knows the legacy stream only as null.
cudaStream_t device_stream(cudaStream_t stream) {
    if (!stream && calls_per_thread) return cudaStreamPerThread;
    return stream == cudaStreamLegacy ? nullptr : stream;
}

}  // namespace hipc

using namespace hipc;

void hipcEnterPerThread() { calls_per_thread++; }

cudaError_t hipcLeavePerThread(cudaError_t status) {
    calls_per_thread--;
    return status;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
    if (!stream || flags > cudaStreamNonBlocking) return remember(cudaErrorInvalidValue);
    return api([&] { return device.create_stream(stream, flags, priority); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return api([&] { return is_built_in(stream) ? cudaErrorInvalidResourceHandle : device.destroy_stream(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return api([&] { return after_waiting(device.synchronize_stream(device_stream(stream))); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return api([&] { return after_waiting(device.query_stream(device_stream(stream))); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return on_event(event, [&] { return device.wait_for_event(device_stream(stream), event, flags); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
    return api([&] {
        if (!flags) return cudaErrorInvalidValue;
        *flags = cudaStreamDefault;
        return is_built_in(stream) ? cudaSuccess : device.stream_flags(stream, flags);  // ROCm refuses a null stream
    });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
    if (!priority) return remember(cudaErrorInvalidValue);
    return api([&] { return device.stream_priority(device_stream(stream), priority); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    int unwanted;
    return api([&] { return device.priority_range(least ? least : &unwanted, greatest ? greatest : &unwanted); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    if (!function) return remember(cudaErrorInvalidValue);
    return api([&] { return device.call_host(device_stream(stream), function, data); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned flags) {
    return api([&] {
        if (!function || flags) return cudaErrorInvalidValue;
        cudaStreamCaptureStatus capture;
        TRY(device.capture_status(device_stream(stream), &capture));
        if (capture != cudaStreamCaptureStatusNone) return cudaErrorStreamCaptureUnsupported;
        auto* callback = new StreamCallback{stream, function, data};
        cudaError_t status = device.call_host(device_stream(stream), call_stream_callback, callback);
        if (status) delete callback;
        return status;
    });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
    if (!event || flags & ~(cudaEventBlockingSync | cudaEventDisableTiming)) return remember(cudaErrorInvalidValue);
    return api([&] { return device.create_event(event, flags); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return on_event(event, [&] { return device.destroy_event(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return on_event(event, [&] { return device.record_event(event, device_stream(stream)); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    return flags == cudaEventRecordDefault ? cudaEventRecord(event, stream) : remember(cudaErrorNotSupported);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return on_event(event, [&] { return after_waiting(device.synchronize_event(event)); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return on_event(event, [&] { return after_waiting(device.query_event(event)); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    if (!milliseconds) return remember(cudaErrorInvalidValue);
    return api(
        [&] { return start && end ? device.elapsed_time(milliseconds, start, end) : cudaErrorInvalidResourceHandle; });
}

// These two are hints about the L2 cache, which no result depends on. They go no further.
cudaError_t cudaStreamSetAttribute(cudaStream_t, cudaStreamAttrID attribute, const cudaStreamAttrValue* value) {
    bool is_valid = value && attribute == cudaStreamAttributeAccessPolicyWindow;
    return api([&] { return is_valid ? cudaSuccess : cudaErrorInvalidValue; });
}

cudaError_t cudaCtxResetPersistingL2Cache() {
    return api([] { return cudaSuccess; });
}
