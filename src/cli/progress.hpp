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
    Progress(const Job& job, const MdrunOptions& options) : job_(job), options_(options) {}

    void restartClock() { sinceStart_ = {}; }
    /// The next step after `step` at which -stepout wants a line.
    std::int64_t nextStepAfter(std::int64_t step) const;
    /// Prints the line if one is due. All steps before `step` are done or under way.
    void show(std::int64_t step);

private:
    const Job& job_;
    const MdrunOptions& options_;
    Stopwatch sinceStart_;
    double secondsAtLastLine_ = 0;
    std::int64_t stepOfLastLine_ = job_.firstStep;
};

}  // namespace wavemd::cli
