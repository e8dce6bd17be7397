#include "verify/short_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "io/built_in_input.hpp"
#include "io/energy_columns.hpp"
#include "md/domain/crew.hpp"
#include "md/model/units.hpp"
#include "modules/assembly.hpp"
#include "verify/lambda_results.hpp"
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

bool hasConstraints(const md::System& system) {
    return !system.topology.interactions[md::InteractionKind::settle].empty() ||
           !system.topology.interactions[md::InteractionKind::constraint].empty();
}

/// The error of the force of a pull's constraint, which undoes the error of a position within a step. 0 if there is
/// none.
double pullConstraintNoise(const io::RunInput& input) {
    if (!input.pull) return 0;
    const md::System& system = input.system;
    double heaviest = 0;
    for (const pull::CoordinateSettings& coordinate : input.pull->coordinates) {
        if (coordinate.potential != pull::Potential::constraint) continue;
        double mass = 0;
        for (const int atom : input.pull->groups[coordinate.groups[1]].atoms) mass += system.topology.masses[atom];
        heaviest = std::max(heaviest, mass);
    }
    return heaviest * positionTolerance(system, 0) / (system.settings.timeStep * system.settings.timeStep);
}

/// Each as the kinetic energy that it stands for.
std::vector<double> groupTemperatures(const md::System& system, const md::EnergySample& sample) {
    std::vector<double> energies;
    for (std::size_t group = 0; group < sample.groups.size(); ++group) {
        const double perKelvin = system.settings.thermostat.groups[group].degreesOfFreedom * md::boltzmann / 2;
        energies.push_back(sample.groups[group].temperature * perKelvin);
        energies.push_back(sample.groups[group].referenceTemperature * perKelvin);
    }
    return energies;
}

void appendEnergies(Results& results, const io::RunInput& input, const md::StepReport& report,
                    const std::string& when) {
    const md::System& system = input.system;
    const md::EnergySample& sample = *report.energies;
    const double tolerance = energyTolerance(system, sample.terms);
    std::vector<double> energies(sample.terms.begin(), sample.terms.end());
    for (const auto& pair : sample.groupPairs) energies.insert(energies.end(), pair.begin(), pair.end());
    results.push_back({"energy terms" + when, energies, tolerance});
    results.push_back({"kinetic and conserved energy" + when, {sample.kinetic, sample.conserved}, 2 * tolerance});
    results.push_back({"temperatures" + when, groupTemperatures(system, sample), 2 * tolerance});
    const double ofVirial = virialTolerance(system, sample.terms) +
                            (hasConstraints(system) ? ConstraintNoise(system, 1).virial : 0) +
                            pullConstraintNoise(input) * system.start.box.x.x / 4;
    results.push_back({"virial" + when, flattened(sample.virial), ofVirial});
    if (system.settings.alchemy.perturbs()) {
        // A constraint's slope is its share of the virial, times the relative change of its length.
        constexpr double mostChange = 0.1;
        const double ofConstraints = hasConstraints(system) ? mostChange * ConstraintNoise(system, 1).virial : 0;
        results.push_back(lambdaResults(sample.alchemy, 2 * tolerance + ofConstraints, when));
    }
    results.push_back({"pressure" + when, flattened(sample.pressure),
                       (ofVirial + 2 * tolerance) * 2 * md::barPerEnergyDensity / determinant(sample.box)});
    for (std::vector<double> observed : sample.biases) {
        // They differ widely in size.
        for (double& number : observed) number = std::asinh(number);
        results.push_back({"observations of a bias" + when, observed, 2e-3});
    }
    results.push_back({"amplitude of the flow" + when, {sample.cosineAmplitude}, ConstraintNoise(system, 1).velocity});
    constexpr double shortestBond = 0.09;
    results.push_back(
        {"constraint deviation" + when, {sample.constraintRmsd}, positionTolerance(system, 1) / shortestBond});
}

/// A value is an expression of several centres or an angle in degrees, and so less exact than they are. The files
/// have six digits.
void appendPullFiles(Results& results, const io::RunInput& input, modules::ModuleList& modules, int steps) {
    const double ofLength = 4 * positionTolerance(input.system, steps);
    double stiffness = 0;
    for (const auto& coordinate : input.pull->coordinates) stiffness = std::max(stiffness, coordinate.forceConstant);
    const double ofForce = stiffness * ofLength + pullConstraintNoise(input);
    constexpr double longestWay = 0.1;  // nm or rad, of a reference that moves
    const std::map<std::string_view, double> tolerances{
        {"pullx", ofLength / md::radiansPerDegree}, {"pullf", ofForce}, {"pullwork", ofForce * longestWay}};

    std::map<std::string_view, std::string> texts;
    modules.flush();
    for (const auto& record : modules.takeRecords()) {
        for (const modules::FileText& file : record()) texts[file.stem] += file.text;
    }
    for (const auto& [stem, tolerance] : tolerances) {
        std::istringstream text(texts[stem]);
        const std::vector<double> numbers{std::istream_iterator<double>(text), {}};
        double largest = 0;
        for (const double number : numbers) largest = std::max(largest, std::abs(number));
        results.push_back({fmt::format("numbers of {}", stem), numbers, tolerance + 1e-5 * largest});
    }
}

Results resultsOf(const io::RunInput& input, const std::vector<md::StepReport>& reports) {
    const md::System& system = input.system;
    const bool movesFreely = !hasConstraints(system) && pullConstraintNoise(input) == 0;
    Results results;
    for (const md::StepReport& report : reports) {
        const auto steps = static_cast<int>(report.step - system.settings.firstStep);
        const std::string when = fmt::format(" at step {}", steps);
        if (report.energies) appendEnergies(results, input, report, when);
        const std::vector<double> forces = flattened(report.f);
        const double ofForce = forceTolerance(system, forces, steps);
        results.push_back({"forces" + when, forces, ofForce});
        if (report.x.empty()) continue;
        results.push_back({"box" + when, flattened(report.box), positionTolerance(system, steps)});
        results.push_back({"displacements" + when, displacements(system, report), positionTolerance(system, steps)});
        const std::vector<double> velocities = flattened(report.v);
        const double ofFreeAtoms = movesFreely ? freeVelocityTolerance(system, ofForce, velocities, steps) : HUGE_VAL;
        results.push_back(
            {"velocities" + when, velocities, std::min(ConstraintNoise(system, steps).velocity, ofFreeAtoms)});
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
        engine.simulation().advance({.energies = step == 0 || (step == 2 && steps > 3) || (last && step > 1),
                                     .positions = last,
                                     .velocities = last,
                                     .forces = step <= 1 || last});
    }
    return finish(engine.simulation());
}

/// The simulation takes its own state, heated, as from another replica.
void appendExchange(Results& results, md::Simulation& simulation, const md::System& system, int steps) {
    constexpr float factor = 1.5;
    md::RunState state = simulation.currentState();
    md::heat(state, factor * factor);
    std::optional<md::Glimpse> seen = simulation.glimpse();
    const md::Configuration& now = state.configuration;
    const md::EnergySample sample = simulation.evaluate(state.step, now.x, now.box).energies.value();
    results.push_back({"potential of an exchange",
                       {seen ? seen->potential : sample.potential},
                       2 * energyTolerance(system, sample.terms)});
    seen ? simulation.restore(seen->state, {seen->vectors.x, seen->vectors.v, factor}) : simulation.restore(state);
    results.push_back({"velocities after an exchange", flattened(simulation.currentState().configuration.v),
                       factor * ConstraintNoise(system, steps).velocity});
}

Results resultsOn(gpu::Device* device, const ShortRun& run) {
    const io::RunInput input = run.input();
    if (device != nullptr) gpu::tuningOf(*device).shapes = run.shapes;
    md::Crew crew(comm::Ranks::alone(), {});
    modules::Assembly engine(device, input,
                             {.summation = run.summation,
                              .forces = {.searchInterval = run.searchInterval},
                              .crew = run.asDomain && device != nullptr ? &crew : nullptr});
    const bool minimises = input.system.settings.minimises();
    const md::System& system = input.system;
    Results results = resultsOf(input, minimises ? minimise(engine, run.steps) : integrate(engine, run.steps));
    if (input.pull && !minimises) appendPullFiles(results, input, engine.modules(), run.steps);
    if (input.awh) {
        // Its sums differ widely in size, so they are compared by their logarithms.
        std::vector<double> numbers = engine.simulation().currentState().biases.back();
        for (double& number : numbers) number = std::asinh(number);
        results.push_back({"state of AWH", numbers, 2e-3});
    }
    if (run.outrunsList) {
        const bool cameEarly = device == nullptr || engine.simulation().earlySearches() > 0;
        results.push_back({"whether a search came early", {cameEarly ? 1. : 0.}, 0.5});
    }
    if (run.returnsToStart) {
        appendExchange(results, engine.simulation(), system, run.steps + 1);
        const std::vector<double> forces =
            flattened(engine.simulation().evaluate(0, system.start.x, system.start.box).f);
        results.push_back({"forces back at the start", forces, forceTolerance(system, forces, 0)});
    }
    return results;
}

/// Step 0 takes the kernels with totals, and step 1 those without.
Results hugeForcesOn(gpu::Device* device, const io::RunInput& plain, double factor) {
    io::RunInput input = plain;
    magnify(input, factor);
    const modules::Assembly engine(device, input,
                                   {.summation = md::Summation::fixedPoint, .forces = {.searchInterval = 3}});
    for (int step = 0; step < 3; ++step) engine.simulation().advance({.forces = true});
    Results results;
    for (const md::StepReport& report : finish(engine.simulation())) {
        std::vector<double> forces = flattened(report.f);
        for (double& force : forces) force /= factor;
        results.push_back({fmt::format("forces at step {}", report.step), forces,
                           forceTolerance(plain.system, forces, static_cast<int>(report.step))});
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

Check withHugeForces(std::string name, std::vector<std::string> aims, const Input& input, double factor) {
    return {std::move(name), std::move(aims),
            [=](gpu::Device& device) { return hugeForcesOn(&device, input(), factor); },
            [=](const gpu::DeviceProperties&) { return hugeForcesOn(nullptr, input(), factor); }};
}

Check againstOwnConstraints(std::string name, std::vector<std::string> aims, const Input& input) {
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
