#pragma once

#include <memory>

#include "md/bias/bias.hpp"

namespace wavemd::md {

/// A potential that the host computes at each step, from the atoms that it asks for.
class HostPotential {
public:
    struct Needs {
        std::vector<int> atoms;
        bool energy = false;  // and with it all atoms, their forces and the virial
    };

    /// Vectors are for all atoms, but hold only what is needed. Without the energy, forces and virial come as zeros.
    struct Frame {
        Tensor box;
        std::vector<Double3> x, forces;
        Tensor virial;
        double energy = 0;
    };

    virtual ~HostPotential() = default;

    /// A simulation starts afresh.
    virtual void open() {}
    /// Without `records`, the step leaves no trace. With `saves`, a checkpoint is written at it.
    virtual Needs prepare(std::int64_t step, bool records, bool saves) = 0;
    /// Changes the forces of the needed atoms and the virial, and returns its energy.
    virtual double calculate(Frame& frame) = 0;
};

/// Takes the needed atoms to the host, which computes while the device does the force field.
class HostBias final : public Bias {
public:
    /// `potential` must outlive it.
    HostBias(HostPotential& potential, int atomCount);
    ~HostBias() override;

    std::optional<EnergyTerm> energyTerm() const override { return EnergyTerm::hostBias; }
    std::vector<int> atoms() const override;
    bool runsOnHost() const override { return true; }
    bool announce(std::int64_t step, bool saves) override;
    DeviceBias& onDevice(gpu::Stream& stream, const AtomsView& atoms, int searchInterval) override;
    ReferenceBias& onReference() override;

private:
    class OnDevice;
    class OnReference;

    const HostPotential::Needs& needs(std::int64_t step, bool records, bool saves = false);
    /// Calls `add(k, force)` with what the kth of the needed atoms gains.
    template <class Add>
    BiasTotals calculate(const Add& add);

    HostPotential& potential_;
    HostPotential::Needs needs_;
    bool prepared_ = false;
    HostPotential::Frame frame_;
    std::unique_ptr<OnDevice> device_;
    std::unique_ptr<OnReference> reference_;
};

/// One item for each of `list`.
struct FetchAtoms {
    AtomsView atoms;
    gpu::DeviceSpan<const int> list;
    gpu::DeviceSpan<Float3> to;
    bool forces;  // in place of the positions
};

/// One item for each of `list`, and at least one.
struct AddHostForces {
    AtomsView atoms;
    gpu::DeviceSpan<const int> list;
    gpu::DeviceSpan<const Float3> forces;
    bool hasTotals;
    BiasTotals totals;
};

}  // namespace wavemd::md
