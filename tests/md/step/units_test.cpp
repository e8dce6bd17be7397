#include <gmock/gmock.h>

#include "runs.hpp"
#include "support/comparisons.hpp"
#include "support/devices.hpp"

// The same physics in other units must give the same run.
namespace wavemd::md {
namespace {

using namespace test;
using testing::HasSubstr;

WAVEMD_ON_EVERY_DEVICE(Units);

/// The factors on the numbers of a system.
struct Scale {
    double length = 1, mass = 1, time = 1;

    double speed() const { return length / time; }
    double energy() const { return mass * speed() * speed(); }
    double pressure() const { return energy() / std::pow(length, 3); }
};

void scaleAll(std::vector<float>& values, double factor) {
    for (float& value : values) value = static_cast<float>(value * factor);
}

void scaleAll(std::vector<Float3>& vectors, double factor) {
    for (Float3& vector : vectors) vector = (vector.as<double>() * factor).as<float>();
}

/// Of the listed interactions, it keeps those below.
void scaleTopology(Topology& topology, const Scale& by) {
    using enum InteractionKind;
    scaleAll(topology.masses, by.mass);
    scaleAll(topology.charges, std::sqrt(by.energy() * by.length));
    const double c6 = by.energy() * std::pow(by.length, 6);
    const double c12 = c6 * std::pow(by.length, 6);
    for (LennardJones& lj : topology.ljTable) lj = {lj.c6 * c6, lj.c12 * c12};
    InteractionLists lists;
    for (const auto& [kind, first, second] :
         {std::tuple(bond, by.length, by.energy() / (by.length * by.length)), std::tuple(angle, 1., by.energy()),
          std::tuple(properDihedral, 1., by.energy()), std::tuple(pair, c6, c12), std::tuple(constraint, by.length, 1.),
          std::tuple(settle, by.length, by.length), std::tuple(site3, 1., 1.)}) {
        lists[kind] = topology.interactions[kind];
        for (InteractionParameters& values : lists[kind].parameters) {
            values[0] *= first;
            values[1] *= second;
        }
    }
    topology.interactions = lists;
}

System scaledBy(System system, const Scale& by) {
    scaleTopology(system.topology, by);
    scaleAll(system.start.x, by.length);
    scaleAll(system.start.v, by.speed());
    system.start.box = (system.start.box * by.length).as<float>().as<double>();
    Settings& settings = system.settings;
    settings.timeStep *= by.time;
    for (double* length : {&settings.coulomb.cutOff, &settings.vdw.cutOff, &settings.pairList.radius,
                           &settings.pme.spacing, &settings.minimisation.stepSize})
        *length *= by.length;
    settings.minimisation.forceTolerance *= by.energy() / by.length;
    settings.pairList.driftTolerance *= by.energy() / by.time;
    settings.pairList.pressureTolerance *= by.pressure();
    settings.thermostat.groups[0].temperature *= by.energy();
    settings.thermostat.groups[0].couplingTime *= by.time;
    settings.barostat.couplingTime *= by.time;
    settings.barostat.pressure = settings.barostat.pressure * by.pressure();
    settings.barostat.compressibility = settings.barostat.compressibility * (1 / by.pressure());
    return system;
}

StepReport unscaled(StepReport report, const Scale& by) {
    scaleAll(report.x, 1 / by.length);
    scaleAll(report.v, 1 / by.speed());
    report.box = report.box * (1 / by.length);
    EnergySample& sample = report.energies.value();
    for (double* energy : {&sample.potential, &sample.kinetic, &sample.conserved}) *energy /= by.energy();
    sample.virial = sample.virial * (1 / by.energy());
    return report;
}

/// With lengths alone a thousand times smaller, c12 is too small for a float, so there the energies grow as well.
constexpr std::array scales{Scale{.length = 1e3, .time = 1e3},
                            Scale{.length = 1e-3, .time = 1e-6},
                            Scale{.mass = 1e3},
                            Scale{.mass = 1e-3},
                            Scale{.time = 1e3},
                            Scale{.time = 1e-3}};

System coupledWater() {
    System system = smallWater(WaterModel::fourSite);
    system.settings.coulomb.kind = CoulombKind::pme;
    addThermostat(system, Thermostat::velocityRescale, 0.1, 2);
    addBarostat(system, Barostat::cellRescale, PressureGeometry::isotropic, 2);
    return system;
}

TEST_P(Units, AThousandTimesLargerOrSmallerGiveTheSameSteps) {
    const bool isQuick = GetParam() == gpu::DeviceKind::cpu || GetParam() == gpu::DeviceKind::gpu;
    for (const System& system : {coupledWater(), constrainedChains(ChainBonds::stars)}) {
        const StepReport expected = run(*makeReferenceSimulation(scaledBy(system, {}), {}), 5, everything, 4).at(1);
        for (const Scale& scale : std::span(scales).first(isQuick ? scales.size() : 2)) {
            SCOPED_TRACE(testing::Message() << "length " << scale.length << ", mass " << scale.mass << ", time "
                                            << scale.time << ", atoms " << system.topology.atomCount());
            const System scaled = scaledBy(system, scale);
            const auto expectSame = [&](gpu::Device* on, Summation summation) {
                const auto simulation = makeSimulation(on, scaled, {.summation = summation});
                const StepReport got = unscaled(run(*simulation, 5, everything, 4).at(1), scale);
                expectSameStep(system, got, expected);
                EXPECT_NEAR(got.energies.value().potential, expected.energies.value().potential,
                            energyTolerance * expected.energies.value().kinetic * 10);
            };
            expectSame(&device(), Summation::fixedPoint);
            if (isQuick) expectSame(&device(), Summation::floatAtomics);
            if (GetParam() == gpu::DeviceKind::cpu) expectSame(nullptr, {});
        }
    }
}

TEST(UnitsOfLength, GiveTheSameScheduleAndMinimisation) {
    System system = coupledWater();
    gpu::Device device(gpu::DeviceKind::cpu, {.threads = 1});
    const auto outcomeOf = [&](const Scale& scale) {
        system.settings.integrator = Integrator::leapFrog;
        const int interval = makeDeviceSimulation(device, scaledBy(system, scale), {})->searchInterval();
        system.settings.integrator = Integrator::steepestDescent;
        system.settings.minimisation.stepSize = 1e-4;
        const System scaled = scaledBy(system, scale);
        const auto simulation = makeDeviceSimulation(device, scaled, {});
        simulation->descend();
        const DescentTrial trial = simulation->descend();
        return std::tuple(interval, trial.accepted, trial.outcome);
    };
    EXPECT_EQ(outcomeOf(scales[0]), outcomeOf({}));
    EXPECT_EQ(outcomeOf(scales[1]), outcomeOf({}));
}

TEST(UnitsOutOfRange, AreRefusedByName) {
    const auto errorWith = [](const Scale& scale) {
        return errorOf([&] { makeReferenceSimulation(scaledBy(smallWater(), scale), {}); });
    };
    EXPECT_THAT(errorWith({.length = 1e5}), HasSubstr("a box wider than"));
    EXPECT_THAT(errorWith({.length = 1e-5}), HasSubstr("a cut-off below"));
    EXPECT_THAT(errorWith({.mass = 1e12}), HasSubstr("a constraint whose"));
}

}  // namespace
}  // namespace wavemd::md
