#pragma once

#include "base/log_sink.hpp"
#include "md/step/simulation.hpp"
#include "run/job.hpp"

namespace wavemd::run {

/// Inside a handler. If the exception is a blow-up of dynamics, writes stepNb.pdb with the last sound structure and
/// stepNc.pdb with the broken one, and returns a line that says so, or why it could not.
std::string saveWreckage(md::Simulation& simulation, const Job& job, bool backups, const LogSink& tell);

}  // namespace wavemd::run
