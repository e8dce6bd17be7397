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
};

/// Compares energies, virial, box, positions, velocities and forces with the reference back end.
Check againstReference(std::string name, std::vector<std::string> aims, const ShortRun& run);

/// Runs data/NAME.tpr to its end, and compares its energies with those that GROMACS stored in data/NAME.edr.
Check againstStoredEnergies(const std::string& name, std::vector<std::string> aims);

}  // namespace wavemd::verify
