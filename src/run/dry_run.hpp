#pragma once

#include "run/job.hpp"

namespace wavemd::run {

/// In bytes, on one rank.
struct MemoryNeed {
    double device = 0, host = 0;
};

/// Sets the job up as a GPU would, without running a kernel or writing a file. Throws the Error that its start would.
MemoryNeed rehearse(Job job, const Options& options);

}  // namespace wavemd::run
