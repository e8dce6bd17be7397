#include "ensemble/lockstep.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "comm/gather.hpp"

namespace wavemd::ensemble {

std::int64_t Lockstep::nextMeeting(std::int64_t earliestStep, const std::vector<int>& intervals) {
    constexpr int mostStepsBetween = 1000;  // bounds the wait after a signal
    const bool rare =
        std::ranges::all_of(intervals, [](int interval) { return interval == 0 || interval > mostStepsBetween; });
    std::int64_t step = run::nextMultiple(earliestStep - 1, rare ? mostStepsBetween : 0);
    for (const int interval : intervals) step = std::min(step, run::nextMultiple(earliestStep - 1, interval));
    return step;
}

void Lockstep::inEachRun(const std::function<void(std::size_t)>& work) const {
    convoys_.runOnce([&](std::size_t run) {
        try {
            work(run);
        } catch (const Error& error) {
            throw Error(runs_[run]->attributed(error.what()));
        }
    });
}

void Lockstep::meet() {
    const std::int64_t step = runs_[0]->simulation().step() - 1;
    inEachRun([&](std::size_t index) {
        run::DynamicsRun& run = *runs_[index];
        prepare(index, step) && !checkpointUnderWay_ ? run.collect() : run.catchUp();
        // No run may get two checkpoints ahead of another, or a crash could leave them without a common step.
        if (checkpointUnderWay_) run.drainedRecorder();
    });
    run::Interruption own;
    for (const run::DynamicsRun* run : runs_) own |= run->wantedInterruption();
    run::Interruption agreed;
    for (const run::Interruption& wish : comm::gatherValues(ranks_, std::vector{own})) agreed |= wish;
    checkpointUnderWay_ = agreed.checkpoint;
    confer(step);
    for (run::DynamicsRun* run : runs_) run->interrupt(agreed);
    planNextMeeting(step + 1);
}

}  // namespace wavemd::ensemble
