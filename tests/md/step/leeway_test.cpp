#include <gmock/gmock.h>

#include "pull/pull.hpp"
#include "runs.hpp"
#include "support/comparisons.hpp"
#include "support/devices.hpp"

// Atoms that outrun the pair list, and the searches that come early for them.
namespace wavemd::md {
namespace {

using namespace test;

WAVEMD_ON_EVERY_DEVICE(FastAtoms);

constexpr int searchInterval = 40;
constexpr StepRequest motion{.energies = true, .positions = true, .velocities = true};

/// Molecules at rest and 2 nm apart. The first is aimed at the second, which no list of the start can reach.
System shotAtRest(System system, int atomsPerMolecule, float speed) {
    setCutOff(system, 0.7);
    system.settings.motionRemoval.mode = MotionRemoval::none;
    system.settings.coulomb.kind = CoulombKind::reactionField;
    // The schedule is made for 10 K, by a thermostat that never acts.
    addThermostat(system, Thermostat::berendsen, 1e30, 1000);
    system.settings.thermostat.groups[0].temperature = 10;
    system.start.v.assign(system.start.v.size(), {});
    const Float3 aim = system.start.x[atomsPerMolecule] - system.start.x[0];
    std::fill_n(system.start.v.begin(), atomsPerMolecule, aim * (speed / norm(aim)));
    return system;
}

BuiltInOptions sparse() { return {.molecules = 8, .box = diagonalMatrix(Double3{4, 4, 4}), .keepBoxSize = true}; }

System shotArgon() { return shotAtRest(makeArgon(sparse()), 1, 12); }

std::unique_ptr<Simulation> start(gpu::Device& device, const System& system, std::vector<Bias*> biases = {},
                                  const RunState* restart = nullptr, int interval = searchInterval) {
    return makeDeviceSimulation(
        device, system,
        {.summation = Summation::fixedPoint, .forces = {.searchInterval = interval}, .biases = std::move(biases)},
        restart);
}

TEST_P(FastAtoms, HitTheirTargetAsOnTheReference) {
    for (const System& system : {shotArgon(), shotAtRest(makeWater(sparse()), 3, 10)}) {
        const StepReport expected = run(*makeReferenceSimulation(system, {}), 100, motion, 99).at(1);
        const auto simulation = start(device(), system, {}, nullptr, 100);
        const StepReport got = run(*simulation, 100, motion, 99).at(1);
        const int target = system.topology.atomCount() / 8;
        ASSERT_GT(norm(expected.v[target]), 5);
        // The lists lack a little of the attraction on the way, which is 1e-3 of the energy of the shot at most.
        EXPECT_LT(norm(got.v[target] - expected.v[target]), 1e-2 * norm(expected.v[target]));
        EXPECT_GT(simulation->earlySearches(), 0);
    }
}

TEST_P(FastAtoms, LoseAndDoubleNoReportOrRow) {
    const System system = shotArgon();
    const pull::Settings settings{
        .groups = {{}, {{2}}, {{3}}},
        .coordinates = {{.groups = {1, 2}, .dimensions = {false, true, false}, .rate = 1, .forceConstant = 100}},
        .valueInterval = 1};
    const auto rowsAndReports = [&](int interval) {
        pull::Pull pulling(settings, system);
        const auto simulation = start(device(), system, {&pulling}, nullptr, interval);
        const std::vector<StepReport> reports = run(*simulation, 50, {.energies = true}, 3);
        pulling.flush();
        return std::pair(pulling.takeRows(), reports);
    };
    const auto [rows, reports] = rowsAndReports(searchInterval);
    const auto [expectedRows, expectedReports] = rowsAndReports(1);
    ASSERT_EQ(rows.size(), expectedRows.size());
    ASSERT_EQ(reports.size(), expectedReports.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        EXPECT_EQ(rows[i].step, expectedRows[i].step);
        EXPECT_NEAR(rows[i].coordinates[0].work, expectedRows[i].coordinates[0].work, 1e-5);
    }
    for (std::size_t i = 0; i < reports.size(); ++i) EXPECT_EQ(reports[i].step, expectedReports[i].step);
}

/// The unbroken run is on its guard by the second search, and the restarted one has to go back.
TEST_P(FastAtoms, RepeatBitForBitWhetherOrNotTheHostGoesBack) {
    System system = shotArgon();
    addBarostat(system, Barostat::berendsen, PressureGeometry::isotropic, 7);
    const auto whole = start(device(), system);
    const RunState state = run(*whole, searchInterval + 1, {.state = true}, searchInterval).at(1).state.value();
    const auto restarted = start(device(), system, {}, &state);
    run(*restarted, 1, {});
    const StepReport expected = run(*whole, 40, motion, 39).at(1);
    const StepReport got = run(*restarted, 40, motion, 39).at(1);
    EXPECT_GT(restarted->earlySearches(), 0);
    EXPECT_TRUE(sameBits(got.x, expected.x));
    EXPECT_TRUE(sameBits(got.v, expected.v));
    EXPECT_EQ(got.energies.value().conserved, expected.energies.value().conserved);
}

TEST_P(FastAtoms, AreSeenByAGlimpseThatLeavesTheRunAsItIs) {
    const System system = shotArgon();
    const auto watched = start(device(), system);
    const auto plain = start(device(), system);
    for (const auto& simulation : {watched.get(), plain.get()}) {
        for (int step = 0; step < searchInterval; ++step) simulation->advance({});
    }
    const double potential = watched->glimpse().value().potential;
    const std::vector<StepReport> expected = run(*plain, 30, motion, 29);
    const std::vector<StepReport> got = run(*watched, 30, motion, 29);
    EXPECT_EQ(potential, expected.at(0).energies.value().potential);
    EXPECT_TRUE(sameBits(got.at(1).x, expected.at(1).x));
    EXPECT_GT(watched->earlySearches(), 0);
}

TEST(ALiquid, NeedsNoEarlySearch) {
    System system = makeWater({.molecules = 216});
    addThermostat(system, Thermostat::velocityRescale, 0.02, 10);
    gpu::Device device(gpu::DeviceKind::cpu, {.threads = 1});
    const auto simulation = makeDeviceSimulation(device, system, {});
    run(*simulation, 300, {});
    EXPECT_EQ(simulation->earlySearches(), 0);
}

}  // namespace
}  // namespace wavemd::md
