#include <gmock/gmock.h>

#include <cmath>

#include "pull/rig.hpp"

namespace wavemd::pull::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

WAVEMD_ON_EVERY_BACKEND(PullFaults);

Scene twoAtomsApart(double distance) {
    Scene scene(diagonalMatrix<double>({4, 4, 10}));
    scene.addGroup({1, 1, 1}, 1);
    scene.addGroup({1, 1, 1 + distance}, 1);
    scene.addCoordinate(Geometry::distance, {1, 2}, 1);
    return scene;
}

TEST_P(PullFaults, ADistanceNearHalfTheBoxStopsTheRun) {
    EXPECT_EQ(firstError(GetParam(), twoAtomsApart(1.95)), "");
    EXPECT_THAT(firstError(GetParam(), twoAtomsApart(1.96875), 5000000000),
                AllOf(HasSubstr("Pull coordinate 1"), HasSubstr("step 5000000000"), HasSubstr("groups 1 and 2"),
                      HasSubstr("1.968750 nm"), HasSubstr("1.960000 nm")));
}

TEST_P(PullFaults, RowsEndBeforeTheStepThatFails) {
    Rig rig(GetParam(), twoAtomsApart(1));
    rig.evaluate(0, twoAtomsApart(1).positions());
    EXPECT_THROW(rig.evaluate(1, twoAtomsApart(1.97).positions()), std::runtime_error);
    EXPECT_THAT(rig.rows(), testing::ElementsAre(testing::Field(&Row::step, 0)));
}

TEST_P(PullFaults, OnlyThePulledDimensionsLimitTheDistance) {
    Scene scene = twoAtomsApart(4.8);
    scene.settings.coordinates[0].dimensions = {false, false, true};
    EXPECT_EQ(firstError(GetParam(), scene), "");
    scene.system.start.x[1].z = 5.95F;
    EXPECT_THAT(firstError(GetParam(), scene), HasSubstr("4.900000 nm"));
    scene.system.settings.periodicAxes = 2;
    EXPECT_EQ(firstError(GetParam(), scene), "");
}

TEST_P(PullFaults, AValueOrAForceThatIsNotFiniteStopsTheRun) {
    for (const char* expression : {"log(-x1)", "1/(x1-1)", "sqrt(x1-1)"}) {
        Scene scene = twoAtomsApart(1);
        scene.addCoordinate(Geometry::transformation, {}, 1).expression = expression;
        EXPECT_THAT(firstError(GetParam(), scene, 7), AllOf(HasSubstr("Pull coordinate 2"), HasSubstr(expression),
                                                            HasSubstr("step 7"), HasSubstr("not finite")));
    }
    Scene scene = twoAtomsApart(1);
    scene.system.start.x[1].y = NAN;
    EXPECT_THAT(firstError(GetParam(), scene), AllOf(HasSubstr("groups 1 2"), HasSubstr("not finite")));
}

TEST_P(PullFaults, AReferenceThatLeavesItsRangeStopsTheRun) {
    Scene scene = twoAtomsApart(1);
    scene.settings.coordinates[0].rate = -1;
    EXPECT_EQ(firstError(GetParam(), scene, 499), "");
    EXPECT_THAT(firstError(GetParam(), scene, 750), HasSubstr("(-0.5 nm) is negative"));
    scene.settings.coordinates[0] = scene.addCoordinate(Geometry::angleAxis, {1, 2}, 180);
    EXPECT_EQ(firstError(GetParam(), scene), "");
    scene.settings.coordinates[1].initial = 181;
    EXPECT_THAT(firstError(GetParam(), scene), HasSubstr("181 degrees"));
}

TEST_P(PullFaults, AnEmptyCylinderStopsTheRun) {
    Scene scene = twoAtomsApart(1);
    scene.system.start.x[1].x = 2.9F;
    scene.settings.coordinates[0].geometry = Geometry::cylinder;
    scene.settings.coordinates[0].direction = {0, 0, 1};
    EXPECT_THAT(firstError(GetParam(), scene), HasSubstr("No atom of pull group 1"));
}

TEST_P(PullFaults, OneMasslessAtomMayBeAGroup) {
    Scene scene = twoAtomsApart(1.5);
    scene.system.topology.masses[1] = 0;
    EXPECT_EQ(Rig(GetParam(), scene).evaluate(0, scene.positions()).forces[1], (Double3{0, 0, -500}));
}

TEST(PullSetUp, BadGroupsAreNamed) {
    const auto errorWith = [](const auto& change) {
        Scene scene;
        scene.addGroup({1, 1, 1}, 2);
        scene.addGroup({2, 1, 1}, 2);
        change(scene.settings.groups[2], scene.addCoordinate(Geometry::distance, {1, 2}, 1));
        return firstError(std::nullopt, scene);
    };
    EXPECT_EQ(errorWith([](auto& group, auto&) { group.atoms.clear(); }), "Pull group 2 has no atoms.");
    EXPECT_EQ(errorWith([](auto& group, auto&) { group.weights = {0, 0}; }),
              "The total weighted mass of pull group 2 is zero.");
    EXPECT_THAT(errorWith([](auto& group, auto&) { group.weights = {1}; }), HasSubstr("2 atoms and 1 weights"));
    EXPECT_THAT(errorWith([](auto& group, auto&) { group.atoms[0] = 4; }), HasSubstr("Pull group 2 names an atom"));
    EXPECT_THAT(errorWith([](auto& group, auto&) { group.referenceAtom = -1; }), HasSubstr("pull-group2-pbcatom"));
    EXPECT_THAT(errorWith([](auto&, auto& coordinate) { coordinate.groups[1] = 3; }), HasSubstr("group 3"));
}

TEST(PullSetUp, ABadExpressionIsRefusedWithItsPosition) {
    const auto errorWith = [](const char* expression) {
        Scene scene = twoAtomsApart(1);
        scene.addCoordinate(Geometry::transformation, {}, 1).expression = expression;
        return firstError(std::nullopt, scene);
    };
    EXPECT_THAT(errorWith("2*x1+x2"), AllOf(HasSubstr("pull-coord2-expression"), HasSubstr("position 5")));
    for (const char* expression : {"(x1", "x1+", "x1**2", "sin(x1,2)", "x1?2", "", "\"x1\""}) {
        EXPECT_THAT(errorWith(expression), AllOf(HasSubstr("is not valid"), HasSubstr("position "))) << expression;
    }
}

}  // namespace
}  // namespace wavemd::pull::test
