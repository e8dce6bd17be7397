#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "md/bias/bias.hpp"
#include "pull/records.hpp"
#include "pull/settings.hpp"

namespace wavemd::pull {

class ExternalPotential;

/// Centre-of-mass pulling, as a bias for a simulation.
class Pull final : public md::Bias {
public:
    /// Throws an Error for a bad group or expression, or for a setting that is not supported. `system` need not
    /// outlive the call.
    Pull(const Settings& settings, const md::System& system, const State& start = {});
    ~Pull() override;

    std::optional<md::EnergyTerm> energyTerm() const override;
    bool constrains() const override;
    std::vector<int> atoms() const override;
    void forgetPositions() override;
    md::DeviceBias& onDevice(gpu::Stream& stream, const md::AtomsView& atoms, int searchInterval) override;
    md::ReferenceBias& onReference() override;

    /// It must outlive the pulling's last step.
    void setExternalPotential(ExternalPotential& potential);

    /// Lines for the log: groups, coordinates and notes.
    std::vector<std::string> describe() const;
    /// The coordinates, from 0, that do work: those with a rate or with `t` in their expression.
    std::vector<int> movingCoordinates() const;

    /// Waits for the simulation's stream, which must still exist, and fetches all rows so far.
    void flush();
    /// Hands over the rows that have reached the host and come before `step`. It never waits.
    std::vector<Row> takeRows(std::int64_t step = INT64_MAX);
    /// The meaning of its entry in RunState::biases.
    State stateFrom(std::span<const double> numbers) const;

    /// Replaces State::previousCentres from the next search on, for positions that come from another replica.
    void setPreviousCentres(std::vector<Double3> centres);

    /// The next forces are those of a rerun's frame at this time in ps: no constraining follows them.
    void rerunAt(double time);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace wavemd::pull
