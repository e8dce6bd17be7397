#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace wavemd::io {

/// What a log, wavemd's or GROMACS's, says of the last part of its run.
struct LogSummary {
    std::optional<std::int64_t> firstStep, lastStep;  // of those that it names
    std::optional<std::int64_t> stepsOfFlag;          // -nsteps
    std::optional<std::time_t> started;
    std::optional<double> nanosecondsPerDay;
    bool finished = false;
    bool minimised = false;  // a minimiser has come to one of its ends
    std::string failure;
};

LogSummary summariseLog(std::string_view text);

}  // namespace wavemd::io
