#pragma once

#include <hip/hip_runtime_api.h>

#include <map>
#include <mutex>

#include "schedule/streams.hpp"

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

    /// Null if there is no such stream.
    Stream* streamOf(hipStream_t handle);
};

/// Makes one call of the runtime. Like ROCm after a memory fault, it ends the process if the card stops.
hipError_t call(const std::function<hipError_t(Node&)>& action);

/// Of this thread.
hipError_t& lastError();

}  // namespace simulator
