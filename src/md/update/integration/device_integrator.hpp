#pragma once

#include <optional>
#include <string>

#include "md/bias/bias.hpp"
#include "md/neighbours/leeway.hpp"
#include "md/update/integration/perturbed_update.hpp"

namespace wavemd::md {

/// The velocities on a device, and everything that moves the atoms or sums over their motion.
class DeviceIntegrator {
public:
    DeviceIntegrator(gpu::Stream& stream, const System& system, const ConstraintList& constraints,
                     const UpdateGroups& groups, const Leeway& leeway, const AtomsView& atoms,
                     const DeviceCoupling& coupling);

    /// `velocities` may be empty, for zeros. The atoms must have their lambdas.
    void load(gpu::Stream& stream, std::int64_t step, std::span<const Float3> velocities);
    void load(gpu::Stream& stream, std::int64_t step, gpu::DeviceSpan<const Float3> velocities, float factor);
    void setStep(gpu::Stream& stream, std::int64_t step);
    /// AtomsView::step, once all that is enqueued has run.
    std::int64_t step() const { return step_; }
    gpu::DeviceSpan<Float4> velocities() const { return groups_.places.velocities; }
    const PlacesView& places() const { return groups_.places; }
    const std::vector<int>& atomOfPlace() const { return atomOfPlace_; }
    /// Empty unless they change from step to step.
    gpu::DeviceSpan<float> growingMasses() { return grows() ? masses_.span() : gpu::DeviceSpan<float>{}; }

    void setVelocities(gpu::Stream& stream, std::span<const Float3> velocities);
    /// Must precede each search: the images of a box that is deformed move against each other.
    void prepareToWrap(gpu::Stream& stream) const;
    /// Must follow each search.
    void findSlots(gpu::Stream& stream) const;

    void move(gpu::Stream& stream, const Move<double>& move);
    /// Makes the sums that the plan reads.
    void measure(gpu::Stream& stream, const CouplingPlan& plan) const;
    void follow(gpu::Stream& stream, const CouplingPlan& plan) const;

    /// Keeps a copy of the positions and velocities, which outlasts searches.
    void keep(gpu::Stream& stream);
    void returnToKept(gpu::Stream& stream, bool velocitiesToo);

    void gatherVelocities(gpu::Stream& stream, gpu::DeviceSpan<Float3> to) const;
    BiasVelocities velocitiesForBias(gpu::Stream& stream, double perDisplacement);

    std::string describe() const;

private:
    std::size_t placeCount() const { return atomOfPlace_.size(); }
    bool grows() const { return perturbed_ && system_.settings.alchemy.rate != 0; }
    void uploadPlaces(gpu::Stream& stream);

    const System& system_;
    std::vector<int> atomOfPlace_;
    bool partlyFrozen_ = false;
    std::int64_t step_ = 0;

    gpu::DeviceBuffer<int> atoms_, slots_, placeOfAtom_;
    gpu::DeviceBuffer<Float4> velocities_, origins_, squaredLengths_, siteParameters_, nodeMoves_, nodeVelocities_;
    gpu::DeviceBuffer<float> masses_, noise_, leeways_;
    gpu::DeviceBuffer<AtomTraits> traits_;
    gpu::DeviceBuffer<std::int64_t> steps_;
    gpu::DeviceBuffer<Edge> measuredConstraints_;
    gpu::DeviceBuffer<Float3> keptPositions_;
    gpu::DeviceBuffer<Float4> keptVelocities_;
    DeviceNetworks networks_;
    std::optional<PerturbedUpdate> perturbed_;

    GroupMove groups_;
    bool stagesNetworks_ = false;
    NetworkMove networkMove_;
    float motionPeriod_;
    gpu::DeviceBuffer<Float3> accelerations_;
    DriveArguments drive_{};
};

}  // namespace wavemd::md
