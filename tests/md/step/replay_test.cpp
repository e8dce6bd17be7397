#include "gpu/replay.hpp"

#include "gpu/scan.hpp"
#include "md/model/built_in.hpp"
#include "md/step/simulation.hpp"
#include "support/comparisons.hpp"
#include "support/devices.hpp"

namespace wavemd::md {
namespace {

WAVEMD_ON_EVERY_DEVICE(Replays);

TEST_P(Replays, FollowChangesOfArgumentsAndCopiesInBetween) {
    gpu::Stream side(device());
    gpu::Scan scan(device(), 8);
    gpu::DeviceBuffer<int> counts(device(), 4);
    gpu::DeviceBuffer<int> once(device(), 4);
    gpu::DeviceBuffer<int> twice(device(), 5);
    gpu::Replay replay(stream(), 2);
    for (int round = 1; round <= 12; ++round) {
        gpu::upload(stream(), std::vector{round, 0, 0, 100}, counts.span());
        const int first = round % 5 == 0 ? 1 : 0;
        for (int repeat = 0; repeat < 2 + round % 2; ++repeat) {
            replay.run([&] {
                scan.run(stream(), counts.span().subspan(first, 3), once.span());
                side.waitFor(stream());
                scan.run(side, once.span(), twice.span());
                stream().waitFor(side);
            });
        }
        EXPECT_EQ(gpu::toHost(side, twice.span()).back(), first == 0 ? 3 * round : 100) << "in round " << round;
    }
}

TEST_P(Replays, CarryOrdinaryStepsAndChangeNoBit) {
    if (!stream().queue().makesGraphs()) GTEST_SKIP() << "This device makes no graphs.";
    System system = makeWater({.molecules = 30});
    system.settings.pme.slabCorrection = true;  // it has sums to clear in each step
    const auto positionsAfterSteps = [&](bool waitsAfterEach) {
        const auto simulation = makeDeviceSimulation(
            device(), system, {.summation = Summation::fixedPoint, .forces = {.searchInterval = 50}});
        for (int step = 0; step < 45; ++step) {
            simulation->advance({});
            if (waitsAfterEach) simulation->finish();
        }
        return simulation->currentState().configuration.x;
    };
    const std::vector<Float3> replayed = positionsAfterSteps(false);
    // Of the four runs of ten steps, the first goes out as it is, and it may differ from the second.
    EXPECT_GE(device().runtime().graphLaunches, 2);
    EXPECT_TRUE(test::sameBits(replayed, positionsAfterSteps(true)));
}

}  // namespace
}  // namespace wavemd::md
