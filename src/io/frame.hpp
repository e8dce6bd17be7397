#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/vector.hpp"

namespace wavemd::io {

/// A frame to be written. What is empty is left out.
struct FrameView {
    std::int64_t step = 0;
    double time = 0;
    Tensor box;
    std::span<const Float3> x, v, f;
    double lambda = 0;
};

/// A frame that was read. What the file lacks is empty.
struct Frame {
    std::int64_t step = 0;
    double time = 0;
    bool hasStep = false;
    bool hasTime = false;
    Tensor box;  // all zero if the file has none
    std::vector<Float3> x, v, f;
    std::optional<double> lambda;
};

}  // namespace wavemd::io
