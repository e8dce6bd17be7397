#pragma once

#include "bench/timing.hpp"
#include "cli/survey_command.hpp"
#include "run/backend.hpp"

namespace wavemd::cli {

struct BenchOptions {
    run::BackendOptions backend;
    std::vector<std::string> inputs, systems, compared;
    ReportPaths reports;
    std::string baseline;
    double seconds = 8;
    int repeats = 5;
    double tolerance = 5;
    double soakMinutes = 0;
    Int3 tiles{1, 1, 1};
    bool tunes = false, splits = false;
    bench::SurveyOptions survey{.command = "bench"};

    bool takesBatches() const { return !splits && !tunes; }
    bench::BenchTiming timing(int members, md::Crew* crew = nullptr) const {
        return {seconds, repeats, backend.threads, members, 60 * soakMinutes, crew};
    }
};

/// Gives nothing if the flags only asked for the help or the version. Throws an Error for a bad flag.
std::optional<BenchOptions> parseBenchOptions(const Invocation& invocation);

}  // namespace wavemd::cli
