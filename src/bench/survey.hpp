#pragma once

#include <string>
#include <vector>

#include "bench/survey_report.hpp"
#include "comm/ranks.hpp"

namespace wavemd::bench {

struct SurveyOptions {
    std::string command;  // verify or bench
    double patienceSeconds = 900;
    double tolerancePercent = 0;  // how far a device may fall short of its kind
};

struct Survey {
    std::vector<SurveyedDevice> devices;
    int exitCode = 0;
    bool allRanksAnswered = true;
};

/// Runs `wavemd ARGUMENTS...` once for every GPU of every node, each time in a process of its own. Only rank 0 gets the
/// results.
Survey surveyDevices(const comm::Ranks& ranks, const std::vector<std::string>& arguments, const SurveyOptions& options,
                     const std::string& backend);

/// The GPUs that a rank tests, out of those it sees. Where a launcher shows each rank fewer GPUs than its node has
/// ranks, each rank has its own.
std::vector<int> gpusToSurvey(int visible, int rankOnNode, int ranksOnNode);

}  // namespace wavemd::bench
