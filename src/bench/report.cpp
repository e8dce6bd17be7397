#include "bench/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include "io/markup.hpp"

namespace wavemd::bench {
namespace {

using io::printable, io::TextRow, io::textTable;

std::string rateRange(const BenchSystemResult& system) {
    return fmt::format("{} to {}", rateFigure(system.lowestRate()), rateFigure(system.highestRate()));
}

std::string physicsText(const BenchPhysics& physics) {
    std::string text = physics.judge.empty() ? "  The system is too large to compute its forces again."
                                             : fmt::format("  Forces differ from the {} back end's by {:.1e} RMS.",
                                                           physics.judge, physics.forceError);
    if (!physics.drift) return text + "\n  This input has no conserved energy to check.\n";
    return text + fmt::format("\n  The conserved energy changed by {:.1e} kJ/mol per atom in {:g} ps (limit {:.1e}).\n",
                              *physics.drift, physics.picoseconds, physics.driftLimit);
}

std::string remarksText(const BenchSystemResult& system) {
    constexpr double widestRange = 0.1;
    std::string text = readingsText(system).empty() ? "" : fmt::format("  Under load: {}.\n", readingsText(system));
    if (system.sagPercent)
        text += fmt::format("  All rounds gave the same bits, and the speed changed by {:+.1f}%.\n",
                            std::round(-10 * *system.sagPercent) / 10 + 0.0);
    if (system.highestRate() - system.lowestRate() > widestRange * system.medianRate())
        text += "  Warning: the repeats differ widely. Other work may share the device, or -time may be too short.\n";
    return text;
}

/// Empty if the two were measured alike.
std::string unlikenessText(const BenchMachine& baseline, const BenchMachine& now) {
    std::string text;
    const auto compare = [&](const char* what, const std::string& before, const std::string& after) {
        if (before != after)
            text +=
                printable(fmt::format("Warning: the baseline has another {}: {}, against {}.", what, before, after)) +
                '\n';
    };
    compare("back end", baseline.backend, now.backend);
    compare("device", baseline.device, now.device);
    compare("build", baseline.build, now.build);
    compare("number of ranks", std::to_string(baseline.ranks), std::to_string(now.ranks));
    return text;
}

void addKernels(ComparedSystem& compared, std::size_t k) {
    for (const BenchKernel& kernel : compared.results[k]->kernels) {
        auto found = std::ranges::find(compared.kernels, kernel.name, &ComparedSystem::Kernel::name);
        if (found == compared.kernels.end()) {
            found =
                compared.kernels.insert(found, {kernel.name, decltype(found->microseconds)(compared.results.size())});
        }
        found->microseconds[k] = kernel.microsecondsPerStep;
    }
}

std::string kernelComparison(const ComparedSystem& system, TextRow head) {
    head[0] = "us per step";
    std::vector<TextRow> rows{head};
    for (const ComparedSystem::Kernel& kernel : system.kernels) {
        TextRow& row = rows.emplace_back(TextRow{kernel.name});
        for (const auto& time : kernel.microseconds) row.push_back(time ? fmt::format("{:.2f}", *time) : "-");
    }
    return fmt::format("\nKernels of {}\n{}", printable(system.name), textTable(rows));
}

}  // namespace

std::vector<std::pair<std::string, std::string>> machineFacts(const BenchResult& result) {
    const BenchMachine& machine = result.machine;
    const auto orUnknown = [](const std::string& text) { return text.empty() ? "not known" : text; };
    const auto clock = [](int megahertz) { return megahertz > 0 ? fmt::format("{} MHz", megahertz) : "not known"; };
    const std::string size = fmt::format(" ({}, {} multiprocessors)", machine.architecture, machine.multiprocessors);
    return {
        {"Back end", machine.backend + (machine.ranks > 1 ? fmt::format(", split over {} ranks", machine.ranks) : "")},
        {"Device", machine.device + (machine.backend == "gpu" ? size : "")},
        {"Clocks", fmt::format("core {}, memory {}", clock(machine.clockMHz), clock(machine.memoryClockMHz))},
        {"Bus ID", orUnknown(machine.busId)},
        {"Driver", orUnknown(machine.driver)},
        {"Build", machine.build},
        {"Host", orUnknown(machine.host)},
        {"Date", result.date}};
}

std::string readingsText(const BenchSystemResult& system) {
    const BenchReadings& readings = system.readings;
    std::vector<std::string> parts;
    if (readings.clockMHz > 0) parts.push_back(fmt::format("{:.0f} MHz", readings.clockMHz));
    if (readings.celsius > 0) parts.push_back(fmt::format("{:.0f} C", readings.celsius));
    if (readings.watts > 0)
        parts.push_back(
            fmt::format("{:.0f} W, {} ns per kWh", readings.watts, rateFigure(system.nanosecondsPerKilowattHour())));
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::string rateFigure(double rate) { return fmt::format("{:.{}f}", rate, rate < 1 ? 4 : rate < 100 ? 2 : 1); }

std::string machineText(const BenchResult& result) {
    std::vector<TextRow> rows;
    for (const auto& [name, value] : machineFacts(result)) rows.push_back({name, value});
    return textTable(rows, 2);
}

std::string systemText(const BenchSystemResult& system) {
    const std::string head = fmt::format("\n{}, {} atoms: ", printable(system.name), system.atoms);
    if (!system.failure.empty()) return fmt::format("{}FAILED, so it has no figure.\n  {}\n", head, system.failure);
    std::vector<TextRow> rows;
    if (!system.kernels.empty()) rows.push_back({"Kernel", "calls per step", "us per step"});
    for (const BenchKernel& kernel : system.kernels) {
        rows.push_back({kernel.name, fmt::format("{:.3f}", kernel.callsPerStep),
                        fmt::format("{:.2f}", kernel.microsecondsPerStep)});
    }
    return fmt::format("{}{} ns/day ({} in {} repeats of {} steps)\n{}{}", head, rateFigure(system.medianRate()),
                       rateRange(system), system.rates.size(), system.stepsPerRepeat,
                       physicsText(system.physics) + remarksText(system), textTable(rows));
}

std::string summaryText(const BenchResult& result) {
    std::vector<TextRow> rows{{"System", "atoms", "ns/day", "range", "us per step"}};
    for (const BenchSystemResult& system : result.systems) {
        TextRow& row = rows.emplace_back(TextRow{system.name, std::to_string(system.atoms), "FAILED"});
        if (!system.failure.empty()) continue;
        row.back() = rateFigure(system.medianRate());
        row.push_back(rateRange(system));
        row.push_back(fmt::format("{:.1f}", system.microsecondsPerStep()));
    }
    return '\n' + textTable(rows);
}

std::string ComparedSystem::rateText(std::size_t k) const {
    if (!timed(k)) return results[k] != nullptr ? "failed" : "not run";
    std::size_t first = 0;
    while (!timed(first)) ++first;
    const double rate = results[k]->medianRate();
    return fmt::format("{} ({}){}", rateFigure(rate), rateRange(*results[k]),
                       k == first ? "" : fmt::format(", {:.2f}x", rate / results[first]->medianRate()));
}

std::vector<ComparedSystem> compareSystems(std::span<const BenchResult> results) {
    std::vector<ComparedSystem> compared;
    for (std::size_t k = 0; k < results.size(); ++k) {
        for (const BenchSystemResult& system : results[k].systems) {
            auto found = std::ranges::find_if(compared, [&](const ComparedSystem& known) {
                return known.name == system.name && known.atoms == system.atoms;
            });
            if (found == compared.end()) {
                found = compared.insert(found, {system.name, system.atoms, decltype(found->results)(results.size())});
            }
            found->results[k] = &system;
            addKernels(*found, k);
        }
    }
    return compared;
}

std::string comparisonText(std::span<const BenchResult> results) {
    std::string text;
    TextRow head{"ns/day (range), ratio"};
    for (const BenchResult& result : results) {
        text += fmt::format("{}\n{}\n", printable(result.label), machineText(result));
        for (const std::string& line : result.flagged) text += fmt::format("  {}.\n", printable(line));
        head.push_back(result.label);
    }
    std::vector<TextRow> rows{head};
    std::string kernels;
    for (const ComparedSystem& system : compareSystems(results)) {
        TextRow& row = rows.emplace_back(TextRow{fmt::format("{}, {} atoms", system.name, system.atoms)});
        for (std::size_t k = 0; k < results.size(); ++k) row.push_back(system.rateText(k));
        if (!system.kernels.empty()) kernels += kernelComparison(system, head);
    }
    return text + textTable(rows) + kernels;
}

BaselineVerdict judgeAgainst(const BenchResult& baseline, const BenchResult& result, double tolerancePercent) {
    BaselineVerdict verdict;
    std::vector<TextRow> rows;
    for (const BenchSystemResult& system : result.systems) {
        const BenchSystemResult* before = baseline.find(system.name);
        if (!system.failure.empty() || before == nullptr || !before->failure.empty() || before->atoms != system.atoms) {
            rows.push_back(
                {system.name, "FAILED",
                 system.failure.empty() ? "the baseline has no figure for this system" : "it has no figure"});
            verdict.passed = false;
            continue;
        }
        const double change = 100 * (system.medianRate() / before->medianRate() - 1);
        const bool slow = change < -tolerancePercent;
        rows.push_back({system.name, slow ? "SLOWER" : "ok",
                        fmt::format("{:+.1f}%: {} against {} ns/day", change, rateFigure(system.medianRate()),
                                    rateFigure(before->medianRate()))});
        verdict.passed &= !slow;
    }
    verdict.text = fmt::format("\nAgainst {}, with a tolerance of {:g}%\n{}", printable(baseline.label),
                               tolerancePercent, textTable(rows, 3)) +
                   unlikenessText(baseline.machine, result.machine);
    return verdict;
}

}  // namespace wavemd::bench
