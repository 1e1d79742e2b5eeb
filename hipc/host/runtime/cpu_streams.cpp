// The CPU's streams, events and graphs. Work is done as it is submitted, so a stream matters only while it captures.
// A graph is the captured work in the order of its submission, which satisfies all its dependencies.

#include <chrono>
#include <memory>
#include <set>

#include "cpu.h"

namespace hipc::cpu {

// For each stream in a capture, how much of its work is known to come earlier.
using Progress = std::map<cudaStream_t, size_t>;

struct Capture {
    cudaStream_t origin;
    std::vector<Work> work = {};
    Progress submitted = {};
    bool is_spoiled = false, has_ended = false;
};

}  // namespace hipc::cpu

struct CUstream_st {
    unsigned flags = 0;
    int priority = 0;
    std::shared_ptr<hipc::cpu::Capture> capture = {};
    hipc::cpu::Progress progress = {};
};

struct CUevent_st {
    unsigned flags;
    std::optional<std::chrono::steady_clock::time_point> time = {};
    std::shared_ptr<hipc::cpu::Capture> capture = {};  // in which it was last recorded
    hipc::cpu::Progress progress = {};
};

struct CUgraph_st {
    std::vector<hipc::cpu::Work> work;
};

struct CUgraphExec_st {
    std::shared_ptr<const std::vector<hipc::cpu::Work>> work;
};

namespace hipc::cpu {
namespace {

constexpr int LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5;

// The handles that exist, so that a stale one is an error and not a crash.
template <class T>
struct Handles : std::set<T*> {
    cudaError_t create(T** handle, T value) {
        LOCK_DEVICE;
        *handle = new T(std::move(value));
        this->insert(*handle);
        return cudaSuccess;
    }

    cudaError_t check(T* handle) const { return this->count(handle) ? cudaSuccess : cudaErrorInvalidResourceHandle; }

    cudaError_t destroy(T* handle) {
        LOCK_DEVICE;
        TRY(check(handle));
        this->erase(handle);
        delete handle;
        return cudaSuccess;
    }
};

struct Queues {
    CUstream_st legacy;
    Handles<CUstream_st> streams;
    Handles<CUevent_st> events;
    Handles<CUgraph_st> graphs;
    Handles<CUgraphExec_st> instances;
    int captures = 0;  // in progress
};

Queues* queues;
thread_local cudaStream_t own_stream;

// Replaces a built-in handle by the stream that it stands for.
cudaError_t resolve(cudaStream_t& stream) {
    if (!stream) {
        stream = &queues->legacy;
        return cudaSuccess;
    }
    if (stream == cudaStreamPerThread) {
        if (!own_stream) queues->streams.create(&own_stream, {});
        stream = own_stream;
    }
    return queues->streams.check(stream);
}

cudaError_t spoil(Capture& capture, cudaError_t error) {
    capture.is_spoiled = true;
    return error;
}

// Work in the legacy stream waits for every blocking stream, and so cannot go beside a capture in one.
cudaError_t resolve_for_work(cudaStream_t& stream) {
    TRY(resolve(stream));
    if (stream == &queues->legacy && queues->captures)
        for (cudaStream_t other : queues->streams)
            if (other->capture && !(other->flags & cudaStreamNonBlocking))
                return spoil(*other->capture, cudaErrorStreamCaptureImplicit);
    return stream->capture && stream->capture->is_spoiled ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

cudaError_t synchronize() {
    LOCK_DEVICE;  // another thread may be running a kernel
    if (queues->captures)
        for (cudaStream_t stream : queues->streams) TRY(require_no_capture(stream));
    return cudaSuccess;
}

cudaError_t stream_flags(cudaStream_t stream, unsigned* flags) {
    LOCK_DEVICE;
    TRY(resolve(stream));
    *flags = stream->flags;
    return cudaSuccess;
}

cudaError_t stream_priority(cudaStream_t stream, int* priority) {
    LOCK_DEVICE;
    TRY(resolve(stream));
    *priority = stream->priority;
    return cudaSuccess;
}

// Events

cudaError_t record_event(cudaEvent_t event, cudaStream_t stream) {
    LOCK_DEVICE;
    TRY(queues->events.check(event));
    TRY(resolve_for_work(stream));
    *event = {event->flags, std::chrono::steady_clock::now(), stream->capture, stream->progress};
    return cudaSuccess;
}

// A stream that waits for a captured event joins the capture.
cudaError_t wait_for_event(cudaStream_t stream, cudaEvent_t event, unsigned) {
    LOCK_DEVICE;
    TRY(queues->events.check(event));
    TRY(resolve_for_work(stream));
    if (!event->capture) return cudaSuccess;
    if (event->capture->has_ended) return cudaErrorInvalidValue;
    if (stream == &queues->legacy) return spoil(*event->capture, cudaErrorStreamCaptureImplicit);
    if (stream->capture && stream->capture != event->capture)
        return spoil(*stream->capture, cudaErrorStreamCaptureMerge);
    stream->capture = event->capture;
    for (auto [other, count] : event->progress) stream->progress[other] = std::max(stream->progress[other], count);
    return cudaSuccess;
}

cudaError_t query_event(cudaEvent_t event) {
    LOCK_DEVICE;
    TRY(queues->events.check(event));
    if (!event->capture) return cudaSuccess;
    return event->capture->has_ended ? cudaErrorInvalidValue : spoil(*event->capture, cudaErrorCapturedEvent);
}

cudaError_t elapsed_time(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    LOCK_DEVICE;
    for (cudaEvent_t event : {start, end}) {
        TRY(query_event(event));
        if (!event->time || event->flags & cudaEventDisableTiming) return cudaErrorInvalidResourceHandle;
    }
    *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    return cudaSuccess;
}

// Graphs

cudaError_t begin_capture(cudaStream_t stream, cudaStreamCaptureMode) {
    LOCK_DEVICE;
    TRY(resolve(stream));
    if (stream == &queues->legacy) return cudaErrorStreamCaptureUnsupported;
    if (stream->capture) return cudaErrorIllegalState;
    stream->capture = std::make_shared<Capture>(Capture{stream});
    queues->captures++;
    return cudaSuccess;
}

cudaError_t end_capture(cudaStream_t stream, cudaGraph_t* graph) {
    LOCK_DEVICE;
    *graph = nullptr;
    TRY(resolve(stream));
    std::shared_ptr<Capture> capture = stream->capture;
    if (!capture) return cudaErrorIllegalState;
    if (capture->origin != stream) return spoil(*capture, cudaErrorStreamCaptureUnmatched);
    bool is_joined = stream->progress == capture->submitted;
    capture->has_ended = true;
    queues->captures--;
    for (cudaStream_t member : queues->streams)
        if (member->capture == capture) *member = {member->flags, member->priority};
    if (capture->is_spoiled) return cudaErrorStreamCaptureInvalidated;
    return is_joined ? queues->graphs.create(graph, {std::move(capture->work)}) : cudaErrorStreamCaptureUnjoined;
}

cudaError_t capture_status(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    LOCK_DEVICE;
    TRY(resolve(stream));
    if (!stream->capture)
        *status = cudaStreamCaptureStatusNone;
    else
        *status = stream->capture->is_spoiled ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
    return cudaSuccess;
}

cudaError_t instantiate(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long) {
    LOCK_DEVICE;
    TRY(queues->graphs.check(graph));
    return queues->instances.create(instance, {std::make_shared<std::vector<Work>>(graph->work)});
}

cudaError_t launch_graph(cudaGraphExec_t instance, cudaStream_t stream) {
    std::shared_ptr<const std::vector<Work>> pieces;
    {
        LOCK_DEVICE;
        TRY(queues->instances.check(instance));
        TRY(require_no_capture(stream));
        pieces = instance->work;
    }
    for (const Work& work : *pieces)
        if (!sticky_error()) TRY(work());
    return cudaSuccess;
}

}  // namespace

cudaError_t submit(cudaStream_t stream, Work work) {
    {
        LOCK_DEVICE;
        TRY(resolve_for_work(stream));
        if (Capture* capture = stream->capture.get()) {
            capture->work.push_back(std::move(work));
            stream->progress[stream] = ++capture->submitted[stream];
            return cudaSuccess;
        }
    }
    return work();  // without the lock, since a host function may wait for a thread that calls the API
}

cudaError_t require_no_capture(cudaStream_t stream) {
    LOCK_DEVICE;
    TRY(resolve_for_work(stream));
    return stream->capture ? spoil(*stream->capture, cudaErrorStreamCaptureUnsupported) : cudaSuccess;
}

void open_streams() {
    queues = new Queues;
    device.synchronize = synchronize;
    device.priority_range = [](int* least, int* greatest) {
        *least = LEAST_PRIORITY;
        *greatest = GREATEST_PRIORITY;
        return cudaSuccess;
    };
    device.create_stream = [](cudaStream_t* stream, unsigned flags, int priority) {
        return queues->streams.create(stream, {flags, std::max(GREATEST_PRIORITY, std::min(priority, LEAST_PRIORITY))});
    };
    device.destroy_stream = [](cudaStream_t stream) { return queues->streams.destroy(stream); };
    device.stream_flags = stream_flags;
    device.stream_priority = stream_priority;
    device.synchronize_stream = device.query_stream = require_no_capture;
    device.wait_for_event = wait_for_event;
    device.call_host = [](cudaStream_t stream, cudaHostFn_t function, void* data) {
        return submit(stream, [=] {
            function(data);
            return cudaSuccess;
        });
    };
    device.create_event = [](cudaEvent_t* event, unsigned flags) { return queues->events.create(event, {flags}); };
    device.destroy_event = [](cudaEvent_t event) { return queues->events.destroy(event); };
    device.record_event = record_event;
    device.synchronize_event = device.query_event = query_event;
    device.elapsed_time = elapsed_time;
    device.begin_capture = begin_capture;
    device.end_capture = end_capture;
    device.capture_status = capture_status;
    device.instantiate = instantiate;
    device.launch_graph = launch_graph;
    device.graph_nodes = [](cudaGraph_t graph, cudaGraphNode_t*, size_t* count) {
        *count = graph->work.size();
        return cudaSuccess;
    };
    device.destroy_graph = [](cudaGraph_t graph) { return queues->graphs.destroy(graph); };
    device.destroy_instance = [](cudaGraphExec_t instance) { return queues->instances.destroy(instance); };
}

}  // namespace hipc::cpu
