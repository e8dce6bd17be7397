#pragma once

#include "gpu/scan.hpp"
#include "md/forces/alchemy/alchemy_kernels.hpp"
#include "md/forces/force_field.hpp"

namespace wavemd::md {

/// The pairs of perturbed atoms, and the listed interactions that lambda changes.
class PerturbedForces {
public:
    /// A home has no pair list, and passes an empty one.
    PerturbedForces(gpu::Stream& stream, const System& system, const Atoms& atoms, const PairListView& list);

    gpu::DeviceSpan<const AtomEnds> endsOfSlots() const { return endsOfSlot_.span(); }

    /// Must follow each sort.
    void onNewSlots(gpu::Stream& stream);
    /// Must follow each search, and waits for the device.
    void pickPairs(gpu::Stream& stream, const PairListView& list, double radius);
    /// Under slow growth, sets the lambdas of the device's step.
    void growLambdas(gpu::Stream& stream) const;
    void addForces(gpu::Stream& stream, const ForcePlan& plan) const;

private:
    PerturbedForces(gpu::Stream& stream, const System& system, const Atoms& atoms, std::size_t pickingItems,
                    const MixedLists<float>& lists);

    template <class Terms>
    void add(gpu::Stream& stream, std::size_t items, const Terms& terms, const ForcePlan& plan) const;

    gpu::DeviceBuffer<AtomEnds> endsOfAtom_, endsOfSlot_;
    gpu::DeviceBuffer<Float4> ljTable_;
    gpu::DeviceBuffer<std::uint8_t> groupOfAtom_;
    gpu::DeviceBuffer<Lambdas> exactStates_;
    gpu::DeviceBuffer<PerLambda<float>> states_;
    gpu::DeviceSpan<gpu::Sum> differences_;

    gpu::DeviceBuffer<MixedBonded<float>> bonded_;
    gpu::DeviceBuffer<MixedRestraint<float>> restraints_;
    gpu::DeviceBuffer<ListedPair<float>> oneFours_, exclusions_;

    gpu::Scan scan_;
    gpu::DeviceBuffer<int> counts_, starts_;
    gpu::DeviceBuffer<PerturbedPair> picked_;

    GrowLambdas growth_;
    PerturbedListed listed_;
    PerturbedPairs pairs_;
};

}  // namespace wavemd::md
