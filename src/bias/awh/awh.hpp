#pragma once

#include <memory>

#include "bias/awh/model.hpp"
#include "md/bias/bias.hpp"
#include "pull/external_potential.hpp"

namespace wavemd::awh {

/// AWH as a bias for a simulation. It holds the state, and acts through the pull code.
class Awh final : public md::Bias, public pull::ExternalPotential {
public:
    /// `model` must outlive it.
    Awh(const Model& model, State start);
    ~Awh() override;

    std::optional<md::EnergyTerm> energyTerm() const override { return {}; }
    md::DeviceBias& onDevice(gpu::Stream& stream, const md::AtomsView& atoms, int searchInterval) override;
    md::ReferenceBias& onReference() override;

    void launch(gpu::Stream& stream, const md::BiasPlan& plan,
                gpu::DeviceSpan<pull::CoordinateState> coordinates) override;
    double apply(std::int64_t step, const md::BiasPlan& plan, std::span<pull::CoordinateState> coordinates) override;

    /// The host's copy of the state. Between finished steps, fetch() brings it up to date, and store() hands it back.
    State& state() { return state_; }
    void fetch(bool withFriction);
    void store(bool withFriction);

private:
    class OnDevice;
    class OnReference;

    const Model& model_;
    State state_;
    std::unique_ptr<OnDevice> device_;
    std::unique_ptr<OnReference> reference_;
};

}  // namespace wavemd::awh
