#pragma once

#include "md/atoms/atoms.hpp"

namespace wavemd::md {

struct SolveParameters {
    gpu::DeviceSpan<const Cell> cell;
    gpu::DeviceSpan<gpu::Sum> totals;
    gpu::DeviceSpan<const float> inverseModuli;  // along x, then y, then z
    Int3 size;
    float inverseHeightFactor;
    float beta, scale;
    bool dispersion;  // the mesh of LJ-PME
};

/// The parameters of the convolution's middle pass. The plain one serves Coulomb's forces, and the general one also
/// gives the totals and serves LJ-PME.
struct SolvePlain : SolveParameters {};
struct SolveGeneral : SolveParameters {
    bool withTotals;
};

}  // namespace wavemd::md
