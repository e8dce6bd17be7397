#pragma once

#include <hip/hip_runtime_api.h>

#include <map>
#include <mutex>

#include "runtime/capture.hpp"

namespace simulator {

/// The one simulated card of a process, set up from the environment at the first call of the runtime.
struct Node {
    Node();

    Card card;
    DeviceMemory memory;
    Streams streams;
    Stream& nullStream = streams.create();
    std::map<const std::byte*, std::size_t> pinned;
    std::map<const char*, std::unique_ptr<CodeObject>> loaded;  // by bundle
    std::FILE* log = nullptr;
    Capture capture;  // without lanes if there is none

    /// Null if there is no such stream, or if it is captured and the call cannot be.
    Stream* streamOf(hipStream_t handle, bool mayBeCaptured = false);
    bool isCaptured(const Stream* stream) const;
    /// Does the work now, or notes it in the capture.
    void submit(Stream& stream, Work work);
};

/// Makes one call of the runtime. Like ROCm after a memory fault, it ends the process if the card stops.
hipError_t call(const std::function<hipError_t(Node&)>& action);

/// Of this thread.
hipError_t& lastError();

}  // namespace simulator
