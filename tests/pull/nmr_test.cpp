#include <gtest/gtest.h>

#include "bias/nmr/orientations.hpp"
#include "bias/nmr/restraints.hpp"
#include "md/model/built_in.hpp"
#include "md/model/variants.hpp"
#include "md/reference/forces/reference_forces.hpp"
#include "support/comparisons.hpp"

namespace wavemd::nmr {
namespace {

TEST(NmrRestraints, TheirForcesAreMinusTheGradient) {
    md::System system = md::makeChains({.molecules = 12, .box = md::octahedronShape});
    md::addNmrRestraints(system);
    Restraints restraints(system, std::vector<double>(Model<double>(system).historySize()));
    md::ReferenceBias& bias = restraints.onReference();
    const auto box = md::Box<double>::from(system.start.box, 3);
    std::vector<Double3> x = md::inDouble(system.start.x);
    std::vector<Double3> forces(x.size());
    const md::BiasTotals totals = bias.addForces(0, {}, box, x, forces);
    EXPECT_GT(std::min(totals.energy, totals.nextEnergy), 10);

    constexpr double step = 1e-6;
    std::vector<Double3> differences(x.size());
    std::vector<Double3> ignored(x.size());
    for (int k = 0; k < 3 * std::ssize(x); ++k) {
        for (const double sign : {1, -1}) {
            x[k / 3][k % 3] = system.start.x[k / 3][k % 3] + sign * step;
            const md::BiasTotals moved = bias.addForces(0, {}, box, x, ignored);
            differences[k / 3][k % 3] -= sign * (moved.energy + moved.nextEnergy) / (2 * step);
        }
        x[k / 3][k % 3] = system.start.x[k / 3][k % 3];
    }
    EXPECT_TRUE(test::within(forces, differences, 1e-4));
}

TEST(NmrRestraints, TheFitFindsAnyTurnOfAFlatMolecule) {
    for (const double angle : {0., 1., 3., std::numbers::pi}) {
        const Tensor turn{{std::cos(angle), 0, std::sin(angle)}, {0, 1, 0}, {-std::sin(angle), 0, std::cos(angle)}};
        Tensor fit;
        for (const Double3& reference : {Double3{1, 0, 0}, {-0.5, 2, 0}, {-0.5, -2, 0}})
            fit += outer(turn * reference, reference);
        EXPECT_TRUE(test::within(bestRotation(fit), transposed(turn), 1e-12));
    }
}

}  // namespace
}  // namespace wavemd::nmr
