#include "md/forces/pme/mesh.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "md/forces/pme/splines.hpp"
#include "md/model/built_in.hpp"
#include "support/comparisons.hpp"
#include "support/device_forces.hpp"
#include "support/devices.hpp"
#include "support/variants.hpp"

namespace wavemd::md {
namespace {

WAVEMD_ON_EVERY_DEVICE(Meshes);

/// The atoms are sorted into bricks at `sortedAt`, and then go to the system's own positions.
ForceResult meshForcesOn(gpu::Stream& stream, const System& system, const std::vector<Float3>& sortedAt,
                         bool totals = true) {
    Atoms atoms(stream, system, Summation::fixedPoint);
    std::vector<Mesh> meshes;
    for (const MeshSource& source : meshSources(system)) meshes.emplace_back(stream, system, atoms.view(), source);
    test::scrambleSlots(stream, atoms);
    atoms.setPositions(stream, sortedAt, system.start.box);
    for (Mesh& mesh : meshes) mesh.onNewSlots(stream);
    atoms.setPositions(stream, system.start.x, system.start.box);
    for (const bool last : {false, true}) {  // the second pass shows that the first leaves a clean grid
        atoms.clearForces(stream);
        for (Mesh& mesh : meshes) mesh.spread(stream);
        for (Mesh& mesh : meshes) mesh.convolveAndGather(stream, totals && last);
    }
    return test::readForces(stream, atoms);
}

void expectReferenceMesh(gpu::Stream& stream, const System& system, const std::vector<Float3>& sortedAt) {
    const ForceResult expected = test::referenceForces(system, {.reciprocal = true});
    // Grid values carry about ten roundings, and a force is a difference of neighbours that loses two more digits.
    const double forceBound = 1000 * test::floatRounding * test::rootMeanSquare(expected.forces);
    // A position's rounding is 2e-6 of a cell, and the virial's terms are some ten times the energy's.
    const double energyBound = 4e-6 * std::abs(expected.potential());
    EXPECT_TRUE(
        test::within(meshForcesOn(stream, system, sortedAt), expected, {forceBound, energyBound, 10 * energyBound}));
    EXPECT_TRUE(test::within(meshForcesOn(stream, system, sortedAt, false).forces, expected.forces, forceBound));
}

TEST_P(Meshes, MatchTheReferenceForEachOrderOnAwkwardGrids) {
    for (const auto& [order, grid] : {std::pair{3, Int3{12, 9, 10}},
                                      {4, {23, 15, 34}},
                                      {4, {6, 4, 7}},
                                      {5, {14, 16, 12}},
                                      {6, {23, 15, 34}},
                                      {6, {6, 7, 9}},
                                      {8, {15, 14, 16}}}) {
        SCOPED_TRACE(order);
        System system = makeWater({.molecules = 50, .box = randomBoxShape(order)});
        system.settings.pme.order = order;
        system.settings.pme.grid = grid;
        expectReferenceMesh(stream(), system, system.start.x);
    }
}

TEST_P(Meshes, FindAtomsThatHaveLeftTheirBricks) {
    System system = makeWater({.molecules = 100});
    system.settings.pme.grid = {28, 20, 36};
    std::vector<Float3> elsewhere = system.start.x;
    std::ranges::reverse(elsewhere);
    for (const int order : {6, 5, 3, 4}) {
        system.settings.pme.order = order;
        expectReferenceMesh(stream(), system, elsewhere);
    }
    EXPECT_TRUE(test::sameBits(meshForcesOn(stream(), system, system.start.x).forces,
                               meshForcesOn(stream(), system, system.start.x).forces));
}

TEST_P(Meshes, CoverAHigherBoxBetweenWalls) {
    System system = makeWater({.molecules = 50});
    test::addWalls(system, WallKind::nineThree);
    expectReferenceMesh(stream(), system, system.start.x);
    system.start.box.z += Double3{0.3, -0.2, 0};
    expectReferenceMesh(stream(), system, system.start.x);
}

TEST_P(Meshes, MatchTheReferenceForDispersion) {
    System system = makeChains({.molecules = 12, .box = dodecahedronShape});
    system.settings.coulomb.kind = CoulombKind::cutOff;
    system.settings.vdw.kind = VdwKind::pme;
    for (const auto rule : {MeshCombinationRule::geometric, MeshCombinationRule::lorentzBerthelot}) {
        system.settings.pme.ljCombinationRule = rule;
        expectReferenceMesh(stream(), system, system.start.x);
    }
}

TEST_P(Meshes, AddExactlyNothingForUnchargedAtoms) {
    System system = makeWater({.molecules = 50});
    std::fill_n(system.topology.charges.begin(), 75, 0.F);
    const ForceResult half = meshForcesOn(stream(), system, system.start.x);
    EXPECT_EQ(std::count(half.forces.begin(), half.forces.end(), Double3{}), 75);

    std::ranges::fill(system.topology.charges, 0.F);
    const ForceResult none = meshForcesOn(stream(), system, system.start.x);
    EXPECT_EQ(none.forces, std::vector<Double3>(150));
    EXPECT_EQ(none.potential(), 0);
}

TEST_P(Meshes, RefuseAGridSmallerThanTheSplines) {
    System system = makeWater({.molecules = 20});
    system.settings.pme.grid.y = 3;
    EXPECT_THROW(meshForcesOn(stream(), system, system.start.x), Error);
}

TEST(MeshSources, AddUpToTheRuleOfLorentzAndBerthelot) {
    System system;
    system.settings.coulomb.kind = CoulombKind::cutOff;
    system.settings.vdw.kind = VdwKind::pme;
    system.settings.pme.ljCombinationRule = MeshCombinationRule::lorentzBerthelot;
    const std::vector<double> sigmas{0.04, 0.25, 0.32, 0.47, 0};
    const int types = system.topology.ljTypeCount = static_cast<int>(sigmas.size());
    system.topology.ljTable.resize(sigmas.size() * sigmas.size());
    for (int type = 0; type < types; ++type) {
        system.topology.ljTypes.push_back(type);
        system.topology.ljTable[type * types + type] = {std::pow(sigmas[type], 6), std::pow(sigmas[type], 12)};
    }
    const std::vector<MeshSource> sources = meshSources(system);
    for (int i = 0; i < types; ++i) {
        for (int j = 0; j < types; ++j) {
            double c6 = 0;
            double sizes = 0;
            for (const MeshSource& source : sources) {
                c6 += source.coupling * source.weights[i] * source.weights[j];
                sizes += std::abs(source.coupling * source.weights[i] * source.weights[j]);
            }
            const double expected = sigmas[i] * sigmas[j] == 0 ? 0 : std::pow((sigmas[i] + sigmas[j]) / 2, 6);
            EXPECT_NEAR(c6, expected, 2 * test::floatRounding * sizes) << i << " and " << j;
        }
    }
}

TEST(Splines, TheCubicOneAgreesWithTheRecursion) {
    for (const float t : {0.F, 0.3F, 0.999F}) {
        const auto cubic = cubicSpline(t);
        const auto general = splineOfOrder<double>(4, t);
        for (int k = 0; k < 4; ++k) {
            EXPECT_NEAR(cubic.weights[k], general.weights[k], 4 * test::floatRounding);
            EXPECT_NEAR(cubic.slopes[k], general.slopes[k], 4 * test::floatRounding);
        }
    }
}

}  // namespace
}  // namespace wavemd::md
