#pragma once

#include <vector>

#include "base/error.hpp"
#include "comm/ranks.hpp"
#include "run/dynamics_run.hpp"

namespace wavemd::ensemble {

/// Runs that all pause after the same steps, on every rank. They stop and write checkpoints only when they meet, so
/// they do that at the same step too.
class Lockstep {
public:
    /// `runs` have started. They and `ranks` must outlive the object.
    Lockstep(std::vector<run::DynamicsRun*> runs, const comm::Ranks& ranks) : runs_(std::move(runs)), ranks_(ranks) {}
    virtual ~Lockstep() = default;

    /// Call it on every rank whenever all runs have paused.
    void meet();

protected:
    /// What the runs do together after a step.
    virtual void confer(std::int64_t step) = 0;
    /// The next meeting is after `earliestStep` or a later one.
    virtual void planNextMeeting(std::int64_t earliestStep) = 0;

    /// The first step from `earliestStep` on that is a multiple of an interval. Where these are long, it comes sooner.
    static std::int64_t nextMeeting(std::int64_t earliestStep, const std::vector<int>& intervals);

    /// Does `work` on one run, and names the run if it fails.
    template <class Work>
    static auto inRun(const run::Run& run, const Work& work) {
        try {
            return work();
        } catch (const Error& error) {
            throw Error(run.attributed(error.what()));
        }
    }

    const std::vector<run::DynamicsRun*>& runs() const { return runs_; }
    const comm::Ranks& ranks() const { return ranks_; }

private:
    std::vector<run::DynamicsRun*> runs_;
    const comm::Ranks& ranks_;
    bool checkpointUnderWay_ = false;
};

}  // namespace wavemd::ensemble
