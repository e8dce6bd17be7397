#pragma once

#include <string>

#include "bench/survey.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"

namespace wavemd::cli {

struct ReportPaths {
    std::string json, junit, html;
};

/// Adds -patience.
void addSurveyFlags(Flags& flags, bench::SurveyOptions& options);
/// Throws an Error for a flag that has no meaning on several ranks.
void checkSurveyFlags(const Flags& flags, const bench::SurveyOptions& options, const comm::Ranks& ranks);

/// Runs the command with its other flags once for every GPU of every node, each time in a process of its own. Rank 0
/// prints one report and returns the exit code; the others return 0.
int surveyCluster(const Invocation& invocation, const bench::SurveyOptions& options, const std::string& backend,
                  const ReportPaths& paths);

}  // namespace wavemd::cli
