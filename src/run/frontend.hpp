#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/log_sink.hpp"

namespace wavemd::run {

struct Job;

/// Learns that all steps before this one are done or under way.
using ProgressSink = std::function<void(std::int64_t step)>;

/// How runs reach their user. By default nothing is shown, and nothing asks for a stop.
struct Frontend {
    LogSink tell = [](const std::string&) {};  // any thread may call it
    /// A run that can stop in order calls this first.
    std::function<void()> listenForStops = [] {};
    /// One request stops a run at its next search, and two stop it at once.
    std::function<int()> stopRequests = [] { return 0; };
    /// The name of the signal behind the latest request.
    std::function<std::string()> stopName = [] { return std::string(); };
    /// Called as the steps begin. The job outlives the sink.
    std::function<ProgressSink(const Job&)> progressOf = [](const Job&) { return [](std::int64_t) {}; };
};

}  // namespace wavemd::run
