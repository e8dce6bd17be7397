#pragma once

#include "gpu/probes.hpp"

namespace wavemd::gpu::probes {

struct Square {
    DeviceSpan<int> values;
};

enum class Mistake : std::uint8_t { barrierInBranch, shuffleInBranch, twoBarriers, notUniform, index, staleShared };

struct Misbehave {
    Mistake mistake;
    DeviceSpan<float> values;
};

}  // namespace wavemd::gpu::probes
