#pragma once

#include "run/job.hpp"

namespace wavemd::run {

std::string linesText(const std::vector<std::string>& lines);

/// The log up to the first step. Its labels are GROMACS's, where other programs look for them.
std::string openingText(const Job& job, const Options& options, const Backend& backend, const std::string& setUpText);

}  // namespace wavemd::run
