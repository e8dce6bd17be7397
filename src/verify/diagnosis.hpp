#pragma once

#include <functional>
#include <vector>

#include "verify/trial.hpp"

namespace wavemd::verify {

/// A kernel whose fast build makes a check fail.
struct Culprit {
    int kernel;
    Build remedy;     // the first build that lets the check pass
    Outcome outcome;  // of the check with this kernel alone at fault
};

using RunTrial = std::function<Outcome(const Builds&)>;

/// A wrong value often shows in some later kernel, so the kernel that was running proves nothing. This finds the fewest
/// kernels that must be replaced, by one of `remedies` in that order, for the check to pass. It finds none if no
/// replacement helps, or if the failure does not come again.
std::vector<Culprit> findCulprits(const RunTrial& run, const Builds& builds, const Outcome& failure,
                                  const std::vector<Build>& remedies);

}  // namespace wavemd::verify
