// libcu++'s `cuda::pipeline` and `cuda::memcpy_async`, over async_copies.h and barriers.h.
#pragma once

namespace __hipc {

struct PipelineStage { PhasedBarrier filled, drained; };

// A thread's place in a ring of stages. Each lap is one phase of their barriers.
struct RingPosition {
    unsigned stage = 0;
    bool is_odd_lap = false;

    void advance(unsigned stages) {
        stage = stage + 1 == stages ? 0 : stage + 1;
        is_odd_lap ^= stage == 0;
    }
};

}  // namespace __hipc

namespace cuda {

enum class pipeline_role { producer, consumer };

template <thread_scope scope, uint8_t count> struct pipeline_shared_state {
    __hipc::PipelineStage stages[count];
    unsigned members;  // that have not quit
};

// The pipeline that a group shares.
template <thread_scope scope> class pipeline {
public:
    pipeline(__hipc::PipelineStage* stages, unsigned count, unsigned* members)
        : stages(stages), count(count), members(members) {
        if constexpr (scope != thread_scope_block) __hipc_unsupported("a cuda::pipeline that is wider than a block");
    }
    pipeline(pipeline&& other)
        : stages(other.stages), count(other.count), members(other.members), head(other.head), tail(other.tail) {
        other.members = nullptr;
    }
    ~pipeline() {
        if (members) quit();
    }

    // In the first lap this asks for the phase before the first, which counts as ended.
    void producer_acquire() { stages[head.stage].drained.wait_parity(!head.is_odd_lap); }
    void producer_commit() {
        stages[head.stage].filled.entrust_copies();
        stages[head.stage].filled.arrive();
        head.advance(count);
    }
    void consumer_wait() { stages[tail.stage].filled.wait_parity(tail.is_odd_lap); }
    void consumer_release() {
        stages[tail.stage].drained.arrive();
        tail.advance(count);
    }

    // Returns whether this thread was the last to leave.
    bool quit() {
        bool is_last = __hipc_atomic_add(members, -1u, __hipc::block_scope, __hipc::acq_rel) == 1;
        members = nullptr;
        if constexpr (__hipc::has_async_hardware) {
            for (unsigned stage = 0; is_last && stage < count; ++stage) {
                stages[stage].filled.invalidate();
                stages[stage].drained.invalidate();
            }
        }
        return is_last;
    }

private:
    __hipc::PipelineStage* stages;
    unsigned count;
    unsigned* members;  // null once this thread has quit
    __hipc::RingPosition head, tail;
};

// A thread's own pipeline: each stage is one group of copies.
template <> struct pipeline<thread_scope_thread> {
    unsigned in_flight = 0;

    void producer_acquire() {}
    void producer_commit() {
        __hipc::commit_copies();
        ++in_flight;
    }
    void consumer_wait() {
        if (in_flight) __hipc::await_copies(--in_flight);
    }
    void consumer_release() {}
    bool quit() { return true; }
};

pipeline<thread_scope_thread> make_pipeline() { return {}; }

template <uint8_t pending> void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>& own) {
    __hipc::await_copies(pending);
    own.in_flight = __hipc_minimum(own.in_flight, unsigned(pending));
}

template <thread_scope scope> void pipeline_producer_commit(pipeline<thread_scope_thread>&, barrier<scope>& barrier) {
    barrier.state.entrust_copies();
}

}  // namespace cuda

namespace __hipc {

template <class Group, cuda::thread_scope scope, uint8_t count>
cuda::pipeline<scope> start_pipeline(const Group& group, cuda::pipeline_shared_state<scope, count>* state,
                                     unsigned producers, unsigned consumers) {
    if (group.thread_rank() == 0) {
        state->members = group.size();
        for (PipelineStage& stage : state->stages) {
            stage.filled.init(producers);
            stage.drained.init(consumers);
        }
    }
    group.sync();
    return cuda::pipeline<scope>(state->stages, count, &state->members);
}

template <cuda::thread_scope scope> void entrust_copies(cuda::barrier<scope>& barrier) {
    barrier.state.entrust_copies();
}
template <cuda::thread_scope scope> void entrust_copies(cuda::pipeline<scope>&) {}  // its commit does that

}  // namespace __hipc

namespace cuda {

// Every thread both produces and consumes, unless the producers are counted or each thread names its role.
template <class Group, thread_scope scope, uint8_t count>
pipeline<scope> make_pipeline(const Group& group, pipeline_shared_state<scope, count>* state) {
    return __hipc::start_pipeline(group, state, group.size(), group.size());
}
template <class Group, thread_scope scope, uint8_t count>
pipeline<scope> make_pipeline(const Group& group, pipeline_shared_state<scope, count>* state, size_t producers) {
    return __hipc::start_pipeline(group, state, producers, group.size() - producers);
}
template <class Group, thread_scope scope, uint8_t count>
pipeline<scope> make_pipeline(const Group& group, pipeline_shared_state<scope, count>* state, pipeline_role role) {
    bool is_first = group.thread_rank() == 0;
    if (is_first) state->members = 0;
    group.sync();
    if (role == pipeline_role::producer) __hipc_atomic_add(&state->members, 1u, __hipc::block_scope, __hipc::relaxed);
    group.sync();
    return make_pipeline(group, state, size_t(is_first ? state->members : 0));  // only the first thread uses the count
}

// `Tracker` is the barrier or the pipeline through which the copy is awaited.
template <class To, class From, class Size, class Tracker>
void memcpy_async(To* to, const From* from, Size bytes, Tracker& tracker) {
    __hipc::start_copy(to, from, bytes);
    __hipc::entrust_copies(tracker);
}
template <class Group, class To, class From, class Size, class Tracker>
void memcpy_async(const Group& group, To* to, const From* from, Size bytes, Tracker& tracker) {
    __hipc::start_copy(to, from, bytes, group.thread_rank(), group.size());
    __hipc::entrust_copies(tracker);
}

}  // namespace cuda
