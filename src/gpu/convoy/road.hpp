#pragma once

#include <array>

#include "gpu/convoy/orders.hpp"

namespace wavemd::gpu {

/// A real stream for each Lane. Between calls, the main one is behind all work of the others.
class Road {
public:
    explicit Road(Device& device);

    Stream& main() { return streams_[0]; }
    /// Enqueues merged orders. `bytesOnDevice` is a copy of their bytes, where the runtime takes parts from memory.
    /// `sendSequences` has to use the main stream, or this call.
    void send(const Orders& orders, DeviceSpan<const char> bytesOnDevice,
              const std::function<void(const std::vector<Sequence>&)>& sendSequences = {});

private:
    Stream& streamFor(Lane lane);
    void join();

    std::array<Stream, 3> streams_;
    std::array<bool, 3> isForked_{};
};

}  // namespace wavemd::gpu
