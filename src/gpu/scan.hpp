#pragma once

#include <cstddef>

#include "gpu/buffer.hpp"

namespace wavemd::gpu {

/// Exclusive prefix sums of up to `capacity` integers.
class Scan {
public:
    Scan(Device& device, std::size_t capacity);

    /// offsets[i] = counts[0] + ... + counts[i - 1]. `offsets` has one more element than `counts`: the total.
    void run(Stream& stream, DeviceSpan<const int> counts, DeviceSpan<int> offsets);

private:
    DeviceBuffer<int> blockTotals_;
};

}  // namespace wavemd::gpu
