#pragma once

#include <string>

#include "base/stopwatch.hpp"
#include "gpu/buffer.hpp"
#include "split/model.hpp"

namespace wavemd::benchmarks {

/// Times a rank's work between rounds as if it had the machine to itself: the ranks take turns, by a lock on a file.
class Tracer {
public:
    /// All ranks make one together, and end it together. `others` are the same ranks, for its own messages.
    Tracer(comm::Ranks& ranks, const comm::Ranks& others, gpu::Device& device, const std::string& lockPath);
    Tracer(const Tracer&) = delete;
    Tracer& operator=(const Tracer&) = delete;
    ~Tracer();

    const Trace& trace() const { return trace_; }

private:
    void watch(const comm::Round& round, const std::function<void()>& meet);

    comm::Ranks& ranks_;
    const comm::Ranks& others_;
    gpu::Stream stream_;
    gpu::DeviceBuffer<int> scratch_;
    int lock_;
    std::size_t bytesInUse_ = 0;
    bool inRound_ = false;
    Stopwatch turn_;
    Trace trace_;
};

/// Those of this machine's host memory, with all ranks sending at once, in pairs.
Links measureLinks(const comm::Ranks& ranks);

}  // namespace wavemd::benchmarks
