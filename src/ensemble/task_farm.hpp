#pragma once

#include <optional>

#include "io/output_file.hpp"
#include "run/options.hpp"

// Tasks of one launcher that name different files are independent runs.
namespace wavemd::ensemble {

/// The lowest rank that names the same files as this one. All ranks must call it, and all throw an AgreedFailure if two
/// name only some of the same files.
int firstRankOfSameRun(const run::Options& options, const comm::Ranks& ranks);

/// Keeps tasks that MPI has not joined from making the same run.
class TaskClaim {
public:
    /// Throws an Error if another task has claimed the run. It notes the claim for the log.
    TaskClaim(run::Options& options, const comm::Ranks& ranks);
    TaskClaim(const TaskClaim&) = delete;
    TaskClaim& operator=(const TaskClaim&) = delete;
    ~TaskClaim();

private:
    std::optional<io::OutputFile> lock_;
};

}  // namespace wavemd::ensemble
