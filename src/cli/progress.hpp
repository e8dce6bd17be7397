#pragma once

#include <cstdint>
#include <string>

#include "base/stopwatch.hpp"
#include "run/job.hpp"

namespace wavemd::cli {

/// The line of -v: the step, the speed and the time left.
class Progress {
public:
    /// The references must outlive the object.
    Progress(const run::Job& job, const run::Options& options) : job_(job), options_(options) {}

    /// Prints the line if one is due. All steps before `step` are done or under way.
    void operator()(std::int64_t step);

private:
    const run::Job& job_;
    const run::Options& options_;
    Stopwatch sinceStart_;
    double secondsAtLastLine_ = 0;
    std::int64_t stepOfLastLine_ = job_.firstStep;
};

}  // namespace wavemd::cli
