#include "md/forces/corrections/corrections.hpp"

#include "md/forces/corrections/dispersion.hpp"
#include "md/model/built_in.hpp"
#include "support/comparisons.hpp"
#include "support/device_forces.hpp"
#include "support/devices.hpp"
#include "support/variants.hpp"

namespace wavemd::md {
namespace {

WAVEMD_ON_EVERY_DEVICE(CorrectionTerms);

// The device works in double precision but for the links of whole molecules: 100 of them, each off by 1e-7 nm, change
// a dipole of 1 e nm by 1e-6, against forces and energies of up to 300.
constexpr test::ForceBounds correctionBounds{.force = 3e-4, .energy = 6e-4, .virial = 1e-6};

void expectCorrectionsMatch(gpu::Stream& stream, const System& system) {
    const ForceResult expected = test::referenceForces(system, {.corrections = true});
    EXPECT_GT(std::abs(expected.energy(EnergyTerm::coulombReciprocal)), 100 * correctionBounds.energy);
    EXPECT_TRUE(test::within(test::forcesOfTerm<Corrections>(stream, system), expected, correctionBounds));
}

TEST_P(CorrectionTerms, DispersionAndNetChargeMatchTheReference) {
    System system = makeChains({.molecules = 8, .box = octahedronShape});
    system.topology.charges[0] += 2;
    system.settings.vdw.dispersionCorrection = DispersionCorrection::allEnergyAndPressure;
    expectCorrectionsMatch(stream(), system);
}

TEST_P(CorrectionTerms, AChargedSlabMatchesTheReference) {
    System system = makeWater({.molecules = 64});
    system.topology.charges[0] += 1;
    test::addWalls(system, WallKind::nineThree);
    expectCorrectionsMatch(stream(), system);
}

TEST_P(CorrectionTerms, TheSurfaceTermTakesWholeMolecules) {
    System system = makeChains({.molecules = 12, .box = dodecahedronShape});
    system.settings.pme.surfacePermittivity = 1;
    Double3 dipole;
    for (int i = 0; i < system.topology.atomCount(); ++i)
        dipole += system.start.x[i].as<double>() * system.topology.charges[i];
    test::wrapAtoms(system);
    expectCorrectionsMatch(stream(), system);
    const double inVacuum =
        2 * std::numbers::pi * coulombConstant * norm2(dipole) / (3 * determinant(system.start.box));
    EXPECT_NEAR(test::forcesOfTerm<Corrections>(stream(), system).potential(), inVacuum, correctionBounds.energy);
}

TEST(DispersionTail, IsTheTextbookOneForAPlainCutOff) {
    System system = makeArgon({.molecules = 200});
    system.settings.vdw = {
        .modifier = Modifier::none, .cutOff = 1, .dispersionCorrection = DispersionCorrection::energyAndPressure};
    const double volume = 10;
    const double density = 20;
    const double c6 = system.topology.ljTable[0].c6;
    const DispersionTail tail = dispersionTail(system);
    constexpr double roundingError = 1e-10;
    EXPECT_NEAR(tail.energy(volume), -2 * std::numbers::pi / 3 * 200 * density * c6, roundingError);
    EXPECT_NEAR(tail.pressure(volume), -4 * std::numbers::pi / 3 * density * density * c6 * barPerEnergyDensity,
                roundingError);
}

TEST(DispersionTail, HasTheVirialOfItsEnergyWhenThePotentialIsContinuous) {
    System system = makeArgon({.molecules = 200});
    for (const Modifier modifier : {Modifier::potentialShift, Modifier::forceSwitch, Modifier::potentialSwitch}) {
        system.settings.vdw = {.modifier = modifier,
                               .switchRadius = 0.7,
                               .cutOff = 1,
                               .dispersionCorrection = DispersionCorrection::allEnergyAndPressure};
        const DispersionTail tail = dispersionTail(system);
        constexpr double quadratureError = 1e-6;  // the midpoint rule on 4000 slices, for a switch of fifth order
        EXPECT_NEAR(tail.virialTimesVolume / tail.energyTimesVolume, -0.5, quadratureError);
    }
}

}  // namespace
}  // namespace wavemd::md
