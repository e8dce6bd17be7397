#pragma once

#include "md/atoms/atoms.hpp"

// Kernels that move values between slots and the original order. One item is one atom.
namespace wavemd::md {

struct ScatterPositions {
    AtomsView atoms;
    gpu::DeviceSpan<const Float3> positions;
};

struct GatherPositions {
    AtomsView atoms;
    gpu::DeviceSpan<Float3> positions;
};

struct GatherForces {
    AtomsView atoms;
    gpu::DeviceSpan<Float3> forces;
};

}  // namespace wavemd::md
