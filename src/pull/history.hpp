#pragma once

#include "pull/tables.hpp"

// Averages, work and rows of output.
namespace wavemd::pull {

/// to = (to + more) * factor
WAVEMD_HOST_DEVICE void addAndScale(Observation& to, const Observation& more, double factor) {
    to.value = (to.value + more.value) * factor;
    to.reference = (to.reference + more.reference) * factor;
    for (int k = 0; k < mostVectors; ++k) to.vectors[k] = (to.vectors[k] + more.vectors[k]) * factor;
    for (int k = 0; k < mostGroups; ++k) to.centres[k] = (to.centres[k] + more.centres[k]) * factor;
}

/// `row` is where this step's entry goes, or null.
WAVEMD_HOST_DEVICE void recordCoordinate(const Constants& constants, const RowHead& now, const Progress& progress,
                                         const CoordinateState& state, CoordinateHistory& history, CoordinateRow* row) {
    if (progress.hasWork != 0) history.work += 0.5 * (history.power + state.power) * (now.time - progress.time);
    history.power = state.power;
    if (constants.averageValues) {
        addAndScale(history.observedSum, state.observed, now.hasValues ? 1 / (progress.valueSamples + 1) : 1);
    }
    if (constants.averageForces) history.forceSum += state.force;
    if (row == nullptr) return;
    row->observed = constants.averageValues ? history.observedSum : state.observed;
    row->force = constants.averageForces ? history.forceSum / (progress.forceSamples + 1) : state.force;
    row->work = history.work;
    if (now.hasValues) history.observedSum = {};
    if (now.hasForces) history.forceSum = 0;
}

template <class Data, class Team>
WAVEMD_DEVICE void recordStep(const Data& data, const Team& team, bool keepsRow = true) {
    const Constants& constants = data.constants;
    team.forEach(0, data.coordinateCount(), [&](int index) {
        const RowHead now = data.now[0];
        const bool due = now.hasValues || now.hasForces;
        const int entry = data.rowCount[0] * data.coordinateCount() + index;
        const bool fits = entry < static_cast<int>(data.rowEntries.size());
        recordCoordinate(constants, now, data.progress[0], data.coordinateStates[index], data.histories[index],
                         due && fits ? &data.rowEntries[entry] : nullptr);
    });
    team.forEach(0, 1, [&](int) {
        const RowHead now = data.now[0];
        Progress& progress = data.progress[0];
        progress.valueSamples = constants.averageValues && !now.hasValues ? progress.valueSamples + 1 : 0;
        progress.forceSamples = constants.averageForces && !now.hasForces ? progress.forceSamples + 1 : 0;
        progress.hasWork = 1;
        progress.time = now.time;
        if ((!now.hasValues && !now.hasForces) || team.failed() || !keepsRow) return;
        const int row = data.rowCount[0]++;  // counted even if it does not fit, for the host to notice
        if (row < static_cast<int>(data.rowHeads.size())) data.rowHeads[row] = now;
    });
}

}  // namespace wavemd::pull
