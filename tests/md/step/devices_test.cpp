#include "support/devices.hpp"

#include <gmock/gmock.h>

#include "md/model/box.hpp"
#include "runs.hpp"
#include "support/comparisons.hpp"

namespace wavemd::md {
namespace {

using namespace test;

WAVEMD_ON_EVERY_DEVICE(Steps);

void expectLikeTheReference(gpu::Device& device, const System& system) {
    const StepReport expected = run(*makeReferenceSimulation(system, {}), 7, everything, 6).at(1);
    const StepReport got =
        run(*makeDeviceSimulation(device, system, {.forces = {.searchInterval = 4}}), 7, everything, 6).at(1);
    expectSameStep(system, got, expected);
}

/// Three baths, so that their sums take more than one launch.
System waterInGroups() {
    System system = smallWater();
    system.topology.temperatureGroups = {{"a", "b", "c"}};
    for (int atom = 0; atom < 81; ++atom) system.topology.temperatureGroups.numbers.push_back(atom / 27);
    system.settings.thermostat.groups = {{53, 0, 250}, {53, 0, 300}, {53, 0, 400}};
    system.topology.motionRemovalGroups = firstAndRest(system, 30);
    system.settings.motionRemoval.interval = 3;
    return system;
}

/// TIP4P with its site out of the plane, as the sites of TIP5P are.
System waterWithTiltedSites() {
    System system = smallWater(WaterModel::fourSite);
    InteractionLists& lists = system.topology.interactions;
    std::swap(lists[InteractionKind::site3], lists[InteractionKind::site3Out]);
    for (InteractionParameters& parameters : lists[InteractionKind::site3Out].parameters) parameters[2] = 2;
    return system;
}

System stochastic(System system) {
    system.settings.integrator = Integrator::stochastic;
    addThermostat(system, Thermostat::none, 0.1, 1);
    return system;
}

System verlet(System system) {
    system.settings.integrator = Integrator::velocityVerlet;
    return system;
}

System withShake(System system) {
    system.settings.constraints.algorithm = ConstraintAlgorithm::shake;
    system.settings.constraints.shakeTolerance = 1e-7;
    return system;
}

TEST_P(Steps, StochasticCouplingOfSeveralGroups) {
    System system = waterInGroups();
    addThermostat(system, Thermostat::velocityRescale, 0.1, 2);
    addBarostat(system, Barostat::cellRescale, PressureGeometry::semiIsotropic, 3);
    system.settings.thermostat.groups[1].annealing = Annealing::single;
    system.settings.thermostat.groups[1].annealingPoints = {{0, 0}, {0.01, 500}};
    expectLikeTheReference(device(), system);
}

TEST_P(Steps, NoseHooverWithAShearingBox) {
    System system = waterInGroups();
    addThermostat(system, Thermostat::noseHoover, 0.1, 2);
    addBarostat(system, Barostat::parrinelloRahman, PressureGeometry::anisotropic, 2);
    system.settings.motionRemoval.mode = MotionRemoval::linearAccelerationCorrection;
    expectLikeTheReference(device(), system);
}

TEST_P(Steps, VirtualSitesInTheUpdate) {
    System system = waterWithTiltedSites();
    addBarostat(system, Barostat::berendsen, PressureGeometry::surfaceTension, 4);
    expectLikeTheReference(device(), system);
}

TEST_P(Steps, VelocityVerletWithChainsAndVirtualSites) {
    System system = verlet(waterWithTiltedSites());
    addThermostat(system, Thermostat::noseHoover, 0.1, 2);
    system.settings.thermostat.chainLength = 3;
    expectLikeTheReference(device(), system);
}

TEST_P(Steps, StarsAndTriangles) { expectLikeTheReference(device(), constrainedChains(ChainBonds::stars)); }
TEST_P(Steps, Lincs) { expectLikeTheReference(device(), constrainedChains(ChainBonds::all)); }
TEST_P(Steps, LincsOnVelocities) { expectLikeTheReference(device(), verlet(constrainedChains(ChainBonds::all))); }
TEST_P(Steps, FrictionOnWater) { expectLikeTheReference(device(), stochastic(waterInGroups())); }
TEST_P(Steps, FrictionOnNetworks) { expectLikeTheReference(device(), stochastic(constrainedChains(ChainBonds::all))); }

TEST_P(Steps, ShakeOnRings) {
    expectLikeTheReference(device(), withShake(verlet(constrainedChains(ChainBonds::ring))));
}

/// One chain of 700 atoms that winds through the box. LINCS is left at its defaults, so it is far from converged.
System longChain(Integrator integrator, int cutAfter) {
    constexpr int atoms = 700;
    System system = idealGas(atoms);
    system.settings.integrator = integrator;
    system.settings.motionRemoval.mode = MotionRemoval::none;
    addThermostat(system, Thermostat::none, 0.1, 1);
    for (int atom = 0; atom < atoms; ++atom) {
        const auto turn = static_cast<float>(atom);
        system.start.x[atom] = {0.14F * turn, 2 + 0.04F * static_cast<float>(atom % 2), 0.005F * turn};
        system.start.x[atom] = Box<float>::from(system.start.box.as<float>(), 3).wrapped(system.start.x[atom]);
        if (atom > 0 && atom != cutAfter + 1)
            system.topology.interactions[InteractionKind::constraint].add({atom - 1, atom}, {0.145});
    }
    return system;
}

TEST_P(Steps, ThePiecesOfALargeNetworkActAsOne) {
    // Cut at atom 500, the chain fits one batch; whole, it has pieces that meet at atom 320, far from the cut.
    for (const Integrator integrator : {Integrator::leapFrog, Integrator::stochastic}) {
        const auto velocitiesAroundTheSeam = [&](int cutAfter) {
            const System system = longChain(integrator, cutAfter);
            const std::vector<Float3> v =
                run(*makeDeviceSimulation(device(), system, {}), 2, {.velocities = true}).at(1).v;
            return std::vector(v.begin() + 280, v.begin() + 360);
        };
        EXPECT_TRUE(sameBits(velocitiesAroundTheSeam(-1), velocitiesAroundTheSeam(500)));
    }
}

TEST_P(Steps, AtomsFrozenAlongSomeAxes) {
    System system = smallWater(WaterModel::flexible);
    system.topology.freezeGroups = firstAndRest(system, 9);
    system.settings.frozenAxes = {{true, false, true}, {}};
    expectLikeTheReference(device(), system);
    const StepReport last = run(*makeDeviceSimulation(device(), system, {}), 4, everything, 3).at(1);
    EXPECT_EQ(last.x[4].x, system.start.x[4].x);
    EXPECT_NE(last.x[4].y, system.start.x[4].y);
}

TEST_P(Steps, AngularRemovalLeavesNoMomentumAndNoSpin) {
    System system = idealGas(27);
    system.settings.motionRemoval = {MotionRemoval::angular, 2};
    for (std::size_t atom = 0; atom < 27; ++atom) system.start.v[atom] += cross({0, 0.3F, 1}, system.start.x[atom]);
    const StepReport report = run(*makeDeviceSimulation(device(), system, {}), 2, everything).at(1);
    Double3 momentum;
    Double3 angularMomentum;
    for (std::size_t atom = 0; atom < 27; ++atom) {
        momentum += report.v[atom].as<double>();
        angularMomentum += cross(report.x[atom], report.v[atom]).as<double>();
    }
    constexpr double rounding = 27 * 4 * 4 * floatRounding;  // 27 terms of up to 4 nm times 4 nm/ps
    EXPECT_LT(norm(momentum), rounding);
    EXPECT_LT(norm(angularMomentum), rounding);
}

/// Ten steps at once, and again from the state that step 4 reports.
void expectExactRestart(gpu::Device& device, const System& system) {
    const SimulationOptions options{.summation = Summation::fixedPoint, .forces = {.searchInterval = 4}};
    const StepRequest request{.energies = true, .positions = true, .velocities = true};
    const std::vector<StepReport> whole = run(*makeDeviceSimulation(device, system, options), 10, request, 9);
    const RunState state =
        run(*makeDeviceSimulation(device, system, options), 5, {.state = true}, 4).at(1).state.value();
    const std::unique_ptr<Simulation> restarted = makeDeviceSimulation(device, system, options, &state);
    run(*restarted, 5, {});
    const StepReport rest = run(*restarted, 1, request).at(0);
    ASSERT_EQ(rest.step, whole.at(1).step);
    EXPECT_TRUE(sameBits(rest.x, whole[1].x));
    EXPECT_TRUE(sameBits(rest.v, whole[1].v));
    EXPECT_EQ(rest.box, whole[1].box);
    EXPECT_EQ(rest.energies.value().conserved, whole[1].energies.value().conserved);
}

TEST_P(Steps, ARestartRepeatsStochasticCouplingBitForBit) {
    System system = waterWithTiltedSites();
    addThermostat(system, Thermostat::velocityRescale, 0.1, 3);
    addBarostat(system, Barostat::cellRescale, PressureGeometry::isotropic, 3);
    expectExactRestart(device(), system);
}

TEST_P(Steps, ARestartRepeatsFrictionAndAMovingBoxBitForBit) {
    System system = stochastic(constrainedChains(ChainBonds::all));
    addBarostat(system, Barostat::parrinelloRahman, PressureGeometry::anisotropic, 3);
    expectExactRestart(device(), system);
}

TEST_P(Steps, ARestartRepeatsVelocityVerletBitForBit) {
    System system = verlet(smallWater());
    addThermostat(system, Thermostat::noseHoover, 0.1, 3);
    system.settings.thermostat.chainLength = 4;
    expectExactRestart(device(), system);
}

TEST_P(Steps, SteepestDescentFollowsTheReference) {
    System system = smallWater(WaterModel::fourSite);
    system.settings.integrator = Integrator::steepestDescent;
    const std::unique_ptr<Simulation> reference = makeReferenceSimulation(system, {});
    const std::unique_ptr<Simulation> simulation = makeDeviceSimulation(device(), system, {});
    for (int step = 0; step < 3; ++step) {
        const DescentTrial expected = reference->descend();
        const DescentTrial got = simulation->descend();
        EXPECT_EQ(got.accepted, expected.accepted);
        EXPECT_EQ(got.atomOfLargestForce, expected.atomOfLargestForce);
        EXPECT_NEAR(got.forceNorm, expected.forceNorm, energyTolerance * expected.forceNorm);
    }
    EXPECT_NEAR(distance(simulation->lowestPoint(), 0, 1), distance(reference->lowestPoint(), 0, 1), positionTolerance);
}

}  // namespace
}  // namespace wavemd::md
