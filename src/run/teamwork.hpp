#pragma once

#include <functional>

#include "run/frontend.hpp"
#include "run/options.hpp"

namespace wavemd::run {

/// Gets the crew, which is null on one rank, and a frontend that also hears the signals of the other ranks.
using Lead = std::function<int(md::Crew* crew, const Frontend& frontend)>;

/// Rank 0 does `lead`, and the others compute their shares of its systems. All return its exit code. If it throws, they
/// are left waiting.
int workAsTeam(const Options& options, const comm::Ranks& ranks, const Frontend& frontend, const Lead& lead);

}  // namespace wavemd::run
