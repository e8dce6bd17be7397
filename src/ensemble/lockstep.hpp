#pragma once

#include <vector>

#include "comm/ranks.hpp"
#include "gpu/convoy/convoys.hpp"
#include "run/dynamics_run.hpp"

namespace wavemd::ensemble {

/// Runs that all pause after the same steps, on every rank. They stop and write checkpoints only when they meet, so
/// they do that at the same step too.
class Lockstep {
public:
    /// `runs` have started. They are the members of `convoys`. All must outlive the object.
    Lockstep(std::vector<run::DynamicsRun*> runs, gpu::Convoys& convoys, const comm::Ranks& ranks)
        : runs_(std::move(runs)), convoys_(convoys), ranks_(ranks) {}
    virtual ~Lockstep() = default;

    /// Call it on every rank whenever all runs have paused.
    void meet();

protected:
    /// What one run does first, after a step. It returns whether it has waited for the device.
    virtual bool prepare(std::size_t /*run*/, std::int64_t /*step*/) { return false; }
    /// What the runs do together after a step.
    virtual void confer(std::int64_t step) = 0;
    /// The next meeting is after `earliestStep` or a later one.
    virtual void planNextMeeting(std::int64_t earliestStep) = 0;

    /// The first step from `earliestStep` on that is a multiple of an interval. Where these are long, it comes sooner.
    static std::int64_t nextMeeting(std::int64_t earliestStep, const std::vector<int>& intervals);

    /// Does `work` on all runs side by side, and names a run that fails.
    void inEachRun(const std::function<void(std::size_t run)>& work) const;

    const std::vector<run::DynamicsRun*>& runs() const { return runs_; }
    const comm::Ranks& ranks() const { return ranks_; }

private:
    std::vector<run::DynamicsRun*> runs_;
    gpu::Convoys& convoys_;
    const comm::Ranks& ranks_;
    bool checkpointUnderWay_ = false;
};

}  // namespace wavemd::ensemble
