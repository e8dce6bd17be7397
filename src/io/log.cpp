#include "io/log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "io/energy_record.hpp"
#include "io/tpr.hpp"

namespace wavemd::io {
namespace {

struct BlockLayout {
    EnergyBlock block;
    const char* title;
    std::size_t perRow;
    bool named;
};

constexpr BlockLayout mainLayout{EnergyBlock::main, "   Energies (kJ/mol)\n", 5, true};

std::string columnHeading(const EnergyName& label) {
    const std::string name = label.unit == "bar" ? label.name + " (bar)" : label.name;
    return fmt::format(" {:>14}", name);
}

std::string blockText(const BlockLayout& layout, const EnergyRecord& record, const std::vector<double>& values) {
    std::vector<std::size_t> terms;
    for (std::size_t term = 0; term < values.size(); ++term) {
        if (record.columns()[term].block == layout.block) terms.push_back(term);
    }
    if (terms.empty()) return {};
    std::string text = layout.title;
    for (std::size_t first = 0; first < terms.size(); first += layout.perRow) {
        std::string headings;
        std::string numbers;
        for (const std::size_t term : std::span(terms).subspan(first, std::min(layout.perRow, terms.size() - first))) {
            headings += columnHeading(record.columns()[term].label);
            numbers += fmt::format("   {:12.5e}", values[term]);
        }
        text += (layout.named ? headings + '\n' : "") + numbers + '\n';
    }
    return text + '\n';
}

const char* minimiserName(md::Integrator minimiser) {
    if (minimiser == md::Integrator::steepestDescent) return "Steepest Descents";
    return minimiser == md::Integrator::quasiNewton ? "Low-Memory BFGS Minimizer" : "Polak-Ribiere Conjugate Gradients";
}

}  // namespace

std::string dateText() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%a %b %e %H:%M:%S %Y", &local)};
}

std::string parametersText(std::span<const Parameter> parameters) {
    std::string text = "Input Parameters:\n";
    for (const Parameter& parameter : parameters)
        text += fmt::format("   {:<30} = {}\n", parameter.name, parameter.value);
    return text + '\n';
}

std::string startedText() { return fmt::format("\nStarted mdrun on rank 0 {}\n\n", dateText()); }

std::string finishedText() { return fmt::format("Finished mdrun on rank 0 {}\n\n", dateText()); }

std::string fatalErrorText(const std::string& message) { return fmt::format("\nFatal error:\n{}\n", message); }

std::string stepText(std::int64_t step, double time) {
    return fmt::format("   {:>12}   {:>12}\n   {:12}   {:12.5f}\n\n", "Step", "Time", step, time);
}

std::string energiesText(const EnergyRecord& record) { return blockText(mainLayout, record, record.values()); }

std::string averagesText(const EnergyRecord& record) {
    constexpr std::array layouts{
        mainLayout,
        BlockLayout{EnergyBlock::box, "", 5, true},
        BlockLayout{EnergyBlock::virial, "   Total Virial (kJ/mol)\n", 3, false},
        BlockLayout{EnergyBlock::pressure, "   Pressure (bar)\n", 3, false},
        BlockLayout{EnergyBlock::groupPairs, "   Epot (kJ/mol)\n", 4, true},
        BlockLayout{EnergyBlock::temperatures, "", 4, true},
    };
    const EnergyHistory& history = record.history();
    if (history.totalSamples == 0) return "No energies were sampled, so there are no averages.\n\n";
    std::string text = fmt::format("\t<====  A V E R A G E S  ====>\n\n\tStatistics over {} steps using {} frames\n\n",
                                   history.totalSteps, history.totalSamples);
    const std::vector<double> averages = record.averages();
    for (const BlockLayout& layout : layouts) text += blockText(layout, record, averages);
    return text;
}

std::string driftText(int part, const DriftPoint& first, const DriftPoint& last, int atoms) {
    const double length = last.time - first.time;
    if (length <= 0) return {};
    return fmt::format(
        "Energy conservation over simulation part #{} of length {:g} ps, time {:g} to {:g} ps\n"
        "  Conserved energy drift: {:.2e} kJ/mol/ps per atom\n\n",
        part, length, first.time, last.time, (last.energy - first.energy) / (length * atoms));
}

double Timing::nanosecondsPerDay() const {
    constexpr double secondsPerDay = 86400;
    return static_cast<double>(steps) * timeStep / 1000 * secondsPerDay / wallSeconds;
}

std::string performanceText(const Timing& timing) {
    const double secondsPerStep = timing.wallSeconds / static_cast<double>(timing.steps);
    return fmt::format("{:12} {:>12} {:>12} {:>10}\n", "", "Core t (s)", "Wall t (s)", "(%)") +
           fmt::format("{:>12} {:12.3f} {:12.3f} {:10.1f}\n", "Time:", timing.coreSeconds, timing.wallSeconds,
                       100 * timing.coreSeconds / timing.wallSeconds) +
           fmt::format("{:12} {:>12} {:>12} {:>12} {:>16}\n", "", "(ns/day)", "(hour/ns)", "(ms/step)",
                       "(Matom*steps/s)") +
           fmt::format("Performance: {:12.3f} {:12.3f} {:12.3f} {:16.3f}\n", timing.nanosecondsPerDay(),
                       24 / timing.nanosecondsPerDay(), 1e3 * secondsPerStep, 1e-6 * timing.atoms / secondsPerStep);
}

std::string descentOpeningText(md::Integrator minimiser, double forceTolerance, std::int64_t steps) {
    return fmt::format("{}:\n   Tolerance (Fmax)   = {:12.5e}\n   Number of steps    = {:12}\n",
                       minimiserName(minimiser), forceTolerance, steps);
}

std::string descentSummaryText(const DescentSummary& summary) {
    std::string verdict = fmt::format("converged to Fmax < {:g} in {} steps", summary.forceTolerance, summary.steps);
    if (summary.end == DescentEnd::outOfSteps) {
        verdict = fmt::format("did not converge to Fmax < {:g} in {} steps.", summary.forceTolerance, summary.steps);
    } else if (summary.end == DescentEnd::stepTooSmall) {
        verdict =
            fmt::format("converged to machine precision in {} steps,\nbut did not reach the requested Fmax < {:g}.",
                        summary.steps, summary.forceTolerance);
    }
    return fmt::format(
        "\n{} {}\nPotential Energy  = {:14.7e}\nMaximum force     = {:14.7e} on atom {}\n"
        "Norm of force     = {:14.7e}\n\n{}",
        minimiserName(summary.minimiser), verdict, summary.potential, summary.largestForce,
        summary.atomOfLargestForce + 1, summary.forceNorm,
        summary.minimiser == md::Integrator::steepestDescent
            ? ""
            : fmt::format("Performed {} energy evaluations in total.\n", summary.evaluations));
}

}  // namespace wavemd::io
