#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "base/error.hpp"
#include "md/forces/force_field.hpp"
#include "md/forces/pairs/nonbonded.hpp"
#include "md/model/built_in.hpp"
#include "md/model/many_types.hpp"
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

test::ForceBounds roundingBounds(const System& system) {
    const auto sizes = ReferenceForces(system).pairForceMagnitudes(inDouble(system.start.x), system.start.box);
    const double forceBound = pairRounding * std::ranges::max(sizes);
    // Energies and the virial are forces times about 0.3 nm, and the errors of the atoms add in quadrature.
    const double totalBound =
        pairRounding * 0.3 * std::sqrt(std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.));
    return {forceBound, totalBound, totalBound};
}

void expectReferenceForces(gpu::Stream& stream, const System& system) {
    const ForceResult expected = test::referenceForces(system, {.shortRange = true});
    const test::ForceBounds bounds = roundingBounds(system);
    EXPECT_TRUE(test::within(pairForcesOn(stream, system, {}), expected, bounds));
    const ForceResult forBarostat = pairForcesOn(stream, system, {}, true);
    EXPECT_TRUE(test::within(forBarostat.forces, expected.forces, bounds.force));
    EXPECT_TRUE(test::within(forBarostat.virial, expected.virial, bounds.virial));
    for (const Summation summation : {Summation::floatAtomics, Summation::fixedPoint}) {
        EXPECT_TRUE(
            test::within(pairForcesOn(stream, system, {false, summation}).forces, expected.forces, bounds.force));
    }
}

using Change = std::function<void(Settings&)>;
using Changes = std::vector<std::pair<const char*, Change>>;

Change switchedBy(Modifier modifier) {
    return [modifier](Settings& settings) {
        settings.vdw.modifier = modifier;
        settings.vdw.switchRadius = 0.7 * settings.vdw.cutOff;
    };
}

Changes ljForms() {
    return {{"shifted", [](Settings&) {}},
            {"force switch", switchedBy(Modifier::forceSwitch)},
            {"potential switch", switchedBy(Modifier::potentialSwitch)},
            {"LJ-PME", [](Settings& s) { s.vdw.kind = VdwKind::pme; }}};
}

TEST_P(PairForces, MatchTheReferenceForEachPairOfForms) {
    const Changes coulombForms{{"Ewald", [](Settings&) {}},
                               {"tight ewald-rtol", [](Settings& s) { s.pme.tolerance = 1e-10; }},
                               {"reaction field", [](Settings& s) { s.coulomb.kind = CoulombKind::reactionField; }},
                               {"no shifts", [](Settings& s) { s.vdw.modifier = s.coulomb.modifier = Modifier::none; }},
                               {"shorter LJ", [](Settings& s) { s.vdw.cutOff *= 0.8; }},
                               {"longer LJ", [](Settings& s) { s.coulomb.cutOff *= 0.8; }}};
    const std::array systems{makeWater({.molecules = 70, .box = dodecahedronShape}), makeChains({.molecules = 12})};
    for (const auto& [coulombName, setCoulomb] : coulombForms) {
        for (const auto& [ljName, setLj] : ljForms()) {
            SCOPED_TRACE(std::string(coulombName) + ", " + ljName);
            for (System system : systems) {
                setCoulomb(system.settings);
                setLj(system.settings);
                expectReferenceForces(stream(), system);
            }
        }
    }
}

TEST_P(PairForces, MatchTheReferenceWithMoreLjTypesThanAWaveCanStage) {
    for (const auto& [name, setLj] : ljForms()) {
        SCOPED_TRACE(name);
        System system = makeArgon({.molecules = 300});
        splitLjTypes(system.topology, 300);
        setLj(system.settings);
        expectReferenceForces(stream(), system);
    }
}

TEST_P(PairForces, SkipAnAtomsPairWithItselfAtAnyCutOff) {
    System system = makeWater({.molecules = 20});
    system.start.box = diagonalMatrix(Double3{1, 1, 1} * 999.9);
    system.settings.coulomb = {.kind = CoulombKind::cutOff, .cutOff = 333.3};
    system.settings.vdw.cutOff = 333.3;
    system.settings.pairList = {.interval = 1, .radius = 333.3, .driftTolerance = -1};
    expectReferenceForces(stream(), system);
}

/// Lengths grow by the factor, and energies stay as they are.
System withLengthsScaled(System system, double factor) {
    for (Float3& x : system.start.x) x *= static_cast<float>(factor);
    system.start.box = system.start.box * factor;
    for (float& charge : system.topology.charges) charge *= static_cast<float>(std::sqrt(factor));
    for (LennardJones& lj : system.topology.ljTable) lj = {lj.c6 * std::pow(factor, 6), lj.c12 * std::pow(factor, 12)};
    Settings& settings = system.settings;
    settings.coulomb.cutOff *= factor;
    settings.vdw.cutOff *= factor;
    settings.vdw.switchRadius *= factor;
    settings.pairList = {.interval = 1, .radius = settings.longestCutOff(), .driftTolerance = -1};
    return system;
}

void expectTheSameInOtherUnits(gpu::Stream& stream, const System& system, double factor) {
    const ForceResult expected = test::referenceForces(system, {.shortRange = true});
    for (const test::TermRun run : {test::TermRun{true, Summation::fixedPoint}, test::TermRun{false}}) {
        ForceResult found = pairForcesOn(stream, withLengthsScaled(system, factor), run);
        for (Double3& force : found.forces) force *= factor;
        const test::ForceBounds bounds = roundingBounds(system);
        EXPECT_TRUE(run.totals ? test::within(found, expected, bounds)
                               : test::within(found.forces, expected.forces, bounds.force));
    }
}

TEST_P(PairForces, DoNotDependOnTheUnitOfLength) {
    System system = makeWater({.molecules = 70});
    for (const auto& [name, setLj] : ljForms()) {
        SCOPED_TRACE(name);
        System changed = system;
        setLj(changed.settings);
        expectTheSameInOtherUnits(stream(), changed, 1000);
    }
    EXPECT_THROW(pairForcesOn(stream(), withLengthsScaled(system, 1e-3), {}), Error);  // c12 would be 3e-42
    std::ranges::fill(system.topology.ljTable, LennardJones{});
    expectTheSameInOtherUnits(stream(), system, 1e-3);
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

/// Each ion pulls the one in the middle with some 300 kJ/mol/nm, all from one side, so the sum is far beyond 2^15.
TEST_P(PairForces, SumLargeForcesInFixedPointWhateverTheOrderOfTheWaves) {
    System system = makeArgon({.molecules = 1500, .cutOff = 1.9});
    system.settings.coulomb = {.kind = CoulombKind::pme, .cutOff = 1.9};
    system.settings.pme.tolerance = 0.1;
    const Float3 middle = system.start.x[0];
    const auto box = Box<float>::from(system.start.box.as<float>(), 3);
    for (int atom = 0; atom < system.topology.atomCount(); ++atom)
        system.topology.charges[atom] = box.nearestImage(system.start.x[atom] - middle).x > 0 ? -0.05F : 0.05F;
    system.topology.charges[0] = 50;
    const ForceResult first = pairForcesOn(stream(), system, {false, Summation::fixedPoint});
    ASSERT_GT(first.forces[0].x, 0x1p15);
    gpu::Device shuffled(stream().device().properties().kind, {.shuffleSeed = 5});
    gpu::Stream other(shuffled);
    EXPECT_TRUE(test::sameBits(first.forces, pairForcesOn(other, system, {false, Summation::fixedPoint}).forces));
}

/// In units of the bare force at the cut-off.
template <class Fit>
double largestForceError(const Fit& fit, double beta, double cutOff) {
    double largest = 0;
    for (int k = 0; k <= 9973; ++k) {
        const double r = cutOff * k / 9973;
        const auto s = static_cast<float>(r * r);
        const double error = r * (fit.above(s) / fit.below(s) + fit.offset - ewaldMeshPart(r * r, beta).forceOverR);
        largest = std::isfinite(error) ? std::max(largest, std::abs(error) * cutOff * cutOff) : HUGE_VAL;
    }
    return largest;
}

TEST(EwaldFits, FollowTheMeshPartAtAnyToleranceAndCutOff) {
    for (const double cutOff : {1e-3, 0.6, 1.0, 1.4, 2.5, 1400.}) {
        for (const double tolerance : {0.5, 0.1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8, 1e-12}) {
            SCOPED_TRACE(::testing::Message() << cutOff << " nm, " << tolerance);
            Settings settings;
            settings.coulomb = {.kind = CoulombKind::pme, .cutOff = cutOff};
            settings.pme.tolerance = tolerance;
            const double beta = makePairConstants<double>(settings).ewaldBeta;
            const EwaldFit fit = fitEwald(beta, cutOff);
            // At 1e-5 the cut-off drops 2e-4 of the bare force; the fit may err by a quarter of that.
            EXPECT_TRUE(tolerance > 1e-4 || fit.coarseSuffices == (tolerance >= 1e-5));
            EXPECT_TRUE(!fit.coarseSuffices || largestForceError(fit.coarse, beta, cutOff) < 5e-5);
            // A tenth of that keeps the fit's part in the pressure of water below 0.03 bar.
            EXPECT_LT(largestForceError(fit.fine, beta, cutOff), 5e-6);
        }
    }
}

TEST(EwaldFits, AreRefusedBeyondSinglePrecision) { EXPECT_THROW(fitEwald(12, 1), Error); }

TEST(PairVariants, AreEachTheFirstChoiceOfSomeStep) {
    std::set<int> chosen;
    for (const auto coulomb : {CoulombForm::field, CoulombForm::coarseEwald, CoulombForm::fineEwald}) {
        for (int lj = 0; lj < static_cast<int>(LjForm::any); ++lj) {
            for (int yield = 0; yield <= static_cast<int>(PairYield::groupEnergies); ++yield) {
                for (const auto sums : {PairSums::floats, PairSums::fixedPoint}) {
                    for (const auto cutOffs : {CutOffs::equal, CutOffs::shorterLj, CutOffs::any})
                        chosen.insert(pairVariantFor({coulomb, LjForm(lj), PairYield(yield), sums, cutOffs}));
                }
            }
        }
    }
    EXPECT_EQ(chosen.size(), pairVariants.size());
}

TEST(ListSchedules, KeepBothTolerancesWithBothListsTogether) {
    System system = makeWater({.molecules = 1000, .cutOff = 1});
    system.settings.thermostat.kind = Thermostat::velocityRescale;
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
