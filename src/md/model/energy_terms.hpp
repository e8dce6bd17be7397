#pragma once

#include <cstdint>

namespace wavemd::md {

/// The parts of the potential energy.
enum class EnergyTerm : std::uint8_t {
    bond,
    g96Bond,
    morse,
    harmonicPotential,
    restraintBond,
    angle,
    g96Angle,
    restrictedAngle,
    ureyBradley,
    properDihedral,
    ryckaertBellemans,
    restrictedDihedral,
    bendingTorsion,
    fourierDihedral,
    improperDihedral,
    periodicImproperDihedral,
    cmap,
    lj14,
    coulomb14,
    ljShortRange,
    dispersionCorrection,
    coulombShortRange,
    coulombReciprocal,
    ljReciprocal,
    positionRestraint,
    flatBottomRestraint,
    angleRestraint,
    angleRestraintZ,
    dihedralRestraint,
    cubicBond,
    feneBond,
    tabulatedBond,
    tabulatedSpring,
    linearAngle,
    bondBond,
    bondAngle,
    quarticAngle,
    tabulatedAngle,
    tabulatedDihedral,
    distanceRestraint,
    orientationRestraint,
    pull,
    hostBias,  // it counts towards the potential energy, and has no column
    count,
};
inline constexpr int energyTermCount = static_cast<int>(EnergyTerm::count);

/// The terms that are also given for each pair of energy groups.
enum class GroupPairTerm : std::uint8_t { coulombShortRange, ljShortRange, coulomb14, lj14, count };
inline constexpr int groupPairTermCount = static_cast<int>(GroupPairTerm::count);

/// The place of the pair (a, b) in the order 0-0, 0-1, ..., 1-1, 1-2, ...
constexpr int groupPairIndex(int a, int b, int groups) {
    const int low = a < b ? a : b;
    return low * groups - low * (low + 1) / 2 + (a + b - low);
}
constexpr int groupPairCount(int groups) { return groups * (groups + 1) / 2; }

}  // namespace wavemd::md
