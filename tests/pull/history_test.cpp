#include "pull/rig.hpp"

namespace wavemd::pull::test {
namespace {

WAVEMD_ON_EVERY_BACKEND(PullHistory);

constexpr double sumRounding = 1e-9;  // exact positions, and sums of up to a hundred doubles of up to 1e4

/// One atom at z = 1 + step / 64, on a spring that moves at 2 nm/ps from z = 1.
Scene movingSpring() {
    Scene scene;
    scene.addGroup({0, 0, 1}, 1);
    CoordinateSettings& coordinate = scene.addCoordinate(Geometry::direction, {0, 1}, 1);
    coordinate.direction = {0, 0, 1};
    coordinate.rate = 2;
    return scene;
}

double springForceAt(double step) { return -1000 * (step / 64 - 2 * 0.002 * step); }

void runSpring(Rig& rig, int first, int end) {
    for (int step = first; step < end; ++step) rig.evaluate(step, {{0, 0, 1 + step / 64.0}});
}

TEST_P(PullHistory, EveryRowArrivesOnceAndInOrder) {
    Rig rig(GetParam(), movingSpring());
    runSpring(rig, 0, 110);
    std::vector<Row> rows = rig.pull().takeRows();
    EXPECT_FALSE(rows.empty()) << "rows should arrive without a flush";
    for (const Row& row : rig.rows()) rows.push_back(row);
    ASSERT_EQ(rows.size(), 110);
    for (int step = 0; step < 110; ++step) {
        EXPECT_EQ(rows[step].step, step);
        EXPECT_DOUBLE_EQ(rows[step].time, 0.002 * step);
        EXPECT_NEAR(rows[step].coordinates[0].force, springForceAt(step), sumRounding);
        EXPECT_NEAR(rows[step].coordinates[0].work, springForceAt(step) / 2 * 2 * 0.002 * step, sumRounding);
    }
}

TEST_P(PullHistory, AveragesCoverTheStepsSinceTheirLastRow) {
    Scene scene = movingSpring();
    scene.settings.valueInterval = 4;
    scene.settings.forceInterval = 6;
    scene.settings.averageValues = scene.settings.averageForces = true;
    Rig rig(GetParam(), scene);
    runSpring(rig, 0, 13);
    const std::vector<Row> rows = rig.rows();
    ASSERT_EQ(rows.size(), 5);  // steps 0, 4, 6, 8 and 12
    EXPECT_TRUE(rows[2].hasForces && !rows[2].hasValues && rows[3].hasValues && !rows[3].hasForces);
    EXPECT_NEAR(rows[3].coordinates[0].observed.value, 1 + 6.5 / 64, sumRounding);
    EXPECT_NEAR(rows[3].coordinates[0].observed.centres[1].z, 1 + 6.5 / 64, sumRounding);
    EXPECT_NEAR(rows[4].coordinates[0].force, springForceAt(9.5), sumRounding);

    Rig first(GetParam(), scene);
    runSpring(first, 0, 10);
    Rig second(GetParam(), scene, first.state());
    runSpring(second, 10, 13);
    const CoordinateRow restarted = second.rows().at(0).coordinates[0];
    EXPECT_EQ(restarted.observed.value, rows[4].coordinates[0].observed.value);
    EXPECT_EQ(restarted.force, rows[4].coordinates[0].force);
    EXPECT_EQ(restarted.work, rows[4].coordinates[0].work);
}

TEST_P(PullHistory, TimeInAnExpressionDoesTheSameWorkAsARate) {
    Scene scene = movingSpring();
    scene.settings.coordinates[0].forceConstant = scene.settings.coordinates[0].rate = 0;
    scene.addCoordinate(Geometry::transformation, {}, 1).expression = "x1-2*t";
    Rig rig(GetParam(), scene);
    EXPECT_EQ(rig.pull().movingCoordinates(), std::vector{1});
    runSpring(rig, 0, 11);
    EXPECT_NEAR(rig.rows().back().coordinates[1].work, springForceAt(10) * 0.002 * 10, sumRounding);
}

TEST_P(PullHistory, ARerunTakesItsTimesFromTheFrames) {
    Rig rig(GetParam(), movingSpring());
    rig.evaluate(0, {{0, 0, 1}}, false);
    EXPECT_TRUE(rig.rows().empty());
    rig.pull().rerunAt(0.25);
    rig.evaluate(3, {{0, 0, 1}}, false);
    const Row row = rig.rows().at(0);
    EXPECT_EQ(row.time, 0.25);
    EXPECT_EQ(row.coordinates[0].force, 500);
}

}  // namespace
}  // namespace wavemd::pull::test
