#pragma once

#include "base/stopwatch.hpp"
#include "cli/mdrun_options.hpp"

namespace wavemd::cli {

/// Runs this rank's share of -multidir, and returns the exit code of the whole batch.
int runBatch(const MdrunOptions& options, const Ranks& ranks, const Stopwatch& sinceLaunch);

}  // namespace wavemd::cli
