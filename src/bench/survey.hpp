#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/flags.hpp"

namespace wavemd::cli {

struct SurveyOptions {
    std::string command;  // verify or bench
    double patienceSeconds = 900;
    double tolerancePercent = 0;  // how far a device may fall short of its kind
};

/// Adds -patience.
void addSurveyFlags(Flags& flags, SurveyOptions& options);
/// Throws an Error for a flag that has no meaning on several ranks.
void checkSurveyFlags(const Flags& flags, const SurveyOptions& options, const Ranks& ranks);

/// Runs the command with its other flags once for every GPU of every node, each time in a process of its own. Rank 0
/// prints one report and returns the exit code; the others return 0.
int surveyCluster(const Invocation& invocation, const SurveyOptions& options, const std::string& backend,
                  const std::string& jsonPath);

/// The GPUs that a rank tests, out of those it sees. Where a launcher shows each rank fewer GPUs than its node has
/// ranks, each rank has its own.
std::vector<int> gpusToSurvey(int visible, int rankOnNode, int ranksOnNode);

}  // namespace wavemd::cli
