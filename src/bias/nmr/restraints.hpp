#pragma once

#include <memory>

#include "bias/nmr/model.hpp"
#include "md/bias/bias.hpp"

namespace wavemd::nmr {

/// Distance and orientation restraints as a bias. Its state is a History, and it observes an Observed.
class Restraints final : public md::Bias {
public:
    /// `system` must outlive it.
    Restraints(const md::System& system, std::vector<double> history);
    ~Restraints() override;

    std::optional<md::EnergyTerm> energyTerm() const override { return md::EnergyTerm::distanceRestraint; }
    std::vector<int> atoms() const override;
    md::DeviceBias& onDevice(gpu::Stream& stream, const md::AtomsView& atoms, int searchInterval) override;
    md::ReferenceBias& onReference() override;

private:
    class OnDevice;
    class OnReference;

    const md::System& system_;
    std::vector<double> history_;
    std::unique_ptr<OnDevice> device_;
    std::unique_ptr<OnReference> reference_;
};

}  // namespace wavemd::nmr
