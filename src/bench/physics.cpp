#include "bench/physics.hpp"

#include <fmt/format.h>

#include <cmath>

namespace wavemd::bench {
namespace {

// The judge has the same cut-off and grid, so only rounding and the pairs that a list misses set them apart: 1e-5 in a
// box of 10 nm. Rounding grows with the box, and a loose verlet-buffer-tolerance with a plain cut-off misses more.
constexpr double forceErrorLimit = 1e-3;
// Among a million atoms, the worst has about ten times the RMS error.
constexpr double worstAtomErrorLimit = 10 * forceErrorLimit;
// At the longest sound time steps, the conserved energy wobbles by a few thousandths of the kinetic energy.
constexpr double wobbleOfKineticEnergy = 5e-3;
// Scaling a box stretches bonds and constraints, against a stress of about one kinetic energy per volume. The conserved
// energy, in GROMACS too, jumps by that much times the change in ln V. The jumps add at random; this allows four sigma.
constexpr double jumpOfKineticEnergy = 4;
// Each jump also has a part of second order, which only adds. In water it is 30 kinetic energies times the squared
// change in ln V, with both engines; this allows twice that. It matters only in a small box, whose volume is restless.
constexpr double heatingOfKineticEnergy = 60;

}  // namespace

void compareForces(std::span<const Float3> got, std::span<const Float3> expected, BenchPhysics& physics) {
    double squares = 0;
    for (const Float3& force : expected) squares += norm2(force.as<double>());
    const auto count = static_cast<double>(expected.size());
    const double typical = std::fmax(std::sqrt(squares / count), 1);  // kJ/mol/nm; a perfect crystal has no forces
    double misses = 0;
    physics.worstAtomError = 0;
    for (std::size_t atom = 0; atom < expected.size(); ++atom) {
        const double miss = norm(got[atom].as<double>() - expected[atom].as<double>());
        misses += miss * miss;
        physics.worstAtomError = std::fmax(physics.worstAtomError, miss / (typical + norm(expected[atom])));
    }
    physics.forceError = std::sqrt(misses / count) / typical;
}

void compareEnergies(const md::EnergySample& first, const md::EnergySample& last, const md::Settings& settings,
                     int atoms, double volumeWalk, BenchPhysics& physics) {
    const double tolerance = std::fmax(settings.pairList.driftTolerance, md::PairListSettings{}.driftTolerance);
    physics.drift = (last.conserved - first.conserved) / atoms;
    const double noise =
        wobbleOfKineticEnergy + (jumpOfKineticEnergy + heatingOfKineticEnergy * volumeWalk) * volumeWalk;
    physics.driftLimit = tolerance * physics.picoseconds + noise * first.kinetic / atoms;
}

std::string physicsFailure(const BenchPhysics& physics) {
    if (!(physics.forceError <= forceErrorLimit && physics.worstAtomError <= worstAtomErrorLimit)) {
        return fmt::format(
            "The forces differ from those of the {} back end by {:.2g} RMS (limit {:g}) and by {:.2g} on "
            "the worst atom (limit {:g}). Run wavemd verify.",
            physics.judge, physics.forceError, forceErrorLimit, physics.worstAtomError, worstAtomErrorLimit);
    }
    if (physics.drift && !(std::abs(*physics.drift) <= physics.driftLimit)) {
        return fmt::format("The conserved energy changed by {:.2g} kJ/mol per atom in {:g} ps (limit {:.2g}).",
                           *physics.drift, physics.picoseconds, physics.driftLimit);
    }
    return "";
}

}  // namespace wavemd::bench
