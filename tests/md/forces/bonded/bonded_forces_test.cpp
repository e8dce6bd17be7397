#include "md/forces/bonded/bonded_forces.hpp"

#include "md/forces/bonded/bond_graph.hpp"
#include "md/forces/bonded/strands.hpp"
#include "md/model/built_in.hpp"
#include "support/comparisons.hpp"
#include "support/device_forces.hpp"
#include "support/devices.hpp"
#include "support/variants.hpp"

namespace wavemd::md {
namespace {

WAVEMD_ON_EVERY_DEVICE(Bonded);

// A link across the boundary is rounded at the size of the box, 4 nm, by up to 2.4e-7 nm along each axis. The stiffest
// bond (5e5 kJ/mol/nm^2) turns that into 0.2 kJ/mol/nm. At forces of 2000 kJ/mol/nm it is 1e-3 kJ/mol, and the few
// dozen links that cross add up at random; their virial is 0.15 nm / 2 times the force's error.
constexpr test::ForceBounds acrossTheBoundary{.force = 0.2, .energy = 5e-3, .virial = 0.05};
// Inside the box, links are exact and lengths good to four roundings: 0.15 nm * 2.4e-7 * 3e5 kJ/mol/nm^2 for each of
// two bonds. A few hundred terms of 10 kJ/mol with errors of 3e-5 each add up at random.
constexpr test::ForceBounds insideTheBox{.force = 0.025, .energy = 1e-3, .virial = 0.02};

testing::AssertionResult matchesReference(gpu::Stream& stream, const System& system, const test::ForceBounds& bounds) {
    return test::within(test::forcesOfTerm<BondedForces>(stream, system),
                        test::referenceForces(system, {.bonded = true}), bounds);
}

TEST_P(Bonded, EveryKindMatchesTheReference) {
    EXPECT_TRUE(matchesReference(
        stream(), makeChains({.molecules = 27, .box = diagonalMatrix(Double3{4, 4, 4}), .keepBoxSize = true}),
        insideTheBox));
}

TEST_P(Bonded, BrokenMoleculesInSkewedBoxesMatchTheReference) {
    for (const Tensor& shape : {dodecahedronShape, randomBoxShape(4)}) {
        System system = makeChains({.molecules = 27, .seed = 2, .box = shape});
        test::addEnergyGroups(system, 2);
        test::wrapAtoms(system);
        EXPECT_TRUE(matchesReference(stream(), system, acrossTheBoundary));
    }
}

TEST_P(Bonded, ATetherLongerThanHalfTheBoxsHeightTakesItsShortestImage) {
    System system = makeArgon({.molecules = 8, .box = dodecahedronShape * 4, .keepBoxSize = true});
    const double length = 0.45 * system.start.box.x.x;
    ASSERT_GT(length, system.start.box.z.z / 2);
    system.start.x[1] = system.start.x[0] + Float3{0, 0, static_cast<float>(length)};
    system.topology.interactions[InteractionKind::bond].add({0, 1}, {length - 0.5, 100});
    EXPECT_NEAR(test::forcesOfTerm<BondedForces>(stream(), system).energy(EnergyTerm::bond), 100 * 0.5 * 0.5 / 2,
                insideTheBox.energy);
}

TEST_P(Bonded, RestraintsFollowEachReferenceScaling) {
    for (const auto scaling : {ReferenceScaling::all, ReferenceScaling::centreOfMass}) {
        System system = makeChains({.molecules = 16, .box = octahedronShape});
        const double unscaled = test::referenceForces(system, {.bonded = true}).energy(EnergyTerm::positionRestraint);
        test::setReferenceScaling(system, scaling);
        EXPECT_TRUE(matchesReference(stream(), system, acrossTheBoundary));
        EXPECT_NEAR(test::forcesOfTerm<BondedForces>(stream(), system).energy(EnergyTerm::positionRestraint), unscaled,
                    acrossTheBoundary.energy);
    }
}

TEST_P(Bonded, FixedPointForcesRepeatAndStepsWithoutTotalsAddNone) {
    const System system = makeChains();
    const test::TermRun run{.totals = false, .summation = Summation::fixedPoint};
    const ForceResult first = test::forcesOfTerm<BondedForces>(stream(), system, run);
    EXPECT_TRUE(test::sameBits(first.forces, test::forcesOfTerm<BondedForces>(stream(), system, run).forces));
    const ForceResult forcesAlone{.forces = test::referenceForces(system, {.bonded = true}).forces};
    EXPECT_TRUE(test::within(first, forcesAlone, {.force = acrossTheBoundary.force}));
}

TEST_P(Bonded, ExcludedPairsBeyondTheCutOffLoseTheirMeshPart) {
    System system = makeWater({.molecules = 64});
    system.settings.vdw.kind = VdwKind::pme;
    test::addEnergyGroups(system, 2);
    EXPECT_TRUE(looseExclusions(system).empty());
    for (int other = 3; other < system.topology.atomCount(); other += 3) test::excludePair(system.topology, 0, other);
    EXPECT_EQ(looseExclusions(system).size(), 63);
    EXPECT_LT(test::referenceForces(system, {.bonded = true}).energy(EnergyTerm::coulombShortRange), -1000);
    // Some 40 pairs of 130 kJ/mol and 200 kJ/mol/nm, each good to eight roundings.
    EXPECT_TRUE(matchesReference(stream(), system, {.force = 4e-3, .energy = 3e-3, .virial = 3e-3}));
}

TEST(LooseExclusions, IncludeThoseThatSoftBondsOrAStretchedStartCanPart) {
    System system = makeWater({.molecules = 64}, WaterModel::flexible);
    EXPECT_TRUE(looseExclusions(system).empty());
    system.start.x[1].x += 0.6F;
    EXPECT_EQ(looseExclusions(system).size(), 2);
    for (InteractionParameters& p : system.topology.interactions[InteractionKind::bond].parameters) p[1] = 100;
    EXPECT_EQ(looseExclusions(system).size(), 3 * 64);
}

TEST_P(Bonded, AMoleculeBondedToItsOwnImageUsesTheNearestOne) {
    constexpr int beads = 8;
    System system = makeArgon({.molecules = beads, .box = diagonalMatrix(Double3{2, 2, 2}), .keepBoxSize = true});
    system.topology.periodicMolecules = true;
    system.settings.coulomb.kind = CoulombKind::pme;
    for (int i = 0; i < beads; ++i) {
        system.start.x[i] = {0.25F * static_cast<float>(i), 1, 1};
        system.topology.charges[i] = i % 2 == 0 ? 0.5F : -0.5F;
        system.topology.interactions[InteractionKind::bond].add({i, (i + 1) % beads}, {0.2, 1e4});
        system.topology.interactions[InteractionKind::angle].add({i, (i + 1) % beads, (i + 2) % beads}, {180, 100});
        test::excludePair(system.topology, i, (i + 1) % beads);
    }
    ForceResult taut{.forces = std::vector<Double3>(beads)};
    taut.energy(EnergyTerm::bond) = beads * 1e4 * 0.05 * 0.05 / 2;
    taut.virial.x.x = beads * 0.25 * 1e4 * 0.05 / 2;
    EXPECT_TRUE(test::within(test::forcesOfTerm<BondedForces>(stream(), system), taut, insideTheBox));
    // The beads are alike but for their sign, so the exclusion across the boundary must act as the others do.
    EXPECT_TRUE(test::within(test::referenceForces(system, {.shortRange = true}).forces, taut.forces, 1e-9));
}

TEST_P(Bonded, CoincidingAndCollinearAtomsGiveNoNaN) {
    System system = makeArgon({.molecules = 4, .box = diagonalMatrix(Double3{2, 2, 2}), .keepBoxSize = true});
    system.start.x = {{1, 1, 1}, {1, 1, 1}, {1.25F, 1, 1}, {1.5F, 1, 1}};
    InteractionLists& lists = system.topology.interactions;
    lists[InteractionKind::bond].add({0, 1}, {0, 1000});
    lists[InteractionKind::pair].add({0, 1}, {0, 0});
    lists[InteractionKind::angle].add({1, 2, 3}, {180, 100});
    lists[InteractionKind::properDihedral].add({0, 1, 2, 3}, {180, 5, 1});
    const ForceResult nothing{.forces = std::vector<Double3>(4)};
    EXPECT_TRUE(test::within(test::forcesOfTerm<BondedForces>(stream(), system), nothing, insideTheBox));
    EXPECT_TRUE(test::within(test::referenceForces(system, {.bonded = true}), nothing, insideTheBox));
}

TEST(Strands, HoldTheDihedralsAngleBondAndPairOfFourAtomsInOneItem) {
    Topology topology = makeArgon({.molecules = 4}).topology;
    topology.interactions[InteractionKind::properDihedral].add({0, 1, 2, 3}, {0, 1, 1});
    topology.interactions[InteractionKind::properDihedral].add({3, 2, 1, 0}, {0, 2, 3});
    topology.interactions[InteractionKind::angle].add({1, 2, 3}, {110, 100});
    topology.interactions[InteractionKind::bond].add({1, 2}, {0.15, 1e5});
    topology.interactions[InteractionKind::pair].add({0, 3}, {1e-3, 1e-6});
    const Strands strands = makeStrands(topology);
    ASSERT_EQ(strands.atoms.size(), 1);
    EXPECT_EQ(strands.atoms[0].x, 3);
    EXPECT_EQ(strands.torsions[strands.parts[0].torsion].head.order, 3);
    EXPECT_TRUE(strands.others.empty());
}

}  // namespace
}  // namespace wavemd::md
