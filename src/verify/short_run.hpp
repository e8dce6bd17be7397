#pragma once

#include "gpu/tuning.hpp"
#include "md/atoms/atoms.hpp"
#include "verify/check.hpp"
#include "verify/inputs.hpp"

namespace wavemd::verify {

inline constexpr md::Summation fixedPoint = md::Summation::fixedPoint;

/// A few steps of one system. The first and the last give energies and forces, step 1 gives forces alone, and step 2 of
/// four or more gives energies alone. The others are ordinary steps.
struct ShortRun {
    Input input;
    int steps = 4;
    md::Summation summation = md::Summation::floatAtomics;
    int searchInterval = 3;
    bool returnsToStart = false;  // at the end, for forces at positions that come from the host
    bool outrunsList = false;     // so a search has to come early
    gpu::LaunchShapes shapes;
    bool asDomain = false;  // with the kernels of a split system, on one rank
};

/// Compares energies, virial, box, positions, velocities, forces and the files of a pull with the reference back end.
Check againstReference(std::string name, std::vector<std::string> aims, const ShortRun& run);

/// Compares the forces of a magnified system, which are too large for the fixed-point sums and take a way round them.
Check withHugeForces(std::string name, std::vector<std::string> aims, const Input& input, double factor = 0x1p40);

/// The reference has no deviations of constraints to compare with, so this compares the deviation that a device reports
/// with the one that its own positions have.
Check againstOwnConstraints(std::string name, std::vector<std::string> aims, const Input& input);

/// Runs data/NAME.tpr to its end, and compares its energies with those that GROMACS stored in data/NAME.edr.
Check againstStoredEnergies(const std::string& name, std::vector<std::string> aims);

}  // namespace wavemd::verify
