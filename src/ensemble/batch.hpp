#pragma once

#include "base/stopwatch.hpp"
#include "run/frontend.hpp"
#include "run/options.hpp"

namespace wavemd::ensemble {

/// Runs this rank's share of -multidir, and returns the exit code of the whole batch. A failure before the first step
/// is an AgreedFailure on every rank. With a `crew`, `ranks` are those that lead one, and each has one member.
int runBatch(const run::Options& options, const comm::Ranks& ranks, md::Crew* crew, const run::Frontend& frontend,
             const Stopwatch& sinceLaunch);

}  // namespace wavemd::ensemble
