#include <gtest/gtest.h>

#include "io/tpr.hpp"
#include "md/model/units.hpp"
#include "runs.hpp"

namespace wavemd::md {
namespace {

using namespace test;

constexpr double kT = boltzmann * 300;
constexpr double standardErrors = 4;

/// Long runs use the reference, which has no launches. The devices are tested to follow it, random numbers included.
std::vector<StepReport> runReference(const System& system, int steps, const StepRequest& request, int interval) {
    return run(*makeReferenceSimulation(system, {}), steps, request, interval);
}

/// Compares independent samples with a gamma distribution, whose excess kurtosis is 6 / shape.
void expectGamma(const Moments& got, double samples, double shape, double scale) {
    const double variance = shape * scale * scale;
    EXPECT_NEAR(got.mean, shape * scale, standardErrors * std::sqrt(variance / samples));
    EXPECT_NEAR(got.variance, variance, standardErrors * variance * std::sqrt((2 + 6 / shape) / samples));
}

/// A sample every `interval` steps, which must be three relaxation times or more.
void expectCanonicalKineticEnergy(const System& system, int interval) {
    constexpr int samples = 3000;
    const std::vector<StepReport> reports = runReference(system, samples * interval, {.energies = true}, interval);
    expectGamma(momentsOf(reports, [](const EnergySample& sample) { return sample.kinetic; }), samples,
                system.settings.thermostat.groups[0].degreesOfFreedom / 2, kT);
}

TEST(Ensembles, VelocityRescalingGivesACanonicalKineticEnergy) {
    System system = idealGas(8);
    addThermostat(system, Thermostat::velocityRescale, 4 * system.settings.timeStep, 2);
    expectCanonicalKineticEnergy(system, 12);
}

TEST(Ensembles, FrictionAndNoiseGiveCanonicalVelocities) {
    constexpr int samples = 3000;
    System system = idealGas(8);
    system.settings.integrator = Integrator::stochastic;
    system.settings.motionRemoval.mode = MotionRemoval::none;
    addThermostat(system, Thermostat::none, 4 * system.settings.timeStep, 1);
    // The kinetic energy of a frame is the mean of two half steps, which narrows its distribution.
    std::vector<StepReport> reports = runReference(system, samples * 6, {.velocities = true}, 6);
    for (StepReport& report : reports) {
        double kinetic = 0;
        for (const Float3& v : report.v) kinetic += system.topology.masses[0] * norm2(v) / 2;
        report.energies = {.kinetic = kinetic};
    }
    expectGamma(momentsOf(reports, [](const EnergySample& sample) { return sample.kinetic; }), samples, 12, kT);
}

TEST(Ensembles, CellRescalingGivesTheVolumeDistributionOfAnIdealGas) {
    // p(V) = V^N exp(-P V / kT). Friction stands in for the collisions that share heat between the axes.
    constexpr int atoms = 20;
    constexpr int samples = 400;
    constexpr int relaxationSteps = 25;
    for (const PressureGeometry geometry : {PressureGeometry::isotropic, PressureGeometry::semiIsotropic}) {
        System system = idealGas(atoms);
        const double pressure = atoms * kT * barPerEnergyDensity / determinant(system.start.box);
        setCutOff(system, 0.5);
        system.settings.integrator = Integrator::stochastic;
        system.settings.motionRemoval.mode = MotionRemoval::none;
        addThermostat(system, Thermostat::none, system.settings.timeStep / 2, 1);
        addBarostat(system, Barostat::cellRescale, geometry, 1);
        PressureCouplingSettings& barostat = system.settings.barostat;
        barostat.pressure = diagonalMatrix(Double3{pressure, pressure, pressure});
        // A gas has no shape of its own, so under semi-isotropic coupling only the height may change.
        const Double3 shares = geometry == PressureGeometry::isotropic ? Double3{1, 1, 1} : Double3{0, 0, 3};
        barostat.compressibility = diagonalMatrix(shares / pressure);
        barostat.couplingTime = relaxationSteps * system.settings.timeStep;
        const int interval = 3 * relaxationSteps;
        const Moments volume = momentsOf(runReference(system, samples * interval, {.energies = true}, interval),
                                         [](const EnergySample& sample) { return determinant(sample.box); });
        expectGamma(volume, samples, atoms + 1, kT * barPerEnergyDensity / pressure);
    }
}

/// The slope of a least-squares line through the conserved energy, in kJ/mol/ps per atom.
double driftOf(const System& system, const std::vector<StepReport>& reports) {
    const double middle = static_cast<double>(reports.back().step) / 2;
    double product = 0;
    double square = 0;
    for (const StepReport& report : reports) {
        const double time = (static_cast<double>(report.step) - middle) * system.settings.timeStep;
        product += time * report.energies.value().conserved;
        square += time * time;
    }
    return product / square / system.topology.atomCount();
}

TEST(Conservation, WaterWithoutCouplingDriftsAsDocumented) {
    constexpr double documented = 1.9e-4;  // docs/validation.md, for these waters over 9 ns
    constexpr double scatter = 6e-5;       // the standard deviation of the slope, among eight stretches of 10 ps
    System system = io::readTpr(WAVEMD_DATA_DIR "/water.tpr").system;
    system.settings.pairList.driftTolerance = PairListSettings{}.driftTolerance;
    EXPECT_LT(std::abs(driftOf(system, runOnCpu(system, 5001, {.energies = true}, 10))), documented + 4 * scatter);
}

/// The coupling must move far more energy than the conserved quantity changes by.
void expectBooksToBalance(System system) {
    // The books lag the atoms by up to one period of the coupling, which is a hundredth of its own oscillation.
    constexpr double unaccountedShare = 2 * std::numbers::pi / 100;
    system.settings.timeStep = 0.001;
    system.settings.thermostat.groups[0].temperature = 600;
    const std::vector<StepReport> reports = runReference(system, 401, {.energies = true}, 10);
    const Moments total = momentsOf(reports, [](const EnergySample& s) { return s.potential + s.kinetic; });
    const Moments conserved = momentsOf(reports, [](const EnergySample& s) { return s.conserved; });
    EXPECT_LT(std::sqrt(conserved.variance), unaccountedShare * std::sqrt(total.variance));
}

System liquidArgon() {
    System system = makeArgon({.molecules = 125});
    system.settings.vdw.modifier = Modifier::forceSwitch;
    system.settings.vdw.switchRadius = 0.5;
    return system;
}

TEST(Conservation, EachThermostatAccountsForItsHeat) {
    for (const Integrator integrator : {Integrator::leapFrog, Integrator::velocityVerlet}) {
        for (const Thermostat kind : {Thermostat::berendsen, Thermostat::velocityRescale, Thermostat::noseHoover}) {
            SCOPED_TRACE(testing::Message() << static_cast<int>(integrator) << ", " << static_cast<int>(kind));
            System system = liquidArgon();
            system.settings.integrator = integrator;
            system.settings.thermostat.chainLength = 3;
            addThermostat(system, kind, 0.2, 2);
            expectBooksToBalance(system);
        }
    }
}

TEST(Conservation, EachBarostatAccountsForItsWork) {
    for (const Barostat kind : {Barostat::berendsen, Barostat::parrinelloRahman}) {
        SCOPED_TRACE(static_cast<int>(kind));
        System system = liquidArgon();
        addBarostat(system, kind, PressureGeometry::semiIsotropic, 2);
        system.settings.barostat.pressure = diagonalMatrix(Double3{1, 1, 1} * 2000);
        system.settings.barostat.couplingTime = 0.2;
        system.settings.barostat.compressibility = system.settings.barostat.compressibility * 0.2;
        expectBooksToBalance(system);
    }
}

}  // namespace
}  // namespace wavemd::md
