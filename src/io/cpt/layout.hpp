#pragma once

#include "md/model/settings.hpp"

// What the checkpoint's reader and writer share. A section holds the entries whose bits are set in the header.
namespace wavemd::io::cpt {

inline constexpr int openingMagic = 171817;
inline constexpr int closingMagic = 171819;

inline constexpr int oldestVersion = 20;  // GROMACS 2019
inline constexpr int versionWithModules = 21;
inline constexpr int versionWithModularSimulator = 22;
inline constexpr int versionWithOwnAwhWeights = 23;
inline constexpr int newestVersion = 23;  // GROMACS 2026

enum class ValueType { integer, float32, float64 };

enum class StateEntry {
    lambdas = 0,
    box = 1,
    relativeBox = 2,
    boxVelocity = 3,
    previousPressure = 4,
    noseHooverPositions = 5,
    thermostatIntegrals = 6,
    x = 7,
    v = 8,
    distanceLack = 13,
    distanceAverages = 14,
    orientationLack = 15,
    orientationAverages = 16,
    noseHooverVelocities = 18,
    lambdaState = 24,
    barostatIntegral = 27,
    previousPullCentres = 28,
};

enum class KineticEntry {
    count,
    halfStep,
    lambdaDerivative,
    cosineMomentum,
    fullStep,
    oldHalfStep,
    fullStepScale,
    halfStepScale,
    velocityScale,
    total
};

enum class EnergyEntry {
    count,
    squaredDeviations,
    sums,
    samples,
    totalSums,
    totalSamples,
    steps,
    totalSteps,
    dhdlCount,
    dhdlSeries,
    dhdlStartTime,
    dhdlStartLambda
};

/// Calls visit(its name in the modular simulator's tree, member, whether the walk uses it) for each entry of a walk, in
/// the order of their bits.
template <class History, class Visit>
void forWalkEntries(History& history, const md::WalkSettings& walk, const Visit& visit) {
    visit("bEquil", history.weightsAreDone, true);
    visit("numSamplesAtLambdaForStatistics", history.samples, true);
    visit("numSamplesAtLambdaForEquilibration", history.visits, true);
    visit("wl_histo", history.histogram, walk.byWangLandau());
    visit("wl_delta", history.increment, walk.byWangLandau());
    visit("sum_weights", history.weights, true);
    visit("sum_dg", history.freeEnergies, true);
    visit("sum_minvar", history.varianceWeights, walk.byTransitions());
    visit("sum_variance", history.errors, walk.byTransitions());
    visit("accum_p", history.up, walk.byTransitions());
    visit("accum_m", history.down, walk.byTransitions());
    visit("accum_p2", history.upSquares, walk.byTransitions());
    visit("accum_m2", history.downSquares, walk.byTransitions());
    visit("Tij", history.chances, true);
    visit("Tij_empirical", history.moves, true);
}

inline constexpr unsigned allPullEntries = 0b1111;

template <class... Entry>
constexpr unsigned bitsOf(Entry... entries) {
    return ((1U << static_cast<unsigned>(entries)) | ...);
}

template <class Entry>
constexpr bool contains(unsigned bits, Entry entry) {
    return (bits & bitsOf(entry)) != 0;
}

/// The entries that GROMACS demands for these settings, apart from those of pulling.
inline unsigned stateEntriesFor(const md::Settings& settings) {
    using enum StateEntry;
    unsigned bits = bitsOf(box, x, v) | (settings.alchemy.hasLambdas() ? bitsOf(lambdas, lambdaState) : 0);
    if (settings.nmr.distanceTime != 0) bits |= bitsOf(distanceLack, distanceAverages);
    if (settings.nmr.orientationTime != 0) bits |= bitsOf(orientationLack, orientationAverages);
    const md::Thermostat thermostat = settings.thermostat.kind;
    if (thermostat != md::Thermostat::none) {
        bits |= thermostat == md::Thermostat::noseHoover ? bitsOf(noseHooverPositions, noseHooverVelocities)
                                                         : bitsOf(thermostatIntegrals);
    }
    const md::Barostat barostat = settings.barostat.kind;
    if (barostat == md::Barostat::none) return bits;
    const md::PressureGeometry geometry = settings.barostat.geometry;
    if ((geometry == md::PressureGeometry::isotropic || geometry == md::PressureGeometry::semiIsotropic) &&
        settings.drive.deformation.x.x == 0)
        bits |= bitsOf(relativeBox);
    if (barostat != md::Barostat::parrinelloRahman) return bits | bitsOf(barostatIntegral);
    return bits | bitsOf(boxVelocity) |
           (settings.integrator == md::Integrator::velocityVerlet ? 0 : bitsOf(previousPressure));
}

constexpr int integratorNumber(md::Integrator integrator) {
    switch (integrator) {
        case md::Integrator::leapFrog: return 0;
        case md::Integrator::steepestDescent: return 1;
        case md::Integrator::stochastic: return 9;
        default: return 10;
    }
}

}  // namespace wavemd::io::cpt
