#include <gmock/gmock.h>

#include "runs.hpp"
#include "support/comparisons.hpp"
#include "support/devices.hpp"

namespace wavemd::md {
namespace {

using namespace test;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

/// Each test runs on its device, and with the cpu device on the reference as well.
class HardInputs : public OnEveryDevice {
protected:
    void onEachBackEnd(const System& system, const std::function<void(Simulation&)>& test) {
        test(*makeDeviceSimulation(device(), system, {.forces = {.searchInterval = 5}}));
        if (GetParam() == gpu::DeviceKind::cpu) test(*makeReferenceSimulation(system, {}));
    }
};
INSTANTIATE_TEST_SUITE_P(Devices, HardInputs, testing::ValuesIn(gpu::availableDevices()), deviceLabel);

// Eight roundings of positions of about 1 nm.
constexpr double lengthTolerance = 16 * floatRounding;

/// The second water lies on the first, `gap` nm from it.
System clashingWater(float gap) {
    System system = smallWater();
    for (int k = 0; k < 3; ++k) system.start.x[3 + k] = system.start.x[k] + Float3{gap, 0, 0};
    return system;
}

TEST_P(HardInputs, ABoxThatShrinksBelowTwiceTheCutOffStopsTheRunWithBothLengths) {
    System system = idealGas(8);
    setCutOff(system, 1.9);
    addBarostat(system, Barostat::berendsen, PressureGeometry::isotropic, 1);
    system.settings.barostat.pressure =
        diagonalMatrix(Double3{1, 1, 1}) * (0.045 / (4.5e-5 * system.settings.timeStep));
    onEachBackEnd(system, [](Simulation& simulation) {
        // Each step takes 1.5% off the box of 4 nm.
        EXPECT_THAT(errorOf([&] { run(simulation, 20, {}); }),
                    AllOf(HasSubstr("At step 3,"), HasSubstr("3.765"), HasSubstr("cut-off of 1.9 nm")));
    });
}

TEST_P(HardInputs, AClashStopsDynamicsAtStepZeroAndNoStateIsHandedOut) {
    onEachBackEnd(clashingWater(0.05F), [](Simulation& simulation) {
        EXPECT_THAT(errorOf([&] { run(simulation, 3, {.state = true}); }),
                    AllOf(HasSubstr("At step 0,"), ContainsRegex("atom [14] "), HasSubstr("steep")));
        errorOf([&] { EXPECT_FALSE(simulation.takeReport()); });
    });
}

TEST_P(HardInputs, AtomsAtTheSamePlaceStopDynamicsAtStepZero) {
    onEachBackEnd(clashingWater(0), [](Simulation& simulation) {
        EXPECT_THAT(errorOf([&] { run(simulation, 1, {.energies = true}); }), HasSubstr("At step 0,"));
    });
}

TEST_P(HardInputs, SteepestDescentRelievesAClashAndKeepsTheConstraints) {
    System system = clashingWater(0.05F);
    system.settings.integrator = Integrator::steepestDescent;
    system.settings.minimisation = {.forceTolerance = 5000, .stepSize = 0.02};
    onEachBackEnd(system, [&](Simulation& simulation) {
        DescentTrial trial = simulation.descend();
        EXPECT_GT(trial.largestForce, 1e9);
        while (trial.outcome == DescentTrial::Outcome::continuing && trial.step < 50) trial = simulation.descend();
        EXPECT_EQ(trial.outcome, DescentTrial::Outcome::converged);
        const StepReport lowest = simulation.lowestPoint();
        EXPECT_GT(distance(lowest, 0, 3), 0.22);
        EXPECT_NEAR(distance(lowest, 0, 1), system.topology.interactions[InteractionKind::settle].parameters[0][0],
                    lengthTolerance);
    });
}

TEST_P(HardInputs, AClashBeyondTheRangeOfFixedPointKeepsItsForce) {
    System system = clashingWater(0.03F);
    system.settings.integrator = Integrator::steepestDescent;
    const double expected = makeReferenceSimulation(system, {})->descend().largestForce;
    ASSERT_GT(expected, 0x1p40);
    const auto simulation = makeDeviceSimulation(device(), system, {.summation = Summation::fixedPoint});
    // The force goes with r^-13.
    EXPECT_NEAR(simulation->descend().largestForce / expected, 1, 13 * lengthTolerance / 0.03);
}

TEST_P(HardInputs, AConstraintThatCannotBeMetNamesItsStepAndAtoms) {
    System system = smallWater();
    system.settings.constraints.continuation = true;
    system.settings.firstStep = 511;
    const Float3 normal = cross(system.start.x[7] - system.start.x[6], system.start.x[8] - system.start.x[6]);
    system.start.v[7] = normal * (200 / norm(normal));
    onEachBackEnd(system, [](Simulation& simulation) {
        EXPECT_THAT(errorOf([&] { run(simulation, 3, {}); }),
                    AllOf(HasSubstr("LINCS WARNING"), HasSubstr("step 511,"), ContainsRegex("atom [789] ")));
    });
}

/// Freezes atom 0, which is constrained to atom 1.
void expectFrozenAtomToHold(Simulation& simulation, const System& system, double length) {
    const StepReport last = run(simulation, 9, everything, 8).at(1);
    EXPECT_EQ(last.x[0], system.start.x[0]);
    EXPECT_EQ(last.v[0], Float3{});
    EXPECT_GT(norm(last.x[1] - system.start.x[1]), 100 * lengthTolerance);
    EXPECT_NEAR(distance(last, 0, 1), length, lengthTolerance);
}

TEST_P(HardInputs, AFrozenAtomStaysPutAndItsConstraintsHold) {
    for (System system : {smallWater(), constrainedChains(ChainBonds::stars), constrainedChains(ChainBonds::all)}) {
        system.topology.freezeGroups = firstAndRest(system, 1);
        system.settings.frozenAxes = {{true, true, true}, {}};
        const Float3 toCentre =
            diagonalMatrix(Float3{0.5F, 0.5F, 0.5F}) * (Float3{1, 1, 1} * system.start.box.as<float>()) -
            system.start.x[0];
        for (Float3& x : system.start.x) x += toCentre;
        const InteractionLists& lists = system.topology.interactions;
        const InteractionKind kind =
            lists[InteractionKind::settle].empty() ? InteractionKind::constraint : InteractionKind::settle;
        onEachBackEnd(system, [&](Simulation& simulation) {
            expectFrozenAtomToHold(simulation, system, lists[kind].parameters[0][0]);
        });
    }
}

TEST(UnsupportedDynamics, AreAllNamedAndRefused) {
    System system = smallWater();
    EXPECT_THAT(unsupportedDynamics(system), testing::IsEmpty());
    system.topology.interactions[InteractionKind::constraint].add({0, 3}, {0});
    addBarostat(system, Barostat::cellRescale, PressureGeometry::anisotropic, 1);
    EXPECT_THAT(errorOf([&] { makeReferenceSimulation(system, {}); }),
                AllOf(HasSubstr("flexible constraints"), HasSubstr("pcoupltype = anisotropic")));
}

TEST(StartingState, MustBeFinite) {
    System system = smallWater();
    system.start.v[4].y = std::numeric_limits<float>::infinity();
    EXPECT_THAT(errorOf([&] { makeReferenceSimulation(system, {}); }), HasSubstr("atom 5 "));
}

}  // namespace
}  // namespace wavemd::md
