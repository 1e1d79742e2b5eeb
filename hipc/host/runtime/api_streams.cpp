// Streams, events, host callbacks and graphs.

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

}  // namespace
}  // namespace hipc

using namespace hipc;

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
    return api([&] { return after_waiting(device.synchronize_stream(stream)); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return api([&] { return after_waiting(device.query_stream(stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return on_event(event, [&] { return device.wait_for_event(stream, event, flags); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
    return api([&] { return flags ? device.stream_flags(stream, flags) : cudaErrorInvalidValue; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
    return api([&] { return priority ? device.stream_priority(stream, priority) : cudaErrorInvalidValue; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    int unwanted;
    return api([&] { return device.priority_range(least ? least : &unwanted, greatest ? greatest : &unwanted); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    return api([&] { return function ? device.call_host(stream, function, data) : cudaErrorInvalidValue; });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned flags) {
    return api([&] {
        if (!function || flags) return cudaErrorInvalidValue;
        cudaStreamCaptureStatus capture;
        TRY(device.capture_status(stream, &capture));
        if (capture != cudaStreamCaptureStatusNone) return cudaErrorStreamCaptureUnsupported;
        auto* callback = new StreamCallback{stream, function, data};
        cudaError_t status = device.call_host(stream, call_stream_callback, callback);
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
    return on_event(event, [&] { return device.record_event(event, stream); });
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

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    return api([&] { return device.begin_capture(stream, mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    return api([&] { return graph ? device.end_capture(stream, graph) : cudaErrorInvalidValue; });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    return api([&] { return status ? device.capture_status(stream, status) : cudaErrorInvalidValue; });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long flags) {
    return api([&] { return instance && graph ? device.instantiate(instance, graph, flags) : cudaErrorInvalidValue; });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long flags) {
    return cudaGraphInstantiateWithFlags(instance, graph, flags);
}

// A hint. The first launch uploads the graph instead.
cudaError_t cudaGraphUpload(cudaGraphExec_t instance, cudaStream_t) {
    return api([&] { return instance ? cudaSuccess : cudaErrorInvalidValue; });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
    return api([&] { return instance ? device.launch_graph(instance, stream) : cudaErrorInvalidValue; });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return api([&] { return graph ? device.destroy_graph(graph) : cudaErrorInvalidValue; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
    return api([&] { return instance ? device.destroy_instance(instance) : cudaErrorInvalidValue; });
}
