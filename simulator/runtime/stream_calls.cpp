// HIP's calls for streams and events.

#include "runtime/node.hpp"

using simulator::call;
using simulator::Node;
using simulator::Stream;
using simulator::Streams;

/// What hipEvent_t points to. One that was never recorded counts as complete.
struct ihipEvent_t {
    bool isTimed;
    std::shared_ptr<simulator::Marker> place = std::make_shared<simulator::Marker>();
    bool isCaptured = false;

    const simulator::Marker& latest() const { return *place; }
};

namespace {

hipError_t callOn(hipStream_t handle, const std::function<void(Node&, Stream&)>& action) {
    return call([&](Node& node) {
        Stream* stream = node.streamOf(handle);
        if (stream != nullptr) action(node, *stream);
        return stream != nullptr ? hipSuccess : hipErrorInvalidHandle;
    });
}

}  // namespace

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int /*priority*/) {
    return call([=](Node& node) {
        if (flags != hipStreamNonBlocking) return hipErrorNotSupported;
        *stream = reinterpret_cast<hipStream_t>(&node.streams.create());
        return hipSuccess;
    });
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    if (stream == nullptr) return hipErrorInvalidHandle;
    return callOn(stream, [](Node& node, Stream& queue) { node.streams.destroy(queue); });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    return callOn(stream, [](Node& node, Stream& queue) { node.streams.waitFor(Streams::mark(queue)); });
}

hipError_t hipDeviceSynchronize() {
    return callOn(nullptr, [](Node& node, Stream&) { node.streams.waitForAll(); });
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/) {
    return call([=](Node& node) {
        Stream* queue = node.streamOf(stream, true);
        if (queue == nullptr) return hipErrorInvalidHandle;
        if (event->isCaptured ? node.capture.lanes.empty() : node.isCaptured(queue))
            return hipErrorStreamCaptureIsolation;
        if (event->isCaptured && !node.isCaptured(queue)) node.capture.lanes.push_back(queue);
        node.submit(*queue, [place = event->place](Stream& to) { Streams::makeWait(to, *place); });
        return hipSuccess;
    });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
    *event = new ihipEvent_t{(flags & hipEventDisableTiming) == 0};
    return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
    delete event;
    return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    return call([=](Node& node) {
        Stream* queue = node.streamOf(stream, true);
        if (queue == nullptr) return hipErrorInvalidHandle;
        *event = {.isTimed = event->isTimed, .isCaptured = node.isCaptured(queue)};
        node.submit(*queue, [place = event->place](Stream& to) { *place = Streams::mark(to); });
        return hipSuccess;
    });
}

hipError_t hipEventQuery(hipEvent_t event) {
    return call([=](Node& node) {
        return !event->latest() || node.streams.poll(event->latest()) ? hipSuccess : hipErrorNotReady;
    });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    return callOn(nullptr, [=](Node& node, Stream&) {
        if (event->latest()) node.streams.waitFor(event->latest());
    });
}

hipError_t hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t stop) {
    return call([=](Node&) {
        if (!start->isTimed || !stop->isTimed || !start->latest() || !stop->latest()) return hipErrorInvalidHandle;
        const auto& first = *start->latest();
        const auto& last = *stop->latest();
        if (!first || !last) return hipErrorNotReady;
        *ms = std::chrono::duration<float, std::milli>(*last - *first).count();
        return hipSuccess;
    });
}
