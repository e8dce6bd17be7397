#pragma once

#include "base/vector.hpp"

namespace wavemd::benchmarks {

/// A factor that costs about as much as that of PME: exp(-width k^2) / k^2.
struct Gaussian {
    Int3 size;
    float width;
};

}  // namespace wavemd::benchmarks
