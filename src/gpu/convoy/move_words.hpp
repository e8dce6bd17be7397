#pragma once

#include <cstdint>

#include "gpu/buffer.hpp"

namespace wavemd::gpu {

/// A copy or a fill that can share a launch. One item a word.
struct MoveWords {
    DeviceSpan<const std::uint32_t> from;  // empty: each word gets `value`
    DeviceSpan<std::uint32_t> to;
    std::uint32_t value;
};

}  // namespace wavemd::gpu
