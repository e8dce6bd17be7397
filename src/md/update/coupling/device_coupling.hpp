#pragma once

#include "md/atoms/atoms.hpp"
#include "md/update/coupling/coupling_data.hpp"

namespace wavemd::md {

struct CouplingView {
    gpu::DeviceSpan<CouplingState<float>> state;  // one element
    gpu::DeviceSpan<HeatBath<float>> baths;
    gpu::DeviceSpan<BulkMotion<float>> motions;
    gpu::DeviceSpan<gpu::Sum> measures;  // as in MeasureIndex; the coupling clears what it reads
};

/// Kernel: one item, which carries out the plan.
struct Couple {
    AtomsView atoms;
    CouplingView coupling;
    gpu::DeviceSpan<const AnnealingPoint> annealingPoints;
    CouplingParameters parameters;
    CouplingPlan plan;  // its step counts from AtomsView::step, so that launches repeat
};

/// Thermostats, barostat and motion removal on a device.
class DeviceCoupling {
public:
    DeviceCoupling(gpu::Stream& stream, const System& system, const AtomsView& atoms);

    const CouplingView& view() const { return arguments_.coupling; }
    const CouplingParameters& parameters() const { return arguments_.parameters; }

    void load(gpu::Stream& stream, const CouplingData<float>& data) const;
    /// The sums that the plan reads must be complete.
    void run(gpu::Stream& stream, const CouplingPlan& plan) const;

private:
    gpu::DeviceBuffer<CouplingState<float>> state_;
    gpu::DeviceBuffer<HeatBath<float>> baths_;
    gpu::DeviceBuffer<BulkMotion<float>> motions_;
    gpu::DeviceBuffer<gpu::Sum> measures_;
    gpu::DeviceBuffer<AnnealingPoint> annealingPoints_;
    Couple arguments_;
};

}  // namespace wavemd::md
