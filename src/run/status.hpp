#pragma once

#include <optional>

#include "run/options.hpp"

namespace wavemd::run {

enum class RunPhase : std::uint8_t { running, stopped, complete, failed };

/// How far a run is, as its files tell.
struct RunStatus {
    std::string name;  // the path of its .tpr
    RunPhase phase = RunPhase::stopped;
    std::int64_t step = 0;               // of a stopped run: where it would go on
    std::optional<std::int64_t> target;  // nothing for an endless run
    std::optional<double> nanosecondsPerDay, secondsLeft;
    std::string failure;
};

/// It changes no file. One that cannot be read makes the run a failed one.
RunStatus statusOf(const Options& options, const std::string& directory);

}  // namespace wavemd::run
