#include <fmt/chrono.h>
#include <fmt/format.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "bench/machine.hpp"
#include "bench/report.hpp"
#include "bench/systems.hpp"
#include "bench/timing.hpp"
#include "bench/tuner.hpp"
#include "cli/backend_flags.hpp"
#include "cli/bench_options.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/survey_command.hpp"
#include "io/input_file.hpp"
#include "io/junit.hpp"
#include "io/safe_files.hpp"
#include "md/model/tiling.hpp"
#include "run/job.hpp"
#include "run/teamwork.hpp"
#include "verify/tunings.hpp"

namespace wavemd::cli {
namespace {

/// A .tpr that has been read, or a built-in system that is made when its turn comes.
struct BenchEntry {
    std::string name;
    const bench::BuiltInBench* builtIn = nullptr;
    io::RunInput input;
};

std::vector<bench::BenchResult> readBenchResults(const std::string& path) {
    const io::InputFile file(path);
    return bench::parseBenchResults({file.bytes().begin(), file.bytes().end()}, path);
}

/// Of a cluster's kinds of device, the one of this node.
bench::BenchResult readBaseline(const std::string& path, const bench::BenchMachine& machine) {
    const std::vector<bench::BenchResult> kinds = readBenchResults(path);
    const auto like =
        std::ranges::find(kinds, machine.device, [](const bench::BenchResult& kind) { return kind.machine.device; });
    return like != kinds.end() ? *like : kinds[0];
}

void tile(io::RunInput& input, const Int3& tiles) {
    if (tiles == Int3{1, 1, 1}) return;
    if (1. * tiles.x * tiles.y * tiles.z * input.system.topology.atomCount() > 1e9)
        throw Error("-tiles asks for more than a billion atoms.");
    if (hasShear(input.system.start.box) && (tiles.x < tiles.y || tiles.y < tiles.z))
        throw Error("In a triclinic box, the numbers of -tiles must not rise from x to z.");
    input.system = md::tiled(input.system, tiles);
    run::requireSupported(input, "The tiled system");
}

BenchEntry readBenchInput(const std::string& path) {
    BenchEntry entry{std::filesystem::path(path).stem(), nullptr, io::readTpr(path)};
    run::requireSupported(entry.input, path);
    if (entry.input.system.settings.minimises()) {
        throw Error(fmt::format("{} is a minimisation, which has no speed in ns/day.", path));
    }
    return entry;
}

/// The systems that the flags or the baseline name; none if neither does.
std::vector<BenchEntry> namedEntries(const BenchOptions& options, const std::optional<bench::BenchResult>& baseline) {
    std::vector<BenchEntry> entries;
    for (const std::string& name : options.systems) entries.push_back({name, &bench::findBuiltInBench(name)});
    for (const std::string& path : options.inputs) entries.push_back(readBenchInput(path));
    if (entries.empty() && baseline) {
        for (const bench::BenchSystemResult& system : baseline->systems) {
            if (system.failure.empty()) entries.push_back({system.name, &bench::findBuiltInBench(system.name)});
        }
        if (entries.empty()) throw Error(fmt::format("{} has no figure to compare with.", baseline->label));
    }
    if (entries.empty() && options.soakMinutes > 0)
        entries.push_back({"amber-107k", &bench::findBuiltInBench("amber-107k")});
    for (const BenchEntry& entry : entries) {
        if (std::ranges::count(entries, entry.name, &BenchEntry::name) > 1) {
            throw Error(fmt::format("Two systems are called {}. A .tpr is called by its file's name.", entry.name));
        }
    }
    return entries;
}

void requireTunable(const run::Backend& backend) {
    if (!backend.device || backend.name == "cpu")
        throw Error(fmt::format("-tune needs a GPU, and the back end is {}.", backend.name));
    if (verify::tuningPath(*backend.device).empty())
        throw Error("-tune has no place for its result; set WAVEMD_VERDICTS.");
}

/// Each trial opens the device anew, so that none inherits a failure or a timer.
bench::BenchSystemResult tuneSystem(const std::string& name, const io::RunInput& input, const BenchOptions& options,
                                    const comm::Ranks& ranks) {
    const auto time = [&](const gpu::Tuning& tuning) {
        const run::Backend backend = run::openBackend(options.backend, ranks);
        gpu::tuningOf(*backend.device) = tuning;
        return bench::benchSystem(name, input, backend.device.get(), options.timing(1));
    };
    printNow(fmt::format("\nTuning for {}\n", name));
    const run::Backend backend = run::openBackend(options.backend, ranks);
    const bench::Tuned best = bench::findTuning(backend.untuned, time, printNow);
    if (best.result.failure.empty()) {
        verify::storeTuning(*backend.device, best.result.atoms, best.tuning);
        printNow(
            fmt::format("Stored in {}: {}.\n", verify::tuningPath(*backend.device), verify::describe(best.tuning)));
    }
    return best.result;
}

void timeEntry(BenchEntry entry, const BenchOptions& options, const comm::Ranks& ranks, md::Crew* crew,
               bench::BenchResult& result) {
    io::RunInput input = entry.builtIn != nullptr ? entry.builtIn->make() : std::move(entry.input);
    tile(input, options.tiles);
    const bench::BenchTiming timing = options.timing(entry.builtIn != nullptr ? entry.builtIn->members : 1, crew);
    if (timing.members > 1 && !options.takesBatches())
        throw Error(fmt::format("{} is a batch, which -split and -tune do not take.", entry.name));
    if (options.tunes) {
        result.systems.push_back(tuneSystem(entry.name, input, options, ranks));
    } else {
        const run::Backend backend = run::openBackend(options.backend, ranks, crew);
        const run::Options ofSoak{.reproducible = options.soakMinutes > 0};
        printNow(run::tuneDevice(backend, ofSoak, input.system.topology.atomCount() / ranks.count()));
        result.systems.push_back(bench::benchSystem(entry.name, input, backend.device.get(), timing));
    }
    printNow(bench::systemText(result.systems.back()));
}

/// A system's shortest run grows with its atoms. One that would overrun the time of the whole list is left out.
void timeBuiltInsThatFit(const BenchOptions& options, const comm::Ranks& ranks, md::Crew* crew,
                         bench::BenchResult& result) {
    constexpr int usualSearchInterval = 40;
    const double budget = options.seconds * static_cast<double>(bench::builtInBenches().size() + 1);
    const Stopwatch watch;
    double secondsPerCopy = 0;
    for (const bench::BuiltInBench& bench : bench::builtInBenches()) {
        if (bench.members > 1 && !options.takesBatches()) continue;
        const double shortest = secondsPerCopy * bench.copies();
        if (shortest > std::max(budget - watch.wallSeconds(), options.seconds)) {
            printNow(fmt::format("\n{0} would take about {1:.0f} s and is left out; -systems {0} times it.\n",
                                 bench.name, shortest));
            continue;
        }
        timeEntry({bench.name, &bench}, options, ranks, crew, result);
        if (const bench::BenchSystemResult& last = result.systems.back(); last.failure.empty()) {
            const int steps = (options.repeats + 3) * usualSearchInterval;
            secondsPerCopy = steps * 1e-6 * last.microsecondsPerStep() / bench.copies();
        }
    }
}

int compareStored(const BenchOptions& options) {
    std::vector<bench::BenchResult> results;
    for (const std::string& path : options.compared)
        std::ranges::move(readBenchResults(path), std::back_inserter(results));
    printNow(bench::comparisonText(results));
    if (!options.reports.html.empty())
        io::storeResult(options.reports.html, bench::comparisonHtml(results, options.tolerance), true, tell);
    return 0;
}

/// One for each system, and one for the baseline.
std::vector<io::JunitCase> judgeResult(const bench::BenchResult& result,
                                       const std::optional<bench::BenchResult>& baseline, double tolerance) {
    std::vector<io::JunitCase> cases;
    for (const bench::BenchSystemResult& system : result.systems) {
        io::JunitCase& own = cases.emplace_back(
            io::JunitCase{system.name, system.failure.empty() ? "" : "failure", "wrong", system.failure});
        if (system.sagPercent.value_or(0) <= tolerance) continue;
        own = {system.name, "failure", "slow",
               fmt::format("SLOWER: the speed sagged by {:.1f}% in the soak.\n", system.sagPercent.value_or(0))};
        printNow(own.message);
    }
    if (!baseline) return cases;
    const bench::BaselineVerdict verdict = bench::judgeAgainst(*baseline, result, tolerance);
    printNow(verdict.text);
    cases.push_back({"baseline", verdict.passed ? "" : "failure", "slow", verdict.text});
    return cases;
}

int timeAndReport(const BenchOptions& options, const comm::Ranks& ranks, md::Crew* crew) {
    bench::BenchResult result = [&] {
        const run::Backend backend = run::openBackend(options.backend, ranks, crew);
        if (!backend.note.empty()) printNow(backend.note + '\n');
        if (options.tunes) requireTunable(backend);
        return bench::BenchResult{"this run", io::timestamp(), bench::describeMachine(backend)};
    }();
    std::optional<bench::BenchResult> baseline;
    if (!options.baseline.empty()) baseline = readBaseline(options.baseline, result.machine);
    std::vector<BenchEntry> entries = namedEntries(options, baseline);
    printNow(bench::machineText(result));
    if (entries.empty()) timeBuiltInsThatFit(options, ranks, crew, result);
    for (BenchEntry& entry : entries) timeEntry(std::move(entry), options, ranks, crew, result);
    printNow(bench::summaryText(result));

    const ReportPaths& paths = options.reports;
    if (!paths.json.empty()) io::storeResult(paths.json, bench::benchJson(result), true, tell);
    if (!paths.html.empty()) {
        io::storeResult(
            paths.html,
            bench::comparisonHtml(baseline ? std::vector{*baseline, result} : std::vector{result}, options.tolerance),
            true, tell);
    }
    const std::vector<io::JunitCase> cases = judgeResult(result, baseline, options.tolerance);
    if (!paths.junit.empty())
        io::storeResult(paths.junit, io::junitText("bench", result.machine.host, cases, bench::summaryText(result)),
                        false, tell);
    return std::ranges::all_of(cases, &std::string::empty, &io::JunitCase::outcome) ? 0 : 1;
}

}  // namespace

int benchCommand(const Invocation& invocation) {
    const std::optional<BenchOptions> options = parseBenchOptions(invocation);
    if (!options) return 0;
    const comm::Ranks& ranks = invocation.ranks;
    ranks.requireJoined();
    if (ranks.count() > 1 && !options->splits)
        return surveyCluster(invocation, options->survey, options->backend.name, options->reports);
    if (!options->compared.empty()) return compareStored(*options);
    return run::workAsTeam({.backend = options->backend, .guard = false}, ranks, {},
                           [&](md::Crew* crew, const run::Frontend&) {
                               return reportingFailure([&] { return timeAndReport(*options, ranks, crew); });
                           });
}

}  // namespace wavemd::cli
