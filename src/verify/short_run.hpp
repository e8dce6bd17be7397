#pragma once

#include <functional>
#include <optional>

#include "io/tpr.hpp"
#include "md/atoms/atoms.hpp"
#include "verify/check.hpp"

namespace wavemd::verify {

/// A few steps of one system. The first and the last give energies, and those between are ordinary steps.
struct ShortRun {
    std::function<io::RunInput()> input;
    int steps = 4;
    md::Summation summation = md::Summation::floatAtomics;
    int searchInterval = 3;
    bool returnsToStart = false;  // at the end, for forces at positions that come from the host
};

/// Compares energies, virial, box, positions, velocities and forces with the reference back end.
Check againstReference(std::string name, std::vector<std::string> aims, const ShortRun& run);

/// The reference has no deviations of constraints to compare with, so this compares the deviation that a device reports
/// with the one that its own positions have.
Check againstOwnConstraints(std::string name, std::vector<std::string> aims,
                            const std::function<io::RunInput()>& input);

/// Runs data/NAME.tpr to its end, and compares its energies with those that GROMACS stored in data/NAME.edr.
Check againstStoredEnergies(const std::string& name, std::vector<std::string> aims);

}  // namespace wavemd::verify
