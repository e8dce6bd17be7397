#include "runs.hpp"

#include "base/error.hpp"
#include "md/model/box.hpp"

namespace wavemd::test {
using namespace md;

std::vector<StepReport> run(Simulation& simulation, int steps, const StepRequest& request, int interval) {
    std::vector<StepReport> reports;
    for (int step = 0; step < steps; ++step) simulation.advance(step % interval == 0 ? request : StepRequest{});
    simulation.finish();
    while (std::optional<StepReport> report = simulation.takeReport()) reports.push_back(std::move(*report));
    return reports;
}

std::vector<StepReport> runOnCpu(const System& system, int steps, const StepRequest& request, int interval) {
    gpu::Device device(gpu::DeviceKind::cpu, {.threads = 1});
    return run(*makeDeviceSimulation(device, system, {}), steps, request, interval);
}

std::string errorOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

System smallWater(WaterModel model) {
    System system =
        makeWater({.molecules = 27, .box = diagonalMatrix(Double3{1.2, 1.2, 1.2}), .keepBoxSize = true}, model);
    system.settings.coulomb.kind = CoulombKind::reactionField;
    return system;
}

System idealGas(int atoms) {
    System system = makeArgon({.molecules = atoms, .box = diagonalMatrix(Double3{4, 4, 4}), .keepBoxSize = true});
    system.topology.ljTable = {{0, 0}};
    setCutOff(system, 1);
    system.settings.pairList.driftTolerance = -1;
    system.settings.pairList.interval = 100;
    return system;
}

System constrainedChains(ChainBonds bonds) {
    static const System chains = makeChains({.molecules = 8});
    System system = chains;
    system.settings.coulomb.kind = CoulombKind::reactionField;
    system.settings.constraints.lincsOrder = 12;
    system.settings.constraints.lincsIterations = 3;
    std::vector<std::array<int, 2>> pairs{{0, 1}, {1, 2}, {4, 3}, {5, 6}, {6, 7}, {5, 7}};
    if (bonds != ChainBonds::stars) pairs = {{0, 1}, {1, 2}, {2, 3}, {4, 3}, {4, 5}, {5, 6}, {6, 7}};
    if (bonds == ChainBonds::ring) pairs.push_back({1, 5});
    for (int first = 0; first < system.topology.atomCount(); first += atomsPerChain) {
        for (const auto [i, j] : pairs) {
            const double length = norm(system.start.x[first + i] - system.start.x[first + j]);
            system.topology.interactions[InteractionKind::constraint].add({first + i, first + j}, {length});
            --system.settings.thermostat.groups[0].degreesOfFreedom;
        }
    }
    return system;
}

void addThermostat(System& system, Thermostat kind, double couplingTime, int interval) {
    system.settings.thermostat.kind = kind;
    system.settings.thermostat.interval = interval;
    for (TemperatureGroup& group : system.settings.thermostat.groups) group.couplingTime = couplingTime;
}

void addBarostat(System& system, Barostat kind, PressureGeometry geometry, int interval) {
    constexpr double ofWater = 4.5e-5;  // 1/bar
    const Double3 all{ofWater, ofWater, ofWater};
    system.settings.barostat = {
        .kind = kind,
        .geometry = geometry,
        .interval = interval,
        .couplingTime = 1,
        .pressure = diagonalMatrix(Double3{1, 1, 1}),
        .compressibility = geometry == PressureGeometry::anisotropic ? Tensor{all, all, all} : diagonalMatrix(all)};
}

AtomGroups firstAndRest(const System& system, int atoms) {
    AtomGroups groups{{"first", "rest"}, std::vector<std::uint8_t>(atoms, 0)};
    groups.numbers.resize(system.topology.atomCount(), 1);
    return groups;
}

double distance(const StepReport& report, int i, int j) {
    return norm(Box<double>::from(report.box, 3).nearestImage(report.x[i].as<double>() - report.x[j].as<double>()));
}

/// A constraint's force is m dx / dt^2, where dx has the rounding of two positions. The errors add at random.
double virialTolerance(const System& system) {
    constexpr double mass = 16;
    constexpr double length = 0.15;
    const double force = mass * 2 * floatRounding / std::pow(system.settings.timeStep, 2);
    return std::sqrt(system.topology.atomCount()) * length * force / 2;
}

void expectSameStep(const System& system, const StepReport& got, const StepReport& expected) {
    const Box<double> box = Box<double>::from(expected.box, 3);
    std::vector<Double3> misses;
    std::vector<Double3> velocities;
    for (std::size_t atom = 0; atom < got.x.size(); ++atom) {
        misses.push_back(box.nearestImage(got.x[atom].as<double>() - expected.x[atom].as<double>()));
        velocities.push_back(expected.v[atom].as<double>());
    }
    EXPECT_TRUE(within(misses, std::vector<Double3>(expected.x.size()), positionTolerance));
    EXPECT_TRUE(within(got.v, velocities, velocityTolerance));
    EXPECT_TRUE(within(got.box, expected.box, positionTolerance));
    const EnergySample& sample = got.energies.value();
    const EnergySample& exact = expected.energies.value();
    EXPECT_NEAR(sample.kinetic, exact.kinetic, energyTolerance * exact.kinetic);
    EXPECT_NEAR(sample.conserved - sample.potential, exact.conserved - exact.potential,
                energyTolerance * exact.kinetic);
    EXPECT_TRUE(within(sample.virial, exact.virial, virialTolerance(system)));
}

Moments momentsOf(const std::vector<StepReport>& reports, const std::function<double(const EnergySample&)>& of) {
    const auto count = static_cast<double>(reports.size());
    Moments moments;
    for (const StepReport& report : reports) moments.mean += of(report.energies.value()) / count;
    for (const StepReport& report : reports) {
        moments.variance += std::pow(of(report.energies.value()) - moments.mean, 2) / (count - 1);
    }
    return moments;
}

}  // namespace wavemd::test
