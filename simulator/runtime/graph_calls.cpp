// HIP's calls that capture streams in a graph, and launch that.

#include <utility>

#include "runtime/node.hpp"

using simulator::call;
using simulator::Node;
using simulator::Stream;
using simulator::Streams;

struct ihipGraph {
    simulator::Capture capture;
};

/// Its side lanes are streams of its own, so it keeps no order with the streams that were captured.
struct hipGraphExec {
    simulator::Capture capture;
};

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
    return call([=](Node& node) {
        if (stream == nullptr || !node.capture.lanes.empty()) return hipErrorStreamCaptureUnsupported;
        Stream* origin = node.streamOf(stream);
        if (origin == nullptr) return hipErrorInvalidHandle;
        node.capture.lanes = {origin};
        return hipSuccess;
    });
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* pGraph) {
    return call([=](Node& node) {
        if (node.capture.lanes.empty() || node.capture.lanes[0] != node.streamOf(stream, true))
            return hipErrorStreamCaptureUnmatched;
        *pGraph = new ihipGraph{std::exchange(node.capture, {})};
        return hipSuccess;
    });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
    delete graph;
    return hipSuccess;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* pGraphExec, hipGraph_t graph, unsigned long long /*flags*/) {
    return call([=](Node& node) {
        *pGraphExec = new hipGraphExec{graph->capture};
        for (Stream*& lane : (*pGraphExec)->capture.lanes) lane = &node.streams.create();
        return hipSuccess;
    });
}

hipError_t hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream) {
    return call([=](Node& node) {
        Stream* queue = node.streamOf(stream);
        if (queue == nullptr) return hipErrorInvalidHandle;
        const auto& [lanes, operations] = graphExec->capture;
        Streams::makeWait(*lanes[0], Streams::mark(*queue));
        for (const auto& [lane, work] : operations) work(*lanes[lane]);
        for (Stream* lane : lanes) Streams::makeWait(*queue, Streams::mark(*lane));
        return hipSuccess;
    });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t graphExec) {
    return call([=](Node& node) {
        for (Stream* lane : graphExec->capture.lanes) node.streams.destroy(*lane);
        delete graphExec;
        return hipSuccess;
    });
}
