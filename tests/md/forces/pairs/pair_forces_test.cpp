#include <algorithm>
#include <functional>
#include <numeric>

#include "base/error.hpp"
#include "md/forces/force_field.hpp"
#include "md/forces/pairs/nonbonded.hpp"
#include "md/model/built_in.hpp"
#include "support/comparisons.hpp"
#include "support/device_forces.hpp"
#include "support/devices.hpp"
#include "support/variants.hpp"

namespace wavemd::md {
namespace {

WAVEMD_ON_EVERY_DEVICE(PairForces);

ForceResult pairForcesOn(gpu::Stream& stream, const System& system, const test::TermRun& run,
                         bool virialAlone = false) {
    const Atoms atoms(stream, system, run.summation);
    Nonbonded nonbonded(stream, system, atoms.view(), {});
    nonbonded.sort(stream);
    nonbonded.startSearch(stream);
    nonbonded.finishSearch(stream);
    nonbonded.addForces(stream, {run.totals, virialAlone});
    return test::readForces(stream, atoms);
}

/// A position near 2 nm is rounded by 1.2e-7 nm when it is wrapped or shifted, which is 5e-7 of the nearest distance,
/// and r^-13 makes 7e-6 of that. The fitted Ewald term adds less. So this share of the summed sizes bounds an error.
constexpr double pairRounding = 1e-5;

void expectReferenceForces(gpu::Stream& stream, const System& system) {
    const ForceResult expected = test::referenceForces(system, {.shortRange = true});
    const auto sizes = ReferenceForces(system).pairForceMagnitudes(inDouble(system.start.x), system.start.box);
    const double forceBound = pairRounding * std::ranges::max(sizes);
    // Energies and the virial are forces times about 0.3 nm, and the errors of the atoms add in quadrature.
    const double totalBound =
        pairRounding * 0.3 * std::sqrt(std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.));
    EXPECT_TRUE(test::within(pairForcesOn(stream, system, {}), expected, {forceBound, totalBound, totalBound}));
    const ForceResult forBarostat = pairForcesOn(stream, system, {}, true);
    EXPECT_TRUE(test::within(forBarostat.forces, expected.forces, forceBound));
    EXPECT_TRUE(test::within(forBarostat.virial, expected.virial, totalBound));
    for (const Summation summation : {Summation::floatAtomics, Summation::fixedPoint}) {
        EXPECT_TRUE(test::within(pairForcesOn(stream, system, {false, summation}).forces, expected.forces, forceBound));
    }
}

void switchLj(Settings& settings, Modifier modifier) {
    settings.vdw.modifier = modifier;
    settings.vdw.switchRadius = 0.7 * settings.vdw.cutOff;
}

TEST_P(PairForces, MatchTheReferenceForEachForm) {
    const std::vector<std::pair<const char*, std::function<void(Settings&)>>> forms{
        {"Ewald", [](Settings&) {}},
        {"force switch", [](Settings& s) { switchLj(s, Modifier::forceSwitch); }},
        {"potential switch", [](Settings& s) { switchLj(s, Modifier::potentialSwitch); }},
        {"no shifts", [](Settings& s) { s.vdw.modifier = s.coulomb.modifier = Modifier::none; }},
        {"reaction field", [](Settings& s) { s.coulomb.kind = CoulombKind::reactionField; }},
        {"two cut-offs", [](Settings& s) { s.vdw.cutOff *= 0.8; }},
        {"tight ewald-rtol", [](Settings& s) { s.pme.tolerance = 1e-8; }},
        {"LJ-PME", [](Settings& s) { s.vdw.kind = VdwKind::pme; }}};
    for (const auto& [name, change] : forms) {
        SCOPED_TRACE(name);
        for (System system : {makeWater({.molecules = 70, .box = dodecahedronShape}), makeChains({.molecules = 12})}) {
            change(system.settings);
            expectReferenceForces(stream(), system);
        }
    }
}

TEST_P(PairForces, SplitTheirEnergiesByGroup) {
    System system = makeChains({.molecules = 12});
    test::addEnergyGroups(system, 3);
    expectReferenceForces(stream(), system);
}

TEST_P(PairForces, AddNothingForAtomsThatCoincideAndDoNotInteract) {
    System system = makeWater({.molecules = 40}, WaterModel::fourSite);
    system.start.x[3] = system.start.x[4];  // a charge without LJ, on an uncharged oxygen of another molecule
    ASSERT_EQ(system.topology.charges[4], 0);
    expectReferenceForces(stream(), system);
}

TEST_P(PairForces, RepeatBitForBitInFixedPoint) {
    const System system = makeWater({.molecules = 100});
    const ForceResult first = pairForcesOn(stream(), system, {true, Summation::fixedPoint});
    const ForceResult second = pairForcesOn(stream(), system, {true, Summation::fixedPoint});
    EXPECT_TRUE(test::sameBits(first.forces, second.forces));
    EXPECT_EQ(first.energies, second.energies);
    EXPECT_EQ(first.virial, second.virial);
}

TEST(EwaldFits, FollowTheMeshPartAtTheDefaultTolerance) {
    for (const double cutOff : {0.6, 1.0, 1.4, 2.5}) {
        Settings settings;
        settings.coulomb = {.kind = CoulombKind::pme, .cutOff = cutOff};
        const double beta = makePairConstants<double>(settings).ewaldBeta;
        const EwaldFit fit = fitEwald(beta, cutOff).value();
        for (int k = 0; k <= 997; ++k) {
            const double r = cutOff * k / 997;
            const auto s = static_cast<float>(r * r);
            const PairTerm<double> exact = ewaldMeshPart(r * r, beta);
            // The cut-off drops 2e-4 of the bare force there and 1e-5 of the energy; the fit may err by a quarter.
            ASSERT_NEAR(r * fit.forceOverR.above(s) / fit.forceOverR.below(s), r * exact.forceOverR,
                        5e-5 / (cutOff * cutOff));
            // A tenth of that keeps the fit's part in the pressure of water below 0.03 bar.
            ASSERT_NEAR(r * fit.finerForceOverR.above(s) / fit.finerForceOverR.below(s), r * exact.forceOverR,
                        5e-6 / (cutOff * cutOff));
            ASSERT_NEAR(fit.energy.above(s) / fit.energy.below(s), exact.energy, 2.5e-6 / cutOff);
        }
    }
}

TEST(EwaldFits, AreRefusedWhereTheInputAsksForMore) { EXPECT_FALSE(fitEwald(4.05, 1).has_value()); }

TEST(ListSchedules, KeepBothTolerancesWithBothListsTogether) {
    System system = makeWater({.molecules = 1000, .cutOff = 1});
    for (const double tolerance : {5e-3, 1e-5}) {
        system.settings.pairList.driftTolerance = tolerance;
        const ListSchedule schedule = chooseListSchedule(system, {}, 100);
        const VerletBuffer buffers(system, 100);
        const ListErrors outer = buffers.errors(schedule.searchInterval, schedule.outerRadius - 1);
        const ListErrors inner = buffers.errors(schedule.pruneInterval, schedule.innerRadius - 1);
        ASSERT_LT(schedule.pruneInterval, schedule.searchInterval);
        EXPECT_LE(outer.drift + inner.drift, tolerance);
        EXPECT_LE(outer.pressure + inner.pressure, system.settings.pairList.pressureTolerance);
    }
}

TEST(ListSchedules, TakeTheInputsOwnListWhenItSetsNoTolerance) {
    System system = makeWater({.molecules = 1000, .cutOff = 1});
    system.settings.pairList = {.interval = 15, .radius = 1.1, .driftTolerance = -1};
    const ListSchedule schedule = chooseListSchedule(system, {}, 100);
    EXPECT_EQ(schedule.searchInterval, 15);
    EXPECT_EQ(schedule.pruneInterval, 15);
    EXPECT_EQ(schedule.innerRadius, 1.1);
    EXPECT_EQ(chooseListSchedule(system, {.searchInterval = 5}, 100).searchInterval, 5);
    EXPECT_THROW(chooseListSchedule(system, {.searchInterval = 16}, 100), Error);
}

TEST(ListSchedules, RefuseAnIntervalWhoseListOutgrowsTheBox) {
    EXPECT_THROW(chooseListSchedule(makeWater({.molecules = 64}), {.searchInterval = 5000}, 100), Error);
}

}  // namespace
}  // namespace wavemd::md
