#include "verify/short_run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/built_in_input.hpp"
#include "io/energy_columns.hpp"
#include "modules/assembly.hpp"
#include "verify/tolerances.hpp"

namespace wavemd::verify {
namespace {

std::vector<md::StepReport> finish(md::Simulation& simulation) {
    simulation.finish();
    std::vector<md::StepReport> reports;
    while (auto report = simulation.takeReport()) reports.push_back(std::move(*report));
    return reports;
}

/// Back ends keep atoms in different periodic images, so this gives the shortest way from the start.
std::vector<double> displacements(const md::System& system, const md::StepReport& report) {
    const auto box = md::Box<double>::from(report.box, system.settings.periodicAxes);
    std::vector<Double3> moves;
    for (std::size_t atom = 0; atom < report.x.size(); ++atom) {
        moves.push_back(box.nearestImage(report.x[atom].as<double>() - system.start.x[atom].as<double>()));
    }
    return flattened(moves);
}

/// Constraints turn the rounding of positions into errors of velocity, and those into errors of force.
struct ConstraintNoise {
    double velocity, virial;

    ConstraintNoise(const md::System& system, int steps) {
        constexpr double massTimesLength = 0.2;  // u nm: a hydrogen on its bond, twice over
        const double timeStep = system.settings.timeStep;
        velocity = positionTolerance(system, std::max(1, steps / 2)) / timeStep;
        virial = std::sqrt(system.topology.atomCount()) * massTimesLength * positionTolerance(system, 0) /
                 (timeStep * timeStep);
    }
};

void appendEnergies(Results& results, const md::System& system, const md::StepReport& report, const std::string& when) {
    const md::EnergySample& sample = *report.energies;
    const double tolerance = energyTolerance(system, sample.terms);
    std::vector<double> energies(sample.terms.begin(), sample.terms.end());
    for (const auto& pair : sample.groupPairs) energies.insert(energies.end(), pair.begin(), pair.end());
    results.push_back({"energy terms" + when, energies, tolerance});
    results.push_back({"kinetic and conserved energy" + when, {sample.kinetic, sample.conserved}, 2 * tolerance});
    const bool constrained = !system.topology.interactions[md::InteractionKind::settle].empty() ||
                             !system.topology.interactions[md::InteractionKind::constraint].empty();
    results.push_back({"virial" + when, flattened(sample.virial),
                       virialTolerance(system, sample.terms) + (constrained ? ConstraintNoise(system, 1).virial : 0)});
    constexpr double shortestBond = 0.09;
    results.push_back(
        {"constraint deviation" + when, {sample.constraintRmsd}, positionTolerance(system, 1) / shortestBond});
}

Results resultsOf(const md::System& system, const std::vector<md::StepReport>& reports) {
    Results results;
    for (const md::StepReport& report : reports) {
        const auto steps = static_cast<int>(report.step - system.settings.firstStep);
        const std::string when = fmt::format(" at step {}", steps);
        if (report.energies) appendEnergies(results, system, report, when);
        const std::vector<double> forces = flattened(report.f);
        results.push_back({"forces" + when, forces, forceTolerance(system, forces, steps)});
        if (report.x.empty()) continue;
        results.push_back({"box" + when, flattened(report.box), positionTolerance(system, steps)});
        results.push_back({"displacements" + when, displacements(system, report), positionTolerance(system, steps)});
        results.push_back({"velocities" + when, flattened(report.v), ConstraintNoise(system, steps).velocity});
    }
    return results;
}

std::vector<md::StepReport> minimise(const modules::Assembly& engine, int steps) {
    for (int step = 0; step <= steps; ++step) engine.simulation().descend();
    return {engine.simulation().lowestPoint()};
}

std::vector<md::StepReport> integrate(const modules::Assembly& engine, int steps) {
    for (int step = 0; step <= steps; ++step) {
        const bool last = step == steps;
        engine.simulation().advance({.energies = step == 0 || (last && step > 1),
                                     .positions = last,
                                     .velocities = last,
                                     .forces = step <= 1 || last});
    }
    return finish(engine.simulation());
}

Results resultsOn(gpu::Device* device, const ShortRun& run) {
    const io::RunInput input = run.input();
    const modules::Assembly engine(device, input,
                                   {.summation = run.summation, .forces = {.searchInterval = run.searchInterval}});
    const bool minimises = input.system.settings.integrator == md::Integrator::steepestDescent;
    const md::System& system = input.system;
    Results results = resultsOf(system, minimises ? minimise(engine, run.steps) : integrate(engine, run.steps));
    if (run.returnsToStart) {
        const std::vector<double> forces =
            flattened(engine.simulation().evaluate(0, system.start.x, system.start.box).f);
        results.push_back({"forces back at the start", forces, forceTolerance(system, forces, 0)});
    }
    return results;
}

/// What the first step reports, as a multiple of the deviation of the positions that it leaves.
double reportedOverTrueDeviation(gpu::Device& device, const io::RunInput& input) {
    const modules::Assembly engine(&device, input, {});
    engine.simulation().advance({.energies = true});
    engine.simulation().advance({.positions = true});
    const std::vector<md::StepReport> reports = finish(engine.simulation());
    const std::vector<Float3>& x = reports.at(1).x;
    const auto box = md::Box<double>::from(reports[1].box, input.system.settings.periodicAxes);
    const md::InteractionList& constraints = input.system.topology.interactions[md::InteractionKind::constraint];
    std::vector<double> deviations;
    for (std::size_t i = 0; i < constraints.size(); ++i) {
        const Double3 bond = x[constraints.atoms(i)[0]].as<double>() - x[constraints.atoms(i)[1]].as<double>();
        deviations.push_back(norm(box.nearestImage(bond)) / constraints.parametersOf(i)[0] - 1);
    }
    return reports[0].energies->constraintRmsd / rootMeanSquare(deviations);
}

bool isCompared(const std::string& term) {
    return term == "Potential" || term == "Kinetic En." || term == "COM Pull En.";
}

Results energiesOnDevice(gpu::Device& device, const std::string& name) {
    const io::RunInput input = io::readBuiltInInput(name);
    const md::Settings& settings = input.system.settings;
    const modules::Assembly engine(&device, input, {});
    for (int step = 0; step <= settings.steps; ++step) {
        engine.simulation().advance({.energies = step % settings.output.energyInterval == 0});
    }
    const std::vector<md::StepReport> reports = finish(engine.simulation());
    Results results;
    const io::EnergyFileKind kind{.moduleTerms = engine.modules().energyTerms()};
    for (const io::EnergyColumn& column : io::energyColumns(input.system, kind)) {
        if (!isCompared(column.label.name)) continue;
        Quantity& series = results.emplace_back(Quantity{column.label.name});
        for (const md::StepReport& report : reports) series.values.push_back(column.read(*report.energies));
    }
    return results;
}

Results storedEnergies(const std::string& name) {
    // GROMACS computed these in floats too. So rounding enters twice, and it has 20 steps to grow.
    constexpr double share = 2e-4;
    const io::EnergyFile file = io::parseEdr(io::builtInFile(name + ".edr"), name);
    Results results;
    for (std::size_t term = 0; term < file.names.size(); ++term) {
        if (!isCompared(file.names[term].name)) continue;
        Quantity& series = results.emplace_back(Quantity{"frames of " + file.names[term].name});
        for (const io::EnergyFrame& frame : file.frames) series.values.push_back(frame.terms[term].value);
        series.tolerance = share * (rootMeanSquare(series.values) + 1);
    }
    return results;
}

}  // namespace

Check againstReference(std::string name, std::vector<std::string> aims, const ShortRun& run) {
    return {std::move(name), std::move(aims), [run](gpu::Device& device) { return resultsOn(&device, run); },
            [run](const gpu::DeviceProperties&) { return resultsOn(nullptr, run); },
            run.summation == md::Summation::fixedPoint};
}

Check againstOwnConstraints(std::string name, std::vector<std::string> aims,
                            const std::function<io::RunInput()>& input) {
    constexpr double tolerance = 0.02;  // a length is rounded to 2e-6 of itself, and the deviations are above 1e-4
    return {std::move(name), std::move(aims),
            [input](gpu::Device& device) { return Results{{"", {reportedOverTrueDeviation(device, input())}}}; },
            [](const gpu::DeviceProperties&) { return Results{{"reported over true deviation", {1}, tolerance}}; }};
}

Check againstStoredEnergies(const std::string& name, std::vector<std::string> aims) {
    return {"stored." + name, std::move(aims), [name](gpu::Device& device) { return energiesOnDevice(device, name); },
            [name](const gpu::DeviceProperties&) { return storedEnergies(name); }};
}

}  // namespace wavemd::verify
