#pragma once

#include <vector>

#include "md/model/energy_sample.hpp"
#include "md/model/run_state.hpp"
#include "md/update/coupling/coupling_state.hpp"

namespace wavemd::md {

CouplingParameters couplingParameters(const System& system);

/// The annealing schedules of all temperature groups, one after another.
std::vector<AnnealingPoint> annealingPoints(const Settings& settings);

/// One for each group whose motion is removed.
template <class Real>
std::vector<BulkMotion<Real>> bulkMotions(const System& system);

/// The part of the coupling that a checkpoint or an energy frame needs, on the host.
template <class Real>
struct CouplingData {
    CouplingState<Real> state;
    std::vector<HeatBath<Real>> baths;

    static CouplingData from(const Settings& settings, const RunState& run);

    /// Fills in all but the step and the atoms.
    void saveTo(RunState& run, const Settings& settings) const;

    /// The energies of the last observation. `totals` are the force field's, as in TotalIndex.
    EnergySample sample(const Settings& settings, const std::vector<double>& totals, int measuredConstraints) const;
};

}  // namespace wavemd::md
