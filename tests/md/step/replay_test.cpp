#include "gpu/replay.hpp"

#include <cstring>

#include "gpu/scan.hpp"
#include "md/forces/corrections/correction_kernels.hpp"
#include "md/model/built_in.hpp"
#include "md/step/simulation.hpp"
#include "runs.hpp"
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

TEST_P(Replays, IgnoreThePaddingOfArguments) {
    if (!gpu::tuningOf(device()).graphs) GTEST_SKIP() << "This device makes no graphs.";
    const System system = makeWater({.molecules = 30, .cutOff = 0.3});
    const Atoms atoms(stream(), system, Summation::floatAtomics);
    gpu::DeviceBuffer<gpu::Sum> moments(device(), chargeMomentCount);
    gpu::Replay replay(stream(), 1);
    for (int round = 0; round < 4; ++round) {
        AddDipoleForces arguments;  // it ends in a bool
        std::memset(static_cast<void*>(&arguments), round, sizeof(arguments));
        arguments.atoms = atoms.view();
        arguments.term = {};
        arguments.moments = moments.span();
        arguments.totals = false;
        replay.run([&] { gpu::launch(stream(), gpu::items(1), arguments); });
        stream().synchronize();
    }
    EXPECT_EQ(replay.replayedRounds(), 3);
}

/// The steps between two searches make three runs, and the first run of each kind goes out as it is.
void expectGraphsAndTheSameBits(gpu::Device& device, const System& system) {
    const auto stateAfterSteps = [&](bool waitsAfterEach) {
        const auto simulation = makeDeviceSimulation(
            device, system, {.summation = Summation::fixedPoint, .forces = {.searchInterval = 100}});
        for (int step = 0; step < 400; ++step) {
            simulation->advance({});
            if (waitsAfterEach) simulation->finish();
        }
        const Configuration last = simulation->currentState().configuration;
        if (waitsAfterEach) return last;
        EXPECT_GE(simulation->replayedSteps(), 200) << "early searches: " << simulation->earlySearches();
        EXPECT_LE(simulation->replayedSteps(), 400 - 4);  // a step that searches is never replayed
        return last;
    };
    const Configuration replayed = stateAfterSteps(false);
    EXPECT_GE(device.runtime().graphLaunches, 6);
    const Configuration stepByStep = stateAfterSteps(true);
    EXPECT_TRUE(test::sameBits(replayed.x, stepByStep.x));
    EXPECT_EQ(replayed.box, stepByStep.box);
}

System replayedWater() {
    System system = makeWater({.molecules = 30, .cutOff = 0.3});
    system.settings.pme.slabCorrection = true;  // it has sums to clear in each step
    return system;
}

TEST_P(Replays, CarryOrdinaryStepsAndChangeNoBit) {
    if (!gpu::tuningOf(device()).graphs) GTEST_SKIP() << "This device makes no graphs.";
    expectGraphsAndTheSameBits(device(), replayedWater());
}

TEST_P(Replays, CarryTheStepsOfAnExtendedEnsemble) {
    if (!gpu::tuningOf(device()).graphs) GTEST_SKIP() << "This device makes no graphs.";
    System system = replayedWater();
    test::addThermostat(system, Thermostat::noseHoover, 1, 5);
    test::addBarostat(system, Barostat::parrinelloRahman, PressureGeometry::isotropic, 10);
    expectGraphsAndTheSameBits(device(), system);
}

TEST_P(Replays, CarryStochasticCouplingWithNewRandomNumbers) {
    if (!gpu::tuningOf(device()).graphs) GTEST_SKIP() << "This device makes no graphs.";
    System system = replayedWater();
    test::addThermostat(system, Thermostat::velocityRescale, 0.1, 10);
    test::addBarostat(system, Barostat::cellRescale, PressureGeometry::isotropic, 10);
    expectGraphsAndTheSameBits(device(), system);
}

}  // namespace
}  // namespace wavemd::md
