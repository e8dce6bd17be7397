#include "pull/rig.hpp"
#include "support/comparisons.hpp"

namespace wavemd::pull::test {
namespace {

WAVEMD_ON_EVERY_BACKEND(PullConstraints);

// Positions below 4 nm round by 2^-23 nm, once as they are given and once as they are corrected, for each of two
// groups. The solver stops at pull-constr-tol.
constexpr double constraintError = 4 * 0x1p-23 + 1e-6;

/// Three constraints that share groups.
Scene coupledConstraints() {
    Scene scene;
    scene.addGroup({1, 1, 1}, 300);
    scene.addGroup({2, 1.2, 1});
    scene.addGroup({2, 2, 1.5}, 1);
    scene.addGroup({1.5, 0.5, 0.5});
    scene.settings.groups[2].weights = {1, 4, 0.5, 0, 2};
    scene.addCoordinate(Geometry::distance, {1, 2}, 0).rate = 0.5;
    scene.addCoordinate(Geometry::distance, {2, 3}, 0).dimensions = {false, true, true};
    scene.addCoordinate(Geometry::direction, {3, 4}, 0);
    const Row start = firstRow(std::nullopt, scene);
    for (std::size_t k = 0; k < 3; ++k) {
        scene.settings.coordinates[k].initial = start.coordinates[k].observed.value;
        scene.settings.coordinates[k].potential = Potential::constraint;
    }
    return scene;
}

std::vector<Double3> jostled(const Scene& scene) {
    std::uint64_t seed = 5;
    std::vector<Double3> x = scene.positions();
    for (Double3& position : x) position += Double3{draw(seed), draw(seed), draw(seed)} * 0.01;
    return x;
}

Row valuesAt(Scene scene, const std::vector<Double3>& x) {
    for (CoordinateSettings& coordinate : scene.settings.coordinates) coordinate.potential = Potential::umbrella;
    Rig rig(std::nullopt, scene);
    rig.evaluate(1, x);
    return rig.rows().at(0);
}

TEST_P(PullConstraints, PutTheCentresWhereTheNextStepWantsThem) {
    const Scene scene = coupledConstraints();
    Rig rig(GetParam(), scene);
    EXPECT_EQ(wavemd::test::rootMeanSquare(rig.evaluate(0, scene.positions()).forces), 0);
    EXPECT_FALSE(rig.pull().energyTerm());
    for (const CoordinateRow& entry : valuesAt(scene, rig.constrain(jostled(scene)).x).coordinates) {
        EXPECT_NEAR(entry.observed.value, entry.observed.reference, constraintError);
    }
}

TEST_P(PullConstraints, ActAsTheForcesThatTheyReport) {
    Scene scene = coupledConstraints();
    Rig rig(GetParam(), scene);
    rig.evaluate(0, scene.positions());
    const Constrained constrained = rig.constrain(jostled(scene));
    const Row row = rig.rows().at(0);

    for (std::size_t k = 0; k < 3; ++k) {
        scene.settings.coordinates[k].potential = Potential::constantForce;
        scene.settings.coordinates[k].forceConstant = -row.coordinates[k].force;
    }
    const Evaluation pushed = Rig(std::nullopt, scene).evaluate(0, scene.positions());
    std::vector<Double3> kicks = pushed.forces;
    for (std::size_t atom = 0; atom < kicks.size(); ++atom) {
        kicks[atom] *= scene.system.settings.timeStep / scene.system.topology.masses[atom];
    }
    // Kicks reach 1 nm/ps and virials 1e4 kJ/mol; the gradients that they follow are good to 1e-6 in floats.
    EXPECT_GT(wavemd::test::rootMeanSquare(kicks), 0.01);
    EXPECT_TRUE(wavemd::test::within(constrained.v, kicks, 1e-6));
    EXPECT_TRUE(wavemd::test::within(constrained.virial, pushed.virial, 1e4 * 1e-6));
}

TEST_P(PullConstraints, LeaveAFrozenGroupInPlace) {
    Scene scene = coupledConstraints();
    scene.system.settings.frozenAxes = {{false, false, false}, {true, true, true}};
    scene.system.topology.freezeGroups.numbers.resize(scene.system.topology.masses.size());
    const int frozen = scene.settings.groups[3].atoms[0];
    scene.system.topology.freezeGroups.numbers[frozen] = 1;
    Rig rig(GetParam(), scene);
    rig.evaluate(0, scene.positions());
    const Constrained constrained = rig.constrain(jostled(scene));
    EXPECT_EQ(constrained.v[frozen], Double3{});
    const Observation observed = valuesAt(scene, constrained.x).coordinates[1].observed;
    EXPECT_NEAR(observed.value, observed.reference, constraintError);
}

TEST_P(PullConstraints, ThatContradictEachOtherStopTheRun) {
    Scene scene = coupledConstraints();
    scene.settings.coordinates.push_back(scene.settings.coordinates[2]);
    scene.settings.coordinates[3].initial += 0.01;
    Rig rig(GetParam(), scene);
    rig.evaluate(0, scene.positions());
    try {
        rig.constrain(scene.positions());
        FAIL() << "no error";
    } catch (const std::runtime_error& error) {
        EXPECT_NE(std::string(error.what()).find("constraint could not be met"), std::string::npos) << error.what();
    }
}

}  // namespace
}  // namespace wavemd::pull::test
