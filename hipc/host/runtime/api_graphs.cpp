// Graphs. A `Device` knows only those that it has captured. One that is built node by node is kept here, and is
// instantiated by capturing its nodes in one stream, in an order that satisfies their dependencies.

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <set>

#include "runtime.h"

namespace hipc::graphs {
namespace {

using Submit = std::function<cudaError_t(cudaStream_t)>;
using DeviceGraph = std::shared_ptr<void>;     // the device's `cudaGraph_t`
using DeviceInstance = std::shared_ptr<void>;  // the device's `cudaGraphExec_t`

struct Node {
    cudaGraphNode_t handle;
    cudaGraphNodeType type;
    Submit submit;
    graph_memory::Memory memory;         // that it allocates or frees
    std::vector<size_t> followers = {};  // the indexes of the nodes that depend on it
};

struct Graph {
    DeviceGraph captured = {};  // no node can depend on this, since its own nodes have no handles
    std::vector<Node> nodes = {};
};

struct Instance {
    std::vector<Node> nodes = {};
    DeviceInstance captured = {}, built = {};
    unsigned long long flags = 0;
    bool is_stale = false;  // whether `nodes` has changed since `built` was made
    // The device orders the launches of one instance, but not those of an instance and its replacement.
    bool is_replaced = false;
    std::set<cudaStream_t> streams = {};  // that it has been launched in since it was last replaced
};

// No handle is used twice, so that a stale one is an error.
struct Table {
    std::mutex mutex;
    std::map<cudaGraph_t, Graph> graphs;
    std::map<cudaGraphExec_t, Instance> instances;
    uintptr_t last_handle = 0;

    template <class Handle>
    Handle new_handle() {
        return reinterpret_cast<Handle>(++last_handle);
    }
};

Table& table() {
    static Table& instance = *new Table;
    return instance;
}

template <class Handle, class Value, class Body>
cudaError_t on_entry(std::map<Handle, Value>& entries, Handle handle, Body body) {
    return api([&]() -> cudaError_t {
        std::lock_guard lock(table().mutex);
        auto found = entries.find(handle);
        return found == entries.end() ? cudaErrorInvalidValue : body(found->second);
    });
}

template <class Body>
cudaError_t on_graph(cudaGraph_t graph, Body body) {
    return on_entry(table().graphs, graph, body);
}

template <class Body>
cudaError_t on_instance(cudaGraphExec_t instance, Body body) {
    return on_entry(table().instances, instance, body);
}

// The table must be locked.
cudaError_t add_graph(cudaGraph_t* handle, Graph graph) {
    if (!handle) return cudaErrorInvalidValue;
    *handle = table().new_handle<cudaGraph_t>();
    table().graphs[*handle] = std::move(graph);
    return cudaSuccess;
}

// Nodes are in the order of their handles.
cudaError_t find_node(size_t* index, const std::vector<Node>& nodes, cudaGraphNode_t handle) {
    auto is_before = [](const Node& node, cudaGraphNode_t other) { return std::less()(node.handle, other); };
    *index = std::lower_bound(nodes.begin(), nodes.end(), handle, is_before) - nodes.begin();
    return *index < nodes.size() && nodes[*index].handle == handle ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t add_node(cudaGraphNode_t* handle, cudaGraph_t to, const cudaGraphNode_t* dependencies, size_t count,
                     cudaGraphNodeType type, Submit submit, graph_memory::Memory memory = {}) {
    return on_graph(to, [&](Graph& graph) {
        if (!handle || (count && !dependencies)) return cudaErrorInvalidValue;
        std::vector<size_t> earlier(count);
        for (size_t each = 0; each < count; each++) TRY(find_node(&earlier[each], graph.nodes, dependencies[each]));
        for (size_t index : earlier) graph.nodes[index].followers.push_back(graph.nodes.size());
        *handle = table().new_handle<cudaGraphNode_t>();
        graph.nodes.push_back({*handle, type, std::move(submit), memory});
        return cudaSuccess;
    });
}

// The work of each kind of node

cudaError_t no_work(cudaStream_t) { return cudaSuccess; }

// The arguments are copied now, as CUDA does.
cudaError_t kernel_work(Submit* submit, const cudaKernelNodeParams* parameters) {
    if (!parameters) return cudaErrorInvalidValue;
    if (parameters->extra) return cudaErrorNotSupported;
    dim3 grid = parameters->gridDim, block = parameters->blockDim;
    hipcConfiguration shape = {
        {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, parameters->sharedMemBytes, nullptr, nullptr, 0};
    Kernel kernel;
    TRY(find_kernel(&kernel, parameters->func));
    TRY(check_shape(kernel, shape));
    if (!parameters->kernelParams && !kernel.signature->parameters.empty()) return cudaErrorInvalidValue;
    std::vector<std::string> values;
    for (const Parameter& parameter : kernel.signature->parameters)
        values.emplace_back(static_cast<const char*>(parameters->kernelParams[values.size()]), parameter.size);
    *submit = [kernel, shape, values](cudaStream_t stream) mutable {
        std::vector<void*> arguments;
        for (std::string& value : values) arguments.push_back(value.data());
        shape.stream = stream;
        return device.launch(kernel, shape, arguments.data(), false);
    };
    return cudaSuccess;
}

// A device fills only with bytes. So unless an element's bytes are alike, each is filled as a column of its own.
cudaError_t fill_elements(const cudaMemsetParams& fill, cudaStream_t stream) {
    size_t size = fill.elementSize, width = fill.width * size;
    std::vector<int> bytes;
    for (size_t byte = 0; byte < size; byte++) bytes.push_back(fill.value >> 8 * byte & 0xff);
    if (size_t(std::count(bytes.begin(), bytes.end(), bytes[0])) == size)
        return cudaMemset2DAsync(fill.dst, fill.height > 1 ? fill.pitch : width, bytes[0], width, fill.height, stream);
    for (size_t row = 0; row < fill.height; row++) {
        char* start = static_cast<char*>(fill.dst) + row * fill.pitch;
        for (size_t byte = 0; byte < size; byte++)
            TRY(cudaMemset2DAsync(start + byte, size, bytes[byte], 1, fill.width, stream));
    }
    return cudaSuccess;
}

// Instances

cudaError_t sort_nodes(std::vector<size_t>* order, const std::vector<Node>& nodes) {
    std::vector<size_t> awaited(nodes.size());
    for (const Node& node : nodes)
        for (size_t follower : node.followers) awaited[follower]++;
    for (size_t index = 0; index < nodes.size(); index++)
        if (!awaited[index]) order->push_back(index);
    for (size_t done = 0; done < order->size(); done++)
        for (size_t follower : nodes[(*order)[done]].followers)
            if (!--awaited[follower]) order->push_back(follower);
    return order->size() == nodes.size() ? cudaSuccess : cudaErrorInvalidValue;  // a cycle
}

cudaError_t end_capture(DeviceGraph* result, cudaStream_t stream) {
    cudaGraph_t graph;
    TRY(device.end_capture(stream, &graph));
    *result = DeviceGraph(graph, device.destroy_graph);
    return cudaSuccess;
}

cudaError_t instantiate(DeviceInstance* result, const DeviceGraph& graph, unsigned long long flags) {
    cudaGraphExec_t instance;
    TRY(device.instantiate(&instance, static_cast<cudaGraph_t>(graph.get()), flags));
    *result = DeviceInstance(instance, device.destroy_instance);
    return cudaSuccess;
}

cudaError_t build(DeviceInstance* result, const std::vector<Node>& nodes) {
    std::vector<size_t> order;
    TRY(sort_nodes(&order, nodes));
    cudaStream_t stream;
    TRY(device.create_stream(&stream, cudaStreamNonBlocking, 0));
    std::shared_ptr<void> owner(stream, device.destroy_stream);
    TRY(device.begin_capture(stream, cudaStreamCaptureModeRelaxed));
    cudaError_t status = cudaSuccess;
    for (size_t index : order)
        if (!status) status = nodes[index].submit(stream);
    DeviceGraph graph;
    cudaError_t ending = end_capture(&graph, stream);
    TRY(status);
    TRY(ending);
    return instantiate(result, graph, 0);
}

cudaError_t make_instance(Instance* instance, const Graph& graph, unsigned long long flags) {
    instance->nodes = graph.nodes;
    instance->flags = flags;
    if (graph.captured) TRY(instantiate(&instance->captured, graph.captured, flags));
    return graph.nodes.empty() ? cudaSuccess : build(&instance->built, graph.nodes);
}

cudaError_t prepare_launch(Instance& instance, cudaStream_t stream) {
    if (instance.is_stale) {
        TRY(build(&instance.built, instance.nodes));
        instance.is_stale = false;
        instance.is_replaced = true;
    }
    instance.streams.insert(stream);
    if (instance.is_replaced) {
        if (instance.streams.size() > 1 || stream == cudaStreamPerThread) TRY(device.synchronize());
        instance.streams = {stream};
        instance.is_replaced = false;
    }
    for (const Node& node : instance.nodes)
        if (node.memory) graph_memory::set_allocated(node.memory, node.type == cudaGraphNodeTypeMemAlloc);
    return cudaSuccess;
}

bool have_one_shape(const std::vector<Node>& first, const std::vector<Node>& second) {
    auto are_alike = [](const Node& a, const Node& b) { return a.type == b.type && a.followers == b.followers; };
    return std::equal(first.begin(), first.end(), second.begin(), second.end(), are_alike);
}

cudaError_t replace_kernel(std::vector<Node>& nodes, cudaGraphNode_t handle, const cudaKernelNodeParams* parameters) {
    size_t index;
    TRY(find_node(&index, nodes, handle));
    if (nodes[index].type != cudaGraphNodeTypeKernel) return cudaErrorInvalidValue;
    return kernel_work(&nodes[index].submit, parameters);
}

}  // namespace
}  // namespace hipc::graphs

using namespace hipc;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    return api([&] { return device.begin_capture(device_stream(stream), mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    return api([&] {
        if (!graph) return cudaErrorInvalidValue;
        *graph = nullptr;
        graphs::DeviceGraph captured;
        TRY(graphs::end_capture(&captured, device_stream(stream)));
        std::lock_guard lock(graphs::table().mutex);
        return graphs::add_graph(graph, {captured});
    });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    return api([&] { return status ? device.capture_status(device_stream(stream), status) : cudaErrorInvalidValue; });
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
    return api([&] {
        std::lock_guard lock(graphs::table().mutex);
        return flags ? cudaErrorInvalidValue : graphs::add_graph(graph, {});
    });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original) {
    return graphs::on_graph(original, [&](graphs::Graph copy) {
        for (graphs::Node& node : copy.nodes) node.handle = graphs::table().new_handle<cudaGraphNode_t>();
        return graphs::add_graph(clone, std::move(copy));
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return graphs::on_graph(graph, [&](graphs::Graph&) {
        graphs::table().graphs.erase(graph);
        return cudaSuccess;
    });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t handle, cudaGraphNode_t* nodes, size_t* count) {
    return graphs::on_graph(handle, [&](const graphs::Graph& graph) {
        if (!count) return cudaErrorInvalidValue;
        size_t captured = 0, total = graph.nodes.size();
        if (graph.captured) TRY(device.graph_nodes(static_cast<cudaGraph_t>(graph.captured.get()), nullptr, &captured));
        if (!nodes) {
            *count = captured + total;
            return cudaSuccess;
        }
        if (captured) {
            complain("hipc cannot give the nodes of a captured graph, only their number");
            return cudaErrorNotSupported;
        }
        for (size_t index = 0; index < *count; index++)
            nodes[index] = index < total ? graph.nodes[index].handle : nullptr;
        *count = std::min(*count, total);
        return cudaSuccess;
    });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     size_t count) {
    return graphs::on_graph(handle, [&](graphs::Graph& graph) {
        if (count && (!from || !to)) return cudaErrorInvalidValue;
        std::vector<size_t> earlier(count), later(count);
        for (size_t each = 0; each < count; each++) {
            TRY(graphs::find_node(&earlier[each], graph.nodes, from[each]));
            TRY(graphs::find_node(&later[each], graph.nodes, to[each]));
        }
        for (size_t each = 0; each < count; each++) graph.nodes[earlier[each]].followers.push_back(later[each]);
        return cudaSuccess;
    });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
    return graphs::add_node(node, graph, after, count, cudaGraphNodeTypeEmpty, graphs::no_work);
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* parameters) {
    graph_memory::Memory memory;
    TRY(api([&] {
        if (!parameters || !parameters->bytesize) return cudaErrorInvalidValue;
        if (parameters->poolProps.location.id != current_device() || parameters->accessDescCount)
            return cudaErrorNotSupported;
        return graph_memory::set_aside(&memory, parameters->bytesize);
    }));
    TRY(graphs::add_node(node, graph, after, count, cudaGraphNodeTypeMemAlloc, graphs::no_work, memory));
    parameters->dptr = memory.get();
    return cudaSuccess;
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void* pointer) {
    graph_memory::Memory memory = graph_memory::find(pointer);
    if (!memory) return remember(cudaErrorInvalidValue);
    return graphs::add_node(node, graph, after, count, cudaGraphNodeTypeMemFree, graphs::no_work, memory);
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* parameters) {
    graphs::Submit submit;
    TRY(api([&] { return graphs::kernel_work(&submit, parameters); }));
    return graphs::add_node(node, graph, after, count, cudaGraphNodeTypeKernel, submit);
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* parameters) {
    if (!parameters) return remember(cudaErrorInvalidValue);
    return graphs::add_node(node, graph, after, count, cudaGraphNodeTypeMemcpy,
                            [copy = *parameters](cudaStream_t stream) { return cudaMemcpy3DAsync(&copy, stream); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t size, cudaMemcpyKind kind) {
    return graphs::add_node(node, graph, after, count, cudaGraphNodeTypeMemcpy,
                            [=](cudaStream_t stream) { return cudaMemcpyAsync(to, from, size, kind, stream); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* parameters) {
    unsigned size = parameters ? parameters->elementSize : 0;
    if (size != 1 && size != 2 && size != 4) return remember(cudaErrorInvalidValue);
    return graphs::add_node(node, graph, after, count, cudaGraphNodeTypeMemset,
                            [fill = *parameters](cudaStream_t stream) { return graphs::fill_elements(fill, stream); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* parameters) {
    if (!parameters || !parameters->fn) return remember(cudaErrorInvalidValue);
    auto submit = [call = *parameters](cudaStream_t stream) {
        return device.call_host(stream, call.fn, call.userData);
    };
    return graphs::add_node(node, graph, after, count, cudaGraphNodeTypeHost, submit);
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
    return api([&] {
        std::lock_guard lock(graphs::table().mutex);
        size_t index;
        for (auto& [handle, graph] : graphs::table().graphs)
            if (graphs::find_node(&index, graph.nodes, node) == cudaSuccess)
                return graphs::replace_kernel(graph.nodes, node, parameters);
        return cudaErrorInvalidValue;
    });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* handle, cudaGraph_t source, unsigned long long flags) {
    return graphs::on_graph(source, [&](const graphs::Graph& graph) {
        if (!handle) return cudaErrorInvalidValue;
        graphs::Instance instance;
        TRY(graphs::make_instance(&instance, graph, flags));
        *handle = graphs::table().new_handle<cudaGraphExec_t>();
        graphs::table().instances[*handle] = std::move(instance);
        return cudaSuccess;
    });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long flags) {
    return cudaGraphInstantiateWithFlags(instance, graph, flags);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
    return graphs::on_instance(handle, [&](graphs::Instance& instance) {
        TRY(graphs::replace_kernel(instance.nodes, node, parameters));
        instance.is_stale = true;
        return cudaSuccess;
    });
}

// The instance is made again. Its nodes keep the handles of the graph that it first came from.
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t source, cudaGraphExecUpdateResultInfo* outcome) {
    return graphs::on_instance(handle, [&](graphs::Instance& instance) {
        if (!outcome) return cudaErrorInvalidValue;
        *outcome = {cudaGraphExecUpdateError, nullptr, nullptr};
        auto graph = graphs::table().graphs.find(source);
        if (graph == graphs::table().graphs.end()) return cudaErrorInvalidValue;
        if (!graphs::have_one_shape(instance.nodes, graph->second.nodes)) {
            outcome->result = cudaGraphExecUpdateErrorTopologyChanged;
            return cudaErrorGraphExecUpdateFailure;
        }
        graphs::Instance updated;
        TRY(graphs::make_instance(&updated, graph->second, instance.flags));
        for (size_t index = 0; index < updated.nodes.size(); index++)
            updated.nodes[index].handle = instance.nodes[index].handle;
        updated.is_replaced = true;
        updated.streams = instance.streams;
        instance = std::move(updated);
        outcome->result = cudaGraphExecUpdateSuccess;
        return cudaSuccess;
    });
}

// A hint. The first launch uploads the graph instead.
cudaError_t cudaGraphUpload(cudaGraphExec_t instance, cudaStream_t) {
    return graphs::on_instance(instance, [](graphs::Instance&) { return cudaSuccess; });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream) {
    graphs::DeviceInstance captured, built;
    TRY(graphs::on_instance(handle, [&](graphs::Instance& instance) {
        TRY(graphs::prepare_launch(instance, device_stream(stream)));
        captured = instance.captured;
        built = instance.built;
        return cudaSuccess;
    }));
    // Without the lock, since on the CPU the work is done at once.
    return api([&] {
        for (void* part : {captured.get(), built.get()})
            if (part) TRY(device.launch_graph(static_cast<cudaGraphExec_t>(part), device_stream(stream)));
        return cudaSuccess;
    });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
    return graphs::on_instance(instance, [&](graphs::Instance&) {
        graphs::table().instances.erase(instance);
        return cudaSuccess;
    });
}
