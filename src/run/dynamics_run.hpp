#pragma once

#include <deque>

#include "run/run.hpp"

namespace wavemd::run {

/// What the clock, the signals and the modules ask of a run.
struct Interruption {
    int signals = 0;
    bool outOfTime = false;
    bool checkpoint = false;
    bool finished = false;  // a module says so

    void operator|=(const Interruption& other) {
        *this = {std::max(signals, other.signals), outOfTime || other.outOfTime, checkpoint || other.checkpoint,
                 finished || other.finished};
    }
};

/// Molecular dynamics. A slice reaches from one pair search to the next. Reports are collected at its end, when the
/// device has the most work in hand, so that the writer takes the CPU at no cost to the device.
class DynamicsRun final : public Run {
public:
    DynamicsRun(Job job, const RunContext& context);

    void advance() override;

    using Run::drainedRecorder;
    using Run::modules;
    using Run::simulation;

    Interruption wantedInterruption() const;
    /// Takes effect at the next step.
    void interrupt(const Interruption& interruption);

    /// Holds the run before `step`. From the first call on, it stops and writes checkpoints only through interrupt().
    void pauseBefore(std::int64_t step) { pauseStep_ = step; }
    bool endsBefore(std::int64_t step) const { return stopStep_ < step; }
    bool paused() const override;
    /// Hands the steps that have arrived to the writer.
    void collect();
    /// Waits for the device, and hands all steps so far to the writer.
    void catchUp();
    /// dH/dlambda of the constraints at the last step with energies, which with free energy is the one before a pause.
    double constraintSlope() const { return constraintSlope_; }
    /// Whether a module has work on the host before the next step. Unless that is done for it, the run does it alone.
    bool isDueToLearn() const { return learnsAfter_.has_value(); }
    modules::Offers offer();
    void learn(const modules::Offers& sums);
    /// Text for the end of the log.
    void setEpilogue(std::string text) { epilogue_ = std::move(text); }

private:
    struct Awaited {
        std::int64_t step = 0;
        Due due;
    };

    void begin() override;
    void announce() override;
    void salvage() override;

    Due plan(std::int64_t step) const;
    void takeStep(std::int64_t step);
    void takeArrivedReports();
    StepRecord* recordAwaitingLesson();
    void resetTimingIfDue(std::int64_t step);
    void conclude();

    ProgressSink showProgress_;
    std::int64_t lastStep_;  // of the whole run
    std::int64_t stopStep_;
    std::optional<std::int64_t> pauseStep_;
    std::optional<std::int64_t> checkpointStep_;
    std::optional<std::int64_t> learnsAfter_;  // the last step, whose record waits for the lesson
    int stopSignals_ = 0;
    std::deque<Awaited> awaited_;      // one for each report that is on its way
    std::vector<StepRecord> arrived_;  // not yet with the writer
    md::StepReport finalStructure_;
    std::string epilogue_;
    double constraintSlope_ = 0;

    Stopwatch sinceCheckpoint_;
    Stopwatch timer_;
    std::int64_t firstTimedStep_;
    std::int64_t resetStep_ = endless;
};

}  // namespace wavemd::run
