#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/mdrun_options.hpp"
#include "io/markup.hpp"
#include "io/safe_files.hpp"
#include "run/status.hpp"

namespace wavemd::cli {
namespace {

using run::RunPhase, run::RunStatus;

const char* phaseWord(RunPhase phase) {
    constexpr std::array words{"running", "stopped", "complete", "failed"};
    return words.at(static_cast<std::size_t>(phase));
}

std::string statusText(const std::vector<RunStatus>& runs) {
    std::vector<io::TextRow> rows{{"Run", "state", "step", "target", "ns/day", "hours left"}};
    std::string failures;
    for (const RunStatus& run : runs) {
        rows.push_back({run.name, phaseWord(run.phase), std::to_string(run.step),
                        run.target ? std::to_string(*run.target) : "-",
                        run.nanosecondsPerDay ? fmt::format("{:.1f}", *run.nanosecondsPerDay) : "-",
                        run.secondsLeft ? fmt::format("{:.2f}", *run.secondsLeft / 3600) : "-"});
        if (!run.failure.empty())
            failures +=
                fmt::format("\n{}\n", io::printable(run.name + ": " + run.failure.substr(0, run.failure.find('\n'))));
    }
    return io::textTable(rows, 2) + failures;
}

std::string statusJson(const std::vector<RunStatus>& runs) {
    using Json = nlohmann::ordered_json;
    const auto orNull = [](const auto& value) { return value ? Json(*value) : Json(); };
    Json json{{"format", "wavemd-status"}, {"version", 1}, {"date", io::timestamp()}, {"runs", Json::array()}};
    for (const RunStatus& run : runs) {
        json["runs"].push_back({{"input", run.name},
                                {"state", phaseWord(run.phase)},
                                {"step", run.step},
                                {"target", orNull(run.target)},
                                {"ns_per_day", orNull(run.nanosecondsPerDay)},
                                {"seconds_left", orNull(run.secondsLeft)},
                                {"failure", run.failure.empty() ? Json() : Json(run.failure)}});
    }
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

int statusCommand(const Invocation& invocation) {
    Flags flags("status",
                "Says how far the runs are that the same flags give mdrun, and changes none of their files. Exit code "
                "0: all are "
                "complete. 3: some are running or can go on. 1: neither.");
    std::optional<std::string> json;
    flags.add("json", "FILE", json, "Write the report as JSON. Without a file, it takes the place of the table.");
    const std::optional<run::Options> options = parseMdrunOptions(invocation.arguments, 1, std::move(flags));
    if (!options) return 0;
    std::vector<RunStatus> runs;
    for (const std::string& directory : options->directories) runs.push_back(run::statusOf(*options, directory));
    if (runs.empty()) runs.push_back(run::statusOf(*options, ""));
    printNow(json && json->empty() ? statusJson(runs) : statusText(runs));
    if (json && !json->empty()) io::storeResult(*json, statusJson(runs), false, tell);
    constexpr int canGoOn = 3;
    if (std::ranges::any_of(runs, [](const RunStatus& run) { return run.phase <= RunPhase::stopped; })) return canGoOn;
    return std::ranges::count(runs, RunPhase::failed, &RunStatus::phase) > 0 ? 1 : 0;
}

}  // namespace wavemd::cli
