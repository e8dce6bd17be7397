#pragma once

#include <vector>

#include "comm/ranks.hpp"
#include "run/job.hpp"

namespace wavemd::ensemble {

/// The jobs of this rank's members. Every rank must call it, and all throw an AgreedFailure if one member cannot run.
std::vector<run::Job> prepareMemberJobs(const run::Options& options, const comm::Ranks& ranks);

/// A crash between the checkpoints of runs in lockstep leaves some one ahead. They go back to their previous one.
void rewindToCommonStep(std::vector<run::Job>& jobs, const run::Options& options, const comm::Ranks& ranks);

}  // namespace wavemd::ensemble
