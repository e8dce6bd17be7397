#include "cli/bench_options.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "bench/systems.hpp"
#include "cli/backend_flags.hpp"
#include "io/safe_files.hpp"

namespace wavemd::cli {
namespace {

void addBenchFlags(Flags& flags, BenchOptions& options) {
    flags.add("s", "FILE", options.inputs, "Time these .tpr files");
    std::vector<std::string> names;
    for (const bench::BuiltInBench& bench : bench::builtInBenches()) names.emplace_back(bench.name);
    flags.add("systems", "NAME", options.systems,
              fmt::format("Time these built-in systems: {}", fmt::join(names, ", ")));
    flags.add("tiles", options.tiles, "Repeat each system so often along its box vectors, in memory");
    flags.add("time", options.seconds, "Seconds of steps for each system");
    flags.add("repeats", options.repeats, "Repeats, which share that time");
    flags.add("soak", options.soakMinutes,
              "Repeat a -reprod run for X minutes, and fail if its bits change or its speed sags. By default the "
              "system is amber-107k");
    flags.add("tune", options.tunes,
              "Time each system with graphs, a single stream and other shapes of launches, and store the fastest for "
              "mdrun");
    addBackendFlags(flags, options.backend);
    flags.section("Results");
    flags.add("json", "FILE", options.reports.json, "Store the result");
    flags.add("junit", "FILE", options.reports.junit, "Write the outcome as JUnit XML");
    flags.add("html", "FILE", options.reports.html, "Write the result or the comparison as one page with charts");
    flags.add("compare", "FILE", options.compared, "Time nothing, and set stored results side by side");
    flags.add("baseline", "FILE", options.baseline,
              "Time the systems of a stored result, and fail if this node is slower");
    flags.add("tolerance", options.tolerance,
              "By how many percent a system may be slower than the baseline, than at the start of a soak, or than the "
              "median of its kind of device");
}

void checkBenchFiles(const BenchOptions& options) {
    std::vector<std::string> others = options.inputs;
    others.insert(others.end(), options.compared.begin(), options.compared.end());
    if (!options.baseline.empty()) others.push_back(options.baseline);
    for (const std::string& output : {options.reports.json, options.reports.html, options.reports.junit}) {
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
    if (flags.given("tolerance") && options.baseline.empty() && options.compared.empty() && !flags.given("soak") &&
        ranks.count() == 1) {
        throw Error("-tolerance needs -baseline, -compare, -soak or several ranks.");
    }
    if (flags.given("soak") && !(options.soakMinutes > 0 && options.soakMinutes <= 1e5))
        throw Error("-soak must be above 0 and at most 100000.");
    if (options.tunes && (options.splits || flags.given("soak"))) throw Error("-tune cannot go with -split or -soak.");
    if (!options.splits && (flags.given("dd") || flags.given("npme"))) throw Error("-dd and -npme need -split.");
    if (std::min({options.tiles.x, options.tiles.y, options.tiles.z}) < 1) throw Error("-tiles must be at least 1.");
    for (const char* timingFlag :
         {"s", "systems", "time", "repeats", "json", "baseline", "tune", "junit", "soak", "tiles", "split"}) {
        if (!options.compared.empty() && flags.given(timingFlag)) {
            throw Error(fmt::format("-compare times nothing, so it cannot go with -{}.", timingFlag));
        }
    }
    checkBenchFiles(options);
}

}  // namespace

std::optional<BenchOptions> parseBenchOptions(const Invocation& invocation) {
    BenchOptions options;
    Flags flags("bench",
                "Times built-in systems or your own, and checks the physics of each timed run. Without flags it takes "
                "about a minute, and leaves out the systems that are too large for that.");
    addBenchFlags(flags, options);
    addSurveyFlags(flags, options.survey);
    flags.add("split", options.splits, "Time each system across all ranks instead, as mdrun would run it.");
    addSplitFlags(flags, options.backend);
    if (!flags.parse(invocation.arguments)) return std::nullopt;
    checkSurveyFlags(flags, options.survey, invocation.ranks);
    checkBenchOptions(options, flags, invocation.ranks);
    options.survey.tolerancePercent = options.tolerance;
    options.survey.patienceSeconds +=
        60 * options.soakMinutes *
        static_cast<double>(std::max<std::size_t>(1, options.systems.size() + options.inputs.size()));
    return options;
}

}  // namespace wavemd::cli
