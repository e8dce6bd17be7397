#pragma once

#include "md/forces/pme/mesh_kernels.hpp"

namespace wavemd::md {

struct ChangingCharge {
    int atom;
    float inA, change;
};

/// The perturbed atoms on the two grids of a ChargeMesh. Each charge has the items of a slot.
struct PerturbedCharges : OnWholeGrid {
    gpu::DeviceSpan<const ChangingCharge> charges;
    // Each is empty on a step that does not need it.
    gpu::DeviceSpan<int> densityOfChanges;
    gpu::DeviceSpan<const float> potentialOfChanges;
    gpu::DeviceSpan<gpu::Sum> totalsOfChanges;

    WAVEMD_HOST_DEVICE std::size_t items() const { return charges.size() * itemsPerSlot; }
};

struct SpreadCharges : PerturbedCharges {};
/// Its first items also move the totals of the changes to those of the atoms.
struct GatherCharges : PerturbedCharges {};

}  // namespace wavemd::md
