#include "io/log_summary.hpp"

#include <algorithm>
#include <sstream>

namespace wavemd::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// A few lines after the last `label`, or nothing.
std::string afterLast(std::string_view text, std::string_view label) {
    constexpr std::size_t mostBytes = 2000;
    const std::size_t at = text.rfind(label);
    return at == nowhere ? "" : std::string(text.substr(at + label.size(), mostBytes));
}

template <class Number>
std::optional<Number> firstNumberOf(const std::string& text) {
    Number value{};
    return std::istringstream(text) >> value ? std::optional(value) : std::nullopt;
}

}  // namespace

LogSummary summariseLog(std::string_view text) {
    if (const std::size_t at = text.rfind("\nRestarting from checkpoint"); at != nowhere) text.remove_prefix(at);
    LogSummary summary;
    constexpr std::string_view stepHeading = "           Step           Time";
    const std::string checkpointRead = afterLast(text, "\nReading checkpoint file ");
    const std::size_t colon = checkpointRead.find(": step ");
    if (colon != nowhere) {
        summary.firstStep =
            firstNumberOf<std::int64_t>(checkpointRead.substr(colon + std::string_view(": step ").size()));
    } else if (const std::size_t at = text.find(stepHeading); at != nowhere) {
        summary.firstStep =
            firstNumberOf<std::int64_t>(afterLast(text.substr(at, 2 * stepHeading.size() + 2), stepHeading));
    }
    summary.lastStep = std::max({summary.firstStep, firstNumberOf<std::int64_t>(afterLast(text, stepHeading)),
                                 firstNumberOf<std::int64_t>(afterLast(text, "\nWriting checkpoint, step "))});
    summary.stepsOfFlag = firstNumberOf<std::int64_t>(afterLast(text, "\nOverriding nsteps with -nsteps "));
    summary.nanosecondsPerDay = firstNumberOf<double>(afterLast(text, "\nPerformance:"));
    summary.finished = text.rfind("\nFinished mdrun") != nowhere;
    summary.minimised = text.rfind(" converged to ") != nowhere || text.rfind(" did not converge to ") != nowhere;
    summary.failure = afterLast(text, "\nFatal error:\n");
    summary.failure.erase(summary.failure.find_last_not_of('\n') + 1);
    std::tm local{};
    local.tm_isdst = -1;
    if (strptime(afterLast(text, "\nStarted mdrun on rank 0 ").c_str(), "%a %b %e %H:%M:%S %Y", &local) != nullptr)
        summary.started = std::mktime(&local);
    return summary;
}

}  // namespace wavemd::io
