#include <gmock/gmock.h>

#include "runs.hpp"
#include "support/comparisons.hpp"
#include "support/instruction_sets.hpp"

namespace wavemd::md {
namespace {

using namespace test;

/// The first 64 waters take the kernel's body, the next 96 go in SIMD, and five are left over. Nothing but steps
/// without requests goes in SIMD.
System manyWaters(WaterModel model) {
    System system = makeWater({.molecules = 165, .box = octahedronShape}, model);
    system.settings.coulomb.kind = CoulombKind::reactionField;
    system.settings.motionRemoval.mode = MotionRemoval::none;
    system.settings.pairList.driftTolerance = 1e-6;
    return system;
}

Configuration afterPlainSteps(Simulation& simulation, int steps) {
    for (int step = 0; step < steps; ++step) simulation.advance({});
    simulation.finish();
    return simulation.currentState().configuration;
}

TEST(TriangleLanes, MoveAsTheReferenceDoesWithEachInstructionSet) {
    constexpr int steps = 4;
    // Each step rounds positions of up to 2 nm a few times, and a constraint turns that into a velocity.
    constexpr double positionBound = steps * 8 * floatRounding;
    for (const WaterModel model : {WaterModel::rigid, WaterModel::fourSite}) {
        const System system = manyWaters(model);
        const Configuration expected = afterPlainSteps(*makeReferenceSimulation(system, {}), steps);
        const auto box = Box<double>::from(expected.box, 3);
        withEachInstructionSet([&] {
            gpu::Device device(gpu::DeviceKind::cpu);
            const Configuration got = afterPlainSteps(*makeDeviceSimulation(device, system, {}), steps);
            for (std::size_t atom = 0; atom < got.x.size(); ++atom) {
                ASSERT_LT(norm(box.nearestImage(got.x[atom].as<double>() - expected.x[atom].as<double>())),
                          positionBound)
                    << atom;
                ASSERT_LT(norm(got.v[atom] - expected.v[atom]), positionBound / system.settings.timeStep) << atom;
            }
        });
    }
}

TEST(TriangleLanes, NameTheWaterThatCannotMove) {
    System system = manyWaters(WaterModel::rigid);
    system.settings.constraints.continuation = true;
    const std::vector<Float3>& x = system.start.x;
    const Float3 normal = cross(x[301] - x[300], x[302] - x[300]);
    for (const auto& [speed, cause] : {std::pair{200.F, "LINCS WARNING"}, {2000.F, "huge"}}) {
        system.start.v[301] = normal * (speed / norm(normal));
        gpu::Device device(gpu::DeviceKind::cpu);
        EXPECT_THAT(errorOf([&] { afterPlainSteps(*makeDeviceSimulation(device, system, {}), 2); }),
                    testing::AllOf(testing::HasSubstr(cause), testing::HasSubstr("step 0,"),
                                   testing::ContainsRegex("atom 30[123] ")));
    }
}

}  // namespace
}  // namespace wavemd::md
