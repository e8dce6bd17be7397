#pragma once

#include "pull/kernels.hpp"
#include "pull/row_buffer.hpp"

namespace wavemd::pull {

/// Pulling on a device. A step takes one launch, and one more each for many atoms and for cylinders.
class DevicePull final : public md::DeviceBias {
public:
    DevicePull(gpu::Stream& stream, Session& session, const md::AtomsView& atoms, int searchInterval);

    void afterSearch(gpu::Stream& stream) override;
    void start(gpu::Stream& stream, const md::BiasPlan& plan) override;
    void join(gpu::Stream& stream) override { stream.waitFor(own_); }
    void noteDirections(gpu::Stream& stream) override { locateGroups(stream, Goal::directions); }
    void constrain(gpu::Stream& stream, const md::BiasConstraintPlan& plan, const md::BiasVelocities& velocities,
                   gpu::DeviceSpan<gpu::Sum> virial) override;
    gpu::DeviceSpan<double> state() override { return state_.span(); }
    md::FaultKind faultKind() const override { return md::FaultKind::pull; }
    std::string explain(const md::Fault& fault) const override;

    void pollRows() { rows_.poll(); }
    void flushRows() { rows_.flush(*main_); }

private:
    void uploadMembers(gpu::Stream& stream);
    void uploadMovableAtoms(gpu::Stream& stream);
    Tables<gpu::DeviceSpan> makeTables();
    LocateSites pass(bool cylinders, Goal goal) const;
    void locateGroups(gpu::Stream& stream, Goal goal) const;

    Session* session_;
    gpu::Stream* main_;
    RowBuffer rows_;
    bool spreadsAtOnce_;  // the block that finds the sites' forces spreads them too

    gpu::DeviceBuffer<Site> sites_;
    gpu::DeviceBuffer<Use> uses_;
    gpu::DeviceBuffer<Coordinate> coordinates_;
    gpu::DeviceBuffer<Node> nodes_;
    gpu::DeviceBuffer<SiteState> siteStates_;
    gpu::DeviceBuffer<CoordinateState> coordinateStates_;
    gpu::DeviceBuffer<TapeEntry> tape_;
    gpu::DeviceBuffer<RowHead> now_;
    gpu::DeviceBuffer<double> state_;
    gpu::DeviceBuffer<gpu::Sum> sums_;
    gpu::DeviceBuffer<int> arrivals_;
    gpu::DeviceBuffer<Float4> before_;

    gpu::DeviceBuffer<DeviceMember> members_;
    gpu::DeviceBuffer<int> atomOfMember_;
    gpu::DeviceBuffer<Chunk> groupChunks_, cylinderChunks_, constrainedChunks_;
    gpu::DeviceBuffer<int> membershipStarts_, memberships_;

    PullView view_;
    gpu::Stream own_;
};

}  // namespace wavemd::pull
