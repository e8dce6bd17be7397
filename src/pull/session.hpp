#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "pull/external_potential.hpp"
#include "pull/model.hpp"

namespace wavemd::pull {

/// A State in the form that the stages keep it in.
struct PackedState {
    Progress progress;
    std::vector<Double3> previousCentres;
    std::vector<CoordinateHistory> histories;

    /// Throws an Error if the state belongs to other pull settings.
    static PackedState from(const Model& model, const State& state);
    /// The three parts, one after the other.
    std::vector<double> numbers() const;
    static State unpack(const Model& model, std::span<const double> numbers);
};

/// What Pull shares with the form that runs it.
struct Session {
    Model model;
    PackedState start;
    ExternalPotential* external = nullptr;
    std::optional<double> rerunTime;
    bool centresAreStale = false;       // the previous centres have to be found from the reference atoms
    std::vector<Double3> givenCentres;  // to replace them, stale or not
    std::deque<Row> rows;

    /// Whether the forces end the step's records; if not, the constraints do.
    bool recordsWithForces(const md::BiasPlan& plan) const {
        return model.dynamic && (rerunTime || (plan.record && !model.constrains));
    }
    bool recordsWithConstraints(const md::BiasConstraintPlan& plan) const { return plan.record && model.dynamic; }

    void addRows(std::span<const RowHead> heads, std::span<const CoordinateRow> entries);
};

}  // namespace wavemd::pull
