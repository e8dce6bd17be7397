#pragma once

#include "md/bias/bias.hpp"
#include "md/domain/region.hpp"
#include "md/model/run_state.hpp"
#include "md/update/integration/device_integrator.hpp"
#include "md/update/vsites/device_sites.hpp"

namespace wavemd::md {

struct DomainOptions {
    Summation summation = Summation::floatAtomics;
    ForceOptions forces;
    SplitWish wish;
};

/// One rank's share of a system: a home and a region. All ranks make the same calls in the same order. Rank 0 alone has
/// the biases and decides the coupling, so ranks cannot drift apart, even on devices that round differently.
class Domain {
public:
    /// `stopRequests` counts the signals that this process has got.
    Domain(gpu::Device& device, const comm::Ranks& ranks, const System& system, const DomainOptions& options,
           std::span<Bias* const> biases, std::function<int()> stopRequests);
    Domain(const Domain&) = delete;
    Domain& operator=(const Domain&) = delete;
    ~Domain();

    /// Comes first. The constructor sends no message, so that one rank can fail in it without leaving others waiting.
    void inviteGuests();

    // As in Stages, but a fault is returned and not thrown.
    void load(const RunState& state);
    Fault search();
    void addForces(const ForcePlan& plan, bool biasRecords, SiteChoice sites);
    void addSlowForces(float weight);
    void setVelocities(const std::vector<Float3>& velocities) { integrator_.setVelocities(stream_, velocities); }
    void move(const Move<double>& move) { integrator_.move(toMoveAtoms(), move); }
    void placeSites(SiteChoice sites) { sites_.place(toMoveAtoms(), sites); }
    void couple(const CouplingPlan& plan);
    void noteBiasDirections();
    void constrainBias(const BiasConstraintPlan& plan, double perDisplacement);
    void keepStep() { gpu::copy(stream_, home_.view().xq, atSearch_.span()); }
    /// Only the positions.
    void returnToKeptStep() { gpu::copy(toMoveAtoms(), atSearch_.span(), home_.view().xq); }
    void keepPoint() { integrator_.keep(stream_); }
    void returnToPoint(bool velocitiesToo) { integrator_.returnToKept(toMoveAtoms(), velocitiesToo); }
    /// The earliest of any rank, with the outrun of all. Both are then forgotten. The positions for the next
    /// forces travel meanwhile.
    Fault takeFault() { return agreeOnFault(!copiesAreCurrent_); }

    enum class Vectors : std::uint8_t { positions, velocities, forces };
    /// Those of all atoms on rank 0, and none elsewhere.
    std::vector<Float3> gather(Vectors which);

    // For rank 0.
    int searchInterval() const { return region_.schedule().searchInterval; }
    std::vector<std::string> describe() const;
    CouplingData<float> coupling();
    EnergySample energies();
    std::vector<std::vector<double>> biasStates();
    std::span<DeviceBias* const> biases() const { return biases_; }
    /// The most that any rank had at the last takeFault(), up to two.
    int stopRequests() const { return stopsOfAll_; }
    const comm::Traffic& traffic() const { return transfer_.traffic(); }

private:
    struct Layout;
    Domain(gpu::Device& device, const comm::Ranks& ranks, const System& system, const DomainOptions& options,
           Layout layout);

    bool leads() const { return ranks_.index() == 0; }
    AtomsView withClosedTotals();
    void fitLaunchesToSharing();
    /// The stream, for work that changes positions or the box.
    gpu::Stream& toMoveAtoms() {
        copiesAreCurrent_ = false;
        return stream_;
    }
    void postToGuests() { guests_.postPositions(stream_, home_.view(), home_.view()); }
    void sendToGuests();
    void sendPositions(const std::function<void()>& meanwhile = {});
    void returnForces();
    Fault agreeOnFault(bool sendsPositions);
    std::vector<gpu::Sum> sumOverRanks(gpu::Stream& stream, gpu::DeviceSpan<gpu::Sum> sums);
    void shareCoupling();

    const comm::Ranks& ranks_;
    const System& system_;
    gpu::Stream stream_;
    comm::Transfer transfer_;
    Atoms home_;
    gpu::DeviceBuffer<gpu::Sum> closedTotals_;
    ForceField homeForces_;
    Region region_;
    Route guests_;
    DeviceCoupling coupling_;
    DeviceIntegrator integrator_;
    DeviceSites sites_;
    int measuredConstraints_;
    gpu::DeviceBuffer<Float4> atSearch_, shiftsMade_, shiftsDue_;
    gpu::PinnedBuffer<Fault> fault_;
    std::vector<int> homeStarts_;
    bool asIfApart_;
    int clustersPerLaunch_ = 0;
    std::vector<DeviceBias*> biases_, slowBiases_, fastBiases_, constraining_;
    std::function<int()> stopRequests_;
    int stopsOfAll_ = 0;
    bool copiesAreCurrent_ = false;  // guests and regions have the positions of the homes
};

}  // namespace wavemd::md
