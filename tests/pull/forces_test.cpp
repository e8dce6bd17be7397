#include <cmath>
#include <map>
#include <numbers>

#include "md/model/built_in.hpp"
#include "pull/rig.hpp"
#include "support/comparisons.hpp"

namespace wavemd::pull::test {
namespace {

using wavemd::test::within;

/// Six groups about a corner of the box, so that some lie across its faces.
Scene sixGroups(const Tensor& box = diagonalMatrix<double>({6, 6, 6})) {
    Scene scene(box);
    for (const Double3& centre : {Double3{0.05, -0.1, 0.1}, Double3{0.9, 0.4, 0.7}, Double3{-0.5, 0.8, 0.2},
                                  Double3{0.3, 1.1, -0.9}, Double3{1, -0.6, 0}, Double3{0.2, -0.9, 1.1}}) {
        scene.addGroup(centre);
    }
    scene.settings.groups[2].weights = {1, 4, 0.5, 0, 2};
    return scene;
}

Scene membrane(int atoms) {
    Scene scene;
    scene.addGroup({3, 3, 5.9}, atoms, {3, 3, 0.6});
    scene.addGroup({0.2, 5.7, 1.2});
    CoordinateSettings& coordinate = scene.addCoordinate(Geometry::cylinder, {1, 2}, 1);
    coordinate.direction = {0, 0, 1};
    coordinate.dimensions = {false, false, true};
    return scene;
}

std::map<std::string, Scene> everyGeometry() {
    std::map<std::string, Scene> scenes;
    const auto add = [&](const char* name, Geometry geometry, std::vector<int> groups, double initial) -> auto& {
        return scenes.emplace(name, sixGroups()).first->second.addCoordinate(geometry, std::move(groups), initial);
    };
    add("distance", Geometry::distance, {1, 2}, 0.8);
    add("distance in a plane", Geometry::distance, {1, 2}, 0.5).dimensions = {true, false, true};
    add("absolute", Geometry::distance, {0, 2}, 0.5).origin = {0.1, 1.2, -0.3};
    add("constant force", Geometry::distance, {1, 2}, 0).potential = Potential::constantForce;
    add("flat bottom", Geometry::distance, {1, 2}, 0.5).potential = Potential::flatBottom;
    add("flat bottom high", Geometry::distance, {1, 2}, 2).potential = Potential::flatBottomHigh;
    add("direction", Geometry::direction, {1, 2}, -0.3);
    add("direction-periodic", Geometry::directionPeriodic, {1, 2}, 7.5);
    add("direction-relative", Geometry::directionRelative, {1, 2, 3, 4}, 0.4);
    add("angle", Geometry::angle, {1, 2, 1, 4}, 40);
    add("angle-axis", Geometry::angleAxis, {1, 3}, 120);
    add("angle-axis in a plane", Geometry::angleAxis, {1, 3}, 120).dimensions = {false, true, true};
    add("dihedral", Geometry::dihedral, {1, 2, 3, 4, 5, 6}, -170);
    add("cosine", Geometry::distance, {1, 3}, 0.2).dimensions = {false, true, false};
    scenes.at("cosine").settings.groups[1].referenceAtom = -1;

    add("transformation", Geometry::distance, {1, 2}, 1);
    Scene& nested = scenes.at("transformation");
    nested.addCoordinate(Geometry::dihedral, {1, 2, 2, 3, 3, 4}, 0).forceConstant = 0;
    nested.addCoordinate(Geometry::transformation, {}, 0.2).expression = "x1*cos(x2)+exp(-x1^2)";
    nested.addCoordinate(Geometry::transformation, {}, 0.5).expression = "sqrt(x3^2+1)-x1*(t+1)";

    scenes.emplace("cylinder", membrane(150));
    Scene& skewed = scenes.emplace("octahedron", sixGroups(md::octahedronShape * 5)).first->second;
    skewed.addCoordinate(Geometry::angle, {1, 2, 5, 6}, 20);
    return scenes;
}

TEST(PullGradient, ForcesAreMinusTheGradientOfTheEnergy) {
    // A central difference with h = 1e-5 nm errs by h^2 V'''/6 < 1e-5 kJ/mol/nm, and by 1e-16 V / h < 1e-7 in rounding.
    constexpr double step = 1e-5;
    constexpr double differenceError = 2e-5;
    for (const auto& [name, scene] : everyGeometry()) {
        Rig rig(std::nullopt, scene);
        std::vector<Double3> x = scene.positions();
        const Evaluation exact = rig.evaluate(0, x);
        std::vector<Double3> differences(x.size());
        for (std::size_t k = 0; k < 3 * x.size(); ++k) {
            double& moved = x[k / 3][static_cast<int>(k % 3)];
            const double centre = moved;
            moved = centre - step;
            const double below = rig.evaluate(0, x, false).energy;
            moved = centre + step;
            differences[k / 3][static_cast<int>(k % 3)] = (below - rig.evaluate(0, x, false).energy) / (2 * step);
            moved = centre;
        }
        EXPECT_GT(wavemd::test::rootMeanSquare(exact.forces), 1) << name;
        EXPECT_TRUE(within(exact.forces, differences, differenceError)) << name;
    }
}

TEST(PullGradient, TheVirialIsHalfTheEnergysResponseToAStrain) {
    constexpr double strain = 1e-5;
    constexpr double differenceError = 1e-4;  // as above, for displacements of a few times `strain`
    const auto scenes = everyGeometry();
    for (const char* name : {"distance", "direction", "direction-relative", "angle", "dihedral", "transformation"}) {
        const auto energyAt = [&](double factor) {
            Scene scene = scenes.at(name);
            scene.system.start.box = scene.system.start.box * factor;
            std::vector<Double3> x = scene.positions();
            for (Double3& position : x) position *= factor;
            return Rig(std::nullopt, scene).evaluate(0, x);
        };
        const double response = (energyAt(1 + strain).energy - energyAt(1 - strain).energy) / (2 * strain);
        EXPECT_NEAR(trace(energyAt(1).virial), response / 2, differenceError) << name;
    }
}

WAVEMD_ON_EVERY_BACKEND(PullForces);

// Differences of floats up to 6 nm round by 2^-22 nm each, twice for an image and once for an anchor. The scenes' force
// constants, lever arms and deviations turn 1 nm of a centre into at most 1e4 kJ/mol or kJ/mol/nm.
constexpr double centreRounding = 3 * 0x1p-22;
constexpr double responseRounding = 1e4 * centreRounding;

void expectTheReference(const Backend& backend, const Scene& scene, double share = 1) {
    const Evaluation expected = Rig(std::nullopt, scene).evaluate(0, scene.positions());
    const Evaluation got = Rig(backend, scene).evaluate(0, scene.positions());
    EXPECT_GT(std::abs(expected.energy), 1);
    EXPECT_NEAR(got.energy, expected.energy, responseRounding);
    EXPECT_TRUE(within(got.virial, expected.virial, responseRounding));
    EXPECT_TRUE(within(got.forces, expected.forces, responseRounding * share));
}

TEST_P(PullForces, EveryGeometryMatchesTheReference) {
    for (const auto& [name, scene] : everyGeometry()) {
        SCOPED_TRACE(name);
        expectTheReference(GetParam(), scene);
    }
}

TEST_P(PullForces, LargeGroupsMatchTheReference) {
    expectTheReference(GetParam(), membrane(5000));
    for (const int atoms : {1200, 4001}) {  // one block spreads the smaller, and a further launch the larger
        Scene scene;
        scene.addGroup({0, 0, 0}, atoms, {1, 1, 1});
        scene.addGroup({1, 1, 1}, atoms, {1, 1, 1});
        scene.addCoordinate(Geometry::distance, {1, 2}, 1);
        expectTheReference(GetParam(), scene, 2.0 / atoms);
    }
}

TEST_P(PullForces, ManyCoordinatesShareTheirGroups) {
    Scene scene;
    constexpr int groups = 150;  // more than a block has threads
    for (int k = 0; k < groups; ++k) scene.addGroup({0.3 * k, 0.5 * (k % 3), 1}, 1 + k % 3);
    for (int k = 1; k < groups; ++k) scene.addCoordinate(Geometry::distance, {k, k + 1}, 0.4).forceConstant = 50;
    expectTheReference(GetParam(), scene);
}

TEST_P(PullForces, AnglesHaveTheirSignsAndPeriods) {
    Scene scene;
    for (const Double3& x : {Double3{2, 1, 1}, Double3{1, 1, 1}, Double3{1, 1, 2}, Double3{1, 2, 2}})
        scene.addGroup(x, 1);
    scene.addCoordinate(Geometry::dihedral, {1, 2, 2, 3, 3, 4}, -170);
    scene.addCoordinate(Geometry::angle, {2, 1, 2, 3}, 90);
    scene.addCoordinate(Geometry::angle, {2, 3, 2, 3}, 10);
    Rig rig(GetParam(), scene);
    const Evaluation evaluation = rig.evaluate(0, scene.positions());
    const Row row = rig.rows().at(0);
    constexpr double degree = std::numbers::pi / 180;
    constexpr double doubleRounding = 1e-11;  // the positions are exact, and the forces are of the order of 1e3
    EXPECT_NEAR(row.coordinates[0].observed.value, 90 * degree, doubleRounding);
    EXPECT_NEAR(row.coordinates[0].force, 1000 * 100 * degree, doubleRounding);  // the short way, through 180
    EXPECT_NEAR(row.coordinates[1].observed.value, 90 * degree, doubleRounding);
    EXPECT_EQ(row.coordinates[2].observed.value, 0);
    EXPECT_TRUE(std::isfinite(wavemd::test::rootMeanSquare(evaluation.forces)));
}

TEST_P(PullForces, FlatBottomsActOnOneSideOnly) {
    Scene scene = sixGroups();
    scene.addCoordinate(Geometry::distance, {1, 2}, 2).potential = Potential::flatBottom;
    scene.addCoordinate(Geometry::distance, {1, 2}, 0.5).potential = Potential::flatBottomHigh;
    const Evaluation evaluation = Rig(GetParam(), scene).evaluate(0, scene.positions());
    EXPECT_EQ(evaluation.energy, 0);
    EXPECT_EQ(wavemd::test::rootMeanSquare(evaluation.forces), 0);
}

TEST_P(PullForces, ASkewedBoxGivesTheShortestImage) {
    Scene scene({{4, 0, 0}, {2, 4, 0}, {0, 0, 8}});
    scene.addGroup({1, 1, 1}, 1);
    scene.addGroup({1, 3.125, 1}, 1);  // the brick's image is at (2, -1.875)
    scene.addCoordinate(Geometry::distance, {1, 2}, 0).dimensions = {false, true, false};
    scene.settings.coordinates[0].geometry = Geometry::directionPeriodic;
    scene.settings.coordinates[0].direction = {0, 1, 0};
    EXPECT_EQ(firstRow(GetParam(), scene).coordinates[0].observed.value, 2.125);
}

TEST_P(PullForces, ACentreCrossesTheBoundaryWithoutAJump) {
    for (const bool previousStep : {false, true}) {
        Scene scene;
        scene.settings.referencePreviousStep = previousStep;
        scene.addGroup({5.5, 3, 3}, 40, {1, 1, 1});
        scene.addGroup({5, 3, 4}, 1);
        scene.addCoordinate(Geometry::distance, {1, 2}, 1);
        Rig rig(GetParam(), scene);
        const auto box = md::Box<double>::from(scene.system.start.box, 3);
        for (int step = 0; step < 8; ++step) {
            std::vector<Double3> x = scene.positions();
            for (Double3& position : x) position = box.wrapped(position + Double3{0.25 * step, 0, 0});
            rig.evaluate(step, x);
        }
        const std::vector<Row> rows = rig.rows();
        ASSERT_EQ(rows.size(), 8);
        for (const Row& row : rows) {
            EXPECT_NEAR(row.coordinates[0].observed.value, rows[0].coordinates[0].observed.value, 2 * centreRounding);
        }
    }
}

TEST_P(PullForces, ThePreviousCentreHoldsAGroupThatItsReferenceAtomLeaves) {
    Scene scene;
    scene.settings.referencePreviousStep = true;
    scene.addGroup({3, 3, 3}, 40, {1.5, 1, 1});
    scene.system.topology.masses[0] = 0;
    scene.addCoordinate(Geometry::distance, {0, 1}, 0).origin = {3, 3, 2};
    Rig rig(GetParam(), scene);
    std::vector<Double3> x = scene.positions();
    const double before = rig.evaluate(0, x).energy;
    x[0].x = 5.9;
    EXPECT_NEAR(rig.evaluate(1, x).energy, before, responseRounding);

    Rig restarted(GetParam(), scene, rig.state());
    EXPECT_NEAR(restarted.evaluate(2, x).energy, before, responseRounding);
    Rig exchanged(GetParam(), scene);
    exchanged.pull().setPreviousCentres(rig.state().previousCentres);
    EXPECT_NEAR(exchanged.evaluate(2, x).energy, before, responseRounding);
    EXPECT_GT(std::abs(Rig(GetParam(), scene).evaluate(2, x).energy - before), 1);
}

}  // namespace
}  // namespace wavemd::pull::test
