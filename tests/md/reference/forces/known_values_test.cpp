#include <gtest/gtest.h>

#include "base/error.hpp"
#include "md/model/built_in.hpp"
#include "md/model/pair_formulas.hpp"
#include "support/comparisons.hpp"
#include "support/device_forces.hpp"
#include "support/variants.hpp"

namespace wavemd::md {
namespace {

// With ewald-rtol = 1e-9, and order 10 on a grid of 1/40 of the box, both sums are converged to about 1e-8 of a
// Coulomb pair at 1 nm (139 kJ/mol). The factor of 100 above that covers sums over a few pairs and forces at 0.3 nm.
constexpr double ewaldError = 2e-4;
// Sums of the same doubles in another order.
constexpr double reorderingError = 1e-8;

/// Charges without LJ in a cube of 2 nm, under a converged Ewald sum.
System pointCharges(const std::vector<float>& charges, const std::vector<Float3>& x) {
    System system = makeArgon(
        {.molecules = static_cast<int>(x.size()), .box = diagonalMatrix(Double3{2, 2, 2}), .keepBoxSize = true});
    system.topology.charges = charges;
    system.topology.ljTable = {{}};
    system.start.x = x;
    system.settings.coulomb = {.kind = CoulombKind::pme, .modifier = Modifier::none, .cutOff = 0.95};
    system.settings.pme = {.grid = {40, 40, 40}, .order = 10, .tolerance = 1e-9};
    return system;
}

TEST(Ewald, GivesTheMadelungConstantOfCaesiumChloride) {
    const ForceResult result = test::referenceForces(pointCharges({1, -1}, {{0.25F, 0, 0}, {1.25F, 1, 1}}));
    EXPECT_NEAR(result.potential(), -1.762674773 * coulombConstant / std::sqrt(3), ewaldError);
}

TEST(Ewald, GivesANetChargeTheEnergyOfAWignerLatticeAndTheVirialThatGromacsGives) {
    const System system = pointCharges({1}, {{0.3F, 0.1F, 0.7F}});
    const ForceResult result = test::referenceForces(system);
    const double energy = -2.837297479 / 2 * coulombConstant / 2;
    EXPECT_NEAR(result.potential(), energy, ewaldError);
    // The exact virial is -E / 6; the background's share of it, -E_b / 2, is -E_b / V in GROMACS.
    const double background = test::referenceForces(system, {.corrections = true}).potential();
    const double virial = -energy / 6 + background / 2 - background / 8;
    EXPECT_TRUE(test::within(result.virial, diagonalMatrix(Double3{1, 1, 1}) * virial, 10 * ewaldError));
}

TEST(Ewald, AddsExactlyZeroForUnchargedAtoms) {
    const ForceResult none = test::referenceForces(pointCharges({0, 0}, {{0, 0, 0}, {0.5F, 0, 0}}));
    EXPECT_EQ(none.potential(), 0);
    EXPECT_EQ(none.virial, Tensor{});
    const ForceResult some = test::referenceForces(pointCharges({0, 1, -1}, {{0, 0, 0}, {0.5F, 0, 0}, {0, 0.5F, 0}}));
    EXPECT_EQ(some.forces[0], Double3{});
}

TEST(Ewald, RemovesJustTheDirectInteractionOfAnExcludedPairAtAnyDistance) {
    for (const float apart : {0.25F, 0.75F}) {
        System system = pointCharges({1, -0.5F}, {{0, 0, 0}, {apart, apart, apart}});
        const ForceResult whole = test::referenceForces(system);
        test::excludePair(system.topology, 0, 1);
        const ForceResult excluded = test::referenceForces(system);
        const double direct = -0.5 * coulombConstant / (std::sqrt(3) * apart);
        EXPECT_NEAR(whole.potential() - excluded.potential(), direct, ewaldError);
        EXPECT_NEAR(whole.forces[1].x - excluded.forces[1].x, direct / (3 * apart), ewaldError);
    }
}

TEST(Ewald, SeesOverlappingExcludedAtomsAsOneCharge) {
    System two = pointCharges({0.25F, 0.75F, -1}, {{0, 0, 0}, {0, 0, 0}, {0.5F, 0, 0}});
    test::excludePair(two.topology, 0, 1);
    const ForceResult split = test::referenceForces(two);
    const ForceResult merged = test::referenceForces(pointCharges({1, -1}, {{0, 0, 0}, {0.5F, 0, 0}}));
    EXPECT_NEAR(split.potential(), merged.potential(), reorderingError);
    EXPECT_NEAR(split.forces[0].x + split.forces[1].x, merged.forces[0].x, reorderingError);
}

TEST(Ewald, MakesASlabIndependentOfTheGapAboveIt) {
    System system = pointCharges({1, -1}, {{0, 0, 0}, {0.5F, 0.25F, 1.5F}});
    test::addWalls(system, WallKind::twelveSix);
    const ForceResult narrow = test::referenceForces(system);
    system.settings.walls.ewaldHeightFactor = 3.5;
    // Images across a gap g act as exp(-2 pi g / L) = 3e-7 of a pair, which is within the error of the sum.
    EXPECT_TRUE(test::within(test::referenceForces(system).forces, narrow.forces, ewaldError));
    EXPECT_NEAR(test::referenceForces(system).potential(), narrow.potential(), ewaldError);
}

TEST(LjMesh, GivesTheLatticeSumOfASimpleCubicCrystal) {
    for (const auto rule : {MeshCombinationRule::geometric, MeshCombinationRule::lorentzBerthelot}) {
        System system = pointCharges({0}, {{0.3F, 0.1F, 0.7F}});
        system.topology.ljTable = {{64, 1e-12}};
        system.settings.vdw = {.kind = VdwKind::pme, .modifier = Modifier::none, .cutOff = 0.95};
        system.settings.pme.ljTolerance = 1e-4;
        system.settings.pme.ljCombinationRule = rule;
        EXPECT_NEAR(test::referenceForces(system).potential(), -8.401923975 / 2, ewaldError);
    }
}

TEST(ShortRange, FindsEachPairOnceInSkewedBoxes) {
    for (const Tensor& shape : {dodecahedronShape, octahedronShape, randomBoxShape(1), randomBoxShape(2)}) {
        System system = makeArgon({.molecules = 40, .box = shape});
        const Tensor& box = system.start.box;
        const double cutOff = 0.44 * std::min({norm(box.x), norm(box.y), norm(box.z)});
        setCutOff(system, cutOff);
        system.settings.vdw.modifier = Modifier::none;
        const LennardJones lj = system.topology.ljTable[0];
        double energy = 0;
        for (const Double3& a : inDouble(system.start.x)) {
            for (const Double3& b : inDouble(system.start.x)) {
                for (int image = 0; image < 27; ++image) {
                    const double r =
                        norm(a - b + Int3{image % 3 - 1, image / 3 % 3 - 1, image / 9 - 1}.as<double>() * box);
                    if (r > 0 && r < cutOff) energy += (lj.c12 * std::pow(r, -12) - lj.c6 * std::pow(r, -6)) / 2;
                }
            }
        }
        EXPECT_NEAR(test::referenceForces(system).potential(), energy, reorderingError);
    }
}

TEST(ShortRange, RefusesABoxBelowTwiceTheCutOff) {
    System system = makeArgon({.molecules = 27});
    setCutOff(system, 0.51 * system.start.box.x.x);
    EXPECT_THROW(test::referenceForces(system), Error);
}

TEST(ShortRange, SwitchesReachZeroAtTheCutOff) {
    for (const Modifier modifier : {Modifier::forceSwitch, Modifier::potentialSwitch}) {
        const Settings settings{.vdw = {.modifier = modifier, .switchRadius = 0.8, .cutOff = 1.25}};
        const PairTerm<double> term =
            modifiedLj<double>(modifier, {1.25 * 1.25, 0.8, 0.64}, {6, 12}, makePairConstants<double>(settings));
        EXPECT_NEAR(term.energy, 0, reorderingError);
        EXPECT_NEAR(term.forceOverR, 0, reorderingError);
    }
}

TEST(MeshParts, KeepTheirDigitsInFloatDownToZero) {
    // The direct forms lose a factor of 15 at most where the series takes over; exp and the products add ten roundings.
    constexpr double relativeError = 150 * test::floatRounding;
    for (int hundredths = 0; hundredths < 150; ++hundredths) {
        const float r2 = 1e-4F * static_cast<float>(hundredths * hundredths);
        for (const auto& [got, expected] : {std::pair{ewaldMeshPart(r2, 3.F), ewaldMeshPart<double>(r2, 3)},
                                            std::pair{ljMeshPart(r2, 3.F), ljMeshPart<double>(r2, 3)}}) {
            EXPECT_NEAR(got.energy / expected.energy, 1, relativeError) << r2;
            EXPECT_NEAR(got.forceOverR / expected.forceOverR, 1, relativeError) << r2;
        }
    }
}

TEST(Reference, SplitsEnergiesAmongGroupsAndGivesSamplesTheirForces) {
    System system = makeChains({.molecules = 8});
    test::addEnergyGroups(system, 3);
    const ForceResult all = test::referenceForces(system, {.shortRange = true, .bonded = true});
    ASSERT_EQ(all.groupPairEnergies.size(), 6);
    double sum = 0;
    for (const auto& pair : all.groupPairEnergies) sum += pair[static_cast<int>(GroupPairTerm::coulombShortRange)];
    EXPECT_NEAR(sum, all.energy(EnergyTerm::coulombShortRange), reorderingError);
    // A 1-4 pair is three atoms apart, and so within one group.
    EXPECT_EQ(all.groupPairEnergies[groupPairIndex(0, 1, 3)][static_cast<int>(GroupPairTerm::lj14)], 0);

    const std::vector<Double3> sample =
        ReferenceForces(system).localForcesOn(std::array{41, 2}, inDouble(system.start.x), system.start.box);
    EXPECT_TRUE(test::within(sample, {all.forces[41], all.forces[2]}, reorderingError));
}

}  // namespace
}  // namespace wavemd::md
