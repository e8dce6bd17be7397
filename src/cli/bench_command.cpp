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
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/survey_command.hpp"
#include "io/input_file.hpp"
#include "io/safe_files.hpp"
#include "run/job.hpp"
#include "verify/tunings.hpp"

namespace wavemd::cli {
namespace {

struct BenchOptions {
    run::BackendOptions backend;
    std::vector<std::string> inputs, systems, compared;
    std::string json, html, baseline;
    double seconds = 8;
    int repeats = 5;
    double tolerance = 5;
    bool tunes = false;

    bench::BenchTiming timing() const { return {seconds, repeats, backend.threads}; }
};

/// A .tpr that has been read, or a built-in system that is made when its turn comes.
struct BenchEntry {
    std::string name;
    const bench::BuiltInBench* builtIn = nullptr;
    io::RunInput input;
};

void addBenchFlags(Flags& flags, BenchOptions& options) {
    flags.add("s", "FILE", options.inputs, "Time these .tpr files");
    std::vector<std::string> names;
    for (const bench::BuiltInBench& bench : bench::builtInBenches()) names.emplace_back(bench.name);
    flags.add("systems", "NAME", options.systems,
              fmt::format("Time these built-in systems: {}", fmt::join(names, ", ")));
    flags.add("time", options.seconds, "Seconds of steps for each system");
    flags.add("repeats", options.repeats, "Repeats, which share that time");
    flags.add("tune", options.tunes,
              "Time each system with graphs, a single stream and other shapes of launches, and store the fastest for "
              "mdrun");
    addBackendFlags(flags, options.backend);
    flags.section("Results");
    flags.add("json", "FILE", options.json, "Store the result");
    flags.add("html", "FILE", options.html, "Write the result or the comparison as one page with charts");
    flags.add("compare", "FILE", options.compared, "Time nothing, and set stored results side by side");
    flags.add("baseline", "FILE", options.baseline,
              "Time the systems of a stored result, and fail if this node is slower");
    flags.add("tolerance", options.tolerance,
              "By how many percent a system may be slower than the baseline, or on several ranks than the median of "
              "its kind of device");
}

void checkBenchFiles(const BenchOptions& options) {
    std::vector<std::string> others = options.inputs;
    others.insert(others.end(), options.compared.begin(), options.compared.end());
    if (!options.baseline.empty()) others.push_back(options.baseline);
    for (const std::string& output : {options.json, options.html}) {
        if (output.empty()) continue;
        for (const std::string& other : others) {
            if (io::samePath(output, other))
                throw Error(fmt::format("{} is named twice, and would be overwritten.", output));
        }
        io::checkCanCreate(output, true);
        others.push_back(output);
    }
}

void checkBenchOptions(const BenchOptions& options, const Flags& flags, const comm::Ranks& ranks) {
    if (!(options.seconds > 0 && options.seconds <= 1e6)) throw Error("-time must be above 0 and at most 1000000.");
    if (options.repeats < 1 || options.repeats > 1000) throw Error("-repeats must be from 1 to 1000.");
    if (!(options.tolerance >= 0 && options.tolerance < 100))
        throw Error("-tolerance must be at least 0 and below 100.");
    if (flags.given("tolerance") && options.baseline.empty() && ranks.count() == 1) {
        throw Error("-tolerance needs -baseline, or several ranks.");
    }
    for (const char* timingFlag : {"s", "systems", "time", "repeats", "json", "baseline", "tune"}) {
        if (!options.compared.empty() && flags.given(timingFlag)) {
            throw Error(fmt::format("-compare times nothing, so it cannot go with -{}.", timingFlag));
        }
    }
    checkBenchFiles(options);
}

bench::BenchResult readBenchResult(const std::string& path) {
    const io::InputFile file(path);
    return bench::parseBenchJson({file.bytes().begin(), file.bytes().end()}, path);
}

BenchEntry readBenchInput(const std::string& path) {
    BenchEntry entry{std::filesystem::path(path).stem(), nullptr, io::readTpr(path)};
    run::requireSupported(entry.input, path);
    if (entry.input.system.settings.minimises()) {
        throw Error(fmt::format("{} has integrator = steep, and a minimisation has no speed in ns/day.", path));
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
    for (const BenchEntry& entry : entries) {
        if (std::ranges::count(entries, entry.name, &BenchEntry::name) > 1) {
            throw Error(fmt::format("Two systems are called {}. A .tpr is called by its file's name.", entry.name));
        }
    }
    return entries;
}

bench::BenchResult emptyResult(const run::Backend& backend) {
    return {"this run", fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
            bench::describeMachine(backend)};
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
        return bench::benchSystem(name, input, backend.device.get(), options.timing());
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

bench::BenchSystemResult timeSystem(const std::string& name, const io::RunInput& input, const BenchOptions& options,
                                    const comm::Ranks& ranks) {
    if (options.tunes) return tuneSystem(name, input, options, ranks);
    const run::Backend backend = run::openBackend(options.backend, ranks);
    if (backend.device) printNow(verify::applyTuning(*backend.device, input.system.topology.atomCount()));
    return bench::benchSystem(name, input, backend.device.get(), options.timing());
}

void timeEntry(const BenchEntry& entry, const BenchOptions& options, const comm::Ranks& ranks,
               bench::BenchResult& result) {
    result.systems.push_back(entry.builtIn != nullptr ? timeSystem(entry.name, entry.builtIn->make(), options, ranks)
                                                      : timeSystem(entry.name, entry.input, options, ranks));
    printNow(bench::systemText(result.systems.back()));
}

/// A system's shortest run grows with its atoms. One that would overrun the time of the whole list is left out.
void timeBuiltInsThatFit(const BenchOptions& options, const comm::Ranks& ranks, bench::BenchResult& result) {
    constexpr int usualSearchInterval = 40;
    const double budget = options.seconds * static_cast<double>(bench::builtInBenches().size() + 1);
    const Stopwatch watch;
    double secondsPerCopy = 0;
    for (const bench::BuiltInBench& bench : bench::builtInBenches()) {
        const double shortest = secondsPerCopy * bench.copies();
        if (shortest > std::max(budget - watch.wallSeconds(), options.seconds)) {
            printNow(fmt::format("\n{0} would take about {1:.0f} s and is left out; -systems {0} times it.\n",
                                 bench.name, shortest));
            continue;
        }
        timeEntry({bench.name, &bench}, options, ranks, result);
        if (const bench::BenchSystemResult& last = result.systems.back(); last.failure.empty()) {
            const int steps = (options.repeats + 3) * usualSearchInterval;
            secondsPerCopy = steps * 1e-6 * last.microsecondsPerStep() / bench.copies();
        }
    }
}

int compareStored(const BenchOptions& options) {
    std::vector<bench::BenchResult> results;
    results.reserve(options.compared.size());
    for (const std::string& path : options.compared) results.push_back(readBenchResult(path));
    printNow(bench::comparisonText(results));
    if (!options.html.empty()) io::storeResult(options.html, bench::comparisonHtml(results), true, tell);
    return 0;
}

int timeAndReport(const BenchOptions& options, const comm::Ranks& ranks) {
    std::optional<bench::BenchResult> baseline;
    if (!options.baseline.empty()) baseline = readBenchResult(options.baseline);
    const std::vector<BenchEntry> entries = namedEntries(options, baseline);

    bench::BenchResult result = [&] {
        const run::Backend backend = run::openBackend(options.backend, ranks);
        if (!backend.note.empty()) printNow(backend.note + '\n');
        if (options.tunes) requireTunable(backend);
        return emptyResult(backend);
    }();
    printNow(bench::machineText(result));
    if (entries.empty()) timeBuiltInsThatFit(options, ranks, result);
    for (const BenchEntry& entry : entries) timeEntry(entry, options, ranks, result);
    printNow(bench::summaryText(result));

    if (!options.json.empty()) io::storeResult(options.json, bench::benchJson(result), true, tell);
    if (!options.html.empty()) {
        io::storeResult(options.html,
                        bench::comparisonHtml(baseline ? std::vector{*baseline, result} : std::vector{result}), true,
                        tell);
    }
    const bench::BaselineVerdict verdict =
        baseline ? bench::judgeAgainst(*baseline, result, options.tolerance) : bench::BaselineVerdict{};
    printNow(verdict.text);
    const bool allRight = std::ranges::all_of(result.systems, &std::string::empty, &bench::BenchSystemResult::failure);
    return allRight && verdict.passed ? 0 : 1;
}

}  // namespace

int benchCommand(const Invocation& invocation) {
    BenchOptions options;
    Flags flags("bench",
                "Times built-in systems or your own, and checks the physics of each timed run. Without flags it takes "
                "about a minute, and leaves out the systems that are too large for that.");
    addBenchFlags(flags, options);
    bench::SurveyOptions survey{.command = "bench"};
    addSurveyFlags(flags, survey);
    if (!flags.parse(invocation.arguments)) return 0;
    checkSurveyFlags(flags, survey, invocation.ranks);
    checkBenchOptions(options, flags, invocation.ranks);
    survey.tolerancePercent = options.tolerance;
    if (invocation.ranks.count() > 1) return surveyCluster(invocation, survey, options.backend.name, options.json);
    return options.compared.empty() ? timeAndReport(options, invocation.ranks) : compareStored(options);
}

}  // namespace wavemd::cli
