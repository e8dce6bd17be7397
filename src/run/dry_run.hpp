#pragma once

#include "run/job.hpp"

namespace wavemd::run {

/// In bytes, on one rank.
struct MemoryNeed {
    double device = 0, host = 0;
};

/// Computes the job's first forces on the CPU, and writes no file. Throws the Error that its start would.
MemoryNeed rehearse(Job job, const Options& options);

}  // namespace wavemd::run
