#pragma once

#include <deque>
#include <functional>

#include "md/bias/bias.hpp"
#include "md/step/simulation.hpp"
#include "md/update/coupling/device_coupling.hpp"

namespace wavemd::md {

/// Copies reports from a device behind the steps, through page-locked memory that it reuses.
class DeviceReports {
public:
    /// Puts a vector for each atom into a span, in the atoms' own order.
    using Gather = std::function<void(gpu::DeviceSpan<Float3>)>;
    enum class Vectors : std::uint8_t { x, v, f, stateX, stateV, count };

    struct Sources {
        AtomsView atoms;
        CouplingView coupling;
        int measuredConstraints;
        std::function<void(const Fault&)> check;  // throws if there is a fault
    };

    DeviceReports(gpu::Stream& stream, const Settings& settings, Sources sources);
    DeviceReports(const DeviceReports&) = delete;
    DeviceReports& operator=(const DeviceReports&) = delete;
    ~DeviceReports();

    void addVectors(Vectors which, const Gather& gather);
    void addBox();
    void addCouplingState();
    void addBiasStates(std::span<DeviceBias* const> biases);
    void addBiasObservations(std::span<DeviceBias* const> biases);
    // These two may take a side stream that has waited for the main one.
    void addEnergies(gpu::Stream& stream);
    void send(gpu::Stream& stream, std::int64_t step, gpu::DeviceSpan<const Fault> fault);

    /// Forgets the reports of `step` and later ones, the open one too. Side streams must have joined.
    void dropFrom(std::int64_t step);

    void receive(std::deque<StepReport>& to, bool wait);

private:
    struct Parcel;
    Parcel& open();
    void unpackOldest();

    gpu::Stream& stream_;
    const Settings& settings_;
    Sources sources_;
    gpu::DeviceBuffer<Float3> gathered_;
    std::unique_ptr<Parcel> open_;
    std::deque<std::unique_ptr<Parcel>> sent_;
    std::vector<std::unique_ptr<Parcel>> spareParcels_;
    std::vector<gpu::PinnedBuffer<Float3>> spareVectors_;
    std::deque<StepReport> arrived_;
};

}  // namespace wavemd::md
